"""Writing results, work lists, shops and templates. No function overwrites an existing file."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from paretoshop.api.analysis import explain
from paretoshop.api.arguments import PathLike, ScheduleLike, resolve_shop
from paretoshop.api.examples import (
    EXAMPLE_DIRECTORIES,
    ORDER_BOOK_PATH,
    SCENARIO_PATH,
    SCENARIO_PLANT_PATH,
    TEMPLATE_PATH,
)
from paretoshop.errors import InputError
from paretoshop.io.output_directory import (
    OutputDirectory,
    lock_checkpoint_directory,
    lock_new_directory,
    write_new_file,
)

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.shop import Shop
    from paretoshop.planning.comparison_results import CompareResult
    from paretoshop.planning.quote_results import QuoteResult
    from paretoshop.planning.results import PlanResult, ScoredPlan
    from paretoshop.planning.risk_results import RiskResult
    from paretoshop.simulation.runner import SimulationResult


@contextlib.contextmanager
def results_folder(
    path: PathLike | None = None, name: str = "run", *, resume: bool = False
) -> Iterator[OutputDirectory]:
    """Lock an output directory before a long run, so that a conflict is reported at once.

    Parameters
    ----------
    path
        A new or empty directory. The default is a new one under `paretoshop-runs`.
    name
        The prefix of the default directory's name.
    resume
        Whether to lock the directory of an earlier run, which must hold a checkpoint.

    Yields
    ------
    OutputDirectory
        The `out` argument for `write`. It has the directory's `path`, and the path of its `checkpoint`.

    Raises
    ------
    InputError
        If another run has locked the directory, or it holds files; with `resume`, if it holds no checkpoint.
    OSError
        If the directory cannot be created.
    """
    lock = lock_checkpoint_directory if resume else lock_new_directory
    with lock(None if path is None else Path(path), name) as output_directory:
        yield output_directory


def write(
    result: PlanResult | LearnResult | SimulationResult | QuoteResult | RiskResult | CompareResult,
    out: PathLike | OutputDirectory | None = None,
    *,
    report: bool = True,
    chosen: ScoredPlan | None = None,
) -> Path:
    """Save a result as CSV files and `run.json`.

    Parameters
    ----------
    result
        The result of `plan`, `replan`, `quote`, `risk`, `compare`, `learn` or `simulate`.
    out
        A new or empty directory, or one from `results_folder`. The default is a new one under `paretoshop-runs`.
    report
        Whether to write `report.html` and `results.xlsx` too.
    chosen
        The plan of `result` for the work lists. The default is the best in the first objective.

    Returns
    -------
    Path
        The output directory.

    Raises
    ------
    InputError
        If `out` is a path that another run has locked, or that holds files.
    OSError
        If a file cannot be written.
    """
    from paretoshop.reporting.files import write_result

    with contextlib.ExitStack() as stack:
        if not isinstance(out, OutputDirectory):
            out = stack.enter_context(results_folder(out, result.run.command))
        write_result(result, out.path, report, chosen)
        return out.path


def write_handout(shop: Shop | Scenario, schedule: ScheduleLike, path: PathLike, *, seed: int = 1) -> None:
    """Save a valid schedule as a workbook with a work list for each machine and secondary resource.

    Parameters
    ----------
    shop
        The shop, or a scenario, from which one instance is drawn.
    schedule
        A list of `Activity`, whose times are dates or numbers in the shop's unit of time.
    path
        A new .xlsx file.
    seed
        The seed of a scenario's instance.

    Raises
    ------
    InputError
        If `path` exists or has another suffix, or `schedule` has violations.
    OSError
        If the file cannot be written.
    """
    from paretoshop.reporting.plan_workbook import build_handout_workbook

    if Path(path).suffix.lower() != ".xlsx":
        raise InputError(f"{path}: work lists are a workbook, so its name must end in .xlsx")
    plan = explain(shop, schedule, seed=seed)
    write_new_file(Path(path), build_handout_workbook(plan.to_plan_time()))


def write_shop(shop: Shop | Scenario, path: PathLike, *, seed: int = 1) -> None:
    """Save the tables of a shop.

    Parameters
    ----------
    shop
        The shop, or a scenario, from which one instance is drawn.
    path
        A new .xlsx or .json file, or a directory for CSV files.
    seed
        The seed of a scenario's instance.

    Raises
    ------
    InputError
        If `path` exists already.
    OSError
        If a file cannot be written.
    """
    from paretoshop.io.shop_tables import build_shop_tables
    from paretoshop.io.shop_writer import write_tables

    write_tables(build_shop_tables(resolve_shop(shop, seed)), Path(path))


def write_template(path: PathLike, *, example: bool = False) -> None:
    """Save a workbook that explains every column.

    Parameters
    ----------
    path
        A new .xlsx file.
    example
        Whether to fill it with the example "press-shop".

    Raises
    ------
    InputError
        If `path` exists already.
    OSError
        If the file cannot be written.
    """
    from paretoshop.io.shop_writer import write_template_workbook

    write_template_workbook(Path(path), ORDER_BOOK_PATH if example else TEMPLATE_PATH)


def write_examples(folder: PathLike) -> tuple[Path, Path]:
    """Save editable copies of the examples.

    Parameters
    ----------
    folder
        The directory for `orders.xlsx`, `machining-plant.xlsx` and `machining-shop.toml`, and for the subdirectories
        `gear-shop` and `moulding-plant`.

    Returns
    -------
    tuple of Path
        The order book and the scenario.

    Raises
    ------
    InputError
        If one of the files exists already.
    OSError
        If a file cannot be written.
    """
    from paretoshop.io.shop_writer import write_template_workbook

    order_book_path = Path(folder) / "orders.xlsx"
    scenario_path = Path(folder) / SCENARIO_PATH.name
    write_template(order_book_path, example=True)
    write_template_workbook(Path(folder) / "machining-plant.xlsx", SCENARIO_PLANT_PATH)
    write_new_file(scenario_path, SCENARIO_PATH.read_text(encoding="utf-8").replace(".json", ".xlsx"))
    for name in EXAMPLE_DIRECTORIES:
        copy_example_directory(name, Path(folder) / name)
    return order_book_path, scenario_path


def copy_example_directory(name: str, target_directory: Path) -> None:
    """Copy the files of one of `EXAMPLE_DIRECTORIES` into `target_directory`, which must be new or empty."""
    source_directory = EXAMPLE_DIRECTORIES[name]
    with lock_new_directory(target_directory, name):
        for path in source_directory.rglob("*.csv"):
            write_new_file(target_directory / path.relative_to(source_directory), path.read_bytes())
