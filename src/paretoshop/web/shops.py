"""Stored shops. A shop's directory holds the uploads in `files`, and generated tables beside it."""

import functools
import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import paretoshop
from paretoshop.api.support.files import (
    copy_files,
    create_directory,
    read_json_model,
    write_atomic,
    write_example_files,
)
from paretoshop.api.support.objectives import get_default_objectives, list_objectives_by_command
from paretoshop.api.support.tables import list_plant_references
from paretoshop.errors import InputError, quote_value
from paretoshop.web import mapping, messages
from paretoshop.web.messages import DOWNTIME_FILE, READ_OPTIONS_FILE, START_FILE
from paretoshop.web.models import Downtime, MappingRow, ReadOptions, SheetView, ShopEntry, ShopView, StoredDowntime
from paretoshop.web.store import ENTRY_FILE, EntryStore, HttpError, load_entry, save_entry

MAX_FILES = 30
MAX_STORED_BYTES = 5_000_000_000

_MAX_CACHED_SHOPS = 4
_MAX_CACHED_DIGESTS = 1024


def initialize_shop(directory: Path, example: str | None) -> None:
    create_directory(directory / "files")
    if example:
        write_example_files(example, directory / "files")
    save_entry(directory, ShopEntry(choices=ReadOptions(), example_files=list_file_names(directory)))


def list_file_names(directory: Path) -> list[str]:
    return sorted(path.name for path in (directory / "files").iterdir() if not path.name.startswith("."))


def add_file(directory: Path, name: str, content: bytes) -> None:
    """An upload replaces an example's files, unless it only adds to their tables, as a rush order does."""
    entry = load_entry(directory, ShopEntry)
    path = directory / "files" / name
    write_atomic(path, content)
    if name in entry.example_files:  # an edited copy, which may still refer to the example's other file
        entry.example_files = []
    elif entry.example_files and (any(map(_is_scenario, entry.example_files)) or not _is_addition(path)):
        for example_name in entry.example_files:
            (directory / "files" / example_name).unlink(missing_ok=True)
        entry.example_files = []
    _save_shop_entry(directory, entry)


def require_upload_capacity(store: EntryStore, names: Iterable[str], new_name: str, content: bytes) -> None:
    if len({*names, new_name}) > MAX_FILES:
        raise InputError(f"a shop may have {MAX_FILES} files at most")
    if store.count_uploaded_bytes() + len(content) > MAX_STORED_BYTES:
        raise HttpError(507, "the server holds too many uploads; delete some shops")


def replace_files(directory: Path, name: str, content: bytes, old_names: Iterable[str]) -> None:
    entry = load_entry(directory, ShopEntry)
    write_atomic(directory / "files" / name, content)
    for old_name in old_names:
        (directory / "files" / old_name).unlink()
    entry.order_files = sorted({*entry.order_files, name} & set(list_file_names(directory)))
    entry.example_files = []  # the plant is now in use, so no later upload may remove its other files
    _save_shop_entry(directory, entry)


def add_enquiries(directory: Path, paths: Sequence[Path]) -> None:
    for path in paths:
        replace_files(directory, path.name, path.read_bytes(), [])


def remove_file(directory: Path, name: str) -> None:
    entry = load_entry(directory, ShopEntry)
    (directory / "files" / name).unlink(missing_ok=True)
    _save_shop_entry(directory, entry)


def _is_scenario(name: str) -> bool:
    return name.lower().endswith(".toml")


def _is_addition(path: Path) -> bool:
    """Whether every sheet of the file is a recognised table, and none lists machines."""
    if _is_scenario(path.name):
        return False
    return all(sheet.table not in ("", "machines") for sheet in describe_sheets([path]))


def describe_sheets(paths: list[Path]) -> list[SheetView]:
    try:
        sheets = paretoshop.describe(*paths) if paths else []
    except InputError:  # `read_shop` reports it
        return []
    return [SheetView(sheet=sheet.sheet, table=sheet.table, headers=sheet.headers, rows=sheet.rows) for sheet in sheets]


def set_read_options(directory: Path, options: ReadOptions) -> None:
    entry = load_entry(directory, ShopEntry)
    entry.choices = options
    _save_shop_entry(directory, entry)


def _resolve_mapping(directory: Path, entry: ShopEntry) -> list[MappingRow]:
    """Merge the uploaded mappings and then the entry's, for the present sheets. A later row overrides."""
    paths = list_uploaded_tables(directory)
    sources = [*map(mapping.read_saved_mapping, paths), entry.choices.columns]
    sheets = describe_sheets(paths) if any(sources) else []
    rows = [row for source in sources for row in mapping.follow_renamed_sheets(source, sheets)]
    for path in paths:
        if rows and path.name in entry.order_files:
            rows += mapping.inherit_rows(rows, describe_sheets([path]))
    return list({(row.sheet, row.header): row for row in rows}.values())


def list_mapping_rows(directory: Path) -> list[MappingRow]:
    return _resolve_mapping(directory, load_entry(directory, ShopEntry))


def _save_shop_entry(directory: Path, entry: ShopEntry) -> None:
    """Also write the read options as tables, for `paretoshop.read`."""
    tables = {
        "columns": [row.model_dump() for row in _resolve_mapping(directory, entry)],
        "settings": [{"setting": name, "value": value} for name, value in entry.choices.settings.items() if value],
    }
    write_atomic(directory / READ_OPTIONS_FILE, json.dumps({name: rows for name, rows in tables.items() if rows}))
    save_entry(directory, entry)


def export_read_options(directory: Path) -> ReadOptions:
    """Return the options in effect, in a form that also applies to a later export under another file name."""
    options = load_entry(directory, ShopEntry).choices
    sheets = describe_sheets(list_uploaded_tables(directory))
    rows = mapping.add_rows_for_any_sheet(list_mapping_rows(directory), sheets)
    return options.model_copy(update={"columns": rows})


def copy_shop(source_directory: Path, target_directory: Path, with_downtime: bool = False) -> None:
    """Take a snapshot for a run or a dispatcher, so that later uploads do not affect it."""
    copy_files(source_directory / "files", target_directory / "files", list_file_names(source_directory))
    names = [ENTRY_FILE, READ_OPTIONS_FILE, *([DOWNTIME_FILE] if with_downtime else [])]
    copy_files(source_directory, target_directory, [name for name in names if (source_directory / name).exists()])


def read_downtime(snapshot_directory: Path) -> list[Downtime]:
    path = snapshot_directory / DOWNTIME_FILE
    return read_json_model(path, StoredDowntime, is_versioned=False).downtime if path.exists() else []


def write_downtime(snapshot_directory: Path, downtime: list[Downtime]) -> None:
    if downtime:
        write_atomic(snapshot_directory / DOWNTIME_FILE, StoredDowntime(downtime=downtime).model_dump_json())


def _get_file_version(path: Path) -> tuple[Path, int, int, int]:
    status = path.stat()
    return path, status.st_ino, status.st_mtime_ns, status.st_size


@functools.lru_cache(_MAX_CACHED_DIGESTS)
def _compute_file_digest(version: tuple[Path, int, int, int]) -> str:
    return hashlib.sha256(version[0].read_bytes()).hexdigest()


def compute_digests(directory: Path, excluded_names: Collection[str] = ()) -> list[str]:
    """Return a value that is equal for two directories with the same uploads and read options."""
    paths = [directory / "files" / name for name in list_file_names(directory) if name not in excluded_names]
    options = load_entry(directory, ShopEntry).choices.model_dump_json()
    return [options, *sorted(_compute_file_digest(_get_file_version(path)) for path in paths)]


def fix_start_time(directory: Path) -> None:
    """Add the setting `start` to a snapshot that lacks it, so that later reads do not depend on the current time."""
    shop = read_shop(directory)
    if isinstance(shop, paretoshop.Shop) and not shop.has_stated_start:
        settings = [{"setting": "start", "value": shop.clock.date(0.0).isoformat()}]
        write_atomic(directory / START_FILE, json.dumps({"settings": settings}))


def list_uploaded_tables(directory: Path) -> list[Path]:
    return [directory / "files" / name for name in list_file_names(directory) if not _is_scenario(name)]


def _list_all_tables(directory: Path) -> list[Path]:
    generated_paths = [directory / name for name in (READ_OPTIONS_FILE, DOWNTIME_FILE, START_FILE)]
    return list_uploaded_tables(directory) + [path for path in generated_paths if path.exists()]


def _rewrite_notes(
    directory: Path, shop: paretoshop.Shop | paretoshop.Scenario
) -> paretoshop.Shop | paretoshop.Scenario:
    """Reports and workbooks repeat these texts. Every file that they can name is below the parent of `directory`."""
    if not isinstance(shop, paretoshop.Shop):
        return shop

    def format_text(text: str) -> str:
        return messages.replace_options(messages.remove_server_paths(text, str(directory.parent)))

    return replace(shop, notes=tuple(map(format_text, shop.notes)), input_summary=format_text(shop.input_summary))


def read_variant(directory: Path, changes_path: Path) -> paretoshop.Shop | paretoshop.Scenario:
    return _rewrite_notes(directory, paretoshop.read(*_list_all_tables(directory), changes=changes_path))


@functools.lru_cache(_MAX_CACHED_SHOPS)
def _read_tables(
    directory: Path, versions: tuple[tuple[Path, int, int, int], ...]
) -> paretoshop.Shop | paretoshop.Scenario:
    return _rewrite_notes(directory, paretoshop.read(*(version[0] for version in versions)))


def summarize_shop(store: EntryStore, shop: paretoshop.Shop | paretoshop.Scenario) -> list[str]:
    return [store.format_text(line) for line in (f"Read {shop}.", shop.input_summary, *shop.notes)]


def read_shop(directory: Path) -> paretoshop.Shop | paretoshop.Scenario:
    names = list_file_names(directory)
    if not names:
        raise InputError("add a file with the shop's tables")
    scenario_paths = [directory / "files" / name for name in names if _is_scenario(name)]
    if not scenario_paths:
        return _read_tables(directory, tuple(map(_get_file_version, _list_all_tables(directory))))
    if any(load_entry(directory, ShopEntry).choices.settings.values()):
        raise InputError("a scenario takes its settings from its plant's own tables; clear those chosen here")
    scenario_name = scenario_paths[0].name
    plant_names = list_plant_references(scenario_paths[0])
    if any(name not in names for name in plant_names):
        raise InputError(f"{scenario_name}: plant must be the name of one of the uploaded files")
    scenario = paretoshop.read(*scenario_paths)
    if unused_names := [name for name in names if not _is_scenario(name) and name not in plant_names]:
        raise InputError(
            f"{scenario_name} is a scenario, which reads no file but its plant; "
            f"remove either it or {', '.join(map(quote_value, unused_names))}"
        )
    return scenario


def build_shop_view(store: EntryStore, directory: Path) -> ShopView:
    view = ShopView(
        id=directory.name, files=list_file_names(directory), choices=load_entry(directory, ShopEntry).choices
    )
    try:
        if view.files and not any(map(_is_scenario, view.files)):
            sheets = describe_sheets(_list_all_tables(directory))
            view.choices.columns = mapping.follow_renamed_sheets(view.choices.columns, sheets)
            view.sheets = [sheet for sheet in sheets if sheet.rows or not sheet.table]
        shop = read_shop(directory)
        view.summary = summarize_shop(store, shop)
        view.objectives = list_objectives_by_command(shop)
        view.default_objectives = {command: get_default_objectives(command, shop) for command in view.objectives}
        view.starts_now = isinstance(shop, paretoshop.Shop) and not shop.has_stated_start
    except InputError as error:
        view.problems = store.format_error(error)
    return view
