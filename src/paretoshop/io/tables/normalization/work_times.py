"""Reads the columns that determine an operation's duration: times, rates, batch sizes and efficiencies."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from paretoshop.io.formats.cells import ExactDuration
from paretoshop.io.parsers.durations import SECONDS_BY_UNIT
from paretoshop.io.tables.cell_text import format_cell, is_blank
from paretoshop.io.tables.headers import format_mapping, get_denominator, get_numerator, split_header, split_words
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table
from paretoshop.runtime.arrays import Floats

MIN_POSITIVE = 1e-12
_MAX_PLAUSIBLE_FACTOR = 2.0  # a larger efficiency is a percentage
_PIECE_WORDS = {"pc", "pcs", "piece", "pieces", "part", "unit", "item", "ea", "each", "stk"}
_BATCH_WORDS = {"batch", "lot", "load", "charge", "pallet"}


class WorkTimes(NamedTuple):
    """Arrays by row. An operation takes `time + unit_time × ceil(quantity / batch_size)`."""

    is_timed: np.ndarray
    time: Floats
    unit_time: Floats
    batch_size: Floats


def normalize_durations(table: Table) -> None:
    """Apply a column of units to the duration cells, and turn an output rate into `unit_time`."""
    if table.has_column("time_unit"):
        _apply_unit_column(table)
    if table.has_column("output_rate"):
        _convert_output_rate(table)


def _apply_unit_column(table: Table) -> None:
    units = [text.casefold() for text in table.read_texts("time_unit")]
    unit_seconds = [SECONDS_BY_UNIT.get(get_numerator(unit)) for unit in units]
    is_unknown = [bool(unit) and seconds is None for unit, seconds in zip(units, unit_seconds, strict=True)]
    table.add_errors_where(is_unknown, "time_unit", "is unknown; use s, min, h, days or weeks")
    for name in table.get_columns_of_kind("duration"):
        if get_numerator(table.get_unit(name)) not in SECONDS_BY_UNIT:
            cells = zip(table.get_cells(name), unit_seconds, strict=True)
            table.set_cells(name, [_attach_unit(table, cell, seconds) for cell, seconds in cells])
    denominators = [fold_name(get_denominator(unit)) for unit in units]
    table.add_errors_where([word not in ("", *_PIECE_WORDS) for word in denominators], "time_unit", "is not per piece")
    if (
        any(denominators)
        and table.has_column("time")
        and not table.has_column("unit_time")
        and "unit_time" in table.known_spellings.values()
    ):
        rows = list(zip(table.get_cells("time"), denominators, strict=True))
        table.set_cells("unit_time", [cell if per_piece else "" for cell, per_piece in rows], source="time")
        table.set_cells("time", ["" if per_piece else cell for cell, per_piece in rows])


def _attach_unit(table: Table, cell: Any, unit_seconds: float | None) -> Any:
    try:
        return ExactDuration(table.parse_number(cell) * unit_seconds, format_cell(cell)) if unit_seconds else cell
    except ValueError:  # a blank, a cell with its own unit, or an error that is reported later
        return cell


def _convert_output_rate(table: Table) -> None:
    period = SECONDS_BY_UNIT.get(fold_name(get_denominator(table.get_unit("output_rate"))))
    if period is None:
        example = format_mapping(table.get_header("output_rate"), "output_rate (pcs/h)")
        table.diagnostics.add_root_cause(
            f"{table.describe_header('output_rate')}: the rate needs a unit, as in {example}"
        )
    rates = table.read_numbers("output_rate", math.nan, minimum=MIN_POSITIVE).tolist()
    cells = list(table.get_cells("unit_time"))
    for row, rate in enumerate(rates):
        if rate > 0 and is_blank(cells[row]):
            cells[row] = ExactDuration((period or 1.0) / rate, format_cell(rate))
    table.set_cells("unit_time", cells, source="output_rate")


def read_factors(table: Table, name: str) -> Floats:
    """Return a column of factors such as `0.85` or `85%`, which default to 1."""
    if not table.has_column(name):
        return np.ones(len(table))
    has_sign = np.array([format_cell(cell).endswith("%") for cell in table.get_cells(name)], bool)
    values, is_blank_cell = table.parse_column(name, lambda _, cell: table.parse_number(_strip_percent_sign(cell)))
    largest = np.fmax.reduce(values[~has_sign & ~is_blank_cell], initial=0.0)
    in_percent = table.get_unit(name) in ("%", "pct", "percent", "in %")
    if in_percent and 0 < largest <= _MAX_PLAUSIBLE_FACTOR:
        table.diagnostics.add_root_cause(
            f"{table.describe_header(name)}: {largest:g} could be a factor or a percentage; add a % to it"
        )
    in_percent |= name == "efficiency" and largest > _MAX_PLAUSIBLE_FACTOR
    table.set_parsed_values(name, np.where(has_sign | in_percent, values / 100, values))
    return table.read_numbers(name, 1.0, minimum=MIN_POSITIVE).clip(MIN_POSITIVE)


def _strip_percent_sign(cell: Any) -> Any:
    return cell.strip().removesuffix("%") if isinstance(cell, str) else cell


def read_work_times(table: Table) -> WorkTimes:
    is_timed = table.get_filled_mask("time") | table.get_filled_mask("unit_time")
    efficiency = read_factors(table, "efficiency")
    time = table.read_numbers("time", 0.0) / efficiency + table.read_numbers("setup_time", 0.0)
    unit_time = table.read_numbers("unit_time", 0.0) / efficiency
    if count := re.match(r"\d+", get_denominator(table.get_unit("unit_time")).replace(",", "").replace(".", "")):
        unit_time /= max(1, int(count[0]))  # "min/100 pcs"
    return WorkTimes(is_timed, time, unit_time, _read_batch_sizes(table))


def _read_batch_sizes(table: Table) -> Floats:
    sizes = table.read_numbers("batch_size", 1.0, minimum=MIN_POSITIVE).clip(MIN_POSITIVE)
    if not table.has_column("unit_time"):
        if table.has_column("time") and (sizes > 1).any() and not table.is_mapped("time"):
            header = table.get_header("time")
            table.diagnostics.add_root_cause(
                f"{table.describe_header('batch_size')}: beside this, the time could be for "
                f"one batch or for the whole order; pass {format_mapping(header, 'unit_time')} for a batch, "
                f"or {format_mapping(header, 'time')}"
            )
        return sizes
    header = table.get_header("unit_time")
    words = {*split_words(header), *re.findall(r"[a-z]+", get_denominator(table.get_unit("unit_time")))}
    if words & _BATCH_WORDS and not table.has_column("batch_size") and not table.is_mapped("unit_time"):
        table.report_missing_column(f"batch_size, which {header} needs", "batch_size")
    is_per_piece = (words & _PIECE_WORDS and split_header(header)[0] != "unittime") or table.has_column("output_rate")
    return np.ones(len(table)) if is_per_piece else sizes
