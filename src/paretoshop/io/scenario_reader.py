"""Reads scenarios from TOML files."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from paretoshop.errors import InputError, find_close_match, quote_value
from paretoshop.io.formats.sheets import read_text
from paretoshop.io.shop_reader import read_shop
from paretoshop.model.scenario import Scenario
from paretoshop.model.shop import MAX_MACHINES, MAX_MODES


def _validate_bounds(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lower end comes first")
    return bounds


_Count = Annotated[int, Field(ge=1, le=MAX_MODES, strict=True)]
_Positive = Annotated[float, Field(ge=1e-9, le=1e12, strict=True)]
_NonNegative = Annotated[float, Field(ge=0, le=1e12, strict=True)]
_CountRange = Annotated[tuple[_Count, _Count], AfterValidator(_validate_bounds)]
_PositiveRange = Annotated[tuple[_Positive, _Positive], AfterValidator(_validate_bounds)]
_RANDOM_PLANT_KEYS = ("machines", "speed", "distance", "transport_speed")


class _ScenarioFile(BaseModel):
    """The keys of a scenario file. An omitted key takes the default of `Scenario`."""

    model_config = ConfigDict(extra="forbid")

    plant: str | None = None
    jobs: _Count | None = None
    warmup: Annotated[int, Field(ge=0, strict=True)] | None = None
    mean_gap: _Positive | None = None
    utilisation: Annotated[float, Field(ge=1e-9, le=2, strict=True)] | None = None
    operations: _CountRange | None = None
    eligible: _CountRange | None = None
    workload: _PositiveRange | None = None
    weights: Annotated[tuple[_NonNegative, ...], Field(min_length=1)] | None = None
    weight_shares: tuple[_NonNegative, ...] | None = None
    due_factor: _NonNegative | None = None
    due_per_step: _NonNegative | None = None
    families: _Count | None = None
    machines: Annotated[_Count, Field(le=MAX_MACHINES)] | None = None
    speed: _PositiveRange | None = None
    distance: Annotated[tuple[_NonNegative, _NonNegative], AfterValidator(_validate_bounds)] | None = None
    transport_speed: _Positive | None = None


def read_scenario(path: Path) -> Scenario:
    try:
        document = {key.lower(): value for key, value in tomllib.loads(read_text(path)).items()}
        parameters = _ScenarioFile.model_validate(document).model_dump(exclude_none=True)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid TOML ({error})") from None
    except ValidationError as error:
        errors = [(str(detail["loc"][0]), detail["msg"].removeprefix("Value error, ")) for detail in error.errors()]
        raise InputError(
            *(f"{path}: {_describe_error(key, document[key], reason)}" for key, reason in errors)
        ) from None
    if "weights" in parameters:
        parameters.setdefault("weight_shares", (1.0,) * len(parameters["weights"]))
    if "plant" in parameters:
        plant_shop = read_shop([path.parent / parameters["plant"]], {}, with_jobs=False)
        scenario = Scenario(
            **{key: value for key, value in parameters.items() if key != "plant"},
            plant=plant_shop.plant,
            on_from_start=plant_shop.on_from_start,
            notes=plant_shop.notes,
            input_summary=plant_shop.input_summary,
        )
    else:
        scenario = Scenario(**parameters)
    if conflicts := _find_conflicts(scenario, set(parameters)):
        raise InputError(*(f"{path}: {conflict}" for conflict in conflicts))
    return scenario


def _describe_error(key: str, value: object, reason: str) -> str:
    if key in _ScenarioFile.model_fields:
        return f"{key} = {quote_value(value)}: {reason}"
    suggestion = find_close_match(key, _ScenarioFile.model_fields)
    return f"the key {quote_value(key)} is unknown" + (f". Did you mean {suggestion}?" if suggestion else "")


def _find_conflicts(scenario: Scenario, given_keys: set[str]) -> list[str]:
    """Return a message for each constraint between keys that `scenario` violates."""
    machine_count = scenario.machine_count
    mode_count = scenario.jobs * sum(scenario.operations) / 2 * min(machine_count, sum(scenario.eligible) / 2)
    has_setups = bool(scenario.plant and scenario.plant.setup_table)
    sets_generator_keys = bool(given_keys & set(_RANDOM_PLANT_KEYS))
    size_message = f"an instance would have about {mode_count:,.0f} options, and the limit is {MAX_MODES:,}"
    checks = {
        "give mean_gap or utilisation, not both": {"mean_gap", "utilisation"} <= given_keys,
        f"with a plant, leave out {', '.join(_RANDOM_PLANT_KEYS)}": "plant" in given_keys and sets_generator_keys,
        "families needs a plant with setups": "families" in given_keys and not has_setups,
        "warmup must be less than jobs": scenario.warmup >= scenario.jobs,
        "weight_shares needs one share for each weight": len(scenario.weights) != len(scenario.weight_shares),
        "weight_shares must not all be 0": not sum(scenario.weight_shares),
        f"eligible starts above the number of machines, {machine_count}": scenario.eligible[0] > machine_count,
        size_message: mode_count > MAX_MODES,
    }
    return [message for message, is_violated in checks.items() if is_violated]
