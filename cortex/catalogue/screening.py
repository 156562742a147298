"""Screens the catalogue's files for credentials and hidden text."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from cortex.documents.hidden_text import find_hidden
from cortex.problems import Finding, error, warning
from cortex.secrets import Secret, find_secrets

_REVOKE = "Revoke it, and read it from the environment. If it is a dummy, silence it in cortex.yml."
_DELETE = "Delete it: an agent reads it, and a reviewer cannot see it."


def screen(path: str, text: str, secrets: Iterable[Secret] | None = None) -> Iterator[Finding]:
    """`secrets` are those of the text, if they have been looked for already."""
    for secret in find_secrets(text, path) if secrets is None else secrets:
        message = f"this line holds a credential ({secret.kind})"
        yield error("secret", message, path, secret.line, _REVOKE)
    for line, runs in groupby(find_hidden(text), lambda hidden: hidden.line):
        gravest, *others = sorted(runs, key=lambda hidden: not hidden.is_error)
        more = f", and {len(others):,} more" if others else ""
        report = error if gravest.is_error else warning
        message = f"this line hides {gravest.description}{more}"
        yield report("hidden-text", message, path, line, _DELETE)
