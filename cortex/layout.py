"""The names that Cortex gives to files and folders."""

SETTINGS_PATH = "cortex.yml"
STATE_FOLDER = ".cortex"

_DEVICES = {
    "con",
    "prn",
    "aux",
    "nul",
    *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)),
}


def portable(name: str) -> str:
    """A file's name that Windows does not take for a device: `aux.md` becomes `aux_.md`."""
    stem, dot, rest = name.partition(".")
    return f"{stem}_{dot}{rest}" if stem.lower() in _DEVICES else name
