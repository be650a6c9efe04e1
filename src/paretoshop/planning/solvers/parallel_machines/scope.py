"""The requests that each method of the parallel-machine solver supports."""

from collections.abc import Iterable

from paretoshop.errors import InputError
from paretoshop.model.shop import Shop
from paretoshop.planning.solvers.parallel_machines.time_totals import TIME_TOTAL_OBJECTIVES

_UNSUPPORTED_OBJECTIVES = ("peak_power",)
_UNSUPPORTED_EXACT_OBJECTIVES = (*_UNSUPPORTED_OBJECTIVES, *TIME_TOTAL_OBJECTIVES)


def require_supported(method: str, shop: Shop, objectives: Iterable[str]) -> None:
    """Raise an `InputError` that names `method` and each unsupported feature. `objectives` includes bounded ones."""
    unsupported = _UNSUPPORTED_EXACT_OBJECTIVES if method == "exact" else _UNSUPPORTED_OBJECTIVES
    objective_names = [f"the objective {name}" for name in dict.fromkeys(objectives) if name in unsupported]
    if features := [*shop.list_coupling_features(), *objective_names]:
        advice = "" if method == "auto" else "; use auto"
        raise InputError(f"{method} does not support {', '.join(features)}{advice}")
