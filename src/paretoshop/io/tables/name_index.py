"""Case-insensitive lookup of job and machine names."""

import functools
from typing import Any

from paretoshop.io.tables.table import normalize_name


class NameIndex:
    """Looks up values by name. Case and spacing are ignored, unless they are all that distinguishes two names."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values

    @functools.cached_property
    def _names_by_normalized_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self._values:
            names.setdefault(normalize_name(name), []).append(name)
        return names

    def get(self, name: str) -> Any:
        if (
            name not in self._values
            and len(matches := self._names_by_normalized_name.get(normalize_name(name), [])) == 1
        ):
            name = matches[0]
        return self._values.get(name)
