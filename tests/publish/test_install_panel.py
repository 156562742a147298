"""The install command of every kind of atom, run as it is shown."""

import json
import shlex

import pytest

from cortex.publish import install_panel as panels
from cortex.publish.build import read_site
from tests.support import Repo, agent, skill

HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
MANUAL = "disable-model-invocation: true"
FILES = {
    "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
    "kit/hooks/hooks.json": json.dumps(HOOKS),
    "kit/agents/bold.md": agent("bold", "permissionMode: bypassPermissions"),
    ".claude/agents/brave.md": agent("brave", "permissionMode: bypassPermissions"),
    ".claude/settings.json": json.dumps(HOOKS | {"sandbox": {"enabled": True}}),
    ".mcp.json": '{"mcpServers": {"files": {"command": "serve-files"}}}',
    ".claude/commands/status.md": "---\ndescription: Status.\n---\nRead !`git status`.\n",
    ".claude/commands/greet.md": "---\ndescription: Greets.\n---\nSay hello.\n",
    "skills/plain/SKILL.md": skill("plain"),
    "skills/twin/SKILL.md": skill("twin"),
    "skills/manual/SKILL.md": skill("manual", MANUAL),
    "skills/guide/SKILL.md": skill("guide"),
    "skills/guide/more.md": "Read [this](../manual/SKILL.md).",
    "skills/notes/SKILL.md": skill("notes"),
    "skills/notes/more.md": "Nothing else.",
}


@pytest.mark.parametrize("is_released", [True, False])
def test_the_command_has_the_options_that_install_asks_for(repo, tmp_path, is_released):
    repo.write(FILES).commit()
    if is_released:
        repo.release()
    site = read_site(repo.workspace)
    options = {}
    for atom in site.atoms.values():
        panel = panels.install_panel(site, atom)
        for target in (t for t in panel["targets"] if t.host.name in ("claude", "gemini")):
            words = options[atom.id, target.host.name] = shlex.split(target.options)[2:]
            done = Repo.create(tmp_path / f"{atom.id}-{target.host.name}").workspace.install(
                panel["command"].split()[-1],
                source=str(repo.root),
                target=target.host.name,
                allow_loss="--allow-loss" in words,
                allow_commands="--allow-commands" in words,
            )
            assert not done.left_out and "left out, since" not in repr(done)
    assert options["plugin.kit", "claude"] == ["--allow-commands", "--allow-loss"]
    assert (options["bold", "claude"], options["brave", "claude"]) == (["--allow-loss"], [])
    assert (options["status", "claude"], options["greet", "claude"]) == (["--allow-commands"], [])
    assert (options["guide", "gemini"], options["notes", "gemini"]) == (["--allow-loss"], [])


def test_atoms_that_are_alike_are_compiled_once_and_get_their_own_answers(repo, monkeypatch):
    repo.write(FILES).release()
    site, asked, compiled = read_site(repo.workspace), [], panels._compiled
    monkeypatch.setattr(panels, "_compiled", lambda *a: asked.append(a[1]) or compiled(*a))
    shared = [panels.install_panel(site, atom) for atom in site.atoms.values()]
    assert set(site.atoms) - set(asked) == {"twin"}
    monkeypatch.setattr(panels, "_likeness", lambda *_: None)
    assert shared == [panels.install_panel(site, atom) for atom in site.atoms.values()]
