"""What can be told of a file before it is parsed, and how strongly a dialect claims it."""

import re
from enum import IntEnum
from functools import cached_property

from cortex.documents.document import header_text, late_header
from cortex.documents.text import decode, unix_lines
from cortex.problems import Unreadable

_KEY = re.compile(r"""^([ \t]*)["']?([\w-]+)["']?[ \t\xa0]*:[ \t\xa0]*(.*)$""", re.MULTILINE)
_GLANCE_CHARACTERS = 256 * 1024
# Keys of site generators and issue templates, which also have a name or a description.
_PAGE_KEYS = frozenset({"title", "layout", "about", "permalink", "slug", "sidebar_position"})


class Claim(IntEnum):
    NONE = 0
    HEADER = 1
    """Its header has the dialect's keys."""
    FOLDER = 2
    """It is in a folder with the usual name, and its header fits."""
    HOME = 3
    """It is where the host loads such files from."""
    NAME = 4
    """Its name says what it is."""
    OWN = 5


class Candidate:
    def __init__(self, path: str, plugin: str | None, data: bytes) -> None:
        """`plugin` is the folder of the nearest plugin above it."""
        self.path = path
        self.plugin = plugin
        self.data = data
        self.name = path.rpartition("/")[2]
        self._lowered = f"/{path.lower()}"
        self.folders = tuple(self._lowered.split("/")[1:-1])
        self.is_markdown = self._lowered.endswith(".md")

    @cached_property
    def text(self) -> str | None:
        try:
            return unix_lines(decode(self.data).text)
        except Unreadable:
            return None

    @cached_property
    def keys(self) -> dict[str, str]:
        """The header's top-level keys with their first lines. It works on broken headers too."""
        end = self.data.find(b"\n---\n") if self.data.startswith(b"---\n") else -1
        if end > 0 and self.data[:end].isascii():
            # No encoding of the body can change what this header says.
            text = unix_lines(self.data[: end + 5].decode())
        else:
            text = (self.text or "")[:_GLANCE_CHARACTERS]
        late = late_header(text)
        found = _KEY.findall(late[1] if late else header_text(text) or "")
        margin = len(found[0][0]) + 1 if found else 0
        return {
            key: value.split(" #")[0].strip().strip("\"'")
            for indent, key, value in reversed(found)
            if len(indent) <= margin
        }

    @property
    def is_garbled(self) -> bool:
        """Whether it cannot be seen to be anything: it is not text, or its header has no key."""
        return self.text is None or (not self.keys and header_text(self.text) is not None)

    def has(self, *keys: str) -> bool:
        """In any letter case: a host would ignore `Name`, and its author needs to hear that."""
        return not self._lowered_keys.isdisjoint(map(str.lower, keys))

    @cached_property
    def _lowered_keys(self) -> set[str]:
        return set(map(str.lower, self.keys))

    @property
    def is_page(self) -> bool:
        return self.has(*_PAGE_KEYS)

    def is_under(self, *folders: str) -> bool:
        return f"/{'/'.join(folders)}/" in self._lowered

    def is_in_plugin(self, folder: str) -> bool:
        if self.plugin is None:
            return False
        return self.path.startswith(f"{self.plugin}/{folder}/".lstrip("/"))
