"""A stage of `auto`: the epsilon-constraint method, which minimises cost for one makespan after another."""

import math
import threading

import numpy as np

from paretoshop.planning.solvers.parallel_machines.decoder import compute_measures
from paretoshop.planning.solvers.parallel_machines.measures import COST, MAKESPAN
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.solution import ITEM, Solution
from paretoshop.planning.solvers.parallel_machines.time_indexed.grid_annealer import anneal_on_grid, set_target_makespan
from paretoshop.planning.solvers.parallel_machines.time_indexed.optimal_timing import (
    TimeGrid,
    allocate_timed_sequences,
    build_time_grid,
    compute_sequence_capacity,
    load_job_sequences,
    write_timed_solution,
)
from paretoshop.runtime.arrays import Ints
from paretoshop.runtime.rng import create_rng_state
from paretoshop.runtime.seeds import create_random_stream

_MAX_HORIZON = 3000  # cells on one machine
_MAX_TABLE_ENTRIES = 20_000_000  # for all machines
_MOVES_PER_BATCH = 30_000

# Rounds grow in length. The last one is extended if less than half a round would remain.
_INITIAL_MOVES_PER_JOB = 300
_ROUND_GROWTH = 4
_MIN_ROUND_COUNT = 3  # limits the length of one round
_MAX_ROUND_EXTENSION = 1.5
_MIN_USED_SHARE = 1e-12  # as a divisor

# A round splits the makespans into ranges. The front is steepest at short makespans, so those ranges are shorter.
_MIN_RANGE_COUNT = 4
_RANGE_JITTER = 0.3
_RANGE_EXPONENT = 1.3
_BURN_IN_SHARE = 0.2  # of a range's moves, added to its first makespan

# In units of the typical cost of one job:
_BURN_IN_TEMPERATURE = 0.05
_INITIAL_TEMPERATURE = 0.012
_FINAL_TEMPERATURE = 0.005


def build_grid_if_supported(problem: Problem) -> TimeGrid | None:
    """Return None unless a grid of limited size represents everything that determines the objectives."""
    side_constraints = problem.side_constraints
    has_other_objectives = np.delete(problem.objective_matrix, [MAKESPAN, COST], axis=1).any()
    if not side_constraints or not problem.objective_matrix[:, COST].any() or has_other_objectives:
        return None
    if not problem.has_integral_times or problem.has_maintenance or problem.machines["idle_power"].any():
        return None
    is_rescheduling = side_constraints.frozen_until or side_constraints.max_moves < math.inf
    if is_rescheduling or side_constraints.has_setups or side_constraints.has_pinned_starts:
        return None
    end_limits = side_constraints.initial_states["end_limit"]
    horizon = end_limits.max()
    if horizon > _MAX_HORIZON or horizon != end_limits.min():
        return None
    grid = build_time_grid(problem, int(horizon))
    return grid if grid.cumulative_price.size * compute_sequence_capacity(grid) <= _MAX_TABLE_ENTRIES else None


def precompile_epsilon_constraint(grid: TimeGrid) -> None:
    sequences = allocate_timed_sequences(grid)
    solution = np.zeros(2 * len(sequences.headers), ITEM)
    load_job_sequences(sequences, solution[:0])
    set_target_makespan(grid, sequences, 0)
    anneal_on_grid(grid, sequences, create_rng_state(create_random_stream(0, "sweep")), 0, 1.0, 1.0)
    write_timed_solution(grid, sequences, solution)


def run_epsilon_constraint_stage(search: Search, grid: TimeGrid, budget_share: float) -> None:
    """Run rounds of growing length for `budget_share` of the remaining budget."""
    budget = search.budget
    job_count = len(search.problem.jobs)
    sweep = _MakespanSweep(search, grid)
    stage_share = (1 - budget.compute_used_share()) * budget_share
    end_share = budget.compute_used_share() + stage_share
    move_count = _INITIAL_MOVES_PER_JOB * job_count
    moves_per_budget = budget.max_evaluations  # then measured in each round
    while (used_share := budget.compute_used_share()) < end_share and search.estimate_remaining_evaluations():
        available_moves = (end_share - used_share) * moves_per_budget
        if available_moves < _MAX_ROUND_EXTENSION * move_count:
            move_count = int(available_moves)
        if move_count < job_count:
            break
        sweep.run_round(move_count)
        moves_per_budget = move_count / max(budget.compute_used_share() - used_share, _MIN_USED_SHARE)
        move_count = int(min(_ROUND_GROWTH * move_count, moves_per_budget * stage_share / _MIN_ROUND_COUNT))


class _MakespanSweep:
    def __init__(self, search: Search, grid: TimeGrid) -> None:
        self._search = search
        self._grid = grid
        self._workspace = threading.local()
        self._round_count = 0

    def run_round(self, move_count: int) -> None:
        """Visit every makespan once. Each range starts from the archived solution nearest to its first makespan."""
        search = self._search
        members = search.front.members
        makespans = np.array([compute_measures(search.problem, solution).makespan for solution in members])
        ranges = self._draw_makespan_ranges(int(makespans.min()))

        def run_task(task_index: int) -> list[Solution]:
            targets = ranges[task_index]
            # The longest makespan within the first target, or else the longest of all.
            member_index = int(np.where(makespans <= targets[0], makespans, -1 / (1 + makespans)).argmax())
            return self._sweep_range(task_index, members[member_index], targets, move_count // len(ranges))

        results = search.context.map(run_task, range(len(ranges)))
        search.budget.evaluations += move_count
        self._round_count += 1
        if solutions := [solution for result in results for solution in result]:
            search.archive.add_solutions(solutions, search.budget.evaluations)

    def _draw_makespan_ranges(self, min_makespan: int) -> list[Ints]:
        search = self._search
        horizon = self._grid.cell_counts.shape[1] - 1
        range_count = search.budget.choose_task_count(_MIN_RANGE_COUNT)
        if search.problem.objective_count == 1:
            return [np.array([horizon])] * range_count
        rng = create_random_stream(search.seed, "sweep", self._round_count)
        makespans = np.arange(max(1, min_makespan - 1), horizon + 1)
        shares = (np.arange(1, range_count) + rng.uniform(-_RANGE_JITTER, _RANGE_JITTER, range_count - 1)) / range_count
        ranges = np.split(makespans, (shares**_RANGE_EXPONENT * len(makespans)).astype(int))
        return [targets[:: rng.choice((1, -1)) if self._round_count else -1] for targets in ranges if len(targets)]

    def _sweep_range(
        self, task_index: int, initial_solution: Solution, makespans: Ints, move_count: int
    ) -> list[Solution]:
        search = self._search
        grid = self._grid
        if not hasattr(self._workspace, "sequences"):
            self._workspace.sequences = allocate_timed_sequences(grid)
        sequences = self._workspace.sequences
        rng = create_rng_state(create_random_stream(search.seed, "sweep", self._round_count, task_index))
        load_job_sequences(sequences, initial_solution)
        cost_scale = search.scalarizer.measure_scales[COST]
        burn_in_moves = move_count if len(makespans) == 1 else int(move_count * _BURN_IN_SHARE)
        solutions = []
        for index, makespan in enumerate(makespans.tolist()):
            length = (move_count - burn_in_moves) // len(makespans)
            temperature = cost_scale * _INITIAL_TEMPERATURE
            if index == 0:
                length += burn_in_moves
                temperature = cost_scale * _BURN_IN_TEMPERATURE
            set_target_makespan(grid, sequences, makespan)
            factor = (cost_scale * _FINAL_TEMPERATURE / temperature) ** (1 / max(length, 1))
            for first in range(0, length, _MOVES_PER_BATCH):
                if not search.budget.is_stopped:
                    anneal_on_grid(
                        grid, sequences, rng, min(_MOVES_PER_BATCH, length - first), temperature * factor**first, factor
                    )
            solutions.append(np.empty(len(initial_solution), ITEM))
            write_timed_solution(grid, sequences, solutions[-1])
            if search.budget.is_stopped:
                break
        return solutions
