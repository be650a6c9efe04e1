"""The exact Pareto front of a tiny routed shop, from its tables and by CP-SAT. It shares no logic with the package.

Times and powers are integers, and there are no calendars, services, pins or progress. A setup directly precedes its
operation. A plan with idle time between the two can be better only if setups need resources.
"""

import itertools
from collections import defaultdict
from typing import NamedTuple

from ortools.sat.python import cp_model

from paretoshop import Activity
from paretoshop.model.schedule import attach_resource_use

OBJECTIVES = ("tardiness", "energy", "makespan", "flowtime", "setup_time", "peak_power")

_SUPPORTED_TABLES = {"machines", "jobs", "operations", "setups", "transport", "secondary_resources", "settings"}
_UNSUPPORTED_COLUMNS = {"service_every", "speed", "done", "pinned_machine", "pinned_start", "start", "unit_time"}
_AMOUNT_SCALE = 100  # makes fractions of a resource integers


class OraclePlan(NamedTuple):
    objectives: dict[str, int]  # the two requested ones
    schedule: list[Activity]


class _Mode(NamedTuple):
    """A machine with one choice of resources for the operation, and one for its setup."""

    machine: str
    duration: int
    power: int
    wait: int
    uses: tuple[tuple[str, float], ...]
    setup_uses: tuple[tuple[str, float], ...]
    is_chosen: cp_model.IntVar


class _Operation(NamedTuple):
    job: str
    step: int
    family: str | None
    modes: list[_Mode]
    setup_start: cp_model.IntVar
    setup_time: cp_model.IntVar
    start: cp_model.IntVar
    end: cp_model.IntVar

    def count_modes_on(self, machine):
        """Return an expression that is 1 if the operation runs on `machine`, and otherwise 0."""
        return sum(mode.is_chosen for mode in self.modes if mode.machine == machine)


def solve_routed_front(tables, objectives):
    """Return a plan for each Pareto-optimal point of the two `objectives`, in ascending order of the first."""
    return list(iterate_routed_front(tables, objectives))


def iterate_routed_front(tables, objectives):
    """Yield the plans of `solve_routed_front` one by one, by the epsilon-constraint method."""
    shop_model = _ShopModel(tables)
    first, second = (shop_model.objectives[name] for name in objectives)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1

    def find_minimum(model, expression):
        model.minimize(expression)
        status = solver.solve(model)
        assert status in (cp_model.OPTIMAL, cp_model.INFEASIBLE), solver.status_name(status)
        return solver.value(expression) if status == cp_model.OPTIMAL else None

    model = shop_model.model
    while (first_value := find_minimum(model, first)) is not None:
        restricted = model.clone()
        restricted.add(first <= first_value)
        second_value = find_minimum(restricted, second)
        values = dict(zip(objectives, (first_value, second_value), strict=True))
        yield OraclePlan(values, shop_model.build_schedule(solver))
        model.add(first > first_value)
        model.add(second < second_value)


def _split_names(cell, separator="|"):
    return [name.strip() for name in (cell or "").split(separator) if name.strip()]


def _resolve_names(cell, rows, column):
    names = _split_names(cell)
    return list(dict.fromkeys(row[column] for row in rows if row[column] in names or row.get("group") in names))


def _format_uses(uses):
    return " + ".join(name if amount == 1 else f"{name}*{amount:g}" for name, amount in uses)


class _ShopModel:
    def __init__(self, tables):
        assert tables.keys() <= _SUPPORTED_TABLES
        assert not any(row.keys() & _UNSUPPORTED_COLUMNS for rows in tables.values() for row in rows)
        self.tables = defaultdict(list, tables)
        self.settings = {row["setting"]: row["value"] for row in self.tables["settings"]}
        self.machines = {row["machine"]: row for row in tables["machines"]}
        self.transport = {(row["from"], row["to"]): row["time"] for row in self.tables["transport"]}
        self.setup_times = {
            (machine, row.get("from"), row.get("to")): row["time"]
            for row in self.tables["setups"]
            for machine in self.resolve_machines(row)
        }
        self.model = cp_model.CpModel()
        step_rows = defaultdict(list)
        for row in tables["operations"]:
            step_rows[row["job"], row.get("step", 1)].append(row)
        # After the last release, an efficient plan has no instant at which nothing runs, waits or travels.
        max_overhead = max(self.setup_times.values(), default=0) + 2 * max(self.transport.values(), default=0)
        self.max_time = max(job.get("release", 0) for job in tables["jobs"]) + sum(
            max(row["time"] + row.get("wait", 0) for row in rows) + max_overhead for rows in step_rows.values()
        )
        families = {job["job"]: job.get("family") for job in tables["jobs"]}
        self.operations = [
            self.add_operation(job, step, rows[0].get("family", families[job]), rows)
            for (job, step), rows in sorted(step_rows.items())
        ]
        for machine in self.machines:
            self.add_sequence(machine)
        self.add_resources()
        self.objectives = self.add_routes() | self.add_power()
        self.objectives["setup_time"] = sum(operation.setup_time for operation in self.operations)

    def create_time_variable(self):
        return self.model.new_int_var(0, self.max_time, "")

    def resolve_machines(self, row):
        return _resolve_names(row.get("machine"), self.tables["machines"], "machine") or list(self.machines)

    def list_resource_choices(self, *cells):
        terms = [term.partition("*") for cell in cells for term in _split_names(cell, "+")]
        alternatives = [
            [
                (name, float(amount or 1))
                for name in _resolve_names(names, self.tables["secondary_resources"], "resource")
            ]
            for names, _, amount in terms
        ]
        return list(itertools.product(*alternatives))

    def add_operation(self, job, step, family, rows):
        model = self.model
        modes = []
        for row in rows:
            for name in self.resolve_machines(row):
                machine = self.machines[name]
                power = row.get("power", machine.get("power", 0))
                modes += [
                    _Mode(name, row["time"], power, row.get("wait", 0), uses, setup_uses, model.new_bool_var(""))
                    for uses in self.list_resource_choices(row.get("requires"), machine.get("requires"))
                    for setup_uses in self.list_resource_choices(machine.get("setup_requires"))
                ]
        setup_start, start, end = (self.create_time_variable() for _ in range(3))
        setup_time = model.new_int_var(0, max(self.setup_times.values(), default=0), "")
        model.add_exactly_one(mode.is_chosen for mode in modes)
        model.add(start == setup_start + setup_time)
        model.add(end == start + sum(mode.duration * mode.is_chosen for mode in modes))
        model.add(end <= self.settings.get("horizon", self.max_time))
        return _Operation(job, step, family, modes, setup_start, setup_time, start, end)

    def create_interval(self, operation, mode):
        return self.model.new_optional_fixed_size_interval_var(operation.start, mode.duration, mode.is_chosen, "")

    def get_setup_time(self, machine, previous, family):
        if previous is None:
            return 0
        keys = [(previous, family)]
        if previous != family:
            keys += [(previous, None), (None, family), (None, None)]
        return next((self.setup_times[machine, *key] for key in keys if (machine, *key) in self.setup_times), 0)

    def add_sequence(self, machine):
        """Order the operations on `machine` as a circuit through node 0, which stands for its start and its end."""
        model = self.model
        nodes = [operation for operation in self.operations if any(mode.machine == machine for mode in operation.modes)]
        model.add_no_overlap(
            self.create_interval(operation, mode)
            for operation in nodes
            for mode in operation.modes
            if mode.machine == machine
        )
        arcs = [(0, 0, model.new_bool_var(""))]
        for index, operation in enumerate(nodes, 1):
            is_elsewhere = model.new_bool_var("")
            model.add(is_elsewhere + operation.count_modes_on(machine) == 1)
            model.add_implication(arcs[0][2], is_elsewhere)
            arcs += [(index, index, is_elsewhere), (index, 0, model.new_bool_var(""))]
            for previous_index, previous in enumerate([None, *nodes]):
                if previous is operation:
                    continue
                is_next = model.new_bool_var("")
                arcs.append((previous_index, index, is_next))
                family = previous.family if previous else self.machines[machine].get("initial_family")
                setup_time = self.get_setup_time(machine, family, operation.family)
                model.add(operation.setup_time == setup_time).only_enforce_if(is_next)
                model.add(operation.setup_start >= (previous.end if previous else 0)).only_enforce_if(is_next)
        model.add_circuit(arcs)

    def add_resources(self):
        capacities = defaultdict(float)
        for row in self.tables["secondary_resources"]:
            capacities[row["resource"]] += row.get("capacity", 1)
        demands = defaultdict(list)
        for operation in self.operations:
            for mode in operation.modes:
                setup = self.model.new_optional_interval_var(
                    operation.setup_start, operation.setup_time, operation.start, mode.is_chosen, ""
                )
                for interval, uses in ((self.create_interval(operation, mode), mode.uses), (setup, mode.setup_uses)):
                    for name, amount in uses:
                        demands[name].append((interval, round(amount * _AMOUNT_SCALE)))
        for name, entries in demands.items():
            self.model.add_cumulative(*zip(*entries, strict=True), round(capacities[name] * _AMOUNT_SCALE))

    def add_routes(self):
        """Add the precedence constraints, and return the objectives that depend on completion times."""
        model = self.model
        completions = {job["job"]: self.create_time_variable() for job in self.tables["jobs"]}
        tardiness = flowtime = 0

        def sum_over_modes(operation, get_value):
            return sum(get_value(mode) * mode.is_chosen for mode in operation.modes)

        for job in self.tables["jobs"]:
            route = [operation for operation in self.operations if operation.job == job["job"]]
            entry_time = sum_over_modes(route[0], lambda mode: self.transport.get(("IN", mode.machine), 0))
            for ready in [job.get("release", 0), *(completions[name] for name in _split_names(job.get("after")))]:
                model.add(route[0].start >= ready + entry_time)
            for previous, operation in itertools.pairwise(route):
                model.add(operation.start >= previous.end)  # redundant, but propagates before modes are chosen
                for source, target in itertools.product(previous.modes, operation.modes):
                    delay = source.wait + self.transport.get((source.machine, target.machine), 0)
                    if delay:
                        are_chosen = [source.is_chosen, target.is_chosen]
                        model.add(operation.start >= previous.end + delay).only_enforce_if(are_chosen)
            exit_time = sum_over_modes(route[-1], lambda mode: mode.wait + self.transport.get((mode.machine, "OUT"), 0))
            completion = completions[job["job"]]
            model.add(completion == route[-1].end + exit_time)
            lateness = self.create_time_variable()
            model.add(lateness >= completion - job.get("due", self.max_time))
            tardiness += job.get("weight", 1) * lateness
            flowtime += job.get("weight", 1) * (completion - job.get("release", 0))
        makespan = self.create_time_variable()
        model.add_max_equality(makespan, completions.values())
        return {"tardiness": tardiness, "flowtime": flowtime, "makespan": makespan}

    def add_power(self):
        """Add the power limit, and return energy and peak power. An operation adds its difference from idle power."""
        model = self.model
        draws = []
        energy = 0
        offset = 0
        for name, machine in self.machines.items():
            idle_power = machine.get("idle_power", 0)
            power_on, on_time, power_off = (self.create_time_variable() for _ in range(3))
            draws.append((model.new_interval_var(power_on, on_time, power_off, ""), idle_power))
            if self.settings.get("power_on") == "start":
                model.add(power_on == 0)
            energy += idle_power * on_time
            busy_time = 0
            for operation in self.operations:
                for mode in (mode for mode in operation.modes if mode.machine == name):
                    model.add(power_on <= operation.setup_start).only_enforce_if(mode.is_chosen)
                    model.add(power_off >= operation.end).only_enforce_if(mode.is_chosen)
                    added_power = mode.power - idle_power
                    energy += added_power * mode.duration * mode.is_chosen
                    busy_time += mode.duration * mode.is_chosen
                    if added_power >= 0:
                        draws.append((self.create_interval(operation, mode), added_power))
                    else:  # a cumulative takes no negative demand, so charge all other time and raise the capacity
                        draws += [(interval, -added_power) for interval in self.create_complement(operation, mode)]
                        offset -= added_power
            model.add(on_time >= busy_time)  # redundant, but bounds the energy
        max_power = sum(power for _, power in draws)
        peak_power = model.new_int_var(0, min(max_power, self.settings.get("power_limit", max_power)), "")
        model.add_cumulative(*zip(*draws, strict=True), peak_power + offset)
        return {"energy": energy, "peak_power": peak_power}

    def create_complement(self, operation, mode):
        """Return intervals that cover all the time in which `operation` does not run in `mode`."""
        model = self.model
        return [
            model.new_optional_interval_var(0, operation.start, operation.start, mode.is_chosen, ""),
            model.new_optional_interval_var(
                operation.end, self.max_time - operation.end, self.max_time, mode.is_chosen, ""
            ),
            model.new_optional_fixed_size_interval_var(0, self.max_time, ~mode.is_chosen, ""),
        ]

    def build_schedule(self, solver):
        schedule = []
        for operation in self.operations:
            mode = next(mode for mode in operation.modes if solver.value(mode.is_chosen))
            setup_start, start, end = map(solver.value, (operation.setup_start, operation.start, operation.end))
            for kind, times, uses in (
                ("setup", (setup_start, start), mode.setup_uses),
                ("job", (start, end), mode.uses),
            ):
                activity = Activity(mode.machine, kind, operation.job, operation.step, *times)
                if activity.end > activity.start:
                    has_uses = bool(self.tables["secondary_resources"])
                    schedule.append(attach_resource_use(activity, _format_uses(uses)) if has_uses else activity)
        return schedule
