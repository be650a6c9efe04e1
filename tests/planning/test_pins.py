import pytest
from rescheduling_cases import ROUTED_PLAN, read_routed_shop, read_shop

import paretoshop
from paretoshop import Activity
from paretoshop.planning.initial_state import create_initial_state


def get_pins(shop, earlier, pins):
    state = create_initial_state(shop, earlier, pins)
    columns = zip(state.pinned_machine.tolist(), state.pinned_start.tolist(), strict=True)
    return {operation: pin for operation, pin in enumerate(columns) if pin[0] >= 0}


@pytest.mark.parametrize(("pin", "expected"), [("a", {0: (0, 0), 1: (1, 6)}), ("b:2", {3: (0, 4)})])
def test_a_pin_names_all_steps_of_a_job_or_one(pin, expected):
    assert get_pins(read_routed_shop(), ROUTED_PLAN, [pin]) == expected


def test_a_step_that_is_done_needs_no_earlier_plan():
    assert get_pins(read_routed_shop({"a:1": {"done": "yes"}}), ROUTED_PLAN[1:], ["a"]) == {1: (1, 6)}


def test_the_name_of_a_job_takes_precedence_over_a_step():
    shop = read_shop([{"job": name, "time": 1} for name in ("a", "a:1")])
    assert get_pins(shop, [Activity("B", "job", "a:1", 1, 3, 4)], ["a:1"]) == {1: (1, 3)}


@pytest.mark.parametrize(
    ("pin", "message"),
    [
        ("a:7", "has no step '7'; its steps are 1, 2"),
        ("z:1", "not in the shop"),
        ("a:1", "'a:1' is pinned, but has no"),
    ],
)
def test_an_invalid_pin_is_rejected(pin, message):
    with pytest.raises(paretoshop.InputError, match=message):
        get_pins(read_routed_shop(), ROUTED_PLAN[1:], [pin])
