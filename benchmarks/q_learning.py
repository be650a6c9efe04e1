"""What Q-learning can gain over a uniform choice of neighbourhood.

Usage: q_learning.py [mix] [learning] [policy] [test]. Only the last part sees the test shops.
Every budget is in evaluations, so the output repeats exactly.
"""

import functools
import itertools
import sys
from dataclasses import replace
from unittest import mock

import numpy as np
from common import print_header, print_row
from scipy import stats

import paretoshop
from paretoshop.planning.solvers.parallel_machines.methods import mosa
from paretoshop.planning.solvers.parallel_machines.methods.mosa import (
    MosaOptions,
    build_greedy_policy,
    build_uniform_policy,
    run_mosa,
)
from paretoshop.planning.solvers.parallel_machines.methods.q_table import combine_q_values, generate_training_shops
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.annealing_rounds import run_annealing_round
from paretoshop.planning.solvers.parallel_machines.search.neighbourhoods import NEIGHBOURHOODS
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.execution_context import ExecutionContext

OPTIONS = MosaOptions()
UNIFORM_POLICY = build_uniform_policy(OPTIONS)
SHORT_BUDGET = 60_000
TRAINING_BUDGET = 480_000  # on each shop, while tuning
REFERENCE_BUDGET = 2_000_000

MIX_SEEDS_BY_STAGE = (range(8), range(8, 16))
MIX_VALIDATION_SEEDS = range(16, 36)
MIXES_PER_BLOCK = 10
MIX_CONCENTRATION = 12
BEST_MIX_COUNT = 10  # which are averaged
MAX_ENERGY_CHAIN_TIME_SHARE = 0.1

REWARD_WEIGHTS = ((1, 0), (0, 1), (1, 1), (1, 10))  # the first two tables are those of the multi-reward variant
LEARNING_RATES = (1e-5, 1e-3, 0.1)
DISCOUNTS = (0.0, 0.5, 0.9)
EPSILONS = ((1 / 6, 1 / 6), (0.25, 0.2), (0.4, 0.25), (0.6, 0.2), (1.0, 0.0))
GAMMAS = (1, 9, 29)
LEARNING_SEEDS = range(4)
POLICY_SEEDS = range(4, 16)

TEST_SHOP_SEEDS = range(101, 111)
TEST_BUDGETS = ((SHORT_BUDGET, 20), (480_000, 5))  # each with its number of seeds


class ShopSet:
    def __init__(self, shops):
        self.shops = shops
        self.problems = [create_problem(shop, ("tardiness", "energy")) for shop in shops]

    @functools.cached_property
    def reference_fronts(self):
        return [paretoshop.plan(shop, evaluations=REFERENCE_BUDGET, workers=1).points for shop in self.shops]

    @functools.cached_property
    def best_mix(self):
        return fit_best_mix(self)

    def score_run(self, shop_index, seed, policy, evaluations=SHORT_BUDGET):
        """Return the hypervolume ratio. Runs of one shop and seed share their initial plans and objective weights."""
        search = Search(self.problems[shop_index], ExecutionContext(1), 1000 * shop_index + seed, evaluations)
        run_mosa(search, OPTIONS, policy)
        return paretoshop.indicators.hypervolume_ratio(search.front.points, self.reference_fronts[shop_index])

    def score_policy(self, policy, seeds, evaluations=SHORT_BUDGET):
        runs = itertools.product(range(len(self.shops)), seeds)
        return np.array([self.score_run(shop_index, seed, policy, evaluations) for shop_index, seed in runs])

    def train_q_values(self, options, reward_weights):
        """Training chooses uniformly, so one pass fills a table for each row of `reward_weights`."""
        policy = build_uniform_policy(options)
        q_values = np.zeros((len(reward_weights), *policy.shape))
        for seed, problem in enumerate(self.problems):
            search = Search(problem, ExecutionContext(1), seed, TRAINING_BUDGET)
            run_mosa(search, options, policy, q_values, np.array(reward_weights, float))
        return q_values


def format_shares(shares):
    return [f"{share:.0%}" for share in shares / shares.sum()]


def format_difference(differences):
    """Return the mean of paired differences, with the half-width of its 95% confidence interval."""
    half_width = stats.sem(differences) * stats.t.ppf(0.975, len(differences) - 1)
    return f"{differences.mean():+.4f} ± {half_width:.4f}"


def build_fixed_policy(mix):
    return np.broadcast_to(mix, UNIFORM_POLICY.shape)


def compute_mix_features(mixes):
    """Linear and quadratic terms of the log shares. The products matter: the two service moves must balance."""
    logs = np.log(mixes)
    logs -= logs.mean(axis=-1, keepdims=True)
    first, second = np.triu_indices(len(NEIGHBOURHOODS))
    return np.concatenate([logs, logs[..., first] * logs[..., second]], axis=-1)


def fit_best_mix(training):
    """Fit a response surface to the scores of random mixes. Each stage draws them around the best so far."""
    rng = np.random.default_rng(1)
    best_mix = UNIFORM_POLICY[0]
    mixes, ratios = [], []  # by block, which has one shop and seed
    for seeds in MIX_SEEDS_BY_STAGE:
        for shop_index, seed in itertools.product(range(len(training.shops)), seeds):
            mixes.append(rng.dirichlet(1 + MIX_CONCENTRATION * best_mix, MIXES_PER_BLOCK))
            ratios.append([training.score_run(shop_index, seed, build_fixed_policy(mix)) for mix in mixes[-1]])
        features = compute_mix_features(np.array(mixes))
        centred_features = features - features.mean(axis=1, keepdims=True)  # removes the effect of each block
        coefficients = np.linalg.lstsq(np.concatenate(centred_features), np.concatenate(ratios))[0]
        # Only mixes that were run are candidates, since the surface extrapolates badly.
        best_indices = np.argsort(np.concatenate(features) @ coefficients)[-BEST_MIX_COUNT:]
        best_mix = np.concatenate(mixes)[best_indices].mean(axis=0)
    return best_mix


def sum_rewards(training):
    """Return the rewards by kind of chain (1 if energy has nearly all its weight), objective, state and action."""
    rewards = np.zeros((2, 2, *UNIFORM_POLICY.shape))

    def run_round(search, runs):
        def select_tables(run):
            kind = int(search.scalarizer.compute_time_share(run.objective_weights) < MAX_ENERGY_CHAIN_TIME_SHARE)
            return replace(run, agent=run.agent._replace(q_values=rewards[kind]))

        run_annealing_round(search, list(map(select_tables, runs)))

    # With a negligible learning rate and no discount, a Q-value is proportional to the sum of its rewards.
    with mock.patch.object(mosa, "run_annealing_round", run_round):
        training.train_q_values(MosaOptions(learning_rate=1e-12, discount=0.0), np.eye(2))
    return rewards


def print_reward_shares(training):
    rewards = sum_rewards(training)
    for name, objective_rewards in zip(("tardiness", "energy"), rewards.sum(axis=(0, 2)), strict=True):
        print_row(f"the reward for {name}", *format_shares(objective_rewards))
    print(f"\nChains that minimise energy earn {rewards[1, 0].sum() / rewards[:, 0].sum():.0%} of that for tardiness.")
    print(f"State (0, 0) gets {rewards[:, :, 0].sum() / rewards.sum():.0%} of all reward.\n")


def compare_reward_with_best_mix(training):
    print_header("Share of", *NEIGHBOURHOODS)
    print_row("the fitted mix", *format_shares(training.best_mix))
    print_reward_shares(training)
    mix_ratios, uniform_ratios = (
        training.score_policy(policy, MIX_VALIDATION_SEEDS)
        for policy in (build_fixed_policy(training.best_mix), UNIFORM_POLICY)
    )
    print(f"On further seeds, the fitted mix gains {format_difference(mix_ratios - uniform_ratios)} over uniform.\n")


def print_levels(name, means):
    print_row(f"`{name}`", "; ".join(f"{level}: {mean:.3f}" for level, mean in means.items()))


def tune_learning(training):
    """Score a table for every combination, and average over the other two options."""
    scores = {}
    for learning_rate, discount in itertools.product(LEARNING_RATES, DISCOUNTS):
        tables = training.train_q_values(MosaOptions(learning_rate=learning_rate, discount=discount), REWARD_WEIGHTS)
        rewards = dict(zip(REWARD_WEIGHTS, tables, strict=True)) | {"multi": combine_q_values(*tables[:2])}
        for reward, table in rewards.items():
            policy = build_greedy_policy(table, OPTIONS)
            scores[reward, learning_rate, discount] = training.score_policy(policy, LEARNING_SEEDS).mean()
    print_header("Option", "Mean hypervolume ratio by value")
    for index, name in enumerate(("alpha, beta", "learning_rate", "discount")):
        levels = dict.fromkeys(key[index] for key in scores)
        means = {level: np.mean([score for key, score in scores.items() if key[index] == level]) for level in levels}
        print_levels(name, means)
    print()


def tune_policy(training):
    """Vary the exploitation and the number of states, with the defaults of the other options."""
    weights = [(OPTIONS.alpha, OPTIONS.beta)]
    tables = {gamma: training.train_q_values(MosaOptions(gamma=gamma), weights)[0] for gamma in GAMMAS}

    @functools.cache
    def score_table(gamma, epsilon1, epsilon2):
        policy = build_greedy_policy(tables[gamma], MosaOptions(epsilon1=epsilon1, epsilon2=epsilon2))
        return training.score_policy(policy, POLICY_SEEDS).mean()

    print_header("Option", "Mean hypervolume ratio by value")
    means = {f"({first:.2g}, {second:.2g})": score_table(OPTIONS.gamma, first, second) for first, second in EPSILONS}
    print_levels("epsilon1, epsilon2", means)
    print_levels("gamma", {gamma: score_table(gamma, OPTIONS.epsilon1, OPTIONS.epsilon2) for gamma in GAMMAS})
    print()


def compare_on_test_shops(training):
    test = ShopSet([paretoshop.random_order_book(30, 2, seed=seed) for seed in TEST_SHOP_SEEDS])
    tables = {
        "`q-mosa`": paretoshop.read_q_table("q-mosa"),
        "`q-mosa`, with `beta` 1": paretoshop.train_q_table(options={"beta": 1}),
        "`q-mosa`, with `learning_rate` 0.1 and `discount` 0": paretoshop.train_q_table(
            options={"learning_rate": 0.1, "discount": 0}
        ),
        "`q-mosa-multi`": paretoshop.read_q_table("q-mosa-multi"),
    }
    policies = {name: build_greedy_policy(table.values, OPTIONS) for name, table in tables.items()}
    policies["The fitted mix"] = build_fixed_policy(training.best_mix)

    def score_budgets(policy, budget_ratio=1.0):
        return [test.score_policy(policy, range(count), int(budget_ratio * budget)) for budget, count in TEST_BUDGETS]

    uniform_scores = score_budgets(UNIFORM_POLICY)

    def print_gains(name, scores):
        pairs = zip(scores, uniform_scores, strict=True)
        print_row(name, *(format_difference(ratios - uniform_ratios) for ratios, uniform_ratios in pairs))

    print_header("Policy", *(f"{budget:,} evaluations, {count} seeds" for budget, count in TEST_BUDGETS))
    print_row("Uniform (`pop-mosa`)", *(f"{ratios.mean():.4f}" for ratios in uniform_scores))
    for name, policy in policies.items():
        print_gains(name, score_budgets(policy))
    print_gains("Uniform, with half as many evaluations again", score_budgets(UNIFORM_POLICY, 1.5))


PARTS = {
    "mix": compare_reward_with_best_mix,
    "learning": tune_learning,
    "policy": tune_policy,
    "test": compare_on_test_shops,
}

if __name__ == "__main__":
    training_set = ShopSet(generate_training_shops(seed=1))
    for part in sys.argv[1:] or PARTS:
        PARTS[part](training_set)
