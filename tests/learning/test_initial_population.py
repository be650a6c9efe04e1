from paretoshop.rules.tree import list_terminals


def test_start_pairs_enter_the_initial_population(learn_small_scenario):
    start_pairs = {str(index): ("ETC + AHEAD", "WSPT") for index in range(4)}
    (rule,) = learn_small_scenario(method="nsgp2", population=4, generations=1, start=start_pairs).learned
    assert (rule.routing, rule.sequencing) == ("ETC + AHEAD", "PT / W")


def test_auto_starts_from_urgency_seeds(learn_small_scenario):
    result = learn_small_scenario(objectives="Fmax", population=60, generations=1, test_instances=10)
    assert "COST_" in result.rules[0].routing
    assert result.points.min() < min(rule.values["Fmax"] for rule in result.baselines)


def test_seeds_use_only_the_given_terminals(learn_small_scenario):
    result = learn_small_scenario(terminals="PT,COST_F,URG_F", population=20, generations=1)
    names = {token for rule in result.learned for tree in rule.pair for token in list_terminals(tree)}
    assert names <= {"PT", "COST_F", "URG_F"}
