"""The results of `paretoshop.quote`."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from paretoshop.io.display import TabularResult
from paretoshop.io.run_record import RunRecord
from paretoshop.model.shop import Shop
from paretoshop.planning.results import ScoredPlan


class DelayedJob(NamedTuple):
    """Another order to which an earliest completion adds lateness.

    Attributes
    ----------
    job
        The name of that order.
    due
        Its due date.
    safe_completion, completion
        Its completion in the safe plan, and in the plan with the earliest completion.
    added_lateness
        The increase of its lateness, in the shop's time unit.
    was_late
        Whether it is late in the safe plan too.
    """

    job: str
    due: float | None
    safe_completion: float | None
    completion: float | None
    added_lateness: float
    was_late: bool


class Quote(NamedTuple):
    """The two completions of a new job. Times are numbers in the shop's time unit; ``shop.clock.date`` converts them.

    Attributes
    ----------
    job
        The name of the job.
    due
        Its due date, or None.
    safe_completion
        The earliest completion found that adds no lateness to any other order; None if none was found.
    earliest_completion
        The earliest completion found if other orders may be late.
    delayed_jobs
        The orders to which `earliest_completion` adds lateness, by decreasing amount.
    earliest_plan
        The plan that has `earliest_completion`.
    """

    job: str
    due: float | None
    safe_completion: float | None
    earliest_completion: float
    delayed_jobs: tuple[DelayedJob, ...]
    earliest_plan: ScoredPlan


@dataclass(frozen=True, eq=False)
class QuoteResult(TabularResult):
    """The result of `paretoshop.quote`.

    Attributes
    ----------
    shop
        The shop, with the new jobs.
    quotes
        A `Quote` for each new job, in input order.
    plans
        The distinct plans behind the quotes. Each has every job, and lists its changes in ``moves``.
    safe_plan
        The plan that meets every safe completion at once; None if some job has none.
    run
        The settings, input digest and work of the run.
    notes
        Warnings, and the assumptions that were made about the input.
    """

    shop: Shop
    quotes: tuple[Quote, ...]
    plans: tuple[ScoredPlan, ...] = field(repr=False)
    safe_plan: ScoredPlan | None = field(repr=False)
    run: RunRecord
    notes: tuple[str, ...] = ()

    @property
    def named(self) -> dict[str, ScoredPlan]:
        """The plans by name: "safe", and "earliest", which is followed by the job's name if there are several."""
        named = {"safe": self.safe_plan} if self.safe_plan else {}
        if len(self.quotes) == 1:
            return named | {"earliest": self.quotes[0].earliest_plan}
        return named | {f"earliest {quote.job}": quote.earliest_plan for quote in self.quotes}

    def records(self) -> list[dict[str, Any]]:
        """Return the rows of `quotes.csv`, with numeric times."""
        return [
            {
                "job": quote.job,
                "due": quote.due,
                "safe_completion": quote.safe_completion,
                "earliest_completion": quote.earliest_completion,
                "made_late": "|".join(delayed.job for delayed in quote.delayed_jobs if not delayed.was_late),
                "made_later": "|".join(delayed.job for delayed in quote.delayed_jobs if delayed.was_late),
                "safe_plan": self.safe_plan and self.safe_plan.id,
                "earliest_plan": quote.earliest_plan.id,
            }
            for quote in self.quotes
        ]
