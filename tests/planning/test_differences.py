import paretoshop
from paretoshop import Activity
from paretoshop.planning.differences import find_moves, list_shop_changes


def read_shop(jobs, machines=("A",), **tables):
    return paretoshop.read({"machines": [{"machine": name} for name in machines], "jobs": jobs, **tables})


def test_changes_of_machines_and_jobs_are_listed():
    earlier = read_shop([{"job": "x", "time": 4, "due": 5}, {"job": "y", "time": 2}, {"job": "z", "time": 1}])
    jobs = [
        {"job": "x", "time": 4, "due": 7, "done": "50%"},
        {"job": "y", "time": 3},
        {"job": "n", "time": 1, "due": 2},
    ]
    assert list_shop_changes(earlier, read_shop(jobs, ("A", "B"))) == [
        ("B", "new machine", "", ""),
        ("n", "new order", "", "due 2"),
        ("x", "due date", "5", "7"),
        ("x", "progress", "0%", "50%"),
        ("y", "work", "2", "3"),
        ("z", "no longer listed", "", ""),
    ]


def test_another_time_zero_changes_no_job():
    jobs = [{"job": "x", "time (h)": 4, "due": "2027-03-05 10:00"}]
    shops = [read_shop(jobs, settings=[{"setting": "start", "value": day}]) for day in ("2027-03-01", "2027-03-02")]
    assert list_shop_changes(*shops) == []


def test_moves_are_classified_by_the_median_duration():
    shop = read_shop([{"job": name, "time": 2} for name in "uvwxy"], ("A", "B"))
    schedule = [Activity("A", "job", name, 1, 2 * index, 2 * index + 2) for index, name in enumerate("uvwxy")]
    earlier = {("u", 1): ("A", 0), ("v", 1): ("A", 3), ("w", 1): ("A", 9), ("x", 1): ("B", 6)}
    moves = find_moves(paretoshop.explain(shop, schedule), earlier)
    assert [move[:2] for move in moves] == [("v", "shifted"), ("w", "moved"), ("x", "moved"), ("y", "new")]
