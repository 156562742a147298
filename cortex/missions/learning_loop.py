"""`Workspace.learning`: the learning loop on a workspace's event records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cortex.catalogue.projects import PROJECTS
from cortex.context.context import Context, current_request
from cortex.context.projects import project_ids, project_to_read, project_to_write
from cortex.context.search import search_method
from cortex.documents.forms import Submission
from cortex.layout import portable
from cortex.learning.facts import CordisValidationError, Criterion, Outcome, read_request
from cortex.learning.loop import feedback, preflight
from cortex.learning.records import Origin, Records, load_records
from cortex.learning.views import overview
from cortex.missions.track_record import Collected, Suggestion, collect, suggestions
from cortex.model.terms import is_id
from cortex.notes.linked import cautions
from cortex.notes.store import NoteStore
from cortex.pins.instance import instances_pinning
from cortex.problems import Finding
from cortex.releases.ledger import RELEASES
from cortex.releases.levels import order
from cortex.search.likeness import Likeness
from cortex.sources.remotes import open_remote
from cortex.storage.plan import Write
from cortex.storage.tree import Tree


class Learning:
    """Requests and results are those of `CordisRuntime`, with snake_case keys."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def preflight(
        self, request: Submission, *, project: str | None = None, dry_run: bool = False
    ) -> dict[str, Any]:
        """Open a task, and return the prediction and the advice for it.

        The record goes to `project`, or to the project that the task's `project_id` names.
        """
        values = read_request(request, "learning-preflight")
        if project is not None:
            values["task"].setdefault("project_id", project)
        with self._context.transaction(dry_run) as apply:
            named = values["task"].get("project_id")
            if project is None and named in project_ids(self._context):
                project = named
            project, creation = project_to_write(self._context, project)
            tree = self._context.working_tree(PROJECTS)
            records = load_records(tree)
            write, result = plan_preflight(self._context, tree, records, values, Origin(project))
            self._context.check_new_files((write,))
            apply((*creation, write))
        return result

    def feedback(
        self, request: Submission, *, project: str | None = None, dry_run: bool = False
    ) -> dict[str, Any]:
        """Close a task with its outcome and evidence, in the project that has its preflight.

        With `project`, a task of any other is unknown.
        """
        values = read_request(request, "learning-feedback")
        with self._context.transaction(dry_run) as apply:
            records = load_records(self._context.working_tree(PROJECTS))
            origin = records.origins.get(values["task_id"])
            if origin and project and origin.project != project_to_read(self._context, project):
                message = f'the project "{project}" has no task "{values["task_id"]}"'
                hint = f'Its preflight is in "{origin.project}".'
                raise CordisValidationError(message, hint, "unknown-task", 404)
            if origin and origin.attempt_of and values["task_id"] not in records.ledger.feedback:
                message = f"this is an attempt at {origin.attempt_of}, which gives its own feedback"
                hint = "Sign that task, fail it or send it to rework."
                raise CordisValidationError(message, hint, status=409)
            write, result = plan_feedback(self._context, records, values)
            _, creation = project_to_write(
                self._context, records.origins[values["task_id"]].project
            )
            self._context.check_new_files((write,))
            apply((*creation, write))
        return result

    def status(self, *, project: str | None = None) -> dict[str, Any]:
        """The counts, figures and ten newest failures of one project's records, or of all."""
        wanted = None if project is None else project_to_read(self._context, project)
        return load_records(self._context.working_tree(PROJECTS), wanted).ledger.status()

    def suggest(self, id: str | None = None) -> list[Suggestion]:
        """For one bloc or for all, the edit that would add the lessons that keep coming back."""
        if id is not None:
            self._context.state().catalogue.get(id)
        return _suggestions(self._context, load_records(self._context.working_tree(PROJECTS)), id)

    def collect(
        self, source: str | Path, *, project: str | None = None, dry_run: bool = False
    ) -> Collected:
        """Add a consumer's committed outcomes to the track records of the blocs that it installed.

        `source` is `URL_OR_PATH[#REF]`; a relative path starts from the workspace.
        """
        context = self._context
        with (
            open_remote(str(source), context.root) as remote,
            context.transaction(dry_run) as apply,
        ):
            project, creation = project_to_write(context, project)
            result = collect(context, project, remote)
            context.check_new_files(result.plan)
            apply(plan := (*creation, *result.plan) if result.plan else ())
        return replace(result, plan=plan)


def record_problems(context: Context, project: str | None) -> list[Finding]:
    folder = "" if project is None else f"{PROJECTS}/{project}/"
    problems = overview(context.working_tree(PROJECTS)).problems
    return [problem for problem in problems if problem.path.startswith(folder)]


def plan_preflight(
    context: Context,
    tree: Tree,
    records: Records,
    request: Mapping[str, Any],
    origin: Origin,
    findings: Sequence[str] = (),
) -> tuple[Write, dict[str, Any]]:
    """`findings` are those of the last review of the same task."""
    about = dict(request["task"])
    if "id" in about:
        records.require_sound(about["id"])
    if "strategy_id" in about:
        about["strategy_id"] = _versioned(context, tree, origin.project, about["strategy_id"])
    notes, likeness = NoteStore(context, origin.project), _likeness(context)
    task, result = preflight(
        records.ledger,
        {**request, "task": about},
        context.clock(),
        likeness,
        notes.retired_lessons(),
    )
    state = result["state"]
    told = " ".join(each["lesson"] or "" for each in state["relevant_memory"])
    state["qa_findings"] = [text for text in dict.fromkeys(findings) if text not in told]
    # The notes stay out of the record, since a note can be deleted and a record cannot.
    advice = {key: result[key] for key in ("state", "prediction", "strategy", "escalation")}
    write = records.opened(task, origin, current_request().to_json(), advice)
    state["relevant_notes"] = cautions(notes, task.goal, task.files, likeness)
    return write, result


def plan_feedback(
    context: Context,
    records: Records,
    request: Mapping[str, Any],
    criteria: Sequence[Criterion] | None = None,
) -> tuple[Write, dict[str, Any]]:
    records.require_sound(request["task_id"])
    event, result = feedback(records.ledger, request, context.clock(), criteria, _likeness(context))
    bloc = records.ledger.tasks[event.task_id].strategy_id.partition("@")[0]
    is_setback = event.lesson and event.outcome is not Outcome.SUCCESS
    result["suggestions"] = [
        {"id": each.id, "lessons": [recurring.lesson for recurring in each.lessons]}
        for each in (_suggestions(context, records, bloc) if is_setback else ())
    ]
    return records.closed(event, current_request().to_json()), result


def _likeness(context: Context) -> Likeness:
    return Likeness(lambda: search_method(context).embedder)


def _suggestions(context: Context, records: Records, only: str | None) -> list[Suggestion]:
    stores = (NoteStore(context, project) for project in project_ids(context))
    retired = {each for store in stores for each in store.retired_lessons()}
    return suggestions(context, records, _likeness(context), retired, only)


def _versioned(context: Context, tree: Tree, project: str, strategy: str) -> str:
    """`id@version` for a bloc: the version that the project has installed, or else the latest."""
    if not is_id(strategy):
        return strategy
    instances = (i for i in instances_pinning(tree, strategy) if i.project == project)
    releases = [each for i in instances for each in i.records if each.id == strategy]
    folders = (context.root / RELEASES / name for name in (strategy, portable(strategy)))
    if not releases and any(folder.is_dir() for folder in folders):
        releases = list(filter(None, [context.state().history.current(strategy)]))
    versions = [each.version for each in releases if str(each.type).startswith("bloc/")]
    return f"{strategy}@{max(versions, key=order)}" if versions else strategy
