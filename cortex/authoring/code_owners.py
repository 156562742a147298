"""Has the forge ask for an owner's review of the files that could open the gate."""

import re
from pathlib import Path

from cortex.documents.text import decode
from cortex.layout import SETTINGS_PATH
from cortex.model.terms import TYPE_FOLDERS, AtomType
from cortex.problems import Refusal
from cortex.releases.ledger import APPROVALS
from cortex.storage.plan import Write
from cortex.storage.repository import Repository

# Each forge reads the first of these that exists.
_PLACES = {
    "github": (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    "gitlab": ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"),
}
_JOBS = {
    "github": ("/.github/workflows/cortex-*",),
    "gitlab": ("/.gitlab-ci.yml", "/.gitlab/cortex-ci*"),
}
_OWNERS = re.compile(r"[\w.+-]*@[\w./-]+(?: +[\w.+-]*@[\w./-]+)*")
_HEADING = "# Whoever owns these decides what agents may do."


def code_owners(
    forge: str, repository: Repository, top: Path, owner: str | None
) -> tuple[Write | None, str | None]:
    """The file with Cortex's entries at its end, where they win, and what is left to the user."""
    if owner is not None and not _OWNERS.fullmatch(owner := owner.strip()):
        hint = "Write it as in @name, @organisation/team or name@example.com."
        raise Refusal("invalid-value", 422, f'"{owner}" is not a code owner', hint)
    path = next((p for p in _PLACES[forge] if (top / p).is_file()), f".{forge}/CODEOWNERS")
    saved = decode((top / path).read_bytes() if (top / path).is_file() else b"")
    folder = "/" + re.sub(r"[\s*?#\\\[]", lambda found: f"\\{found[0]}", repository.prefix)
    guarded = (f"{APPROVALS}/", SETTINGS_PATH, f"{TYPE_FOLDERS[AtomType.GOVERNANCE]}/")
    patterns = [*(folder + each for each in guarded), *_JOBS[forge], f"/{path}"]
    lines = saved.text.splitlines()
    if not (
        missing := [
            p for p in patterns if not any(n.startswith((f"{p} ", f"{p}\t")) for n in lines)
        ]
    ):
        return None, None
    everything = (
        n.partition("#")[0][1:].strip() for n in reversed(lines) if n.split()[:1] == ["*"]
    )
    advice = None
    if not (owner := owner or next(everything, None)):
        owner = _account(repository)
        advice = f"{path} names {owner}. If a team or someone else is to approve, change that."
    newline = "\r\n" if "\r\n" in saved.text else "\n"
    gap = newline * (bool(lines) + (saved.text[-1:] not in ("", "\n")))
    entries = newline.join([_HEADING, *(f"{pattern} {owner}" for pattern in missing), ""])
    return Write(path, saved.encode(saved.text + gap + entries)), advice


def _account(repository: Repository) -> str:
    url = repository.ask("config", "remote.origin.url") if repository.exists else None
    found = re.fullmatch(r"(?:\w+://[^/]+/|[^/]+:)([\w.-]+)/.+", url or "")
    return f"@{found[1] if found else 'OWNER'}"
