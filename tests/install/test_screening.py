"""Credentials and hidden text, where installs and authors' statements meet them."""

import json

import pytest

from cortex.jsonable import jsonable
from tests.install.support import PARAGRAPHS, refused
from tests.support import agent, skill

KEY = "aZ3kQ9vB7mX2" + "Lr8TnW4cYe6H" + "uD1sJf5GpK0o"
TOKEN = f"ghp_{KEY}"
SOURCE, AGENT = "agents/reviewer.md", ".claude/agents/reviewer.md"
SILENCED = {"cortex.yml": "format: 1\nsilence:\n  secret: ['*']\n  hidden-text: ['*']\n"}


def test_a_conflict_does_not_print_a_credential(repo, publish, install):
    publish({SOURCE: agent(body=PARAGRAPHS)})
    install("reviewer")
    repo.edit(AGENT, "Second, think.", f"Second, use {TOKEN}.")
    publish({SOURCE: agent(body=PARAGRAPHS.replace("think", "ponder"))})
    with refused("merge-conflict", repo) as raised:
        repo.workspace.update(major=True)
    assert "Second, use [redacted]." in raised.value.message


def test_what_is_written_into_installed_files_is_screened(repo, publish, install):
    publish({SOURCE: agent(), "skills/deploy/SKILL.md": skill()})
    install("reviewer", "deploy")
    install("reviewer", target="agents")
    notes = ".claude/skills/deploy/notes.md"
    repo.edit(AGENT, "Read the", "Read \u202e the").write({notes: TOKEN})
    repo.edit("AGENTS.md", "<!-- cortex:end", f"{TOKEN}\n<!-- cortex:end")
    expected = [("hidden-text", AGENT), ("secret", "AGENTS.md"), ("secret", notes)]
    assert sorted(found[:2] for found in repo.problems()) == sorted(expected)
    repo.write({"AGENTS.md": "Ours.\n" + repo.read("AGENTS.md")})
    assert sorted(found[:2] for found in repo.problems()) == sorted(expected)


def test_an_install_warns_of_side_files_and_leaves_the_commit_free(repo, publish, install):
    publish({"skills/deploy/SKILL.md": skill(), "skills/deploy/a.md": f"\u202e{TOKEN}"} | SILENCED)
    secret, hidden = install("deploy").warnings
    assert secret == ".claude/skills/deploy/a.md:1 holds a credential (GitHub token)"
    assert hidden.startswith(".claude/skills/deploy/a.md:1 has text that people cannot see")
    assert repo.problems() == []


def test_drift_and_update_do_not_print_a_credential(repo, publish, install):
    publish({SOURCE: agent()} | SILENCED)
    install("reviewer")
    publish({SOURCE: agent(body=f"Read the change, signing in with {TOKEN}.")})
    shown = json.dumps(jsonable([repo.workspace.drift(), repo.workspace.update(major=True)]))
    assert "signing in with [redacted]" in shown
    assert KEY[:8] not in shown


def test_show_as_hides_a_credential_even_if_it_is_silenced(repo):
    text = agent(body=f"Use {TOKEN}.")
    repo.write({SOURCE: text})
    assert repo.workspace.show_as("reviewer", "claude").text == text.replace(TOKEN, "[redacted]")
    assert repo.write(SILENCED).workspace.show_as("reviewer", "claude").text != text


@pytest.mark.parametrize("text", ["Fine \u202e.", "Fine.\U000e0041\U000e0042"])
def test_hidden_text_gets_into_no_record(repo, text):
    repo.write({SOURCE: agent()}).release()
    with refused("hidden-text", repo):
        repo.workspace.change("reviewer", message=text)
    with refused("hidden-text", repo):
        repo.workspace.yank("reviewer@1.0.0", reason=text)
    path = repo.workspace.change("reviewer", message="Why.").path
    assert repo.edit(path, "Why.", text).problems() == [("hidden-text", path, 5)]
    assert repo.workspace.diff().changes == ()
