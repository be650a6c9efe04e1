"""Evaluates the objectives of a timeline as written, whether or not it is valid. History is not scored."""

import math

import numpy as np

from paretoshop.model.objectives import get_available_objectives
from paretoshop.model.step_function import StepFunction, sum_segments
from paretoshop.model.work_calendar import measure_open_times
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.validation.timeline import Timeline


def _sum_exactly(terms: Floats) -> float:
    return math.fsum(terms.data)  # a memoryview yields Python floats, which `fsum` reads faster


def evaluate_objectives(timeline: Timeline, priced_from: float) -> dict[str, float]:
    """Return the shop's objectives by name. `cost` is NaN if the prices that start at `priced_from` end too early."""
    shop = timeline.shop
    since = timeline.now or 0.0
    segments = timeline.power_profile.segments
    start, end, power = segments.T
    setups = np.flatnonzero(timeline.is_checked & timeline.is_setup)
    setup_calendars = timeline.calendars.select_rows(setups)
    setup_times = measure_open_times(timeline.start[setups].clip(since), timeline.end[setups], setup_calendars)
    service_weights = np.array(
        [machine.maintenance.weight if machine.maintenance else 0.0 for machine in shop.machines]
    )
    values = _evaluate_completions(timeline) | {
        "service_deviation": _sum_exactly(
            (service_weights[timeline.machine] * timeline.deviation)[timeline.is_service]
        ),
        "setup_time": _sum_exactly(setup_times),
        "energy": _sum_exactly(power * (end - start)) * shop.clock.energy_factor,
        "cost": _compute_cost(timeline, priced_from),
        "peak_power": sum_segments(segments).find_peak(timeline.shop_index.get_tolerance(timeline.last_end)),
    }
    values["tardiness"] = values["job_tardiness"] + values["service_deviation"]
    return {name: values[name] for name in get_available_objectives(shop)}


def _evaluate_completions(timeline: Timeline) -> dict[str, float]:
    """A job is complete after the wait of its last step and the transport to the exit."""
    shop = timeline.shop
    jobs = shop.jobs
    is_last_step = timeline.operation == shop.routes.first_operation[1:][timeline.job] - 1
    rows = np.flatnonzero(timeline.is_checked & timeline.is_job & is_last_step)
    job_indices = timeline.job[rows]
    completions = timeline.ready_time[rows] + shop.plant.transport[timeline.machine[rows], -1]
    weights = jobs.weight[job_indices]
    tardiness = np.maximum(0.0, completions - jobs.due[job_indices])
    last_job_ends = (machine.last_job_end for machine in timeline.machines)
    return {
        "job_tardiness": _sum_exactly(weights * tardiness),
        "late_jobs": float(np.count_nonzero(tardiness > ROUNDING_TOLERANCE)),
        "flowtime": _sum_exactly(weights * (completions - jobs.release[job_indices])),
        "makespan": float(max([completions.max(initial=0.0), *last_job_ends])),
    }


def _compute_cost(timeline: Timeline, priced_from: float) -> float:
    shop_index = timeline.shop_index
    plant = shop_index.shop.plant
    since = timeline.now or 0.0
    until = max(since, timeline.last_end)
    if not plant.tariff or timeline.last_end > plant.tariff.find_end(priced_from)[0] + shop_index.get_tolerance(until):
        return math.nan
    times, prices = plant.tariff.list_price_changes(plant.clock, since, min(until, shop_index.max_calendar_time))
    times = np.append(since, times[1:].clip(since, until))
    price = StepFunction(np.append(times, until), np.append(prices, 0.0))
    start, end, power = timeline.power_profile.segments.T
    return (
        _sum_exactly(power * (price.compute_integrals(end) - price.compute_integrals(start)))
        * plant.clock.energy_factor
    )
