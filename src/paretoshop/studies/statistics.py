"""Rank-sum tests of each method against the compared method, case by case."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import stats

from paretoshop.runtime.arrays import Floats

SIGNIFICANCE_LEVEL = 0.05
# The result of the compared method relative to the marked one.
BETTER = "↑"
SAME = "="
WORSE = "↓"

_TIE_DECIMALS = 10  # rounding keeps the order of summation from breaking a tie
_MAX_SAMPLE_SIZE_CHECKED = 50  # keeps the binomial coefficient small


class Summary(NamedTuple):
    run_count: int
    mean: float
    standard_deviation: float
    p_value: float = math.nan  # of Wilcoxon's rank-sum test, two-sided
    a12: float = math.nan  # Vargha and Delaney's probability that a run of the compared method beats one of this
    mark: str = ""


def apply_holm_correction(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1)))
    return adjusted


def compute_signed_rank_p_values(differences: Floats, use_holm: bool) -> Floats:
    """Return the two-sided p of Wilcoxon's signed-rank test for each column. A NaN or 0 is left out of its column."""
    p_values = np.ones(differences.shape[1])
    for index, column in enumerate(differences.round(_TIE_DECIMALS).T):
        values = column[np.isfinite(column) & (column != 0)]
        if len(values) > 1:
            p_values[index] = stats.wilcoxon(values).pvalue
    return apply_holm_correction(p_values) if use_holm else p_values


def can_reach_significance(first_size: int, second_size: int, test_count: int) -> bool:
    """Return whether two samples of these sizes without overlap are significant, corrected for `test_count` tests."""
    first_size = min(first_size, _MAX_SAMPLE_SIZE_CHECKED)
    second_size = min(second_size, _MAX_SAMPLE_SIZE_CHECKED)
    return 2 * test_count / math.comb(first_size + second_size, first_size) < SIGNIFICANCE_LEVEL


def compute_expected_effort(efforts: Floats, total_efforts: Floats) -> float:
    """Return the expected running time: the mean effort until a success if each failed run were followed by another.

    `efforts` is infinite for a failed run, which has cost its entry of `total_efforts`.
    """
    success_count = np.count_nonzero(~np.isinf(efforts))
    return float(np.minimum(efforts, total_efforts).sum() / success_count) if success_count else math.inf


def summarize_samples(
    samples: Mapping[tuple[str, str], Floats], compared_label: str, sign: int, use_holm: bool
) -> dict[tuple[str, str], Summary]:
    """Summarise one metric by case and method label. With `use_holm`, all of its tests are one family."""
    summaries = {}
    with np.errstate(invalid="ignore"):
        for key, values in samples.items():
            standard_deviation = float(values.std(ddof=1)) if len(values) > 1 else math.nan
            summaries[key] = Summary(len(values), float(values.mean()), standard_deviation)
    measured_keys = {key for key, values in samples.items() if not np.isnan(values).any()}
    tested_keys = [
        (case, label)
        for case, label in samples
        if sign and label != compared_label and {(case, label), (case, compared_label)} <= measured_keys
    ]
    for case, label in tested_keys:
        compared_values = sign * samples[case, compared_label].round(_TIE_DECIMALS)
        other_values = sign * samples[case, label].round(_TIE_DECIMALS)
        test = stats.mannwhitneyu(compared_values, other_values)
        summaries[case, label] = summaries[case, label]._replace(
            p_value=float(np.nan_to_num(test.pvalue, nan=1.0)),
            a12=float(test.statistic / len(compared_values) / len(other_values)),
        )
    p_values = np.array([summaries[key].p_value for key in tested_keys])
    if use_holm:
        p_values = apply_holm_correction(p_values)
    for key, p_value in zip(tested_keys, p_values.tolist(), strict=True):
        summaries[key] = summaries[key]._replace(p_value=p_value, mark=_select_mark(p_value, summaries[key].a12))
    return summaries


def _select_mark(p_value: float, a12: float) -> str:
    if p_value >= SIGNIFICANCE_LEVEL:
        return SAME
    return BETTER if a12 > 0.5 else WORSE
