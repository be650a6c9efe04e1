"""A learning result in sentences: which rule pair to use, its gain over classic rules, and the evidence for it."""

import math
from typing import TYPE_CHECKING

from paretoshop.io.display import format_amount, format_number
from paretoshop.learning.recommendation import Gain, find_window_violators
from paretoshop.learning.testing import ScoredRules

if TYPE_CHECKING:
    from paretoshop.learning.result import LearnResult

_MIN_WHOLE_PERCENT_SHARE = 0.0995
_MAX_PERCENT_SHARE = 4.0
_MIN_ALTERNATIVE_GAIN_SHARE = 0.002  # a smaller gain over the recommended pair is not worth a sentence


def summarize_result(result: LearnResult) -> list[str]:
    recommended = result.recommended
    if recommended is None or not (gains := result.compute_gains()):
        return ["No rule pair can be recommended, because the test did not compare learned and classic pairs."]
    paragraphs = [
        _describe_recommendation(result, recommended, gains),
        *(_describe_gain(result, recommended, name, gain) for name, gain in gains.items()),
        _describe_evidence(result, recommended),
        *_describe_alternatives(result, recommended),
    ]
    if violators := find_window_violators([*result.learned, *result.baselines], result.objectives):
        paragraphs.append(
            f"The front leaves out {len(violators):,} of {len(result.learned) + len(result.baselines):,} learned and "
            "classic pairs, whatever their scores, because they miss more strict service windows than others."
        )
    if excluded_count := sum(rule not in result.rules and rule not in violators for rule in result.learned):
        paragraphs.append(
            f"The front leaves out {excluded_count:,} of {len(result.learned):,} learned pairs, "
            "for which a classic pair is as good in every objective."
        )
    return paragraphs


def format_share(share: float) -> str:
    """Return the size of `share` as a percentage, with two significant digits below 10%."""
    return f"{abs(share):,.0%}" if abs(share) >= _MIN_WHOLE_PERCENT_SHARE else f"{100 * abs(share):.2g}%"


def format_relative_change(share: float, lower_word: str, higher_word: str) -> str:
    """Return a text like "12% lower", or for a large increase like "17 times as high"."""
    if share > _MAX_PERCENT_SHARE:
        return f"{1 + share:,.0f} times as high"
    return f"{format_share(share)} {higher_word if share > 0 else lower_word}"


def format_interval(gain: Gain) -> str:
    """Return the confidence interval of the gain, or if the pair is worse, of the loss."""
    bounds = (gain.low, gain.high) if gain.amount >= 0 else (-gain.high, -gain.low)
    return " to ".join(format_number(float(f"{bound:.3g}")) for bound in bounds)


def _name_pair(rule: ScoredRules) -> str:
    return f"the classic pair {rule.id}" if rule.is_classic else f"rule pair {rule.id}"


def _describe_recommendation(result: LearnResult, rule: ScoredRules, gains: dict[str, Gain]) -> str:
    advice = f"Use {_name_pair(rule)}."
    if rule.is_classic:
        return f"{advice} No learned pair did better overall; a longer run may find one."
    better_names = [name for name, gain in gains.items() if gain.amount > 0]
    worse_names = [name for name, gain in gains.items() if gain.amount < 0]
    if not better_names:
        return f"{advice} It is a compromise: each objective alone has a classic pair that is at least as good."
    advice += f" On the test, it beat every classic pair in {' and '.join(better_names)}"
    if worse_names:
        advice += f", but not in {' or '.join(worse_names)}"
    if result.run.work["test_instances"] == 1:
        return f"{advice}. With only one test instance, that may be chance."
    if not any(gains[name].is_significant for name in better_names):
        classic_id = gains[better_names[0]].baseline.id
        return f"{advice}. That may be chance, so {classic_id} may do as well; more test instances would tell."
    return f"{advice}."


def _describe_gain(result: LearnResult, rule: ScoredRules, objective: str, gain: Gain) -> str:
    unit = result.descriptions[objective].unit
    text = f"Its {objective} is {format_amount(rule.values[objective], unit)}"
    if gain.baseline is rule:
        return f"{text}, the best of the classic pairs."
    baseline = f"{gain.baseline.id}, the best classic pair for it"
    if gain.amount == 0:
        return f"{text}, the same as under {baseline}."
    size = "" if math.isnan(gain.share) else f"{format_share(gain.share)} "
    direction, noun = ("below", "gain") if gain.amount > 0 else ("above", "loss")
    text += f", {size}{direction} the {format_number(gain.baseline.values[objective])} of {baseline}."
    if math.isnan(gain.low):
        return text
    verdict = "significant" if gain.is_significant else "not significant"
    return f"{text} This {noun} is {verdict} (95% interval: {f'{format_interval(gain)} {unit}'.strip()})."


def _describe_evidence(result: LearnResult, rule: ScoredRules) -> str:
    instance_count = result.run.work["test_instances"]
    if instance_count == 1:
        text = f"Scores are from one simulation of {result.scored_on}, so there is no confidence interval."
    else:
        text = f"Scores are means over {instance_count:,} simulations of {result.scored_on}, the same for every pair."
    if len(result.learned) > 1 and not rule.is_classic:
        consequence = "which flatters it" if instance_count == 1 else "and the intervals are widened for that"
        text += f" The pair was picked by these scores from {len(result.learned):,} learned pairs, {consequence}."
    return f"{text} {result.test_limitation}".strip()


def _describe_alternatives(result: LearnResult, recommended: ScoredRules) -> list[str]:
    sentences = []
    for objective in result.objectives:
        rule = result.named[f"best {objective}"]
        reference = recommended.values[objective]
        if reference - rule.values[objective] > _MIN_ALTERNATIVE_GAIN_SHARE * abs(reference):
            names = dict.fromkeys((objective, *result.objectives))
            changes = " and ".join(_describe_change(result, name, recommended, rule) for name in names)
            sentences.append(
                f"If {objective} matters most, use {_name_pair(rule)}. Against the recommended pair, {changes}."
            )
    return sentences


def _describe_change(result: LearnResult, objective: str, reference: ScoredRules, rule: ScoredRules) -> str:
    reference_value = reference.values[objective]
    change = rule.values[objective] - reference_value
    if change == 0:
        return f"{objective} is the same"
    if reference_value == 0:
        return f"{objective} is {format_amount(change, result.descriptions[objective].unit)} instead of 0"
    return f"{objective} is {format_relative_change(change / abs(reference_value), 'lower', 'higher')}"
