"""Converts a plant to the arrays that `timing` takes, for the solvers, the checker and the simulator."""

import math

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.model.calendar import ALWAYS_OPEN
from paretoshop.model.shop import Machine, Maintenance, Plant, Shop
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats, Records, create_records, define_record_type
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.timing.maintenance_windows import FIXED, MAINTENANCE_BASES
from paretoshop.timing.setup_times import NO_FAMILY, SetupTimes

_MACHINE = define_record_type(
    idle_power="f8",
    # Maintenance; without it, `interval` is infinite.
    interval="f8",
    window="f8",
    duration="f8",
    power="f8",
    weight="f8",
    last_end="f8",
    firm="?",  # also true for strict
    strict="?",
    basis="i1",
    family="i4",  # at time 0
)
_NO_MAINTENANCE = Maintenance(math.inf, 0.0, 0.0, rule="soft")
_MIN_RELATIVE_INTERVAL = 1e-12  # of the horizon; below it, consecutive windows are lost in rounding


def build_machine_records(plant: Plant) -> Records:
    """Return a record for each machine. Powers are in energy for each unit of time."""
    energy_factor = plant.clock.energy_factor
    policies = [machine.maintenance or _NO_MAINTENANCE for machine in plant.machines]
    return create_records(
        _MACHINE,
        len(plant.machines),
        idle_power=[machine.idle_power * energy_factor for machine in plant.machines],
        interval=[policy.interval for policy in policies],
        window=[policy.window for policy in policies],
        duration=[policy.duration for policy in policies],
        power=[policy.power * energy_factor for policy in policies],
        weight=[policy.weight for policy in policies],
        last_end=[_compute_last_end(machine, plant.clock) for machine in plant.machines],
        firm=[policy.rule != "soft" for policy in policies],
        strict=[policy.rule == "strict" for policy in policies],
        basis=[MAINTENANCE_BASES.index(policy.basis) for policy in policies],
        family=plant.setup_table.initial_family if plant.setup_table else NO_FAMILY,
    )


def _compute_last_end(machine: Machine, clock: TimeAxis) -> float:
    """Return the start of the first window minus the interval.

    On the running basis, the machine is taken to have run in all open time from its last service to time 0.
    """
    policy = machine.maintenance or _NO_MAINTENANCE
    if policy.basis != "running":
        return policy.last_end
    if policy.last_end >= 0 or machine.calendar == ALWAYS_OPEN:
        return min(policy.last_end, 0.0)
    running_time = 0.0
    for start, end in machine.calendar.list_past_open_intervals(clock, policy.last_end).tolist():
        if running_time + end - start >= policy.interval:  # the window opened in this interval
            return float(start - running_time)
        running_time += end - start
    return 0.0 - running_time


def check_maintenance_count(shop: Shop, last_release: float, max_count: int) -> None:
    """Raise InputError if a machine needs over `max_count` services, as it may with a time in the wrong unit."""
    machines = build_machine_records(shop.plant)
    horizon = last_release + shop.routes.duration.sum() + abs(machines["last_end"]).max()
    if machines["interval"].min() < _MIN_RELATIVE_INTERVAL * horizon:
        machine_index = machines["interval"].argmin()
        raise InputError(
            f"the service_every of machine {quote_value(shop.machines[machine_index].name)}, "
            f"{machines['interval'][machine_index]:g}, is too small for times of up to {horizon:g}"
        )
    max_setup_time = shop.plant.setup_table.times.max() if shop.plant.setup_table else 0.0
    max_operation_time = shop.routes.duration.max() + shop.plant.transport.max() + max_setup_time
    # On the fixed basis, the windows before time 0 are still due.
    first_time = np.where(machines["basis"] == FIXED, np.minimum(machines["last_end"], 0.0), 0.0)
    counts = (last_release + max_operation_time - first_time) / (machines["interval"] + machines["duration"])
    if counts.max() > max_count:
        name = quote_value(shop.machines[counts.argmax()].name)
        raise InputError(
            f"machine {name} would need {counts.max():,.0f} services before the last job is done, "
            f"and the limit is {max_count:,}; count all times in one unit, from the start of the plan"
        )


def build_setup_times(plant: Plant) -> SetupTimes:
    if plant.setup_table:
        times = plant.setup_table.times
        return SetupTimes(
            np.concatenate([times, times.max(axis=1, keepdims=True)], axis=1), plant.setup_table.table_index
        )
    return SetupTimes(np.zeros((1, 2, 1)), np.zeros(len(plant.machines), np.int64))


def has_calendars(plant: Plant) -> bool:
    return plant.tariff is not None or any(machine.calendar != ALWAYS_OPEN for machine in plant.machines)


def require_price_at(plant: Plant, time: float) -> None:
    """Raise InputError if the plant has a tariff that starts after `time` or has a defect there."""
    if not (tariff := plant.tariff):
        return
    end, defect = tariff.find_end(time)
    if end <= time and defect:
        raise InputError(defect)
    if not tariff.weekly and (first_start := tariff.periods[0][0]) > time + ROUNDING_TOLERANCE:
        raise InputError(
            f"the tariff has no price from {plant.clock.format_time(time)} to {plant.clock.format_time(first_start)}; "
            "add earlier prices or a flat price, or start later"
        )


def compute_mode_powers(shop: Shop) -> Floats:
    """Return the power of each mode, in energy for each unit of time."""
    return shop.routes.power * shop.clock.energy_factor
