"""The schema of a study's TOML file. The models' field names are the documented keys."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from paretoshop.errors import quote_value
from paretoshop.model.objectives import DEFAULT_LEARN_OBJECTIVES, DEFAULT_PLAN_OBJECTIVES
from paretoshop.studies.metrics import METRICS, SINGLE_OBJECTIVE

MAX_RUN_COUNT = 1_000_000

# These are also names of `--set`, and keys in study.json.
SETTING_KEYS = {
    "time",
    "evaluations",
    "stagnation",
    "population",
    "generations",
    "test_instances",
    "warmup",
    "terminals",
    "options",
}
BUDGET_KEYS = {"time", "evaluations", "generations"}
_EXCLUSIVE_KEYS_BY_COMMAND = {
    "plan": {"evaluations", "stagnation"},
    "learn": {"population", "generations", "test_instances", "warmup", "terminals"},
}

_Name = Annotated[str, Field(min_length=1, max_length=100)]
_PositiveInt = Annotated[int, Field(ge=1)]
_NonNegativeInt = Annotated[int, Field(ge=0)]
_DirectoryName = Annotated[str, Field(pattern=r"^[a-z0-9-]{1,50}$")]
_NameList = Annotated[list[str], BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)]
_PathList = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _ClosedModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RunSettings(_ClosedModel):
    """Parameters of `paretoshop.plan` and `paretoshop.learn`."""

    time: Annotated[float, Field(ge=0, le=1e9)] | None = None
    evaluations: _PositiveInt | None = None
    stagnation: _PositiveInt | None = None
    population: _PositiveInt | None = None
    generations: _PositiveInt | None = None
    test_instances: _PositiveInt | None = None
    warmup: _NonNegativeInt | None = None
    terminals: _NameList | None = None
    options: dict[str, float | int | str] | None = None

    def dump_settings(self) -> dict[str, Any]:
        return self.model_dump(include=SETTING_KEYS, exclude_none=True)


class MethodSpec(RunSettings):
    name: _Name | None = None
    method: _Name | None = None
    fronts: str | None = None  # the path of another tool's results, instead of `method`
    frequencies: str | None = None  # the path of a table of terminal frequencies
    rules: str | None = None  # the path of a table of rule pairs, whose schedules are initial solutions
    apart: _DirectoryName | None = None  # the name of a separate comparison, which has its own scale

    @model_validator(mode="after")
    def _require_one_source(self) -> Self:
        if (self.method is None) == (self.fronts is None):
            raise ValueError("give method or fronts")
        return self

    @property
    def label(self) -> str:
        return self.name or self.method or Path(self.fronts or "").stem


class CaseSpec(_ClosedModel):
    name: _Name
    shop: _PathList = []
    jobs: _PositiveInt | None = None  # with `machines` and `seed`, a generated shop instead of `shop`
    machines: _PositiveInt = 2
    seed: _NonNegativeInt = 1
    objectives: _NameList | None = None
    group: _Name | None = None  # the analysis of rules averages over the cases of a group

    @model_validator(mode="after")
    def _require_one_source(self) -> Self:
        if bool(self.shop) == bool(self.jobs):
            raise ValueError("give shop, or jobs and machines")
        return self

    @model_validator(mode="before")
    @classmethod
    def _add_default_name(cls, fields: Any) -> Any:
        """A case with a single source is named after it."""
        if isinstance(fields, dict) and isinstance(source := fields.get("shop"), str):
            path = Path(source)
            return {"name": path.stem if path.suffix[1:].isalpha() else path.name} | fields
        return fields


class StudyDesign(_ClosedModel):
    title: _Name = "Study"
    command: Literal["plan", "learn"]
    seeds: Annotated[int, Field(ge=1, le=MAX_RUN_COUNT)] = 10
    first_seed: _NonNegativeInt = 1
    objectives: _NameList | None = None
    cases: Annotated[list[CaseSpec], Field(min_length=1)]
    methods: Annotated[list[MethodSpec], Field(min_length=1)]
    only: _NameList | None = None  # the labels of the methods to keep
    settings: RunSettings = RunSettings()
    scenario: dict[Literal["jobs", "warmup"], _NonNegativeInt] = {}
    test_seed: _NonNegativeInt = 0
    reference: Literal["pooled", "exact"] = "pooled"
    reference_evaluations: _PositiveInt = 100_000_000
    scale: Literal["pooled", "reference"] = "pooled"
    target: Annotated[float, Field(gt=0, le=1)] = 0.99  # a hypervolume ratio
    compare: _Name | None = None
    holm: bool = False
    tables: dict[_Name, Annotated[list[str], Field(min_length=1)]] = {}

    @property
    def compared_label(self) -> str:
        """The label of the method that every other is tested against."""
        return self.compare or self.methods[0].label

    @property
    def metric_names(self) -> list[str]:
        """The metrics whose requirement the study meets."""
        available = {"", self.command, *(key for method in self.methods for key in self.resolve_settings(method))}
        if all(len(self.get_objectives(case)) == 1 for case in self.cases):
            available.add(SINGLE_OBJECTIVE)
        return [name for name, metric in METRICS.items() if metric.requirement in available]

    @property
    def tabulated_metric_names(self) -> list[str]:
        """The metrics of `tables`, or else "value" for a single objective and "hv" for several."""
        default_name = "value" if "value" in self.metric_names else "hv"
        return [name for names in self.tables.values() for name in names] or [default_name]

    def resolve_settings(self, method: MethodSpec) -> dict[str, Any]:
        """Return the common settings overridden by the method's. Any budget of the method replaces all common ones."""
        common_settings = self.settings.dump_settings()
        method_settings = method.dump_settings()
        if BUDGET_KEYS.intersection(method_settings):
            common_settings = {key: value for key, value in common_settings.items() if key not in BUDGET_KEYS}
        return common_settings | method_settings

    def select_comparison(self, apart: str | None) -> Self:
        """Return the design with only the compared method, and the methods that have this value of `apart`."""
        methods = [method for method in self.methods if method.apart == apart or method.label == self.compared_label]
        design = self.model_copy(update={"methods": methods, "compare": self.compared_label})
        # A metric can require a setting that only the methods of another comparison have.
        tables = {
            title: [name for name in names if name in design.metric_names] for title, names in self.tables.items()
        }
        design.tables = {title: names for title, names in tables.items() if names}
        return design

    def get_objectives(self, case: CaseSpec) -> list[str]:
        defaults = DEFAULT_PLAN_OBJECTIVES if self.command == "plan" else DEFAULT_LEARN_OBJECTIVES
        return case.objectives or self.objectives or list(defaults)

    @model_validator(mode="after")
    def _require_consistency(self) -> Self:
        if self.only is not None:
            labels = [method.label for method in self.methods]
            if unknown_labels := [label for label in self.only if label not in labels]:
                raise ValueError(f"only can name {', '.join(labels)}, not {quote_value(unknown_labels[0])}")
            self.methods = [method for method in self.methods if method.label in (*self.only, self.compared_label)]
        if errors := list(self._find_errors()):
            raise ValueError("; ".join(errors))
        return self

    def _find_errors(self) -> Iterator[str]:
        labels = [method.label for method in self.methods]
        for key, names in (("methods", labels), ("cases", [case.name for case in self.cases])):
            name, count = Counter(names).most_common(1)[0]
            if count > 1:
                yield f"{key} must have distinct names, but {count} are named {quote_value(name)}"
        if self.compare not in (None, *labels):
            yield f"compare must be one of {', '.join(labels)}, not {quote_value(self.compare)}"
        for method in self.methods:
            if method.apart and method.label == self.compared_label:
                yield f"{quote_value(method.label)} is compared with every other method, so it cannot have apart"
            if method.frequencies and not (self.command == "learn" and method.method):
                yield f"{quote_value(method.label)} learns no rules, so it cannot have frequencies"
            if method.rules and not (self.command == "plan" and method.method):
                yield f"{quote_value(method.label)} searches for no plans, so it cannot have rules"
        other_command = "learn" if self.command == "plan" else "plan"
        used_keys = {key for method in self.methods for key in self.resolve_settings(method)}
        if invalid_keys := used_keys & _EXCLUSIVE_KEYS_BY_COMMAND[other_command]:
            yield f"{', '.join(sorted(invalid_keys))} is for {other_command}"
        if self.reference == "exact" and self.command != "plan":
            yield "reference 'exact' requires command 'plan'"
        metric_names = self.metric_names
        if unknown_metrics := [name for names in self.tables.values() for name in names if name not in metric_names]:
            yield f"tables can show {', '.join(metric_names)}, not {quote_value(unknown_metrics[0])}"
        run_count = self.seeds * len(labels) * len(self.cases)
        if run_count > MAX_RUN_COUNT:
            yield f"a study may have {MAX_RUN_COUNT:,} runs at most, not {run_count:,}"
        budget_keys = BUDGET_KEYS - _EXCLUSIVE_KEYS_BY_COMMAND[other_command]
        unlimited_labels = [
            method.label
            for method in self.methods
            if method.method and budget_keys.isdisjoint(self.resolve_settings(method))
        ]
        if unlimited_labels:
            yield f"give {', '.join(unlimited_labels)} a budget: {' or '.join(sorted(budget_keys))}"
