"""Completes a heuristic front and proves it: every assignment is either pruned or solved exactly."""

import itertools
import math
import threading

import numpy as np

from paretoshop.errors import InputError
from paretoshop.pareto.archive import Archive, Point, create_archive
from paretoshop.pareto.front import Front, find_nondominated
from paretoshop.planning.bounds import Bounds, add_tolerance
from paretoshop.planning.solvers.parallel_machines.exact.branching import (
    DFS_EXHAUSTED,
    DFS_FOUND,
    build_branching_tree,
    create_dfs_state,
    find_next_assignment,
)
from paretoshop.planning.solvers.parallel_machines.exact.cuts import create_cuts
from paretoshop.planning.solvers.parallel_machines.exact.labelling import (
    LABELLING_DONE,
    LABELLING_OUT_OF_MEMORY,
    LABELLING_PAUSED,
    allocate_label_pool,
    extend_labels,
    extract_sequences,
    reset_label_pool,
)
from paretoshop.planning.solvers.parallel_machines.exact.lower_bounds import MAX_BOUND_POINTS, fill_bound_sets
from paretoshop.planning.solvers.parallel_machines.exact.tardiness_table import allocate_tardiness_table
from paretoshop.planning.solvers.parallel_machines.measures import MAKESPAN, MAX_OBJECTIVES, build_objective_matrix
from paretoshop.planning.solvers.parallel_machines.methods.auto import run_auto
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.parallel_machines.solution import ITEM, NO_DELAY, POWER_OFF, POWER_ON, Solution
from paretoshop.runtime.arrays import Floats, Ints, create_records
from paretoshop.runtime.progress import Progress
from paretoshop.runtime.tolerances import MIN_DIVISOR

MAX_EXACT_JOBS = 60  # a subset is a bit mask in a 64-bit integer
MAX_EXACT_DELAY = 10_000  # every integer delay is enumerated, up to the last release or the next window

_STEPS_PER_BATCH = 200_000
_LABELLING_STEPS_PER_BATCH = 10 * _STEPS_PER_BATCH
_MAX_WORKERS = 8  # each may take 550 MB
_MAX_SUBTREES = 256  # that are distributed to the workers

# The initial heuristic search gets (job count / _ONE_SECOND_JOB_COUNT) ** _HEURISTIC_TIME_EXPONENT seconds.
_ONE_SECOND_JOB_COUNT = 30
_HEURISTIC_TIME_EXPONENT = 4
_HEURISTIC_TIME_DIVISOR = 3  # but at most 1 / this of the time limit
_EVALUATIONS_PER_SECOND = 10_000_000  # converts that time under an evaluation budget

_ZERO_POINT: Point = (0.0, 0.0, 0.0)
_EMPTY_SEQUENCE = create_records(ITEM, 2, job=[POWER_ON, POWER_OFF], earliest_start=NO_DELAY)

type _SequenceFront = list[tuple[Point, Solution]]  # the non-dominated sequences of one machine


def require_provable(problem: Problem, side_constraint_names: list[str]) -> None:
    if side_constraint_names:
        raise InputError(f"exact does not support {', '.join(side_constraint_names)}; use auto")
    if _has_delay_decisions(problem) and not problem.has_integral_times:
        raise InputError(
            "exact does not support fractional times where services or idle power make waiting a decision; "
            "give whole numbers in a finer unit, or use auto"
        )


def _has_delay_decisions(problem: Problem) -> bool:
    return problem.has_maintenance or problem.benefits_from_late_start


def run_exact(search: Search) -> str:
    """Return why the front is not proved complete, or "" if it is."""
    why_not_proved = _check_size_limits(search.problem)
    if not why_not_proved:
        _run_initial_heuristic(search)
        why_not_proved = BranchAndBound(search).prove_front()
    if why_not_proved:
        run_auto(search)
    return why_not_proved


def _check_size_limits(problem: Problem) -> str:
    if len(problem.jobs) > MAX_EXACT_JOBS:
        return f"no proof is tried beyond {MAX_EXACT_JOBS} jobs"
    intervals = problem.machines["interval"]
    window_starts = (intervals + np.maximum(problem.machines["last_end"], 0))[intervals < math.inf]
    if _has_delay_decisions(problem) and window_starts.max(initial=problem.jobs["release"].max()) > MAX_EXACT_DELAY:
        return f"no proof is tried where a wait could pass {MAX_EXACT_DELAY:,} time units"
    return ""


def _run_initial_heuristic(search: Search) -> None:
    """A good front prunes most of the tree, and is the result if the proof fails."""
    budget = search.budget
    max_seconds = budget.max_seconds
    max_evaluations = budget.max_evaluations
    seconds = (len(search.problem.jobs) / _ONE_SECOND_JOB_COUNT) ** _HEURISTIC_TIME_EXPONENT
    if budget.is_timed:
        budget.max_seconds = min(max_seconds / _HEURISTIC_TIME_DIVISOR, seconds)
    else:
        budget.max_evaluations = min(max_evaluations, int(seconds * _EVALUATIONS_PER_SECOND))
    run_auto(search)
    budget.max_seconds = max_seconds
    budget.max_evaluations = max_evaluations


def _build_limit_points(problem: Problem, bounds: Bounds) -> list[Floats]:
    """Return a point for each bounded objective that weakly dominates only points beyond its bound."""
    points = []
    for name, bound in bounds.items():
        limit = add_tolerance(bound)
        # The second tolerance exceeds the one with which an archive compares fractional points.
        limit = np.floor(limit) + 1 if problem.has_integral_costs else add_tolerance(limit)
        is_bounded = (problem.objective_matrix == build_objective_matrix([name])[0]).all(axis=1)
        if is_bounded.any():
            points.append(np.where(is_bounded[: problem.objective_count], limit, 0.0))
    return points


def _coarsen_bound_set(points: Floats) -> Floats:
    """Return at most MAX_BOUND_POINTS points that weakly dominate all `points`."""
    points = points[find_nondominated(points)]
    group_size = math.ceil(len(points) / MAX_BOUND_POINTS)
    return np.minimum.reduceat(points, np.arange(0, len(points), group_size))


class BranchAndBound:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._problem = search.problem
        self._tree = build_branching_tree(search.problem)
        self._incumbents = self._build_incumbents()
        self._lock = threading.Lock()
        self._workspace = threading.local()
        self._remaining_steps = search.budget.max_evaluations
        self._is_out_of_memory = False
        self._finished_count = 0  # of subtrees

    def prove_front(self) -> str:
        """Complete the search's front. Return why that failed, or "" if it did not."""
        context = self._search.context
        machine_count = len(self._problem.machines)
        prefix_length = min(len(self._problem.jobs), int(math.log(_MAX_SUBTREES, max(2, machine_count))))
        prefixes = list(itertools.product(range(machine_count), repeat=prefix_length))
        pending_prefixes = iter(prefixes)

        def run_worker(_: int) -> None:
            try:
                for prefix in pending_prefixes:
                    self._explore_subtree(prefix)
            except MemoryError:
                self._is_out_of_memory = True

        context.set_progress_source(lambda: self._get_progress(len(prefixes)))
        # Under an evaluation budget, one worker keeps the result reproducible.
        context.map(run_worker, range(min(context.workers, _MAX_WORKERS) if self._search.budget.is_timed else 1))
        context.set_progress_source(self._search.get_progress)
        if self._finished_count == len(prefixes):
            return ""
        return "the proof needs too much memory" if self._is_out_of_memory else "the proof did not finish in the budget"

    def _get_progress(self, subtree_count: int) -> Progress:
        context = self._search.context
        time_share = context.elapsed / max(context.time_limit, MIN_DIVISOR)
        step_share = 1 - self._remaining_steps / max(self._search.budget.max_evaluations, 1)
        share = min(1.0, max(time_share, step_share, self._finished_count / subtree_count))
        return Progress("Proving", share, f"{self._finished_count} of {subtree_count} branches")

    def _consume_steps(self, step_count: int) -> bool:
        """Return whether the proof may continue."""
        self._remaining_steps -= step_count
        return not (self._is_out_of_memory or self._remaining_steps < 0 or self._search.budget.is_stopped)

    def _build_incumbents(self) -> Archive:
        points = np.vstack([self._search.front.points, *_build_limit_points(self._problem, self._search.bounds)])
        return create_archive(points[find_nondominated(points)], 0, exact=self._problem.has_integral_costs)

    def _explore_subtree(self, prefix: tuple[int, ...]) -> None:
        workspace = self._workspace
        if not hasattr(workspace, "table"):
            workspace.table = allocate_tardiness_table(self._problem)
            workspace.pool = allocate_label_pool(workspace.table)
            workspace.cuts = create_cuts(self._problem, self._search.front)
        dfs = create_dfs_state(self._problem, prefix)
        consumed_steps = 0
        while self._consume_steps(int(dfs.cursor[0].step_count) - consumed_steps):
            consumed_steps = int(dfs.cursor[0].step_count)
            status = find_next_assignment(
                self._problem, self._tree, dfs, workspace.table, workspace.cuts, self._incumbents, _STEPS_PER_BATCH
            )
            if status == DFS_FOUND:
                self._solve_assignment(dfs.assignment)
            elif status == DFS_EXHAUSTED:
                with self._lock:
                    self._finished_count += 1
                return

    def _solve_assignment(self, assignment: Ints) -> None:
        """Add the assignment's non-dominated solutions. Machines with few jobs go first, to tighten the bounds."""
        machine_count = len(self._problem.machines)
        points = np.empty((machine_count, MAX_BOUND_POINTS, MAX_OBJECTIVES))
        point_counts = np.empty(machine_count, np.int64)
        fill_bound_sets(self._problem, self._workspace.table, assignment, points, point_counts)
        if not point_counts.all():
            self._is_out_of_memory = True
            return
        bound_sets = [machine_points[:count] for machine_points, count in zip(points, point_counts, strict=True)]
        machine_fronts = [[(_ZERO_POINT, _EMPTY_SEQUENCE)] for _ in bound_sets]
        job_counts = np.bincount(assignment, minlength=machine_count)
        for machine_index in np.argsort(job_counts, kind="stable").tolist():
            if job_counts[machine_index]:
                other_bounds = np.zeros((1, MAX_OBJECTIVES))
                for bound_set in bound_sets[:machine_index] + bound_sets[machine_index + 1 :]:
                    other_bounds = _coarsen_bound_set(self._combine_point_sets(other_bounds, bound_set))
                sequences = self._solve_machine(machine_index, assignment, other_bounds)
                if not sequences:
                    return
                machine_fronts[machine_index] = sequences
                bound_sets[machine_index] = np.array([point for point, _ in sequences])
        front: Front[list[Solution]] = Front(np.zeros((1, MAX_OBJECTIVES)), [[]])
        for sequences in machine_fronts:
            front = self._add_machine(front, sequences)
        if len(front):
            with self._lock:
                self._search.archive.add_solutions([np.concatenate(parts, dtype=ITEM) for parts in front.members])
                self._incumbents = self._build_incumbents()

    def _combine_point_sets(self, first: Floats, second: Floats) -> Floats:
        """Return `combine_points` of all pairs, in row-major order."""
        is_makespan = self._problem.objective_matrix[:, MAKESPAN] > 0
        combined = np.where(is_makespan, np.maximum(first[:, None], second), first[:, None] + second)
        return combined.reshape(-1, MAX_OBJECTIVES)

    def _add_machine(self, partial: Front[list[Solution]], sequences: _SequenceFront) -> Front[list[Solution]]:
        """Return the front of `partial` combined with one more machine. It is empty if the budget runs out."""
        front = partial.take(np.arange(0))
        batch_size = max(1, _STEPS_PER_BATCH // max(1, len(partial)))
        for batch in itertools.batched(sequences, batch_size, strict=False):
            if not self._consume_steps(len(batch) * len(partial)):
                return front.take(np.arange(0))
            combined = self._combine_point_sets(partial.points, np.array([point for point, _ in batch]))
            rows = find_nondominated(combined).tolist()
            members = [[*partial.members[row // len(batch)], batch[row % len(batch)][1]] for row in rows]
            front = front.merge(Front(combined[rows], members))
        return front

    def _solve_machine(self, machine_index: int, assignment: Ints, other_bounds: Floats) -> _SequenceFront:
        table = self._workspace.table
        pool = self._workspace.pool
        reset_label_pool(pool, machine_index)
        status = LABELLING_PAUSED
        consumed_steps = 0
        while status == LABELLING_PAUSED:
            status = extend_labels(
                self._problem, table, pool, assignment, self._incumbents, other_bounds, _LABELLING_STEPS_PER_BATCH
            )
            if not self._consume_steps(int(pool.cursor[0].step_count) - consumed_steps):
                break
            consumed_steps = int(pool.cursor[0].step_count)
        if status == LABELLING_OUT_OF_MEMORY:
            self._is_out_of_memory = True
        return extract_sequences(pool) if status == LABELLING_DONE else []
