"""The stored state of a plant, and the bodies of its requests and responses."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from paretoshop.web.models import Downtime, Name, ShopRequest, StrictModel, Time

type AttachmentKind = Literal["enquiries", "variants"]
# A pattern, since a stored value becomes part of a path.
StoredName = Annotated[str, Field(pattern=r"^[0-9a-f]+$")]
Step = Annotated[float, Field(allow_inf_nan=False)]


class DowntimeRequest(Downtime):
    reason: Name = ""


class DowntimeRecord(DowntimeRequest):
    id: str


class Revision(BaseModel):
    """One immutable state of a plan. Its schedule is `plans/SNAPSHOT/SCHEDULE.csv`, beside a copy of the tables."""

    id: StoredName
    snapshot: StoredName
    schedule: StoredName
    description: str = Field(description="The change that led to this revision.")
    run: str
    plan: str = Field(description="The id, in `run`, of the plan from which this one derives.")
    base_release: int = Field(description="The number of the release from which it derives; 0 for none.")
    objectives: list[str]
    values: dict[str, float]
    pins: list[tuple[str, float]] = []
    freeze: Time = 0.0
    enquiry_files: list[str] = Field(default=[], description="They join the plant's tables on release.")


class Release(BaseModel):
    number: int
    time: str
    note: str
    revision: Revision


class PlantEntry(BaseModel):
    name: str = ""
    downtime: list[DowntimeRecord] = []
    revisions: list[Revision] = []  # the undo history of the draft
    revision_count: int = 0  # how many of them are applied; the rest can be redone
    releases: list[Release] = []

    @property
    def draft(self) -> Revision | None:
        return self.revisions[self.revision_count - 1] if 0 < self.revision_count <= len(self.revisions) else None

    @property
    def released(self) -> Revision | None:
        return self.releases[-1].revision if self.releases else None


class PlantSummary(BaseModel):
    id: str
    name: str
    files: list[str] = []
    released_at: str | None = None
    problems: list[str] = []


class PlantView(BaseModel):
    id: str
    name: str
    files: list[str]
    enquiries: list[str]
    variants: list[str]
    downtime: list[DowntimeRecord]
    draft: Revision | None
    draft_warnings: list[str] = Field(description="Why the draft is outdated, if it is.")
    previous_values: dict[str, float] | None = Field(description="Of the revision before the draft.")
    can_redo: bool
    releases: list[Release]
    is_release_outdated: bool = Field(description="Whether the tables or the downtime differ from the last release's.")


class PlantInputs(BaseModel):
    """Today's tables with the downtime, and how they differ from those of the released plan."""

    problems: list[str] = []
    summary: list[str] = []
    objectives: dict[str, list[str]] = {}
    default_objectives: dict[str, list[str]] = {}
    machines: list[str] = []
    resources: list[str] = []
    dated: bool = False
    now: str = Field(default="", description="The plant's current time, but not before the released plan's start.")
    changes: list[tuple[str, str, str, str]] = Field(default=[], description="Name, change, before and after.")


class PlantRequest(ShopRequest):
    name: Name = ""


class RenameRequest(StrictModel):
    name: Annotated[str, Field(min_length=1, max_length=200)]


class RunPlanChoice(StrictModel):
    run: Name
    plan: Name | int = Field(description="Its id or name, or `edited`.")


class ReleaseChoice(StrictModel):
    release: int


class RevisionRequest(StrictModel):
    revision: Name = Field(description="The id of the revision that the client shows. Any other is refused with 409.")


class MoveRequest(RevisionRequest):
    job: Name
    step: Step
    machine: Name
    start: Time


class PinRequest(RevisionRequest):
    job: Name
    step: Step
    is_pinned: bool


class ReleaseRequest(RevisionRequest):
    note: Annotated[str, Field(max_length=1000)] = ""
    accept_outdated: bool = False
