import subprocess
import sys

import pytest

from cortex import Refusal, Workspace


@pytest.fixture
def sessions(plain):
    return plain.workspace.sessions


def contents(views):
    return [view.content for view in views]


def test_the_brief_has_identity_summaries_and_open_blockers(memory, sessions):
    memory.store("I review carefully", tier="IDENTITY_CORE", agent_id="ada")
    memory.store("I ship fast", tier="IDENTITY_CORE", agent_id="bob")
    memory.store("Staging is down", kind="blocker")
    memory.store("CI was down", kind="blocker", fields={"status": "resolved"})
    sessions.end(sessions.start("ada", branch="feat/retry").id, "Moved retries")
    brief = sessions.start("ada").brief
    assert contents(brief.identity) == ["I review carefully"]
    assert contents(brief.summaries) == ["Moved retries"]
    assert contents(brief.blockers) == ["Staging is down"]
    assert contents(memory.search("retries", branch="feat/retry", agent_id="ada")) == [
        "Moved retries"
    ]


def test_an_agents_own_last_summary_is_not_crowded_out(plain, sessions):
    for number, agent in enumerate(["ada", "bob", "bob", "bob"]):
        plain.clock.advance(minutes=1)
        sessions.start(agent)
        sessions.end(agent, f"{agent} {number}")
    assert contents(sessions.brief("ada").summaries) == ["bob 3", "bob 2", "ada 0"]


def test_a_session_times_out_without_heartbeats(plain, sessions):
    quiet, busy = sessions.start("ada").id, sessions.start("bob").id
    plain.clock.advance(minutes=20)
    sessions.heartbeat(busy)
    plain.clock.advance(minutes=20)
    assert [(each.id, each.ending) for each in sessions.expire()] == [(quiet, "timeout")]
    assert sessions.expire() == []
    with pytest.raises(Refusal, match="has ended"):
        sessions.heartbeat(quiet)


def test_an_agent_that_outlived_its_time_out_still_saves_its_summary_once(plain, sessions):
    started = sessions.start("ada")
    plain.clock.advance(hours=3)
    sessions.end(started.id, "Long work")
    with pytest.raises(Refusal, match="has ended"):
        sessions.end(started.id, "Again")
    assert contents(sessions.brief().summaries) == ["Long work"]


def test_a_session_closed_automatically_stays_out_of_the_next_brief(memory, sessions):
    sessions.end(sessions.start("ada").id, "Half a thought", reason="CRASH")
    assert (sessions.brief("ada").summaries, memory.search("thought")) == ((), [])
    assert contents(memory.list(include_archived=True)) == ["Half a thought"]


def test_a_killed_process_is_closed_as_a_crash_at_the_next_start(plain):
    script = (
        "from cortex import Workspace\n"
        "print(Workspace.open().sessions.start('ada', attached=True).id, flush=True)\ninput()"
    )
    sessions, pipes = (
        Workspace.open(plain.root).sessions,
        dict.fromkeys(("stdin", "stdout"), subprocess.PIPE),
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=plain.root, **pipes) as server:
        identifier = server.stdout.readline().decode().strip()
        assert sessions.start("bob", attached=True).closed == ()
        server.kill()
    assert [(s.id, s.ending) for s in sessions.start("eve").closed] == [(identifier, "crash")]
    assert sessions.show("bob").ending is None


@pytest.mark.parametrize(("reason", "ending"), [("timed out", "timeout"), ("Crashed", "crash")])
def test_an_automatic_ending_may_be_given_in_plain_words(sessions, reason, ending):
    ended = sessions.end(sessions.start("builder").id, "Half done", reason=reason)
    assert ended.session.ending == ending
    assert sessions.brief("builder").summaries == ()
