"""Reads the reports that `cortex audit --format json` wrote, and joins them into one."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from cortex.audit.report import (
    Audit,
    AuditedAtom,
    AuditedRepository,
    Grant,
    Origin,
    Outside,
    Standings,
    changed,
)
from cortex.audit.targets import without_credentials
from cortex.documents.text import decode
from cortex.limits import FILE
from cortex.problems import Refusal, Unreadable
from cortex.releases.history import History
from cortex.releases.levels import parse_version

T = TypeVar("T")
_HINT = 'Write it with "cortex audit SOURCE... --format json".'
_SHAPES = {str: "text", list: "a list", dict: "an object", bool: "true or false", int: "a number"}


def read_reports(paths: Iterable[Path], history: History) -> Audit:
    """What is latest or yanked is as `history` has it today, however old a report is."""
    found: dict[str, AuditedRepository] = {}
    for later in (repository for path in paths for repository in _repositories(path)):
        earlier = found.get(later.source)
        found[later.source] = _joined(earlier, later) if earlier else later
    standings = Standings(history)

    def today(atom: AuditedAtom) -> AuditedAtom:
        is_known = atom.version and history.find(atom.id, atom.version)
        return replace(atom, **standings[atom.id, atom.version or ""]) if is_known else atom

    return changed(Audit(tuple(found.values())), today)


def _joined(earlier: AuditedRepository, later: AuditedRepository) -> AuditedRepository:
    """A failure gives way to a reading. Two readings of one commit may have had other filters."""
    if later.error is not None and earlier.error is None:
        return earlier
    if later.commit is None or later.commit != earlier.commit:
        return later
    atoms = {(atom.path, atom.name): atom for atom in (*earlier.atoms, *later.atoms)}
    return replace(later, atoms=tuple(atoms.values()))


def _repositories(path: Path) -> list[AuditedRepository]:
    try:
        report = json.loads(decode(FILE.read_file(path)).text)
        if not isinstance(report, dict) or "repositories" not in report:
            raise Unreadable("invalid-value", 'it has no "repositories"', 1, _HINT)
        return [_repository(each) for each in _objects(report, "repositories")]
    except OSError as fault:
        raise Refusal("unknown-path", 404, f"{path}: {fault.strerror}", _HINT) from None
    except (ValueError, RecursionError) as fault:
        line = getattr(fault, "lineno", 1)
        raise Unreadable("invalid-value", "it is not JSON", line, _HINT).refusal(
            str(path)
        ) from None
    except Unreadable as fault:
        raise fault.refusal(str(path)) from None


def _repository(entry: Mapping[str, Any]) -> AuditedRepository:
    return AuditedRepository(
        without_credentials(_needed(entry, "source")),
        _value(entry, "commit", str),
        _value(entry, "error", str),
        tuple(map(_atom, _objects(entry, "atoms"))),
    )


def _atom(entry: Mapping[str, Any]) -> AuditedAtom:
    identifier, origin = _needed(entry, "id"), _needed(entry, "origin")
    version, outside = _value(entry, "version", str), _value(entry, "outside", dict)
    if origin not in tuple(Origin) or (version and parse_version(version) != version):
        message = f'"{identifier}" has an origin or a version that no audit gives'
        raise Unreadable("invalid-value", message, 1, _HINT)
    return AuditedAtom(
        path=_needed(entry, "path"),
        id=identifier,
        origin=Origin(origin),
        version=version,
        latest=_value(entry, "latest", str),
        yanked=bool(_value(entry, "yanked", bool)),
        powers=tuple(map(_grant, _objects(entry, "powers"))),
        gained=tuple(map(_grant, _objects(entry, "gained"))),
        edited=bool(_value(entry, "edited", bool)),
        behind=_value(entry, "behind", int) or 0,
        yank_reason=_value(entry, "yankReason", str),
        name=_value(entry, "name", str) or identifier,
        hash=_value(entry, "hash", str),
        outside=_outside(outside) if outside else None,
    )


def _grant(entry: Mapping[str, Any]) -> Grant:
    subject, path, message = (_value(entry, k, str) or "" for k in ("subject", "path", "message"))
    return Grant(_needed(entry, "kind"), subject, path, _value(entry, "line", int) or 1, message)


def _outside(entry: Mapping[str, Any]) -> Outside:
    source = without_credentials(_needed(entry, "source"))
    return Outside(_needed(entry, "installer"), source, _value(entry, "ref", str))


def _objects(entry: Mapping[str, Any], key: str) -> Iterator[Mapping[str, Any]]:
    for each in _value(entry, key, list) or ():
        if not isinstance(each, dict):
            raise Unreadable("invalid-value", f'each of "{key}" must be an object', 1, _HINT)
        yield each


def _needed(entry: Mapping[str, Any], key: str) -> str:
    if (value := _value(entry, key, str)) is None:
        raise Unreadable("missing-field", f'an entry has no "{key}"', 1, _HINT)
    return value


def _value(entry: Mapping[str, Any], key: str, shape: type[T]) -> T | None:
    if (value := entry.get(key)) is not None and not isinstance(value, shape):
        raise Unreadable("invalid-value", f'"{key}" must be {_SHAPES[shape]}', 1, _HINT)
    return value
