"""Opens the source files and determines which table each sheet is."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from paretoshop.errors import InputError, find_close_match
from paretoshop.io.formats.sheets import Sheet, SheetSource, open_sheets
from paretoshop.io.tables.cell_text import is_blank
from paretoshop.io.tables.detection.column_content import Content, classify_cells
from paretoshop.io.tables.detection.machine_logs import has_stated_work, is_machine_log
from paretoshop.io.tables.detection.mapping import (
    SCHEMA_BY_NAME,
    apply_mapping,
    extract_settings,
    format_sheet_mapping,
    is_mapping_sheet,
    read_mapping,
)
from paretoshop.io.tables.detection.matrices import unpivot_matrix
from paretoshop.io.tables.detection.setup_attributes import infer_attribute
from paretoshop.io.tables.detection.tool_columns import is_absence_sheet, is_resource_sheet
from paretoshop.io.tables.diagnostics import Diagnostics
from paretoshop.io.tables.headers import find_header, matches_pattern
from paretoshop.io.tables.schema import (
    DOWNTIME,
    JOBS,
    LOG,
    MACHINES,
    OPERATIONS,
    PLANT_TABLES,
    PRICE_PATTERN,
    SCHEDULE,
    SECONDARY_RESOURCES,
    SETTINGS,
    SETUPS,
    SHIFTS,
    SHOP_TABLES,
    TARIFF,
    TRANSPORT,
    WEEKDAY_COLUMNS,
)
from paretoshop.io.tables.schema_types import Schema, fold_name
from paretoshop.io.tables.table import Table, normalize_name

Tables = dict[Schema, list[Table]]

_MAX_PRICE_HEADERS = 100
_MIN_NAME_SIMILARITY = 0.8
_DOWNTIME_HINTS = ("breakdown", "maintenance", "outage", "repair")
_TIME_WORDS = r"mtu|date|time|hour|period|start|datum|delivery"


class _Source(NamedTuple):
    sheet: Sheet
    schema: Schema | None  # by the mapping, or else by the sheet's name
    is_mapped: bool
    is_standalone: bool  # the only sheet of a file that the user named


def iterate_tables(tables: Tables) -> Iterator[Table]:
    return itertools.chain.from_iterable(tables.values())


def is_derived_from_log(table: Table, tables: Tables) -> bool:
    """Return whether `table` holds the machines or the jobs that a machine log names."""
    return any(table is not log and table.sheet is log.sheet for log in tables[LOG])


def open_tables(
    paths: Sequence[SheetSource], columns: Mapping[str, str], diagnostics: Diagnostics
) -> tuple[Tables, list[Sheet]]:
    """Return the tables by schema, and the unused sheets. `columns` extends the mapping in the files."""
    opened_sheets = [entry for path in paths for entry in _open_source(path, diagnostics)]
    if not opened_sheets:
        diagnostics.raise_errors()
    rows, settings_sheet = extract_settings(read_mapping([sheet for sheet, _ in opened_sheets], columns, diagnostics))
    sources = []
    for sheet, is_standalone in opened_sheets:
        if not is_mapping_sheet(sheet):
            sheet, sheet_row = apply_mapping(sheet, rows, diagnostics)
            schema = SCHEMA_BY_NAME.get(fold_name(sheet_row.meaning if sheet_row else sheet.name))
            if schema is LOG and not sheet_row:  # this name is too common to identify a machine log
                schema = None
            sources.append(_Source(sheet, schema, sheet_row is not None, is_standalone))
    for index, source in enumerate(sources):
        other_sheets = [other.sheet for other in sources if other is not source]
        if not source.is_mapped and not source.sheet.is_hidden and is_resource_sheet(source.sheet, other_sheets):
            sources[index] = source._replace(schema=SECONDARY_RESOURCES)
            diagnostics.warnings.append(f"{source.sheet.label}: read as {SECONDARY_RESOURCES.name}")
    tables, unused_sheets = _assign_sheets(_identify_logs(sources, diagnostics), diagnostics)
    tables[SETTINGS].append(Table(settings_sheet, SETTINGS, diagnostics))
    return tables, unused_sheets


def _identify_logs(sources: list[_Source], diagnostics: Diagnostics) -> list[_Source]:
    """An extra sheet of a workbook or directory is a log only if no other sheet gives the work, as it may be a plan."""
    used_indices = [
        index
        for index, source in enumerate(sources)
        if (source.schema if source.is_mapped else not source.sheet.is_hidden)
    ]
    log_indices = [index for index in used_indices if is_machine_log(*sources[index][:2])]
    if not log_indices:
        return sources
    has_other_work = has_stated_work([sources[index][:2] for index in used_indices if index not in log_indices])
    has_named_log = any(sources[index].schema for index in log_indices)
    sources = list(sources)
    for index in log_indices:
        source = sources[index]
        if source.schema or source.is_standalone or not (has_other_work or has_named_log):
            sources[index] = source._replace(schema=LOG)
            diagnostics.warnings.append(f"{source.sheet.label}: read as a machine log")
    return sources


def _is_empty(sheet: Sheet) -> bool:
    return all(all(map(is_blank, row)) for row in sheet.rows)


def _open_source(path: SheetSource, diagnostics: Diagnostics) -> list[tuple[Sheet, bool]]:
    if isinstance(path, list):
        return [(sheet, len(path) == 1) for sheet in path]
    try:
        sheets = open_sheets(path)
    except InputError as error:
        diagnostics.errors += error.problems
        return []
    # An empty file indicates a failed export. An empty sheet beside others is normal.
    empty_sheets = [sheet for sheet in sheets if _is_empty(sheet)]
    if path.is_dir():
        labels = [sheet.label for sheet in empty_sheets if fold_name(sheet.name) in SCHEMA_BY_NAME]
    else:
        labels = [str(path)] if empty_sheets and len(empty_sheets) == len(sheets) else []
    for label in labels:
        diagnostics.add_root_cause(f"{label}: the file is empty; export it again, or leave it out")
    return [(sheet, len(sheets) == 1 and not path.is_dir()) for sheet in sheets]


def _assign_sheets(sources: list[_Source], diagnostics: Diagnostics) -> tuple[Tables, list[Sheet]]:
    tables: Tables = {schema: [] for schema in SHOP_TABLES}
    hidden_sources = [source for source in sources if source.sheet.is_hidden and not source.is_mapped]
    visible_sources = [source for source in sources if not source.sheet.is_hidden or source.is_mapped]
    for source in visible_sources:
        if source.schema:
            if tables[source.schema]:
                diagnostics.warnings.append(f"{source.sheet.label}: joined to the other {source.schema.name}")
            tables[source.schema].append(_make_table(source, source.schema, diagnostics))
    named_schemas = {schema for schema in SHOP_TABLES if tables[schema]}
    unused_sheets = []
    unnamed_sources = [
        (source, None if source.is_mapped else _infer_schema(source.sheet, diagnostics))
        for source in visible_sources
        if not source.schema and not _is_empty(source.sheet)
    ]
    # Operations are compared with the jobs. The attributes of setups are columns of either.
    for source, schema in sorted(unnamed_sources, key=lambda entry: (entry[1] is SETUPS, entry[1] is OPERATIONS)):
        if schema is OPERATIONS and source.is_standalone and _has_only_new_jobs(source.sheet, tables):
            schema = JOBS
        if not _add_unnamed_sheet(source, schema, tables, named_schemas, diagnostics):
            unused_sheets.append(source.sheet)
    for source in hidden_sources:
        if not _is_empty(source.sheet) and not _add_hidden_sheet(source, tables, diagnostics):
            unused_sheets.append(source.sheet)
    for sheet in unused_sheets:
        diagnostics.warnings.append(f"{sheet.label}: did not use this {'hidden sheet' if sheet.is_hidden else 'sheet'}")
    flat_tables = [table for table in tables[OPERATIONS] if _is_flat_export(table, tables)]
    tables[OPERATIONS] = [table for table in tables[OPERATIONS] if table not in flat_tables]
    tables[JOBS][:0] = [Table(table.sheet, JOBS, diagnostics) for table in flat_tables]
    return tables, unused_sheets


def _is_flat_export(operations: Table, tables: Tables) -> bool:
    """Return whether a sheet with a row for each step also defines its jobs, even beside a file with a rush order."""
    if not operations.has_column("job"):
        return False
    if not tables[JOBS]:
        return True
    sheet = operations.sheet
    return bool(find_header(sheet, JOBS)[1] & {"due", "quantity"}) and _has_only_new_jobs(sheet, tables)


def _has_only_new_jobs(sheet: Sheet, tables: Tables) -> bool:
    """Return whether a sheet of steps, such as an enquiry, names jobs of which the jobs tables have none."""
    names = set(map(normalize_name, Table(sheet, OPERATIONS, Diagnostics()).read_texts("job"))) - {""}
    # A job_line is appended to the names later, so they cannot be compared yet.
    if not names or not tables[JOBS] or any(table.has_column("job_line") for table in tables[JOBS]):
        return False
    return all(names.isdisjoint(map(normalize_name, table.read_texts("job"))) for table in tables[JOBS])


def _has_new_attribute(source: _Source, tables: Tables) -> bool:
    """Return whether a setups sheet is for another attribute than each of the setups tables so far."""
    work_tables = [*tables[JOBS], *tables[OPERATIONS]]
    attribute = infer_attribute(_make_table(source, SETUPS, Diagnostics()), work_tables)
    return bool(attribute) and all(infer_attribute(table, work_tables) != attribute for table in tables[SETUPS])


def _add_unnamed_sheet(
    source: _Source, schema: Schema | None, tables: Tables, named_schemas: set[Schema], diagnostics: Diagnostics
) -> bool:
    """Add a sheet that only its header identifies. Return whether it is used."""
    sheet = source.sheet
    # A sheet such as "jobs last week" is ignored if one is named "jobs". Downtime and tariffs are cumulative.
    is_additive = source.is_standalone or schema in (DOWNTIME, TARIFF)
    is_additive |= schema is SETUPS and _has_new_attribute(source, tables)
    if schema and (is_additive or schema not in named_schemas):
        if tables[schema] and not is_additive:
            diagnostics.add_root_cause(f"{sheet.label}: a second sheet of {schema.name}; name the one to use so")
        tables[schema].append(_make_table(source, schema, diagnostics))
        diagnostics.warnings.append(f"{sheet.label}: read as {schema.name}")
        return True
    if source.is_standalone and not source.is_mapped and {"start", "end"} <= find_header(sheet, LOG)[1]:
        Table(sheet, LOG, diagnostics)  # reports the column that a machine log lacks
    elif source.is_standalone and not source.is_mapped:
        diagnostics.add_root_cause(
            f"{sheet.label}: no row names the columns of a table, such as job or machine. "
            "If yours have other names, say what they mean in a columns table"
        )
    return False


def _add_hidden_sheet(source: _Source, tables: Tables, diagnostics: Diagnostics) -> bool:
    """A hidden sheet may be an old copy or live data. Return whether it is used."""
    sheet = source.sheet
    schema = source.schema or _infer_schema(sheet, Diagnostics())
    if not schema or (any(tables[schema]) and schema is not DOWNTIME):
        return False
    table = _make_table(source, schema, Diagnostics())
    if source.schema in (MACHINES, JOBS):  # without these there is no shop
        tables[schema].append(_make_table(source, schema, diagnostics))
        diagnostics.warnings.append(f"{sheet.label}: read, although the sheet is hidden")
        return True
    if len(table):
        diagnostics.add_root_cause(
            f"{sheet.label}: this sheet of {schema.name} is hidden, so it may be out of use; "
            f"pass {format_sheet_mapping(sheet, schema)} to read it, or {format_sheet_mapping(sheet, None)}"
        )
    return False


def _make_table(source: _Source, schema: Schema, diagnostics: Diagnostics) -> Table:
    sheet = source.sheet
    if (
        schema in (SETUPS, TRANSPORT)
        and "time" not in find_header(sheet, schema)[1]
        and (list_sheet := unpivot_matrix(sheet))
    ):
        diagnostics.warnings.append(
            f"{sheet.label}: read as a grid, from the names down the side to those across the top"
        )
        sheet = list_sheet
    table = Table(sheet, schema, diagnostics)
    # A plant may have no downtime, so that table may consist of only a header.
    if (
        source.is_standalone
        and schema in (SHIFTS, TARIFF, SETUPS)
        and not table.data_row_count
        and not _is_empty(sheet)
    ):
        diagnostics.add_root_cause(f"{sheet.label}: no {schema.name} rows are listed; export it again, or leave it out")
    return table


def _is_price_series(sheet: Sheet, columns: set[str]) -> bool:
    """Return whether `sheet` lists prices by time, even if several headers compete for the price column."""
    if "price" in columns and columns & {"start", "date"}:
        return True
    headers = sheet.rows[find_header(sheet, TARIFF)[0]][:_MAX_PRICE_HEADERS]
    energy_prices = [
        header for header in headers if "wh" in str(header).casefold() and matches_pattern(header, PRICE_PATTERN)
    ]
    return bool(energy_prices) and any(matches_pattern(header, _TIME_WORDS) for header in headers)


def _infer_schema(sheet: Sheet, diagnostics: Diagnostics) -> Schema | None:
    """Infer the schema of a sheet whose name is not a table name, from that name and its header."""
    columns = {schema: find_header(sheet, schema)[1] for schema in (*SHOP_TABLES, SCHEDULE)}
    name = fold_name(sheet.name)
    if _is_schedule(columns):
        return None
    if "job" not in columns[OPERATIONS]:
        if schema := _infer_plant_schema(sheet, name, columns):
            return schema
        if {"start", "end"} <= columns[SHIFTS]:
            has_dates = classify_cells(Table(sheet, DOWNTIME, Diagnostics()).get_cells("start")) is Content.DATES
            diagnostics.add_root_cause(
                f"{sheet.label}: has a start and an end; name it shifts, downtime or transport, or map it to one of "
                f"these or to nothing, as in {format_sheet_mapping(sheet, DOWNTIME if has_dates else SHIFTS)}"
            )
            return None
        if columns[OPERATIONS] - {"status"} == {"step", "machine"} and {"start", "end"} <= columns[LOG]:
            return None  # a machine log whose job column is not recognised
    if len(columns[SETTINGS]) == len(SETTINGS.columns):
        return SETTINGS
    return _infer_work_schema(name, columns)


def _is_schedule(columns: dict[Schema, set[str]]) -> bool:
    if not {"job", "start", "end"} <= columns[SCHEDULE]:
        return False
    return "kind" in columns[SCHEDULE] or not columns[JOBS] & {"time", "unit_time", "quantity"}


def _infer_plant_schema(sheet: Sheet, name: str, columns: dict[Schema, set[str]]) -> Schema | None:
    """Recognise the setups, transport, shifts, downtime and tariff tables."""
    if is_absence_sheet(sheet):
        return DOWNTIME
    for schema in PLANT_TABLES:
        if any(hint in name for hint in schema.hints):
            return schema
        if schema.hints and find_close_match(name, [schema.name], _MIN_NAME_SIMILARITY):
            return schema
    if {"from", "to", "time"} <= columns[SETUPS]:
        return SETUPS if "machine" in columns[SETUPS] else TRANSPORT
    has_periods = {"start", "end"} <= columns[SHIFTS]
    if has_periods and any(hint in name for hint in _DOWNTIME_HINTS):
        return DOWNTIME
    if "product" not in columns[OPERATIONS] and _is_price_series(sheet, columns[TARIFF]):
        return TARIFF
    if has_periods and columns[SHIFTS] & {"days", *WEEKDAY_COLUMNS}:
        return SHIFTS
    return None


def _infer_work_schema(name: str, columns: dict[Schema, set[str]]) -> Schema | None:
    """Recognise the jobs, operations and machines tables."""
    work_columns = columns[OPERATIONS] | (columns[JOBS] & {"job"})
    if "job" in work_columns and columns[JOBS] & {"release", "due", "weight", "quantity"}:
        return JOBS
    has_job = "job" in columns[OPERATIONS]
    if "step" in work_columns or ("product" in work_columns and not has_job and work_columns & {"time", "unit_time"}):
        return OPERATIONS
    if has_job:
        return OPERATIONS if find_close_match(name, ["operations"]) else JOBS
    if "machine" in work_columns and columns[JOBS] & {"release", "due"}:  # jobs with an unrecognised name column
        return JOBS
    return MACHINES if "machine" in work_columns else None
