"""Writes a new document, or one value into a header whose other bytes stay as they are.

The libraries are imported only here and only when something is written, which few commands do.
"""

import copy
import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from cortex.documents.document import Syntax, parse_document, read_document
from cortex.documents.header import KeyPath
from cortex.documents.lists import scalar_text
from cortex.documents.text import decode_document
from cortex.problems import Unreadable

_LINE_END = re.compile(r"(\r*\n|\r)")
_SAFE_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9.+_-]*")


def write_document(fields: Mapping[str, Any], body: str = "") -> str:
    import frontmatter
    from frontmatter.default_handlers import YAMLHandler

    class Handler(YAMLHandler):
        """The library's own sorts the keys and strips the body."""

        def format(self, post: frontmatter.Post, **kwargs: object) -> str:
            content = f"\n{post.content}\n" if post.content else ""
            return f"---\n{write_yaml(post.metadata)}---\n{content}"

    post = frontmatter.Post(body)
    post.metadata = dict(fields)
    return frontmatter.dumps(post, handler=Handler())


def write_yaml(fields: Mapping[str, Any]) -> str:
    if not fields:
        return ""
    import yaml

    return yaml.dump(
        dict(fields), Dumper=_dumper(), sort_keys=False, allow_unicode=True, width=2**30
    )


@cache
def _dumper() -> Any:
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

        def represent_str(self, data: str) -> yaml.ScalarNode:
            # Escapes keep every value on its own line, where nothing in it can pass for a fence.
            breaks = re.search("[\n\x85\u2028\u2029]", data)
            return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if breaks else None)

    Dumper.add_representer(str, Dumper.represent_str)
    return Dumper


def splice(data: bytes, path: KeyPath, value: str, syntax: Syntax = Syntax.MARKDOWN) -> bytes:
    """Set the one-line scalar at `path`, keeping its quotes, the encoding and the line ends.

    The result is read again, and refused as Unreadable unless that value alone has changed.
    """
    decoded = decode_document(data)
    before = parse_document(decoded.text, syntax)
    header = before.header
    refusal = Unreadable(
        "cannot-splice",
        f'"{".".join(map(str, path))}" cannot be rewritten in place',
        header.line(*path),
        "Write the value on one line, with no anchor or alias.",
    )
    if path not in header.spans:
        raise refusal
    _, start, end = header.spans[path]
    written = header.text[start:end]
    # A repair may shift the start of a line, so the value's place is counted from its end.
    from_end = len(header.text[end:].partition("\n")[0])
    pieces = _LINE_END.split(decoded.text)
    index = 2 * (header.first_line - 1 + header.text.count("\n", 0, start))
    line = pieces[index] if index < len(pieces) else ""
    stop = len(line) - from_end
    if not written or not line[:stop].endswith(written):
        raise refusal
    pieces[index] = line[: stop - len(written)] + _like(written, value, syntax) + line[stop:]
    text = "".join(pieces)

    expected: Any = copy.deepcopy(before.fields)
    try:
        # From the bytes, since an edit can change which encoding they are taken to be in.
        after = read_document(decoded.encode(text), syntax)
        placed = _holder(after.fields, path)[path[-1]]
        _holder(expected, path)[path[-1]] = placed
        if (after.fields, after.body, scalar_text(placed)) == (expected, before.body, value):
            return decoded.encode(text)
    except (Unreadable, LookupError, TypeError, UnicodeError):
        pass
    raise refusal


def _like(written: str, value: str, syntax: Syntax) -> str:
    if written.startswith("'"):
        return "'" + value.replace("'", "''") + "'"
    if (
        syntax in (Syntax.MARKDOWN, Syntax.YAML)
        and written[0] != '"'
        and _SAFE_PLAIN.fullmatch(value)
    ):
        return value
    return json.dumps(value, ensure_ascii=False)


def _holder(fields: Any, path: KeyPath) -> Any:
    for key in path[:-1]:
        fields = fields[key]
    return fields
