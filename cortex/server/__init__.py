"""The MCP and REST doors. They own nothing: they translate, and route to `Workspace`."""

TOOL_SETS = ("knowledge", "recall", "catalogue", "missions", "learning")
DEFAULT_SETS = tuple(name for name in TOOL_SETS if name != "recall")
