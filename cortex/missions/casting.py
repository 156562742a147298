"""The atoms that a mission names: each actor's profile, and each task's method of review."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from cortex.catalogue.projects import PROJECTS
from cortex.context.context import Context
from cortex.documents.spelling import closest, did_you_mean
from cortex.missions.documents import Subject, actors_of
from cortex.missions.events import BoundProfile
from cortex.missions.lifecycle import Kind
from cortex.model.terms import AtomType, Status, is_id
from cortex.pins.instance import load_instances
from cortex.problems import Finding, warning
from cortex.releases.history import History
from cortex.releases.levels import order
from cortex.releases.release import Release
from cortex.versions.state import State

_METHODS = ("bloc/methode", "bloc/skill")
_SLIP = 0.85


class _Named(NamedTuple):
    kind: str
    bound: BoundProfile
    withdrawn: str | None
    """`deprecated` or `yanked`."""


class Atoms:
    """As one project has them: the version that it has installed, or else the catalogue's."""

    def __init__(self, context: Context, project: str) -> None:
        self._context, self._project = context, project

    def profile_of(self, actor: str, levels: Sequence[Subject]) -> BoundProfile | None:
        """`levels` are a task, its ODM and its contract. The nearest casting decides."""
        entries = (each for level in levels for each in level.casting if each["actor"] == actor)
        named = self._find(next((e["profile"] for e in entries if "profile" in e), actor))
        return named.bound if named and named.kind == AtomType.PROFILE else None

    def findings(self, subjects: Iterable[Subject]) -> Iterator[Finding]:
        for subject in subjects:
            if subject.kind is Kind.TASK and (method := subject.paper.values.get("qaMethod")):
                yield from self._method(subject, method)
            for number, entry in enumerate(subject.casting):
                if "profile" in entry:
                    key = subject.casting_key, number, "profile"
                    yield from self._check(subject, key, entry["profile"], [AtomType.PROFILE])
            # An actor is any name, so only one that is a profile's is taken for it.
            for at, actor in actors_of(subject):
                if (named := self._find(actor)) and named.kind == AtomType.PROFILE:
                    yield from self._check(subject, at, actor, [AtomType.PROFILE])

    def _method(self, task: Subject, text: str) -> Iterator[Finding]:
        identifier, at, _ = text.partition("@")
        if not is_id(identifier):
            return
        if at or self._find(text) or closest(text, self._ids(_METHODS), _SLIP):
            yield from self._check(task, ("qaMethod",), text, _METHODS)
        elif "-" in text:
            message = f'the qaMethod "{text}" reads like an id, and no atom has it'
            hint = "Correct it, or say the method in words."
            yield warning(
                "broken-reference", message, task.paper.path, task.paper.line("qaMethod"), hint
            )

    def _check(
        self, subject: Subject, at: tuple[str | int, ...], reference: str, kinds: Sequence[str]
    ) -> Iterator[Finding]:
        if (named := self._find(reference)) is None:
            message = f'there is no atom "{reference}", here or installed'
            hint = did_you_mean(reference, self._ids(kinds), 'See "cortex list", or install it.')
            yield subject.paper.error("broken-reference", message, hint, *at)
        elif named.kind not in kinds:
            message = f'"{reference}" is a {named.kind}, not a {" or a ".join(kinds)}'
            yield subject.paper.error("invalid-value", message, "Name another atom.", *at)
        elif named.withdrawn:
            message = f'"{reference}" is {named.withdrawn}'
            yield subject.paper.error("invalid-value", message, "Name what replaces it.", *at)

    def _find(self, reference: str) -> _Named | None:
        identifier, at, version = reference.partition("@")
        if not is_id(identifier):
            return None
        pinned = [
            (r, h) for r, h in self._installed if r.id == identifier and version in ("", r.version)
        ]
        if pinned:
            return _released(*max(pinned, key=lambda each: order(each[0].version)))
        history = self._state.history
        if at:
            release = history.find(identifier, version)
            return _released(release, history) if release and not release.is_tombstone else None
        if (atom := self._state.catalogue.outlines.get(identifier)) is None:
            return None
        last = history.current(identifier)
        is_unreleased = last is None or last.hash != atom.hash
        bound = BoundProfile(identifier, last.version if last else None, atom.hash, is_unreleased)
        return _Named(atom.kind, bound, atom.status if atom.status == Status.DEPRECATED else None)

    @cached_property
    def _state(self) -> State:
        return self._context.state()

    @cached_property
    def _installed(self) -> list[tuple[Release, History]]:
        instances, _ = load_instances(self._context.working_tree(PROJECTS), self._project)
        return [(release, each.history) for each in instances for release in each.records]

    def _ids(self, kinds: Sequence[str]) -> set[str]:
        own = {each.id for each in self._state.catalogue.outlines.values() if each.kind in kinds}
        return own | {release.id for release, _ in self._installed if release.type in kinds}


def _released(release: Release, history: History) -> _Named:
    bound = BoundProfile(release.id, release.version, release.hash or "", False)
    if history.yanked(release.id, release.version):
        return _Named(release.type, bound, "yanked")
    status = history.atom(release).status
    return _Named(release.type, bound, status if status is Status.DEPRECATED else None)
