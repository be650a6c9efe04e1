import pytest
from shops import read_tables
from validation.sample_schedules import create_now_entry, create_step

import paretoshop

CUT = create_step("a", 10, "A", 3, 6)  # released at 2, and 1 from IN
WELD = create_step("a", 20, "B", 12, 14)  # after a wait of 4 and a transport of 2
ASSEMBLE = create_step("b", 1, "A", 19, 20)  # a is complete at 14 + 1 + 3


def build_shop(cut=None, weld=None):
    return read_tables(
        {
            "machines": [{"machine": "A"}, {"machine": "B"}],
            "jobs": [{"job": "a", "release": 2, "due": 15, "weight": 2}, {"job": "b", "after": "a"}],
            "operations": [
                {"job": "a", "step": 10, "machine": "A", "time": 3, "wait": 4} | (cut or {}),
                {"job": "a", "step": 20, "machine": "B", "time": 2, "wait": 1} | (weld or {}),
                {"job": "b", "machine": "A", "time": 1},
            ],
            "transport": [
                {"from": "IN", "to": "A", "time": 1},
                {"from": "A", "to": "B", "time": 2},
                {"from": "B", "to": "OUT", "time": 3},
            ],
        }
    )


def list_violations(*schedule, **cells):
    return paretoshop.check(build_shop(**cells), list(schedule)).violations


def shift(activity, offset):
    return activity._replace(start=activity.start + offset, end=activity.end + offset)


def test_the_earliest_schedule_is_valid():
    assert list_violations(CUT, WELD, ASSEMBLE) == []


def test_completions_include_the_last_wait_and_the_transport_to_the_exit():
    objectives = paretoshop.check(build_shop(), [CUT, WELD, ASSEMBLE]).objectives
    expected = {"tardiness": 2 * 3, "late_jobs": 1, "flowtime": 2 * 16 + 20, "makespan": 20}
    assert {name: objectives[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ([CUT, ASSEMBLE], "step 20 of job 'a' is not scheduled"),
        ([ASSEMBLE], "job 'a' is not scheduled"),
        ([CUT, WELD, shift(WELD, -10), ASSEMBLE], "step 20 of job 'a' is scheduled 2 times"),
        ([CUT, WELD, create_step("a", 30, "B", 14, 15), ASSEMBLE], "job 'a' has no step 30"),
        (
            [CUT, WELD, create_step("a", None, "B", 14, 16), ASSEMBLE],
            "job 'a' has no step left that 'B' can run at 14; fill in the step",
        ),
        (
            [shift(CUT, -1), WELD, ASSEMBLE],
            "A at 2: step 10 of job 'a' starts before it arrives at 3: "
            "its release is at 2, and transport from IN takes 1",
        ),
        ([shift(CUT, -2), WELD, ASSEMBLE], "A at 1: step 10 of job 'a' starts before its release at 2"),
        (
            [CUT, shift(WELD, -1), ASSEMBLE],
            "B at 11: step 20 of job 'a' starts before it is ready at 12: "
            "step 10 ends on A at 6, then its wait takes 4, then transport takes 2",
        ),
        (
            [CUT, WELD, shift(ASSEMBLE, -1)],
            "A at 18: job 'b' starts before it is ready at 19: "
            "it comes after job 'a', which is complete at 18, and transport from IN takes 1",
        ),
    ],
)
def test_each_violation_names_its_step_and_cause(schedule, expected):
    assert list_violations(*schedule) == [expected]


def test_blank_steps_and_ends_are_filled_in():
    schedule = [activity._replace(step=None, end=None) for activity in (CUT, WELD)]
    validation = paretoshop.check(build_shop(), [*schedule, ASSEMBLE])
    assert (validation.violations, validation.schedule) == ([], [CUT, ASSEMBLE, WELD])


def test_history_is_not_checked():
    assert list_violations(create_now_entry(15), shift(CUT, 5), WELD, ASSEMBLE) == []


@pytest.mark.parametrize(
    ("now", "schedule"), [(7, [CUT, shift(WELD, -1), ASSEMBLE]), (15, [CUT, WELD, shift(ASSEMBLE, -1)])]
)
def test_history_delays_the_steps_after_now(now, schedule):
    (violation,) = list_violations(create_now_entry(now), *schedule)
    assert "starts before it is ready" in violation


def test_a_step_cannot_be_planned_after_its_successor_has_started():
    assert list_violations(create_now_entry(13), shift(CUT, 10), WELD, ASSEMBLE) == [
        "A at 13: step 10 of job 'a' is planned after step 20 of job 'a' has started"
    ]


def test_a_job_with_history_in_an_unlisted_step_does_not_come_from_the_entry():
    unlisted = create_step("a", 5, "A", 1, 2)
    assert list_violations(create_now_entry(2), unlisted, shift(CUT, -1), WELD, ASSEMBLE) == []


def test_no_wait_or_transport_follows_a_step_that_is_reported_done():
    assert list_violations(shift(WELD, -10), ASSEMBLE, cut={"done": "yes"}) == []


def test_a_step_before_one_that_is_reported_done_is_done():
    assert list_violations(CUT, ASSEMBLE, weld={"done": "yes"}) == ["step 10 of job 'a' is done already"]


def test_history_does_not_finish_a_step_that_is_reported_unfinished():
    schedule = [create_now_entry(7), CUT, WELD, ASSEMBLE]
    assert list_violations(*schedule, cut={"done": "50%"}) == ["step 10 of job 'a' is not scheduled"]


def test_a_pin_applies_to_its_own_step():
    assert list_violations(CUT, WELD, ASSEMBLE, weld={"pinned_start": 13}) == [
        "B at 12: step 20 of job 'a' is pinned to start at 13"
    ]
