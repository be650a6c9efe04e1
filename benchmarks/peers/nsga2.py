"""Parallel machines with soft maintenance windows in pymoo's NSGA-II, with random keys and a seeded population."""

import numba
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

from paretoshop import Activity

POPULATION_SIZE = 100
MAINTENANCE_MARKER = -1.0  # in the job column of the activity buffer


@numba.njit
def decode_keys(keys, durations, powers, machines_by_energy, due_dates, machine_parameters, activities):
    """Fill `activities`, and return tardiness, energy and the activity count.

    Each job has three keys: its priority, its machine (biased to low energy), and early maintenance before it.
    """
    job_count, machine_count = durations.shape
    ready_times = np.zeros(machine_count)
    window_starts = machine_parameters[:, 0].copy()
    tardiness = 0.0
    energy = 0.0
    activity_count = 0
    order = np.argsort(keys[:job_count])
    for position in range(job_count + machine_count):  # the last positions add each machine's final maintenance
        is_job = position < job_count
        job = -1
        machine = position - job_count
        if is_job:
            job = order[position]
            machine = machines_by_energy[job, min(machine_count - 1, int(keys[job_count + job] ** 2 * machine_count))]
        interval, window_length, duration, idle_power = machine_parameters[machine]
        earliness = (1 - 2 * keys[2 * job_count + job]) * interval / 2 if is_job else 0.0
        window_start = window_starts[machine]
        if ready_times[machine] > window_start - earliness:
            start = ready_times[machine]
            end = start + duration
            tardiness += max(0.0, window_start - start) + max(0.0, end - window_start - window_length)
            energy += idle_power * duration
            ready_times[machine] = end
            window_starts[machine] = end + interval
            activities[activity_count] = float(machine), MAINTENANCE_MARKER, start, end
            activity_count += 1
        if is_job:
            end = ready_times[machine] + durations[job, machine]
            activities[activity_count] = float(machine), float(job), ready_times[machine], end
            activity_count += 1
            ready_times[machine] = end
            tardiness += max(0.0, end - due_dates[job])
            energy += durations[job, machine] * powers[job, machine]
    return tardiness, energy, activity_count


class ParallelMachineProblem(Problem):
    def __init__(self, shop):
        job_count = len(shop.jobs)
        machine_count = len(shop.machines)
        super().__init__(n_var=3 * job_count, n_obj=2, xl=0.0, xu=1.0)
        self.shop = shop
        self.durations = shop.routes.duration.reshape(job_count, machine_count)
        self.powers = shop.routes.power.reshape(job_count, machine_count)
        self.machines_by_energy = np.argsort(self.durations * self.powers, axis=1)
        machine_parameters = np.array(
            [
                (
                    machine.maintenance.interval,
                    machine.maintenance.window,
                    machine.maintenance.duration,
                    machine.idle_power,
                )
                for machine in shop.machines
            ]
        )
        self.activities = np.zeros((2 * job_count + machine_count, 4))
        self.decoder_arguments = (
            self.durations,
            self.powers,
            self.machines_by_energy,
            shop.jobs.due,
            machine_parameters,
            self.activities,
        )

    def _evaluate(self, population, out, *_, **__):
        out["F"] = np.array([decode_keys(keys, *self.decoder_arguments)[:2] for keys in population])

    def generate_initial_keys(self):
        """Sequence by due date, and assign machines by criteria that range from shortest time to lowest energy."""
        job_count, machine_count = self.durations.shape
        priority_keys = (np.argsort(np.argsort(self.shop.jobs.due)) + 0.5) / job_count
        energy_ranks = np.argsort(self.machines_by_energy, axis=1)
        for power_exponent in np.linspace(0, 1, POPULATION_SIZE):
            machines = (self.durations * self.powers**power_exponent).argmin(axis=1)
            machine_keys = np.sqrt((energy_ranks[np.arange(job_count), machines] + 0.5) / machine_count)
            yield np.concatenate([priority_keys, machine_keys, np.full(job_count, 0.5)])

    def decode_schedule(self, keys):
        _, _, activity_count = decode_keys(keys, *self.decoder_arguments)
        schedule = []
        for machine, job, start, end in self.activities[:activity_count].tolist():
            machine_name = self.shop.machines[int(machine)].name
            if job == MAINTENANCE_MARKER:
                schedule.append(Activity(machine_name, "service", "", None, start, end))
            else:
                schedule.append(Activity(machine_name, "job", self.shop.jobs.names[int(job)], None, start, end))
        return schedule


def create_initial_schedules(shop):
    """Return the two extremes of the seeded population."""
    problem = ParallelMachineProblem(shop)
    first, *_, last = problem.generate_initial_keys()
    return [problem.decode_schedule(first), problem.decode_schedule(last)]


def solve_front(shop, time_limit):
    problem = ParallelMachineProblem(shop)
    initial_keys = np.array(list(problem.generate_initial_keys()))
    problem.decode_schedule(initial_keys[0])  # compiles the decoder outside the time limit
    # Without noise, pymoo would drop duplicates from the initial population.
    noise = np.random.default_rng(1).normal(0, 1e-3 / len(shop.jobs), initial_keys.shape)
    algorithm = NSGA2(POPULATION_SIZE, sampling=np.clip(initial_keys + noise, 0, 1))
    result = minimize(problem, algorithm, ("time", time_limit), seed=1)
    return [problem.decode_schedule(keys) for keys in np.atleast_2d(result.X)]
