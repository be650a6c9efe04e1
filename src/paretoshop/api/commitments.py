"""Dates to commit to: quotes for new orders, and the risk that a plan misses its due dates."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from paretoshop.api.arguments import DurationLike, ScheduleLike, TimeLike, resolve_schedule, resolve_shop

if TYPE_CHECKING:
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.shop import Shop
    from paretoshop.planning.quote_results import QuoteResult
    from paretoshop.planning.risk_results import RiskResult
    from paretoshop.runtime.progress import Observer
    from paretoshop.simulation.language import Rules

DEFAULT_RISK_RUNS = 500


def quote(
    shop: Shop | Scenario,
    earlier: ScheduleLike,
    now: TimeLike,
    *,
    freeze: DurationLike = 0,
    pins: Sequence[str] = (),
    still_listed: Literal["open", "finished"] | None = None,
    seed: int = 1,
    progress: Observer | None = None,
) -> QuoteResult:
    """Find a safe and an earliest completion time for each new job: one that `shop` has and `earlier` lacks.

    All other steps keep their machine and sequence, and start later only if a new job delays them. The safe
    completions hold together, and jobs that are listed first have priority. The result is reproducible.

    Parameters
    ----------
    shop
        The shop with its current tables and the new jobs, or a scenario, from which one instance is drawn.
    earlier
        The schedule in use.
    now
        The time from which the new jobs may start, such as "2027-03-02 10:30". Work that has begun is fixed.
    freeze
        Steps that start within this duration after `now`, such as "4 h", are fixed too, and no new step starts in it.
    pins
        The jobs whose steps keep their start. "SO-4110:20" names only step 20 of the job "SO-4110".
    still_listed
        As in `replan`: the status of listed orders without `done` that `earlier` had finished by `now`.
    seed
        The seed of a scenario's instance.
    progress
        A callback that receives `Progress` objects. If it raises `Stop`, the call raises `KeyboardInterrupt`.

    Returns
    -------
    QuoteResult
        The quotes, and a valid plan for each of their completions.

    Raises
    ------
    UnconfirmedProgressError
        If `earlier` had finished listed orders, and neither the tables nor `still_listed` give their status.
    InputError
        If an argument is invalid, `earlier` lacks no job or more than 100, or no valid plan keeps its sequences.
    """
    from paretoshop.io.parsers.arguments import parse_duration_argument, parse_time_argument
    from paretoshop.planning.quoting import quote_new_jobs
    from paretoshop.planning.rescheduling import ReplanSettings

    shop = resolve_shop(shop, seed)
    settings = ReplanSettings(
        freeze=parse_duration_argument("freeze", freeze, shop.clock),
        tolerance=None,
        now=parse_time_argument("now", now, shop.clock),
        pins=pins,
        still_listed=still_listed,
    )
    return quote_new_jobs(shop, resolve_schedule(earlier), settings, seed, progress)


def risk(
    shop: Shop | Scenario,
    schedules: ScheduleLike | Mapping[str, ScheduleLike],
    *,
    spread: float | None = None,
    runs: int = DEFAULT_RISK_RUNS,
    rules: Rules | None = None,
    seed: int = 1,
    workers: int | None = None,
    progress: Observer | None = None,
) -> RiskResult:
    """Replay plans under the shop's breakdowns and random durations, keeping each step's machine and sequence.

    Parameters
    ----------
    shop
        The shop, or a scenario, from which one instance is drawn.
    schedules
        A valid schedule, or several by name. All are replayed on the same draws.
    spread
        The standard deviation of each step's duration, as a fraction of it. Durations are independent and lognormal.
        It is required unless a machine has breakdowns, and is then 0 by default.
    runs
        The number of replays of each plan; at least 10.
    rules
        Dispatching rules to simulate on the same draws, in any form that `simulate` takes. Each pair is named "rule"
        and its id.
    seed
        The seed of the draws, and of a scenario's instance.
    workers
        The maximum number of threads; by default one for each core. The result does not depend on it.
    progress
        A callback that receives `Progress` objects. If it raises `Stop`, the call raises `KeyboardInterrupt`.

    Returns
    -------
    RiskResult
        The completion of every job in every run, with on-time probabilities and quantiles.

    Raises
    ------
    InputError
        If an argument is invalid, a schedule has violations, or `rules` are given for a re-planned schedule or for a
        shop that `simulate` does not support.
    """
    from paretoshop.planning.risk import RiskSettings, assess_risk, resolve_spread
    from paretoshop.simulation.language import resolve_rule_pairs

    shop = resolve_shop(shop, seed)
    schedules_by_id = schedules if isinstance(schedules, Mapping) else {"1": schedules}
    return assess_risk(
        shop,
        {plan_id: resolve_schedule(schedule) for plan_id, schedule in schedules_by_id.items()},
        {} if rules is None else resolve_rule_pairs(rules),
        RiskSettings(resolve_spread(shop, spread), runs, seed, workers),
        progress,
    )
