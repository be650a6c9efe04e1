"""The state of a learning run between two generations, and its checkpoint file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from paretoshop.errors import InputError, quote_value
from paretoshop.io.formats.sheets import read_text
from paretoshop.io.output_directory import write_atomic
from paretoshop.io.stored_json import add_format_version, parse_stored_json
from paretoshop.pareto.front import Front
from paretoshop.rules.tree import RulePair, is_well_formed

MIN_POPULATION_SIZE = 4


@dataclass
class EvolutionState:
    identity: dict[str, Any]  # the settings that a resumed run must share
    population: list[RulePair]
    front: Front[RulePair]  # of the latest generation, by training fitness
    history: list[dict[str, float]] = field(default_factory=list)  # a row for each completed generation
    simulation_count: int = 0
    simulated_job_count: int = 0
    elapsed_seconds: float = 0.0


# The field names of these models are the file's keys.
_StoredPair = Annotated[list[list[str | float]], Field(min_length=2, max_length=2)]


class _StoredFront(BaseModel, strict=True):
    points: list[list[float]]
    pairs: list[_StoredPair]


class _StoredCheckpoint(BaseModel):
    identity: dict[str, Any]
    population: list[_StoredPair] = Field(min_length=MIN_POPULATION_SIZE)
    front: _StoredFront
    history: list[dict[str, int | float]]
    simulations: int = Field(ge=0)
    jobs: int = Field(ge=0)
    seconds: float = Field(ge=0, allow_inf_nan=False)


def write_checkpoint(state: EvolutionState, path: Path) -> None:
    fields = {
        "identity": state.identity,
        "population": state.population,
        "front": {"points": state.front.points.tolist(), "pairs": state.front.members},
        "history": state.history,
        "simulations": state.simulation_count,
        "jobs": state.simulated_job_count,
        "seconds": state.elapsed_seconds,
    }
    write_atomic(path, json.dumps(add_format_version(fields), separators=(",", ":")))


def has_holdout(path: Path) -> bool:
    """The key is absent if the run had `holdout=0`, and in every checkpoint of release 0.1.0."""
    return "holdout" in _parse_checkpoint(path).identity


def read_terminals(path: Path) -> list[str]:
    """Return the terminals that the stored run learns with. `read_checkpoint` rejects a malformed value."""
    terminals = _parse_checkpoint(path).identity.get("terminals")
    return terminals if isinstance(terminals, list) else []


def read_checkpoint(path: Path, identity: dict[str, Any], terminals: Sequence[str]) -> EvolutionState:
    """Raise `InputError` if the file is invalid, has another `identity`, or uses a terminal not in `terminals`."""
    stored = _parse_checkpoint(path)
    _require_same_identity(path, stored.identity, json.loads(json.dumps(identity)))

    def convert_pairs(field_name: str, stored_pairs: list[_StoredPair]) -> list[RulePair]:
        pairs = [RulePair(tuple(routing), tuple(sequencing)) for routing, sequencing in stored_pairs]
        if not all(is_well_formed(rule, terminals) for pair in pairs for rule in pair):
            raise InputError(f"{path}: the field '{field_name}' has a malformed rule, or an undefined terminal")
        return pairs

    objectives = identity["objectives"]
    points = stored.front.points
    if len(points) != len(stored.front.pairs) or any(len(point) != len(objectives) for point in points):
        raise InputError(f"{path}: the field 'front.points' must have {len(objectives)} values for each rule pair")
    for row_index, row in enumerate(stored.history):
        if missing_keys := [key for key in (*objectives, *stored.history[0]) if key not in row]:
            field_name = quote_value(f"history.{row_index}.{missing_keys[0]}")
            raise InputError(f"{path}: the field {field_name} is missing")
    front = Front(np.array(points).reshape(-1, len(objectives)), convert_pairs("front.pairs", stored.front.pairs))
    return EvolutionState(
        identity=stored.identity,
        population=convert_pairs("population", stored.population),
        front=front,
        history=stored.history,
        simulation_count=stored.simulations,
        simulated_job_count=stored.jobs,
        elapsed_seconds=stored.seconds,
    )


def _parse_checkpoint(path: Path) -> _StoredCheckpoint:
    return parse_stored_json(read_text(path), _StoredCheckpoint, str(path))


def _require_same_identity(path: Path, stored: dict[str, Any], given: dict[str, Any]) -> None:
    differences = [
        f"the checkpoint has {key}={quote_value(stored.get(key))}, but {key}={quote_value(given.get(key))} was given"
        for key in given | stored
        if stored.get(key) != given.get(key)
    ]
    if differences:
        raise InputError(f"{path}: cannot resume: {'; '.join(differences)}")
