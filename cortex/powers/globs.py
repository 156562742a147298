"""Whether one pattern of paths takes in another."""

import re
from collections.abc import Iterator


def glob_covers(wide: str, narrow: str) -> bool:
    """Match one glob against another as if that were a path, where only `**` can match `**`."""
    subject = narrow.removeprefix("./").replace("**", "\0")
    reached = {0}
    for part in re.findall(r"\*\*/\*$|\*\*/|\*\*|.", wide.removeprefix("./"), re.DOTALL):
        reached = {end for start in reached for end in _ends(part, subject, start)}
    return len(subject) in reached


def _ends(part: str, subject: str, start: int) -> Iterator[int]:
    if part not in ("*", "**", "**/", "**/*"):
        if subject[start : start + 1] == part:
            yield start + 1
        return
    yield start
    for end in range(start + 1, len(subject) + 1):
        if part == "*" and subject[end - 1] in "/\0":
            return
        if part != "**/" or subject[end - 1] == "/":
            yield end
