"""Orders that the earlier plan had finished, and that are still listed."""

import pickle

import pytest
from rescheduling_cases import ROUTED_PLAN, ROUTES, get_intervals, read_routed_shop, read_shop
from shops import read_dated_shop

import paretoshop
from paretoshop import Activity

JOBS = [
    {"job": name, "quantity": 4, "unit_time": 1, "due": f"2027-01-04 {4 * position:02}:00"}
    for position, name in enumerate("abcd", 1)
]


@pytest.fixture(params=["recorded", "unrecorded"])
def earlier(request):
    schedule = paretoshop.plan(read_dated_shop(JOBS), evaluations=100).plans[0].schedule
    return schedule if request.param == "recorded" else [Activity(*activity) for activity in schedule]


def replan_jobs(jobs, earlier, now=9, tables=None, **options):
    """Return the start and end of each job that is not finished by `now`."""
    shop = read_dated_shop(jobs, **tables or {})
    schedule = paretoshop.replan(shop, earlier, now, evaluations=2000, **options).plans[0].schedule
    assert paretoshop.check(shop, schedule).violations == []
    return {
        activity.job: (activity.start, activity.end)
        for activity in schedule
        if activity.kind == "job" and activity.end > now
    }


@pytest.mark.parametrize(
    ("jobs", "tables"),
    [
        (JOBS, {}),
        (JOBS[:3], {}),
        ([*JOBS[:2], JOBS[3]], {}),
        ([*JOBS[:3], JOBS[3] | {"quantity": 3}], {}),
        ([*JOBS, {"job": "rush", "time": 1}], {}),
        (JOBS, {"downtime": [{"start": "2027-01-04 13:00", "end": "2027-01-04 14:00"}]}),
    ],
)
def test_without_evidence_of_a_refresh_the_orders_are_named(jobs, tables, earlier):
    with pytest.raises(paretoshop.UnconfirmedProgressError, match="--still-listed") as raised:
        replan_jobs(jobs, earlier, tables=tables)
    assert raised.value.jobs == pickle.loads(pickle.dumps(raised.value)).jobs == ("a", "b")


@pytest.mark.parametrize(
    "jobs",
    [JOBS[1:], [JOBS[0] | {"done": "yes"}, *JOBS[1:]], [*JOBS[:2], JOBS[2] | {"quantity": 3}, JOBS[3]]],
    ids=["removed", "done", "quantity"],
)
def test_in_a_refreshed_export_a_listed_order_is_open(jobs, earlier):
    start, end = replan_jobs(jobs, earlier)["b"]
    assert start >= 9 and end - start == 4


@pytest.mark.parametrize(("still_listed", "expected"), [("open", "abcd"), ("finished", "cd")])
def test_still_listed_determines_the_status(still_listed, expected, earlier):
    assert sorted(replan_jobs(JOBS, earlier, still_listed=still_listed)) == list(expected)


def test_a_smaller_quantity_of_a_running_job_is_what_remains(earlier):
    assert replan_jobs([JOBS[2] | {"quantity": 1}, JOBS[3]], earlier, now=11)["c"] == (11, 12)


def test_unchanged_progress_is_no_evidence():
    jobs = [*JOBS[:3], JOBS[3] | {"done": 1}]
    schedule = paretoshop.plan(read_dated_shop(jobs), evaluations=100).plans[0].schedule
    with pytest.raises(paretoshop.UnconfirmedProgressError):
        replan_jobs(jobs, schedule)


def test_orders_stated_to_be_finished_are_not_queried_again(earlier):
    schedule = (
        paretoshop.replan(read_dated_shop(JOBS), earlier, 9, still_listed="finished", evaluations=0).plans[0].schedule
    )
    with pytest.raises(paretoshop.UnconfirmedProgressError) as raised:
        replan_jobs(JOBS, schedule, now=13)
    assert raised.value.jobs == ("c",)


def test_an_unknown_status_is_rejected(earlier):
    with pytest.raises(paretoshop.InputError, match="unknown still_listed 'done'"):
        replan_jobs(JOBS, earlier, still_listed="done")


def replan_routes(shop, now, earlier=None, **options):
    """Return the intervals of the re-plan of `ROUTED_PLAN`, which has job snapshots."""
    earlier = earlier or paretoshop.plan(read_routed_shop(), start=ROUTED_PLAN, evaluations=0).baseline.schedule
    result = paretoshop.replan(shop, earlier, now, objectives="makespan", evaluations=200, **options)
    assert paretoshop.check(shop, result.plans[0].schedule).violations == []
    return result.plans[0].schedule


def test_the_past_steps_of_an_unfinished_order_count_as_run():
    assert get_intervals(replan_routes(read_routed_shop(), 7)) == get_intervals(ROUTED_PLAN)


def test_a_routed_order_is_queried_once_it_was_to_be_complete():
    with pytest.raises(paretoshop.UnconfirmedProgressError) as raised:
        replan_routes(read_routed_shop(), 11)
    assert raised.value.jobs == ("a",)


def test_an_order_that_is_curing_after_its_last_step_is_not_queried():
    assert get_intervals(replan_routes(read_routed_shop({"a:2": {"wait": 2}}), 11))["a:2"] == (6, 10)


def test_an_open_routed_order_runs_again_without_undoing_the_others():
    intervals = get_intervals(replan_routes(read_routed_shop(), 11, still_listed="open"))
    assert intervals == {"b:1": (0, 3), "b:2": (4, 12), "a:1": (12, 16), "a:2": (18, 22)}


@pytest.mark.parametrize("finished_step", [{"done": "yes"}, None])
def test_in_an_export_that_reports_finished_steps_an_unmarked_one_is_open(finished_step):
    intervals = get_intervals(replan_routes(read_routed_shop({"a:1": finished_step}), 5))
    assert (intervals["a:1"], intervals["b:1"][0] >= 5) == ((0, 4), True)


@pytest.mark.parametrize("other_jobs", [ROUTES[2:], []], ids=["routed", "one step left"])
def test_the_wait_of_a_step_that_is_no_longer_listed_holds_in_every_later_replan(other_jobs):
    routes = [ROUTES[0] | {"wait": 20}, ROUTES[1]]
    schedule = paretoshop.plan(read_shop(routes + other_jobs), objectives="makespan", evaluations=200).plans[0].schedule
    for now in (5, 6):
        schedule = replan_routes(read_shop(routes[1:] + other_jobs), now, schedule, still_listed="finished")
        assert get_intervals(schedule)["a:2"] == (24, 28)
