"""Parses an expression into a tree."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from cortex.governance.cel.values import ExpressionError, NoValue, UInt, checked

MAX_CHARACTERS = 100_000
MAX_NESTING = 32

_TOKEN = re.compile(
    r"(?P<gap>[ \t\n\r\f]+|//[^\n]*)"
    r"|(?P<raw>[bB]?[rR](?:'''.*?'''|\"\"\".*?\"\"\"|'[^'\n\r]*'|\"[^\"\n\r]*\"))"
    r"|(?P<text>[bB]?(?:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\""
    r"|'(?:\\.|[^'\\\n\r])*+'|\"(?:\\.|[^\"\\\n\r])*+\"))"
    r"|(?P<double>\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)"
    r"|(?P<int>(?:0x[0-9a-fA-F]+|\d+)[uU]?)"
    r"|(?P<name>[A-Za-z_]\w*|`[\w./ -]+`)"
    r"|(?P<sign>[=!<>]=|&&|\|\||[-+*/%<>!?:.,()\[\]{}])",
    re.ASCII | re.DOTALL,
)
_ESCAPE = re.compile(
    r"\\([0-3][0-7]{2}|[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.S
)
_ESCAPED = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))
_WORDS = {"true": True, "false": False, "null": None}
# From the loosest to the tightest.
_OPERATORS = (("==", "!=", "<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%"))


class Node(NamedTuple):
    kind: str
    """`value`, `name`, `field`, `call`, `method`, `list`, `map`, `optional` or `operator`."""
    label: Any
    """The literal, the name or the operator's sign."""
    parts: "tuple[Node, ...]"
    offset: int


class _Token(NamedTuple):
    kind: str
    text: str
    offset: int


def parse(source: str) -> Node:
    if len(source) > MAX_CHARACTERS:
        raise ExpressionError(f"it has over {MAX_CHARACTERS:,} characters, which is the limit")
    parser = _Parser(source)
    tree = parser.expression()
    parser.expect("")
    return tree


def fault_at(source: str, offset: int, cause: str) -> ExpressionError:
    line, column = source.count("\n", 0, offset) + 1, offset - source.rfind("\n", 0, offset)
    return ExpressionError(f"{cause} (at {line}:{column} of the expression)")


def _tokens(source: str) -> Iterator[_Token]:
    offset = 0
    while offset < len(source):
        if (found := _TOKEN.match(source, offset)) is None:
            is_quote = source[offset] in "'\""
            cause = "this quote never closes" if is_quote else f'"{source[offset]}" is not expected'
            raise fault_at(source, offset, f"syntax error: {cause}")
        if found.lastgroup != "gap":
            yield _Token(found.lastgroup or "", found[0], offset)
        offset = found.end()
    yield _Token("end", "", offset)


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.waiting = list(_tokens(source))[::-1]
        self.nesting = 0

    @property
    def next(self) -> _Token:
        return self.waiting[-1]

    def take(self, *texts: str) -> _Token | None:
        return self.waiting.pop() if self.next.text in texts else None

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise self.unexpected()

    def unexpected(self) -> ExpressionError:
        cause = f'"{self.next.text[:20]}" is not expected' if self.next.text else "it ends too soon"
        return fault_at(self.source, self.next.offset, f"syntax error: {cause}")

    def expression(self) -> Node:
        if self.nesting > MAX_NESTING:
            raise ExpressionError(f"it is nested more than {MAX_NESTING} deep, which is the limit")
        self.nesting += 1
        tree = self.disjunction()
        if mark := self.take("?"):
            chosen = self.disjunction()
            self.expect(":")
            tree = Node("operator", "?:", (tree, chosen, self.expression()), mark.offset)
        self.nesting -= 1
        return tree

    def disjunction(self) -> Node:
        return self.chain("||", lambda: self.chain("&&", self.operation))

    def chain(self, sign: str, operand: Callable[[], Node]) -> Node:
        parts = [operand()]
        while self.take(sign):
            parts.append(operand())
        return Node("operator", sign, tuple(parts), parts[0].offset) if parts[1:] else parts[0]

    def operation(self, level: int = 0) -> Node:
        if level == len(_OPERATORS):
            return self.unary()
        tree = self.operation(level + 1)
        while sign := self.take(*_OPERATORS[level]):
            tree = Node("operator", sign.text, (tree, self.operation(level + 1)), sign.offset)
        return tree

    def unary(self) -> Node:
        first, count = self.next, 0
        while first.text in ("!", "-") and not self.is_negative_number() and self.take(first.text):
            count += 1
        tree = self.member()
        return Node("operator", first.text, (tree,), first.offset) if count % 2 else tree

    def is_negative_number(self) -> bool:
        return self.next.text == "-" and self.waiting[-2].kind in ("int", "double")

    def member(self) -> Node:
        tree = self.primary()
        while sign := self.take(".", "["):
            mark = "?" if self.take("?") else ""
            if sign.text == "[":
                tree = Node("operator", f"[{mark}]", (tree, self.expression()), sign.offset)
                self.expect("]")
                continue
            name = self.name()
            if mark:
                key = Node("value", name, (), sign.offset)
                tree = Node("operator", "[?]", (tree, key), sign.offset)
            elif self.take("("):
                tree = Node("method", name, (tree, *self.listed(")", self.expression)), sign.offset)
            else:
                tree = Node("field", name, (tree,), sign.offset)
        return tree

    def primary(self) -> Node:
        token = self.next
        if self.take("("):
            tree = self.expression()
            self.expect(")")
            return tree
        if self.take("["):
            return Node("list", None, self.listed("]", self.item), token.offset)
        if self.take("{"):
            return Node("map", None, self.listed("}", self.entry), token.offset)
        if token.text not in _WORDS and (self.take(".") or token.kind == "name"):
            name = self.name()
            if self.take("("):
                return Node("call", name, self.listed(")", self.expression), token.offset)
            return Node("name", name, (), token.offset)
        try:
            return Node("value", self.literal(), (), token.offset)
        except (ValueError, KeyError, NoValue):
            cause = "a number is out of range, or a backslash starts no escape"
            raise fault_at(self.source, token.offset, f"syntax error: {cause}") from None

    def name(self) -> str:
        if self.next.kind != "name" or self.next.text in (*_WORDS, "in"):
            raise self.unexpected()
        return self.waiting.pop().text.strip("`")

    def listed(self, closer: str, part: Callable[[], Node]) -> tuple[Node, ...]:
        parts: list[Node] = []
        while not self.take(closer):
            parts.append(part())
            if self.next.text != closer:
                self.expect(",")
        return tuple(parts)

    def item(self) -> Node:
        mark, tree = self.take("?"), self.expression()
        return Node("optional", None, (tree,), mark.offset) if mark else tree

    def entry(self) -> Node:
        """A list of the key and the value."""
        mark, key = self.take("?"), self.expression()
        self.expect(":")
        value = self.expression()
        value = Node("optional", None, (value,), mark.offset) if mark else value
        return Node("list", None, (key, value), key.offset)

    def literal(self) -> object:
        sign = -1 if self.is_negative_number() and self.take("-") else 1
        if self.next.kind in ("sign", "end"):
            raise self.unexpected()
        kind, text, _ = self.waiting.pop()
        if kind == "int":
            digits = text.rstrip("uU")
            number = sign * int(digits, 16 if digits.startswith("0x") else 10)
            return checked(int if digits == text else UInt, number)
        if kind == "double":
            return sign * float(text)
        return _WORDS[text] if kind == "name" else _text(text, is_raw=kind == "raw")


def _text(literal: str, is_raw: bool) -> str | bytes:
    quoted, is_bytes = literal.lstrip("bBrR"), literal[0] in "bB"
    width = 3 if quoted.startswith(quoted[0] * 3) else 1
    text = re.sub(r"\r\n?", "\n", quoted[width:-width])
    # As Latin-1, each byte is one character, so that both kinds of literal are unescaped alike.
    text = text.encode().decode("latin-1") if is_bytes else text
    text = text if is_raw else _ESCAPE.sub(lambda found: _unescaped(found[1]), text)
    return text.encode("latin-1") if is_bytes else text


def _unescaped(escape: str) -> str:
    if len(escape) == 1:
        return _ESCAPED[escape]
    return chr(int(escape, 8) if escape[0].isdigit() else int(escape[1:], 16))
