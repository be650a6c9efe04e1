"""Converts a shop and its initial state to a `Problem`, and solutions back to activity rows."""

import copy
import math
from dataclasses import replace
from typing import cast

import numpy as np

from paretoshop.model.calendar_extent import build_calendar
from paretoshop.model.kernel_data import (
    build_machine_records,
    build_setup_times,
    check_maintenance_count,
    compute_mode_powers,
    require_price_at,
)
from paretoshop.model.resources import NO_RESOURCE
from paretoshop.model.shop import Shop
from paretoshop.planning.activity_rows import ACTIVITY_ROW, MAINTENANCE, convert_to_rows, sort_by_machine
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.limits import MAX_MAINTENANCE_COUNT, find_end_limit, list_side_constraints, truncate_closures
from paretoshop.planning.solvers.job_shop.graph import CONSTANT, NODE, Graph, get_timing_type
from paretoshop.planning.solvers.job_shop.measures import MAKESPAN, MEASURE_NAMES, PEAK_POWER
from paretoshop.planning.solvers.job_shop.mode_selection import select_feasible_modes
from paretoshop.planning.solvers.job_shop.operation_builder import OperationBuilder
from paretoshop.planning.solvers.job_shop.problem import MACHINE, MODE, Problem, create_planned_records
from paretoshop.planning.solvers.job_shop.resource_builder import ResourceBuilder
from paretoshop.planning.solvers.job_shop.resource_profile import Profile, create_profile
from paretoshop.planning.solvers.job_shop.solution import Solution, evaluate_graph, load_genes
from paretoshop.runtime.arrays import Floats, Records, allocate_padded, create_records
from paretoshop.timing.calendar_index import find_next_open_time
from paretoshop.timing.maintenance_windows import compute_window_after_pause

_MIN_OPEN_SHARE = 0.05
_SPARE_RESERVATIONS = 64
_RESERVATIONS_PER_ACTIVITY = 4  # an operation, its setup, and the segments of both
_MAX_RESERVATIONS = 5_000_000  # of one resource


def compute_open_shares(shop: Shop) -> Floats:
    """Return the share of a week that each machine is open, as a divisor for durations."""
    return np.array([max(machine.calendar.open_share, _MIN_OPEN_SHARE) for machine in shop.machines])


class Instance:
    """Calendars are valid up to `extent`, and work past it counts as a violation."""

    def __init__(self, shop: Shop, initial_state: InitialState, objectives: tuple[str, ...], extent: float) -> None:
        self.shop = shop
        self._extent = extent
        self.initial_state = initial_state
        self.fixed_rows = convert_to_rows(shop, initial_state.fixed_activities, {})
        self.operations = OperationBuilder(shop, initial_state)
        self._machine_records = build_machine_records(shop.plant)
        machines = self._build_machines(objectives, extent)
        self.shop_modes = select_feasible_modes(shop, initial_state, machines, extent)  # by the problem's mode
        modes = self._build_modes(machines)
        self.open_shares = compute_open_shares(shop)
        mode_operations = shop.routes.get_mode_operations()[self.shop_modes]
        mode_counts = np.bincount(mode_operations, minlength=len(shop.routes.operation_number))
        self.operations.set_modes(mode_counts[initial_state.free_operations], modes, self.open_shares)
        check_maintenance_count(shop, self.operations.records["head"].max(), MAX_MAINTENANCE_COUNT)
        setups = build_setup_times(shop.plant)
        machines["has_setups"] = setups.times.any(axis=(1, 2))[setups.table_index]
        first_modes = self.operations.records["first_mode"][: len(initial_state.free_operations)]
        problem = Problem(
            operations=self.operations.records,
            modes=modes,
            machines=machines,
            planned=create_planned_records(len(first_modes) + len(machines)),
            links=self.operations.links,
            transport=np.vstack([shop.plant.transport[:, :-1], np.zeros(len(machines))]),
            setups=setups,
            operation_count=len(first_modes),
            time_scale=float(np.minimum.reduceat(modes["duration"], first_modes).mean() if len(modes) else 0) or 1.0,
            mean_price=0.0,
            on_from_start=shop.on_from_start,
            has_integral_times=False,
            frozen_until=float(initial_state.frozen_until),
            move_tolerance=float(initial_state.tolerance),
        )
        has_power = shop.plant.power_limit < math.inf or "peak_power" in objectives
        has_maintenance = any(machine.maintenance for machine in shop.machines)
        if has_power or has_maintenance or set(list_side_constraints(shop, initial_state)) - {"setups"}:
            problem = self._add_side_constraints(problem, extent, has_power)
        self._timings = self._build_constant_timings(problem)
        self.problem = problem._replace(has_integral_times=self._has_integral_times(problem))
        self.constant_totals = self._sum_fixed_totals()

    def _build_machines(self, objectives: tuple[str, ...], extent: float) -> Records:
        shop = self.shop
        shared_fields = [name for name in MACHINE.names or () if name in (self._machine_records.dtype.names or ())]
        machines = create_records(
            MACHINE, len(shop.machines), **{name: self._machine_records[name] for name in shared_fields}
        )
        limit = find_end_limit(shop, objectives, self.initial_state.now).time
        closures = [machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines]
        machines["end_limit"] = np.minimum(closures, min(limit, extent))
        return machines

    def _build_modes(self, machines: Records) -> Records:
        routes = self.shop.routes
        selected = self.shop_modes
        machine_indices = routes.machine[selected]
        is_last = np.isin(routes.get_mode_operations()[selected], routes.first_operation[1:] - 1)
        return create_records(
            MODE,
            len(selected),
            machine=machine_indices,
            duration=routes.remaining[selected],
            lag=routes.waits[selected] + np.where(is_last, self.shop.plant.transport[machine_indices, -1], 0.0),
            extra_power=compute_mode_powers(self.shop)[selected] - machines["idle_power"][machine_indices],
            is_splittable=True if routes.is_splittable is None else routes.is_splittable[selected],
        )

    def _add_side_constraints(self, problem: Problem, extent: float, has_power: bool) -> Problem:
        shop = self.shop
        now = self.initial_state.now or 0.0
        require_price_at(shop.plant, now)
        plant = truncate_closures(shop.plant, extent)
        if has_power or plant.resources:
            builder = ResourceBuilder(shop, plant, extent)
            self._add_requirements(problem, builder)
            problem = problem._replace(resources=builder.build_resources(self.fixed_rows, now, has_power))
            plant = builder.extend_plant()
        self._calendar_plant = plant
        calendar = build_calendar(plant, 0.0, extent).calendar_index
        return problem._replace(calendar=calendar, mean_price=float(abs(calendar.segments["price"]).mean()))

    def _add_requirements(self, problem: Problem, builder: ResourceBuilder) -> None:
        shop = self.shop
        for index, machine in enumerate(shop.machines):
            problem.machines[index].setup_requirement = builder.add_requirement(index, machine.setup_requirement)
            requirement_index = builder.add_requirement(index, machine.maintenance_requirement)
            problem.machines[index].maintenance_requirement = requirement_index
        keys = shop.routes.machine[self.shop_modes].astype(np.int64)
        if shop.routes.requirement_index is not None:
            keys += shop.routes.requirement_index[self.shop_modes] * len(shop.machines)
        _, representatives, inverse = np.unique(keys, return_index=True, return_inverse=True)
        indices = [
            builder.add_requirement(int(shop.routes.machine[mode]), shop.get_mode_requirement(mode))
            for mode in self.shop_modes[representatives].tolist()
        ]
        problem.modes["requirement"] = np.array(indices, np.int64)[inverse]

    def _build_constant_timings(self, problem: Problem) -> Records:
        """Return timings in which those of the machines' start nodes and the jobs' sources are set."""
        timings = np.zeros(len(problem.operations), get_timing_type(problem))
        timings["ready"][self.operations.first_source :] = self.operations.source_ready_times
        start_nodes = slice(problem.operation_count + len(problem.machines), self.operations.first_source)
        starts = timings[start_nodes]
        families = problem.operations["family"][start_nodes]
        families[:] = self._machine_records["family"]
        starts["is_on"] = problem.on_from_start
        if problem.calendar is None:
            return timings
        starts["start"] = -math.inf
        starts["window_start"] = self._machine_records["last_end"] + self._machine_records["interval"]
        for index, history in enumerate(self.initial_state.machine_histories):
            start = starts[index]
            start.start = history.last_job_end
            start.end = max(history.end_time, self.initial_state.now or 0.0)
            start.is_on |= history.is_used
            basis = problem.machines[index].basis
            start.window_start = compute_window_after_pause(basis, history.window_start, history.end_time, start.end)
            families[index] = history.family
        for index, start in enumerate(starts):
            _, start.open_end, start.cumulative_price, start.segment = find_next_open_time(
                problem.calendar, index, start.end
            )
        return timings

    def _has_integral_times(self, problem: Problem) -> bool:
        columns = [problem.modes["duration"], problem.modes["lag"], problem.transport, problem.setups.times]
        columns += [problem.operations["release"], self._timings["ready"], self._timings["end"]]
        columns += [problem.machines[name] for name in ("interval", "window", "duration")]
        if problem.calendar:
            columns += [problem.calendar.segments["start"], problem.calendar.segments["end"]]
        return all((column == np.floor(column)).all() for column in columns)

    def _sum_fixed_totals(self) -> Floats:
        totals = np.zeros(len(MEASURE_NAMES))
        for history in self.initial_state.machine_histories:
            for index, name in enumerate(MEASURE_NAMES[:MAKESPAN]):
                totals[index] += history.totals.get(name, 0.0)
            totals[MAKESPAN] = max(totals[MAKESPAN], history.totals.get("makespan", 0.0))
        return totals

    def drop_prices(self) -> Instance:
        """Return a copy without the tariff, whose changes of price split the calendars and slow down the search."""
        if self.shop.plant.tariff is None:
            return self
        instance = copy.copy(self)
        calendar = build_calendar(replace(self._calendar_plant, tariff=None), 0.0, self._extent).calendar_index
        instance.problem = self.problem._replace(calendar=calendar, mean_price=0.0)
        instance._timings = self._build_constant_timings(instance.problem)
        return instance

    def create_graph(self) -> Graph:
        problem = self.problem
        size = problem.operation_count + len(problem.machines)
        nodes = allocate_padded(len(problem.operations), NODE)
        nodes["parent"] = np.arange(len(nodes))
        nodes["state"][size:] = CONSTANT
        nodes["key"][size:] = -1.0
        nodes["machine"][problem.operation_count : self.operations.first_source] = np.tile(
            range(len(problem.machines)), 2
        )
        nodes["machine"][self.operations.first_source :] = self.operations.source_locations
        timings = allocate_padded(len(nodes), self._timings.dtype)
        timings[:] = self._timings
        profile = self._create_profile(size) if problem.resources else cast(Profile, None)
        order = allocate_padded(size, np.uint32)
        return Graph(nodes, timings, order, np.zeros(0, ACTIVITY_ROW), allocate_padded(1, np.int64), profile)

    def _create_profile(self, size: int) -> Profile:
        """Allow one resource to be reserved for every segment of every activity."""
        problem = self.problem
        assert problem.resources is not None and problem.calendar is not None
        segments = problem.calendar.segments
        is_before_break = segments["end"][:-1] < segments["start"][1:]
        open_time = (segments["end"] - segments["start"])[segments["end"] < math.inf].sum()
        first_modes = problem.operations["first_mode"][: problem.operation_count]
        work = np.maximum.reduceat(problem.modes["duration"], first_modes).sum() if len(first_modes) else 0.0
        break_count = 2 * work * is_before_break.sum() / open_time if open_time else 0.0
        maintenance_count = (problem.machines["end_limit"] / problem.machines["interval"]).sum()
        activity_count = min(size + break_count + maintenance_count, _MAX_RESERVATIONS)
        count = int(_RESERVATIONS_PER_ACTIVITY * activity_count) + len(problem.resources.fixed_loads)
        users = np.zeros(len(problem.resources.resources))
        mode_counts = np.bincount(problem.modes["requirement"], minlength=len(problem.resources.requirements))
        for name in ("setup_requirement", "maintenance_requirement"):
            mode_counts[problem.machines[name]] = size
        for requirement, mode_count in zip(problem.resources.requirements, mode_counts, strict=True):
            for demand in problem.resources.demands[requirement.first_demand :][: requirement.demand_count]:
                users[problem.resources.alternatives[demand.first_alternative :][: demand.alternative_count]] += (
                    mode_count
                )
        users[-1] = size * problem.resources.has_power
        # A resource that few operations use may be used by the longest ones.
        shares = np.minimum(1.0, _SPARE_RESERVATIONS * users / size)
        return create_profile(
            (count * shares).astype(np.int64) + len(problem.resources.fixed_loads) + _SPARE_RESERVATIONS, size
        )

    def evaluate_solution(self, graph: Graph, solution: Solution, totals: Floats) -> None:
        """Load `solution` into `graph`. `totals` excludes the sums over fixed activities."""
        if self.problem.resources is not None:
            graph.profile.ranges[-1].max_amount = solution.power_cap
            graph.profile.state[0].acceptable_end = math.inf if solution.has_fixed_choices else -math.inf
        load_genes(self.problem, graph, solution.genes)
        evaluate_graph(self.problem, graph, solution.has_fixed_modes, totals)
        totals[MAKESPAN] = max(totals[MAKESPAN], self.constant_totals[MAKESPAN])

    def decode_solution(self, graph: Graph, solution: Solution) -> tuple[Records, Floats]:
        """Return the activity rows, and all measures including the fixed activities."""
        totals = np.zeros(len(MEASURE_NAMES))
        capacity = 2 * len(graph.order)
        while True:
            rows = create_records(ACTIVITY_ROW, capacity, resources=NO_RESOURCE)
            self.evaluate_solution(graph._replace(rows=rows), solution, totals)
            if (row_count := int(graph.row_count[0])) <= capacity:
                break
            capacity = row_count
        rows = sort_by_machine(rows[:row_count])
        nodes = rows["operation"].copy()
        is_maintenance = nodes == MAINTENANCE
        if self.problem.operation_count:
            rows["operation"] = self.initial_state.free_operations[nodes]
            rows["job"] = self.problem.operations["job"][nodes]
            rows["mode"] = self.shop_modes[graph.nodes["mode"][nodes]]
        for name in ("operation", "job", "mode"):
            rows[name][is_maintenance] = MAINTENANCE
        totals[:MAKESPAN] += self.constant_totals[:MAKESPAN]
        totals[PEAK_POWER] /= self.shop.clock.energy_factor
        return rows, totals
