"""The text forms of results."""
