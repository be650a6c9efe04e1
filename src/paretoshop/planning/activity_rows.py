"""A plan as one array with a row for each activity. Solvers return this, and results and reports read it."""

import numpy as np

from paretoshop.model.resources import MAX_DEMANDS, NO_RESOURCE, Requirement, format_resource_use
from paretoshop.model.schedule import Activity, MaintenanceWindows, Schedule, attach_resource_use, group_by_machine
from paretoshop.model.shop import Shop
from paretoshop.model.shop_index import get_shop_index
from paretoshop.runtime.arrays import Ints, Records, define_record_type

MAINTENANCE = -1  # instead of the index of a job, an operation and a mode
_MAINTENANCE_INDICES = (MAINTENANCE, MAINTENANCE, MAINTENANCE)

# A setup has the job, operation and mode that it precedes. Maintenance has the start of its window, and its deviation
# from that window. `resources` has the chosen resource for each demand of `get_requirement`, padded with NO_RESOURCE.
ACTIVITY_ROW = define_record_type(
    machine="i4",
    job="i4",
    operation="i4",
    mode="i4",
    is_setup="?",
    start="f8",
    end="f8",
    window_start="f8",
    deviation="f8",
    resources=("i2", MAX_DEMANDS),
)


def get_requirement(shop: Shop, machine_index: int, mode: int, is_setup: bool) -> Requirement:
    if mode == MAINTENANCE:
        return shop.machines[machine_index].maintenance_requirement
    return shop.machines[machine_index].setup_requirement if is_setup else shop.get_mode_requirement(mode)


def convert_to_schedule(shop: Shop, rows: Records) -> Schedule:
    machine_names = [machine.name for machine in shop.machines]
    job_names = shop.jobs.names
    operation_numbers = shop.routes.operation_number.tolist()
    schedule = Schedule()
    columns = rows[["machine", "job", "operation", "is_setup", "start", "end"]].tolist()
    for machine_index, job_index, operation, is_setup, start, end in columns:
        machine_name = machine_names[machine_index]
        if job_index == MAINTENANCE:
            schedule.append(Activity(machine_name, "service", "", None, start, end))
        else:
            kind = "setup" if is_setup else "job"
            schedule.append(
                Activity(machine_name, kind, job_names[job_index], operation_numbers[operation], start, end)
            )
    if not shop.plant.resources:
        return schedule
    texts, text_indices = format_resource_uses(shop, rows)
    return [
        attach_resource_use(activity, texts[index])
        for activity, index in zip(schedule, text_indices.tolist(), strict=True)
    ]


def fill_single_operation_rows(shop: Shop, rows: Records) -> Records:
    """Set `operation`, `mode` and `resources` from `job` and `machine`, in a shop without coupling features."""
    routes = shop.routes
    keys = routes.get_mode_operations() * len(shop.machines) + routes.machine
    order = np.argsort(keys)
    positions = np.searchsorted(keys, rows["job"].astype(np.int64) * len(shop.machines) + rows["machine"], sorter=order)
    rows["operation"] = rows["job"]
    rows["mode"] = np.where(rows["job"] == MAINTENANCE, MAINTENANCE, order[positions.clip(max=len(order) - 1)])
    rows["resources"] = NO_RESOURCE
    return rows


def convert_to_rows(shop: Shop, schedule: Schedule, windows: MaintenanceWindows) -> Records:
    """All machines and steps of `schedule` must be in `shop`. Each setup is assigned to the next job on its machine.

    A job on a machine that is not eligible gets the first mode of its operation. Breakdowns are left out.
    """
    shop_index = get_shop_index(shop, schedule)
    rows = []
    for name, activities in group_by_machine(shop_index.fill_steps(schedule)).items():
        next_job_indices: tuple[int | None, ...] = _MAINTENANCE_INDICES
        for activity in reversed(activities):
            if activity.kind == "breakdown":
                continue
            machine_index, job_index, operation, mode, _, chosen, _ = shop_index.resolve_activity(activity)
            if activity.kind == "job":
                mode = int(shop.routes.first_mode[operation]) if mode is None else mode
                next_job_indices = job_index, operation, mode
            indices = _MAINTENANCE_INDICES if activity.kind == "service" else next_job_indices
            if activity.kind == "setup" and mode is not None and shop_index.is_coupled:
                indices = job_index, operation, mode  # a re-plan keeps a started setup whose operation cannot follow
            window = windows.get((name, activity.start), (0.0, 0.0))
            resources = chosen + (NO_RESOURCE,) * (MAX_DEMANDS - len(chosen))
            rows.append(
                (machine_index, *indices, activity.kind == "setup", activity.start, activity.end, *window, resources)
            )
    return sort_by_machine(np.array(rows[::-1], ACTIVITY_ROW))


def group_by_resource_use(shop: Shop, rows: Records) -> list[Ints]:
    """Return the indices of `rows` in groups that share their machine, kind, requirement and chosen resources."""
    if not len(rows):
        return []
    requirement_index = shop.routes.requirement_index
    mode_keys = 0 if requirement_index is None else requirement_index[rows["mode"]]
    requirement_keys = np.select([rows["mode"] == MAINTENANCE, rows["is_setup"]], [-1, -2], mode_keys)
    keys = np.column_stack([rows["machine"], requirement_keys, rows["resources"]])
    order = np.lexsort(keys.T)
    return np.split(order, 1 + np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)))


def format_resource_uses(shop: Shop, rows: Records) -> tuple[list[str], Ints]:
    """Return the distinct `uses` texts of `rows`, and the index of each row's text."""
    indices_by_text: dict[str, int] = {}
    text_indices = np.empty(len(rows), np.int64)
    for row_indices in group_by_resource_use(shop, rows):
        row = rows[row_indices[0]]
        requirement = get_requirement(shop, row["machine"], row["mode"], row["is_setup"])
        text = format_resource_use(shop.plant.resources, requirement, row["resources"].tolist())
        text_indices[row_indices] = indices_by_text.setdefault(text, len(indices_by_text))
    return list(indices_by_text), text_indices


def sort_by_machine(rows: Records) -> Records:
    """The sort is stable, so each machine keeps its sequence."""
    return rows[np.argsort(rows["machine"], kind="stable")]
