"""The board, and a page for each mission with its ODMs' dependencies."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cortex.missions.lifecycle import CLOSED
from cortex.missions.mission import load_mission
from cortex.missions.places import Place, places
from cortex.missions.views import Card, board, board_of
from cortex.publish.dependencies import draw
from cortex.publish.page import Page
from cortex.publish.sections.projects import project_label
from cortex.publish.site import Site, folder_name, grouped


def pages(site: Site) -> Iterator[Page]:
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
    odms = {odm.id: odm for odm in own.odms}
    waits_for = {name: [d for d in odm.dependencies if d in odms] for name, odm in odms.items()}
    return {
        "mission": own.missions[0],
        "project": project_label(site, place.project),
        "odms": odms,
        "drawing": draw(waits_for) if odms else None,
        "columns": own.columns(),
    }


def _folder_of(card: Card) -> str:
    return _folder(card.project, card.mission)


def _folder(project: str, mission: str) -> str:
    return f"missions/{folder_name(project)}/{folder_name(mission)}/"
