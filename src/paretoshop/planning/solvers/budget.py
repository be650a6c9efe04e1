"""The budget of a search, in seconds or in evaluations."""

import math

from paretoshop.runtime.arrays import Records
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.tolerances import MIN_DIVISOR

_INITIAL_EVALUATION_RATE = 1e6  # in each second


class SearchBudget:
    def __init__(self, context: ExecutionContext, max_evaluations: int | None) -> None:
        self._context = context
        # A method may lower both limits temporarily, to reserve the rest for a later stage.
        self.max_evaluations = math.inf if max_evaluations is None else max_evaluations
        self.max_seconds = context.time_limit
        self.evaluations = 0
        self.evaluation_rate = _INITIAL_EVALUATION_RATE  # of the latest round
        self.active_chain_states: list[Records] = []  # their evaluations are not yet in `evaluations`

    @property
    def is_timed(self) -> bool:
        return self.max_evaluations == math.inf

    @property
    def is_stopped(self) -> bool:
        """Whether the time limit has passed or the user has interrupted."""
        return self._context.interrupted or self._context.elapsed >= self.max_seconds

    def estimate_remaining_evaluations(self) -> int:
        """Exact under an evaluation budget; under a time limit, extrapolated from `evaluation_rate`."""
        if self.is_stopped:
            return 0
        if self.is_timed:
            return 1 + int((self.max_seconds - self._context.elapsed) * self.evaluation_rate)
        return int(self.max_evaluations - self.evaluations)

    def count_active_evaluations(self) -> int:
        return sum(int(state["evaluations"][0]) for state in self.active_chain_states)

    def compute_used_share(self) -> float:
        evaluation_share = (self.evaluations + self.count_active_evaluations()) / max(self.max_evaluations, 1)
        return min(1.0, max(evaluation_share, self._context.elapsed / max(self.max_seconds, MIN_DIVISOR)))

    def choose_task_count(self, min_count: int) -> int:
        """Under an evaluation budget the count must not depend on the workers, so that results are reproducible."""
        return max(min_count, self._context.workers) if self.is_timed else min_count
