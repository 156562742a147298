"""Connects a host to the workspace, and takes that out again."""

import re
import shutil
from dataclasses import dataclass
from typing import NamedTuple

from cortex.context.context import Context
from cortex.documents.settings import read_settings
from cortex.documents.spelling import did_you_mean, listed
from cortex.hosts.registry import HOSTS
from cortex.install.editor import Editor
from cortex.layout import SETTINGS_PATH, STATE_FOLDER
from cortex.model.edits import Edit
from cortex.problems import Refusal, Unreadable
from cortex.storage.plan import Plan

_GATE = 'gate: true  # Written by "cortex setup {} --gate".'


@dataclass(frozen=True, slots=True)
class HostSetup:
    host: str
    plan: Plan
    """Empty if there was nothing to do."""
    notices: tuple[str, ...]


class _Gate(NamedTuple):
    line: str
    path: str = SETTINGS_PATH

    def find(self, text: str) -> None:
        """A gate that the user turned on is the same gate."""

    def add(self, text: str | None) -> str:
        text = text or ""
        settings = read_settings(text.encode()).values
        if settings.get("gate"):
            return text
        newline = "\r\n" if "\r\n" in text else "\n"
        gated, count = re.subn(r"(?im)^(gate[ \t]*:)[ \t]*[^\s#]*", r"\1 true", text)
        if not count:
            gated = text + newline * (text[-1:] not in ("", "\n")) + self.line + newline
        try:
            if read_settings(gated.encode()).values == {**settings, "gate": True}:
                return gated
        except Refusal:
            pass
        raise Unreadable("cannot-splice", '"gate" cannot be set in place', 1, 'Add "gate: true".')

    def remove(self, text: str) -> str | None:
        return re.sub(rf"(?m)^{re.escape(self.line)}\r?\n?", "", text)


def set_up(context: Context, host: str, gate: bool, undo: bool, dry_run: bool) -> HostSetup:
    setups = {name: each.setup for name, each in HOSTS.items() if each.setup}
    if host not in setups:
        hint = did_you_mean(host, setups, f"The hosts are {listed(list(setups))}.")
        raise Refusal("invalid-value", 422, f'there is no host "{host}"', hint)
    if gate and undo:
        message = "the gate is turned on with a host's hook, and with nothing else"
        raise Refusal("invalid-value", 422, message, f'Run "cortex setup {host} --gate".')
    edits = list(setups[host].edits)
    if gate or undo:
        edits.append(_Gate(_GATE.format(host)))
    editor, notices = Editor(context.root), []
    with context.transaction(dry_run, needs_settings=not undo) as apply:
        for number, edit in enumerate(edits, 1):
            try:
                if undo:
                    editor.remove(edit, all(later.path != edit.path for later in edits[number:]))
                elif not _add(editor, edit):
                    notices.append(f"{edit.path} has your own version, which is kept.")
            except Unreadable as fault:
                raise fault.refusal(edit.path) from None
        apply(editor.plan)
    if not undo and shutil.which("cortex") is None:
        notices.append('"cortex" is not on the PATH. Until it is, the host cannot run it.')
    plan = tuple(step for step in editor.plan if not step.path.startswith(STATE_FOLDER))
    return HostSetup(host, plan, tuple(notices))


def _add(editor: Editor, edit: Edit) -> bool:
    """False if something of the user's is in its place."""
    editor.add(edit)
    text = now.text if (now := editor.read(edit.path)) else ""
    return edit.find(text) is None or edit.remove(text) != text
