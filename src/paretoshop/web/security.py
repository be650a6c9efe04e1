"""Checks every request's Host, Origin, token and size, and adds security headers to every response."""

import ipaddress
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paretoshop.errors import InputError

MAX_UPLOAD_BYTES = 50_000_000
MAX_BODY_BYTES = 1_000_000  # of any other request
TOKEN_COOKIE = "paretoshop_token"

_MIN_TOKEN_LENGTH = 16
_GENERATED_TOKEN_BYTES = 24
_SECURITY_HEADERS = {
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
}
_DEFAULT_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"
)


def _parse_ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _parse_ip_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def resolve_token(host: str, allowed_hosts: Collection[str], configured_token: str | None) -> str | None:
    """Return `configured_token`, or else a new token if other computers can reach the server."""
    if configured_token is None:
        is_local = all(map(is_loopback, (host, *allowed_hosts)))
        return None if is_local else secrets.token_urlsafe(_GENERATED_TOKEN_BYTES)
    is_url_safe = configured_token.isascii() and configured_token.replace("-", "").replace("_", "").isalnum()
    if len(configured_token) < _MIN_TOKEN_LENGTH or not is_url_safe:
        raise InputError(f"the token must be at least {_MIN_TOKEN_LENGTH} letters, digits, - or _")
    return configured_token


def _require_size_within(byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise HTTPException(413, f"this request may be {max_bytes // 10**6} MB at most")


@dataclass(frozen=True)
class SecurityMiddleware:
    app: ASGIApp
    token: str | None
    allowed_hosts: Collection[str]  # in lower case; loopback is always allowed
    public_paths: Collection[str]  # the page without data, which prompts for the token

    def _authorize_request(self, request: HTTPConnection) -> None:
        host = request.headers.get("host", "").lower()
        host_name = host if host.endswith("]") else host.rpartition(":")[0] or host
        # DNS rebinding can point another site's name at this server, but it cannot produce an IP literal.
        is_allowed_address = self.token and _parse_ip_address(host_name)
        if not (is_loopback(host_name) or host_name in self.allowed_hosts or is_allowed_address):
            raise HTTPException(403, "this Host is not one of the server's; see --allow-host")
        if request.headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "requests from other sites are refused")
        if self.token and request.scope["path"] not in self.public_paths:
            bearer_token = request.headers.get("authorization", "").removeprefix("Bearer ")
            request_token = bearer_token or request.cookies.get(TOKEN_COOKIE, "")
            if not secrets.compare_digest(request_token.encode(), self.token.encode()):
                raise HTTPException(401, "send the server's token, as Authorization: Bearer TOKEN")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        is_upload = scope.get("method") == "PUT" and "/files/" in scope["path"]
        max_bytes = MAX_UPLOAD_BYTES if is_upload else MAX_BODY_BYTES
        received_bytes = 0

        async def receive_with_limit() -> Message:
            nonlocal received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            _require_size_within(received_bytes, max_bytes)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SECURITY_HEADERS)
                headers.setdefault("content-security-policy", _DEFAULT_CONTENT_SECURITY_POLICY)
            await send(message)

        request = HTTPConnection(scope)
        try:
            self._authorize_request(request)
            if (content_length := request.headers.get("content-length", "")).isdigit():
                _require_size_within(int(content_length), max_bytes)
        except HTTPException as error:
            await JSONResponse({"problems": [error.detail]}, error.status_code)(scope, receive, send_with_headers)
        else:
            await self.app(scope, receive_with_limit, send_with_headers)
