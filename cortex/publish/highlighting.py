"""Marks up code, diffs and hidden characters. All that it is given comes out as text."""

from collections.abc import Container, Iterable, Iterator
from functools import cache
from html import escape
from itertools import groupby

from markupsafe import Markup
from pygments import lexers
from pygments.lexer import Lexer
from pygments.token import Comment, Generic, Keyword, Literal, Name, Operator, String

from cortex.documents.hidden_text import find_hidden
from cortex.documents.text_diff import Edit, Piece

_MOST_HIGHLIGHTED = 50_000
# The first match wins. The classes are those of Pygments' own stylesheets.
_CLASSES = (
    *((Comment, "c"), (Keyword, "k"), (Operator.Word, "k"), (String, "s"), (Literal.Scalar, "")),
    *((Literal, "m"), (Name.Function, "nf"), (Name.Class, "nf"), (Name.Decorator, "nf")),
    *((Name.Tag, "nt"), (Name.Attribute, "nb"), (Name.Builtin, "nb"), (Name.Variable, "nb")),
    *((Generic.Inserted, "gi"), (Generic.Deleted, "gd"), (Generic.Heading, "nf")),
    (Generic.Subheading, "nf"),
)
_ALIASES = {"yml": "yaml", "jsonc": "json", "mjs": "js", "cjs": "js", "svg": "xml", "mdc": "md"}
_EDIT_TAGS = {Edit.ADDED: "ins", Edit.REMOVED: "del"}


def highlighted(code: str, language: str) -> Markup:
    name = _ALIASES.get(language.lower(), language.lower())
    if name not in _languages() or len(code) > _MOST_HIGHLIGHTED:
        return Markup(escape(code))
    tokens = list(_lexer(name).get_tokens_unprocessed(code))
    # Some lexers drop what they cannot read, and no part of a prompt may go unseen.
    if "".join(token[2] for token in tokens) != code:
        return Markup(escape(code))
    html = []
    for style, run in groupby(tokens, lambda token: _class(token[1])):
        text = escape("".join([token[2] for token in run]), quote=False)
        html.append(f'<span class="{style}">{text}</span>' if style else text)
    return Markup("".join(html))


def anchored(html: Markup, lines: Container[int]) -> Markup:
    """Code in which these lines have an address, such as `#L12`."""
    numbered = enumerate(str(html).split("\n"), 1)
    return Markup("\n".join(f'<span id="L{n}"></span>' * (n in lines) + s for n, s in numbered))


def revealed(text: str) -> Markup:
    """The text, with each hidden character written as its code point."""
    html, position = [], 0
    for hidden in find_hidden(text):
        points = " ".join(f"U+{ord(each):04X}" for each in text[hidden.start : hidden.end])
        mark = f'<mark class="hidden-text" title="{escape(hidden.description)}">{points}</mark>'
        html += [escape(text[position : hidden.start]), mark]
        position = hidden.end
    return Markup("".join(html) + escape(text[position:]))


def marked_edits(pieces: Iterable[Piece]) -> Markup:
    def marked() -> Iterator[str]:
        for edit, run in groupby(pieces, lambda piece: piece.edit):
            html, tag = revealed("".join(piece.text for piece in run)), _EDIT_TAGS.get(edit)
            yield f"<{tag}>{html}</{tag}>" if tag else html

    return Markup("".join(marked()))


@cache
def _languages() -> frozenset[str]:
    """Asking Pygments for a name that it lacks makes it search every installed package."""
    known = lexers.get_all_lexers(plugins=False)
    return frozenset(alias for _, aliases, _, _ in known for alias in aliases) - {"raw"}


@cache
def _lexer(name: str) -> Lexer:
    return lexers.get_lexer_by_name(name)


@cache
def _class(token: tuple[str, ...]) -> str:
    return next((style for kind, style in _CLASSES if token[: len(kind)] == kind), "")
