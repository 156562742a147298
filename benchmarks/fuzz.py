"""Fuzzes the header reader or the splicer with atheris, which must be installed.

python -m benchmarks.fuzz [reader|splicer CORPUS -max_total_time=600]

CORPUS is a scratch folder; small instruction files in it are a good start. With no arguments, each
runs for half a minute from one generated file.
"""

import contextlib
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

try:
    atheris = import_module("atheris")
except ImportError:
    sys.exit("Fuzzing needs atheris: pip install atheris")

with atheris.instrument_imports(include=["cortex"]):
    from cortex.documents.document import Syntax, read_document
    from cortex.documents.writing import splice
    from cortex.model.hashing import content_hash
    from cortex.problems import Unreadable


def reader(data: bytes) -> None:
    """Any bytes are read and hashed, or refused with a cause."""
    for syntax in Syntax:
        with contextlib.suppress(Unreadable):
            document = read_document(data, syntax)
            content_hash(document.fields, document.body, ())


def splicer(data: bytes) -> None:
    """A splice is refused, or changes the value and leaves the hash alone."""
    for syntax in (Syntax.MARKDOWN, Syntax.JSON):
        try:
            before = read_document(data, syntax)
            spliced = splice(data, ("version",), "7.8.9", syntax)
        except Unreadable:
            continue
        after = read_document(spliced, syntax)
        assert after.fields["version"] == "7.8.9"
        if not isinstance(before.fields["version"], list | dict):
            hashes = {content_hash(each.fields, each.body, ()) for each in (before, after)}
            assert len(hashes) == 1
        assert spliced.count(b"\n") == data.count(b"\n")


def main() -> None:
    targets = {"reader": reader, "splicer": splicer}
    if sys.argv[1:]:
        atheris.Setup([sys.argv[0], *sys.argv[2:]], targets[sys.argv[1]])
        atheris.Fuzz()
        return
    # The fuzzer ends its process, so each target needs one of its own.
    for name in targets:
        with tempfile.TemporaryDirectory() as corpus:
            Path(corpus, "seed").write_bytes(b"---\nname: a\nversion: 1.0.0\n---\n\nText.\n")
            command = [sys.executable, "-m", "benchmarks.fuzz", name, corpus, "-max_total_time=30"]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
