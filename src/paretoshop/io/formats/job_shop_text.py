"""Parses the text formats of job shop benchmarks: classic (OR-Library, JSPLIB), Taillard, and flexible (Brandimarte).

Each has a size line that starts with the numbers of jobs and machines, followed by lines of numbers.
"""

import io
import itertools
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from paretoshop.errors import InputError, quote_value
from paretoshop.io.parsers.numbers import MAX_MAGNITUDE
from paretoshop.model.shop import MAX_MACHINES

FLEXIBLE_SUFFIXES = (".fjs", ".fjsp")
CLASSIC_SUFFIXES = (".jsp", ".jss", ".jssp")

_MAX_PREAMBLE_LINES = 200
_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]*)?")
_SIZE_LINE = re.compile(r"[0-9]{1,9}\s+[0-9]{1,9}(\s+[0-9]+([.,][0-9]*)?)*")
_DATA_LINE = re.compile(r"-?[0-9][^,;|]*|times\s*:?", re.IGNORECASE)
_TAILLARD_LABELS = ("times", "machines")
_END_OF_JOB = ["-1", "-1"]  # ends a classic job that does not have one operation for each machine

type _Route = list[dict[int, float]]  # for each operation, the duration by machine number


class _Line(NamedTuple):
    number: int
    text: str


class _Layout(NamedTuple):
    name: str
    parse_job: Callable[[list[str], int], _Route]
    machine_bases: tuple[int, int]  # the possible numbers of the first machine, the standard one first


class _ParseResult(NamedTuple):
    routes: list[_Route]
    machine_base: int
    errors: list[str]


def parse_job_shop(text: str, label: str, suffix: str) -> dict[str, list[tuple[Any, ...]]] | None:
    """Return the rows of each table, header first, or None if neither `suffix` nor `text` indicates a job shop."""
    stripped_lines = (line.strip(" \t\n\x1a") for line in io.StringIO(text, newline=None))
    lines = (_Line(number, line) for number, line in enumerate(stripped_lines, 1) if line)
    is_declared = suffix in FLEXIBLE_SUFFIXES + CLASSIC_SUFFIXES
    preamble = []
    for size_line in itertools.islice(lines, _MAX_PREAMBLE_LINES):
        if _SIZE_LINE.fullmatch(_strip_comment(size_line.text)):
            break
        preamble.append(size_line)
    else:
        if is_declared:
            raise InputError(f"{label}: found no line with the numbers of jobs and machines, such as '10 6'")
        return None
    body = [_Line(line.number, content) for line in lines if (content := _strip_comment(line.text))]
    if not is_declared and _is_delimited_table(preamble, size_line, body):
        return None
    job_count, machine_count, *extra_values = _strip_comment(size_line.text).split()
    try:
        if int(job_count) < 1 or not 1 <= int(machine_count) <= MAX_MACHINES:
            raise InputError(
                f"line {size_line.number}: expected at least 1 job and 1 to {MAX_MACHINES:,} machines, "
                f"not {job_count} and {machine_count}"
            )
        result = _parse_body(body, size_line, int(job_count), int(machine_count), suffix, len(extra_values) == 1)
    except InputError as error:
        raise InputError(*(f"{label}, {problem}" for problem in error.problems)) from None
    return _build_tables(result, int(machine_count))


def _strip_comment(text: str) -> str:
    """Remove a `#` comment, or the rule of plus signs that encloses an OR-Library instance."""
    return "" if text.startswith("+++") else text.partition("#")[0].strip()


def _is_delimited_table(preamble: list[_Line], size_line: _Line, body: list[_Line]) -> bool:
    """Return whether `size_line` is instead a row of a tab-separated table, or a title above a CSV header."""
    if "\t" in size_line.text and any(
        "\t" in line.text and not line.text.startswith(("# ", "#+")) for line in preamble
    ):
        return True
    return bool(body) and not _DATA_LINE.fullmatch(body[0].text)


def _parse_body(
    body: list[_Line], size_line: _Line, job_count: int, machine_count: int, suffix: str, has_mean_mode_count: bool
) -> _ParseResult:
    """Parse `body` in the only layout that fits it. Otherwise raise the errors of the layout that fits best."""
    if suffix not in FLEXIBLE_SUFFIXES and _has_taillard_layout(body, job_count, machine_count):
        results = {_CLASSIC: _parse_taillard(body, size_line, job_count, machine_count)}
    else:
        _require_line_count(body, size_line, job_count, "one line for each job")
        layouts = [_FLEXIBLE, _CLASSIC] if has_mean_mode_count else [_CLASSIC, _FLEXIBLE]
        if suffix in FLEXIBLE_SUFFIXES + CLASSIC_SUFFIXES:
            layouts = [_FLEXIBLE if suffix in FLEXIBLE_SUFFIXES else _CLASSIC]
        results = {layout: _parse_jobs(body, layout, machine_count) for layout in layouts}
    if sum(not result.errors for result in results.values()) > 1 and not has_mean_mode_count:
        raise InputError(
            f"line {size_line.number}: the jobs are valid both as a classic and as a flexible job shop; "
            f"end the file name with {CLASSIC_SUFFIXES[0]} for classic or with {FLEXIBLE_SUFFIXES[0]} for flexible"
        )
    layout, result = min(results.items(), key=lambda entry: len(entry[1].errors))
    if result.errors:
        raise InputError(*(f"{error} (read as a {layout.name} job shop)" for error in result.errors))
    return result


def _require_line_count(body: list[_Line], size_line: _Line, line_count: int, description: str) -> None:
    if len(body) < line_count:
        raise InputError(
            f"line {size_line.number}: expected {line_count:,} more lines, {description}, but found {len(body):,}"
        )
    if len(body) > line_count:
        raise InputError(
            f"line {body[line_count].number}: {quote_value(body[line_count].text)} is beyond the {line_count:,} lines "
            f"that line {size_line.number} declares; a file must hold one instance, with {description}"
        )


def _is_taillard_label(line: _Line, label: str) -> bool:
    return line.text.rstrip(": ").casefold() == label


def _has_taillard_layout(body: list[_Line], job_count: int, machine_count: int) -> bool:
    if body and _is_taillard_label(body[0], _TAILLARD_LABELS[0]):
        return True
    return len(body) > job_count and sum(len(line.text.split()) == machine_count for line in body) > job_count


def _parse_taillard(body: list[_Line], size_line: _Line, job_count: int, machine_count: int) -> _ParseResult:
    """Parse a matrix of durations followed by a matrix of machine numbers, each with an optional label."""
    label_by_index = dict(zip((0, job_count + 1), _TAILLARD_LABELS, strict=True))
    rows = [line for index, line in enumerate(body) if not _is_taillard_label(line, label_by_index.get(index, "?"))]
    _require_line_count(rows, size_line, 2 * job_count, "one of times and one of machines for each job")
    errors = list[str]()

    def parse_row[Value](line: _Line, parse_token: Callable[[str], Value]) -> list[Value]:
        try:
            if len(tokens := line.text.split()) != machine_count:
                raise ValueError(f"expected {machine_count} numbers, one for each machine, but found {len(tokens)}")
            return list(map(parse_token, tokens))
        except ValueError as error:
            errors.append(f"line {line.number}: {error}")
            return []

    durations = [parse_row(line, _parse_duration) for line in rows[:job_count]]
    machines = [parse_row(line, _parse_machine) for line in rows[job_count:]]
    routes = [
        [{machine: duration} for machine, duration in zip(*job_rows, strict=False)]
        for job_rows in zip(machines, durations, strict=True)
    ]
    machine_base, range_errors = _infer_machine_base(rows[job_count:], routes, (1, 0), machine_count)
    return _ParseResult(routes, machine_base, errors + range_errors)


def _parse_jobs(body: list[_Line], layout: _Layout, machine_count: int) -> _ParseResult:
    routes = list[_Route]()
    errors = []
    for line in body:
        try:
            routes.append(layout.parse_job(line.text.split(), machine_count))
        except ValueError as error:
            routes.append([])
            errors.append(f"line {line.number}: {error}")
    machine_base, range_errors = _infer_machine_base(body, routes, layout.machine_bases, machine_count)
    return _ParseResult(routes, machine_base, errors + range_errors)


def _infer_machine_base(
    lines: list[_Line], routes: list[_Route], machine_bases: tuple[int, int], machine_count: int
) -> tuple[int, list[str]]:
    """Return the one of `machine_bases` that leaves the fewest lines out of range, and an error for each of those."""

    def list_errors(base: int) -> list[str]:
        errors = []
        for line, route in zip(lines, routes, strict=True):
            machines = [machine for modes in route for machine in modes if not base <= machine < base + machine_count]
            if machines:
                errors.append(
                    f"line {line.number}: machine {machines[0]} is not between {base} and {base + machine_count - 1}"
                )
        return errors

    return min(((base, list_errors(base)) for base in machine_bases), key=lambda entry: len(entry[1]))


def _parse_integer(token: str, name: str, minimum: int) -> int:
    if not _NUMBER.fullmatch(token) or not float(token).is_integer() or float(token) < minimum:
        raise ValueError(f"{name} {quote_value(token)} is not an integer of at least {minimum}")
    return int(float(token))


def _parse_machine(token: str) -> int:
    return _parse_integer(token, "machine", 0)


def _parse_duration(token: str) -> float:
    if not _NUMBER.fullmatch(token) or not 0 <= float(token) <= MAX_MAGNITUDE:
        raise ValueError(f"time {quote_value(token)} is not a number between 0 and {MAX_MAGNITUDE:g}")
    return float(token)


def _parse_pairs(tokens: list[str]) -> Iterable[tuple[int, float]]:
    return zip(map(_parse_machine, tokens[::2]), map(_parse_duration, tokens[1::2]), strict=True)


def _parse_classic_job(tokens: list[str], machine_count: int) -> _Route:
    """Parse a pair of machine and duration for each operation."""
    if tokens[-2:] == _END_OF_JOB and len(tokens) > 2 and len(tokens) % 2 == 0:
        tokens = tokens[:-2]
    elif len(tokens) != 2 * machine_count:
        raise ValueError(
            f"expected {2 * machine_count} numbers, a machine and a time for each of {machine_count} steps, "
            f"but found {len(tokens)}"
        )
    return [{machine: duration} for machine, duration in _parse_pairs(tokens)]


def _parse_flexible_job(tokens: list[str], machine_count: int) -> _Route:
    """Parse the operation count, and for each operation its mode count and a pair of machine and duration per mode."""
    operation_count = _parse_integer(tokens[0], "the step count", 1)
    route: _Route = []
    index = 1
    for step in range(1, operation_count + 1):
        mode_count = _parse_integer(tokens[index], "the machine count", 1) if index < len(tokens) else 1
        start, index = index + 1, index + 1 + 2 * mode_count
        if index > len(tokens):
            raise ValueError(f"the line ends before step {step} of {operation_count} is complete")
        modes = dict[int, float]()
        for machine, duration in _parse_pairs(tokens[start:index]):
            if modes.setdefault(machine, duration) != duration:
                raise ValueError(f"step {step} lists machine {machine} with two different times")
        route.append(modes)
    if index < len(tokens):
        raise ValueError(f"{quote_value(' '.join(tokens[index:]))} follows the last of {operation_count} steps")
    return route


_CLASSIC = _Layout("classic", _parse_classic_job, (0, 1))
_FLEXIBLE = _Layout("flexible", _parse_flexible_job, (1, 0))


def _build_tables(result: _ParseResult, machine_count: int) -> dict[str, list[tuple[Any, ...]]]:
    machine_names = [f"M{index + 1}" for index in range(machine_count)]
    routes = {f"J{index + 1}": route for index, route in enumerate(result.routes)}
    operation_rows = (
        (job, step, machine_names[machine - result.machine_base], duration)
        for job, route in routes.items()
        for step, modes in enumerate(route, 1)
        for machine, duration in modes.items()
    )
    return {
        "machines": [("machine",), *zip(machine_names, strict=True)],
        "jobs": [("job",), *zip(routes, strict=True)],
        "operations": [("job", "step", "machine", "time"), *operation_rows],
    }
