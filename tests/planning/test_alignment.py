"""Where time 0 of a plan lies, and that later commands recover it."""

import datetime as dt
import json
import pickle

import pytest
from shops import read_dated_shop, read_tables

import paretoshop
from paretoshop import Activity

NOW = dt.datetime(2021, 6, 7, 6, 20)
MACHINE = {"machine": "M", "power": 5, "idle_power": 1, "service_every": 9, "service_window": 2, "service_duration": 1}
JOBS = [
    {"job": "old", "release": "2021-01-04 08:00", "due": "2021-06-07 12:20", "time": 8},
    {"job": "blank", "due": "2021-06-08 12:00", "time": 5},
    {"job": "later", "release": "2021-06-08 06:00", "due": "2021-06-08 09:00", "time": 4},
]


def read_shop(jobs=JOBS, settings=None, **tables):
    values = {"time_unit": "hours", "power_on": "start"} | (settings or {})
    rows = [{"setting": name, "value": value} for name, value in values.items()]
    return read_tables({"machines": [MACHINE], "jobs": jobs, "settings": rows} | tables)


def get_starts(shop, schedule):
    return {activity.job: shop.clock.date(activity.start) for activity in schedule if activity.kind == "job"}


def make_plan(shop, **options):
    return paretoshop.plan(shop, **{"objectives": "tardiness,makespan", "evaluations": 3000} | options)


def test_a_plan_starts_at_the_current_time_by_default():
    shop = read_shop(JOBS[:1])
    before = dt.datetime.now()
    start = get_starts(shop, make_plan(shop).plans[0].schedule)["old"]
    assert before <= start <= dt.datetime.now() + dt.timedelta(minutes=1)


def test_the_current_time_is_taken_in_the_time_zone_of_the_plant():
    shop = read_shop(JOBS[:1], {"timezone": "Pacific/Kiritimati"})
    before = dt.datetime.now(dt.UTC)
    start = get_starts(shop, make_plan(shop).plans[0].schedule)["old"]
    assert before <= start <= dt.datetime.now(dt.UTC) + dt.timedelta(minutes=1)


def test_now_gives_the_same_front_as_the_setting_start():
    tables = {
        "downtime": [{"start": "2021-06-07 10:00", "end": "2021-06-07 11:00"}],
        "tariff": [
            {"start": "2021-01-01 00:00", "end": "2021-06-07 18:00", "price": 3},
            {"start": "2021-06-07 18:00", "end": "2021-07-01 00:00", "price": 1},
        ],
    }
    moved = make_plan(read_shop(**tables), now=NOW)
    stated = make_plan(read_shop(settings={"start": NOW.isoformat()}, **tables))
    assert [pytest.approx(plan.values) for plan in moved.plans] == [plan.values for plan in stated.plans]


def test_a_plan_starts_at_the_earliest_release_if_all_are_later():
    assert make_plan(read_shop(JOBS[2:]), now=NOW).plans[0].values["makespan"] == 4


def test_a_blank_release_is_ready_now_although_other_releases_are_later():
    shop = read_shop(JOBS[1:])
    assert get_starts(shop, make_plan(shop, now=NOW).plans[0].schedule)["blank"] == NOW


def test_now_after_a_stated_start_does_not_defer_maintenance():
    shop = read_dated_shop([{"job": "a", "time": 1}], [MACHINE])
    (plan,) = make_plan(shop, now="2027-01-04 12:00").plans
    assert [(activity.kind, activity.start) for activity in plan.schedule] == [("service", 12), ("job", 13)]
    assert paretoshop.check(shop, plan.schedule).objectives == plan.values


def test_now_before_a_stated_start_has_no_effect():
    assert make_plan(read_dated_shop([{"job": "a", "time": 1}]), now="2027-01-01 12:00").plans[0].schedule[0].start == 0


def test_now_is_rejected_without_dates():
    with pytest.raises(paretoshop.InputError, match="now needs a shop with dates"):
        make_plan(paretoshop.random_order_book(3, 1), now=5)


def test_a_horizon_before_now_is_named():
    with pytest.raises(paretoshop.InputError, match=r"the horizon, .* is not after the start of the plan"):
        make_plan(read_shop(settings={"horizon": "2021-05-01"}), now=NOW)


@pytest.fixture(scope="module", params=["memory", "edited", "pickle", "", "schedules.csv", "results.xlsx", "handout"])
def stored_plan(request, tmp_path_factory):
    """A shop, a plan's schedule after a round trip, and that plan's objective values."""
    shop = read_shop()
    result = make_plan(shop, now=NOW)
    plan = result.plans[0]
    directory = tmp_path_factory.mktemp("stored")
    if request.param == "memory":
        schedule = plan.schedule
    elif request.param == "edited":
        schedule = [activity._replace(end=None) for activity in reversed(plan.schedule)]
    elif request.param == "pickle":
        schedule = pickle.loads(pickle.dumps(plan.schedule))
    elif request.param == "handout":
        paretoshop.write_handout(shop, plan.schedule, directory / "week.xlsx")
        schedule = paretoshop.read_schedule(directory / "week.xlsx")
    else:
        schedule = paretoshop.read_schedule(paretoshop.write(result, directory / "plan") / request.param, 1)
    return shop, schedule, plan.values


def test_check_recovers_the_origin(stored_plan):
    shop, schedule, expected = stored_plan
    validation = paretoshop.check(shop, schedule)
    assert (validation.violations, validation.objectives) == ([], pytest.approx(expected))


def test_retime_recovers_the_origin(stored_plan):
    shop, schedule, expected = stored_plan
    validation = paretoshop.check(shop, paretoshop.retime(shop, schedule))
    assert (validation.violations, validation.objectives) == ([], pytest.approx(expected))


def test_a_warm_start_recovers_the_origin(stored_plan):
    shop, schedule, expected = stored_plan
    assert make_plan(shop, start=schedule, evaluations=0).plans[0].values == pytest.approx(expected)


def test_replan_recovers_the_origin_and_the_objectives(stored_plan):
    shop, schedule, expected = stored_plan
    result = paretoshop.replan(shop, schedule, NOW, evaluations=0)
    assert result.objectives == ("tardiness", "makespan")
    assert result.baseline.values == pytest.approx(expected | {"moved": 0})


def test_a_numeric_schedule_keeps_its_dates_when_the_earliest_release_changes():
    shop = read_shop()
    next_shop = read_shop(JOBS[1:])
    schedule = make_plan(shop, now=NOW).plans[0].schedule
    replanned = paretoshop.replan(next_shop, schedule, "2021-06-07 14:20", evaluations=0).baseline
    assert get_starts(next_shop, replanned.schedule) == get_starts(shop, schedule)
    assert paretoshop.check(next_shop, replanned.schedule).violations == []


def test_late_jobs_are_on_the_clock_of_the_input_shop():
    shop = read_shop(JOBS[:1])
    (late_job,) = make_plan(shop, now=NOW).plans[0].late_jobs()
    assert (shop.clock.date(late_job.end), late_job.late_by) == (dt.datetime(2021, 6, 7, 14, 20), 2)


def test_the_start_time_is_recorded(tmp_path):
    shop = read_shop()
    output_directory = paretoshop.write(make_plan(shop, now=NOW), tmp_path / "plan", report=False)
    record = json.loads((output_directory / "run.json").read_text())
    assert (record["start_time"], record["input_digest"]) == (NOW.isoformat(), shop.digest())
    assert "from Mon 2021-06-07 06:20;" in record["reading"]


def test_a_result_of_the_previous_release_keeps_its_start(tmp_path):
    reading = "Times are in hours from Mon 2021-01-04 08:00 (the earliest release); dates are year first."
    (tmp_path / "run.json").write_text(json.dumps({"command": "plan", "settings": {}, "reading": reading}))
    (tmp_path / "schedules.csv").write_text("machine,job,start,end\nM,old,2021-01-04T09:00,2021-01-04T17:00\n")
    shop = read_shop([JOBS[0] | {"release": "2021-01-04 09:00"}])
    assert paretoshop.check(shop, paretoshop.read_schedule(tmp_path)).objectives["makespan"] == 9


def test_a_schedule_from_another_tool_may_start_a_blank_release_first():
    shop = read_tables({"machines": [{"machine": "M"}], "jobs": [job | {"time": "1 h"} for job in JOBS[1:]]})
    starts = {"blank": NOW, "later": dt.datetime(2021, 6, 8, 6)}
    assert paretoshop.check(shop, [Activity("M", "job", job, 1, start, None) for job, start in starts.items()]).valid
