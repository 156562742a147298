"""Where Cortex keeps things: in a workspace, and among its own installed files."""

from pathlib import Path

SETTINGS_PATH = "cortex.yml"
STATE_FOLDER = ".cortex"

DEVICES = {
    "con",
    "prn",
    "aux",
    "nul",
    *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)),
}


def portable(name: str) -> str:
    """A file's name that Windows does not take for a device: `aux.md` becomes `aux_.md`."""
    stem, dot, rest = name.partition(".")
    return f"{stem}_{dot}{rest}" if stem.lower() in DEVICES else name


def shipped(relative: str) -> Path:
    """A wheel holds the data under `_shipped/`; a checkout holds it beside the package."""
    package = Path(__file__).parent
    packed = package / "_shipped"
    return (packed if packed.is_dir() else package.parent) / relative
