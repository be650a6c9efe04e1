"""Reads a study's TOML file and its cases, and applies `--quick`, `--seeds` and `--set`."""

import dataclasses
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from paretoshop import api
from paretoshop.errors import InputError, quote_value
from paretoshop.io.formats.sheets import read_text
from paretoshop.model.origin import require_fixed_origin
from paretoshop.model.scenario import Scenario
from paretoshop.model.shop import Shop
from paretoshop.studies.design import BUDGET_KEYS, SETTING_KEYS, CaseSpec, StudyDesign

BUILT_IN_STUDY_PATHS = {path.stem: path for path in sorted((Path(__file__).parent / "built_in").glob("*.toml"))}


@dataclasses.dataclass(frozen=True)
class Study:
    design: StudyDesign
    base_directory: Path  # of the relative paths in `design`
    name: str
    override_description: str  # lists the values that override the file's; empty if there are none

    def load_shop(self, case: CaseSpec) -> Shop | Scenario:
        if case.jobs:
            return api.random_order_book(case.jobs, case.machines, seed=case.seed)
        shop = api.read(*map(self._resolve_source, case.shop))
        if isinstance(shop, Scenario):
            sizes = self.design.scenario
            return dataclasses.replace(shop, jobs=sizes.get("jobs", shop.jobs), warmup=sizes.get("warmup", shop.warmup))
        # Runs must be comparable and resumable, so they begin at the earliest release and not at the current time.
        require_fixed_origin(shop, f"the case {quote_value(case.name)}")
        return dataclasses.replace(shop, has_stated_start=True)

    def _resolve_source(self, name: str) -> Path | str:
        """A name that neither exists nor has a file extension is that of a built-in shop, like "paper-0.85"."""
        path = self.base_directory / name
        return path if path.exists() or Path(name).suffix[1:].isalpha() else name


def read_study(source: Path, quick: bool, seeds: int | None, settings: Mapping[str, Any], holm: bool) -> Study:
    """The parameters are those of `paretoshop.study`."""
    path = source if source.is_file() else BUILT_IN_STUDY_PATHS.get(str(source), source)
    try:
        document = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid TOML ({error})") from None
    quick_overrides = document.pop("quick", None)
    if quick and not isinstance(quick_overrides, dict):
        raise InputError(f"{path}: --quick needs a table named quick, with the keys that it changes")
    overrides = _collect_overrides(quick_overrides if quick else {}, seeds, settings)
    if isinstance(overrides.get("settings"), dict):
        document = _remove_overridden_settings(document, overrides["settings"])
    document = _merge_tables(document, overrides)
    if holm:
        document["holm"] = True
    try:
        design = StudyDesign.model_validate(document)
    except ValidationError as error:
        raise InputError(*(f"{path}: {_describe_error(detail)}" for detail in error.errors())) from None
    name = f"{path.stem}-quick" if quick else path.stem
    return Study(design, path.parent, name, _describe_overrides(overrides))


def _collect_overrides(
    quick_overrides: dict[str, Any], seeds: int | None, settings: Mapping[str, Any]
) -> dict[str, Any]:
    overrides = _remove_overridden_settings(quick_overrides, settings)
    if seeds is not None:
        overrides["seeds"] = seeds
    for key, value in settings.items():
        if key in SETTING_KEYS:
            override = {"settings": {key: value}}
        elif key == "jobs":
            override = {"scenario": {key: value}}
        else:
            override = {key: value}
        overrides = _merge_tables(overrides, override)
    return overrides


def _merge_tables(document: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `document` with `overrides` applied. Top-level tables are merged key by key."""
    merged = dict(document)
    for key, value in overrides.items():
        are_both_tables = isinstance(value, dict) and isinstance(document.get(key), dict)
        merged[key] = document[key] | value if are_both_tables else value
    return merged


def _remove_overridden_settings(document: dict[str, Any], overridden_keys: Iterable[str]) -> dict[str, Any]:
    """An override applies to every method, and any budget key replaces all earlier budget keys."""
    removed_keys = set(overridden_keys)
    if removed_keys & BUDGET_KEYS:
        removed_keys |= BUDGET_KEYS

    def remove_keys(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(remove_keys, node))
        if isinstance(node, dict):
            return {key: value for key, value in node.items() if key not in removed_keys}
        return node

    return document | {key: remove_keys(document[key]) for key in ("settings", "methods") if key in document}


def _describe_overrides(overrides: Mapping[str, Any]) -> str:
    entries: list[tuple[str, Any]] = []
    for key, value in overrides.items():
        entries += value.items() if isinstance(value, dict) else [(key, value)]
    return ", ".join(f"{key} {value}" for key, value in entries)


def _describe_error(detail: Mapping[str, Any]) -> str:
    key = ".".join(map(str, detail["loc"]))
    message = detail["msg"].removeprefix("Value error, ")
    return f"{quote_value(key)}: {message}" if key else message
