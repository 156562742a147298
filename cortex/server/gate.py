"""What every HTTP request must pass, whatever its route: Host, Origin, token and size."""

import base64
import contextlib
import hmac
import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, urlencode

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cortex.limits import MESSAGE
from cortex.problems import Refusal
from cortex.server.calls import Caller
from cortex.server.responses import redirect, refusal_response
from cortex.server.sign_ins import LIFETIME_SECONDS, SignIns
from cortex.server.tokens import Token, Tokens

_TOKEN = "cortex.token"
_TOKEN_HINT = (
    'Open the link that "cortex serve" printed, or send "Authorization: Bearer TOKEN"'
    ' with its token or one from "cortex token create".'
)
_MOST_FIELDS = 100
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
    sign_ins: SignIns = field(default_factory=SignIns)


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def caller_of(request: Request) -> Caller:
    token: Token | None = request.scope[_TOKEN]
    connection = token.id if token else None
    if session := request.headers.get("mcp-session-id"):
        connection = f"{connection}/{session}"
    return Caller(connection, token, request.headers.get("cortex-session"))


def address_of(request: Request) -> str:
    """Its path and its query, less any token."""
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return quote(request.scope["path"]) + (query and f"?{query}")


def form_of(body: bytes) -> dict[str, str]:
    """A browser ends a form's lines with CRLF, whatever was typed."""
    try:
        fields = parse_qsl(body.decode(errors="replace"), True, max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise too_large() from None
    return {name: value.replace("\r\n", "\n") for name, value in fields}


def cookie_name(request: Request) -> str:
    """A browser shares its cookies among a host's ports, so each server has a name of its own."""
    return f"cortex-{request.scope['server'][1]}"


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    is_tls = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    response.set_cookie(name, value, LIFETIME_SECONDS, secure=is_tls, httponly=True, samesite="lax")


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
        then = address_of(request)
        secret: str | None
        try:
            self._check_source(request.headers, scope["path"])
            if (request.method, scope["path"]) == ("POST", "/sign-in"):
                form = form_of(await _body(request))
                secret, then = form.get("token", ""), form.get("then", "/")
            else:
                secret = request.query_params.get("token") if request.method == "GET" else None
            if secret is not None:
                return await self._signed_in(request, secret, then)(scope, receive, send_guarded)
            scope[_TOKEN] = self._token(request)
            waiting: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except ClientDisconnect:
            return None
        except Refusal as refusal:
            asks = {"www-authenticate": 'Bearer realm="Cortex"'} if refusal.status == 401 else {}
            response = refusal_response(request, refusal, asks, then)
            return await response(scope, receive, send_guarded)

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

    def _signed_in(self, request: Request, secret: str, then: str) -> Response:
        """Trades a token for a cookie, which also takes a link's out of the address bar."""
        # People paste the whole link that the server printed.
        self._holder(secret := secret.rpartition("token=")[2].strip())
        sign_ins, response = self._access.sign_ins, redirect(then)
        sign_ins.end(request.cookies.get(cookie_name(request), ""))
        set_cookie(request, response, cookie_name(request), sign_ins.start(secret))
        return response

    def _token(self, request: Request) -> Token | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if not scheme:
            return self._cookie_holder(request) if self._access.needs_token else None
        if scheme.lower() == "basic":
            with contextlib.suppress(ValueError):
                secret = base64.b64decode(secret).decode().partition(":")[2]
        return self._holder(secret.strip())

    def _cookie_holder(self, request: Request) -> Token | None:
        cookie = request.cookies.get(cookie_name(request), "")
        secret = self._access.sign_ins.secret(cookie)
        if cookie and not secret:
            raise Refusal("token-required", 401, "your sign-in has ended", _TOKEN_HINT)
        token = self._holder(secret)
        # A browser sends its cookie unasked, so a write must show which page it comes from.
        if request.method not in ("GET", "HEAD") and "origin" not in request.headers:
            hint = 'From a program, send "Authorization: Bearer TOKEN" in place of the cookie.'
            raise Refusal("foreign-request", 403, "this request names no origin", hint)
        return token

    def _holder(self, secret: str) -> Token | None:
        """None for this run's own token, which fixes no actor."""
        own = self._access.run_secret
        if own and secret.isascii() and hmac.compare_digest(secret, own):
            return None
        if token := self._access.tokens.find(secret):
            return token
        message = "the token is unknown or revoked" if secret else "this server needs a token"
        raise Refusal("token-required", 401, message, _TOKEN_HINT)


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
