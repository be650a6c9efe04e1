"""Re-planning: computes a new front from an earlier schedule and the current shop data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from paretoshop.errors import InfeasibleError, resolve_name
from paretoshop.model.schedule import Activity, Schedule
from paretoshop.model.schedule_metadata import convert_time, get_metadata
from paretoshop.model.schedule_table import tabulate_schedule
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import ShopIndex, get_shop_index
from paretoshop.planning.alignment import align_table, find_table_origin
from paretoshop.planning.freeze import delay_frozen_operations
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.machine_replay import index_operations
from paretoshop.planning.pins import format_activity
from paretoshop.planning.planner import PlanSettings, solve_shop
from paretoshop.planning.progress import STILL_LISTED_CHOICES, StillListedWork
from paretoshop.planning.rescheduling_state import create_rescheduling_state
from paretoshop.planning.results import PlanResult
from paretoshop.runtime.progress import Observer
from paretoshop.timing.setup_times import UNKNOWN_FAMILY
from paretoshop.validation.checker import validate_table

_MAX_NAMES_IN_NOTE = 8


@dataclass(frozen=True)
class ReplanSettings:
    """The parameters of `paretoshop.replan`, with numeric times on the clock of the input shop."""

    now: float
    freeze: float
    pins: Collection[str]
    tolerance: float | None
    still_listed: str | None


def replan_schedule(
    input_shop: Shop,
    earlier: Schedule,
    request: ReplanSettings,
    settings: PlanSettings,
    seed: int,
    workers: int | None,
    observer: Observer | None,
) -> PlanResult:
    def solve_request(request: ReplanSettings, settings: PlanSettings) -> PlanResult:
        shop, state, _ = build_initial_state(input_shop, earlier, request)
        earlier_steps = get_metadata(earlier).steps
        settings = replace(settings, initial_state=state, input_shop=input_shop, earlier_steps=earlier_steps)
        return solve_shop(shop, settings, seed, workers, observer)

    try:
        return solve_request(request, settings)
    except InfeasibleError as error:
        if not request.freeze:
            raise
        # Without the freeze, this either succeeds or raises the error that names the real cause.
        solve_request(replace(request, freeze=0.0), replace(settings, time=None, evaluations=0))
        raise InfeasibleError(
            f"the freeze until {input_shop.clock.format_time(request.now + request.freeze)} leaves no valid plan; "
            "one exists without it, so shorten --freeze",
            *error.problems,
        ) from None


def build_initial_state(
    input_shop: Shop, schedule: Schedule, request: ReplanSettings
) -> tuple[Shop, InitialState, Schedule]:
    """Return the shop with time 0 moved and reopened work not started, the state at now, and `schedule` aligned."""
    still_listed = request.still_listed
    if still_listed is not None:
        still_listed = resolve_name("still_listed", still_listed, STILL_LISTED_CHOICES)
    table = tabulate_schedule(schedule)
    metadata = get_metadata(schedule)
    origin = find_table_origin(input_shop, table, metadata)
    if not input_shop.has_stated_start:
        origin = min(origin, request.now)
    shop, table = align_table(input_shop, table, metadata, origin)
    now = convert_time(request.now, input_shop.clock, shop.clock)
    earlier = validate_table(shop, table, now).schedule  # with every end and step filled in
    listed_work = StillListedWork(get_shop_index(shop, earlier), earlier, metadata, now, still_listed)
    restarted_operations = listed_work.select_restarted_operations()
    reopened_operations: dict[int, None] = {}  # an ordered set
    while True:
        state = create_rescheduling_state(
            shop,
            earlier,
            now,
            request.freeze,
            request.pins,
            request.tolerance,
            restarted_operations=restarted_operations,
            # Where an overdue order has stopped is unknown, so it must not undo the progress of all other orders.
            skipped_operations=() if listed_work.is_by_step else reopened_operations,
            earlier_steps=metadata.steps,
        )
        if not (open_operations := listed_work.select_open_operations(state, reopened_operations)):
            break
        reopened_operations |= dict.fromkeys(open_operations)
        done_fractions = shop.routes.done.copy()
        done_fractions[open_operations] = 0.0
        shop = replace(shop, routes=shop.routes.replace_progress(done_fractions.tolist()))
    state = delay_frozen_operations(shop, state, earlier)
    shop_index = get_shop_index(shop, [])
    planned = index_operations(shop_index, earlier)
    evidence = listed_work.refresh_evidence
    reason = f", since the export was refreshed ({evidence})" if evidence else ""
    reopened_names = [
        format_activity(shop_index, planned[operation]) if listed_work.is_by_step else planned[operation].job
        for operation in reopened_operations
    ]
    notes = {
        f"these orders were to be finished by now, but are still listed and count as open{reason}": reopened_names,
        "these jobs are under way and have decreased, so what is listed counts as what remains": [
            format_activity(shop_index, activity)
            for operation, activity in index_operations(shop_index, state.fixed_activities).items()
            if operation in restarted_operations
        ],
    }
    return shop, replace(state, notes=_format_notes(notes | _collect_notes(shop_index, state, planned))), earlier


def _collect_notes(shop_index: ShopIndex, state: InitialState, planned: dict[int, Activity]) -> dict[str, list[str]]:
    shop = shop_index.shop
    free_operations = set(state.free_operations.tolist())
    return {
        "these jobs were to start by now or in the frozen period, and are placed anew": [
            format_activity(shop_index, activity)
            for operation, activity in index_operations(shop_index, state.movable_activities).items()
            if operation in free_operations and activity.start < state.frozen_until
        ],
        "these jobs keep their machine, but go on with other resources": [
            f"{format_activity(shop_index, activity)} ({activity.uses})"
            for operation, activity in index_operations(shop_index, state.fixed_activities).items()
            if set(shop_index.parse_resource_use(activity)) - set(shop_index.parse_resource_use(planned[operation]))
        ],
        "these machines last ran a job that is no longer listed, so the longest setup is charged": [
            machine.name
            for machine, history in zip(shop.machines, state.machine_histories, strict=True)
            if history.family == UNKNOWN_FAMILY and shop.plant.setup_table
        ],
    }


def _format_notes(names_by_note: dict[str, list[str]]) -> tuple[str, ...]:
    return tuple(f"{note}: {_format_names(names)}" for note, names in names_by_note.items() if names)


def _format_names(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    listed_names = ", ".join(names[:_MAX_NAMES_IN_NOTE])
    hidden_count = len(names) - _MAX_NAMES_IN_NOTE
    return f"{listed_names} and {hidden_count} more" if hidden_count > 0 else listed_names
