"""An audit as text, as a spreadsheet, and as a bill of materials."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cortex.audit.report import Audit, AuditedAtom, Grant, Origin, Place
from cortex.cli.terminal import one_line, styled, table
from cortex.documents.spelling import counted

_MOST_LOCAL = 30
_MOST_SENTENCES = 5
_COLUMNS = (
    *("source", "commit", "error", "path", "id", "origin", "version", "latest", "yanked"),
    *("powers", "gained", "edited", "behind", "yankReason", "name", "outside"),
)
# With the full-width forms, which some spreadsheets take for the same.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def audit_lines(audit: Audit, kinds: Sequence[str], is_filtered: bool) -> Iterator[str]:
    for identifier, versions in audit.by_atom().items():
        latest = next(iter(versions.values()))[0].atom.latest
        offer = f"latest {latest}" if latest else "no release on offer"
        yield f"{styled(identifier, 'bold')}  {styled(offer, 'dim')}"
        rows = table(
            [_traced_row(place) for places in versions.values() for place in places], "    "
        )
        for version, places in versions.items():
            yield f"  {version}  {_standing(places[0].atom)}"
            for _, atom in places:
                yield next(rows)
                yield from _sentences(atom, atom.gained, "red")
                yield from _sentences(atom, [p for p in atom.powers if p.is_of(kinds)], "dim")
        yield ""
    yield from _local_lines(audit, kinds, is_filtered)
    if unread := audit.unread:
        yield styled("Not read", "red")
        yield from table([(each.source, one_line(each.error or "", 300)) for each in unread], "  ")
        yield ""
    yield from _summary(audit, is_filtered)


def _standing(atom: AuditedAtom) -> str:
    behind = f"{counted(atom.behind, 'release')} behind" if atom.behind else ""
    if atom.yanked:
        reason = f": {one_line(atom.yank_reason, 200)}" if atom.yank_reason else ""
        return f"{behind and f'{behind}, '}{styled(f'yanked{reason}', 'red')}"
    if atom.latest is None:
        return styled("removed from the catalogue", "yellow")
    return styled(behind, "yellow") if behind else styled("current", "green")


def _traced_row(place: Place) -> tuple[str, ...]:
    source, atom = place
    is_widened = any(power.kind != "unread" for power in atom.gained)
    notes = (
        "edited" * (atom.edited and atom.origin is Origin.PINNED),
        styled("widened" if is_widened else "unread", "red") * bool(atom.gained),
        _outside(atom),
    )
    return atom.origin, source, atom.path, ", ".join(filter(None, notes))


def _sentences(atom: AuditedAtom, powers: Sequence[Grant], style: str) -> Iterator[str]:
    folder = f"{atom.path.rpartition('/')[0]}/"
    for power in powers[:_MOST_SENTENCES]:
        path = power.path.removeprefix(folder)
        message = one_line(power.message.replace(f"`{power.path}`", f"`{path}`"), 300)
        is_named = power.path == atom.path or f"`{path}`" in message
        place = f"line {power.line}" if is_named else f"{path}:{power.line}"
        yield f"      {styled(message, style)}  {styled(place, 'dim')}"
    if (more := len(powers) - _MOST_SENTENCES) > 0:
        yield f"      and {more:,} more"


def _local_lines(audit: Audit, kinds: Sequence[str], is_filtered: bool) -> Iterator[str]:
    places = [place for place in audit.places if place.atom.origin is Origin.LOCAL]
    shown = places
    if not is_filtered and len(places) > _MOST_LOCAL:
        shown = sorted(places, key=lambda p: -len(_kinds(p.atom.powers)))[:_MOST_LOCAL]
    if not shown:
        return
    yield f"{styled('Local', 'bold')}  {styled('like no release of this workspace', 'dim')}"
    shown = sorted(shown, key=lambda place: (place.atom.id, place.source))
    about = (filter(None, (", ".join(_kinds(a.powers)), _outside(a))) for _, a in shown)
    rows = [(a.id, s, a.path, "; ".join(notes)) for (s, a), notes in zip(shown, about, strict=True)]
    for line, (_, atom) in zip(table(rows, "  "), shown, strict=True):
        yield line
        yield from _sentences(atom, [p for p in atom.powers if p.is_of(kinds)], "dim")
    if more := len(places) - len(shown):
        yield f"  and {more:,} more, with fewer kinds of power. --format csv lists them all."
    yield ""


def _summary(audit: Audit, is_filtered: bool) -> Iterator[str]:
    atoms = [atom for _, atom in audit.places]
    number = len(audit.distinct) - len(audit.unread)
    read = counted(number, "repository", "repositories")
    if cached := sum(each.is_cached for each in audit.distinct):
        read += f" ({cached:,} unchanged since the last audit)"
    counts = Counter(atom.origin for atom in atoms)
    origins = ", ".join(f"{counts[origin]:,} {origin}" for origin in Origin if counts[origin])
    if atoms:
        yield f"{counted(len(atoms), 'atom')} in {read}: {origins}."
    elif number:
        yield f"No atom {'matches' if is_filtered else 'is'} in {read}."
    faults = {
        "on a yanked release": sum(atom.yanked for atom in atoms),
        "widened, or changed in a way that was not understood": sum(
            bool(atom.gained) for atom in atoms
        ),
    }
    told = [f"{number:,} {fault}" for fault, number in faults.items() if number]
    if unread := len(audit.unread):
        told.append(f"{counted(unread, 'repository', 'repositories')} not read")
    if told:
        yield styled(f"{'; '.join(told)}.", "red")


def _kinds(powers: Iterable[Grant]) -> list[str]:
    return list(dict.fromkeys(power.kind for power in powers))


def _outside(atom: AuditedAtom) -> str:
    if (outside := atom.outside) is None:
        return ""
    ref = f"#{outside.ref}" if outside.ref else ""
    return one_line(f"from {outside.source}{ref} ({outside.installer})", 200)


def _facts(atom: AuditedAtom) -> dict[str, Any]:
    def listed(powers: Iterable[Grant]) -> list[str]:
        return list(dict.fromkeys(f"{power.kind}: {power.subject}" for power in powers))

    return {
        "path": atom.path,
        "id": atom.id,
        "origin": atom.origin.value,
        "version": atom.version,
        "latest": atom.latest,
        "yanked": str(atom.yanked).lower(),
        "powers": listed(atom.powers),
        "gained": listed(atom.gained),
        "edited": str(atom.edited).lower(),
        "behind": str(atom.behind) if atom.version else None,
        "yankReason": atom.yank_reason,
        "name": atom.name,
        "outside": _outside(atom),
    }


def as_csv(audit: Audit) -> str:
    """A row for each atom. A repository that has none gets one too."""
    text = io.StringIO()
    # With every cell in quotes, a spreadsheet that splits at ";" finds no start of a formula.
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_ALL, lineterminator="\n")
    text.write(",".join(_COLUMNS) + "\n")
    for each in audit.repositories:
        about = {"source": each.source, "commit": each.commit, "error": each.error}
        for facts in [_facts(atom) for atom in each.atoms] or [{}]:
            writer.writerow({key: _cell(value) for key, value in (about | facts).items()})
    return text.getvalue().removesuffix("\n")


def _cell(value: str | list[str] | None) -> str:
    text = one_line(" | ".join(value) if isinstance(value, list) else value or "", 30_000)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def as_cyclonedx(audit: Audit) -> Any:
    """Each repository is an application, which depends on its atoms."""
    from importlib.metadata import version

    from cyclonedx.model import Property
    from cyclonedx.model.bom import Bom
    from cyclonedx.model.component import Component, ComponentType
    from cyclonedx.model.dependency import Dependency
    from cyclonedx.output.json import JsonV1Dot6

    def component(kind: ComponentType, ref: str, name: str, facts: dict[str, Any]) -> Component:
        release = facts.pop("version")
        lists = {key: each if isinstance(each, list) else [each] for key, each in facts.items()}
        properties = [
            Property(name=f"cortex:{key}", value=one_line(value))
            for key, values in lists.items()
            for value in filter(None, values)
        ]
        return Component(type=kind, bom_ref=ref, name=name, version=release, properties=properties)

    def written(bom: Bom) -> Any:
        return json.loads(JsonV1Dot6(bom).output_as_string())

    tools = Bom()
    tools.metadata.tools.components.add(
        Component(name="cortex", version=version("cortex-catalogue"))
    )
    whole = written(tools) | {"components": [], "dependencies": []}
    # The library's time grows as the square of the components, so it takes a repository at a time.
    for number, each in enumerate(audit.repositories, 1):
        ref, about = f"repository-{number}", {"source": each.source, "commit": each.commit}
        facts = {"version": each.commit, "error": each.error}
        repository = component(ComponentType.APPLICATION, ref, each.source, facts)
        atoms = [
            component(ComponentType.DATA, f"{ref}-atom-{n}", atom.id, about | _facts(atom))
            for n, atom in enumerate(each.atoms, 1)
        ]
        needs = Dependency(repository.bom_ref, [Dependency(atom.bom_ref) for atom in atoms])
        part = written(Bom(components=[repository, *atoms], dependencies=[needs]))
        for key in ("components", "dependencies"):
            whole[key] += part[key]
    return whole
