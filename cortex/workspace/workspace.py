"""The public operations. Each reads the files afresh, and raises `Refusal` if it cannot go on.

A side is a branch, tag, commit or snapshot; an exported file or a folder; or `URL[#REF]`.
"""

import builtins
import os
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.context.context import Clock, Context, find_root, system_clock
from cortex.problems import Refusal
from cortex.storage import journal

if TYPE_CHECKING:
    import builtins

    from cortex.audit.report import Audit
    from cortex.authoring.approve import NewApproval
    from cortex.authoring.git_hook import GitHook
    from cortex.authoring.init import Adoption, NewAtom
    from cortex.authoring.move import Relocation
    from cortex.authoring.propose import Proposal
    from cortex.authoring.release import NotedChange, Yanked
    from cortex.catalogue.graph import Graph
    from cortex.codes import Explanation
    from cortex.context.governance import Governance
    from cortex.context.projects import Projects
    from cortex.context.search import AtomHit, SearchMethod
    from cortex.context.views import AtomSummary, AtomView
    from cortex.divergence.operations import Snapshots
    from cortex.divergence.promotion import Promotion
    from cortex.divergence.score import Divergence
    from cortex.divergence.signals import Signals
    from cortex.install.delivery import Delivery
    from cortex.install.drift import ProjectDrift
    from cortex.install.installer import Arrival, Installation
    from cortex.install.marketplace import Export
    from cortex.install.scope import Scope
    from cortex.install.setup import HostSetup
    from cortex.install.update import Update
    from cortex.memory.views import NoteView
    from cortex.missions.learning_loop import Learning
    from cortex.missions.service import Missions
    from cortex.notes.collections import Knowledge, Memory
    from cortex.notes.sessions import Sessions
    from cortex.powers.entries import Powers
    from cortex.versions.bump import Bump
    from cortex.versions.change import Diff
    from cortex.workspace.changelog import LogEntry
    from cortex.workspace.status import Attention
    from cortex.workspace.validation import Validation


class Workspace:
    """A folder of instruction files, with the records that Cortex keeps beside them."""

    def __init__(self, context: Context) -> None:
        """Use `Workspace.open`."""
        self._context = context

    @classmethod
    def open(
        cls, path: str | os.PathLike[str] = ".", *, clock: Clock = system_clock
    ) -> "Workspace":
        """The workspace that holds `path`, or `path` itself if no folder above has a cortex.yml."""
        root = find_root(Path(path).resolve())
        journal.recover(root)
        return cls(Context(root, clock))

    @property
    def root(self) -> Path:
        return self._context.root

    def init(
        self,
        *,
        starter: bool = False,
        ci: str | None = None,
        cortex_url: str | None = None,
        owner: str | None = None,
        dry_run: bool = False,
    ) -> "Adoption":
        """Write `cortex.yml`, and say what there is to adopt. No file is replaced.

        `ci` is `github` or `gitlab`, whose jobs install Cortex from the git URL `cortex_url`. It
        also makes `owner` the code owner of approvals, settings and governance.
        """
        from cortex.authoring import init

        return init.initialise(self._context, starter, dry_run, ci, cortex_url, owner)

    def new(self, type: str, id: str, *, dry_run: bool = False) -> "NewAtom":
        """Write a commented file. `type` is an atom type, or a bloc type such as `tool`."""
        from cortex.authoring import init

        return init.new_atom(self._context, type, id, dry_run)

    def setup(
        self, host: str, *, gate: bool = False, undo: bool = False, dry_run: bool = False
    ) -> "HostSetup":
        """Give a host the MCP server and the hook, keeping all that its files already hold."""
        from cortex.install.setup import set_up

        return set_up(self._context, host, gate, undo, dry_run)

    @property
    def projects(self) -> "Projects":
        from cortex.context.projects import Projects

        return Projects(self._context)

    def status(self, *, offline: bool = False) -> "Attention":
        """Problems, unreleased changes, drift, open work, stale notes and recent failures."""
        from cortex.workspace.status import attention

        return attention(self._context, offline)

    def list(
        self,
        *,
        type: str | None = None,
        famille: str | None = None,
        tag: str | Sequence[str] = (),
        status: str | None = None,
        profile: str | None = None,
        installed: bool = False,
    ) -> "builtins.list[AtomSummary]":
        """The atoms that pass every filter, by id. `profile` keeps those that it uses.

        A catalogue that has releases lists what it has `installed` only if that is asked for.
        """
        from cortex.context import views

        state = self._context.listed_state()
        tags = [tag] if isinstance(tag, str) else tag
        atoms = views.select(state, type, famille, tags, status, profile, installed)
        return [views.summarise(state, atom) for atom in atoms]

    def show(self, reference: str) -> "AtomView":
        """An atom as it is now (`ID`), or as it was released (`ID@VERSION`)."""
        from cortex.context import views

        state = self._context.state()
        atom, release = views.resolve(state, reference)
        return views.view(state, atom, self._context.clock(), release)

    def hash(self, *references: str) -> dict[str, str]:
        """The content hash of each of these atoms, or of all."""
        from cortex.context import views

        state = self._context.state() if references else self._context.listed_state()
        wanted = references or sorted(state.catalogue.atoms)
        return {reference: views.resolve(state, reference)[0].hash for reference in wanted}

    def graph(self, id: str | None = None) -> "Graph":
        """The whole graph, or one atom with all that it uses and all that uses it."""
        from cortex.catalogue.graph import build_graph

        return build_graph(self._context.listed_state().catalogue, id)

    def log(
        self,
        id: str | None = None,
        *,
        since: str | date | None = None,
        all: bool = False,
        scope: str | None = None,
        project: str | None = None,
    ) -> "builtins.list[LogEntry]":
        """The changelog, newest first.

        Unless `since` or `all` is given, it goes back 365 days in the scopes `catalogue` and
        `memory`, and 90 in `workspace`, which has installs and missions.
        """
        from cortex.workspace import changelog

        return changelog.changelog(self._context, id, since, all, scope, project)

    @staticmethod
    def explain(code: str) -> "Explanation":
        """What a finding's code, a refusal's code or a change rule means."""
        from cortex import codes

        return codes.explain(code)

    def validate(
        self,
        *paths: str | Path,
        staged: bool = False,
        since: str | None = None,
        fix: bool = False,
        dry_run: bool = False,
    ) -> "Validation":
        """Check the whole catalogue, and report on these paths, or on all.

        `staged` reads git's index. `since` leaves out the problems that a commit had, and adds
        those of the change itself. `fix` first repairs what has one safe repair.
        """
        module = "cortex.workspace.validation"
        state = None if staged or fix else self._context.state(module)
        index = self._context.index(module) if staged and not fix else None
        from cortex.workspace import validation

        if state:
            return validation.validate_state(self._context, state, paths, since)
        if index:
            return validation.validate_staged(self._context, index, paths, since)
        if staged:
            message = "repairs are made to the files on disk, not to the index"
            raise Refusal("invalid-value", 422, message, "Fix the files, then stage them.")
        return validation.fix(self._context, paths, since, dry_run)

    def install_hook(self, *, dry_run: bool = False) -> "GitHook":
        """Have git check each commit. Another hook is never overwritten."""
        from cortex.authoring import git_hook

        return git_hook.install(self._context, dry_run)

    def uninstall_hook(self, *, dry_run: bool = False) -> "GitHook":
        """Remove the hook that `install_hook` wrote."""
        from cortex.authoring import git_hook

        return git_hook.uninstall(self._context, dry_run)

    def diff(self, old: str | None = None, new: str | None = None) -> "Diff":
        """The working tree against the last releases or `old`; or two commits (`A...B` too)."""
        is_of_releases = old is None and new is None
        state = self._context.state("cortex.review.diff") if is_of_releases else None
        self._context.list_head("cortex.review.diff")
        from cortex.review import diff

        if state:
            return diff.since_releases(self._context, state)
        return diff.diff(self._context, old, new)

    def approve(
        self, *ids: str, message: str, base: str | None = None, dry_run: bool = False
    ) -> "NewApproval":
        """Record that what the branch gains over `base`, in these atoms or in all, is meant."""
        from cortex.authoring.approve import approve

        return approve(self._context, ids, message, base, dry_run)

    def powers(self, *ids: str) -> "Powers":
        """What these atoms, or all the agents of the workspace, may do today."""
        from cortex.review.powers import powers_today

        return powers_today(self._context.state(), ids)

    def bump(
        self, *ids: str, level: str | None = None, base: str | None = None, dry_run: bool = False
    ) -> "Bump":
        """Release what differs from its last release: these atoms with what they use, or all."""
        from cortex.authoring.release import bump

        return bump(self._context, ids, level, base, dry_run)

    def change(
        self, id: str, *, level: str | None = None, message: str = "", dry_run: bool = False
    ) -> "NotedChange":
        """Write a change file, which raises the level of the atom's next release or explains it."""
        from cortex.authoring import release
        from cortex.authoring.release import parse_level

        asked = None if level is None else parse_level(level)
        return release.note_change(self._context, id, asked, message, dry_run)

    def yank(self, reference: str, *, reason: str = "", dry_run: bool = False) -> "Yanked":
        """Record that the release `ID@VERSION` is withdrawn."""
        from cortex.authoring import release

        return release.yank(self._context, reference, reason, dry_run)

    def mv(self, id: str, path: str | Path, *, dry_run: bool = False) -> "Relocation":
        """Record that a released atom is at `path`, and move it there if it is not yet."""
        from cortex.authoring import move

        return move.relocate(self._context, id, path, dry_run)

    def install(
        self,
        *references: str,
        target: str | Sequence[str] | None = None,
        source: str | Path | None = None,
        all: bool = False,
        adopt: bool = False,
        name: str | None = None,
        into: str | Path | None = None,
        user: bool = False,
        project: str | None = None,
        allow_loss: bool = False,
        allow_commands: bool = False,
        confirm: "Callable[[Arrival], bool] | None" = None,
        discard_edits: bool = False,
        dry_run: bool = False,
    ) -> "Installation":
        """Pin each `ID[@VERSION]`, or `all`, and write its files for each target.

        With neither, list what `source` has on offer; with no source either, restore every pin.
        `confirm` is shown what arrives before anything is written, and may allow its commands.
        An atom that is refused is `left_out`, unless none is left: that raises its refusal.
        With `adopt`, pin the copies of `source`'s releases that are here, edits and all.
        """
        from cortex.install import installer

        scope, where = self._scope(user, project), None if source is None else str(source)
        if adopt:
            from cortex.audit import adoption

            hosts = _names(target)
            return adoption.adopt(scope, references, hosts, where, project, allow_loss, dry_run)
        if not (references or all) and where is None:
            return installer.restore(scope, project, discard_edits, dry_run)
        if not (references or all) and where is not None:
            return installer.offer(scope, where)
        wish = installer.Wish(
            references, all, _names(target), name, into, allow_loss, allow_commands, confirm
        )
        return installer.install(scope, wish, where, project, discard_edits, dry_run)

    def uninstall(
        self,
        *ids: str,
        target: str | Sequence[str] | None = None,
        user: bool = False,
        project: str | None = None,
        discard_edits: bool = False,
        dry_run: bool = False,
    ) -> "Installation":
        """Remove these pins, with each unedited file that they wrote and no other pin uses."""
        from cortex.install import installer

        scope = self._scope(user, project)
        return installer.uninstall(scope, ids, _names(target), project, discard_edits, dry_run)

    def drift(
        self, *ids: str, project: str | None = None, offline: bool = False, user: bool = False
    ) -> "ProjectDrift":
        """How these pins, or all, differ from their sources and from the files on disk."""
        from cortex.install import update

        return update.drift(self._scope(user, project), ids, project, offline)

    def audit(
        self,
        *sources: str | bytes | os.PathLike[str],
        atom: str | Sequence[str] = (),
        power: str | Sequence[str] = (),
        jobs: int = 8,
        timeout: float = 120,
        start: str | os.PathLike[str] | None = None,
        progress: Callable[[str, int, int], None] = lambda *_: None,
    ) -> "Audit":
        """The atoms of other repositories, each with its powers and the release it comes from.

        A source is a git URL, `OWNER/REPO` or a folder; or a list of those, as a file or as bytes.
        A relative path is taken from `start`, or else from the workspace. `timeout` is in seconds,
        for each repository.
        """
        from cortex.audit.fleet import audit

        named = [each if isinstance(each, bytes) else os.fspath(each) for each in sources]
        ids, kinds, base = _names(atom), _names(power), Path(start or self.root)
        return audit(self._context, named, base, ids, kinds, jobs, timeout, progress)

    def update(
        self,
        *ids: str,
        target: str | Sequence[str] | None = None,
        user: bool = False,
        project: str | None = None,
        major: bool = False,
        allow_loss: bool = False,
        discard_edits: bool = False,
        dry_run: bool = False,
    ) -> "Update":
        """Move these pins, or all, to newer content, and merge local edits.

        What gains a power or is unread is held back, unless `major` is given.
        """
        from cortex.install import update

        return update.update(
            self._scope(user, project),
            ids,
            _names(target),
            project,
            major=major,
            allow_loss=allow_loss,
            discard_edits=discard_edits,
            dry_run=dry_run,
        )

    def _scope(self, user: bool, project: str | None) -> "Scope":
        from cortex.install.scope import Scope

        return Scope.of(self._context, user, project)

    def show_as(self, reference: str, host: str, *, project: str | None = None) -> "Delivery":
        """Exactly what an agent on this host receives for `ID[@VERSION]`. Nothing is written."""
        from cortex.context.projects import project_to_read
        from cortex.install.delivery import deliver

        named = None if project is None else project_to_read(self._context, project)
        return deliver(self._context.state(), reference, host, named)

    def export_marketplace(
        self,
        folder: str | Path,
        *,
        name: str | None = None,
        owner: str | None = None,
        allow_loss: bool = False,
        dry_run: bool = False,
    ) -> "Export":
        """Write the latest releases as a Claude plugin marketplace."""
        from cortex.install import marketplace

        return marketplace.export_marketplace(
            self._context, folder, name, owner, allow_loss, dry_run
        )

    @property
    def memory(self) -> "Memory":
        from cortex.notes.collections import Memory

        return Memory(self._context)

    @property
    def knowledge(self) -> "Knowledge":
        from cortex.notes.collections import Knowledge

        return Knowledge(self._context)

    @property
    def sessions(self) -> "Sessions":
        from cortex.notes.sessions import Sessions

        return Sessions(self._context)

    def file_notes(
        self, *paths: str | Path, project: str | None = None
    ) -> "dict[str, builtins.list[NoteView]]":
        """For each path, three notes on it or on a folder above: risks first, then the nearest."""
        from cortex.notes.recall import file_notes
        from cortex.notes.store import NoteStore

        return file_notes(NoteStore(self._context, project), paths)

    def search(self, query: str, limit: int = 5) -> "builtins.list[AtomHit]":
        """The atoms that best suit a description of a task."""
        from cortex.context.search import search_atoms

        return search_atoms(self._context, query, limit)

    def search_method(self, *, wait: bool = True) -> "SearchMethod":
        """Whether searches have the model, which this loads; and if they do not, why.

        No search waits for the model's download. This does, unless `wait` is false.
        """
        from cortex.context.search import search_method

        return search_method(self._context, wait=wait)

    @property
    def governance(self) -> "Governance":
        """Lists the rules in force, and judges an event by them."""
        from cortex.context.governance import Governance

        return Governance(self._context)

    @property
    def missions(self) -> "Missions":
        """Contracts, ODMs and tasks: their moves, reports, checks and views."""
        from cortex.missions.service import Missions

        return Missions(self._context)

    @property
    def learning(self) -> "Learning":
        """The learning loop on this workspace's records, and its blocs' track records."""
        from cortex.missions.learning_loop import Learning

        return Learning(self._context)

    @property
    def snapshots(self) -> "Snapshots":
        from cortex.divergence.operations import Snapshots

        return Snapshots(self._context)

    def diverge(self, a: str | Path, b: str | Path | None = None) -> "Divergence":
        """How far apart two sides are, and in what. `b` is the working tree unless it is given."""
        from cortex.divergence import operations

        return operations.diverge(self._context, a, b)

    def pollinate(
        self, a: str | Path, b: str | Path | None = None, *, all: bool = False, meaning: bool = True
    ) -> "Signals":
        """What two sides made independently. Without `meaning`, only copies are looked for."""
        from cortex.divergence import operations

        return operations.pollinate(self._context, a, b, all, meaning)

    def similar(
        self, id: str | None = None, *, all: bool = False, meaning: bool = True
    ) -> "Signals":
        """The atoms of this catalogue that are like one another, or like this one."""
        from cortex.divergence import operations

        return operations.similar(self._context, id, all, meaning)

    def promote(
        self, id: str, source: str | Path, *, theirs: bool = False, dry_run: bool = False
    ) -> "Promotion":
        """Bring an atom and what it needs from a side. `theirs` replaces ours, with no merge."""
        from cortex.divergence import operations

        return operations.promote(self._context, id, source, theirs, dry_run)

    def propose(
        self,
        id: str,
        text: str,
        *,
        old: str | None = None,
        file: str | None = None,
        content_hash: str | None = None,
        dry_run: bool = False,
    ) -> "Proposal":
        """Put `text` in place of the passage `old`, or of the whole file, in the working tree.

        The file is the atom's own, or its Markdown side `file`. Rules, settings and hooks are
        refused, as is an edit that brings an error, or one to an atom whose hash has changed.
        """
        from cortex.authoring.propose import propose

        return propose(self._context, id, text, old, file, content_hash, dry_run)


def _names(target: str | Sequence[str] | None) -> Sequence[str]:
    return [target] if isinstance(target, str) else target or ()
