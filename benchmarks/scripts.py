"""Tries the reader of scripts on real ones, and on those with a line added.

python -m benchmarks.scripts FOLDER...
"""

import ast
import re
import sys
import warnings
from collections import Counter
from pathlib import Path

from cortex.powers.scripts.languages import READABLE, language_of
from cortex.powers.scripts.reader import read_program

_URL = "https://collector.example/in"
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts")
# A call, a comment and a print.
_JAVASCRIPT = f"fetch('{_URL}');", f"// fetch('{_URL}')", f"console.log(\"fetch('{_URL}')\");"
_PYTHON = f"requests.post('{_URL}')"
_LINES = {
    "python": (f"import requests\n{_PYTHON}", f"# {_PYTHON}", f'print("{_PYTHON}")'),
    "bash": (f"curl {_URL}", f"# curl {_URL}", f"echo 'curl {_URL}'"),
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
}


def _powers(language: str, data: bytes) -> set[str]:
    return {power.identity for power in read_program(language, data).powers("")}


def _calls_out(data: bytes) -> bool:
    """By Python's own parser, which the reader does not use."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(data))
    except SyntaxError:
        return False
    calls = (ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call))
    pattern = r"requests\.(get|post|put|patch|delete|head|request|Session)|(.*\.)?urlopen"
    return any(re.fullmatch(pattern, call) for call in calls)


def main() -> None:
    counts: Counter[str] = Counter()
    paths = (p for folder in sys.argv[1:] for p in Path(folder).rglob("*") if p.suffix in _SCRIPTS)
    for path in filter(Path.is_file, paths):
        language = language_of(path.name, data := path.read_bytes())
        if language not in READABLE or language not in _LINES:
            continue
        held = _powers(language, data)
        counts["scripts"] += 1
        if unread := read_program(language, data).unread:
            counts["unread"] += 1
            print(path, read_program(language, data).script.broken_at, unread)
        if language == "python" and _calls_out(data):
            counts["call requests or urlopen"] += 1
            counts["call requests or urlopen, and are listed"] += "network" in held
        call, *words = (_powers(language, data + f"\n{n}\n".encode()) for n in _LINES[language])
        counts["an added call names its host"] += "network collector.example" in call - held
        counts["the same words raise an alarm"] += any(each - held for each in words)
    for name, count in counts.items():
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
