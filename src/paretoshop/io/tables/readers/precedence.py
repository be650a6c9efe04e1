"""Reads which jobs start after which others."""

import graphlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.io.tables.name_index import NameIndex
from paretoshop.io.tables.table import Table
from paretoshop.model.name_lists import split_names
from paretoshop.model.shop import Routes
from paretoshop.runtime.arrays import Ints

_MAX_CYCLE_NAMES_LISTED = 8
_LINK_COLUMNS = ("after", "before")


class _Link(NamedTuple):
    """A cell's reference from the job of its row to the job `other_name`."""

    table: Table
    row: int
    column: str  # after or before
    job_name: str
    other_name: str


def _iterate_links(tables: list[Table], job_indices: NameIndex) -> Iterator[_Link]:
    for table in tables:
        for column in filter(table.has_column, _LINK_COLUMNS):
            for row, (job, text) in enumerate(zip(table.read_texts("job"), table.read_texts(column), strict=True)):
                for _, name in split_names(text, "|,;", lambda name: job_indices.get(name) is not None):
                    if name and (name != "-" or job_indices.get(name) is not None):
                        yield _Link(table, row, column, job, name)


def find_successors(tables: list[Table], job_names: set[str]) -> set[str]:
    """Return the jobs that come after any of `job_names`, directly or through other jobs."""
    names = NameIndex({name: name for table in tables for name in table.read_texts("job")})
    direct_successors: dict[str, list[str]] = {}
    for link in _iterate_links(tables, names):
        pair = (names.get(link.other_name), link.job_name)
        predecessor, successor = pair if link.column == "after" else pair[::-1]
        direct_successors.setdefault(predecessor, []).append(successor)
    successors: set[str] = set()
    pending_names = list(job_names)
    while pending_names:
        new_names = set(direct_successors.pop(pending_names.pop(), ())) - {None}
        successors |= new_names
        pending_names += new_names
    return successors


def read_precedence(tables: list[Table], job_names: Sequence[str], skip_missing: bool) -> Ints | None:
    """Return the rows of `Jobs.precedence`. With `skip_missing`, a link to a job that is absent is dropped."""
    if not any(table.has_column(column) for table in tables for column in _LINK_COLUMNS):
        return None
    job_indices = NameIndex({name: index for index, name in enumerate(job_names)})
    links: dict[tuple[int, int], _Link] = {}
    for link in _iterate_links(tables, job_indices):
        job, other_job = job_indices.get(link.job_name), job_indices.get(link.other_name)
        if other_job is None:
            if not skip_missing:
                reason = (
                    f"names {quote_value(link.other_name)}, which is not among the jobs to plan. If such jobs are "
                    "finished or no longer needed, pass --map missing_predecessors=skip"
                )
                link.table.add_error(link.row, link.column, reason)
        elif other_job == job:
            link.table.add_error(link.row, link.column, "names the job itself, which is a cycle")
        elif job is not None:
            links.setdefault((other_job, job) if link.column == "after" else (job, other_job), link)
    _report_cycle(links, job_names)
    return np.array(sorted(links), np.int64) if links else None


def select_pending_links(precedence: Ints | None, routes: Routes) -> Ints | None:
    """Drop the links from unfinished jobs to jobs whose first step is done, which no plan could satisfy."""
    if precedence is None:
        return None
    is_done = routes.done == 1
    predecessors, successors = precedence.T
    is_violated = is_done[routes.first_operation[successors]] & ~is_done[routes.first_operation[predecessors + 1] - 1]
    return None if is_violated.all() else precedence[~is_violated]


def _report_cycle(links: dict[tuple[int, int], _Link], job_names: Sequence[str]) -> None:
    sorter = graphlib.TopologicalSorter[int]()
    for predecessor, successor in links:
        sorter.add(successor, predecessor)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]  # each job is after the next one
        names = [quote_value(job_names[job]) for job in cycle[:_MAX_CYCLE_NAMES_LISTED]]
        suffix = " after ..." if len(cycle) > len(names) else ""
        link = links[cycle[1], cycle[0]]
        link.table.add_error(link.row, link.column, f"is part of a cycle: {' after '.join(names)}{suffix}")
