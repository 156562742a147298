"""Turns an atom, with all that it uses, into the files that one host loads."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from cortex.catalogue.linking import known_name
from cortex.documents.spelling import listed
from cortex.layout import portable
from cortex.limits import FILE
from cortex.model.atom import Atom, Form
from cortex.model.conversion import Reach, dropped_extras, dropped_fields, host_name
from cortex.model.hashing import SideFile
from cortex.model.host import Conversion, Host, Loss, Slot
from cortex.model.terms import AtomType, BlocType, Relation
from cortex.pins.instance import InstalledFile, Place, as_bytes, file_hash, is_plain_path
from cortex.powers.programs import may_block
from cortex.problems import Refusal
from cortex.releases.history import History
from cortex.releases.release import Release
from cortex.sources.source import Source
from cortex.storage.tree import MemoryTree, Mode

ReadSideFile = Callable[[Atom, SideFile], bytes]
_MOST_COPIES = 2000
_FILE_NAME = re.compile(r"\w[\w .,+()@-]{0,99}")
_OPEN_SKILL_FIELDS = ("preapprovedTools", "disableModelInvocation")


def place_side_files(
    atom: Atom, folder: str, read: ReadSideFile
) -> tuple[list[InstalledFile], list[Loss]]:
    """A symlink is never written: what it leads to is copied."""
    held = {file.path: file for file in atom.source.side_files}
    for path in held:
        if not is_plain_path(path):
            raise _unsafe(atom, f'its side file "{path}" could lead out of its folder')
    links = {path: read(atom, file) for path, file in held.items() if file.mode is Mode.SYMLINK}
    tree = MemoryTree(dict.fromkeys(held, b"") | links, {p: f.mode for p, f in held.items()})
    copies = {path: file for path, file in held.items() if path not in links}
    losses, plain, room = [], set(copies), FILE.size
    size = cache(lambda path: len(read(atom, held[path])))
    for link in links:
        target = tree.follow(link)
        if target is None:
            raise _unsafe(atom, f'its symlink "{link}" leads out of its folder')
        reached = [path for path in (target, *tree.under(target)) if path in plain]
        is_too_many = len(copies) - len(plain) + len(reached) > _MOST_COPIES
        if is_too_many or (room := room - sum(map(size, reached))) < 0:
            most = f"{_MOST_COPIES:,} files or {FILE.size // 2**20} MiB"
            message = f'the symlinks of "{atom.id}" would copy over {most}, which is the limit'
            raise Refusal("limit-exceeded", 413, message, "Its maintainer must use fewer links.")
        for path in reached:
            below = path.removeprefix(target).lstrip("/")
            copies[f"{link}/{below}" if below else link] = held[path]
        fate = f"is written as a copy of {target}" if reached else "leads to no side file: left out"
        losses.append(Loss(atom.id, f"files/{link}", f"the symlink {link} {fate}"))
    files = [
        InstalledFile(
            path=posixpath.join(folder, path),
            block=None,
            atom=atom.id,
            hash=f"sha256:{file.sha256}",
            executable=file.mode is Mode.EXECUTABLE,
            side_file=file.path,
        )
        for path, file in sorted(copies.items())
    ]
    return files, losses


def _unsafe(atom: Atom, cause: str) -> Refusal:
    hint = "Its maintainer must put a plain file there, and release it again."
    return Refusal("unsafe-path", 403, f'"{atom.id}" is refused: {cause}', hint)


@dataclass(frozen=True, slots=True)
class Compilation:
    files: tuple[InstalledFile, ...]
    """The atom's own file comes first, if it has one."""
    losses: tuple[Loss, ...]


def read_as_held(atom: Atom, file: SideFile) -> bytes:
    return atom.source.read_side_file(file) or b""


def compile_atom(
    root: Atom, target: Host, governance: Sequence[Atom] = (), read: ReadSideFile = read_as_held
) -> Compilation:
    """`governance` is quoted in each profile that is not in the host's own dialect."""
    files: list[InstalledFile] = []
    losses: list[Loss] = []
    governance = [rule for rule in governance if not _is_holder(rule)]
    waiting, seen = [root], {root.id}
    while waiting:
        atom = waiting.pop(0)
        used = _used(atom)
        is_compiled = atom.type is AtomType.PROFILE and not target.takes_unchanged(atom.dialect)
        folded = [each for each in used if is_compiled and _is_foldable(each)]
        beside = [each for each in used if each not in folded]
        beside += [member for bloc in folded for member in _used(bloc)]
        form = form_of(atom, target)
        if form is None:
            written, lost = _formless(atom, target, read)
        else:
            slot = target.slots[form]
            if target.takes_unchanged(atom.dialect):
                text, lost = atom.source.document.text, list(_ignored(atom, target))
            else:
                skills = [host_name(b) for b in beside if form_of(b, target) is Form.SKILL]
                text, lost = slot.write(Conversion(atom, target, folded, skills, governance))
            path = _path_in(slot, atom)
            written = [text_file(atom, path, text, None if slot.dialect else atom.id)]
            if form is Form.SKILL:
                sides, side_losses = place_side_files(atom, posixpath.dirname(path), read)
                written, lost = written + sides, lost + side_losses
        files += written
        losses += lost
        waiting += {each.id: each for each in beside if each.id not in seen}.values()
        seen.update(each.id for each in beside)
    return Compilation(distinct(files), tuple(dict.fromkeys(losses)))


def form_of(atom: Atom, target: Host) -> Form | None:
    """None for an atom that has no text for an agent, such as a pack or a plugin."""
    if atom.type is AtomType.PROFILE:
        return Form.AGENT
    if _is_holder(atom) or atom.type is AtomType.TAXONOMY or atom.dialect.is_settings:
        return None
    reach, form = Reach.of(atom), atom.dialect.form
    if form is None:
        is_knowledge = atom.bloc_type is BlocType.EXPERTISE and target.prefers_rules
        is_rule = (is_knowledge or not reach.on_request) and not atom.source.side_files
        form = Form.RULE if is_rule else Form.SKILL
    if form not in target.slots:
        return Form.SKILL
    cannot_wait = form is Form.RULE and not target.slots[form].attaches_on_request
    return Form.SKILL if cannot_wait and reach.on_request else form


def compile_release(
    source: Source,
    release: Release,
    target: Host,
    governance: Sequence[Release] = (),
    redacted: bool = False,
) -> Compilation:
    held = {each.id: each for each in source.closure(release)}
    quoted = History.of(governance)

    def read(atom: Atom, file: SideFile) -> bytes:
        return source.side_file(held[atom.id], file.path)

    rules = [quoted.atom(rule, redacted) for rule in governance]
    return compile_atom(source.history.atom(release, redacted), target, rules, read)


def _path_in(slot: Slot, atom: Atom) -> str:
    return slot.pattern.format(portable(_file_name(slot, atom)))


def _file_name(slot: Slot, atom: Atom) -> str:
    if slot.dialect and slot.dialect.form is Form.SKILL:
        return host_name(atom)
    stem, dialect = atom.dialect.stem(atom.path), atom.dialect
    has_no_name = dialect.is_native or dialect.is_always_read or not _FILE_NAME.fullmatch(stem)
    if slot.is_named_by_header or has_no_name:
        return atom.id
    # What tells it from its namesakes in the catalogue does so here too.
    qualifier = atom.id.removesuffix(f".{known_name(dialect, atom.source)}")
    return stem if qualifier == atom.id else f"{qualifier}{'/' if slot.nests else '.'}{stem}"


def text_file(atom: Atom, path: str, text: str, block: str | None = None) -> InstalledFile:
    return InstalledFile(path, block, atom.id, file_hash(as_bytes(text)), text=text)


def distinct(files: Iterable[InstalledFile]) -> tuple[InstalledFile, ...]:
    """Each place once. Two contents for one place, or a file where a folder must be, is refused."""
    placed: dict[Place, InstalledFile] = {}
    for file in files:
        first = placed.setdefault(file.place, file)
        if (first.hash, first.executable) != (file.hash, file.executable):
            raise _clash(first, file)
    for file in placed.values():
        folder = file.path
        while folder := folder.rpartition("/")[0]:
            if (folder, None) in placed:
                raise _clash(placed[folder, None], file)
    return tuple(placed.values())


def _used(atom: Atom) -> list[Atom]:
    """A variant has taken what it needs from its parent, which is not installed beside it."""
    for use in atom.uses:
        if use.target is None:
            message = f'"{atom.id}" uses "{use.id}", which is missing, unreadable or in a cycle'
            raise Refusal("broken-reference", 422, message, 'See "cortex validate".')
    return [u.target for u in atom.uses if u.target and u.relation is not Relation.DERIVED_FROM]


def _is_holder(atom: Atom) -> bool:
    """A pack's or a plugin's own text is for the people who choose it."""
    is_group = atom.type in (AtomType.ATOM, AtomType.GOVERNANCE) and atom.is_composite
    return is_group and "rule" not in atom.values


def _is_foldable(bloc: Atom) -> bool:
    """What a profile may and may not do belongs in its own text, where it is always read."""
    is_limit = bloc.bloc_type in (BlocType.TOOL, BlocType.SCOPE)
    return is_limit and bloc.dialect.is_native and not bloc.source.side_files


def _ignored(atom: Atom, target: Host) -> Iterator[Loss]:
    """What an unchanged file says in vain."""
    if atom.dialect.form is Form.SKILL and not target.reads_all_skill_fields:
        yield from dropped_fields(atom, target.title, _OPEN_SKILL_FIELDS)
    elif atom.type is AtomType.PROFILE:
        lost = (*dropped_fields(atom, target.title, ()), *dropped_extras(atom, target.title, ()))
        yield from (loss for loss in lost if loss.field in target.ignored)


def _formless(
    atom: Atom, target: Host, read: ReadSideFile
) -> tuple[list[InstalledFile], list[Loss]]:
    if atom.dialect.fixed_path and atom.dialect in target.dialects:
        return [text_file(atom, atom.dialect.fixed_path, atom.source.document.text)], []
    losses = list(dropped_fields(atom, target.title, ()))
    if sides := atom.source.side_files:
        hooks = (read(atom, file) for file in sides if file.path.endswith("hooks.json"))
        message = f"only a plugin can hold {listed(file.path for file in sides)}"
        losses.append(Loss(atom.id, "files", message, any(map(may_block, hooks))))
    return [], losses


def _clash(first: InstalledFile, second: InstalledFile) -> Refusal:
    owners = " and ".join(dict.fromkeys((first.atom, second.atom)))
    message = f"{first.path} would have to hold two different things, for {owners}"
    return Refusal("pin-conflict", 409, message, "Rename one of them in the catalogue.")
