"""Q-learning of the neighbourhood to use in each state (Q-MOSA paper, section III)."""

from typing import NamedTuple

from paretoshop.pareto.archive import Point
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.jit import inline, subroutine, unsigned
from paretoshop.runtime.rng import RngState, draw_uniform


class QAgent(NamedTuple):
    cumulative_probabilities: Floats  # by state and action; an action is a neighbourhood index
    minima: Floats  # of the first two objectives in the archive
    spans: Floats  # of the same
    max_level: int  # gamma in equation 5; there are (max_level + 1)² states
    q_values: Floats  # by table, state and action; there are no tables unless the agent is learning
    reward_weights: Floats  # by table and objective
    learning_rate: float
    discount: float


@inline
def compute_agent_state(agent: QAgent, point: Point) -> int:
    """Equation 5: the cell of `point` in a grid over the archive."""
    x = min(max((point[0] - agent.minima[0]) * agent.max_level / agent.spans[0], 0.0), agent.max_level)
    y = min(max((point[1] - agent.minima[1]) * agent.max_level / agent.spans[1], 0.0), agent.max_level)
    return int(x) * (agent.max_level + 1) + int(y)


@inline
def draw_action(agent: QAgent, rng: RngState, state: int) -> int:
    draw = draw_uniform(rng)
    action = 0
    for index in range(agent.cumulative_probabilities.shape[1] - 1):
        action += draw >= agent.cumulative_probabilities[unsigned(state), index]
    return action


@subroutine
def update_q_values(
    agent: QAgent, action: int, old_point: Point, trial_point: Point, new_point: Point, evaluated_items: int
) -> None:
    """Apply the Q-learning update, with the reward of equation 6."""
    first_gain = max(0.0, old_point[0] - trial_point[0]) / agent.spans[0]
    second_gain = max(0.0, old_point[1] - trial_point[1]) / agent.spans[1]
    state = compute_agent_state(agent, old_point)
    next_state = compute_agent_state(agent, new_point)
    for table in range(len(agent.q_values)):
        values = agent.q_values[table]
        gain = agent.reward_weights[table, 0] * first_gain + agent.reward_weights[table, 1] * second_gain
        reward = gain / max(evaluated_items, 1)
        next_value = values[next_state, 0]
        for next_action in range(1, values.shape[1]):
            next_value = max(next_value, values[next_state, next_action])
        values[state, action] += agent.learning_rate * (reward + agent.discount * next_value - values[state, action])
