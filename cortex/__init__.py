"""Cortex: a governed, versioned catalogue of the instruction files that AI agents run on.

The names here, and the results that they return, are the public Python interface. Every
submodule is private unless the manual says otherwise.
"""

TYPE_CHECKING = False  # Importing it from `typing` would be most of the time of this import.
if TYPE_CHECKING:
    from cortex.problems import Finding, Refusal
    from cortex.review.texts import detect_change_type
    from cortex.workspace.workspace import Workspace

__all__ = ["Finding", "Refusal", "Workspace", "detect_change_type"]

# Loaded on first use, so that `cortex --help` and the hooks start quickly.
_HOMES = {
    "Finding": "cortex.problems",
    "Refusal": "cortex.problems",
    "Workspace": "cortex.workspace.workspace",
    "detect_change_type": "cortex.review.texts",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'cortex' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)
