"""A change to files, as plain data that can be shown before it is applied."""

from dataclasses import dataclass, field
from typing import SupportsBytes


@dataclass(frozen=True, slots=True)
class Write:
    path: str
    content: SupportsBytes = field(repr=False)
    """That of a large plan is in a `Spool`."""
    executable: bool | None = None
    """None keeps the mode of the file that is there."""
    may_be_ignored: bool = False
    """True for a host's file, which people may well keep out of git."""

    @property
    def data(self) -> bytes:
        return bytes(self.content)

    def to_json(self) -> dict[str, str]:
        return {"action": "write", "path": self.path}


@dataclass(frozen=True, slots=True)
class Delete:
    path: str

    def to_json(self) -> dict[str, str]:
        return {"action": "delete", "path": self.path}


Step = Write | Delete
Plan = tuple[Step, ...]
