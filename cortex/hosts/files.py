"""Every file of settings and every folder that a host loads, from each host's `settings.py`."""

import os
import re
from importlib import import_module

from cortex.powers.power import Kind, Power
from cortex.powers.settings import SettingsFile
from cortex.powers.tools import tool_name

_HERE = os.path.dirname(__file__)
# What is shared comes last, so that a host's own place for a file wins.
_NAMES = sorted(os.listdir(_HERE), key=lambda name: (name == "agents", name))
_HOSTS = [
    import_module(f"cortex.hosts.{name}.settings")
    for name in _NAMES
    if os.path.exists(f"{_HERE}/{name}/settings.py")
]

SETTINGS_FILES: tuple[SettingsFile, ...] = tuple(file for host in _HOSTS for file in host.FILES)
INSTRUCTION_FILES = frozenset(name for host in _HOSTS for name in host.INSTRUCTIONS)
_FOLDERS = tuple(f"/{folder}/" for host in _HOSTS for folder in host.FOLDERS)
_PROGRAMS = tuple(f"/{folder}" for host in _HOSTS for folder in getattr(host, "PROGRAMS", ()))
_LIVE = "|".join(host.LIVE for host in _HOSTS if hasattr(host, "LIVE"))
_SHELLS = frozenset(name.lower() for host in _HOSTS for name in getattr(host, "SHELLS", ()))
_SUFFIXES = tuple({path.rpartition(".")[2] for file in SETTINGS_FILES for path in file.paths})


def settings_file(path: str) -> SettingsFile | None:
    if not path.lower().endswith(_SUFFIXES) or (path.endswith(".md") and "/." not in f"/{path}"):
        return None
    return next((file for file in SETTINGS_FILES if file.claims(path)), None)


def is_in_host_folder(path: str) -> bool:
    return any(folder in f"/{path}" for folder in _FOLDERS)


def project_of(path: str) -> str | None:
    """The folder in which a host goes by this file. None for one that waits to be installed."""
    whole = f"/{path}"
    if starts := [whole.find(folder) for folder in _FOLDERS if folder in whole]:
        return whole[1 : min(starts)]
    if path.rpartition("/")[2] in INSTRUCTION_FILES:
        return path.rpartition("/")[0]
    file = settings_file(path)
    return file.folder_of(path) if file else None


def is_shell(power: Power) -> bool:
    """Whether it is about a tool that runs commands, whatever its host calls that."""
    names = (power.place,) if power.kind is Kind.RULE else (power.subject, power.identity)
    is_a_tool = power.kind in (Kind.TOOL, Kind.APPROVAL, Kind.RULE)
    return is_a_tool and any(tool_name(name).lower() in _SHELLS for name in names)


def is_run_unasked(path: str) -> bool:
    """Whether a host loads every program in the file's folder."""
    return any(folder in f"/{path}" for folder in _PROGRAMS)


def is_live(path: str) -> bool:
    """Whether a host takes a file there for settings, hooks, a plugin or a program of its own."""
    path = path.lower()
    settings = settings_file(path)
    is_set = settings is not None and settings.is_at(path)
    return is_set or is_run_unasked(path) or bool(re.search(_LIVE, path))
