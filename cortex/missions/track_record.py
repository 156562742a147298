"""What a bloc's record is good for: edits that its lessons suggest, and its consumers' outcomes."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from cortex.context.context import Context, current_request
from cortex.documents.text import decode, unix_lines
from cortex.learning.facts import Feedback, Outcome, Task
from cortex.learning.records import Origin, Records, load_records
from cortex.learning.relevance import only_points
from cortex.model.atom import Atom
from cortex.pins.instance import load_instances
from cortex.search.likeness import Likeness
from cortex.secrets import redact
from cortex.sources.remotes import Remote
from cortex.storage.plan import Plan, Write

_HEADING = "## Lessons"
# Each is compared with all the others.
_MOST_LESSONS = 100


@dataclass(frozen=True, slots=True)
class Recurring:
    lesson: str
    attempts: int
    versions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Suggestion:
    """`Workspace.propose` takes `id`, `text`, `old` and `content_hash` as they are."""

    id: str
    path: str
    lessons: tuple[Recurring, ...]
    old: str
    text: str
    content_hash: str


def suggestions(
    context: Context,
    records: Records,
    likeness: Likeness,
    retired: Container[str],
    only: str | None,
) -> list[Suggestion]:
    """For each bloc, the lessons of two or more setbacks that it does not state."""
    learnt: dict[str, list[tuple[Feedback, str]]] = defaultdict(list)
    for task, event in reversed(records.ledger.feedback.items()):
        bloc, _, version = records.ledger.tasks[task].strategy_id.partition("@")
        is_lesson = event.lesson and event.outcome is not Outcome.SUCCESS
        if is_lesson and version and only in (None, bloc):
            learnt[bloc].append((event, version))
    if not (repeated := sorted(bloc for bloc, own in learnt.items() if len(own) > 1)):
        return []
    state, found = context.state(), []
    for atom in (state.catalogue.atoms[n] for n in repeated if n in state.catalogue.atoms):
        stated = [line for line in re.split(r"\n|(?<=[.!?]) ", atom.body) if line.strip()]
        lessons = tuple(
            each
            for each in _recurring(learnt[atom.id][:_MOST_LESSONS], likeness, retired)
            if each.lesson not in atom.body and not likeness.restated(each.lesson, stated)
        )
        if lessons:
            found.append(
                _suggestion(atom, unix_lines(decode(state.tree.read(atom.path)).text), lessons)
            )
    return found


def _recurring(
    learnt: list[tuple[Feedback, str]], likeness: Likeness, retired: Container[str]
) -> Iterator[Recurring]:
    """`learnt` is newest first, and the newest wording stands for the rest."""
    while learnt:
        (first, _), *rest = learnt
        lesson = " ".join((first.lesson or "").split())
        same = {0, *(n + 1 for n in likeness.restated(lesson, [e.lesson or "" for e, _ in rest]))}
        if len(same) > 1 and first.id not in retired and not only_points(lesson):
            yield Recurring(lesson, len(same), tuple(sorted({learnt[n][1] for n in same})))
        learnt = [each for number, each in enumerate(learnt) if number not in same]


def _suggestion(atom: Atom, text: str, lessons: tuple[Recurring, ...]) -> Suggestion:
    """The edit is to the shortest end of the file that occurs in it once."""
    lines = text.rstrip().split("\n")
    ends = ("\n".join(lines[start:]) for start in reversed(range(len(lines))))
    old = next(end for end in ends if text.count(end) == 1)
    has_section = re.findall(r"(?m)^#+ .*", atom.body)[-1:] == [_HEADING]
    added = [*([] if has_section else ["", _HEADING, ""]), *(f"- {e.lesson}" for e in lessons)]
    return Suggestion(atom.id, atom.path, lessons, old, "\n".join([old, *added]), atom.hash)


@dataclass(frozen=True, slots=True)
class Collected:
    consumer: str
    outcomes: dict[str, int]
    """How many were new, by `id@version`."""
    known: int
    """Those that were here already."""
    plan: Plan


def collect(context: Context, project: str, remote: Remote) -> Collected:
    """The outcomes of this catalogue's blocs. A consumer's goals, files and evidence stay there."""
    state = context.state()
    pins = (r for instance in load_instances(remote.tree)[0] for r in instance.records)
    # Another catalogue may have a bloc of the same name, so a release must be the very same.
    ours = {
        r.id for r in pins if (own := state.history.find(r.id, r.version)) and own.hash == r.hash
    }
    here, there = load_records(state.tree), load_records(remote.tree)
    place = remote.repository.folder.as_posix() if remote.url.strip("./") == "" else remote.url
    consumer = redact(PurePosixPath(place.replace(":", "/")).name.removesuffix(".git"))
    seen = {event.id for event in here.ledger.feedback.values()}
    writes: list[Write] = []
    outcomes: dict[str, int] = defaultdict(int)
    known, request = 0, current_request().to_json()
    for identifier, event in there.ledger.feedback.items():
        task = there.ledger.tasks[identifier]
        bloc, _, version = task.strategy_id.partition("@")
        if bloc not in ours or not state.history.find(bloc, version):
            continue
        if event.id in seen:
            known += 1
            continue
        task, event = _anonymous(task, event, consumer)
        here.ledger.open(task)
        here.ledger.close(event)
        writes += (
            here.opened(task, Origin(project, consumer=consumer), request),
            here.closed(event, request),
        )
        outcomes[task.strategy_id] += 1
    return Collected(consumer, dict(sorted(outcomes.items())), known, tuple(writes))


def _anonymous(task: Task, event: Feedback, consumer: str) -> tuple[Task, Feedback]:
    """Under a project of their own, so that they change no forecast of the catalogue's."""
    name, about = f"{consumer}/{event.id}", f"An attempt in {consumer}"
    evidence = (
        replace(e, summary=about, acceptance_id=None, source_id=None) for e in event.evidence
    )
    return (
        replace(
            task, id=name, goal=about, project_id=f"@{consumer}", acceptance_evidence=(), files=()
        ),
        replace(event, task_id=name, evidence=tuple(dict.fromkeys(evidence)), files=()),
    )
