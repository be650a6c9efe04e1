"""Resolves the names in an event to the shop's indices, and completes a release from the shop's tables."""

import math
from collections.abc import Mapping

from paretoshop.dispatching.events import Release
from paretoshop.dispatching.live_state import JobData, Mode
from paretoshop.errors import InputError, quote_value
from paretoshop.io.parsers.arguments import parse_time_argument
from paretoshop.io.tables.table import normalize_name
from paretoshop.model.kernel_data import compute_mode_powers
from paretoshop.model.shop import Shop
from paretoshop.simulation.scope import find_unsplittable_modes, remove_oversized_modes

_FIRST_UNLISTED_FAMILY = 2**20  # indices from here on are for families that the setup table lacks


class EventResolver:
    def __init__(self, shop: Shop, has_table_jobs: bool) -> None:
        """`has_table_jobs` is False for an instance of a scenario, whose random jobs must not be looked up."""
        self._shop = shop = remove_oversized_modes(shop)
        routes = shop.routes
        self._is_open = routes.is_open
        self._mode_columns = (
            routes.machine,
            routes.remaining,
            compute_mode_powers(shop),
            routes.waits,
            find_unsplittable_modes(shop),
        )
        self._machine_indices = {machine.name: index for index, machine in enumerate(self._shop.machines)}
        self._table_job_indices = {name: index for index, name in enumerate(self._shop.jobs.names) if has_table_jobs}
        self._closure_times = [
            machine.calendar.find_permanent_closure(self._shop.clock) for machine in self._shop.machines
        ]
        setup_table = self._shop.plant.setup_table
        names = (*setup_table.families, *setup_table.other_families) if setup_table else ()
        self._family_indices = {normalize_name(name): index for index, name in enumerate(names)}

    def get_machine_index(self, name: str) -> int:
        if name not in self._machine_indices:
            raise InputError(f"machine {quote_value(name)} is not in the shop")
        return self._machine_indices[name]

    def build_job_data(self, event: Release, now: float) -> JobData:
        job_index = self._table_job_indices.get(event.job)
        family = self._get_family_index(event, job_index)
        done_count = 0
        if event.steps:
            operations = [self._parse_modes(durations, family) for durations in event.steps]
        elif job_index is None:
            raise InputError(f"job {quote_value(event.job)} is not in the shop's tables, so its release needs steps")
        else:
            first, end = self._shop.routes.first_operation[job_index : job_index + 2].tolist()
            if not self._is_open[end - 1]:
                raise InputError(
                    f"job {quote_value(event.job)} is done in the shop's tables, so its release needs steps"
                )
            done_count = int(self._is_open[first:end].argmax())
            operations = [
                self._get_table_modes(operation, self._get_operation_family(event, operation, family))
                for operation in range(first + done_count, end)
            ]
        operations = [[mode for mode in modes if now < self._closure_times[mode.machine]] for modes in operations]
        if not all(operations):
            raise InputError(f"job {quote_value(event.job)} has a step whose machines are all closed for good")
        due = math.inf if job_index is None else self._shop.jobs.due[job_index]
        if event.due is not None:
            due = parse_time_argument("due", event.due, self._shop.clock, use_end_of_day=True)
        weight = 1.0 if job_index is None else self._shop.jobs.weight[job_index]
        if event.weight is not None:
            weight = event.weight
        return JobData(due, weight, family, operations, done_count)

    def _parse_modes(self, durations: Mapping[str, float], family: int) -> list[Mode]:
        modes = []
        for name, duration in durations.items():
            machine = self.get_machine_index(name)
            power = self._shop.machines[machine].power * self._shop.clock.energy_factor
            modes.append(Mode(machine, duration, power, family))
        return modes

    def _get_table_modes(self, operation: int, family: int) -> list[Mode]:
        rows = slice(*self._shop.routes.first_mode[operation : operation + 2].tolist())
        return [
            Mode(machine, duration, power, family, wait, is_unsplittable)
            for machine, duration, power, wait, is_unsplittable in zip(
                *(column[rows].tolist() for column in self._mode_columns), strict=True
            )
        ]

    def _get_operation_family(self, event: Release, operation: int, job_family: int) -> int:
        families = self._shop.routes.family
        return job_family if families is None or event.family is not None else int(families[operation])

    def _get_family_index(self, event: Release, job_index: int | None) -> int:
        jobs = self._shop.jobs
        if jobs.family is None:
            return 0
        if event.family is None and job_index is not None:
            return int(jobs.family[job_index])
        name = normalize_name(event.family or "")
        return self._family_indices.setdefault(name, _FIRST_UNLISTED_FAMILY + len(self._family_indices))
