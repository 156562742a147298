"""Gathers every finding of a workspace."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cortex.documents.spelling import did_you_mean
from cortex.problems import Finding, Refusal, in_order
from cortex.versions.eligibility import record_findings
from cortex.workspace.checks import further_findings
from cortex.workspace.context import Context


@dataclass(frozen=True, slots=True)
class Validation:
    atoms: int
    problems: tuple[Finding, ...]

    def passes(self, strict: bool = False) -> bool:
        return not any(strict or problem.is_error for problem in self.problems)


def validate(context: Context, paths: Sequence[str | Path]) -> Validation:
    state = context.state()
    atoms = list(state.catalogue.atoms.values())
    findings = in_order(
        (
            *state.catalogue.findings,
            *record_findings(state.history, context.base_records()),
            *further_findings(state),
        )
    )
    if paths:
        wanted = [workspace_path(context, path) for path in paths]
        for path in wanted:
            if not (context.root / path).is_symlink() and not (context.root / path).exists():
                hint = did_you_mean(path, (atom.path for atom in atoms), "Check the path.")
                raise Refusal("unknown-path", 404, f"there is no file or folder {path}", hint)
        atoms = [
            atom
            for atom in atoms
            if any(
                _is_within(p, wanted)
                for p in (atom.path, *map(atom.source.side_path, atom.source.side_files))
            )
        ]
        wanted += [atom.path for atom in atoms]
        findings = tuple(finding for finding in findings if _is_within(finding.path, wanted))
    return Validation(len(atoms), findings)


def workspace_path(context: Context, path: str | Path) -> str:
    """A path, absolute or relative to the workspace, as Cortex writes it."""
    full = Path(posixpath.normpath((context.root / path).as_posix()))
    if not full.is_relative_to(context.root):
        full = full.parent.resolve() / full.name
    if not full.is_relative_to(context.root):
        message = f"{path} is outside the workspace"
        raise Refusal("unsafe-path", 403, message, f"Name a path in {context.root}.")
    return full.relative_to(context.root).as_posix()


def _is_within(path: str, places: Sequence[str]) -> bool:
    return any(place in (".", path) or path.startswith(f"{place}/") for place in places)
