"""Screens the catalogue's files for credentials and hidden text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from cortex.documents.hidden_text import find_hidden
from cortex.documents.secrets import REDACTED, find_secrets
from cortex.problems import Finding, error, warning

_FRAGMENT = 10
_WORD = re.compile(rf"[A-Za-z0-9+/=_-]{{{_FRAGMENT},}}")
_REVOKE = "Revoke it, and read it from the environment. If it is a dummy, silence it in cortex.yml."
_DELETE = "Delete it: an agent reads it, and a reviewer cannot see it."


class Screening:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._fragments: dict[str, set[str]] = defaultdict(set)

    def add(self, path: str, text: str) -> None:
        for secret in find_secrets(text):
            message = f"this line holds a credential ({secret.kind})"
            self.findings.append(error("secret", message, path, secret.line, _REVOKE))
            self._fragments[path].update(_fragments(text[secret.start : secret.end]))
        for line, runs in groupby(find_hidden(text), lambda hidden: hidden.line):
            gravest, *others = sorted(runs, key=lambda hidden: not hidden.is_error)
            more = f", and {len(others):,} more" if others else ""
            report = error if gravest.is_error else warning
            message = f"this line hides {gravest.description}{more}"
            self.findings.append(report("hidden-text", message, path, line, _DELETE))

    def scrubbed(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """A message may quote a credential cut short or in lower case, past recognition."""
        for finding in findings:
            if fragments := self._fragments.get(finding.path):
                message, hint = (_scrub(t, fragments) for t in (finding.message, finding.hint))
                finding = replace(finding, message=message, hint=hint)
            yield finding


def _fragments(text: str) -> set[str]:
    return {text[n : n + _FRAGMENT].lower() for n in range(len(text) - _FRAGMENT + 1)}


def _scrub(text: str, fragments: set[str]) -> str:
    return _WORD.sub(lambda word: REDACTED if _fragments(word[0]) & fragments else word[0], text)
