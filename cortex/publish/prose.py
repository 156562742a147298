"""Renders users' Markdown as GitHub does, except that their HTML stays text."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from html import escape
from typing import Any, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.gfm import gfm_plugin

from cortex.publish.highlighting import highlighted
from cortex.publish.page import Place, brief, places
from cortex.publish.site import Site

_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
# On some texts the parser takes 60 µs and 400 bytes a character.
_MOST_RENDERED = 200_000
_MOST_IN_A_LIST = 1000
_CHECKBOX = '<input class="task-list-item-checkbox"'


class Heading(NamedTuple):
    level: int
    id: str
    text: str


class Prose:
    """One text, with the path of its file, from which its relative links start."""

    def __init__(self, site: Site, text: str, path: str) -> None:
        self._site, self._path = site, path
        is_long = len(text) > _MOST_RENDERED
        self._tokens = (
            [Token("fence", "code", 0, content=text)] if is_long else _parser().parse(text)
        )
        self.headings = list(_name_headings(self._tokens))

    def html(self, root: str) -> Markup:
        """`root` leads from the page to the catalogue's home."""
        links = {"link": self._link, "picture": self._picture, "root": root, "open": []}
        html = _parser().renderer.render(self._tokens, _parser().options, links)
        return Markup(html.replace(_CHECKBOX, f'{_CHECKBOX} aria-label="Done"'))

    def _link(self, target: str, root: str) -> str | None:
        if _OUTSIDE.match(target):
            return target
        path, _, fragment = target.partition("#")
        fragment = unquote(fragment).lower()
        if not path:
            return f"#{fragment}" if any(h.id == fragment for h in self.headings) else None
        if (place := self._place(path)) is None:
            return None
        known = fragment and fragment in self._site.once(_anchors)(place)
        return f"{root}{place.folder}index.html" + (f"#{fragment}" if known else "")

    def _picture(self, target: str) -> str | None:
        place = None if _OUTSIDE.match(target) else self._place(target)
        return place.picture() if place else None

    def _place(self, target: str) -> Place | None:
        path = posixpath.join(posixpath.dirname(self._path), unquote(target.partition("?")[0]))
        return self._site.once(places).get(posixpath.normpath(path).removeprefix("/"))


def prose_of(site: Site, place: Place) -> Prose | None:
    """None for a side file that is not Markdown."""
    if place.file is None:
        return Prose(site, place.atom.body, place.atom.path)
    text = place.text() if place.is_markdown else None
    return None if text is None else Prose(site, text, place.atom.source.side_path(place.file))


def _anchors(site: Site) -> Callable[[Place], set[str]]:
    found: dict[str, set[str]] = {}

    def anchors(place: Place) -> set[str]:
        if place.folder not in found:
            prose = prose_of(site, place)
            found[place.folder] = {heading.id for heading in prose.headings} if prose else set()
        return found[place.folder]

    return anchors


def _name_headings(tokens: Sequence[Token]) -> Iterator[Heading]:
    """Gives each heading the id that GitHub would."""
    repeats: dict[str, int] = {}
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            text = _plain(tokens[position + 1])
            name = stem = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") or "section"
            while name in repeats:
                repeats[stem] += 1
                name = f"{stem}-{repeats[stem]}"
            repeats[name] = 0
            token.attrSet("id", name)
            yield Heading(int(token.tag[1]), name, text)


def plain_start(markdown: str) -> str:
    """The first words of a text without their markup, for a list."""
    words = []
    for token in _parser().parse(markdown[:_MOST_IN_A_LIST]):
        shown = (child for child in token.children or () if child.type != "html_inline")
        parts = (" " if child.type.endswith("break") else child.content for child in shown)
        words.append("".join(parts) if token.children else token.content)
    return brief(" ".join(words))


def _plain(token: Token) -> str:
    words = (c.content for c in token.children or () if c.type in ("text", "code_inline", "image"))
    return "".join(words)


def _code(token: Token, _: Any) -> str:
    language = re.split(r"[\s:{,]", token.info.strip(), maxsplit=1)[0]
    # What follows the language would otherwise be text that an agent reads and a person does not.
    about = f' data-info="{escape(token.info.strip())}"' if token.info.strip() else ""
    return f'<pre tabindex="0"{about}><code>{highlighted(token.content, language)}</code></pre>\n'


def _link_open(token: Token, env: Any) -> str:
    target = str(token.attrs["href"])
    address = env["link"](target, env["root"])
    env["open"].append("a" if address else "span")
    if address is None:
        return f'<span class="dead-link" title="Not on this site: {escape(unquote(target))}">'
    title = f' title="{escape(str(token.attrs["title"]))}"' if "title" in token.attrs else ""
    rel = ' rel="nofollow noreferrer"' if _OUTSIDE.match(address) else ""
    return f'<a href="{escape(address)}"{title}{rel}>'


def _link_close(_: Token, env: Any) -> str:
    return f"</{env['open'].pop()}>"


def _image(token: Token, env: Any) -> str:
    """A picture from another host would tell it who is reading, so it becomes a link."""
    target, words = str(token.attrs["src"]), escape(_plain(token))
    if picture := env["picture"](target):
        return f'<img src="{env["root"]}{picture}" alt="{words}" loading="lazy">'
    label = f"Image: {words or escape(unquote(target)[:80])}"
    if env["open"]:
        return label
    return _link_open(Token("", "a", 1, {"href": target}), env) + label + _link_close(token, env)


_RULES: dict[str, Callable[[Token, Any], str]] = {
    "fence": _code,
    "code_block": _code,
    "link_open": _link_open,
    "link_close": _link_close,
    "image": _image,
    "table_open": lambda *_: '<div class="scroll" tabindex="0"><table>\n',
    "table_close": lambda *_: "</table></div>\n",
}


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False}).use(gfm_plugin)
    for name, rule in _RULES.items():
        parser.add_render_rule(name, lambda _, tokens, n, __, env, r=rule: r(tokens[n], env))
    return parser
