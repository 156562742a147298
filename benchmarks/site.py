"""The site against stock Material, its growth, and what a search must fetch.

    python -m benchmarks.site [FOLDER] [--atoms 1000] [--search-atoms 5000]

The bodies are the Markdown files under FOLDER, repeated as needed, or else generated ones.
Both sides run `mkdocs build`: Cortex through its plugin, and Material with every page in its
navigation. Cortex also highlights code, and writes three pages an atom.
"""

import argparse
import gzip
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cortex import Workspace
from cortex.documents.document import read_document
from cortex.documents.writing import write_document
from cortex.problems import Unreadable
from cortex.secrets import redact

_CONFIGURATION = (
    "site_name: Benchmark\nsite_dir: build/site\ntheme: {name: material, font: false}\n"
)
_BEFORE_A_RESULT = ("index.html", "static/*", "find/library.js", "find/atoms.js")


class Text(NamedTuple):
    description: str
    body: str


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:6.1f} s  ({self.cpu:.1f} s of CPU, {self.megabytes:.0f} MB)"


def generated() -> Iterator[Text]:
    chance = random.Random(4)
    syllables = [a + b for a in "bcdfglmnprstv" for b in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(1, 4))) for _ in range(20_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def say(count: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=count)).capitalize()

    def section() -> str:
        steps = "".join(f"- **{say(2)}**: {say(8)}\n" for _ in range(5))
        return f"## {say(3)}\n\n{say(45)}.\n\n{steps}"

    while True:
        code = "".join(f'def step_{n}(item):\n    return run(item, "{say(3)}")\n' for n in range(8))
        parts = [section() for _ in range(7)]
        yield Text(f"{say(30)}.", "\n".join([*parts, f"```python\n{code}```"]))


def real(folder: Path) -> Iterator[Text]:
    texts = []
    for file in sorted(folder.rglob("*.md")):
        try:
            document = read_document(file.read_bytes())
        except Unreadable:
            continue
        if description := document.fields.get("description"):
            texts.append(Text(redact(str(description)), redact(document.body)))
    if not texts:
        sys.exit(f"{folder} has no Markdown file with a description")
    random.Random(4).shuffle(texts)
    return itertools.cycle(texts)


def ours(root: Path, texts: Sequence[Text]) -> Path:
    """Released agents, published through the plugin, beside a manual of one page."""
    files = {"cortex.yml": "format: 1\n", "docs/index.md": "# Manual\n"}
    files["mkdocs.yml"] = _CONFIGURATION + "plugins: [search, cortex]\n"
    for n, text in enumerate(texts):
        fields = {"name": f"atom-{n}", "description": text.description, "tools": "Read, Grep"}
        files[f"family-{n % 20}/agents/atom-{n}.md"] = write_document(fields, text.body)
    _write(root, files)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    Workspace.open(root).bump()
    return root


def stock(root: Path, texts: Sequence[Text]) -> Path:
    """With no `nav`, MkDocs puts every page in the navigation."""
    files = {f"docs/atom-{n}.md": f"# Atom {n}\n\n{text.body}\n" for n, text in enumerate(texts)}
    _write(root, {**files, "mkdocs.yml": _CONFIGURATION, "docs/index.md": "# Manual\n"})
    return root


def timed(root: Path) -> Timing:
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "mkdocs", "build", "--quiet"]
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    wall, after = time.perf_counter() - start, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    size = sum(f.stat().st_size for f in (root / "build").rglob("*") if f.is_file())
    return Timing(wall, cpu, size / 1e6)


def fetched(root: Path) -> tuple[int, int]:
    """Compressed bytes: before the first result, and for the bodies' words after it."""
    from cortex.publish.build import read_site
    from cortex.publish.pages import Pages

    pages = Pages(read_site(Workspace.open(root)))

    def sizes(*globs: str) -> list[int]:
        paths = (p for p in pages.files if any(Path(f"/{p}").match(f"/{g}") for g in globs))
        return [len(gzip.compress(pages.read(path), 6)) for path in paths]

    return sum(sizes(*_BEFORE_A_RESULT)), sum(sizes("find/words.js"))


def _write(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--atoms", type=int, default=1000)
    parser.add_argument("--search-atoms", type=int, default=5000, help="0 skips it")
    options = parser.parse_args()
    count, source = options.atoms, real(options.folder) if options.folder else generated()
    texts = list(itertools.islice(source, max(count, options.search_atoms)))
    with tempfile.TemporaryDirectory() as folder:
        small = timed(ours(Path(folder, "small"), texts[: count // 10]))
        large = timed(ours(Path(folder, "large"), texts[:count]))
        print(
            f"Cortex, {count // 10:5} atoms   {small}\nCortex, {count:5} atoms   {large}",
            flush=True,
        )
        peer = timed(stock(Path(folder, "stock"), texts[:count]))
        print(f"Material, {count:5} pages {peer}")
        for name, a, b, target in (
            ("As fast as Material", peer, large, "at least 3"),
            ("Time for ten times the atoms", large, small, "at most 12"),
        ):
            print(
                f"{name}: {a.wall / b.wall:.1f} times, {a.cpu / b.cpu:.1f} in CPU ({target})",
                flush=True,
            )
        if options.search_atoms:
            first, part = fetched(ours(Path(folder, "search"), texts[: options.search_atoms]))
            print(
                f"Search at {options.search_atoms} atoms: {first / 1e3:.0f} kB before the first "
                f"result (under 1,000), then {part / 1e3:.0f} kB for the bodies' words"
            )


if __name__ == "__main__":
    main()
