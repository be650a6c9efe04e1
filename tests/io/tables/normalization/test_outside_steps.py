"""Steps that a supplier performs."""

import pytest
from csv_shops import get_hours, get_routings, read_csv_shop

import paretoshop

HEADER = "job,qty,step,machine,time (min),Subcon days,done"
ROUTINGS = {"A": [{"Saw": 30}, {"Drill": 20}]}


def get_waits(shop):
    return [0, 0] if shop.routes.wait is None else get_hours(shop, shop.routes.wait)


@pytest.mark.parametrize("cells", ["Hardener,0", "Hardener,", ",", ",0"])
def test_an_outside_step_is_a_wait_after_the_previous_step(cells):
    shop = read_csv_shop(jobs=f"{HEADER} / A,5,30,Drill,20,, / A,5,20,{cells},2, / A,5,10,Saw,30,,")
    assert get_routings(shop) == ROUTINGS
    assert get_waits(shop) == [48, 0]


def test_successive_waits_add_up_in_the_routing_of_a_product():
    operations = (
        "product,step,machine,time (min),wait (h) / P,1,Saw,30,1 / P,2,Hardener,,2 / P,3,Plater,,4 / P,4,Drill,20,"
    )
    shop = read_csv_shop(jobs="job,product / A,P", operations=operations)
    assert get_routings(shop) == ROUTINGS
    assert get_waits(shop) == [7, 0]


@pytest.mark.parametrize(("returned_count", "expected_start"), [(0, 48), (3, 48), (5, 0)])
def test_the_wait_ends_when_the_whole_lot_has_returned(returned_count, expected_start):
    shop = read_csv_shop(
        jobs=f"{HEADER} / A,5,10,Saw,30,,5 / A,5,20,Hardener,0,2,{returned_count} / A,5,30,Drill,20,,0"
    )
    assert get_waits(shop) == [expected_start, 0]
    assert shop.routes.done.tolist() == [1, 0]


def test_a_returned_lot_implies_that_the_previous_step_is_finished():
    shop = read_csv_shop(jobs=f"{HEADER} / A,5,10,Saw,30,,0 / A,5,20,Hardener,0,2,5 / A,5,30,Drill,20,,0")
    assert shop.routes.done.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "A,5,10,Hardener,0,2, / A,5,20,Saw,30,,",
            "cell D2: machine 'Hardener' is an outside step with no step before",
        ),
        ("A,5,10,Saw,30,, / A,5,20,Dril,20,2,", "cell D3: machine 'Dril' is not a machine or a group"),
    ],
)
def test_other_unknown_machines_are_errors(rows, message):
    with pytest.raises(paretoshop.InputError, match=message):
        read_csv_shop(jobs=f"{HEADER} / {rows}")
