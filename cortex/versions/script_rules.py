"""What the scripts among an atom's side files gain and lose."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from cortex.documents.text import composed
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile
from cortex.powers.power import Difference, Effect, Kind, Power, diff
from cortex.powers.scripts.languages import language_of
from cortex.releases.levels import Reason, Rule
from cortex.storage.tree import Mode

if TYPE_CHECKING:
    from cortex.powers.scripts.reader import Program


class ScriptChange(NamedTuple):
    file: SideFile
    program: "Program"
    difference: Difference


def side_program(atom: Atom, file: SideFile) -> "Program | None":
    is_prose = file.path.endswith(".md") and file.mode is Mode.FILE
    data = None if is_prose or file.mode is Mode.SYMLINK else atom.source.read_side_file(file)
    if data is None or not (language := language_of(file.path, data)):
        return None
    from cortex.powers.scripts.reader import read_program

    return read_program(language, data)


def recorded_powers(atom: Atom, file: SideFile) -> tuple[str, ...] | None:
    program = side_program(atom, file)
    return tuple(sorted(power.identity for power in program.powers(""))) if program else None


def compared_files(
    old: Atom | None, new: Atom | None
) -> tuple[dict[str, SideFile], dict[str, SideFile]]:
    """The side files and linked files of both, less those that an old release cannot speak for."""
    before, after = (atom.source.files if atom else {} for atom in (old, new))
    if old and new and old.source.linked is None:
        own = ((composed(file.path), file) for file in new.source.side_files)
        after = {path: file if file.mode is Mode.SYMLINK else after[path] for path, file in own}
    return before, after


def script_changes(old: Atom | None, new: Atom) -> Iterator[ScriptChange]:
    """Each script that is new or edited. One that has only moved is neither."""
    before, after = compared_files(old, new)
    moved = {(f.sha256, _suffix(f)) for path, f in before.items() if path not in after}
    for path, file in after.items():
        was = before.get(path)
        if was.sha256 == file.sha256 if was else (file.sha256, _suffix(file)) in moved:
            continue
        if program := side_program(new, file):
            earlier = script_powers(old, was) if old and was else []
            yield ScriptChange(file, program, script_diff(earlier, program.powers(file.path)))


def script_diff(old: list[Power], new: list[Power]) -> Difference:
    """Where hosts or secrets are named, the call that reaches them goes without saying."""
    gained, narrowed = diff(old, new)
    return Difference(_most_telling(gained), _most_telling(narrowed))


def script_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    for file, _, (gained, _) in script_changes(old, new):
        if gained:
            abilities = ", ".join(f"{power.kind} ({power.subject})" for power in gained)
            yield Rule.PRIVILEGE_GAINED.because(
                file.path.lstrip("/"), f"the script gains {abilities}"
            )


def _suffix(file: SideFile) -> str:
    return file.path.rpartition(".")[2]


def _most_telling(powers: tuple[Power, ...]) -> tuple[Power, ...]:
    named = {power.kind.value for power in powers if power.identity != power.kind}
    return tuple(power for power in powers if power.identity not in named)


def script_powers(atom: Atom, file: SideFile) -> list[Power]:
    if file.powers is None:
        program = side_program(atom, file)
        return program.powers(file.path) if program else []
    parts = ((identity, *identity.partition(" ")) for identity in file.powers)
    return [
        Power(Kind(kind), host or kind, Effect.ALLOW, file.path, identity)
        for identity, kind, _, host in parts
        if kind in tuple(Kind)
    ]
