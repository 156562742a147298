"""The record of one install. `schemas/instance.schema.json` describes each key."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from cortex.catalogue.projects import PROJECTS, instance_paths, is_in_folder
from cortex.documents.records import read_record, write_record
from cortex.hosts.registry import HOSTS, is_host_path, placed_host, settings_files, shared_files
from cortex.jsonable import jsonable
from cortex.layout import portable
from cortex.model.atom import Atom
from cortex.model.edits import Before, Entry, MarkedBlock, pointer
from cortex.model.hashing import has_digest, side_file
from cortex.model.host import Host, Loss
from cortex.model.terms import SKILL_FILE, is_id, short_digest
from cortex.problems import Finding, Unreadable, refusal_for
from cortex.releases.history import History
from cortex.releases.release import Release
from cortex.storage.disk import MAX_NAME_BYTES
from cortex.storage.tree import Mode, Tree

# Windows reads a backslash as a separator, and a colon as a drive or a stream.
_FORBIDDEN = re.compile(r"[\x00-\x1f\\\ud800-\udfff]|" + (":" if os.name == "nt" else "^.:"))
_ITEM = "/-"
_SECTIONS = ("hooks", "permissions", "mcpServers", "servers", "mcp_servers", "mcp")

Place = tuple[str, str | None]
"""A path, and the name of a marked block or of an entry in it, or None for the whole file."""

UNRELEASED = "0.0.0-g"
"""How the version of an atom with no release starts. The start of its commit follows."""
HERE = "."
"""The URL of the workspace's own catalogue."""
_HOST_AND_PATH = re.compile(r"(?:\w+://)?(?:[^/@]+@)?([^/:]{2,})[:/](.+)")


@dataclass(frozen=True, slots=True)
class InstalledFile:
    path: str
    block: str | None
    """An entry's is a JSON pointer. That of a list's item ends in `-` and a digest."""
    atom: str
    hash: str
    executable: bool = False
    side_file: str | None = None
    """Which of the atom's side files it copies."""
    text: str | None = None
    """None for a side file, and in a record for a copy of the release's own source."""
    before: Before = field(default=Before(), repr=False, compare=False)
    """For an entry: how its file was, before any pin had one in it."""

    @property
    def place(self) -> Place:
        return self.path, self.block

    @property
    def is_entry(self) -> bool:
        return (self.block or "").startswith("/")

    def entry(self) -> Entry:
        _, *keys = (k.replace("~1", "/").replace("~0", "~") for k in (self.block or "").split("/"))
        is_item = len(keys) > 2
        value, usual = json.loads(self.text or ""), settings_files()[self.path]
        return usual._replace(
            keys=tuple(keys[:2]), value=value, is_item=is_item, before=self.before
        )

    def edit(self, content: str = "") -> MarkedBlock | Entry:
        return self.entry() if self.is_entry else MarkedBlock(self.path, self.block or "", content)

    def is_content(self, data: bytes) -> bool:
        return has_digest(data, self.hash.removeprefix("sha256:"))

    def is_allowed(self, instance: "Instance") -> bool:
        if self.is_entry:
            keys = self.entry().keys if self.path in settings_files() else ()
            return len(keys) == 2 and keys[0] in _SECTIONS
        if self.block is not None:
            return self.path in shared_files(instance.user) and is_id(self.block)
        is_ours = is_host_path(self.path, instance.user)
        is_ours = is_ours or is_in_folder(
            self.path, instance.into, (f.path for f in instance.files)
        )
        return is_ours and is_plain_path(self.path)


def text_file(atom: Atom, path: str, text: str, block: str | None = None) -> InstalledFile:
    return InstalledFile(path, block, atom.id, file_hash(as_bytes(text)), text=text)


def entry_file(atom: Atom, entry: Entry) -> InstalledFile:
    digest = file_hash(entry_bytes(entry.value))
    block = pointer(entry.keys) + (f"{_ITEM}{digest[-12:]}" if entry.is_item else "")
    return InstalledFile(entry.path, block, atom.id, digest, text=json.dumps(entry.value))


def entry_bytes(value: object) -> bytes:
    """The same for two values that differ only in the order of their keys."""
    return json.dumps(value, sort_keys=True).encode()


def text_of(instance: "Instance", file: InstalledFile) -> str:
    sources = (record.source for record in instance.records if record.id == file.atom)
    return file.text if file.text is not None else next(sources, None) or ""


def file_hash(data: bytes) -> str:
    """As for a side file, so line ends and byte-order marks do not count."""
    return f"sha256:{side_file('', data, Mode.FILE).sha256}"


def as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def is_plain_path(path: str) -> bool:
    """Whether the path only goes down, on every system, and never into git's own folder."""
    return not _FORBIDDEN.search(path) and all(
        part.lower().rstrip(". ") not in ("", ".git") and len(part.encode()) <= MAX_NAME_BYTES
        for part in path.split("/")
    )


@dataclass(frozen=True, slots=True)
class Provenance:
    """The catalogue that an instance comes from."""

    url: str = HERE
    ref: str | None = None
    """What drift and updates follow. None is the default branch."""
    folder: str | None = None
    commit: str | None = None

    @property
    def key(self) -> str:
        """The same for every ref, and for the usual spellings of one URL."""
        url = re.sub(r"^file://|/?(\.git)?/*$", "", self.url.replace("\\", "/"))
        if ":" in url and (parts := _HOST_AND_PATH.fullmatch(url)):
            url = f"{parts[1].lower()}/{parts[2]}"
        return short_digest(f"{url}#{self.folder or ''}")

    @property
    def short_name(self) -> str:
        return re.split(r"[/\\:]", self.url.rstrip("/\\"))[-1].removesuffix(".git")


@dataclass(frozen=True)
class Instance:
    project: str
    id: str
    version: str
    target: str | None
    """None for a governance pack, which Cortex enforces and no host loads."""
    source: Provenance
    time: datetime = field(compare=False)
    files: tuple[InstalledFile, ...]
    losses: tuple[Loss, ...]
    records: tuple[Release, ...] = field(repr=False)
    """The release, with every release that it uses."""
    governance: tuple[Release, ...] = field(repr=False)
    """The rules whose text went into its compiled profiles."""
    stored_as: str | None = field(default=None, repr=False, compare=False)
    """The name of its record's file, if that is one which Windows cannot hold."""
    name: str | None = field(default=None, repr=False)
    """What it is installed as, in place of its own name."""
    into: str | None = field(default=None, repr=False)
    """The folder that it is installed into, for a host that Cortex does not know."""
    user: bool = field(default=False, repr=False)
    """Whether it is a person's, so that its paths start at the home folder."""

    @property
    def record_path(self) -> str:
        usual = record_path(self.project, self.id, self.target, self.into, self.source)
        return f"{usual.rpartition('/')[0]}/{self.stored_as}.json" if self.stored_as else usual

    @property
    def host(self) -> Host | None:
        return placed_host(self.target, self.into, self.user) if self.target else None

    @property
    def is_unreleased(self) -> bool:
        return self.version.startswith(UNRELEASED)

    @cached_property
    def history(self) -> History:
        return History.of(self.records)

    @property
    def release(self) -> Release:
        return self.history.get(self.id, self.version)

    @property
    def atoms(self) -> list[Atom]:
        """What it installed, linked, from its own records. Side files have hashes, not content."""
        return [self.history.atom(release) for release in self.records]

    @property
    def quoted(self) -> list[Atom]:
        """The rules that its profiles quote."""
        return list(map(History.of(self.governance).atom, self.governance))

    def pinned(self, identifier: str) -> str | None:
        """The version that it holds of an atom, whether asked for, used or quoted."""
        held = (*self.records, *self.governance)
        return next((release.version for release in held if release.id == identifier), None)

    def to_bytes(self) -> bytes:
        content = {key: value for key, value in jsonable(self).items() if key != "project"}
        content |= {key: value for key in ("name", "into", "user") if (value := getattr(self, key))}
        for written, file in zip(content["files"], self.files, strict=True):
            if file.before.bare is not None or any(file.before):
                written["before"] = jsonable(file.before._asdict())
        for key, releases in (("records", self.records), ("governance", self.governance)):
            content[key] = [json.loads(release.to_bytes()) for release in releases]
        return write_record(content)

    @classmethod
    def from_bytes(cls, project: str, data: bytes) -> "Instance":
        record = read_record(data)
        try:
            source = record["source"]
            instance = cls(
                project=project,
                id=str(record["id"]),
                version=str(record["version"]),
                target=_text(record["target"]),
                source=Provenance(
                    str(source["url"]), *(_text(source[k]) for k in ("ref", "folder", "commit"))
                ),
                time=datetime.fromisoformat(record["time"]).astimezone(UTC),
                files=tuple(map(_file, record["files"])),
                losses=tuple(
                    Loss(each["atom"], each["field"], each["message"], each["restriction"])
                    for each in record["losses"]
                ),
                records=_releases(record["records"]),
                governance=_releases(record["governance"]),
                name=_text(record.get("name")),
                into=_text(record.get("into")),
                user=bool(record.get("user")),
            )
            # A record arrives with a clone, so it must not be able to name any file for deletion.
            for file in (each for each in instance.files if not each.is_allowed(instance)):
                raise ValueError(f"no host loads {file.path}")
            if not (is_id(instance.id) and instance.history.find(instance.id, instance.version)):
                raise ValueError("it lacks the release that it pins")
            if instance.target not in (None, *HOSTS):
                message = f'this Cortex does not know the target "{instance.target}"'
                raise Unreadable("format-too-new", message, 1, "Upgrade Cortex.")
        except (KeyError, TypeError, ValueError, AttributeError) as fault:
            message = f"the record is not an instance as Cortex writes them ({fault})"
            raise Unreadable("record-altered", message, 1, "Restore it from git.") from None
        return instance


def record_path(
    project: str, identifier: str, target: str | None, into: str | None, source: Provenance
) -> str:
    place = f"{target}-{short_digest(into)}" if into else target
    name = ".".join(filter(None, (identifier, place, source.key)))
    return f"{PROJECTS}/{project}/instances/{portable(name)}.json"


def load_instances(tree: Tree, project: str | None = None) -> tuple[list[Instance], list[Finding]]:
    """The instances of one project or of all, and a finding for each unreadable record."""
    paths = instance_paths(tree, project)
    tree.prefetch(paths)
    instances, faults = [], []
    for path in paths:
        try:
            instance = Instance.from_bytes(path.split("/")[1], tree.read(path))
            name = path.rpartition("/")[2].removesuffix(".json")
            if instance.record_path.endswith(f"/{portable(name)}.json") and portable(name) != name:
                instance = replace(instance, stored_as=name)
            if instance.record_path != path:
                message = f"the record was written as {instance.record_path}"
                raise Unreadable("record-altered", message, 1, "Move it back, or delete this copy.")
            instances.append(instance)
        except Unreadable as fault:
            faults.append(fault.finding(path))
    return instances, faults


def read_instances(tree: Tree, project: str | None = None) -> list[Instance]:
    """Refuses if any record is unreadable: an answer without it could drop a rule or a file."""
    instances, faults = load_instances(tree, project)
    for fault in faults:
        raise refusal_for(fault)
    return instances


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _file(entry: Mapping[str, Any]) -> InstalledFile:
    path, atom, digest = (str(entry[key]) for key in ("path", "atom", "hash"))
    block, side_file, text = (_text(entry[key]) for key in ("block", "sideFile", "text"))
    was, is_executable = entry.get("before", {}), bool(entry["executable"])
    empty = {key: str(space) for key, space in was.get("empty", {}).items()}
    before = Before(_text(was.get("bare")), empty, tuple(map(str, was.get("lacked", ()))))
    return InstalledFile(path, block, atom, digest, is_executable, side_file, text, before)


def _releases(records: Iterable[object]) -> tuple[Release, ...]:
    return tuple(Release.from_bytes(json.dumps(record).encode()) for record in records)


Claim = tuple[Instance, InstalledFile]


@dataclass(frozen=True, slots=True)
class Clash:
    path: str
    first: Claim
    second: Claim

    @property
    def is_real(self) -> bool:
        return self.first[0] is not self.second[0] and _need(*self.first) != _need(*self.second)

    @property
    def message(self) -> str:
        sides = " and ".join(map(_described, (self.first, self.second)))
        return f"two pins need different versions of {self.path}: {sides}"

    @property
    def hint(self) -> str:
        if len({(pin.source.key, file.atom) for pin, file in (self.first, self.second)}) > 1:
            return "Uninstall one, or give the other a name of its own with --as NAME."
        return (
            'Uninstall one, or move both at once to releases that agree: "cortex update" (with '
            '--major if it holds one back), or "cortex install" with each ID@VERSION.'
        )


def claims(
    instances: Iterable[Instance], place: Callable[[InstalledFile], Place] = lambda file: file.place
) -> dict[Place, list[Claim]]:
    found = defaultdict(list)
    for instance in instances:
        for file in instance.files:
            found[place(file)].append((instance, file))
    return dict(found)


def clashes(
    instances: Iterable[Instance], place: Callable[[InstalledFile], Place] = lambda file: file.place
) -> Iterator[Clash]:
    # Some file systems ignore letter case, and a repository goes to all of them.
    rivals: dict[Place, list[Claim]] = defaultdict(list)
    for (path, block), found in claims(instances, place).items():
        rivals[path.casefold(), block] += found
    for first, *others in rivals.values():
        found_here = (Clash(first[1].path, first, other) for other in others)
        yield from (clash for clash in found_here if clash.is_real)


def _need(instance: Instance, file: InstalledFile) -> set[tuple[str, str, bool]]:
    """A skill is needed as a whole folder: two releases of it must not be mixed."""
    folder = file.path.removesuffix(SKILL_FILE)
    held = [f for f in instance.files if f.path.startswith(folder)] if folder != file.path else []
    own = (each for each in held or [file] if each is file or each.side_file)
    return {(each.path.removeprefix(folder), each.hash, each.executable) for each in own}


def _described(claim: Claim) -> str:
    instance, file = claim
    used = f", through {file.atom}@{instance.pinned(file.atom)}" if file.atom != instance.id else ""
    origin = f"from {instance.source.url}, project {instance.project}"
    return f"{instance.id}@{instance.version} ({origin}{used})"


def instances_pinning(tree: Tree, identifier: str) -> list[Instance]:
    """The readable instances, of any project, that hold an atom. `pinned` gives its version."""
    return [instance for instance in load_instances(tree)[0] if instance.pinned(identifier)]
