"""The violation of a constraint, and the wording that constraints share."""

from typing import NamedTuple

from paretoshop.errors import quote_value
from paretoshop.model.shop_index import ShopIndex
from paretoshop.validation.timeline import Timeline


class Violation(NamedTuple):
    message: str
    machine: str | None = None  # None if it concerns the whole schedule
    row: int | None = None  # of the timeline; None if it concerns the whole machine


def describe_operation(shop_index: ShopIndex, job_name: str, step: float | None) -> str:
    """The step is left out if it is the only one of its job."""
    job_index = shop_index.job_indices.get(job_name)
    job = f"job {quote_value(job_name)}"
    if step is None or job_index is None:
        return job
    operations = shop_index.get_operations(job_index)
    is_only_step = len(operations) == 1 and shop_index.operation_numbers[operations[0]] == step
    return job if is_only_step else f"step {step:.12g} of {job}"


def describe_activity(timeline: Timeline, row: int) -> str:
    activity = timeline.table.get_activity(row)
    if activity.kind in ("service", "setup"):
        return f"a {activity.kind}"
    return describe_operation(timeline.shop_index, activity.job, activity.step)


def create_violation(timeline: Timeline, row: int, problem: str) -> Violation:
    machine = timeline.table.machine[row]
    start = timeline.shop.clock.format_time(timeline.start[row])
    return Violation(f"{machine} at {start}: {describe_activity(timeline, row)} {problem}", machine, row)
