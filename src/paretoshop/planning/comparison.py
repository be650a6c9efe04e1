"""Plans a base shop and its variants in rounds, between which they exchange their plans.

Separate searches would differ by chance, and a variant that continued from the base would gain from the longer search
alone. Here every shop has the same budget, and whatever one search finds is offered to the others.
"""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from paretoshop.errors import InputError, quote_value, require_range
from paretoshop.io.run_record import RunRecord
from paretoshop.io.tables.diagnostics import format_name_list
from paretoshop.model.origin import get_current_time, move_origin
from paretoshop.model.schedule import Schedule
from paretoshop.model.schedule_metadata import convert_time
from paretoshop.model.shop import Shop
from paretoshop.pareto.front import Front, truncate_front
from paretoshop.planning.activity_rows import convert_to_schedule
from paretoshop.planning.alignment import choose_origin
from paretoshop.planning.comparison_results import BASE_NAME, CompareResult, Effect, list_effects
from paretoshop.planning.planner import PlanSettings, solve_shop
from paretoshop.planning.results import PlanResult, ScoredPlan
from paretoshop.planning.solution_selection import select_choice_range
from paretoshop.runtime.progress import Observer, Progress
from paretoshop.runtime.seeds import create_random_stream

MAX_VARIANTS = 8
_ROUND_COUNT = 3
_JOBS_PER_DEFAULT_SECOND = 20
_DEFAULT_SECONDS_RANGE = (1.5, 3.0)  # for each shop, over all rounds
_MAX_EXCHANGED_PLANS = 60  # of one front, besides its named plans
_MAX_EXCHANGED_ACTIVITIES = 10_000
_MAX_SEED = 2**32


def compare_shops(
    base: Shop,
    variants: Mapping[str, Shop],
    settings: PlanSettings,
    now: float | None,
    seed: int,
    workers: int | None,
    observer: Observer | None,
) -> CompareResult:
    """The budget in `settings` is for all searches together. `now` is a time on the clock of `base`."""
    _validate_variants(base, variants)
    shops = {BASE_NAME: base, **variants}
    settings = _divide_budget(settings, len(base.jobs), len(shops))
    start_time = time.perf_counter()
    search = _JointSearch(shops, now, seed, workers, observer)
    for round_index in range(_ROUND_COUNT):
        earlier_fronts = dict(search.fronts)
        search.run_round(round_index, settings)
    search.exchange_plans(settings)
    fronts = search.fronts
    objectives = fronts[BASE_NAME].objectives
    effects: list[Effect] = []
    for name in variants:
        final, earlier = ([results[key].points for key in (BASE_NAME, name)] for results in (fronts, earlier_fronts))
        effects += list_effects(name, objectives, final, earlier)
    recorded_settings = {
        "objectives": objectives,
        "rounds": _ROUND_COUNT,
        "time_per_search": settings.time,
        "evaluations_per_search": settings.evaluations,
        "variant_digests": {name: front.run.input_digest for name, front in fronts.items() if name != BASE_NAME},
    }
    work = {
        "evaluations": sum(front.run.work["evaluations"] for front in fronts.values()),
        "seconds": round(time.perf_counter() - start_time, 3),
    }
    notes = (
        *fronts[BASE_NAME].notes,
        *(f"{name}: {text}" for name in variants for text in _list_warnings(base, shops[name])),
    )
    run = RunRecord("compare", recorded_settings, seed, fronts[BASE_NAME].run.input_digest, work, False)
    return CompareResult(fronts, tuple(effects), run, notes)


def _validate_variants(base: Shop, variants: Mapping[str, Shop]) -> None:
    require_range("the number of variants", len(variants), 1, MAX_VARIANTS)
    for name, shop in variants.items():
        if not isinstance(name, str) or name.strip().casefold() in ("", BASE_NAME):
            raise InputError(f"a variant cannot be named {quote_value(name)}; give it another name")
        if (shop.clock.unit, shop.clock.is_dated) != (base.clock.unit, base.clock.is_dated):
            raise InputError(
                f"variant {quote_value(name)} measures time differently from the base; "
                "give both the same setting time_unit, and dates in both or neither"
            )


def _divide_budget(settings: PlanSettings, job_count: int, shop_count: int) -> PlanSettings:
    """Return the settings of one search. The planner rejects a budget that has both a time and evaluations."""
    require_range("time", settings.time, 0)
    require_range("evaluations", settings.evaluations, 0)
    search_count = _ROUND_COUNT * shop_count
    seconds = settings.time
    if seconds is None and settings.evaluations is None:
        seconds = shop_count * float(np.clip(job_count / _JOBS_PER_DEFAULT_SECOND, *_DEFAULT_SECONDS_RANGE))
    return replace(
        settings,
        time=seconds and seconds / search_count,
        evaluations=settings.evaluations and settings.evaluations // search_count,
    )


def _list_warnings(base: Shop, variant: Shop) -> list[str]:
    """Report the usual slips: a new machine without its shifts or its group, and a shift that closes a machine."""
    has_shifts = {machine.name: machine.calendar.shifts is not None for machine in base.machines}
    is_eligible = np.bincount(variant.routes.machine, minlength=len(variant.machines)) > 0
    names_by_warning: dict[str, list[str]] = {}
    for machine, can_work in zip(variant.machines, is_eligible.tolist(), strict=True):
        is_new = machine.name not in has_shifts
        is_always_open = machine.calendar.shifts is None
        conditions = {
            "no step can run on {}; name it or its group in the operations": is_new and not can_work,
            "NO SHIFT NAMES {}, so it is always open": is_new and is_always_open and any(has_shifts.values()),
            "always open in the base, but here ONLY IN THE NEW SHIFTS: {}": not is_new
            and not has_shifts[machine.name]
            and not is_always_open,
        }
        for warning in filter(conditions.get, conditions):
            names_by_warning.setdefault(warning, []).append(machine.name)
    warnings = [warning.format(format_name_list(names)) for warning, names in names_by_warning.items()]
    return warnings + ["it is the same shop as the base"] * (variant.digest() == base.digest())


class _JointSearch:
    def __init__(
        self, shops: Mapping[str, Shop], now: float | None, seed: int, workers: int | None, observer: Observer | None
    ) -> None:
        self._shops = shops
        self._workers = workers
        self._observer = observer
        self._seed = seed
        self._rng = create_random_stream(seed, "compare")
        base = shops[BASE_NAME]
        if now is None and base.clock.is_dated and not base.has_stated_start:
            now = get_current_time(base.clock)  # once, so that all shops start together
        self._aligned_shops = {
            name: move_origin(shop, choose_origin(shop, convert_time(now, base.clock, shop.clock)))
            for name, shop in shops.items()
        }
        self.fronts: dict[str, PlanResult] = {}

    def run_round(self, round_index: int, settings: PlanSettings) -> None:
        """The base starts from the named plans of all shops, and each variant from its own and the base's.

        After the first round, these are the previous round's plans, so that no shop gains from its position.
        """
        fronts = dict(self.fronts) if round_index else self.fronts
        for name in self._shops:
            sources = [front for source, front in fronts.items() if BASE_NAME in (name, source) or source == name]
            plans = [plan for source in sources for plan in source.named.values()]
            self._search(name, settings, plans, f"Round {round_index + 1} of {_ROUND_COUNT}: {name}")

    def exchange_plans(self, settings: PlanSettings) -> None:
        """Offer the base the variants' plans, and then each variant the base's, without further search."""
        settings = replace(settings, time=None, evaluations=0)
        for name in self._shops:
            sources = [front for source, front in self.fronts.items() if (source == BASE_NAME) != (name == BASE_NAME)]
            plans = [plan for source in sources for plan in _sample_plans(source)]
            self._search(name, settings, plans, "Exchanging plans")

    def _convert_plans(self, name: str, plans: Iterable[ScoredPlan]) -> list[Schedule]:
        clock = self._aligned_shops[name].clock
        schedules = []
        for plan in plans:
            rows = plan.rows.copy()
            for field_name in ("start", "end"):
                rows[field_name] = convert_time(rows[field_name], plan.shop.clock, clock)
            schedules.append(convert_to_schedule(plan.shop, rows))
        return schedules

    def _search(self, name: str, settings: PlanSettings, seed_plans: Iterable[ScoredPlan], stage: str) -> None:
        """Merge the front of one search into `fronts[name]`."""

        def report_progress(progress: Progress) -> None:
            if self._observer:
                self._observer(replace(progress, stage=stage) if progress.done is not None else progress)

        settings = replace(settings, input_shop=self._shops[name], seed_schedules=self._convert_plans(name, seed_plans))
        seed = int(self._rng.integers(_MAX_SEED))
        try:
            result = solve_shop(self._aligned_shops[name], settings, seed, self._workers, report_progress)
        except InputError as error:
            if name == BASE_NAME:
                raise
            raise InputError(*(f"variant {quote_value(name)}: {problem}" for problem in error.problems)) from None
        if result.run.interrupted:
            raise KeyboardInterrupt
        result = replace(result, run=replace(result.run, seed=self._seed), history=())
        self.fronts[name] = _merge_results(self.fronts[name], result) if name in self.fronts else result


def _sample_plans(result: PlanResult) -> list[ScoredPlan]:
    """Return the named plans, and as many of the choice range as can be encoded quickly."""
    plans = select_choice_range(result.plans, result.objectives, result.baseline)
    max_count = min(_MAX_EXCHANGED_PLANS, _MAX_EXCHANGED_ACTIVITIES // len(result.baseline.rows))
    indices = truncate_front(result.points[[plan.id - 1 for plan in plans]], max_count)
    return list(dict.fromkeys([*result.named.values(), *(plans[index] for index in indices)]))


def _merge_results(earlier: PlanResult, later: PlanResult) -> PlanResult:
    front = Front(earlier.points, earlier.plans).merge(Front(later.points, later.plans))
    plans = tuple(replace(plan, id=plan_id) for plan_id, plan in enumerate(front.members, 1))
    work = {name: amount + later.run.work[name] for name, amount in earlier.run.work.items()}
    return replace(earlier, plans=plans, run=replace(earlier.run, work=work))
