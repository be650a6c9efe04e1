"""The user's column mapping: the rows of `columns` tables, and the `columns` argument."""

import dataclasses
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from paretoshop.errors import quote_value
from paretoshop.io.formats.sheets import Sheet
from paretoshop.io.tables.diagnostics import Diagnostics
from paretoshop.io.tables.headers import find_header, get_alias, split_header
from paretoshop.io.tables.readers.settings import KEYWORD_SETTINGS
from paretoshop.io.tables.schema import COLUMNS, SHOP_TABLES
from paretoshop.io.tables.schema_types import Schema, fold_name
from paretoshop.io.tables.table import Table

SCHEMA_BY_NAME = {fold_name(word): schema for schema in SHOP_TABLES for word in (schema.name, *schema.synonyms)}

_NOTHING = ("", "nothing", "ignore")
_COLUMN_SPELLINGS = {word for schema in SHOP_TABLES for word in schema.spellings}


class MappingRow(NamedTuple):
    sheet: str  # "" for every sheet
    header: str  # "" for the sheet itself
    meaning: str  # "" for nothing


def is_mapping_sheet(sheet: Sheet) -> bool:
    return len(find_header(sheet, COLUMNS)[1]) > 1


def read_mapping(sheets: Sequence[Sheet], columns: Mapping[str, str], diagnostics: Diagnostics) -> list[MappingRow]:
    """Return the rows of the mapping sheets, then those of `columns`, whose keys may be `sheet:header` or `sheet:`."""
    tables = [Table(sheet, COLUMNS, diagnostics) for sheet in sheets if is_mapping_sheet(sheet)]
    rows = [row for table in tables for row in zip(*map(table.read_texts, ("sheet", "header", "means")), strict=True)]
    sheet_names = {fold_name(sheet.name) for sheet in sheets}
    for key, meaning in columns.items():
        sheet_name, colon, header = key.partition(":")
        is_qualified = colon and fold_name(sheet_name) in sheet_names
        rows.append((sheet_name, header.strip(), meaning) if is_qualified else ("", key, meaning))
    return [
        MappingRow(sheet, header, "" if meaning.strip().casefold() in _NOTHING else meaning)
        for sheet, header, meaning in rows
    ]


def extract_settings(rows: Sequence[MappingRow]) -> tuple[list[MappingRow], Sheet]:
    """Move rows like `timezone=Europe/Berlin` into a settings sheet, so that `--map` can supply a setting."""
    setting_names = set(map(fold_name, KEYWORD_SETTINGS))
    settings = [
        row
        for row in rows
        if fold_name(row.header) in setting_names and row.meaning and split_header(row.meaning)[0] not in setting_names
    ]
    grid = [("setting", "value"), *((row.header, row.meaning) for row in settings)]
    return [row for row in rows if row not in settings], Sheet("settings", "the mapping", grid, "json")


def apply_mapping(
    sheet: Sheet, rows: Sequence[MappingRow], diagnostics: Diagnostics
) -> tuple[Sheet, MappingRow | None]:
    """Return the sheet with its aliases, and the row that maps the sheet itself, if any."""
    aliases = {}
    sheet_row = None
    for row in rows:
        if row.header and fold_name(row.sheet) in ("", fold_name(sheet.name)):
            aliases[fold_name(row.header)] = row.meaning
        elif not row.header and fold_name(row.sheet) == fold_name(sheet.name):
            sheet_row = row
            if row.meaning and fold_name(row.meaning) not in SCHEMA_BY_NAME:
                diagnostics.add_root_cause(
                    f"{sheet.label} is mapped to {quote_value(row.meaning)}, which is not one of the tables"
                )
    return dataclasses.replace(sheet, aliases=aliases), sheet_row


def format_sheet_mapping(sheet: Sheet, schema: Schema | None) -> str:
    return f"--map {shlex.quote(f'{sheet.name}:={schema.name if schema else "nothing"}')}"


def report_unknown_meanings(table: Table) -> None:
    """Report headers that are mapped to a name that no table has, which would silently leave them unread."""
    for header in table.unused_headers.values():
        if (meaning := get_alias(table.sheet, header)) and split_header(meaning)[0] not in _COLUMN_SPELLINGS:
            names = ", ".join(column.name for column in table.schema.columns)
            table.diagnostics.add_root_cause(
                f"{quote_value(header)} is mapped to {quote_value(meaning)}; {table.schema.name} has {names}"
            )
