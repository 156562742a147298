"""Plants copies among real files and counts those that are found; then times the comparisons.

python -m benchmarks.divergence [FOLDER...]

Each FOLDER is a collection of instruction files. With none, generated files are only timed.

Each atom of each collection is planted among the files of the others: renamed, reformatted, in
another dialect, and with up to a tenth of its lines replaced. For precision, a model read the names
and descriptions of 50 unplanted signals, drawn at random, half between collections and half within
one. The manual's figures are from the four collections that `benchmarks.classifier` names.
"""

import random
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from benchmarks.corpus import generated
from cortex import Workspace
from cortex.workspace.door_access import DoorAccess

_DIALECTS = (
    ("agents/{}.md", "name: {}\ndescription: An agent."),
    ("skills/{}/SKILL.md", "name: {}\ndescription: A skill."),
    ("rules/{}.mdc", "description: The rule {}.\nglobs: **/*"),
    ("instructions/{}.instructions.md", "description: About {}.\napplyTo: '**'"),
)
_LAYOUTS: tuple[Callable[[str], str], ...] = (
    lambda line: line,
    lambda line: textwrap.fill(line, 60, break_long_words=False),
    lambda line: line.replace("- ", "* ").replace("**", "__") + "\r",
    lambda line: line.replace("`", "").replace("# ", "## ") + "\n",
)


def _bodies(folder: Path) -> dict[str, str]:
    atoms = DoorAccess(Workspace.open(folder)).state().catalogue.atoms.values()
    return {atom.id: atom.body for atom in atoms if atom.body}


def _write(folder: Path, name: str, body: str, dialect: int) -> None:
    path, header = (form.format(name) for form in _DIALECTS[dialect % len(_DIALECTS)])
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_bytes(f"---\n{header}\n---\n{body}\n".encode())


def _edited(body: str, share: float, spare: Sequence[str], chance: random.Random) -> list[str]:
    """That share of its lines is replaced by lines of other files."""
    lines = body.split("\n")
    written = [number for number, line in enumerate(lines) if line.strip()]
    for number in chance.sample(written, int(len(written) * share)):
        lines[number] = chance.choice(spare)
    return lines


def _recall(folders: Sequence[Path], spare: Sequence[str], scratch: Path) -> None:
    """The copies of each collection lie among the files of all the others."""
    chance, collections = random.Random(1), [_bodies(folder) for folder in folders]
    click.echo("| Collection | Planted | Found | As promote_to_souche |\n|---|--:|--:|--:|")
    for folder, originals in zip(folders, collections, strict=True):
        other = scratch / f"planted-{folder.name}"
        strangers = (
            body for each in collections if each is not originals for body in each.values()
        )
        for number, body in enumerate(strangers):
            _write(other, f"stranger-{number}", body, number)
        planted = set()
        for number, (identifier, body) in enumerate(sorted(originals.items())):
            lines = _edited(body, chance.choice((0.0, 0.05, 0.1, 0.1)), spare, chance)
            _write(other, f"copy-{number}", "\n".join(map(chance.choice(_LAYOUTS), lines)), number)
            planted.add((f"copy-{number}", identifier))
        signals = Workspace.open(folder).pollinate(other, meaning=False).signals
        hits = [signal for signal in signals if (signal.a.id, signal.b.id) in planted]
        sure = sum(signal.recommendation == "promote_to_souche" for signal in hits)
        share = f"{len(hits)} ({len(hits) / len(planted):.1%})"
        click.echo(f"| {folder.name} | {len(planted)} | {share} | {sure} |")


def _seconds(folder: Path, *arguments: str) -> float:
    times = []
    for _ in range(2):
        start = time.perf_counter()
        command = [sys.executable, "-m", "cortex", *arguments]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def _speed(bodies: Sequence[str], spare: Sequence[str], scratch: Path, atoms: int) -> None:
    """Two unrelated folders with no cortex.yml, so with no cache; a tenth of the atoms differ."""
    click.echo(
        "\n| Atoms a side | validate | diverge | pollinate --copies-only |\n|--:|--:|--:|--:|"
    )
    for size in (atoms // 4, atoms):
        chance, a, b = random.Random(2), scratch / f"a-{size}", scratch / f"b-{size}"
        for number in range(size):
            body = "\n".join(_edited(bodies[number * 7 % len(bodies)], 0.3, spare, chance))
            _write(a, f"atom-{number}", body, number)
            if number % 10 == 0:
                body = "\n".join(_edited(body, 0.05, spare, chance))
            _write(b, f"atom-{number}", body, number)
        base = _seconds(a, "validate", "--format", "json")
        jobs = (("diverge", str(b)), ("pollinate", str(b), "--copies-only"))
        cells = [f"{(t := _seconds(a, *job)):.1f} s (× {t / base:.1f})" for job in jobs]
        click.echo(f"| {size:,} | {base:.1f} s | {' | '.join(cells)} |")


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--atoms", default=2000, help="The size of each catalogue that is timed; 0 for none.")
def main(folders: tuple[Path, ...], atoms: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sources = folders or [generated(Path(scratch, "generated"))]
        bodies = [body for folder in sources for body in _bodies(folder).values()]
        spare = [line for body in bodies for line in body.split("\n") if line.strip()]
        spare = [line for line in spare if not line.lstrip().startswith(("```", "---"))]
        if folders:
            _recall(folders, spare, Path(scratch))
        if atoms:
            _speed(bodies, spare, Path(scratch), atoms)


if __name__ == "__main__":
    main()
