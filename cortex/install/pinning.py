"""Opens the catalogues that an operation needs, and makes a pin of one of their releases."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cortex.catalogue.identity import Known
from cortex.catalogue.projects import project_path
from cortex.context.projects import Projects
from cortex.documents.hidden_text import find_hidden
from cortex.documents.text import as_text
from cortex.hosts.registry import placed_host
from cortex.install.compiler import COMMANDS, Choices, Compilation, compile_release
from cortex.install.editor import Editor
from cortex.install.scope import Scope
from cortex.jsonable import jsonable
from cortex.layout import SETTINGS_PATH
from cortex.model.edits import json_file
from cortex.model.host import Host, Loss
from cortex.model.terms import AtomType
from cortex.pins.instance import (
    HERE,
    InstalledFile,
    Instance,
    Provenance,
    as_bytes,
    entry_bytes,
    load_instances,
    record_path,
    text_of,
)
from cortex.pins.trust import SETTING, is_trusted
from cortex.problems import Refusal, Unreadable
from cortex.releases.ledger import record_paths
from cortex.releases.release import Release
from cortex.secrets import find_secrets
from cortex.sources.mirrors import open_mirror
from cortex.sources.remotes import Address, Remote
from cortex.sources.source import Source, quotes_governance
from cortex.sources.unreleased import Unreleased
from cortex.versions.state import State


@dataclass(frozen=True, slots=True)
class Destination:
    """Where a pin's files go, and under what name."""

    target: str | None
    into: str | None = None
    is_users: bool = False
    name: str | None = None

    @classmethod
    def of(cls, instance: Instance) -> "Destination":
        return cls(instance.target, instance.into, instance.user, instance.name)

    @property
    def host(self) -> Host | None:
        return placed_host(self.target, self.into, self.is_users) if self.target else None

    def record_path(self, project: str, identifier: str, upstream: Source) -> str:
        return record_path(project, identifier, self.target, self.into, upstream.provenance)


def pin(
    scope: Scope,
    project: str,
    upstream: Source,
    release: Release,
    destination: Destination,
    governance: Sequence[Release],
    may_run: Callable[[str], bool],
) -> tuple[Instance, Mapping[str, Sequence[str]]]:
    """With what each atom has the host run, whether it `may_run` that or is left out."""
    records, target = upstream.needed(release), destination.host
    upstream.prefetch(records)
    for record in records:
        upstream.history.atom(record)  # This checks its source against its hash.
    if place := upstream.credential_in(records):
        hint = "Its maintainer must revoke it, take it out and release again."
        raise Refusal("secret", 422, place, hint)
    compilation = Compilation((), ())
    if target is not None:
        home = scope.root.as_posix() if scope.is_users else None
        choices = Choices(destination.name, may_run, home, scope.real, _hooks_off(scope, target))
        compilation = compile_release(upstream, release, target, governance, choices=choices)
        _check_has_files(release, target, compilation)
    sources = {record.id: record.source for record in records}
    files = (
        replace(f, text=None) if f.text == sources.get(f.atom) else f for f in compilation.files
    )
    instance = Instance(
        project=project,
        id=release.id,
        version=release.version,
        target=destination.target,
        source=upstream.provenance,
        time=scope.context.clock(),
        files=tuple(files),
        losses=compilation.losses,
        records=records,
        governance=tuple(governance),
        name=destination.name,
        into=destination.into,
        user=destination.is_users,
    )
    return instance, compilation.commands


def _hooks_off(scope: Scope, target: Host) -> str | None:
    for path in target.hook_switches:
        with contextlib.suppress(Unreadable, Refusal):
            now = Editor(scope.root).read(path)
            is_set = now and "disableAllHooks" in now.text
            if now and is_set and json_file(now.text, True).get(("disableAllHooks",)) is True:
                return path
    return None


def content(instance: Instance, file: InstalledFile, upstream: Callable[[], Source]) -> bytes:
    """Only a side file needs the catalogue: the record has every other text."""
    release = next((record for record in instance.records if record.id == file.atom), None)
    if release is not None and file.side_file is not None:
        catalogue = upstream()
        catalogue.prefetch(instance.records)
        data = catalogue.side_file(release, file.side_file)
    elif file.is_entry:
        data = entry_bytes(file.entry().value)
    else:
        data = as_bytes(text_of(instance, file))
    if not file.is_content(data):
        message = f"{instance.record_path}: what it holds for {file.path} has another hash"
        raise Refusal("record-altered", 422, message, "Restore the record from git.")
    return data


def cautions(instance: Instance, upstream: Source) -> Iterator[str]:
    """What whoever installs this should know, though it is no reason to refuse."""
    yield from yank_warnings(instance, upstream)
    yield from upstream.omissions(instance.release)
    for atom in instance.atoms:
        if atom.status == "deprecated":
            yield f"{atom.id} is deprecated"
    for file in instance.files:
        text = as_text(content(instance, file, lambda: upstream)) or ""
        for secret in find_secrets(text, file.path)[:1]:
            yield f"{file.path}:{secret.line} holds a credential ({secret.kind})"
        for hidden in [each for each in find_hidden(text) if each.is_error][:1]:
            yield f"{file.path}:{hidden.line} has text that people cannot see: {hidden.description}"


def yank_warnings(instance: Instance, upstream: Source) -> Iterator[str]:
    for yank in upstream.yanks((*instance.records, *instance.governance)):
        reason = yank.reason and f": {yank.reason}"
        yield f"{yank.id}@{yank.version} has been yanked{reason}"


def _check_has_files(release: Release, target: Host, compilation: Compilation) -> None:
    if not compilation.files and all(loss.field != COMMANDS for loss in compilation.losses):
        message = f'"{release.id}" has nothing that can be written for {target.title}'
        causes = "".join(f": {loss.message}" for loss in compilation.losses[:1])
        raise Refusal("nothing-to-install", 422, message + causes, "Choose another target.")


def governance_for(
    upstreams: Sequence[Source], packs: Sequence[str], installed: Sequence[Instance]
) -> tuple[Release, ...]:
    """The rules of the named packs, or with none named every active rule, by id.

    A pack is looked for in each upstream in turn, and then among what the project has installed.
    """
    if packs:
        found = [release for pack in packs for release in _pack(pack, upstreams, installed)]
    else:
        found = [release for upstream in upstreams for release in upstream.active_governance()]
    rules = {each.id: each for each in reversed(found) if each.type == AtomType.GOVERNANCE}
    return tuple(rules[identifier] for identifier in sorted(rules))


def _pack(
    identifier: str, upstreams: Sequence[Source], installed: Sequence[Instance]
) -> Sequence[Release]:
    for upstream in upstreams:
        if upstream.history.current(identifier):
            return upstream.closure(upstream.choose(identifier, None))
    for instance in installed:
        if instance.id == identifier:
            return instance.records
    message = f'the project names the pack "{identifier}", and no release of it is at hand'
    hint = f'Release it, run "cortex install {identifier} --from URL", or correct project.md.'
    raise Refusal("unknown-atom", 404, message, hint)


class Sources(contextlib.ExitStack):
    """Open what is needed before taking the workspace's lock: a clone can be slow."""

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self._scope, self._context = scope, scope.context
        self._open: dict[Provenance, Source] = {}

    @property
    def own(self) -> Source:
        return self.of(Provenance())

    def named(self, source: str | None) -> tuple[Source, str]:
        """What was typed, or else this workspace. With the part of it that a link points at."""
        scope = self._scope
        address = Address.typed(HERE if source is None else source, scope.start)
        if source is None and not scope.is_users:
            address = Address(HERE)
        elif address.is_path and address.location:
            address = replace(address, location=_recorded_path(address.location, scope))
        self.check_trust(Provenance(address.url))
        if address.within is None:
            return self._source(address), ""
        remote = self.enter_context(open_mirror(address, scope.root, may_ask=True))
        return self._take(replace(address, ref=remote.ref), remote), remote.within

    def check_trust(self, provenance: Provenance) -> None:
        if not self._scope.is_users and not is_trusted(self._context.settings(), provenance):
            message = f'{provenance.url} is not among the "{SETTING}" of {SETTINGS_PATH}'
            raise Refusal("untrusted-source", 403, message, "Have it added there, by a review.")

    def of(self, provenance: Provenance) -> Source:
        return self._source(Address(provenance.url, provenance.ref, provenance.folder))

    def content(self, instance: Instance, file: InstalledFile) -> bytes:
        followed = self._open.get(replace(instance.source, commit=None))
        return content(instance, file, lambda: followed or self.holding(instance.source))

    def governance(
        self,
        project: str,
        upstream: Source,
        releases: Iterable[Release],
        target: Host | None,
        installed: Sequence[Instance],
    ) -> tuple[Release, ...]:
        if not quotes_governance(releases, target):
            return ()
        ours = [instance for instance in installed if instance.project == project]
        if self._scope.is_users:
            return governance_for([upstream], (), ours)
        exists = (self._context.root / project_path(project)).exists()
        packs = Projects(self._context).show(project).governance if exists else ()
        return governance_for((upstream, self.own), packs, ours)

    def holding(self, provenance: Provenance) -> Source:
        """The source as it was when a pin was made. Its branch may be gone by now."""
        self.check_trust(provenance)
        if provenance.commit and (provenance.url, provenance.ref) != (HERE, None):
            with contextlib.suppress(Refusal):
                return self.of(replace(provenance, ref=provenance.commit))
        return self.of(provenance)

    def _source(self, address: Address) -> Source:
        key = Provenance(address.url, address.ref, address.folder)
        if key == Provenance() and key not in self._open:
            commit = self._context.repository.find_commit("HEAD")
            self._open[key] = Source(replace(key, commit=commit), self._context.state())
        if key in self._open:
            return self._open[key]
        opened = open_mirror(address, self._context.root, may_ask=True)
        return self._take(address, self.enter_context(opened))

    def _take(self, address: Address, remote: Remote) -> Source:
        key = Provenance(address.url, address.ref, address.folder)
        provenance = replace(key, commit=remote.commit)
        if record_paths(remote.tree):
            self._open[key] = Source(provenance, State(remote.tree, remote.repository))
        else:
            pins = (i for i in load_instances(self._scope.tree())[0] if i.source.key == key.key)
            held = {
                r.id: Known(r.id, r.path, r.dialect, r.name, r.hash)
                for i in pins
                for r in i.records
            }
            state = State(remote.tree, remote.repository)
            self._open[key] = Unreleased(provenance, state, earlier=list(held.values()))
        return self._open[key]


def _recorded_path(location: str, scope: Scope) -> str:
    if "\0" in location or location.startswith("-"):
        return location
    place = os.path.realpath(scope.start / os.path.expanduser(location))
    if scope.is_users:
        return Path(place).as_posix()
    if place == os.path.realpath(scope.root):
        return HERE
    if scope.start != scope.root and not os.path.isabs(os.path.expanduser(location)):
        location = os.path.relpath(place, scope.root)
    path = Path(os.path.normpath(location)).as_posix()
    # "./-x" and "./host:x" are paths only with their first two characters.
    return path if Address(path).is_path and not path.startswith("-") else location


def refuse_restrictions(losses: Iterable[Loss], accepted: Iterable[Loss] = ()) -> None:
    known = {(loss.atom, loss.field) for loss in accepted if loss.restriction}
    lost = [loss for loss in losses if loss.restriction and (loss.atom, loss.field) not in known]
    if lost:
        message = "; ".join(f"{loss.atom}: {loss.message}" for loss in lost[:5])
        message += f"; and {len(lost) - 5} more" if len(lost) > 5 else ""
        hint = "Choose a host that has such limits, or accept the loss with --allow-loss."
        raise Refusal("restriction-lost", 409, message, hint, losses=jsonable(lost))
