"""Findings and plans as text, and in the forms that CI systems read."""

import os
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from cortex.cli.terminal import one_line, styled
from cortex.documents.spelling import counted
from cortex.problems import Finding
from cortex.storage.plan import Plan, Write

_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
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
    for finding in sorted(findings, key=lambda finding: not finding.is_error):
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
    results = [_result(finding, codes.index(finding.code), prefix) for finding in findings]
    run = {"tool": {"driver": driver}, "results": results}
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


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
