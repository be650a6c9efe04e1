"""A learning run by any method: training, validation and test."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paretoshop.errors import InputError, quote_value, resolve_name, resolve_objectives
from paretoshop.io.run_record import RunRecord
from paretoshop.learning.checkpoint import EvolutionState, read_checkpoint
from paretoshop.learning.evolution import create_breeder, run_evolution
from paretoshop.learning.fitness import FitnessEvaluator
from paretoshop.learning.generation import USER_METHODS, LearningMethod, TournamentMethod
from paretoshop.learning.initial_population import create_initial_population
from paretoshop.learning.instance_sampler import InstanceSampler, remove_finished_jobs, reopen_history
from paretoshop.learning.objective_checks import require_prices, require_variable_objectives
from paretoshop.learning.objective_descriptions import describe_objective
from paretoshop.learning.recommendation import compose_front
from paretoshop.learning.result import LearnResult
from paretoshop.learning.selection.mogpd import run_mogpd_generation
from paretoshop.learning.selection.nsgp2 import compute_nsga_keys
from paretoshop.learning.selection.sms_mogp import SmsOptions, run_sms_generation
from paretoshop.learning.selection.spgp2 import run_spgp2_generation
from paretoshop.learning.settings import LearnSettings, resolve_budget, resolve_holdout, resolve_terminals
from paretoshop.learning.successive_halving import compute_elite_size, run_auto_generation
from paretoshop.learning.terminal_frequencies import redraw_leaves, select_frequencies
from paretoshop.learning.testing import ScoringResult, score_on_test_instances
from paretoshop.learning.validation import MAX_FRONT_SIZE, select_validated_front
from paretoshop.learning.variation import BreedingOptions
from paretoshop.model.origin import require_fixed_origin
from paretoshop.model.scenario import Scenario
from paretoshop.model.shop import Shop
from paretoshop.pareto.front import Front
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.options import override_options
from paretoshop.runtime.progress import Observer, Progress
from paretoshop.runtime.tolerances import MIN_DIVISOR
from paretoshop.simulation.log_comparison import compare_with_log
from paretoshop.simulation.missed_windows import describe_missed_windows
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.runner import describe_ignored_features, get_instance, precompile_simulation, resolve_warmup
from paretoshop.simulation.simulator import Accelerator, Simulator

BUILT_IN_METHODS: dict[str, LearningMethod] = {
    "auto": run_auto_generation,
    "sms-mogp": run_sms_generation,
    "nsgp2": TournamentMethod(compute_nsga_keys),
    "spgp2": run_spgp2_generation,
    "mogpd": run_mogpd_generation,
}

# Validation and test each reserve the time of this many simulations, up to this share of the time limit.
_RESERVED_SIMULATION_COUNT = 1200
_MAX_RESERVED_TIME_SHARE = 0.1
_AUTO_SLOWDOWN = 3  # of a simulation with urgency terminals, against the one that calibrates the reserve
_DETERMINISTIC_RESERVE_DIVISOR = 10  # a deterministic shop has only one instance to simulate
_MAX_CALIBRATION_TIME_SHARE = 0.25
_SIMULATIONS_PER_CALIBRATION = 2  # drawing an instance takes about as long as simulating it
_USUAL_PRACTICE_ID = "LWIQ + FIFO"


def learn_rules(
    source: Shop | Scenario,
    settings: LearnSettings,
    seed: int,
    workers: int | None,
    checkpoint_path: Path | None,
    observer: Observer | None,
    backend: Accelerator | None,
) -> LearnResult:
    """Implement `paretoshop.learn`, which documents the parameters."""
    input_digest = source.digest()
    source = reopen_history(source)
    methods = BUILT_IN_METHODS | USER_METHODS
    definitions = Definitions()
    warmup = resolve_warmup(source, settings.warmup)
    method_name = resolve_name("method", settings.method, methods)
    is_auto = method_name == "auto"
    objectives = resolve_objectives(settings.objectives, definitions.objectives)
    population_size, max_generations, time_limit = resolve_budget(settings, is_auto)
    if is_auto and settings.options:
        raise InputError(f"auto has no options, so it cannot take {', '.join(settings.options)}")
    if is_auto and settings.frequencies is not None:
        raise InputError("frequencies is for methods that start from random trees, such as sms-mogp, and not for auto")
    options = override_options(SmsOptions() if method_name == "sms-mogp" else BreedingOptions(), settings.options)
    context = ExecutionContext(workers, time_limit, observer)
    context.precompile_kernels(lambda _: precompile_simulation(source, warmup, definitions, backend))

    first_instance = get_instance(source, seed)
    holdout = resolve_holdout(source, settings.holdout, checkpoint_path)
    if checkpoint_path:
        require_fixed_origin(first_instance, "a checkpoint")
    require_prices(first_instance, objectives, definitions)
    terminals = resolve_terminals(settings.terminals, is_auto, definitions, first_instance, checkpoint_path)
    # These keys are stored in checkpoints and in run.json.
    stored_settings: dict[str, Any] = {
        "method": method_name,
        "objectives": objectives,
        "population": population_size,
        "warmup": warmup,
        "terminals": terminals,
        "options": {} if is_auto else options.serialize(),
    }
    if holdout:
        stored_settings["holdout"] = holdout
    if settings.frequencies is not None:
        stored_settings["frequencies"] = select_frequencies(settings.frequencies, terminals)
    identity = stored_settings | {"start": settings.start, "seed": seed, "input": input_digest}

    if checkpoint_path and checkpoint_path.exists():
        state = read_checkpoint(checkpoint_path, identity, tuple(definitions.terminals))
        if len(state.history) > max_generations:
            raise InputError(
                f"{checkpoint_path}: cannot resume: the checkpoint is already at generation {len(state.history)}, "
                f"but generations={max_generations} was given"
            )
        context.time_limit = max(0.0, context.time_limit - state.elapsed_seconds)
    else:
        breeder = create_breeder(seed, 0, terminals, options)
        population = create_initial_population(breeder, population_size, settings.start, is_auto)
        if settings.frequencies is not None:
            for row in range(len(settings.start), population_size):
                population[row] = redraw_leaves(population[row], terminals, settings.frequencies, breeder.rng)
        state = EvolutionState(identity, population, Front(np.zeros((0, len(objectives))), []))

    evaluator = FitnessEvaluator(
        InstanceSampler(remove_finished_jobs(source), warmup, seed, holdout, settings.test_seed),
        objectives,
        context,
        definitions,
        simulation_count=state.simulation_count,
        simulated_job_count=state.simulated_job_count,
        backend=backend,
    )
    if not state.history:  # a run with completed generations must stay resumable
        require_variable_objectives(evaluator, first_instance)
    with context:
        test_seconds = _estimate_reserved_seconds(evaluator)
        validation_seconds = 0.0
        if is_auto and context.time_limit < math.inf:
            validation_seconds = min(_AUTO_SLOWDOWN * test_seconds, _MAX_RESERVED_TIME_SHARE * context.time_limit)
        evaluator.deadline = context.time_limit - validation_seconds - test_seconds
        context.set_progress_source(lambda: _create_progress(state, evaluator, max_generations))
        run_evolution(state, methods[method_name], evaluator, terminals, options, max_generations, checkpoint_path)
        front = state.front
        evaluator.deadline = context.time_limit - test_seconds
        if is_auto and state.history and not context.interrupted:
            context.set_progress_source(lambda: Progress("Validating", None))
            elite = state.population[: compute_elite_size(population_size)]
            front = select_validated_front(evaluator, elite) or front.truncate(MAX_FRONT_SIZE)
        scores = score_on_test_instances(evaluator, front.members, settings.test_instances, settings.include_analysis)
    stored_settings |= {
        "generations": max_generations if max_generations < math.inf else None,
        "time": time_limit,
        "workers": context.workers,
        "device": "cuda" if backend else "cpu",
    }
    return _create_result(evaluator, state, scores, first_instance, stored_settings)


def _create_result(
    evaluator: FitnessEvaluator, state: EvolutionState, scores: ScoringResult, shop: Shop, settings: dict[str, Any]
) -> LearnResult:
    context = evaluator.context
    sampler = evaluator.sampler
    if not scores.rules and not context.interrupted:
        raise InputError("no rule pair completed a simulation; increase time or population")
    work = {
        "generations": len(state.history),
        "simulations": evaluator.simulation_count,
        "jobs_simulated": evaluator.simulated_job_count,
        "test_instances": scores.instance_count,
        "seconds": round(context.elapsed, 3),
    }
    record = RunRecord("learn", settings, sampler.seed, state.identity["input"], work, context.interrupted)
    objectives = evaluator.objectives
    rules, learned = compose_front(scores.rules, scores.baselines, objectives)
    warnings = list(describe_missed_windows(shop, {rule.id: rule.missed_windows for rule in rules}))
    if scores.instance_count:
        scored_on = sampler.describe_test_set()
        warnings += [
            f"rule pair {quote_value(rule.id)} has no test score: "
            "its work outlasts the tariff or a machine's last open period"
            for rule in learned
            if not all(math.isfinite(rule.values[name]) for name in objectives)
        ]
    else:
        scored_on = "no instance, because the test was interrupted"
    warnings += describe_ignored_features(shop)
    is_from_log = shop.jobs.logged_flow_time is not None
    if is_from_log and len(shop.routes.machine) == len(shop.routes.operation_number):
        warnings.append(
            "each step stays on its logged machine, so only the sequencing rule has an effect; to learn routing too, "
            "give interchangeable machines a group and pass --map log_alternatives=group"
        )
    definitions = evaluator.definitions.objectives
    result = LearnResult(
        objectives,
        rules,
        learned,
        scores.baselines,
        scored_on,
        state.history,
        record,
        notes=tuple(warnings),
        descriptions={name: describe_objective(name, definitions[name], shop.clock) for name in objectives},
        test_limitation=sampler.describe_test_limitation(),
    )
    if not is_from_log or context.interrupted or not (result.baselines and result.recommended):
        return result
    # Most plants dispatch roughly first in, first out, so that pair comes closest to what the log recorded.
    compared_rules = [*(rule for rule in result.baselines if rule.id == _USUAL_PRACTICE_ID), result.recommended]
    instance, warmup = sampler.draw_test_instance(0)
    simulator = Simulator(instance, warmup, evaluator.definitions)
    comparison = compare_with_log(simulator, warmup, {rule.id: rule.pair for rule in compared_rules})
    return replace(result, log_comparison=comparison)


def _estimate_reserved_seconds(evaluator: FitnessEvaluator) -> float:
    """Time one instance, and return the part of the time limit to reserve for validation or for the test."""
    context = evaluator.context
    if context.time_limit == math.inf:
        return 0.0
    start_time = context.elapsed
    evaluator.deadline = _MAX_CALIBRATION_TIME_SHARE * context.time_limit
    evaluator.draw_instance("training", 0)
    seconds_per_simulation = (context.elapsed - start_time) / _SIMULATIONS_PER_CALIBRATION / context.workers
    required_seconds = _RESERVED_SIMULATION_COUNT * seconds_per_simulation
    if not evaluator.sampler.is_stochastic:
        required_seconds /= _DETERMINISTIC_RESERVE_DIVISOR
    return min(required_seconds, _MAX_RESERVED_TIME_SHARE * context.time_limit)


def _create_progress(state: EvolutionState, evaluator: FitnessEvaluator, max_generations: float) -> Progress:
    generation_share = len(state.history) / max_generations
    time_share = evaluator.context.elapsed / max(evaluator.deadline, MIN_DIVISOR)
    return Progress(
        "Learning",
        min(1.0, max(generation_share, time_share)),
        f"generation {len(state.history) + 1}, {evaluator.simulation_count:,} simulations",
        state.front.points,
    )
