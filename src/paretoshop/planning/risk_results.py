"""The results of `paretoshop.risk`."""

import functools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paretoshop.io.display import TabularResult
from paretoshop.io.run_record import RunRecord
from paretoshop.model.shop import Shop
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

_Z_SCORE = 1.96  # of a two-sided 95% confidence interval


def _compute_quantile(values: Floats, share: float) -> Any:
    """Return the least value that `share` of the rows do not exceed. This also works for infinite values."""
    return np.quantile(values, share, axis=0, method="inverted_cdf")


def _replace_non_finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


@dataclass(frozen=True, eq=False)
class RiskResult(TabularResult):
    """The result of `paretoshop.risk`. Times are numbers in the shop's time unit; ``shop.clock.date`` converts them.

    Attributes
    ----------
    shop
        The shop.
    planned_completions
        By the name of a plan or rule pair, the completion of each job without breakdowns and spread.
    completions
        By the same names, an array indexed by run and job. NaN marks a job that was finished before the plan, and inf
        one that is never complete, because its machine closes permanently. Equal run indices have equal draws.
    run
        The settings, seed, input digest and work of the run.
    notes
        Warnings, and the assumptions that were made about the input.
    """

    shop: Shop
    planned_completions: dict[str, Floats] = field(repr=False)
    completions: dict[str, Floats] = field(repr=False)
    run: RunRecord
    notes: tuple[str, ...] = ()

    def _find_late_jobs(self, completions: Floats) -> np.ndarray:
        return (completions > self.shop.jobs.due + ROUNDING_TOLERANCE) | (completions == math.inf)

    @functools.cached_property
    def late_job_counts(self) -> dict[str, np.ndarray]:
        """By the name of a plan or rule pair, the number of late jobs in each run."""
        return {name: self._find_late_jobs(values).sum(axis=1) for name, values in self.completions.items()}

    def records(self) -> list[dict[str, Any]]:
        """Return the rows of `risk.csv`, with numeric times: one for each plan and unfinished job."""
        jobs = self.shop.jobs
        records = []
        for name, completions in self.completions.items():
            planned = self.planned_completions[name]
            probabilities = (~self._find_late_jobs(completions)).mean(axis=0)
            medians, upper_quantiles = (_compute_quantile(completions, share) for share in (0.5, 0.9))
            records += [
                {
                    "plan": name,
                    "job": jobs.names[job],
                    "due": _replace_non_finite(jobs.due[job]),
                    "planned_completion": _replace_non_finite(planned[job]),
                    "on_time_probability": float(probabilities[job]),
                    "completion_p50": _replace_non_finite(medians[job]),
                    "completion_p90": _replace_non_finite(upper_quantiles[job]),
                }
                for job in np.flatnonzero(~np.isnan(planned)).tolist()
            ]
        return records

    def get_summary_records(self) -> list[dict[str, Any]]:
        """Return the rows of `risk_summary.csv`: one for each plan, compared run by run with the first."""
        jobs = self.shop.jobs
        first_counts = next(iter(self.late_job_counts.values()))
        records = []
        for name, counts in self.late_job_counts.items():
            completions = self.completions[name]
            has_tardiness = (completions > jobs.due) & (jobs.weight > 0)
            tardiness = np.subtract(completions, jobs.due, out=np.zeros_like(completions), where=has_tardiness)
            record = {
                "plan": name,
                "planned_late_jobs": float(self._find_late_jobs(self.planned_completions[name]).sum()),
                "mean_late_jobs": float(counts.mean()),
                "late_jobs_p90": float(_compute_quantile(counts, 0.9)),
                "all_on_time_probability": float((counts == 0).mean()),
                "mean_job_tardiness": _replace_non_finite((tardiness @ jobs.weight).mean()),
            }
            if len(self.completions) > 1:
                differences = counts - first_counts
                margin = _Z_SCORE * differences.std(ddof=1) / math.sqrt(len(differences))
                record |= {"late_jobs_difference": float(differences.mean()), "difference_margin": float(margin)}
            records.append(record)
        return records
