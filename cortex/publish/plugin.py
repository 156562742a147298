"""Feeds the pages to MkDocs."""

import contextlib
import json
from html import escape
from pathlib import Path
from typing import Any

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority, get_plugin_logger
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Link, Navigation

from cortex.model.terms import is_id
from cortex.problems import Refusal
from cortex.publish.build import omissions, read_site
from cortex.publish.data_files import AT_ROOT
from cortex.publish.output import mark
from cortex.publish.page import atom_folder, brief
from cortex.publish.pages import Pages
from cortex.publish.preview import stamp, watching
from cortex.workspace.workspace import Workspace

_LOG = get_plugin_logger("cortex")
_MATERIAL_FONTS = {"text": "Roboto", "code": "Roboto Mono"}


class Options(base.Config):  # type: ignore[no-untyped-call]
    workspace = config_options.Type(str, default=".")
    path = config_options.Type(str, default="catalogue")
    title = config_options.Type(str, default="Catalogue")


class CataloguePlugin(BasePlugin[Options]):  # type: ignore[no-untyped-call]
    """The pages go in as finished files, so no Markdown extension can act on users' text."""

    def on_startup(self, **_: Any) -> None:
        # Having this event makes MkDocs keep one instance for all of a server's builds.
        self._cleanup = contextlib.ExitStack()

    def on_config(self, config: MkDocsConfig) -> None:
        if config.theme.get("font") == _MATERIAL_FONTS:
            config.theme["font"] = False

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        own = [file.url for file in files.documentation_pages()]
        if not all(map(is_id, self.config.path.strip("/").split("/"))):
            raise PluginError('cortex: "path" is a folder in lower-case letters, such as catalogue')
        mount = f"{self.config.path.strip('/')}/" if own else ""
        home = "index.html" if not own or files.get_file_from_path("index.md") else own[0]
        try:
            self._workspace = Workspace.open(
                Path(config.config_file_path).parent / self.config.workspace
            )
            site = read_site(
                self._workspace,
                config.site_name,
                config.repo_url,
                mount,
                home if own else "",
                look_outside=True,
            )
            omitted = omissions(site)
            self._site, taken = site, {file.dest_uri for file in files}
            for path, data in Pages(site):
                place = path if path in AT_ROOT else mount + path
                if place in taken and path not in AT_ROOT:
                    raise PluginError(
                        f'cortex: your site has {place} too. Set the plugin\'s "path".'
                    )
                if place not in taken:
                    files.append(File.generated(config, place, content=data))
        except Refusal as refusal:
            raise PluginError(f"cortex: {refusal.message}. {refusal.hint}") from None
        for atom in site.left_out.values():
            # Not a warning: one faulty atom must not stop a strict build from publishing the rest.
            _LOG.info(f"left out {atom.id} ({atom.path}): {atom.code}")
        for problem in omitted:
            _LOG.info(f"{problem.path}:{problem.line}: {problem.message}")
        return files

    def on_nav(self, nav: Navigation, /, **_: Any) -> Navigation:
        address = f"{self._site.mount}index.html"
        if self._site.mount and not any(getattr(item, "url", "") == address for item in nav.items):
            nav.items.append(Link(self.config.title, address))
        return nav

    @event_priority(-100)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        """Lets the search of the site's own pages find atoms, by their metadata alone."""
        mark(Path(config.site_dir), forget=True)
        file = Path(config.site_dir, "search", "search_index.json")
        if "material/search" in config.plugins and self._site.mount and file.is_file():
            index = json.loads(file.read_bytes())
            index["docs"] += [
                {
                    "location": f"{self._site.mount}{atom_folder(atom.id)}index.html",
                    "title": escape(atom.label),
                    "text": f"<p>{escape(brief(atom.description))}</p>",
                }
                for atom in self._site.atoms.values()
            ]
            file.write_text(json.dumps(index, separators=(",", ":")), encoding="utf-8")

    def on_serve(self, server: LiveReloadServer, /, **_: Any) -> LiveReloadServer:
        self._cleanup.enter_context(watching(self._workspace, server, stamp(self._workspace)))
        return server

    def on_shutdown(self) -> None:
        self._cleanup.close()
