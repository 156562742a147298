"""What every area of `Workspace` stands on."""

from cortex.workspace.context import Context


class Operations:
    def __init__(self, context: Context) -> None:
        """Use `Workspace.open`."""
        self._context = context
