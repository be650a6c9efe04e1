"""The strict maintenance windows that a simulation could not keep, and the warnings that name them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.model.shop import Shop
from paretoshop.runtime.arrays import Records

MISSED_WINDOWS_COLUMN = "missed_windows"
_MAX_RULE_PAIRS_NAMED = 10


class MissedWindows(NamedTuple):
    """The strict windows that one machine missed in one simulation."""

    machine: str
    window_count: int
    lateness: float  # their total, in open time
    first_window_start: float


def find_missed_windows(shop: Shop, timelines: Records) -> list[MissedWindows]:
    """Return an entry for each machine that missed a window, from the `timelines` after a simulation."""
    totals = timelines[["missed_count", "missed_lateness", "first_missed_window"]]
    return [
        MissedWindows(shop.machines[index].name, *totals[index].item())
        for index in np.flatnonzero(timelines["missed_count"]).tolist()
    ]


def describe_missed_windows(shop: Shop, missed_by_id: Mapping[str, Sequence[MissedWindows]]) -> tuple[str, ...]:
    """A warning for each rule pair that missed a window, with each machine's totals over all instances."""
    ids = [rule_id for rule_id, entries in missed_by_id.items() if entries]
    warnings = []
    for rule_id in ids[:_MAX_RULE_PAIRS_NAMED]:
        by_machine: dict[str, list[MissedWindows]] = {}
        for entry in missed_by_id[rule_id]:
            by_machine.setdefault(entry.machine, []).append(entry)
        descriptions = (
            f"{sum(entry.window_count for entry in entries):,} on machine {quote_value(machine)}, "
            f"late by {shop.clock.format_duration(sum(entry.lateness for entry in entries))} in total "
            f"(the first opens at {shop.clock.format_time(min(entry.first_window_start for entry in entries))})"
            for machine, entries in sorted(by_machine.items())
        )
        warnings.append(f"rule pair {quote_value(rule_id)} misses strict service windows: {'; '.join(descriptions)}")
    if len(ids) > _MAX_RULE_PAIRS_NAMED:
        warnings.append(
            f"{len(ids) - _MAX_RULE_PAIRS_NAMED:,} more rule pairs miss strict service windows; "
            f"see the column {MISSED_WINDOWS_COLUMN}"
        )
    return tuple(warnings)
