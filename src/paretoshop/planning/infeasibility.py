"""The error for a search that found no feasible plan."""

import math
from dataclasses import replace

from paretoshop.errors import InfeasibleError
from paretoshop.model.schedule import Schedule, get_rescheduling_time
from paretoshop.model.shop import Shop
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.limits import describe_closure, find_end_limit
from paretoshop.validation import checker


def build_infeasibility_error(
    shop: Shop, initial_state: InitialState, objectives: tuple[str, ...], nearest: Schedule
) -> InfeasibleError:
    """List the violations of the schedule `nearest`, preceded by their causes."""
    now = get_rescheduling_time(nearest)
    limit, limit_name, causes = find_end_limit(shop, objectives, now)
    routes = shop.routes.replace_pins(initial_state.pinned_machine, initial_state.pinned_start)
    violations = checker.validate_schedule(replace(shop, routes=routes, horizon=limit), nearest).violations
    closures = {machine.name: machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines}
    resolution = shop.clock.resolution
    overrun_machines = {
        activity.machine
        for activity in nearest
        if activity.end > max(now or 0.0, closures.get(activity.machine, math.inf)) + resolution
    }
    is_past_limit = any(
        activity.end > limit + resolution and closures.get(activity.machine, limit) >= limit for activity in nearest
    )
    return InfeasibleError(
        *(causes if is_past_limit else ()),
        *(describe_closure(shop, machine) for machine in shop.machines if machine.name in overrun_machines),
        "no plan was found that keeps every rule. More time may find one. The nearest breaks these:",
        *(violation.replace("past the horizon", f"past {limit_name}") for violation in violations),
    )
