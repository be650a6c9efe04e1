"""An oracle for calendars, prices and setups that evaluates the input tables one integer hour at a time."""


def _is_in_daily_period(hour, start, end):
    return (hour - start) % 24 < ((end - start) % 24 or 24)


def _is_in_shift(hour, shift):
    start_weekday = (hour - (hour - shift["start"]) % 24) // 24 % 7
    return _is_in_daily_period(hour, shift["start"], shift["end"]) and (start_weekday < 6 or not shift["days"])


def is_open(tables, machine, hour):
    shifts = [row for row in tables.get("shifts", []) if row["machine"] == machine]
    is_down = any(
        row["machine"] in ("", machine) and row["start"] <= hour < row["end"] for row in tables.get("downtime", [])
    )
    return (not shifts or any(_is_in_shift(hour, shift) for shift in shifts)) and not is_down


def _get_price(tables, hour):
    rows = tables.get("tariff", [])
    return sum(
        row["price"]
        for row in rows
        if _is_in_daily_period(hour, *(int(row[key].split(":")[0]) for key in ("start", "end")))
    )


def _get_setup_time(tables, previous_family, family):
    times = {(row.get("from"), row.get("to")): row["time"] for row in tables.get("setups", [])}
    default = 0 if previous_family in (None, family) else times.get((None, None), 0)
    return times.get((previous_family, family), default)


def _compute_hourly_power(tables, machine, activities):
    modes = {row["job"]: row for row in tables["operations"] if row["machine"] == machine["machine"]}
    families = {row["job"]: row.get("family") for row in tables["jobs"]}
    is_on_from_start = {"setting": "power_on", "value": "start"} in tables["settings"]
    powered_hours = range(0 if is_on_from_start else int(activities[0].start), int(activities[-1].end))
    power = {hour: machine["idle_power"] for hour in powered_hours if is_open(tables, machine["machine"], hour)}
    family = machine.get("initial_family")
    setup_time = 0
    for activity in activities:
        open_hours = [hour for hour in range(int(activity.start), int(activity.end)) if hour in power]
        if activity.kind == "setup":
            setup_time += len(open_hours)
        elif activity.kind == "service":
            assert len(open_hours) == machine["service_duration"]
            power |= dict.fromkeys(open_hours, machine["service_power"])
        else:
            assert len(open_hours) == modes[activity.job]["time"]
            assert setup_time == _get_setup_time(tables, family, families[activity.job])
            power |= dict.fromkeys(open_hours, modes[activity.job]["power"])
            family = families[activity.job]
            setup_time = 0
    return power


def compute_energy_and_cost(tables, schedule):
    """Return energy and cost. Assert that every activity spans exactly the open hours that it needs."""
    energy = cost = 0
    for machine in tables["machines"]:
        if activities := [activity for activity in schedule if activity.machine == machine["machine"]]:
            hourly_power = _compute_hourly_power(tables, machine, activities)
            energy += sum(hourly_power.values())
            cost += sum(power * _get_price(tables, hour) for hour, power in hourly_power.items())
    return energy, cost
