"""Applies the rows of a variant to a shop's tables: each row updates those with its key, is added, or removes them."""

import contextlib
import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from paretoshop.errors import InputError, quote_value
from paretoshop.io.formats.sheets import Sheet, SheetSource, open_sheets
from paretoshop.io.tables import schema
from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.detection.table_detection import Tables, open_tables
from paretoshop.io.tables.diagnostics import Diagnostics
from paretoshop.io.tables.headers import find_header, get_mapped_header, split_header
from paretoshop.io.tables.schema_types import Schema, fold_name
from paretoshop.io.tables.shift_changes import AlwaysOpenMachines
from paretoshop.io.tables.table import Table, normalize_name

_SUMMARY_PREFIX = " Changes: "
_ACTION_COLUMN = "change"
_ACTIONS = ("", "add", "remove")
_SHIFT_ACTIONS = (*_ACTIONS, "restrict")
_PERIOD_COLUMNS = ("days", *schema.WEEKDAY_COLUMNS, "date", "start", "end", "valid_from", "valid_to")
_KEY_COLUMNS = {
    schema.MACHINES: ("machine",),
    schema.JOBS: ("job", "job_line", "step"),
    schema.OPERATIONS: ("job", "job_line", "product", "step", "machine"),
    schema.SECONDARY_RESOURCES: ("resource", *_PERIOD_COLUMNS),
    schema.SETUPS: ("machine", "from", "to"),
    schema.TRANSPORT: ("from", "to"),
    schema.SHIFTS: ("machine", *_PERIOD_COLUMNS),
    schema.DOWNTIME: ("machine", "resource", "duration", *_PERIOD_COLUMNS),
    schema.TARIFF: _PERIOD_COLUMNS,
    schema.SETTINGS: ("setting",),
    schema.LOG: ("job", "job_line", "step", "machine"),
}
# In these tables a blank or absent key cell means "all" or "any", so every key column must agree.
_FULLY_KEYED_SCHEMAS = (schema.SETUPS, schema.SHIFTS, schema.DOWNTIME)


class _Column(NamedTuple):
    position: int
    header: str  # after the user's mapping


class _EditableSheet:
    """A copy of a table's sheet. Rows keep their index, so that errors name the right cells."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.rows = [list(row) for row in table.sheet.rows]
        self.header_index = find_header(table.sheet, table.schema)[0]
        self.is_modified = False
        self.restricting_indices: set[int] = set()  # of a variant's shifts that apply to always-open machines too
        # A column that is not read by name, such as a machine's times, goes by its folded header.
        self.columns = {
            name or split_header(header)[0]: _Column(position, get_mapped_header(table.sheet, header))
            for position, header, name in table.list_headers()
        }
        self.data_indices = [
            index for index in range(self.header_index + 1, len(self.rows)) if not all(map(is_blank, self.rows[index]))
        ]
        self._indices_by_key: dict[tuple[str, ...], dict[tuple[str, ...], list[int]]] = {}
        if "job" in self.columns and "step" in self.columns and "product" not in self.columns:
            self._fill_job_names()

    def _fill_job_names(self) -> None:
        """An export may name a job only in its first step's row."""
        name = ""
        for index in self.data_indices:
            name = name if is_blank(cell := self.get_cell(index, "job")) else cell
            if not is_blank(self.get_cell(index, "step")):
                self.set_cell(index, "job", name)

    def get_cell(self, index: int, name: str) -> Any:
        row = self.rows[index]
        return row[column.position] if (column := self.columns.get(name)) and column.position < len(row) else ""

    def set_cell(self, index: int, name: str, value: Any) -> None:
        row, position = self.rows[index], self.columns[name].position
        row += [""] * (position + 1 - len(row))
        row[position] = value

    def add_column(self, name: str, header: str) -> None:
        self.columns[name] = _Column(max(map(len, self.rows)), header)
        self.set_cell(self.header_index, name, header)

    def get_key(self, index: int, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(normalize_name(format_cell(self.get_cell(index, name))) for name in names)

    def find_rows(self, names: tuple[str, ...], key: tuple[str, ...]) -> list[int]:
        if names not in self._indices_by_key:
            indices_by_key = self._indices_by_key[names] = {}
            for index in self.data_indices:
                indices_by_key.setdefault(self.get_key(index, names), []).append(index)
        return [index for index in self._indices_by_key[names].get(key, ()) if self.rows[index]]

    def clear_row(self, index: int) -> None:
        self.rows[index] = []
        self.is_modified = True

    def remove_column(self, name: str) -> None:
        for index in range(self.header_index, len(self.rows)):
            self.set_cell(index, name, "")

    def build_table(self) -> Table:
        if not self.is_modified:
            return self.table
        return Table(dataclasses.replace(self.table.sheet, rows=self.rows), self.table.schema, self.table.diagnostics)

    def has_data(self) -> bool:
        return any(not all(map(is_blank, self.rows[index])) for index in self.data_indices)


def open_changed_tables(
    sources: Sequence[SheetSource], changes: Sequence[SheetSource], columns: Mapping[str, str], diagnostics: Diagnostics
) -> tuple[Tables, str]:
    """Return the tables of `sources` after `changes`, and a sentence on them for the shop's input summary."""
    change_sheets = [_open_change_sheets(source) for source in changes]
    labels = {sheet.label for sheets in change_sheets for sheet in sheets}
    # Each sheet is a source of its own, so that one that is not recognised is an error.
    tables, _ = open_tables(
        [*sources, *([sheet] for sheets in change_sheets for sheet in sheets)], columns, diagnostics
    )
    diagnostics.raise_errors()
    diagnostics.warnings[:] = [text for text in diagnostics.warnings if not text.startswith(tuple(labels))]
    sheets = {key: list(map(_EditableSheet, entries)) for key, entries in tables.items()}
    base_sheets = {
        key: [sheet for sheet in entries if sheet.table.sheet.label not in labels] for key, entries in sheets.items()
    }
    changes_by_schema = {
        key: [sheet for sheet in entries if sheet.table.sheet.label in labels] for key, entries in sheets.items()
    }
    counts = Counter[tuple[str, str]]()
    for table_schema, entries in changes_by_schema.items():
        for change in entries:
            counts.update((table_schema.name, outcome) for outcome in _apply_change(change, base_sheets))
    diagnostics.raise_errors()
    _keep_machines_open(base_sheets, changes_by_schema)
    diagnostics.raise_errors()
    changed_tables = {key: _build_tables(base_sheets[key], changes_by_schema[key]) for key in tables}
    phrases = [
        f"{count:,} {'row' if count == 1 else 'rows'} of {name} {outcome}" for (name, outcome), count in counts.items()
    ]
    return changed_tables, f"{_SUMMARY_PREFIX}{', '.join(phrases)}."


def _build_tables(base_sheets: Sequence[_EditableSheet], changes: Sequence[_EditableSheet]) -> list[Table]:
    return [sheet.build_table() for sheet in (*base_sheets, *filter(_EditableSheet.has_data, changes))]


def _keep_machines_open(
    base_sheets: Mapping[Schema, list[_EditableSheet]], changes: Mapping[Schema, list[_EditableSheet]]
) -> None:
    """Rewrite each added shift so that it names no machine that is always open in the base, and would close it."""
    if not changes[schema.SHIFTS]:
        return
    base_machines, base_shifts = (
        [sheet.table for sheet in base_sheets[key]] for key in (schema.MACHINES, schema.SHIFTS)
    )
    machines = _build_tables(base_sheets[schema.MACHINES], changes[schema.MACHINES])
    open_machines = AlwaysOpenMachines(base_machines, base_shifts, machines)
    for change in changes[schema.SHIFTS]:
        for index in change.data_indices:
            if all(map(is_blank, change.rows[index])) or index in change.restricting_indices:
                continue
            text = format_cell(change.get_cell(index, "machine"))
            try:
                new_text = open_machines.exclude_from_cell(text)
            except ValueError as error:
                change.table.diagnostics.errors.append(
                    f"{change.table.sheet.format_address(index)}: {error}. To close a machine outside the new shifts, "
                    f"write restrict in a column named {_ACTION_COLUMN}"
                )
                continue
            if new_text != text:
                if "machine" not in change.columns:
                    change.add_column("machine", "machine")
                change.set_cell(index, "machine", new_text)
                change.is_modified = True


def get_change_summary(input_summary: str) -> str:
    """Return the phrases on changed rows in a shop's `input_summary`, or "" if it was read without changes."""
    return input_summary.partition(_SUMMARY_PREFIX)[2].removesuffix(".")


def _open_change_sheets(source: SheetSource) -> list[Sheet]:
    sheets = open_sheets(source) if isinstance(source, Path) else source
    filled_sheets = [sheet for sheet in sheets if sum(not all(map(is_blank, row)) for row in sheet.rows) > 1]
    if not filled_sheets:
        raise InputError(f"{source if isinstance(source, Path) else 'changes'}: no changed rows are listed")
    return [
        dataclasses.replace(sheet, name=_infer_table_name(sheet), label=f"{sheet.label} (changes)")
        for sheet in filled_sheets
    ]


def _infer_table_name(sheet: Sheet) -> str:
    """Recognise secondary resources by their header, since a variant's file is named after the variant."""
    names = find_header(sheet, schema.SECONDARY_RESOURCES)[1]
    is_named = any(fold_name(sheet.name) == fold_name(table.name) for table in schema.SHOP_TABLES)
    return schema.SECONDARY_RESOURCES.name if {"resource", "capacity"} <= names and not is_named else sheet.name


def _list_targets(
    change: _EditableSheet, action: str, base_sheets: Mapping[Schema, list[_EditableSheet]]
) -> list[_EditableSheet]:
    """A table of either jobs or operations may have a row for each step. A job is removed with its steps."""
    table_schema = change.table.schema
    if table_schema in (schema.JOBS, schema.OPERATIONS) and ("step" in change.columns or action == "remove"):
        return [*base_sheets[schema.JOBS], *base_sheets[schema.OPERATIONS]]
    return base_sheets[table_schema]


def _apply_change(change: _EditableSheet, base_sheets: Mapping[Schema, list[_EditableSheet]]) -> list[str]:
    """Edit `base_sheets`, and leave in `change` only the rows to add. Return the outcome for each affected row."""
    table_schema = change.table.schema
    errors = change.table.diagnostics.errors
    key_names = tuple(
        name for name in _KEY_COLUMNS[table_schema] if name in change.columns or table_schema in _FULLY_KEYED_SCHEMAS
    )
    actions = _SHIFT_ACTIONS if table_schema is schema.SHIFTS else _ACTIONS
    choices = ", ".join(filter(None, actions))
    outcomes = []
    for index in change.data_indices:
        address = change.table.sheet.format_address(index)
        if (action := change.get_key(index, [_ACTION_COLUMN])[0]) not in actions:
            errors.append(f"{address}: {_ACTION_COLUMN} {quote_value(action)} is unknown; use {choices} or a blank")
            continue
        if action == "restrict":
            change.restricting_indices.add(index)
        key = change.get_key(index, key_names)
        targets = _list_targets(change, action, base_sheets) if any(key) and action != "add" else []
        matches = [(sheet, row_index) for sheet in targets for row_index in sheet.find_rows(key_names, key)]
        if not matches and action == "remove":
            errors.append(
                f"{address}: matches no row of {table_schema.name} to remove; type its cells as they are there"
            )
        for sheet, row_index in matches:
            if action == "remove":
                sheet.clear_row(row_index)
            else:
                _update_row(sheet, row_index, change, index, key_names)
        outcomes += ["removed" if action == "remove" else "changed"] * len(matches) or ["added"]
        if matches:
            change.clear_row(index)
    if _ACTION_COLUMN in change.columns:
        change.remove_column(_ACTION_COLUMN)
        change.is_modified = True
    return outcomes


def _update_row(
    target: _EditableSheet, target_index: int, change: _EditableSheet, index: int, key_names: Sequence[str]
) -> None:
    """Copy the filled cells of the change's row."""
    target.is_modified = True
    for name, column in change.columns.items():
        if name in (*key_names, _ACTION_COLUMN) or is_blank(cell := change.get_cell(index, name)):
            continue
        if name not in target.columns:
            target.add_column(name, column.header)
        target_header = target.columns[name].header
        if split_header(column.header)[1] != split_header(target_header)[1]:
            change.table.diagnostics.errors.append(
                f"{change.table.describe_header_at(column.position)}: its unit differs from that of "
                f"{quote_value(target_header)} in {target.table.sheet.label}; use that header and unit"
            )
        target.set_cell(target_index, name, _parse_plain_number(change.table, name, cell))


def _parse_plain_number(table: Table, name: str, cell: Any) -> Any:
    """Return a number in a numeric column as a float, since the two sheets may have different decimal marks."""
    if any(name in table.get_columns_of_kind(kind) for kind in ("number", "power", "duration")):
        with contextlib.suppress(ValueError):  # such as "90 min", which the reader parses or reports
            return table.parse_number(cell)
    return cell
