"""Turns an atom, with all that it uses, into the files that one host loads."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cortex.catalogue.linking import known_name
from cortex.documents.spelling import listed
from cortex.documents.text import as_text
from cortex.hosts.files import is_live
from cortex.install.headers import with_hooks_moved, with_name
from cortex.install.programs import Programs, ProgramWriter, other_settings
from cortex.install.side_files import Layout, ReadSideFile, copy_of, place_side_files
from cortex.layout import portable
from cortex.model.atom import Atom, Form
from cortex.model.conversion import (
    INSTALLED_AS,
    MANUAL,
    Reach,
    dropped_extras,
    dropped_fields,
    host_name,
    is_host_name,
    is_manual,
    new_names,
)
from cortex.model.hashing import SideFile
from cortex.model.host import SUPPORT, Conversion, Host, Loss, Slot
from cortex.model.limits import Limits, is_bounded
from cortex.model.terms import AtomType, BlocType, Relation, slug
from cortex.pins.bounds import bounded_commands
from cortex.pins.instance import InstalledFile, Place, entry_file, text_file
from cortex.powers.power import Kind
from cortex.powers.programs import may_block
from cortex.problems import Refusal, Unreadable
from cortex.releases.history import History
from cortex.releases.release import Release
from cortex.review.atom_powers import granted
from cortex.sources.references import is_prose
from cortex.sources.source import Source
from cortex.storage.tree import MemoryTree, Tree

COMMANDS = "commands"
"""The field of the loss by which a pin remembers that commands were not allowed."""
_FILE_NAME = re.compile(r"\w[\w .,+()@-]{0,99}")
_OPEN_SKILL_FIELDS = ("preapprovedTools", "disableModelInvocation")


@dataclass(frozen=True, slots=True)
class Compilation:
    files: tuple[InstalledFile, ...]
    """The atom's own file comes first, if it has one."""
    losses: tuple[Loss, ...]
    commands: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By atom, what the host would run unasked, whether that was allowed or left out."""


@dataclass(frozen=True, slots=True)
class Choices:
    name: str | None = None
    """What the atom is called in place of its own name."""
    may_run: Callable[[str], bool] = lambda _: True
    """Whether the atom of this id may have the host run commands."""
    home: str | None = None
    """The home folder, for an install that is a person's."""
    real: Callable[[str], str] = str
    """Where a path is, once linked folders are followed."""
    hooks_off: str | None = None
    """The user's file that turns off all of the host's hooks, if one does."""


NO_CHOICES = Choices()


def read_as_held(atom: Atom, file: SideFile) -> bytes:
    return atom.source.read_side_file(file) or b""


def compile_atom(root: Atom, target: Host, governance: Sequence[Atom] = ()) -> Compilation:
    """`governance` is quoted in each profile that is not in the host's own dialect."""
    layout = Layout(f"{SUPPORT}catalogue/")
    return _Compiler(target, governance, read_as_held, layout).run([root])


def compile_release(
    source: Source,
    release: Release,
    target: Host,
    governance: Sequence[Release] = (),
    redacted: bool = False,
    choices: Choices = NO_CHOICES,
) -> Compilation:
    held = {each.id: each for each in source.needed(release)}
    quoted = History.of(governance)

    def read(atom: Atom, file: SideFile) -> bytes:
        return source.side_file(held[atom.id], file.path, file.mode) if atom.id in held else b""

    rules = [quoted.atom(rule, redacted) for rule in governance]
    roots = [source.history.atom(r, redacted) for r in (release, *source.companions(release))]
    folder = f"{SUPPORT}{slug(source.provenance.short_name) or 'catalogue'}/"
    layout = Layout(folder, "~/" * bool(choices.home), source.state.tree.exists, choices.real)
    return _Compiler(target, rules, read, layout, source.plugin_of, choices, source.state.tree).run(
        roots
    )


def form_of(atom: Atom, target: Host) -> Form | None:
    """None for an atom that has no text for an agent, such as a pack or a plugin."""
    if _is_holder(atom) or atom.type is AtomType.TAXONOMY or atom.dialect.is_settings:
        return None
    reach = Reach.of(atom)
    form = Form.AGENT if atom.type is AtomType.PROFILE else atom.dialect.form
    if form is None:
        is_knowledge = atom.bloc_type is BlocType.EXPERTISE and target.prefers_rules
        is_rule = (is_knowledge or not reach.on_request) and not atom.source.side_files
        form = Form.RULE if is_rule else Form.SKILL
    if form not in target.slots:
        return Form.SKILL
    is_foreign = not target.takes_unchanged(atom.dialect)
    cannot_wait = not target.slots[form].attaches_on_request or (is_foreign and is_manual(atom))
    return Form.SKILL if form is Form.RULE and cannot_wait and reach.on_request else form


@dataclass(frozen=True, slots=True)
class _Part:
    atom: Atom
    form: Form | None
    folded: Sequence[Atom]
    beside: Sequence[Atom]


@dataclass
class _Compiler:
    target: Host
    governance: Sequence[Atom]
    read: ReadSideFile
    layout: Layout
    plugin_of: Callable[[str], str | None] = lambda _: None
    choices: Choices = NO_CHOICES
    tree: Tree = field(default_factory=lambda: MemoryTree({}))
    """The source's files. A release of settings holds only their hooks and permissions."""
    losses: list[Loss] = field(default_factory=list)
    commands: dict[str, Sequence[str]] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)

    def run(self, roots: Sequence[Atom]) -> Compilation:
        self.governance = [rule for rule in self.governance if not _is_holder(rule)]
        self.names = self._new_names(roots[0])
        parts = list(self._parts(list(roots)))
        # Every place is known before the first text that may lead to one is written.
        drawn_in = [file for part in parts for file in self._place(part)]
        files = [file for part in parts for file in self._write(part)]
        files += drawn_in if files else []
        self.losses += self._switched_off(parts, files)
        return Compilation(distinct(files), tuple(dict.fromkeys(self.losses)), self.commands)

    def _new_names(self, root: Atom) -> Mapping[str, str]:
        names = new_names(root, self.choices.name)
        is_a_group = names and form_of(root, self.target) is None and not root.dialect.members
        if is_a_group and len(Programs.of(root, self.read).servers) != 1:
            message = f'"{root.id}" is not one skill, agent, command, rule, server or plugin'
            raise Refusal("invalid-value", 422, message, "Give --as to one of its members.")
        for name in (name for name in names.values() if not is_host_name(name)):
            message = f'"{name}" is too long a name for a host'
            raise Refusal("invalid-value", 422, message, "Give --as a shorter one.")
        return names

    def _renamed(self, atom: Atom) -> Atom:
        if (name := self.names.get(atom.id)) is None:
            return atom
        if stale := [each.id for each in _used(atom) if each.id in self.names]:
            message = f"it still names {listed(stale)} without the prefix"
            self.losses += [] if atom.dialect.members else [Loss(atom.id, "links", message)]
        return replace(
            atom, values={**atom.values, INSTALLED_AS: name, "name": name, "label": name}
        )

    def _switched_off(self, parts: Sequence[_Part], files: Sequence[InstalledFile]) -> list[Loss]:
        if not (switch := self.choices.hooks_off):
            return []
        entries = ((file.atom, file.entry().keys) for file in files if file.is_entry)
        hooks = [(atom, keys[1]) for atom, keys in entries if keys[0] == "hooks"]
        held = (part.atom for part in parts if part.form and part.atom.id in self.commands)
        hooks += [(a.id, p.place or "") for a in held for p in a.powers if p.kind is Kind.HOOK]
        limits = {atom for atom, event in hooks if may_block(event)}
        cause = f"{switch} sets disableAllHooks, so"
        fates = {True: "no hook would enforce its limits", False: "its hooks do not run"}
        return [Loss(a, "hooks", f"{cause} {fates[a in limits]}", a in limits) for a, _ in hooks]

    def _parts(self, waiting: list[Atom]) -> Iterator[_Part]:
        seen, target = {atom.id for atom in waiting}, self.target
        while waiting:
            atom = self._with_content(self._renamed(waiting.pop(0)))
            used, form = _used(atom), form_of(atom, target)
            is_compiled = atom.type is AtomType.PROFILE and not target.takes_unchanged(atom.dialect)
            folded = [each for each in used if is_compiled and _is_foldable(each)]
            beside = [each for each in used if each not in folded]
            beside += [member for bloc in folded for member in _used(bloc)]
            if form is None or self._may_run(atom, self._own_commands(atom)):
                yield _Part(atom, form, list(map(self._with_content, folded)), beside)
            else:
                continue
            waiting += {each.id: each for each in beside if each.id not in seen}.values()
            seen.update(each.id for each in beside)

    def _with_content(self, atom: Atom) -> Atom:
        """With the text that its `contentRef` leads to, unless that is beside it anyway."""
        if (file := _referred(atom)) and (text := as_text(self.read(atom, file))):
            values = {key: value for key, value in atom.values.items() if key != "contentRef"}
            return replace(atom, values=values | {"content": text})
        return atom

    def _own_commands(self, atom: Atom) -> list[str]:
        """Those in its header or its text, if they will be written in a way that a host runs.

        A skill's count for every target, since a link can put it where another host reads it.
        """
        target = self.target
        is_kept = target.takes_unchanged(atom.dialect)
        is_compiled = atom.dialect.is_native and atom.type is AtomType.PROFILE
        if not (is_kept or (is_compiled and target.reads_all_skill_fields)):
            return []
        holders = [atom, *filter(_is_foldable, _used(atom))] if is_compiled else [atom]
        running = (p for each in holders for p in each.powers if p.command or p.kind is Kind.HOOK)
        nouns = {Kind.SERVER: "server", Kind.PROGRAM: "inline command:"}
        told = (p for p in running if p.kind is not Kind.GUARD)
        return [f"{nouns.get(p.kind) or f'{p.place}:'} {p.subject}" for p in told]

    def _may_run(self, atom: Atom, commands: Sequence[str]) -> bool:
        if commands:
            self.commands[atom.id] = commands
        if commands and not self.choices.may_run(atom.id):
            message = f"left out, since the host would run this unasked: {listed(commands)}"
            self.losses.append(Loss(atom.id, COMMANDS, message))
            return False
        return True

    def _place(self, part: _Part) -> Iterator[InstalledFile]:
        """Gives the files that it draws in from outside its own folder, or that a plugin holds."""
        atom, layout, source = part.atom, self.layout, part.atom.source
        if part.form is Form.SKILL and source.folder is not None:
            path = _path_in(self.target.slots[Form.SKILL], atom)
            layout.skills[source.folder] = posixpath.dirname(path)
        if self.target.is_a_plugin:
            return
        outside = [f for f in source.linked or () if f.path[0] == "/" or atom.dialect.members]
        held = {source.side_path(f): f for f in outside if f != _referred(atom, is_inlined=True)}
        files = {}
        if atom.dialect.members:
            folder = layout.support + (source.folder or "")
            for file in place_side_files(atom, folder, self.read)[0]:
                files[file.path.removeprefix(layout.support)] = file
        # Only what has been allowed to run commands may put a script among the host's.
        programs = Programs.of(atom, self.read) if part.form is None else None
        commands = programs.commands if programs else self.commands.get(atom.id)
        scripts = self.target.scripts if commands else None
        for path in held.keys() - files.keys() - {atom.path}:
            stays = scripts and path.startswith(scripts) and not is_live(layout.real(path))
            files[path] = copy_of(atom, held[path], "" if stays else layout.support, path)
        if programs:
            settings = {posixpath.join(source.folder or "", path) for path in programs.paths}
            is_left_out = commands and not self.choices.may_run(atom.id)
            files = {p: f for p, f in files.items() if p not in settings and not is_left_out}
        layout.files.update({path: file.path for path, file in files.items()})
        yield from (files[path] for path in sorted(files))

    def _write(self, part: _Part) -> Iterator[InstalledFile]:
        atom, target = part.atom, self.target
        if part.form is None:
            yield from self._settings(atom)
            return
        slot = target.slots[part.form]
        path = _path_in(slot, atom)
        shared = self._shared(part, slot)
        if target.takes_unchanged(atom.dialect):
            text = self._unchanged(atom)
        else:
            skills = [host_name(b) for b in part.beside if form_of(b, target) is Form.SKILL]
            folded, rules = (
                [a for a in each if a not in shared] for each in (part.folded, self.governance)
            )
            text, lost = slot.write(Conversion(atom, target, folded, skills, rules))
            self.losses += lost
        block = None if slot.dialect else self.names.get(atom.id, atom.id)
        yield text_file(atom, path, self._relinked(text, atom, atom.path, path), block)
        for each in shared:
            rules_slot = target.slots[Form.RULE]
            yield text_file(
                each, rules_slot.pattern, rules_slot.write(Conversion(each, target)).text, each.id
            )
        if part.form is Form.SKILL:
            yield from self._side_files(atom, posixpath.dirname(path))
        elif part.form is Form.AGENT and target.reads_all_skill_fields:
            yield from self._bounds(atom)

    def _shared(self, part: _Part, slot: Slot) -> list[Atom]:
        """What several profiles would each quote goes once into the file that all of them read."""
        target = self.target
        if part.form is not Form.AGENT or target.takes_unchanged(part.atom.dialect):
            return []
        if not (target.shares_governance and Form.RULE in target.slots):
            return []
        return [*(() if slot.dialect else part.folded), *self.governance]

    def _unchanged(self, atom: Atom) -> str:
        """But for its name, and the paths of the scripts that its header runs."""
        text, target = atom.source.document.text, self.target
        if atom.dialect.form is Form.SKILL and not target.reads_all_skill_fields:
            self.losses += dropped_fields(atom, target.title, _OPEN_SKILL_FIELDS)
        elif atom.type is AtomType.PROFILE:
            lost = (
                *dropped_fields(atom, target.title, ()),
                *dropped_extras(atom, target.title, ()),
            )
            self.losses += (loss for loss in lost if loss.field in target.ignored)
        if atom.type is AtomType.PROFILE and target.marketplace:
            self.losses += self._awakened(atom, target.marketplace.plugin)
        if INSTALLED_AS in atom.values and "name" in atom.fields:
            text = with_name(atom, text, host_name(atom))
        if target.hooks and (
            self.choices.home or any(a != b for a, b in self.layout.files.items())
        ):
            root = "$HOME" if self.choices.home else target.hooks.root
            plugin, move = self.plugin_of(atom.path), self.layout.command
            text = with_hooks_moved(atom, text, lambda line, sh: move(line, plugin, root, sh))
        return text

    def _awakened(self, agent: Atom, plugin: Host) -> Iterator[Loss]:
        """A mode that the host ignores in a plugin's agent takes effect once it is installed."""
        is_at_home = agent.path.startswith(tuple(self.target.marks))
        if self.plugin_of(agent.path) is not None and not is_at_home:
            for power in (p for p in granted(agent) if p.kind is Kind.MODE):
                message = f"{plugin.title} ignores its mode {power.subject}, which would now apply"
                yield Loss(agent.id, power.field, message, restriction=True)

    def _relinked(self, text: str, atom: Atom, path: str, written_as: str) -> str:
        if self.target.is_a_plugin:
            return text
        text, lost = self.layout.relinked(text, atom, self.plugin_of(atom.path), path, written_as)
        self.losses += lost
        return text

    def _side_files(self, atom: Atom, folder: str) -> Iterator[InstalledFile]:
        files, lost = place_side_files(atom, folder, self.read)
        self.losses += lost
        prose = {file.path: file for file in atom.source.side_files if is_prose(file)}
        for file in files:
            if not self.target.is_a_plugin and is_live(self.layout.real(file.path)):
                name = file.path.removeprefix(f"{folder}/")
                aside = posixpath.join(self.layout.support, atom.source.folder or "", name)
                message = f"a host would load {file.path} unasked, so it is written as {aside}"
                self.losses.append(Loss(atom.id, f"files/{name}", message))
                file = replace(file, path=aside)
            if side := prose.get(file.side_file or ""):
                text = as_text(self.read(atom, side)) or ""
                right = self._relinked(text, atom, atom.source.side_path(side), file.path)
                file = file if right == text else text_file(atom, file.path, right)
            yield file
        if not is_manual(atom):
            return
        if (guards := self.target.manual_skills) is None:
            message = f"{self.target.title} lets the model start any skill, and this is for people"
            self.losses.append(Loss(atom.id, MANUAL, message, restriction=True))
        own = {file.path: file for file in atom.source.side_files}
        for name, text in (guards or {}).items():
            if name not in own:
                yield text_file(atom, f"{folder}/{name}", text)
            elif text.splitlines()[-1].strip().encode() not in self.read(atom, own[name]):
                message = f"its own {name} lets the model start it, and it is for people"
                self.losses.append(Loss(atom.id, MANUAL, message, restriction=True))

    def _bounds(self, profile: Atom) -> Iterator[InstalledFile]:
        """The host gives an agent the whole of a tool that its list names for some arguments."""
        tools, hook = Limits.of(profile, self.target).tools or [], self.target.bounds_hook
        # The hook knows an agent by its own name or by its pin's, and not with a prefix.
        is_known = self.names.get(profile.id) in (None, self.choices.name)
        enforced = bounded_commands(tools) if hook and is_known else []
        if hook and enforced:
            yield entry_file(profile, hook)
        bounded = (
            t for t in tools if is_bounded(t, tools) and not t.startswith(("Agent(", "Task("))
        )
        if lost := [tool for tool in bounded if tool not in enforced]:
            message = f"{self.target.title} gives an agent the whole tool for {listed(lost)}"
            self.losses.append(Loss(profile.id, "tools", message, restriction=True))

    def _settings(self, atom: Atom) -> list[InstalledFile]:
        programs = Programs.of(atom, self.read)
        if not self._may_run(atom, programs.commands):
            return []
        name = self.names.get(atom.id)
        plugin = atom.source.folder if atom.dialect.members else None
        writer = ProgramWriter(programs, self.target, self.layout, plugin, self.choices.home, name)
        files = writer.files()
        self.losses += writer.losses
        with contextlib.suppress(Unreadable):
            if atom.dialect.is_settings and (data := self.tree.get(atom.path)):
                self.losses += other_settings(atom, data)
        return files


def _referred(atom: Atom, is_inlined: bool = False) -> SideFile | None:
    """The linked file that its `contentRef` names."""
    values = atom.fields if is_inlined else atom.values
    if not (reference := str(values.get("contentRef") or "")):
        return None
    paths = [
        posixpath.normpath(posixpath.join(f, reference)) for f in (posixpath.dirname(atom.path), "")
    ]
    linked = (f for f in atom.source.linked or () if f.path[0] == "/")
    return next((file for file in linked if atom.source.side_path(file) in paths), None)


def _path_in(slot: Slot, atom: Atom) -> str:
    return slot.pattern.format(portable(_file_name(slot, atom)))


def _file_name(slot: Slot, atom: Atom) -> str:
    is_a_skill = slot.dialect and slot.dialect.form is Form.SKILL
    is_a_foreign_agent = slot.names_agent and atom.dialect is not slot.dialect
    if is_a_skill or is_a_foreign_agent or INSTALLED_AS in atom.values:
        return host_name(atom)
    stem, dialect = atom.dialect.stem(atom.path), atom.dialect
    has_no_name = dialect.is_native or dialect.is_always_read or not _FILE_NAME.fullmatch(stem)
    if slot.is_named_by_header or has_no_name:
        return atom.id
    # What tells it from its namesakes in the catalogue does so here too.
    qualifier = atom.id.removesuffix(f".{known_name(dialect, atom.source)}")
    return stem if qualifier == atom.id else f"{qualifier}{'/' if slot.nests else '.'}{stem}"


def distinct(files: Iterable[InstalledFile]) -> tuple[InstalledFile, ...]:
    """Each place once. Two contents for one place, or a file where a folder must be, is refused."""
    placed: dict[Place, InstalledFile] = {}
    for file in files:
        first = placed.setdefault(file.place, file)
        if (first.hash, first.executable) != (file.hash, file.executable):
            raise _clash(first, file)
    for file in placed.values():
        folder = file.path
        while folder := folder.rpartition("/")[0]:
            if (folder, None) in placed:
                raise _clash(placed[folder, None], file)
    return tuple(placed.values())


def _used(atom: Atom) -> list[Atom]:
    """A variant has taken what it needs from its parent, which is not installed beside it."""
    for use in atom.uses:
        if use.target is None:
            message = f'"{atom.id}" uses "{use.id}", which is missing, unreadable or in a cycle'
            raise Refusal("broken-reference", 422, message, 'See "cortex validate".')
    return [u.target for u in atom.uses if u.target and u.relation is not Relation.DERIVED_FROM]


def _is_holder(atom: Atom) -> bool:
    """A pack's or a plugin's own text is for the people who choose it."""
    is_group = atom.type in (AtomType.ATOM, AtomType.GOVERNANCE) and atom.is_composite
    return is_group and "rule" not in atom.values


def _is_foldable(bloc: Atom) -> bool:
    """What a profile may and may not do belongs in its own text, where it is always read."""
    is_limit = bloc.bloc_type in (BlocType.TOOL, BlocType.SCOPE)
    return is_limit and bloc.dialect.is_native and not bloc.source.side_files


def _clash(first: InstalledFile, second: InstalledFile) -> Refusal:
    owners = " and ".join(dict.fromkeys((first.atom, second.atom)))
    message = f"{first.path} would have to hold two different things, for {owners}"
    hint = "Install them one at a time, and give one another name with --as NAME."
    return Refusal("pin-conflict", 409, message, hint)
