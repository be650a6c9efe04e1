"""Objective values from incremental evaluation must equal those of a full evaluation."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning_cases import BASIC_OBJECTIVES, generate_constrained_case, generate_strict_case
from shops import draw_order_book, read_tables

import paretoshop
from paretoshop.planning.solvers.parallel_machines.decoder import compute_objectives, encode_schedule
from paretoshop.planning.solvers.parallel_machines.methods.auto import run_auto
from paretoshop.planning.solvers.parallel_machines.methods.mosa import MosaOptions, build_uniform_policy, run_mosa
from paretoshop.planning.solvers.parallel_machines.problem_builder import create_problem
from paretoshop.planning.solvers.parallel_machines.search.construction import build_edd_solution, build_random_solution
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.seeds import create_random_stream

pytestmark = pytest.mark.kernel


def assert_front_matches_full_evaluation(problem, initial_solution, method, seed, evaluations):
    search = Search(problem, ExecutionContext(1), seed, evaluations)
    search.archive.add_solutions([initial_solution])
    if method == "auto":
        run_auto(search)
    else:
        run_mosa(search, MosaOptions(), build_uniform_policy(MosaOptions()))
    expected = [compute_objectives(problem, solution) for solution in search.front.members]
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(search.front.points, expected, atol=1e-6)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from(["auto", "pop-mosa"]))
def test_incremental_values_are_exact_without_side_constraints(seed, method):
    rng = random.Random(seed)
    shop = read_tables(draw_order_book(rng, rng.randint(2, 40), rng.randint(1, 4), has_fractions=seed % 2))
    problem = create_problem(shop, tuple(rng.sample(BASIC_OBJECTIVES, 3)))
    solution = build_random_solution(problem, create_random_stream(seed, "test"))
    assert_front_matches_full_evaluation(problem, solution, method, seed, 30_000)


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_incremental_values_are_exact_with_side_constraints(seed):
    tables, objectives = generate_constrained_case(seed, seed % 2, rules=("firm", "soft"))
    problem = create_problem(read_tables(tables), tuple(objectives))
    assert_front_matches_full_evaluation(problem, build_edd_solution(problem), "auto", seed, 20_000)


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.sampled_from([generate_constrained_case, generate_strict_case]),
    st.sampled_from(["auto", "pop-mosa"]),
)
def test_incremental_values_are_exact_with_strict_maintenance(seed, generate_case, method):
    tables, objectives = generate_case(seed, seed % 2)
    shop = read_tables(tables)
    problem = create_problem(shop, tuple(objectives))
    # A greedy solution may miss a strict window, so start from the planner's first feasible plan.
    schedule = paretoshop.plan(shop, objectives=objectives, evaluations=0).baseline.schedule
    solution = encode_schedule(shop, problem, np.arange(len(shop.jobs)), schedule, keep_idle_time=True)
    assert_front_matches_full_evaluation(problem, solution, method, seed, 20_000)
