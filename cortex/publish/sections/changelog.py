"""The changelog: every release, newest first."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from cortex.publish.history import reasons
from cortex.publish.page import Page
from cortex.publish.site import Released, Site, grouped

_PER_PAGE = 200


def pages(site: Site) -> Iterator[Page]:
    for number in range(1, _count(site) + 1):
        title = "Changelog" if number == 1 else f"Changelog, page {number}"
        yield Page(_folder(number), title, "changelog.html", partial(_values, site, number))


def rows(site: Site, listed: Iterable[Released]) -> list[dict[str, Any]]:
    releases = (site.state.history.get(each.id, each.version) for each in listed)
    return [{"release": release, "reasons": reasons(site, release)} for release in releases]


def _values(site: Site, number: int) -> Mapping[str, Any]:
    shown = rows(site, site.releases[(number - 1) * _PER_PAGE : number * _PER_PAGE])
    return {
        "days": grouped(shown, lambda row: str(row["release"].time.date())),
        "newer": _folder(number - 1) if number > 1 else None,
        "older": _folder(number + 1) if number < _count(site) else None,
    }


def _count(site: Site) -> int:
    return max(1, -(-len(site.releases) // _PER_PAGE))


def _folder(number: int) -> str:
    return "changelog/" if number == 1 else f"changelog/{number}/"
