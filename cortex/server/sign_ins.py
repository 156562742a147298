"""The browsers that are signed in. A cookie names one of these, and never holds a token."""

import hmac
import secrets
import time
from typing import NamedTuple

LIFETIME_SECONDS = 7 * 24 * 3600
_MOST = 1000


class _SignIn(NamedTuple):
    secret: str
    ends: float


class SignIns:
    """They are kept in memory, so all end with the server."""

    def __init__(self) -> None:
        self._open: dict[str, _SignIn] = {}
        self._key = secrets.token_bytes(32)

    def start(self, secret: str) -> str:
        """Gives the cookie's value."""
        cookie = secrets.token_urlsafe(32)
        self._open[cookie] = _SignIn(secret, time.time() + LIFETIME_SECONDS)
        if len(self._open) > _MOST:
            self.end(next(iter(self._open)))
        return cookie

    def secret(self, cookie: str) -> str:
        """The token that it was started with, which may have been revoked since. Or nothing."""
        found = self._open.get(cookie)
        return found.secret if found and time.time() < found.ends else ""

    def end(self, cookie: str) -> None:
        self._open.pop(cookie, None)

    def form_key(self, cookie: str) -> str:
        """What each of this browser's forms carries, and no other site's page can know."""
        return hmac.new(self._key, cookie.encode(errors="replace"), "sha256").hexdigest()
