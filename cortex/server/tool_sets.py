"""The names of the sets of tools, for a command that has not yet imported the SDK."""

TOOL_SETS = ("knowledge", "recall", "catalogue", "missions", "learning")
DEFAULT_SETS = tuple(name for name in TOOL_SETS if name != "recall")
