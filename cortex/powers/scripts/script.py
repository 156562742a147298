"""What has been found in a script, and the ways to find it that every language shares."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from cortex.powers.power import WHOLE_ENVIRONMENT, Effect, Kind, Power

URL = re.compile(r"\b(?:https?|wss?|ftps?)://(?:[^/\s@\"']*@)?(\w[\w.-]*\w|\[[\da-f:]+\])", re.I)
SECRET_NAME = re.compile(r"(?:[A-Z\d]+_)*(?:TOKEN|SECRET|PASSWORD|(?:API|ACCESS|SECRET)_?KEY)")
_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.ssh|\.aws|\.gnupg|\.kube|\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.env"
    r"|\.?credentials\.json|id_rsa|id_ed25519|\.docker/config\.json|gh/hosts\.yml)(?:/|$)"
)
_SCRIPT_NAME = re.compile(r"[^\s*]+\.(?:py|[cm]?[jt]s|sh|bash|ps1|rb)")
_DEEPEST = 4
_NEAR = 12


@dataclass(slots=True)
class Script:
    """`read` parses a text in a language into a script, for code that is nested in another."""

    read: Callable[[str, str, "Script"], None]
    depth: int = 0
    abilities: dict[Kind, tuple[str, int]] = field(default_factory=dict)
    """The first call of each kind, with its line."""
    hosts: dict[str, int] = field(default_factory=dict)
    """Those of every URL that is not just printed."""
    secrets: dict[str, int] = field(default_factory=dict)
    """Each credential that it names, and `WHOLE_ENVIRONMENT` if it takes every variable."""
    files: list[str] = field(default_factory=list)
    """Paths that it may import or run, as written."""
    broken_at: int | None = None

    def can(self, kind: Kind, subject: str, node: Node) -> None:
        if kind not in self.abilities or line_of(node) < self.abilities[kind][1]:
            self.abilities[kind] = subject, line_of(node)
        if kind is Kind.CREDENTIALS or subject == WHOLE_ENVIRONMENT:
            self.secrets.setdefault(subject, line_of(node))

    def uses_text(self, text: str, node: Node) -> None:
        for host in URL.findall(text):
            self.hosts.setdefault(host.lower(), line_of(node))
        if len(text) < 200 and " " not in text:
            if (SECRET_NAME.fullmatch(text) and "_" in text) or _SECRET_FILE.search(text):
                self.can(Kind.CREDENTIALS, text, node)
            if _SCRIPT_NAME.fullmatch(text):
                self.files.append(text)

    def nests(self, language: str, text: str, node: Node) -> None:
        if self.depth >= _DEEPEST:
            self.can(Kind.EVALUATE, "deeply nested code", node)
            return
        inner = Script(self.read, self.depth + 1)
        self.read(language, text, inner)
        for kind, (subject, _) in inner.abilities.items():
            self.can(kind, subject, node)
        self.hosts = dict.fromkeys(inner.hosts, line_of(node)) | self.hosts
        self.secrets = dict.fromkeys(inner.secrets, line_of(node)) | self.secrets
        self.files += inner.files

    def powers(self, path: str) -> Iterator[Power]:
        """A kind is one power, whichever call gives it. Each host or secret is one more."""
        for kind, (subject, line) in self.abilities.items():
            yield Power(kind, subject, Effect.ALLOW, path, kind.value, line=line)
        for secret, line in self.secrets.items():
            kind = Kind.ENVIRONMENT if secret == WHOLE_ENVIRONMENT else Kind.CREDENTIALS
            yield Power(kind, secret, Effect.ALLOW, path, f"{kind} {secret}", line=line)
        for host, line in self.hosts.items() if Kind.NETWORK in self.abilities else ():
            yield Power(Kind.NETWORK, host, Effect.ALLOW, path, f"network {host}", line=line)


@cache
def grammar(language: str) -> Language:
    if language in ("typescript", "tsx"):
        return Language(getattr(import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(import_module(f"tree_sitter_{language}").language())


def parse(language: str, text: str) -> Node:
    return Parser(grammar(language)).parse(text.encode(errors="replace")).root_node


@cache
def _query(language: str, source: str) -> Query:
    return Query(grammar(language), source)


def captured(language: str, source: str, root: Node) -> Callable[[str], list[Node]]:
    """Gives the nodes that a query captures under a name, in the order of the text."""
    found = QueryCursor(_query(language, source)).captures(root)
    return lambda name: sorted(found.get(name, []), key=lambda node: node.start_byte)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: Node) -> int:
    row, _ = node.start_point
    return row + 1


def ancestors(node: Node) -> Iterator[Node]:
    """The nearest few. Each costs a walk from the root, and a long sum is a deep tree."""
    for _ in range(_NEAR):
        if parent := node.parent:
            yield (node := parent)


def is_telling(text: str) -> bool:
    """Whether a string might name a host, a file or a credential."""
    return "://" in text or (" " not in text and any(mark in text for mark in "._/"))


def by_name(names: Mapping[Kind | None, str]) -> dict[str, Kind | None]:
    return {name: kind for kind, listed in names.items() for name in listed.split()}


def kind_of(dotted: str, table: Mapping[str, Kind | None]) -> Kind | None:
    """By the longest start of the name that the table has."""
    while dotted and dotted not in table:
        dotted = dotted.rpartition(".")[0]
    return table.get(dotted)
