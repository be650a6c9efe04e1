"""Drives one chain from Python: configures it for a run, and advances it in slices."""

import math
import time
from typing import NamedTuple

import numpy as np

from paretoshop.pareto.archive import EXTERNAL_SLOT, create_archive, get_entries, is_full
from paretoshop.pareto.front import Front
from paretoshop.planning.solvers.job_shop import measures
from paretoshop.planning.solvers.job_shop.instance import Instance
from paretoshop.planning.solvers.job_shop.search.annealer import MAX_OBJECTIVES, Criteria, anneal
from paretoshop.planning.solvers.job_shop.search.chain import create_chain
from paretoshop.planning.solvers.job_shop.search.moves import MOVE_NAMES
from paretoshop.planning.solvers.job_shop.search.scales import compute_load_factor
from paretoshop.planning.solvers.job_shop.solution import GENE, Solution, save_genes
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.rng import create_rng_state
from paretoshop.runtime.tolerances import MIN_DIVISOR

_MAX_SLOT_GENES = 500_000
_MAX_SLOTS = 256
_MIN_SLOTS = 2
_INITIAL_WORK_RATE = 2e6  # node evaluations in each second
_MAX_WORK_PER_CALL = 2_000_000

_VIOLATION_PRICE = 30.0  # in units of `time_price`
_SETUP_GUIDANCE = 0.7  # the extra weight of setup time at the start of a hot run, likewise
_MIN_TIMING_SHARE = 0.02  # of the temperature that is due to energy or cost, for idle time to be a decision
_MAKESPAN_WIDTH = 4.0  # in temperatures
_NONCRITICAL_RATE = 0.3
_INFEASIBLE_NONCRITICAL_RATE = 0.05
_REPAIR_RATE = 0.9
_DELAYING_REPAIR_RATE = 0.3  # where any operation may have a deliberate delay
_MOVE_RATES = {
    "relocate": 0.9,
    "swap": 0.8,
    "relocate_job": 1.3,
    "swap_jobs": 1.0,
    "reinsert_job": 1.3,
    "retime": 0.6,
    "maintenance": 0.2,
    "priority": 0.2,
    "restore": 0.7,
}


class Scalarization(NamedTuple):
    weights: Floats  # by measure
    criteria: Criteria
    power_cap: float = math.inf


class Slice(NamedTuple):
    temperature: float  # relative to the weighted scales of the measures
    cooling_factor: float  # for each move
    guidance: float  # from 1 at the start of a hot run down to 0
    max_moves: int
    seconds: float
    begin: int  # the range of positions that moves may change
    end: int


class Worker:
    def __init__(self, instance: Instance, scales: Floats, rng: np.random.Generator) -> None:
        self._instance = instance
        self._scales = scales
        problem = instance.problem
        self._chain = create_chain(problem, instance.create_graph(), create_rng_state(rng))
        size = len(self._chain.graph.order)
        self._slots = np.zeros((np.clip(_MAX_SLOT_GENES // size, _MIN_SLOTS, _MAX_SLOTS), size), GENE)
        self._work_rate = _INITIAL_WORK_RATE
        self.has_resources = problem.resources is not None
        self._has_pins = bool((problem.operations["pinned_start"] < math.inf).any())

    @property
    def totals(self) -> Floats:
        return self._chain.totals

    @property
    def temperature(self) -> float:
        return float(self._chain.control[0].temperature)

    @property
    def move_count(self) -> int:
        return int(self._chain.control[0].move_count)

    def load_solution(self, solution: Solution) -> None:
        self._power_cap = solution.power_cap
        self._instance.evaluate_solution(self._chain.graph, solution, self._chain.totals)
        self._chain.control[0].is_stale = True

    def save_solution(self) -> Solution:
        genes = np.zeros(len(self._chain.graph.order), GENE)
        save_genes(self._instance.problem, self._chain.graph, genes)
        return Solution(genes, self._power_cap, has_fixed_choices=True)

    def save_sorted_solution(self) -> Solution:
        """Return the solution in the order of its starts, which the chain maintains cheaply but restores slowly."""
        count = self._instance.problem.operation_count
        genes = self.save_solution().genes
        genes[:count] = genes[np.argsort(self._chain.graph.timings["start"][genes["node"][:count]], kind="stable")]
        return Solution(genes, self._power_cap, has_fixed_choices=True)

    def configure(self, scalarization: Scalarization) -> None:
        """Call this after `load_solution`."""
        problem = self._instance.problem
        control = self._chain.control[0]
        weights = self._chain.weights
        weights[:] = scalarization.weights
        self._criteria = scalarization.criteria
        shares = weights * self._scales
        shares[measures.JOB_TARDINESS] *= compute_load_factor(
            problem, self._scales, self.totals[measures.JOB_TARDINESS]
        )
        self._unit_temperature = shares.sum()
        energy_share = (shares[measures.ENERGY] + shares[measures.COST]) / self._unit_temperature
        control.time_price = self._unit_temperature / problem.time_scale
        weights[measures.VIOLATION] = _VIOLATION_PRICE * control.time_price
        control.min_makespan = self._instance.constant_totals[measures.MAKESPAN]
        control.tracks_makespan = self._criteria.matrix[:, measures.MAKESPAN].any()
        control.tracks_peak_power = self._criteria.matrix[:, measures.PEAK_POWER].any()
        is_rescheduling = self._instance.initial_state.now is not None
        has_cost = shares[measures.COST] > _MIN_TIMING_SHARE * self._unit_temperature
        has_idle_power = problem.machines["idle_power"].any() and not problem.on_from_start
        control.delays_first_operations = has_idle_power and energy_share > _MIN_TIMING_SHARE
        control.delays_all_operations = has_cost or is_rescheduling
        # A repair avoids delays, but ignores tariffs and the earlier plan.
        control.repair_rate = _DELAYING_REPAIR_RATE if control.delays_all_operations else _REPAIR_RATE
        control.repair_rate *= (1 - energy_share) ** 2
        is_useful = {
            "retime": has_idle_power or problem.calendar is not None,
            "maintenance": (problem.machines["interval"] < math.inf).any(),
            "priority": problem.resources is not None,
            "restore": is_rescheduling or self._has_pins,
        }
        rates = {name: _MOVE_RATES[name] if is_useful.get(name, True) else 0.0 for name in MOVE_NAMES}
        if not (control.delays_first_operations or control.delays_all_operations):
            rates["retime"] *= _MIN_TIMING_SHARE
        elif has_cost:
            rates["retime"] *= 2
        self._cumulative_rates = np.cumsum(list(rates.values()))
        self._regular_share = 1 - energy_share

    def _set_parameters(self, part: Slice) -> None:
        control = self._chain.control[0]
        weights = self._chain.weights
        control.temperature = part.temperature * self._unit_temperature
        control.cooling_factor = part.cooling_factor
        guidance = _SETUP_GUIDANCE * part.guidance * self._regular_share * control.time_price
        control.setup_price = weights[measures.SETUP_TIME] + guidance
        if weights[measures.MAKESPAN] > 0:
            control.makespan_width = _MAKESPAN_WIDTH * part.temperature * self._scales[measures.MAKESPAN]
        is_infeasible = self.totals[measures.VIOLATION] > self._criteria.limits[MAX_OBJECTIVES]
        control.critical_flow = weights[measures.VIOLATION] / 2 if is_infeasible else 0.0
        control.noncritical_rate = _INFEASIBLE_NONCRITICAL_RATE if is_infeasible else _NONCRITICAL_RATE
        control.begin = part.begin
        control.end = part.end
        control.is_stale = True

    def run_slice(self, part: Slice, points: Floats, context: ExecutionContext) -> Front[Solution]:
        """Return the solutions that improve on the front with `points`."""
        deadline = time.perf_counter() + part.seconds
        self._set_parameters(part)
        control = self._chain.control[0]
        max_moves = self.move_count + part.max_moves
        found = Front[Solution](points[:0], [])
        archive = create_archive(points, len(self._slots))
        while True:
            start_time = time.perf_counter()
            start_work = int(control.work)
            max_work = start_work + 1 + int(min(_MAX_WORK_PER_CALL, (deadline - start_time) * self._work_rate))
            arguments = (self._cumulative_rates, self._criteria, archive, self._slots, max_moves, max_work)
            anneal(self._instance.problem, self._chain, *arguments)
            end_time = time.perf_counter()
            self._work_rate = (
                self._work_rate + (control.work - start_work) / max(end_time - start_time, MIN_DIVISOR)
            ) / 2
            is_finished = self.move_count >= max_moves or end_time >= deadline or context.interrupted
            if is_finished or is_full(archive):
                points, slots = get_entries(archive)
                is_new = slots != EXTERNAL_SLOT
                solutions = [
                    Solution(self._slots[slot].copy(), self._power_cap, has_fixed_choices=True)
                    for slot in slots[is_new]
                ]
                found = found.merge(Front(points[is_new], solutions))
                if is_finished:
                    return found
                archive = create_archive(points, len(self._slots))
