import numpy as np
import pytest
from job_shop_instances import create_instance

import paretoshop
from paretoshop.planning.solvers.job_shop.measures import JOB_TARDINESS
from paretoshop.planning.solvers.job_shop.problem import get_start_node
from paretoshop.planning.solvers.job_shop.search.chain import AT_SLOT, add_task, begin_move, create_chain
from paretoshop.planning.solvers.job_shop.search.insertion import run_tasks
from paretoshop.planning.solvers.job_shop.search.repair import add_repair_task, needs_repair
from paretoshop.planning.solvers.job_shop.search.sensitivities import update_sensitivities
from paretoshop.planning.solvers.job_shop.solution import Solution, create_genes
from paretoshop.planning.solvers.job_shop.transition import evaluate_node
from paretoshop.runtime.rng import create_rng_state

# The helpers run as plain Python here, where NumPy warns when the random generator wraps around.
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")

FLEXIBLE, URGENT = range(2)


def delay_flexible_operation(temperature=0.1, repair_count=1):
    """Move the urgent job to the front of M, which delays the flexible one by 10, while N is idle."""
    jobs = [
        {"job": "flexible", "machine": "M|N", "time": 10, "due": 10},
        {"job": "urgent", "machine": "M", "time": 10, "due": 10},
    ]
    instance, _ = create_instance(paretoshop.read({"machines": [{"machine": "M"}, {"machine": "N"}], "jobs": jobs}))
    problem = instance.problem
    modes = problem.operations["first_mode"][:2]
    chain = create_chain(problem, instance.create_graph(), create_rng_state(np.random.default_rng(1)))
    instance.evaluate_solution(chain.graph, Solution(create_genes(problem, [FLEXIBLE, URGENT], modes)), chain.totals)
    chain.weights[JOB_TARDINESS] = 1.0
    control = chain.control[0]
    control.end, control.temperature, control.is_stale = 2, temperature, True
    update_sensitivities(problem, chain)
    begin_move(chain)
    control.remaining_repair_count = repair_count
    add_task(chain, URGENT, AT_SLOT, modes[URGENT], get_start_node(problem, 0))
    assert run_tasks(problem, chain)
    chain.saved_timings[FLEXIBLE] = chain.graph.timings[FLEXIBLE]
    for node_index in (URGENT, FLEXIBLE):
        evaluate_node(None, problem, chain.graph, node_index)
    assert chain.graph.timings[FLEXIBLE].end == 20
    return problem, chain


def test_a_delayed_operation_moves_to_an_idle_machine():
    problem, chain = delay_flexible_operation()
    assert needs_repair(problem, chain, FLEXIBLE)
    add_repair_task(problem, chain, FLEXIBLE)
    assert run_tasks(problem, chain)
    assert (chain.graph.nodes[FLEXIBLE].machine, chain.graph.timings[FLEXIBLE].end) == (1, 10)


@pytest.mark.parametrize("options", [{"temperature": 1000.0}, {"repair_count": 0}])
def test_a_cheap_delay_or_an_exhausted_limit_needs_no_repair(options):
    assert not needs_repair(*delay_flexible_operation(**options), FLEXIBLE)
