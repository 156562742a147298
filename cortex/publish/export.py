"""The site as plain Markdown, with a configuration that Zensical builds.

What Markdown cannot say safely stays HTML on a single line, where no extension will act on it.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from html import escape
from html.parser import HTMLParser
from itertools import groupby
from urllib.parse import quote

import yaml

from cortex.publish.page import Page
from cortex.publish.pages import Pages, encoded

_VOID = {"br", "hr", "img", "input", "link", "meta"}
_HEADINGS = {f"h{level}" for level in range(1, 7)}
_WRAPPERS = {
    "article",
    "aside",
    "dd",
    "details",
    "div",
    "dl",
    "header",
    "nav",
    "noscript",
    "section",
}
_BLOCKS = {"blockquote", "dt", "hr", "ol", "p", "pre", "summary", "svg", "table", "ul"}
_STARTS_A_BLOCK = r"^(?:([0-9]+)[.)](?= )|[-+=:?]|!(?!\[))"
_EMPHASIS = {"strong": "**", "b": "**", "em": "*"}
_KEPT = {"del", "ins", "mark", "s", "sup"}

# The generator brings its own stylesheet and search.
_NOT_EXPORTED = ("static/", "find/")
_EXTENSIONS = ["attr_list", "tables", "toc", "pymdownx.highlight", "pymdownx.superfences"]

_BLOCKS |= _HEADINGS | _WRAPPERS


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["_Element | str"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(c if isinstance(c, str) else c.text for c in self.children)

    def find(self, tags: set[str]) -> Iterator["_Element"]:
        for child in self.children:
            if isinstance(child, _Element):
                yield from [child] if child.tag in tags else child.find(tags)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [_Element("")]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = _Element(tag, {name: value or "" for name, value in attrs})
        # The templates mark what means nothing without their script or stylesheet.
        if "data-live" not in element.attributes:
            self.open[-1].children.append(element)
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if self.open[-1].tag == tag:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)


def plain_markdown(page: str) -> str:
    """The page's `<main>`."""
    reader = _Reader()
    reader.feed(page[page.index("<main") : page.rindex("</main>")])
    return "\n\n".join(_blocks(next(reader.open[0].find({"main"})).children)) + "\n"


def _blocks(nodes: Iterable[_Element | str]) -> Iterator[str]:
    for is_block, run in groupby(nodes, lambda n: isinstance(n, _Element) and n.tag in _BLOCKS):
        if is_block:
            yield from (b for node in run if isinstance(node, _Element) for b in _block(node))
        elif line := _line(run):
            yield line


def _block(element: _Element) -> Iterator[str]:
    tag, children = element.tag, element.children
    if tag in _WRAPPERS or tag == "p":
        yield from _blocks(children)
    elif tag in _HEADINGS:
        name = element.attributes.get("id")
        yield f"{'#' * int(tag[1])} {_line(children)}" + (f" {{#{name}}}" if name else "")
    elif tag in ("dt", "summary"):
        yield f"**{_line(children)}**"
    elif tag == "hr":
        yield "***"
    elif tag == "pre" and "8<" not in element.text and not any(element.find(_KEPT)):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", element.text))])
        language = re.split(r"[^a-zA-Z0-9+-]", element.attributes.get("data-info", ""))[0]
        yield f"{fence}{language}\n{element.text.removesuffix(chr(10))}\n{fence}"
    elif tag == "table":
        rows = [[_line(c.children) for c in r.find({"th", "td"})] for r in element.find({"tr"})]
        rows.insert(1, ["---"] * len(rows[0]))
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    elif tag in ("ul", "ol") and _is_simple(element):
        yield "\n".join(_items(element))
    else:
        yield f"<div>{_html(element)}</div>"


def _is_simple(listing: _Element) -> bool:
    """Python-Markdown has its own rules for blocks inside a list, and for where numbers start."""
    inner = list(listing.find(_BLOCKS - {"p", "div"}))
    return not {"start", "id"} & {
        key for e in (listing, *listing.find({"li"})) for key in e.attributes
    } and all(each.tag in ("ul", "ol") and _is_simple(each) for each in inner)


def _items(listing: _Element) -> Iterator[str]:
    for number, item in enumerate(listing.find({"li"}), 1):
        yield f"{f'{number}.' if listing.tag == 'ol' else '-'} {_line(item.children)}"
        yield from (f"    {line}" for inner in item.find({"ul", "ol"}) for line in _items(inner))


def _line(nodes: Iterable[_Element | str]) -> str:
    line = " ".join("".join(map(_inline, nodes)).split())
    return re.sub(_STARTS_A_BLOCK, lambda m: f"{m[1] or ''}&#{ord(m[0][-1])};", line)


def _inline(node: _Element | str) -> str:
    if isinstance(node, str):
        text = re.sub(r"[\\`*_\[\]]|#(?!\w)|^#", r"\\\g<0>", escape(node, quote=False))
        return re.sub(r"[{|~^$]|!$", lambda found: f"&#{ord(found[0])};", text)
    tag, inner = node.tag, "".join(map(_inline, node.children))
    if tag == "code":
        plain = node.text.strip() and not re.search(r"[`|\\]|8<", node.text)
        return f"`{node.text}`" if plain else f"<code>{inner}</code>"
    if tag == "a" and "footnote" not in str(node.attributes) and "id" not in node.attributes:
        return f"[{inner.strip()}]({_address(node.attributes['href'])})"
    if tag == "img":
        return f"![{_inline(node.attributes['alt'])}]({_address(node.attributes['src'])})"
    if tag == "input":
        return "☑" if "checked" in node.attributes else "☐"
    if tag in _EMPHASIS and inner.strip():
        return f"{_EMPHASIS[tag]}{inner.strip()}{_EMPHASIS[tag]}"
    if tag in _KEPT or tag == "a":
        return f"{_opening(node)}{inner}</{tag}>"
    return {"br": "<br>", "ul": "", "ol": ""}.get(tag, f" {inner} " if tag in _BLOCKS else inner)


def _address(href: str) -> str:
    page = href if ":" in href else re.sub(r"index\.html(?=$|[#?])", "index.md", href)
    return quote(page, safe="/:#?&=%@+,;")


def _opening(element: _Element) -> str:
    attributes = (f' {name}="{_one_line(value)}"' for name, value in element.attributes.items())
    return f"<{element.tag}{''.join(attributes)}>"


def _html(node: _Element | str) -> str:
    if isinstance(node, str):
        return _one_line(node)
    closing = "" if node.tag in _VOID else f"</{node.tag}>"
    return _opening(node) + "".join(map(_html, node.children)) + closing


def _one_line(text: str) -> str:
    return re.sub(r"[\n\r`{\[]", lambda found: f"&#{ord(found[0])};", escape(text))


def exported(pages: Pages) -> Iterator[tuple[str, bytes]]:
    yield "mkdocs.yml", encoded(_yaml(_configuration(pages)))
    for page, content in pages.rendered(partial(_markdown, pages)):
        yield f"docs/{page.folder}index.md", content
    for asset in pages.assets():
        if not asset.path.startswith(_NOT_EXPORTED):
            yield f"docs/{asset.path}", asset.content()


def _markdown(pages: Pages, page: Page) -> bytes:
    # Themes put a title into the page as it is, so it must be escaped already.
    header = _yaml({"title": escape(" ".join(page.title.split()))})
    return encoded(f"---\n{header}---\n\n{plain_markdown(pages.html(page))}")


def _configuration(pages: Pages) -> dict[str, object]:
    site = pages.site
    sections = [{label: f"{page.folder}index.md"} for label, page in pages.navigation.items()]
    schemes = {"(prefers-color-scheme: light)": "default", "(prefers-color-scheme: dark)": "slate"}
    palette = [{"media": media, "scheme": scheme} for media, scheme in schemes.items()]
    return {
        "site_name": escape(site.name),
        **({"site_url": site.settings["url"]} if "url" in site.settings else {}),
        "theme": {"name": "material", "font": False, "palette": palette},
        "nav": [{"Home": "index.md"}, *sections],
        "markdown_extensions": _EXTENSIONS,
    }


def _yaml(values: dict[str, object]) -> str:
    return yaml.safe_dump(values, allow_unicode=True, sort_keys=False, width=2**20)
