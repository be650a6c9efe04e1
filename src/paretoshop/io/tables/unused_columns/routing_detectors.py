"""The detectors of unread columns about links between jobs, secondary resources and setup attributes."""

from paretoshop.io.tables.cell_text import format_cell
from paretoshop.io.tables.detection import header_words
from paretoshop.io.tables.detection.column_content import Content
from paretoshop.io.tables.detection.tool_columns import find_untargeted_rows
from paretoshop.io.tables.readers.resources import split_groups
from paretoshop.io.tables.schema import DOWNTIME, JOBS, MACHINES, OPERATIONS, SECONDARY_RESOURCES, SETUPS
from paretoshop.io.tables.table import normalize_name
from paretoshop.io.tables.unused_columns.evidence import Evidence, UnusedColumn


def _detect_precedence(column: UnusedColumn) -> Evidence | None:
    if column.schema not in (JOBS, OPERATIONS) or not column.words & header_words.PRECEDENCE_WORDS:
        return None
    jobs = {normalize_name(job) for table in column.tables[JOBS] for job in table.read_texts("job")}
    if any(part.strip() in jobs for value in column.values for part in value.replace(",", "|").split("|")):
        if column.schema is OPERATIONS:
            return Evidence("links jobs to each other", advice="put it in the table jobs, as after")
        return Evidence("links jobs to each other", ("after", "before"))
    return None


def _detect_shared_resources(column: UnusedColumn) -> Evidence | None:
    if (
        column.schema not in (JOBS, OPERATIONS)
        or not column.words & header_words.RESOURCE_WORDS
        or column.words & header_words.MONEY_WORDS
        or column.unit
    ):
        return None
    machines_by_value: dict[str, list[str]] = {}
    for cell, machine in zip(column.cells, column.table.read_texts("machine"), strict=True):
        machines_by_value.setdefault(normalize_name(format_cell(cell)), []).append(machine)
    shared_groups = (machines for value, machines in machines_by_value.items() if value and len(machines) > 1)
    if any(
        len(set(machines)) > 1 or not column.machine_names.is_one_machine(machines[0]) for machines in shared_groups
    ):
        if column.words & header_words.SETTER_WORDS:
            return Evidence("names setters that several jobs share", advice="give the machines a setup_requires")
        return Evidence(
            "names tools or people that several jobs share, and a plan could use one twice at once",
            ("tool", "requires"),
            "for amounts, give secondary_resources a row with this header as its resource",
        )
    return None


def _detect_declared_resources(column: UnusedColumn) -> Evidence | None:
    if column.schema not in (MACHINES, JOBS, OPERATIONS, DOWNTIME) or not column.tables[SECONDARY_RESOURCES]:
        return None
    if column.schema is MACHINES and column.words & header_words.TOOL_WORDS:  # the one that is mounted
        return None
    names = {
        normalize_name(name)
        for table in column.tables[SECONDARY_RESOURCES]
        for text in (*table.read_texts("resource"), *table.read_texts("group"))
        for name in (text, *split_groups(text))
    } - {""}
    if column.schema is DOWNTIME:
        rows = zip(column.cells, find_untargeted_rows(column.table), strict=True)
        if any(is_untargeted and normalize_name(format_cell(cell)) in names for cell, is_untargeted in rows):
            return Evidence("names secondary resources in rows that would close all machines", ("resource",))
        return None
    if column.content is Content.TEXT and 2 * len(column.values & names) >= len(column.values):
        meanings = ("requires", "setup_requires", "service_requires") if column.schema is MACHINES else ("requires",)
        return Evidence("names secondary resources", meanings)
    if column.schema is MACHINES and (
        column.words & header_words.SETTER_WORDS or normalize_name(column.header) in names
    ):
        return Evidence(
            "holds demands for a secondary resource", advice="write them in setup_requires or requires, like Setters*2"
        )
    return None


def _detect_resource_availability(column: UnusedColumn) -> Evidence | None:
    if column.schema is not SECONDARY_RESOURCES:
        return None
    is_count = column.words & {*header_words.CAPACITY_WORDS, "available", "fte"} or column.words == {"number"}
    if column.content is Content.NUMBERS and is_count and column.is_missing("capacity") and not column.is_neutral:
        return Evidence("holds counts", ("capacity",))
    if column.is_missing("start") and (
        column.content in (Content.TIMES_OF_DAY, Content.WEEKDAYS) or "shift" in column.words
    ):
        return Evidence("says when resources work", advice="give their rows days, start and end")
    if column.content is Content.DATES and column.words & {"absent", "leave", "holiday", "sick", "repair", "until"}:
        return Evidence("holds dates", advice="put them in the table downtime")
    return None


def _detect_setup_attributes(column: UnusedColumn) -> Evidence | None:
    if column.schema is SETUPS and column.words & {"from", "to"} and column.content is not Content.DATES:
        return Evidence(
            "holds a second attribute", advice="give each attribute its own rows, and name it in a column attribute"
        )
    return None


ROUTING_DETECTORS = (
    _detect_precedence,
    _detect_declared_resources,
    _detect_shared_resources,
    _detect_resource_availability,
    _detect_setup_attributes,
)
