"""Selects the move family for a chain that uses candidate lists."""

from paretoshop.planning.solvers.parallel_machines.problem import Problem, has_side_constraints
from paretoshop.planning.solvers.parallel_machines.search.candidate_lists import (
    CandidateLists,
    draw_inter_machine_move,
    draw_intra_machine_change,
)
from paretoshop.planning.solvers.parallel_machines.search.chain import Chain
from paretoshop.planning.solvers.parallel_machines.search.idle_time_moves import draw_idle_time_move
from paretoshop.planning.solvers.parallel_machines.search.machine_sequences import MachineSequences, draw_machine
from paretoshop.planning.solvers.parallel_machines.search.moves import Move, create_empty_change, create_empty_move
from paretoshop.planning.solvers.parallel_machines.search.setup_moves import (
    draw_inter_machine_setup_move,
    draw_intra_machine_setup_change,
)
from paretoshop.planning.solvers.parallel_machines.side_constraints import SideConstraints
from paretoshop.runtime.jit import inline, subroutine, unsigned
from paretoshop.runtime.rng import draw_integer, draw_uniform

_INTER_MACHINE_SETUP_RATE_RATIO = 0.4  # of `CandidateLists.setup_move_rate`


@subroutine
def _draw_side_constraint_move(
    side_constraints: SideConstraints | None,
    problem: Problem,
    sequences: MachineSequences,
    chain: Chain,
    candidates: CandidateLists,
    source: int,
    is_inter_machine: bool,
    is_idle_time_move: bool,
) -> Move:
    if side_constraints is None:  # lets Numba prune the rest
        return create_empty_move()
    if is_idle_time_move:
        return draw_idle_time_move(problem, sequences, chain.weights, candidates, chain.rng, source)
    if is_inter_machine:
        return draw_inter_machine_setup_move(problem, sequences, candidates, chain.rng, source)
    temperature = chain.state[0].temperature * chain.parameters.intra_machine_temperature_ratio
    change = draw_intra_machine_setup_change(problem, sequences, chain.weights, chain.rng, source, temperature)
    return change, create_empty_change()


@inline
def draw_candidate_move(
    problem: Problem, sequences: MachineSequences, chain: Chain, candidates: CandidateLists
) -> Move:
    state = chain.state[0]
    rng = chain.rng
    # Later perturbations also start from a focus machine, so that they can compensate for the earlier ones.
    source = (
        chain.focus_machines[draw_integer(rng, state.focus_count)]
        if state.focus_count
        else draw_machine(sequences, rng)
    )
    has_jobs = sequences.end_positions[unsigned(source)] > 1
    is_inter_machine = (
        len(sequences.end_positions) > 1
        and has_jobs
        and (state.perturbations_left > 0 or draw_uniform(rng) < chain.parameters.inter_machine_move_rate)
    )
    if has_jobs and has_side_constraints(problem):
        draw = draw_uniform(rng)
        setup_move_rate = candidates.setup_move_rate * (_INTER_MACHINE_SETUP_RATE_RATIO if is_inter_machine else 1.0)
        if draw < candidates.idle_time_move_rate + setup_move_rate:
            is_idle_time_move = draw < candidates.idle_time_move_rate
            return _draw_side_constraint_move(
                problem.side_constraints,
                problem,
                sequences,
                chain,
                candidates,
                source,
                is_inter_machine,
                is_idle_time_move,
            )
    if is_inter_machine:
        return draw_inter_machine_move(sequences, candidates, rng, source)
    return draw_intra_machine_change(problem, sequences, rng, source), create_empty_change()
