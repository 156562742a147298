"""Adds what has become public to `surface.yml`. Run it as `python -m tests.promises.surface`.

It never takes anything out: if a promise is broken, it says which and writes nothing.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import yaml

from cortex.codes import explanations_by_area
from cortex.publish.plugin import Options
from tests.promises import servers
from tests.promises.commands import commands
from tests.promises.entries import broken, entry
from tests.promises.fixture import unpack
from tests.promises.python_names import python_names
from tests.support import PROJECT

LISTING = Path(__file__).with_name("surface.yml")
_HEADING = """\
# Everything that is public. Nothing here is ever changed or taken out.
# "python -m tests.promises.surface" adds to it, and entries.py says how to read it.
"""


def listed():
    return yaml.safe_load(LISTING.read_bytes())


def current(folder):
    results, copies = {}, (unpack(folder / name) for name in ("commands", "mcp", "rest"))
    with patch.dict(os.environ, CORTEX_HOME=str(folder / "home")):
        doors = {
            "python": python_names(results),
            "commands": commands(next(copies), results),
            "mcp": servers.mcp(next(copies), results),
            "rest": servers.rest(next(copies), results),
            "others": _others(),
        }
    return {
        door: dict(sorted(part.items())) for door, part in {**doors, "results": results}.items()
    }


def _others():
    codes = sorted(code for area in explanations_by_area().values() for code in area)
    options = Options()
    assert options.validate() == ([], [])
    hooks = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_bytes())
    return {
        "code": entry(choices={"explain": codes}),
        "mkdocs plugin": entry(takes=dict(options)),
        **{f"pre-commit hook {hook['id']}": entry() for hook in hooks},
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        found = current(Path(folder))
    if faults := broken(listed(), found):
        sys.exit("\n".join(faults))
    text = yaml.safe_dump(found, default_flow_style=None, sort_keys=False, width=96)
    LISTING.write_text(_HEADING + text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
