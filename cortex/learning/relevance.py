"""Which earlier attempts and patterns bear on a task. The others are not shown."""

import re
from collections.abc import Container, Iterable
from typing import Any

from cortex.learning.experience import Episode, Experience
from cortex.memory.note import linked_path, with_folders
from cortex.search.likeness import Likeness
from cortex.search.statements import gists

_MOST_RELEVANT = 3
# In English, French, Spanish and German: the verbs that point, what at, and the words between.
_POINTERS = """
    see read look check refer consult follow apply per cf discussed agreed said told noted mentioned
    explained described requested asked listed raised fix address redo rework retry ditto idem
    qa cr reports? review(?:s|ers?)? testers? comments? notes? remarks? findings? feedback issues?
    blocking blockers? verdict details? points? recommendations? tickets? threads? chat call meeting
    above below attached earlier previous last latest
    voir vois voyez lire lis lisez regarde[rz]? corrige[rz]? convenu discuté vu dit rapports? revue
    retours? remarques? commentaires? ci-dess(?:o)?us ver véase informe comentarios siehe bericht
    besprochen
"""
_POINTING = re.compile(rf"\b(?:{'|'.join(_POINTERS.split())})\b", re.IGNORECASE)
_FILLER = re.compile(
    r"\b(?:pl[sz]|kindly|thanks|take|go|need|try|today|yesterday|found|[ld]es?|la|l|du|comme|merci"
    r"|stp|svp|et|el|del|los|wie|bitte|de[nr]|\d+)\b",
    re.IGNORECASE,
)


def only_points(text: str) -> bool:
    """Whether a text says no more than "see QA" does."""
    rest, count = _POINTING.subn(" ", text)
    return bool(count) and not gists([_FILLER.sub(" ", rest)])[0].terms


def relevant_state(
    experience: Experience,
    goal: str,
    files: Iterable[str],
    likeness: Likeness,
    retired: Container[str],
) -> dict[str, Any]:
    """`retired` has the ids of the feedback whose lessons no longer hold."""
    episodes, ended = [], set()
    for episode in reversed(experience.episodes):
        # With a lesson go the earlier times that it was learnt.
        if episode.feedback.id in retired:
            ended.add(episode.feedback.lesson)
        if episode.feedback.lesson not in ended:
            episodes.append(episode)
    scores = _scores(episodes, goal, files, likeness)
    # The sort is stable, so of equals the newest comes first.
    bearing = sorted(
        (each for each in episodes if scores[each.task.id]),
        key=lambda each: (not each.feedback.lesson, -scores[each.task.id]),
    )
    distinct: dict[object, Episode] = {}
    for each in bearing:
        distinct.setdefault(each.feedback.lesson or (each.task.goal, each.feedback.outcome), each)
    patterns = [
        (max(scores.get(task, 0) for task in tasks), pattern)
        for pattern, tasks in experience.sightings()
    ]
    patterns.sort(key=lambda each: (-each[0], -each[1].confidence))
    shown = ("id", "statement", "confidence", "evidence_count")
    return {
        "relevant_memory": list(map(_memory, list(distinct.values())[:_MOST_RELEVANT])),
        "relevant_world_patterns": [
            {key: getattr(pattern, key) for key in shown}
            for score, pattern in patterns[:_MOST_RELEVANT]
            if score
        ],
        "capability_uncertainty": experience.pressures["capability_uncertainty"],
        # A workspace fills these in.
        "relevant_notes": [],
        "qa_findings": [],
    }


def _scores(
    episodes: list[Episode], goal: str, files: Iterable[str], likeness: Likeness
) -> dict[str, float]:
    """By task: for its goal or its lesson, and for having been on the same files."""
    texts = list(dict.fromkeys(t for e in episodes for t in (e.task.goal, e.feedback.lesson) if t))
    of_text = dict(zip(texts, likeness.relevance(goal, texts), strict=True))
    places = set(filter(None, map(linked_path, files)))
    above = {folder for place in places for folder in with_folders(place)}

    def is_near(file: str) -> bool:
        path = linked_path(file)
        return path is not None and (path in above or not places.isdisjoint(with_folders(path)))

    return {
        task.id: max(of_text[task.goal], of_text.get(feedback.lesson or "", 0))
        + 0.5 * (bool(places) and any(map(is_near, (*task.files, *feedback.files))))
        for task, feedback in episodes
    }


def _memory(episode: Episode) -> dict[str, Any]:
    task, feedback = episode
    event = feedback.to_json()
    shown = {key: event[key] for key in ("id", "at", "task_id", "outcome", "attribution", "lesson")}
    if feedback.lesson and only_points(feedback.lesson):
        shown["lesson"] = None
    return shown | {"goal": task.goal, "strategy_id": task.strategy_id}
