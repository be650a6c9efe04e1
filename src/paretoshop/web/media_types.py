"""Media types of the served files.

Starlette's default asks `mimetypes`, which on Windows reads the registry. There `.js` can be `text/plain`, and
browsers refuse to run such a script under `nosniff`.
"""

from pathlib import PurePath

_MEDIA_TYPES = {
    ".css": "text/css",
    ".csv": "text/csv",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def get_media_type(file_name: str) -> str:
    return _MEDIA_TYPES.get(PurePath(file_name).suffix, "application/octet-stream")
