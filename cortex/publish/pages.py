"""Turns a workspace into pages. It is pure: nothing here writes, or knows of MkDocs."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cortex.documents.secrets import redacted
from cortex.documents.spelling import counted
from cortex.publish.addresses import famille_folder
from cortex.publish.contents import SECTIONS
from cortex.publish.highlighting import highlighted, revealed
from cortex.publish.kinds import kind_of
from cortex.publish.page import Asset, Page
from cortex.publish.parallel import rendered
from cortex.publish.site import Site
from cortex.shipped import shipped

THEME = "site/theme/cortex"


class Pages:
    """Every file of a site, by its path from the catalogue's home. Each is made when asked for."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.files: dict[str, Page | Asset] = {}
        self.navigation: dict[str, Page] = {}
        self._sections: dict[str, str] = {}
        for section in SECTIONS:
            if section.publish and not site.publishes(section.publish):
                continue
            for file in section.pages(site):
                self.files[file.path], self._sections[file.path] = file, section.label
                if section.label and isinstance(file, Page):
                    self.navigation.setdefault(section.label, file)

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        pages = (file for file in self.files.values() if isinstance(file, Page))
        samples = {page.template: page.path for page in pages if page.folder.startswith("atoms/")}
        contents = rendered(self.read, list(self.files), samples.values())
        return zip(self.files, contents, strict=True)

    def read(self, path: str) -> bytes:
        file = self.files[path]
        return file.content() if isinstance(file, Asset) else encoded(self.html(file))

    def html(self, page: Page, **more: Any) -> str:
        # Every link is relative and names its file, so the site works under any path or none.
        values = {
            "site": self.site,
            "page": page,
            "root": "../" * page.folder.count("/"),
            "navigation": self.navigation,
            "section": self._sections.get(page.path, ""),
        }
        return page_templates().get_template(page.template).render(values, **page.values(), **more)

    def not_found(self) -> bytes:
        """It is served at any depth, where no relative link holds, so it needs no other file."""
        return encoded(page_templates().get_template("404.html").render(site=self.site))


def encoded(text: str) -> bytes:
    return text.encode(errors="replace")


@cache
def page_templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(shipped(THEME)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"kind_of": kind_of, "famille_folder": famille_folder}
    templates.filters |= {
        "counted": counted,
        "highlighted": highlighted,
        "redacted": redacted,
        "revealed": revealed,
        "day": lambda time: f"{time.day} {time:%b %Y}",
    }
    templates.globals["parts"] = templates.get_template("parts.html").module
    templates.globals["work"] = templates.get_template("work.html").module
    return templates
