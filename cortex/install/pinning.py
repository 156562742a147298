"""Opens the catalogues that an operation needs, and makes a pin of one of their releases."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from cortex.catalogue.projects import project_path
from cortex.context.context import Context
from cortex.context.projects import Projects
from cortex.documents.hidden_text import find_hidden
from cortex.documents.text import as_text
from cortex.hosts.registry import HOSTS
from cortex.install.compiler import Compilation, compile_release
from cortex.jsonable import jsonable
from cortex.model.host import Host, Loss
from cortex.model.terms import AtomType
from cortex.pins.instance import HERE, InstalledFile, Instance, Provenance, as_bytes
from cortex.problems import Refusal
from cortex.releases.release import Release
from cortex.secrets import find_secrets
from cortex.sources.remotes import Address, open_remote
from cortex.sources.source import Source, quotes_governance
from cortex.versions.state import State


def pin(
    project: str,
    upstream: Source,
    release: Release,
    target: Host | None,
    governance: Sequence[Release],
    time: datetime,
) -> Instance:
    records = upstream.closure(release)
    upstream.prefetch(records)
    for record in records:
        upstream.history.atom(record)  # This checks its source against its hash.
    if place := upstream.credential_in(records):
        hint = "Its maintainer must revoke it, take it out and release again."
        raise Refusal("secret", 422, place, hint)
    if target is None:
        _check_is_pack(release, records)
        compilation = Compilation((), ())
    else:
        compilation = compile_release(upstream, release, target, governance)
        _check_has_files(release, target, compilation)
    sources = {record.id: record.source for record in records}
    files = (replace(f, text=None) if f.text == sources[f.atom] else f for f in compilation.files)
    return Instance(
        project=project,
        id=release.id,
        version=release.version,
        target=target.name if target else None,
        source=upstream.provenance,
        time=time,
        files=tuple(files),
        losses=compilation.losses,
        records=records,
        governance=tuple(governance),
    )


def content(instance: Instance, file: InstalledFile, upstream: Callable[[], Source]) -> bytes:
    """Only a side file needs the catalogue: the record has every other text."""
    release = next((record for record in instance.records if record.id == file.atom), None)
    if release is not None and file.side_file is not None:
        catalogue = upstream()
        catalogue.prefetch(instance.records)
        data = catalogue.side_file(release, file.side_file)
    else:
        data = as_bytes(text_of(instance, file))
    if not file.is_content(data):
        message = f"{instance.record_path}: what it holds for {file.path} has another hash"
        raise Refusal("record-altered", 422, message, "Restore the record from git.")
    return data


def text_of(instance: Instance, file: InstalledFile) -> str:
    sources = (record.source for record in instance.records if record.id == file.atom)
    return file.text if file.text is not None else next(sources, None) or ""


def cautions(instance: Instance, upstream: Source) -> Iterator[str]:
    """What whoever installs this should know, though it is no reason to refuse."""
    yield from yank_warnings(instance, upstream)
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


def _check_is_pack(release: Release, records: Sequence[Release]) -> None:
    kinds = {record.type for record in records}
    if kinds - {AtomType.ATOM} != {AtomType.GOVERNANCE}:
        message = f'"{release.id}" is not a governance pack, so it is installed for a host'
        raise Refusal("target-required", 422, message, f"Add --target {'|'.join(HOSTS)}.")


def _check_has_files(release: Release, target: Host, compilation: Compilation) -> None:
    if not compilation.files:
        message = f'"{release.id}" has nothing that can be written for {target.title}'
        hint = 'Choose another target. A plugin\'s hooks and servers need "cortex export".'
        raise Refusal("nothing-to-install", 422, message, hint)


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

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._open: dict[Provenance, Source] = {}

    @property
    def own(self) -> Source:
        return self.of(Provenance())

    def named(self, source: str | None) -> Source:
        """The catalogue at `URL_OR_PATH[#REF]`, or this workspace's."""
        if source is None:
            return self.own
        root = self._context.root
        address = Address.parse(source, root)
        if address.is_path and address.location:
            address = replace(address, location=_recorded_path(address.location, root))
        return self._supplier(address)

    def of(self, provenance: Provenance) -> Source:
        return self._supplier(Address(provenance.url, provenance.ref, provenance.folder))

    def content(self, instance: Instance, file: InstalledFile) -> bytes:
        return content(instance, file, lambda: self._holding(instance.source))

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
        exists = (self._context.root / project_path(project)).exists()
        packs = Projects(self._context).show(project).governance if exists else ()
        ours = [instance for instance in installed if instance.project == project]
        return governance_for((upstream, self.own), packs, ours)

    def _holding(self, provenance: Provenance) -> Source:
        """Where a pin's side files are. Its branch may be gone, so its commit is asked for."""
        followed = replace(provenance, commit=None)
        if followed in self._open or provenance.ref is None or provenance.commit is None:
            return self.of(provenance)
        return self.of(replace(provenance, ref=provenance.commit))

    def _supplier(self, address: Address) -> Source:
        key = Provenance(address.url, address.ref, address.folder)
        if key not in self._open:
            if key == Provenance():
                commit, state = self._context.repository.find_commit("HEAD"), self._context.state()
            else:
                remote = self.enter_context(open_remote(address, self._context.root))
                commit, state = remote.commit, State(remote.tree, remote.repository)
            self._open[key] = Source(replace(key, commit=commit), state)
        return self._open[key]


def _recorded_path(location: str, root: Path) -> str:
    if "\0" not in location and os.path.realpath(root / location) == os.path.realpath(root):
        return HERE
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
