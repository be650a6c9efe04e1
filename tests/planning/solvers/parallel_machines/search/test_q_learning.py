import numpy as np
import pytest

from paretoshop.planning.solvers.parallel_machines.search.q_learning import QAgent, compute_agent_state, update_q_values


def create_agent(reward_weights):
    return QAgent(
        cumulative_probabilities=np.zeros((100, 6)),
        minima=np.array([10.0, 100]),
        spans=np.array([90.0, 900]),
        max_level=9,
        q_values=np.zeros((len(reward_weights), 100, 6)),
        reward_weights=np.array(reward_weights),
        learning_rate=0.5,
        discount=0.9,
    )


@pytest.mark.parametrize(("point", "state"), [((10, 100), 0), ((29, 400), 13), ((100, 1000), 99), ((0, 1e9), 9)])
def test_states_are_cells_of_a_clipped_grid(point, state):
    assert compute_agent_state(create_agent([]), point) == state


def test_the_reward_is_the_gain_for_each_evaluated_item():
    agent = create_agent([[2.0, 3.0]])
    agent.q_values[0, 13, 4] = 1.0
    update_q_values(agent, 1, old_point=(55, 100), trial_point=(10, 500), new_point=(29, 400), evaluated_items=4)
    assert agent.q_values[0, 40, 1] == pytest.approx(0.5 * (2 * 0.5 / 4 + 0.9 * 1.0))


def test_each_table_learns_from_its_own_reward():
    agent = create_agent(np.eye(2))
    update_q_values(agent, 0, old_point=(100, 1000), trial_point=(10, 550), new_point=(10, 550), evaluated_items=1)
    assert agent.q_values[:, 99, 0].tolist() == [0.5, 0.25]
