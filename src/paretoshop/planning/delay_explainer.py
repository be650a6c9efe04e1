"""Names the operation at which a job lost the most time, and what it waited for there."""

import bisect
from collections.abc import Sequence
from typing import Any

import numpy as np

from paretoshop.model.shop_index import get_shop_index
from paretoshop.planning.activity_rows import MAINTENANCE
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.job_timeline import NO_INDEX, get_operation_mask
from paretoshop.planning.plan_profiles import PlanProfiles
from paretoshop.planning.shortages import ShortageFinder
from paretoshop.planning.time_losses import LOSS_KINDS
from paretoshop.runtime.arrays import compute_offsets

_MAX_NAMED_JOBS = 2
_MIN_REPORTED_SHARE = 0.25  # of the time that the operation lost; smaller causes are omitted, except shortages


def _join_items(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def _view_scalars(array: np.ndarray) -> Sequence[Any]:
    """Return a view with Python scalars as items. Indexing it is many times faster than reading a record's field."""
    return np.ascontiguousarray(array).data


class DelayExplainer:
    """After a pass over the plan, each job takes a few binary searches."""

    def __init__(self, profiles: PlanProfiles, state: InitialState) -> None:
        self._shop = shop = profiles.shop
        self._rows = rows = profiles.rows
        self._state = state
        self._timeline = timeline = profiles.timeline
        self._tolerance = profiles.time_tolerance
        losses = profiles.time_losses
        self._losses = {name: _view_scalars(losses[name]) for name in losses.dtype.names or ()}
        self._total_losses = _view_scalars(np.sum([losses[kind] for kind in LOSS_KINDS], axis=0))
        self._shortages = ShortageFinder(profiles)
        self._machines, self._operations, self._starts, self._ends = (
            _view_scalars(rows[name]) for name in ("machine", "operation", "start", "end")
        )
        self._first_operations = _view_scalars(shop.routes.first_operation)
        self._operation_rows = _view_scalars(timeline.row)
        self._first_rows = np.searchsorted(rows["machine"], np.arange(len(shop.machines))).tolist()
        is_operation = get_operation_mask(rows)
        self._operation_jobs = _view_scalars(rows["job"][is_operation])
        # Counts of the rows before each index.
        self._operation_counts = _view_scalars(compute_offsets(is_operation))
        self._maintenance_counts = _view_scalars(compute_offsets(rows["job"] == MAINTENANCE))
        setup_rows = np.full(len(timeline.row) + 1, NO_INDEX)  # the last element is for a setup without an operation
        setup_rows[rows["operation"][rows["is_setup"]]] = np.flatnonzero(rows["is_setup"])
        self._setup_rows = _view_scalars(setup_rows)

    def explain_job(self, job_index: int) -> tuple[int, str]:
        """Return the index of a machine, and a phrase on the delay there. The job must have a row."""
        row_indices = self._list_rows(job_index)
        row_index = max(row_indices, key=self._total_losses.__getitem__)
        is_routed = len(self._get_operations(job_index)) > 1
        if self._total_losses[row_index] > self._tolerance:
            delay = self._describe_losses(row_index, LOSS_KINDS)
        elif self._is_blocked(job_index):  # only while its first machine is closed
            row_index = row_indices[0]
            delay = self._describe_predecessor(job_index)
        elif is_routed and (operation := self._find_earlier_wait(job_index)) is not None:
            ready_time, start = self._timeline.ready_time[operation], self._timeline.start[operation]
            delay = f"waited from {self._format_time(ready_time)} until {self._format_time(start)}"
            return int(self._timeline.machine[operation]), f"{self._name_step(operation)}: {delay}"
        else:
            rows = self._rows[row_indices]
            lead_times = self._shop.routes.remaining[rows["mode"]] + self._timeline.wait[rows["operation"]]
            row_index = row_indices[lead_times.argmax()]
            delay = "its longest step, with no waiting" if is_routed else ""
        if is_routed:
            delay = f"{self._name_step(self._operations[row_index])}: {delay}"
        return self._machines[row_index], delay

    def _find_earlier_wait(self, job_index: int) -> int | None:
        """Return the operation that waited longest before the time of re-planning, if any did."""
        timeline = self._timeline
        operations = np.array(self._get_operations(job_index))
        waits = np.minimum(timeline.start[operations], self._state.now or 0.0) - timeline.ready_time[operations].clip(0)
        waits[(timeline.machine[operations] == NO_INDEX) | np.isinf(timeline.ready_time[operations])] = 0.0
        return int(operations[waits.argmax()]) if waits.max() > self._tolerance else None

    def _get_operations(self, job_index: int) -> range:
        return range(self._first_operations[job_index], self._first_operations[job_index + 1])

    def _list_rows(self, job_index: int) -> list[int]:
        operations = self._get_operations(job_index)
        return [index for index in self._operation_rows[operations.start : operations.stop] if index != NO_INDEX]

    def _name_step(self, operation: int) -> str:
        step = self._shop.routes.operation_number[operation]
        return f"step {step:.12g} on {self._shop.machines[self._timeline.machine[operation]].name}"

    def _is_blocked(self, job_index: int) -> bool:
        """Whether a predecessor is complete only after the start of the plan."""
        predecessor = self._timeline.critical_predecessor[job_index]
        return predecessor != NO_INDEX and self._timeline.completion[predecessor] > (self._state.now or 0.0)

    def _describe_losses(self, row_index: int, considered_kinds: Sequence[str]) -> str:
        """Return a clause for each major cause, by decreasing loss."""
        loss = {kind: self._losses[kind][row_index] for kind in considered_kinds}
        shortage = self._describe_shortage(row_index)
        min_loss = _MIN_REPORTED_SHARE * sum(loss.values())
        kinds = sorted(considered_kinds, key=loss.__getitem__, reverse=True)
        if shortage and not self._list_activities_ahead(row_index):
            kinds.remove("queue")  # it consists of the row's own setup
        clauses = []
        for kind in kinds:
            if kind == "idle" and shortage:
                clauses.append(shortage)
            elif loss[kind] >= min_loss or kind == kinds[0]:
                clauses.append(self._describe_loss(kind, row_index))
        return "; ".join(filter(None, clauses))

    def _describe_loss(self, kind: str, row_index: int) -> str:
        match kind:
            case "predecessor":
                return self._describe_predecessor(self._rows["job"][row_index])
            case "queue":
                return self._describe_queue(row_index)
            case "idle":
                return self._describe_idle_time(row_index)
            case "downtime":
                return f"the machine is down until {self._format_time(self._losses['last_downtime_end'][row_index])}"
            case _:
                resources = [self._shop.plant.resources[index] for index in self._shortages.get_amounts(row_index)]
                names = [resource.name for resource in resources if resource.has_working_hours]
                return f"pauses outside the working hours of {_join_items(names)}"

    def _format_time(self, time: float) -> str:
        return self._shop.clock.format_time(float(time))

    def _describe_predecessor(self, job_index: int) -> str:
        predecessor = self._timeline.critical_predecessor[job_index]
        completion = self._format_time(self._timeline.completion[predecessor])
        text = f"waits for order {self._shop.jobs.names[predecessor]}, until {completion}"
        # The predecessor's own predecessors are left out, so that a long chain does not make a long text.
        row_indices = self._list_rows(predecessor)
        losses = {index: self._total_losses[index] - self._losses["predecessor"][index] for index in row_indices}
        if max(losses.values(), default=0.0) <= self._tolerance:
            return text
        row_index = max(losses, key=losses.__getitem__)
        delay = self._describe_losses(row_index, [kind for kind in LOSS_KINDS if kind != "predecessor"])
        return f"{text} (at its {self._name_step(self._operations[row_index])}: {delay})"

    def _list_activities_ahead(self, row_index: int) -> str:
        """Name the jobs and count the services that the machine runs between the row's arrival and its start."""
        arrival = self._losses["waiting_start"][row_index] + self._tolerance
        first_row = bisect.bisect_left(self._ends, arrival, self._first_rows[self._machines[row_index]], row_index)
        jobs = self._operation_jobs[self._operation_counts[first_row] : self._operation_counts[row_index]]
        items = [self._shop.jobs.names[job_index] for job_index in reversed(jobs[-_MAX_NAMED_JOBS:])]
        if len(jobs) > _MAX_NAMED_JOBS:
            items.append(f"{len(jobs) - _MAX_NAMED_JOBS} more")
        if maintenance_count := self._maintenance_counts[row_index] - self._maintenance_counts[first_row]:
            items.append("a service" if maintenance_count == 1 else f"{maintenance_count} services")
        return _join_items(items)

    def _describe_queue(self, row_index: int) -> str:
        if not (activities := self._list_activities_ahead(row_index)):
            return f"waits for its setup, until {self._format_time(self._starts[row_index])}"
        was_idle = self._losses["idle"][row_index] > self._tolerance
        return f"{'runs after' if was_idle else 'queued behind'} {activities}"

    def _describe_idle_time(self, row_index: int) -> str:
        """Return why the machine is idle although the row has arrived, and no resource is short."""
        routes = self._shop.routes
        operation = self._operations[row_index]
        start = self._starts[row_index]
        idle_end = self._losses["last_idle_end"][row_index]
        state = self._state
        if self._is_pinned(operation):
            return f"pinned to start {self._format_time(start)}"
        if idle_end <= state.frozen_until + self._tolerance:
            return f"the plan is frozen until {self._format_time(state.frozen_until)}"
        is_splittable = routes.is_splittable is None or routes.is_splittable[self._rows["mode"][row_index]]
        if not is_splittable and self._crosses_break(row_index):
            return f"may not pause, so it waits for a long enough open period, until {self._format_time(start)}"
        if self._list_activities_ahead(row_index):
            return f"the plan leaves the machine idle while it waits, last until {self._format_time(idle_end)}"
        return f"nothing is ahead of it, but the plan holds it until {self._format_time(start)}"

    def _is_pinned(self, operation: int) -> bool:
        """A plan that was read from a file has the pins of the tables only."""
        if len(self._state.pinned_start):
            return not np.isnan(self._state.pinned_start[operation])
        status = self._shop.routes.status
        return status is not None and not np.isnan(status["pinned_start"][operation])

    def _crosses_break(self, row_index: int) -> bool:
        """Whether the row would pause if it started at the end of the last idle interval, or just before."""
        row = self._rows[row_index]
        calendar = get_shop_index(self._shop, []).get_work_calendar(int(row["machine"]), row["resources"].tolist())
        time = self._losses["last_idle_end"][row_index] - self._tolerance
        return calendar.find_period_end(time) < time + self._shop.routes.remaining[row["mode"]]

    def _describe_shortage(self, row_index: int) -> str:
        """Test the last instants at which the machine could have started the row, or its setup, and did not."""
        if not self._shortages.has_limits or self._losses["idle"][row_index] <= self._tolerance:
            return ""
        start = self._starts[row_index]
        probes: list[tuple[int, float, int | None]] = [(row_index, self._losses["last_idle_end"][row_index], None)]
        if (setup_index := self._setup_rows[self._operations[row_index]]) != NO_INDEX:
            if self._ends[setup_index] >= start - self._tolerance:
                probes.append((row_index, start, setup_index))
            probes.append((setup_index, self._losses["last_idle_end"][setup_index], None))
        for probed_index, time, own_setup_index in probes:
            if time - self._tolerance <= self._losses["waiting_start"][row_index]:
                continue
            if shortage := self._shortages.describe_shortage(probed_index, time - self._tolerance, own_setup_index):
                subject = "waits" if probed_index == row_index else "its setup waits"
                return f"{subject} for {shortage}, until {self._format_time(time)}"
        return ""
