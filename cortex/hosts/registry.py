"""Every host and every dialect, by name."""

from importlib import import_module

from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.hosts import NAMES
from cortex.model.atom import Dialect, Form
from cortex.model.host import Host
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

_SLOTS = [slot for host in HOSTS.values() for slot in host.slots.values()]
_FOLDERS = tuple({slot.pattern.partition("{")[0] for slot in _SLOTS if slot.dialect})
_FIXED_PATHS = {dialect.fixed_path for dialect in DIALECTS.values()}
SHARED_FILES = frozenset(slot.pattern for slot in _SLOTS if slot.dialect is None)
"""The files that are the user's, but for Cortex's marked blocks."""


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


def is_host_path(path: str) -> bool:
    """Whether an install may write a whole file here."""
    return path.startswith(_FOLDERS) or path in _FIXED_PATHS
