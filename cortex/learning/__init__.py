"""Makes the evidence of one task change the advice for the next. These names are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortex.learning.facts import CordisValidationError
    from cortex.learning.loop import COGNITIVE_IR_SCHEMA
    from cortex.learning.runtime import CordisRuntime

__all__ = ["COGNITIVE_IR_SCHEMA", "CordisRuntime", "CordisValidationError"]

# Loaded on first use, since every command imports this package for its track records.
_HOMES = {
    "COGNITIVE_IR_SCHEMA": "loop",
    "CordisRuntime": "runtime",
    "CordisValidationError": "facts",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
