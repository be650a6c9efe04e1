"""The setup after a job that has left the tables."""

import pickle

import pytest
from shops import read_tables

import paretoshop

MACHINES = [{"machine": "M"}]
SETUPS = [{"time": 5}, {"from": "white", "time": 9}]


def read_shop(setups, **cells_by_job):
    jobs = [{"job": name, "time": 4, "due": 4 * "_abc".index(name)} | cells for name, cells in cells_by_job.items()]
    return read_tables({"machines": MACHINES, "setups": setups, "jobs": jobs})


def plan_first_job(setups, cells):
    """Job a runs from 0 to 4, and job c is released much later."""
    return paretoshop.plan(read_shop(setups, a=cells, c=cells | {"release": 100}), evaluations=100)


def replan_setup_time(shop, earlier, now=4):
    plan = paretoshop.replan(shop, earlier, now, evaluations=200).plans[0]
    assert paretoshop.check(shop, plan.schedule).violations == []
    return plan.values["setup_time"], plan.schedule


@pytest.mark.parametrize(
    ("setups", "old_cells", "new_cells", "expected"),
    [
        (SETUPS, {"family": "Red"}, {"family": "red"}, 0),
        (SETUPS, {"family": "red"}, {"family": "blue"}, 5),
        (SETUPS, {"family": "white"}, {"family": "blue"}, 9),
        ([*SETUPS, {"from": "wh*", "to": "blue", "time": 2}], {"family": "wheat"}, {"family": "blue"}, 2),
        (
            [{"attribute": "colour", "time": 2}, {"attribute": "width", "time": 7}],
            {"colour": "red", "width": "wide"},
            {"colour": "blue", "width": "wide"},
            2,
        ),
    ],
)
def test_setup_starts_from_the_recorded_family(setups, old_cells, new_cells, expected):
    earlier = plan_first_job(setups, old_cells).plans[0].schedule
    shop = pickle.loads(pickle.dumps(read_shop(setups, c=new_cells | {"release": 100})))
    assert replan_setup_time(shop, earlier)[0] == expected


def test_job_that_left_while_under_way_sets_the_family():
    earlier = plan_first_job(SETUPS, {"family": "red"}).plans[0].schedule
    assert replan_setup_time(read_shop(SETUPS, c={"family": "blue"}), earlier, now=3)[0] == 5


@pytest.mark.parametrize("file_name", ["", "results.xlsx"])
def test_family_is_kept_through_stored_replans(file_name, tmp_path):
    result = plan_first_job(SETUPS, {"family": "red"})
    shop = read_shop(SETUPS, c={"family": "blue", "release": 100})
    for now in (4, 5):
        paretoshop.write(result, tmp_path / str(now))
        result = paretoshop.replan(
            shop, paretoshop.read_schedule(tmp_path / str(now) / file_name), now, evaluations=200
        )
        assert result.plans[0].values["setup_time"] == 5
