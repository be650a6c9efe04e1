"""A schedule resolved against its shop: what each row refers to, and the work that the shop specifies for it."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from paretoshop.model.categorical import Categorical, find_representatives
from paretoshop.model.load_profiles import ResourceChoice
from paretoshop.model.schedule_table import ScheduleTable, tabulate_schedule
from paretoshop.model.shop import Routes, Shop
from paretoshop.model.shop_index import NO_INDEX, ShopIndex, get_covering_index
from paretoshop.model.work_calendar import WorkCalendar
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.timing.setup_times import get_setup_time


class _KeyIndex:
    """Finds integers in an array by binary search."""

    def __init__(self, keys: Ints) -> None:
        self._order = np.append(np.argsort(keys, kind="stable"), NO_INDEX)
        self._keys = np.append(keys[self._order[:-1]], [np.iinfo(np.int64).max] * 2)

    def find_keys(self, keys: Ints, is_valid: np.ndarray) -> tuple[Ints, np.ndarray]:
        """Return the first index of each of `keys` or NO_INDEX, and a mask of those that occur several times."""
        positions = np.searchsorted(self._keys, keys)
        is_found = is_valid & (self._keys[positions] == keys)
        return np.where(is_found, self._order[positions], NO_INDEX), is_found & (self._keys[positions + 1] == keys)


class _RouteIndex(NamedTuple):
    step_numbers: Floats  # distinct and ascending
    operations: _KeyIndex  # by job and index into `step_numbers`
    modes: _KeyIndex  # by operation and machine


@functools.lru_cache(maxsize=1)  # the plans of a front share their routes
def _index_routes(routes: Routes, machine_count: int) -> _RouteIndex:
    step_numbers, step_indices = np.unique(routes.operation_number, return_inverse=True)
    operations = _KeyIndex(routes.get_operation_jobs() * len(step_numbers) + step_indices)
    return _RouteIndex(
        step_numbers, operations, _KeyIndex(routes.get_mode_operations() * machine_count + routes.machine)
    )


def find_operations(shop_index: ShopIndex, table: ScheduleTable) -> tuple[Ints, Ints]:
    """Return the job and the operation of each row. A blank step has an operation only if its job has no other."""
    routes = shop_index.shop.routes
    step_numbers, operation_index, _ = _index_routes(routes, len(shop_index.shop.machines))
    jobs = shop_index.find_jobs(table.job.values)[table.job.codes]
    is_only_step = np.isnan(table.step) & (np.diff(routes.first_operation)[jobs] == 1)
    steps = np.where(is_only_step, routes.operation_number[routes.first_operation[:-1][jobs]], table.step)
    step_indices = np.searchsorted(step_numbers[:-1], steps)
    is_known = (jobs != NO_INDEX) & (step_numbers[step_indices] == steps)
    return jobs, operation_index.find_keys(jobs * len(step_numbers) + step_indices, is_known)[0]


def get_table_index(shop: Shop, table: ScheduleTable) -> ShopIndex:
    """Like `get_shop_index`, for a numeric table."""
    start, end = table.times.T
    return get_covering_index(shop, np.append(start, end[~np.isnan(end)]))


def _sort_by_machine(table: ScheduleTable) -> Ints:
    """Return the rows in the order of `group_by_machine`."""
    start, end = table.times.T
    order = np.lexsort([end, start])  # NaN sorts last
    order = order[~table.kind.find_equal("now")[order]]
    machines = table.machine.codes[order]
    first_positions = np.full(len(table.machine.values), len(order))
    np.minimum.at(first_positions, machines, np.arange(len(order)))
    return order[np.argsort(first_positions[machines], kind="stable")]


class Placement(NamedTuple):
    """The machine and the resources of an activity, which determine its calendar."""

    machine_index: int  # 0 for an unknown machine
    choice: ResourceChoice
    meets_requirement: bool  # whether `uses` has a term for each demand, and no other


class ResolvedSchedule:
    """The rows of a numeric schedule by machine and start, with blank steps filled in and without the kind "now".

    Each array has one element for each row. An index is NO_INDEX if the shop has no such thing.
    """

    def __init__(self, shop: Shop, table: ScheduleTable) -> None:
        self.shop = shop
        self.shop_index = shop_index = get_table_index(shop, table)
        self.now = table.rescheduling_time
        jobs, operations = find_operations(shop_index, table)
        if (np.isnan(table.step) & (jobs != NO_INDEX) & (operations == NO_INDEX)).any():
            table = tabulate_schedule(shop_index.fill_steps(table.list_activities()))
            jobs, operations = find_operations(shop_index, table)
        self.source_rows = _sort_by_machine(table)  # in the given table
        self.table = table = table.select_rows(self.source_rows)
        self.start, self.end = table.times.T
        self.job = jobs[self.source_rows]
        self.operation = operations[self.source_rows]
        self.machine = table.machine.map_to_array(lambda name: shop_index.machine_indices.get(name, NO_INDEX), np.int64)
        self.is_job = table.kind.find_equal("job")
        self.is_setup = table.kind.find_equal("setup")
        self.is_service = table.kind.find_equal("service")
        self.is_first = np.diff(table.machine.codes, prepend=-1) != 0  # on its machine
        self.mode, self.placements = self._assign_modes()

    def _assign_modes(self) -> tuple[Ints, Categorical[Placement]]:
        """Resolve one row for each combination of machine, kind, requirement and `uses`."""
        table = self.table
        routes = self.shop.routes
        machine_count = len(self.shop.machines)
        modes, has_alternatives = _index_routes(routes, machine_count).modes.find_keys(
            self.operation * machine_count + self.machine, (self.operation != NO_INDEX) & (self.machine != NO_INDEX)
        )
        requirements = 0 if routes.requirement_index is None else routes.requirement_index[modes]
        requirement_keys = np.where(modes == NO_INDEX, NO_INDEX, requirements)
        # Among several modes on its machine, a row's duration can decide, so it represents only itself.
        row_keys = np.where(has_alternatives & self.is_job, np.arange(len(table)), NO_INDEX)

        def resolve_row(row: int) -> Placement:
            assignment = self.shop_index.resolve_activity(table.get_activity(row))
            if assignment.mode is not None:
                modes[row] = assignment.mode
            choice = ResourceChoice(assignment.requirement, assignment.resources)
            return Placement(assignment.machine_index or 0, choice, assignment.meets_requirement)

        keys = (row_keys, requirement_keys, table.uses.codes, table.kind.codes, self.machine)
        return modes, find_representatives(*keys).map_values(resolve_row)

    def __len__(self) -> int:
        return len(self.table)

    def list_machine_rows(self) -> dict[str, slice]:
        """Return the rows of each machine name in the schedule."""
        bounds = [*np.flatnonzero(self.is_first).tolist(), len(self)]
        return {self.table.machine[first]: slice(first, stop) for first, stop in itertools.pairwise(bounds)}

    def find_previous(self, is_candidate: np.ndarray) -> Ints:
        """Return for each row the last earlier one on its machine in the mask `is_candidate`, or NO_INDEX."""
        rows = np.arange(len(self))
        previous = np.maximum.accumulate(np.append(NO_INDEX, np.where(is_candidate, rows, NO_INDEX)))[:-1]
        return np.where(previous >= np.maximum.accumulate(rows * self.is_first), previous, NO_INDEX)

    @functools.cached_property
    def planned_calendars(self) -> Categorical[WorkCalendar]:
        """The calendar of the machine and the resources, without the schedule's breakdowns."""
        get_calendar = self.shop_index.get_work_calendar
        return self.placements.map_values(lambda entry: get_calendar(entry.machine_index, entry.choice.resources))

    @functools.cached_property
    def wait(self) -> Floats:
        """The wait after the mode; 0 without a mode."""
        waits = self.shop.routes.wait
        return np.zeros(len(self)) if waits is None else np.where(self.mode == NO_INDEX, 0.0, waits[self.mode])

    @functools.cached_property
    def required_setup_time(self) -> Floats:
        """The setup time from the previous job on the machine to the row's operation."""
        shop_index = self.shop_index
        if (setup_table := self.shop.plant.setup_table) is None:
            return np.zeros(len(self))
        families = self.shop.operation_families[self.operation]
        left_families = families.copy()
        for row in np.flatnonzero(self.is_job & (self.operation == NO_INDEX)).tolist():
            left_families[row] = shop_index.find_family(self.table.get_activity(row))
        previous_jobs = self.find_previous(self.is_job)
        initial_families = setup_table.initial_family[self.machine]
        previous_families = np.where(previous_jobs == NO_INDEX, initial_families, left_families[previous_jobs])
        columns = (self.machine.clip(0), previous_families, families)
        changes = find_representatives(families, previous_families, setup_table.table_index[self.machine.clip(0)])
        arguments = (column[changes.values].tolist() for column in columns)
        setup_times = map(functools.partial(get_setup_time, shop_index.setup_times), *arguments, strict=True)
        return np.fromiter(setup_times, float)[changes.codes]

    @functools.cached_property
    def has_progress(self) -> np.ndarray:
        """A mask of the rows whose `duration` is what remains at the rescheduling time."""
        has_reported_work = self.shop.routes.done[self.operation] > 0
        is_work = ~self.is_setup & ~self.is_service & (self.mode != NO_INDEX)
        return is_work & has_reported_work & (self.now is not None)

    @functools.cached_property
    def duration(self) -> Floats:
        """The open time that the shop specifies; NaN if the machine cannot perform the activity."""
        shop = self.shop
        durations = np.where(self.is_setup, self.required_setup_time, shop.routes.remaining[self.mode])
        for row in np.flatnonzero(self.has_progress).tolist():
            activity = self.table.get_activity(row)
            assignment = self.shop_index.resolve_activity(activity)
            durations[row] = self.shop_index.compute_remaining_work(assignment, activity.start, self.now)
        durations[self.mode == NO_INDEX] = math.nan
        policies = (machine.maintenance for machine in shop.machines)
        by_machine = np.array([*(policy.duration if policy else math.nan for policy in policies), math.nan])
        return np.where(self.is_service, by_machine[self.machine], durations)
