"""A distribution of dynamic flexible job shops, and sampling from it."""

from dataclasses import dataclass, field, replace

import numpy as np

from paretoshop.errors import require_range
from paretoshop.model.digest import compute_scenario_digest
from paretoshop.model.medians import compute_median_durations
from paretoshop.model.shop import Jobs, Machine, Plant, Routes, Shop
from paretoshop.runtime.arrays import Floats, Ints, compute_offsets
from paretoshop.runtime.jit import kernel
from paretoshop.runtime.rng import RngState, create_rng_state, draw_integer
from paretoshop.runtime.seeds import create_random_stream
from paretoshop.runtime.tolerances import MIN_DIVISOR

_LOWER_BOUNDS = {
    "jobs": 1,
    "machines": 1,
    "operations": 1,
    "eligible": 1,
    "workload": 0,
    "distance": 0,
    "families": 1,
    "speed": MIN_DIVISOR,
    "utilisation": MIN_DIVISOR,
    "mean_gap": MIN_DIVISOR,
    "transport_speed": MIN_DIVISOR,
}


@dataclass(frozen=True)
class Scenario:
    """A distribution of flexible job shops with Poisson arrivals.

    A pair is the inclusive range of a uniform distribution. Times are in the unit of `plant`, or else plain numbers.
    The defaults are those of the SMS-MOGP paper, section 4.1.

    Parameters
    ----------
    jobs
        The number of jobs in an instance, including the warm-up jobs.
    warmup
        The number of initial jobs that the objectives exclude.
    mean_gap
        The mean time between releases. If None, it is computed from `utilisation`.
    utilisation
        The target ratio of workload to machine capacity. Ignored if `mean_gap` is given.
    operations
        The number of operations in a job.
    eligible
        The number of machines that can process an operation, capped at the number of machines.
    workload
        The duration of an operation at speed 1.
    weights
        The possible job weights.
    weight_shares
        The relative frequency of each of `weights`.
    due_factor
        A job is due at its release plus this factor times the sum of its operations' median durations.
    due_per_step
        If given, it replaces each median duration in that sum.
    machines
        The number of machines.
    speed
        The speed of a machine, by which the workload is divided.
    distance
        The distance between two machines, or between a machine and the entry or exit.
    transport_speed
        The distance covered in one unit of time.
    plant
        A fixed plant, which replaces `machines`, `speed`, `distance` and `transport_speed`.
    on_from_start
        Whether a used machine draws idle power from time 0, instead of from its first activity.
    notes
        Warnings from the reader.
    families
        The number of job families, if `plant` has setups. By default, those in its setups table, or at least 2.
    input_summary
        A summary of how the reader interpreted units and dates.

    Raises
    ------
    InputError
        If a count is below 1, a workload or distance is negative, or a speed, gap or utilisation is not positive.
    """

    jobs: int = 6000
    warmup: int = 0
    mean_gap: float | None = None
    utilisation: float = 0.85
    operations: tuple[int, int] = (2, 10)
    eligible: tuple[int, int] = (1, 10)
    workload: tuple[float, float] = (100.0, 1000.0)
    weights: tuple[float, ...] = (1.0, 2.0, 4.0)
    weight_shares: tuple[float, ...] = (0.2, 0.6, 0.2)
    due_factor: float = 1.5
    due_per_step: float | None = None
    machines: int = 10
    speed: tuple[float, float] = (10.0, 15.0)
    distance: tuple[float, float] = (35.0, 500.0)
    transport_speed: float = 5.0
    plant: Plant | None = field(default=None, repr=False)
    on_from_start: bool = False
    notes: tuple[str, ...] = field(default=(), repr=False)
    families: int | None = field(default=None, repr=False)
    input_summary: str = field(default="Times are plain numbers.", repr=False)

    def __post_init__(self) -> None:
        """Check the bounds that kernels rely on. The scenario reader validates a file more fully."""
        for name, lower_bound in _LOWER_BOUNDS.items():
            for value in np.ravel(getattr(self, name)).tolist():
                require_range(name, value, lower_bound)

    @property
    def machine_count(self) -> int:
        return len(self.plant.machines) if self.plant else self.machines

    def __str__(self) -> str:
        summary = f"a scenario of {self.jobs:,} jobs ({self.warmup:,} to warm up) on {self.machine_count:,} machines"
        features = ", ".join(self.plant.list_features()) if self.plant else ""
        return f"{summary}, with {features}" if features else summary

    def digest(self) -> str:
        """Return the SHA-256 hex digest by which checkpoints and studies identify this scenario."""
        return compute_scenario_digest(self)

    def draw(self, seed: int = 1, index: int = 0, purpose: str = "test") -> Shop:
        """Sample one instance. The same arguments always give the same instance.

        Parameters
        ----------
        seed
            A non-negative random seed.
        index
            The index of the instance, from 0.
        purpose
            The name of a random stream. Instances with different purposes are independent.

        Returns
        -------
        Shop
            The instance.

        Raises
        ------
        InputError
            If `seed` is negative or above 2⁶⁴.
        """
        rng = create_random_stream(seed, f"{purpose} instance", index)
        plant = self.plant or self._draw_plant(rng)
        speed = np.array([machine.speed for machine in plant.machines])
        operation_counts = rng.integers(*self.operations, self.jobs, endpoint=True)
        routes = self._draw_routes(
            rng, operation_counts, speed, np.array([machine.power for machine in plant.machines])
        )
        capacity = (speed * [machine.calendar.open_share for machine in plant.machines]).sum()
        mean_gap = self.mean_gap or np.mean(self.operations) * np.mean(self.workload) / (self.utilisation * capacity)
        release = rng.exponential(mean_gap, self.jobs).cumsum()
        if self.due_per_step is None:
            work = np.add.reduceat(compute_median_durations(routes), routes.first_operation[:-1])
        else:
            work = self.due_per_step * operation_counts
        shares = np.array(self.weight_shares) / sum(self.weight_shares)
        weight = rng.choice(np.array(self.weights, float), self.jobs, p=shares)
        names = tuple(f"J{j + 1}" for j in range(self.jobs))
        family = None
        if plant.setup_table:
            family = rng.integers(self.families or max(2, len(plant.setup_table.families)), size=self.jobs)
        jobs = Jobs(names, release, release + self.due_factor * work, weight, family)
        return Shop(
            plant,
            jobs,
            routes,
            self.on_from_start,
            input_summary=self.input_summary,
            breakdown_seed=(seed, purpose, index),
        )

    def _draw_plant(self, rng: np.random.Generator) -> Plant:
        speeds = rng.uniform(*self.speed, self.machines).tolist()
        upper_triangle = np.triu(rng.uniform(*self.distance, (self.machines + 1, self.machines + 1)), 1)
        distance = upper_triangle + upper_triangle.T
        distance[:-1, -1] = rng.uniform(*self.distance, self.machines)  # the exit and the entry are separate locations
        machines = tuple(Machine(f"M{k + 1}", speed) for k, speed in enumerate(speeds))
        return Plant(machines, distance / self.transport_speed)

    def _draw_routes(self, rng: np.random.Generator, operation_counts: Ints, speed: Floats, power: Floats) -> Routes:
        first_operation = compute_offsets(operation_counts)
        min_eligible, max_eligible = (min(bound, len(speed)) for bound in self.eligible)
        mode_counts = rng.integers(min_eligible, max_eligible, first_operation[-1], endpoint=True)
        first_mode = compute_offsets(mode_counts)
        machine = np.empty(first_mode[-1], np.int64)
        _draw_subsets(create_rng_state(rng), np.arange(len(speed)), first_mode, machine)
        duration = np.repeat(rng.uniform(*self.workload, len(mode_counts)), mode_counts) / speed[machine]
        operation_number = 1.0 + np.arange(len(mode_counts)) - np.repeat(first_operation[:-1], operation_counts)
        return Routes(first_operation, operation_number, first_mode, machine, duration, power[machine])


@kernel
def _draw_subsets(rng_state: RngState, permutation: Ints, first_mode: Ints, machine: Ints) -> None:
    """Fill `machine` with a random ordered subset for each operation, by a partial Fisher-Yates shuffle."""
    for operation in range(len(first_mode) - 1):
        for index in range(first_mode[operation + 1] - first_mode[operation]):
            swap_index = index + draw_integer(rng_state, len(permutation) - index)
            permutation[index], permutation[swap_index] = permutation[swap_index], permutation[index]
            machine[first_mode[operation] + index] = permutation[index]


# The mean gaps of the paper's author. Despite the names, they give utilisations of about 73% and 82%.
_PAPER_SCENARIO = Scenario(warmup=1000)
BUILT_IN_SCENARIOS = {
    "paper-0.85": replace(_PAPER_SCENARIO, mean_gap=36.0),
    "paper-0.95": replace(_PAPER_SCENARIO, mean_gap=32.21),
}
