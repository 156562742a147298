"""Every command, in stories. Each story starts from the workspace as it was built."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpus import git
from benchmarks.scaling_workspace import DELIVERY, PROJECT, mission


@dataclass(frozen=True)
class Job:
    line: str
    """The arguments, as a shell takes them. `{port}` is a free port."""
    when: str = ""
    before: Callable[[Path], object] = lambda root: None
    given: object = None
    """For standard input, as JSON; a list is one line for each entry."""
    until: str = ""
    """A server has done its job once it prints this."""
    fetch: str = ""
    """What to ask of it then."""
    status: int = 0

    @property
    def name(self) -> str:
        return f"`{self.line}`" + (self.when and f", {self.when}")


def forget_cache(root: Path) -> None:
    shutil.rmtree(root / ".cortex", ignore_errors=True)


def _editing(path: str) -> Callable[[Path], None]:
    def edit(root: Path) -> None:
        with (root / path).open("a", encoding="utf-8") as file:
            file.write("\nOne more sentence.\n")
        git(root, "add", path)

    return edit


def commit_all(root: Path) -> None:
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--allow-empty", "--message=Work")


def _unrelease(root: Path) -> None:
    shutil.rmtree(root / "catalogue/releases")
    commit_all(root)


def _misspell(root: Path) -> None:
    """Each finding looks for the name that was meant, among all the others."""
    for file in sorted(root.glob("catalogue/profiles/*.md"))[::5]:
        file.write_bytes(file.read_bytes().replace(b'["bloc-0"', f'["blok-{file.stem}"'.encode()))
    git(root, "add", "--all")


def _rearrange(root: Path) -> None:
    """Each file that has come is compared with each that has gone."""
    for file in sorted(root.glob("agents/*.md")):
        text = file.read_bytes().replace(b'name: "agent-', b'name: "helper-') + b"One more.\n"
        file.with_name(file.name.replace("agent", "helper")).write_bytes(text)
        file.unlink()
    git(root, "add", "--all")


def _consumer(root: Path) -> None:
    (folder := root.parent / "consumer").mkdir()
    (folder / "cortex.yml").write_text("format: 1\n", encoding="utf-8")
    git(folder, "init", "--quiet")


def _hook(when: str, **event: object) -> Job:
    return Job("hook claude", when, given={"session_id": "one", **event})


def _jobs(lines: str) -> list[Job]:
    return [Job(line.strip()) for line in lines.strip().splitlines()]


_ATOM, _NOTE = _editing("agents/agent-0.md"), _editing(f"projects/{PROJECT}/notes/note-1.md")
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}}
_MCP = [
    {"jsonrpc": "2.0", **message}
    for message in (
        {
            "id": 1,
            "method": "initialize",
            "params": {**_HELLO, "clientInfo": {"name": "benchmark", "version": "1"}},
        },
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "cortex_atom_get", "arguments": {"id": "agent-0"}},
        },
    )
]
_OUTCOME = {
    "task_id": "one-more",
    "outcome": "success",
    "evidence": [{"kind": "test", "summary": "It passes.", "passed": True}],
}

STORIES: dict[str, list[Job]] = {
    "checking": [
        Job("validate", "no cache", forget_cache),
        Job("validate", "an atom edited", _ATOM),
        Job("validate", "a note edited", _NOTE),
        Job("validate --staged --since HEAD", "first"),
        Job("validate --staged --since HEAD", "an atom edited", _ATOM),
        Job("powers", "first"),
        Job("status", "first"),
        Job("status", "an atom edited", _ATOM),
        *_jobs("""
            validate --fix
            validate agents
            diff
            diff main fork
        """),
    ],
    "reading": _jobs("""
        list
        list --format json
        show profile-0
        show profile-0@1.0.0 --as claude
        hash
        graph
        graph bloc-0
        log
        log agent-0 --all
        explain secret
        governance list
        governance check --tool Bash --input {}
    """),
    "releasing": [
        Job("bump", "a bloc that all profiles use", _editing("catalogue/blocs/bloc-0.md")),
        Job("bump --check", before=commit_all),
        Job("bump", "an atom edited", _ATOM),
        *_jobs("""
            change agent-4 --level minor -m Why
            yank agent-8@1.0.0
            mv agent-12 agents/moved/agent-12.md
            new profile newcomer
            approve -m Wanted --base HEAD
        """),
        Job("bump", "every atom new", _unrelease),
    ],
    "mending": [
        Job("validate", "a fault in one atom of twenty", _misspell, status=1),
        Job("validate --staged --since HEAD", "the same", status=1),
    ],
    "renaming": [
        Job("diff", "a quarter of the atoms renamed and edited", _rearrange),
        Job("validate --staged --since HEAD", "the same"),
        Job("bump", "the same"),
    ],
    "searching": [Job("search bakelo step", "first"), Job("search bakelo step")],
    "comparing": _jobs("""
        snapshot create first
        snapshot list
        snapshot show first
        snapshot verify first
        snapshot export first ../snapshot.json
        snapshot verify ../snapshot.json
        diverge ../snapshot.json
        diverge fork
        pollinate fork
        similar
        similar skill-0
        promote forked --from fork
    """),
    "installing": [
        Job("-C ../consumer install agent-0 --target claude --from ../workspace", "", _consumer),
        Job("-C ../consumer drift"),
        Job("audit ../consumer"),
        Job("bump", "for the update", _editing("skills/skill-0/SKILL.md")),
        Job("-C ../consumer update --major", before=commit_all),
        *_jobs("""
            install profile-0 --target claude
            drift
            uninstall profile-0
            export --marketplace ../marketplace --allow-loss
        """),
    ],
    "publishing": [
        Job("site build --out ../site"),
        Job("site export ../pages"),
        Job("site serve --port {port}", until="Serving"),
    ],
    "serving": [
        Job("mcp", given=_MCP, until='"id":2'),
        Job("serve --no-token --port {port}", until="Serving", fetch="/api/atoms/agent-0"),
        *_jobs("""
            token create reader
            token list
            token revoke reader
        """),
    ],
    "connecting": [
        *_jobs("""
            init
            hooks install
            hooks uninstall
            setup claude --gate
        """),
        _hook("a session starts", hook_event_name="SessionStart"),
        _hook(
            "a file is read",
            hook_event_name="PreToolUse",
            tool_name="Read",
            tool_input={"file_path": "src/1/1.py"},
        ),
        *_jobs("""
            project create other
            project list
            project show other
            project pause other
            project resume other
            project archive other
        """),
    ],
    "remembering": [
        Job("memory search bakelo", "first"),
        *_jobs("""
            memory store Remember
            memory search bakelo
            memory list
            memory show note-1
            memory claim note-1
            memory associate note-1 note-5
            memory reclassify note-2 ARCHIVE --reason Old
            memory walk note-1
            memory stale
            memory confirm note-1 --file cortex.yml
            memory retire note-6
            memory reflect
            memory sweep
            memory delete note-3
            knowledge store Know
            knowledge search bakelo
            knowledge list
            knowledge deprecate note-4
            knowledge export ../knowledge.json
            notes src/1/1.py
            session start builder
            session heartbeat builder
            session list
            session end builder --summary Done
            memory export ../notes.jsonl
            memory import ../notes.jsonl --project default
        """),
    ],
    "working": [
        Job("mission list", "first"),
        *_jobs("""
            mission board
            mission show large/stubborn
            mission next --as dev
            mission summary large --format markdown
            mission reconcile large --as lead
            mission move large/waiting IN_PROGRESS --as dev
        """),
        Job("mission report large/waiting --file - --as dev", given=DELIVERY),
        Job("mission move large/waiting FAILED --as lead"),
        Job("mission waive large/waiting --as lead --reason Needless"),
        Job("mission create --file -", given=mission("one-more", ["first"])),
        Job("mission dispatch one-more --as lead"),
        Job("mission check large/stubborn", status=1),
        Job("learn preflight --file -", given={"task": {"id": "one-more", "goal": "Be quick"}}),
        Job("learn feedback --file -", given=_OUTCOME),
        Job("learn status"),
        Job("learn suggest"),
        Job("learn collect ."),
    ],
}


def standard_input(job: Job) -> bytes:
    entries = job.given if isinstance(job.given, list) else [job.given] * (job.given is not None)
    return "".join(json.dumps(entry) + "\n" for entry in entries).encode()
