"""How today's tables differ from earlier ones, and a plan from an earlier one."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from paretoshop.model.schedule_metadata import convert_time
from paretoshop.model.shop import Shop
from paretoshop.planning.editing import OperationKey, get_operation_key
from paretoshop.planning.moves import Move
from paretoshop.planning.results import ScoredPlan
from paretoshop.runtime.tolerances import TIME_TOLERANCE

type Positions = Mapping[OperationKey, tuple[str, float]]  # the machine and start of each operation


class ShopChange(NamedTuple):
    name: str  # of a job or a machine
    change: str
    before: str = ""
    after: str = ""


def _describe_jobs(shop: Shop) -> dict[str, dict[str, str]]:
    """Return the compared properties of each job as text, which does not depend on the shop's time 0."""
    routes, clock = shop.routes, shop.clock
    first_operations = routes.first_operation[:-1]
    durations = np.minimum.reduceat(routes.duration, routes.first_mode[:-1])
    work = np.add.reduceat(durations, first_operations)
    done_work = np.add.reduceat(durations * np.where(routes.is_open, np.nan_to_num(routes.done), 1.0), first_operations)

    def format_times(times: np.ndarray, is_stated: np.ndarray) -> list[str]:
        times = np.where(is_stated, times, 0.0)
        texts = clock.format_times(times, False) if clock.is_dated else map(clock.format_time, times.tolist())
        return [text if stated else "none" for text, stated in zip(texts, is_stated.tolist(), strict=True)]

    jobs = shop.jobs
    columns = {
        "due date": format_times(jobs.due, np.isfinite(jobs.due)),
        "release": format_times(
            jobs.release, np.ones(len(jobs), bool) if jobs.has_release is None else jobs.has_release
        ),
        "weight": [f"{weight:g}" for weight in jobs.weight.tolist()],
        "work": list(map(clock.format_duration, work.tolist())),
        "progress": [f"{share:.0%}" for share in (done_work / np.where(work > 0, work, 1.0)).tolist()],
    }
    return {name: {label: texts[index] for label, texts in columns.items()} for index, name in enumerate(jobs.names)}


def list_shop_changes(earlier: Shop, shop: Shop) -> list[ShopChange]:
    """Return the changed machines, and then the new, changed and removed jobs."""
    earlier_machines, machines = ({machine.name for machine in each.machines} for each in (earlier, shop))
    earlier_jobs, jobs = _describe_jobs(earlier), _describe_jobs(shop)
    return [
        *(ShopChange(name, "new machine") for name in sorted(machines - earlier_machines)),
        *(ShopChange(name, "machine removed") for name in sorted(earlier_machines - machines)),
        *(
            ShopChange(name, "new order", "", f"due {jobs[name]['due date']}")
            for name in jobs
            if name not in earlier_jobs
        ),
        *(
            ShopChange(name, label, earlier_jobs[name][label], text)
            for name in jobs
            if name in earlier_jobs
            for label, text in jobs[name].items()
            if text != earlier_jobs[name][label]
        ),
        *(ShopChange(name, "no longer listed") for name in earlier_jobs if name not in jobs),
    ]


def get_positions(plan: ScoredPlan, shop: Shop) -> dict[OperationKey, tuple[str, float]]:
    """Return the positions in `plan`, which is in plan time, with their starts on the clock of `shop`."""
    return {
        get_operation_key(activity): (activity.machine, convert_time(activity.start, plan.shop.clock, shop.clock))
        for activity in plan.schedule
        if activity.kind == "job"
    }


def find_moves(plan: ScoredPlan, earlier: Positions) -> list[Move]:
    """Return the differences of `plan` from `earlier` by start, with the default tolerance of a re-plan."""
    routes = plan.shop.routes
    tolerance = float(np.median(np.minimum.reduceat(routes.duration, routes.first_mode[:-1])))
    min_shift = max(TIME_TOLERANCE, plan.shop.clock.resolution)

    def generate_moves() -> Iterator[Move]:
        for (job, step), (machine, start) in get_positions(plan, plan.shop).items():
            if start < (plan.initial_state.now or 0.0):
                continue
            if (job, step) not in earlier:
                yield Move(job, "new", "", None, machine, start, step=step)
                continue
            earlier_machine, earlier_start = earlier[job, step]
            shift = abs(start - earlier_start) if machine == earlier_machine else math.inf
            if shift > min_shift:
                change = "moved" if shift > tolerance + TIME_TOLERANCE else "shifted"
                yield Move(job, change, earlier_machine, earlier_start, machine, start, step=step)

    return sorted(generate_moves(), key=lambda move: move.start)
