"""The MCP and REST doors. They own nothing: they translate, and route to `Workspace`."""
