"""Waits, precedence between jobs, unsplittable operations, started jobs and families by operation.

A shop without these passes None as `constraints`. It is a separate argument, so that Numba prunes their branches.
"""

from typing import NamedTuple

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.model.unknown_waits import compute_job_waits
from paretoshop.runtime.arrays import Floats, Ints, Records, compute_offsets, create_records, define_record_type
from paretoshop.runtime.jit import inline, signed, unsigned
from paretoshop.simulation.scope import find_unsplittable_modes

_MODE = define_record_type(wait="f8", is_unsplittable="?")
# `is_started` means that earlier operations are reported done, on unknown machines. `ready_time` is the end of the
# wait after the last of those.
_JOB = define_record_type(
    ready_time="f8", predecessor_count="u4", first_successor="u4", successor_count="u4", is_started="?"
)


class RouteConstraints(NamedTuple):
    modes: Records  # parallel to `Instance.modes`
    jobs: Records  # parallel to `Instance.jobs`
    successors: Ints  # indices into `Instance.jobs`, grouped by predecessor


def create_route_constraints(shop: Shop, job_order: Ints) -> RouteConstraints | None:
    """`job_order` has the shop's index of each simulated job. Return None if `shop` has no such constraint."""
    routes = shop.routes
    is_started = ~routes.is_open[routes.first_operation[job_order]]
    is_unsplittable = find_unsplittable_modes(shop)
    has_features = any(column is not None for column in (routes.wait, routes.family, shop.jobs.precedence))
    if not (has_features or is_started.any() or is_unsplittable.any()):
        return None
    predecessors, successors = _list_precedence_pairs(shop, job_order, is_started)
    successor_counts = np.bincount(predecessors, minlength=len(job_order))
    return RouteConstraints(
        create_records(_MODE, len(routes.machine), wait=routes.waits, is_unsplittable=is_unsplittable),
        create_records(
            _JOB,
            len(job_order),
            ready_time=compute_job_waits(shop)[job_order],
            predecessor_count=np.bincount(successors, minlength=len(job_order)),
            first_successor=compute_offsets(successor_counts)[:-1],
            successor_count=successor_counts,
            is_started=is_started,
        ),
        successors[np.lexsort((successors, predecessors))],
    )


def _list_precedence_pairs(shop: Shop, job_order: Ints, is_started: np.ndarray) -> tuple[Ints, Ints]:
    """Return the indices into `job_order` of each unfinished predecessor and of its successor, if not yet started."""
    indices = np.full(len(shop.jobs), -1, np.int64)
    indices[job_order] = np.arange(len(job_order))
    pairs = indices[np.zeros((0, 2), int) if shop.jobs.precedence is None else shop.jobs.precedence]
    pairs = pairs[(pairs >= 0).all(axis=1)]
    pairs = pairs[~is_started[pairs[:, 1]]]
    return pairs[:, 0], pairs[:, 1]


@inline
def get_wait(constraints: RouteConstraints | None, mode: int) -> float:
    if constraints is None:
        return 0.0
    return constraints.modes[unsigned(mode)].wait


@inline
def get_transport_time(
    constraints: RouteConstraints | None, transport_times: Floats, job: int, source: int, machine: int
) -> float:
    """A started job enters the simulation from an unknown machine, so it has no transport time from the entry."""
    if constraints is None:
        return transport_times[source, machine]
    is_unknown_source = signed(source) == len(transport_times) - 1 and constraints.jobs[unsigned(job)].is_started
    return 0.0 if is_unknown_source else transport_times[source, machine]
