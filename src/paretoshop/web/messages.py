"""Rewrites the library's messages for the page, which has fields instead of options and no generated files."""

import re
import shlex

DOWNTIME_FILE = "down.json"
READ_OPTIONS_FILE = "choices.json"
START_FILE = "start.json"

_GENERATED_FILE_LABELS = {
    DOWNTIME_FILE: "Downtime and absences",
    READ_OPTIONS_FILE: "Settings and mapping",
    START_FILE: "Settings and mapping",
}
_FIELD_LABELS = {"now": "Now", "freeze": "Freeze", "spread": "Spread", "time": "Seconds"}

# An upload with the name of a generated file is in `files`.
_GENERATED_FILE = re.compile(
    rf"[\w-]*(?<!files)[/\\]({'|'.join(map(re.escape, _GENERATED_FILE_LABELS))})(?:, table \w+)?"
)
_MAP_OPTION = re.compile(r"""([Pp]ass (?:one of )?)?--map ((?:'[^']*'|"'"|[\w@%+=:./-]*\w)+)""")
_FIELD_OPTION = re.compile(rf"(?<![\w'-])--({'|'.join(_FIELD_LABELS)})\b")


def _describe_mapping(match: re.Match[str]) -> str:
    name, _, meaning = shlex.split(match[2])[0].rpartition("=")
    verb = match[1].replace("pass", "choose").replace("Pass", "Choose") if match[1] else ""
    return f"{verb}“{meaning}” for “{name.removesuffix(':')}” (under Tables)"


def remove_server_paths(text: str, root: str) -> str:
    """Reduce each path below the data directory `root` to the name that the user knows."""
    directory_pattern = re.escape(root) + r"[/\\](?:[\w.-]+[/\\])*"
    text = re.sub(directory_pattern + _GENERATED_FILE.pattern, lambda match: _GENERATED_FILE_LABELS[match[1]], text)
    return re.sub(directory_pattern, "", text)


def replace_options(text: str) -> str:
    """Name the page's fields instead of command-line options."""
    text = _MAP_OPTION.sub(_describe_mapping, text)
    return _FIELD_OPTION.sub(lambda match: f"“{_FIELD_LABELS[match[1]]}”", text)
