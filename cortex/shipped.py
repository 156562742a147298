"""Finds the data that ships with Cortex: schemas, the starter catalogue and the theme."""

from pathlib import Path


def shipped(relative: str) -> Path:
    """A wheel holds the data under `_shipped/`; a checkout holds it beside the package."""
    package = Path(__file__).parent
    packed = package / "_shipped"
    return (packed if packed.is_dir() else package.parent) / relative
