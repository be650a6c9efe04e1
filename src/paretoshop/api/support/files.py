"""File operations with the same guarantees as the result files: they are atomic and durable."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paretoshop.api.examples import EXAMPLE_SOURCES, SCENARIO_PATH, SCENARIO_PLANT_PATH
from paretoshop.api.outputs import write_template
from paretoshop.io.output_directory import (
    OutputDirectory,
    create_directory,
    require_absent,
    write_atomic,
    write_new_file,
)

if TYPE_CHECKING:
    from pydantic import BaseModel

# The functions of `io` that are listed here are the only ones that the front ends may call directly.
__all__ = [
    "OutputDirectory",
    "copy_files",
    "create_directory",
    "read_json_model",
    "require_absent",
    "write_atomic",
    "write_csv_records",
    "write_example_files",
    "write_new_file",
    "write_versioned_json",
]


def copy_files(source_directory: Path, target_directory: Path, names: Iterable[str]) -> None:
    create_directory(target_directory)
    for name in names:
        write_atomic(target_directory / name, (source_directory / name).read_bytes())


def write_example_files(example: str, directory: Path) -> None:
    """Write the files of one of `EXAMPLE_SOURCES` into `directory`."""
    if example == "press-shop":
        write_template(directory / "press-shop.xlsx", example=True)
    elif example == "machining-shop":
        copy_files(SCENARIO_PATH.parent, directory, (SCENARIO_PATH.name, SCENARIO_PLANT_PATH.name))
    else:
        from paretoshop.io.formats.sheets import open_sheets
        from paretoshop.io.formats.workbook_writer import build_workbook

        # As CSV files, the tables would have the same names as a user's own.
        for source in EXAMPLE_SOURCES[example]:
            name = example if source.stem == example else f"{example}-{source.stem}"
            sheets = {sheet.name: sheet.rows for sheet in open_sheets(source)}
            write_new_file(directory / f"{name}.xlsx", build_workbook(sheets))


def write_csv_records(path: Path, records: list[dict[str, Any]]) -> None:
    from paretoshop.io.formats.text_writer import convert_to_grid, format_csv

    write_atomic(path, format_csv(convert_to_grid(records)))


def write_versioned_json(path: Path, content: BaseModel) -> None:
    from paretoshop.io.stored_json import add_format_version

    write_atomic(path, json.dumps(add_format_version(content.model_dump()), indent=1))


def read_json_model[Model: BaseModel](path: Path, model: type[Model], *, is_versioned: bool = True) -> Model:
    """Raise an `InputError` that names each field which does not match `model`."""
    from paretoshop.io.stored_json import read_stored_json

    return read_stored_json(path, model, is_versioned)
