"""Tells, one pin at a time, whether the paths and names that it needs are free."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cortex.documents.document import read_document
from cortex.install.placement import Copies, is_freed, taken
from cortex.install.scope import Scope
from cortex.limits import DOCUMENT
from cortex.model.atom import Form
from cortex.model.host import Slot
from cortex.pins.instance import Claim, Clash, InstalledFile, Instance, Place, as_bytes, text_of
from cortex.problems import Refusal, Unreadable
from cortex.storage import disk


class Vacancies:
    def __init__(
        self, scope: Scope, installed: Sequence[Instance], moving: Sequence[Instance]
    ) -> None:
        """The pins that are `moving` give up their places."""
        self._scope, self._copies = scope, Copies.on_disk(scope)
        self._pinned = {self._copies.place(file) for each in installed for file in each.files}
        self._freed = {
            self._copies.place(f)[0] for each in moving for f in each.files if not f.block
        }
        self._claims: dict[Place, Claim] = {}
        self._agents: dict[str, dict[str, str]] = {}
        for instance in (each for each in installed if all(each is not one for one in moving)):
            self._claims |= {self._key(file): (instance, file) for file in instance.files}

    def take(self, instance: Instance) -> Instance:
        """The pin, less the entries that the user's settings have already. Or a refusal."""
        files, own = [], dict[Place, Claim]()
        for file in instance.files:
            claim, key = (instance, file), self._key(file)
            if (rival := self._claims.get(key)) and Clash(file.path, rival, claim).is_real:
                clash = Clash(file.path, rival, claim)
                raise Refusal("pin-conflict", 409, clash.message, clash.hint)
            if own.setdefault(key, claim) is not claim and self._scope.ignores_case:
                message = f"this disk cannot hold both {own[key][1].path} and {file.path}"
                raise Refusal("path-taken", 409, message, "Its maintainer must rename one.")
            try:
                files += [file] if rival or self._is_to_write(file) else []
            except Unreadable as fault:
                raise fault.refusal(file.path) from None
        names = list(self._agent_names(instance))
        for known, name, path in names:
            if known.get(name, path) != path:
                message = f'{known[name]} is an agent named "{name}", and so is {instance.id}'
                raise Refusal("pin-conflict", 409, message, "Give it another name with --as NAME.")
        for known, name, path in names:
            known[name] = path
        self._claims |= own
        return replace(instance, files=tuple(files))

    def _key(self, file: InstalledFile) -> Place:
        # Some file systems ignore letter case, and a repository goes to all of them.
        path, block = self._copies.place(file)
        return path.casefold(), block

    def _is_to_write(self, file: InstalledFile) -> bool:
        path, _ = place = self._copies.place(file)
        disk.inside(self._scope.root, path)
        if place in self._pinned or (file.block and (path, None) in self._pinned):
            return True
        if file.block is None:
            if os.path.lexists(self._scope.root / path) and not is_freed(
                self._scope, path, self._freed
            ):
                raise taken(file)
            return True
        if (copy := self._copies.of(file)) and not (file.is_entry and copy.has_content(file)):
            raise taken(file)
        return copy is None

    def _agent_names(self, instance: Instance) -> Iterator[tuple[dict[str, str], str, str]]:
        """Each with the names that its folder has. A host keeps one agent of a name, in silence."""
        slot = instance.host.slots.get(Form.AGENT) if instance.host else None
        if slot is None or slot.dialect is None or slot.dialect.form is not Form.AGENT:
            return
        folder = slot.pattern.partition("{")[0]
        for file in (each for each in instance.files if each.path.startswith(folder)):
            if folder not in self._agents:
                self._agents[folder] = dict(self._agents_in(folder, slot))
            if name := _name(as_bytes(text_of(instance, file)), slot):
                yield self._agents[folder], name, file.path

    def _agents_in(self, folder: str, slot: Slot) -> Iterator[tuple[str, str]]:
        for place in sorted((self._scope.root / folder).rglob("*")):
            path = place.relative_to(self._scope.root).as_posix()
            if place.is_file() and self._scope.real(path) not in self._freed:
                with contextlib.suppress(OSError):
                    yield _name(DOCUMENT.read_start(place), slot), path


def _name(data: bytes, slot: Slot) -> str:
    assert slot.dialect is not None
    with contextlib.suppress(Unreadable):
        return str(read_document(data, slot.dialect.syntax).fields.get("name") or "")
    return ""
