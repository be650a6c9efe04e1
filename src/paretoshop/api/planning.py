"""Planning, re-planning, checking and retiming."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from paretoshop.api.arguments import DurationLike, ScheduleLike, TimeLike, resolve_schedule, resolve_shop
from paretoshop.api.support.objectives import get_default_objectives

if TYPE_CHECKING:
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.schedule import Schedule
    from paretoshop.model.shop import Shop
    from paretoshop.planning.results import PlanResult
    from paretoshop.planning.solvers.parallel_machines.methods.q_table import QTable
    from paretoshop.runtime.progress import Observer
    from paretoshop.simulation.language import Rules
    from paretoshop.validation.checker import ValidationResult


def plan(
    shop: Shop | Scenario,
    *,
    method: str = "auto",
    objectives: str | Sequence[str] | None = None,
    at_most: Mapping[str, float] | None = None,
    time: float | None = None,
    evaluations: int | None = None,
    stagnation: int | None = None,
    now: TimeLike | None = None,
    start: ScheduleLike | None = None,
    rules: Rules | None = None,
    q_table: QTable | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 1,
    workers: int | None = None,
    progress: Observer | None = None,
) -> PlanResult:
    """Search for a Pareto front of plans for an order book.

    Ctrl-C ends the search and returns the front found so far.

    Parameters
    ----------
    shop
        A shop, or a scenario, from which one instance is drawn.
    method
        "auto", "exact", "pop-mosa", "q-mosa" or "q-mosa-multi".
    objectives
        One to three objectives to minimise, as a sequence or joined by commas. The default is "tardiness,energy".
        In a routed shop without due dates, powers and services, where both are always 0, "makespan" is added.
    at_most
        Upper bounds that every plan satisfies, on any objectives, each in the unit of its objective.
    time
        The time limit in seconds. The default is 2 to 30, by the number of jobs, or 60 for "exact".
    evaluations
        The number of moves to evaluate, instead of `time`. The result is then reproducible for a `seed`.
    stagnation
        End the search before its budget is spent once so many evaluations have not changed the front. This is tested
        after each round of chains. It is not supported by "exact", or on routed or coupled shops.
    now
        For a shop with dates, the time before which nothing starts. The plan begins then, or at the setting
        `start` if that is later. Without that setting it defaults to the current time, and the plan begins at
        the earliest release if every job has one and it is later. A number is in the shop's unit of time.
    start
        A valid schedule as a warm start. The front is never worse than this schedule.
    rules
        Dispatching rules as a warm start, in any form that `simulate` takes, such as the path of a learned
        `front.csv`. Each pair is simulated before the time limit starts. The front is never worse than any of their
        schedules that is valid for the shop.
    q_table
        For the Q-MOSA methods, a table to use instead of the bundled one.
    options
        The parameters of `method`, by name.
    seed
        The seed of the search, and of a scenario's instance.
    workers
        The number of threads. The default is all cores.
    progress
        A callback that receives `Progress` objects. It can raise `Stop` to end the search as Ctrl-C does.

    Returns
    -------
    PlanResult
        The front, sorted by the first objective.

    Raises
    ------
    InputError
        If an argument is invalid, `time` and `evaluations` are both given, `method` does not support the shop,
        or no plan is found that satisfies the constraints and `at_most`.
    """
    from paretoshop.io.parsers.arguments import parse_time_argument
    from paretoshop.planning.alignment import align_schedule, choose_origin
    from paretoshop.planning.planner import PlanSettings, solve_shop

    shop = resolve_shop(shop, seed)
    start = None if start is None else resolve_schedule(start)
    if objectives is None:
        objectives = get_default_objectives("plan", shop)
    current_time = None if now is None else parse_time_argument("now", now, shop.clock)
    aligned_shop, aligned_start = align_schedule(shop, start or [], choose_origin(shop, current_time, start))
    settings = PlanSettings(
        method=method,
        objectives=objectives,
        time=time,
        evaluations=evaluations,
        stagnation=stagnation,
        start=None if start is None else aligned_start,
        q_table=q_table,
        options=options or {},
        at_most=at_most or {},
        input_shop=shop,
    )
    if rules is not None:
        from paretoshop.simulation.language import resolve_rule_pairs

        settings = replace(settings, rules=list(resolve_rule_pairs(rules).values()))
    return solve_shop(aligned_shop, settings, seed, workers, progress)


def replan(
    shop: Shop | Scenario,
    earlier: ScheduleLike,
    now: TimeLike,
    *,
    freeze: DurationLike = 0,
    pins: Sequence[str] = (),
    max_moves: int | None = None,
    tolerance: DurationLike | None = None,
    still_listed: Literal["open", "finished"] | None = None,
    method: str = "auto",
    objectives: str | Sequence[str] | None = None,
    at_most: Mapping[str, float] | None = None,
    time: float | None = None,
    evaluations: int | None = None,
    seed: int = 1,
    workers: int | None = None,
    progress: Observer | None = None,
) -> PlanResult:
    """Search for a front of plans from `now` on that stay close to an earlier schedule.

    Work that has begun is fixed. A time or duration that is given as a number is in the shop's unit of time.

    Parameters
    ----------
    shop
        The shop with its current tables, or a scenario, from which one instance is drawn.
    earlier
        The schedule in use.
    now
        The time at which the new plans begin, such as "2027-03-02 10:30".
    freeze
        Steps that start within this duration after `now`, such as "4 h", keep their machine and order.
    pins
        The jobs whose steps keep their machine and start. "SO-4110:20" names only step 20 of the job "SO-4110".
    max_moves
        The maximum number of moved steps. The default allows the steps that must move, and a tenth of the others.
    tolerance
        A step counts as moved if it changes machine, or its start changes by more than this duration.
        The default is the duration of a typical step.
    still_listed
        How to treat an order that `earlier` had finished by `now`, but that the tables still list without `done`:
        "open" plans it again, and "finished" leaves it out. By default it is open if the tables show that they were
        refreshed.
    method
        "auto", "pop-mosa", "q-mosa" or "q-mosa-multi".
    objectives
        As in `plan`, and also "moved". The default is the objectives that `earlier` records, or else as in `plan`.
    at_most
        Upper bounds that every plan satisfies, on any objectives, each in the unit of its objective.
    time
        The time limit in seconds. The default is 2 to 30, by the number of jobs.
    evaluations
        The number of moves to evaluate, instead of `time`. The result is then reproducible for a `seed`.
    seed
        The seed of the search, and of a scenario's instance.
    workers
        The number of threads. The default is all cores.
    progress
        A callback that receives `Progress` objects. It can raise `Stop` to end the search as Ctrl-C does.

    Returns
    -------
    PlanResult
        The front. Each plan lists its differences from `earlier` in `moves`.

    Raises
    ------
    UnconfirmedProgressError
        If `earlier` had finished listed orders, and neither the tables nor `still_listed` give their status.
    InputError
        If an argument is invalid, or no plan is found that satisfies the constraints, `max_moves` and `at_most`.
    """
    from paretoshop.io.parsers.arguments import parse_duration_argument, parse_time_argument
    from paretoshop.model.schedule_metadata import get_metadata
    from paretoshop.planning.planner import PlanSettings
    from paretoshop.planning.rescheduling import ReplanSettings, replan_schedule

    shop = resolve_shop(shop, seed)
    earlier = resolve_schedule(earlier)
    replan_settings = ReplanSettings(
        freeze=parse_duration_argument("freeze", freeze, shop.clock),
        tolerance=None if tolerance is None else parse_duration_argument("tolerance", tolerance, shop.clock),
        now=parse_time_argument("now", now, shop.clock),
        pins=pins,
        still_listed=still_listed,
    )
    if objectives is None:
        objectives = get_metadata(earlier).objectives or get_default_objectives("plan", shop)
    settings = PlanSettings(
        method=method,
        objectives=objectives,
        time=time,
        evaluations=evaluations,
        start=None,
        q_table=None,
        options={},
        max_moves=max_moves,
        at_most=at_most or {},
    )
    return replan_schedule(shop, earlier, replan_settings, settings, seed, workers, progress)


def check(shop: Shop | Scenario, schedule: ScheduleLike, *, seed: int = 1) -> ValidationResult:
    """Score a schedule and list every violation, independently of the solvers.

    Parameters
    ----------
    shop
        The shop, or a scenario, from which one instance is drawn.
    schedule
        A list of `Activity`, or a data frame or other table with its fields. Times are dates or numbers in the shop's
        unit of time.
    seed
        The seed of a scenario's instance.

    Returns
    -------
    ValidationResult
        It has `objectives`, `violations` and `valid`.

    Raises
    ------
    InputError
        If the shop cannot be planned, or the schedule's times cannot be converted to the shop's time axis.
    """
    from paretoshop.api.support.checking import check_table
    from paretoshop.model.schedule_metadata import get_metadata
    from paretoshop.model.schedule_table import tabulate_schedule

    shop = resolve_shop(shop, seed)
    schedule = resolve_schedule(schedule)
    return check_table(shop, tabulate_schedule(schedule), get_metadata(schedule))


def retime(shop: Shop | Scenario, schedule: ScheduleLike, *, seed: int = 1) -> Schedule:
    """Recompute the ends, setups and services of an edited schedule.

    Parameters
    ----------
    shop
        The shop, or a scenario, from which one instance is drawn.
    schedule
        A list of `Activity`, or a data frame or other table with its fields. Times are dates or numbers in the shop's
        unit of time.
    seed
        The seed of a scenario's instance.

    Returns
    -------
    list of Activity
        Each step keeps its machine and its position in that machine's sequence, and starts no earlier than before.

    Raises
    ------
    InputError
        If the shop cannot be planned, or the schedule's jobs and machines do not fit the shop.
    """
    from paretoshop.model.schedule_metadata import export_schedule
    from paretoshop.planning.alignment import align_schedule, inherit_metadata
    from paretoshop.planning.planner import retime_schedule

    shop = resolve_shop(shop, seed)
    schedule = resolve_schedule(schedule)
    aligned_shop, aligned_schedule = align_schedule(shop, schedule)
    retimed_schedule = retime_schedule(aligned_shop, aligned_schedule)
    return export_schedule(retimed_schedule, aligned_shop.clock, inherit_metadata(shop, schedule))
