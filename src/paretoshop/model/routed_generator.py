"""Random routed shops: work centres of alternative machines, with integral times in minutes."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from paretoshop.errors import require_range, resolve_name
from paretoshop.model.calendar import ALWAYS_OPEN, EVERY_DAY, Calendar, Shift, Tariff
from paretoshop.model.resources import Capacity, Demand, Resource
from paretoshop.model.shop import MAX_MACHINES, MAX_MODES, Jobs, Machine, Maintenance, Plant, Routes, SetupTable, Shop
from paretoshop.model.time_axis import SECONDS_PER_UNIT, TimeAxis
from paretoshop.runtime.arrays import Floats, Ints, compute_offsets
from paretoshop.runtime.seeds import create_random_stream

_HOUR = 60
_DAY = 24 * _HOUR
# Both bounds are inclusive.
_DURATION_RANGE = (10, 120)
_MODE_FACTOR_RANGE = (0.8, 1.25)
_POWER_RANGE = (8, 30)
_IDLE_POWER_RANGE = (1, 3)
_SETUP_RANGE = (5, 30)
_TRANSPORT_RANGE = (5, 30)
_WAIT_RANGE = (_HOUR, 8 * _HOUR)
_MAINTENANCE_INTERVAL_RANGE = (5 * _DAY, 10 * _DAY)
_MAINTENANCE_DURATION_RANGE = (_HOUR, 3 * _HOUR)
_MAINTENANCE_WINDOW = 3 * _DAY  # longer than a weekend
_DUE_FACTOR_RANGE = (0.7, 1.3)  # times `due_factor`

_WEIGHTS = (1.0, 2.0, 4.0)
_WEIGHT_SHARES = (0.2, 0.6, 0.2)
_UTILISATION = 0.85
_BACKLOG_SHARE = 0.5  # jobs for each machine that are released at time 0
_RAMP_UP_JOBS_PER_MACHINE = 4
_FAMILY_COUNT = 6
_WAIT_SHARE = 0.1  # of the operations
_UNSPLITTABLE_SHARE = 0.2
_ASSEMBLY_PERIOD = 8  # one job in this many comes after the `_COMPONENT_COUNT` jobs before it
_COMPONENT_COUNT = 2
_WORKDAY_COUNT = 5
_SHIFT_HOURS = (6, 22)
_PRICE_BY_HOURS = {(0, 7): 2.0, (7, 12): 5.0, (12, 17): 3.0, (17, 21): 6.0, (21, 24): 2.0}
_OPERATOR_DEMAND = 0.5
_STAFFING_RATIO = 0.9  # operator capacity over the demand of all machines
_MACHINES_PER_SETTER = 4
_MACHINES_PER_TECHNICIAN = 15
_POWER_LIMIT_RATIO = 0.85  # of the sum of all machines' power


class _RoutedShopBuilder:
    """Adds features to `shop`. Each has its own random stream, so that it does not change the data of another."""

    def __init__(self, job_count: int, machine_count: int, step_count: int, centre_size: int, seed: int) -> None:
        self._seed = seed
        self._sizes = (job_count, machine_count, step_count)
        self._centre_count = math.ceil(machine_count / centre_size)
        self._machine_centres = np.arange(machine_count) * self._centre_count // machine_count
        self._centre_sizes = np.bincount(self._machine_centres)
        self._first_machines = compute_offsets(self._centre_sizes)
        machines = self._draw_machines(self.create_stream("machines"))
        weight = self.create_stream("weights").choice(_WEIGHTS, job_count, p=_WEIGHT_SHARES)
        names = tuple(f"J{job + 1}" for job in range(job_count))
        groups = {
            f"C{centre + 1}": tuple(range(*self._first_machines[centre : centre + 2]))
            for centre in range(self._centre_count)
        }
        self.shop = Shop(
            Plant(machines, np.zeros((machine_count + 1, machine_count + 1)), TimeAxis("minutes"), groups=groups),
            Jobs(names, np.zeros(job_count), np.full(job_count, math.inf), weight),
            self._draw_routes(self.create_stream("routes"), machines),
            input_summary="Times are in minutes.",
        )

    def create_stream(self, purpose: str) -> np.random.Generator:
        return create_random_stream(self._seed, f"routed shop {purpose}", *self._sizes)

    def _draw_machines(self, rng: np.random.Generator) -> tuple[Machine, ...]:
        return tuple(
            Machine(
                f"C{centre + 1}-{index - self._first_machines[centre] + 1}",
                power=float(_draw_integral(rng, _POWER_RANGE)),
                idle_power=float(_draw_integral(rng, _IDLE_POWER_RANGE)),
            )
            for index, centre in enumerate(self._machine_centres.tolist())
        )

    def _draw_routes(self, rng: np.random.Generator, machines: tuple[Machine, ...]) -> Routes:
        job_count, _, step_count = self._sizes
        # A non-zero offset from the previous centre keeps consecutive steps in different centres.
        offsets = rng.integers(1, max(2, self._centre_count), (job_count, step_count))
        offsets[:, 0] = rng.integers(self._centre_count, size=job_count)
        centres = offsets.cumsum(axis=1).ravel() % self._centre_count
        mode_counts = self._centre_sizes[centres]
        first_mode = compute_offsets(mode_counts)
        machine = np.arange(first_mode[-1]) + np.repeat(self._first_machines[centres] - first_mode[:-1], mode_counts)
        # Work is proportional to the size of its centre, so that all machines have the same expected load.
        work = rng.uniform(*_DURATION_RANGE, len(centres)) * mode_counts / self._centre_sizes.mean()
        return Routes(
            first_operation=np.arange(job_count + 1) * step_count,
            operation_number=np.tile(np.arange(1.0, step_count + 1), job_count),
            first_mode=first_mode,
            machine=machine,
            duration=np.round(np.repeat(work, mode_counts) * rng.uniform(*_MODE_FACTOR_RANGE, len(machine))),
            power=np.array([entry.power for entry in machines])[machine],
        )

    def _replace_fields(self, part: str, **fields: object) -> None:
        self.shop = replace(self.shop, **{part: replace(getattr(self.shop, part), **fields)})

    def _replace_machine_fields(self, **fields: object) -> None:
        machines = tuple(replace(machine, **fields) for machine in self.shop.machines)  # type: ignore[arg-type]
        self._replace_fields("plant", machines=machines)

    def _draw_operation_mask(self, rng: np.random.Generator, share: float) -> np.ndarray:
        """Return a mask that selects `share` of the operations, and at least one."""
        operation_count = len(self.shop.routes.operation_number)
        return rng.permutation(operation_count) < share * operation_count

    def add_setups(self, rng: np.random.Generator) -> None:
        times = np.zeros((self._centre_count, _FAMILY_COUNT + 1, _FAMILY_COUNT + 1))
        times[:, :-1, :-1] = _draw_integral(rng, _SETUP_RANGE, times[:, :-1, :-1].shape) * (1 - np.eye(_FAMILY_COUNT))
        families = tuple(f"F{family + 1}" for family in range(_FAMILY_COUNT))
        initial_family = rng.integers(_FAMILY_COUNT, size=len(self.shop.machines))
        self._replace_fields("plant", setup_table=SetupTable(families, times, self._machine_centres, initial_family))
        self._replace_fields("jobs", family=rng.integers(_FAMILY_COUNT, size=len(self.shop.jobs)))

    def add_transport(self, rng: np.random.Generator) -> None:
        times = np.triu(_draw_integral(rng, _TRANSPORT_RANGE, (self._centre_count + 1,) * 2), 1)
        locations = np.append(self._machine_centres, self._centre_count)
        self._replace_fields("plant", transport=(times + times.T)[np.ix_(locations, locations)])

    def add_waits(self, rng: np.random.Generator) -> None:
        has_wait = self._draw_operation_mask(rng, _WAIT_SHARE)
        waits = has_wait * _draw_integral(rng, _WAIT_RANGE, has_wait.shape)
        self._replace_fields("routes", wait=waits[self.shop.routes.get_mode_operations()])

    def add_assemblies(self, rng: np.random.Generator) -> None:
        assemblies = np.arange(_COMPONENT_COUNT, len(self.shop.jobs), _ASSEMBLY_PERIOD)
        components = assemblies[:, None] + np.arange(-_COMPONENT_COUNT, 0)
        if len(assemblies):
            precedence = np.column_stack([components.ravel(), np.repeat(assemblies, _COMPONENT_COUNT)])
            self._replace_fields("jobs", precedence=precedence)

    def add_shifts(self, rng: np.random.Generator) -> None:
        self._replace_machine_fields(calendar=Calendar((_create_shift(EVERY_DAY[:_WORKDAY_COUNT], _SHIFT_HOURS),)))

    def add_unsplittable_steps(self, rng: np.random.Generator) -> None:
        is_splittable = ~self._draw_operation_mask(rng, _UNSPLITTABLE_SHARE)
        self._replace_fields("routes", is_splittable=is_splittable[self.shop.routes.get_mode_operations()])

    def add_maintenance(self, rng: np.random.Generator) -> None:
        def draw_maintenance(machine: Machine) -> Machine:
            interval = float(_draw_integral(rng, _MAINTENANCE_INTERVAL_RANGE))
            duration = float(_draw_integral(rng, _MAINTENANCE_DURATION_RANGE))
            last_end = float(-rng.integers(int(interval)))
            policy = Maintenance(interval, float(_MAINTENANCE_WINDOW), duration, machine.idle_power, last_end=last_end)
            return replace(machine, maintenance=policy)

        self._replace_fields("plant", machines=tuple(map(draw_maintenance, self.shop.machines)))

    def add_tariff(self, rng: np.random.Generator) -> None:
        weekly = tuple((_create_shift(EVERY_DAY, hours), price) for hours, price in _PRICE_BY_HOURS.items())
        self._replace_fields("plant", tariff=Tariff(weekly=weekly))

    def add_resources(self, rng: np.random.Generator) -> None:
        """Add operators for all machines, tools for the first centre, and crews for any setups and maintenance."""
        shop = self.shop
        resources = list[Resource]()

        def add_resource(name: str, amount: float, calendar: Calendar = shop.machines[0].calendar) -> tuple[int]:
            resources.append(Resource(name, (Capacity(float(math.ceil(amount)), calendar),), calendar != ALWAYS_OPEN))
            return (len(resources) - 1,)

        machine_count = len(shop.machines)
        operators = add_resource("Operators", machine_count * _OPERATOR_DEMAND * _STAFFING_RATIO)
        self._replace_machine_fields(operation_requirement=(Demand(operators, _OPERATOR_DEMAND),))
        if shop.plant.setup_table:
            setters = add_resource("Setters", machine_count / _MACHINES_PER_SETTER)
            self._replace_machine_fields(setup_requirement=(Demand(setters),))
        if shop.machines[0].maintenance:
            technicians = add_resource("Technicians", machine_count / _MACHINES_PER_TECHNICIAN)
            self._replace_machine_fields(maintenance_requirement=(Demand(technicians),))
        tool_count = 2 * self._centre_sizes[0]
        tools = [(Demand(add_resource(f"Tool {index + 1}", 1, ALWAYS_OPEN)),) for index in range(tool_count)]
        mode_jobs = shop.routes.get_operation_jobs()[shop.routes.get_mode_operations()]
        mode_tools = rng.integers(tool_count, size=len(shop.jobs))[mode_jobs]
        requirement_index = np.where(self._machine_centres[shop.routes.machine] == 0, 1 + mode_tools, 0)
        self._replace_fields("routes", requirements=((), *tools), requirement_index=requirement_index)
        self._replace_fields("plant", resources=tuple(resources))

    def add_power_limit(self, rng: np.random.Generator) -> None:
        powers = [machine.power for machine in self.shop.machines]
        min_feasible_limit = max(powers) + sum(machine.idle_power for machine in self.shop.machines)
        limit = max(float(round(_POWER_LIMIT_RATIO * sum(powers))), min_feasible_limit)
        self._replace_fields("plant", power_limit=limit)

    def add_dates(self, rng: np.random.Generator, due_factor: float) -> None:
        """Release jobs at the rate that gives `_UTILISATION`, and make each due after a multiple of its work."""
        shop = self.shop
        job_count, machine_count, step_count = self._sizes
        mean_setup = shop.plant.setup_table.times[:, :-1, :-1].mean() if shop.plant.setup_table else 0.0
        work = _sum_by_job(shop.routes, shop.routes.duration) + step_count * mean_setup
        transport_time = (step_count + 1) * shop.plant.transport.mean()
        # Queues take time to build up, so a short order book needs less slack to have late jobs.
        steady_state_share = job_count / (job_count + _RAMP_UP_JOBS_PER_MACHINE * machine_count)
        lead_time = due_factor**steady_state_share * rng.uniform(*_DUE_FACTOR_RANGE, job_count) * work
        lead_time += transport_time + _sum_by_job(shop.routes, shop.routes.waits)
        backlog_count = _BACKLOG_SHARE * machine_count
        mean_gap = work.mean() / (machine_count * _UTILISATION)
        release = np.maximum(np.sort(rng.uniform(0, job_count, job_count)) - backlog_count, 0.0) * mean_gap
        ready = release.copy()
        if (precedence := shop.jobs.precedence) is not None:
            np.maximum.at(ready, precedence[:, 1], (release + lead_time)[precedence[:, 0]])
        dates = np.round([release, ready + lead_time])
        if shop.machines[0].calendar != ALWAYS_OPEN:
            dates = _convert_open_to_elapsed(dates)
        self._replace_fields("jobs", release=dates[0], due=dates[1])


# In order of application, because a feature may depend on earlier ones.
_BUILD_STEP_BY_FEATURE = {
    "setups": _RoutedShopBuilder.add_setups,
    "transport": _RoutedShopBuilder.add_transport,
    "waits": _RoutedShopBuilder.add_waits,
    "assemblies": _RoutedShopBuilder.add_assemblies,
    "shifts": _RoutedShopBuilder.add_shifts,
    "unsplittable": _RoutedShopBuilder.add_unsplittable_steps,
    "services": _RoutedShopBuilder.add_maintenance,
    "tariff": _RoutedShopBuilder.add_tariff,
    "resources": _RoutedShopBuilder.add_resources,
    "power_limit": _RoutedShopBuilder.add_power_limit,
}


def _draw_integral(rng: np.random.Generator, bounds: tuple[int, int], shape: tuple[int, ...] = ()) -> Floats:
    return rng.integers(*bounds, shape, endpoint=True).astype(float)


def _create_shift(days: tuple[int, ...], hours: tuple[int, int]) -> Shift:
    return Shift(days, hours[0] * SECONDS_PER_UNIT["hours"], hours[1] * SECONDS_PER_UNIT["hours"])


def _sum_by_job(routes: Routes, mode_values: Floats) -> Floats:
    """Return for each job the sum over its operations of the mean of `mode_values`."""
    mode_counts: Ints = np.diff(routes.first_mode)
    means = np.add.reduceat(mode_values, routes.first_mode[:-1]) / mode_counts
    return np.add.reduceat(means, routes.first_operation[:-1])


def _convert_open_to_elapsed(open_times: Floats) -> Floats:
    """Return the times at which the shifts have been open for `open_times`."""
    start, end = _SHIFT_HOURS
    workdays, minutes = np.divmod(open_times, (end - start) * _HOUR)
    weeks, days = np.divmod(workdays, _WORKDAY_COUNT)
    return (weeks * len(EVERY_DAY) + days) * _DAY + start * _HOUR + minutes


def _resolve_features(features: str | Collection[str]) -> Sequence[str]:
    spellings = features.split(",") if isinstance(features, str) else features
    names = {resolve_name("feature", text, (*_BUILD_STEP_BY_FEATURE, "all")) for text in spellings if text.strip()}
    return [name for name in _BUILD_STEP_BY_FEATURE if names & {name, "all"}]


def generate_routed_shop(
    jobs: int,
    machines: int,
    steps: int,
    features: str | Collection[str],
    centre_size: int,
    due_factor: float,
    seed: int,
) -> Shop:
    require_range("machines", machines, 1, MAX_MACHINES)
    require_range("centre_size", centre_size, 1, MAX_MACHINES)
    max_operation_count = MAX_MODES // min(centre_size, machines)
    require_range("steps", steps, 1, max_operation_count)
    require_range("jobs", jobs, 1, max_operation_count // steps)
    require_range("due_factor", due_factor, 0, 1000)
    feature_names = _resolve_features(features)
    builder = _RoutedShopBuilder(jobs, machines, steps, centre_size, seed)
    for name in feature_names:
        _BUILD_STEP_BY_FEATURE[name](builder, builder.create_stream(name))
    builder.add_dates(builder.create_stream("dates"), due_factor)
    return builder.shop
