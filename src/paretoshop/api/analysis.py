"""Questions about a plan and its shop: where orders and bottlenecks are, and what a change to the shop is worth."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from paretoshop.api.arguments import ScheduleLike, TimeLike, resolve_schedule, resolve_shop
from paretoshop.api.support.objectives import get_default_objectives
from paretoshop.errors import InputError

if TYPE_CHECKING:
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.shop import Shop
    from paretoshop.planning.comparison_results import CompareResult
    from paretoshop.planning.results import ScoredPlan
    from paretoshop.runtime.progress import Observer


def explain(shop: Shop | Scenario, schedule: ScheduleLike, *, seed: int = 1) -> ScoredPlan:
    """Turn a valid schedule into a plan, which lists its `orders`, `late_jobs`, `loads` and `bottlenecks`.

    Parameters
    ----------
    shop
        The shop, or a scenario, from which one instance is drawn.
    schedule
        A list of `Activity`, whose times are dates or numbers in the shop's unit of time.
    seed
        The seed of a scenario's instance.

    Returns
    -------
    ScoredPlan
        The schedule with its times unchanged, and the id 0.

    Raises
    ------
    InputError
        If `schedule` has violations, or has no activity left to run.
    """
    from paretoshop.model.schedule_metadata import get_metadata
    from paretoshop.planning.alignment import align_schedule, build_metadata
    from paretoshop.planning.results import create_plan_from_validation
    from paretoshop.validation.checker import validate_schedule

    shop = resolve_shop(shop, seed)
    schedule = resolve_schedule(schedule)
    aligned_shop, aligned_schedule = align_schedule(shop, schedule)
    validation = validate_schedule(aligned_shop, aligned_schedule)
    if not validation.valid:
        raise InputError(*(f"the schedule is not valid: {violation}" for violation in validation.violations))
    recorded = get_metadata(schedule)
    metadata = build_metadata(shop, aligned_shop, recorded.objectives, recorded.steps)
    plan = create_plan_from_validation(aligned_shop, validation, metadata)
    if not len(plan.rows):
        raise InputError("the schedule has no activity left to run")
    return plan


def compare(
    base: Shop | Scenario,
    variants: Mapping[str, Shop | Scenario],
    *,
    objectives: str | Sequence[str] | None = None,
    time: float | None = None,
    evaluations: int | None = None,
    now: TimeLike | None = None,
    seed: int = 1,
    workers: int | None = None,
    progress: Observer | None = None,
) -> CompareResult:
    """Plan a shop and its variants together, and separate the effect of each variant from search noise.

    The search has three rounds with equal budgets. The base's plans are warm starts for each variant, and the
    variants' plans for the base.

    Parameters
    ----------
    base
        The shop as it is, or a scenario, from which one instance is drawn.
    variants
        One to eight shops by name, such as those from `read` with `changes`. Jobs and machines correspond by name.
    objectives
        One to three objectives to minimise, as a sequence or joined by commas.
    time
        The time limit of all searches together, in seconds. The default is 1.5 to 3 for each shop.
    evaluations
        The number of moves to evaluate in all, instead of `time`. The result is then reproducible for a `seed`.
    now
        As in `plan`: for shops with dates, the time before which nothing starts.
    seed
        The seed of the searches, and of a scenario's instance.
    workers
        The number of threads. The default is all cores.
    progress
        A callback that receives `Progress` objects. If it raises `Stop`, the call raises `KeyboardInterrupt`.

    Returns
    -------
    CompareResult
        The front of each shop, and for each variant and objective the change and the noise.

    Raises
    ------
    InputError
        If an argument is invalid, a variant is named "base" or has another time unit, or a shop has no valid plan.
    """
    from paretoshop.io.parsers.arguments import parse_time_argument
    from paretoshop.planning.comparison import compare_shops
    from paretoshop.planning.planner import PlanSettings

    base = resolve_shop(base, seed)
    if objectives is None:
        objectives = get_default_objectives("plan", base)
    return compare_shops(
        base,
        {name: resolve_shop(variant, seed) for name, variant in variants.items()},
        PlanSettings("auto", objectives, time, evaluations, start=None, q_table=None, options={}),
        None if now is None else parse_time_argument("now", now, base.clock),
        seed,
        workers,
        progress,
    )
