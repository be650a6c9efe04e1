from dataclasses import asdict

import numpy as np

from paretoshop.planning.solvers.parallel_machines.methods.mosa import MosaOptions, build_greedy_policy


def test_the_greedy_policy_favours_the_two_best_actions():
    policy = build_greedy_policy(np.array([[1.0, 5, 2, 9, 0, 3]]), MosaOptions(epsilon1=0.5, epsilon2=0.3))
    np.testing.assert_allclose(policy, [[0.05, 0.3, 0.05, 0.5, 0.05, 0.05]])


def test_the_greedy_policy_is_uniform_in_an_unvisited_state():
    policy = build_greedy_policy(np.zeros((1, 6)), MosaOptions(epsilon1=0.5, epsilon2=0.3))
    np.testing.assert_allclose(policy, [[1 / 6] * 6])


def test_every_option_is_recorded():
    assert MosaOptions().to_settings() == asdict(MosaOptions())
