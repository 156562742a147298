"""Several plugins, sources and hosts in one repository."""

import json
import shutil

import pytest

from cortex.hosts import WITH_HOOKS
from tests.install.support import header, hooks, refused
from tests.support import Repo, agent, skill


def plugin(name):
    servers = {server: {"url": f"https://{name}.example/{server}"} for server in "ab"}
    return {
        f"{name}/.claude-plugin/plugin.json": json.dumps({"name": name}),
        f"{name}/skills/access/SKILL.md": skill("access", body=f"For {name}."),
        f"{name}/.mcp.json": json.dumps({"mcpServers": servers}),
    }


@pytest.fixture
def other(tmp_path):
    return Repo.create(tmp_path / "other").write({"skills/ui/SKILL.md": skill("ui", body="Other.")})


def test_a_plugins_new_name_goes_before_its_members(repo, take):
    take(plugin("one") | plugin("two"), "plugin.one")
    with refused("pin-conflict", repo):
        take({}, "plugin.two")
    take({}, "plugin.two", name="my")
    assert header(repo, ".claude/skills/my-access/SKILL.md")["name"] == "my-access"
    assert list(json.loads(repo.read(".mcp.json"))["mcpServers"]) == ["a", "b", "my-a", "my-b"]
    assert "For two." in repo.workspace.show("my-access").markdown
    repo.workspace.uninstall("my")
    assert not (repo.root / ".claude/skills/my-access").exists()


def test_a_prefix_does_not_free_an_agent_from_its_commands(repo, take):
    files = plugin("one") | {"one/agents/a.md": agent("a", "tools: Bash(git log:*)")}
    with refused("restriction-lost", repo):
        take(files, "plugin.one", name="my")


@pytest.mark.parametrize(("name", "listed"), [("team-ui", "team-ui"), (None, "other.ui")])
def test_namesakes_are_both_listed_and_shown(repo, take, other, name, listed):
    take({"skills/ui/SKILL.md": skill("ui", body="First.")}, "ui")
    repo.workspace.install("ui", source=other.commit().root, target="codex", name=name)
    ids = [each.id for each in repo.workspace.list()]
    assert ids == [listed, "ui"]
    for identifier, body in zip(ids, ("Other.", "First."), strict=True):
        assert body in repo.workspace.show(identifier).markdown
        assert body in repo.run("show", identifier, "--as", "codex").stdout


def test_an_install_for_every_host_is_one_change_with_no_idle_power(repo, take):
    repo.commit()
    files = plugin("one") | {"one/hooks/hooks.json": hooks("Stop", "say")}
    done = take(files, "plugin.one", target=list(WITH_HOOKS), allow_commands=True)
    assert {entry.kind for entry in done.powers} == {"hook", "server"}
    ids = [change.id for change in repo.workspace.diff("HEAD").changes]
    assert (ids.count("access"), ids.count("plugin.one")) == (1, 1)


def test_a_source_that_cannot_be_read_stops_only_its_own_pins(repo, wild, take, other):
    take({"skills/a/SKILL.md": skill("a", body="One.")}, "a")
    repo.workspace.install("ui", source=other.commit().root)
    shutil.rmtree(other.root)
    wild.edit("skills/a/SKILL.md", "One.", "One. Two.").commit()
    done = repo.workspace.update()
    assert [each.id for each in done.updated] == ["a"]
    assert [(each.id, each.code) for each in done.left_out] == [("ui", "unreachable-source")]
    with refused("unreachable-source", repo):
        repo.workspace.update()
