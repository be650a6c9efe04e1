"""Parses lists and ranges of weekdays."""

import functools
import re

from paretoshop.model.calendar import EVERY_DAY

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

GERMAN_DAY_NAMES = ("Montag", "Dienstag", "Mittwoch", "Donnerstag", "Freitag", "Samstag", "Sonntag")
_DAY_INDICES = {
    name.casefold()[:length]: day
    for names in (DAY_NAMES, GERMAN_DAY_NAMES)
    for day, name in enumerate(names)
    for length in range(2, len(name) + 1)
}
_DAY_SETS = dict.fromkeys(("", "all", "daily", "everyday"), EVERY_DAY)
_DAY_SETS |= {"weekdays": EVERY_DAY[:5], "workdays": EVERY_DAY[:5], "weekend": (5, 6), "weekends": (5, 6)}


@functools.lru_cache(maxsize=1000)
def parse_days(text: str) -> tuple[int, ...]:
    """Return the days in text like `Mon-Fri` or `Sat, Sun`, where Monday is 0. Raises ValueError."""
    text = re.sub(r"\s*([-–—]|\bto\b|\bthrough\b)\s*", "-", text.casefold()[:200].replace(".", ""))
    if (day_set := _DAY_SETS.get(text.replace(" ", ""))) is not None:
        return day_set
    days = set[int]()
    for part in re.split(r"(?:[\s,;|/+&]|\band\b)+", text):
        bounds = [_DAY_INDICES.get(name, -1) for name in part.split("-")]
        if len(bounds) > 2 or -1 in bounds:
            raise ValueError("is not days of the week, like Mon-Fri or Sat, Sun")
        days.update((bounds[0] + offset) % 7 for offset in range((bounds[-1] - bounds[0]) % 7 + 1))
    return tuple(sorted(days))
