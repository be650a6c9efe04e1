"""The CUDA kernel: one warp for each simulation of one instance."""

from numba import cuda, float64

from paretoshop.runtime.arrays import Floats, Ints, Records
from paretoshop.runtime.jit import unsigned
from paretoshop.runtime.warp import is_leader
from paretoshop.simulation.cuda.intrinsics import materialize_address
from paretoshop.simulation.cuda.programs import REGISTER_FILE_SIZE, Programs, get_lane_program
from paretoshop.simulation.engine import PAUSED, advance_simulation
from paretoshop.simulation.event_queue import BOUNDS, EventQueue
from paretoshop.simulation.instance import Instance
from paretoshop.simulation.state import COUNTERS, SimulationState


def _get_event_queue(queues: EventQueue, row: int, bounds: Records) -> EventQueue:
    return EventQueue(materialize_address(queues.times[row]), materialize_address(queues.jobs[row]), bounds)


def _copy_records(sources: tuple[Records, ...], targets: tuple[Records, ...]) -> None:
    targets[0][0] = sources[0][0]
    targets[1][0] = sources[1][0]
    targets[2][0] = sources[2][0]


def advance_all(
    instance: Instance,
    states: SimulationState,
    programs: Programs,
    queue_limit: int,
    work_limit: int,
    totals: Floats,
    statuses: Ints,
) -> None:
    """Call `advance_simulation` for each paused simulation. Every array in `states` has a row for each simulation.

    `compiler` finds the parameter `instance` by name.
    """
    row = unsigned(cuda.blockIdx.x)
    register_file = cuda.shared.array(REGISTER_FILE_SIZE, float64)
    if statuses[row] != PAUSED:
        return
    state = SimulationState(
        cuda.shared.array(1, COUNTERS, alignment=8),
        _get_event_queue(states.arrivals, row, cuda.shared.array(1, BOUNDS, alignment=8)),
        _get_event_queue(states.finishes, row, cuda.shared.array(1, BOUNDS, alignment=8)),
        materialize_address(states.machines[row]),
        materialize_address(states.queues[row]),
        materialize_address(states.job_states[row]),
        materialize_address(states.timelines[row]),
        materialize_address(states.reservations[row]),
        states.log[row],
    )
    stored = states.counters[row], states.arrivals.bounds[row], states.finishes.bounds[row]
    # Every event reads these, so they are cached in shared memory.
    shared = state.counters, state.arrivals.bounds, state.finishes.bounds
    if is_leader():
        _copy_records(stored, shared)
    routing = get_lane_program(programs, 2 * row, register_file)
    sequencing = get_lane_program(programs, 2 * row + 1, register_file)
    # The definitions are compiled in, so that argument is None.
    status = advance_simulation(None, instance, state, routing, sequencing, queue_limit, work_limit, totals[row])  # type: ignore[arg-type]
    if is_leader():
        _copy_records(shared, stored)
        statuses[row] = status
