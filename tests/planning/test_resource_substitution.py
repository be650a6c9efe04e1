import pytest
from rescheduling_cases import create_downtime, create_job, read_shop

from paretoshop import Activity
from paretoshop.planning.rescheduling_state import create_rescheduling_state

HOURS = {"start": "00:00", "end": "20:00"}
EARLIER = [create_job("A", "a", 0, 6, "Ann")]


def get_fixed_activities(downtime_start, earlier=EARLIER, hours=HOURS, done=None):
    """Return the job, start, end and resources of what is under way at 4, with Ann absent until 12."""
    operations = [
        {"job": "a", "machine": "A", "time": 6, "requires": "Ann|Ben", "done": done},
        {"job": "b", "machine": "B", "time": 6, "requires": "Ben"},
    ]
    resources = [{"resource": name, **hours} for name in ("Ann", "Ben")]
    shop = read_shop(operations, secondary_resources=resources, downtime=create_downtime("Ann", downtime_start, 12))
    state = create_rescheduling_state(shop, earlier, 4)
    return [(activity.job, activity.start, activity.end, activity.uses) for activity in state.fixed_activities]


@pytest.mark.parametrize("hours", [HOURS, {}])
def test_a_free_operator_continues_the_work_of_an_absent_one(hours):
    assert get_fixed_activities(4, hours=hours) == [("a", 0, 6, "Ben")]


@pytest.mark.parametrize("hours", [HOURS, {}])
def test_the_time_without_an_operator_does_not_count_as_work(hours):
    assert get_fixed_activities(3, hours=hours) == [("a", 1, 7, "Ben")]


def test_with_reported_progress_the_start_stays():
    assert get_fixed_activities(3, done="50%") == [("a", 0, 7, "Ben")]


def test_work_pauses_if_the_other_operator_is_busy():
    earlier = [*EARLIER, create_job("B", "b", 1, 7, "Ben")]
    assert get_fixed_activities(4, earlier) == [("a", 0, 14, "Ann"), ("b", 1, 7, "Ben")]


def test_running_work_gets_resources_if_the_earlier_plan_names_none():
    assert get_fixed_activities(4, [Activity("A", "job", "a", 1, 0, 6)]) == [("a", 0, 6, "Ben")]
