"""Reads JSON with the place of each value, and edits one entry of it in place."""

import json
import re
from typing import Any

from cortex.documents import header
from cortex.documents.header import Header, KeyPath, Span
from cortex.documents.text import composed
from cortex.problems import Unreadable

_FILLER = re.compile(r"[\s,:]*")
_SURROGATE = re.compile("[\ud800-\udfff]")

_STRING = r'"(?:\\.|[^"\\])*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[}}\]])")
_CONFLICT = re.compile("^<<<<<<< ", re.MULTILINE)


def read_json(text: str) -> Header:
    json_object(text)
    walk = _Walk(text)
    return Header(walk.value((), 0), walk.spans, text)


def json_object(text: str) -> dict[str, Any]:
    """Many times quicker than `read_json`, with no places, and with numbers as text."""
    try:
        value = json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as fault:
        hint = "JSON takes no comments and no comma after the last entry."
        problem = f"not valid JSON: {fault.msg}"
        if not text.strip():
            problem, hint = "the file is empty", "Write a JSON object, or delete the file."
        elif text.lstrip().startswith("```"):
            problem, hint = "the file starts with a code fence", "Delete the lines of backticks."
        raise Unreadable("invalid-json", problem, fault.lineno, hint) from None
    except RecursionError:
        raise header.too_deep(1) from None
    if not isinstance(value, dict):
        raise Unreadable("invalid-json", "the file is not a JSON object", 1, "Enclose it in { }.")
    return value


def _number(text: str) -> int | float | str:
    """A number, unless writing it back would give other digits."""
    value = int(text) if text.lstrip("-").isdigit() and len(text) < 19 else float(text)
    return value if str(value) == text else text


class _Walk:
    """Walks text that is known to be valid JSON."""

    scalars = json.JSONDecoder(parse_float=_number, parse_int=_number, parse_constant=str)

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.spans: dict[KeyPath, Span] = {}

    def value(self, path: KeyPath, key_at: int) -> Any:
        opener = self.peek()
        start = self.at
        if len(self.spans) > header.MAX_NODES:
            raise header.too_many_nodes(self.line(start))
        if opener in "{[" and len(path) >= header.MAX_DEPTH:
            raise header.too_deep(self.line(start))
        if opener in "{[":
            self.at += 1
            value = self.members(path) if opener == "{" else self.items(path)
            self.at += 1
        else:
            value = self.scalar()
        self.spans[path] = Span(key_at, start, self.at)
        return value

    def members(self, path: KeyPath) -> Any:
        members: dict[str, Any] = {}
        while self.peek() != "}":
            key_at, key = self.at, self.scalar()
            if key in members:
                first = self.line(self.spans[(*path, key)].key)
                raise header.duplicate_key(key, first, self.line(key_at))
            members[key] = self.value((*path, key), key_at)
        return members

    def items(self, path: KeyPath) -> Any:
        items: list[Any] = []
        while self.peek() != "]":
            items.append(self.value((*path, len(items)), self.at))
        return items

    def scalar(self) -> Any:
        value, self.at = self.scalars.raw_decode(self.text, self.at)
        if isinstance(value, str) and not value.isascii():
            return composed(_SURROGATE.sub("\ufffd", value))
        return value

    def peek(self) -> str:
        filler = _FILLER.match(self.text, self.at)
        self.at = filler.end() if filler else self.at
        return self.text[self.at]

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1


class JsonText:
    def __init__(self, text: str, has_comments: bool = False) -> None:
        self.text = text
        self._has_comments = has_comments
        self._bare = _blanked(_COMMENT, text) if has_comments else text
        if conflict := _CONFLICT.search(text):
            line, hint = text.count("\n", 0, conflict.start()) + 1, "Finish the merge first."
            raise Unreadable("conflict-markers", "a merge conflict starts here", line, hint)
        self.header = read_json(_blanked(_LAST_COMMA, self._bare) if has_comments else text)

    def get(self, path: KeyPath, shape: type = object) -> Any:
        """None if it is absent. A value of another shape is the user's to mend."""
        value: Any = self.header.fields
        if path not in self.header.spans:
            return None
        for key in path:
            value = value[key]
        if not isinstance(value, shape):
            wanted = "a list" if shape is list else "an object"
            message = f'"{".".join(map(str, path))}" is not {wanted}'
            line = self.header.line(*path)
            raise Unreadable("invalid-value", message, line, f"Make it {wanted}, or delete it.")
        return value

    def adding(self, path: KeyPath, key: str | None, value: object) -> "JsonText":
        """As the last member of the object at `path`; with no key, the last item of the list."""
        members = self.get(path, list if key is None else dict)
        if members is None:
            return self.adding(path[:-1], str(path[-1]), [value] if key is None else {key: value})
        text, span = self.text, self.header.spans[path]
        newline = "\r\n" if "\r\n" in text else "\n"
        unit = found[1] if (found := re.search(r'\n([ \t]+)"', self._bare)) else "  "
        line = text[text.rfind("\n", 0, span.start) + 1 : span.start]
        margin = newline + line[: len(line) - len(line.lstrip())]
        is_inline = bool(members) and "\n" not in text[span.start : span.end]
        entry = json.dumps(value, indent=None if is_inline else unit)
        entry = entry if key is None else f"{json.dumps(key)}: {entry}"
        entry = f" {entry}" if is_inline else f"\n{entry}".replace("\n", margin + unit)
        closer = span.end - 1
        at, last = len(text[:closer].rstrip()), len(self._bare[:closer].rstrip())
        if not members:
            return self._with(text[:at] + entry + margin + text[closer:])
        if text[last - 1] == ",":
            return self._with(f"{text[:at]}{entry},{text[at:]}")
        return self._with(f"{text[:last]},{text[last:at]}{entry}{text[at:]}")

    def without(self, path: KeyPath) -> "JsonText":
        """An object or a list that this leaves empty goes too."""
        if len(path) > 1 and len(self.get(path[:-1])) == 1:
            return self.without(path[:-1])
        text, span = self.text, self.header.spans[path]
        start = len(text[: span.key].rstrip())
        before = len(self._bare[: span.key].rstrip()) - 1
        after = len(text) - len(self._bare[span.end :].lstrip())
        if text[after] == ",":
            return self._with(text[:start] + text[span.end : after] + text[after + 1 :])
        kept = text[:before] + text[before + 1 : start] if text[before] == "," else text[:start]
        return self._with(kept + text[span.end :])

    @property
    def gist(self) -> tuple[object, list[str]]:
        """The same for two texts that differ only in spacing, or in what is empty."""
        comments = [found[1] for found in _COMMENT.finditer(self.text) if found[1]]
        return _pruned({**self.header.fields, "version": None}), comments

    def _with(self, text: str) -> "JsonText":
        return JsonText(text, self._has_comments)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda m: re.sub(r"[^\r\n]", " ", m[0]) if m[1] else m[0], text)


def _pruned(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    members = ((key, _pruned(each)) for key, each in value.items())
    return {key: each for key, each in members if each not in (None, [], {})}
