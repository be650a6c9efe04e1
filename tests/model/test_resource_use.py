import pytest

from paretoshop.model.resource_use import match_requirement, parse_resource_use
from paretoshop.model.resources import NO_RESOURCE, Demand

INDICES = {"Ann": 0, "Ben": 1, "Mould 2+2": 2, "Die 4*4": 3}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("Ann * 0,5+Ben", [(0, 0.5), (1, 1)]),
        ("Mould 2+2*2 + Die 4*4", [(2, 2), (3, 1)]),
        ("Eve + Ann|Ben", [(NO_RESOURCE, 1), (NO_RESOURCE, 1)]),
        ("Ben + Ann*half", [(NO_RESOURCE, 1)]),
    ],
)
def test_terms_are_parsed_to_resources_and_amounts(text, expected):
    assert [(use.resource, use.amount) for use in parse_resource_use(text, INDICES)] == expected


def test_a_demand_with_a_choice_leaves_its_term_to_one_without():
    assert match_requirement((Demand((0, 1)), Demand((0,))), parse_resource_use("Ann + Ben", INDICES)) == (1, 0)


def test_one_term_meets_only_one_demand():
    assert match_requirement((Demand((0,)), Demand((0,))), parse_resource_use("Ann", INDICES)) == (0, NO_RESOURCE)
