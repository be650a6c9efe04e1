import pytest
from shops import read_tables
from validation.sample_schedules import create_step

from paretoshop.planning.activity_rows import convert_to_rows, convert_to_schedule
from paretoshop.planning.row_loads import compute_power, compute_resource_use

SCHEDULE = [
    create_step("a", 1, "A", 0, 1, "Ben", "setup"),
    create_step("a", 1, "A", 1, 4, "Ann*0.5"),
    create_step("a", 2, "A", 5, 7, "Ann"),
]


@pytest.fixture
def shop():
    """Ann meets the requirement of all modes of step 2 but the first. Only the duration tells the others apart."""
    modes = [(1, 3, "Ann*0.5"), (2, 2, "Ben"), (2, 4, "Ann|Ben"), (2, 2, "Ann")]
    return read_tables(
        {
            "machines": [{"machine": "A", "power": 5, "idle_power": 1, "initial_family": "x", "setup_requires": "Ben"}],
            "jobs": [{"job": "a", "family": "y"}],
            "operations": [{"job": "a", "step": step, "time": time, "requires": terms} for step, time, terms in modes],
            "setups": [{"time": 1}],
            "secondary_resources": [{"resource": "Ann"}, {"resource": "Ben"}],
        }
    )


def test_rows_have_the_mode_that_fits_uses_and_duration(shop):
    assert convert_to_rows(shop, SCHEDULE, {})[["operation", "mode"]].tolist() == [(0, 0), (0, 0), (1, 3)]


def test_a_schedule_survives_the_conversion_to_rows(shop):
    assert convert_to_schedule(shop, convert_to_rows(shop, SCHEDULE, {})) == SCHEDULE


def test_blank_steps_follow_the_order_of_starts(shop):
    blank = [activity._replace(step=None) for activity in reversed(SCHEDULE)]
    assert convert_to_schedule(shop, convert_to_rows(shop, blank, {})) == SCHEDULE


def test_rows_give_the_power_over_time(shop):
    power = compute_power(shop, convert_to_rows(shop, SCHEDULE, {}))
    assert list(zip(*power, strict=True)) == [(0, 1), (1, 5), (4, 1), (5, 5), (7, 0)]


def test_rows_give_the_resource_use_over_time(shop):
    use = compute_resource_use(shop, convert_to_rows(shop, SCHEDULE, {}), since=2)[0]
    assert list(zip(*use, strict=True)) == [(2, 0.5), (4, 0), (5, 1), (7, 0)]
