"""The problem data that the kernels read.

Without side constraints, `calendar`, `setups` and `side_constraints` are None, and Numba compiles separate kernels
that omit the code for them.
"""

import math
from typing import NamedTuple

import numpy as np

from paretoshop.planning.solvers.parallel_machines.measures import Measures
from paretoshop.planning.solvers.parallel_machines.side_constraints import (
    INITIAL_MACHINE_STATE_WITH_TOTALS,
    SideConstraints,
)
from paretoshop.runtime.arrays import Floats, Ints, Records, define_record_type
from paretoshop.runtime.jit import inline
from paretoshop.timing.calendar_index import CalendarIndex
from paretoshop.timing.setup_times import SetupTimes

JOB = define_record_type(release="f8", due="f8", weight="f8")
MODE = define_record_type(duration="f8", energy="f8")


class ActivityLog(NamedTuple):
    rows: Records  # ACTIVITY_ROW
    row_count: Ints  # one counter, which includes the activities that did not fit into `rows`


class Problem(NamedTuple):
    jobs: Records  # JOB
    machines: Records  # see `model.kernel_data`
    modes: Records  # MODE, by job and machine; the duration is infinite where the machine is not eligible
    objective_matrix: Floats  # see `build_objective_matrix`
    objective_count: int
    on_from_start: bool
    has_integral_times: bool  # then all starts must be integers too
    has_integral_costs: bool  # times, weights and powers are integers, so all sums are exact
    has_releases: bool
    has_maintenance: bool
    benefits_from_late_start: bool  # powering a machine on later can save idle energy
    calendar: CalendarIndex | None = None
    setups: SetupTimes | None = None
    side_constraints: SideConstraints | None = None
    log: ActivityLog | None = None  # if set, the evaluator records every activity


@inline
def has_side_constraints(problem: Problem) -> bool:
    """A compile-time constant, so the code that it guards is absent from the other kernels."""
    return problem.side_constraints is not None


def has_time_totals(problem: Problem) -> bool:
    side_constraints = problem.side_constraints
    return side_constraints is not None and side_constraints.initial_states.dtype == INITIAL_MACHINE_STATE_WITH_TOTALS


def compute_mean_price(problem: Problem) -> float:
    return float(abs(problem.calendar.segments["price"]).mean()) if problem.calendar else 0.0


def compute_measure_scales(problem: Problem) -> Floats:
    """Return the typical change of each measure when one job is moved. All entries are positive."""
    duration = problem.modes["duration"]
    time = duration.min(axis=1).mean() or 1.0
    energy = np.where(duration < math.inf, problem.modes["energy"], math.inf).min(axis=1).mean()
    energy += time * problem.machines["idle_power"].mean()
    # The geometric mean, so that one job of enormous weight does not set the scale.
    weights = problem.jobs["weight"]
    weight = np.exp(np.log(weights[weights > 0]).mean()) if weights.any() else 0.0
    setup_times = problem.setups.times if problem.setups else np.zeros(0)
    scales = np.array(
        Measures(
            job_tardiness=time * weight,
            service_deviation=time * problem.machines["weight"].mean(),
            energy=energy,
            late_jobs=1.0,
            makespan=time,
            flowtime=time * weight,
            setup_time=setup_times[setup_times > 0].mean() if setup_times.any() else 0.0,
            cost=energy * compute_mean_price(problem),
            moved=1.0,
            violation=time,
        )
    )
    return np.where(scales > 0, scales, 1.0)
