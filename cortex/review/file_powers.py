"""Judges each changed file that a host loads or runs, whether or not it is an atom's."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import permutations

from cortex.catalogue.catalogue import Outline
from cortex.documents.marked_blocks import BEGIN, with_block
from cortex.documents.text import decode
from cortex.hosts.files import INSTRUCTION_FILES, is_in_host_folder, is_run_unasked
from cortex.hosts.registry import DIALECTS
from cortex.model.source import Candidate, shown_text
from cortex.pins.instance import load_instances
from cortex.powers.entries import PowerDiff
from cortex.powers.power import Kind
from cortex.powers.scripts.languages import language_of
from cortex.powers.settings import Format, SettingsFile
from cortex.problems import Unreadable
from cortex.releases.ledger import RECORD_FOLDERS
from cortex.releases.levels import Level, highest
from cortex.review.places import changes_reach
from cortex.review.report import Report
from cortex.review.survey import Survey
from cortex.storage.tree import Mode
from cortex.versions.change import Change, FileChange, sides
from cortex.versions.script_rules import script_diff
from cortex.versions.state import State
from cortex.versions.text_rules import body_reasons

_PROSE = (".md", ".mdc", ".mdx", ".txt", ".rst", "rules")
_UNREAD = Level.MINOR, "it is not understood"
_INERT = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".gitignore", ".gitkeep", "LICENSE")


class FileReview:
    def __init__(self, found: PowerDiff, old: State, new: State, installed: frozenset[str]) -> None:
        """The `installed` instructions are judged as the pins that wrote them."""
        self._found, self._installed = found, installed
        self._old, self._new = Survey(old), Survey(new)
        self._levels: Mapping[str, Level] = {}
        self._linked: Mapping[str, str] = {}
        self.files: list[FileChange] = []
        self.judged: set[str] = set()
        """The paths of which all has been said that there is to say about powers."""

    def judge(self, paths: list[str], changes: Sequence[Change]) -> None:
        """A file is listed unless its atom's change says as much."""
        levels = self._levels = {change.id: change.level for change in changes}
        atoms = filter(None, (atom for change in changes for atom in sides(change)))
        self._linked = {a.source.side_path(f): a.id for a in atoms for f in a.source.linked or ()}
        moved = self._moved(paths)
        for path in dict.fromkeys(self._with_links([path for path in paths if path not in moved])):
            is_pinned = path in self._installed and not (
                self._settings_file(path) or self._is_program(path)
            )
            if (
                is_pinned
                or path.startswith(RECORD_FOLDERS)
                or self._new.state.settings.excludes(path)
            ):
                continue
            marks = len(self._found.gained), len(self._found.unread)
            try:
                verdict = self._judge(path)
            except Unreadable as fault:
                self._unread(path, fault.message, fault.line)
                verdict = _UNREAD
            if verdict:
                level, message = verdict
                if len(self._found.gained) > marks[0]:
                    level, message = Level.MAJOR, "it gains a power"
                elif len(self._found.unread) > marks[1]:
                    level, message = _UNREAD
                told = levels.get(self._owners.get(path, ""))
                if told is None or (level is Level.MAJOR and told is not level):
                    self.files.append(FileChange(path, level, message, self._texts(path)))

    @cached_property
    def _owners(self) -> Mapping[str, str]:
        outlines = self._new.state.catalogue.outlines.values()
        owners = {**self._linked, **{path: each.id for each in outlines for path in each.paths}}
        if gone := self._old.tree.entries.keys() - self._new.tree.entries.keys():
            outlines = self._old.state.catalogue.outlines.values()
            owners |= {path: each.id for each in outlines for path in each.paths if path in gone}
        return owners

    def _moved(self, paths: list[str]) -> set[str]:
        """Both places of each file that has only moved, with the atom that holds it."""
        sides = []
        for tree, other in permutations((self._old.tree, self._new.tree)):
            alone = [path for path in paths if path not in other.entries and path in self._owners]
            blobs = tree.blob_ids(alone).items()
            sides.append({(self._owners[p], p.rpartition("/")[2], blob): p for p, blob in blobs})
        gone, come = sides
        pairs = [(gone[key], come[key]) for key in gone.keys() & come.keys()]
        return {path for pair in pairs if not self._takes_effect(*pair) for path in pair}

    def _takes_effect(self, was: str, now: str) -> bool:
        is_settings = self._settings_file(was) or self._settings_file(now)
        return bool(is_settings) and changes_reach(self._old.tree, was, self._new.tree, now)

    def _with_links(self, paths: list[str]) -> Iterator[str]:
        """A file changes with the one that it is a symlink to."""
        tree, changed = self._new.tree, set(paths)
        yield from paths
        yield from (link for link in sorted(tree.links - changed) if tree.follow(link) in changed)
        before, after = self._old.aliases, self._new.aliases
        for path in sorted((before.keys() | after.keys()) - changed):
            is_same = before.get(path) == after.get(path)
            if is_same and (after[path] not in changed or self._settings_file(after[path])):
                continue
            if self._settings_file(path) or is_run_unasked(path):
                yield path

    def _report(self, path: str, host: str | None = None) -> Report:
        return Report(self._found, path, self._owners.get(path), host or path, host is None)

    def _unread(self, path: str, reason: str, line: int = 1) -> None:
        """Nothing less than the whole file is known to be what was approved."""
        tree = self._new.tree
        paths = [each for each in (path, tree.follow(path) or "") if each in tree.entries]
        self._report(path).unread(reason, str(list(tree.blob_ids(paths).values())), line)

    def _judge(self, path: str) -> tuple[Level, str] | None:
        name = path.rpartition("/")[2]
        if file := self._settings_file(path):
            return self._settings(path, file)
        faults = self._new.state.catalogue.errors_by_path.get(path)
        if faults and path in self._new.state.catalogue.unread.values():
            self._unread(path, faults[0].message, faults[0].line)
            return None
        is_loaded = name in INSTRUCTION_FILES or is_in_host_folder(path)
        is_held = path in self._owners
        if is_held and self._owners[path] not in self._levels and self._is_a_side_link(path):
            # Its atom's last release does not say what the link led to.
            is_held, is_loaded = False, True
        # A text beside a hook may be the list that it goes by.
        is_a_list = is_loaded and "/hooks/" in path and name.endswith(".txt")
        if path.endswith(_PROSE) and not (is_a_list or self._is_run(path)):
            if name in INSTRUCTION_FILES or path in self._new.imported:
                self._outside_imports(path)
            if name in INSTRUCTION_FILES and BEGIN.encode() in (self._new.data(path) or b""):
                # An atom's text leaves out the marked blocks, and anyone can type a marker.
                return self._prose(path) if self._has_unpinned_change(path) else None
            if self._is_a_stray_agent(path, is_loaded):
                self._unread(path, "a host may load it as an agent, and it is no atom")
            elif is_held:
                return None
            is_read = is_loaded or path in self._new.imported or path in self._old.imported
            return self._prose(path) if is_read else None
        if self._is_a_folders_link(path):
            return (Level.MINOR, "a link to a folder changed") if is_loaded else None
        if self._is_program(path) and (verdict := self._program(path, is_loaded and not is_held)):
            return verdict
        if is_held:
            return None
        if (
            path in self._new.imported
            or path in self._owners
            or (is_loaded and path.endswith(_INERT))
        ):
            return self._prose(path)
        if is_loaded:
            self._unread(path, "it is in a host's folder, and Cortex does not know it")
            return _UNREAD
        return None

    def _outside_imports(self, path: str) -> None:
        known = self._old.outside_imports(path)
        for name, line in self._new.outside_imports(path).items():
            if name not in known:
                words = "{0} now gives the agent {1}, from outside the repository."
                self._report(path).gain(Kind.DIRECTORY, name, words, name, line)

    def _atom_at(self, path: str) -> Outline | None:
        side = self._new if path in self._new.tree.entries else self._old
        outline = side.state.catalogue.outlines.get(self._owners.get(path, ""))
        return outline if outline and outline.path == path else None

    def _settings_file(self, path: str) -> SettingsFile | None:
        """None for an agent or a command that is an atom: its dialect reads it."""
        file = self._new.settings_file(path)
        if file is None and path not in self._new.tree.entries:
            file = self._old.settings_file(path)
        atom = self._atom_at(path) if file else None
        return None if atom and DIALECTS[atom.dialect].form else file

    def _is_a_stray_agent(self, path: str, is_loaded: bool) -> bool:
        owner = self._new.state.catalogue.outlines.get(self._owners.get(path, ""))
        is_a_plugins = (
            owner
            and DIALECTS[owner.dialect].members
            and path.startswith(f"{owner.folder}/agents/".lstrip("/"))
        )
        is_other = not owner or (owner.path == path and path.split("/")[-1] in INSTRUCTION_FILES)
        if "/agents/" not in f"/{path}" or not (is_a_plugins or (is_loaded and is_other)):
            return False
        return Candidate(path, None, self._new.data(path) or b"").has("name", "description")

    def _has_unpinned_change(self, path: str) -> bool:
        instances, _ = load_instances(self._new.tree)
        pinned = {f.block for each in instances for f in each.files if f.path == path and f.block}
        old, new = (decode(each.data(path) or b"").text for each in (self._old, self._new))
        for name in pinned:
            old, new = with_block(old, name, None), with_block(new, name, None)
        return BEGIN in new and old != new

    def _is_a_side_link(self, path: str) -> bool:
        outline = self._new.state.catalogue.outlines.get(self._owners[path])
        leads_here = self._new.tree.follow(path) in self._new.tree.entries
        return (
            self._new.tree.is_link(path) and leads_here and bool(outline and outline.path != path)
        )

    def _is_a_folders_link(self, path: str) -> bool:
        trees = [each.tree for each in (self._new, self._old) if path in each.tree.entries]
        target = trees[0].follow(path)
        return trees[0].is_link(path) and target is not None and bool(trees[0].under(target))

    def _is_program(self, path: str) -> bool:
        for survey in (self._new, self._old):
            if (target := survey.tree.follow(path) or "") in survey.tree.entries:
                with suppress(Unreadable):
                    if language_of(target, survey.tree.opening(target)):
                        return True
                    # To find what is run takes long, and Markdown never is unless it says so.
                    return not path.endswith(".md") and path in survey.programs
        return False

    def _is_run(self, path: str) -> bool:
        sides = (self._new, self._old)
        return self._is_program(path) and any(path in side.programs for side in sides)

    def _settings(self, path: str, file: SettingsFile) -> tuple[Level, str] | None:
        self.judged.add(path)
        try:
            after = self._new.settings(path, file)
        except Unreadable:
            if file.format is Format.YAML:
                return None  # A workflow that does not parse starts nothing.
            raise
        try:
            before = self._old.settings(path, file)
        except Unreadable:
            before = file.defaults
        difference = self._report(path, file.host).compare(before, after)
        if difference.narrowed:
            return Level.MINOR, "it narrows a power"
        is_the_hosts = before or after or file.format is not Format.YAML
        return (Level.PATCH, "it changes no power") if is_the_hosts else None

    def _program(self, path: str, is_loaded: bool) -> tuple[Level, str] | None:
        is_run = path in self._new.programs
        cause = self._old.programs.get(path) if path not in self._new.tree.entries else None
        if not (is_run or cause or is_loaded):
            return None
        self.judged.add(path)
        report, old, new = self._report(path), self._old.program(path), self._new.program(path)
        if new is None:
            if cause and cause.kind is Kind.GUARD:
                report.gain(Kind.GUARD, path, "{1}, which a guard ran, is deleted.", path)
            return Level.MINOR, "it is deleted"
        if self._is_disarmed(path):
            report.gain(Kind.GUARD, path, "{1}, which a guard runs, is no longer executable.", path)
        if old and old.digest == new.digest:
            return Level.PATCH, "only its comments, spacing or mode changed"
        difference = script_diff(old.powers(path) if old else [], new.powers(path))
        if is_run:
            state = "has changed" if old else "is new"
            report.gain(
                Kind.PROGRAM, path, f"{{1}}, which a host runs unasked, {state}.", new.digest
            )
            report.difference(difference)
        else:
            report.script(new, difference)
        return Level.MINOR, "its code changed"

    def _is_disarmed(self, path: str) -> bool:
        """A guard that cannot start stops nothing. An interpreter would not mind the mode."""
        entries = (each.tree.entries.get(path) for each in (self._old, self._new))
        if [entry and entry.mode for entry in entries] != [Mode.EXECUTABLE, Mode.FILE]:
            return False
        cause, name = self._new.programs.get(path), path.rpartition("/")[2]
        return bool(cause and cause.kind is Kind.GUARD and name in cause.command.split()[0])

    def _prose(self, path: str) -> tuple[Level, str]:
        if path not in self._new.tree.entries:
            return Level.MINOR, "it is deleted"
        texts = self._texts(path)
        if not texts or not texts[0]:
            return Level.MINOR, "it changed" if path in self._old.tree.entries else "it is new"
        reasons = body_reasons(*texts, lambda: ())
        level = highest(reason.level for reason in reasons)
        return level, next((r.message for r in reasons if r.level is level), "it says the same")

    def _texts(self, path: str) -> tuple[str, str] | None:
        """Settings are not shown: a credential in one may have no shape that gives it away."""
        is_settings = self._settings_file(path) and not path.endswith(".md")
        if is_settings or not (path.endswith(_PROSE) or self._is_program(path)):
            return None
        try:
            old, new = (shown_text(each.data(path) or b"", path) for each in (self._old, self._new))
        except Unreadable:
            return None
        return None if old is None or new is None else (old, new)
