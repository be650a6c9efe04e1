"""Implements `simulate`: runs rule pairs on a shop, or on instances of a scenario."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paretoshop.errors import InputError, require_range
from paretoshop.io.display import TabularResult
from paretoshop.io.run_record import RunRecord
from paretoshop.model.scenario import Scenario
from paretoshop.model.schedule import Schedule
from paretoshop.model.shop import Shop
from paretoshop.rules.printer import format_infix
from paretoshop.rules.tree import RulePair
from paretoshop.runtime.arrays import Floats, Records
from paretoshop.runtime.execution_context import ExecutionContext
from paretoshop.runtime.progress import Observer, Progress
from paretoshop.simulation import event_log
from paretoshop.simulation.instance import list_open_jobs
from paretoshop.simulation.log_comparison import LogComparison, compare_with_log
from paretoshop.simulation.missed_windows import MissedWindows, describe_missed_windows
from paretoshop.simulation.registry import Definitions
from paretoshop.simulation.simulator import NO_LIMIT, Accelerator, Simulator, get_result_columns

REFERENCE_RULES = RulePair(("ETC",), ("-", 0.0, "OWT"))
_MAX_SIMULATIONS = 10_000_000
_SELF_TEST_QUEUE_LIMIT = 200
_MIN_INSTANCES_PER_WORKER = 4
_MAX_PAIRS_COMPARED_WITH_LOG = 5


@dataclass(frozen=True, eq=False)
class SimulationResult(TabularResult):
    """The result of `simulate`. Times are in the shop's time unit.

    Attributes
    ----------
    rules
        The rule pairs, by id.
    columns
        The name of every objective, then "missed_windows" if there are strict services, then "utilisation".
    values
        An array indexed by rule pair, instance and column. NaN marks an interrupted simulation or an unknown cost.
    log
        The raw records behind `schedule` and `events`. None unless one rule pair ran on one instance.
    run
        The settings, seed and work of this run.
    shop
        The first instance.
    notes
        Warnings about missed strict windows, and about inputs that a simulation ignores.
    log_comparison
        The logged flow times, and those under the first five rule pairs; None unless the shop is from a machine log.
    """

    rules: dict[str, RulePair]
    columns: tuple[str, ...]
    values: Floats
    log: Records | None
    run: RunRecord
    shop: Shop
    notes: tuple[str, ...] = ()
    log_comparison: LogComparison | None = None

    @functools.cached_property
    def schedule(self) -> Schedule:
        """The activities, sorted by machine and time. Empty unless one rule pair ran on one instance."""
        return [] if self.log is None else event_log.build_schedule(self.shop, self.log)

    def events(self) -> list[dict[str, Any]]:
        """Return the simulation as events for `Dispatcher.tell`. Empty unless one rule pair ran on one instance."""
        return [] if self.log is None else event_log.build_events(self.shop, self.log)

    def rows(self) -> Iterator[dict[str, object]]:
        """Yield a row for each finished simulation: `id`, `instance` (from 1), and a value for each of `columns`."""
        for name, by_instance in zip(self.rules, self.values.tolist(), strict=True):
            for instance, values in enumerate(by_instance, 1):
                if not np.isnan(values[-1]):
                    yield {"id": name, "instance": instance} | label_values(self.columns, values)

    def records(self) -> list[dict[str, Any]]:
        """Return `rows` as a list."""
        return list(self.rows())

    def get_summary_records(self) -> list[dict[str, Any]]:
        """Return a row for each rule pair: `id`, and its `means`."""
        return [{"id": name} | means for name, means in self.means().items()]

    def format_rules(self) -> dict[str, tuple[str, str]]:
        """Return the routing and the sequencing formula of each rule pair, by id."""
        return {name: (format_infix(pair.routing), format_infix(pair.sequencing)) for name, pair in self.rules.items()}

    def means(self) -> dict[str, dict[str, float]]:
        """Return, by id and column, the mean over the instances that all rule pairs finished."""
        finished = self.values[:, ~np.isnan(self.values[:, :, -1]).any(axis=0)]
        means = finished.mean(axis=1).tolist() if finished.size else []
        return {name: label_values(self.columns, row) for name, row in zip(self.rules, means, strict=False)}


def label_values(columns: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    """Map `columns` to `values`. Every NaN becomes the object `math.nan`, so that equal rows compare equal."""
    return {column: math.nan if math.isnan(value) else value for column, value in zip(columns, values, strict=True)}


def resolve_warmup(source: Shop | Scenario, warmup: int | None) -> int:
    if warmup is not None:
        return warmup
    return source.warmup if isinstance(source, Scenario) else 0


def get_instance(source: Shop | Scenario, seed: int, index: int = 0, purpose: str = "test") -> Shop:
    if isinstance(source, Scenario):
        return source.draw(seed, index, purpose)
    return replace(source, breakdown_seed=(seed, purpose, index))


def is_stochastic(source: Shop | Scenario) -> bool:
    return isinstance(source, Scenario) or "breakdowns" in source.plant.list_features()


def describe_ignored_features(source: Shop | Scenario) -> tuple[str, ...]:
    """Return a warning for each input that a simulation leaves out."""
    if isinstance(source, Scenario):
        return ()
    warnings = []
    if source.horizon < np.inf:
        warnings.append("the horizon is for plans; a simulation runs until all jobs are done")
    if done_count := len(source.jobs) - len(list_open_jobs(source)):
        warnings.append(f"{done_count:,} jobs are done, and left out")
    return tuple(warnings)


def precompile_simulation(
    source: Shop | Scenario, warmup: int, definitions: Definitions, backend: Accelerator | None
) -> None:
    """Compile the kernels for `source`, raise its input errors early, and check `backend` against the CPU."""
    simulator = Simulator(get_instance(source, 0), warmup, definitions)
    simulator.run(REFERENCE_RULES, should_stop=lambda: True)
    if backend and (
        outcome := simulator.run_batch(
            backend, [simulator.assemble_pair(REFERENCE_RULES)], _SELF_TEST_QUEUE_LIMIT, bool
        )
    ):
        values, _ = outcome
        expected = simulator.run(REFERENCE_RULES, _SELF_TEST_QUEUE_LIMIT)
        if expected is not None and not np.array_equal(values[0], expected, equal_nan=True):
            raise InputError("this GPU's results differ from the CPU's; use the device cpu")


def simulate_rule_pairs(
    context: ExecutionContext,
    simulator: Simulator,
    pairs: Sequence[RulePair],
    output: Floats,
    names: Sequence[str] = (),
) -> list[list[MissedWindows]]:
    """Fill a row of `output` for each pair, and return the strict windows that each missed.

    Only an interrupt stops a simulation early. If `names` is given, a pair that cannot finish raises `InputError`.
    """

    def run(row: int) -> list[MissedWindows]:
        values = None if context.interrupted else simulator.run(pairs[row], should_stop=lambda: context.interrupted)
        if values is None:
            return []
        if names:
            simulator.require_finished(names[row], values)
        output[row], missed = simulator.summarize_run(values)
        return missed

    return context.map(run, range(len(pairs)))


def _simulate_on_backend(
    backend: Accelerator, context: ExecutionContext, simulator: Simulator, rules: Mapping[str, RulePair], output: Floats
) -> list[list[MissedWindows]]:
    codes = [simulator.assemble_pair(pair) for pair in rules.values()]
    missed = [list[MissedWindows]() for _ in rules]
    if outcome := simulator.run_batch(backend, codes, NO_LIMIT, lambda: context.interrupted):
        values, batch_result = outcome
        for row, (name, pair) in enumerate(rules.items()):
            if np.isinf(values[row]).all():  # a CPU run identifies the closed machine
                simulator.run(pair)
                simulator.require_finished(name, values[row])
            output[row], missed[row] = simulator.summarize(
                values[row], batch_result.machines[row], batch_result.timelines[row]
            )
    return missed


def run_simulations(
    source: Shop | Scenario,
    rules: Mapping[str, RulePair],
    warmup: int | None,
    instances: int,
    seed: int,
    workers: int | None,
    observer: Observer | None,
    backend: Accelerator | None,
) -> SimulationResult:
    require_range("instances", instances, 1, _MAX_SIMULATIONS // len(rules))
    if instances > 1 and not is_stochastic(source):
        raise InputError("a shop's tables without breakdowns are one instance; give a scenario to simulate several")
    warmup = resolve_warmup(source, warmup)
    definitions = Definitions()
    pairs = list(rules.values())
    columns = get_result_columns(definitions, source.plant)
    missed_by_id = {name: list[MissedWindows]() for name in rules}
    values = np.full((len(pairs), instances, len(columns)), np.nan)
    logs = list[Records]()
    context = ExecutionContext(workers, observer=observer)
    context.precompile_kernels(lambda _: precompile_simulation(source, warmup, definitions, backend))

    def run_instance(index: int) -> None:
        if not context.interrupted:
            simulator = Simulator(get_instance(source, seed, index), warmup, definitions)
            if backend:
                missed = _simulate_on_backend(backend, context, simulator, rules, values[:, index])
            else:
                missed = simulate_rule_pairs(context, simulator, pairs, values[:, index], list(rules))
            for name, entries in zip(rules, missed, strict=True):
                missed_by_id[name].extend(entries)
            if len(pairs) == instances == 1:
                logs.append(simulator.record_log(pairs[0], lambda: context.interrupted))

    with context:
        context.set_progress_source(lambda: Progress("Simulating", float(np.mean(~np.isnan(values[:, :, -1])))))
        if (
            backend or instances >= _MIN_INSTANCES_PER_WORKER * context.workers
        ):  # parallel over instances instead of rule pairs
            context.map(run_instance, range(instances))
        else:
            for index in range(instances):
                run_instance(index)
    settings = {
        "warmup": warmup,
        "instances": instances,
        "workers": context.workers,
        "device": "cuda" if backend else "cpu",
    }
    work = {"simulations": int(np.sum(~np.isnan(values[:, :, -1]))), "seconds": round(context.elapsed, 3)}
    record = RunRecord("simulate", settings, seed, source.digest(), work, context.interrupted)
    log = logs[0] if logs and len(logs[0]) else None
    shop = get_instance(source, seed)
    notes = (*describe_missed_windows(shop, missed_by_id), *describe_ignored_features(source))
    comparison = None
    if shop.jobs.logged_flow_time is not None and not context.interrupted:
        compared_rules = dict(list(rules.items())[:_MAX_PAIRS_COMPARED_WITH_LOG])
        comparison = compare_with_log(Simulator(shop, warmup, definitions), warmup, compared_rules)
    return SimulationResult(dict(rules), columns, values, log, record, shop, notes, comparison)
