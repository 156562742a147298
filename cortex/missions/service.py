"""`Workspace.missions`: creating one, moving its parts, and seeing where they stand."""

import builtins
import math
from collections.abc import Collection
from functools import cache

from cortex.catalogue.projects import PROJECTS, ProjectStatus, read_projects
from cortex.context.context import Context
from cortex.context.enforcement import rules_in_force
from cortex.context.projects import project_to_read, project_to_write
from cortex.documents.forms import Submission, read_form, refusal_of
from cortex.governance.judge import judge
from cortex.governance.rulebook import Rule
from cortex.missions import moves, views
from cortex.missions.checks import TIME_LIMIT, run_check
from cortex.missions.documents import Subject, paper_bytes, read_terms, split_mission
from cortex.missions.lifecycle import Place, Status
from cortex.missions.mission import Mission, find_subject, load_mission
from cortex.missions.moves import CheckRun, Dispatch, MissionChange, Reconciliation
from cortex.missions.overview import outlines
from cortex.problems import Refusal
from cortex.storage.plan import Write
from cortex.storage.tree import MemoryTree, Tree


class Missions:
    """A `reference` is the id of a contract, an ODM or a task, or `MISSION/ID`.

    A `mission` or a `report` is a mapping, the path of a file, or a file's bytes.
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    def create(
        self, mission: Submission, *, project: str | None = None, dry_run: bool = False
    ) -> MissionChange:
        """Write one document for the contract, each ODM and each task. All start as DRAFT."""
        subjects = split_mission(read_form(mission, "mission"))
        if faults := read_terms(subjects)[1]:
            raise refusal_of(faults)
        with self._context.transaction(dry_run) as apply:
            project, creation = project_to_write(self._context, project)
            place, tree = Place(project, subjects[0].id), self._context.working_tree(PROJECTS)
            if tree.under(place.documents) or tree.under(place.events):
                message = f'the mission "{place.mission}" exists'
                hint = f"Choose another id, or edit its documents in {place.documents}."
                raise Refusal("duplicate-id", 409, message, hint)
            warnings = moves.named_atom_warnings(self._context, project, subjects)
            files = {place.document(s.kind, s.id): paper_bytes(s.paper) for s in subjects}
            written = load_mission(MemoryTree(files), place)
            if written.problems:
                raise refusal_of(written.problems)
            plan = tuple(Write(path, data) for path, data in files.items())
            self._context.check_new_files(plan)
            apply(creation + plan)
        return MissionChange.of(
            written, written.subjects[written.id], creation + plan, problems=warnings
        )

    def move(
        self,
        reference: str,
        to: str,
        *,
        actor: str,
        reason: str = "",
        project: str | None = None,
        dry_run: bool = False,
    ) -> MissionChange:
        """Starting a task returns its `preflight`, and ending an attempt its `feedback`.

        Completing with a `reason` waives failed tasks, and promises that nothing accounts for.
        """
        with moves.acting(self._context, reference, actor, reason, project, dry_run) as act:
            return act.move(to)

    def dispatch(
        self, reference: str, *, actor: str, project: str | None = None, dry_run: bool = False
    ) -> Dispatch:
        """Make every move of the leader's that leads up to the work, as far as the guards allow.

        A draft is submitted, and goes no further until the PM has validated it.
        """
        with moves.acting(self._context, reference, actor, "", project, dry_run) as act:
            return act.dispatch()

    def report(
        self,
        reference: str,
        report: Submission,
        *,
        actor: str,
        project: str | None = None,
        dry_run: bool = False,
    ) -> MissionChange:
        """File the assignee's report, QA's review or the leader's closing one. Nothing moves."""
        form = read_form(report, "report")
        with moves.acting(self._context, reference, actor, "", project, dry_run) as act:
            return act.report(form)

    def check(
        self,
        reference: str,
        *,
        actor: str = "cortex",
        timeout: float = TIME_LIMIT,
        project: str | None = None,
        dry_run: bool = False,
    ) -> CheckRun:
        """Run the commands of a task's criteria, each for up to `timeout` seconds, and file them.

        They are the repository's own code. No server and no hook calls this.
        """
        if not 0 < timeout < math.inf or not actor.strip():
            message = f"the timeout cannot be {timeout}" if actor.strip() else "the actor is blank"
            raise Refusal("invalid-value", 422, message, "Correct it, or leave it out.")
        # They may take minutes, so the lock is not held while they run.
        with moves.acting(self._context, reference, actor, "", project, dry_run) as act:
            due = act.due_checks()
        commands = () if dry_run else due.commands.items()
        results = [run_check(self._context.root, *each, timeout) for each in commands]
        with moves.acting(self._context, reference, actor, "", project, dry_run) as act:
            return act.check(due, results)

    def reconcile(
        self,
        mission: str,
        *,
        actor: str,
        keep: Collection[str] = (),
        reason: str = "",
        project: str | None = None,
        dry_run: bool = False,
    ) -> Reconciliation:
        """Settle what merged branches disagree on, with one more record.

        Work whose signature no longer holds is reopened, unless it is a task named in `keep`.
        """
        with moves.acting(self._context, mission, actor, reason, project, dry_run) as act:
            return act.reconcile([keep] if isinstance(keep, str) else keep)

    def waive(
        self,
        reference: str,
        *,
        actor: str,
        reason: str,
        project: str | None = None,
        dry_run: bool = False,
    ) -> MissionChange:
        """Go on without a failed task: the tasks that it feeds may start, and its ODM complete."""
        with moves.acting(self._context, reference, actor, reason, project, dry_run) as act:
            return act.waive()

    def show(self, reference: str, *, project: str | None = None) -> views.SubjectView:
        tree = self._context.working_tree(PROJECTS)
        return views.subject_view(tree, *self._find(tree, reference, project))

    def summary(self, reference: str, *, project: str | None = None) -> views.FinalReport:
        """The whole of the mission that holds this subject, with its proof."""
        tree = self._context.working_tree(PROJECTS)
        return views.final_report(tree, self._find(tree, reference, project)[0])

    def list(self, *, project: str | None = None) -> builtins.list[views.MissionSummary]:
        """The missions of one project, or of all."""
        return builtins.list(self.board(project=project).missions)

    def board(self, *, mission: str | None = None, project: str | None = None) -> views.Board:
        """Every contract, ODM and task with its status: of one mission, one project, or all."""
        if mission is None:
            return views.board(self._context.working_tree(PROJECTS), self._named(project))
        tree = self._context.working_tree(PROJECTS)
        return views.board_of([self._find(tree, mission, project)[0]])

    def next(self, actor: str, *, project: str | None = None) -> builtins.list[views.Job]:
        """What this actor can do now, in one project or in all, P0 first."""
        actor, named = moves.actor_name(actor), self._named(project)
        tree = self._context.working_tree(PROJECTS)
        projects = read_projects(tree)[0].values()
        idle = {each.id for each in projects if each.status is not ProjectStatus.ACTIVE}

        @cache
        def rules(project: str) -> builtins.list[Rule]:
            return rules_in_force(self._context.root, project)

        def is_allowed(mission: Mission, subject: Subject, to: Status) -> bool:
            variables = views.move_variables(mission, subject, to, actor)
            return not any(judge(rules(mission.place.project), "mission.move", variables))

        places = (each.place for each in outlines(tree) if each.open)
        active = (p for p in places if p.project not in idle and named in (None, p.project))
        missions = (load_mission(tree, place, self._context.repository) for place in active)
        return views.next_jobs(missions, actor, is_allowed)

    def _find(self, tree: Tree, reference: str, project: str | None) -> tuple[Mission, Subject]:
        named = project_to_read(self._context, project)
        return find_subject(tree, named, reference, self._context.repository)

    def _named(self, project: str | None) -> str | None:
        return None if project is None else project_to_read(self._context, project)
