"""Look-up tables for Python code that reads a schedule by job and machine name. They hold no scheduling logic."""

import functools
import itertools
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from paretoshop.errors import InputError
from paretoshop.model.calendar import Calendar
from paretoshop.model.calendar_extent import BoundedCalendar, extend_calendar, get_max_calendar_time
from paretoshop.model.kernel_data import build_machine_records, build_setup_times, compute_mode_powers, has_calendars
from paretoshop.model.resource_use import ResourceUse, choose_sole_alternatives, match_requirement, parse_resource_use
from paretoshop.model.resources import NO_RESOURCE, Requirement
from paretoshop.model.schedule import Activity, Schedule, get_rescheduling_time, group_by_machine, has_resource_use
from paretoshop.model.shop import Shop
from paretoshop.model.work_calendar import WorkCalendar
from paretoshop.runtime.arrays import Floats, Ints
from paretoshop.runtime.tolerances import TIME_TOLERANCE
from paretoshop.timing.calendar_index import CalendarIndex, CalendarPosition, add_working_time, find_next_open_time
from paretoshop.timing.setup_times import UNKNOWN_FAMILY

NO_INDEX = -1  # in an array of indices; a NumPy look-up with it succeeds, so its result must be masked
SPREADSHEET_RELATIVE_ERROR = 1e-14  # a spreadsheet stores 15 significant digits

_MAX_CACHED_POSITIONS = 50_000

_thread_cache = threading.local()


class Assignment(NamedTuple):
    """What an activity refers to in the shop. An index is None if the shop has no such thing."""

    machine_index: int | None
    job_index: int | None
    operation: int | None
    mode: int | None  # on that machine; of several, the one that fits `uses` and then the duration
    requirement: Requirement  # of the mode, or of the machine's setups or maintenance
    resources: tuple[int, ...]  # chosen for each demand; NO_RESOURCE if `uses` does not meet it
    meets_requirement: bool  # whether `uses` has a term for each demand, and no other


class _RecordCache(dict[int, SimpleNamespace]):
    """Converts records to plain objects on first access. Python reads those much faster than NumPy records."""

    def __init__(self, records: np.ndarray) -> None:
        self._records = records

    def __missing__(self, index: int) -> SimpleNamespace:
        fields = zip(self._records.dtype.names or (), self._records[index].item(), strict=True)
        return self.setdefault(index, SimpleNamespace(**dict(fields)))


def _wrap_calendar(calendar: CalendarIndex) -> CalendarIndex:
    """Return a view of `calendar` whose elements are Python objects instead of NumPy scalars."""
    arrays: list[Any] = [_RecordCache(array) if array.dtype.names else array.data for array in calendar]
    return CalendarIndex(*arrays)


def _cache_positions(calendar: CalendarIndex | None) -> Callable[[int, float], CalendarPosition]:
    """Return `find_next_open_time` by machine and time. A replay asks for each time about ten times."""
    return functools.lru_cache(_MAX_CACHED_POSITIONS)(functools.partial(find_next_open_time, calendar))


class ShopIndex:
    """A shop's data by name and index, with a calendar that is extended on demand."""

    def __init__(self, shop: Shop) -> None:
        self.shop = shop
        self.is_coupled = bool(shop.list_coupling_features())
        self.job_indices = {name: index for index, name in enumerate(shop.jobs.names)}
        self.machine_indices = {machine.name: index for index, machine in enumerate(shop.machines)}
        self.machine_records = _RecordCache(build_machine_records(shop.plant))
        self.mode_powers: list[float] = compute_mode_powers(shop).tolist()
        self.setup_times = build_setup_times(shop.plant) if shop.plant.setup_table else None
        self.resource_indices = {resource.name: index for index, resource in enumerate(shop.plant.resources)}
        self.first_operations: list[int] = shop.routes.first_operation.tolist()  # by job, with a final end
        self.operation_jobs: list[int] = shop.routes.get_operation_jobs().tolist()
        self.operation_numbers: list[float] = shop.routes.operation_number.tolist()
        self.operation_families: list[int] = shop.operation_families.tolist()
        self.job_families: list[int] = shop.jobs.families.tolist()
        self.done_fractions: list[float] = shop.routes.done.tolist()  # by operation; NaN if no progress is reported
        self._operations = dict(zip(zip(self.operation_jobs, self.operation_numbers, strict=True), itertools.count()))
        self._first_modes: list[int] = shop.routes.first_mode.tolist()
        self._last_found_jobs: tuple[Sequence[str], Ints] = ((), np.empty(0, np.int64))
        self._work_calendars: dict[tuple[int, ...], WorkCalendar] = {}
        first_machines: dict[Calendar, int] = {}
        self._calendar_owners = [
            first_machines.setdefault(machine.calendar, index) for index, machine in enumerate(shop.machines)
        ]
        self._matches: dict[tuple[Requirement, str | None], tuple[tuple[int, ...], bool]] = {}
        self.closure_times = [machine.calendar.find_permanent_closure(shop.clock) for machine in shop.machines]
        self._has_calendars = has_calendars(shop.plant)
        self._bounded_calendar: BoundedCalendar | None = None
        self.calendar: CalendarIndex | None = None
        self.find_position = _cache_positions(None)
        has_hours = self._has_calendars or any(resource.has_working_hours for resource in shop.plant.resources)
        self.max_calendar_time = get_max_calendar_time(shop.plant) if has_hours else math.inf

    def extend_calendar(self, until: float, since: float = 0.0) -> bool:
        """Make `calendar` valid from `since` to `until`, and return whether it was rebuilt.

        A rebuild invalidates the segment index of every earlier `CalendarPosition`.
        """
        if not self._has_calendars:
            return False
        previous = self._bounded_calendar
        self._bounded_calendar = extend_calendar(self.shop.plant, previous, min(until, self.max_calendar_time), since)
        if self._bounded_calendar is previous:
            return False
        self.calendar = _wrap_calendar(self._bounded_calendar.calendar_index)
        self.find_position = _cache_positions(self.calendar)
        return True

    def select_resources_with_hours(self, resources: Iterable[int]) -> list[int]:
        """Return those of `resources` that have working hours, once each and in order of index."""
        all_resources = self.shop.plant.resources
        return sorted({index for index in resources if index != NO_RESOURCE and all_resources[index].has_working_hours})

    def get_work_calendar(self, machine_index: int, resources: Iterable[int] = ()) -> WorkCalendar:
        """Return the calendar of work on the machine with the chosen `resources`."""
        key = (self._calendar_owners[machine_index], *self.select_resources_with_hours(resources))
        if key not in self._work_calendars:
            plant = self.shop.plant
            with_hours = [plant.resources[index] for index in key[1:]]
            self._work_calendars[key] = WorkCalendar(plant, plant.machines[machine_index].calendar, with_hours)
        return self._work_calendars[key]

    def compute_work_end(
        self, machine_index: int, start: float, duration: float, resources: Iterable[int] = ()
    ) -> float:
        """Return when `duration` of open time has passed since `start`, extending the calendar as far as needed."""
        if resources and self.select_resources_with_hours(resources):
            end = self.get_work_calendar(machine_index, resources).compute_work_end(start, duration)
            self.extend_calendar(end)
            return end
        while True:
            start_position = self.find_position(machine_index, start)
            end = float(add_working_time(self.calendar, machine_index, start_position, duration).time)
            if not self.extend_calendar(end):
                return end

    def get_tolerance[Time: (float, Floats)](self, time: Time) -> Time:
        """Return the error allowed in a stored `time`, which includes the resolution of typed dates."""
        return TIME_TOLERANCE + SPREADSHEET_RELATIVE_ERROR * abs(time) + self.shop.clock.resolution

    def get_operations(self, job_index: int) -> range:
        return range(self.first_operations[job_index], self.first_operations[job_index + 1])

    def find_jobs(self, names: Sequence[str]) -> Ints:
        """Return the index of each job, or NO_INDEX. The last result is cached: the plans of a file share `names`."""
        if names is not self._last_found_jobs[0]:
            self._last_found_jobs = names, np.array([self.job_indices.get(name, NO_INDEX) for name in names], np.int64)
        return self._last_found_jobs[1]

    def find_operation(self, activity: Activity) -> int | None:
        """Return None for an unknown job or step, and for a blank step in a job with several; see `fill_steps`."""
        job_index = self.job_indices.get(activity.job)
        if job_index is None:
            return None
        if activity.step is not None:
            return self._operations.get((job_index, activity.step))
        operations = self.get_operations(job_index)
        return operations[0] if len(operations) == 1 else None

    def find_family(self, activity: Activity) -> int:
        """Return UNKNOWN_FAMILY if the shop does not list the operation, and no earlier plan recorded its family."""
        if (operation := self.find_operation(activity)) is not None:
            return self.operation_families[operation]
        if (setup_table := self.shop.plant.setup_table) is None:
            return UNKNOWN_FAMILY
        return setup_table.unlisted_families.get((activity.job, activity.step), UNKNOWN_FAMILY)

    def compute_remaining_work(self, assignment: Assignment, start: float, now: float | None) -> float:
        """Return the working time that the operation of `assignment` needs after its reported progress.

        If it reports progress, the open time from `start` to `now` is deducted from its fixed time.
        """
        machine_index, _, operation, mode = assignment[:4]
        assert machine_index is not None and operation is not None and mode is not None
        routes = self.shop.routes
        remaining = float(routes.remaining[mode])
        if routes.fixed_duration is None or now is None or start >= now or not 0 < self.done_fractions[operation] < 1:
            return remaining
        open_time = self.get_work_calendar(machine_index, assignment.resources).compute_open_time(start, now)
        return max(0.0, remaining - min(open_time, float(routes.fixed_duration[mode])))

    def list_modes(self, operation: int, machine_index: int) -> list[int]:
        """Return the modes of `operation` on the machine. They differ in their requirements."""
        first = self._first_modes[operation]
        machines = self.shop.routes.machine[first : self._first_modes[operation + 1]].tolist()
        if machines.count(machine_index) == 1:
            return [first + machines.index(machine_index)]
        return [mode for mode, machine in enumerate(machines, first) if machine == machine_index]

    def find_mode(self, operation: int, machine_index: int) -> int | None:
        """Return the first mode of `operation` on the machine, or None if the machine is not eligible."""
        return next(iter(self.list_modes(operation, machine_index)), None)

    def parse_resource_use(self, activity: Activity) -> tuple[ResourceUse, ...]:
        return parse_resource_use(activity.uses, self.resource_indices)

    def resolve_activity(self, activity: Activity) -> Assignment:
        """An activity without the field `uses` gets the resource of each demand that leaves no choice."""
        machine_index = self.machine_indices.get(activity.machine)
        job_index = self.job_indices.get(activity.job)
        operation = self.find_operation(activity)
        if machine_index is None:
            return Assignment(None, job_index, operation, None, (), (), True)
        modes = [] if operation is None else self.list_modes(operation, machine_index)
        mode = modes[0] if modes else None
        if not self.resource_indices:
            return Assignment(machine_index, job_index, operation, mode, (), (), not activity.uses)

        def assign_resources(mode: int | None, requirement: Requirement) -> Assignment:
            match = self._match_requirement(requirement, activity)
            return Assignment(machine_index, job_index, operation, mode, requirement, *match)

        machine = self.shop.machines[machine_index]
        if activity.kind != "job" or not modes:
            requirements = {"setup": machine.setup_requirement, "service": machine.maintenance_requirement}
            return assign_resources(mode, requirements.get(activity.kind, ()))
        candidates = [assign_resources(mode, self.shop.get_mode_requirement(mode)) for mode in modes]
        if len(candidates) == 1:
            return candidates[0]
        return min(candidates, key=lambda candidate: self._measure_mismatch(activity, machine_index, candidate))

    def _match_requirement(self, requirement: Requirement, activity: Activity) -> tuple[tuple[int, ...], bool]:
        key = (requirement, activity.uses if has_resource_use(activity) else None)
        if key not in self._matches:
            if has_resource_use(activity):
                uses = self.parse_resource_use(activity)
                resources = match_requirement(requirement, uses)
                self._matches[key] = resources, NO_RESOURCE not in resources and len(uses) == len(resources)
            else:
                resources = choose_sole_alternatives(requirement)
                self._matches[key] = resources, NO_RESOURCE not in resources
        return self._matches[key]

    def _measure_mismatch(self, activity: Activity, machine_index: int, candidate: Assignment) -> tuple[int, float]:
        if not candidate.meets_requirement:
            return 1 + candidate.resources.count(NO_RESOURCE), 0.0
        if activity.end is None:
            return 0, 0.0
        calendar = self.get_work_calendar(machine_index, candidate.resources)
        open_time = calendar.compute_open_time(activity.start, activity.end)
        routes = self.shop.routes
        durations = (float(routes.remaining[candidate.mode]), float(routes.duration[candidate.mode]))
        return 0, min(abs(open_time - duration) for duration in durations)

    def fill_steps(self, schedule: Schedule) -> Schedule:
        """Return the numeric `schedule` with a step for each blank one in a job that has several.

        In order of start, such an activity gets the first step that its machine can run and that is not scheduled yet.
        A setup gets the step of its job's next activity on the machine. A step that cannot be inferred stays blank.
        """

        def lacks_step(activity: Activity) -> bool:
            return activity.step is None and activity.job in self.job_indices and self.find_operation(activity) is None

        if not any(map(lacks_step, schedule)):
            return schedule
        now = get_rescheduling_time(schedule)
        scheduled = {self.find_operation(activity) for activity in schedule if activity.kind == "job"}
        steps: dict[int, float | None] = {}  # by the identity of an activity
        for activity in sorted(filter(lacks_step, schedule), key=lambda activity: activity.start):
            if activity.kind != "job":
                continue
            operations = [
                operation
                for operation in self.get_operations(self.job_indices[activity.job])
                if operation not in scheduled
                and self.list_modes(operation, self.machine_indices.get(activity.machine, -1))
                and (self.done_fractions[operation] != 1 or (now is not None and activity.start < now))
            ]
            if operations:
                scheduled.add(operations[0])
                steps[id(activity)] = self.operation_numbers[operations[0]]
        for activities in group_by_machine(schedule).values():
            next_steps: dict[str, float | None] = {}
            for activity in reversed(activities):
                if activity.kind == "job":
                    next_steps[activity.job] = steps.get(id(activity), activity.step)
                elif lacks_step(activity):
                    steps[id(activity)] = next_steps.get(activity.job)
        return [
            activity._replace(step=steps[id(activity)]) if id(activity) in steps else activity for activity in schedule
        ]


def get_shop_index(shop: Shop, schedule: Schedule) -> ShopIndex:
    """Return an index of `shop` whose calendar covers the numeric `schedule`."""
    times = [time for activity in schedule for time in (activity.start, activity.end) if time is not None]
    return get_covering_index(shop, np.array(times, float))


def get_covering_index(shop: Shop, times: Floats) -> ShopIndex:
    """Return an index of `shop` whose calendar covers `times`.

    Each thread caches its latest index, because the plans of one shop are usually processed consecutively.
    """
    since, until = float(times.min(initial=0.0)), float(times.max(initial=0.0))
    if not (math.isfinite(since) and math.isfinite(until)):
        raise InputError("every start and end must be a finite number, or a date")
    shop_index: ShopIndex | None = getattr(_thread_cache, "shop_index", None)
    if shop_index is None or shop_index.shop is not shop:
        shop_index = _thread_cache.shop_index = ShopIndex(shop)
    shop_index.extend_calendar(until, since)
    return shop_index
