"""Applies a column mapping to a later export. A CSV file is a sheet named after the file, and that name can change."""

import re
from collections.abc import Sequence
from pathlib import Path

from paretoshop.api.support.tables import find_table_name, get_comparison_key, is_table_column, read_mapping_records
from paretoshop.errors import InputError
from paretoshop.web.models import MappingRow, SheetView

_MAX_SAVED_FILE_BYTES = 200_000  # a larger upload is an export, and is not opened to look for a mapping


def read_saved_mapping(path: Path) -> list[MappingRow]:
    """Return the rows of a mapping that was downloaded from the page; empty for any other file."""
    if path.stat().st_size > _MAX_SAVED_FILE_BYTES:
        return []
    try:
        return [MappingRow(**record) for record in read_mapping_records(path)]
    except InputError, ValueError:  # the shop's reader reports an unreadable file
        return []


def follow_renamed_sheets(mapping: Sequence[MappingRow], sheets: Sequence[SheetView]) -> list[MappingRow]:
    """Return `mapping` with the rows of each absent sheet moved to the sheets that replace it."""
    rows_by_sheet: dict[str, list[MappingRow]] = {}
    for row in mapping:
        rows_by_sheet.setdefault(get_comparison_key(row.sheet), []).append(row)
    present_names = {get_comparison_key(sheet.sheet) for sheet in sheets}
    unmapped_sheets = [sheet for sheet in sheets if get_comparison_key(sheet.sheet) not in rows_by_sheet]
    resolved_rows = []
    for name, rows in rows_by_sheet.items():
        successors = [] if not name or name in present_names else _find_successors(name, rows, unmapped_sheets)
        unmapped_sheets = [sheet for sheet in unmapped_sheets if sheet not in successors]
        resolved_rows += [row.model_copy(update={"sheet": sheet.sheet}) for sheet in successors for row in rows] or rows
    return resolved_rows


def inherit_rows(mapping: Sequence[MappingRow], sheets: Sequence[SheetView]) -> list[MappingRow]:
    """Return rows for those of `sheets` that have none, copied from any other sheet that they could replace."""
    unmapped_names = {sheet.sheet for sheet in sheets} - {row.sheet for row in mapping}
    return [row for row in follow_renamed_sheets(mapping, sheets) if row.sheet in unmapped_names]


def _find_successors(name: str, rows: Sequence[MappingRow], candidates: Sequence[SheetView]) -> list[SheetView]:
    """Return the sheets whose name differs only in its digits, or else the only one with the mapped headers."""
    if any(not row.header and not find_table_name(row.means) for row in rows):
        return []  # the sheet was excluded, as an outdated export would be, and today's must not inherit that
    headers = {get_comparison_key(row.header) for row in rows if row.header}
    candidates = [sheet for sheet in candidates if headers <= set(map(get_comparison_key, sheet.headers))]
    same_name = [
        sheet for sheet in candidates if _remove_digits(get_comparison_key(sheet.sheet)) == _remove_digits(name)
    ]
    if not headers:  # the name is the only evidence, and `Sheet2` and `Sheet3` can be unrelated
        return same_name if len(same_name) == 1 else []
    same_headers = [sheet for sheet in candidates if not _is_named_after_another_table(sheet, rows)]
    return same_name or (same_headers if len(same_headers) == 1 else [])


def _remove_digits(name: str) -> str:
    return re.sub(r"\d", "", name)


def _is_named_after_another_table(sheet: SheetView, rows: Sequence[MappingRow]) -> bool:
    """Whether the sheet's name, such as `shifts`, implies that `rows` were made for a different table."""
    table_name = find_table_name(sheet.sheet)
    if table_name is None:
        return False
    table_rows = [row for row in rows if not row.header]
    if table_rows:
        return find_table_name(table_rows[-1].means) != table_name
    return not any(is_table_column(table_name, row.means) for row in rows)


def add_rows_for_any_sheet(mapping: Sequence[MappingRow], sheets: Sequence[SheetView]) -> list[MappingRow]:
    """Repeat without its sheet each row whose header no other sheet has, so that the commands apply it to any file."""
    general_rows = []
    for row in mapping:
        sheet_names = {
            get_comparison_key(sheet.sheet)
            for sheet in sheets
            if get_comparison_key(row.header) in map(get_comparison_key, sheet.headers)
        }
        if row.header and sheet_names == {get_comparison_key(row.sheet)}:
            general_rows.append(row.model_copy(update={"sheet": ""}))
    return [*general_rows, *mapping]
