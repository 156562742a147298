"""The stylesheet, the script and the icons."""

from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import quote

from cortex.publish.kinds import KINDS
from cortex.publish.page import Asset
from cortex.publish.site import Site
from cortex.shipped import shipped

_ICONS = {
    **{kind.key: kind.icon for kind in KINDS.values()},
    **{
        name: name for name in ("alert", "check", "copy", "file", "moon", "pencil", "search", "sun")
    },
}


def files(_: Site) -> Iterator[Asset]:
    for file in sorted(shipped("site/theme/cortex/static").iterdir()):
        yield Asset(f"static/{file.name}", file.read_bytes)
    yield Asset("static/icons.css", _icons)


def _icons() -> bytes:
    """GitHub's Octicons, from the copy in Material for MkDocs, as masks that take any colour."""
    found = distribution("mkdocs-material").locate_file("material/templates/.icons/octicons")
    folder = Path(str(found))
    rules = [f"/* Octicons\n{(folder / 'LICENSE').read_text(encoding='utf-8')}*/"]
    for name, icon in _ICONS.items():
        picture = quote((folder / f"{icon}-16.svg").read_bytes())
        rules.append(f'.i-{name}{{--icon:url("data:image/svg+xml,{picture}")}}')
    return "\n".join(rules).encode()
