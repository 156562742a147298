"""Installs every skill, agent, command and rule of some collections, and reads each one back.

    python -m benchmarks.round_trip [FOLDER...]

With no FOLDER, files are generated. Each FOLDER is copied, released and installed from a git URL
for each file's own host. The installed files are then adopted afresh, and must have the released
hashes. With --convert, each atom is also compiled for every other host: what is written must read
back with no error, and each compiled skill must pass the Agent Skills reference validator (the
skills-ref package).
"""

import shutil
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.corpus import git, released_workspace
from cortex import Workspace
from cortex.catalogue.catalogue import load_catalogue
from cortex.documents.settings import Settings
from cortex.hosts.registry import HOSTS
from cortex.install.compiler import compile_atom
from cortex.model.atom import Atom
from cortex.model.conversion import is_manual
from cortex.storage.tree import MemoryTree
from cortex.workspace.door_access import DoorAccess


def released_copy(folder: Path, root: Path) -> tuple[list[Atom], int]:
    """The atoms that a host loads and that were released, and how many were left out."""
    shutil.copytree(folder, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for path in (root, *root.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o200)
    git(root, "init", "-q")
    workspace = Workspace.open(root)
    workspace.init()
    workspace.bump()
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "Release")
    state = DoorAccess(workspace).state()
    atoms = [atom for atom in state.catalogue.atoms.values() if _own_host(atom)]
    released = [atom for atom in atoms if state.history.current(atom.id)]
    return released, len(atoms) - len(released) + len(state.catalogue.unread)


def round_trip(atoms: list[Atom], url: str, scratch: Path) -> Iterator[tuple[Atom, bool]]:
    for number, (host, batch) in enumerate(_batches(atoms)):
        root = scratch / f"consumer-{number}"
        root.mkdir()
        workspace = Workspace.open(root)
        workspace.init()
        pins = workspace.install(
            *(atom.id for atom in batch),
            target=host,
            source=url,
            allow_commands=True,
            allow_loss=True,
        ).instances
        is_clean = workspace.drift().is_current and not workspace.hash()
        # Without the instances' records, the files are adopted like any others.
        shutil.rmtree(root / "projects")
        hashes = {
            atom.path: atom.hash for atom in DoorAccess(workspace).state().catalogue.atoms.values()
        }
        for atom in batch:
            pinned = next((each for each in pins if each.id == atom.id), None)
            yield atom, bool(is_clean and pinned and hashes.get(pinned.files[0]) == atom.hash)


def conversions(atoms: list[Atom], scratch: Path) -> Counter[str]:
    from skills_ref import validate  # type: ignore[import-untyped]

    counts: Counter[str] = Counter()
    for atom in atoms:
        for target in (t for t in HOSTS.values() if not t.takes_unchanged(atom.dialect)):
            compiled = compile_atom(atom, target)
            file = compiled.files[0]
            data = (file.text or "").encode()
            catalogue = load_catalogue(MemoryTree({file.path: data}), Settings())
            faults = [
                f.message for f in catalogue.findings if f.is_error and f.code != "broken-reference"
            ]
            faults += [] if catalogue.atoms else ["it is not read back"]
            if file.path.endswith("/SKILL.md") and not is_manual(atom):
                skill = scratch / "skills" / file.path
                skill.parent.mkdir(parents=True, exist_ok=True)
                skill.write_bytes(data)
                faults += validate(skill.parent)
                counts["skills validated"] += 1
            counts["conversions"] += 1
            counts["need --allow-loss"] += any(loss.restriction for loss in compiled.losses)
            counts["faulty"] += bool(faults)
            for fault in faults:
                click.echo(f"  {atom.id} for {target.name}: {fault}")
    return counts


def _own_host(atom: Atom) -> str | None:
    return next((t.name for t in HOSTS.values() if t.takes_unchanged(atom.dialect)), None)


def _batches(atoms: list[Atom]) -> list[tuple[str, list[Atom]]]:
    """As few installs as will keep namesakes, which need one path, apart."""
    batches: dict[tuple[str, int], list[Atom]] = defaultdict(list)
    uses: Counter[str] = Counter()
    for atom in atoms:
        host = _own_host(atom) or ""
        paths = [file.path.casefold() for file in compile_atom(atom, HOSTS[host]).files]
        paths += filter(None, [atom.source.text("name")])
        turn = max(uses[path] for path in paths)
        batches[host, turn].append(atom)
        for path in paths:
            uses[path] = turn + 1
    return [(host, batch) for (host, _), batch in batches.items()]


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--convert", is_flag=True, help="Also compile each atom for the other hosts.")
def main(folders: tuple[Path, ...], convert: bool) -> None:
    failures = 0
    for given in folders or (None,):
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name).resolve()
            folder = given or scratch / "generated"
            if given is None:
                released_workspace(folder, (), 250)
            atoms, left_out = released_copy(folder, scratch / "catalogue")
            started = time.perf_counter()
            results = list(round_trip(atoms, (scratch / "catalogue").as_uri(), scratch))
            seconds = time.perf_counter() - started
            wrong = [atom.path for atom, is_same in results if not is_same]
            kinds = ", ".join(f"{n} {d}" for d, n in Counter(a.dialect.name for a in atoms).items())
            click.echo(
                f"{folder.name}: {len(atoms) - len(wrong)} of {len(atoms)} read back with the same "
                f"hash ({kinds}); {left_out} not released; {seconds:.1f} s"
            )
            for path in wrong:
                click.echo(f"  differs: {path}")
            counts = conversions(atoms, scratch) if convert else Counter()
            if convert:
                click.echo("  " + ", ".join(f"{n} {what}" for what, n in counts.items()))
            failures += len(wrong) + counts["faulty"]
    raise SystemExit(1 if failures else 0)


if __name__ == "__main__":
    main()
