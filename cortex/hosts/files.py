"""Every file of settings and every folder that a host loads, from each host's `settings.py`."""

import os
from importlib import import_module

from cortex.powers.settings import SettingsFile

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
_SUFFIXES = tuple({path.rpartition(".")[2] for file in SETTINGS_FILES for path in file.paths})


def settings_file(path: str) -> SettingsFile | None:
    if not path.lower().endswith(_SUFFIXES) or (
        path.endswith(".md") and not is_in_host_folder(path)
    ):
        return None
    return next((file for file in SETTINGS_FILES if file.claims(path)), None)


def is_in_host_folder(path: str) -> bool:
    return any(folder in f"/{path}" for folder in _FOLDERS)


def is_run_unasked(path: str) -> bool:
    """Whether a host loads every program in the file's folder."""
    return any(folder in f"/{path}" for folder in _PROGRAMS)
