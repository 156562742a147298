"""Every problem in the missions and the learning records, and between the two."""

from collections.abc import Iterator

from cortex.learning.records import Records, load_records, record_path
from cortex.missions.mission import Mission, load_missions
from cortex.problems import Finding, error
from cortex.storage.tree import Tree


def audit(tree: Tree) -> Iterator[Finding]:
    records, missions = load_records(tree), load_missions(tree)
    yield from records.faults
    yield from records.contradictions()
    for mission in missions:
        yield from mission.problems
        if not mission.faults:
            yield from _unfiled_reports(tree, mission)
            yield from _unmatched_attempts(tree, mission, records)


def _unfiled_reports(tree: Tree, mission: Mission) -> Iterator[Finding]:
    standings = (mission.progress[name] for name in mission.subjects)
    filed = {report.paper.path for each in standings for _, report in each.reports}
    for path in tree.under(f"{mission.place.documents}/reports"):
        if path.endswith(".md") and path not in filed:
            hint = 'Move it out of this folder, and file it with "cortex mission report".'
            yield error("record-missing", "no event files this report", path, 1, hint)


def _unmatched_attempts(tree: Tree, mission: Mission, records: Records) -> Iterator[Finding]:
    """A start and its preflight are written together, as are an ending and its feedback."""
    for name in mission.subjects:
        standing = mission.progress[name]
        for attempt in standing.attempts:
            is_open = standing.in_attempt and attempt == standing.attempts[-1]
            for kind in ("preflight",) if is_open else ("preflight", "feedback"):
                if (path := record_path(mission.place.project, attempt, kind)) not in tree.entries:
                    message = f'the {kind} of the attempt "{attempt}" is missing'
                    yield error("record-missing", message, path, 1, "Restore it from git.")
            if is_open and attempt in records.ledger.feedback:
                message = f'this is the feedback of a move of "{name}" whose record is gone'
                hint = "Restore that move from git, or delete this record too."
                yield error("record-missing", message, records.path(attempt, "feedback"), 1, hint)
