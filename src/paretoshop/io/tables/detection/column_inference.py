"""Identifies columns by their content where the header alone is not sufficient."""

import functools
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from paretoshop.io.parsers.durations import SECONDS_BY_UNIT
from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.detection.column_content import Content, classify_cells, sample_cells
from paretoshop.io.tables.detection.header_words import (
    GENERIC_NOUNS,
    OPERATION_WORDS,
    OUTSIDE_WORDS,
    PREDECESSOR_WORDS,
    SUCCESSOR_WORDS,
    WAIT_WORDS,
    is_descriptive,
)
from paretoshop.io.tables.detection.setup_attributes import assign_attribute_columns
from paretoshop.io.tables.detection.table_detection import Tables, is_derived_from_log
from paretoshop.io.tables.detection.tool_columns import assign_downtime_tools, assign_tool_columns, is_absence_sheet
from paretoshop.io.tables.headers import get_alias, get_denominator, get_numerator, split_header, split_words
from paretoshop.io.tables.normalization.operation_rows import has_repeated_jobs, is_operation_code
from paretoshop.io.tables.normalization.row_filters import parse_status
from paretoshop.io.tables.readers.families import get_named_families
from paretoshop.io.tables.readers.resources import ResourceNames
from paretoshop.io.tables.schema import DOWNTIME, JOBS, MACHINES, OPERATIONS, SETUPS, TARIFF, TOOL_PREFIX, TRANSPORT
from paretoshop.io.tables.table import Table, normalize_name

_UNIT_WORDS = {"unit", "units", "uom", "einheit"}
_TIME_WORDS = {"mtu", "date", "datetime", "time", "timestamp", "hour", "period", "start", "from", "von", "datum"}
_DURATION_CONTENTS = (Content.NUMBERS, Content.DURATIONS, Content.TIMES_OF_DAY)
_WAIT_FILLER_WORDS = {"time", "duration", "period", "after", "down"}
_OUTSIDE_FILLER_WORDS = {"lead", "process", "processing"}
_LINK_FILLER_WORDS = GENERIC_NOUNS | {"on", "job", "jobs", "order", "orders", "wo"}

type _Predicate = Callable[[str, list[Any]], bool]


def infer_columns(tables: Tables, resource_names: ResourceNames) -> None:
    for table in (*tables[JOBS], *tables[OPERATIONS]):
        if table.schema is OPERATIONS or has_repeated_jobs(table):
            _assign_unique_match(table, "step", _contains_operation_numbers)
        _assign_unique_match(table, "status", _contains_statuses)
        _assign_unique_match(table, "wait", _contains_waits)
    for table in tables[JOBS]:
        _infer_link_columns(table)
    for table in (*tables[JOBS], *tables[OPERATIONS], *tables[SETUPS], *tables[TRANSPORT]):
        if has_durations_without_unit(table):
            _assign_unique_match(table, "time_unit", _contains_time_units)
    for table in tables[TARIFF]:
        _infer_tariff_columns(table)
    for table in tables[OPERATIONS]:
        if classify_cells(table.get_cells("done")) is Content.DATES:  # "Completed"
            table.restore_header("done")
    assign_attribute_columns(tables[SETUPS], [*tables[JOBS], *tables[OPERATIONS]], tables[MACHINES])
    _infer_family_columns(tables)
    work_tables = [*tables[JOBS], *tables[OPERATIONS]]
    for table in (*tables[MACHINES], *work_tables):
        if not is_derived_from_log(table, tables):  # a log says who did the work, not who is required
            assign_tool_columns(table, resource_names)
    has_resources = resource_names.names or any(table.get_columns_with_prefix(TOOL_PREFIX) for table in work_tables)
    for table in tables[DOWNTIME]:
        if has_resources or is_absence_sheet(table.sheet):
            assign_downtime_tools(table, resource_names)


def infer_group_columns(tables: Tables) -> None:
    """Read as `group` the column of machines with the most otherwise unknown names of the steps' `machine` cells."""
    machine_tables = [table for table in tables[MACHINES] if table.unused_headers and not table.has_column("group")]
    if not machine_tables:
        return
    unknown_names = {
        normalize_name(name)
        for table in (*tables[JOBS], *tables[OPERATIONS])
        for text in set(table.read_texts("machine"))
        for name in text.split("|")
    } - {""}
    for table in tables[MACHINES]:
        for column in ("machine", "group", "pool"):
            unknown_names -= set(map(normalize_name, table.read_texts(column)))

    for table in machine_tables:
        scores = {
            index: (match_count, not is_descriptive(header))
            for index, header in table.unused_headers.items()
            if get_alias(table.sheet, header) is None
            and (match_count := len(unknown_names & _collect_names(table, index)))
        }
        if len(matches := [index for index, score in scores.items() if score == max(scores.values())]) == 1:
            table.assign_column(matches[0], "group")
            _clear_redundant_groups(table)


def _collect_names(table: Table, index: int) -> set[str]:
    return {normalize_name(format_cell(cell)) for cell in table.get_cells_at(index)}


def _clear_redundant_groups(table: Table) -> None:
    """A work centre of one machine often has that machine's name, which a group must not have."""
    groups = list(map(normalize_name, table.read_texts("group")))
    member_counts = Counter(groups)
    rows = zip(table.get_cells("group"), groups, map(normalize_name, table.read_texts("machine")), strict=True)
    table.set_cells(
        "group", ["" if group == name and member_counts[group] == 1 else cell for cell, group, name in rows]
    )


def has_durations_without_unit(table: Table) -> bool:
    return any(
        get_numerator(table.get_unit(name)) not in SECONDS_BY_UNIT for name in table.get_columns_of_kind("duration")
    )


def _find_matches(table: Table, predicate: _Predicate) -> list[int]:
    return [
        index
        for index, header in table.unused_headers.items()
        if get_alias(table.sheet, header) is None and predicate(header, table.get_cells_at(index))
    ]


def _assign_unique_match(table: Table, name: str, predicate: _Predicate) -> None:
    if not table.has_column(name) and len(matches := _find_matches(table, predicate)) == 1:
        table.assign_column(matches[0], name)


def _contains_operation_numbers(header: str, cells: list[Any]) -> bool:
    if not OPERATION_WORDS.intersection(split_words(header)) or split_header(header)[1]:
        return False
    sample = sample_cells(cells)
    is_time = "time" in split_words(header) or "cost" in split_words(header)
    return (
        bool(sample)
        and not is_time
        and all(format_cell(cell).isdecimal() or is_operation_code(cell) for cell in sample)
    )


def _contains_statuses(header: str, cells: list[Any]) -> bool:
    """`State` is Odoo's name for the status, but elsewhere part of an address."""
    return split_words(header) == ["state"] and all(parse_status(format_cell(cell)) for cell in sample_cells(cells))


def _contains_waits(header: str, cells: list[Any]) -> bool:
    """Cooling that is stated in seconds or per piece is part of a machine's cycle, and so is not a wait."""
    words = set(split_words(header)) - _WAIT_FILLER_WORDS
    unit = split_header(header)[1]
    is_in_cycle = bool(get_denominator(unit)) or SECONDS_BY_UNIT.get(get_numerator(unit)) == 1
    is_outside = words & OUTSIDE_WORDS and words <= OUTSIDE_WORDS | _OUTSIDE_FILLER_WORDS and unit in SECONDS_BY_UNIT
    if not words or not (words <= WAIT_WORDS or is_outside) or is_in_cycle:
        return False
    content = classify_cells(cells)
    return content in _DURATION_CONTENTS or (content is Content.FLAGS and bool(unit))  # only 0 and 1


def _infer_link_columns(table: Table) -> None:
    """Read `Predecessor` and `Successor` as links between jobs, unless they hold the numbers of steps."""
    step_numbers = set(table.read_texts("step")) | {"-"}

    def contains_links(words: frozenset[str], header: str, cells: list[Any]) -> bool:
        header_words = set(split_words(header)) - _LINK_FILLER_WORDS
        if not header_words or not header_words <= words or classify_cells(cells) in (Content.EMPTY, Content.DATES):
            return False
        return not all(set(re.split("[|,; ]+", format_cell(cell))) <= step_numbers for cell in sample_cells(cells))

    _assign_unique_match(table, "after", functools.partial(contains_links, PREDECESSOR_WORDS | {"after"}))
    _assign_unique_match(table, "before", functools.partial(contains_links, SUCCESSOR_WORDS))


def _contains_time_units(header: str, cells: list[Any]) -> bool:
    return bool(_UNIT_WORDS.intersection(split_words(header))) and classify_cells(cells) is Content.TIME_UNITS


def _infer_tariff_columns(table: Table) -> None:
    """Find the start column of a price file, whose header varies. If it is given in two zones, prefer UTC."""

    def contains_times(header: str, cells: list[Any]) -> bool:
        words = set(split_words(header))
        return bool(words & _TIME_WORDS) and not words & {"end", "to", "bis"} and any(map(str.isdigit, str(cells[0])))

    if len(table) and not table.has_column("start") and (matches := _find_matches(table, contains_times)):
        utc_matches = [index for index in matches if split_header(table.unused_headers[index])[1] == "utc"]
        if len(utc_matches) == 1 or len(matches) == 1:
            table.assign_column((utc_matches or matches)[0], "start")


def _infer_family_columns(tables: Tables) -> None:
    """Read a column such as `Colour` as the family if it is the only one with names from the setups table."""
    if not (families := get_named_families(tables[SETUPS])):
        return
    attributes = {
        word
        for table in tables[SETUPS]
        for end in ("from", "to")
        if table.has_column(end)
        for word in split_words(table.get_header(end))
    } - {"from", "to"}

    def contains_families(header: str, cells: list[Any]) -> bool:
        if attributes.intersection(split_words(header)):
            return True
        return classify_cells(cells) is Content.TEXT and any(
            normalize_name(format_cell(cell)) in families for cell in cells
        )

    for table in tables[JOBS]:
        if not any(normalize_name(product) in families for product in set(table.read_texts("product"))):
            _assign_unique_match(table, "family", contains_families)
    job_families = {
        name for table in tables[JOBS] for column in ("family", "product") for name in table.read_texts(column)
    }
    if families.isdisjoint(map(normalize_name, job_families)):
        for table in tables[OPERATIONS]:
            _assign_unique_match(table, "family", contains_families)
    for table in tables[MACHINES]:
        _assign_unique_match(
            table,
            "initial_family",
            lambda header, cells: (
                bool({"current", "initial"} & set(split_words(header))) and contains_families(header, cells)
            ),
        )
