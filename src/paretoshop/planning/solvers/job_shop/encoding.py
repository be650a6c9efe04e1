"""Converts a schedule, which may be incomplete or invalid, to a solution."""

import math

import numpy as np

from paretoshop.model.resolved_schedule import Placement, ResolvedSchedule
from paretoshop.model.resources import MAX_DEMANDS, NO_RESOURCE
from paretoshop.model.schedule import Schedule
from paretoshop.model.schedule_table import tabulate_schedule
from paretoshop.model.shop_index import NO_INDEX
from paretoshop.planning.solvers.job_shop.graph import AUTOMATIC_MAINTENANCE, DEFERRED_MAINTENANCE
from paretoshop.planning.solvers.job_shop.instance import Instance
from paretoshop.planning.solvers.job_shop.problem import create_planned_records, get_predecessor
from paretoshop.planning.solvers.job_shop.solution import Solution, create_genes
from paretoshop.runtime.arrays import Floats, Ints

_NO_MODE = -1


def _list_choices(placement: Placement) -> list[int]:
    """Return the index of the chosen alternative for each demand. Without one, it is the index of the demand."""
    choices = list(range(MAX_DEMANDS))
    for index, (demand, resource) in enumerate(zip(*placement.choice, strict=False)):
        if resource != NO_RESOURCE:
            choices[index] = demand.alternatives.index(resource)
    return choices


def _invert_indices(indices: Ints, size: int) -> Ints:
    """Return the position in `indices` of each number below `size`, or NO_INDEX. NO_INDEX maps to itself."""
    positions = np.full(size + 1, NO_INDEX)
    positions[indices] = np.arange(len(indices))
    return positions


class ScheduleEncoder:
    """Operations that the schedule lacks come last, unless one that it has needs them."""

    def __init__(self, instance: Instance, schedule: Schedule) -> None:
        self._instance = instance
        problem = instance.problem
        count = problem.operation_count
        self._starts = np.full(count, math.inf)
        self._machines = np.full(count, len(problem.machines))  # also for a machine that the shop lacks
        self._modes = np.full(count, _NO_MODE)
        self._choices = np.tile(np.arange(MAX_DEMANDS), (count, 1))
        self._maintenance_starts = np.full(count + len(problem.machines), DEFERRED_MAINTENANCE)
        self._planned = create_planned_records(len(self._maintenance_starts))
        self._read_schedule(ResolvedSchedule(instance.shop, tabulate_schedule(schedule)))
        self._order = self._complete_order()

    def _read_schedule(self, rows: ResolvedSchedule) -> None:
        instance = self._instance
        routes = instance.shop.routes
        nodes = _invert_indices(instance.initial_state.free_operations, len(routes.operation_number))[rows.operation]
        modes = _invert_indices(instance.shop_modes, len(routes.machine))[rows.mode]
        choices = np.array(list(map(_list_choices, rows.placements.values)), np.int64).reshape(-1, MAX_DEMANDS)
        choices = choices[rows.placements.codes]
        is_free = rows.is_job & (nodes != NO_INDEX)
        self._starts[nodes[is_free]] = rows.start[is_free]
        has_machine = is_free & (rows.machine != NO_INDEX)
        self._machines[nodes[has_machine]] = rows.machine[has_machine]
        assigned_rows = np.flatnonzero(is_free & (modes != NO_INDEX))
        assigned_nodes = nodes[assigned_rows]
        self._modes[assigned_nodes] = modes[assigned_rows]
        self._planned["start"][assigned_nodes] = rows.start[assigned_rows]
        self._planned["end"][assigned_nodes] = rows.end[assigned_rows]
        self._choices[assigned_nodes] = choices[assigned_rows]
        # A setup or maintenance belongs to the next assigned operation on its machine, or else to the machine's end.
        following = np.searchsorted(assigned_rows, np.arange(len(rows)))
        has_following = np.append(rows.machine[assigned_rows], NO_INDEX)[following] == rows.machine
        owners = np.where(has_following, np.append(assigned_nodes, 0)[following], len(self._starts) + rows.machine)
        self._read_preparations(rows, owners, choices - np.arange(MAX_DEMANDS))

    def _read_preparations(self, rows: ResolvedSchedule, owners: Ints, choice_offsets: Ints) -> None:
        """Store the first setup and the first maintenance of each node in `owners`."""

        def store_first_activities(name: str, is_selected: np.ndarray) -> tuple[Ints, Floats, Ints]:
            selected_rows = np.flatnonzero(is_selected & (rows.machine != NO_INDEX))
            nodes, first_indices, counts = np.unique(owners[selected_rows], return_index=True, return_counts=True)
            first_rows = selected_rows[first_indices]
            self._planned[f"{name}_end"][nodes] = rows.end[first_rows]
            self._planned[f"{name}_choices"][nodes] = choice_offsets[first_rows]
            return nodes, rows.start[first_rows], counts

        nodes, starts, _ = store_first_activities("setup", rows.is_setup)
        self._planned["setup_start"][nodes] = starts
        has_maintenance = np.array([machine.maintenance is not None for machine in rows.shop.machines])
        nodes, starts, counts = store_first_activities("maintenance", rows.is_service & has_maintenance[rows.machine])
        # A gene states one activity. Several lie in a long idle time, where they need no decision.
        self._maintenance_starts[nodes] = np.where(counts == 1, starts.clip(0.0), AUTOMATIC_MAINTENANCE)

    def store_as_earlier_plan(self) -> None:
        """Make evaluation keep the schedule's setups and resources, and in a re-plan count the moves from it."""
        problem = self._instance.problem
        problem.planned[:] = self._planned
        if self._instance.initial_state.now is not None:
            operations = problem.operations[: problem.operation_count]
            is_known = self._starts < math.inf
            operations["earlier_machine"][is_known] = self._machines[is_known]
            operations["earlier_start"][is_known] = self._starts[is_known]

    def _list_arcs(self) -> list[tuple[int, int]]:
        """Return each precedence among the operations, sorted topologically by its successor."""
        problem = self._instance.problem
        order = self._instance.operations.topological_order
        columns = problem.operations[["previous", "predecessor_count"]][order].tolist()
        arcs = []
        for node, (previous, predecessor_count) in zip(order.tolist(), columns, strict=True):
            if previous < problem.operation_count:
                arcs.append((previous, node))
            for index in range(1, predecessor_count):
                arcs.append((int(get_predecessor(problem, problem.operations[node], index)), node))
        return arcs

    def _complete_order(self) -> Ints:
        """Also assign a mode to each operation that has none."""
        operations = self._instance.problem.operations[: len(self._starts)]
        # New operations keep the order in which they are needed.
        last_start = self._starts[self._starts < math.inf].max(initial=0.0)
        new_keys = last_start + 1 + operations["target"] - operations["target"].min(initial=0.0)
        is_new = (self._starts == math.inf).tolist()
        # Of operations with the same start, one without duration comes first.
        durations = np.where(self._modes == _NO_MODE, 1.0, self._instance.problem.modes["duration"][self._modes])
        keys = list(zip(np.where(is_new, new_keys, self._starts).tolist(), (durations > 0).tolist(), strict=True))
        arcs = self._list_arcs()
        for predecessor, successor in reversed(arcs):
            if is_new[predecessor]:
                keys[predecessor] = min(keys[predecessor], keys[successor])
        for predecessor, successor in arcs:
            keys[successor] = max(keys[successor], keys[predecessor])
        topological_order = self._instance.operations.topological_order
        order = np.array(sorted(topological_order.tolist(), key=keys.__getitem__), np.int64)
        self._assign_missing_modes(order)
        return order

    def _assign_missing_modes(self, order: Ints) -> None:
        """Balance the load."""
        problem = self._instance.problem
        assigned = problem.modes[self._modes[self._modes != _NO_MODE]]
        loads: Floats = np.bincount(assigned["machine"], assigned["duration"], len(problem.machines)).astype(float)
        for node in order[self._modes[order] == _NO_MODE].tolist():
            operation = problem.operations[node]
            modes = problem.modes[operation.first_mode :][: operation.mode_count]
            index = int((loads[modes["machine"]] + modes["duration"]).argmin())
            loads[modes[index].machine] += modes[index].duration
            self._modes[node] = operation.first_mode + index
            self._maintenance_starts[node] = AUTOMATIC_MAINTENANCE

    def create_solution(self, keep_times: bool, keep_final_maintenance: bool = False) -> Solution:
        """With `keep_times`, no operation or maintenance starts earlier than in the schedule."""
        order = self._order
        genes = create_genes(self._instance.problem, order, self._modes[order])
        genes["choices"][: len(order)] = self._choices[order]
        if keep_times:
            genes["earliest_start"][: len(order)] = np.nan_to_num(self._starts[order], posinf=0.0)
            kept_count = len(genes) if keep_final_maintenance else len(order)
            genes["maintenance_start"][:kept_count] = self._maintenance_starts[genes["node"][:kept_count]]
        return Solution(genes)
