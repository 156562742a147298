"""Gathers every finding of a workspace.

## Repairs

`validate --fix` changes only the faulty lines, and never an atom's hash. What takes a guess is left
to you, such as a misspelt key, text cut short by `#`, or a file in a code page.

- `loose-yaml`: it quotes the value, or mends the spacing. Cursor's bare `globs` stay bare.
- `yaml-retyped`: it quotes a name, description, version or `metadata` value such as `no` or `1.10`.
- `yaml-surprise`: it quotes a description that is in brackets.
- `header-not-first`: it deletes the blank lines before the header.
- `not-utf8`: it saves a UTF-16 or UTF-32 file as UTF-8.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from cortex.catalogue.catalogue import Catalogue
from cortex.context.context import Context, workspace_path
from cortex.documents.repairs import REPAIRABLE, repaired
from cortex.documents.settings import SettingsChange
from cortex.documents.spelling import did_you_mean, listed
from cortex.layout import SETTINGS_PATH
from cortex.problems import Finding, PlainFinding, Refusal, Severity, findings_from, in_order, plain
from cortex.review.since import is_governed
from cortex.sources.checks import lost_content
from cortex.storage.git_trees import IndexTree
from cortex.storage.parallel import in_background
from cortex.storage.plan import Plan, Write
from cortex.storage.tree import AmendedTree
from cortex.versions.state import State
from cortex.workspace.checks import denied_records, further_findings, untrusted_pins

_MANY_FILES = 5000


@dataclass(frozen=True, slots=True)
class Validation:
    atoms: int
    problems: tuple[Finding, ...]
    known: int = 0
    """How many problems are left out because the commit given as `since` had them."""
    fixed: tuple[Finding, ...] = ()
    plan: Plan = ()
    """The files that `fix` rewrites."""
    settings: tuple[SettingsChange, ...] = ()
    """What has changed in them `since`. The check went by the earlier ones."""
    prefix: str = field(default="", repr=False)
    """What to put before a path to make it relative to the top of the checkout."""
    remarks: tuple[Finding, ...] = field(default=(), repr=False)
    """The matters of taste, which only a strict check reports."""

    def passes(self, strict: bool = False) -> bool:
        return not any(strict or problem.is_error for problem in self.problems + self.remarks)

    def strictly(self) -> "Validation":
        return replace(self, problems=in_order(self.problems + self.remarks), remarks=())


def validate_staged(
    context: Context, index: IndexTree, paths: Sequence[str | Path], since: str | None
) -> Validation:
    places = [context.root / path for path in paths]
    if (inner := _committing(context, index)) is not context:
        index = IndexTree(inner.repository)
    return validate_state(inner, State(index, inner.repository), places, since)


def fix(
    context: Context, paths: Sequence[str | Path], since: str | None, dry_run: bool
) -> Validation:
    """Repair what is reported, and report what is left."""
    from cortex.review.new_problems import new_problems

    with context.transaction(dry_run, needs_settings=False) as apply:
        state = context.state()
        found = validate_state(context, state, paths, since)
        writes = tuple(repairs(state.catalogue, found.strictly().problems))
        if not writes:
            return found
        mended = State(AmendedTree(state.tree, {w.path: w.data for w in writes}), state.repository)
        left = validate_state(context, mended, paths, since)
        fixed = new_problems(mended, left.strictly().problems, state, found.strictly().problems)
        apply(writes)
    return replace(left, fixed=tuple(fixed), plan=writes)


def validate_state(
    context: Context, state: State, paths: Sequence[str | Path], since: str | None
) -> Validation:
    earlier: list[State] = []
    settings: tuple[SettingsChange, ...] = ()
    if since is not None:
        from cortex.review.base_settings import settings_changes
        from cortex.review.since import earlier_states

        earlier, state = earlier_states(context.repository, since, state)
        settings = tuple(settings_changes(earlier[-1].tree, state.tree)) if earlier else ()
    is_large = len(state.tree.entries) > _MANY_FILES
    if earlier and not state.has_cache:
        state.catalogue  # noqa: B018  The earlier states start from what is known of this one.
    with (
        in_background(partial(context.base_records, state), is_large and not earlier) as final,
        in_background(partial(_as_they_were, earlier), is_large and bool(earlier)) as known,
    ):
        atoms, places = _selection(context, state, paths)
        found = _findings(state, final())
        reported = in_order(_since(context, earlier, state, found, known)) if earlier else found
    chosen = [f for f in reported if _is_within(f.path, places)] if paths else reported
    old = () if reported is found else set(found).difference(reported)
    left_out = sum(_is_within(f.path, places) and f.severity is not Severity.REMARK for f in old)
    problems = tuple(f for f in chosen if f.severity is not Severity.REMARK)
    remarks = (
        replace(f, severity=Severity.WARNING) for f in chosen if f.severity is Severity.REMARK
    )
    prefix = context.repository.prefix
    return Validation(
        atoms, problems, left_out, settings=settings, prefix=prefix, remarks=tuple(remarks)
    )


def _findings(state: State, base: Collection[str] | None) -> tuple[Finding, ...]:
    lost = () if base is None else lost_content(state, base)
    others = (*state.history.findings_against(base), *further_findings(state), *lost)
    if further := [*state.settings.audible(others), *state.catalogue.remarks]:
        return in_order((*state.catalogue.findings, *further))
    return state.catalogue.findings


def _as_they_were(earlier: Sequence[State]) -> tuple[list[list[PlainFinding]], bool]:
    """The findings of each, and whether any may have a rule."""
    for each in earlier:
        # In another process, the cache is a quicker start than a state that has yet to be read.
        if each.like and not each.like.is_read:
            each.like = None
    return [plain(_findings(each, None)) for each in earlier], any(map(is_governed, earlier))


def _since(
    context: Context,
    earlier: Sequence[State],
    state: State,
    found: Sequence[Finding],
    known: Callable[[], tuple[list[list[PlainFinding]], bool]],
) -> Sequence[Finding]:
    """The findings that are new, with those that only a comparison can make.

    `known` waits for `_as_they_were`.
    """
    from cortex.review.new_problems import new_problems
    from cortex.review.since import changed_records, record_findings, rule_findings

    changed = list(changed_records(context.repository, earlier[0].tree, state.tree))
    of_records = list(record_findings(earlier[-1], state))
    before, was_governed = known()
    for each, theirs in zip(earlier, before, strict=True) if found else ():
        found = new_problems(each, findings_from(theirs), state, found)
    named = {(finding.code, finding.path) for finding in found}
    return [
        *found,
        *(finding for finding in changed if (finding.code, finding.path) not in named),
        *of_records,
        *untrusted_pins(earlier[-1], state),
        *(rule_findings(earlier, state) if was_governed or is_governed(state) else ()),
        *state.settings.audible(denied_records(earlier, state)),
    ]


def _committing(context: Context, index: IndexTree) -> Context:
    """A hook starts at the top of the checkout, and the workspace may be further down."""
    if (context.root / SETTINGS_PATH).exists():
        return context
    folders = [posixpath.dirname(p) for p in index.paths if posixpath.basename(p) == SETTINGS_PATH]
    outermost = [f for f in folders if not _is_within(f, [o for o in folders if o != f])]
    if not folders or "" in folders:
        return context
    if len(outermost) > 1:
        message = f"there are several workspaces here: {listed(outermost)}"
        hint = f"Name one, as in: cortex -C {outermost[0]} validate --staged"
        raise Refusal("several-workspaces", 422, message, hint)
    return replace(context, root=context.root / outermost[0])


def _selection(
    context: Context, state: State, paths: Sequence[str | Path]
) -> tuple[int, list[str]]:
    """How many atoms the paths take in, and the places to report on."""
    if not paths:
        return state.catalogue.contents.count, ["."]
    atoms = state.catalogue.outlines.values()
    wanted = [workspace_path(context, path) for path in paths]
    for path in wanted:
        on_disk = context.root / path
        if not (state.tree.exists(path) or on_disk.is_symlink() or on_disk.exists()):
            hint = did_you_mean(path, (atom.path for atom in atoms), "Check the path.")
            raise Refusal("unknown-path", 404, f"there is no file or folder {path}", hint)
    chosen = [a.paths for a in atoms if any(_is_within(path, wanted) for path in a.paths)]
    held = (path for files in chosen for path in files if not _is_within(path, wanted))
    return len(chosen), [*wanted, *held]


def _is_within(path: str, places: Sequence[str]) -> bool:
    return any(place in (".", path) or path.startswith(f"{place}/") for place in places)


def repairs(catalogue: Catalogue, findings: Iterable[Finding]) -> Iterator[Write]:
    codes = defaultdict(set)
    for finding in findings:
        if finding.code in REPAIRABLE:
            codes[finding.path].add(finding.code)
    for atom in sorted(catalogue.atoms.values(), key=lambda atom: atom.path):
        if atom.path in codes:
            path, dialect = catalogue.tree.follow(atom.path) or atom.path, atom.dialect
            data = catalogue.tree.read(path)
            mended = repaired(data, dialect.syntax, codes[atom.path], dialect.bare_keys)
            if mended != data:
                yield Write(path, mended)
