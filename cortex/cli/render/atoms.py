"""An atom as text; and pins, with their drift and their losses."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from cortex.cli.render.changes import level_text
from cortex.cli.terminal import one_line, styled, table
from cortex.codes import english
from cortex.context.views import AtomView
from cortex.documents.spelling import listed
from cortex.jsonable import jsonable
from cortex.model.terms import AtomType
from cortex.storage.plan import Plan, Write

if TYPE_CHECKING:
    from cortex.install.drift import InstanceDrift
    from cortex.install.installer import LeftOut, Pinned
    from cortex.model.host import Loss
    from cortex.releases.levels import Reason


_SENTENCES = frozenset({"responsibilities", "scopeIn", "scopeOut", "track record"})
_LONGEST_ROW = 10_000

_STATE_STYLES = {"current": "green", "removed": "red"}
_MOST_STEPS = 20


def atom_lines(atom: AtomView) -> Iterator[str]:
    version = atom.version_semver or "not released"
    if atom.version_semver and atom.unreleased:
        version += styled(", with unreleased changes", "yellow")
    yield f"{styled(atom.id, 'bold')}  {version}"
    yield from table([(styled(english(name), "dim"), text) for name, text in _rows(atom)], "  ")
    if atom.markdown:
        yield from ("", *atom.markdown.split("\n"))


def _rows(atom: AtomView) -> Iterator[tuple[str, str]]:
    unlimited = "every tool (unrestricted)" if atom.type is AtomType.PROFILE else None
    facts = {
        "label": atom.label,
        "type": english(atom.type),
        "description": None
        if atom.description == atom.details.get("mission")
        else atom.description,
        "status": atom.status,
        "yanked": atom.yanked and (atom.yanked.reason or "yes"),
        "famille": " / ".join(filter(None, (atom.famille, atom.sous_famille))),
        "tags": atom.tags,
        "contributor": atom.contributor,
        **atom.details,
        "data": atom.data,
        "tools": unlimited if atom.tools is None else atom.tools or "none",
        "disallowedTools": atom.disallowed_tools,
        "pre-approved": atom.preapproved_tools,
        "equipeDe": [
            e.bloc + (" (support)" if e.weight == "support" else "") for e in atom.equipe_de
        ],
        "composes": atom.composes,
        "profiles": atom.profiles,
        "dna": [f"{axis} {value:.2f}" for axis, value in (jsonable(atom.dna) or {}).items()],
        "track record": [f"{each.version}: {each}" for each in atom.track_record],
        "path": f"{atom.path} ({atom.dialect})",
        "installed from": atom.installed_from,
        "side files": [file.path for file in atom.side_files],
        "hash": atom.content_hash,
    }
    for name, value in facts.items():
        if not value:
            continue
        if name in _SENTENCES:
            yield from (("" if n else name, one_line(entry)) for n, entry in enumerate(value))
        elif isinstance(value, list | tuple):
            yield name, one_line(", ".join(map(str, value)), _LONGEST_ROW)
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            text = english(text) if name in ("origin", "blocType") else text
            yield name, one_line(text, _LONGEST_ROW)


def pin_name(identifier: str, target: str | None) -> str:
    return f"{styled(identifier, 'bold')} ({target or 'enforced by Cortex'})"


def pin_lines(pins: Sequence["Pinned"]) -> Iterator[str]:
    for pin in pins[:_MOST_STEPS]:
        name = f"  as {pin.name}" if pin.name else ""
        yield f"{pin_name(pin.id, pin.into or pin.target)}  {pin.version}{name}"
    if len(pins) > _MOST_STEPS:
        yield f"and {len(pins) - _MOST_STEPS} more pins"


def left_out_lines(atoms: Sequence["LeftOut"]) -> Iterator[str]:
    """Each hint is given once, after the last atom that it is for."""
    last = {each.hint: each for each in atoms}
    for each in atoms:
        name = f"{each.id} ({each.target})" if each.target else each.id
        yield f"{styled('left out', 'red')}  {name}: {each.code}: {one_line(each.message, 400)}"
        if each.hint and last[each.hint] is each:
            yield f"  {each.hint}"


def reason_lines(reasons: Iterable["Reason"]) -> Iterator[str]:
    rows = [
        (
            reason.rule,
            one_line(f"{reason.field}: {reason.message}" if reason.field else reason.message),
        )
        for reason in reasons
    ]
    return table(rows, "  ")


def loss_lines(losses: Iterable["Loss"]) -> Iterator[str]:
    for loss in losses:
        label = (
            styled("limit lost", "red") if loss.restriction else styled("not expressed", "yellow")
        )
        label = styled("not allowed", "red") if loss.field == "commands" else label
        yield f"{label}  {loss.atom}: {one_line(loss.message)}"


def warning_lines(warnings: Iterable[str]) -> Iterator[str]:
    return (f"{styled('warning', 'yellow')}  {one_line(warning)}" for warning in warnings)


def step_lines(plan: Plan, dry_run: bool) -> Iterator[str]:
    """A plan that is only proposed is shown whole."""
    plan = tuple(step for step in plan if not step.path.endswith(".original"))
    verbs = ("Would write", "Would delete") if dry_run else ("  wrote", "  deleted")
    shown = plan if dry_run or len(plan) <= _MOST_STEPS else plan[: _MOST_STEPS - 1]
    for step in shown:
        yield f"{verbs[not isinstance(step, Write)]} {one_line(step.path)}"
    if len(shown) < len(plan):
        yield f"  and {len(plan) - len(shown)} more files"


def drift_lines(instances: Sequence["InstanceDrift"]) -> Iterator[str]:
    several = len({each.project for each in instances}) > 1
    rows = [
        (
            (f"{each.project}: " if several else "") + pin_name(each.id, each.target),
            styled(each.state, _STATE_STYLES.get(each.state, "yellow")),
            f"{each.pinned} → {each.latest}" if each.level and each.latest else each.pinned,
            level_text(each.level) if each.level and each.latest else "",
        )
        for each in instances
    ]
    for each, heading in zip(instances, table(rows), strict=True):
        yield heading
        yield from reason_lines(each.reasons)
        if each.fields:
            yield f"  differs in {one_line(listed((change.field for change in each.fields), 10))}"
        for path in each.files:
            fate = (
                "missing" if path in each.missing else "added" if path in each.added else "edited"
            )
            yield f"  {fate} {one_line(path)}"
        yield from (f"  {line}" for line in warning_lines(each.warnings))
