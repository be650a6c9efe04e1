"""The record of a run, stored as `run.json`: what identifies the run and is needed to reproduce it."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from paretoshop.io.stored_json import add_format_version, read_stored_json

RUN_RECORD_FILE_NAME = "run.json"


@dataclass(frozen=True)
class RunRecord:
    """The inputs of a run and the work that it did.

    Attributes
    ----------
    command
        `plan`, `compare`, `quote`, `risk`, `simulate` or `learn`.
    settings
        The run's parameters, by name.
    seed
        The random seed.
    input_digest
        The digest of the shop or scenario.
    work
        Counters of the work done, by name.
    interrupted
        Whether the user stopped the run early.
    """

    command: str
    settings: dict[str, Any]
    seed: int
    input_digest: str
    work: dict[str, Any]
    interrupted: bool

    def to_json(self, **extra_fields: Any) -> str:
        """Return the text of `run.json`, with `extra_fields` after the record's fields."""
        fields = {
            "paretoshop": version("paretoshop"),
            "command": self.command,
            "settings": self.settings,
            "seed": self.seed,
            "input_digest": self.input_digest,
            "work": self.work,
            "interrupted": self.interrupted,
        }
        text = json.dumps(add_format_version(fields | extra_fields), indent=2, default=lambda scalar: scalar.item())
        return text + "\n"


def read_named_plans(results_directory: Path) -> dict[str, str]:
    """Return the plan ids by plan name; empty if `results_directory` has no `run.json`."""
    path = results_directory / RUN_RECORD_FILE_NAME
    if not path.is_file():
        return {}
    from paretoshop.io.run_record_models import NamedPlans

    plan_ids = read_stored_json(path, NamedPlans, is_versioned=False).named
    return {name: str(plan_id) for name, plan_id in plan_ids.items()}
