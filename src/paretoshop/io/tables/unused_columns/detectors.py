"""The detectors of evidence that an unread column would affect the result. Each returns `Evidence` or None."""

from collections.abc import Callable, Hashable

from paretoshop.io.parsers.durations import SECONDS_BY_UNIT
from paretoshop.io.parsers.zones import parse_zone
from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.detection import header_words
from paretoshop.io.tables.detection.column_content import FALSE_WORDS, TRUE_WORDS, Content, classify_cells
from paretoshop.io.tables.detection.column_inference import has_durations_without_unit
from paretoshop.io.tables.detection.mapping import format_sheet_mapping
from paretoshop.io.tables.headers import find_header, get_denominator, get_numerator, split_words
from paretoshop.io.tables.normalization.row_filters import Status, parse_status
from paretoshop.io.tables.readers.families import get_named_families
from paretoshop.io.tables.readers.modes import get_machine_columns
from paretoshop.io.tables.schema import (
    CALENDAR_TABLES,
    DOWNTIME,
    JOBS,
    LOG,
    MACHINES,
    OPERATIONS,
    SECONDARY_RESOURCES,
    SETTINGS,
    SETUPS,
    SHIFTS,
    TARIFF,
    WEEKDAY_COLUMNS,
)
from paretoshop.io.tables.schema_types import Schema, fold_name
from paretoshop.io.tables.table import normalize_name
from paretoshop.io.tables.unused_columns.evidence import Evidence, UnusedColumn
from paretoshop.io.tables.unused_columns.routing_detectors import ROUTING_DETECTORS

_NUMERIC_CONTENTS = (Content.NUMBERS, Content.PERCENTAGES, Content.FLAGS)
_WORK_TABLES = (JOBS, OPERATIONS)
_ROW_KEYS: dict[Schema, tuple[str, ...]] = {
    JOBS: ("job",),
    OPERATIONS: ("job", "product"),
    SETUPS: ("machine", "attribute", "from", "to"),
    SHIFTS: ("machine", "days", *WEEKDAY_COLUMNS, "start", "end", "valid_from", "valid_to"),
    TARIFF: ("days", *WEEKDAY_COLUMNS, "start", "end"),
}


def _detect_machine_names(column: UnusedColumn) -> Evidence | None:
    accepts_machines = column.schema is not MACHINES and "machine" in column.table.known_spellings.values()
    if not accepts_machines or column.table.has_column("machine") or column.table.has_column("resource"):
        return None
    if column.content is not Content.TEXT and not column.words & {"machine", "line", "press", "resource"}:
        return None  # counts may equal the names of numbered machines
    known_count = sum(map(column.machine_names.is_known, column.values))
    if 2 * known_count >= len(column.values) or (known_count and column.schema not in _WORK_TABLES):
        return Evidence("names machines", ("machine",))
    return None


def _detect_work_centers(column: UnusedColumn) -> Evidence | None:
    """Without a machine column, every machine is eligible for every step."""
    table = column.table
    if column.schema not in _WORK_TABLES or table.has_column("machine") or column.words & header_words.MONEY_WORDS:
        return None
    if get_machine_columns(table, column.machine_names) or (column.schema is JOBS and column.tables[OPERATIONS]):
        return None
    is_work_center = bool(column.words & header_words.WORK_CENTER_WORDS) or bool(
        column.words & header_words.CENTER_WORDS and column.words & {"work", "wrk", "wk", "machine", "production"}
    )
    if not is_work_center and table.has_column("step") and column.content is Content.TEXT:
        is_work_center = any(
            2 * len(column.values & {normalize_name(format_cell(cell)) for cell in cells}) >= len(column.values)
            for machines in column.tables[MACHINES]
            for _, cells in machines.get_unused_columns()
        )
    return Evidence("names work centres", ("machine",)) if is_work_center else None


def detect_distinguished_rows(column: UnusedColumn) -> Evidence | None:
    table = column.table
    if column.schema not in _ROW_KEYS or table.has_column("step"):
        return None
    if column.schema in _WORK_TABLES:
        is_integral = column.content is Content.NUMBERS and all(value.isdecimal() for value in column.values)
        is_named = column.content is Content.TEXT and bool(
            column.words & {*header_words.OPERATION_WORDS, "process", "task"}
        )
        if not (is_integral or is_named) or column.unit or column.words & header_words.MONEY_WORDS:
            return None
    values_by_key: dict[Hashable, list[str]] = {}
    for key, cell in zip(zip(*map(table.read_texts, _ROW_KEYS[column.schema]), strict=True), column.cells, strict=True):
        values_by_key.setdefault(key, []).append(format_cell(cell))
    groups = [values for values in values_by_key.values() if len(values) > 1]
    if column.schema is TARIFF and (2 * len(groups) < len(values_by_key) or column.content is not Content.TEXT):
        return None  # the hour that a clock change repeats
    if not any(len(set(values)) > 1 for values in groups):
        return None
    if column.schema in _WORK_TABLES:
        meanings: tuple[str, ...] = ("step", "job_line") if column.schema is JOBS else ("step",)
        return Evidence("tells apart rows of one job, which may be successive steps", meanings)
    meanings = ("attribute",) if column.schema is SETUPS else ()
    return Evidence("tells apart rows that are otherwise the same", meanings, "keep only the rows that apply")


def _detect_calendar_content(column: UnusedColumn) -> Evidence | None:
    if column.schema not in CALENDAR_TABLES or (column.schema is SECONDARY_RESOURCES and column.is_missing("start")):
        return None
    content = column.content
    table = column.table
    is_dated = classify_cells(table.get_cells("start")) is Content.DATES
    description = f"holds {content.value}"
    if content is Content.DATES and not is_dated:
        return Evidence(description, ("date", "valid_from", "valid_to") if column.schema is SHIFTS else ("date",))
    if content is Content.DATES and column.schema is DOWNTIME and column.is_missing("end"):
        return Evidence(description, ("end",))
    if content is Content.WEEKDAYS and not is_dated and column.is_missing("days"):
        return Evidence(description, () if column.schema is DOWNTIME else ("days",))
    if column.schema is TARIFF:
        return None
    if content is Content.FLAGS and not column.words & {"paid", "overtime", "night", "planned"}:
        return Evidence(description, ("active",))
    if column.schema is DOWNTIME:
        is_length = (
            content in (Content.DURATIONS, Content.TIMES_OF_DAY) or get_numerator(column.unit) in SECONDS_BY_UNIT
        )
        if is_length and column.is_missing("end"):
            return Evidence(description, ("end", "duration"))
        if column.words & {"repeat", "repeats", "recurrence", "recurring", "every", "frequency"}:
            return Evidence("says that the downtime repeats", advice="list each occurrence")
        return None
    if column.words & {"break", "breaks", "pause", "lunch"} and not column.is_neutral:
        return Evidence("holds breaks", advice="give the hours before and after a break a row each")
    if column.words & {"week", "weeks", "season", "month", "calendar"} and not is_dated and len(column.values) > 1:
        return Evidence("says when or where a shift holds", advice="give the shifts a machine, or dates")
    return None


def _detect_shift_states(column: UnusedColumn) -> Evidence | None:
    if column.schema is not SHIFTS:
        return None
    if fold_name(column.header) in ("m", "t", "w", "f", "s"):
        return Evidence("may hold flags for a weekday", advice="head the columns Mon, Tue and so on")
    is_closed = not header_words.CLOSED_SHIFT_WORDS.isdisjoint(map(fold_name, column.values))
    if is_closed or (column.words & {"capacity", "efficiency"} and len(column.values) > 1):
        return Evidence("says that some rows are not full working time", advice="keep only the working hours")
    return None


def _detect_cell_units(column: UnusedColumn) -> Evidence | None:
    if column.words & {"zone", "timezone", "tz"} and any(
        map(column.table.has_column, column.table.get_columns_of_kind("datetime"))
    ):
        settings = {normalize_name(value) for table in column.tables[SETTINGS] for value in table.read_texts("value")}
        if all(map(parse_zone, column.values)) and not column.values <= settings:
            return Evidence("holds time zones", advice="put the zone in the headers, as in Start (UTC)")
    if column.values <= {"w", "kw", "mw"} and column.values != {"kw"} and not column.is_missing("power"):
        return Evidence("holds units of power", advice="put the unit in the header, as in Power (W)")
    return None


def _detect_price_content(column: UnusedColumn) -> Evidence | None:
    if column.schema is not TARIFF:
        return None
    if any(value.endswith("wh") for value in column.values):
        return Evidence("holds units", ("price_unit",))
    is_price = get_denominator(column.unit).endswith("wh") or column.words & {"fee", "tax", "vat", "surcharge", "levy"}
    if is_price and column.content is Content.NUMBERS:
        return Evidence("holds prices", ("price",), "add it to the price")
    if (
        column.words & {"season", "month", "months"}
        and classify_cells(column.table.get_cells("start")) is not Content.DATES
    ):
        return Evidence("says when a price holds", advice="give the prices dates")
    return None


def _detect_durations(column: UnusedColumn) -> Evidence | None:
    if column.schema in CALENDAR_TABLES:
        return None
    if column.content is Content.TIME_UNITS and has_durations_without_unit(column.table):
        return Evidence("holds units of time", ("time_unit",), "put the unit in each header")
    is_duration = column.content is Content.DURATIONS or (
        column.content in (*_NUMERIC_CONTENTS, Content.TIMES_OF_DAY)
        and (get_numerator(column.unit) in SECONDS_BY_UNIT or bool(column.words & {"duration", "dauer"}))
    )
    is_duration |= column.content is Content.NUMBERS and "time" in column.words
    if not is_duration or column.values == {"0"} or column.words & {"cost", "price"}:
        return None
    if column.schema is MACHINES:
        if column.words & header_words.MAINTENANCE_WORDS:
            return Evidence("holds durations", ("service_every", "service_duration", "service_window"))
        if column.words & {"setup", "changeover", "cycle"} or "/" in column.unit or "per" in column.words:
            return Evidence("holds durations", advice="put them in the table setups, operations or shifts")
        return None
    if column.schema not in _WORK_TABLES:
        return Evidence("holds durations", ("time",))
    is_timed = not (column.is_missing("time") and column.is_missing("unit_time"))
    if is_timed and column.words & {"total", "load", "workload"}:  # derived from the columns that are read
        return None
    return Evidence("holds durations", ("time", "unit_time", "setup_time", "wait"))


def _detect_dates(column: UnusedColumn) -> Evidence | None:
    if column.content is not Content.DATES:
        return None
    if column.schema is MACHINES:
        if column.words & header_words.MAINTENANCE_WORDS and column.is_missing("last_service"):
            return Evidence("holds dates of services", ("last_service",))
        if column.words & {"available", "down", "until", "unavailable"}:
            return Evidence("holds dates", advice="put them in the table downtime")
    if column.schema not in _WORK_TABLES:
        return None
    lacks_status = column.is_missing("status") and column.is_missing("done")
    if lacks_status and column.words & header_words.COMPLETION_WORDS and any(map(is_blank, column.cells)):
        return Evidence("says that some orders are finished or cancelled", advice="add a column status")
    is_previous_schedule = bool(column.words & {"planned", "scheduled"})
    meanings = []
    if column.words & header_words.RELEASE_WORDS:
        if not is_previous_schedule and not _has_job_column(column, "release"):
            meanings.append("release")
    elif not _has_job_column(column, "due"):
        meanings += ["due", "release"]
    if not meanings:
        return None
    if {"job", "machine", "start", "end"} <= find_header(column.table.sheet, LOG)[1]:
        advice = f"pass {format_sheet_mapping(column.table.sheet, LOG)} if the sheet is a machine log"
        return Evidence("holds dates", tuple(meanings) if column.schema is JOBS else (), advice)
    if column.schema is OPERATIONS:
        return Evidence("holds dates", advice="put them in the table jobs")
    return Evidence("holds dates", tuple(meanings))


def _has_job_column(column: UnusedColumn, name: str) -> bool:
    return any(table.get_filled_mask(name).any() for table in column.tables[JOBS])


def _detect_machine_amounts(column: UnusedColumn) -> Evidence | None:
    if column.schema is not MACHINES or column.content not in _NUMERIC_CONTENTS or column.is_neutral:
        return None
    if column.words & header_words.CAPACITY_WORDS and column.unit in ("", "pcs", "jobs", "units", "parallel"):
        return Evidence("holds counts, and a machine does one thing at a time", ("count",))
    if column.words & header_words.LOSS_WORDS or (column.words & header_words.CAPACITY_WORDS and column.unit == "%"):
        return Evidence("holds factors", ("efficiency", "speed"))
    if column.words & {"idle", "standby"} and column.is_missing("idle_power"):
        return Evidence("holds powers", ("idle_power",))
    if get_numerator(column.unit) in ("kw", "w", "mw", "kwh") and column.is_missing("power"):
        return Evidence("holds powers", ("power (kW)", "idle_power (kW)"))
    return None


def _detect_work_amounts(column: UnusedColumn) -> Evidence | None:
    if column.schema not in _WORK_TABLES or column.content not in _NUMERIC_CONTENTS or column.is_neutral:
        return None
    if column.words & header_words.LOSS_WORDS and not column.unit.endswith("/h"):
        return Evidence("holds factors", ("efficiency",), "work it into the quantity")
    is_money = column.words & header_words.MONEY_WORDS or any(
        sign in column.unit for sign in ("eur", "usd", "gbp", *"€$£")
    )
    if fold_name(get_denominator(column.unit)) in SECONDS_BY_UNIT and not is_money:
        return Evidence("holds rates", ("output_rate",))
    if fold_name(column.header) in ("per", "baseqty", "basequantity", "basismenge"):
        return Evidence(
            "holds the quantity that a time is for", advice="put it in the header, as in Time (min/100 pcs)"
        )
    has_progress = not (column.is_missing("done") and column.is_missing("remaining"))
    is_reported = column.words & header_words.REPORTED_QUANTITY_WORDS and column.words & header_words.QUANTITY_WORDS
    if (column.words & header_words.PROGRESS_WORDS or is_reported) and not has_progress and not is_money:
        return Evidence("holds progress", ("done", "remaining"))
    return None


def _detect_counts(column: UnusedColumn) -> Evidence | None:
    """Counts matter only if a table has a unit_time."""
    if column.schema not in _WORK_TABLES or column.content is not Content.NUMBERS or column.is_neutral:
        return None
    if not any(
        table.has_column("unit_time") for schema in (*_WORK_TABLES, MACHINES) for table in column.tables[schema]
    ):
        return None
    has_quantity = _has_job_column(column, "quantity") or _has_job_column(column, "remaining")
    is_identifier = split_words(column.header)[-1:] in [[noun] for noun in header_words.GENERIC_NOUNS]
    if column.words & header_words.BATCH_WORDS and not is_identifier and not column.words <= {"batch", "lot"}:
        meanings = ("batch_size",) if has_quantity else ("quantity", "batch_size")
        return Evidence("holds counts", meanings) if column.is_missing("batch_size") else None
    if has_quantity or is_identifier:
        return None
    if column.schema is JOBS and (
        column.words & header_words.QUANTITY_WORDS or not column.words & header_words.MONEY_WORDS
    ):
        return Evidence("holds counts, while the quantity for unit_time is missing", ("quantity",))
    if column.words & header_words.QUANTITY_WORDS:
        return Evidence("holds quantities", advice="put them in the table jobs")
    return None


def _detect_machine_states(column: UnusedColumn) -> Evidence | None:
    if column.schema not in (MACHINES, SECONDARY_RESOURCES) or column.content not in (Content.TEXT, Content.FLAGS):
        return None
    is_negated = column.words & {"down", "broken", "inactive", "disabled", "blocked", "retired", "absent", "sick"}
    normal_values = set(FALSE_WORDS) if is_negated else header_words.NORMAL_MACHINE_STATES | set(TRUE_WORDS)
    if (is_negated or column.words & {"status", "state", "available"}) and not column.values <= normal_values:
        return Evidence(
            f"says that some {column.schema.name} cannot work", advice="give those a row in the table downtime"
        )
    return None


def _detect_order_states(column: UnusedColumn) -> Evidence | None:
    if column.schema not in _WORK_TABLES:
        return None
    is_uniform = all(format_cell(cell) == format_cell(column.cells[0]) for cell in column.cells)
    needs_priority = column.schema is JOBS and column.is_missing("priority") and column.is_missing("weight")
    if (
        column.words & header_words.URGENCY_WORDS
        and not is_uniform
        and needs_priority
        and _has_job_column(column, "due")
    ):
        return Evidence("holds priorities", ("priority", "weight"))
    if column.content is Content.FLAGS and column.words & header_words.STATE_WORDS and not is_uniform:
        return Evidence("holds yes/no flags", ("active", "done", "pinned"), "keep only the rows to be planned")
    if column.content is Content.TEXT and column.is_missing("status"):
        statuses = [parse_status(value) for value in column.values]
        is_status = column.words & {"status", "state"} or (all(statuses) and len(statuses) > 1)
        if is_status and set(statuses) & {Status.FINISHED, Status.CANCELLED, Status.ON_HOLD}:
            return Evidence("holds the status of orders", ("status",))
    return None


def _detect_families(column: UnusedColumn) -> Evidence | None:
    if column.schema not in _WORK_TABLES or column.content is not Content.TEXT:
        return None
    setup_families = column.values & get_named_families(column.tables[SETUPS])
    if 2 * len(setup_families) < len(column.values):
        return None
    used_families = set(map(normalize_name, column.table.read_texts("family") + column.table.read_texts("product")))
    if not setup_families <= used_families:
        return Evidence("holds families of the table setups", ("family",), "name it in the setups column attribute")
    return None


DETECTORS: tuple[Callable[[UnusedColumn], Evidence | None], ...] = (
    _detect_machine_names,
    _detect_calendar_content,
    _detect_shift_states,
    _detect_cell_units,
    _detect_price_content,
    _detect_durations,
    _detect_dates,
    _detect_machine_states,
    _detect_order_states,
    *ROUTING_DETECTORS,
    _detect_families,
    _detect_work_centers,
    _detect_machine_amounts,
    _detect_work_amounts,
    detect_distinguished_rows,
    _detect_counts,
)
