"""Reading and generating shops, scenarios and schedules."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paretoshop.api.arguments import PathLike, ShopSource
from paretoshop.api.examples import EXAMPLE_SOURCES
from paretoshop.errors import InputError, select_entry

if TYPE_CHECKING:
    from paretoshop.io.formats.sheets import SheetSource
    from paretoshop.io.shop_reader import SheetDescription
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.schedule import Schedule
    from paretoshop.model.shop import Shop


def read(
    *sources: ShopSource, columns: Mapping[str, str] | None = None, changes: ShopSource | None = None
) -> Shop | Scenario:
    """Read one shop from its tables, or one scenario.

    Parameters
    ----------
    *sources
        Workbooks, CSV files, directories of them, JSON files, job shop benchmark files and tables in memory, which
        together hold one shop; or a single TOML scenario. Tables in memory are a dict from table name to a list of
        rows, a dict of columns, or a pandas or polars data frame. A row is a dict, a named tuple or a dataclass, or a
        sequence below a row of headers. None and NaN are blank cells. A list or data frame on its own is identified by
        its headers. A string that names no file may name a bundled example ("gear-shop", "moulding-plant",
        "press-shop", "machining-shop") or a built-in scenario such as "paper-0.85".
    columns
        The column for each header, as in `{"Liefertermin": "due"}`. It adds to any `columns` table in `sources`.
    changes
        The rows in which a variant differs, as one more source or a list of paths. A row updates the rows with its key,
        such as a machine's name, and is added if there are none. With "remove" in a column `change` it removes them.

    Returns
    -------
    Shop or Scenario
        Its `notes` list what was inferred or ignored.

    Raises
    ------
    InputError
        If `sources` is empty, a file is unreadable, a table is invalid, or a scenario is not the only source.
    """
    if not sources:
        raise InputError("name a file to read")
    resolved_sources = _resolve_sources(sources)
    scenario_path = next((path for path in resolved_sources if isinstance(path, Path) and _is_scenario(path)), None)
    if scenario_path is None:
        from paretoshop.io.shop_reader import read_shop

        return read_shop(resolved_sources, columns or {}, changes=_resolve_changes(changes))
    if len(sources) > 1 or changes is not None:
        raise InputError(
            f"{scenario_path} is a scenario, so it must be the only source; it can name a plant with its `plant` key"
        )
    from paretoshop.io.scenario_reader import read_scenario
    from paretoshop.model.scenario import BUILT_IN_SCENARIOS

    return BUILT_IN_SCENARIOS.get(str(scenario_path)) or read_scenario(scenario_path)


def _resolve_sources(sources: Sequence[ShopSource]) -> list[SheetSource]:
    from paretoshop.io.formats.python_tables import convert_to_sheets

    resolved_sources: list[SheetSource] = []
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            resolved_sources += _resolve_paths(source)
        else:
            resolved_sources.append(convert_to_sheets(source, number))
    return resolved_sources


def _resolve_changes(changes: ShopSource | None) -> list[SheetSource]:
    if changes is None:
        return []
    if isinstance(changes, list | tuple) and all(isinstance(entry, str | os.PathLike) for entry in changes):
        return _resolve_sources(changes)
    return _resolve_sources([changes])


def _resolve_paths(source: PathLike) -> list[Path]:
    path = Path(source)
    return [path] if path.exists() else EXAMPLE_SOURCES.get(str(source), [path])


def _is_scenario(path: Path) -> bool:
    if path.suffix.lower() == ".toml":
        return True
    if path.exists():
        return False
    from paretoshop.model.scenario import BUILT_IN_SCENARIOS

    return str(path) in BUILT_IN_SCENARIOS


def describe(*sources: ShopSource, columns: Mapping[str, str] | None = None) -> list[SheetDescription]:
    """Report how each sheet and header is interpreted, even if the shop is invalid.

    Parameters
    ----------
    *sources
        Files, directories and tables in memory, as in `read`.
    columns
        The column for each header, as in `read`.

    Returns
    -------
    list of SheetDescription
        For each `sheet`: its `table`, the column of each of its `headers`, and its number of `rows`.
        An unused sheet or header maps to "".

    Raises
    ------
    InputError
        If the sources cannot be opened.
    """
    from paretoshop.io.shop_reader import describe_sheets

    return describe_sheets(_resolve_sources(sources), columns or {})


def random_order_book(jobs: int, machines: int, *, seed: int = 1) -> Shop:
    """Generate unrelated parallel machines with services, as in the Q-MOSA paper.

    Parameters
    ----------
    jobs
        The number of jobs, each with one step.
    machines
        The number of machines.
    seed
        The random seed.

    Returns
    -------
    Shop
        Its times and powers are integers without a unit.

    Raises
    ------
    InputError
        If `jobs` or `machines` is below 1 or above the size limit of a shop.
    """
    from paretoshop.model import generators

    return generators.random_order_book(jobs, machines, seed)


def random_routed_shop(
    jobs: int,
    machines: int,
    steps: int,
    *,
    features: str | Collection[str] = (),
    centre_size: int = 3,
    due_factor: float = 2.0,
    seed: int = 1,
) -> Shop:
    """Generate a flexible job shop of work centres, with releases that load its machines to 85%.

    Parameters
    ----------
    jobs
        The number of jobs.
    machines
        The number of machines.
    steps
        The number of steps of each job. A step can run on every machine of one work centre.
    features
        A list or comma-separated string of "setups", "transport", "waits", "assemblies", "shifts", "unsplittable",
        "services", "tariff", "resources" and "power_limit"; or "all".
    centre_size
        The maximum number of machines in a work centre. With 1, the result is a classic job shop.
    due_factor
        The mean open time from a job's release to its due date, as a multiple of its work. Waits and transport add
        to it. With few jobs for each machine, queues stay short, and the multiple is closer to 1.
    seed
        The random seed.

    Returns
    -------
    Shop
        Its times are integral minutes from Monday 00:00.

    Raises
    ------
    InputError
        If a count is below 1 or above the size limit of a shop, or a feature is unknown.
    """
    from paretoshop.model.routed_generator import generate_routed_shop

    return generate_routed_shop(jobs, machines, steps, features, centre_size, due_factor, seed)


def read_schedules(path: PathLike) -> dict[str, Schedule]:
    """Read every plan of a result.

    Parameters
    ----------
    path
        An output directory, its workbook, or a table like `schedules.csv`.

    Returns
    -------
    dict
        The list of `Activity` for each plan id.

    Raises
    ------
    InputError
        If `path` is unreadable or holds no well-formed schedule table.
    """
    from paretoshop.io import schedule_reader
    from paretoshop.io.stored_metadata import read_metadata
    from paretoshop.model.schedule_metadata import attach_metadata

    schedules = schedule_reader.read_schedules(Path(path))
    metadata = read_metadata(Path(path))
    return {plan_id: attach_metadata(table.list_activities(), metadata) for plan_id, table in schedules.items()}


def read_schedule(path: PathLike, plan: str | int | None = None) -> Schedule:
    """Read one plan of a result.

    Parameters
    ----------
    path
        An output directory, its workbook, or a table like `schedules.csv`.
    plan
        An id, or a name such as "balanced". The default is the plan on a workbook's sheet `chosen plan`,
        or else the only plan.

    Returns
    -------
    list of Activity
        The activities also carry the objectives, start time and job sizes of their run, if those were saved.

    Raises
    ------
    InputError
        If `path` holds no well-formed schedule table, or `plan` does not identify one of its plans.
    """
    from paretoshop.io import schedule_reader
    from paretoshop.io.run_record import read_named_plans
    from paretoshop.io.stored_metadata import read_metadata
    from paretoshop.model.schedule_metadata import attach_metadata

    ids_by_name = read_named_plans(Path(path))
    key = None if plan is None else str(plan)
    plan_id = schedule_reader.CHOSEN_PLAN_ID if key is None else ids_by_name.get(key, key)
    schedules = schedule_reader.read_schedules(Path(path), plan_id)
    if key is None and schedule_reader.CHOSEN_PLAN_ID in schedules:
        key = schedule_reader.CHOSEN_PLAN_ID
    if key or len(schedules) > 1:
        named_schedules = {name: schedules[plan_id] for name, plan_id in ids_by_name.items() if plan_id in schedules}
        schedules = named_schedules | schedules
    table = select_entry(schedules, key, f"{path}: say which plan is meant")
    return attach_metadata(table.list_activities(), read_metadata(Path(path)))
