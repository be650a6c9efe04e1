"""Writes schedules.csv straight from activity rows. Each distinct name, time and `uses` text is formatted once."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from paretoshop.io.formats.text_writer import format_csv, simplify_number
from paretoshop.model.shop import Shop
from paretoshop.planning.activity_rows import format_resource_uses
from paretoshop.reporting.tables import ACTIVITY_KINDS, build_schedules_table, classify_rows
from paretoshop.reporting.time_cells import format_times_for_csv
from paretoshop.runtime.arrays import Records

if TYPE_CHECKING:
    from paretoshop.planning.results import ScoredPlan

_LINE_END = "\r\n"


def generate_schedules_csv(plans: Sequence[ScoredPlan]) -> Iterator[str]:
    """Yield the CSV text of `build_schedules_table` for `plans`, which share one shop and one history."""
    shop = plans[0].shop
    header, *history = build_schedules_table({"": plans[0].history_activities}, shop, format_times_for_csv)
    history_lines = [format_csv([row]) for row in history]
    machine_fields = np.array([_format_fields("", machine.name, "") for machine in shop.machines], object)
    operation_fields = _format_operation_fields(shop)
    yield format_csv([header])
    for plan in plans:
        rows = plan.rows
        times, time_indices = np.unique(np.stack([rows["start"], rows["end"]]), return_inverse=True)
        time_fields = np.array([f",{time}" for time in format_times_for_csv(times, shop.clock)], object)
        columns = (
            str(plan.id),
            machine_fields[rows["machine"]],
            ACTIVITY_KINDS[classify_rows(rows)],
            operation_fields[rows["operation"]],
            *time_fields[time_indices],
            _format_line_ends(shop, rows),
        )
        yield "".join(f"{plan.id}{line}" for line in history_lines)
        yield "".join(np.stack(np.broadcast_arrays(*columns), axis=1, dtype=object).ravel().tolist())


def _format_fields(*fields: Any) -> str:
    return format_csv([fields]).removesuffix(_LINE_END)


def _format_operation_fields(shop: Shop) -> np.ndarray:
    """Return ",job,step" by operation index. The last element is for MAINTENANCE."""
    job_fields = [_format_fields("", name, "") for name in shop.jobs.names]
    operations = zip(shop.routes.get_operation_jobs().tolist(), shop.routes.operation_number.tolist(), strict=True)
    return np.array([*(f"{job_fields[job]}{simplify_number(number)}" for job, number in operations), ",,"], object)


def _format_line_ends(shop: Shop, rows: Records) -> np.ndarray:
    """Return the text after each row's `end`, which includes `uses` in a shop with secondary resources."""
    if not shop.plant.resources:
        return np.array(_LINE_END, object)
    texts, text_indices = format_resource_uses(shop, rows)
    return np.array([format_csv([("", text)]) for text in texts], object)[text_indices]
