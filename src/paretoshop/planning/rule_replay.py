"""Simulates dispatching rules on one draw of durations and breakdowns, for comparison with plans."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.shop import Shop
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats, Records
from paretoshop.simulation.scope import require_supported
from paretoshop.simulation.simulator import Simulator
from paretoshop.simulation.state import JOB


def require_simulation_support(shop: Shop, has_history: bool) -> None:
    if has_history:
        raise InputError("a rule starts at time 0, so it cannot be compared with a re-planned plan; leave out the rule")
    try:
        require_supported(shop)
    except InputError as error:
        raise InputError("a rule cannot run on this shop; leave out the rule", *error.problems) from None


def simulate_completions(shop: Shop, pairs: Mapping[str, RulePair], duration_factors: Floats) -> dict[str, Floats]:
    """Return the completion by job for each of `pairs`, as `PlanReplay.compute_completions` does."""
    routes = shop.routes
    mode_factors = duration_factors[routes.get_mode_operations()]
    routes = replace(
        routes, duration=routes.duration * mode_factors, remaining_duration=routes.remaining * mode_factors
    )
    simulator = Simulator(replace(shop, jobs=replace(shop.jobs, release=shop.jobs.release.clip(0)), routes=routes), 0)
    return {name: _read_completions(shop, simulator.record_log(pair)) for name, pair in pairs.items()}


def _read_completions(shop: Shop, log: Records) -> Floats:
    """Without secondary resources, an operation and a machine identify a mode."""
    routes = shop.routes
    entries = log[log["kind"] == JOB]
    operation_machines = np.full(len(routes.operation_number), -1)
    operation_machines[entries["operation"]] = entries["machine"]
    ends = np.full(len(operation_machines), math.nan)
    ends[entries["operation"]] = entries["end"]
    mode_operations = routes.get_mode_operations()
    modes = np.flatnonzero(routes.machine == operation_machines[mode_operations])
    closure_times = np.array([machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines])
    ends[ends > closure_times[operation_machines]] = math.inf
    ends[mode_operations[modes]] += routes.waits[modes] + shop.plant.transport[routes.machine[modes], -1]
    return ends[routes.first_operation[1:] - 1]
