"""Writes api-reference.md from the NumPy-style docstrings of the public names.

Run `python docs/generate_api_reference.py` after changing one of them. tests/test_docs.py fails until then.
"""

import annotationlib
import functools
import inspect
import itertools
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import paretoshop

PAGE_PATH = Path(__file__).with_name("api-reference.md")
MAX_SIGNATURE_WIDTH = 110

# A name with a colon is `module:class`, for a class that callers receive but that `paretoshop` does not export.
NAMES_BY_SECTION = {
    "Shops": "read describe random_order_book random_routed_shop Shop Scenario model.time_axis:TimeAxis "
    "io.shop_reader:SheetDescription",
    "Planning": "plan replan PlanResult planning.results:ScoredPlan planning.moves:Move",
    "Schedules": "read_schedule read_schedules check retime Activity validation.checker:ValidationResult",
    "Analysis": "explain compare CompareResult planning.comparison_results:Effect planning.orders:Order "
    "planning.tardiness_causes:LateJob planning.capacity_loads:PeriodLoad planning.bottlenecks:Bottleneck",
    "Quotes and risk": "quote risk QuoteResult planning.quote_results:Quote planning.quote_results:DelayedJob "
    "RiskResult",
    "Dispatching rules": "simulate learn export_rules drivers SimulationResult LearnResult "
    "learning.testing:ScoredRules learning.recommendation:Gain simulation.log_comparison:LogComparison",
    "Live dispatching": "Dispatcher dispatching.events:Answer",
    "Extensions": "terminal objective selection Candidate Finished",
    "Studies": "study studies.results:StudyResult",
    "Indicators": "indicators.points_on_front indicators.zitzler indicators.average_distance "
    "indicators.hypervolume_ratio indicators.hypervolume indicators.igd indicators.igd_plus",
    "Q-tables": "train_q_table read_q_table write_q_table",
    "Output files": "write results_folder write_handout write_shop write_template write_examples",
    "Progress and exceptions": "Progress Stop InputError UnconfirmedProgressError",
}

# Documented members that only the package itself uses. For `TimeAxis`, that is all but `date`.
INTERNAL_MEMBERS = {
    "Shop": "get_mode_requirement list_coupling_features",
    "TimeAxis": "seconds_per_unit resolution energy_factor convert_wall_to_utc convert_to_wall format_iso format_time",
    "PlanResult": "list_summary_objectives",
    "ScoredPlan": "history_activities load_profiles timeline",
}

INTRODUCTION = """\
<!-- Generated from the docstrings by docs/generate_api_reference.py. Edit those, and run it again. -->
# API reference

This page lists the public names of the package `paretoshop`. [The Python guide](api.md) has examples.
A class whose name is shown without `paretoshop.` is one that you receive in a result, and need not import.

The signatures use these type aliases:

| Alias | Accepts |
|---|---|
| `PathLike` | A string or a `pathlib.Path` |
| `ShopSource` | A path, a dict of tables by name, or one table; see [`read`](#read) |
| `Schedule` | A list of [`Activity`](#activity) |
| `TimeLike` | A `datetime`, a date as text, or a number in the shop's time unit |
| `DurationLike` | A `timedelta`, text such as `"4 h"`, or a number in the shop's time unit |
| `Rules` | A pair of a routing and a sequencing rule as text, a dict of such pairs by id, or the path of a table |
| `Observer` | A function that takes a [`Progress`](#progress) |

Every class with a method `records` also has `to_frame()`, which returns those records as a pandas data frame.
It raises `InputError` if pandas is not installed."""


def render_docstring(docstring: str) -> Iterator[str]:
    """Yield Markdown blocks: the prose, then a table for parameters or attributes, and a paragraph for the rest."""
    prose, *parts = re.split(r"^(\w+)\n-{3,}\n", docstring.replace("``", "`"), flags=re.MULTILINE)
    yield prose.strip()
    for title, body in itertools.batched(parts, 2, strict=True):
        entries = [
            (name, " ".join(description.split()))
            for name, description in re.findall(r"^(\S.*)((?:\n +.*)*)", body, re.MULTILINE)
        ]
        if title in ("Parameters", "Attributes"):
            rows = [f"| `{name.replace(', ', '`, `')}` | {text.replace('|', r'\|')} |" for name, text in entries]
            yield "\n".join([f"| {title.removesuffix('s')} | Description |", "|---|---|", *rows])
        else:
            for name, text in entries:
                yield f"**{title}** `{name}`. {text}".strip()


def render_signature(name: str, function: Any) -> str:
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "self"]
    signature = signature.replace(parameters=parameters)
    if inspect.isclass(function):
        signature = signature.replace(return_annotation=inspect.Signature.empty)
    text = signature.format(max_width=MAX_SIGNATURE_WIDTH - len(name), quote_annotation_strings=False)
    return f"```python\n{name}{text}\n```"


def render_members(cls: type) -> Iterator[str]:
    """Yield a table of the members with a one-line docstring, and then a section for each of the others."""
    rows = []
    sections = []
    for name, member in vars(cls).items():
        if name.startswith("_") or name in INTERNAL_MEMBERS.get(cls.__name__, "").split():
            continue
        is_method = inspect.isfunction(member)
        if not (is_method or isinstance(member, property | functools.cached_property)) or not member.__doc__:
            continue
        docstring = inspect.cleandoc(member.__doc__)
        if "\n" in docstring:
            sections.append(f"#### {cls.__name__}.{name}")
            if is_method:
                sections.append(render_signature(name, member))
            sections += render_docstring(docstring)
        else:
            arguments = f"({', '.join(inspect.getfullargspec(member).args[1:])})" if is_method else ""
            rows.append(f"| `{name}{arguments}` | {docstring.replace('``', '`')} |")
    if rows:
        yield "\n".join(["| Property or method | Description |", "|---|---|", *rows])
    yield from sections


def render_entry(name: str) -> Iterator[str]:
    module_name, _, title = name.rpartition(":")
    if module_name:
        entry = pkgutil.resolve_name(f"paretoshop.{name}")
    else:
        entry = functools.reduce(getattr, name.split("."), paretoshop)
    docstring = inspect.cleandoc(entry.__doc__)
    yield f"### {title}"
    if inspect.isfunction(entry) or re.search(r"^Parameters$", docstring, re.MULTILINE):
        yield render_signature(f"paretoshop.{title}", entry)
    elif not module_name:
        yield f"```python\nclass paretoshop.{title}\n```"
    yield from render_docstring(docstring)
    if inspect.isclass(entry):
        yield from render_members(entry)


def render_page() -> str:
    index_rows = ["| Topic | Names |", "|---|---|"]
    blocks = []
    for section, names in NAMES_BY_SECTION.items():
        titles = [name.rpartition(":")[2] for name in names.split()]
        links = [f"[`{title}`](#{title.lower().replace('.', '')})" for title in titles]
        index_rows.append(f"| {section} | {', '.join(links)} |")
        blocks.append(f"## {section}")
        for name in names.split():
            blocks += render_entry(name)
    return "\n\n".join([INTRODUCTION, "\n".join(index_rows), *blocks]) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8", newline="\n")
