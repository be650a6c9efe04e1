"""Two oracles for the exact front that share no code with the package: enumeration and CP-SAT."""

import itertools

from ortools.sat.python import cp_model

MEASURE_NAMES = ("job_tardiness", "service_deviation", "energy", "late_jobs", "flowtime", "makespan")


def find_pareto_front(points):
    points = sorted(set(points))
    front = []
    for point in points:
        if not any(all(a <= b for a, b in zip(kept, point, strict=True)) for kept in front):
            front.append(point)
    return front


def _index_modes(tables):
    return {(row["job"], row["machine"]): (row["time"], row["power"]) for row in tables["operations"]}


def _is_on_from_start(tables):
    return tables["settings"][0]["value"] == "start"


def _add_measures(objectives, sums, added, end=0):
    """Return each point of `sums` plus one activity's `added` measures."""
    values = dict(zip(MEASURE_NAMES, (*added, end), strict=True), tardiness=added[0] + added[1])
    return [tuple(before + values[name] for before, name in zip(point, objectives, strict=True)) for point in sums]


def _enumerate_machine_front(tables, machine, jobs, objectives, horizon):
    """Try every activity, and idling, at every integer time."""
    modes = _index_modes(tables)
    idle_power = machine["idle_power"]
    interval = machine.get("service_every")
    window = machine.get("service_window")
    maintenance_duration = machine.get("service_duration")
    window_start = machine["last_service"] + interval if interval else None
    # By time: the cumulative objectives for each (remaining jobs, window start, is on).
    states = [{} for _ in range(horizon + 1)]
    states[0][frozenset(range(len(jobs))), window_start, _is_on_from_start(tables)] = [(0,) * len(objectives)]
    outcomes = []

    def add_label(target_time, state, sums, added):
        if target_time <= horizon:
            states[target_time].setdefault(state, []).extend(_add_measures(objectives, sums, added))

    def measure_maintenance(start, window_start):
        deviation = max(0, window_start - start) + max(0, start + maintenance_duration - window_start - window)
        return 0, machine["service_weight"] * deviation, machine["service_power"] * maintenance_duration, 0, 0

    for now, open_states in enumerate(states):
        while open_states:
            state = max(open_states, key=lambda state: len(state[0]))  # a job of duration 0 stays at `now`
            remaining_jobs, window_start, is_on = state
            sums = find_pareto_front(open_states.pop(state))
            add_label(now + 1, state, sums, (0, 0, idle_power * is_on, 0, 0))
            if interval:
                add_label(
                    now + maintenance_duration,
                    (remaining_jobs, now + maintenance_duration + interval, True),
                    sums,
                    measure_maintenance(now, window_start),
                )
            for index in remaining_jobs:
                job = jobs[index]
                duration, power = modes[job["job"], machine["machine"]]
                if now < job["release"] or (machine.get("service_rule") == "firm" and now > window_start + window):
                    continue
                tardiness = max(0, now + duration - job.get("due", 10**9))
                flowtime = job["weight"] * (now + duration - job["release"])
                added = (job["weight"] * tardiness, 0, duration * power, tardiness > 0, flowtime)
                if len(remaining_jobs) > 1:
                    add_label(now + duration, (remaining_jobs - {index}, window_start, True), sums, added)
                else:
                    final_maintenance = (
                        measure_maintenance(now + duration, window_start)
                        if interval and window_start < now + duration
                        else (0, 0, 0, 0, 0)
                    )
                    outcomes += _add_measures(
                        objectives, _add_measures(objectives, sums, added), final_maintenance, now + duration
                    )
    return find_pareto_front(outcomes)


def enumerate_front(tables, objectives, horizon):
    modes = _index_modes(tables)
    machines = tables["machines"]
    jobs = tables["jobs"]
    machine_fronts = {}
    points = []
    for assignment in itertools.product(
        *([m["machine"] for m in machines if (j["job"], m["machine"]) in modes] for j in jobs)
    ):
        parts = []
        for machine in machines:
            assigned_jobs = [job for job, name in zip(jobs, assignment, strict=True) if name == machine["machine"]]
            key = (machine["machine"], *(job["job"] for job in assigned_jobs))
            if assigned_jobs and key not in machine_fronts:
                machine_fronts[key] = _enumerate_machine_front(tables, machine, assigned_jobs, objectives, horizon)
            if assigned_jobs:
                parts.append(machine_fronts[key])
        for combination in itertools.product(*parts):
            columns = zip(objectives, zip(*combination, strict=True), strict=True)
            points.append(tuple(max(column) if name == "makespan" else sum(column) for name, column in columns))
    return find_pareto_front(points)


def solve_front_with_cp_sat(tables, horizon):
    """Return the front of tardiness and energy, by the epsilon-constraint method."""
    model = cp_model.CpModel()
    modes = _index_modes(tables)
    tardiness = []
    energy = []

    def new_time_variable():
        return model.new_int_var(0, horizon, "")

    def new_positive_part(expression, only_if):
        part = model.new_int_var(0, 3 * horizon, "")
        model.add(part >= expression).only_enforce_if(only_if)
        return part

    is_assigned = {key: model.new_bool_var("") for key in modes}
    for job in tables["jobs"]:
        model.add_exactly_one(flag for key, flag in is_assigned.items() if key[0] == job["job"])
    for machine in tables["machines"]:
        power_on = new_time_variable()
        power_off = new_time_variable()
        intervals = []
        busy = []
        job_intervals = []
        if _is_on_from_start(tables):
            model.add(power_on == 0)

        def add_activity(
            start, length, power, present, power_on=power_on, power_off=power_off, intervals=intervals, busy=busy
        ):
            intervals.append(model.new_optional_fixed_size_interval_var(start, length, present, ""))
            model.add(power_on <= start).only_enforce_if(present)
            model.add(power_off >= start + length).only_enforce_if(present)
            energy.append(power * length * present)
            busy.append(length * present)

        for job in tables["jobs"]:
            if (key := (job["job"], machine["machine"])) in modes:
                start = model.new_int_var(job["release"], horizon, "")
                duration, power = modes[key]
                add_activity(start, duration, power, is_assigned[key])
                tardiness.append(
                    job["weight"] * new_positive_part(start + duration - job.get("due", 10**6), is_assigned[key])
                )
                job_intervals.append((start, duration, is_assigned[key]))
        if interval := machine.get("service_every"):
            maintenance_duration = machine["service_duration"]
            window = machine["service_window"]
            window_start = machine["last_service"] + interval
            previous_present = model.new_constant(1)
            previous_end = 0
            for remaining_count in range(horizon // (interval + maintenance_duration) + 2, -1, -1):
                start = new_time_variable()
                present = model.new_bool_var("") if remaining_count else model.new_constant(0)
                model.add_implication(present, previous_present)
                model.add(start >= previous_end).only_enforce_if(present)
                add_activity(start, maintenance_duration, machine["service_power"], present)
                deviation = new_positive_part(window_start - start, present) + new_positive_part(
                    start + maintenance_duration - window_start - window, present
                )
                tardiness.append(machine["service_weight"] * deviation)
                for job_start, duration, is_on_machine in job_intervals:
                    model.add(job_start + duration <= window_start).only_enforce_if(
                        [is_on_machine, previous_present, ~present]
                    )
                    if machine["service_rule"] == "firm":
                        after = model.new_bool_var("")
                        model.add(job_start >= start + maintenance_duration).only_enforce_if(after)
                        model.add(job_start <= window_start + window).only_enforce_if([is_on_machine, present, ~after])
                previous_end = start + maintenance_duration
                previous_present = present
                window_start = previous_end + interval
        model.add_no_overlap(intervals)
        model.add(power_off - power_on >= sum(busy))
        energy.append(machine["idle_power"] * (power_off - power_on - sum(busy)))
    solver = cp_model.CpSolver()
    front = []
    solver.parameters.num_workers = 1
    model.minimize(10_000 * sum(tardiness) + sum(energy))
    while (status := solver.solve(model)) == cp_model.OPTIMAL:
        front.append((solver.value(sum(tardiness)), solver.value(sum(energy))))
        model.add(sum(energy) < front[-1][1])
    assert status == cp_model.INFEASIBLE
    return front
