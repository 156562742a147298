"""Judges each changed file that a host loads or runs, whether or not it is an atom's."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import permutations

from cortex.catalogue.catalogue import load_settings
from cortex.documents.marked_blocks import BEGIN, with_block
from cortex.documents.text import decode
from cortex.hosts.files import INSTRUCTION_FILES, is_in_host_folder, settings_file
from cortex.layout import SETTINGS_PATH
from cortex.model.source import shown_text
from cortex.pins.instance import load_instances
from cortex.powers.entries import PowerDiff
from cortex.powers.ordered import ordered_diff
from cortex.powers.power import Difference, Kind, Power, diff
from cortex.powers.scripts.languages import language_of
from cortex.powers.settings import Format, SettingsFile
from cortex.problems import Unreadable
from cortex.releases.ledger import RECORD_FOLDERS
from cortex.releases.levels import Level, highest
from cortex.review.report import Report
from cortex.review.survey import Survey
from cortex.versions.change import FileChange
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
        self.files: list[FileChange] = []
        self.judged: set[str] = set()
        """The paths of which all has been said that there is to say about powers."""

    def judge(self, paths: list[str], levels: Mapping[str, Level]) -> None:
        """A file is listed unless its atom's change, among the `levels`, says as much."""
        if SETTINGS_PATH in paths:
            self._reach()
        moved = self._moved(paths)
        for path in self._with_links([path for path in paths if path not in moved]):
            is_pinned = path in self._installed and not (
                settings_file(path) or self._is_program(path)
            )
            if is_pinned or path.startswith(RECORD_FOLDERS) or self._is_excluded(path):
                continue
            marks = len(self._found.gained), len(self._found.unread)
            try:
                verdict = self._judge(path)
            except Unreadable as fault:
                self._report(path).unread(fault.message, fault.line)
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
        owners = {path: each.id for each in outlines for path in each.paths}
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
        return {side[key] for key in gone.keys() & come.keys() for side in sides}

    def _with_links(self, paths: list[str]) -> Iterator[str]:
        """A file changes with the one that it is a symlink to."""
        tree, changed = self._new.tree, set(paths)
        yield from paths
        yield from (link for link in sorted(tree.links - changed) if tree.follow(link) in changed)

    def _is_excluded(self, path: str) -> bool:
        """Both sides must agree, or a pull request could hide what it adds."""
        return self._new.state.settings.excludes(path) and self._old.state.settings.excludes(path)

    def _reach(self) -> None:
        before, after = load_settings(self._old.tree).values, self._new.state.settings.values
        for key in ("include", "exclude", "dialects"):
            if (before.get(key) or None) != (after.get(key) or None):
                reason = f'"{key}" changed, and it decides which files are reviewed'
                self._report(SETTINGS_PATH).unread(
                    reason, self._new.state.settings.header.line(key)
                )

    def _report(self, path: str, host: str | None = None) -> Report:
        return Report(self._found, path, self._owners.get(path), host or path, host is None)

    def _judge(self, path: str) -> tuple[Level, str] | None:
        name = path.rpartition("/")[2]
        if file := settings_file(path):
            return self._settings(path, file)
        faults = self._new.state.catalogue.errors_by_path.get(path)
        if faults and path in self._new.state.catalogue.unread.values():
            self._report(path).unread(faults[0].message, faults[0].line)
            return None
        is_loaded = name in INSTRUCTION_FILES or is_in_host_folder(path)
        is_held = path in self._owners
        if is_held and self._is_a_side_link(path):
            # Its atom's hash has only the link's text.
            is_held, is_loaded = False, True
        # A text beside a hook may be the list that it goes by.
        if path.endswith(_PROSE) and not (
            is_loaded and "/hooks/" in path and name.endswith(".txt")
        ):
            if name in INSTRUCTION_FILES and BEGIN.encode() in (self._new.data(path) or b""):
                # An atom's text leaves out the marked blocks, and anyone can type a marker.
                return self._prose(path) if self._has_unpinned_change(path) else None
            if is_held:
                return None
            if (
                is_loaded
                and "/agents/" in path
                and (self._new.data(path) or b"").startswith(b"---")
            ):
                self._report(path).unread("a host may load it as an agent, and it is no atom")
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
            self._report(path).unread("it is in a host's folder, and Cortex does not know it")
            return _UNREAD
        return None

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
                    return language_of(target, survey.tree.opening(target)) is not None
        return False

    def _settings(self, path: str, file: SettingsFile) -> tuple[Level, str] | None:
        if file.format is not Format.MARKDOWN:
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
        report = self._report(path, file.host)
        unknown = [[p for p in side if p.kind is Kind.UNREAD] for side in (before, after)]
        faults = {p.field: p for p in unknown[0] if p not in unknown[1]}
        for power in (faults | {p.field: p for p in unknown[1] if p not in unknown[0]}).values():
            report.unread(power.subject, power.line if power in unknown[1] else 1)
        difference = _settings_diff(before, after)
        report.difference(difference, after)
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
                report.gain(Kind.GUARD, path, "{1}, which a guard ran, is deleted.")
            return Level.MINOR, "it is deleted"
        if old and old.digest == new.digest:
            return Level.PATCH, "only its comments, spacing or mode changed"
        difference = script_diff(old.powers(path) if old else [], new.powers(path))
        if is_run:
            state = "has changed" if old else "is new"
            report.gain(Kind.PROGRAM, path, f"{{1}}, which a host runs unasked, {state}.")
            report.difference(difference)
        else:
            report.script(new, difference)
        return Level.MINOR, "its code changed"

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
        if settings_file(path) or not (path.endswith(_PROSE) or self._is_program(path)):
            return None
        try:
            old, new = (shown_text(each.data(path) or b"", path) for each in (self._old, self._new))
        except Unreadable:
            return None
        return None if old is None or new is None else (old, new)


def _settings_diff(old: list[Power], new: list[Power]) -> Difference:
    apart = (Kind.UNREAD, Kind.RULE)
    plain = diff(*([p for p in side if p.kind not in apart] for side in (old, new)))
    ordered = ordered_diff(*([p for p in side if p.kind is Kind.RULE] for side in (old, new)))
    return Difference(plain.gained + ordered.gained, plain.narrowed + ordered.narrowed)
