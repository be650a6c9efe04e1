"""One run of a study. A task is self-contained and its outcome is plain data, so it can run in any process."""

import functools
import math
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from paretoshop import api
from paretoshop.errors import InputError
from paretoshop.model.scenario import Scenario
from paretoshop.model.shop import Shop
from paretoshop.pareto.front import truncate_front
from paretoshop.runtime.progress import Observer

if TYPE_CHECKING:
    from paretoshop.simulation.simulator import Accelerator

type RunOutcome = dict[str, Any]  # the fields of a run's stored file
type Device = str | Accelerator  # a name for the worker to open, or a backend that workers share

REFERENCE_LABEL = ""  # of the run that computes a case's exact reference front
REFERENCE_SEED = 1

_MAX_INTERMEDIATE_FRONT_SIZE = 500  # fewer would lose hypervolume, and so delay the time to a target


@dataclass(frozen=True)
class Task:
    case_name: str
    label: str  # of the method, or `REFERENCE_LABEL`
    seed: int
    command: str
    shop: Shop | Scenario
    settings: dict[str, Any]
    code_version: str  # see `get_code_version`


_get_package_version = functools.cache(version)


def get_code_version(command: str) -> str:
    """Return the release, and for the command "learn" also a fingerprint of the terminals and objectives."""
    release = _get_package_version("paretoshop")
    if command == "plan":
        return release
    from paretoshop.simulation.registry import Definitions

    return f"{release} with definitions {Definitions().fingerprint}"


def compute_definition_fingerprints(task: Task) -> dict[str, str]:
    """Return a fingerprint of each user-defined terminal, objective and selection method that `task` uses."""
    if task.command == "plan":
        return {}
    from paretoshop.learning.generation import USER_METHODS
    from paretoshop.simulation.registry import OBJECTIVES, TERMINALS, compute_fingerprint

    method_name = task.settings["method"].casefold()
    terminal_names = {name.strip().casefold() for name in task.settings.get("terminals", [method_name])}
    functions: dict[str, Any] = {
        name: terminal.function for name, terminal in TERMINALS.items() if terminal_names & {name.casefold(), "auto"}
    }
    functions |= {name: OBJECTIVES[name].function for name in task.settings["objectives"]}
    fingerprints = {
        name: compute_fingerprint(function)
        for name, function in functions.items()
        if not function.__module__.startswith("paretoshop.")
    }
    for name, method in USER_METHODS.items():
        if name.casefold() == method_name:
            fingerprints[name] = compute_fingerprint(method.compute_keys, with_globals=False)
    return {f"definition of {name}": fingerprint for name, fingerprint in fingerprints.items()}


def run_task(task: Task, observer: Observer | None = None, device: Device = "cpu") -> RunOutcome | None:
    """Run `task` on one thread. Return None if `observer` stopped it."""
    worker_version = get_code_version(task.command)
    if worker_version != task.code_version:
        raise InputError(
            f"a worker runs paretoshop {worker_version}, but the study runs {task.code_version}; "
            "install the same release and preload the same definitions"
        )
    if task.command == "plan":
        return _run_plan_task(task, observer)
    return _run_learn_task(task, observer, device)


def _run_plan_task(task: Task, observer: Observer | None) -> RunOutcome | None:
    result = api.plan(task.shop, seed=task.seed, workers=1, progress=observer, **task.settings)
    if result.run.interrupted:
        return None
    return {
        "points": result.points.tolist(),
        "seconds": result.run.work["seconds"],
        "cpu_seconds": result.run.work["cpu_seconds"],
        "proved": result.proved,
        "stagnated": result.stagnated if "stagnation" in task.settings else None,
        "work": result.run.work["evaluations"],
        "curve": [
            (evaluation_count, points[truncate_front(points, _MAX_INTERMEDIATE_FRONT_SIZE)].tolist())
            for evaluation_count, points in result.history
        ],
    }


def _run_learn_task(task: Task, observer: Observer | None, device: Device) -> RunOutcome | None:
    from paretoshop.learning.learner import learn_rules
    from paretoshop.learning.settings import LearnSettings
    from paretoshop.simulation.cuda.devices import open_device

    settings = LearnSettings(**task.settings, include_analysis=False)
    backend = open_device(device) if isinstance(device, str) else device
    result = learn_rules(
        task.shop, settings, task.seed, workers=1, checkpoint_path=None, observer=observer, backend=backend
    )
    if result.run.interrupted:
        return None
    # A rule pair that failed its test has no finite score, and would make every indicator of its case NaN.
    scored_indices = [index for index, point in enumerate(result.points) if all(map(math.isfinite, point))]
    history_columns = list(result.history[0]) if result.history else []
    return {
        "points": result.points[scored_indices].tolist(),
        "seconds": result.run.work["seconds"],
        "work": result.run.work["jobs_simulated"],
        "history": {column: [row[column] for row in result.history] for column in history_columns},
        "rules": [(result.rules[index].routing, result.rules[index].sequencing) for index in scored_indices],
    }
