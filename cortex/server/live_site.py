"""The catalogue's site, a page at a time, and the frame that it shares with the dashboard."""

import hashlib
import mimetypes
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cortex.layout import shipped
from cortex.problems import Refusal
from cortex.publish.build import read_site
from cortex.publish.data_files import static_files
from cortex.publish.page import Page
from cortex.publish.pages import THEME, Pages, encoded, navigation, page_templates
from cortex.publish.preview import stamp
from cortex.publish.site import Site
from cortex.server.tokens import Token
from cortex.storage.head import head_mark
from cortex.workspace.door_access import DoorAccess
from cortex.workspace.workspace import Workspace

# The dashboard takes the root, so the catalogue's home moves.
_CATALOGUE = Page("catalogue/", "Catalogue", "")
_OWN = (
    Page("", "Attention", ""),
    Page("missions/", "Missions", ""),
    Page("knowledge/", "Notes", ""),
    _CATALOGUE,
)
# The built-in table, since a system's own may call a script plain text.
_TYPES = mimetypes.MimeTypes()


@dataclass(frozen=True, slots=True)
class Viewer:
    """Who a page is for. Templates have it as `live`."""

    token: Token | None
    actor: str | None
    """The token's, or else the name that the browser has given."""
    form_key: str
    can_sign_out: bool
    address: str

    @property
    def may_write(self) -> bool:
        return self.token is None or self.token.may_write


class LiveSite:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._last: tuple[str, Pages] | None = None
        self._lock = threading.Lock()
        self._static = {asset.path: asset.content for asset in static_files()}
        for name in ("live.css", "live.js"):
            self._static[f"static/{name}"] = shipped(f"{THEME}/live/{name}").read_bytes

    def revision(self) -> str:
        """It changes with any file that git does not ignore, with HEAD, and with the day."""
        marks = stamp(self._workspace), head_mark(self._workspace.root), self._now().date()
        return hashlib.sha256(ascii(marks).encode()).hexdigest()[:16]

    def is_folder(self, path: str) -> bool:
        files = self._last[1].files if self._last else ()
        return f"{path}/" == _CATALOGUE.folder or f"{path}/index.html" in files

    def read(self, path: str, viewer: Viewer) -> tuple[bytes, str]:
        """A file and its media type. `path` is looked up in a table, and never on the disk."""
        path += "index.html" if path.endswith("/") else ""
        kind = _TYPES.guess_type(path)[0] or "text/plain"
        if path in self._static:
            return self._static[path](), kind
        revision = self.revision()
        with self._lock:
            # Another branch can move while no file here changes.
            if not self._last or self._last[0] != revision or path.startswith("divergence/"):
                self._last = revision, Pages(read_site(self._workspace))
            pages = self._last[1]
            frame = self._frame(pages.site, viewer, revision)
            if path == _CATALOGUE.path:
                return pages.read("index.html", **frame, section=_CATALOGUE.title), kind
            if path in pages.files:
                return pages.read(path, **frame), kind
        hint = "Check the address. What it named may have been renamed or removed."
        raise Refusal("unknown-resource", 404, f"there is nothing at /{path}", hint)

    def render(self, site: Site, page: Page, viewer: Viewer, revision: str, **more: Any) -> bytes:
        """One of the dashboard's pages. Its `folder` is that of its entry in the navigation."""
        section = next(each.title for each in _OWN if each.folder == page.folder)
        values = {"site": site, "page": page, "section": section, "follows": True, **more}
        template = page_templates().get_template(page.template)
        return encoded(
            template.render(values, **self._frame(site, viewer, revision), **page.values())
        )

    def _frame(self, site: Site, viewer: Viewer, revision: str) -> Mapping[str, Any]:
        entries = {page.title: page for page in _OWN} | navigation(site, private=False)
        return {"root": "/", "navigation": entries, "live": viewer, "revision": revision}

    def _now(self) -> datetime:
        return DoorAccess(self._workspace).now()
