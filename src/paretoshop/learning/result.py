"""The result of a learning run."""

import functools
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

from paretoshop.io.display import TabularResult
from paretoshop.io.run_record import RunRecord
from paretoshop.learning.objective_descriptions import ObjectiveDescription
from paretoshop.learning.recommendation import RECOMMENDED_NAME, Gain, compute_gains, name_pairs
from paretoshop.learning.summary import summarize_result
from paretoshop.learning.testing import ScoredRules
from paretoshop.simulation.log_comparison import LogComparison


@dataclass(frozen=True, eq=False)
class LearnResult(TabularResult):
    """A front of rule pairs with their test scores, and the pair to use. `print` shows its `summary`.

    Attributes
    ----------
    objectives
        The names of the objectives that were minimised.
    rules
        The front, in order of the first objective: the learned pairs except those that do no better than a classic
        pair, and the classic pairs that no pair dominates. A pair that misses more strict service windows than others
        is left out. Each has an `id` (a number, or a classic pair's name), its `routing` and `sequencing` formulas,
        and `values`: the mean of every objective over the test instances, with times in the shop's unit. They are NaN
        if the test was interrupted.
    learned
        All pairs that training and validation selected. The test has no influence on this set.
    baselines
        All classic rule pairs, scored in the same way.
    scored_on
        A description of the test set, such as "unseen instances".
    history
        A row for each completed generation: `generation`, the cumulative `simulations`, the size of the `front`, the
        best training value of each objective, and each terminal's mean count in the front's rules, like `routing PT`.
    run
        The settings, seed, input digest and work of the run, and whether it was interrupted.
    notes
        Warnings, such as missed service windows or features of the shop that the simulation ignores.
    descriptions
        The `meaning` and the `unit` of each of `objectives`.
    test_limitation
        A sentence on why the test may overstate a gain or its certainty; "" for the instances of a scenario.
    log_comparison
        The logged and the simulated flow times of the test's jobs; None unless the shop is from a machine log.
    """

    objectives: tuple[str, ...]
    rules: tuple[ScoredRules, ...]
    learned: tuple[ScoredRules, ...]
    baselines: tuple[ScoredRules, ...]
    scored_on: str
    history: list[dict[str, float]]
    run: RunRecord
    notes: tuple[str, ...] = ()
    descriptions: dict[str, ObjectiveDescription] = field(default_factory=dict)
    test_limitation: str = ""
    log_comparison: LogComparison | None = None

    @property
    def points(self) -> np.ndarray:
        """The mean test scores, with a row for each of `rules` and a column for each of `objectives`."""
        return np.array([[rule.values[name] for name in self.objectives] for rule in self.rules])

    @functools.cached_property
    def named(self) -> dict[str, ScoredRules]:
        """The pairs "recommended" and, for each objective, like "best Fmax". None is dominated within `rules`."""
        return name_pairs(self.rules, self.baselines, self.objectives)

    @property
    def recommended(self) -> ScoredRules | None:
        """The pair to use; None if no pair has test scores."""
        return self.named.get(RECOMMENDED_NAME)

    @property
    def summary(self) -> list[str]:
        """Short paragraphs that say which pair to use, what it gains over classic rules, and how certain that is."""
        return summarize_result(self)

    def compute_gains(self, rule: ScoredRules | None = None) -> dict[str, Gain]:
        """Compare a rule pair with the best classic pair in each objective, on the same test instances.

        Parameters
        ----------
        rule
            One of `rules`, `learned` or `baselines`. The default is `recommended`.

        Returns
        -------
        dict
            A `Gain` for each objective. It is empty if the classic pairs have no scores.
        """
        rule = rule or self.recommended
        return compute_gains(rule, self.baselines, self.objectives, len(self.learned)) if rule else {}

    def records(self) -> list[dict[str, Any]]:
        """Return a row for each of `rules` and the other `baselines`: `id`, each objective, `routing`, `sequencing`."""
        return [
            {"id": rule.id}
            | {name: rule.values[name] for name in self.objectives}
            | {"routing": rule.routing, "sequencing": rule.sequencing}
            for rule in dict.fromkeys((*self.rules, *self.baselines))
        ]

    def __str__(self) -> str:
        return "\n".join(self.summary)

    def _repr_html_(self) -> str:
        paragraphs = "".join(f'<p class="tex2jax_ignore">{escape(text)}</p>' for text in self.summary)
        return paragraphs + super()._repr_html_()
