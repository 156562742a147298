"""Missions, and the learning loop's results, as text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from cortex.cli.render.findings import finding_lines
from cortex.cli.terminal import one_line, styled, table
from cortex.documents.spelling import counted
from cortex.jsonable import timestamp
from cortex.missions.events import Action, Binding, Event
from cortex.missions.lifecycle import Kind, Status
from cortex.missions.moves import CheckRun, Dispatch, MissionChange, Reconciliation
from cortex.missions.overview import Card
from cortex.missions.proof import Proof, State
from cortex.missions.track_record import Collected, Suggestion
from cortex.missions.views import Board, Job, MissionSummary, SubjectView

_TALLY = ("uses", "successes", "partials", "failures", "calibration_error")
_OUTPUT_LINES = 10
_STATES = {State.MET: "green", State.FAILED: "red", State.UNPROVEN: "yellow"}

_COLOURS = {
    **dict.fromkeys((Status.SIGNED, Status.COMPLETED), "green"),
    **dict.fromkeys((Status.FAILED, Status.REFUSED), "red"),
    **dict.fromkeys((Status.REWORK, Status.PAUSED_ASK, Status.AMENDED), "yellow"),
    **dict.fromkeys((Status.DRAFT, Status.CANCELLED, Status.ARCHIVED), "dim"),
}
_DETAILS = ("assignee", "qaAgent", "qaMethod", "strategy", "dod")


def preflight_lines(result: Mapping[str, Any]) -> Iterator[str]:
    prediction, state, strategy = result["prediction"], result["state"], result["strategy"]
    tally = prediction["strategy_evidence"]
    record = f"{counted(tally['uses'], 'use')}, {counted(tally['failures'], 'failure')}"
    rows = [
        ("chance", f"{prediction['expected_success_probability']} ({_basis(prediction)})"),
        ("risk", str(prediction["risk_score"])),
        ("strategy", f"{strategy['id']}: {strategy['status']} ({record})"),
        *((key, advice) for key in ("avoid", "prefer") for advice in strategy[key]),
        *(
            ("earlier", f"{each['outcome']}: {each['lesson'] or each['goal']}")
            for each in state["relevant_memory"]
        ),
        *(("QA found", finding) for finding in state["qa_findings"]),
        *(
            ("beware" if note["kind"] == "risk" else "lesson", _caution(note))
            for note in state["relevant_notes"]
        ),
        *(
            ("pattern", f"{each['statement']} (confidence {each['confidence']})")
            for each in state["relevant_world_patterns"]
        ),
        *(
            ("prove" if each["required"] else "may prove", f"{each['id']}: {each['description']}")
            for each in result["verification"]["acceptance_evidence"]
        ),
    ]
    yield f"Preflight of {styled(one_line(result['task']['id']), 'bold')}"
    yield from table([(styled(name, "dim"), one_line(text)) for name, text in rows], "  ")
    if result["escalation"]["advisor_required"]:
        yield styled("  Ask an advisor before you start.", "yellow")


def _basis(prediction: Mapping[str, Any]) -> str:
    own, borrowed = prediction["sample_size"], prediction["borrowed_sample_size"]
    basis = f"from {counted(own, 'outcome')}" if own else "no outcome yet"
    return f"{basis}; other strategies have {borrowed:,}" if borrowed else basis


def _caution(note: Mapping[str, Any]) -> str:
    is_stale = note["freshness"] not in (None, "current")
    about = ", ".join([*note["files"], *[note["freshness"]] * is_stale])
    return one_line(note["content"], 300) + (f" ({about})" if about else "")


def feedback_lines(result: Mapping[str, Any]) -> Iterator[str]:
    event, effect = result["event"], result["next_preflight_effect"]
    cause = "" if event["attribution"] == "unknown" else f", attributed to {event['attribution']}"
    yield f"Feedback on {styled(one_line(event['task_id']), 'bold')}: {event['outcome']}{cause}"
    chances = f"{event['expected_success_probability']} → {effect['expected_success_probability']}"
    strategy = effect["strategy"]
    yield f"  {one_line(strategy['id'])}: {strategy['status']}, chance {chances}"
    for pattern in result["state_updates"]["world_patterns"]:
        yield f"  pattern: {one_line(pattern['statement'])} (confidence {pattern['confidence']})"
    for each in result["suggestions"]:
        yield f"  A lesson keeps coming back. See: cortex learn suggest {each['id']}"


def status_lines(status: Mapping[str, Any]) -> Iterator[str]:
    tasks, patterns = status["task_count"], status["world_pattern_count"]
    closed = f"{status['feedback_count']:,} with feedback"
    yield f"{counted(tasks, 'task')}, {closed}, {counted(patterns, 'world pattern')}"
    if status["strategies"]:
        titles = ("STRATEGY", "CHANCE", *(key.replace("_", " ").upper() for key in _TALLY))
        rows = [
            [
                one_line(name),
                *(str(tally[key]) for key in ("expected_success_probability", *_TALLY)),
            ]
            for name, tally in status["strategies"].items()
        ]
        yield ""
        yield from table([[styled(title, "bold") for title in titles], *rows])
    if status["recent_failures"]:
        yield from ("", styled("Newest failures", "bold"))
        yield from table([_failure(event) for event in status["recent_failures"]], "  ")


def suggestion_lines(suggestions: Iterable[Suggestion]) -> Iterator[str]:
    for each in suggestions:
        yield f"{styled(each.id, 'bold')}  {each.path}"
        for recurring in each.lessons:
            met = f"({counted(recurring.attempts, 'attempt')}, at {', '.join(recurring.versions)})"
            yield f"  {styled(f'+ {one_line(recurring.lesson)}', 'green')}  {styled(met, 'dim')}"


def collected_lines(result: Collected) -> Iterator[str]:
    yield from table([(name, counted(n, "outcome")) for name, n in result.outcomes.items()])
    there = f"; {result.known:,} here already" if result.known else ""
    total = counted(sum(result.outcomes.values()), "outcome")
    yield f"Collected {total} from {result.consumer}{there}"
    if not (result.outcomes or result.known):
        yield "It has committed none for a bloc that it installed from this catalogue."


def _failure(event: Mapping[str, Any]) -> list[str]:
    failed = "; ".join(each["summary"] for each in event["evidence"] if not each["passed"])
    cells = (event["at"], event["task_id"], event["attribution"], event["lesson"] or failed)
    return [one_line(cell) for cell in cells]


def change_lines(change: MissionChange) -> Iterator[str]:
    name, event = styled(change.id, "bold"), change.event
    if event is None:
        folder = change.path.rpartition("/")[0]
        documents = sum(step.path.startswith(f"{folder}/") for step in change.plan)
        yield f"Created {name} as DRAFT: {counted(documents, 'document')} in {folder}"
        return
    if event.action is Action.MOVE:
        yield f"{name}  {event.from_} → {_status(event.to)}"
    elif event.action is Action.REPORT:
        yield f"Filed report {event.number} on {name}, which stays {_status(change.status)}"
        if event.binding and (event.binding.files or event.binding.profile):
            yield f"  bound to {binding_text(event.binding)}"
    yield from (f"Waived {task}" for task in event.waived)
    yield from preflight_lines(change.preflight) if change.preflight else ()
    yield from feedback_lines(change.feedback) if change.feedback else ()
    yield from (f"Stored the note {note}" for note in change.notes)


def binding_text(binding: Binding | None) -> str:
    if binding is None:
        return ""
    commit = binding.commit and f"commit {binding.commit[:7]}"
    files = binding.files and counted(len(binding.files), "file")
    return ", ".join(str(each) for each in (commit, files, binding.profile) if each)


def dispatch_lines(done: Dispatch) -> Iterator[str]:
    first = {move.subject: move.from_ for move in reversed(done.moves)}
    last = {move.subject: move.to for move in done.moves}
    yield from table([(styled(n, "bold"), f"{first[n]} → {_status(to)}") for n, to in last.items()])
    yield from (styled(f"Waiting: {cause}.", "yellow") for cause in done.waiting)
    if not done.moves:
        yield f"{done.id} has been dispatched already."


def check_lines(run: CheckRun) -> Iterator[str]:
    if run.event is None:
        yield from (f"Would check {name}: {command}" for name, command in run.commands.items())
        return
    for result in run.event.results:
        verdict = styled("passed", "green") if result.passed else styled(result.ending, "red")
        command = styled(one_line(result.command), "dim")
        yield f"{styled(result.criterion, 'bold')}  {verdict}  {command}"
        if not result.passed:
            yield from (f"  {line}" for line in result.output.splitlines()[-_OUTPUT_LINES:])
    yield f"Filed check {run.event.number} on {styled(run.id, 'bold')}"


def reconciliation_lines(done: Reconciliation) -> Iterator[str]:
    if done.event is None:
        yield f"{done.id} has nothing to reconcile."
    reopened = done.event.reopened if done.event else ()
    yield from (f"Settled: {each.message}" for each in done.settled)
    yield from (f"Reopened {styled(name, 'bold')}" for name in reopened)
    for cause in done.waiting:
        yield styled(f"Waiting: {cause}.", "yellow")
        if done.status is Status.AMENDED:
            yield f"  Submit it with: cortex mission dispatch {done.id} --as ACTOR"


def _proof_state(proof: Proof, view: SubjectView) -> str:
    if proof.state is State.MET and view.renewals:
        return styled("met, before files changed", "yellow")
    return styled(proof.state, _STATES[proof.state])


def proof_text(proof: Proof) -> str:
    """What its state rests on."""
    said = [each.summary for each in proof.evidence]
    if proof.check:
        said.insert(
            0, f"{proof.check} {proof.result.ending if proof.result else 'has not been run'}"
        )
    return "; ".join(said)


def subject_lines(view: SubjectView) -> Iterator[str]:
    yield f"{styled(view.reference, 'bold')}  {view.kind}  {_state(view)}  {view.priority}"
    rows = [("summary", view.summary), *_details(view), ("after", ", ".join(view.dependencies))]
    if view.waiver:
        rows.append(("waiver", f"{view.waiver.actor}: {view.waiver.reason}"))
    rows.append(("changed before QA", ", ".join(view.changed_after_delivery)))
    rows.append(("path", view.path))
    yield from table([(styled(name, "dim"), one_line(text)) for name, text in rows if text], "  ")
    sections: dict[str, Sequence[Sequence[str]]] = {
        "ODMs (work orders)" if view.kind is Kind.CONTRACT else "Tasks": list(
            map(_row, view.children)
        ),
        "Criteria": [
            (each.id, _proof_state(each, view), each.description, proof_text(each))
            for each in view.criteria
        ],
        "Promises": [
            (each.kind, each.name, f"by {each.kept_by}" if each.kept_by else "not accounted for")
            for each in view.promises
        ],
        "Moves": [
            (each.to, " or ".join(each.actors), styled("; ".join(each.blocked_by), "yellow"))
            for each in view.moves
        ],
        "Reports": [
            (
                timestamp(r.time),
                r.actor,
                r.kind,
                r.verdict or "",
                binding_text(r.binding) if r.counts else "(set aside)",
            )
            for r in view.reports
        ],
        "Audit": list(map(_move, view.audit)),
        "PM's interventions": list(map(_move, view.interventions)),
    }
    for title, entries in sections.items():
        if entries:
            yield from ("", styled(title, "bold"))
            yield from table([[one_line(cell) for cell in row] for row in entries], "  ")
    if view.markdown:
        yield from ("", *view.markdown.split("\n"))


def list_lines(missions: Sequence[MissionSummary]) -> Iterable[str]:
    name = _namer(missions)
    rows = [
        (name(m), _state(m), m.priority, f"{m.signed}/{m.tasks}", one_line(m.summary))
        for m in missions
    ]
    titles = [styled(title, "bold") for title in ("ID", "STATUS", "PRIORITY", "SIGNED", "SUMMARY")]
    return table([titles, *rows]) if rows else ()


def board_lines(board: Board) -> Iterator[str]:
    below: dict[tuple[str, str, str | None], list[Card]] = {}
    for card in (*board.odms, *board.tasks):
        below.setdefault((card.project, card.mission, card.parent), []).append(card)
    rows, name = [], _namer(board.missions)
    for mission in board.missions:
        rows.append([styled(name(mission), "bold"), *_row(mission)[1:]])
        for odm in below.get((mission.project, mission.id, mission.id), ()):
            rows.append(_row(odm, "  "))
            rows += [
                _row(task, "    ") for task in below.get((odm.project, odm.mission, odm.id), ())
            ]
    return table(rows)


def job_lines(jobs: Sequence[Job]) -> Iterator[str]:
    rows, name = [], _namer(jobs)
    for job in jobs:
        deeds = ["run its checks"] * job.check + [f"file the {job.report} report"] * bool(
            job.report
        )
        deeds += [f"→ {' or '.join(job.moves)}"] * bool(job.moves)
        rows.append((job.priority, name(job), _state(job), ", ".join(deeds), one_line(job.summary)))
    return table(rows)


def notices(missions: Sequence[MissionSummary]) -> Iterable[str]:
    if not missions:
        return ['There is no mission yet. Make one with "cortex mission create".']
    return finding_lines(problem for mission in missions for problem in mission.problems)


def _namer(cards: Sequence[Card]) -> Callable[[Card], str]:
    """Names a card with its project, where there are several."""
    is_mixed = len({card.project for card in cards}) > 1
    return lambda card: f"{card.reference} ({card.project})" if is_mixed else card.reference


def _status(status: Status) -> str:
    return styled(status, _COLOURS.get(status, "cyan"))


def _state(card: Card) -> str:
    verdict = f" ({card.verdict})" if card.status is Status.VERDICT_READY and card.verdict else ""
    return _status(card.status) + (" (waived)" if card.waived else verdict)


def _row(card: Card, indent: str = "") -> list[str]:
    after = f" (after {', '.join(card.dependencies)})" if card.dependencies else ""
    who = one_line(card.assignee or card.priority)
    return [indent + card.id, _state(card), who, one_line(card.summary) + styled(after, "dim")]


def _move(event: Event) -> tuple[str, ...]:
    return timestamp(event.time), event.actor, f"{event.from_} → {event.to}", event.reason


def _details(view: SubjectView) -> Iterator[tuple[str, str]]:
    casting = {Kind.CONTRACT: "castingMct", Kind.ODM: "castingOdm"}.get(view.kind)
    if casting is not None:
        people = (f"{each['actor']} ({each['role']})" for each in view.fields.get(casting, ()))
        yield "casting", ", ".join(people)
        return
    for key in _DETAILS:
        value = view.fields.get(key, [])
        for number, entry in enumerate(value if isinstance(value, list) else [value], 1):
            yield key if number == 1 else "", entry
