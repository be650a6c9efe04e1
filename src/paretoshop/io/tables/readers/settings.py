"""Reads the settings table."""

import datetime as dt
import math
import re
import zoneinfo
from dataclasses import dataclass, field

from paretoshop.errors import find_close_match
from paretoshop.io.parsers.dates import DATE_ORDERS
from paretoshop.io.parsers.durations import SECONDS_BY_UNIT, get_unit_name
from paretoshop.io.parsers.zones import get_zone_names
from paretoshop.io.tables.headers import split_header
from paretoshop.io.tables.schema_types import fold_name
from paretoshop.io.tables.table import Table

KEYWORD_SETTINGS = (
    "power_on",
    "time_unit",
    "timezone",
    "date_order",
    "priority_order",
    "hidden_rows",
    "missing_predecessors",
    "combine_setups",
    "power_limit",
    "log_alternatives",
)
_POWER_UNIT = re.compile(r"[km]?w$", re.IGNORECASE)
_MIN_ZONE_SIMILARITY = 0.6
_SETTING_NAMES = ("start", "horizon", *KEYWORD_SETTINGS)
_ORDER_WORDS = {"ddmmyyyy": "dmy", "mmddyyyy": "mdy", "yyyymmdd": "ymd"} | {
    fold_name(word): order for order, words in DATE_ORDERS.items() for word in (order, words)
}


@dataclass
class Settings:
    on_from_start: bool = False
    unit: str | None = None
    zone: dt.tzinfo | None = None
    date_order: str | None = None
    priority_order: str | None = None
    hidden_rows: str | None = None
    skip_missing_predecessors: bool = False
    use_longest_setup: bool = False
    use_group_alternatives: bool = False  # for the steps of a machine log
    power_limit: float = math.inf
    power_limit_unit: str = ""  # w, kw or mw; "" for the unit of the machines' power
    locations: dict[str, tuple[Table, int]] = field(default_factory=dict)  # table and row, by setting name


def read_settings(tables: list[Table]) -> Settings:
    """Parse the keyword settings. `start` and `horizon` are only located here; `convert_times` parses them."""
    settings = Settings()
    names_by_spelling = {fold_name(name): name for name in _SETTING_NAMES}
    seen_values = dict[str, str]()
    for table in tables:
        for row, (word, value) in enumerate(
            zip(table.read_texts("setting", True), table.read_texts("value"), strict=True)
        ):
            if not value or not word:
                continue
            stem, unit = split_header(word)
            if stem == fold_name("power_limit") and unit:
                word, value = stem, f"{value} {unit}"
            if not (name := names_by_spelling.get(fold_name(word))):
                table.add_error(row, "setting", f"is unknown; use {', '.join(_SETTING_NAMES)}")
            elif seen_values.setdefault(name, value.casefold()) != value.casefold():
                table.add_error(row, "value", "contradicts an earlier row")
            else:
                settings.locations[name] = table, row
                try:
                    _apply_setting(settings, name, value, table, row)
                except ValueError as error:
                    table.add_error(row, "value", str(error))
    return settings


def _parse_keyword(value: str, *keywords: str) -> str:
    if value.casefold() not in keywords:
        raise ValueError(f"is unknown; use {' or '.join(keywords)}")
    return value.casefold()


def _parse_power_limit(value: str, table: Table, row: int) -> tuple[float, str]:
    unit = match[0] if (match := _POWER_UNIT.search(value)) else ""
    cell = table.get_cells("value")[row]
    # A numeric cell such as 1.125 is unambiguous, but its text is not.
    limit = table.parse_number(cell if isinstance(cell, float) else value.removesuffix(unit).strip())
    if not limit > 0:
        raise ValueError("must be above 0")
    return limit, unit.casefold()


def _apply_setting(settings: Settings, name: str, value: str, table: Table, row: int) -> None:
    if name == "power_limit":
        settings.power_limit, settings.power_limit_unit = _parse_power_limit(value, table, row)
    elif name == "missing_predecessors":
        settings.skip_missing_predecessors = _parse_keyword(value, "error", "skip") == "skip"
    elif name == "combine_setups":
        settings.use_longest_setup = _parse_keyword(value, "sum", "max") == "max"
    elif name == "log_alternatives":
        settings.use_group_alternatives = _parse_keyword(value, "none", "group") == "group"
    elif name == "power_on":
        settings.on_from_start = _parse_keyword(value, "first", "start") == "start"
    elif name == "priority_order":
        settings.priority_order = _parse_keyword(value, "ascending", "descending")
    elif name == "hidden_rows":
        settings.hidden_rows = _parse_keyword(value, "skip", "include")
    elif name == "time_unit":
        settings.unit = get_unit_name(SECONDS_BY_UNIT.get(fold_name(value), 0.0))
        if not settings.unit:
            raise ValueError("is unknown; use seconds, minutes, hours or days")
    elif name == "date_order":
        settings.date_order = _ORDER_WORDS.get(fold_name(value))
        if not settings.date_order:
            raise ValueError("is unknown; use dmy, mdy or ymd")
    elif name == "timezone":
        zones = get_zone_names()
        if not (zone := zones.get(value.casefold().replace(" ", "_"))):
            example = find_close_match(value, zones.values(), _MIN_ZONE_SIMILARITY) or "Europe/Brussels"
            raise ValueError(f"is not a time zone; give one like {example}")
        settings.zone = zoneinfo.ZoneInfo(zone)
