"""Turns the copies in this repository into pins. It writes their records, and touches no copy."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from cortex.audit.comparison import Comparer
from cortex.audit.inventory import Found, inventory
from cortex.audit.tracing import Tracer
from cortex.documents.spelling import counted, listed
from cortex.hosts.registry import HOSTS, OPEN_HOST, find_host
from cortex.install.installer import Installation, LeftOut, Pinned, folder_in, hosts_in_use
from cortex.install.pinning import Destination, Sources, cautions, pin, refuse_restrictions
from cortex.install.placement import Copies
from cortex.install.scope import Scope
from cortex.model.atom import Form
from cortex.model.conversion import is_host_name
from cortex.pins.instance import HERE, UNRELEASED, Instance, Place, clashes
from cortex.problems import Refusal
from cortex.releases.release import Release
from cortex.sources.source import Source
from cortex.storage.plan import Write


@dataclass(frozen=True, slots=True)
class _Copy:
    found: Found
    release: Release

    @property
    def place(self) -> Place:
        return self.found.path, self.found.name if self.found.is_block else None


def adopt(
    scope: Scope,
    ids: Sequence[str],
    targets: Sequence[str],
    source: str | None,
    project: str | None,
    allow_loss: bool,
    dry_run: bool,
) -> Installation:
    if source is None or scope.is_users or any("@" in identifier for identifier in ids):
        message = "--adopt finds the version of each copy in this repository, against a source"
        hint = "Give --from URL, and neither --user nor a version."
        raise Refusal("invalid-value", 422, message, hint)
    hosts = [find_host(target).name for target in targets]
    scope.project(project)
    with Sources(scope) as sources:
        upstream, _ = sources.named(source)
        for identifier in (each for each in ids if each not in upstream.history.standings):
            upstream.choose(identifier, None)  # This refuses, with the likely id.
        with scope.transaction(dry_run) as apply:
            name, creation = scope.project(project)
            installed = scope.instances()
            adoption = _Adoption(scope, sources, upstream, name, hosts, allow_loss, installed)
            adoption.run(ids)
            records = [Write(each.record_path, each.to_bytes()) for each in adoption.new]
            apply(plan := (*creation, *records) if records else ())
    return Installation(
        tuple(map(Pinned.of, adoption.new)),
        kept=tuple(dict.fromkeys(adoption.kept)),
        warnings=tuple(dict.fromkeys(adoption.warnings)),
        plan=plan,
        left_out=tuple(adoption.left_out),
    )


@dataclass
class _Adoption:
    scope: Scope
    sources: Sources
    upstream: Source
    project: str
    targets: Sequence[str]
    allow_loss: bool
    installed: Sequence[Instance]
    new: list[Instance] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def run(self, ids: Sequence[str]) -> None:
        self._on_disk, traced = Copies.on_disk(self.scope), list(self._traced())
        self._own = {known.path for known in self.scope.context.state().history.known}
        self._copies = [copy for copy in traced if copy.found.path not in self._own]
        if self.upstream.provenance.url == HERE:
            traced = self._copies  # The rest are the originals.
        wanted = [copy for copy in traced if not ids or copy.release.id in ids]
        # An agent's pin takes in its skills, so those come first, with pins of their own.
        for copy in sorted(wanted, key=lambda copy: bool(copy.release.uses)):
            try:
                self._adopt(copy)
            except Refusal as refusal:
                message = f"{copy.found.path}: {refusal.message}"
                self.left_out.append(
                    LeftOut(copy.release.id, None, refusal.code, message, refusal.hint)
                )
        known = {each.release.id for each in wanted} | {each.id for each in self.installed}
        for identifier in (each for each in ids if each not in known):
            message, hint = "no file here is a copy of it", "Install it without --adopt."
            self.left_out.append(LeftOut(identifier, None, "nothing-to-install", message, hint))

    def _traced(self) -> Iterator[_Copy]:
        history = self.upstream.history
        tracer = Tracer(history)
        for found in inventory(self.scope.context.working_tree()):
            subject = found.atom or found.text
            if not subject or found.pin:
                continue
            if release := tracer.trace(tracer.fingerprint(found.name, subject)):
                yield _Copy(found, history.get(*release[:2]))

    def _adopt(self, copy: _Copy) -> None:
        if copy.found.path in self._own:
            message = "this repository has released it as an atom of its own"
            hint = f'Delete it, run "cortex bump", and install {copy.release.id} from the source.'
            raise Refusal("path-taken", 409, message, hint)
        refusal, before = None, len(self.new)
        for destination in self._destinations(copy):
            try:
                if made := self._pin(copy, destination):
                    self._take(copy, made)
            except Refusal as fault:
                refusal = refusal or fault
            if len(self.new) > before and not self.targets:
                break
        if len(self.new) == before:
            hint = f'Delete it, and run "cortex install {copy.release.id}" with the same --from.'
            message = "an install would not write it there, so no pin could keep it up to date"
            raise refusal or Refusal("nothing-to-install", 422, message, hint)

    def _destinations(self, copy: _Copy) -> Iterator[Destination]:
        """Those whose pin might have its file where the copy is."""
        atom, path = copy.found.atom, copy.found.path
        if atom is None and not copy.found.is_block:
            raise Refusal("unreadable-file", 422, "it cannot be read", 'See "cortex validate".')
        stem = atom.dialect.stem(path) if atom else copy.found.name
        names = [None, stem] if is_host_name(stem) else [None]
        everyone = (*hosts_in_use(self.scope), OPEN_HOST.name, *HOSTS)
        for host in map(HOSTS.__getitem__, dict.fromkeys(self.targets or everyone)):
            starts = (self.scope.real(s.pattern.format("*")) for s in host.slots.values())
            if path.startswith(tuple(start.partition("*")[0] for start in starts)):
                yield from (Destination(host.name, name=name) for name in names)
        folder = posixpath.dirname(posixpath.dirname(path))
        if atom and atom.dialect.form is Form.SKILL and folder and not self.targets:
            into = folder_in(self.scope, self.scope.root / folder)
            yield from (Destination(_reader_of(into), into, name=name) for name in names)

    def _pin(self, copy: _Copy, destination: Destination) -> Instance | None:
        """Releases that differ only in what they use are tried until one agrees with the rest."""
        upstream, refusal = self.upstream, None
        # What already runs here needs no leave. Nothing else gets it.
        may_run = {each.release.id for each in self._copies}.__contains__
        others = reversed(upstream.history.releases[copy.release.id])
        equal = (r for r in others if r.hash == copy.release.hash and r is not copy.release)
        for release in (copy.release, *equal):
            rules = self.sources.governance(
                self.project, upstream, upstream.needed(release), destination.host, self.installed
            )
            made, _ = pin(self.scope, self.project, upstream, release, destination, rules, may_run)
            own = (self._on_disk.place(file) for file in made.files if file.atom == release.id)
            if copy.place not in own:
                return None
            if not self.allow_loss:
                refuse_restrictions(made.losses)
            if (fault := self._conflict(made)) is None:
                return made
            refusal = refusal or fault
        assert refusal is not None
        raise refusal

    def _conflict(self, made: Instance) -> Refusal | None:
        pins, place = [*self.installed, *self.new], self._on_disk.place
        if any(each.record_path == made.record_path for each in pins):
            message = f"{made.id} has a pin for this host already, and can have only one"
            return Refusal("pin-conflict", 409, message, "Delete one of the copies.")
        for clash in (c for c in clashes([*pins, made], place) if c.second[0] is made):
            return Refusal("pin-conflict", 409, clash.message, "Bring the copies to one release.")
        # A file that it would take in must be that atom, or an update would merge into a stranger.
        known = {(copy.place, copy.release.id) for copy in self._copies}
        known.update((place(file), file.atom) for each in pins for file in each.files)
        firsts = {file.atom: file for file in reversed(made.files) if not file.is_entry}
        for atom, file in firsts.items():
            there = self._on_disk.of(file)
            if there and not there.has_content(file) and (place(file), atom) not in known:
                message = f"it comes with {atom}, and {file.path} is no copy of that"
                return Refusal("path-taken", 409, message, "Rename that file, and try again.")
        return None

    def _take(self, copy: _Copy, made: Instance) -> None:
        # An entry that the user's settings have already stays theirs, as in an install.
        pinned = {file.place for each in (*self.installed, *self.new) for file in each.files}
        files = (
            file
            for file in made.files
            if not file.is_entry or file.place in pinned or not self._on_disk.of(file)
        )
        made, release = replace(made, files=tuple(files)), made.release
        self.warnings += cautions(made, self.upstream)
        changed, missing = self._on_disk.differences(made.files)
        self.kept += (path for path in changed if path not in missing)
        if missing:
            lacks = f"{counted(len(missing), 'file')} of its release ({listed(missing, 3)})"
            self.warnings.append(f'{made.id} lacks {lacks}: "cortex install" writes them')
        if changed and release.version.startswith(UNRELEASED):
            self.warnings.append(
                "the source has no releases, so what it changed since a copy was made counts as "
                'your edit: "cortex install --discard-edits" takes its text'
            )
        reference = release.id, release.version, release.hash
        comparer = Comparer(self.upstream.state, self.upstream.history)
        for gain in comparer.verdict(reference, copy.found).gained:
            self.warnings.append(f"{gain.path}:{gain.line} goes beyond its release: {gain.message}")
        self.new.append(made)


def _reader_of(folder: str) -> str:
    """The host whose folder of skills this is, at whatever depth it lies."""
    for host in (OPEN_HOST, *HOSTS.values()):
        slot = host.slots.get(Form.SKILL)
        if slot and f"/{folder}/".endswith(f"/{slot.pattern.partition('{')[0]}"):
            return host.name
    return OPEN_HOST.name
