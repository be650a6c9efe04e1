"""Overrides of a method's options by name."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from paretoshop.errors import InputError, quote_value, resolve_name


def override_options[Options](defaults: Options, overrides: Mapping[str, Any]) -> Options:
    """Return a copy of the dataclass `defaults` with numeric fields replaced. Values may be command-line strings.

    The field names of `defaults` are the documented option names.
    """
    default_values = vars(defaults)
    changes = {}
    for key, value in overrides.items():
        name = resolve_name("option", key.replace("-", "_"), default_values)
        value_type = type(default_values[name])
        try:
            changes[name] = value_type(str(value))
        except ValueError:
            expected = "a whole number" if value_type is int else "a number"
            raise InputError(f"{name} must be {expected}, not {quote_value(value)}") from None
    return dataclasses.replace(defaults, **changes)  # type: ignore[type-var]
