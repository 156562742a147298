"""Writes a sound, committed workspace with any number of atoms, releases, notes and events.

The shapes are those that show a quadratic step: flat folders, long chains of releases, one task
that is reworked without end, and one mission with a great many tasks.
"""

import itertools
import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.corpus import git
from cortex import Workspace
from cortex.documents.forms import read_form
from cortex.learning.facts import Attribution, Evidence, Feedback, Outcome, Task
from cortex.learning.records import Origin, Records
from cortex.memory import events as note_events
from cortex.missions.documents import Paper, Report, paper_bytes, read_paper, split_mission
from cortex.missions.events import Action, Event
from cortex.missions.lifecycle import ENDS_AN_ATTEMPT, Place, Status
from cortex.missions.mission import load_mission
from cortex.releases.ledger import RELEASES
from cortex.releases.levels import Level
from cortex.releases.release import Action as ReleaseAction
from cortex.releases.release import Pin, Release
from cortex.storage.plan import Write
from cortex.storage.tree import MemoryTree

PROJECT = "shop"
DELIVERY = {"kind": "task", "summary": "It is done."}
_REVIEW = {"kind": "qa", "verdict": "PASS"}
_PROOF = {"kind": "test", "summary": "It was timed.", "passed": True}
_EVENTS_AN_ATTEMPT = 9


@dataclass(frozen=True)
class Sizes:
    atoms: int = 20
    releases: int = 0
    """Besides each atom's first. They go to the first ten atoms."""
    notes: int = 20
    events: int = 100
    """A quarter each: of notes, of the learning loop, of small missions and of one large one."""


class Prose:
    """Made-up words, a few of them common and most of them rare, as in any language."""

    def __init__(self) -> None:
        self._chance = random.Random(0)
        syllables = [first + last for first in "bdfgklmnprstvz" for last in "aeiou"]
        self._words = ["".join(self._chance.choices(syllables, k=3)) for _ in range(20_000)]
        self._weights = list(itertools.accumulate(1 / n for n in range(1, len(self._words) + 1)))

    def sentence(self, length: int = 12) -> str:
        words = self._chance.choices(self._words, cum_weights=self._weights, k=length)
        return " ".join(words).capitalize() + "."

    def page(self) -> str:
        sections = ("\n".join(f"- {self.sentence()}" for _ in range(6)) for _ in range(5))
        return "".join(f"## Step {n}\n\n{text}\n\n" for n, text in enumerate(sections, 1))


def build(root: Path, sizes: Sizes, keywords: bool = False) -> None:
    """The branch `fork` has one atom more, and one edited."""
    prose, start = Prose(), datetime.now(UTC).replace(microsecond=0) - timedelta(days=30)
    settings = "format: 1\n" + "search:\n  model: none\n" * keywords
    _write(root, [Write("cortex.yml", settings.encode()), *_atoms(prose, sizes.atoms)])
    git(root, "init", "--quiet", "--initial-branch=main")
    workspace = Workspace.open(root)
    workspace.bump()
    workspace.projects.create(PROJECT)
    _write(root, _releases(root, sizes.releases // 10))
    _write(root, _notes(prose, sizes.notes, start))
    _write(root, _note_events(sizes.notes, sizes.events // 4, start))
    _write(root, _Work(prose, start).records(sizes.events // 4))
    _commit(root)
    git(root, "switch", "--quiet", "--create", "fork")
    _write(root, [_skill(prose, "forked"), _skill(prose, "skill-4")])
    _commit(root)
    git(root, "switch", "--quiet", "main")


def mission(identifier: str, tasks: Iterable[str]) -> dict[str, Any]:
    cast = {"assignee": "dev", "qaAgent": "tester"}
    odm = {
        "id": "work",
        "summary": "Do the work.",
        "castingOdm": [{"actor": "lead", "role": "leader_signataire"}],
        "tasks": [{"id": name, "summary": f"Work on {name}.", **cast} for name in tasks],
    }
    casting = [{"actor": "lead", "role": "leader"}, {"actor": "owner", "role": "human_pm"}]
    about = {"id": identifier, "cadrage": {"summary": "Make it quick."}}
    return {**about, "castingMct": casting, "odmPlan": [odm]}


def _write(root: Path, writes: Iterable[Write]) -> None:
    for write in writes:
        (root / write.path).parent.mkdir(parents=True, exist_ok=True)
        (root / write.path).write_bytes(write.data)


def _commit(root: Path) -> None:
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Grow")


def _document(path: str, fields: dict[str, Any], body: str) -> Write:
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    return Write(path, f"---\n{header}---\n\n{body}".encode())


def _skill(prose: Prose, name: str) -> Write:
    fields = {"name": name, "description": prose.sentence()}
    return _document(f"skills/{name}/SKILL.md", fields, prose.page())


def _atoms(prose: Prose, count: int) -> Iterator[Write]:
    """In each four: a skill, an agent that uses it, a bloc, and a profile that uses two blocs."""
    for n in range(0, count, 4):
        yield _skill(prose, f"skill-{n}")
        if n % 40 == 8:
            yield Write(f"skills/skill-{n}/reference.md", prose.page().encode())
        agent = {"name": f"agent-{n}", "description": prose.sentence(), "tools": "Read, Grep"}
        yield _document(f"agents/agent-{n}.md", {**agent, "skills": [f"skill-{n}"]}, prose.page())
        role = {"role": "Reviewer", "mission": prose.sentence()}
        team = {"equipeDe": sorted({"bloc-0", f"bloc-{n}"})}
        for kind, own in (("bloc", {"blocType": "skill"}), ("profile", role | team)):
            name = f"{kind}-{n}"
            fields = {"id": name, "type": kind, "label": name, "description": prose.sentence()}
            yield _document(f"catalogue/{kind}s/{name}.md", fields | own, prose.page())


def _releases(root: Path, rounds: int) -> Iterator[Write]:
    """Each round releases ten atoms again, as `bump --level patch` does."""
    names = [f"{kind}-{n}" for n in (0, 4) for kind in ("skill", "agent", "bloc", "profile")]
    for name in (*names, "skill-8", "agent-8"):
        first = Release.from_bytes((root / RELEASES / name / "1.0.0.json").read_bytes())
        for number in range(1, rounds + 1):
            version = f"1.0.{number}"
            release = replace(
                first,
                version=version,
                action=ReleaseAction.UPDATE,
                level=Level.PATCH,
                previous=Pin(f"1.0.{number - 1}", first.hash),
                uses={used: Pin(version, pin.hash) for used, pin in first.uses.items()},
            )
            yield Write(release.record_path, release.to_bytes())


def _notes(prose: Prose, count: int, start: datetime) -> Iterator[Write]:
    for n in range(count):
        fields = {
            "kind": "memory" if n % 4 else "knowledge",
            "title": prose.sentence(5),
            "createdAt": (start + timedelta(seconds=n)).isoformat(),
            "agentId": f"agent-{n % 7}",
            "sessionId": f"session-{n // 25}",
            "files": [f"src/{n % 50}/{n}.py"],
        }
        yield _document(f"projects/{PROJECT}/notes/note-{n}.md", fields, prose.sentence(30) + "\n")


def _note_events(notes: int, count: int, start: datetime) -> Iterator[Write]:
    for n in range(count):
        time, note = start + timedelta(days=1, seconds=n), f"note-{n // 2 % notes}"
        link = {"other": f"note-{(n // 2 + 1) % notes}", "type": "CAUSAL", "strength": 0.8}
        deed, details = (
            (note_events.Deed.ASSOCIATE, link) if n % 2 else (note_events.Deed.CLAIM, {})
        )
        yield note_events.Event.new(PROJECT, time, deed, note, details).step()


class _Work:
    """Missions and learning records. No door is used, since each write would replay them all."""

    def __init__(self, prose: Prose, start: datetime) -> None:
        self._prose, self._time = prose, start
        self._learning = Records()
        self._writes: list[Write] = []

    def records(self, share: int) -> list[Write]:
        for n in range(share // 2):
            self._close(self._open(f"job-{n}"), n % 5 > 0)
        attempts = max(2, share // _EVENTS_AN_ATTEMPT)
        for n in range(attempts // 4):
            self._play(f"small-{n}", {"first": 1, "second": 2})
        wide = {f"task-{n}": 1 for n in range(attempts // 2)}
        self._play("large", {**wide, "stubborn": attempts // 2, "waiting": 0})
        return self._writes

    def _play(self, identifier: str, attempts: dict[str, int]) -> None:
        place = Place(PROJECT, identifier)
        subjects = split_mission(read_form(mission(identifier, attempts), "mission"))
        files = {place.document(s.kind, s.id): paper_bytes(s.paper) for s in subjects}
        self._writes += itertools.starmap(Write, files.items())
        loaded = load_mission(MemoryTree(files), place)
        progress, terms = loaded.progress, loaded.terms

        def record(subject: str, action: Action, actor: str, to: Status, **more: Any) -> Event:
            self._time += timedelta(seconds=1)
            standing, sequence = progress[subject], len(progress.events) + 1
            about = identifier, subject, standing.next_number(action), sequence, standing.status
            more["terms"] = None if progress.events else terms
            event = Event(action, *about, to, actor, self._time, "", terms[subject].hash, **more)
            self._writes.append(Write(event.path(place), event.to_bytes()))
            return event

        def move(subject: str, *statuses: str) -> None:
            for to in map(Status, statuses):
                standing, attempt = progress[subject], None
                if subject in attempts and to is Status.IN_PROGRESS:
                    task = f"{identifier}/{subject}"
                    attempt = self._open(f"{PROJECT}/{task}/{len(standing.attempts) + 1}", task)
                elif to in ENDS_AN_ATTEMPT:
                    self._close(standing.attempts[-1], to is Status.SIGNED)
                actor = loaded.guards(subject).movers(to)[0]
                progress.apply(record(subject, Action.MOVE, actor, to, attempt=attempt))

        def report(subject: str, actor: str, values: dict[str, Any]) -> None:
            path = place.report(subject, progress[subject].next_number(Action.REPORT))
            self._writes.append(write := Write(path, paper_bytes(Paper(path, values))))
            paper = read_paper(MemoryTree({path: write.data}), path, "report")
            status = progress[subject].status
            event = record(subject, Action.REPORT, actor, status, report=paper.hash)
            progress.apply(event, Report(paper))

        move(identifier, "SUBMITTED", "VALIDATED", "IN_PROGRESS")
        move("work", "VALIDATED", "READY_TO_DISPATCH", "IN_PROGRESS")
        for task, count in attempts.items():
            move(task, "PENDING", "READY")
            for left in reversed(range(count)):
                move(task, "IN_PROGRESS")
                report(task, "dev", DELIVERY)
                move(task, "DELIVERED", "QA_IN_PROGRESS")
                report(task, "tester", {**_REVIEW, "evidence": [_PROOF]})
                move(task, "VERDICT_READY", "REWORK" if left else "SIGNED")

    def _open(self, identifier: str, attempt_of: str | None = None) -> str:
        about = self._prose.sentence(), "general", PROJECT, "bloc-0@1.0.0", "medium"
        task = Task(identifier, *about, f"{self._time:%Y-%m-%dT%H:%M:%SZ}", 0.5, ())
        self._learning.ledger.open(task)
        self._writes.append(self._learning.opened(task, Origin(PROJECT, attempt_of), {}))
        return identifier

    def _close(self, identifier: str, passed: bool) -> None:
        event = Feedback(
            f"event-{len(self._writes)}",
            f"{self._time:%Y-%m-%dT%H:%M:%SZ}",
            identifier,
            Outcome.SUCCESS if passed else Outcome.FAILURE,
            0.5,
            Attribution.UNKNOWN if passed else Attribution.WORLD,
            "no_failure_to_attribute" if passed else "evidence_kind",
            (Evidence("network", "It was tried.", passed),),
            None if passed else self._prose.sentence(2),
        )
        self._learning.ledger.close(event)
        self._writes.append(self._learning.closed(event, {}))
