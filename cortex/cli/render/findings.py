"""Findings and plans as text, and in the forms that CI systems read."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar
from urllib.parse import quote

from cortex.cli.terminal import one_line, styled
from cortex.documents.spelling import counted, listed
from cortex.problems import Finding
from cortex.storage.plan import Plan, Write

_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
T = TypeVar("T")
_PARTICULARS = re.compile(r'"[^"]*"|\S*[./\d]\S*')
_MOST_GROUPS = 50
_MOST_ANNOTATIONS = 1000
# GitHub keeps this many results of a run, and refuses a file with five times as many.
_MOST_RESULTS = 5000
_MESSAGE_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_MESSAGE = str.maketrans(_MESSAGE_ESCAPES)
_PROPERTY = str.maketrans(_MESSAGE_ESCAPES | {":": "%3A", ",": "%2C"})


def finding_lines(findings: Iterable[Finding]) -> Iterator[str]:
    for finding in findings:
        severity = styled(finding.severity, "red" if finding.is_error else "yellow")
        place = styled(f"{one_line(finding.path)}:{finding.line}:", "bold")
        yield f"{place} {severity} {finding.code}: {one_line(finding.message)}"
        if finding.hint:
            yield f"  {one_line(finding.hint)}"


def grouped_lines(findings: Sequence[Finding]) -> Iterator[str]:
    """Each kind of finding once, with the first few of its other places."""
    groups = list(repeats(findings, shape_of))
    if len(groups) > _MOST_GROUPS:
        groups = list(repeats(findings, lambda finding: (finding.severity, finding.code), 2))
    for first, *others in groups:
        yield from finding_lines([first])
        if others:
            places = listed((one_line(f"{each.path}:{each.line}") for each in others), 3)
            yield styled(f"  {len(others) + 1:,} like this in all. The others: {places}", "dim")
    if len(groups) < len(findings):
        yield 'Repeats are grouped. "cortex validate --all" lists each.'


def repeats(items: Iterable[T], key: Callable[[T], Hashable], fewest: int = 4) -> Iterator[list[T]]:
    """Those that are alike, together if there are at least `fewest`. The order is kept."""
    groups: dict[Hashable, list[T]] = {}
    keyed = [(key(item), item) for item in items]
    for name, item in keyed:
        groups.setdefault(name, []).append(item)
    for name, item in keyed:
        if name in groups:
            yield groups.pop(name) if len(groups[name]) >= fewest else [item]


def shape_of(finding: Finding) -> Hashable:
    """The same for two findings that differ only in their names, paths and numbers."""
    words = _PARTICULARS.sub("", finding.message).split()
    return finding.severity, finding.code, *words[:6]


def tally(findings: Sequence[Finding]) -> str:
    errors = sum(finding.is_error for finding in findings)
    if not findings:
        return "no problems"
    return f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}"


def plan_lines(plan: Plan) -> Iterator[str]:
    for step in plan:
        yield f"Would {'write' if isinstance(step, Write) else 'delete'} {step.path}"


def annotation_lines(findings: Iterable[Finding], prefix: str) -> Iterator[str]:
    """GitHub Actions' workflow commands. Errors come first, since it shows only a few."""
    for finding in _gravest(findings, _MOST_ANNOTATIONS):
        file = (prefix + finding.path).translate(_PROPERTY)
        place = f"file={file},line={finding.line},title={finding.code}"
        yield f"::{finding.severity} {place}::{_text(finding).translate(_MESSAGE)}"


def sarif_log(findings: Sequence[Finding], prefix: str) -> dict[str, object]:
    from importlib.metadata import version

    codes = sorted({finding.code for finding in findings})
    driver = {
        "name": "Cortex",
        "version": version("cortex-catalogue"),
        "rules": [_rule(code) for code in codes],
    }
    results = [
        _result(finding, codes.index(finding.code), prefix)
        for finding in _gravest(findings, _MOST_RESULTS)
    ]
    run = {"tool": {"driver": driver}, "results": results}
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _gravest(findings: Iterable[Finding], most: int) -> list[Finding]:
    return sorted(findings, key=lambda finding: not finding.is_error)[:most]


def _rule(code: str) -> dict[str, object]:
    from cortex.codes import explain

    about = explain(code)
    return {
        "id": code,
        "shortDescription": {"text": about.summary.partition(". ")[0].rstrip(".") + "."},
        "fullDescription": {"text": about.summary},
        "help": {"text": about.fix or about.summary},
    }


def _result(finding: Finding, rule: int, prefix: str) -> dict[str, object]:
    place = {
        "artifactLocation": {"uri": quote(os.fsencode(prefix + finding.path))},
        "region": {"startLine": max(1, finding.line)},
    }
    return {
        "ruleId": finding.code,
        "ruleIndex": rule,
        "level": finding.severity,
        "message": {"text": _text(finding)},
        "locations": [{"physicalLocation": place}],
    }


def _text(finding: Finding) -> str:
    return f"{finding.message}\n{finding.hint}".rstrip()
