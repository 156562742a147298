"""Every host and every dialect, by name."""

from dataclasses import replace
from functools import cache
from importlib import import_module

from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.hosts import NAMES
from cortex.model.atom import Dialect, Form
from cortex.model.edits import Entry
from cortex.model.host import SUPPORT, Host, hook_entry, server_entry
from cortex.model.native import NATIVE
from cortex.problems import Refusal

HOSTS: dict[str, Host] = {name: import_module(f"cortex.hosts.{name}.host").HOST for name in NAMES}
DEFAULT_HOST = HOSTS[NAMES[0]]

_BROUGHT = (dialect for host in HOSTS.values() for dialect in host.dialects)
DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect
    for dialect in sorted((NATIVE, *_BROUGHT), key=lambda d: (d.precedence, d.form != Form.SKILL))
}
"""In the order in which they are asked whether a file is theirs."""

OPEN_HOST = HOSTS["agents"]
"""The one that stands for any other: it has only the open formats."""
_FIXED_PATHS = {dialect.fixed_path for dialect in DIALECTS.values()}


def find_host(name: str) -> Host:
    aliases = {alias: host.name for host in HOSTS.values() for alias in host.aliases}
    if chosen := choose(name, list(HOSTS), aliases):
        return HOSTS[chosen]
    hint = f"{did_you_mean(name, HOSTS)} Use one of: {', '.join(HOSTS)}.".strip()
    raise Refusal("unknown-target", 422, f'"{name}" is not a host that Cortex writes for', hint)


def home_host(dialect: Dialect) -> Host | None:
    """The first host that takes such a file as it is."""
    for host in HOSTS.values():
        if host.takes_unchanged(dialect) or (dialect.fixed_path and dialect in host.dialects):
            return host
    return None


@cache
def placed_host(name: str, into: str | None = None, is_users: bool = False) -> Host:
    """A host with its places in the home folder, or with all as skills in the folder `into`."""
    host = HOSTS[name].for_user() if is_users else HOSTS[name]
    if into is None:
        return host
    slot = replace(
        host.slots[Form.SKILL], pattern=into.replace("{", "{{").replace("}", "}}") + "/{}/SKILL.md"
    )
    return replace(host, title=f"a host that reads {into}", slots={Form.SKILL: slot})


def is_host_path(path: str, is_users: bool = False) -> bool:
    """Whether an install may write a whole file here."""
    return path.startswith(_folders(is_users)) or path in _FIXED_PATHS


@cache
def _folders(is_users: bool) -> tuple[str, ...]:
    hosts = [placed_host(name, None, is_users) for name in HOSTS]
    patterns = [slot.pattern for host in hosts for slot in host.slots.values() if slot.dialect]
    patterns += [host.hooks.path for host in hosts if host.hooks and host.hooks.script]
    patterns += [host.scripts for host in hosts if host.scripts]
    return (SUPPORT, *{pattern.partition("{")[0] for pattern in patterns})


@cache
def shared_files(is_users: bool = False) -> frozenset[str]:
    """The files that are the user's, but for Cortex's marked blocks."""
    hosts = (placed_host(name, None, is_users) for name in HOSTS)
    return frozenset(s.pattern for host in hosts for s in host.slots.values() if not s.dialect)


@cache
def settings_files() -> dict[str, Entry]:
    """The files that take Cortex's entries, each with an entry that shows how it is written."""
    hosts = [placed_host(name, None, is_users) for name in HOSTS for is_users in (False, True)]
    hooks = (host.hooks for host in hosts if host.hooks and not host.hooks.script)
    entries = [server_entry(file, "", None) for host in hosts for file in host.servers]
    entries += (hook_entry(file, "", "", {}) for file in hooks)
    return {entry.path: entry for entry in entries}
