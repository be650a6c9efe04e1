"""The bodies of requests and responses. Their field names are those of the HTTP API and of the stored entries."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_RUN_SECONDS = 3600

Name = Annotated[str, Field(max_length=200)]
Time = Annotated[float, Field(allow_inf_nan=False)] | Name
SettingName = Literal[
    "start",
    "horizon",
    "time_unit",
    "timezone",
    "date_order",
    "power_on",
    "power_limit",
    "hidden_rows",
    "priority_order",
    "missing_predecessors",
    "combine_setups",
    "log_alternatives",
]
RunStatus = Literal["queued", "running", "done", "cancelled", "failed"]
Rule = Annotated[str, Field(max_length=30_000)]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ShopRequest(StrictModel):
    example: Literal["press-shop", "gear-shop", "moulding-plant", "machining-shop"] | None = None


class MappingRow(StrictModel):
    sheet: Name = ""
    header: Name = Field(default="", description="Blank to say which table the sheet is.")
    means: Name = Field(description="A column or a table; blank for nothing.")


class ReadOptions(StrictModel):
    """How to read a shop's files."""

    columns: Annotated[list[MappingRow], Field(max_length=2000)] = []
    settings: dict[SettingName, Name] = {}


class ShopEntry(BaseModel):
    """The stored state of a shop."""

    choices: ReadOptions
    example_files: list[str] = []  # the files that came from an example, and that no upload has replaced
    order_files: list[str] = []  # exports and enquiries, which take the mapping of any sheet with their headers


class SheetView(BaseModel):
    sheet: str
    table: str
    headers: dict[str, str]
    rows: int


class ShopView(BaseModel):
    id: str
    files: list[str]
    choices: ReadOptions
    sheets: list[SheetView] = []
    summary: list[str] = Field(default=[], description="How the shop was read, and what was ignored.")
    problems: list[str] = Field(default=[], description="While there are any, nothing can be run.")
    starts_now: bool = Field(default=False, description="Whether a plan begins at `now`: dates, but no `start`.")
    objectives: dict[str, list[str]] = Field(default={}, description="For each command that supports the shop.")
    default_objectives: dict[str, list[str]] = Field(default={}, description="For each of those commands.")


class _BaseRunRequest(StrictModel):
    objectives: Annotated[list[Name], Field(min_length=1, max_length=3)] | None = None
    method: Name = "auto"
    time: Annotated[float, Field(ge=0, le=MAX_RUN_SECONDS)] | None = Field(default=None, description="Seconds.")
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1


class PlanRequest(_BaseRunRequest):
    command: Literal["plan"]
    shop: Name
    now: Time | None = Field(
        default=None, description="Replaces the current time, at which a dated plan without the setting `start` begins."
    )
    rules: Name | None = Field(default=None, description="The id of a `learn` run, whose rules give initial plans.")


class LearnRequest(_BaseRunRequest):
    command: Literal["learn"]
    shop: Name


class Downtime(StrictModel):
    machine: Name = Field(description="A machine or a secondary resource.")
    start: Time
    end: Time


class StoredDowntime(BaseModel):
    downtime: list[Downtime]


class ReplanRequest(_BaseRunRequest):
    command: Literal["replan"]
    run: Name = Field(description="The run whose plan is in use.")
    plan: Name | int = Field(default="chosen", description="Its id or name, or `edited`.")
    now: Time
    shop: Name | None = Field(
        default=None, description="Today's tables. Default: that run's. Its `down` rows hold either way."
    )
    down: Annotated[list[Downtime], Field(max_length=500)] = []
    freeze: Time = 0.0
    pins: Annotated[list[Name], Field(max_length=10_000)] = []
    max_moves: Annotated[int, Field(ge=0)] | None = None
    still_listed: Literal["open", "finished"] | None = Field(
        default=None, description="The status of listed orders that the earlier plan had finished by `now`."
    )


class _ReleasedPlanRequest(_BaseRunRequest):
    shop: Name = Field(description="The plant, whose released plan, tables and downtime are used.")
    now: Time
    freeze: Time = 0.0
    keep_pins: bool = True
    still_listed: Literal["open", "finished"] | None = None


class UpdateRequest(_ReleasedPlanRequest):
    """Re-plans from the plant's released plan."""

    command: Literal["update"]
    max_moves: Annotated[int, Field(ge=0)] | None = None


class QuoteRequest(_ReleasedPlanRequest):
    """Quotes the plant's enquiries, and any other order that its released plan lacks."""

    command: Literal["quote"]


class OptimizeRequest(_BaseRunRequest):
    """Searches again from a plan of the plant, keeping its pins."""

    command: Literal["optimize"]
    shop: Name
    plan: Literal["draft", "released"] = "draft"


class RiskRequest(_BaseRunRequest):
    command: Literal["risk"]
    shop: Name
    plan: Literal["draft", "released"] = "released"
    spread: Annotated[float, Field(ge=0, le=10)] | None = None
    runs: Annotated[int, Field(ge=10, le=10_000)] = 500


class CompareRequest(_BaseRunRequest):
    """Compares the plant with each of its variants."""

    command: Literal["compare"]
    shop: Name
    now: Time | None = None


PlantRunRequest = (
    PlanRequest | LearnRequest | UpdateRequest | QuoteRequest | OptimizeRequest | RiskRequest | CompareRequest
)
RunRequest = Annotated[PlantRunRequest | ReplanRequest, Field(discriminator="command")]


class RunContext(BaseModel):
    """What a draft inherits from the run; see `Revision`."""

    base_release: int = 0
    pins: list[tuple[str, float]] = []
    freeze: Time = 0.0
    enquiry_files: list[str] = []


class PlanTables(BaseModel):
    tables: dict[str, list[list[str | float | None]]] = Field(default={}, description="By title; row 0 is the header.")
    notes: list[str] = []


class RunDetails(PlanTables):
    summary: list[str] = Field(default=[], description="For learned rules: which pair to use, and what it gains.")
    plans: list[dict[str, Any]] = Field(default=[], description="The id, name and values of every plan.")
    trades: dict[str, str] = Field(default={}, description="By plan name, how it differs from the previous one.")


class RunView(BaseModel):
    id: str
    request: RunRequest
    status: RunStatus
    title: str
    objectives: list[str]
    plant: str | None = None
    context: RunContext = RunContext()
    stage: str = ""
    done: float | None = Field(default=None, description="The completed fraction of this stage.")
    front: list[list[float]] = Field(default=[], description="The points found so far, or an even sample of them.")
    problems: list[str] = []
    files: list[str] = []
    highlights: list[dict[str, Any]] = Field(default=[], description="The named plans, or the rules.")
    machines: list[str] = []
    resources: list[str] = Field(default=[], description="The secondary resources.")
    dated: bool = False
    unconfirmed_jobs: list[str] = Field(
        default=[], description="If a re-plan failed for lack of `still_listed`: the orders that it would decide."
    )


class UnreadableRun(BaseModel):
    """Listed instead of a run whose stored entry cannot be loaded. It can only be deleted."""

    id: str
    status: Literal["failed"] = "failed"
    title: str = "unreadable run"
    objectives: list[str] = []
    problems: list[str]


class EditedPlan(BaseModel):
    mended: list[str] = Field(description="The first violations that it had, before it was retimed.")
    values: dict[str, float]


class DispatcherRequest(StrictModel):
    shop: Name
    routing: Rule
    sequencing: Rule


class DispatcherAnswer(BaseModel):
    send_to: str | None = Field(description="The machine for the job's next step, or OUT.")
    machine: str | None = Field(description="The one that the rest is about.")
    start: str | None = Field(description="The job to run there now.")
    service_at: Time | None = Field(description="When its next service is to start, if that comes before another step.")
    ready_at: Time | None = Field(description="Jobs wait while it is closed or being serviced; send `ready` then.")
    start_at: Time | None = Field(description="When `start` is to begin, if it is delayed.")
    warning: str | None = Field(description="A strict service window that could not be kept.")
    resume_at: dict[str, Time] | None = Field(description="By job, when its waiting ends; send `resume` then.")


class DispatcherEvent(BaseModel):
    number: int
    event: dict[str, Any]
    answer: DispatcherAnswer


class ErrorResponse(BaseModel):
    problems: list[str]
