"""Builds and serves the site of a workspace that has no `mkdocs.yml`."""

import io
import json
import os
import tempfile
from dataclasses import dataclass
from html import escape
from pathlib import Path

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.livereload import LiveReloadServer

from cortex.problems import Finding, Refusal
from cortex.publish.plugin import CataloguePlugin
from cortex.shipped import shipped
from cortex.storage import disk
from cortex.workspace.workspace import Workspace, context_of

_MARKER = ".cortex-site"


@dataclass(frozen=True, slots=True)
class Site:
    index: str
    atoms: int
    problems: tuple[Finding, ...]
    """The errors for which atoms were left out."""


def build_site(workspace: Workspace, out: Path | None = None) -> Site:
    context = context_of(workspace)
    out = out or disk.inside(context.root, "build/site")
    if out.exists() and any(out.iterdir()) and not (out / _MARKER).exists():
        message = f"{out} has files that Cortex did not put there"
        raise Refusal("path-taken", 409, message, "Choose an empty folder with --out.")
    catalogue = context.state().catalogue
    name = catalogue.settings.values.get("name") or context.root.name
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARKER).touch()
    (out / ".gitignore").write_text("*\n")
    with tempfile.TemporaryDirectory() as docs:
        theme = {"name": "material", "font": False, "custom_dir": str(shipped("site/theme"))}
        settings = {"site_name": escape(name), "theme": theme, "nav": [{"Home": "index.md"}]}
        config = load_config(io.StringIO(json.dumps(settings)), docs_dir=docs, site_dir=str(out))
        config.plugins["cortex"] = CataloguePlugin(context, name)
        build(config)
    errors = tuple(finding for finding in catalogue.findings if finding.is_error)
    shown = sum(not catalogue.errors(atom) for atom in catalogue.atoms.values())
    return Site(Path(os.path.relpath(out / "index.html", context.root)).as_posix(), shown, errors)


def serve_site(workspace: Workspace, port: int) -> None:
    with tempfile.TemporaryDirectory() as out:

        def rebuild() -> None:
            build_site(workspace, Path(out))

        rebuild()
        server = LiveReloadServer(rebuild, "127.0.0.1", port, out)
        server.watch(str(workspace.root))
        try:
            server.serve()  # type: ignore[no-untyped-call]
        finally:
            server.shutdown()
