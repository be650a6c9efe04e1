"""The format-1 digest of a shop or a scenario.

Checkpoints, journals and studies identify their input by this digest. The text that is hashed is therefore a stored
format: no label or order below may change, whatever the model's classes and fields are called. A new feature may add
to the text only for shops that use it.
"""

import hashlib
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from paretoshop.model.job_status import expand_job_status, summarize_job_status

if TYPE_CHECKING:
    from paretoshop.model.calendar import Shift, Tariff
    from paretoshop.model.resources import Requirement, Resource
    from paretoshop.model.scenario import Scenario
    from paretoshop.model.shop import Machine, Plant, Shop


class _Record:
    """Its repr is `label(key=value, ...)`, also inside containers."""

    def __init__(self, label: str, fields: dict[str, Any]) -> None:
        self._text = f"{label}({', '.join(f'{key}={value!r}' for key, value in fields.items())})"

    def __repr__(self) -> str:
        return self._text


def compute_shop_digest(shop: Shop) -> str:
    jobs = shop.jobs
    routes = shop.routes
    status = None if routes.status is None else summarize_job_status(routes, routes.status)
    digest = hashlib.sha256(repr((_serialize_machines(shop.plant), jobs.names, shop.on_from_start)).encode())
    columns: list[Any] = [shop.plant.transport, jobs.release, jobs.due, jobs.weight]
    columns += [routes.first_operation, routes.operation_number, routes.first_mode, routes.machine, routes.duration]
    columns += [routes.power, routes.remaining_duration, jobs.family]
    if status is not None:
        columns += [status["done"], status["pinned"], status["pinned_machine"], status["pinned_start"]]
    if shop.horizon < math.inf:
        columns.append(shop.horizon)
    for column in columns:
        if column is not None:
            digest.update(np.asarray(column, "<f8").tobytes())
    digest.update(_serialize_features(shop.plant))
    for label, column in _list_routing_features(shop).items():
        if column is not None:
            digest.update(label.encode() + np.asarray(column, "<f8").tobytes())
    if routes.requirement_index is not None:
        digest.update(repr(list(map(_serialize_requirement, routes.requirements))).encode())
    return digest.hexdigest()


def _list_routing_features(shop: Shop) -> dict[str, Any]:
    """Return numeric columns by label; None for a feature that the shop does not use."""
    routes = shop.routes
    features = {
        "after": shop.jobs.precedence,
        "wait": routes.wait,
        "splittable": routes.is_splittable,
        "requires": routes.requirement_index,
        "family": routes.family,
    }
    if (status := routes.status) is not None:
        implied_status = expand_job_status(routes, summarize_job_status(routes, status))
        is_partial = (implied_status["done"] > 0) & (implied_status["done"] < 1)
        is_partial[routes.first_operation[:-1]] = False  # only the first step can be under way
        implied_status["done"][is_partial] = 0.0
        for name in ("done", "pinned", "pinned_machine", "pinned_start"):
            if not np.array_equal(status[name], implied_status[name], equal_nan=True):
                features[name] = status[name]
    return features


def compute_scenario_digest(scenario: Scenario) -> str:
    fields = {
        "jobs": scenario.jobs,
        "warmup": scenario.warmup,
        "mean_gap": scenario.mean_gap,
        "utilisation": scenario.utilisation,
        "operations": scenario.operations,
        "eligible": scenario.eligible,
        "workload": scenario.workload,
        "weights": scenario.weights,
        "weight_shares": scenario.weight_shares,
        "due_factor": scenario.due_factor,
        "due_per_step": scenario.due_per_step,
        "machines": scenario.machines,
        "speed": scenario.speed,
        "distance": scenario.distance,
        "transport_speed": scenario.transport_speed,
        "on_from_start": scenario.on_from_start,
    }
    plant = scenario.plant
    layout = plant and (_serialize_machines(plant), plant.transport.tolist())
    features = _serialize_features(plant) if plant else b""
    content = repr((_Record("Scenario", fields), layout)).encode() + features + str(scenario.families or "").encode()
    return hashlib.sha256(content).hexdigest()


def _serialize_machines(plant: Plant) -> tuple[_Record, ...]:
    return tuple(map(_serialize_machine, plant.machines))


def _serialize_machine(machine: Machine) -> _Record:
    maintenance_record = None
    if maintenance := machine.maintenance:
        maintenance_fields = {
            "every": maintenance.interval,
            "window": maintenance.window,
            "duration": maintenance.duration,
            "power": maintenance.power,
            "weight": maintenance.weight,
            "rule": maintenance.rule,
            "last": maintenance.last_end,
        }
        maintenance_record = _Record("Service", maintenance_fields)
    fields = {
        "name": machine.name,
        "speed": machine.speed,
        "power": machine.power,
        "idle_power": machine.idle_power,
        "service": maintenance_record,
    }
    return _Record("Machine", fields)


def _serialize_shift(shift: Shift) -> _Record:
    return _Record("Shift", {"days": shift.days, "start": shift.start, "end": shift.end})


def _serialize_tariff(tariff: Tariff) -> _Record:
    weekly = tuple((_serialize_shift(shift), price) for shift, price in tariff.weekly)
    return _Record("Tariff", {"periods": tariff.periods, "weekly": weekly})


def _serialize_requirement(requirement: Requirement) -> list[tuple[tuple[int, ...], float]]:
    return [(demand.alternatives, float(demand.amount)) for demand in requirement]


def _serialize_resource(resource: Resource) -> _Record:
    capacities = [
        (
            float(amount),
            list(map(_serialize_shift, calendar.shifts or ())),
            calendar.extra_shifts,
            calendar.downtime,
        )
        for amount, calendar in resource.capacities
    ]
    return _Record("Resource", {"name": resource.name, "capacities": capacities, "hours": resource.has_working_hours})


def _serialize_features(plant: Plant) -> bytes:
    """Return nothing for an undated plant without side constraints."""
    calendars = [machine.calendar for machine in plant.machines]
    maintenance = [machine.maintenance for machine in plant.machines if machine.maintenance]
    features: dict[str, Any] = {}
    if any(calendar.shifts is not None for calendar in calendars):
        features["shifts"] = [
            calendar.shifts and tuple(map(_serialize_shift, calendar.shifts)) for calendar in calendars
        ]
    if any(calendar.extra_shifts for calendar in calendars):
        features["extra shifts"] = [calendar.extra_shifts for calendar in calendars]
    if any(calendar.downtime for calendar in calendars):
        features["downtime"] = [calendar.downtime for calendar in calendars]
    if setups := plant.setup_table:
        parts: tuple[Any, ...] = (
            setups.families,
            setups.times,
            setups.table_index,
            setups.initial_family,
            setups.other_families,
        )
        features["setups"] = [np.asarray(part).tobytes() for part in parts]
    if plant.tariff:
        features["a tariff"] = _serialize_tariff(plant.tariff)
    if any(policy.rule == "strict" for policy in maintenance):
        features["strict services"] = True
    if any(policy.basis != "elapsed" for policy in maintenance):
        features["fixed or running services"] = [policy.basis for policy in maintenance]
    breakdowns = [machine.breakdowns for machine in plant.machines]
    if any(breakdowns):
        features["breakdowns"] = [
            means and _Record("Breakdowns", {"every": means.mean_uptime, "duration": means.duration})
            for means in breakdowns
        ]
    if plant.resources:
        features["secondary resources"] = list(map(_serialize_resource, plant.resources))
        features["requires"] = [
            list(
                map(
                    _serialize_requirement,
                    (machine.operation_requirement, machine.setup_requirement, machine.maintenance_requirement),
                )
            )
            for machine in plant.machines
        ]
    if plant.power_limit < math.inf:
        features["a power limit"] = float(plant.power_limit)
    clock = plant.clock
    return repr((features, clock.unit, clock.start, str(clock.zone))).encode() if features or clock.is_dated else b""
