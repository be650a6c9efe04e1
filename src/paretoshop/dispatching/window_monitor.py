"""Adds to a dispatcher's answers the delayed start of an operation, and the strict windows that are missed."""

import numpy as np

from paretoshop.dispatching.events import Answer
from paretoshop.errors import quote_value
from paretoshop.model.shop import Shop
from paretoshop.runtime.arrays import Records
from paretoshop.simulation.scope import find_unsplittable_modes


class WindowMonitor:
    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._strict_machines = {
            machine.name: index
            for index, machine in enumerate(shop.machines)
            if machine.maintenance and machine.maintenance.rule == "strict"
        }
        unsplittable_machines = np.unique(shop.routes.machine[find_unsplittable_modes(shop)]).tolist()
        self._delaying_machines = self._strict_machines | {
            shop.machines[index].name: index for index in unsplittable_machines
        }
        self._reported_counts = np.zeros(len(shop.machines), np.int64)
        self._reported_lateness = np.zeros(len(shop.machines))

    def annotate_answer(self, answer: Answer, timelines: Records, now: float) -> Answer:
        """Fill in `start_at` and `warning`. `timelines` is the machines' state after the event."""
        if not self._delaying_machines:
            return answer
        warnings = self._collect_missed_windows(timelines)
        if answer.start is not None and answer.machine in self._delaying_machines:
            timeline = timelines[self._delaying_machines[answer.machine]]
            if timeline["operation_start"] > now:
                answer = answer._replace(start_at=float(timeline["operation_start"]))
            if timeline["expected_lateness"] > 0:
                warnings.append(
                    f"job {quote_value(answer.start)} will make a strict service "
                    f"of machine {quote_value(answer.machine)} late by "
                    f"{self._shop.clock.format_duration(float(timeline['expected_lateness']))}"
                )
        return answer._replace(warning="; ".join(warnings) or None)

    def _collect_missed_windows(self, timelines: Records) -> list[str]:
        """Any event can bring any machine's maintenance up to date, so all of them are checked."""
        clock = self._shop.clock
        warnings = []
        totals = timelines[["missed_count", "missed_lateness", "last_missed_window"]]
        for index in np.flatnonzero(timelines["missed_count"] > self._reported_counts).tolist():
            count, lateness, window_start = totals[index].item()
            warnings.append(
                f"machine {quote_value(self._shop.machines[index].name)} misses {count - self._reported_counts[index]} "
                f"strict service window(s), late by {clock.format_duration(lateness - self._reported_lateness[index])} "
                f"(the latest opens at {clock.format_time(window_start)})"
            )
            self._reported_counts[index] = count
            self._reported_lateness[index] = lateness
        return warnings
