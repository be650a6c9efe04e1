"""Stored times are rounded, and no result depends on that."""

import datetime as dt

import pytest
from shops import read_dated_shop

import paretoshop
from paretoshop.model.schedule_table import tabulate_schedule
from paretoshop.planning.rounding import restore_exact_times

SHIFTS = [{"days": "Mon-Fri", "start": "08:00", "end": "16:00"}]


def build_shop(times):
    """At speed 0.7 the jobs fill Friday's shift exactly, and the last one is due when it ends."""
    due_dates = ["2027-01-08 15:00"] * (len(times) - 1) + ["2027-01-08 16:00"]
    jobs = [{"job": f"j{index}", "time": time, "due": due_dates[index]} for index, time in enumerate(times)]
    return read_dated_shop(jobs, [{"machine": "M", "speed": 0.7}], {"start": "2027-01-08 08:00"}, shifts=SHIFTS)


def round_to_second(time):
    return (time + dt.timedelta(seconds=0.5)).replace(microsecond=0)


@pytest.fixture(params=[(1.25, 1, 3.35), (1.1, 2.2, 2.3), (0.9, 0.6, 4.1), (1.3, 4.3)])
def shop(request):
    return build_shop(request.param)


@pytest.fixture(params=["schedules.csv", "results.xlsx", "seconds"])
def stored_schedule(request, shop, tmp_path):
    output_directory = paretoshop.write(paretoshop.plan(shop, evaluations=500), tmp_path / "plan")
    if request.param != "seconds":
        return paretoshop.read_schedule(output_directory / request.param, 1)
    schedule = paretoshop.read_schedule(output_directory, 1)
    return [
        activity._replace(start=round_to_second(activity.start), end=round_to_second(activity.end))
        for activity in schedule
    ]


def test_a_pinned_job_still_ends_with_the_shift(shop, stored_schedule):
    pins = [activity.job for activity in stored_schedule[1:]]
    (plan,) = paretoshop.replan(shop, stored_schedule, "2027-01-08 08:30", pins=pins, evaluations=500).plans
    assert (plan.values["makespan"], plan.values["late_jobs"], plan.moves) == (pytest.approx(8), 0, [])


def test_a_frozen_job_still_ends_with_the_shift_after_its_predecessor_left(shop, stored_schedule):
    last_activity = stored_schedule[-1]
    job = {"job": last_activity.job, "time": float(shop.routes.duration[-1]) * 0.7}
    next_shop = read_dated_shop([job], [{"machine": "M", "speed": 0.7}], {"start": "2027-01-08 08:00"}, shifts=SHIFTS)
    (plan,) = paretoshop.replan(next_shop, stored_schedule, "2027-01-08 15:00", freeze="1 h", evaluations=0).plans
    assert plan.values["makespan"] == pytest.approx(8)


def test_retiming_keeps_the_last_job_on_friday(shop, stored_schedule):
    edited = [stored_schedule[0]._replace(end=stored_schedule[0].start), *stored_schedule[1:]]
    assert paretoshop.retime(shop, edited)[-1].end == pytest.approx(8)


def test_exact_times_are_restored_across_machines():
    """Only the end of the last step is a round time, and each step is alone on its machine."""
    times = (1 / 7, 2 / 7, 3 / 7)
    operations = [
        {"job": "a", "step": step, "machine": "ABC"[step], "time": time, "wait": 1 / 11}
        for step, time in enumerate(times)
    ]
    shop = read_dated_shop([{"job": "a"}], [{"machine": name} for name in "ABC"], operations=operations)
    ends = [8 - 5 / 7 - 2 / 11, 8 - 3 / 7 - 1 / 11, 8]
    exact = [(end - time, end) for time, end in zip(times, ends, strict=True)]
    stored = [
        paretoshop.Activity("ABC"[step], "job", "a", step, *(round(time * 3.6e6) / 3.6e6 for time in interval))
        for step, interval in enumerate(exact)
    ]
    restored = restore_exact_times(shop, tabulate_schedule(stored).convert_dates(shop.clock)).times.tolist()
    assert restored == [pytest.approx(interval, abs=1e-10) for interval in exact]
