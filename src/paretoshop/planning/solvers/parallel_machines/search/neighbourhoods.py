"""The six neighbourhoods of the Q-MOSA paper."""

from paretoshop.planning.solvers.parallel_machines.problem import Problem
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import (
    MachineSequences,
    draw_job_position,
    draw_machine,
    draw_position,
)
from paretoshop.planning.solvers.parallel_machines.search.maintenance_moves import draw_maintenance_shift
from paretoshop.planning.solvers.parallel_machines.search.moves import (
    NO_INDEX,
    Move,
    create_empty_change,
    create_relocation,
    create_removal,
    create_swap,
)
from paretoshop.planning.solvers.parallel_machines.search.timing_moves import draw_start_shift
from paretoshop.planning.solvers.parallel_machines.side_constraints import is_idle_time_useful
from paretoshop.planning.solvers.parallel_machines.solution import NO_DELAY
from paretoshop.runtime.jit import inline
from paretoshop.runtime.rng import RngState, draw_integer

# Q-table files store these names.
NEIGHBOURHOODS = ("swap within", "move within", "swap between", "move between", "service earlier", "service later")
SWAP_WITHIN, MOVE_WITHIN, SWAP_BETWEEN, MOVE_BETWEEN, MAINTENANCE_EARLIER, MAINTENANCE_LATER = range(
    len(NEIGHBOURHOODS)
)


@inline
def draw_neighbour(problem: Problem, sequences: MachineSequences, rng: RngState, neighbourhood: int) -> Move:
    source = draw_machine(sequences, rng)
    if neighbourhood >= MAINTENANCE_EARLIER:
        is_later = neighbourhood == MAINTENANCE_LATER
        if is_idle_time_useful(problem.side_constraints) and (not problem.has_maintenance or draw_integer(rng, 2)):
            position = draw_position(sequences, rng, source)
            return draw_start_shift(problem, sequences, rng, source, position, is_later), create_empty_change()
        return draw_maintenance_shift(problem, sequences, rng, source, is_later), create_empty_change()
    position = draw_job_position(sequences, rng, source)
    job_index = sequences.items[source, position].job
    target = source
    if neighbourhood >= SWAP_BETWEEN:
        machine_count = len(sequences.end_positions)
        target = (source + 1 + draw_integer(rng, machine_count - 1)) % machine_count
    if neighbourhood in (MOVE_WITHIN, MOVE_BETWEEN) or sequences.end_positions[target] == 1:
        target_position = 1 + draw_integer(rng, sequences.end_positions[target])
        if target == source:
            return create_relocation(source, position, target_position, job_index, NO_DELAY), create_empty_change()
        return create_relocation(target, NO_INDEX, target_position, job_index, NO_DELAY), create_removal(
            source, position
        )
    target_position = draw_job_position(sequences, rng, target)
    if target == source:
        return create_swap(source, position, target_position), create_empty_change()
    partner = sequences.items[target, target_position].job
    return (
        create_relocation(target, target_position, target_position, job_index, NO_DELAY),
        create_relocation(source, position, position, partner, NO_DELAY),
    )
