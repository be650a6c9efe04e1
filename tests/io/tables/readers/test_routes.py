"""Routes from jobs and operations tables."""

from shops import get_routes, read_tables

MACHINES = [{"machine": "A", "group": "G", "speed": 2, "power": 3}, {"machine": "B", "group": "g"}, {"machine": "C"}]


def test_routes_combine_operations_groups_products_and_quantities():
    shop = read_tables(
        {
            "machines": MACHINES,
            "jobs": [
                {"job": 1, "product": "pot", "quantity": 10},
                {"job": 2, "product": "pot"},
                {"job": 3, "product": "Pot"},
            ],
            "operations": [
                {"product": "pot", "step": 20, "machine": "C | G|A", "time": 2, "unit_time": 1},
                {"job": 2, "machine": "B", "time": 5},
                {"product": "POT", "step": 10, "time": 4, "machine": "B"},
                {"job": 2, "machine": "A", "time": 6},
            ],
        }
    )
    assert get_routes(shop) == {
        "1": [[("B", 4)], [("C", 12), ("A", 6), ("B", 12)]],
        "2": [[("B", 5), ("A", 3)]],
        "3": [[("B", 4)], [("C", 3), ("A", 1.5), ("B", 3)]],
    }


def test_time_per_unit_is_added_to_the_fixed_time():
    shop = read_tables(
        {"machines": MACHINES[2:], "jobs": [{"job": "x", "Qty": 10, "Time (min/pc)": 2, "Time (min)": 1}]}
    )
    assert get_routes(shop) == {"x": [[("C", 21)]]}


def test_machine_columns_give_one_mode_each():
    shop = read_tables({"machines": MACHINES, "jobs": [{"job": "x", "a": 8, "C (min)": 1}, {"job": "y", "B": 0}]})
    assert get_routes(shop) == {"x": [[("A", 4), ("C", 1)]], "y": [[("B", 0)]]}
    assert shop.routes.power.tolist() == [3, 0, 0]
