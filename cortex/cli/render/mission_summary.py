"""A mission's final report, as text and as Markdown for a pull request."""

from collections.abc import Callable, Iterator

from cortex.cli.render.markdown import Section, code, fitted
from cortex.cli.render.missions import binding_text, proof_text
from cortex.cli.terminal import one_line, styled
from cortex.documents.spelling import counted
from cortex.missions.documents import ReportKind
from cortex.missions.events import Action
from cortex.missions.lifecycle import Kind, Status
from cortex.missions.views import FinalReport, SubjectView

Quote = Callable[[str], str]
"""Makes a user's text safe for the format."""

_MOST_FILES = 20
_INDENTS = {Kind.CONTRACT: "", Kind.ODM: "  ", Kind.TASK: "    "}
_FILES = {"filesCreated": "Created", "filesModified": "Modified", "filesDeleted": "Deleted"}
_REMARKS = {"blockingIssues": "Blocking", "recommendations": "Recommended", "risks": "Risk"}
_DECISIONS = (Status.REFUSED, Status.AMENDED, Status.CANCELLED, Status.FAILED, Status.COMPLETED)


def summary_lines(report: FinalReport) -> Iterator[str]:
    yield _tally(report)
    for view in report.parts:
        indent = _INDENTS[view.kind]
        yield from (
            "",
            f"{indent}{styled(view.id, 'bold')}  {_state(view)}  {one_line(view.summary)}",
        )
        yield from (f"{indent}  {fact}" for fact in _facts(view, one_line))


def summary_markdown(report: FinalReport) -> str:
    contract, *parts = report.parts
    head = [f"## Mission {code(report.id)}: {report.status}", "", code(report.summary), ""]
    head += [_tally(report), "", *(f"- {fact}" for fact in _facts(contract, code))]
    problems = [f"- {code(each.message)}" for each in report.problems]
    work = [
        "\n".join([_title(view), "", *(f"- {fact}" for fact in _facts(view, code))]).rstrip()
        for view in parts
    ]
    sections = [Section("Problems", 0.1, problems), Section("Work", 0.9, work, separator="\n\n")]
    apology = "The rest is too long for a comment. See `cortex mission summary`."
    return fitted("\n".join(head).rstrip(), sections, apology)


def _title(view: SubjectView) -> str:
    name = f"{code(view.id)}: {_state(view)}"
    title = f"#### Work order {name}" if view.kind is Kind.ODM else f"**Task {name}**"
    return f"{title}\n\n{code(view.summary)}"


def _tally(report: FinalReport) -> str:
    proofs = [each.state == "met" for view in report.parts for each in view.criteria]
    criteria = f"{sum(proofs):,} of {counted(len(proofs), 'criterion', 'criteria')} met"
    return f"{report.signed:,} of {counted(report.tasks, 'task')} signed, {criteria}."


def _state(view: SubjectView) -> str:
    return f"{view.status} (waived)" if view.waived else view.status


def _facts(view: SubjectView, quote: Quote) -> Iterator[str]:
    for report in (each for each in view.reports if each.counts):
        delivered = f"Delivered as {report.verdict}" if report.verdict else "Delivered"
        deed = {ReportKind.TASK: delivered, ReportKind.QA: f"{report.verdict} in review"}
        where = [report.fields.get("repository"), binding_text(report.binding)]
        bound = ", ".join(filter(None, where))
        said = f": {quote(report.fields['summary'])}" if report.fields.get("summary") else ""
        who = f"{deed.get(report.kind, 'Closed')} by {quote(report.actor)}"
        yield f"{who}{bound and f' ({quote(bound)})'}{said}"
        for key, verb in _FILES.items():
            if paths := report.fields.get(key):
                more = f" and {len(paths) - _MOST_FILES:,} more" * (len(paths) > _MOST_FILES)
                yield f"{verb} {', '.join(map(quote, paths[:_MOST_FILES]))}{more}"
        for key, label in _REMARKS.items():
            for entry in report.fields.get(key, ()):
                yield f"{label}: {quote(entry if isinstance(entry, str) else entry['summary'])}"
        for each in report.fields.get("evidence", ()):
            if not each["passed"] and not each.get("acceptanceId"):
                yield f"Failed evidence: {quote(each['summary'])}"
    if view.changed_after_delivery:
        paths = ", ".join(map(quote, view.changed_after_delivery[:_MOST_FILES]))
        yield f"Changed between the delivery and the review: {paths}"
    for proof in view.criteria:
        grounds = f", by {quote(text)}" if (text := proof_text(proof)) else ""
        yield f"{proof.state.capitalize()}: {quote(proof.description or proof.id)}{grounds}"
    completion = [move for move in view.audit if move.to is Status.COMPLETED]
    lacking = "waived" if completion and completion[-1].reason else "not accounted for"
    for promise in view.promises:
        kept = f"accounted for by {quote(promise.kept_by)}" if promise.kept_by else lacking
        yield f"{'Output' if promise.kind == 'output' else 'DOD'} {quote(promise.name)}: {kept}"
    for number, attempt in enumerate(view.learning, 1):
        if attempt.outcome == "failure":
            yield f"Attempt {number} failed{f': {quote(attempt.lesson)}' if attempt.lesson else ''}"
    yield from _decisions(view, quote)


def _decisions(view: SubjectView, quote: Quote) -> Iterator[str]:
    for event in view.history:
        is_approval = event.to is Status.SIGNED or event in view.interventions
        if event.action is Action.RECONCILE:
            deed = "Reconciled" if view.kind is Kind.CONTRACT else "Reopened"
        elif view.id in event.waived:
            deed = "Waived"
        elif event.action is Action.MOVE and (is_approval or event.to in _DECISIONS):
            deed = event.to.capitalize()
        else:
            continue
        why = f": {quote(event.reason)}" if event.reason else ""
        yield f"{deed} by {quote(event.actor)} on {event.time:%Y-%m-%d}{why}"
