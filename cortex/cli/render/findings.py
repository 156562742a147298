"""Findings and plans as text."""

from collections.abc import Iterable, Iterator, Sequence

from cortex.cli.terminal import one_line, styled
from cortex.documents.spelling import counted
from cortex.problems import Finding
from cortex.storage.plan import Plan, Write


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
