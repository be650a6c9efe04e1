import pytest
from shops import read_dated_shop, read_tables
from validation.sample_schedules import create_job, create_maintenance

import paretoshop
from paretoshop import Activity

WEEK = 7 * 24
ONE_HOUR_A_WEEK = [{"days": "Mon", "start": "08:00", "end": "09:00"}]
END_AFTER_200_SHIFTS = 199 * WEEK + 9


@pytest.fixture
def sparse_shop():
    return read_dated_shop([{"job": "a", "time": 200}], shifts=ONE_HOUR_A_WEEK)


def test_a_blank_end_follows_sparse_shifts_far_beyond_the_schedule(sparse_shop):
    validation = paretoshop.check(sparse_shop, [create_job("a", 8, None, "M")])
    assert validation.violations == []
    assert validation.schedule[0].end == END_AFTER_200_SHIFTS


def test_a_short_end_is_reported_with_the_end_on_sparse_shifts(sparse_shop):
    (violation,) = paretoshop.check(sparse_shop, [create_job("a", 8, 9, "M")]).violations
    assert violation.endswith(f"but takes 200 hours, until {sparse_shop.clock.format_time(END_AFTER_200_SHIFTS)}")


def test_maintenance_earliness_follows_sparse_shifts_far_beyond_the_schedule():
    machine = {"machine": "M", "service_every": 50 * WEEK, "service_window": 2, "service_duration": 1}
    shop = read_dated_shop([{"job": "a", "time": 1}], [machine], shifts=ONE_HOUR_A_WEEK)
    schedule = [create_maintenance(8, 9, "M"), create_job("a", WEEK + 8, WEEK + 9, "M")]
    assert paretoshop.check(shop, schedule).objectives["service_deviation"] == 50


def test_a_blank_end_may_be_time_0():
    shop = read_tables({"machines": [{"machine": "A"}], "jobs": [{"job": "a", "time": 4}]})
    schedule = [Activity("", "now", "", None, 0, 0), create_job("a", -4, None)]
    assert paretoshop.check(shop, schedule).schedule[-1].end == 0


def test_a_breakdown_pauses_a_job_and_its_power_but_not_a_service():
    machine = {"machine": "A", "power": 5, "idle_power": 1, "service_every": 6, "service_window": 3}
    shop = read_tables({"machines": [machine | {"service_duration": 2}], "jobs": [{"job": "a", "time": 4}]})
    breakdowns = [Activity("A", "breakdown", "", None, start, end) for start, end in ((1, 4), (8, 12))]
    validation = paretoshop.check(shop, [create_job("a", 0, 7), create_maintenance(7, 9), *breakdowns])
    assert (validation.violations, validation.objectives["energy"]) == ([], 4 * 5 + 2 * 1)


def test_the_running_basis_counts_no_time_in_which_work_pauses_for_a_resource():
    machine = {"machine": "M", "service_every": 3, "service_window": 2, "service_duration": 1}
    shop = read_dated_shop(
        [{"job": "a", "time": 4, "requires": "Ann"}],
        [machine | {"service_basis": "running"}],
        secondary_resources=[{"resource": "Ann", "start": "00:00", "end": "02:00"}],
    )
    validation = paretoshop.check(shop, [create_job("a", 0, 26, "M"), create_maintenance(26, 27, "M")])
    assert validation.maintenance_windows == {("M", 26): (25, 0)}
