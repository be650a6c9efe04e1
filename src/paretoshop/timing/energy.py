"""Energy and its cost, for the solvers, the checker and the simulator alike.

Power is in energy for each unit of time; see `model.kernel_data`. A machine draws nothing while it is closed.
"""

from typing import NamedTuple

from paretoshop.runtime.jit_helpers import inline
from paretoshop.timing.calendar_index import CalendarIndex, CalendarPosition


class EnergyUse(NamedTuple):
    energy: float
    cost: float


@inline
def get_idle_power(idle_power: float, has_worked: bool, on_from_start: bool) -> float:
    """A machine is on from its first activity, or with `on_from_start` from time 0."""
    return idle_power if has_worked | on_from_start else 0.0


@inline
def compute_energy_cost(
    calendar: CalendarIndex | None, power: float, start: CalendarPosition, end: CalendarPosition
) -> float:
    if calendar is None:
        return 0.0
    if end.cumulative_open_time > start.cumulative_open_time:
        return power * (end.cumulative_price - start.cumulative_price)
    return 0.0


@inline
def meter_interval(
    calendar: CalendarIndex | None, power: float, start: CalendarPosition, end: CalendarPosition
) -> EnergyUse:
    """Return the use at constant power over the open time from `start` to `end`; none if `end` comes first."""
    open_time = max(0.0, end.cumulative_open_time - start.cumulative_open_time)
    return EnergyUse(power * open_time, compute_energy_cost(calendar, power, start, end))


@inline
def meter_activity(
    calendar: CalendarIndex | None, power: float, duration: float, start: CalendarPosition, end: CalendarPosition
) -> EnergyUse:
    """Like `meter_interval`, for a known `duration`, so that the energy is the same wherever the activity lies."""
    return EnergyUse(power * duration, compute_energy_cost(calendar, power, start, end))
