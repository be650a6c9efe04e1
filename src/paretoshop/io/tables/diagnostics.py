"""Collects input errors and warnings, so that all of them are reported together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from paretoshop.errors import InputError

MAX_NAMES_LISTED = 8


def format_name_list(names: Sequence[str]) -> str:
    return ", ".join(names[:MAX_NAMES_LISTED]) + (", ..." if len(names) > MAX_NAMES_LISTED else "")


@dataclass
class Diagnostics:
    """The errors and warnings that reading has produced so far."""

    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    root_cause_count: int = 0

    def add_root_cause(self, message: str) -> None:
        """Add an error about a whole column or sheet. These are listed first, since they explain cell errors."""
        self.errors.insert(self.root_cause_count, message)
        self.root_cause_count += 1

    def raise_errors(self) -> None:
        if self.errors:
            raise InputError(*dict.fromkeys(self.errors))
