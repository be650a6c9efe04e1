"""Builds the records of the free operations: their precedence, due dates, pins and estimates."""

import graphlib
import math

import numpy as np

from paretoshop.model.shop import Shop
from paretoshop.planning.initial_state import InitialState
from paretoshop.planning.solvers.job_shop.problem import NEW_OPERATION, OPERATION
from paretoshop.runtime.arrays import Floats, Ints, Records, compute_offsets, create_records


class OperationBuilder:
    """`records` has one for each node. `sources` has the job of each source node."""

    def __init__(self, shop: Shop, initial_state: InitialState) -> None:
        self._shop = shop
        self._initial_state = initial_state
        free = initial_state.free_operations
        self._count = count = len(free)
        jobs = shop.routes.get_operation_jobs()[free]
        self._is_first = np.diff(jobs, prepend=-1) != 0
        self.sources = jobs[self._is_first]
        self._first_nodes = dict(zip(self.sources.tolist(), np.flatnonzero(self._is_first).tolist(), strict=True))
        self.first_source = count + 2 * len(shop.machines)
        node_count = self.first_source + len(self.sources)
        nodes = np.arange(node_count)
        self.records = create_records(
            OPERATION, node_count, previous=nodes, due=math.inf, pinned_start=math.inf, earlier_machine=NEW_OPERATION
        )
        operations = self.records[:count]
        is_last = free == shop.routes.first_operation[jobs + 1] - 1
        has_next = np.diff(jobs, append=-1) == 0
        source_nodes = self.first_source + self._is_first.cumsum() - 1
        operations["family"] = shop.operation_families[free]
        operations["job"] = jobs
        operations["previous"] = np.where(self._is_first, source_nodes, nodes[:count] - 1)
        operations["next"] = np.where(has_next, nodes[:count] + 1, source_nodes)
        operations["predecessor_count"] = 1
        operations["successor_count"] = has_next
        operations["is_last"] = is_last
        operations["due"] = np.where(is_last, shop.jobs.due[jobs], math.inf)
        operations["weight"] = np.where(is_last, shop.jobs.weight[jobs], 0.0)
        operations["job_release"] = shop.jobs.release[jobs]
        pinned_start = initial_state.pinned_start[free]
        operations["release"] = np.where(np.isnan(pinned_start), initial_state.frozen_until, pinned_start)
        operations["pinned_start"] = np.nan_to_num(pinned_start + shop.clock.resolution, nan=math.inf)
        self.source_ready_times = shop.jobs.release[self.sources].copy()
        self.source_locations = np.full(len(self.sources), len(shop.machines))
        self._apply_progress()
        self._components: dict[int, list[int]] = {}  # by a job's first node, the last nodes that it comes after
        self._assemblies: dict[int, list[int]] = {}  # the inverse
        self.links = self._link_assemblies(
            dict(zip(jobs[is_last].tolist(), nodes[:count][is_last].tolist(), strict=True))
        )
        self.topological_order = self._sort_topologically()

    def _apply_progress(self) -> None:
        unknown_location = len(self._shop.machines) + 1
        for index, job in enumerate(self.sources.tolist()):
            if progress := self._initial_state.job_progress.get(job):
                self.source_ready_times[index] = max(self.source_ready_times[index], progress.ready_time)
                self.source_locations[index] = (
                    unknown_location if progress.machine_index is None else progress.machine_index
                )

    def _link_assemblies(self, last_nodes: dict[int, int]) -> Ints:
        precedence = self._shop.jobs.precedence
        progress = self._initial_state.job_progress
        for component, assembly in () if precedence is None else precedence.tolist():
            first_node = self._first_nodes.get(assembly)
            if first_node is None or assembly in progress:
                continue
            if (last_node := last_nodes.get(component)) is not None:
                self._components.setdefault(first_node, []).append(last_node)
                self._assemblies.setdefault(last_node, []).append(first_node)
            elif component in progress:
                source = self.records[first_node].previous - self.first_source
                self.source_ready_times[source] = max(self.source_ready_times[source], progress[component].ready_time)
        links: list[int] = []
        for node in sorted(self._components.keys() | self._assemblies.keys()):
            record = self.records[node]
            record.first_link = len(links)
            components = self._components.get(node, [])
            record.predecessor_count += len(components)
            links += components
            if assemblies := self._assemblies.get(node):
                record.next = assemblies[0]
                record.successor_count = len(assemblies)
                links += assemblies[1:]
        return np.array(links, np.uint32)

    def _sort_topologically(self) -> Ints:
        """The operations of a job stay together."""
        if not self._components:
            return np.arange(self._count)
        jobs = self.records["job"]
        graph = {job: jobs[self._components.get(node, [])].tolist() for job, node in self._first_nodes.items()}
        ranks = np.zeros(len(self._shop.jobs), np.int64)
        ranks[list(graphlib.TopologicalSorter(graph).static_order())] = np.arange(len(graph))
        return np.argsort(ranks[jobs[: self._count]], kind="stable")

    def set_modes(self, mode_counts: Ints, modes: Records, open_shares: Floats) -> None:
        """Also compute the estimates. `open_shares` is by machine."""
        operations = self.records[: self._count]
        first_modes = compute_offsets(mode_counts)[:-1]
        operations["first_mode"] = first_modes
        operations["mode_count"] = mode_counts
        if self._count:
            self._estimate_heads(np.minimum.reduceat(modes["duration"] + modes["lag"], first_modes).tolist())
            elapsed_times = np.minimum.reduceat(modes["duration"] / open_shares[modes["machine"]], first_modes)
            self._estimate_targets(elapsed_times, np.minimum.reduceat(modes["lag"], first_modes))

    def _estimate_heads(self, min_times: list[float]) -> None:
        operations = self.records[: self._count]
        heads = operations["release"].copy()
        heads[self._is_first] = np.maximum(heads[self._is_first], self.source_ready_times)
        values = heads.tolist()
        is_first = self._is_first.tolist()
        for node in self.topological_order.tolist():
            for predecessor in self._components.get(node, ()) if is_first[node] else (node - 1,):
                values[node] = max(values[node], values[predecessor] + min_times[predecessor])
        operations["head"] = values

    def _estimate_targets(self, elapsed_times: Floats, lags: Floats) -> None:
        operations = self.records[: self._count]
        # A job without a due date comes after all others, at a finite time.
        due = operations["due"]
        latest = max(due[due < math.inf].max(initial=0.0), operations["head"].max()) + elapsed_times.sum()
        targets = np.minimum(np.minimum(due, latest) - lags, operations["pinned_start"] + elapsed_times).tolist()
        tails = lags.tolist()
        urgencies = operations["weight"].tolist()
        has_next = (~operations["is_last"] & (operations["successor_count"] > 0)).tolist()
        lag_list = lags.tolist()
        elapsed_list = elapsed_times.tolist()
        for node in self.topological_order[::-1].tolist():
            weight = urgencies[node]
            for successor in (node + 1,) if has_next[node] else self._assemblies.get(node, ()):
                distance = lag_list[node] + elapsed_list[successor]
                targets[node] = min(targets[node], targets[successor] - distance)
                tails[node] = max(tails[node], tails[successor] + distance)
                urgencies[node] = max(urgencies[node], min(weight + urgencies[successor], 2 * urgencies[successor]))
        operations["target"] = targets
        operations["tail"] = tails
        operations["urgency"] = urgencies
