"""What every HTTP request must pass, whatever its route: Host, Origin, token and size."""

import base64
import contextlib
import hmac
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cortex.jsonable import jsonable
from cortex.limits import MESSAGE
from cortex.problems import Refusal
from cortex.secrets import redact_json
from cortex.server.calls import Caller
from cortex.server.shapes import compact_json
from cortex.server.tokens import Token, Tokens

_TOKEN = "cortex.token"
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")
_HEADERS = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


@dataclass(frozen=True, slots=True)
class Access:
    tokens: Tokens
    needs_token: bool = True
    run_secret: str | None = None
    """The token of this run alone. Whoever started the server holds it, and may act as anyone."""
    names: frozenset[str] = frozenset()
    """Host names to answer to, besides localhost."""


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def json_response(
    data: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(compact_json(redact_json(jsonable(data))), status, headers, "application/json")


def caller_of(request: Request) -> Caller:
    token: Token | None = request.scope[_TOKEN]
    connection = token.id if token else None
    if session := request.headers.get("mcp-session-id"):
        connection = f"{connection}/{session}"
    return Caller(connection, token, request.headers.get("cortex-session"))


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_source(request.headers, scope["path"])
            if request.method == "GET" and "token" in request.query_params:
                return await self._signed_in(request)(scope, receive, send_guarded)
            scope[_TOKEN] = self._token(request)
            waiting: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except ClientDisconnect:
            return None
        except Refusal as refusal:
            # Basic makes a browser ask for the token, as a password.
            scheme = "Basic" if "text/html" in request.headers.get("accept", "") else "Bearer"
            asks = {"www-authenticate": f'{scheme} realm="Cortex"'} if refusal.status == 401 else {}
            return await json_response(refusal, refusal.status, asks)(scope, receive, send_guarded)

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return await self._app(scope, replay, send_guarded)

    def _check_source(self, headers: Headers, path: str) -> None:
        host = headers.get("host", "").lower()
        if not ((parts := _HOST.fullmatch(host)) and self._answers_to(parts[1] or parts[2])):
            hint = 'Use 127.0.0.1, or name the host with "cortex serve --allow-host".'
            raise Refusal("foreign-request", 403, f'this server is not "{host}"', hint)
        is_own = headers.get("origin", f"http://{host}").lower() in (
            f"http://{host}",
            f"https://{host}",
        )
        # A page's images and scripts carry no Origin. A link may lead to a page, but to no API.
        is_link = headers.get("sec-fetch-mode") == "navigate" and not path.startswith("/api")
        is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
        if is_embedded or not is_own:
            hint = "Call it from a program, or from its own pages."
            raise Refusal("foreign-request", 403, "another site's page sent this request", hint)

    def _answers_to(self, name: str) -> bool:
        if is_loopback(name) or name in self._access.names:
            return True
        # Only a name can be rebound to this machine, so with tokens any address will do.
        with contextlib.suppress(ValueError):
            return bool(ipaddress.ip_address(name)) and bool(self._access.names)
        return False

    def _signed_in(self, request: Request) -> Response:
        """Moves a link's token into a cookie, and so out of the address bar."""
        self._holder(secret := request.query_params["token"].strip())
        query = request.url.remove_query_params("token").query
        place = "/" + quote(request.scope["path"].lstrip("/")) + (query and f"?{query}")
        response = RedirectResponse(place, 303)
        response.set_cookie(_cookie(request), secret, httponly=True, samesite="lax")
        return response

    def _token(self, request: Request) -> Token | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if not scheme and not self._access.needs_token:
            return None
        if scheme.lower() == "basic":
            with contextlib.suppress(ValueError):
                secret = base64.b64decode(secret).decode().partition(":")[2]
        return self._holder(secret.strip() if scheme else request.cookies.get(_cookie(request), ""))

    def _holder(self, secret: str) -> Token | None:
        """None for this run's own token, which fixes no actor."""
        own = self._access.run_secret
        if own and secret.isascii() and hmac.compare_digest(secret, own):
            return None
        if token := self._access.tokens.find(secret):
            return token
        message = "the token is unknown or revoked" if secret else "this server needs a token"
        hint = (
            'Open the link that "cortex serve" printed, or send "Authorization: Bearer TOKEN"'
            ' with its token or one from "cortex token create".'
        )
        raise Refusal("token-required", 401, message, hint)


def _cookie(request: Request) -> str:
    """A browser shares its cookies among a host's ports, so each server has a name of its own."""
    return f"cortex-{request.scope['server'][1]}"


async def _body(request: Request) -> bytes:
    """Counted as it comes, since a chunked body declares no length."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MESSAGE.size:
            raise too_large()
    return bytes(body)


def too_large() -> Refusal:
    fault = MESSAGE.exceeded()
    return Refusal(fault.code, 413, fault.message, fault.hint)
