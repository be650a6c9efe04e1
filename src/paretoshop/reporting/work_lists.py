"""The sheets of one plan: its schedule, its orders, and a work list for each machine and secondary resource."""

import math
import operator
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from paretoshop.io.formats.text_writer import CellGrid
from paretoshop.io.tables.headers import split_header
from paretoshop.io.tables.schema import SCHEDULE
from paretoshop.model.resources import NO_RESOURCE
from paretoshop.model.shop import ENTRY, EXIT, Shop
from paretoshop.model.shop_index import get_shop_index
from paretoshop.planning.job_timeline import NO_INDEX, get_operation_mask
from paretoshop.planning.orders import list_machine_names, list_orders
from paretoshop.planning.results import ScoredPlan
from paretoshop.planning.tardiness_causes import LateJob
from paretoshop.reporting import tables
from paretoshop.reporting.time_cells import (
    TimeFormatter,
    create_due_date_formatter,
    format_time_cells,
    format_times_for_workbook,
)
from paretoshop.timing.setup_times import UNKNOWN_FAMILY

type _Columns = dict[str, Sequence[Any]]

_LATENESS_COLUMNS = ("due", "late_by", "why_late")
_ROUTE_COLUMNS = ("ready", "comes_from", "wait_after", "goes_to")
_SETUP_COLUMNS = ("setup_from", "setup_to")
_ORDER_COLUMNS = ("job", "release", "start", "completion", *_LATENESS_COLUMNS, "route")
_GENERATED_COLUMNS = (*_ROUTE_COLUMNS, *_SETUP_COLUMNS, *_ORDER_COLUMNS)
_TIME_COLUMNS = ("release", "ready", "start", "end", "completion")
_MAX_LISTED_JOBS = 5  # in one cell


def _build_table(columns: _Columns, shop: Shop) -> CellGrid:
    formatters: dict[str, TimeFormatter] = dict.fromkeys(_TIME_COLUMNS, format_times_for_workbook)
    formatters["due"] = create_due_date_formatter(format_times_for_workbook)
    formatted_columns = (
        format_time_cells(cells, shop.clock, formatters[name]) if name in formatters else cells
        for name, cells in columns.items()
    )
    return [list(columns), *zip(*formatted_columns, strict=True)]


def _build_job_columns(shop: Shop, late_jobs: Sequence[LateJob]) -> tuple[_Columns, _Columns]:
    """Return the lateness columns and the additional input columns, by job index."""
    late_by = {late_job.job: late_job.late_by for late_job in late_jobs}
    reasons = {late_job.job: late_job.reason for late_job in late_jobs}
    lateness = (shop.jobs.due.tolist(), *(list(map(cells.get, shop.jobs.names)) for cells in (late_by, reasons)))
    details = {
        f"job's {name}" if _is_reserved_header(name) else name: cells for name, cells in shop.jobs.details.items()
    }
    return dict(zip(_LATENESS_COLUMNS, lateness, strict=True)), details


def _is_reserved_header(name: str) -> bool:
    """Whether `name` is generated too, or the schedule reader would mistake it for one of its columns."""
    return split_header(name)[0] in SCHEDULE.spellings or name in _GENERATED_COLUMNS


def build_orders_table(plan: ScoredPlan, late_jobs: Sequence[LateJob]) -> CellGrid:
    """Return a row for each job, in input order."""
    shop = plan.shop
    orders = list_orders(shop, plan.timeline, ())
    lateness, details = _build_job_columns(shop, late_jobs)
    columns: _Columns = {
        "job": shop.jobs.names,
        "release": shop.jobs.release.tolist(),
        "start": [order.start for order in orders],
        "completion": plan.timeline.completion.tolist(),
        **lateness,
        "route": [" > ".join(order.route) for order in orders],
    }
    return _build_table(columns | details, shop)


def build_plan_table(plan: ScoredPlan, late_jobs: Sequence[LateJob]) -> CellGrid:
    """Return the history, followed by a row for each of `plan.rows`."""
    shop = plan.shop
    history = plan.history_activities
    columns = tables.build_plan_columns(plan)
    is_operation = get_operation_mask(plan.rows)

    def list_indices(field: str) -> list[int]:
        return np.where(is_operation, plan.rows[field], NO_INDEX).tolist()

    blanks = [NO_INDEX] * len(history)
    columns |= _select_cells(_build_mode_details(shop), blanks + list_indices("mode"))
    if _has_material_flow(shop):
        columns |= _select_cells(_build_route_columns(plan), blanks + list_indices("operation"))
    if shop.plant.setup_table:
        columns |= _build_setup_columns(plan)
    job_indices = {name: job_index for job_index, name in enumerate(shop.jobs.names)}
    jobs = [job_indices.get(activity.job, NO_INDEX) if activity.kind == "job" else NO_INDEX for activity in history]
    jobs += list_indices("job")
    lateness, details = _build_job_columns(shop, late_jobs)
    return _build_table(columns | _select_cells(lateness | details, jobs), shop)


def _build_mode_details(shop: Shop) -> _Columns:
    """Return the additional input columns of the operations tables, by mode."""
    columns: _Columns = {}
    for name, cells in shop.routes.details.items():
        is_taken = _is_reserved_header(name) or name in shop.jobs.details
        columns[f"step's {name}" if is_taken else name] = cells.tolist()
    return columns


def _has_material_flow(shop: Shop) -> bool:
    return shop.is_routed or shop.jobs.precedence is not None or shop.routes.wait is not None


def _select_cells(columns: _Columns, indices: Sequence[int]) -> _Columns:
    """NO_INDEX selects the None that is appended to each column."""
    return {name: list(map([*cells, None].__getitem__, indices)) for name, cells in columns.items()}


def _build_route_columns(plan: ScoredPlan) -> _Columns:
    """Return, by operation, where its job comes from and goes next."""
    shop = plan.shop
    machine_names = list_machine_names(shop, plan.timeline)
    sources = [ENTRY, *machine_names[:-1]]
    targets = [*machine_names[1:], EXIT]
    for operation in np.flatnonzero(plan.timeline.machine[:-1] == NO_INDEX).tolist():
        sources[operation + 1] = f"step {shop.routes.operation_number[operation]:.12g}"
    predecessors: dict[int, list[str]] = {}
    successors: dict[int, list[str]] = {}
    for predecessor, successor in [] if shop.jobs.precedence is None else shop.jobs.precedence.tolist():
        predecessors.setdefault(successor, []).append(shop.jobs.names[predecessor])
        successors.setdefault(predecessor, []).append(shop.jobs.names[successor])
    first_operations = shop.routes.first_operation.tolist()
    for job_index in range(len(shop.jobs)):
        sources[first_operations[job_index]] = _format_job_names(predecessors.get(job_index, [])) or ENTRY
        targets[first_operations[job_index + 1] - 1] = _format_job_names(successors.get(job_index, [])) or EXIT
    waits = [wait or math.nan for wait in plan.timeline.wait.tolist()]
    ready_times = np.maximum(plan.timeline.ready_time, 0.0).tolist()
    columns: _Columns = dict(zip(_ROUTE_COLUMNS, (ready_times, sources, waits, targets), strict=True))
    if shop.routes.wait is None:
        del columns["wait_after"]
    return columns


def _format_job_names(names: Sequence[str]) -> str:
    if not names:
        return ""
    omitted = f" and {len(names) - _MAX_LISTED_JOBS} more" if len(names) > _MAX_LISTED_JOBS else ""
    return f"{'orders' if len(names) > 1 else 'order'} {', '.join(names[:_MAX_LISTED_JOBS])}{omitted}"


def _build_setup_columns(plan: ScoredPlan) -> _Columns:
    """Return the family before and after each setup. The rows of the history stay blank."""
    shop = plan.shop
    setup_table = shop.plant.setup_table
    assert setup_table is not None
    shop_index = get_shop_index(shop, [])
    families = shop_index.operation_families
    current_families = setup_table.initial_family.tolist()
    for activity in sorted(plan.initial_state.history, key=lambda activity: activity.start):
        if activity.kind == "job" and activity.machine in shop_index.machine_indices:
            current_families[shop_index.machine_indices[activity.machine]] = shop_index.find_family(activity)
    names = dict(enumerate(setup_table.families + setup_table.other_families)) | {UNKNOWN_FAMILY: "unknown"}
    changes: list[tuple[str | None, str | None]] = [(None, None)] * len(plan.history_activities)
    for machine_index, operation, is_setup in plan.rows[["machine", "operation", "is_setup"]].tolist():
        if is_setup and operation != NO_INDEX:
            changes.append((names.get(current_families[machine_index]), names.get(families[operation])))
            continue
        changes.append((None, None))
        if operation != NO_INDEX:
            current_families[machine_index] = families[operation]
    return dict(zip(_SETUP_COLUMNS, zip(*changes, strict=True), strict=True))


def build_work_lists(plan: ScoredPlan, plan_table: CellGrid) -> list[tuple[str, CellGrid]]:
    """Return the name and the rows after the history, by start, of each machine and then each resource in use."""
    shop = plan.shop
    header = plan_table[0]
    table_rows = plan_table[len(plan_table) - len(plan.rows) :]
    rows_by_machine: dict[int, list[Sequence[Any]]] = {}
    for machine_index, table_row in zip(plan.rows["machine"].tolist(), table_rows, strict=True):
        rows_by_machine.setdefault(machine_index, []).append(table_row)
    rows_by_resource: dict[int, list[Sequence[Any]]] = {}
    if shop.plant.resources:
        order = np.argsort(plan.rows["start"], kind="stable")
        for row_index, resources in zip(order.tolist(), plan.rows["resources"][order].tolist(), strict=True):
            for resource in set(resources) - {NO_RESOURCE}:
                rows_by_resource.setdefault(resource, []).append(table_rows[row_index])
    omitted_columns = {"why_late"} if shop.is_routed else {"why_late", "step"}
    return [
        *(
            (shop.machines[index].name, _omit_columns([header, *rows], omitted_columns | {"machine"}))
            for index, rows in rows_by_machine.items()
        ),
        *(
            (shop.plant.resources[index].name, _omit_columns([header, *rows], omitted_columns))
            for index, rows in sorted(rows_by_resource.items())
        ),
    ]


def _omit_columns(table: CellGrid, names: Collection[str]) -> CellGrid:
    select_cells = operator.itemgetter(*(index for index, name in enumerate(table[0]) if name not in names))
    return list(map(select_cells, table))
