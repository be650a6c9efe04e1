import pytest
from shops import read_tables

import paretoshop
from paretoshop.reporting.plan_page import render_plan_page


@pytest.mark.parametrize("has_maintenance", [True, False])
def test_services_are_listed_only_for_a_shop_with_maintenance(has_maintenance):
    if has_maintenance:
        shop = paretoshop.random_order_book(5, 2)
    else:
        shop = read_tables({"machines": [{"machine": "A"}], "jobs": [{"job": "x", "time": 1}]})
    result = paretoshop.plan(shop, evaluations=100)
    assert ('<section id="services">' in render_plan_page(result, result.pick())) == has_maintenance
