"""The fields that are read back from `run.json` and from a workbook's metadata sheets. Field names are stored keys.

Import this module lazily: it loads pydantic, which a run that only writes results does not need.
"""

from datetime import datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, FiniteFloat, JsonValue, model_validator


def _validate_iso_time(text: str) -> str:
    datetime.fromisoformat(text)
    return text


class RunHeader(BaseModel):
    """A `run.json` beside a schedule may come from another command or another program."""

    format: JsonValue = None
    command: str = ""


class NamedPlans(BaseModel):
    named: dict[str, int] = {}


class FamilyFields(BaseModel):
    attributes: tuple[str, ...]
    jobs: dict[str, list[tuple[FiniteFloat, tuple[str, ...]]]]  # each step with its values of `attributes`

    @model_validator(mode="after")
    def require_all_attributes(self) -> Self:
        if any(len(values) != len(self.attributes) for steps in self.jobs.values() for _, values in steps):
            raise ValueError("each step needs one value for each of attributes")
        return self


class MetadataFields(BaseModel):
    start_time: Annotated[str, AfterValidator(_validate_iso_time)] | None = None
    is_start_stated: bool = False
    jobs: dict[str, tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]] = {}  # in the order of JOB_COLUMNS
    steps: dict[str, list[tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]]] = {}  # STEP_COLUMNS
    families: FamilyFields | None = None


class WorkbookMetadata(MetadataFields):
    objectives: str = ""  # comma-separated


class PlanSettings(BaseModel):
    objectives: tuple[str, ...] = ()


class PlanRecord(MetadataFields):
    settings: PlanSettings = PlanSettings()
    reading: str = ""
