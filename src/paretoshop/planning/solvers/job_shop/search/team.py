"""The cooling schedule of one run, on workers that share its solution."""

import itertools

from paretoshop.planning.solvers.job_shop.search.runs import Run
from paretoshop.planning.solvers.job_shop.search.worker import Slice, Worker
from paretoshop.planning.solvers.job_shop.solution import Solution
from paretoshop.runtime.tolerances import MIN_DIVISOR

_MIN_ROUNDS_PER_RUN = 2
# A run must have the time to cool down again, so its moves for each node limit its temperature.
_MOVES_PER_TEMPERATURE = 130
_CALIBRATION_END = 0.1  # of a run's progress; until then, the limit follows the measured rate of moves
_MIN_COOLING_RATIO = 4
_QUENCH_START = 0.75  # of a run's progress
_QUENCH_FACTOR = 0.05  # by which the temperature falls further from there on
_GUIDANCE_END = 0.8  # of a run's progress
_FULL_GUIDANCE_TEMPERATURE = 2.0
_JOIN_TOLERANCE = 40  # in temperatures


class Team:
    """Each worker changes its own range of the order, and the ranges are joined after each round."""

    def __init__(self, workers: list[Worker], is_primary: bool = False) -> None:
        self.workers = workers
        self.is_primary = is_primary
        self.is_idle = True

    def start_run(self, run: Run, used_share: float) -> None:
        self._run = run
        self._start_share = used_share
        self._limit_share(run.share)
        self._move_count = 0
        self.is_idle = False
        for worker in self.workers:
            worker.load_solution(run.solution._replace(power_cap=run.scalarization.power_cap))
            worker.configure(run.scalarization)

    def _limit_share(self, share: float) -> None:
        self._share = max(min(share, 1 - self._start_share), MIN_DIVISOR)

    def _calibrate_cooling(self, budget_moves: float) -> None:
        run = self._run
        team_moves = max(1.0, budget_moves * len(self.workers))
        self._limit_share(max(run.share, run.min_moves / team_moves))
        expected_moves = max(1.0, min(run.max_moves, team_moves * self._share))
        limit = expected_moves / len(run.solution.genes) / _MOVES_PER_TEMPERATURE
        self._start_temperature = min(run.max_temperature, limit)
        self._end_temperature = min(run.end_temperature, self._start_temperature / _MIN_COOLING_RATIO)

    def _count_moves(self) -> int:
        return sum(worker.move_count for worker in self.workers)

    def _compute_progress(self, used_share: float) -> float:
        return max(self._move_count / self._run.max_moves, (used_share - self._start_share) / self._share)

    def _compute_temperature(self, progress: float) -> float:
        temperature = self._start_temperature * (self._end_temperature / self._start_temperature) ** progress
        return float(temperature * _QUENCH_FACTOR ** max(0.0, (progress - _QUENCH_START) / (1 - _QUENCH_START)))

    def plan_slices(
        self, used_share: float, budget_moves: float, max_moves: int, seconds: float, cuts: list[int]
    ) -> list[Slice]:
        """`budget_moves` is what one worker would do with the whole budget. `cuts` separate the workers' ranges."""
        progress = min(1.0, self._compute_progress(used_share))
        if progress < _CALIBRATION_END:
            self._calibrate_cooling(budget_moves)
        guidance = min(1.0, self._start_temperature / _FULL_GUIDANCE_TEMPERATURE)
        guidance *= max(0.0, 1 - progress / _GUIDANCE_END)
        # A run that is only a few rounds long must also cool within them.
        share = 1 / _MIN_ROUNDS_PER_RUN
        share_moves = 1 + int(share * self._run.max_moves / len(self.workers))
        temperature = self._compute_temperature(progress)
        cooling_factor = (self._compute_temperature(min(1.0, progress + share)) / temperature) ** (1 / share_moves)
        max_moves = min(max_moves, share_moves)
        self._ranges = list(itertools.pairwise(cuts))
        self._start_count = self._count_moves()
        return [
            Slice(temperature, cooling_factor, guidance, max_moves, seconds, begin, end) for begin, end in self._ranges
        ]

    def finish_round(self, used_share: float) -> None:
        self._move_count += self._count_moves() - self._start_count
        self.is_idle = self._compute_progress(used_share) >= 1
        if len(self.workers) > 1 and not self.is_idle:
            solution = self._join_solutions()
            for worker in self.workers:
                worker.load_solution(solution)

    def _join_solutions(self) -> Solution:
        """Where the changes of the ranges interfere too much, only those of the best worker are kept."""
        weights, criteria, _ = self._run.scalarization
        solutions = [worker.save_solution() for worker in self.workers]
        values = [float(weights @ worker.totals) for worker in self.workers]
        joined = solutions[0]._replace(genes=solutions[0].genes.copy())
        for solution, (begin, end) in zip(solutions, self._ranges, strict=True):
            joined.genes[begin:end] = solution.genes[begin:end]
        worker = self.workers[0]
        worker.load_solution(joined)
        is_worse = weights @ worker.totals > min(values) + _JOIN_TOLERANCE * worker.temperature
        if is_worse or (criteria.matrix @ worker.totals > criteria.limits).any():
            return solutions[values.index(min(values))]
        # With resources, another order is another solution.
        return joined if worker.has_resources else worker.save_sorted_solution()
