"""A change to files, as plain data that can be shown before it is applied."""

from dataclasses import dataclass

from cortex.storage.spool import stowable


@stowable("data")
@dataclass(frozen=True, slots=True)
class Write:
    path: str
    data: bytes
    executable: bool | None = None
    """None keeps the mode of the file that is there."""
    may_be_ignored: bool = False
    """True for a host's file, which people may well keep out of git."""

    def to_json(self) -> dict[str, str]:
        return {"action": "write", "path": self.path}


@dataclass(frozen=True, slots=True)
class Delete:
    path: str

    def to_json(self) -> dict[str, str]:
        return {"action": "delete", "path": self.path}


Step = Write | Delete
Plan = tuple[Step, ...]
