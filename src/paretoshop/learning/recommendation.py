"""Composes the front from learned and classic rule pairs, names the pairs to use, and estimates their gains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from paretoshop.learning.testing import ScoredRules, compute_confidence_margin
from paretoshop.pareto.front import find_nondominated
from paretoshop.runtime.arrays import Floats
from paretoshop.simulation.missed_windows import MISSED_WINDOWS_COLUMN

RECOMMENDED_NAME = "recommended"

_SIGNIFICANT_DIGITS = 10  # sums in another order differ by rounding


@dataclass(frozen=True)
class Gain:
    """By how much a rule pair lowers one objective, against the classic pair that is best in that objective.

    Attributes
    ----------
    baseline
        The classic pair.
    amount
        The mean over the test instances of the baseline's value minus the pair's. A loss is negative.
    share
        `amount` as a fraction of the baseline's value; NaN if that is 0.
    low, high
        The paired 95% confidence interval of `amount`; NaN with one test instance. It is widened by Bonferroni's
        correction, so that it also holds for a pair that was picked by its test scores.
    """

    baseline: ScoredRules
    amount: float
    share: float
    low: float
    high: float

    @property
    def is_significant(self) -> bool:
        """Whether the whole interval lies on one side of 0."""
        return self.low > 0 or self.high < 0


def collect_points(rules: Sequence[ScoredRules], objectives: Sequence[str]) -> Floats:
    """Return the test scores for comparisons: rounded, and infinite for a pair that failed its test."""
    values = [float(f"{rule.values[name]:.{_SIGNIFICANT_DIGITS}g}") for rule in rules for name in objectives]
    points = np.array(values).reshape(len(rules), len(objectives))
    points[~np.isfinite(points).all(axis=1)] = math.inf
    return points


def select_nondominated(rules: Sequence[ScoredRules], objectives: Sequence[str]) -> list[ScoredRules]:
    """Return the pairs that no other dominates on the test, in order of the objectives; of equal ones, the first."""
    return [rules[row] for row in find_nondominated(collect_points(rules, objectives))]


def find_window_violators(rules: Sequence[ScoredRules], objectives: Sequence[str]) -> set[ScoredRules]:
    """Return the pairs that miss more strict windows on the test than the pair that misses the fewest.

    If every pair misses some, as under breakdowns, a difference within its paired confidence interval does not count.
    """
    counts = {
        rule: rule.get_samples(MISSED_WINDOWS_COLUMN)
        for rule, point in zip(rules, collect_points(rules, objectives), strict=True)
        if MISSED_WINDOWS_COLUMN in rule.values and np.isfinite(point).all()
    }
    if not counts:
        return set()
    fewest = min(counts.values(), key=np.sum)
    has_noise = fewest.any() and len(fewest) > 1
    return {
        rule
        for rule, samples in counts.items()
        if (samples - fewest).mean() > (compute_confidence_margin(samples - fewest) if has_noise else 0.0)
    }


def compose_front(
    learned: Sequence[ScoredRules], baselines: Sequence[ScoredRules], objectives: Sequence[str]
) -> tuple[tuple[ScoredRules, ...], tuple[ScoredRules, ...]]:
    """Return the front, and all of `learned` with new ids that number the front's members first.

    A learned pair leaves the front if a classic pair is as good in every objective, and a classic pair joins it unless
    another pair dominates it. Strict windows are a constraint, so `find_window_violators` are excluded first.
    Without `baselines`, as in a study, the test has no influence on the front.
    """
    if not select_nondominated(baselines, objectives):
        return tuple(learned), tuple(learned)
    violators = find_window_violators([*learned, *baselines], objectives)
    classic_front = select_nondominated([rule for rule in baselines if rule not in violators], objectives)
    classic_points = collect_points(classic_front, objectives)
    points = collect_points(learned, objectives)
    is_excluded = (classic_points <= points[:, None]).all(axis=2).any(axis=1)
    is_excluded |= np.array([rule in violators for rule in learned], bool) | np.isinf(points).any(axis=1)
    order = np.lexsort((*points.T[::-1], is_excluded))
    renumbered = tuple(replace(learned[row], id=str(number)) for number, row in enumerate(order, 1))
    members = list(renumbered[: np.count_nonzero(~is_excluded)])
    members += [rule for rule in select_nondominated([*classic_front, *members], objectives) if rule.is_classic]
    member_order = np.lexsort(collect_points(members, objectives).T[::-1])
    return tuple(members[row] for row in member_order), renumbered


def find_best_pairs(rules: Sequence[ScoredRules], objectives: Sequence[str]) -> dict[str, ScoredRules]:
    """Return the non-dominated pair with the lowest value of each objective; nothing if no pair has scores."""
    candidates = select_nondominated(rules, objectives)
    rows = collect_points(candidates, objectives).argmin(axis=0) if candidates else ()
    return {name: candidates[row] for name, row in zip(objectives, rows, strict=False)}


def name_pairs(
    front: Sequence[ScoredRules], baselines: Sequence[ScoredRules], objectives: Sequence[str]
) -> dict[str, ScoredRules]:
    """Return the recommended pair, and as "best <objective>" the best pair in each objective.

    The recommended pair has the largest sum of relative gains over the best classic pairs. Pairs that lose in no
    objective take precedence.
    """
    candidates = select_nondominated(front, objectives)
    if not candidates:
        return {}
    points = collect_points(candidates, objectives)
    references = collect_points(select_nondominated(baselines, objectives) or candidates, objectives).min(axis=0)
    # Where the reference is 0, such as the tardiness of a lightly loaded shop, the candidates give the scale.
    scales = np.where(references != 0, abs(references), abs(points).max(axis=0))
    losses = (points - references) / np.where(scales > 0, scales, 1.0)
    recommended = candidates[np.lexsort((losses.sum(axis=1), (losses > 0).any(axis=1)))[0]]
    best_pairs = find_best_pairs(candidates, objectives)
    return {RECOMMENDED_NAME: recommended} | {f"best {name}": rule for name, rule in best_pairs.items()}


def compute_gains(
    rule: ScoredRules, baselines: Sequence[ScoredRules], objectives: Sequence[str], candidate_count: int
) -> dict[str, Gain]:
    """Return the gain of `rule` in each objective. `candidate_count` is the number of pairs that it was picked from.

    Picking the baseline by its test score needs no correction, because that can only understate the gain.
    """
    gains = {}
    for name, baseline in find_best_pairs(baselines, objectives).items():
        if not math.isfinite(rule.values[name]):
            gains[name] = Gain(baseline, math.nan, math.nan, math.nan, math.nan)
            continue
        differences = baseline.get_samples(name) - rule.get_samples(name)
        reference = abs(baseline.values[name])
        differences[abs(differences) <= reference * 10.0**-_SIGNIFICANT_DIGITS] = 0.0
        amount = float(differences.mean())
        margin = compute_confidence_margin(differences, candidate_count * len(objectives))
        share = amount / reference if reference else math.nan
        gains[name] = Gain(baseline, amount, share, amount - margin, amount + margin)
    return gains
