import pytest

from paretoshop.rules.tree import list_terminals


def test_paper_methods_default_to_the_13_paper_terminals(learn_small_scenario):
    assert len(learn_small_scenario(method="sms-mogp").run.settings["terminals"]) == 13


@pytest.mark.parametrize("method", ["auto", "sms-mogp"])
def test_rules_use_only_the_requested_terminals(learn_small_scenario, method):
    result = learn_small_scenario(method=method, terminals="wiq, PT,W")
    assert {name for rule in result.learned for tree in rule.pair for name in list_terminals(tree)} <= {
        "WIQ",
        "PT",
        "W",
    }
