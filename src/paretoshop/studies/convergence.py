"""How soon a planning run reaches a target hypervolume ratio, and how soon it stagnates."""

import math
from collections.abc import Callable
from typing import Any

from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE
from paretoshop.studies.metrics import WORK_UNIT
from paretoshop.studies.tasks import RunOutcome


def compute_convergence_metrics(
    run: RunOutcome, target: float, compute_hv_ratio: Callable[[Any], float]
) -> dict[str, float]:
    """An effort is infinite if the run ended before its event, and NaN if the run does not record it."""
    evaluations = run.get("work", math.nan)
    cpu_seconds = run.get("cpu_seconds") or run["seconds"]  # imported runs and those of release 0.2 lack the first

    def reaches_target(points: Any) -> bool:
        return compute_hv_ratio(points) >= target - ROUNDING_TOLERANCE

    is_reached = reaches_target(run["points"])
    target_share = math.inf  # of the run's effort
    if is_reached:
        counts = (count for count, points in run.get("curve", ()) if count < evaluations and reaches_target(points))
        target_share = next((count / evaluations for count in counts), 1.0)
    stagnation_share = {True: 1.0, False: math.inf, None: math.nan}[run.get("stagnated")]
    metrics = {"cpu_seconds": cpu_seconds, "reached": float(is_reached)}
    for event, share in (("target", target_share), ("stagnation", stagnation_share)):
        metrics[f"work_to_{event}"] = _scale_effort(evaluations / WORK_UNIT, share)
        metrics[f"seconds_to_{event}"] = _scale_effort(cpu_seconds, share) if "curve" in run else math.nan
    return metrics


def _scale_effort(effort: float, share: float) -> float:
    return share if effort == 0 and math.isinf(share) else effort * share
