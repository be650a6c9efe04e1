"""Repairs a move during its propagation: an operation that the move delays is reinserted at its cheapest slot.

If such operations only pushed their successors back, most moves that change the order of two jobs would be rejected.
"""

from paretoshop.planning.solvers.job_shop.graph import NO_BLOCKER, get_blocker, get_open_end
from paretoshop.planning.solvers.job_shop.problem import Problem
from paretoshop.planning.solvers.job_shop.search.chain import FORWARD, MAX_TASKS, Chain, add_task, is_movable
from paretoshop.runtime.jit import inline, unsigned

MAX_REPAIRS = 10  # in one move
_MIN_DELAY = 0.08  # in typical durations
_MIN_DELAY_COST = 0.5  # in temperatures


@inline
def needs_repair(problem: Problem, chain: Chain, node_index: int) -> bool:
    """Return whether the node, which has just been evaluated in place, has a delay that is worth a repair."""
    control = chain.control[0]
    old_end = get_open_end(problem.calendar, chain.saved_timings[node_index])
    delay = get_open_end(problem.calendar, chain.graph.timings[node_index]) - old_end
    return (
        control.remaining_repair_count > 0
        and delay > _MIN_DELAY * problem.time_scale
        and delay * chain.graph.nodes[node_index].price >= _MIN_DELAY_COST * control.temperature
        and control.task_count < MAX_TASKS
        and is_movable(chain, node_index)
    )


@inline
def add_repair_task(problem: Problem, chain: Chain, node_index: int) -> None:
    control = chain.control[0]
    timing = chain.graph.timings[node_index]
    control.remaining_repair_count -= 1
    control.min_key = chain.graph.nodes[node_index].key
    control.may_drag = False
    task = chain.tasks[unsigned(control.task_count)]
    add_task(chain, node_index, FORWARD, 0, 0)
    task.is_repair = True
    # If it waits for a resource, no other machine would get that sooner.
    task.release = 0.0 if get_blocker(problem.resources, timing) == NO_BLOCKER else timing.start
