"""The server's data directory. Every name from a request is validated here, to prevent path traversal."""

import re
import secrets
import shutil
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from paretoshop.api.support.files import create_directory, read_json_model, write_versioned_json
from paretoshop.errors import InputError, quote_value
from paretoshop.web import messages

type EntryKind = Literal["shops", "runs", "dispatchers"]

ENTRY_FILE = "entry.json"

_MAX_FILE_NAME_BYTES = 200
_UPLOAD_DIRECTORIES = ("files", "enquiries", "variants")
_ENTRY_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")
_FILE_NAME = re.compile(
    r"[^./\\:*?\"<>|\x00-\x1f\x7f][^/\\:*?\"<>|\x00-\x1f\x7f]*\.(xlsx|xlsm|xls|ods|csv|tsv|txt|fjsp?|jsp|jssp?|json|toml)",
    re.I,
)
_WINDOWS_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *\.", re.I)  # reserved in every directory


class HttpError(InputError):
    """An input error with an HTTP status other than 422."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def validate_file_name(name: str) -> str:
    is_too_long = len(name.encode(errors="replace")) > _MAX_FILE_NAME_BYTES
    if not _FILE_NAME.fullmatch(name) or _WINDOWS_DEVICE_NAME.match(name) or is_too_long:
        raise InputError(
            f"{quote_value(name)} is not a plain name of an xlsx, xls, ods, csv, txt, fjs, jsp, json or toml file"
        )
    return name


class EntryStore:
    """An entry is the directory `root/kind/id`. It exists once its `entry.json` does."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)

    def create_entry_directory(self, kind: EntryKind) -> Path:
        directory = self.root / kind / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}"
        create_directory(directory)
        return directory

    def find_entry(self, kind: EntryKind, entry_id: str, label: str | None = None) -> Path:
        directory = self.root / kind / entry_id
        if not _ENTRY_ID.fullmatch(entry_id) or not (directory / ENTRY_FILE).is_file():
            raise HttpError(404, f"there is no {label or kind.removesuffix('s')} {quote_value(entry_id)}")
        return directory

    def list_entries(self, kind: EntryKind) -> list[Path]:
        """Return the directories, oldest first."""
        return sorted(path.parent for path in (self.root / kind).glob(f"*/{ENTRY_FILE}"))

    def count_uploaded_bytes(self) -> int:
        return sum(path.stat().st_size for name in _UPLOAD_DIRECTORIES for path in self.root.glob(f"shops/*/{name}/*"))

    def format_text(self, text: str) -> str:
        """Return a message of the library without the server's paths and command-line options."""
        return messages.replace_options(messages.remove_server_paths(text, str(self.root)))

    def format_error(self, error: BaseException) -> list[str]:
        """Return the `problems` field of a response."""
        return self.format_text(str(error) or type(error).__name__).splitlines()


def load_entry[Model: BaseModel](directory: Path, model: type[Model]) -> Model:
    """Raise `InputError` if the entry is unreadable or does not match `model`."""
    try:
        return read_json_model(directory / ENTRY_FILE, model)
    except OSError as error:
        details: tuple[str, ...] = (f"{ENTRY_FILE}: {error.strerror}",)
    except InputError as error:
        details = error.problems
    raise InputError(f"the stored entry {directory.parent.name}/{directory.name} cannot be loaded", *details)


def save_entry(directory: Path, entry: BaseModel) -> None:
    write_versioned_json(directory / ENTRY_FILE, entry)


def delete_entry(directory: Path) -> None:
    """`entry.json` is removed first, so that a file which Windows holds open cannot leave a partial entry listed."""
    (directory / ENTRY_FILE).unlink()
    shutil.rmtree(directory)
