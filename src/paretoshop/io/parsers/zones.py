"""Parses the time zones in headers and cells."""

import datetime as dt
import functools
import re
import zoneinfo

# Exports write CET for the whole year, so each abbreviation stands for a region with its clock changes.
_REGIONS = {
    "Europe/Brussels": ("cet mez", "cest mesz"),
    "Europe/Athens": ("eet", "eest"),
    "Europe/Lisbon": ("wet", "west"),
    "Europe/London": ("", "bst"),
    "America/New_York": ("est et ept", "edt"),
    "America/Chicago": ("cpt", "cdt"),
    "America/Denver": ("mpt", "mdt"),
    "America/Los_Angeles": ("pst ppt", "pdt"),
}
_REGION_BY_ABBREVIATION = {word: region for region, words in _REGIONS.items() for word in " ".join(words).split()}
_SUMMER_ABBREVIATIONS = {word for _, summer in _REGIONS.values() for word in summer.split()}
_FIXED_OFFSET = re.compile(r"(?:z|utc|gmt)?(?: ?([+-])(\d\d?)(?::?([0-5]\d))?)?")
_MAX_OFFSET_HOURS = 14

ZONE_PATTERN = "|".join((r"(?:utc|gmt)? ?[+-]\d\d?(?::?[0-5]\d)?", "z", "utc", "gmt", *_REGION_BY_ABBREVIATION))


@functools.cache
def get_zone_names() -> dict[str, str]:
    """Return the IANA names by their case-folded form."""
    return {name.casefold(): name for name in zoneinfo.available_timezones() - {"localtime"}}


def parse_zone(text: str) -> dt.tzinfo | None:
    """Return the zone for text like `CET/CEST`, `UTC+1` or `Europe/Berlin`; None if it names none."""
    text = text.casefold().replace("\u2212", "-").strip()
    if text and (offset_match := _FIXED_OFFSET.fullmatch(text)):
        sign, hours, minutes = offset_match.groups()
        offset = dt.timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
        return dt.timezone(-offset if sign == "-" else offset) if int(hours or 0) <= _MAX_OFFSET_HOURS else None
    words = re.split(r"[/ ,]+", text)
    if regions := [_REGION_BY_ABBREVIATION[word] for word in words if word in _REGION_BY_ABBREVIATION]:
        return zoneinfo.ZoneInfo(regions[0])
    if "/" in text and (name := get_zone_names().get(text.replace(" ", "_"))):
        return zoneinfo.ZoneInfo(name)
    return dt.UTC if words[-1] in ("utc", "gmt") else None


def find_utc_offset(zone_text: str, wall_time: dt.datetime) -> float:
    """Return the offset in seconds of a cell that ends in `zone_text`. In a repeated hour, CEST comes before CET."""
    zone = parse_zone(zone_text)
    offset = wall_time.replace(tzinfo=zone, fold=int(zone_text not in _SUMMER_ABBREVIATIONS)).utcoffset()
    if offset is None:
        raise ValueError(f"has an offset from UTC of more than {_MAX_OFFSET_HOURS} hours")
    return offset.total_seconds()
