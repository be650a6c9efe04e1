"""A CP-SAT model of parallel machines with soft maintenance windows, solved by the epsilon-constraint method."""

import time
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from paretoshop import Activity

SOLVES_PER_PASS = 10
LARGE_MODEL_SOLVES_PER_PASS = 3  # a large model needs more time for each solve
MAX_SMALL_MODEL_JOBS = 100
HORIZON_MARGIN = 200
TARDINESS_WEIGHT = 100  # relative to energy, which mainly breaks ties
MIN_SOLVE_SECONDS = 0.01
SOLVER_WORKER_COUNT = 8


class Solution(NamedTuple):
    schedule: list[Activity]
    energy: float


class OptionalMaintenance(NamedTuple):
    start: cp_model.IntVar
    is_present: cp_model.IntVar


class ParallelMachineModel:
    """Optional intervals for jobs and for a chain of maintenance, with each machine's load as a redundant bound."""

    def __init__(self, shop):
        self.shop = shop
        self.model = model = cp_model.CpModel()
        job_count = len(shop.jobs)
        machine_count = len(shop.machines)
        self.durations = shop.routes.duration.reshape(job_count, machine_count).astype(int)
        powers = shop.routes.power.reshape(job_count, machine_count).astype(int)
        min_energy_machines = (self.durations * powers).argmin(axis=1)
        loads = np.bincount(min_energy_machines, self.durations[np.arange(job_count), min_energy_machines])
        self.horizon = int(2 * loads.max()) + HORIZON_MARGIN
        self.job_starts = [model.new_int_var(0, self.horizon, "") for _ in range(job_count)]
        self.assignments = np.array([[model.new_bool_var("") for _ in range(machine_count)] for _ in range(job_count)])
        self.maintenance_chains = []
        self.tardiness_terms = []
        self.energy_terms = []
        for job_index, start in enumerate(self.job_starts):
            assignments = list(self.assignments[job_index])
            model.add_exactly_one(assignments)
            end = start + cp_model.LinearExpr.weighted_sum(assignments, self.durations[job_index].tolist())
            self._add_tardiness_term(end - int(shop.jobs.due[job_index]), [])
        for machine_index, machine in enumerate(shop.machines):
            self._add_machine(machine_index, machine, powers[:, machine_index])
        self.tardiness = cp_model.LinearExpr.sum(self.tardiness_terms)
        self.energy = cp_model.LinearExpr.sum(self.energy_terms)

    def _add_tardiness_term(self, lateness, condition):
        term = self.model.new_int_var(0, 2 * self.horizon, "")
        self.model.add(term >= lateness).only_enforce_if(condition)
        self.tardiness_terms.append(term)

    def _add_machine(self, machine_index, machine, powers):
        model = self.model
        assignments = list(self.assignments[:, machine_index])
        durations = self.durations[:, machine_index]
        maintenance_interval = int(machine.maintenance.interval)
        window_length = int(machine.maintenance.window)
        maintenance_duration = int(machine.maintenance.duration)
        last_job_end = model.new_int_var(0, 2 * self.horizon, "")
        shutdown_time = model.new_int_var(0, 2 * self.horizon, "")
        intervals = []
        for start, duration, is_assigned in zip(self.job_starts, durations.tolist(), assignments, strict=True):
            intervals.append(model.new_optional_fixed_size_interval_var(start, duration, is_assigned, ""))
            model.add(last_job_end >= start + duration).only_enforce_if(is_assigned)
        chain = []
        window_start = maintenance_interval
        for _ in range(self.horizon // (maintenance_interval + maintenance_duration) + 1):
            start = model.new_int_var(0, self.horizon, "")
            is_present = model.new_bool_var("")
            end = start + maintenance_duration
            intervals.append(model.new_optional_fixed_size_interval_var(start, maintenance_duration, is_present, ""))
            is_first_absent = [~is_present, *(previous.is_present for previous in chain[-1:])]
            model.add(last_job_end <= window_start).only_enforce_if(is_first_absent)
            if chain:
                model.add_implication(is_present, chain[-1].is_present)
                model.add(start >= chain[-1].start + maintenance_duration).only_enforce_if(is_present)
            self._add_tardiness_term(window_start - start, is_present)
            self._add_tardiness_term(end - window_start - window_length, is_present)
            model.add(shutdown_time >= end).only_enforce_if(is_present)
            chain.append(OptionalMaintenance(start, is_present))
            window_start = end + maintenance_interval
        model.add(last_job_end <= window_start).only_enforce_if(chain[-1].is_present)
        model.add_no_overlap(intervals)
        load = cp_model.LinearExpr.weighted_sum(assignments, durations.tolist())
        model.add(last_job_end >= load)
        model.add(shutdown_time >= last_job_end)
        model.add(shutdown_time >= load + maintenance_duration * sum(entry.is_present for entry in chain))
        idle_power = int(machine.idle_power)
        energy_above_idle = cp_model.LinearExpr.weighted_sum(assignments, (durations * (powers - idle_power)).tolist())
        self.energy_terms += [energy_above_idle, idle_power * shutdown_time]
        self.maintenance_chains.append(chain)

    def set_hint(self, schedule):
        self.model.clear_hints()
        machine_indices = {machine.name: index for index, machine in enumerate(self.shop.machines)}
        job_indices = {name: index for index, name in enumerate(self.shop.jobs.names)}
        maintenance_starts = [[] for _ in machine_indices]
        for activity in schedule:
            machine_index = machine_indices[activity.machine]
            if activity.kind == "service":
                maintenance_starts[machine_index].append(int(activity.start))
                continue
            job_index = job_indices[activity.job]
            self.model.add_hint(self.job_starts[job_index], int(activity.start))
            for index, is_assigned in enumerate(self.assignments[job_index]):
                self.model.add_hint(is_assigned, index == machine_index)
        for chain, starts in zip(self.maintenance_chains, maintenance_starts, strict=True):
            for index, entry in enumerate(chain):
                self.model.add_hint(entry.is_present, index < len(starts))
                self.model.add_hint(entry.start, starts[index] if index < len(starts) else 0)

    def extract_schedule(self, solver):
        machines = self.shop.machines
        activities = []
        for job_index, name in enumerate(self.shop.jobs.names):
            machine_index = [solver.value(is_assigned) for is_assigned in self.assignments[job_index]].index(1)
            start = solver.value(self.job_starts[job_index])
            end = start + self.durations[job_index, machine_index]
            activities.append(Activity(machines[machine_index].name, "job", name, 1, start, end))
        for machine, chain in zip(machines, self.maintenance_chains, strict=True):
            for entry in chain:
                if solver.value(entry.is_present):
                    start = solver.value(entry.start)
                    end = start + machine.maintenance.duration
                    activities.append(Activity(machine.name, "service", "", None, start, end))
        return activities


def solve_front(shop, time_limit, initial_solutions):
    """Return the schedules found within `time_limit` seconds, which excludes building the model.

    The first pass spreads energy bounds over their range. Any remaining time enumerates the front point by point.
    """
    problem = ParallelMachineModel(shop)
    solutions = list(initial_solutions)
    deadline = time.perf_counter() + time_limit

    def minimize_tardiness(max_energy, seconds):
        """Return the energy of the new solution, or `max_energy` if none was found."""
        feasible_solutions = (solution for solution in solutions if solution.energy <= max_energy)
        problem.set_hint(max(feasible_solutions, key=lambda solution: solution.energy).schedule)
        problem.model.minimize(TARDINESS_WEIGHT * problem.tardiness + problem.energy)
        model = problem.model.clone()
        model.add(problem.energy <= int(max_energy))
        solver = cp_model.CpSolver()
        solver.parameters.max_time_in_seconds = max(seconds, MIN_SOLVE_SECONDS)
        solver.parameters.num_workers = SOLVER_WORKER_COUNT
        if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return max_energy
        solutions.append(Solution(problem.extract_schedule(solver), solver.value(problem.energy)))
        return solutions[-1].energy

    solve_count = SOLVES_PER_PASS if len(shop.jobs) <= MAX_SMALL_MODEL_JOBS else LARGE_MODEL_SOLVES_PER_PASS
    min_energy = min(solution.energy for solution in solutions)
    max_energy = minimize_tardiness(max(solution.energy for solution in solutions), time_limit / solve_count)
    for index, bound in enumerate(np.linspace(min_energy, max_energy, solve_count)[:-1], 1):
        minimize_tardiness(bound, (deadline - time.perf_counter()) / (solve_count - index))
    while (remaining_seconds := deadline - time.perf_counter()) > 0 and max_energy > min_energy:
        max_energy = minimize_tardiness(max_energy - 1, min(remaining_seconds, time_limit / solve_count))
    return [solution.schedule for solution in solutions]
