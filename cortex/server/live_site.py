"""The catalogue's site, a page at a time, with the two pages that only a server can have."""

import mimetypes
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, FileSystemLoader

from cortex.documents.schemas import schema
from cortex.layout import shipped
from cortex.missions.lifecycle import Status
from cortex.problems import Refusal
from cortex.publish.build import read_site
from cortex.publish.page import Page
from cortex.publish.pages import THEME, Pages, encoded, page_templates
from cortex.workspace.workspace import Workspace

_FOLDER = Path(__file__).parent / "pages"
_ASSETS = {f"static/{name}": _FOLDER / name for name in ("live.css", "live.js")}
_LIVE = (
    Page("knowledge/", "Knowledge", "live-knowledge.html", lambda: {"categories": _categories()}),
    Page("missions/", "Missions", "live-missions.html", lambda: {"statuses": list(Status)}),
)
# The built-in table, since a system's own may call a script plain text.
_TYPES = mimetypes.MimeTypes()


class LiveSite:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._last: Pages | None = None

    def is_folder(self, path: str) -> bool:
        return f"{path}/index.html" in {
            *(self._last.files if self._last else ()),
            *(p.path for p in _LIVE),
        }

    def read(self, path: str) -> tuple[bytes, str]:
        """A file and its media type. `path` is looked up in a table, and never on the disk."""
        path += "index.html" if path.endswith("/") or not path else ""
        kind = _TYPES.guess_type(path)[0] or "text/plain"
        if path in _ASSETS:
            return _ASSETS[path].read_bytes(), kind
        pages = self._pages(path)
        for page in (page for page in _LIVE if page.path == path):
            values = {"site": pages.site, "page": page, "root": "../", "section": page.title}
            template = _live_templates().get_template(page.template)
            return encoded(
                template.render(values, navigation=pages.navigation, **page.values())
            ), kind
        if path not in pages.files:
            hint = "The site starts at /, and /openapi.json lists the API."
            raise Refusal("unknown-resource", 404, f"there is nothing at /{path}", hint)
        return pages.read(path), kind

    def _pages(self, path: str) -> Pages:
        """A page reads the workspace afresh. Its styles and scripts need not do so again."""
        if self._last is None or not path.startswith(("static/", "favicon")):
            pages = Pages(read_site(self._workspace))
            pages.navigation |= {page.title: page for page in _LIVE}
            self._last = pages
            return pages
        return self._last


@cache
def _live_templates() -> Environment:
    loaders = [FileSystemLoader(_FOLDER), FileSystemLoader(shipped(THEME))]
    return page_templates().overlay(loader=ChoiceLoader(loaders))


def _categories() -> list[str]:
    return list(schema("note")["properties"]["category"]["enum"])
