import pytest
from shops import create_settings, read_tables
from validation.sample_schedules import create_now_entry, create_step

import paretoshop

MOULD = [{"resource": "Mould"}]
WELDERS = [{"resource": name, "group": "Welders"} for name in ("Ann", "Ben")]
SPLIT_SHIFT = [{"start": "00:00", "end": "02:00"}, {"start": "06:00", "end": "12:00"}]
PART_TIME_OPERATOR = [{"resource": "Ann", **hours} for hours in SPLIT_SHIFT]


def build_shop(requires="", resources=(), job=None, settings=None, **tables):
    """Jobs a and b take 4 hours each, on machine A or B."""
    tables = {
        "machines": [{"machine": name, "power": 5, "idle_power": 1} for name in "AB"],
        "jobs": [{"job": name, "time": 4, "requires": requires} | (job or {}) for name in "ab"],
        "settings": create_settings(time_unit="hours", **settings or {}),
    } | tables
    return read_tables(tables | ({"secondary_resources": list(resources)} if resources else {}))


def create_schedule(uses, first=(0, 4), second=(8, 12)):
    return [create_step("a", 1, "A", *first, uses), create_step("b", 1, "B", *second, uses)]


def list_violations(shop, schedule):
    return paretoshop.check(shop, schedule).violations


@pytest.mark.parametrize(
    ("uses", "problem"),
    [
        ("", "needs a member of 'Welders' and 0.5 of 'Mould', but uses none"),
        ("Ann + Mould", "needs a member of 'Welders' and 0.5 of 'Mould', but uses 'Ann + Mould'"),
        ("Ann + Ben + Mould*0.5", "needs a member of 'Welders' and 0.5 of 'Mould', but uses 'Ann + Ben + Mould*0.5'"),
        ("Eve + Mould*0.5", "uses 'Eve', which is not a resource of the shop"),
        (None, "needs a member of 'Welders'; name the choice in the column uses"),
    ],
)
def test_uses_that_differ_from_the_requirement_are_reported(uses, problem):
    schedule = [create_step("a", 1, "A", 0, 4, "Mould*0.5 + Ben"), create_step("b", 1, "B", 4, 8, uses)]
    assert list_violations(build_shop("Welders + Mould*0.5", MOULD + WELDERS), schedule) == [
        f"B at 4: job 'b' {problem}"
    ]


@pytest.mark.parametrize("uses", ["Mould", None])
def test_an_overload_names_its_interval_and_its_jobs(uses):
    assert list_violations(build_shop("Mould", MOULD), create_schedule(uses, second=(3, 7))) == [
        "resource 'Mould' is over its capacity from 3 to 4, with 2 in use and 1 available: job 'a' on A, job 'b' on B"
    ]


@pytest.mark.parametrize(("uses", "second"), [("Mould", (4, 8)), ("Mould", (4 - 1e-8, 8)), ("Mould*0.5", (0, 4))])
def test_use_up_to_the_capacity_is_valid(uses, second):
    assert list_violations(build_shop(uses, MOULD), create_schedule(uses, second=second)) == []


def test_an_overload_before_now_is_not_reported():
    schedule = [create_now_entry(4), *create_schedule("Mould", second=(3, 7))]
    assert list_violations(build_shop("Mould", MOULD), schedule) == []


def test_a_resource_without_working_hours_is_held_over_a_break():
    shop = build_shop("Mould", MOULD, downtime=[{"machine": "A", "start": 2, "end": 6}])
    (violation,) = list_violations(shop, create_schedule("Mould", (0, 8), (2, 6)))
    assert "over its capacity from 2 to 6" in violation


def test_a_resource_with_working_hours_is_released_over_a_break():
    operator = [{"resource": "Ann", "start": "00:00", "end": "12:00"}]
    shop = build_shop("Ann", operator, downtime=[{"machine": "A", "start": 2, "end": 6}])
    assert list_violations(shop, create_schedule("Ann", (0, 8), (2, 6))) == []


def test_a_resource_has_no_capacity_during_its_downtime():
    shop = build_shop("Mould", MOULD, downtime=[{"machine": "Mould", "start": 9, "end": 10}])
    assert list_violations(shop, create_schedule("Mould")) == [
        "resource 'Mould' is over its capacity from 9 to 10, with 1 in use and 0 available: job 'b' on B"
    ]


def test_work_pauses_outside_the_working_hours_of_its_resource():
    assert list_violations(build_shop("Ann", PART_TIME_OPERATOR), create_schedule("Ann")) == [
        "A at 0: job 'a' lasts 2 hours, but takes 4 hours in which its machine and resources are open, until 8"
    ]


def test_a_machine_draws_idle_power_while_work_pauses_for_a_resource():
    validation = paretoshop.check(build_shop("Ann", PART_TIME_OPERATOR), create_schedule("Ann", (0, 8)))
    assert (validation.violations, validation.objectives["energy"]) == ([], 2 * 4 * 5 + 4 * 1)


def test_a_step_that_is_not_splittable_cannot_pause_for_a_resource():
    shop = build_shop("Ann", PART_TIME_OPERATOR, job={"splittable": "no"})
    assert list_violations(shop, create_schedule("Ann", (0, 8))) == [
        "A at 0: job 'a' is not splittable, but must pause at 2"
    ]


def test_a_machine_and_a_resource_without_common_hours_are_reported():
    shop = build_shop("Ann", PART_TIME_OPERATOR, shifts=[{"machine": "A", "start": "14:00", "end": "22:00"}])
    (violation,) = list_violations(shop, create_schedule("Ann", (14, 18)))
    assert violation.endswith("its machine and resources are never open together for that long")


def test_two_setups_at_once_overload_one_setter():
    machines = [{"machine": name, "initial_family": "x", "setup_requires": "Setter"} for name in "AB"]
    shop = build_shop("", [{"resource": "Setter"}], {"family": "y"}, machines=machines, setups=[{"time": 2}])
    setups = [create_step("a", 1, "A", 0, 2, "Setter", "setup"), create_step("b", 1, "B", 1, 3, "Setter", "setup")]
    validation = paretoshop.check(shop, setups + create_schedule("", (2, 6)))
    assert validation.objectives["setup_time"] == 4
    assert validation.violations == [
        "resource 'Setter' is over its capacity from 1 to 2, with 2 in use and 1 available: a setup on A, a setup on B"
    ]


def test_power_over_the_limit_names_its_interval_and_its_jobs():
    assert list_violations(build_shop(settings={"power_limit": 9}), create_schedule(None, second=(3, 7))) == [
        "power is over the power_limit of 9 from 3 to 4, and reaches 10: job 'a' on A, job 'b' on B"
    ]


@pytest.mark.parametrize(("power_on", "expected"), [("first", 5), ("start", 6)])
def test_peak_power_includes_idle_machines_that_are_on(power_on, expected):
    validation = paretoshop.check(build_shop(settings={"power_on": power_on}), create_schedule(None))
    assert validation.objectives["peak_power"] == expected


def test_peak_power_counts_from_now():
    schedule = [create_now_entry(4), *create_schedule(None, second=(3, 7))]
    validation = paretoshop.check(build_shop(settings={"power_limit": 9}), schedule)
    assert (validation.violations, validation.objectives["peak_power"]) == ([], 5)
