"""Converts a shop to tables that read back as the same shop, with speeds, groups and products already applied."""

import math
from typing import Any

import numpy as np

from paretoshop.errors import InputError, quote_value
from paretoshop.io.formats.text_writer import Rows
from paretoshop.io.parsers.weekdays import DAY_NAMES
from paretoshop.io.tables.readers.calendars import get_max_time
from paretoshop.io.tables.readers.machines import MACHINE_REQUIREMENT_COLUMNS
from paretoshop.model.calendar import EVERY_DAY, Calendar, Shift, complement_intervals
from paretoshop.model.resources import Requirement, Resource
from paretoshop.model.shop import ENTRY, EXIT, Machine, Shop
from paretoshop.model.time_axis import DAY, TimeAxis
from paretoshop.runtime.arrays import Floats, Records

_FRACTION_DECIMALS = 12
_WHOLE_DAY = Shift(EVERY_DAY, 0.0, DAY)


def _format_times(values: Any, time_axis: TimeAxis) -> list[Any]:
    """Return `values` as ISO dates on a dated axis, and otherwise as numbers. A non-finite value becomes None."""
    values = np.asarray(values, float)
    is_finite = np.isfinite(values)
    formatted = iter(time_axis.format_iso(values[is_finite]) if time_axis.is_dated else values[is_finite].tolist())
    return [next(formatted) if has_value else None for has_value in is_finite.tolist()]


def _build_rows(**columns: Any) -> Rows:
    """Transpose `columns` into rows, omitting the columns that are None."""
    present_columns = {
        name: cells.tolist() if isinstance(cells, np.ndarray) else cells
        for name, cells in columns.items()
        if cells is not None
    }
    return [dict(zip(present_columns, row, strict=True)) for row in zip(*present_columns.values(), strict=True)]


def build_shop_tables(shop: Shop) -> dict[str, Rows]:
    """Return the non-empty tables of `shop` by name."""
    group_cells = {index: {"group": name} for name, indices in shop.plant.groups.items() for index in indices}
    tables = {
        "machines": [
            _build_machine_row(shop, index, machine) | group_cells.get(index, {})
            for index, machine in enumerate(shop.machines)
        ],
        "jobs": _build_job_rows(shop),
        "operations": _build_operation_rows(shop),
        "secondary_resources": [
            row for resource in shop.plant.resources for row in _build_resource_rows(resource, shop.clock)
        ],
        "setups": _build_setup_rows(shop),
        "transport": _build_transport_rows(shop),
        "shifts": _build_shift_rows(shop),
        "downtime": _build_downtime_rows(shop),
        "tariff": _build_tariff_rows(shop),
        "settings": _build_setting_rows(shop),
    }
    return {name: rows for name, rows in tables.items() if rows}


def _build_transport_rows(shop: Shop) -> Rows:
    names = [machine.name for machine in shop.machines]
    sources = [*names, ENTRY]
    targets = [*names, EXIT]
    times = shop.plant.transport
    return [
        {"from": sources[source], "to": targets[target], "time": times[source, target]}
        for source, target in zip(*times.nonzero(), strict=True)
    ]


def _build_shift_rows(shop: Shop) -> Rows:
    weekly_rows = [
        {"machine": machine.name} | _format_shift(shift)
        for machine in shop.machines
        for shift in machine.calendar.shifts or ()
    ]
    dated_rows = [
        {"machine": machine.name} | _format_period(period, shop.clock)
        for machine in shop.machines
        for period in machine.calendar.extra_shifts
    ]
    return weekly_rows + dated_rows


def _build_downtime_rows(shop: Shop) -> Rows:
    machine_rows = [
        {"machine": machine.name} | _format_period(period, shop.clock)
        for machine in shop.machines
        for period in machine.calendar.downtime
    ]
    resource_rows = [
        {"resource": resource.name} | _format_period(period, shop.clock)
        for resource in shop.plant.resources
        for period in _find_common_downtime(resource)
    ]
    return machine_rows + resource_rows


def _find_common_downtime(resource: Resource) -> tuple[tuple[float, ...], ...]:
    """Return the intersection of the downtime of all its capacities."""
    uptime = [
        complement_intervals(np.array(calendar.downtime), -math.inf, math.inf) for _, calendar in resource.capacities
    ]
    return tuple(map(tuple, complement_intervals(np.concatenate(uptime), -math.inf, math.inf).tolist()))


def _build_resource_rows(resource: Resource, time_axis: TimeAxis) -> Rows:
    common_downtime = _find_common_downtime(resource)
    rows = [
        {"resource": resource.name, "group": resource.group, "capacity": amount} | period
        for amount, calendar in resource.capacities
        for period in _format_capacity_periods(resource, calendar, calendar.downtime != common_downtime, time_axis)
    ]
    if not resource.has_working_hours and all("start" in row for row in rows):
        rows.append({"resource": resource.name, "capacity": 0})
    return rows


def _format_capacity_periods(
    resource: Resource, calendar: Calendar, has_own_downtime: bool, time_axis: TimeAxis
) -> Rows:
    """A capacity has downtime of its own if its row was inactive, dated, or limited to a range of dates."""
    shifts = calendar.shifts or ((_WHOLE_DAY,) if resource.has_working_hours else ())
    weekly_rows = list(map(_format_shift, shifts)) or [{}]
    if not has_own_downtime:
        return weekly_rows
    max_time = get_max_time(time_axis)
    uptime = complement_intervals(np.array(calendar.downtime), -max_time, max_time).tolist()
    if not uptime:
        return [row | {"active": "no"} for row in weekly_rows]
    if calendar.shifts:
        return [row | {"valid_from": _format_times(uptime[0], time_axis)[0]} for row in weekly_rows]
    if not time_axis.is_dated:
        raise InputError(f"resource {quote_value(resource.name)} has a valid_to, which can be written only with dates")
    return [_format_period(period, time_axis) for period in uptime]


def _format_requirement(shop: Shop, requirement: Requirement) -> str:
    return " + ".join(
        "|".join(shop.plant.resources[index].name for index in alternatives)
        + ("" if amount == 1 else f"*{float(amount)!r}".removesuffix(".0"))
        for alternatives, amount in requirement
    )


def _build_tariff_rows(shop: Shop) -> Rows:
    if not (tariff := shop.plant.tariff):
        return []
    weekly_rows = [_format_shift(shift) | {"price": price} for shift, price in tariff.weekly]
    dated_rows = [_format_period((start, end), shop.clock) | {"price": price} for start, end, price in tariff.periods]
    return weekly_rows + dated_rows


def _build_setting_rows(shop: Shop) -> Rows:
    time_axis = shop.clock
    settings = {
        "power_on": "start" if shop.on_from_start else None,
        "power_limit": shop.plant.power_limit if shop.plant.power_limit < math.inf else None,
        "time_unit": time_axis.unit,
        "start": _format_times([0.0], time_axis)[0] if time_axis.is_dated else None,
        "timezone": getattr(time_axis.zone, "key", None),
        "horizon": _format_times([shop.horizon], time_axis)[0],
    }
    return [{"setting": name, "value": value} for name, value in settings.items() if value]


def _format_period(period: tuple[float, ...], time_axis: TimeAxis) -> dict[str, Any]:
    return dict(zip(("start", "end"), _format_times(period, time_axis), strict=True))


def _format_shift(shift: Shift) -> dict[str, Any]:
    start, end = (f"{int(time % DAY // 3600):02}:{int(time // 60 % 60):02}:{time % 60:06.3f}" for time in shift[1:])
    return {
        "days": ", ".join(DAY_NAMES[day][:3] for day in shift.days),
        "start": start.removesuffix(":00.000"),
        "end": end.removesuffix(":00.000"),
    }


def _get_family_name(shop: Shop, family: int) -> str | None:
    if family < 0:
        return None
    setup_table = shop.plant.setup_table
    names = (*setup_table.families, *setup_table.other_families) if setup_table else ()
    return names[family] if family < len(names) else f"other family {family - len(names) + 1}"


def _build_machine_row(shop: Shop, machine_index: int, machine: Machine) -> dict[str, Any]:
    row: dict[str, Any] = {"machine": machine.name, "power": machine.power, "idle_power": machine.idle_power}
    if maintenance := machine.maintenance:
        row |= {
            "last_service": _format_times([maintenance.last_end], shop.clock)[0],
            "service_every": maintenance.interval,
            "service_window": maintenance.window,
            "service_duration": maintenance.duration,
            "service_power": maintenance.power,
            "service_weight": maintenance.weight,
            "service_rule": maintenance.rule,
            "service_basis": maintenance.basis,
        }
    if breakdowns := machine.breakdowns:
        row |= {"breakdown_every": breakdowns.mean_uptime, "breakdown_duration": breakdowns.duration}
    requirements = (machine.operation_requirement, machine.setup_requirement, machine.maintenance_requirement)
    for name, requirement in zip(MACHINE_REQUIREMENT_COLUMNS, requirements, strict=True):
        if requirement:
            row[name] = _format_requirement(shop, requirement)
    if shop.plant.setup_table:
        row["initial_family"] = _get_family_name(shop, int(shop.plant.setup_table.initial_family[machine_index]))
    return row


def _build_status_columns(shop: Shop, status: Records, done: Floats) -> dict[str, Any]:
    return {
        "done": done,
        "pinned": ["yes" if is_pinned else "" for is_pinned in status["pinned"].tolist()],
        "pinned_machine": [
            shop.machines[index].name if index >= 0 else "" for index in status["pinned_machine"].tolist()
        ],
        "pinned_start": _format_times(status["pinned_start"], shop.clock),
    }


def _has_one_step_jobs(shop: Shop) -> bool:
    return len(shop.routes.operation_number) == len(shop.jobs)


def _build_job_rows(shop: Shop) -> Rows:
    jobs = shop.jobs
    time_axis = shop.clock
    optional_columns = dict[str, Any]()
    if jobs.family is not None and shop.routes.family is None:
        optional_columns["family"] = [_get_family_name(shop, family) for family in jobs.family.tolist()]
    if jobs.precedence is not None:
        predecessors: list[list[str]] = [[] for _ in jobs.names]
        for predecessor, successor in jobs.precedence.tolist():
            predecessors[successor].append(jobs.names[predecessor])
        optional_columns["after"] = list(map("|".join, predecessors))
    if shop.routes.status is not None and _has_one_step_jobs(shop):
        optional_columns |= _build_status_columns(shop, shop.routes.status, shop.routes.done)
    return _build_rows(
        job=jobs.names,
        release=_format_times(jobs.release, time_axis),
        due=_format_times(jobs.due, time_axis),
        weight=jobs.weight,
        **optional_columns,
    )


def _build_operation_rows(shop: Shop) -> Rows:
    routes = shop.routes
    mode_operations = routes.get_mode_operations()
    mode_jobs = routes.get_operation_jobs()[mode_operations]
    optional_columns = dict[str, Any]()
    # Where lots overlap, a step has completed work although its `done` is 0.
    completed_work = routes.duration - routes.remaining
    completed_fractions = np.maximum.reduceat(
        completed_work / np.where(routes.duration > 0, routes.duration, 1), routes.first_mode[:-1]
    )
    done = np.where(routes.done == 0, completed_fractions.round(_FRACTION_DECIMALS), routes.done)[mode_operations]
    unit_time = None
    if routes.remaining_duration is not None:  # unit_time is the part of the duration that `done` reduces
        unit_time = np.minimum(completed_work / np.where(done > 0, done, math.inf), routes.duration).clip(0)
    if routes.is_splittable is not None:
        optional_columns["splittable"] = np.where(routes.is_splittable, "yes", "no")
    if routes.requirement_index is not None:
        texts = [_format_requirement(shop, requirement) for requirement in routes.requirements]
        optional_columns["requires"] = [texts[index] for index in routes.requirement_index.tolist()]
    if routes.family is not None:
        names = {family: _get_family_name(shop, family) for family in set(routes.family.tolist())}
        optional_columns["family"] = [names[family] for family in routes.family[mode_operations].tolist()]
    if routes.status is not None and not _has_one_step_jobs(shop):
        optional_columns |= _build_status_columns(shop, routes.status[mode_operations], done)
    return _build_rows(
        job=[shop.jobs.names[job] for job in mode_jobs.tolist()],
        step=routes.operation_number[mode_operations],
        machine=[shop.machines[machine].name for machine in routes.machine.tolist()],
        time=routes.duration if unit_time is None else routes.duration - unit_time,
        unit_time=unit_time,
        power=routes.power,
        wait=routes.wait,
        **optional_columns,
    )


def _build_setup_rows(shop: Shop) -> Rows:
    """List every pair of families, so that no rows can tie. A blank cell covers the unnamed families."""
    if not (setup_table := shop.plant.setup_table):
        return []
    families = [*setup_table.families, None]
    rows = Rows()
    for table_index, times in enumerate(setup_table.times.tolist()):
        machine_names = "|".join(
            machine.name
            for machine, index in zip(shop.machines, setup_table.table_index, strict=True)
            if index == table_index
        )
        pairs = (
            (from_family, to_family, time)
            for from_family, row in zip(families, times, strict=True)
            for to_family, time in zip(families, row, strict=True)
        )
        rows += [
            {"machine": machine_names, "from": from_family, "to": to_family, "time": time}
            for from_family, to_family, time in pairs
        ]
    return rows
