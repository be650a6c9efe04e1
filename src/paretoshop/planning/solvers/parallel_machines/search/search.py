"""The state that all stages of a search share."""

import math

from paretoshop.pareto.front import Front
from paretoshop.planning.bounds import Bounds
from paretoshop.planning.solvers.budget import SearchBudget
from paretoshop.planning.solvers.parallel_machines.measures import COST
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.archive import SolutionArchive
from paretoshop.planning.solvers.parallel_machines.search.scalarization import Scalarizer
from paretoshop.planning.solvers.parallel_machines.solution import Solution
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Progress


class Search:
    def __init__(
        self,
        problem: Problem,
        context: ExecutionContext,
        seed: int,
        max_evaluations: int | None,
        bounds: Bounds | None = None,
    ) -> None:
        self.problem = problem
        self.context = context
        self.seed = seed
        self.bounds = bounds or {}
        self.budget = SearchBudget(context, max_evaluations)
        self.archive = SolutionArchive(problem, self.bounds)
        self.scalarizer = Scalarizer(problem, self.archive, self.bounds)
        self.round_count = 0  # of annealing; selects the random streams
        # The search ends at a solution with at most this value in every objective. Only cost can be negative.
        self.target_value = -math.inf if problem.objective_matrix[:, COST].any() else 0.0
        self.max_stalled_evaluations = math.inf  # the search ends after so many without a change of the front

    @property
    def front(self) -> Front[Solution]:
        return self.archive.front

    @property
    def is_stalled(self) -> bool:
        return self.budget.evaluations - self.archive.last_improvement >= self.max_stalled_evaluations

    def estimate_remaining_evaluations(self) -> int:
        """Return 0 once any stopping criterion holds."""
        if self.is_stalled or (self.front.points <= self.target_value).all():
            return 0
        return self.budget.estimate_remaining_evaluations()

    def get_progress(self) -> Progress:
        front = self.front
        return Progress(
            "Searching", self.budget.compute_used_share(), f"{len(front):,} plans on the front", front.points
        )
