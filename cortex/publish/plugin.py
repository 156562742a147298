"""Feeds the pages to MkDocs."""

from html import escape
from typing import Any

from mkdocs.config.base import LegacyConfig
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import BasePlugin
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page as MkDocsPage

from cortex.documents.document import write_document
from cortex.publish.pages import site_pages
from cortex.workspace.context import Context


class CataloguePlugin(BasePlugin[LegacyConfig]):  # type: ignore[no-untyped-call]
    def __init__(self, context: Context, name: str) -> None:
        self.context = context
        self.name = name
        self.html: dict[str, str] = {}

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        for page in site_pages(self.context.state(), self.name, self.context.clock()):
            self.html[page.path] = page.html
            stub = write_document({"title": escape(page.title)})
            files.append(File.generated(config, page.path, content=stub))
        return files

    def on_page_content(self, html: str, /, *, page: MkDocsPage, **_: Any) -> str:
        """The HTML goes in after MkDocs' own Markdown pass, whose extensions would act on it."""
        return self.html.get(page.file.src_uri, html)
