"""Random instances of unrelated parallel machines with maintenance, the problem of the Q-MOSA paper."""

import numpy as np

from paretoshop.errors import require_range
from paretoshop.model.shop import MAX_MACHINES, MAX_MODES, Jobs, Machine, Maintenance, Plant, Routes, Shop
from paretoshop.runtime.seeds import create_random_stream

# Both bounds are inclusive.
_DURATION_RANGE = (1, 100)
_POWER_RANGE = (2, 10)
_IDLE_POWER_RANGE = (1, 2)
_MAINTENANCE_DURATION_RANGE = (10, 30)
_MAINTENANCE_INTERVAL_RANGE = (80, 160)
_WINDOW_SLACK_RANGE = (10, 40)
_DUE_FACTOR_RANGE = (0.3, 0.9)  # times the estimated load of a machine


def random_order_book(jobs: int, machines: int, seed: int = 1) -> Shop:
    """Return a shop with integral data, soft maintenance, and machines that are on from time 0."""
    require_range("machines", machines, 1, MAX_MACHINES)
    require_range("jobs", jobs, 1, MAX_MODES // machines)
    rng = create_random_stream(seed, "order book", jobs, machines)

    def draw_integral(low: int, high: int) -> float:
        return float(rng.integers(low, high + 1))

    def draw_machine(name: str) -> Machine:
        idle_power = draw_integral(*_IDLE_POWER_RANGE)
        duration = draw_integral(*_MAINTENANCE_DURATION_RANGE)
        interval = draw_integral(*_MAINTENANCE_INTERVAL_RANGE)
        window = duration + draw_integral(*_WINDOW_SLACK_RANGE)
        maintenance = Maintenance(interval, window, duration, power=idle_power, rule="soft")
        return Machine(name, idle_power=idle_power, maintenance=maintenance)

    duration = rng.integers(*_DURATION_RANGE, (jobs, machines), endpoint=True).astype(float)
    power = rng.integers(*_POWER_RANGE, (jobs, machines), endpoint=True).astype(float)
    min_duration = duration.min(axis=1)
    min_energy_duration = duration[np.arange(jobs), (duration * power).argmin(axis=1)]
    machine_load = (min_duration + min_energy_duration).sum() / 2 / machines
    due = np.maximum(min_duration, np.round(rng.uniform(*_DUE_FACTOR_RANGE, jobs) * machine_load))
    return Shop(
        Plant(tuple(draw_machine(f"M{k + 1}") for k in range(machines)), np.zeros((machines + 1, machines + 1))),
        Jobs(tuple(f"J{j + 1}" for j in range(jobs)), np.zeros(jobs), due, np.ones(jobs)),
        Routes(
            first_operation=np.arange(jobs + 1),
            operation_number=np.ones(jobs),
            first_mode=np.arange(jobs + 1) * machines,
            machine=np.tile(np.arange(machines), jobs),
            duration=duration.ravel(),
            power=power.ravel(),
        ),
        on_from_start=True,
    )
