"""Turns a workspace into pages. It is pure: nothing here writes, or knows of MkDocs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cortex.codes import english
from cortex.documents.spelling import counted
from cortex.layout import shipped
from cortex.publish import (
    atom_pages,
    data_files,
    divergence_pages,
    fleet_pages,
    history,
    index_pages,
    mission_pages,
    note_pages,
)
from cortex.publish.highlighting import anchored, highlighted, revealed
from cortex.publish.page import Asset, Page, Section, atom_folder, brief, famille_folder
from cortex.publish.powers import POWERS, cited_at
from cortex.publish.prose import plain_start
from cortex.publish.search_files import search_files
from cortex.publish.site import Site, kind_of
from cortex.secrets import redact
from cortex.storage.parallel import parallel_map

SECTIONS = (
    Section(index_pages.home_pages),
    Section(index_pages.browse_pages, "Browse"),
    Section(index_pages.privilege_pages, "Privileges"),
    Section(index_pages.governance_pages, "Governance"),
    Section(index_pages.project_pages, "Projects"),
    Section(fleet_pages.fleet_pages, "Fleet"),
    Section(mission_pages.mission_pages, "Missions", publish="missions", is_in_parts=True),
    Section(note_pages.knowledge_pages, "Knowledge", publish="knowledge", is_in_parts=True),
    Section(note_pages.memory_pages, "Memory", publish="memory", is_in_parts=True),
    Section(divergence_pages.divergence_pages, "Divergence"),
    Section(history.changelog_pages, "Changelog", is_in_parts=True),
    Section(atom_pages.atom_pages, is_in_parts=True),
    Section(search_files),
    Section(data_files.machine_files),
    Section(lambda _: data_files.static_files()),
)

THEME = "site/theme/cortex"

_BATCH = 1500
# An atom's pages are neighbours and read the same files, so a process takes them in runs.
_RUN = 15
_WORTH_A_PROCESS = 10


class Pages:
    """Every file of a site, by its path from the catalogue's home. Each is made when asked for."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.navigation = navigation(site)
        self._sections = [s for s in SECTIONS if not s.publish or site.publishes(s.publish)]

    @cached_property
    def files(self) -> Mapping[str, Page | Asset]:
        """For a server. A build goes through them without holding them all."""
        return {file.path: file for file in self._listed(self._sections)}

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        for page, content in self.rendered(lambda page: encoded(self.html(page))):
            yield page.path, content
        for asset in self.assets():
            yield asset.path, asset.content()

    def assets(self) -> Iterator[Asset]:
        return (file for file in self._listed(self._sections) if isinstance(file, Asset))

    def rendered(self, render: Callable[[Page], bytes]) -> Iterator[tuple[Page, bytes]]:
        """Every page, with no more than a batch in memory.

        Overviews, like assets, are made in this process: a fork would copy all the atoms in them.
        """

        def work(runs: Sequence[Sequence[Page]]) -> list[list[bytes]]:
            return [list(map(render, run)) for run in runs]

        templates: set[str] = set()
        for batch in _cut(self._pages(is_in_parts=True), _BATCH):
            # What pages share is worked out for the first that needs it, so once if before a fork.
            for page in {p.template: p for p in batch if p.template not in templates}.values():
                templates.add(page.template)
                self.html(page)
            contents = parallel_map(work, list(_cut(batch, _RUN)), _WORTH_A_PROCESS)
            yield from zip(batch, chain.from_iterable(contents), strict=True)
        for page in self._pages(is_in_parts=False):
            yield page, render(page)

    def _pages(self, is_in_parts: bool) -> Iterator[Page]:
        files = self._listed(each for each in self._sections if each.is_in_parts == is_in_parts)
        return (file for file in files if isinstance(file, Page))

    def _listed(self, sections: Iterable[Section]) -> Iterator[Page | Asset]:
        for section in sections:
            for file in section.pages(self.site):
                yield replace(file, section=section.label) if isinstance(file, Page) else file

    def read(self, path: str, **more: Any) -> bytes:
        file = self.files[path]
        return file.content() if isinstance(file, Asset) else encoded(self.html(file, **more))

    def html(self, page: Page, **more: Any) -> str:
        # Every link is relative and names its file, so the site works under any path or none.
        values = {
            "site": self.site,
            "page": page,
            "root": "../" * page.folder.count("/"),
            "navigation": self.navigation,
            "section": page.section,
        }
        return page_templates().get_template(page.template).render(values, **page.values(), **more)

    def not_found(self) -> bytes:
        """It is served at any depth, where no relative link holds, so it needs no other file."""
        return encoded(page_templates().get_template("404.html").render(site=self.site))


def navigation(site: Site, private: bool = True) -> dict[str, Page]:
    """Each section's first page, by its label. `private` ones are there if they are published."""
    shown = (s for s in SECTIONS if not s.publish or (private and site.publishes(s.publish)))
    firsts = {s.label: next(iter(s.pages(site)), None) for s in shown if s.label}
    return {label: page for label, page in firsts.items() if isinstance(page, Page)}


def encoded(text: str) -> bytes:
    """Every page passes through here."""
    return redact(text).encode(errors="replace")


def _cut(pages: Iterable[Page], size: int) -> Iterator[list[Page]]:
    rest = iter(pages)
    return iter(lambda: list(islice(rest, size)), [])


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
    templates.globals |= {
        "live": None,
        "POWERS": POWERS,
        "kind_of": kind_of,
        "cited_at": cited_at,
        "atom_folder": atom_folder,
        "famille_folder": famille_folder,
    }
    templates.filters |= {
        "counted": counted,
        "english": english,
        "highlighted": highlighted,
        "revealed": revealed,
        "anchored": anchored,
        "brief": brief,
        "plain_start": plain_start,
        "moment": lambda time: f"{time.day} {time:%b %Y, %H:%M} UTC",
        "capital": lambda text: text[:1].upper() + text[1:],
        "day": lambda time: f"{time.day} {time:%b %Y}",
    }
    templates.globals["parts"] = templates.get_template("parts.html").module
    templates.globals["work"] = templates.get_template("work.html").module
    return templates
