"""All the atoms of one tree, with what is wrong with them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cortex.catalogue.atom import Atom
from cortex.catalogue.contents import Contents, closure
from cortex.catalogue.identity import Known
from cortex.catalogue.outline import Outline
from cortex.catalogue.terms import AtomType
from cortex.documents.settings import Settings
from cortex.documents.spelling import did_you_mean
from cortex.problems import Finding, Refusal, in_order, refusal_for
from cortex.storage.tree import Tree


@dataclass(frozen=True)
class Catalogue:
    tree: Tree
    settings: Settings
    contents: Contents
    findings: tuple[Finding, ...] = ()
    silenced: tuple[Finding, ...] = ()
    """The findings that cortex.yml silences. They hold nothing back."""

    @cached_property
    def outlines(self) -> Mapping[str, Outline]:
        """By id, each after the atoms that it uses."""
        return self.contents.outlines

    @cached_property
    def atoms(self) -> Mapping[str, Atom]:
        """In the same order. Each is unpacked when it is asked for, and read when its text is."""
        return self.contents.atoms

    @property
    def unread(self) -> Mapping[str, str]:
        """Ids whose file cannot be read or told apart, with its path. They are not deleted."""
        return self.contents.unread

    def get(self, identifier: str) -> Atom:
        if identifier in self.atoms:
            return self.atoms[identifier]
        for finding in self.errors_by_path.get(self.unread.get(identifier, ""), ()):
            raise refusal_for(finding)
        namesakes = sorted(i for i in self.atoms if i.endswith(f".{identifier}"))
        at_path = [each.id for each in self.outlines.values() if each.path == identifier]
        hint = did_you_mean(identifier, self.atoms, 'See "cortex list".')
        if choices := at_path or namesakes:
            hint = "Did you mean " + " or ".join(f'"{choice}"' for choice in choices[:8]) + "?"
        raise Refusal("unknown-atom", 404, f'there is no atom "{identifier}"', hint)

    @property
    def known(self) -> list[Known]:
        """The atoms, for a catalogue that is compared with this one to keep their ids."""
        return [Known(a.id, a.path, a.dialect, a.name, a.hash) for a in self.outlines.values()]

    def governing(self) -> list[Atom]:
        """The atoms that are rules, or that may have been meant as one."""
        return [self.atoms[identifier] for identifier in self.contents.governing]

    def with_findings(self, findings: Iterable[Finding]) -> "Catalogue":
        if not (findings := list(findings)):
            return self
        reported, silenced = list(self.findings), list(self.silenced)
        for finding in findings:
            is_silenced = self.settings.silences(finding.code, finding.path)
            (silenced if is_silenced else reported).append(finding)
        return replace(self, findings=in_order(reported), silenced=in_order(silenced))

    def errors(self, identifier: str) -> list[Finding]:
        """The errors in an atom's file and side files."""
        paths = self.outlines[identifier].paths
        return [finding for path in paths for finding in self.errors_by_path.get(path, ())]

    @cached_property
    def errors_by_path(self) -> Mapping[str, list[Finding]]:
        errors = defaultdict(list)
        # Silence cannot make a file readable, and a refusal must still say what is wrong with it.
        unread = set(self.unread.values())
        for finding in (*self.findings, *(f for f in self.silenced if f.path in unread)):
            if finding.is_error:
                errors[finding.path].append(finding)
        return dict(errors)

    @cached_property
    def users(self) -> Mapping[str, list[str]]:
        """The ids of the atoms that use each id directly."""
        users = defaultdict(list)
        for identifier in sorted(i for i, each in self.outlines.items() if each.uses):
            for used in self.outlines[identifier].uses:
                users[used].append(identifier)
        return dict(users)

    def dependents(self, identifier: str) -> list[str]:
        """Every atom that uses this one, at any remove."""
        return sorted(closure([identifier], lambda i: self.users.get(i, ())) - {identifier})

    def dependencies(self, identifiers: Iterable[str]) -> set[str]:
        """These ids, with every id that they use at any remove."""
        return closure(identifiers, self.contents.uses)

    def profiles_using(self, identifier: str) -> list[str]:
        return [i for i in self.dependents(identifier) if self.outlines[i].kind == AtomType.PROFILE]
