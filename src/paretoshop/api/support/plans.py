"""Stored plans for the web app: reading, editing, comparing and writing them. Every plan here is in plan time."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from paretoshop.api.analysis import explain
from paretoshop.api.inputs import read_schedule
from paretoshop.io.output_directory import write_atomic
from paretoshop.io.parsers.arguments import parse_time_argument
from paretoshop.io.run_record import read_named_plans
from paretoshop.model.origin import get_current_time
from paretoshop.model.scenario import Scenario
from paretoshop.model.schedule import Activity, Schedule
from paretoshop.model.schedule_table import tabulate_schedule
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import get_shop_index
from paretoshop.planning.differences import find_moves, get_positions, list_shop_changes
from paretoshop.planning.editing import (
    OperationKey,
    get_movable_activity,
    get_operation_key,
    import_schedule,
    move_operation,
)
from paretoshop.planning.moves import Move
from paretoshop.planning.pins import format_pin
from paretoshop.planning.results import ScoredPlan
from paretoshop.reporting.plan_workbook import build_handout_workbook
from paretoshop.reporting.schedules_csv import generate_schedules_csv
from paretoshop.runtime.tolerances import TIME_TOLERANCE

__all__ = [
    "Move",
    "OperationKey",
    "ScoredPlan",
    "build_plan_workbook",
    "compare_plans",
    "format_pins",
    "get_current_time",
    "get_movable_activity",
    "import_schedule",
    "list_shop_changes",
    "move_operation",
    "parse_time_argument",
    "read_named_plans",
    "read_plan",
    "read_run_moves",
    "select_pending_pins",
    "update_moves",
    "write_plan",
]


@dataclass(frozen=True, eq=False)
class _PlanWithMoves(ScoredPlan):
    """A plan that is read from a file has no earlier plan from which to derive its moves."""

    known_moves: list[Move]

    @property
    def moves(self) -> list[Move]:
        return self.known_moves


def read_plan(shop: Shop | Scenario, path: Path, plan_name: str | int | None = None) -> ScoredPlan:
    return explain(shop, read_schedule(path, plan_name)).to_plan_time()


def write_plan(plan: ScoredPlan, path: Path) -> None:
    """Write the schedule as CSV. Its metadata stays in the `run.json` beside `path`."""
    write_atomic(path, generate_schedules_csv([plan]))


def build_plan_workbook(plan: ScoredPlan, moves: list[Move], plan_id: int = 0) -> bytes:
    values: dict[str, Any] = {field.name: getattr(plan, field.name) for field in fields(plan)} | {"id": plan_id}
    return build_handout_workbook(_PlanWithMoves(**values, known_moves=moves))


def compare_plans(earlier: ScoredPlan, plan: ScoredPlan) -> list[Move]:
    if earlier.shop.clock.is_dated != plan.shop.clock.is_dated:
        return []
    return find_moves(plan, get_positions(earlier, plan.shop))


def read_run_moves(output_directory: Path, plan_id: int, plan: ScoredPlan) -> list[Move] | None:
    """Return the moves that a run recorded for its plan `plan_id`, or None if the run had no earlier plan."""
    path = output_directory / "moves.csv"
    if not path.exists():
        return None
    shop = plan.shop
    first_steps = dict(
        zip(shop.jobs.names, shop.routes.operation_number[shop.routes.first_operation[:-1]], strict=True)
    )

    def parse_move(row: dict[str, str]) -> Move:
        earlier_start, start = (
            parse_time_argument(column, row[column], shop.clock) if row[column] else None
            for column in ("earlier_start", "start")
        )
        step = float(row.get("step") or first_steps.get(row["job"], 1))
        return Move(row["job"], row["change"], row["earlier_machine"], earlier_start, row["machine"], start, step=step)

    with path.open(encoding="utf-8-sig", newline="") as file:
        return [parse_move(row) for row in csv.DictReader(file) if row["plan"] == str(plan_id)]


def update_moves(plan: ScoredPlan, moves: Sequence[Move], edited_plan: ScoredPlan) -> list[Move]:
    """Return the moves of `edited_plan` from the earlier plan that `plan` differs from by `moves`."""
    positions = get_positions(plan, edited_plan.shop)
    for move in moves:
        key = (move.job, 1.0 if move.step is None else move.step)
        if move.earlier_start is None:
            positions.pop(key, None)
        else:
            positions[key] = (move.earlier_machine, move.earlier_start)
    return find_moves(edited_plan, positions)


def select_pending_pins(schedule: Schedule, now: float, pins: Iterable[OperationKey]) -> list[OperationKey]:
    """Return those of `pins` whose operations start at `now` or later. `schedule` has numeric times."""
    pending_keys = {
        get_operation_key(activity)
        for activity in schedule
        if activity.kind == "job" and activity.start >= now - TIME_TOLERANCE
    }
    return [pin for pin in pins if pin in pending_keys]


def format_pins(shop: Shop, earlier: Schedule, now: Any, pins: Iterable[OperationKey]) -> list[str]:
    """Return the argument `pins` of `replan`, without operations that were to begin by `now` or are not listed."""
    schedule = tabulate_schedule(earlier).convert_dates(shop.clock).list_activities()
    pending_pins = select_pending_pins(schedule, parse_time_argument("now", now, shop.clock), pins)
    shop_index = get_shop_index(shop, [])
    return [
        format_pin(shop_index, job, step)
        for job, step in pending_pins
        if shop_index.find_operation(Activity("", "job", job, step, 0.0, 0.0)) is not None
    ]
