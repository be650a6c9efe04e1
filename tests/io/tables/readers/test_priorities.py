"""Job weights from priority columns."""

import pytest
from csv_shops import read_csv_shop

import paretoshop


def read_weights(header, cells, columns=None):
    rows = [f"J{index},1,2027-01-05,{cell}" for index, cell in enumerate(cells)]
    return read_csv_shop(columns, jobs=" / ".join([f"job,time (h),due,{header}", *rows])).jobs.weight.tolist()


def test_priorities_in_words_become_weights():
    assert read_weights("Priority", ["low", "", "Medium", "2 - High", "URGENT"]) == [0.5, 1, 1, 3, 10]


def test_priority_numbers_need_a_direction():
    with pytest.raises(paretoshop.InputError, match="priority_order=ascending"):
        read_weights("Priority", [1, 4])


@pytest.mark.parametrize(
    ("header", "columns", "expected"),
    [
        ("Priority", {"priority_order": "ascending"}, [1, 0.25]),
        ("Priority", {"priority_order": "descending"}, [1, 4]),
        ("Priority (1 = highest)", None, [1, 0.25]),
        ("Prio (5=urgent)", None, [1, 4]),
        ("Priority", {"Priority": "weight"}, [1, 4]),
    ],
)
def test_priority_numbers_with_a_direction_become_weights(header, columns, expected):
    assert read_weights(header, [1, 4], columns) == expected


def test_weight_beside_a_priority_is_ambiguous():
    with pytest.raises(paretoshop.InputError, match="--map Weight=nothing"):
        read_weights("Priority,Weight", ["High,4", "Low,850"])
