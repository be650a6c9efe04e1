"""The exceptions, and validation helpers for arguments."""

import difflib
import importlib.util
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

MAX_SHOWN_ERRORS = 50
MAX_OBJECTIVES = 3

_MAX_SIMILAR_ERRORS = 10
_MAX_SHOWN_IDS = 20
_MAX_QUOTED_LENGTH = 60
_MAX_MATCHED_LENGTH = 100
_VARIABLE_PARTS = re.compile(r"'[^']*'|\d+")


class InputError(ValueError):
    """Invalid input: a file, table, argument or option that the user can correct.

    `str(error)` shows at most 50 messages, and at most 10 that differ only in their names and numbers.

    Parameters
    ----------
    *problems
        One message for each error found.

    Attributes
    ----------
    problems
        All the messages, as a tuple.
    """

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        """Limit similar messages, so that an error repeated in many rows does not hide the others."""
        lines: list[str] = []
        template_counts = Counter[str]()
        for message in self.problems:
            template = _VARIABLE_PARTS.sub("", message)
            template_counts[template] += 1
            if template_counts[template] <= _MAX_SIMILAR_ERRORS and len(lines) < MAX_SHOWN_ERRORS:
                lines.append(message)
        if hidden_count := len(self.problems) - len(lines):
            lines.append(f"... and {hidden_count:,} more")
        return "\n".join(lines)


class InfeasibleError(InputError):
    """The input is well formed, but no plan was found that satisfies its constraints."""


class UnconfirmedProgressError(InputError):
    """The tables list jobs that the earlier plan had finished, and do not state their progress.

    Raised by `replan` unless `still_listed` is given.

    Parameters
    ----------
    jobs
        The names of those jobs.

    Attributes
    ----------
    jobs
        The same names, as a tuple.
    problems
        A message that lists the jobs, and one that says how to resolve the error.
    """

    def __init__(self, jobs: Iterable[str]) -> None:
        self.jobs = tuple(jobs)
        names = ", ".join(map(quote_value, self.jobs[:MAX_SHOWN_ERRORS]))
        if len(self.jobs) > MAX_SHOWN_ERRORS:
            names += f" and {len(self.jobs) - MAX_SHOWN_ERRORS:,} more"
        super().__init__(
            f"the earlier plan had finished these orders by now, but they are still listed: {names}",
            "the tables do not show whether they were refreshed: pass --still-listed open to plan these orders again, "
            "or --still-listed finished to leave them out (in Python, still_listed), or fill in the column done",
        )

    def __reduce__(self) -> tuple[type, tuple[tuple[str, ...]]]:
        return type(self), (self.jobs,)


class Stop(Exception):
    """Raise this in a `progress` callback to end the run as Ctrl-C would.

    The run catches it and returns the results found so far.
    """


def quote_value(value: object) -> str:
    """Return `value` quoted for a message, with control characters escaped and long text truncated."""
    text = str(value)
    return repr(text if len(text) <= _MAX_QUOTED_LENGTH else text[: _MAX_QUOTED_LENGTH - len("...")] + "...")


def find_close_match(text: str, known_names: Iterable[str], cutoff: float = 0.75) -> str | None:
    """Return the known name most similar to `text`, or None if no similarity ratio reaches `cutoff`."""
    by_casefold = {name.casefold(): name for name in known_names}
    matches = difflib.get_close_matches(text.casefold()[:_MAX_MATCHED_LENGTH], by_casefold, n=1, cutoff=cutoff)
    return by_casefold[matches[0]] if matches else None


def resolve_name(kind: str, text: str, known_names: Collection[str]) -> str:
    """Return the known name that equals `text`, ignoring case. `kind` labels it in the error message."""
    for name in known_names:
        if name.casefold() == text.strip().casefold():
            return name
    raise InputError(f"unknown {kind} {quote_value(text)}; choose from {', '.join(known_names)}")


def select_entry[Entry](entries: Mapping[str, Entry], name: str | None, error_message: str) -> Entry:
    """Return `entries[name]`, or the only entry if `name` is None. The error lists the ids after `error_message`."""
    if name is None and len(entries) == 1:
        return next(iter(entries.values()))
    if name is None or name not in entries:
        raise InputError(f"{error_message}: {', '.join(map(quote_value, list(entries)[:_MAX_SHOWN_IDS]))}")
    return entries[name]


def resolve_objectives(objectives: str | Sequence[str], known_names: Collection[str]) -> tuple[str, ...]:
    """Return the canonical names of `objectives`, a sequence or a comma-separated string."""
    spellings = objectives.split(",") if isinstance(objectives, str) else objectives
    names = tuple(resolve_name("objective", spelling, known_names) for spelling in spellings)
    if not 1 <= len(names) <= MAX_OBJECTIVES or len(set(names)) < len(names):
        raise InputError(f"give one to three different objectives, not {quote_value(','.join(names))}")
    return names


def require_range(name: str, value: float | None, low: float, high: float = 1e15) -> None:
    """Raise InputError unless `low <= value <= high`. None, for an omitted option, is accepted."""
    if value is not None and not low <= value <= high:
        limit = f"at most {high:g}" if value > high else f"at least {low:g}"
        raise InputError(f"{name} must be {limit}, not {value}")


def require_extra(extra: str, *modules: str) -> None:
    """Raise InputError unless all `modules` of the optional dependency group `extra` are installed."""
    if not all(map(importlib.util.find_spec, modules)):
        raise InputError(
            f"this feature needs the extra {extra}: in paretoshop's source directory, run pip install '.[{extra}]'"
        )
