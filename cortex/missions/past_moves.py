"""Puts recorded moves before the governance rules, as a door would have when they were made."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from cortex.governance.judge import judge
from cortex.governance.rulebook import Rule
from cortex.missions.events import Action, Event, read_events
from cortex.missions.lifecycle import Place, places
from cortex.missions.mission import load_mission
from cortex.missions.progress import Progress
from cortex.missions.replay import replay
from cortex.missions.views import move_variables
from cortex.problems import Finding
from cortex.storage.tree import Tree

_EVENT = "mission.move"


def denied_moves(
    tree: Tree, paths: Collection[str], rules_of: Callable[[str], Sequence[Rule]]
) -> Iterator[Finding]:
    """Among the records at these paths. `rules_of` gives a project's rules."""
    for place in places(tree):
        rules = [rule for rule in rules_of(place.project) if rule.judges(_EVENT)]
        if rules and any(path in paths for path in tree.under(place.events)):
            yield from _denied(tree, place, paths, rules)


def _denied(
    tree: Tree, place: Place, paths: Collection[str], rules: Sequence[Rule]
) -> list[Finding]:
    mission = load_mission(tree, place)
    found: list[Finding] = []

    def witness(seen: Progress, event: Event) -> None:
        subject, path = mission.subjects.get(event.subject), event.path(place)
        if subject and event.action is Action.MOVE and path in paths:
            then = replace(mission, progress=seen, terms=event.terms or seen.terms)
            variables = move_variables(then, subject, event.to, event.actor)
            found.extend(each.finding(path) for each in judge(rules, _EVENT, variables))

    replay(tree, place, mission.subjects, *read_events(tree, place), witness)
    return found
