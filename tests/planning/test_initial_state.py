from rescheduling_cases import read_routed_shop
from shops import read_tables

import paretoshop
from paretoshop.planning.initial_state import create_initial_state


def read_shop(**quantities):
    jobs = [
        {"job": name, "Open qty": quantity, "unit_time": 1, "due": 4 * ("abc".index(name) + 1)}
        for name, quantity in quantities.items()
    ]
    return read_tables({"machines": [{"machine": "M"}], "jobs": jobs})


def replan_frozen(now, **quantities):
    earlier = paretoshop.plan(read_shop(a=4, b=4, c=4), evaluations=200).plans[0].schedule
    return paretoshop.replan(read_shop(**quantities), earlier, now, freeze=20, evaluations=200)


def test_a_running_job_with_a_reduced_quantity_precedes_a_reopened_job():
    schedule = replan_frozen(6, a=4, b=3, c=4).plans[0].schedule
    assert [(activity.job, activity.start) for activity in schedule if activity.kind == "job"] == [
        ("b", 6),
        ("a", 9),
        ("c", 13),
    ]


def test_a_reduced_frozen_job_is_not_reported_as_running():
    assert not any("under way" in note for note in replan_frozen(2, a=4, b=3, c=4).notes)


def test_the_operations_after_a_finished_step_are_free_from_an_unknown_machine():
    state = create_initial_state(read_routed_shop({"b:1": {"done": "yes"}}, jobs={"b": {"release": 2}}))
    assert (state.free_operations.tolist(), state.job_progress) == ([0, 1, 3], {1: (2, None)})
