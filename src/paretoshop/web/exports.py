"""Today's export of orders, which replaces the files that held the previous one."""

import tempfile
from collections.abc import Collection
from pathlib import Path

import paretoshop
from paretoshop.api.support.files import write_atomic
from paretoshop.errors import InputError, quote_value
from paretoshop.web import mapping, shops
from paretoshop.web.models import MappingRow

_ORDER_TABLES = {"jobs", "operations", "log"}
_PLAN_SHEET_NAME = "chosen plan"


def _list_tables(path: Path, rows: list[MappingRow]) -> set[str]:
    """Return the tables in the file, as read with those of `rows` that apply to it."""
    rows = mapping.follow_renamed_sheets(rows, shops.describe_sheets([path]))
    mapping_sources = [{"columns": [row.model_dump() for row in rows]}] if rows else []
    sheets = paretoshop.describe(path, *mapping_sources)
    if any(sheet.sheet == _PLAN_SHEET_NAME for sheet in sheets):
        raise InputError(f"{path.name} is a plan, not an export of orders; hand it in on the plan's page")
    return {sheet.table for sheet in sheets if sheet.rows} - {"", "columns"}


def add_export(directory: Path, name: str, content: bytes, kept_names: Collection[str]) -> list[str]:
    """Store the file and remove the files that it supersedes, except `kept_names`. Return the removed names."""
    rows = shops.list_mapping_rows(directory)
    with tempfile.TemporaryDirectory(dir=directory) as temporary_directory:
        write_atomic(path := Path(temporary_directory) / name, content)
        new_tables = _list_tables(path, rows) or {"jobs"}  # an export whose headers are yet to be mapped
    superseded_names = []
    for old_path in shops.list_uploaded_tables(directory):
        if old_path.name == name or old_path.name in kept_names:
            continue
        try:
            old_tables = _list_tables(old_path, rows)
        except InputError:  # the shop's reader reports it
            continue
        if not old_tables & new_tables & _ORDER_TABLES:
            continue
        if other_tables := old_tables - new_tables - _ORDER_TABLES:
            raise InputError(
                f"{quote_value(name)} cannot replace {quote_value(old_path.name)}, which has the earlier orders but "
                f"also the tables {', '.join(sorted(other_tables))}; drop in a new version of that whole file, or "
                "under Tables set its sheets of orders to “nothing”"
            )
        superseded_names.append(old_path.name)
    shops.replace_files(directory, name, content, superseded_names)
    return superseded_names
