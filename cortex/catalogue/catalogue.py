"""All the atoms of one tree, with what is wrong with them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from cortex.catalogue.atom import Atom
from cortex.catalogue.screening import Screening
from cortex.catalogue.terms import AtomType
from cortex.documents.settings import Settings
from cortex.documents.spelling import did_you_mean
from cortex.problems import Finding, Refusal, in_order, refusal_for
from cortex.storage.tree import Tree


@dataclass(frozen=True)
class Catalogue:
    tree: Tree
    settings: Settings
    atoms: Mapping[str, Atom]
    """By id, each after the atoms that it uses."""
    unread: Mapping[str, str]
    """Ids whose file cannot be read or told apart, with its path. They are not deleted."""
    findings: tuple[Finding, ...] = ()
    silenced: tuple[Finding, ...] = ()
    """The findings that cortex.yml silences. They hold nothing back."""
    screening: Screening = field(default_factory=Screening, repr=False, compare=False)

    def get(self, identifier: str) -> Atom:
        if identifier in self.atoms:
            return self.atoms[identifier]
        for finding in self.errors_by_path.get(self.unread.get(identifier, ""), ()):
            raise refusal_for(finding)
        namesakes = sorted(i for i in self.atoms if i.endswith(f".{identifier}"))
        at_path = [atom.id for atom in self.atoms.values() if atom.path == identifier]
        hint = did_you_mean(identifier, self.atoms, 'See "cortex list".')
        if choices := at_path or namesakes:
            hint = "Did you mean " + " or ".join(f'"{choice}"' for choice in choices[:8]) + "?"
        raise Refusal("unknown-atom", 404, f'there is no atom "{identifier}"', hint)

    def with_findings(self, findings: Iterable[Finding]) -> "Catalogue":
        reported, silenced = list(self.findings), list(self.silenced)
        for finding in self.screening.scrubbed(findings):
            is_silenced = self.settings.silences(finding.code, finding.path)
            (silenced if is_silenced else reported).append(finding)
        return replace(self, findings=in_order(reported), silenced=in_order(silenced))

    def errors(self, atom: Atom) -> list[Finding]:
        """The errors in an atom's file and side files."""
        paths = (atom.path, *map(atom.source.side_path, atom.source.side_files))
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
        for identifier in sorted(self.atoms):
            for used in dict.fromkeys(use.id for use in self.atoms[identifier].uses):
                users[used].append(identifier)
        return dict(users)

    def dependents(self, identifier: str) -> list[str]:
        """Every atom that uses this one, at any remove."""
        found: set[str] = set()
        waiting = [identifier]
        while waiting:
            fresh = [user for user in self.users.get(waiting.pop(), ()) if user not in found]
            found.update(fresh)
            waiting += fresh
        return sorted(found - {identifier})

    def dependencies(self, identifiers: Iterable[str]) -> set[str]:
        """These ids, with every id that they use at any remove."""
        found, waiting = set(), list(identifiers)
        while waiting:
            if (identifier := waiting.pop()) not in found:
                found.add(identifier)
                if identifier in self.atoms:
                    waiting += [use.id for use in self.atoms[identifier].uses]
        return found

    def profiles_using(self, identifier: str) -> list[str]:
        return [i for i in self.dependents(identifier) if self.atoms[i].type is AtomType.PROFILE]
