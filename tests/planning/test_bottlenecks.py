import pytest
from checked_plans import create_activity, create_checked_plan
from shops import read_tables

from paretoshop.planning.bottlenecks import describe_bottleneck

MACHINES = [{"machine": "A", "group": "Lathes"}, {"machine": "B", "group": "lathes"}, {"machine": "C", "group": "Saws"}]


def create_plan(due):
    """Each machine runs one job from 0, and then one of length 1 that is due at `due`."""
    lengths = {"A": 3, "B": 2, "C": 4}
    jobs = [{"job": f"{name}1", "time": length} for name, length in lengths.items()]
    jobs += [{"job": f"{name}2", "time": 1, "due": due} for name in lengths]
    schedule = [create_activity(name, f"{name}1", 1, 0) for name in lengths]
    schedule += [create_activity(name, f"{name}2", 1, length) for name, length in lengths.items()]
    return create_checked_plan(read_tables({"machines": MACHINES, "jobs": jobs}), schedule)


def test_a_group_has_the_sum_of_its_members():
    assert create_plan(due=1).bottlenecks() == [
        ("Lathes", "machine group", 5, pytest.approx(5 / 9), 0.7),
        ("C", "machine", 4, pytest.approx(4 / 9), 1.0),
        ("A", "machine", 3, pytest.approx(3 / 9), 0.8),
        ("B", "machine", 2, pytest.approx(2 / 9), 0.6),
    ]


@pytest.mark.parametrize(
    ("due", "expected"),
    [
        (1, "56% of the lateness is owed to the machine group Lathes, at 70% of its capacity."),
        (5, "No order is late. The highest load is on the machine C, at 100% of its capacity."),
    ],
)
def test_description_names_the_first_of_the_ranking(due, expected):
    plan = create_plan(due)
    assert describe_bottleneck(plan.shop, plan.bottlenecks()) == expected
