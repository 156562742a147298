"""Reads a program of any language, as far as that can be done."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from cortex.documents.json_text import json_object
from cortex.documents.text import as_text, decode_document, unix_lines
from cortex.limits import DOCUMENT
from cortex.powers.power import Power
from cortex.powers.scripts import javascript, python, shell
from cortex.powers.scripts.languages import COMPILED, INSTALL_SCRIPTS, READABLE
from cortex.powers.scripts.script import Script, line_of, parse, text_of
from cortex.problems import Unreadable

# Python takes a script's dependencies and its encoding from comments.
_TELLING_COMMENTS = ("#!", "# ///", "# -*-")


@dataclass(frozen=True)
class Program:
    language: str
    data: bytes
    script: Script
    unread: str | None = None
    """Why not all of it was understood."""

    def powers(self, path: str) -> list[Power]:
        return list(self.script.powers(path))

    @cached_property
    def digest(self) -> str:
        """The same for two programs that differ only in comments and spacing."""
        text = as_text(self.data)
        if text is None or self.unread:
            return hashlib.sha256(unix_lines(text).encode() if text else self.data).hexdigest()
        tokens = _tokens(parse(self.language, unix_lines(text)))
        return hashlib.sha256(repr(tokens).encode()).hexdigest()


@lru_cache(maxsize=16)
def read_program(language: str, data: bytes) -> Program:
    script = Script(_read)
    if language == INSTALL_SCRIPTS:
        return _install_scripts(data)
    if language == COMPILED:
        return Program(language, data, script, "it is a compiled program")
    if language not in READABLE:
        return Program(language, data, script, f"Cortex cannot read {language}")
    if len(data) > DOCUMENT.size or (text := as_text(data)) is None:
        return Program(language, data, script, "it is not text, or is over 2 MiB")
    try:
        _read(language, unix_lines(text), script)
    except RecursionError:
        return Program(language, data, script, "it is nested too deeply")
    return Program(language, data, script, "it does not parse" if script.broken_at else None)


def _install_scripts(data: bytes) -> Program:
    try:
        scripts = json_object(decode_document(data).text).get("scripts")
    except Unreadable:
        return Program(INSTALL_SCRIPTS, data, Script(_read), "it does not parse")
    commands = scripts if isinstance(scripts, dict) else {}
    names = ("preinstall", "install", "postinstall", "prepare")
    return read_program(
        "bash", "\n".join(str(commands.get(n, "")) for n in names).encode(errors="replace")
    )


def read_command(command: str) -> Script:
    return read_program("bash", command.encode(errors="replace")).script


def _read(language: str, text: str, script: Script) -> None:
    root = parse(language, text)
    if language == "python":
        python.read(root, script)
    elif language == "bash":
        shell.read(root, script)
    else:
        javascript.read(language, root, script)
    if root.has_error:
        while faulty := next((child for child in root.children if child.has_error), None):
            root = faulty
        script.broken_at = line_of(root)


def _tokens(root: Node) -> list[str | None]:
    """With the shape of the tree, since indentation and line ends can change what runs."""
    tokens: list[str | None] = []
    waiting: list[Node | None] = [root]
    in_metadata = False
    while waiting:
        if (node := waiting.pop()) is None:
            tokens.append(None)
        elif node.type == "comment":
            text = text_of(node)
            in_metadata ^= text.startswith("# ///")
            if in_metadata or text.startswith(_TELLING_COMMENTS):
                tokens.append(text)
        elif node.type == "line_continuation" or _is_docstring(node):
            continue
        elif not node.children or node.type in ("string", "template_string", "heredoc_body"):
            tokens.append(text_of(node))
        else:
            tokens.append(node.type)
            waiting += [None, *reversed(node.children)]
    return tokens


def _is_docstring(node: Node) -> bool:
    is_string = node.type == "expression_statement" and node.child_count == 1
    return is_string and node.children[0].type == "string" and text_of(node).startswith('"""')
