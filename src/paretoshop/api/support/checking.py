"""Checks schedules in their columnar form, so that the plans of a file never become lists of `Activity`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from paretoshop.api.arguments import resolve_shop
from paretoshop.io.schedule_reader import read_schedules
from paretoshop.io.stored_metadata import read_metadata
from paretoshop.model.schedule_metadata import ScheduleMetadata
from paretoshop.model.schedule_table import ScheduleTable
from paretoshop.model.shop import Shop
from paretoshop.planning.alignment import align_table
from paretoshop.validation.checker import ValidationResult, export_validation, validate_table

if TYPE_CHECKING:
    from paretoshop.model.scenario import Scenario


def check_table(shop: Shop, table: ScheduleTable, metadata: ScheduleMetadata) -> ValidationResult:
    """Return the result of `paretoshop.check`, whose schedule is on the clock of `shop`."""
    aligned_shop, aligned_table = align_table(shop, table, metadata)
    validation = validate_table(aligned_shop, aligned_table)
    return export_validation(validation, aligned_shop.clock, replace(metadata, clock=shop.clock))


def check_file(shop: Shop | Scenario, path: Path, seed: int) -> dict[str, ValidationResult]:
    """Return `paretoshop.check` of each plan in `paretoshop.read_schedules(path)`."""
    tables = read_schedules(path)
    metadata = read_metadata(path)
    shop = resolve_shop(shop, seed)
    return {plan_id: check_table(shop, table, metadata) for plan_id, table in tables.items()}
