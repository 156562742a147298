"""The one shape of a finding, and of a refusal."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from cortex.secrets import redact


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    REMARK = "remark"
    """It changes nothing that an agent does. `--strict` shows it, as a warning."""


@dataclass(frozen=True, slots=True)
class Finding:
    """Something wrong in a file: where it is, what causes it and how to fix it."""

    code: str
    severity: Severity
    message: str
    path: str
    line: int
    hint: str

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR


def error(code: str, message: str, path: str, line: int = 1, hint: str = "") -> Finding:
    return Finding(code, Severity.ERROR, redact(message), path, line, redact(hint))


def warning(code: str, message: str, path: str, line: int = 1, hint: str = "") -> Finding:
    return Finding(code, Severity.WARNING, redact(message), path, line, redact(hint))


def remark(code: str, message: str, path: str, line: int = 1, hint: str = "") -> Finding:
    return Finding(code, Severity.REMARK, redact(message), path, line, redact(hint))


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Findings by file and line, each once."""
    return tuple(sorted(set(findings), key=lambda f: (f.path, f.line, f.code, f.message)))


PlainFinding = tuple[str, str, str, str, int, str]


def plain(findings: Iterable[Finding]) -> list[PlainFinding]:
    """Findings as the data that a cache, or another process, can hold."""
    return [(f.code, f.severity.value, f.message, f.path, f.line, f.hint) for f in findings]


def findings_from(rows: Iterable[PlainFinding]) -> list[Finding]:
    severities = {severity.value: severity for severity in Severity}
    return [Finding(row[0], severities[row[1]], *row[2:]) for row in rows]


class Refusal(Exception):
    """An operation that Cortex will not carry out.

    `status` is the HTTP status: 403 forbidden, 404 unknown, 409 conflict, 413 too large or
    422 invalid. `details` are further keys of the JSON form.
    """

    def __init__(
        self, code: str, status: int, message: str, hint: str = "", **details: object
    ) -> None:
        self.code = code
        self.status = status
        self.message = redact(message)
        self.hint = redact(hint)
        super().__init__(self.message)
        self.details = details
        self.finding: Finding | None = None
        """Its cause, if that is a fault in a file."""

    def to_json(self) -> dict[str, object]:
        shape = {"code": self.code, "status": self.status, "message": self.message}
        return {"error": {**shape, "hint": self.hint, **self.details}}


class Unreadable(Exception):
    """Content that cannot be read, raised by code that does not know which file it came from."""

    def __init__(self, code: str, message: str, line: int = 1, hint: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.line = line
        self.hint = hint

    def finding(self, path: str) -> Finding:
        return error(self.code, self.message, path, self.line, self.hint)

    def refusal(self, path: str) -> Refusal:
        return refusal_for(self.finding(path))


def refusal_for(finding: Finding) -> Refusal:
    """The refusal of an operation that cannot go on because of this finding."""
    status = 413 if finding.code == "limit-exceeded" else 422
    message = f"{finding.path}:{finding.line}: {finding.message}"
    refusal = Refusal(finding.code, status, message, finding.hint)
    refusal.finding = finding
    return refusal
