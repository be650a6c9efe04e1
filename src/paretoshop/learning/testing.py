"""Scores the learned rules and the classic baselines on the test instances."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from paretoshop.learning.fitness import FitnessEvaluator
from paretoshop.learning.settings import DEFAULT_TEST_INSTANCE_COUNT
from paretoshop.rules.classic import BASELINES
from paretoshop.rules.printer import format_infix
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Progress
from paretoshop.simulation.drivers import compute_drivers
from paretoshop.simulation.language import read_rule_table, simplify_rule_pair
from paretoshop.simulation.missed_windows import MissedWindows
from paretoshop.simulation.runner import is_stochastic, label_values, simulate_rule_pairs
from paretoshop.simulation.simulator import Simulator, get_result_columns

_MIN_INSTANCE_COUNT = 5  # regardless of the time limit
_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class ScoredRules:
    """A rule pair and its test scores.

    Attributes
    ----------
    id
        A number as text, or the name of a classic pair.
    routing, sequencing
        The two rules as formulas, which `simulate` and `Dispatcher` accept.
    values
        By objective, the mean over the test instances.
    drivers
        The importance of each terminal, as `paretoshop.drivers` returns it; empty if it was not measured.
    is_classic
        Whether both rules are classic rules.
    """

    id: str
    pair: RulePair = field(repr=False)
    values: dict[str, float]  # the mean of each objective
    samples: Floats = field(repr=False)  # by test instance and objective, in the order of `values`
    drivers: dict[str, dict[str, float]] = field(default_factory=dict, repr=False)  # see `simulation.drivers`
    missed_windows: tuple[MissedWindows, ...] = field(default=(), repr=False)  # on all test instances
    is_classic: bool = False

    @property
    def routing(self) -> str:
        return format_infix(self.pair.routing)

    @property
    def sequencing(self) -> str:
        return format_infix(self.pair.sequencing)

    def get_samples(self, objective: str) -> Floats:
        """Return the value of `objective` on each test instance."""
        return self.samples[:, list(self.values).index(objective)]

    def compute_confidence_margin(self, objective: str) -> float:
        """Return half the width of the mean's 95% confidence interval, by Student's t. NaN with only one instance."""
        return compute_confidence_margin(self.get_samples(objective))


def compute_confidence_margin(samples: Floats, comparison_count: int = 1) -> float:
    """Return the half-width of a t interval for the mean. `comparison_count` such intervals hold together at 95%."""
    if len(samples) < 2 or not np.isfinite(samples).all():
        return math.nan
    from scipy.special import stdtrit

    quantile = stdtrit(len(samples) - 1, 1 - _SIGNIFICANCE_LEVEL / (2 * comparison_count))
    return float(quantile * samples.std(ddof=1) / math.sqrt(len(samples)))


class ScoringResult(NamedTuple):
    rules: tuple[ScoredRules, ...]
    baselines: tuple[ScoredRules, ...]
    instance_count: int


class _InstanceResult(NamedTuple):
    values: Floats  # by rule pair and result column
    missed_windows: list[list[MissedWindows]]  # by rule pair


def score_on_test_instances(
    evaluator: FitnessEvaluator, front: Sequence[RulePair], instance_count: int | None, include_analysis: bool
) -> ScoringResult:
    """Score the pairs of `front`, and with `include_analysis` the baselines. No pair is dropped or reordered by score.

    Simulations have no queue limit. If `instance_count` is None, the time limit may lower the default count.
    An interrupted run still gets one instance, because training instances can have another size.
    A second Ctrl-C skips that instance, and leaves every score NaN.
    """
    context = evaluator.context
    source = evaluator.sampler.source
    distinct_pairs = dict.fromkeys(map(simplify_rule_pair, front))
    learned_pairs = {str(pair_id): pair for pair_id, pair in enumerate(distinct_pairs, 1)}
    if not learned_pairs:
        return ScoringResult((), (), 0)
    baseline_pairs = read_rule_table({" + ".join(names): names for names in BASELINES}) if include_analysis else {}
    pairs = learned_pairs | baseline_pairs
    max_count = (instance_count or DEFAULT_TEST_INSTANCE_COUNT) if is_stochastic(source) else 1
    min_count = max_count if instance_count else _MIN_INSTANCE_COUNT
    results = _run_instances(evaluator, context, list(pairs.values()), max_count, min_count)
    if not results:
        with ExecutionContext(context.workers) as retry_context:
            results = _run_instances(evaluator, retry_context, list(pairs.values()), max_count=1, min_count=1)
    columns = get_result_columns(evaluator.definitions, source.plant)
    simulator = _create_simulator(evaluator, len(results) - 1) if include_analysis and not context.interrupted else None
    scored_pairs = []
    for row, (pair_id, pair) in enumerate(pairs.items()):
        samples = np.array([result.values[row] for result in results]).reshape(-1, len(columns))
        means = samples.mean(axis=0).tolist() if results else [math.nan] * len(columns)
        drivers = compute_drivers(simulator, pair) if simulator and pair_id in learned_pairs else {}
        missed_windows = tuple(entry for result in results for entry in result.missed_windows[row])
        values = label_values(columns, means)
        scored_pairs.append(
            ScoredRules(pair_id, pair, values, samples, drivers, missed_windows, pair_id in baseline_pairs)
        )
    baselines = scored_pairs[len(learned_pairs) :] if results else []
    return ScoringResult(tuple(scored_pairs[: len(learned_pairs)]), tuple(baselines), len(results))


def _create_simulator(evaluator: FitnessEvaluator, index: int) -> Simulator:
    return Simulator(*evaluator.sampler.draw_test_instance(index), evaluator.definitions)


def _run_instances(
    evaluator: FitnessEvaluator, context: ExecutionContext, pairs: Sequence[RulePair], max_count: int, min_count: int
) -> list[_InstanceResult]:
    """Return the results of the instances that every pair completed. The time limit applies after `min_count`."""
    results = list[_InstanceResult]()
    if context.interrupted:
        return results
    column_count = len(get_result_columns(evaluator.definitions, evaluator.sampler.source.plant))
    context.set_progress_source(lambda: Progress("Testing", len(results) / max_count))
    wait_for_simulator = context.submit(functools.partial(_create_simulator, evaluator, 0))
    for index in range(max_count):
        if context.interrupted or (context.stopped and index >= min_count):
            break
        simulator = wait_for_simulator()
        if index + 1 < max_count:  # drawn while this instance runs
            wait_for_simulator = context.submit(functools.partial(_create_simulator, evaluator, index + 1))
        values = np.full((len(pairs), column_count), math.nan)
        missed_windows = simulate_rule_pairs(context, simulator, pairs, values)
        if not np.isnan(values[:, -1]).any():
            results.append(_InstanceResult(values, missed_windows))
    return results
