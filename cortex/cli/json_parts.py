"""Gives a result's JSON a part at a time, since a list in it may hold the text of every atom."""

import json
from collections.abc import Iterator

from cortex.jsonable import jsonable, outermost
from cortex.secrets import redact_json

_ITEMS_AT_ONCE = 500
# A long list is never under more keys than this.
_DEEPEST = 2


def json_parts(result: object, depth: int = 0) -> Iterator[str]:
    """Together they are the redacted JSON, indented by two. No text is cut between two of them."""
    value, new_line = outermost(result), "\n" + "  " * depth
    if isinstance(value, list) and len(value) > _ITEMS_AT_ONCE:
        for start in range(0, len(value), _ITEMS_AT_ONCE):
            some = _json(value[start : start + _ITEMS_AT_ONCE], new_line)
            yield "," if start else "["
            yield some.removeprefix("[").removesuffix(f"{new_line}]")
        yield f"{new_line}]"
    elif isinstance(value, dict) and 0 < len(value) <= _ITEMS_AT_ONCE and depth < _DEEPEST:
        for number, (key, item) in enumerate(value.items()):
            yield "," if number else "{"
            yield f"{new_line}  {_json(key, new_line)}: "
            yield from json_parts(item, depth + 1)
        yield f"{new_line}}}"
    else:
        yield _json(value, new_line)


def _json(value: object, new_line: str) -> str:
    text = json.dumps(redact_json(jsonable(value)), indent=2, ensure_ascii=False)
    return text.replace("\n", new_line)
