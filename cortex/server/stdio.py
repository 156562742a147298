"""MCP on standard input and output, with the same limit on a message as over HTTP."""

import contextlib
import json
import os
import re
from collections.abc import AsyncIterator
from typing import Any, BinaryIO, cast

import anyio
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from cortex.jsonable import jsonable
from cortex.limits import MESSAGE
from cortex.server.gate import too_large

_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{1,200}")'
_PLAIN_MEMBER = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
# Clients write the id before the parameters or after them. One inside them is not the request's.
_FIRST_ID = re.compile(rb"\s*\{(?:%b,)*\s*%b" % (_PLAIN_MEMBER, _ID))
_LAST_ID = re.compile(rb"%b\s*(?:,%b)*\}\s*\Z" % (_ID, _PLAIN_MEMBER))
_EDGE = 1000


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
