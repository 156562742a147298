"""What MCP offers besides tools: resources, prompts and skills. Each is read when asked for."""

import base64
import contextlib
import json
import posixpath
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar
from urllib.parse import unquote

from mcp import MCPError, types
from mcp.extensions.skills.catalog import SkillCatalog, SkillDefinition
from mcp.extensions.skills.types import (
    GetSkillRequestParams,
    GetSkillResult,
    ListSkillsRequestParams,
    ListSkillsResult,
)
from mcp.server.context import ServerRequestContext
from mcp.server.subscriptions import PromptsListChanged, ResourcesListChanged, ServerEvent
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from cortex.catalogue.catalogue import Catalogue
from cortex.context.views import AtomSummary, resolve, summarise
from cortex.hosts.registry import DEFAULT_HOST
from cortex.jsonable import jsonable
from cortex.model.atom import Atom, Form
from cortex.model.conversion import host_name
from cortex.model.terms import SKILL_FILE, AtomType, BlocType
from cortex.problems import Refusal, Unreadable
from cortex.secrets import redact
from cortex.server.calls import LATEST, SESSIONS, WALKS, compiled_profile
from cortex.server.hub import Hub
from cortex.server.shapes import LARGEST_PAGE
from cortex.workspace.door_access import DoorAccess

SKILLS = "skill://"
_KIND = f"{AtomType.BLOC}/{BlocType.SKILL}"
_LONGEST_DESCRIPTION = 1024

T = TypeVar("T")
Request = ServerRequestContext[Any, Any]
Paging = types.PaginatedRequestParams | None
Contents = types.TextResourceContents | types.BlobResourceContents

ATOMS = "cortex://atoms/"
_MARKDOWN, _JSON = "text/markdown", "application/json"
_TEMPLATES = (
    (ATOMS, "atom", _MARKDOWN, "An atom's file: ID, or ID@VERSION as released."),
    (WALKS, "walk", _JSON, "The notes that a search's results lead to."),
    (SESSIONS, "session", _JSON, "A session, with its break reminder."),
)


def skill_ids(catalogue: Catalogue) -> list[str]:
    """One with an error is held back, as it is from the site: the error may be a credential."""
    skills = (each for each in catalogue.outlines.values() if each.kind == _KIND)
    return [each.id for each in skills if not catalogue.errors(each.id)]


def skill_at(catalogue: Catalogue, uri: str) -> SkillCatalog:
    """The one skill that holds this address."""
    identifier = unquote(uri.removeprefix(SKILLS).partition("/")[0])
    skill = served(catalogue.atoms[identifier]) if identifier in skill_ids(catalogue) else None
    if skill and uri in skill.resources:
        return skill
    raise Refusal("unknown-resource", 404, f"there is no skill file {uri}", "See skills/list.")


def served(atom: Atom) -> SkillCatalog | None:
    """Its address starts with its id, since two skills may have one name."""
    name = host_name(atom)
    folder = name if name == atom.id else f"{atom.id}/{name}"
    with contextlib.suppress(ValueError, Unreadable):
        read = ((side.path, atom.source.read_side_file(side)) for side in atom.source.side_files)
        sides = {f"{folder}/{path}": data for path, data in read if data is not None}
        for text in _texts(atom, name):
            with contextlib.suppress(ValueError):
                return SkillCatalog({**sides, posixpath.join(folder, SKILL_FILE): text})
    return None


def _texts(atom: Atom, name: str) -> Iterator[str | bytes]:
    """The file as it is; then, since the extension is stricter than hosts, with a plain header."""
    if atom.dialect.form is Form.SKILL:
        yield atom.source.document.text
    description = (atom.description or atom.label)[:_LONGEST_DESCRIPTION]
    body = atom.body.strip() or str(atom.values.get("content", ""))
    plain = SkillDefinition(name=name, description=description, instructions=body)
    yield SkillCatalog(plain).files[f"{name}/{SKILL_FILE}"]


class Resources:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._workspace = hub, hub.workspace

    async def list(self, request: Request, params: Paging) -> types.ListResourcesResult:
        self._watch(request, ResourcesListChanged(), request.session.send_resource_list_changed)
        atoms, cursor = await self._run(lambda: self._summaries(None, params))
        found = [
            types.Resource(
                uri=ATOMS + a.id,
                name=a.id,
                title=a.label,
                description=a.description,
                mime_type=_MARKDOWN,
            )
            for a in atoms
        ]
        if cursor is None:
            about = "The notes that the last search's results lead to."
            found.append(
                types.Resource(uri=LATEST, name="walk", description=about, mime_type=_JSON)
            )
        return types.ListResourcesResult(resources=found, next_cursor=cursor)

    async def templates(self, _: Request, params: Paging) -> types.ListResourceTemplatesResult:
        templates = [
            types.ResourceTemplate(
                uri_template=start + "{id}", name=name, mime_type=kind, description=about
            )
            for start, name, kind, about in _TEMPLATES
        ]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read(
        self, _: Request, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        return types.ReadResourceResult(contents=[await self._run(lambda: self._read(params.uri))])

    async def prompts(self, request: Request, params: Paging) -> types.ListPromptsResult:
        self._watch(request, PromptsListChanged(), request.session.send_prompt_list_changed)
        profiles, cursor = await self._run(lambda: self._summaries(AtomType.PROFILE, params))
        task = [types.PromptArgument(name="task", description="What to do.", required=False)]
        prompts = [
            types.Prompt(name=p.id, title=p.label, description=p.description, arguments=task)
            for p in profiles
        ]
        return types.ListPromptsResult(prompts=prompts, next_cursor=cursor)

    async def prompt(
        self, _: Request, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        profile = await self._run(
            lambda: compiled_profile(self._workspace, params.name, DEFAULT_HOST.name, None)
        )
        texts = filter(None, [profile.prompt(), (params.arguments or {}).get("task")])
        messages = [
            types.PromptMessage(
                role="user", content=types.TextContent(type="text", text=redact(text))
            )
            for text in texts
        ]
        return types.GetPromptResult(messages=messages)

    async def skills(self, _: Request, params: ListSkillsRequestParams) -> ListSkillsResult:
        def listed() -> ListSkillsResult:
            catalogue = self._catalogue()
            ids, cursor = _page(skill_ids(catalogue), params)
            atoms = (catalogue.atoms[each] for each in ids)
            found = (
                each for skill in map(served, atoms) if skill for each in skill.skills.values()
            )
            return ListSkillsResult(skills=[*found], next_cursor=cursor)

        return await self._run(listed)

    async def skill(self, _: Request, params: GetSkillRequestParams) -> GetSkillResult:
        holder = await self._run(lambda: skill_at(self._catalogue(), params.uri))
        if params.uri not in holder.skills:
            raise MCPError(code=types.INVALID_PARAMS, message=f"{params.uri} is not a skill")
        return GetSkillResult(skill=holder.skills[params.uri])

    def _watch(
        self, request: Request, event: ServerEvent, tell: Callable[[], Awaitable[None]]
    ) -> None:
        """Earlier protocol versions have no bus. Over HTTP, the SDK offers them no such news."""
        if request.request is None and request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._hub.list_watchers[event] = tell

    def _summaries(
        self, kind: str | None, params: Paging
    ) -> tuple[Sequence[AtomSummary], str | None]:
        """Only the page's own atoms are read: a host asks for every page as it connects."""
        state = DoorAccess(self._workspace).state()
        catalogue = state.catalogue
        wanted = (each.id for each in catalogue.outlines.values() if kind in (None, each.kind))
        ids, cursor = _page(wanted, params)
        return [summarise(state, catalogue.atoms[i]) for i in ids], cursor

    def _catalogue(self) -> Catalogue:
        return DoorAccess(self._workspace).state().catalogue

    def _read(self, uri: str) -> Contents:
        name = unquote(uri.rpartition("/")[2])
        if uri.startswith(ATOMS):
            state = DoorAccess(self._workspace).state()
            atom, _ = resolve(state, unquote(uri.removeprefix(ATOMS)))
            kind = _JSON if atom.path.endswith(".json") else _MARKDOWN
            return _contents(uri, kind, atom.source.document.text)
        if uri.startswith(WALKS):
            return _contents(uri, _JSON, json.dumps(self._hub.walks.read(uri)))
        if uri.startswith(SESSIONS):
            status = self._hub.presence.status(self._workspace.sessions.show(name))
            return _contents(uri, _JSON, json.dumps(jsonable(status)))
        if uri.startswith(SKILLS):
            skill = skill_at(self._catalogue(), uri)
            content = skill.files[unquote(uri.removeprefix(SKILLS))]
            return _contents(uri, skill.resources[uri].mime_type, content)
        raise Refusal("unknown-resource", 404, f"there is no resource {uri}", "See resources/list.")

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await self._hub.run(work)
        except Refusal as refusal:
            code = types.INVALID_PARAMS if refusal.status < 500 else types.INTERNAL_ERROR
            raise MCPError(code=code, message=refusal.message, data=jsonable(refusal)) from None


def _contents(uri: str, kind: str | None, content: str | bytes) -> Contents:
    if isinstance(content, str):
        return types.TextResourceContents(uri=uri, mime_type=kind, text=redact(content))
    blob = base64.b64encode(content).decode()
    return types.BlobResourceContents(uri=uri, mime_type=kind, blob=blob)


def _page(ids: Iterable[str], params: Paging) -> tuple[list[str], str | None]:
    """The cursor is the last id given, so an edit between two pages repeats and skips nothing."""
    rest = sorted(each for each in ids if each > ((params and params.cursor) or ""))
    return rest[:LARGEST_PAGE], rest[LARGEST_PAGE - 1] if len(rest) > LARGEST_PAGE else None
