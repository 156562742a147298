"""The site as plain Markdown, with a configuration that Zensical and MkDocs both build."""

from collections.abc import Iterator
from functools import partial
from html import escape

import yaml

from cortex.publish.page import Page
from cortex.publish.pages import Pages, encoded
from cortex.publish.plain import plain_markdown

# The generator brings its own stylesheet and search.
_NOT_EXPORTED = ("static/", "find/")
_EXTENSIONS = ["attr_list", "tables", "toc", "pymdownx.highlight", "pymdownx.superfences"]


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
