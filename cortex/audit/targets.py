"""Turns what the user named, and the lists among it, into the repositories to read."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from cortex.documents.text import decode
from cortex.limits import IMPORT
from cortex.problems import Refusal, Unreadable
from cortex.secrets import redact
from cortex.sources.remotes import Address

_OWNER_AND_NAME = re.compile(r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+")
_ON_THE_WEB = re.compile(r"https?://|[\w-]+(\.[\w-]+)+/[\w-]+/\w")
_LOGIN = re.compile(r"(?<=://)[^/\s]*:[^/\s]*@")
_ADDRESS_KEYS = ("url", "sshUrl", "nameWithOwner")
_HINT = 'Put one git URL, OWNER/REPO or path on each line, or use "gh repo list --json url".'


class Target(NamedTuple):
    source: str
    """As it was given, less any credential."""
    address: Address
    folder: Path | None
    """Where it is, if that is on this machine."""

    @property
    def key(self) -> tuple[str, str | None, str | None]:
        return str(self.folder or self.address.url), self.address.ref, self.address.folder


def targets(sources: Iterable[str | bytes], base: Path) -> list[Target]:
    """Bytes, and a path that leads to a file, are lists. Each source counts once."""
    named = dict.fromkeys(each for source in sources for each in _expanded(source, base))
    if not named:
        raise Refusal("invalid-value", 422, "the list names no repository", _HINT)
    return [_target(text, base) for text in named]


def without_credentials(text: str) -> str:
    location, mark, fragment = _escaped(text).partition("#")
    return redact(f"{Address(location).url}{mark}{fragment}")


def _escaped(text: str) -> str:
    """A "#" or a "?" in a password must not be taken for the end of the address."""
    return _LOGIN.sub(lambda login: login[0].replace("#", "%23").replace("?", "%3F"), text)


def _target(text: str, base: Path) -> Target:
    address, folder = Address.parse(_escaped(text), base), None
    location = address.location.replace("\0", "")
    if _ON_THE_WEB.match(location) and not os.path.exists(base / location.partition("/")[0]):
        # A browser's link to a part of a repository stands for the whole of it.
        return Target(without_credentials(text), Address.typed(_escaped(text), base), None)
    if location.startswith("file:///") and os.name != "nt":
        folder = Path(unquote(location.removeprefix("file://")))
    elif address.is_path:
        folder = base / os.path.expanduser(location)
        # Beside a folder of that name, "clones/shop" is a slip, and no business of a forge's.
        if _OWNER_AND_NAME.fullmatch(location) and not os.path.exists(folder.parent):
            url = f"https://{os.getenv('GH_HOST') or 'github.com'}/{location}"
            address, folder = Address(url, address.ref, address.folder), None
    if folder is not None:
        folder = next((f for f in (folder, Path(f"{folder}.git")) if os.path.exists(f)), folder)
    return Target(without_credentials(text), address, folder and Path(os.path.realpath(folder)))


def _expanded(source: str | bytes, base: Path) -> Iterator[str]:
    name = source if isinstance(source, str) else "standard input"
    if isinstance(source, str) and not os.path.isfile(base / source.replace("\0", "")):
        yield source
        return
    try:
        data = IMPORT.read_file(base / source) if isinstance(source, str) else source
        yield from _listed(decode(data).text, base)
    except Unreadable as fault:
        raise fault.refusal(name) from None


def _listed(text: str, base: Path) -> Iterator[str]:
    if text.lstrip().startswith(("[", "{")):
        yield from _in_json(text)
        return
    for line in text.splitlines():
        # Further columns describe the repository.
        if (first := line.strip().partition("\t")[0].strip()) and not first.startswith("#"):
            is_whole = os.path.exists(base / os.path.expanduser(first.replace("\0", "")))
            yield first if is_whole else first.split()[0]


def _in_json(text: str) -> Iterator[str]:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as fault:
        line = getattr(fault, "lineno", 1)
        raise Unreadable("invalid-value", "the list is not valid JSON", line, _HINT) from None
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        if isinstance(entry, dict):
            entry = next(filter(None, map(entry.get, _ADDRESS_KEYS)), None)
        if not isinstance(entry, str):
            message = f"entry {number} has none of {', '.join(_ADDRESS_KEYS)}"
            raise Unreadable("invalid-value", message, 1, _HINT)
        yield entry
