"""The non-dominated solutions of a search, and their history."""

from collections.abc import Sequence

import numpy as np

from paretoshop.pareto.front import Front
from paretoshop.planning.bounds import Bounds
from paretoshop.planning.solvers.history import FrontHistory
from paretoshop.planning.solvers.parallel_machines.decoder import compute_objectives
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.solution import Solution

MAX_ARCHIVE_ITEMS = 4_000_000  # in all solutions together
_MIN_CAPACITY = 40  # solutions
_MAX_CAPACITY = 4000


class SolutionArchive:
    def __init__(self, problem: Problem, bounds: Bounds) -> None:
        self._problem = problem
        self._bounds = bounds
        self.front: Front[Solution] = Front(np.zeros((0, problem.objective_count)), [])
        self.history = FrontHistory()
        self.last_improvement = 0  # the evaluation count when a round last changed the front

    @property
    def capacity(self) -> int:
        return max(_MIN_CAPACITY, min(MAX_ARCHIVE_ITEMS // len(self.front.members[0]), _MAX_CAPACITY))

    def add_solutions(self, solutions: Sequence[Solution], evaluations: int = 0) -> None:
        """The first call must include a solution that satisfies the bounds.

        `evaluations` is the search's count if `solutions` are the result of a round, which then enters the history.
        """
        points = np.array([compute_objectives(self._problem, solution, self._bounds) for solution in solutions])
        front = self.front.merge(Front(points, solutions))
        if evaluations:
            self._finish_round(front, evaluations)
        else:
            self.front = front

    def merge_round(self, fronts: Sequence[Front[Solution]], evaluation_counts: Sequence[int]) -> None:
        """`evaluation_counts` holds the search's count at the end of each run, as if they ran one after another."""
        for run_count, evaluations in enumerate(evaluation_counts, 1):
            if 0 < evaluations < evaluation_counts[-1] and self.history.is_due(evaluations):
                self.history.record(evaluations, self.front.merge(*fronts[:run_count]).points)
        self._finish_round(self.front.merge(*fronts).truncate(self.capacity), evaluation_counts[-1])

    def _finish_round(self, front: Front[Solution], evaluations: int) -> None:
        if not np.array_equal(self.front.points, front.points):
            self.last_improvement = evaluations
        self.front = front
        self.history.record(evaluations, front.points)
