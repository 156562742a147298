"""Runs operations for both doors: off the event loop, each in its transaction context."""

import contextlib
import logging
import os
import threading
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    PromptsListChanged,
    ResourcesListChanged,
    ResourceUpdated,
    ServerEvent,
)

from cortex.context.context import RequestContext, in_request
from cortex.jsonable import jsonable
from cortex.problems import Refusal
from cortex.secrets import redact, redact_json
from cortex.server.calls import LATEST, SESSIONS, Call, Caller, Presence, Walk, Walks
from cortex.server.operation import Effect, Operation
from cortex.storage.head import head_mark
from cortex.workspace.door_access import DoorAccess
from cortex.workspace.workspace import Workspace

T = TypeVar("T")

_LOG = logging.getLogger("cortex.server")
_WARM_UP_SECONDS = 0.5
_WATCH_SECONDS = 1
_NOTIFY_SECONDS = 10


class Bus(InMemorySubscriptionBus):
    """A walk's address comes with the search's answer, so it often ends before anyone listens."""

    def __init__(self, walks: Walks) -> None:
        super().__init__()
        self._walks = walks

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        for uri in self._walks.announced():
            listener(ResourceUpdated(uri=uri))
        return super().subscribe(listener)


class Hub:
    _tasks: TaskGroup

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.presence, self.walks = Presence(workspace), Walks(workspace)
        self.bus = Bus(self.walks)
        self.list_watchers: dict[ServerEvent, Callable[[], Awaitable[None]]] = {}
        """Each tells a client that has no bus that one of its lists may have changed."""
        # Writers queue for one lock, and searches for the model. Neither may hold up a reader.
        self._readers, self.searchers = anyio.CapacityLimiter(16), anyio.CapacityLimiter(16)
        self._writers, self._chores = anyio.CapacityLimiter(2), anyio.CapacityLimiter(2)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        # In a partial clone, reading an old commit would otherwise fetch from the remote.
        os.environ["GIT_NO_LAZY_FETCH"] = "1"
        try:
            with DoorAccess(self.workspace).one_download():
                async with anyio.create_task_group() as self._tasks:
                    self._tasks.start_soon(self._warm_up)
                    self._tasks.start_soon(self._tend)
                    self._tasks.start_soon(self._watch_head, head_mark(self.workspace.root))
                    yield
                    self._tasks.cancel_scope.cancel()
        finally:
            self.presence.close()

    async def perform(
        self, operation: Operation, arguments: Mapping[str, Any], caller: Caller
    ) -> Any:
        """The result as JSON data. It raises only `Refusal`."""
        writes = operation.effect.writes
        if writes and caller.token and not caller.token.may_write:
            hint = 'Ask for one made with "cortex token create ACTOR --write".'
            raise Refusal("read-only-token", 403, "this token may not write", hint)
        reading = self.searchers if operation.effect is Effect.SEARCHES else self._readers
        try:
            result, walk = await self.run(
                lambda: self._perform(operation, arguments, caller),
                self._writers if writes else reading,
            )
        except Refusal as refusal:
            refusal.hint = operation.reworded(refusal.hint)
            raise
        if walk:
            self._tasks.start_soon(self._finish, walk, caller)
        return result

    async def run(self, work: Callable[[], T], threads: anyio.CapacityLimiter | None = None) -> T:
        try:
            return await anyio.to_thread.run_sync(work, limiter=threads or self._readers)
        except Refusal:
            raise
        except OSError as fault:
            message = fault.strerror or str(fault)
            raise Refusal("system-error", 409, message, "Check the disk and the names.") from None
        except Exception as fault:
            _LOG.error("This is a bug in Cortex\n%s", redact(traceback.format_exc()))
            message = f"this is a bug in Cortex ({type(fault).__name__})"
            raise Refusal("internal-error", 500, message, "See the server's log.") from None

    def _perform(
        self, operation: Operation, arguments: Mapping[str, Any], caller: Caller
    ) -> tuple[Any, Walk | None]:
        values = operation.read(arguments)
        actor = caller.acting_as(values.get(operation.actor or ""))
        named = values.get("session_id") or caller.session
        session = self.presence.session_of(caller, named, actor)
        if session:
            caller.acting_as(session.agent_id)
            self.presence.touch(session)
            actor = actor or session.agent_id
        call = Call(self.workspace, caller, self.presence, self.walks, session, actor)
        request = RequestContext(os.urandom(8).hex(), session.id if session else None, actor)
        with in_request(request):
            return redact_json(jsonable(operation.function(call, **values))), call.walk

    async def _finish(self, walk: Walk, caller: Caller) -> None:
        # A note may have gone since the search. Whoever reads the walk is told so.
        with contextlib.suppress(Refusal):
            found = await self.run(walk.result, self._chores)
            walk.is_announced = True
            await self._announce(caller, walk.uri, found if found["results"] else None)
            await self._announce(caller, LATEST, None)

    async def _announce(self, caller: Caller, uri: str, news: Mapping[str, Any] | None) -> None:
        await self.bus.publish(ResourceUpdated(uri=uri))
        if caller.notify:
            await _tell(caller.notify(uri, news))

    async def _watch_head(self, last: object) -> None:
        """A host keeps its lists of prompts and resources until it is told to ask again."""
        while True:
            await anyio.sleep(_WATCH_SECONDS)
            if (mark := head_mark(self.workspace.root)) != last:
                last = mark
                for event in (PromptsListChanged(), ResourcesListChanged()):
                    await self.bus.publish(event)
                    if watcher := self.list_watchers.get(event):
                        await _tell(watcher())

    async def _tend(self) -> None:
        # A chore that fails must not end the server. The next call meets the fault, and says so.
        with contextlib.suppress(Refusal):
            await self.run(self.presence.recover, self._chores)
        while True:
            await anyio.sleep((await self.run(self.presence.periods, self._chores)).tick)
            with contextlib.suppress(Refusal):
                for due in await self.run(self.presence.tend, self._chores):
                    news = jsonable(self.presence.status(due.session))
                    self._tasks.start_soon(
                        self._announce, due.caller, SESSIONS + due.session.id, news
                    )

    async def _warm_up(self) -> None:
        def load() -> None:
            with contextlib.suppress(Refusal):
                self.workspace.search_method(wait=False)

        # The handshake goes first, and loading the model must not keep the server from ending.
        await anyio.sleep(_WARM_UP_SECONDS)
        threading.Thread(target=load, daemon=True).start()


async def _tell(sending: Awaitable[None]) -> None:
    """A client that has gone, or has stopped reading, must not hold up the server."""
    gone = (anyio.BrokenResourceError, anyio.ClosedResourceError)
    with anyio.move_on_after(_NOTIFY_SECONDS), contextlib.suppress(*gone):
        await sending
