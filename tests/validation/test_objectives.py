import pytest
from validation.sample_schedules import OVERDUE_SCHEDULE, VALID_SCHEDULE, build_shop

import paretoshop


@pytest.mark.parametrize(("power_on", "energy"), [("first", 55), ("start", 57)])
def test_objectives_equal_the_manually_computed_values(power_on, energy):
    expected = {"tardiness": 5, "job_tardiness": 2, "service_deviation": 3, "late_jobs": 1, "makespan": 16}
    assert paretoshop.check(build_shop(power_on=power_on), VALID_SCHEDULE[::-1]).objectives == expected | {
        "energy": energy,
        "flowtime": 2 * 6 + 16,
        "setup_time": 0,
        "peak_power": 5,
    }


def test_overdue_soft_maintenance_is_charged_its_weighted_lateness():
    assert paretoshop.check(build_shop("soft"), OVERDUE_SCHEDULE).objectives["service_deviation"] == 3 * 8
