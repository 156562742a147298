"""What the records prove: each criterion of a task, and each promise of an ODM or a contract."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from cortex.documents.spelling import quoted
from cortex.learning.facts import Evidence
from cortex.missions.documents import (
    Report,
    ReportKind,
    Terms,
    checks_of,
    criteria_of,
    outputs_of,
    wording,
)
from cortex.missions.events import CheckResult
from cortex.missions.lifecycle import Kind
from cortex.missions.progress import Progress, below

Obstacle = tuple[str, str]
"""What stands in the way, and how to clear it."""

REWORK = "The leader can send it to REWORK."
_SIGNABLE = ("PASS", "RESERVE")


class State(StrEnum):
    MET = "met"
    FAILED = "failed"
    UNPROVEN = "unproven"


@dataclass(frozen=True, slots=True)
class Proof:
    """One acceptance criterion, in the present attempt."""

    id: str
    description: str
    check: str | None
    state: State
    evidence: tuple[Evidence, ...]
    """QA's, and the assignee's own if that ends in a failure which no check has overruled."""
    result: CheckResult | None


def proofs(progress: Progress, terms: Mapping[str, Terms], task: str) -> list[Proof]:
    standing, own, document = progress[task], terms[task], progress.document(terms, task)
    described = {each.id: each.description for each in criteria_of(document)} if document else {}
    run = standing.check(own)
    results = {each.criterion: each for each in run.results} if run else {}
    commands = checks_of(document) if document else {n: r.command for n, r in results.items()}

    def evidence(kind: ReportKind, name: str) -> list[Evidence]:
        report = standing.report(kind, own)
        return [each for each in report.evidence if each.acceptance_id == name] if report else []

    def proof(name: str) -> Proof:
        result, given = results.get(name), evidence(ReportKind.QA, name)
        if result is None:
            given += [each for each in evidence(ReportKind.TASK, name)[-1:] if not each.passed]
        if not all(each.passed for each in given) or (result and not result.passed):
            state = State.FAILED
        else:
            state = State.MET if (result if name in commands else given) else State.UNPROVEN
        return Proof(name, described.get(name, ""), commands.get(name), state, (*given,), result)

    return list(map(proof, own.criteria))


def signature_gaps(
    progress: Progress, terms: Mapping[str, Terms], task: str, is_strict: bool = True
) -> Iterator[Obstacle]:
    """The first release asked only for a verdict, and for some passed evidence."""
    if (review := progress[task].report(ReportKind.QA, terms[task])) is None:
        hint = f"The QA agent files it with: cortex mission report {task}"
        yield "this attempt has no QA report on the task as it is", hint
        return
    if review.verdict not in _SIGNABLE:
        yield f"the QA verdict is {review.verdict}, not PASS or RESERVE", REWORK
        return
    unproven = review.unproven(terms[task].criteria)
    if is_strict:
        for issue in review.remarks("blockingIssues"):
            yield f"QA has the blocking issue {quoted(issue)}", REWORK
        yield from _failures(progress[task].report(ReportKind.TASK, terms[task]), review)
        found = proofs(progress, terms, task)
        yield from filter(None, (_gap(each, task) for each in found))
        unproven = [e.id for e in found if e.state is State.UNPROVEN and e.check is None]
    if unproven:
        yield f"the QA report has no passed evidence for {', '.join(unproven)}", REWORK
    elif not terms[task].criteria and not any(each.passed for each in review.evidence):
        yield "the QA report has no passed evidence", REWORK


def _failures(delivery: Report | None, review: Report) -> Iterator[Obstacle]:
    """Those that belong to no criterion. A RESERVE is how QA lets failed evidence through."""
    if delivery and delivery.verdict == "FAIL":
        yield "the assignee's own verdict is FAIL", REWORK
    for report in filter(None, (delivery, review) if review.verdict != "RESERVE" else ()):
        for each in (e for e in report.evidence if not e.passed and e.acceptance_id is None):
            cause = f"the {report.kind} report has the failed evidence {quoted(each.summary)}"
            yield cause, f"{REWORK} If it is no bar, QA files a RESERVE."


def _gap(proof: Proof, task: str) -> Obstacle | None:
    run = f"Run: cortex mission check {task}"
    if proof.result and not proof.result.passed:
        return f"the check of {proof.id} {proof.result.ending}", f"Mend the work. {run}"
    if proof.state is State.FAILED:
        return f"there is failed evidence for {proof.id}", REWORK
    if proof.check and proof.result is None:
        return f"the check of {proof.id} has not been run in this attempt", run
    return None


@dataclass(frozen=True, slots=True)
class Promise:
    kind: Literal["output", "dod"]
    name: str
    """An output's id, or the words of an item of the definition of done."""
    kept_by: str | None
    """The subject whose report or signature accounts for it."""


def promises(progress: Progress, terms: Mapping[str, Terms], subject: str) -> list[Promise]:
    """Of an ODM or a contract. None are known once it, or work below it, has been amended."""
    done = [name for name in below(terms, subject) if progress[name].is_accomplished]
    documents = {n: d for n in (subject, *done) if (d := progress.document(terms, n))}
    if len(documents) <= len(done):
        return []
    tasks = [name for name in done if terms[name].kind is Kind.TASK]
    makers = {wording(output): name for name in tasks for output in outputs_of(documents[name])}
    closings = {n: progress[n].report(ReportKind.CLOSING, terms[n]) for n in (*done, subject)}
    for name, report in closings.items():
        makers |= dict.fromkeys(map(wording, report.outputs), name) if report else {}
    deliveries = [progress[name].report(ReportKind.TASK, terms[name]) for name in tasks]

    def keeper(item: str) -> str | None:
        """The leader's own word on it, or else that of every signed task."""
        closing = closings[subject]
        if closing and closing.mentions(item):
            return None if closing.undone([item]) else subject
        is_shared = tasks and all(each and not each.undone([item]) for each in deliveries)
        return ", ".join(tasks) if is_shared else None

    document = documents[subject]
    return [
        *(Promise("output", name, makers.get(wording(name))) for name in outputs_of(document)),
        *(
            Promise("dod", item, keeper(item))
            for item in document.paper.binding_values.get("dod", ())
        ),
    ]
