"""Argument types and conversions that the public functions share."""

import datetime
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from paretoshop.errors import InputError, select_entry

if TYPE_CHECKING:
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.schedule import Schedule
    from paretoshop.model.shop import Shop

type PathLike = str | os.PathLike[str]
type ShopSource = PathLike | Mapping[str, Any] | Iterable[Any]  # a path, tables by name, or one table
type ScheduleLike = Iterable[Any]  # a list of `Activity`, or one table in memory
type TimeLike = float | str | datetime.datetime
type DurationLike = float | str | datetime.timedelta


def require_shop(shop: object) -> None:
    from paretoshop.model.shop import Shop

    if isinstance(shop, Shop):
        return
    from paretoshop.model.scenario import Scenario  # imports Numba, which checking a shop does not need

    if not isinstance(shop, Scenario):
        raise InputError(
            f"shop must be one Shop or Scenario, not {type(shop).__name__}; paretoshop.read loads files and tables"
        )


def resolve_shop(source: Shop | Scenario, seed: int) -> Shop:
    """Return a shop unchanged, or the instance of a scenario for `seed`."""
    from paretoshop.model.shop import Shop

    require_shop(source)
    return source if isinstance(source, Shop) else source.draw(seed)


def resolve_schedule(schedule: ScheduleLike) -> Schedule:
    """Return a list of `Activity` unchanged, which keeps its metadata, and parse any other table."""
    from paretoshop.io.schedule_reader import parse_schedule_table
    from paretoshop.model.schedule import Activity, ResourceActivity

    if isinstance(schedule, str | os.PathLike) or not isinstance(schedule, Iterable):
        raise InputError(
            f"schedule must be a list of Activity or a table in memory, not {type(schedule).__name__}; "
            "pass the attribute `schedule` of one plan, or load a file with paretoshop.read_schedule"
        )
    if isinstance(schedule, Iterator | tuple):
        schedule = list(schedule)
    if isinstance(schedule, list) and all(isinstance(entry, Activity | ResourceActivity) for entry in schedule):
        return schedule
    tables = parse_schedule_table(schedule)
    return select_entry(tables, None, "schedule holds several plans; keep the rows of one").list_activities()
