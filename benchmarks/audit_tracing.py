"""Plants copies of real files, and counts those that `cortex audit` traces to the right release.

python -m benchmarks.audit_tracing FOLDER... [--half 0|1]

Each FOLDER is a collection of instruction files. Their atoms are split in two by a hash of the
path. One half is released three times: as it is, with a twentieth of its lines replaced, and with
one more line. Of each atom, a release is drawn for each kind of copy. A copy counts only if both
its id and its version are right.

The other half is audited as it stands. It has the same authors and templates, and some collections
hold real copies of their own files. So an atom counts as unrelated unless a released one has its
file's name, or half of its lines; any match of an unrelated atom is a mistake. `--list` names them.
"""

import random
import re
import shutil
import tempfile
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import click

from benchmarks.corpus import git
from cortex import Workspace
from cortex.documents.writing import write_document
from cortex.hosts.registry import HOSTS
from cortex.install.compiler import compile_atom
from cortex.model.atom import Atom, Form
from cortex.problems import Refusal
from cortex.workspace.door_access import DoorAccess

_HOMES = {
    Form.SKILL: ".claude/skills/{}/SKILL.md",
    Form.RULE: ".cursor/rules/{}.mdc",
    Form.COMMAND: ".github/prompts/{}.prompt.md",
}
_NAME = re.compile(r"(?m)^name:.*(\n[ \t].*)*")


@dataclass
class _Planter:
    """Each way to copy gives the path of the copy, having written it in a folder of its own."""

    root: Path
    catalogue: Path
    spare: Sequence[str]
    chance: random.Random

    def renamed(self, atom: Atom, name: str) -> str:
        return self._beside(atom, name, atom.body)

    def with_other_line_ends(self, atom: Atom, name: str) -> str:
        file = self.root / (path := self.renamed(atom, name))
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
        return path

    def reformatted(self, atom: Atom, name: str) -> str:
        marked = (re.sub(r"^- ", "* ", line).replace("**", "__") for line in atom.body.split("\n"))
        lines = (textwrap.fill(line, 60, break_long_words=False) for line in marked)
        return self._beside(atom, name, "\n".join(lines))

    def converted_by_cortex(self, atom: Atom, name: str) -> str:
        hosts = [h for h in HOSTS.values() if not h.takes_unchanged(atom.dialect)]
        if not hosts:
            return self.converted_by_hand(atom, name)
        file = compile_atom(atom, self.chance.choice(hosts)).files[0]
        text = file.edit(file.text or "").add("") if file.block else file.text
        self._copy_side_files(atom, path := f"{name}/{file.path}")
        return self._write(path, text or "")

    def converted_by_hand(self, atom: Atom, name: str, body: str | None = None) -> str:
        form = self.chance.choice([form for form in _HOMES if form is not atom.dialect.form])
        fields = {"name": name} if form is Form.SKILL else {}
        text = write_document(fields | {"description": atom.description}, body or atom.body)
        return self._write(f"{name}/{_HOMES[form].format(name)}", text)

    def lightly_edited(self, atom: Atom, name: str) -> str:
        return self._beside(atom, name, self._edited(atom))

    def edited_and_converted(self, atom: Atom, name: str) -> str:
        return self.converted_by_hand(atom, name, self._edited(atom))

    def _edited(self, atom: Atom) -> str:
        body = _with_lines_replaced(atom.body, 0.1, self.spare, self.chance)
        return f"{body}\n\n{self.chance.choice(self.spare)}"

    def _beside(self, atom: Atom, name: str, body: str) -> str:
        suffix = atom.path.removeprefix(atom.path.rpartition(atom.dialect.stem(atom.path))[0])
        file = suffix.replace(atom.dialect.stem(atom.path), name, 1)
        path = f"{name}/.claude/{atom.dialect.form}s/{file}"
        self._copy_side_files(atom, path)
        header = _NAME.sub(f"name: {name}", atom.source.document.before, count=1)
        return self._write(path, f"{header}{body}\n")

    def _copy_side_files(self, atom: Atom, path: str) -> None:
        if atom.source.folder and path.endswith("SKILL.md"):
            shutil.copytree(self.catalogue / atom.source.folder, (self.root / path).parent)

    def _write(self, path: str, text: str) -> str:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())
        return path


_WAYS: Sequence[Callable[[_Planter, Atom, str], str]] = (
    _Planter.renamed,
    _Planter.with_other_line_ends,
    _Planter.reformatted,
    _Planter.converted_by_cortex,
    _Planter.converted_by_hand,
    _Planter.lightly_edited,
    _Planter.edited_and_converted,
)


def _with_lines_replaced(
    body: str, share: float, spare: Sequence[str], chance: random.Random
) -> str:
    lines = body.split("\n")
    written = [number for number, line in enumerate(lines) if line.strip()]
    for number in chance.sample(written, int(len(written) * share)):
        lines[number] = chance.choice(spare)
    return "\n".join(lines)


def _atoms(folder: Path) -> list[Atom]:
    atoms = DoorAccess(Workspace.open(folder)).state().catalogue.atoms.values()
    return [a for a in atoms if a.dialect.form and a.body and not a.dialect.is_always_read]


def _split(folders: Sequence[Path], half: int, ours: Path, theirs: Path) -> list[str]:
    """Gives lines of the other half, for the edits."""
    spare = []
    for number, folder in enumerate(folders):
        for atom in _atoms(folder):
            is_ours = crc32(atom.path.encode()) % 2 == half
            for path in (atom.path, *map(atom.source.side_path, atom.source.side_files)):
                copy = (ours if is_ours else theirs) / f"team-{number}" / path
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / path, copy)
            lines = () if is_ours else atom.body.split("\n")
            spare += [line for line in lines if len(line.split()) > 4 and "`" not in line]
    return spare


def _related(ours: Path, theirs: Path) -> set[str]:
    """By names and whole lines, which owe nothing to the way that the audit measures."""

    def lines(atom: Atom) -> set[str]:
        return {line.strip() for line in atom.body.split("\n") if len(line.split()) > 2}

    released = _atoms(ours)
    names, texts = {atom.dialect.stem(atom.path) for atom in released}, list(map(lines, released))
    return {
        atom.path
        for atom, own in ((atom, lines(atom)) for atom in _atoms(theirs))
        if atom.dialect.stem(atom.path) in names
        or any(2 * len(own & text) >= len(own) > 0 for text in texts)
    }


def _release_thrice(root: Path, spare: Sequence[str], chance: random.Random) -> Workspace:
    git(root, "init", "--quiet")
    (workspace := Workspace.open(root)).init()
    for share in (None, 0.05, 0):
        for atom in () if share is None else _atoms(root):
            body = _with_lines_replaced(atom.body, share or 0, spare, chance)
            text = f"{atom.source.document.before}{body}\n\n{chance.choice(spare)}\n"
            (root / atom.path).write_bytes(text.encode())
        workspace.bump()
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message=Release")
    return workspace


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--half", type=click.IntRange(0, 1), default=1)
@click.option("--list", "lists", is_flag=True)
def main(folders: tuple[Path, ...], half: int, lists: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs, chance = Path(scratch, "ours"), Path(scratch, "theirs"), random.Random(half)
        spare = _split(folders, half, ours, theirs)
        related = _related(ours, theirs)
        workspace = _release_thrice(ours, spare, chance)
        history, planted = DoorAccess(workspace).state().history, {}
        for way in _WAYS:
            planter = _Planter(Path(scratch, way.__name__), ours, spare, chance)
            for number, releases in enumerate(history.releases.values()):
                drawn = chance.choice(releases)
                try:
                    path = way(planter, history.atom(drawn), f"copy-{number}")
                except Refusal:
                    continue
                planted[str(planter.root), path] = drawn.id, drawn.version
        sources = [str(theirs), *dict.fromkeys(source for source, _ in planted)]
        found = {(source, atom.path): atom for source, atom in workspace.audit(*sources).places}
    click.echo("| Copy | Planted | Right release | Right atom | As `copy` | With a gain |")
    click.echo("|---|--:|--:|--:|--:|--:|")
    total: Counter[str] = Counter()
    for source in sources[1:]:
        counts: Counter[str] = Counter()
        for place, release in (each for each in planted.items() if each[0][0] == source):
            match = found.get(place)
            is_right = match is not None and (match.id, match.version) == release
            counts.update(planted=1, release=is_right)
            if match:
                is_known = match.version is not None and match.id == release[0]
                counts.update(atom=is_known, copy=match.origin == "copy", gain=bool(match.gained))
            if lists and (not is_right or (match and match.gained)):
                told = match and (match.id, match.version, [p.message for p in match.gained][:1])
                click.echo(f"{Path(source).name} {place[1]} {release}: {told}", err=True)
        cells = (counts[key] for key in ("planted", "release", "atom", "copy", "gain"))
        click.echo(f"| {Path(source).name.replace('_', ' ')} | {' | '.join(map(str, cells))} |")
        total += counts
    others = [atom for (source, _), atom in found.items() if source == str(theirs)]
    unrelated = [atom for atom in others if atom.path not in related]
    taken = [atom for atom in unrelated if atom.version]
    for atom in taken if lists else ():
        click.echo(f"{atom.path} was taken for {atom.id} ({atom.origin})", err=True)
    click.echo(f"\nTraced to the right release: {total['release'] / total['planted']:.1%}")
    share, matched = len(taken) / len(unrelated), sum(bool(atom.version) for atom in others)
    click.echo(f"Unrelated atoms taken for copies: {len(taken)} of {len(unrelated)} ({share:.1%})")
    click.echo(f"With the related ones, {matched} of {len(others)} were matched.")


if __name__ == "__main__":
    main()
