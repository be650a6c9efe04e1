"""The tables of a study of rules: terminal use (section 5.2 of the SMS-MOGP paper), front sizes and training progress.

Runs with one seed share their random streams in every case and method. The unit of each test is therefore the seed:
values are averaged over cases first, and then compared by Wilcoxon's signed-rank test.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.learning.variation import RULE_KINDS
from paretoshop.pareto.front import find_nondominated
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import MIN_DIVISOR
from paretoshop.studies.design import StudyDesign
from paretoshop.studies.statistics import SIGNIFICANCE_LEVEL, compute_signed_rank_p_values

if TYPE_CHECKING:
    from paretoshop.studies.results import CaseResult

_ALL_CASES = "all cases"
_LISTED_TERMINAL_COUNT = 3
_FREQUENCY_DECIMALS = 4
_PROGRESS_FRACTIONS = (0, 0.25, 0.5, 1)  # of the generations; 0 stands for the first


class RuleTable(NamedTuple):
    title: str
    note: str  # explains the table in the report; a table without one is written only as a file
    rows: CellGrid


@dataclass(frozen=True)
class _RuleSample:
    """The runs of the methods that learn rules, on the seeds for which each completed a generation in every case."""

    design: StudyDesign
    cases: Sequence[CaseResult]
    labels: list[str]
    seeds: list[int]

    @property
    def case_indices_by_group(self) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for index, case in enumerate(self.design.cases):
            if case.group:
                groups.setdefault(case.group, []).append(index)
        return groups

    @property
    def test_description(self) -> str:
        correction = "with Holm's correction in each column" if self.design.holm else "without correction"
        return f"Each p is of Wilcoxon's signed-rank test over {len(self.seeds)} seeds, {correction}."

    def compute_p_values(self, differences: Floats) -> Floats:
        """`differences` has a row for each seed and a column for each test."""
        return compute_signed_rank_p_values(differences, self.design.holm)

    def list_histories(self, case: CaseResult, label: str) -> list[Mapping[str, list[float]]]:
        return [case.runs[label][seed]["history"] for seed in self.seeds]


class _TerminalUse(NamedTuple):
    """Of the compared method, in the front of the last generation."""

    terminals: list[str]
    counts: dict[str, Floats]  # by kind of rule, then by case, seed and terminal
    uniform_shares: Floats  # by case and terminal; 0 for a terminal that the case lacks

    def compute_shares(self, kind: str) -> Floats:
        counts = self.counts[kind]
        return counts / np.maximum(counts.sum(axis=2, keepdims=True), MIN_DIVISOR)


def create_rule_tables(design: StudyDesign, cases: Sequence[CaseResult]) -> dict[str, RuleTable]:
    """Return the tables by the stem of their file; none unless the study ran the compared method to learn rules."""
    labels = [method.label for method in design.methods if method.method]
    if design.command != "learn" or design.compared_label not in labels:
        return {}
    seeds = [
        seed
        for seed in cases[0].runs[design.compared_label]
        if all(case.runs[label][seed]["history"] for case in cases for label in labels)
    ]
    if not seeds:
        return {}
    sample = _RuleSample(design, cases, labels, seeds)
    use = _count_terminals(sample)
    tables = {
        "frequencies": _create_frequency_table(sample, use),
        "terminals-most-used": _create_most_used_table(sample, use),
        "terminals-by-rule": _create_rule_kind_table(sample, use),
    }
    if len(sample.case_indices_by_group) > 1:
        tables["groups"] = _create_group_table(sample, use)
    if len(labels) > 1:
        tables["overall"] = _create_overall_table(sample)
    return tables


def _count_terminals(sample: _RuleSample) -> _TerminalUse:
    histories = [sample.list_histories(case, sample.design.compared_label) for case in sample.cases]
    prefix = f"{RULE_KINDS[0]} "
    columns = dict.fromkeys(column for runs in histories for column in runs[0] if column.startswith(prefix))
    terminals = [column.removeprefix(prefix) for column in columns]
    counts = {
        kind: np.array(
            [[[run.get(f"{kind} {name}", [0])[-1] for name in terminals] for run in runs] for runs in histories], float
        )
        for kind in RULE_KINDS
    }
    is_available = np.array([[column in runs[0] for column in columns] for runs in histories])
    return _TerminalUse(terminals, counts, is_available / is_available.sum(axis=1, keepdims=True))


def _create_frequency_table(sample: _RuleSample, use: _TerminalUse) -> RuleTable:
    """The format is that of `learning.terminal_frequencies.read_frequencies`."""
    means = np.hstack([use.counts[kind].mean(axis=1) for kind in RULE_KINDS]).round(_FREQUENCY_DECIMALS)
    rows: list[Any] = [("case", *(f"{kind} {name}" for kind in RULE_KINDS for name in use.terminals))]
    rows += [(case.name, *values) for case, values in zip(sample.cases, means.tolist(), strict=True)]
    return RuleTable("Terminal frequencies", "", rows)


def _create_most_used_table(sample: _RuleSample, use: _TerminalUse) -> RuleTable:
    selections = [(case.name, [index]) for index, case in enumerate(sample.cases)]
    selections += sample.case_indices_by_group.items()
    if len(sample.cases) > 1:
        selections.append((_ALL_CASES, list(range(len(sample.cases)))))
    rows = []
    for kind in RULE_KINDS:
        for name, case_indices in selections:
            counts = use.counts[kind][case_indices].mean(axis=0)
            means = counts.mean(axis=0)
            order = np.argsort(-means, kind="stable")[:_LISTED_TERMINAL_COUNT]
            rows.append((kind, name, ", ".join(f"{use.terminals[index]} {means[index]:.2f}" for index in order)))
    note = f"The mean count in a rule on the last generation's front of {sample.design.compared_label}."
    return RuleTable("The most used terminals", note, [("rule", "cases", "terminals"), *rows])


def _create_rule_kind_table(sample: _RuleSample, use: _TerminalUse) -> RuleTable:
    shares = [use.compute_shares(kind).mean(axis=0) for kind in RULE_KINDS]
    columns = [use.terminals]
    for kind_shares in shares:
        excesses = kind_shares - use.uniform_shares.mean(axis=0)
        is_significant = sample.compute_p_values(excesses) < SIGNIFICANCE_LEVEL
        marks = np.where(is_significant, np.where(excesses.mean(axis=0) > 0, " +", " −"), "")
        columns.append([f"{share:.1%}{mark}" for share, mark in zip(kind_shares.mean(axis=0), marks, strict=True)])
    columns.append(list(map(_format_p_value, sample.compute_p_values(shares[0] - shares[1]))))
    note = (
        f"Each terminal's share of a rule's terminals, over all cases of {sample.design.compared_label}. "
        f"+ and − mark a share above or below that of a uniform draw, at {SIGNIFICANCE_LEVEL}, "
        f"and p compares the two kinds of rule. {sample.test_description}"
    )
    rows = [("terminal", *RULE_KINDS, "p"), *zip(*columns, strict=True)]
    return RuleTable("Terminals by kind of rule", note, rows)


def _create_group_table(sample: _RuleSample, use: _TerminalUse) -> RuleTable:
    quantities: dict[str, Floats] = {}  # each by case and seed
    for label in sample.labels:
        quantities[f"non-dominated test points of {label}"] = np.array(
            [[_count_nondominated(case.runs[label][seed]["points"]) for seed in sample.seeds] for case in sample.cases]
        )
    for kind in RULE_KINDS:
        quantities[f"terminals in a {kind} rule"] = use.counts[kind].sum(axis=2)
    for kind in RULE_KINDS:
        percentages = 100 * use.compute_shares(kind)
        quantities |= {f"{kind} {name} (%)": percentages[:, :, index] for index, name in enumerate(use.terminals)}
    values = np.stack(list(quantities.values()), axis=2)
    means_by_group = {name: values[indices].mean(axis=0) for name, indices in sample.case_indices_by_group.items()}
    first_name, first_means = next(iter(means_by_group.items()))
    columns = [["quantity", *quantities]]
    for name, means in means_by_group.items():
        columns.append([name, *(f"{mean:.1f}" for mean in means.mean(axis=0))])
        if name != first_name:
            columns.append([f"p, {name}", *map(_format_p_value, sample.compute_p_values(means - first_means))])
    note = (
        f"Means over each group's cases, tested against {first_name}. "
        f"The terminals are those of {sample.design.compared_label}. {sample.test_description}"
    )
    return RuleTable("Groups of cases", note, list(zip(*columns, strict=True)))


def _count_nondominated(points: list[list[float]]) -> int:
    return len(find_nondominated(np.array(points, float))) if points else 0


def _create_overall_table(sample: _RuleSample) -> RuleTable:
    compared_label = sample.design.compared_label
    labels = [label for label in sample.labels if label != compared_label]

    def compute_mean_hypervolumes(label: str) -> Floats:
        return np.mean([[case.scores[label][seed]["hv"] for seed in sample.seeds] for case in sample.cases], axis=0)

    def format_column(title: str, differences: Floats, number_format: str) -> list[str]:
        """`differences` has a row for each of `labels` and a column for each seed."""
        cells = [title]
        for row, p_value in zip(differences, sample.compute_p_values(differences.T), strict=True):
            values = row[np.isfinite(row)]
            cells.append(f"{values.mean():{number_format}} (p = {_format_p_value(p_value)})" if len(values) else "")
        return cells

    gains = np.array([compute_mean_hypervolumes(label) for label in labels]) - compute_mean_hypervolumes(compared_label)
    columns = [["method", *labels], format_column("test HV", gains, "+.3f")]
    histories = (history for case in sample.cases for history in sample.list_histories(case, compared_label))
    generation_count = min(len(history["generation"]) for history in histories)
    for generation in sorted({max(1, round(fraction * generation_count)) for fraction in _PROGRESS_FRACTIONS}):
        changes = np.array([_compute_training_changes(sample, label, generation - 1) for label in labels])
        if np.isfinite(changes).any():
            columns.append(format_column(f"generation {generation}", changes, "+.1%"))
    note = (
        f"Each method minus {compared_label}, over all cases. For HV, higher is better. A generation's column is the "
        "relative change of the best training values on the same instance, as the median over cases and objectives; "
        f"lower is better. {sample.test_description}"
    )
    return RuleTable("All cases together", note, list(zip(*columns, strict=True)))


def _compute_training_changes(sample: _RuleSample, label: str, generation_index: int) -> Floats:
    """Return a value for each seed. It is NaN if the two methods' training values are not comparable."""
    design = sample.design
    methods = [method for method in design.methods if method.label in (label, design.compared_label)]
    is_auto = any((method.method or "").casefold() == "auto" for method in methods)  # its instances are shorter
    if is_auto or len({design.resolve_settings(method).get("warmup") for method in methods}) > 1:
        return np.full(len(sample.seeds), np.nan)

    def get_best_values(method_label: str) -> Floats:
        return np.array(
            [
                [
                    history[objective][generation_index] if generation_index < len(history[objective]) else np.nan
                    for history in sample.list_histories(case, method_label)
                ]
                for case in sample.cases
                for objective in case.objectives
            ]
        )

    with np.errstate(divide="ignore", invalid="ignore"):
        changes = get_best_values(label) / get_best_values(design.compared_label) - 1
    return np.ma.median(np.ma.masked_invalid(changes), axis=0).filled(np.nan)


def _format_p_value(p_value: float) -> str:
    return f"{p_value:.2g}"
