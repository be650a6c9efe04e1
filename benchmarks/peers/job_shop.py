"""A PyJobShop model of a shop from `random_routed_shop`, solved by CP-SAT.

Only features with the same semantics in both libraries are modelled. PyJobShop's setups elapse during breaks and
demand no resource, so they exclude shifts and resources. It has no periodic maintenance, tariff or idle power.
"""

import multiprocessing
import resource
import signal
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
import pyjobshop
from pyjobshop.solvers.ortools.CPModel import CPModel

from paretoshop import Activity
from paretoshop.model.resources import format_resource_use
from paretoshop.model.schedule import attach_resource_use

HORIZON_FACTOR = 2  # times the end of the initial schedule
DEMAND_SCALE = 2  # makes the demand of half an operator integral
MEMORY_LIMIT_BYTES = 10 * 10**9
TIMEOUT_MARGIN_SECONDS = 30  # after the time limit, before the solver's process is terminated
MAX_SMALL_MODEL_VARIABLES = 5000
# CP-SAT reports no solution before presolve ends, and its default presolve of a large model can use the whole limit.
LARGE_MODEL_PARAMETERS = {"max_presolve_iterations": 1, "cp_model_probing_level": 0, "symmetry_level": 0}
OBJECTIVE_WEIGHTS = {"tardiness": {"weight_total_tardiness": 1}, "makespan": {"weight_makespan": 1}}


class PeerResult(NamedTuple):
    status: str
    schedule: list[Activity] | None = None
    objective_value: float | None = None
    seconds: float | None = None


class RoutedModel:
    """Task and mode indices equal those of `shop.routes`. With setups, a dummy task for each machine follows them."""

    def __init__(self, shop, objective, horizon):
        self.shop = shop
        self.horizon = horizon
        self.model = pyjobshop.Model()
        self.model.set_objective(**OBJECTIVE_WEIGHTS[objective])
        self.operation_jobs = shop.routes.get_operation_jobs()
        self.operation_families = shop.operation_families
        self.machines = [self.model.add_machine(self._list_breaks(machine.calendar)) for machine in shop.machines]
        self.renewables = [
            self.model.add_renewable(int(DEMAND_SCALE * capacity.amount), self._list_breaks(capacity.calendar))
            for (capacity,) in (entry.capacities for entry in shop.plant.resources)
        ]
        self._add_jobs()
        self._add_modes()
        if shop.plant.setup_table:
            self._add_setups()
        self.data = self.model.data()

    def _list_breaks(self, calendar):
        intervals = calendar.list_closed_intervals(self.shop.clock, 0, self.horizon)
        return list(map(tuple, intervals.astype(int).tolist()))

    def _add_jobs(self):
        """Transport times and waits are constant delays, because the modes of an operation share a work centre."""
        model = self.model
        jobs = self.shop.jobs
        routes = self.shop.routes
        transport = self.shop.plant.transport.astype(int)
        first_modes = routes.first_mode[:-1]
        machines = routes.machine[first_modes]
        waits = routes.waits[first_modes].astype(int)
        is_splittable = np.ones(len(routes.machine), bool) if routes.is_splittable is None else routes.is_splittable
        first_operations = routes.first_operation[:-1]
        last_operations = routes.first_operation[1:] - 1
        entry_delays = transport[-1, machines[first_operations]]
        exit_delays = waits[last_operations] + transport[machines[last_operations], -1]
        if model.objective.weight_makespan and exit_delays.any():
            raise ValueError("PyJobShop's makespan excludes the wait and transport time after a job's last operation")
        tasks = []
        for index, operations in enumerate(map(range, first_operations, last_operations + 1, strict=True)):
            job = model.add_job(
                weight=int(jobs.weight[index]),
                release_date=int(jobs.release[index] + entry_delays[index]),
                due_date=int(jobs.due[index] - exit_delays[index]),
            )
            for operation in operations:
                allow_breaks = bool(is_splittable[first_modes[operation]])
                tasks.append(model.add_task(job, latest_end=self.horizon, allow_breaks=allow_breaks))
            for previous, operation in pairwise(operations):
                delay = waits[previous] + transport[machines[previous], machines[operation]]
                model.add_end_before_start(tasks[previous], tasks[operation], int(delay))
        for component, assembly in [] if jobs.precedence is None else jobs.precedence:
            delay = exit_delays[component] + entry_delays[assembly]
            model.add_end_before_start(tasks[last_operations[component]], tasks[first_operations[assembly]], int(delay))

    def _list_resource_indices(self, mode):
        """Each demand of a generated shop has exactly one alternative."""
        return [index for (index,), _ in self.shop.get_mode_requirement(mode)]

    def _add_modes(self):
        routes = self.shop.routes
        tasks = self.model.tasks
        for mode, operation in enumerate(routes.get_mode_operations()):
            renewables = [self.renewables[index] for index in self._list_resource_indices(mode)]
            demands = [int(DEMAND_SCALE * demand.amount) for demand in self.shop.get_mode_requirement(mode)]
            resources = [self.machines[routes.machine[mode]], *renewables]
            self.model.add_mode(tasks[operation], resources, int(routes.duration[mode]), [0, *demands])

    def _get_setup_time(self, machine_index, previous, operation):
        """A `previous` index beyond the operations is a dummy task, which has the machine's initial family."""
        table = self.shop.plant.setup_table
        families = self.operation_families
        previous_family = families[previous] if previous < len(families) else table.initial_family[machine_index]
        return int(table.times[table.table_index[machine_index], previous_family, families[operation]])

    def _add_setups(self):
        model = self.model
        routes = self.shop.routes
        mode_operations = routes.get_mode_operations()
        for machine_index, machine in enumerate(self.machines):
            model.add_mode(model.add_task(latest_start=0), machine, 0)
            tasks = model.tasks
            operations = mode_operations[routes.machine == machine_index].tolist()
            initial_pairs = [(len(tasks) - 1, operation) for operation in operations]
            for previous, operation in [*initial_pairs, *permutations(operations, 2)]:
                if setup_time := self._get_setup_time(machine_index, previous, operation):
                    model.add_setup_time(machine, tasks[previous], tasks[operation], setup_time)

    def _get_activity_key(self, mode):
        """Return the machine name, job name and step number of `mode`."""
        shop = self.shop
        operation = self.data.modes[mode].task
        job_name = shop.jobs.names[self.operation_jobs[operation]]
        return shop.machines[shop.routes.machine[mode]].name, job_name, float(shop.routes.operation_number[operation])

    def encode_schedule(self, schedule):
        mode_count = len(self.shop.routes.machine)
        intervals = {
            (activity.machine, activity.job, activity.step): (int(activity.start), int(activity.end))
            for activity in schedule
            if activity.kind == "job"
        }
        tasks = []
        for index, mode in enumerate(self.data.modes):
            if interval := intervals.get(self._get_activity_key(index)) if index < mode_count else (0, 0):
                start, end = interval
                break_time = end - start - mode.duration
                tasks.append(pyjobshop.ScheduledTask(index, mode.resources, start, end, breaks=break_time))
        return pyjobshop.Solution(self.data, tasks)

    def list_machine_sequences(self, solution):
        """Return the task indices on each machine, by start and end time."""
        sequences = [[] for _ in self.machines]
        for index, task in sorted(enumerate(solution.tasks), key=lambda item: (item[1].start, item[1].end)):
            sequences[task.resources[0]].append(index)
        return sequences

    def decode_solution(self, solution):
        shop = self.shop
        schedule = []
        for task in solution.tasks[: len(self.operation_jobs)]:
            machine_name, job_name, step = self._get_activity_key(task.mode)
            activity = Activity(machine_name, "job", job_name, step, task.start, task.end)
            if shop.plant.resources:
                requirement = shop.get_mode_requirement(task.mode)
                uses = format_resource_use(shop.plant.resources, requirement, self._list_resource_indices(task.mode))
                activity = attach_resource_use(activity, uses)
            schedule.append(activity)
        if shop.plant.setup_table:
            for machine_index, sequence in enumerate(self.list_machine_sequences(solution)):
                for previous, operation in pairwise(sequence):
                    if setup_time := self._get_setup_time(machine_index, previous, operation):
                        start = solution.tasks[previous].end
                        schedule.append(schedule[operation]._replace(kind="setup", start=start, end=start + setup_time))
        return schedule


def set_hints(cp_model, solution, sequences):
    """Hint every variable of `cp_model` with its value in `solution`.

    PyJobShop 0.0.9 hints a circuit arc from each task to all later ones, instead of only to its successor. That makes
    the hint infeasible in a shop with setups, so those values are replaced.
    """
    cp_model.variables.warmstart(solution)
    hint = cp_model.model.proto.solution_hint
    values = dict(zip(hint.vars, hint.values, strict=True))
    for machine_index, sequence in enumerate(sequences):
        variable = cp_model.variables.sequence_vars[machine_index]
        selected_arcs = set(pairwise([variable.DUMMY, *sequence, variable.DUMMY]))
        for (tail, head), literal in variable.arcs.items():
            if tail != head:
                values[literal.index] = int((tail, head) in selected_arcs)
    cp_model.model.clear_hints()
    hint = cp_model.model.proto.solution_hint
    hint.vars.extend(list(values))
    hint.values.extend(list(values.values()))


def _build_and_solve(shop, objective, initial_schedule, time_limit, worker_count):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    horizon = HORIZON_FACTOR * int(max(activity.end for activity in initial_schedule))
    problem = RoutedModel(shop, objective, horizon)
    cp_model = CPModel(problem.data)
    initial_solution = problem.encode_schedule(initial_schedule)
    set_hints(cp_model, initial_solution, problem.list_machine_sequences(initial_solution))
    parameters = LARGE_MODEL_PARAMETERS if len(cp_model.model.proto.variables) > MAX_SMALL_MODEL_VARIABLES else {}
    signal.setitimer(signal.ITIMER_REAL, time_limit + TIMEOUT_MARGIN_SECONDS)  # SIGALRM terminates the process
    result = cp_model.solve(time_limit, num_workers=worker_count, **parameters)
    signal.setitimer(signal.ITIMER_REAL, 0)
    if result.status in (pyjobshop.SolveStatus.INFEASIBLE, pyjobshop.SolveStatus.UNKNOWN):
        raise RuntimeError(f"the status is {result.status.value}, although initial_schedule is feasible")
    if not result.best.tasks:
        return PeerResult("no solution", seconds=result.runtime)
    schedule = problem.decode_solution(result.best)
    return PeerResult(result.status.value.lower(), schedule, result.best.objective, result.runtime)


def solve_shop(shop, objective, initial_schedule, time_limit, worker_count):
    """Minimise `objective` for `time_limit` seconds, which excludes building the model and its hints.

    The solver runs in a child process, because CP-SAT checks its time limit only between steps and has no hard
    memory limit.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        future = executor.submit(_build_and_solve, shop, objective, initial_schedule, time_limit, worker_count)
        try:
            return future.result()
        except BrokenExecutor, MemoryError:
            return PeerResult("terminated: timeout, out of memory or crash")
