"""Runs a study: creates its tasks, runs those not yet stored, and writes the results."""

import dataclasses
import os
from collections.abc import Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from paretoshop.errors import InputError, quote_value, resolve_name, resolve_objectives
from paretoshop.io.output_directory import DEFAULT_OUTPUT_ROOT, create_directory, lock_directory
from paretoshop.model.objectives import PLAN_OBJECTIVES
from paretoshop.model.scenario import Scenario
from paretoshop.model.shop import Shop
from paretoshop.runtime.progress import Observer, Progress
from paretoshop.studies.design import StudyDesign
from paretoshop.studies.duration_estimate import estimate_core_seconds, format_duration
from paretoshop.studies.executors import WorkerPool, open_worker_pool
from paretoshop.studies.imported_fronts import read_fronts
from paretoshop.studies.reader import Study, read_study
from paretoshop.studies.results import CaseResult, StudyResult
from paretoshop.studies.run_store import MANIFEST_FILE_NAME, RunStore
from paretoshop.studies.tasks import REFERENCE_LABEL, REFERENCE_SEED, RunOutcome, Task, get_code_version
from paretoshop.studies.writer import write_study

type _ObjectivesByCase = Mapping[str, tuple[str, ...]]
type _Runs = dict[tuple[str, str], dict[Any, RunOutcome]]  # by case name and method label, then by seed


def study(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    quick: bool = False,
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    holm: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    worker_timeout: float = 30,
    executor: Executor | None = None,
    device: str = "cpu",
    report: bool = True,
    progress: Observer | None = None,
) -> StudyResult:
    """Run every method of a study on every case and seed, compare the methods, and write tables and a report.

    Each finished run is stored in `out`, also after an error or Ctrl-C. A later call runs only what is missing.

    Parameters
    ----------
    source
        The path of a study's TOML file, or the name of a built-in study: "q-mosa", "q-mosa-stagnation", "q-mosa-large"
        or "sms-mogp".
    out
        The output directory. The default is `paretoshop-runs/study-NAME`.
    quick
        Whether to apply the overrides in the file's `quick` table.
    seeds
        The number of runs of each method on each case. It overrides the file's.
    settings
        Overrides of the file's keys, such as ``{"generations": 20}``. They apply to every method, and any of `time`
        (in seconds), `evaluations` and `generations` replaces all of the file's budgets.
    holm
        Whether to apply Holm's correction over each metric's tests, even if the file does not ask for it.
    workers
        The number of concurrent runs on this computer; by default, one for each available core. With `executor`, it
        is used only to estimate the duration.
    scheduler
        The address of a Dask scheduler to submit the runs to.
    worker_timeout
        Seconds that the `scheduler` may have no worker, at the start or later.
    executor
        A `concurrent.futures.Executor` to submit the runs to, instead of `scheduler`.
    device
        "cpu", or "cuda" to simulate rules on the GPU of the computer that executes each run.
    report
        Whether to write report.html as well as the CSV and LaTeX tables.
    progress
        A function that is called periodically with a `Progress`.

    Returns
    -------
    StudyResult
        Every run's front and metrics, and the statistical tests.

    Raises
    ------
    InputError
        If the study, a case or an argument is invalid; if `out` is in use, holds other files, or holds runs with
        other settings; or if the workers are unreachable, die, or have another release of paretoshop.
    ConnectionError
        If a run is cancelled, or the scheduler disconnects.
    """
    loaded_study = read_study(Path(source), quick, seeds, settings or {}, holm)
    design = loaded_study.design
    observer = progress or (lambda _: None)
    objectives_by_case = _resolve_case_objectives(design)
    runs = _read_imported_runs(loaded_study, objectives_by_case)
    tasks = _create_tasks(loaded_study, objectives_by_case)
    if design.command == "plan":
        _require_supported_cases(tasks)
    device = resolve_name("device", device, ("cpu", "cuda"))
    if device == "cuda" and design.command == "plan":
        raise InputError("device 'cuda' requires a study with command 'learn'; plans are not made on a GPU")
    output_directory = Path(out or DEFAULT_OUTPUT_ROOT / f"study-{loaded_study.name}")
    with lock_directory(output_directory, MANIFEST_FILE_NAME) as locked_directory:
        store = RunStore(locked_directory.path, tasks)
        if missing_tasks := [task for task in tasks if not store.has_outcome(task)]:
            if scheduler:
                observer(Progress("Waiting for the scheduler's workers", None))
            with open_worker_pool(workers, scheduler, executor, device, worker_timeout) as pool:
                _run_tasks(missing_tasks, len(tasks), pool, store, observer)
        store.write_manifest()
        observer(Progress("Comparing", None))
        for task in tasks:
            runs.setdefault((task.case_name, task.label), {})[task.seed] = store.read_outcome(task)
        result = _compare_runs(loaded_study, None, runs, objectives_by_case, locked_directory.path)
        for name in dict.fromkeys(method.apart for method in design.methods if method.apart):
            directory = locked_directory.path / f"apart-{name}"
            create_directory(directory)
            result.apart[name] = _compare_runs(loaded_study, name, runs, objectives_by_case, directory)
            write_study(result.apart[name], report)
        write_study(result, report)
    return result


def _compare_runs(
    loaded_study: Study, apart: str | None, runs: _Runs, objectives_by_case: _ObjectivesByCase, output_directory: Path
) -> StudyResult:
    """Return the comparison named `apart`, or the main one for None. No other method affects its scale."""
    design = loaded_study.design.select_comparison(apart)
    if apart:
        design.title += f": {apart}"
    cases = [
        CaseResult(
            name=case_name,
            objectives=objectives,
            runs={method.label: runs[case_name, method.label] for method in design.methods},
            exact_run=runs.get((case_name, REFERENCE_LABEL), {}).get(REFERENCE_SEED),
            scale=design.scale,
            target=design.target if design.command == "plan" else None,
        )
        for case_name, objectives in objectives_by_case.items()
    ]
    return StudyResult(dataclasses.replace(loaded_study, design=design), cases, output_directory)


def _run_tasks(tasks: list[Task], total_count: int, pool: WorkerPool, store: RunStore, observer: Observer) -> None:
    observer(Progress("Timing a pilot run of each method", None))
    duration = format_duration(estimate_core_seconds(tasks, pool) / min(pool.core_count, len(tasks)))
    cores = "1 core" if pool.core_count == 1 else f"{pool.core_count:,} cores"
    stage = f"Running {len(tasks):,} of {total_count:,} runs, in about {duration} on {cores}"
    finished_count = 0

    def save_outcome(task: Task, outcome: RunOutcome) -> None:
        nonlocal finished_count
        store.write_outcome(task, outcome)
        finished_count += 1

    def report_progress() -> None:
        observer(Progress(stage, finished_count / len(tasks), f"{finished_count:,} done"))

    store.write_manifest()
    observer(Progress(stage, 0.0))
    pool.run_tasks(tasks, save_outcome, report_progress)


def _resolve_case_objectives(design: StudyDesign) -> _ObjectivesByCase:
    from paretoshop.simulation.registry import OBJECTIVES

    known_names = tuple(PLAN_OBJECTIVES if design.command == "plan" else OBJECTIVES)
    return {case.name: resolve_objectives(design.get_objectives(case), known_names) for case in design.cases}


def _read_imported_runs(loaded_study: Study, objectives_by_case: _ObjectivesByCase) -> _Runs:
    runs: _Runs = {}
    for method in loaded_study.design.methods:
        if method.fronts:
            runs_by_case = read_fronts(loaded_study.base_directory / method.fronts, method.label, objectives_by_case)
            runs |= {(case_name, method.label): runs_by_seed for case_name, runs_by_seed in runs_by_case.items()}
    return runs


def _create_tasks(loaded_study: Study, objectives_by_case: _ObjectivesByCase) -> list[Task]:
    """Reference runs come first and the others in seed order, so that an interrupted study has complete seeds."""
    design = loaded_study.design
    code_version = get_code_version(design.command)
    tasks = []
    for case in design.cases:
        shop = loaded_study.load_shop(case)
        case_settings: dict[str, Any] = {"objectives": objectives_by_case[case.name]}
        if design.command == "learn":
            case_settings["test_seed"] = design.test_seed
        elif isinstance(shop, Scenario):
            shop = shop.draw(case.seed)
        if design.reference == "exact":
            settings = case_settings | {"method": "exact", "evaluations": design.reference_evaluations}
            tasks.append(Task(case.name, REFERENCE_LABEL, REFERENCE_SEED, design.command, shop, settings, code_version))
        for method in design.methods:
            if method.method:
                settings = case_settings | design.resolve_settings(method) | {"method": method.method}
                if method.frequencies:
                    from paretoshop.learning.terminal_frequencies import read_frequencies

                    path = loaded_study.base_directory / method.frequencies
                    settings["frequencies"] = read_frequencies(path, case.name)
                if method.rules:
                    settings["rules"] = _read_rule_texts(loaded_study.base_directory / method.rules)
                tasks += [
                    Task(case.name, method.label, seed, design.command, shop, settings, code_version)
                    for seed in range(design.first_seed, design.first_seed + design.seeds)
                ]
    return sorted(tasks, key=lambda task: (task.label != REFERENCE_LABEL, task.seed))


def _read_rule_texts(path: Path) -> dict[str, tuple[str, str]]:
    """Tasks hold the formulas, because workers may lack the file and a resumed study must detect a change to it."""
    from paretoshop.rules.printer import format_infix
    from paretoshop.simulation.language import read_rule_table

    return {
        name: (format_infix(pair.routing), format_infix(pair.sequencing))
        for name, pair in read_rule_table(path).items()
    }


def _require_supported_cases(tasks: list[Task]) -> None:
    """A pilot run covers only one case of a method, so check each case before any run."""
    from paretoshop.planning.planner import require_supported_method, require_supported_stagnation

    errors = []
    for task in {(task.case_name, task.label): task for task in tasks}.values():
        if isinstance(task.shop, Shop):
            try:
                require_supported_method(task.settings["method"], task.shop, task.settings["objectives"])
                if "stagnation" in task.settings:
                    require_supported_stagnation(task.settings["method"], task.shop, task.settings["objectives"])
            except InputError as error:
                errors.append(f"case {quote_value(task.case_name)}: {error}")
    if errors:
        raise InputError(*dict.fromkeys(errors))
