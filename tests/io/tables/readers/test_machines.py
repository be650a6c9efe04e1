"""The machines and transport tables."""

from csv_shops import get_routings, read_csv_shop
from shops import read_tables

MACHINES = [{"machine": "A", "group": "G", "speed": 2, "power": 3}, {"machine": "B", "group": "g"}, {"machine": "C"}]


def test_transport_row_for_two_machines_overrides_one_for_groups():
    transport_rows = [("A", "B", 1), ("G", "G", 5), ("in", "G", 2), ("C", "OUT", 3)]
    transport = [dict(zip(("from", "to", "time"), row, strict=True)) for row in transport_rows]
    shop = read_tables({"machines": MACHINES, "jobs": [{"job": "x", "time": 1}], "transport": transport})
    assert shop.plant.transport.tolist() == [[0, 1, 0, 0], [5, 0, 0, 0], [0, 0, 0, 3], [2, 2, 0, 0]]


def test_machine_count_gives_identical_machines_in_a_group():
    machines = "machine,Capacity / Press,2 / Saw,1"
    jobs = "job,machine,time (h) / A,Press,1"
    shop = read_csv_shop({"Capacity": "count"}, machines=machines, jobs=jobs)
    assert get_routings(shop) == {"A": [{"Press 1": 60, "Press 2": 60}]}
