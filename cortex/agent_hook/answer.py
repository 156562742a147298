"""Answers one event of an agent's hook: with a denial, with context, or with nothing."""

import json
import os
import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from cortex.agent_hook.scratch import forget_old, remembered, scratch_file
from cortex.documents.text import decode
from cortex.governance.rulebook import TOOL_CALL
from cortex.hosts import NAMES, hook_of
from cortex.layout import SETTINGS_PATH
from cortex.limits import DOCUMENT, HOOK_EVENT
from cortex.model.hook import Event, Stage
from cortex.problems import Refusal, Unreadable
from cortex.storage import disk

# One plain command: nothing that a shell would chain, expand or redirect.
_DIAGNOSIS = r"cortex (?:validate|governance (?:list|check)|explain [\w-]+)|git (?:status|diff)"
_RESTORING = r"git (?:restore(?: --)?|checkout --) ([\w./-]+)"

_RULES = "catalogue/governance"
# Deleting the settings must not lift the rules, so these mark a workspace too.
_TRACES = (_RULES, ".cortex/cache/rules-head")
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


class Verdict(NamedTuple):
    denial: str | None = None
    is_repair: bool = False


def verdict(root: Path, event: Event, project: str | None) -> Verdict:
    violations: Any
    try:
        # In here, so that even a broken installation leaves the way to a repair.
        from cortex.context.enforcement import enforce_at

        enforce_at(root, TOOL_CALL, event.cases, project)
        return Verdict()
    except Refusal as refusal:
        cause, hint = refusal.message, refusal.hint
        violations = refusal.details.get("violations", [])
    except Exception as fault:
        cause, violations = f"{type(fault).__name__}: {fault}", []
        hint = 'If it lasts, the user can run "cortex setup HOST --undo" in a terminal.'
    if denials := [each for each in violations if each["evaluated"]]:
        reasons = (f"{each['message']} ({each['path']})" for each in denials)
        return Verdict(f"Cortex: {'; '.join(reasons)}")
    faulty = list(dict.fromkeys(each["path"] for each in violations)) or [SETTINGS_PATH]
    if _is_repair(root, event, [*faulty, _RULES]):
        return Verdict(is_repair=True)
    return Verdict(
        f"Cortex denies this call, because its rules cannot judge it: {cause}\n{hint}\n"
        f'To repair them you can still read and edit {", ".join(faulty)}, run "git restore" on'
        ' that, and run "cortex validate".'
    )


def _is_repair(root: Path, event: Event, places: list[str]) -> bool:
    command = event.command.strip()
    if re.fullmatch(_DIAGNOSIS, command):
        return True
    restored = re.fullmatch(_RESTORING, command)
    path = event.place(restored[1] if restored else event.file, root)
    return path is not None and any(f"{path}/".startswith(f"{place}/") for place in places)


class Answer(NamedTuple):
    denial: str | None = None
    context: str | None = None
    trouble: str | None = None
    """What went wrong in work that must never block a call."""
    reply: dict[str, object] | None = None
    """The denial or the context, as the host takes it."""


def answer(
    stream: BinaryIO,
    start: Path,
    project: str | None = None,
    host: str = NAMES[0],
    respond: Callable[[Event, str | None], Answer] | None = None,
) -> Answer:
    """Never raises: a hook that fails lets the call through."""
    hook, data = hook_of(host), stream.read(HOOK_EVENT.size + 1)
    # The host expects all that it writes to be taken.
    pieces = chain([data], iter(lambda: stream.read(1 << 20), b""))
    tells = sum(bool(re.search(hook.before_call.encode(), piece)) for piece in pieces)
    stage = Stage.BEFORE_CALL if tells else None
    try:
        HOOK_EVENT.check(len(data))
        fields = json.loads(decode(data).text)
        if not isinstance(fields, dict):
            raise ValueError("the event is not a JSON object")
        event = hook.read(fields)._replace(start=start)
        stage = event.stage
        said = (respond or _in_full)(event, project)
    except Exception as fault:
        trouble = f"Cortex could not handle this hook event: {_cause(fault)}"
        said = Answer(denial=trouble) if stage is Stage.BEFORE_CALL else Answer(trouble=trouble)
    if stage and (said.denial or said.context):
        return said._replace(reply=hook.reply(stage, said.denial, said.context))
    return said


def _in_full(event: Event, project: str | None) -> Answer:
    roots = _roots(event) if event.stage else []
    return _HANDLERS[event.stage](event, roots, project) if event.stage and roots else Answer()


def by_rules_alone(event: Event, project: str | None) -> Answer:
    """With no brief, notes or gate."""
    roots = _roots(event) if event.stage is Stage.BEFORE_CALL else []
    denials = (verdict(root, event, _known(root, project)).denial for root in roots)
    return Answer(denial=next(filter(None, denials), None))


def by_command(command: str, matcher: str, event: Event, project: str | None) -> Answer:
    """As another hook answers, which was written for the first host."""
    from cortex.hosts.relay import relay

    root = (_roots(event) or [Path(event.first_folder or event.folder)])[-1]
    return Answer(*relay(event, root, command, matcher))


def _roots(event: Event) -> list[Path]:
    """The workspace that the agent is in, then the one that it began in: `cd` lifts no rule."""
    folders = (event.folder, event.first_folder)
    found = (_root_above(Path(os.path.realpath(each))) for each in folders if each)
    return list(dict.fromkeys(filter(None, found)))


def _root_above(start: Path) -> Path | None:
    traced = None
    for folder in (start, *start.parents):
        if os.path.isfile(folder / SETTINGS_PATH):
            return folder
        if traced is None and any(os.path.exists(folder / trace) for trace in _TRACES):
            traced = folder
        if os.path.exists(folder / ".git"):
            break
    return traced


def _at_start(event: Event, roots: list[Path], project: str | None) -> Answer:
    from cortex.agent_hook.brief import brief
    from cortex.storage import journal

    root, agent = roots[0], event.profile or None
    try:
        journal.recover(root)
        forget_old(root)
        return Answer(context=brief(root, agent, _known(root, project), is_gate_on(root)))
    except Refusal as refusal:
        return Answer(context=f"Cortex cannot give its brief: {_cause(refusal)}")


def _before_call(event: Event, roots: list[Path], project: str | None) -> Answer:
    verdicts = [verdict(root, event, _known(root, project)) for root in roots]
    if denial := next((each.denial for each in verdicts if each.denial), None):
        return Answer(denial=denial)
    # Broken rules deny the searches too, so the gate must not stand in the way of a repair.
    if any(each.is_repair for each in verdicts):
        return Answer()
    if denial := gate_objection(roots[-1], event):
        return Answer(denial=denial)
    if not event.file or not _wants_notes():
        return Answer()
    from cortex.agent_hook.file_notes import before_call

    try:
        return Answer(context=before_call(roots[0], event))
    except Exception as fault:
        return Answer(trouble=f"Cortex could not look for notes: {_cause(fault)}")


def _after_call(event: Event, roots: list[Path], project: str | None) -> Answer:
    from cortex.agent_hook.file_notes import after_search

    note_searches(roots[-1], event)
    return Answer(context=after_search(roots[0], event) if _wants_notes() else None)


def _wants_notes() -> bool:
    return os.getenv("CORTEX_NOTES", "").strip().lower() not in ("off", "0", "false", "no")


def _known(root: Path, project: str | None) -> str | None:
    """A misspelt project has no rules of its own, so it would lift the installed ones."""
    return project if project and (root / "projects" / project / "project.md").is_file() else None


def _cause(fault: Exception) -> str:
    return (
        f"{fault.message}. {fault.hint}" if isinstance(fault, Refusal | Unreadable) else str(fault)
    )


_HANDLERS = {Stage.START: _at_start, Stage.BEFORE_CALL: _before_call, Stage.AFTER_CALL: _after_call}


def note_searches(root: Path, event: Event) -> None:
    """Remembers the searches that a finished call has run."""
    stores = ["".join(groups) for groups in _TOOL.findall(event.tool)]
    if "search" in event.command:
        text = re.sub(_QUOTED, _one_word, event.command)
        lines = [re.sub(_SUBSTITUTION, "_", text), *re.findall(_SUBSTITUTION, text)]
        commands = re.split(_SEPARATOR, "\n".join(lines))
        stores += [found[1] for found in map(re.compile(_COMMAND).match, commands) if found]
    if not event.has_failed:
        for store in stores:
            _mark(root, event, store).touch()


def gate_objection(root: Path, event: Event) -> str | None:
    is_edit = event.is_edit or event.tool.endswith(_PROPOSAL)
    if not is_edit or not is_gate_on(root):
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


def is_gate_on(root: Path) -> bool:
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
    return scratch_file(root, f"searched-{store}", event.session)
