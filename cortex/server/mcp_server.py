"""The MCP server, on the SDK's low-level class: its lists change with every edit."""

import contextlib
import json
import os
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any, BinaryIO, cast

import anyio
from mcp import types
from mcp.extensions.skills.server import Skills
from mcp.server import NotificationOptions, Server, apply_extensions
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import ListenHandler
from mcp.shared.message import SessionMessage
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from cortex.documents.spelling import did_you_mean
from cortex.jsonable import jsonable
from cortex.limits import MESSAGE
from cortex.problems import Refusal
from cortex.server.calls import Caller
from cortex.server.gate import caller_of, too_large
from cortex.server.hub import Hub
from cortex.server.lean import lean
from cortex.server.operation import Effect, Operation
from cortex.server.operations import SETS
from cortex.server.resources import Paging, Request, Resources
from cortex.server.shapes import compact_json
from cortex.workspace.workspace import Workspace

_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{1,200}")'
_PLAIN_MEMBER = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
# Clients write the id before the parameters or after them. One inside them is not the request's.
_FIRST_ID = re.compile(rb"\s*\{(?:%b,)*\s*%b" % (_PLAIN_MEMBER, _ID))
_LAST_ID = re.compile(rb"%b\s*(?:,%b)*\}\s*\Z" % (_ID, _PLAIN_MEMBER))
_EDGE = 1000

_INSTRUCTIONS = (
    "Cortex holds this team's agent catalogue, knowledge and missions. Start a session, search "
    "before you edit, store what was not obvious, and end with a summary. A tool error is JSON "
    "whose hint says what to do. A result with nextOffset has more: pass it as offset."
)
_QUIET_LEVELS = ("warning", "error", "critical", "alert", "emergency")


@contextlib.asynccontextmanager
async def bounded_stdio() -> AsyncIterator[tuple[Any, Any]]:
    """The SDK's two streams. Left to itself, it would hold a line of any length in memory."""

    async def lines() -> AsyncIterator[str]:
        while line := await anyio.to_thread.run_sync(wire.readline, MESSAGE.size + 1):
            if len(line) <= MESSAGE.size:
                yield line.decode(errors="replace")
            else:
                await outgoing.send(await anyio.to_thread.run_sync(_refusal, wire, line))

    # No child process may read from the client.
    wire = os.fdopen(os.dup(0), "rb", closefd=False)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    async with stdio_server(cast("anyio.AsyncFile[str]", lines())) as (incoming, outgoing):
        yield incoming, outgoing


def _refusal(wire: BinaryIO, start: bytes) -> SessionMessage:
    """Reads past the rest of the message."""
    end = start[-_EDGE:]
    while not end.endswith(b"\n") and (piece := wire.readline(MESSAGE.size)):
        end = (end + piece[-_EDGE:])[-_EDGE:]
    found, refusal = _FIRST_ID.match(start[:_EDGE]) or _LAST_ID.search(end), too_large()
    error = types.ErrorData(
        code=types.INVALID_REQUEST, message=refusal.message, data=jsonable(refusal)
    )
    identifier = json.loads(found[1]) if found else None
    return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=identifier, error=error))


def serve_stdio(workspace: Workspace, sets: Sequence[str]) -> None:
    async def serve() -> None:
        hub = Hub(workspace)
        server = mcp_server(hub, sets)
        changing = NotificationOptions(prompts_changed=True, resources_changed=True)
        async with hub.running(), bounded_stdio() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options(changing))

    anyio.run(serve)


def mcp_server(hub: Hub, sets: Sequence[str]) -> Server[Any]:
    tools, resources = Tools(hub, sets), Resources(hub)
    server: Server[Any] = Server(
        "cortex",
        version=version("cortex-catalogue"),
        instructions=_INSTRUCTIONS,
        on_list_tools=tools.list,
        on_call_tool=tools.call,
        on_list_resources=resources.list,
        on_list_resource_templates=resources.templates,
        on_read_resource=resources.read,
        on_list_prompts=resources.prompts,
        on_get_prompt=resources.prompt,
        on_subscriptions_listen=ListenHandler(hub.bus),
        on_subscribe_resource=_acknowledge,
        on_unsubscribe_resource=_acknowledge,
    )
    server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, tools.set_level)
    apply_extensions(server, [Skills(list_skills=resources.skills, get_skill=resources.skill)])
    return server


class Tools:
    def __init__(self, hub: Hub, sets: Sequence[str]) -> None:
        self._hub = hub
        self._operations = {each.name: each for name in sets for each in SETS[name]}
        self._quiet: set[str | None] = set()

    async def list(self, _: Request, params: Paging) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(each) for each in self._operations.values()])

    async def call(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if params.name not in self._operations:
                hint = did_you_mean(params.name, self._operations, 'See "cortex mcp --tools".')
                raise Refusal("unknown-tool", 404, f'there is no tool "{params.name}"', hint)
            operation = self._operations[params.name]
            result = await self._hub.perform(
                operation, params.arguments or {}, self._caller(request)
            )
        except Refusal as refusal:
            return types.CallToolResult(content=[_text(jsonable(refusal))], is_error=True)
        if operation.effect.writes and request.request is None and isinstance(result, dict):
            # The agent may be at work in another worktree than the one that started this server.
            result = {**result, "workspace": str(self._hub.workspace.root)}
        # An empty list of tools in an atom means something, so the catalogue is given whole.
        text = result if operation in SETS["catalogue"] else lean(result)
        return types.CallToolResult(content=[_text(text)], structured_content=result)

    async def set_level(
        self, request: Request, params: types.SetLevelRequestParams
    ) -> types.EmptyResult:
        choose = self._quiet.add if params.level in _QUIET_LEVELS else self._quiet.discard
        choose(self._caller(request).connection)
        return types.EmptyResult()

    def _caller(self, request: Request) -> Caller:
        caller = Caller("stdio") if request.request is None else caller_of(request.request)
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return caller
        # Earlier protocol versions have no subscription bus, only the saved session.
        notify = partial(self._notify, request.session, caller.connection)
        return Caller(caller.connection, caller.token, caller.session, notify)

    async def _notify(
        self,
        session: ServerSession,
        connection: str | None,
        uri: str,
        news: Mapping[str, Any] | None,
    ) -> None:
        await session.send_resource_updated(uri)
        if news and connection not in self._quiet:
            params = types.LoggingMessageNotificationParams(
                level="notice", logger="cortex", data=news
            )
            await session.send_notification(types.LoggingMessageNotification(params=params))


async def _acknowledge(request: Request, params: object) -> types.EmptyResult:
    """A client of an earlier version is told of its own walks and sessions, asked or not."""
    return types.EmptyResult()


def _tool(operation: Operation) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=not operation.effect.writes,
        destructive_hint=operation.effect is Effect.DESTROYS,
        open_world_hint=False,
    )
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=operation.input_schema,
        output_schema=operation.output_schema,
        annotations=hints,
    )


def _text(data: object) -> types.TextContent:
    return types.TextContent(type="text", text=compact_json(data))
