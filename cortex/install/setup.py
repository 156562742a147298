"""Writes a host's configuration, and takes it out again."""

import contextlib
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from cortex.context.context import Context
from cortex.documents.spelling import did_you_mean, listed
from cortex.documents.text import Decoded, decode_document
from cortex.layout import STATE_FOLDER
from cortex.limits import DOCUMENT
from cortex.problems import Refusal, Unreadable
from cortex.storage import disk
from cortex.storage.plan import Delete, Plan, Step, Write
from cortex.storage.tree import cannot_read
from cortex.workspace.agents.hosts import HOSTS, Edit, Gate, Hooks


@dataclass(frozen=True, slots=True)
class HostSetup:
    host: str
    plan: Plan
    """Empty if there was nothing to do."""
    notices: tuple[str, ...]


def set_up(context: Context, host: str, gate: bool, undo: bool, dry_run: bool) -> HostSetup:
    if host not in HOSTS:
        hint = did_you_mean(host, HOSTS, f"The hosts are {listed(list(HOSTS))}.")
        raise Refusal("invalid-value", 422, f'there is no host "{host}"', hint)
    if gate and (undo or host != "claude"):
        message = "the gate is turned on with Claude Code's hook, and with nothing else"
        raise Refusal("invalid-value", 422, message, 'Run "cortex setup claude --gate".')
    edits = [*HOSTS[host], *([Gate()] if gate or (undo and host == "claude") else [])]
    steps: list[Step] = []
    notices = []
    with context.transaction(dry_run, needs_settings=not undo) as apply:
        for edit in edits:
            try:
                before = _read(context.root, edit.path)
                changes = (_undoing if undo else _adding)(context.root, edit, before)
                if not undo and not changes and _is_foreign(edit, before):
                    notices.append(f"{edit.path} has your own version, which is kept.")
            except Unreadable as fault:
                raise fault.refusal(edit.path) from None
            steps += changes
        apply(tuple(replace(s, may_be_ignored=True) if isinstance(s, Write) else s for s in steps))
    if not undo and shutil.which("cortex") is None:
        notices.append('"cortex" is not on the PATH. Until it is, the host cannot run it.')
    plan = tuple(step for step in steps if not step.path.startswith(STATE_FOLDER))
    return HostSetup(host, plan, tuple(notices))


def _adding(root: Path, edit: Edit, before: Decoded | None) -> list[Step]:
    text = edit.add(before.text if before else None)
    if before is None:
        return [Write(_target(root, edit), text.encode())]
    if text == before.text:
        return []
    steps: list[Step] = [Write(_target(root, edit), before.encode(text))]
    # Removal cannot tell an empty object of the user's from one that was made for Cortex.
    if edit.remove(text) != before.text:
        steps.append(Write(_original(edit), before.encode(before.text)))
    return steps


def _undoing(root: Path, edit: Edit, now: Decoded | None) -> list[Step]:
    original = _read(root, _original(edit))
    steps: list[Step] = [Delete(_original(edit))] if original else []
    if now is None:
        return steps
    text = edit.remove(now.text)
    with contextlib.suppress(Unreadable, Refusal):
        if original and edit.add(original.text) == now.text:
            text = original.text
    if text is None:
        return [Delete(_target(root, edit)), *steps]
    return steps if text == now.text else [Write(_target(root, edit), now.encode(text)), *steps]


def _is_foreign(edit: Edit, file: Decoded | None) -> bool:
    """Whether what stands in the place of Cortex's entry is something else."""
    if file is None or isinstance(edit, Gate | Hooks):
        return False
    return edit.remove(file.text) == file.text


def _read(root: Path, path: str) -> Decoded | None:
    try:
        return decode_document(DOCUMENT.read_file(disk.inside(root, path)))
    except FileNotFoundError:
        return None
    except OSError as fault:
        raise cannot_read(fault.strerror or str(fault)) from None


def _target(root: Path, edit: Edit) -> str:
    """Hosts often share one file through a symlink, which must stay one."""
    real = Path(os.path.realpath(root / edit.path))
    return real.relative_to(os.path.realpath(root)).as_posix()


def _original(edit: Edit) -> str:
    return f"{STATE_FOLDER}/before-setup/{edit.path.replace('/', '-')}.original"
