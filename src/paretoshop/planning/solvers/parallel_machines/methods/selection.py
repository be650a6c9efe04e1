"""Resolves a method name and its options to a search procedure."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from paretoshop.errors import InputError
from paretoshop.planning.limits import list_side_constraints
from paretoshop.planning.solvers.parallel_machines.exact.branch_and_bound import require_provable, run_exact
from paretoshop.planning.solvers.parallel_machines.methods.auto import run_auto
from paretoshop.planning.solvers.parallel_machines.methods.mosa import (
    MosaOptions,
    build_greedy_policy,
    build_uniform_policy,
    run_mosa,
)
from paretoshop.planning.solvers.parallel_machines.methods.q_table import Q_METHODS, load_default_q_table
from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.search import Search
from paretoshop.planning.solvers.protocol import SolverRequest
from paretoshop.runtime.options import override_options


class ConfiguredMethod(NamedTuple):
    # Returns None from a heuristic. The exact method returns why the front is not proved, or "" if it is.
    run: Callable[[Search], str | None]
    settings: dict[str, Any]  # for the run record


def configure_method(request: SolverRequest, problem: Problem) -> ConfiguredMethod:
    name = request.method
    if request.q_table and name not in Q_METHODS:
        raise InputError(f"a Q-table is for {' and '.join(Q_METHODS)}, not for {name}")
    if name in ("auto", "exact") and request.options:
        raise InputError(f"{name} has no options, so it cannot take {', '.join(request.options)}")
    if name == "auto":
        return ConfiguredMethod(run_auto, {})
    if name == "exact":
        require_provable(problem, list_side_constraints(request.shop, request.initial_state))
        return ConfiguredMethod(run_exact, {})
    options = override_options(MosaOptions(), request.options)
    settings = options.to_settings()
    policy = build_uniform_policy(options)
    if name in Q_METHODS:
        table = request.q_table or load_default_q_table(name)
        if table.method != name:
            raise InputError(f"this Q-table was learned for {table.method}, not for {name}")
        policy = build_greedy_policy(table.values, options)
        settings["q_table"] = table.training
    return ConfiguredMethod(functools.partial(run_mosa, options=options, policy=policy), settings)
