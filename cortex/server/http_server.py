"""The HTTP server: the API, MCP, the dashboard and the site, behind one gate."""

import contextlib
import json
import re
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.exceptions import HTTPException

from cortex.limits import MESSAGE
from cortex.problems import Refusal
from cortex.server.dashboard.routes import Dashboard
from cortex.server.gate import Access, Gate, caller_of, is_loopback
from cortex.server.hub import Hub
from cortex.server.live_site import LiveSite
from cortex.server.mcp_server import mcp_server
from cortex.server.operation import Json, Operation
from cortex.server.operations import SETS
from cortex.server.responses import json_response, refusal_response
from cortex.server.shapes import Failure, compact_schema
from cortex.server.tokens import Tokens, new_secret
from cortex.workspace.workspace import Workspace

_SHUTDOWN_SECONDS = 2


def add_routes(app: FastAPI, hub: Hub) -> None:
    for name, operations in SETS.items():
        for operation in operations:
            _add_route(app, hub, operation, name)


def _add_route(app: FastAPI, hub: Hub, operation: Operation, tag: str) -> None:
    async def endpoint(request: Request) -> Response:
        arguments = _query(request, operation) | await _body(request) | request.path_params
        return json_response(await hub.perform(operation, arguments, caller_of(request)))

    method, path = operation.route.split()
    app.add_api_route(
        f"/api{path}",
        endpoint,
        methods=[method],
        name=operation.name,
        operation_id=operation.name,
        description=operation.description,
        tags=[tag],
        openapi_extra=_described(operation, method, re.findall(r"\{(\w+)", path)),
    )


def _query(request: Request, operation: Operation) -> Json:
    query, known = request.query_params, operation.input_schema["properties"]
    lists = {name for name, schema in known.items() if schema.get("type") == "array"}
    return {name: query.getlist(name) if name in lists else query[name] for name in query}


async def _body(request: Request) -> Json:
    if not (data := await request.body()):
        return {}
    try:
        body = json.loads(data)
    except (ValueError, RecursionError) as fault:
        message = f"the body is not JSON: {fault}"
        raise Refusal("invalid-json", 422, message, "Send a JSON object.") from None
    if not isinstance(body, dict):
        raise Refusal("invalid-value", 422, "the body is not an object", "Send a JSON object.")
    return body


def _described(operation: Operation, method: str, in_path: list[str]) -> Json:
    schema = operation.input_schema
    required, has_body = schema.get("required", []), method == "POST"
    described: Json = {
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name in required,
                "schema": each,
            }
            for name, each in schema["properties"].items()
            if name in in_path or not has_body
        ],
        "responses": {
            "200": _content(operation.output_schema, description="The result"),
            "4XX": _content(compact_schema(Failure, nullable=True), description="A refusal"),
        },
    }
    if has_body:
        rest = {name: each for name, each in schema["properties"].items() if name not in in_path}
        needed = [name for name in required if name in rest]
        body = schema | {"properties": rest, "required": needed}
        described["requestBody"] = _content(body, required=bool(needed))
    return described


def _content(schema: Json, **more: Any) -> Json:
    return {"content": {"application/json": {"schema": schema}}, **more}


def access_for(
    workspace: Workspace, host: str, names: Sequence[str], *, named_only: bool, no_token: bool
) -> Access:
    """With `named_only` there is no token of the run, so each client's actor is fixed."""
    tokens, is_exposed = Tokens(workspace), bool(names) or not is_loopback(host)
    if no_token and is_exposed:
        message = "a server that other machines can reach always needs a token"
        raise Refusal("token-required", 403, message, "Leave out --no-token, or use 127.0.0.1.")
    if (named_only or is_exposed) and not tokens.list():
        message = "this server would need a token from every client, and there is none"
        raise Refusal("token-required", 403, message, "Run: cortex token create ACTOR")
    own = (host, socket.gethostname(), *names) if named_only or is_exposed else ()
    secret = None if named_only or no_token else new_secret()
    return Access(tokens, not no_token, secret, frozenset(name.lower() for name in own))


def application(workspace: Workspace, sets: Sequence[str], access: Access) -> FastAPI:
    hub, site = Hub(workspace), LiveSite(workspace)
    dashboard = Dashboard(hub, site, access)
    sessions = StreamableHTTPSessionManager(
        mcp_server(hub, sets), max_request_body_size=MESSAGE.size
    )

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with hub.running(), sessions.run():
            yield

    async def refused(request: Request, refusal: Refusal) -> Response:
        return refusal_response(request, refusal)

    async def unrouted(request: Request, fault: HTTPException) -> Response:
        path = request.scope["path"].removeprefix("/")
        is_page = request.method in ("GET", "HEAD") and not path.startswith("api/")
        if fault.status_code == 404 and is_page:
            if site.is_folder(path):
                return RedirectResponse(f"/{path}/")
            try:
                content, kind = await hub.run(lambda: site.read(path, dashboard.viewer(request)))
            except Refusal as refusal:
                return await refused(request, refusal)
            return Response(content, media_type=kind)
        message = f"there is no route {request.method} /{path}"
        unknown = Refusal("unknown-resource", fault.status_code, message, "See /openapi.json.")
        return refusal_response(request, unknown, fault.headers)

    # FastAPI's own documentation pages would load their scripts from another site.
    app = FastAPI(
        title="Cortex",
        version=version("cortex-catalogue"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        exception_handlers={Refusal: refused, HTTPException: unrouted},
    )
    app.add_middleware(Gate, access=access)
    add_routes(app, hub)
    app.router.routes += dashboard.routes()
    app.router.add_route("/mcp", StreamableHTTPASGIApp(sessions))  # type: ignore[arg-type]
    return app


def serve_http(app: FastAPI, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Runs until it is interrupted. `announce` gets the address once it takes connections."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as fault:
        message = f"cannot listen on {host}:{port}: {fault.strerror}"
        raise Refusal("system-error", 409, message, "Choose another --port or --host.") from None
    # Accepted sockets inherit this. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        app, log_level="warning", ws="none", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    with listener, contextlib.suppress(KeyboardInterrupt):
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])
