"""Builds the internal objects of the job shop solver."""

from paretoshop.planning.initial_state import create_initial_state
from paretoshop.planning.solvers.job_shop.construction import dispatch_operations
from paretoshop.planning.solvers.job_shop.instance import Instance
from paretoshop.planning.solvers.job_shop.rule_search import EARLIEST_DUE_DATE

EXTENT = 20_000.0


def create_instance(shop, objectives=("tardiness",)):
    """Return the instance, and its solution by earliest due date."""
    instance = Instance(shop, create_initial_state(shop), objectives, EXTENT)
    return instance, dispatch_operations(instance.problem, instance.create_graph(), EARLIEST_DUE_DATE)
