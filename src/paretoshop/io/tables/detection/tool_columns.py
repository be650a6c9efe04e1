"""Identifies the columns and sheets of an ordinary export that name tools, moulds or people."""

import numpy as np

from paretoshop.io.formats.sheets import Sheet
from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.detection.column_content import Content, classify_cells, sample_cells
from paretoshop.io.tables.detection.header_words import (
    ABSENCE_WORDS,
    GENERIC_NOUNS,
    PERSON_WORDS,
    RESOURCE_WORDS,
    SETTER_WORDS,
    TOOL_WORDS,
)
from paretoshop.io.tables.headers import find_header, get_mapped_header, split_header, split_words
from paretoshop.io.tables.readers.resources import ResourceNames
from paretoshop.io.tables.schema import (
    AMOUNT_PREFIX,
    ATTRIBUTE_PREFIX,
    DOWNTIME,
    JOBS,
    MACHINES,
    OPERATIONS,
    SECONDARY_RESOURCES,
    TOOL_PREFIX,
)
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table, normalize_name

_IGNORED_WORDS = GENERIC_NOUNS | {"required", "needed", "assigned", "used", "of"}
_REQUIREMENT_WORDS = {"secondary", "resource", "resources", "skill", "skills", "requirement", "requirements"}
_SKILL_WORDS = {"skill", "skills", "qualification", "qualifications"}
_EMPLOYEE_WORDS = {"employee", "person", "staff", "mitarbeiter"}
_COUNT_WORDS = {"count", "qty", "quantity", "size"}
_PLACEHOLDERS = {"-", "–", "0", "?", "none", "no", "n/a", "na", "any", "tbd", "tba", "unassigned"}
_MAX_PERSON_COUNT = 10  # a larger number under "Operator" is an identifier
_RESOURCE_SHEET_NAMES = {f"{word}s" for word in (*TOOL_WORDS, *PERSON_WORDS)} | {
    "tooling",
    "people",
    "staff",
    "employees",
}


def _list_nouns(header: str) -> list[str]:
    return [word for word in split_words(header) if word not in _IGNORED_WORDS and not word.isdecimal()]


def _find_tool_noun(header: str) -> str:
    """Return the `mould` of a header like `Mould no`; "" if the header is about anything else."""
    nouns = [word.removesuffix("s") for word in _list_nouns(header)]
    return nouns[0] if len(nouns) == 1 and nouns[0] in TOOL_WORDS | PERSON_WORDS and not split_header(header)[1] else ""


def _is_skill_header(header: str) -> bool:
    """Return whether `header` is like `Skill` or `Operator skill`."""
    return bool(nouns := set(_list_nouns(header)) - PERSON_WORDS) and nouns <= _SKILL_WORDS


def _find_employee_noun(header: str, accepts_name: bool) -> str:
    """Return the `employee` of a header like `Employee no`, or "". `Name` can also be the name of a holiday."""
    nouns = _list_nouns(header)
    if len(nouns) == 1 and nouns[0] in _EMPLOYEE_WORDS:
        return nouns[0]
    return "employee" if accepts_name and split_words(header) == ["name"] else ""


def _find_pool_name(header: str, resource_names: ResourceNames) -> str:
    """Return the declared resource or group that a header like `No of operators` names; "" if there is none."""
    name = " ".join(word for word in _list_nouns(header) if word not in _COUNT_WORDS)
    return next(filter(resource_names.is_declared, (header, name, f"{name}s", name.removesuffix("s"))), "")


def _may_hold_amounts(header: str, cells: list[object]) -> bool:
    content = classify_cells(cells)
    values = list(map(format_cell, sample_cells(cells)))
    if content is Content.FLAGS or (content is Content.NUMBERS and not all(map(str.isdecimal, values))):
        return _find_tool_noun(header) not in TOOL_WORDS or content is Content.FLAGS
    if content is not Content.NUMBERS:
        return False
    words = split_words(header)
    noun = _find_tool_noun(header)
    if not noun or noun not in words:  # a plural
        return True
    is_identifier = not GENERIC_NOUNS.isdisjoint(words) or noun in TOOL_WORDS
    return not is_identifier and max(map(float, values)) <= _MAX_PERSON_COUNT


def _normalize_tool_name(text: str, noun: str, resource_names: ResourceNames) -> str:
    """Return "" for a placeholder. A bare number or letter gets its noun, since mould 7 is not operator 7."""
    qualified_name = f"{noun.capitalize()} {text}".strip()
    if resource_names.is_declared(qualified_name):
        return qualified_name
    if resource_names.is_declared(text):
        return text
    if normalize_name(text) in _PLACEHOLDERS:
        return ""
    parts = [part.strip() for part in text.split("|")]
    if len(parts) > 1 and all(map(str.isdecimal, parts)):
        return "|".join(_normalize_tool_name(part, noun, resource_names) for part in parts)
    return qualified_name if text.isdecimal() or len(text) == 1 else text


def _assign_tool_column(table: Table, index: int, header: str, noun: str, resource_names: ResourceNames) -> str:
    """Return the name of the new column."""
    table.assign_column(index, name := TOOL_PREFIX + header, "text")
    texts = table.read_texts(name)
    names = {text: _normalize_tool_name(text, noun, resource_names) for text in set(texts)}
    table.set_cells(name, [names[text] for text in texts])
    return name


def assign_tool_columns(table: Table, resource_names: ResourceNames) -> None:
    """Read each column of a machines, jobs or operations table that holds resources, or amounts of one pool."""
    for index, header, name in table.list_headers():
        # A mould that decides the setups still cannot be in two machines.
        if name not in ("", "family") and not name.startswith(ATTRIBUTE_PREFIX):
            continue
        label = header if name == "family" else get_mapped_header(table.sheet, header)
        nouns = set(_list_nouns(label))
        noun = _find_tool_noun(label)
        pool_name = "" if nouns & SETTER_WORDS else _find_pool_name(label, resource_names)
        is_general = (bool(nouns) and nouns <= _REQUIREMENT_WORDS) or _is_skill_header(label)
        if not (noun or pool_name or is_general) or not (sample := sample_cells(cells := table.get_cells_at(index))):
            continue
        is_declared = any(resource_names.is_mentioned(format_cell(cell)) for cell in sample)
        is_mapped_tool = bool(noun) and label != header and not pool_name
        if not is_declared and not is_mapped_tool and _may_hold_amounts(label, cells):
            if pool_name and (table.schema is not MACHINES or nouns & RESOURCE_WORDS):
                table.assign_column(index, AMOUNT_PREFIX + pool_name, "number")
        # In machines, a mould is the one that is mounted, and an undeclared operator may tend several machines.
        elif is_mapped_tool or (is_declared and noun not in TOOL_WORDS) or (noun and table.schema is not MACHINES):
            _assign_tool_column(table, index, header, noun, resource_names)


def find_untargeted_rows(downtime: Table) -> np.ndarray:
    """Return a mask of the rows that name neither a machine nor a resource, and so close all machines."""
    return ~downtime.get_filled_mask("machine") & ~downtime.get_filled_mask("resource")


def is_absence_sheet(sheet: Sheet) -> bool:
    """Return whether a sheet with a name like `sick leave` has columns for a person and a period."""
    if ABSENCE_WORDS.isdisjoint(split_words(sheet.name)) or not sheet.rows:
        return False
    row, names = find_header(sheet, DOWNTIME)
    headers = [get_mapped_header(sheet, cell) for cell in sheet.rows[row]]
    has_person = any(_find_tool_noun(header) or _find_employee_noun(header, accepts_name=True) for header in headers)
    return (has_person or "resource" in names) and bool(names & {"start", "date"})


def assign_downtime_tools(table: Table, resource_names: ResourceNames) -> None:
    """Read columns like `Mould` as `resource` in the downtime rows that name nothing else, and so would close all."""
    is_unassigned = find_untargeted_rows(table)
    for index, header in list(table.unused_headers.items()) if is_unassigned.any() else ():
        label = get_mapped_header(table.sheet, header)
        is_declared = any(resource_names.is_declared(format_cell(cell)) for cell in table.get_cells_at(index))
        if noun := _find_tool_noun(label) or _find_employee_noun(label, is_declared or is_absence_sheet(table.sheet)):
            name = _assign_tool_column(table, index, header, noun, resource_names)
            rows = zip(table.read_texts("resource"), table.read_texts(name), is_unassigned, strict=True)
            cells = ["|".join(filter(None, (text, tool))) if is_used else text for text, tool, is_used in rows]
            table.set_cells("resource", cells, source=name)


def is_resource_sheet(sheet: Sheet, other_sheets: list[Sheet]) -> bool:
    """Return whether a sheet with a name like `moulds` lists secondary resources that `other_sheets` can require."""
    name = fold_name(sheet.name)
    if name in ("resource", "resources"):  # otherwise a synonym of machines
        has_machines = any(fold_name(other.name) in ("machine", "machines") for other in other_sheets)
        if not has_machines or find_header(sheet, MACHINES)[1] & {"speed", "power", "idle_power", "service_every"}:
            return False
    elif name not in _RESOURCE_SHEET_NAMES:
        return False
    return "resource" in find_header(sheet, SECONDARY_RESOURCES)[1] and any(map(_has_demand_column, other_sheets))


def _has_demand_column(sheet: Sheet) -> bool:
    for schema in (JOBS, OPERATIONS, MACHINES) if fold_name(sheet.name) not in _RESOURCE_SHEET_NAMES else ():
        row, names = find_header(sheet, schema)
        if names & {"requires", "setup_requires", "service_requires"}:
            return True
        headers = [get_mapped_header(sheet, cell) for cell in sheet.rows[row]] if names else []
        if names & {"job", "product"} and any(map(_find_tool_noun, headers)):
            return True
        if names & {"job", "product", "machine"} and any(map(_is_skill_header, headers)):
            return True
    return False
