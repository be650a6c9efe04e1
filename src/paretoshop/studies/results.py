"""A finished study: its runs, their metrics, and the statistics."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from paretoshop.io.display import TabularResult
from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.pareto import indicators
from paretoshop.pareto.front import find_nondominated
from paretoshop.runtime.arrays import Floats
from paretoshop.studies.convergence import compute_convergence_metrics
from paretoshop.studies.metrics import METRICS, NOT_TESTED, WORK_UNIT
from paretoshop.studies.reader import Study
from paretoshop.studies.rule_tables import RuleTable, create_rule_tables
from paretoshop.studies.statistics import (
    BETTER,
    SAME,
    SIGNIFICANCE_LEVEL,
    WORSE,
    Summary,
    can_reach_significance,
    compute_expected_effort,
    summarize_samples,
)
from paretoshop.studies.tasks import RunOutcome


@dataclass(frozen=True, eq=False)
class CaseResult:
    """The runs of every method on one case."""

    name: str
    objectives: Sequence[str]
    runs: dict[str, dict[Any, RunOutcome]]  # by method label and seed
    exact_run: RunOutcome | None
    scale: str
    target: float | None = None  # a hypervolume ratio; None for a study of rules

    def iterate_runs(self) -> Iterator[tuple[str, Any, RunOutcome]]:
        """Yield each run's method label, seed and outcome."""
        for label, runs_by_seed in self.runs.items():
            for seed, run in runs_by_seed.items():
                yield label, seed, run

    @functools.cached_property
    def pooled_points(self) -> Floats:
        runs = [run for _, _, run in self.iterate_runs()]
        if self.exact_run:
            runs.append(self.exact_run)
        return np.array([point for run in runs for point in run["points"]], float)

    @functools.cached_property
    def reference_front(self) -> Floats:
        return self.pooled_points[find_nondominated(self.pooled_points)]

    @property
    def is_reference_proved(self) -> bool:
        return bool(self.exact_run and self.exact_run["proved"])

    def compute_indicators(self, points: Any) -> dict[str, float]:
        return indicators.compute_all_indicators(points, self.reference_front, self._normalization_bounds)

    def compute_hv(self, points: Any) -> float:
        """Return the indicator "hv" alone, which is much faster."""
        return indicators.hypervolume(points, self._normalization_bounds)

    def _compute_hv_ratio(self, points: Any) -> float:
        return self.compute_hv(points) / self._reference_hv

    @functools.cached_property
    def _reference_hv(self) -> float:
        return self.compute_hv(self.reference_front)

    @functools.cached_property
    def _normalization_bounds(self) -> Floats:
        """Where the reference front's range is 0, the pooled range keeps the metrics independent of units."""
        uses_reference = (self.scale == "reference") & (np.ptp(self.reference_front, axis=0) > 0)
        upper_bounds = np.where(uses_reference, self.reference_front.max(axis=0), self.pooled_points.max(axis=0))
        return np.array([self.pooled_points.min(axis=0), upper_bounds])

    @functools.cached_property
    def scores(self) -> dict[str, dict[Any, dict[str, float]]]:
        """The value of each metric, by method label and seed."""
        scores: dict[str, dict[Any, dict[str, float]]] = {label: {} for label in self.runs}
        for label, seed, run in self.iterate_runs():
            effort = {"seconds": run["seconds"], "work": run.get("work", math.nan) / WORK_UNIT}
            if self.target is not None:
                effort |= compute_convergence_metrics(run, self.target, self._compute_hv_ratio)
            scores[label][seed] = self.compute_indicators(run["points"]) | effort
            if len(self.objectives) == 1:
                scores[label][seed]["value"] = float(np.min(run["points"], initial=math.inf))
        return scores

    def find_median_run(self, label: str) -> RunOutcome:
        """Return the run with the lower median hypervolume."""
        seeds = sorted(self.runs[label], key=lambda seed: self.scores[label][seed]["hv"])
        return self.runs[label][seeds[(len(seeds) - 1) // 2]]


@dataclass(frozen=True, eq=False)
class StudyResult(TabularResult):
    """The runs of a study, with their metrics and statistical tests.

    Attributes
    ----------
    study
        The study's name, and its `design`: the file's content after all overrides.
    cases
        For each case, its `name` and `objectives`, and its `runs` and their `scores` by method and seed.
    output_directory
        The directory that holds the runs, tables and report.
    apart
        By name, the separate comparisons that the methods' key `apart` defines. Each has its own scale, and shares
        only the compared method with this result.
    """

    study: Study
    cases: list[CaseResult]
    output_directory: Path
    apart: dict[str, StudyResult] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        """The names of the methods, in the file's order."""
        return [method.label for method in self.study.design.methods]

    @functools.cached_property
    def metric_names(self) -> list[str]:
        """The metrics that this study has. Those of convergence are only for plans."""
        return self.study.design.metric_names

    @functools.cached_property
    def summaries(self) -> dict[str, dict[tuple[str, str], Summary]]:
        """The statistics by metric, and then by case name and method label."""
        design = self.study.design
        summaries = {}
        for metric_name in self.metric_names:
            metric = METRICS[metric_name]
            samples = self._collect_samples(metric_name)
            summaries[metric_name] = summarize_samples(samples, design.compared_label, metric.sign, design.holm)
            if metric.total_effort:
                for key, total_efforts in self._collect_samples(metric.total_effort).items():
                    mean = compute_expected_effort(samples[key], total_efforts)
                    summaries[metric_name][key] = summaries[metric_name][key]._replace(mean=mean)
        return summaries

    def _collect_samples(self, metric_name: str) -> dict[tuple[str, str], Floats]:
        return {
            (case.name, label): np.array([scores[metric_name] for scores in scores_by_seed.values()], float)
            for case in self.cases
            for label, scores_by_seed in case.scores.items()
        }

    @functools.cached_property
    def rule_tables(self) -> dict[str, RuleTable]:
        """The analysis of learned rules, by the stem of each table's file. Each has a `title`, a `note` and `rows`."""
        return create_rule_tables(self.study.design, self.cases)

    def records(self) -> list[dict[str, Any]]:
        """Return a row for each run, with `case`, `method`, `seed` and every metric, as in results.csv."""
        return [
            {"case": case.name, "method": label, "seed": seed}
            | {name: case.scores[label][seed][name] for name in self.metric_names}
            for case in self.cases
            for label, seed, _ in case.iterate_runs()
        ]

    def get_summary_records(self) -> list[dict[str, Any]]:
        """Return the rows of `table` for the last metric of the study's first table, or for the default metric."""
        design = self.study.design
        metric_names = next(iter(design.tables.values()), design.tabulated_metric_names)
        header, *rows = self.table(metric_names[-1])
        return [dict(zip(header, row, strict=True)) for row in rows]

    def table(self, metric: str) -> CellGrid:
        """Return one metric as a table of text, which `legend` explains.

        Parameters
        ----------
        metric
            One of `metric_names`, such as "hv", "igd", "value", "seconds" or "work_to_target".

        Returns
        -------
        list of tuple
            A header, and a row for each case with each method's mean, standard deviation and significance mark.
            If methods were tested against each other, a last row counts the marks.

        Raises
        ------
        KeyError
            If `metric` is none of these names.
        """
        summaries = self.summaries[metric]
        has_exact_runs = any(case.exact_run for case in self.cases)
        rows = [("case", *self.labels)]
        for case in self.cases:
            title = f"{case.name}*" if has_exact_runs and not case.is_reference_proved else case.name
            cells = (_format_summary(summaries[case.name, label], METRICS[metric].decimals) for label in self.labels)
            rows.append((title, *cells))
        if METRICS[metric].sign != NOT_TESTED and len(self.labels) > 1:
            marks = ([summaries[case.name, label].mark for case in self.cases] for label in self.labels)
            rows.append((f"{BETTER} | {SAME} | {WORSE}", *map(_format_mark_counts, marks)))
        return rows

    @property
    def legend(self) -> list[str]:
        """Paragraphs that explain the tables: overrides, normalisation, reference front and statistical test."""
        design = self.study.design
        paragraphs = []
        if self.study.override_description:
            paragraphs.append(f"REDUCED or changed from the study's full protocol: {self.study.override_description}.")

        scale = "all runs' points together" if design.scale == "pooled" else "the reference front"
        reference = "the exact front" if design.reference == "exact" else "the front of all runs together"
        if any(case.exact_run and not case.is_reference_proved for case in self.cases):
            reference += "; in a case marked *, it is not proved, and is the best known"
        paragraphs.append(
            f"Each case's objectives are scaled to 0..1 by the extremes of {scale}. Hypervolume is taken to 1.1, "
            f"and HV is its share of that box. The reference is {reference}."
        )
        paragraphs += [
            f"The comparison {name} ({', '.join(result.labels)}) has its own scale, and its files are in "
            f"{result.output_directory.name}."
            for name, result in self.apart.items()
        ]

        run_counts = [len(runs_by_seed) for case in self.cases for runs_by_seed in case.runs.values()]
        run_count_range = " to ".join(map(str, sorted({min(run_counts), max(run_counts)})))
        correction = " with Holm's correction over each metric's tests" if design.holm else ", without correction"
        paragraphs.append(
            f"Cells give the mean (and deviation) of {run_count_range} runs. "
            f"{BETTER} means that {design.compared_label} is better than the method marked, "
            f"and {WORSE} that it is worse, "
            f"by Wilcoxon's rank-sum test at {SIGNIFICANCE_LEVEL}{correction}."
        )

        if design.command == "plan":
            paragraphs.append(
                f"The target is a hypervolume ratio of {design.target:g}. Where some runs miss it, or do not stagnate, "
                "a cell gives the effort of all runs divided by the number that succeed, and the others rank last."
            )

        test_count = len(self.cases) * (len(self.labels) - 1)
        family_size = test_count if design.holm else 1
        if test_count and not can_reach_significance(min(run_counts), max(run_counts), family_size):
            paragraphs.append(f"So few runs can hardly show a difference, so {SAME} says little.")

        runs = (run for case in self.cases for _, _, run in case.iterate_runs())
        releases = {run["paretoshop"].split()[0] for run in runs if "paretoshop" in run}
        if len(releases) > 1:
            paragraphs.append(f"The runs come from several releases: {', '.join(sorted(releases))}.")
        return paragraphs


def _format_summary(summary: Summary, decimals: int) -> str:
    if math.isnan(summary.mean):
        return ""
    text = f"{summary.mean:.{decimals}f}"
    if math.isfinite(summary.standard_deviation):
        text += f" ({summary.standard_deviation:.{decimals}f})"
    return f"{text} {summary.mark}".strip()


def _format_mark_counts(marks: list[str]) -> str:
    """The compared method has no marks, and gets an empty cell."""
    return " | ".join(str(marks.count(mark)) for mark in (BETTER, SAME, WORSE)) if any(marks) else ""
