"""The rule for a column that is not read: it is an error if a detector finds that it would affect the result.

Columns that the user has mapped to nothing are never examined, and descriptive ones only for operation names.
"""

from paretoshop.errors import quote_value
from paretoshop.io.tables.detection import header_words
from paretoshop.io.tables.detection.column_content import Content
from paretoshop.io.tables.detection.table_detection import Tables, iterate_tables
from paretoshop.io.tables.headers import format_mapping, get_alias, split_words
from paretoshop.io.tables.readers.machines import MachineNames
from paretoshop.io.tables.schema import LOG, SETTINGS
from paretoshop.io.tables.unused_columns.detectors import DETECTORS, detect_distinguished_rows
from paretoshop.io.tables.unused_columns.evidence import Evidence, UnusedColumn
from paretoshop.io.tables.unused_columns.misspellings import report_misspelt_headers


def report_unused_columns(tables: Tables, machine_names: MachineNames) -> None:
    for table in iterate_tables(tables):
        if table.schema is SETTINGS or not len(table):
            continue
        misspelt_indices = report_misspelt_headers(table)
        if table.schema is LOG:  # its other columns, such as operators and quantities, only describe the past
            continue
        for index, header in table.unused_headers.items():
            if index in misspelt_indices or get_alias(table.sheet, header) is not None:
                continue
            is_descriptive = header_words.is_descriptive(header)
            if is_descriptive and not header_words.OPERATION_WORDS.intersection(split_words(header)):
                continue
            column = UnusedColumn(table, header, table.get_cells_at(index), tables, machine_names)
            if column.content is Content.EMPTY:
                continue
            # "Operation description" may be the only sign that rows are successive operations.
            detectors = (detect_distinguished_rows,) if is_descriptive else DETECTORS
            if evidence := next(filter(None, (detect(column) for detect in detectors)), None):
                table.diagnostics.add_root_cause(
                    f"{table.describe_header_at(index)}: {_describe_evidence(header, evidence)}"
                )


def _describe_evidence(header: str, evidence: Evidence) -> str:
    message = f"the column {quote_value(header)} is not read, but it {evidence.description}. "
    remedies = []
    if evidence.meanings:
        remedies.append("pass " + " or ".join(format_mapping(header, meaning) for meaning in evidence.meanings))
    if evidence.advice:
        remedies.append(evidence.advice)
    if remedies:
        message += f"To use it, {', or '.join(remedies)}. "
    return f"{message}To go on without it, pass {format_mapping(header, 'nothing')}"
