"""Request and response types that several routers share."""

from typing import Annotated

from fastapi import Body, Response

from paretoshop.web.media_types import get_media_type

Upload = Annotated[bytes, Body(media_type="application/octet-stream")]


def create_download_response(content: bytes | str, file_name: str) -> Response:
    """`file_name` must not contain text from a user."""
    headers = {"content-disposition": f'attachment; filename="{file_name}"'}
    return Response(content, media_type=get_media_type(file_name), headers=headers)
