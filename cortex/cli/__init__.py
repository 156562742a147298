"""The command line. It translates and renders; no rule lives here."""

from cortex.cli.root import main

__all__ = ["main"]
