"""The board, and a page for each mission with its ODMs' dependencies."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from cortex.missions.lifecycle import CLOSED, Place, places
from cortex.missions.mission import load_mission
from cortex.missions.overview import Card
from cortex.missions.views import Board, board, board_of
from cortex.publish.index_pages import project_label
from cortex.publish.page import Page
from cortex.publish.site import Site, folder_name, grouped

_BOX, _TALL, _GAP, _SPACE, _LANE = 190, 54, 56, 18, 4


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: Mapping[str, tuple[int, int]]
    """The top left corner of each."""
    arrows: list[tuple[str, int, int]]
    """Each one's path, and its tip."""
    box: tuple[int, int] = (_BOX, _TALL)


def draw(waits_for: Mapping[str, Sequence[str]]) -> Drawing:
    """The graph has no cycle. An arrow that skips a column has a lane there, clear of any box."""
    depth: dict[str, int] = {}
    for name in TopologicalSorter(waits_for).static_order():
        depth[name] = max((depth[before] + 1 for before in waits_for[name]), default=0)
    columns: dict[int, list[str]] = defaultdict(list)
    for name in waits_for:
        columns[depth[name]].append(name)
    for name in waits_for:
        last = max((depth[n] for n in waits_for if name in waits_for[n]), default=0)
        for column in range(depth[name] + 1, last):
            columns[column].append(name)

    middle: dict[tuple[int, str], int] = {}
    height = 0
    for column in sorted(columns):
        wished = {}
        for name in columns[column]:
            sources = waits_for[name] if depth[name] == column else [name]
            wished[name] = round(fmean([middle[column - 1, each] for each in sources] or [0]))
        top = 1
        for name in sorted(wished, key=wished.__getitem__):
            half = (_TALL if depth[name] == column else _LANE) // 2
            middle[column, name] = max(top + half, wished[name])
            top = middle[column, name] + half + _SPACE
        height = max(height, top - _SPACE + 1)

    arrows = []
    for name, sources in waits_for.items():
        for source in sources:
            stops = [(c, middle[c, source]) for c in range(depth[source], depth[name])]
            stops.append((depth[name], middle[depth[name], name]))
            arrows.append((_path(stops), _left(depth[name]), stops[-1][1]))
    boxes = {n: (_left(depth[n]), middle[depth[n], n] - _TALL // 2) for n in waits_for}
    return Drawing(_left(len(columns)) - _GAP + 1, height, boxes, arrows)


def _left(column: int) -> int:
    return 1 + column * (_BOX + _GAP)


def _path(stops: Sequence[tuple[int, int]]) -> str:
    steps = [f"M{_left(stops[0][0]) + _BOX} {stops[0][1]}"]
    for (_, start), (column, end) in pairwise(stops):
        x, bend = _left(column), _left(column) - _GAP // 2
        steps.append(f"H{x - _GAP}C{bend} {start} {bend} {end} {x - 7} {end}")
    return "".join(steps)


def mission_pages(site: Site) -> Iterator[Page]:
    about = "The work that has been agreed, and where each task stands."
    yield Page("missions/", "Missions", "missions.html", partial(_all, site), about)
    for place in places(site.state.tree):
        folder = _folder(place.project, place.mission)
        yield Page(folder, place.mission, "mission.html", partial(_one, site, place))


def _all(site: Site) -> Mapping[str, Any]:
    whole = board(site.state.tree)
    unfinished = {(m.project, m.id) for m in whole.missions if m.status not in CLOSED}
    tasks = tuple(task for task in whole.tasks if (task.project, task.mission) in unfinished)
    missions = sorted(whole.missions, key=lambda m: (m.project, m.status in CLOSED, m.priority))
    projects = grouped(missions, lambda mission: mission.project)
    return {
        "projects": [(project_label(site, name), own) for name, own in projects.items()],
        "columns": replace(whole, tasks=tasks).columns(),
        "folder_of": _folder_of,
    }


def _one(site: Site, place: Place) -> Mapping[str, Any]:
    own = board_of([load_mission(site.state.tree, place)])
    return {
        "mission": own.missions[0],
        "project": project_label(site, place.project),
        "columns": own.columns(),
        **plan_values(own),
    }


def plan_values(own: Board) -> Mapping[str, Any]:
    """For `plan.html`, from the board of one mission."""
    odms = {odm.id: odm for odm in own.odms}
    waits_for = {name: [d for d in odm.dependencies if d in odms] for name, odm in odms.items()}
    return {"odms": odms, "drawing": draw(waits_for) if odms else None}


def _folder_of(card: Card) -> str:
    return _folder(card.project, card.mission)


def _folder(project: str, mission: str) -> str:
    return f"missions/{folder_name(project)}/{folder_name(mission)}/"
