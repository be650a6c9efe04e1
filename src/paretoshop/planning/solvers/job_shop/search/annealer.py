"""The annealing loop. It offers the solutions that it accepts to an archive."""

import math
from typing import NamedTuple

from paretoshop.pareto.archive import Archive, insert_point, is_full, is_weakly_dominated
from paretoshop.planning.solvers.job_shop.measures import MAKESPAN, PEAK_POWER, add_node_measures
from paretoshop.planning.solvers.job_shop.problem import Problem
from paretoshop.planning.solvers.job_shop.resource_profile import get_peak_power
from paretoshop.planning.solvers.job_shop.search.chain import Chain, begin_move, commit_move, undo_move
from paretoshop.planning.solvers.job_shop.search.moves import propose_move
from paretoshop.planning.solvers.job_shop.search.propagation import evaluate_move
from paretoshop.planning.solvers.job_shop.search.sensitivities import sort_by_start, update_sensitivities
from paretoshop.planning.solvers.job_shop.solution import compute_makespan, store_genes
from paretoshop.runtime.arrays import Floats, Records
from paretoshop.runtime.jit import inline, kernel, unsigned
from paretoshop.runtime.rng import draw_integer, draw_uniform
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

MAX_OBJECTIVES = 3
_MAX_DRIFT = 1.0  # changed nodes for each node, before the sensitivities are computed again
_MAX_ORDER_DRIFT = 10.0  # likewise, before the order is sorted
_MIN_DRIFT_PER_MOVE = 8
_SWEEP_WIDTH = 16  # positions
_WORK_PER_MOVE = 30  # the time to propose a move, in node evaluations


class Criteria(NamedTuple):
    """Rows of measure coefficients: MAX_OBJECTIVES objectives, followed by the limited quantities."""

    matrix: Floats
    limits: Floats  # by row; infinite for the objectives


@inline
def _compute_criterion(criteria: Criteria, row: int, totals: Floats) -> float:
    value = 0.0
    for index in range(len(totals)):
        value += criteria.matrix[row, index] * totals[index]
    return value


@inline
def _compute_excess(criteria: Criteria, totals: Floats) -> float:
    excess = 0.0
    for row in range(MAX_OBJECTIVES, len(criteria.limits)):
        excess += max(0.0, _compute_criterion(criteria, row, totals) - criteria.limits[row])
    return excess


@inline
def _update_totals(problem: Problem, chain: Chain, criteria: Criteria) -> bool:
    """Add the move to the totals, unless it takes a solution that is within the limits outside them."""
    control = chain.control[0]
    totals = chain.trial_totals
    for index in range(len(totals)):
        totals[index] = chain.totals[index]
    for index in range(control.touched_count):
        node_index = chain.touched[index]
        operation = problem.operations[node_index]
        add_node_measures(problem.calendar, operation, chain.saved_timings[node_index], -1.0, totals)
        add_node_measures(problem.calendar, operation, chain.graph.timings[node_index], 1.0, totals)
    if control.tracks_makespan:
        totals[MAKESPAN] = max(control.min_makespan, compute_makespan(problem, chain.graph))
    if control.tracks_peak_power:
        totals[PEAK_POWER] = get_peak_power(chain.graph.profile)
    excess = _compute_excess(criteria, totals)
    if excess > 0 and control.excess == 0:
        return False
    control.excess = excess
    for index in range(len(totals)):
        chain.totals[index] = totals[index]
    return True


@inline
def _offer_solution(problem: Problem, chain: Chain, criteria: Criteria, archive: Archive, slots: Records) -> None:
    point = (
        _compute_criterion(criteria, 0, chain.totals),
        _compute_criterion(criteria, 1, chain.totals),
        _compute_criterion(criteria, 2, chain.totals),
    )
    if chain.control[0].excess == 0 and not is_weakly_dominated(archive, point):
        store_genes(problem, chain.graph, slots[insert_point(archive, point)])
        chain.control[0].work_at_last_store = chain.control[0].work


@inline
def _draw_operation(chain: Chain) -> int:
    """Sweep over the order, since consecutive moves then share cached nodes and reservations."""
    control = chain.control[0]
    while True:
        control.sweep_position += 1
        position = control.sweep_position + draw_integer(chain.rng_state, _SWEEP_WIDTH)
        node_index = chain.graph.order[unsigned(control.begin + position % (control.end - control.begin))]
        is_critical = chain.graph.nodes[node_index].flow > control.critical_flow
        if is_critical or draw_uniform(chain.rng_state) < control.noncritical_rate:
            return node_index


@inline
def _draw_move_kind(chain: Chain, cumulative_rates: Floats) -> int:
    draw = draw_uniform(chain.rng_state) * cumulative_rates[len(cumulative_rates) - 1]
    kind = 0
    for rate in cumulative_rates:
        kind += rate <= draw
    return kind


@kernel
def anneal(
    problem: Problem,
    chain: Chain,
    cumulative_rates: Floats,
    criteria: Criteria,
    archive: Archive,
    slots: Records,
    max_moves: int,
    max_work: int,
) -> None:
    """Try moves until `move_count` reaches `max_moves`, `work` reaches `max_work`, or the archive is full."""
    control = chain.control[0]
    order = chain.graph.order
    control.excess = _compute_excess(criteria, chain.totals)
    while not is_full(archive):
        is_finished = control.move_count >= max_moves or control.work >= max_work
        if is_finished or control.has_new_solution:
            _offer_solution(problem, chain, criteria, archive, slots)
            control.has_new_solution = False
        if is_finished or is_full(archive):
            return
        if control.is_stale or control.drift > _MAX_DRIFT * len(order):
            update_sensitivities(problem, chain)
            control.work += len(order)
            control.order_drift = 0 if control.is_stale else control.order_drift + control.drift
            control.drift = 0
        begin_move(chain)
        # With resources the order is a priority, so sorting it is a move too.
        is_sorting = control.order_drift > _MAX_ORDER_DRIFT * len(order)
        control.is_stale = is_sorting
        if is_sorting:
            control.first_position = sort_by_start(chain)
            control.last_seed = len(order)
            threshold = ROUNDING_TOLERANCE
            if problem.resources is None:
                continue
        else:
            propose_move(problem, chain, _draw_move_kind(chain, cumulative_rates), _draw_operation(chain))
            threshold = -control.temperature * math.log(1.0 - draw_uniform(chain.rng_state))
            if control.requires_gain:
                threshold = -ROUNDING_TOLERANCE
            control.temperature *= control.cooling_factor
            control.move_count += 1
            control.work += _WORK_PER_MOVE
        if evaluate_move(problem, chain, threshold, is_sorting) and _update_totals(problem, chain, criteria):
            commit_move(chain)
            control.drift += control.touched_count + _MIN_DRIFT_PER_MOVE
            # Storing a solution costs about as much as evaluating it once.
            control.has_new_solution = control.work - control.work_at_last_store > len(order)
        else:
            undo_move(problem, chain)
            if is_sorting:
                for position in range(control.begin, control.end):
                    order[position] = chain.saved_order[position]
