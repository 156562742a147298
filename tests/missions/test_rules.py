"""Governance rules, as the moves and notes of a real mission meet them."""

import pytest

from tests.governance.rules import rule
from tests.missions.example import delivery, refusal, review

RESERVE = 'to == "SIGNED" && subject.verdict == "RESERVE" && actor == "architect"'
ADDRESS = r'note.content.matches(r"\w@\w+\.\w")'


def offered(team, actor):
    return [job.moves for job in team.missions.next(actor)]


def test_a_rule_refuses_a_signature_until_its_removal_is_committed(git_team):
    team, repo = git_team, git_team.repo
    repo.write(rule("no-reserve", RESERVE, "mission.move")).commit()
    team.launch().attempt(review("RESERVE"))
    repo.git("rm", "-q", "catalogue/governance/no-reserve.md")
    refused = team.refused("add-index", "SIGNED", "architect")
    assert (refused.code, refused.status) == ("governance-violation", 403)
    assert (refused.details["rule"], refused.details["axis"]) == ("no-reserve", "SAFETY_BASELINE")
    assert (offered(team, "architect"), offered(team, "lead")) == ([], [("REWORK",)])
    repo.commit()
    assert offered(team, "architect") == [("SIGNED",)]
    assert team.sign().status == "SIGNED"


def test_a_rule_that_cannot_be_evaluated_refuses_a_move_and_says_why(team):
    team.launch().repo.write(rule("own-work", "subject.assignee == actor", "mission.move"))
    refused = team.refused("database", "CANCELLED")
    assert refused.details["evaluated"] is False
    assert "assignee" in refused.message


def test_a_denied_risk_note_refuses_its_report(team):
    team.repo.write(rule("no-address", ADDRESS, "memory.store"))
    team.launch().move("add-index", "IN_PROGRESS", actor="dev")
    before, report = team.repo.files(), delivery(risks=[{"summary": "Ask dba@example.com"}])
    refused = refusal(team.missions.report, "add-index", report, actor="dev")
    assert (refused.code, refused.details["rule"]) == ("governance-violation", "no-address")
    assert refused.message.startswith("this would store a risk note, and the rule")
    assert team.repo.files() == before


def test_a_denied_reserve_note_refuses_its_signature(team):
    team.repo.write(rule("no-reserve", 'note.kind == "MemoryProjectReserve"', "memory.store"))
    team.launch().attempt(review("RESERVE"))
    assert "reserve note" in team.refused("add-index", "SIGNED", "architect").message
    assert team.repo.workspace.learning.status()["feedback_count"] == 0


@pytest.mark.parametrize("close", ["pause", "archive"])
def test_next_offers_nothing_in_a_project_that_takes_no_writes(team, close):
    assert offered(team.launch(), "dev") == [("IN_PROGRESS",)]
    getattr(team.repo.workspace.projects, close)("default")
    assert offered(team, "dev") == []


def test_a_move_or_a_note_made_behind_a_rules_back_is_refused_later(git_team):
    team, repo = git_team, git_team.repo
    rules = rule("no-reserve", RESERVE, "mission.move") | rule(
        "no-address", ADDRESS, "memory.store"
    )
    repo.write(rules).commit().git("switch", "-qc", "topic")
    team.launch().attempt(review("RESERVE"))
    assert repo.workspace.validate(since="main").problems == ()
    repo.write(dict.fromkeys(rules)).commit()
    move = team.sign().plan[0].path
    repo.write(
        rules
        | {"projects/default/notes/a.md": "---\ncreatedAt: 2027-01-03\n---\nAsk a@example.com"}
    )
    found = [(each.code, each.path) for each in repo.workspace.validate(since="main").problems]
    assert found == [
        ("governance-violation", path) for path in (move, "projects/default/notes/a.md")
    ]


def test_an_event_that_gets_round_a_rule_on_notes_is_refused_later(repo):
    rules = rule("no-long", 'note.tier == "LONG_TERM"', "memory.store")
    note = repo.write(rules).workspace.memory.store("Retries moved.", tier="ACTIVE_CONTEXT")
    repo.commit().git("switch", "-qc", "topic")
    repo.write(dict.fromkeys(rules)).commit().workspace.memory.reclassify(
        note.id, "LONG_TERM", reason="Kept"
    )
    (problem,) = repo.write(rules).workspace.validate(since="main").problems
    assert (problem.code, "/events/_notes/" in problem.path) == ("governance-violation", True)
