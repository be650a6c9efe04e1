import pytest
from shops import read_dated_shop, read_tables
from validation.sample_schedules import (
    EARLY_MAINTENANCE,
    FIRST_JOB,
    OVERDUE_SCHEDULE,
    SECOND_JOB,
    VALID_SCHEDULE,
    build_shop,
    create_job,
    create_maintenance,
)

import paretoshop
from paretoshop import Activity
from paretoshop.validation.constraints import CONSTRAINTS, Violation

WITHOUT_SECOND_JOB = [FIRST_JOB, EARLY_MAINTENANCE]


def test_a_valid_schedule_has_no_violations_in_any_order():
    assert paretoshop.check(build_shop(), VALID_SCHEDULE[::-1]).valid


@pytest.mark.parametrize(
    ("constraint", "schedule", "expected"),
    [
        ("completeness", WITHOUT_SECOND_JOB, "job '2' is not scheduled"),
        ("completeness", [*VALID_SCHEDULE, create_job("2", 16, 21)], "job '2' is scheduled 2 times"),
        ("completeness", [*VALID_SCHEDULE, create_job("9", 16, 17)], "job '9' is not in the shop"),
        ("completeness", [*WITHOUT_SECOND_JOB, create_job("2", 0, 5, "Z")], "machine 'Z' is not in the shop"),
        (
            "overlap",
            [*WITHOUT_SECOND_JOB, create_job("2", 10, 15)],
            "A at 10: job '2' starts before a service ends at 11",
        ),
        ("durations", [*WITHOUT_SECOND_JOB, create_job("2", 0, 5, "B")], "B at 0: job '2' cannot run on this machine"),
        ("durations", [*WITHOUT_SECOND_JOB, create_job("2", 11, 15)], "A at 11: job '2' lasts 4, but takes 5"),
        ("durations", [*WITHOUT_SECOND_JOB, create_job("2", 12, 11)], "A at 12: job '2' ends before it starts"),
        ("durations", [FIRST_JOB, create_maintenance(9, 10), SECOND_JOB], "A at 9: a service lasts 1, but takes 2"),
        (
            "durations",
            [*VALID_SCHEDULE, create_maintenance(0, 2, "B")],
            "B at 0: a service is on a machine that has no services",
        ),
        (
            "releases",
            [create_job("1", 1, 7), EARLY_MAINTENANCE, SECOND_JOB],
            "A at 1: job '1' starts before its release at 2",
        ),
        ("maintenance", [FIRST_JOB, create_job("2", 8, 13)], "A: the service whose window opens at 10 is missing"),
        ("maintenance", OVERDUE_SCHEDULE, "A at 15: job '2' starts after an unserved window closed at 14"),
        ("setups", [*VALID_SCHEDULE, Activity("A", "setup", "2", 1, 16, 17)], "A: the last setup leads to no job"),
    ],
)
def test_each_violation_is_reported_by_its_constraint_alone(constraint, schedule, expected, monkeypatch):
    assert paretoshop.check(build_shop(), schedule).violations == [expected]
    monkeypatch.setitem(CONSTRAINTS, constraint, lambda timeline: iter(()))
    assert paretoshop.check(build_shop(), schedule).violations == []


@pytest.mark.parametrize(
    ("shop_options", "expected"),
    [
        ({"horizon": 15}, "A at 11: job '2' ends at 16, past the horizon at 15"),
        ({"second_job": {"pinned_start": 12}}, "A at 11: job '2' is pinned to start at 12"),
        ({"second_job": {"machine": "", "pinned_machine": "B"}}, "A at 11: job '2' is pinned to 'B'"),
        ({"rule": "strict"}, "A at 9: a service is strict, but misses its window from 10 to 14 by 1"),
    ],
)
def test_a_stricter_shop_invalidates_the_schedule(shop_options, expected):
    assert paretoshop.check(build_shop(**shop_options), VALID_SCHEDULE).violations == [expected]


def test_a_missing_setup_is_a_violation():
    jobs = [{"job": name, "family": name, "time": 1} for name in "ab"]
    shop = read_tables({"machines": [{"machine": "A"}], "jobs": jobs, "setups": [{"time": 3}]})
    violations = paretoshop.check(shop, [create_job("a", 0, 1), create_job("b", 1, 2)]).violations
    assert violations == ["A at 1: job 'b' needs a setup of 3, but has 0"]


def test_the_soft_rule_allows_overdue_maintenance():
    assert paretoshop.check(build_shop("soft"), OVERDUE_SCHEDULE).valid


def test_violations_are_sorted_by_activity_rather_than_by_constraint():
    schedule = [create_job("1", 1, 7), create_job("9", 6, 11)]
    assert paretoshop.check(build_shop(), schedule).violations == [
        "job '2' is not scheduled",
        "job '9' is not in the shop",
        "A at 1: job '1' starts before its release at 2",
        "A at 6: job '9' starts before job '1' ends at 7",
        "A: the service whose window opens at 10 is missing",
    ]


def test_an_added_constraint_sees_the_whole_timeline(monkeypatch):
    def check_machine_count(timeline):
        yield Violation(f"{len(timeline.machines)} machine is used")

    monkeypatch.setitem(CONSTRAINTS, "machine_count", check_machine_count)
    assert paretoshop.check(build_shop(), VALID_SCHEDULE).violations == ["1 machine is used"]


@pytest.mark.parametrize(("start_year", "duration"), [(101, 1), (0, 6000)], ids=["late start", "long duration"])
def test_an_activity_past_the_maximum_calendar_extent_is_a_violation(start_year, duration):
    shop = read_dated_shop([{"job": "a", "time": duration}], shifts=[{"days": "Mon", "start": "08:00", "end": "09:00"}])
    (violation,) = paretoshop.check(shop, [create_job("a", start_year * 365.25 * 24, None, "M")]).violations
    assert violation.endswith("ends more than 100 years after the start, past the extent of calendars")
