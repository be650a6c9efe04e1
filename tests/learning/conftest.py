import pytest
from shops import SMALL_SCENARIO

import paretoshop


@pytest.fixture(scope="session")
def learn_small_scenario():
    def learn_rules(**overrides):
        return paretoshop.learn(SMALL_SCENARIO, **{"population": 40, "generations": 4, "test_instances": 3} | overrides)

    return learn_rules
