"""Stored JSON: the format version, and the validation of every field. Users can edit or truncate these files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paretoshop.errors import InputError, quote_value

if TYPE_CHECKING:
    from pydantic import BaseModel

FORMAT_VERSION = 1


def add_format_version(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": FORMAT_VERSION, **fields}


def read_stored_json[Model: BaseModel](path: Path, model: type[Model], is_versioned: bool = True) -> Model:
    """Read a file with `parse_stored_json`."""
    return parse_stored_json(path.read_bytes(), model, str(path), is_versioned)


def parse_stored_json[Model: BaseModel](
    text: str | bytes, model: type[Model], source: str, is_versioned: bool = True
) -> Model:
    """Return the content, or raise an `InputError` that starts with `source` and names each invalid field."""
    from pydantic import ValidationError  # slow to import, and not needed for writing

    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: this cannot be read as JSON ({error})") from None
    if not isinstance(fields, dict):
        raise InputError(f"{source}: expected a JSON object, but found {quote_value(json.dumps(fields))}")
    if is_versioned:
        _check_format_version(fields.pop("format", None), source)
    try:
        # Strict validation accepts an array as a tuple only in JSON mode.
        return model.model_validate_json(json.dumps(fields), strict=True)
    except ValidationError as error:
        raise InputError(*(f"{source}: {_describe_error(detail)}" for detail in error.errors())) from None


def _check_format_version(version: object, source: str) -> None:
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(f"{source}: its format {version} is from a later paretoshop")
    if type(version) is not int or version != FORMAT_VERSION:
        raise InputError(f"{source}: the field 'format' must be {FORMAT_VERSION}, not {json.dumps(version)}")


def _describe_error(detail: Mapping[str, Any]) -> str:
    field_name = quote_value(".".join(map(str, detail["loc"])))
    if detail["type"] == "missing":
        return f"the field {field_name} is missing"
    return f"the field {field_name} has the invalid value {quote_value(json.dumps(detail['input']))}: {detail['msg']}"
