"""How a re-planned schedule differs from the earlier one."""

import math
from typing import Any, NamedTuple, Self

from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import get_shop_index
from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.machine_replay import index_operations
from paretoshop.runtime.arrays import Records
from paretoshop.runtime.tolerances import TIME_TOLERANCE


class _MoveFields(NamedTuple):
    job: str
    change: str
    earlier_machine: str
    earlier_start: float | None
    machine: str
    start: float


class Move(_MoveFields):
    """How a step's machine or start differs from the earlier plan, as listed in `ScoredPlan.moves`.

    It is a named tuple of the first six attributes. Times are numbers in the shop's time unit; ``shop.clock.date``
    converts them to dates.

    Attributes
    ----------
    job
        The name of the job.
    change
        "new" if the earlier plan lacks the step. "moved" if its machine changed, or its start changed by more than
        the ``tolerance`` of `paretoshop.replan`. "shifted" for a smaller change, or for a frozen step that was
        delayed. Only "moved" counts towards the objective ``moved``.
    earlier_machine
        The name of its machine in the earlier plan; empty for a new step.
    earlier_start
        Its start in the earlier plan; None for a new step.
    machine
        The name of its machine in this plan.
    start
        Its start in this plan.
    step
        The step number within the job. It is not a field of the tuple, so unpacking and comparison leave it out.
    """

    step: float | None = None

    def __new__(cls, *fields: Any, step: float | None = None, **named_fields: Any) -> Self:
        move = super().__new__(cls, *fields, **named_fields)
        move.step = step
        return move

    def _replace(self, /, **changes: Any) -> Self:
        return type(self)(**self._asdict() | {"step": self.step} | changes)

    __replace__ = _replace

    def __repr__(self) -> str:
        return f"{super().__repr__().removesuffix(')')}, step={self.step!r})"


def list_moves(shop: Shop, state: InitialState, rows: Records) -> list[Move]:
    """Return the moves of the plan with the activity `rows`, by start."""
    if not state.machine_histories:
        return []
    shop_index = get_shop_index(shop, [])
    earlier_activities = index_operations(shop_index, state.movable_activities)
    fixed_operations = index_operations(shop_index, state.fixed_activities)
    job_rows = rows[(rows["job"] != MAINTENANCE) & ~rows["is_setup"]]
    moves = []
    for machine_index, job_index, operation, start in job_rows[["machine", "job", "operation", "start"]].tolist():
        job_name = shop.jobs.names[job_index]
        machine_name = shop.machines[machine_index].name
        step = shop_index.operation_numbers[operation]
        if (earlier := earlier_activities.get(operation)) is None:
            if operation not in fixed_operations:
                moves.append(Move(job_name, "new", "", None, machine_name, start, step=step))
            continue
        shift = abs(start - earlier.start) if machine_name == earlier.machine else math.inf
        if shift > TIME_TOLERANCE:
            is_moved = shift > state.tolerance + TIME_TOLERANCE and operation not in fixed_operations
            change = "moved" if is_moved else "shifted"
            moves.append(Move(job_name, change, earlier.machine, earlier.start, machine_name, start, step=step))
    return sorted(moves, key=lambda move: move.start)
