"""Selects the solver for a request."""

from collections.abc import Iterable

from paretoshop.errors import InputError, resolve_name
from paretoshop.model.shop import Shop
from paretoshop.planning.solvers.job_shop.solver import JobShopSolver
from paretoshop.planning.solvers.parallel_machines.methods.q_table import Q_METHODS
from paretoshop.planning.solvers.parallel_machines.scope import require_supported
from paretoshop.planning.solvers.parallel_machines.solver import ParallelMachineSolver
from paretoshop.planning.solvers.protocol import Solver, SolverRequest

METHODS = ("auto", "exact", "pop-mosa", *Q_METHODS)


def require_supported_method(method: str, shop: Shop, objectives: Iterable[str]) -> None:
    """Raise an `InputError` if `method` is unknown, or does not support `shop` or one of `objectives`."""
    if (name := resolve_name("method", method, METHODS)) != "auto":
        require_supported(name, shop, objectives)


def require_supported_stagnation(method: str, shop: Shop, objectives: Iterable[str]) -> None:
    """Raise an `InputError` if an unchanged front does not show that the search of `method` has converged."""
    name = resolve_name("method", method, METHODS)
    if name == "exact":
        raise InputError("exact does not support stagnation, since it ends when its proof does; use another method")
    if _selects_job_shop_solver(name, shop, objectives):
        raise InputError(
            "stagnation is not supported on routed or coupled shops, whose search cools over its whole budget; "
            "give only a time or a number of evaluations"
        )


def _selects_job_shop_solver(method: str, shop: Shop, objectives: Iterable[str]) -> bool:
    return method == "auto" and bool(shop.list_coupling_features() or "peak_power" in objectives)


def create_solver(request: SolverRequest) -> Solver:
    """Raises `InputError` if `request.method` does not support `request.shop`."""
    if _selects_job_shop_solver(request.method, request.shop, request.relevant_objectives):
        return JobShopSolver(request)
    return ParallelMachineSolver(request)
