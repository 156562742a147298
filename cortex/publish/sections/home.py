"""The home page: what the catalogue holds, and what has changed lately."""

from collections.abc import Iterator, Mapping
from typing import Any

from cortex.publish.grants import is_unrestricted
from cortex.publish.page import Page
from cortex.publish.sections.changelog import rows
from cortex.publish.site import Site

_RELEASES = 6
_FAMILLES = 18


def pages(site: Site) -> Iterator[Page]:
    about = site.settings.get("description", "")
    yield Page("", site.name, "home.html", lambda: _values(site), about)


def _values(site: Site) -> Mapping[str, Any]:
    breaking = [release for release in site.releases if release.is_breaking]
    largest = sorted(site.by_famille, key=lambda name: -len(site.by_famille[name]))
    return {
        "recent": rows(site, site.releases[:_RELEASES]),
        "breaking": rows(site, breaking[:_RELEASES]),
        "familles": largest[:_FAMILLES],
        "unrestricted": sum(map(is_unrestricted, site.atoms.values())),
    }
