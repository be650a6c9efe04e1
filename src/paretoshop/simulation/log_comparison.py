"""Compares simulated flow times with those in a machine log, as a check of the shop's model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from paretoshop.io.display import TabularResult, format_amount
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats
from paretoshop.simulation.simulator import Simulator
from paretoshop.simulation.state import JOB

_MAX_CLOSE_DEVIATION = 0.15  # of the logged mean flow time
_UPPER_PERCENTILE = 90


@dataclass(frozen=True, eq=False)
class LogComparison(TabularResult):
    """The logged and the simulated flow times of the same jobs, each from its release to the end of its last step.

    Attributes
    ----------
    jobs
        The names of the jobs after the warm-up, in order of release.
    logged
        The flow time of each job in the log.
    simulated
        By the id of a rule pair, the flow time of each job under it.
    unit
        The unit of the flow times; "" if the shop has none.
    """

    jobs: tuple[str, ...]
    logged: Floats
    simulated: dict[str, Floats]
    unit: str

    @property
    def flow_times(self) -> dict[str, Floats]:
        """`logged` and each of `simulated`, by a label for display."""
        labels = (f"simulated with {'pair ' if pair_id.isdecimal() else ''}{pair_id}" for pair_id in self.simulated)
        return {"logged": self.logged} | dict(zip(labels, self.simulated.values(), strict=True))

    def records(self) -> list[dict[str, Any]]:
        """Return a row of statistics for the log, and one for each rule pair."""
        return [
            {
                f"flow time ({self.unit})" if self.unit else "flow time": label,
                "mean": float(times.mean()),
                "median": float(np.median(times)),
                f"{_UPPER_PERCENTILE}th percentile": float(np.percentile(times, _UPPER_PERCENTILE)),
                "max": float(times.max()),
            }
            for label, times in self.flow_times.items()
        ]

    @property
    def summary(self) -> str:
        """Sentences on how well the first rule pair reproduces the log."""
        label, simulated = list(self.flow_times.items())[1]
        logged_mean = float(self.logged.mean())
        difference = float(simulated.mean()) - logged_mean
        deviation = abs(difference) / logged_mean if logged_mean else float(difference != 0)
        relation = f"{deviation:.0%} {'below' if difference < 0 else 'above'}" if round(deviation, 2) else "equal to"
        job_count = f"{len(self.jobs):,} logged job{'' if len(self.jobs) == 1 else 's'}"
        text = (
            f"S{label[1:]}, the mean flow time of {job_count} is {format_amount(float(simulated.mean()), self.unit)}, "
            f"{relation} the logged {format_amount(logged_mean, self.unit)}. For half of the jobs, the two differ by "
            f"at most {format_amount(float(np.median(abs(simulated - self.logged))), self.unit)}."
        )
        if deviation <= _MAX_CLOSE_DEVIATION:
            return f"{text} On average, the simulation is close to the log."
        cause = (
            "the plant has delays that the tables lack, such as shifts, setups, transport or missing operators"
            if difference < 0
            else "the plant has capacity that the tables lack, such as overtime, batches or overlapping steps"
        )
        return (
            f"{text} Either the plant dispatches differently, or {cause}; "
            "so compare simulated rules with each other, and not with the log."
        )


def compare_with_log(simulator: Simulator, warmup: int, pairs: Mapping[str, RulePair]) -> LogComparison | None:
    """Return None if the simulator's shop is not from a machine log, or if no pair ran to the end."""
    shop = simulator.shop
    if shop.jobs.logged_flow_time is None:
        return None
    job_indices = np.argsort(shop.jobs.release, kind="stable")[warmup:]
    last_operations = shop.routes.first_operation[job_indices + 1] - 1
    simulated = {}
    for pair_id, pair in pairs.items():
        log = simulator.record_log(pair)
        activities = log[log["kind"] == JOB]
        end_times = np.full(len(shop.routes.operation_number), np.nan)
        np.fmax.at(end_times, activities["operation"], activities["end"])
        flow_times = end_times[last_operations] - shop.jobs.release[job_indices]
        if np.isfinite(flow_times).all():
            simulated[pair_id] = flow_times
    if not simulated:
        return None
    names = tuple(shop.jobs.names[index] for index in job_indices.tolist())
    return LogComparison(names, shop.jobs.logged_flow_time[job_indices], simulated, shop.clock.unit or "")
