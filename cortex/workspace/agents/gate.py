"""With `gate: true`, a conversation edits nothing until it has run both searches."""

import re
from pathlib import Path

from cortex.documents.text import decode
from cortex.layout import SETTINGS_PATH
from cortex.limits import DOCUMENT
from cortex.storage import disk
from cortex.workspace.agents.event import EDITORS, Event
from cortex.workspace.agents.scratch import remembered, scratch_file

_STORES = ("knowledge", "memory")
# Other servers have a `search_memory` too, so that one counts only under this server's name.
_TOOL = re.compile(r"(?:^|__)cortex_(knowledge|memory)_search$|cortex__search_(memory)$")
_PROPOSAL = "cortex_atom_propose"
# A command may hold a whole file, so no pattern may scan the rest again from each place in it.
_QUOTED = r"""(?s)\\.|'[^']*+'|"(?:\\.|[^"\\])*+\""""
_SUBSTITUTION = r"\$\(([^()]*+)\)"
_SEPARATOR = r"[;&|(\n]"
_COMMAND = (
    r"\s*+(?:\w+=\S*\s+)*+"
    r"(?:(?:uv|poetry|pipx)\s+run\s+|\S*python[\d.]*(?:\.exe)?\s+-m\s+)?"
    r"(?:\S*[/\\])?cortex(?:\.exe)?\s+(?:-C\s*\S+\s+)?(knowledge|memory)\s+search"
    r"[ \t]+(?!-h\b|--help\b)\S"
)


def note_searches(root: Path, event: Event) -> None:
    """Remembers the searches that a finished call has run."""
    stores = ["".join(groups) for groups in _TOOL.findall(event.tool)]
    if "search" in event.command:
        text = re.sub(_QUOTED, _one_word, event.command)
        lines = [re.sub(_SUBSTITUTION, "_", text), *re.findall(_SUBSTITUTION, text)]
        commands = re.split(_SEPARATOR, "\n".join(lines))
        stores += [found[1] for found in map(re.compile(_COMMAND).match, commands) if found]
    response = event.fields.get("tool_response")
    flags = ("isError", "is_error", "interrupted")
    if not (isinstance(response, dict) and any(map(response.get, flags))):
        for store in stores:
            _mark(root, event, store).touch()


def objection(root: Path, event: Event) -> str | None:
    is_edit = event.tool in EDITORS or event.tool.endswith(_PROPOSAL)
    if not is_edit or not is_on(root):
        return None
    missing = [store for store in _STORES if not _mark(root, event, store).exists()]
    if not missing:
        return None
    tools = " and ".join(f"cortex_{store}_search" for store in missing)
    commands = " and ".join(f'"cortex {store} search QUERY"' for store in missing)
    return (
        f"Cortex holds edits until you have looked up what is known about your task. Run {tools}"
        f" (in a shell: {commands}), then edit again."
    )


def is_on(root: Path) -> bool:
    try:
        data = DOCUMENT.read_file(disk.inside(root, SETTINGS_PATH))
    except FileNotFoundError:
        return False
    if "gate" not in decode(data).text.lower():
        return False
    return remembered(root, "gate", data, _says_on)


def _says_on(settings: bytes) -> bool:
    from cortex.documents.settings import read_settings

    return bool(read_settings(settings).values.get("gate"))


def _one_word(quoted: re.Match[str]) -> str:
    """A command that is only quoted has not run, but a program's path may be in quotes."""
    if quoted[0][0] == "\\":
        return " " if quoted[0] == "\\\n" else quoted[0]
    return re.sub(r"[\s;&|(]", "_", quoted[0][1:-1]) or "_"


def _mark(root: Path, event: Event, store: str) -> Path:
    # Not for each agent: a subagent may have no tool to search with.
    return scratch_file(root, f"searched-{store}", event.text("session_id"))
