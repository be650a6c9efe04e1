"""Reports, by cell, the work that no plan could contain: it needs more resources, power or open time than exist."""

import functools
import math

import numpy as np

from paretoshop.errors import quote_value
from paretoshop.io.tables.readers.calendars import get_max_time
from paretoshop.io.tables.readers.machines import MACHINE_REQUIREMENT_COLUMNS
from paretoshop.io.tables.readers.requirements import list_demand_columns
from paretoshop.io.tables.readers.settings import Settings
from paretoshop.io.tables.readers.work_rows import WorkRows
from paretoshop.io.tables.table import Table
from paretoshop.model.calendar import WEEK, Calendar, complement_intervals
from paretoshop.model.resources import MAX_DEMANDS, Requirement
from paretoshop.model.shop import Shop
from paretoshop.model.step_function import list_capacity_segments, sum_segments
from paretoshop.model.time_axis import TimeAxis
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.tolerances import ROUNDING_TOLERANCE

_REPEATED_WEEK_COUNT = 3  # after the last dated change; enough to contain every open period of a weekly pattern
_MAX_EXAMINED_WEEK_COUNT = 520
_MAX_ERROR_COUNT = 1000  # of one kind


def report_infeasible_work(shop: Shop, rows: WorkRows, machine_tables: list[Table], settings: Settings) -> None:
    """`shop` must have been read without errors. Finished operations are exempt."""
    check = _FeasibilityCheck(shop, rows)
    check.report_demands(machine_tables)
    check.report_power_limit(settings)
    check.report_unsplittable_steps()


def _find_examined_end(calendars: list[Calendar], time_axis: TimeAxis) -> float:
    """Return a time after which `calendars` have no longer open period, and no new overlap."""
    if not any(calendar.shifts for calendar in calendars):
        return get_max_time(time_axis)
    week = WEEK / time_axis.seconds_per_unit
    edges = np.array([period for calendar in calendars for period in (*calendar.downtime, *calendar.extra_shifts)])
    return edges[edges < _MAX_EXAMINED_WEEK_COUNT * week].max(initial=0.0) + _REPEATED_WEEK_COUNT * week


class _FeasibilityCheck:
    def __init__(self, shop: Shop, rows: WorkRows) -> None:
        self._shop = shop
        self._rows = rows
        self._is_open_mode = (shop.routes.done != 1)[rows.mode_operations]
        self._find_longest_period = functools.cache(self._compute_longest_period)

    def _find_failed_operations(self, is_failed_mode: np.ndarray) -> np.ndarray:
        """Return a mask of the unfinished operations whose modes are all in `is_failed_mode`."""
        return np.logical_and.reduceat(is_failed_mode & self._is_open_mode, self._shop.routes.first_mode[:-1])

    def _describe_operation(self, operation: int) -> str:
        routes = self._shop.routes
        job_index = self._rows.operation_jobs[operation]
        job = f"job {quote_value(self._shop.jobs.names[job_index])}"
        has_one_step = routes.first_operation[job_index + 1] - routes.first_operation[job_index] == 1
        return job if has_one_step else f"step {routes.operation_number[operation]:g} of {job}"

    def _locate_cell(self, mode: int, columns: list[str]) -> tuple[int, str | None]:
        """Return the first filled cell among `columns`, in the row of `mode` or else in that of its job."""
        for row in (self._rows.mode_rows[mode], self._rows.mode_jobs[mode]):
            table, table_row = self._rows.locate_row(row)
            for name in filter(table.has_column, columns):
                if table.get_cells(name)[table_row] != "":
                    return row, name
        return self._rows.mode_rows[mode], None

    def report_power_limit(self, settings: Settings) -> None:
        routes = self._shop.routes
        is_excessive = (routes.power > self._shop.plant.power_limit + ROUNDING_TOLERANCE) & (routes.remaining > 0)
        if not (is_failed := self._find_failed_operations(is_excessive)).any():
            return
        min_powers = np.minimum.reduceat(routes.power, routes.first_mode[:-1])
        operation = int(np.where(is_failed, min_powers, 0).argmax())
        work_table, work_row = self._rows.locate_row(self._rows.mode_rows[routes.first_mode[operation]])
        table, row = settings.locations["power_limit"]
        table.add_error(
            row,
            "value",
            f"is a power_limit below the power of {self._describe_operation(operation)}, which draws at least "
            f"{min_powers[operation]:g} on any of its machines; see {work_table.format_address(work_row)}",
        )

    @functools.cached_property
    def _peak_capacities(self) -> list[float]:
        clock = self._shop.clock
        peaks = []
        for resource in self._shop.plant.resources:
            calendars = [calendar for _, calendar in resource.capacities]
            if all(calendar.shifts is None and not calendar.downtime for calendar in calendars):
                peaks.append(sum(amount for amount, _ in resource.capacities))
            else:
                segments = list_capacity_segments(resource, clock, 0.0, _find_examined_end(calendars, clock))
                peaks.append(sum_segments(segments).find_peak())
        return peaks

    def _describe_shortage(self, requirement: Requirement) -> str:
        """Return why `requirement` can never be met; "" if it can."""
        if len(requirement) > MAX_DEMANDS:
            return f"needs {len(requirement)} resources at once, and the limit is {MAX_DEMANDS}"
        for alternatives, amount in requirement:
            peaks = [self._peak_capacities[index] for index in alternatives]
            total = sum(other.amount for other in requirement if set(other.alternatives) <= set(alternatives))
            is_amount_short = len(peaks) > 1 and amount > max(peaks) + ROUNDING_TOLERANCE
            if is_amount_short or total > sum(peaks) + ROUNDING_TOLERANCE:
                names = quote_value("|".join(self._shop.plant.resources[index].name for index in alternatives))
                if is_amount_short:
                    return (
                        f"needs {amount:g} of one of {names}, whose capacity is at most {max(peaks):g} each; "
                        "to use several of them, repeat the term, like A|B + A|B"
                    )
                return f"needs {total:g} of {names}, whose capacity is at most {sum(peaks):g}"
        return ""

    def _is_unavailable(self, requirement: Requirement) -> bool:
        """Return whether a demand has only resources that are absent for good, which is valid beside other modes."""
        return any(not any(self._peak_capacities[index] for index in demand.alternatives) for demand in requirement)

    def report_demands(self, machine_tables: list[Table]) -> None:
        shop = self._shop
        if not shop.plant.resources:
            return
        self._report_machine_demands(machine_tables)
        indices: dict[Requirement, int] = {}
        machine_keys = np.array(
            [indices.setdefault(machine.operation_requirement, len(indices)) for machine in shop.machines]
        )
        mode_keys = machine_keys[shop.routes.machine]
        if shop.routes.requirement_index is not None:
            mode_keys += len(indices) * shop.routes.requirement_index
        _, first_modes, mode_groups = np.unique(mode_keys, return_index=True, return_inverse=True)
        requirements = list(map(shop.get_mode_requirement, first_modes.tolist()))
        shortages = list(map(self._describe_shortage, requirements))
        is_short = np.array(list(map(bool, shortages)))[mode_groups] & self._is_open_mode
        is_unavailable = np.array(list(map(self._is_unavailable, requirements)))[mode_groups]
        has_no_other_mode = self._find_failed_operations(is_short)[self._rows.mode_operations]
        # An excessive demand of a machine is reported in its own cell.
        is_reported = np.array([self._is_excessive(machine.operation_requirement) for machine in shop.machines])
        is_error = is_short & (~is_unavailable | has_no_other_mode) & ~is_reported[shop.routes.machine]
        columns = [name for table in self._rows.tables for name in list_demand_columns(table)]
        for mode in np.flatnonzero(is_error)[:_MAX_ERROR_COUNT].tolist():
            machine = shop.machines[shop.routes.machine[mode]]
            suffix = f", counting machine {quote_value(machine.name)}" if machine.operation_requirement else ""
            self._rows.add_error(*self._locate_cell(mode, columns), shortages[mode_groups[mode]] + suffix)

    def _is_excessive(self, requirement: Requirement) -> bool:
        return bool(self._describe_shortage(requirement)) and not self._is_unavailable(requirement)

    def _report_machine_demands(self, tables: list[Table]) -> None:
        locations = [(table, row) for table in tables for row in range(len(table))]
        for machine, (table, row) in zip(self._shop.machines, locations, strict=True):
            requirements = (machine.operation_requirement, machine.setup_requirement, machine.maintenance_requirement)
            for name, requirement in zip(MACHINE_REQUIREMENT_COLUMNS, requirements, strict=True):
                if self._is_excessive(requirement):
                    column = name if table.has_column(name) else list_demand_columns(table)[0]
                    table.add_error(row, column, self._describe_shortage(requirement))

    def _compute_longest_period(self, calendar: Calendar, resource_index: int | None) -> float:
        """Return the longest time for which `calendar`, and that resource if any, are open without a break."""
        clock = self._shop.clock
        resources = [] if resource_index is None else [self._shop.plant.resources[resource_index]]
        calendars = [calendar, *(capacity.calendar for resource in resources for capacity in resource.capacities)]
        until = _find_examined_end(calendars, clock)
        closed_intervals = [calendar.list_closed_intervals(clock, 0.0, until)]
        for resource in resources:
            closed_intervals.append(
                complement_intervals(list_capacity_segments(resource, clock, 0.0, until)[:, :2], 0.0, until)
            )
        lengths: Floats = np.diff(complement_intervals(np.concatenate(closed_intervals), 0.0, until))
        longest = float(lengths.max(initial=0.0))
        # Shifts that leave no gap for a whole week never leave one.
        is_gapless = any(calendar.shifts for calendar in calendars) and longest * clock.seconds_per_unit > 2 * WEEK
        return math.inf if is_gapless else longest

    def _bound_open_period(self, mode: int) -> float:
        """Return an upper bound on the longest open period of the work calendar of `mode`."""
        shop = self._shop
        calendar = shop.machines[shop.routes.machine[mode]].calendar
        bounds = [
            max(
                self._find_longest_period(calendar, index if shop.plant.resources[index].has_working_hours else None)
                for index in demand.alternatives
            )
            for demand in shop.get_mode_requirement(mode)
        ]
        return min(bounds, default=self._find_longest_period(calendar, None))

    def report_unsplittable_steps(self) -> None:
        routes = self._shop.routes
        if routes.is_splittable is None:
            return
        modes = np.flatnonzero(~routes.is_splittable)
        keys = routes.machine[modes]
        if routes.requirement_index is not None:
            keys += len(self._shop.machines) * routes.requirement_index[modes]
        _, first_indices, groups = np.unique(keys, return_index=True, return_inverse=True)
        periods = np.full(len(routes.machine), math.inf)
        periods[modes] = np.array(list(map(self._bound_open_period, modes[first_indices].tolist())))[groups]
        excess = routes.remaining - periods
        format_duration = self._shop.clock.format_duration
        for operation in np.flatnonzero(self._find_failed_operations(excess > ROUNDING_TOLERANCE))[:_MAX_ERROR_COUNT]:
            mode = min(routes.get_modes(operation), key=excess.__getitem__)
            machine_name = quote_value(self._shop.machines[routes.machine[mode]].name)
            self._rows.add_error(
                *self._locate_cell(mode, ["splittable"]),
                f"fits no open period: {self._describe_operation(operation)} takes "
                f"{format_duration(routes.remaining[mode])} on {machine_name}, where the longest shift without a break "
                f"is {format_duration(periods[mode])}; set splittable to yes, or add a longer shift",
            )
