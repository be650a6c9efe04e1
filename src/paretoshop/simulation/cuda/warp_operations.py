"""GPU versions of the SIMD and warp primitives, which are the only difference from the CPU simulator.

A block is one warp, which runs one simulation with a thread for each lane.
"""

import math
from typing import Any

from numba import cuda

from paretoshop.runtime import simd, warp
from paretoshop.runtime.arrays import Floats
from paretoshop.runtime.branch_hints import mark_cold
from paretoshop.runtime.jit import signed, unsigned
from paretoshop.runtime.prefetch import prefetch
from paretoshop.simulation import decisions, event_queue, registry
from paretoshop.simulation.bytecode import evaluate_full_width, fetch_instruction
from paretoshop.simulation.cuda.driver import WARP_SIZE
from paretoshop.simulation.cuda.intrinsics import load_four_words, narrow_to_int32, offset_array
from paretoshop.simulation.cuda.programs import LaneProgram
from paretoshop.simulation.instance import Instance
from paretoshop.simulation.state import Candidate, SimulationState, log_event

_FULL_MASK = 0xFFFFFFFF


def _sync_warp() -> None:
    cuda.syncwarp(_FULL_MASK)


def _is_leader() -> bool:
    _sync_warp()
    return cuda.threadIdx.x == 0


def _broadcast_from_leader(value: Any) -> Any:
    return type(value)(cuda.shfl_sync(_FULL_MASK, narrow_to_int32(value), 0))


def _load_register(registers: Floats, position: int, width: int) -> float:
    """`position` advances by 8 lanes for each register. A thread has one double in each, so it is a byte offset."""
    return offset_array(registers, position)[0]


def _store_register(registers: Floats, position: int, value: float) -> None:
    offset_array(registers, position)[0] = value


def _divide(a: float, b: float) -> float:
    """Protected division. A zero operand, common with empty queues, would send the warp through a slow subroutine."""
    quotient = (1.0 if a == 0 else a) / (1.0 if b == 0 else b)
    return 1.0 if b == 0 else a if (a == 0) & (b == b) else quotient


def _score_candidate(definitions: Any, program: LaneProgram, candidate: Candidate) -> float:
    registry.fill_terminals(definitions, program.terminal_mask, program.registers, 0, (candidate,))
    index = unsigned(0)
    while index != unsigned(len(program.constants)):
        constant = program.constants[index]
        index = unsigned(index + 1)
        _store_register(program.registers, constant.position, constant.value)
    return evaluate_full_width(program)  # type: ignore[arg-type]


def _reduce_min(score: float, count: int) -> tuple[float, int]:
    is_active = unsigned(cuda.threadIdx.x) < count
    lane_score = score if is_active & (score < math.inf) else math.inf
    min_score = lane_score
    distance = 1
    while distance < WARP_SIZE:
        min_score = min(min_score, cuda.shfl_xor_sync(_FULL_MASK, min_score, distance))
        distance = 2 * distance
    return min_score, signed(unsigned(cuda.ballot_sync(_FULL_MASK, is_active & (lane_score == min_score))))


def _score_modes(
    definitions: Any,
    instance: Instance,
    state: SimulationState,
    program: LaneProgram,
    now: float,
    job: int,
    source: int,
    first: int,
    count: int,
) -> tuple[float, int]:
    score = math.inf
    lane = unsigned(cuda.threadIdx.x)
    if lane < count:
        score = _score_candidate(
            definitions, program, decisions.create_routing_candidate(instance, state, now, job, source, first + lane)
        )
    return _reduce_min(score, count)


def _score_queue_entries(
    definitions: Any,
    instance: Instance,
    state: SimulationState,
    program: LaneProgram,
    now: float,
    first: int,
    count: int,
) -> tuple[float, int]:
    score = math.inf
    lane = unsigned(cuda.threadIdx.x)
    if lane < count:
        score = _score_candidate(
            definitions, program, decisions.create_sequencing_candidate(instance, state, now, first + lane)
        )
    min_score, best_lanes = _reduce_min(score, count)
    if best_lanes & (best_lanes - 1):  # break ties in parallel; `select_queue_entry` is serial
        best_lanes = _reduce_min(float(state.queues[first + lane]) if best_lanes >> lane & 1 else math.inf, count)[1]
    return min_score, best_lanes


def _push_event(queue: event_queue.EventQueue, time: float, job: int) -> None:
    """Insert by scalar shifts, because only the leader thread runs this."""
    times = queue.times
    jobs = queue.jobs
    index = queue.bounds[0].end
    queue.bounds[0].end = index + 1
    times[unsigned(index + 1)] = math.inf
    while times[unsigned(index - 1)] > time:
        previous = unsigned(index - 1)
        times[index] = times[previous]
        jobs[index] = jobs[previous]
        index = previous
    times[index] = time
    jobs[index] = unsigned(job)


REPLACEMENTS: dict[Any, Any] = {
    warp.get_batch_width: lambda program, width: program.lane_count,
    warp.is_leader: _is_leader,
    warp.sync_warp: _sync_warp,
    warp.broadcast_from_leader: _broadcast_from_leader,
    fetch_instruction: load_four_words,
    simd.load: _load_register,
    simd.store: _store_register,
    simd.pack: lambda value: float(value),
    simd.add: lambda a, b: a + b,
    simd.subtract: lambda a, b: a - b,
    simd.multiply: lambda a, b: a * b,
    simd.divide: _divide,
    simd.minimum: lambda a, b: min(a, b),
    simd.maximum: lambda a, b: max(a, b),
    simd.find_first_lane: lambda bits: signed(cuda.ffs(unsigned(bits))) - 1,
    decisions.score_modes: _score_modes,
    decisions.score_queue_entries: _score_queue_entries,
    decisions.write_trace: lambda program, decision, count: None,
    log_event: lambda state, machine, kind, operation, start, end: None,
    event_queue.push_event: _push_event,
    mark_cold: lambda: None,
    prefetch: lambda array, index: None,  # other warps hide the memory latency
}
