"""Records where a released atom has moved to, and moves its files."""

import posixpath
from dataclasses import dataclass
from pathlib import Path

from cortex.context.context import Context, workspace_path
from cortex.hosts.registry import DIALECTS
from cortex.model.terms import is_reserved
from cortex.problems import Refusal
from cortex.storage.plan import Delete, Plan, Step, Write
from cortex.storage.tree import Mode
from cortex.versions.state import State


@dataclass(frozen=True, slots=True)
class Relocation:
    id: str
    from_: str
    to: str
    plan: Plan


def relocate(context: Context, identifier: str, path: str | Path, dry_run: bool) -> Relocation:
    """Record that an atom is at `path`, and move its files there if they are not yet."""
    target = workspace_path(context, path)
    with context.transaction(dry_run) as apply:
        state = context.state()
        release = state.history.current(identifier)
        if release is None:
            state.catalogue.get(identifier)
            message = f'"{identifier}" has no release, so it has no place on record'
            raise Refusal("unknown-version", 404, message, 'Move the file with "git mv".')
        was = state.history.place(release)
        target = _main_file(target, was, release.dialect, context)
        steps: list[Step] = []
        if target in state.tree.entries:
            _check_free(state, identifier, target)
        else:
            steps += _move_files(context, state, identifier, target)
        if target != was:
            move = state.history.next_move(release, target, context.clock())
            steps.append(Write(move.record_path, move.to_bytes()))
        apply(tuple(steps))
    return Relocation(identifier, was, target, tuple(steps))


def _main_file(target: str, was: str, dialect: str, context: Context) -> str:
    """People name a skill by its folder, and move a file into a folder."""
    folder = DIALECTS[dialect].folder(was)
    if folder is not None and DIALECTS[dialect].folder(target) is None:
        return posixpath.join(target, posixpath.relpath(was, folder or "."))
    if (context.root / target).is_dir():
        return posixpath.normpath(posixpath.join(target, posixpath.basename(was)))
    return target


def _check_free(state: State, identifier: str, target: str) -> None:
    holder = next((k.id for k in state.history.known if k.path == target), identifier)
    if holder != identifier:
        message = f'{target} is the file of the released atom "{holder}"'
        raise Refusal("path-taken", 409, message, f"Settle that one first: cortex mv {holder} PATH")
    _check_suffix(state, identifier, target)


def _check_suffix(state: State, identifier: str, target: str) -> None:
    release = state.history.current(identifier)
    suffixes = DIALECTS[release.dialect].suffixes if release else ()
    if (
        is_reserved(target)
        or state.settings.excludes(target)
        or not target.lower().endswith(suffixes)
    ):
        message = f"Cortex would not read {target} as this atom"
        hint = f"Name a {suffixes[0]} file that cortex.yml does not exclude."
        raise Refusal("invalid-value", 422, message, hint)


def _move_files(context: Context, state: State, identifier: str, target: str) -> list[Step]:
    if identifier not in state.catalogue.atoms:
        raise Refusal("unknown-path", 404, f"there is no file {target}", "Name the atom's file.")
    _check_suffix(state, identifier, target)
    atom, tree = state.catalogue.atoms[identifier], state.tree
    moves = {atom.path: target}
    if atom.source.folder is not None:
        folder = atom.dialect.folder(target) or ""
        held = (p for p in tree.under(atom.source.folder) if p != atom.path)
        moves |= {
            p: posixpath.join(folder, posixpath.relpath(p, atom.source.folder or ".")) for p in held
        }
    steps: list[Step] = []
    for old, new in moves.items():
        if (context.root / new).exists():
            raise Refusal("path-taken", 409, f"{new} exists already", "Choose another path.")
        if tree.is_link(old) or atom.source.folder == "":
            hint = f'Move it with "git mv", then run: cortex mv {identifier} {target}'
            raise Refusal("invalid-value", 422, f"Cortex cannot move {old} itself", hint)
        steps += [
            Write(new, tree.read(old), tree.entries[old].mode is Mode.EXECUTABLE),
            Delete(old),
        ]
    return steps
