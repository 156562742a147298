"""A workspace's tokens. Only their hashes are kept, among the user's own settings."""

import contextlib
import hashlib
import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import click

from cortex.documents.spelling import did_you_mean
from cortex.jsonable import jsonable, timestamp
from cortex.missions.moves import actor_name
from cortex.problems import Refusal
from cortex.storage import disk
from cortex.workspace.door_access import DoorAccess
from cortex.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Token:
    id: str
    actor: str
    may_write: bool
    created_at: str


class Tokens:
    """One file a token, named by its hash: no lock is needed, and a revocation holds at once."""

    def __init__(self, workspace: Workspace) -> None:
        self._clock = DoorAccess(workspace).now
        settings = os.environ.get("CORTEX_HOME") or click.get_app_dir("cortex")
        self.folder = Path(settings, "tokens", _hash(str(workspace.root))[:32])

    def create(
        self, actor: str, may_write: bool, dry_run: bool = False
    ) -> tuple[Token, str | None]:
        """Gives the secret, which is never to be had again."""
        if not (actor := actor_name(actor)) or not actor.isprintable():
            raise Refusal("invalid-value", 422, "the actor needs a name", "Say who will use it.")
        token = Token(secrets.token_hex(4), actor, may_write, timestamp(self._clock()))
        if dry_run:
            return token, None
        secret = new_secret()
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        disk.replace_file(self._file(secret), json.dumps(jsonable(token)).encode(), 0o600)
        return token, secret

    def find(self, secret: str) -> Token | None:
        return _read(self._file(secret))

    def revoke(self, name: str, dry_run: bool = False) -> list[Token]:
        """The token with this id, or all of this actor's."""
        every = self._all()
        chosen = {file: token for file, token in every.items() if name in (token.id, token.actor)}
        if not chosen:
            hint = did_you_mean(name, [t.id for t in every.values()], 'See "cortex token list".')
            raise Refusal("unknown-token", 404, f'there is no token "{name}"', hint)
        for file in () if dry_run else chosen:
            file.unlink(missing_ok=True)
        disk.sync_folder(self.folder)
        return list(chosen.values())

    def list(self) -> list[Token]:
        return sorted(self._all().values(), key=lambda token: (token.created_at, token.id))

    def _all(self) -> dict[Path, Token]:
        return {file: token for file in self.folder.glob("*.json") if (token := _read(file))}

    def _file(self, secret: str) -> Path:
        return self.folder / f"{_hash(secret)}.json"


def new_secret() -> str:
    return f"cortex_{secrets.token_urlsafe(32)}"


def _hash(text: str) -> str:
    # A token is 256 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _read(file: Path) -> Token | None:
    """A damaged file lets nobody in."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        saved = json.loads(file.read_bytes())
        return Token(saved["id"], saved["actor"], saved["mayWrite"] is True, saved["createdAt"])
    return None
