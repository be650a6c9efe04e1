"""Depth-first search over the assignments of jobs to machines. It yields those whose lower bound is not dominated."""

from typing import NamedTuple

import numpy as np

from paretoshop.pareto.archive import Archive, Point, is_weakly_dominated
from paretoshop.planning.solvers.parallel_machines.exact.cuts import Cuts, initialize_root_cuts, prune_by_cuts
from paretoshop.planning.solvers.parallel_machines.exact.lagrangian import UNASSIGNED, copy_matrix
from paretoshop.planning.solvers.parallel_machines.exact.lower_bounds import (
    MAX_BOUND_POINTS,
    combine_points,
    fill_machine_bound_set,
    get_point,
)
from paretoshop.planning.solvers.parallel_machines.exact.tardiness_table import TardinessTable
from paretoshop.planning.solvers.parallel_machines.measures import ENERGY, MAX_OBJECTIVES, BasicMeasures, compute_point
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.runtime.arrays import Floats, Ints, Records, create_records, define_record_type
from paretoshop.runtime.jit import inline, kernel

DFS_PAUSED, DFS_EXHAUSTED, DFS_FOUND = range(3)
_NO_MACHINE = -1
_MAX_REGRET_RATIO = 10  # to the largest minimum cost; caps the regret of a job with one eligible machine

_DFS_CURSOR = define_record_type(depth="i8", step_count="i8")


class BranchingTree(NamedTuple):
    job_order: Ints  # by depth: the job that is assigned
    symmetric_machine: Ints  # by machine: the nearest earlier identical one, or _NO_MACHINE
    min_remaining_energy: Floats  # by depth: of the unassigned jobs
    min_remaining_time: Floats


class DfsState(NamedTuple):
    assignment: Ints  # by job: the machine index, or UNASSIGNED
    lower_bounds: Floats  # by depth, machine and objective, for the jobs of smaller depths
    bound_set: Floats  # scratch space
    cursor: Records
    prefix: Ints  # the fixed assignments of the first depths


def build_branching_tree(problem: Problem) -> BranchingTree:
    duration = problem.modes["duration"]
    energy = np.where(duration < np.inf, problem.modes["energy"], np.inf)
    # Long jobs and those with a large regret go first, because they tighten the bounds most.
    priorities = [duration.min(axis=1)]
    if len(problem.machines) > 1:
        for costs in (duration, energy):
            best, second_best = np.sort(costs, axis=1)[:, :2].T
            priorities.append(np.minimum(second_best - best, _MAX_REGRET_RATIO * best.max()))
    job_order = np.argsort(-sum(priority / (priority.mean() or 1) for priority in priorities), kind="stable")
    symmetric_machine = []
    last_index_by_data: dict[object, int] = {}
    for machine_index, machine in enumerate(problem.machines.tolist()):
        data = (machine, problem.modes[:, machine_index].tobytes())
        symmetric_machine.append(last_index_by_data.get(data, _NO_MACHINE))
        last_index_by_data[data] = machine_index
    min_energy, min_time = (
        np.append(costs.min(axis=1)[job_order][::-1].cumsum()[::-1], 0.0) for costs in (energy, duration)
    )
    return BranchingTree(job_order, np.array(symmetric_machine), min_energy, min_time)


def create_dfs_state(problem: Problem, prefix: tuple[int, ...]) -> DfsState:
    job_count = len(problem.jobs)
    return DfsState(
        np.full(job_count, UNASSIGNED),
        np.zeros((job_count + 1, len(problem.machines), MAX_OBJECTIVES)),
        np.zeros((MAX_BOUND_POINTS, MAX_OBJECTIVES)),
        create_records(_DFS_CURSOR, 1),
        np.array(prefix, np.int64),
    )


@inline
def _is_branch_allowed(problem: Problem, tree: BranchingTree, dfs: DfsState, depth: int, machine_index: int) -> bool:
    if depth < len(dfs.prefix) and machine_index != dfs.prefix[depth]:
        return False
    # Identical machines are taken into use in index order.
    is_canonical = tree.symmetric_machine[machine_index] == _NO_MACHINE
    for job_index in tree.job_order[:depth]:
        is_canonical |= dfs.assignment[job_index] == tree.symmetric_machine[machine_index]
    return is_canonical and problem.modes[tree.job_order[depth], machine_index].duration < np.inf


@inline
def _compute_node_bound(problem: Problem, tree: BranchingTree, dfs: DfsState, depth: int) -> Point:
    """Return a lower bound on every solution that keeps the assignments before `depth`."""
    total_time = tree.min_remaining_time[depth]
    for job_index in tree.job_order[:depth]:
        total_time += problem.modes[job_index, dfs.assignment[job_index]].duration
    measures = BasicMeasures(
        job_tardiness=0.0,
        service_deviation=0.0,
        energy=tree.min_remaining_energy[depth],
        late_jobs=0.0,
        makespan=total_time / len(problem.machines),
    )
    total = compute_point(problem.objective_matrix, measures)
    for machine_index in range(len(problem.machines)):
        total = combine_points(problem, total, get_point(dfs.lower_bounds[depth], machine_index))
    return total


@inline
def _inherit_machine_bounds(problem: Problem, dfs: DfsState, depth: int, job_index: int) -> None:
    """Set the bounds at `depth` to those of the parent, plus the energy of `job_index`."""
    machine_index = dfs.assignment[job_index]
    copy_matrix(dfs.lower_bounds[depth - 1], dfs.lower_bounds[depth])
    for objective in range(MAX_OBJECTIVES):
        added = problem.objective_matrix[objective, ENERGY] * problem.modes[job_index, machine_index].energy
        dfs.lower_bounds[depth, machine_index, objective] += added


@inline
def _tighten_machine_bound(
    problem: Problem, dfs: DfsState, table: TardinessTable, depth: int, machine_index: int
) -> None:
    """If `table` overflows, the inherited bound remains."""
    point_count = fill_machine_bound_set(problem, table, machine_index, dfs.assignment, dfs.bound_set)
    dfs.cursor[0].step_count += table.header[0].step_count
    bound = dfs.lower_bounds[depth, machine_index]
    for index in range(point_count):
        for objective in range(MAX_OBJECTIVES):
            value = dfs.bound_set[index, objective]
            bound[objective] = min(bound[objective], value) if index else value


@inline
def _prune_node(
    problem: Problem,
    tree: BranchingTree,
    dfs: DfsState,
    table: TardinessTable,
    cuts: Cuts,
    incumbents: Archive,
    depth: int,
) -> bool:
    """Compute the bounds of the node with `depth` assigned jobs, cheapest first, until one of them prunes it."""
    job_index = tree.job_order[depth - 1]
    _inherit_machine_bounds(problem, dfs, depth, job_index)
    ideal_point = _compute_node_bound(problem, tree, dfs, depth)
    if is_weakly_dominated(incumbents, ideal_point):
        return True
    is_pruned, iteration_count = prune_by_cuts(problem, cuts, depth, job_index, dfs.assignment, incumbents, ideal_point)
    dfs.cursor[0].step_count += iteration_count * problem.modes.size
    if is_pruned:
        return True
    _tighten_machine_bound(problem, dfs, table, depth, dfs.assignment[job_index])
    return is_weakly_dominated(incumbents, _compute_node_bound(problem, tree, dfs, depth))


@kernel
def find_next_assignment(
    problem: Problem,
    tree: BranchingTree,
    dfs: DfsState,
    table: TardinessTable,
    cuts: Cuts,
    incumbents: Archive,
    max_steps: int,
) -> int:
    """Continue for about `max_steps`. After DFS_FOUND, `dfs.assignment` is complete."""
    cursor = dfs.cursor[0]
    if cursor.step_count == 0:
        initialize_root_cuts(problem, cuts, dfs.assignment)
    pause_at = cursor.step_count + max_steps
    while cursor.depth >= 0:
        if cursor.step_count >= pause_at:
            return DFS_PAUSED
        depth = cursor.depth
        job_index = tree.job_order[depth]
        cursor.step_count += 1
        dfs.assignment[job_index] += 1
        machine_index = dfs.assignment[job_index]
        if machine_index == len(problem.machines):
            dfs.assignment[job_index] = UNASSIGNED
            cursor.depth -= 1
        elif _is_branch_allowed(problem, tree, dfs, depth, machine_index):
            if _prune_node(problem, tree, dfs, table, cuts, incumbents, depth + 1):
                continue
            if depth + 1 == len(tree.job_order):
                return DFS_FOUND
            cursor.depth += 1
    return DFS_EXHAUSTED
