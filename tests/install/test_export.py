import json
import os

import pytest

from cortex import Workspace
from cortex.documents.schemas import check_schema
from cortex.install import marketplace
from tests.install.support import refused
from tests.support import agent, bloc, profile, skill

KIT = {
    "kit/.claude-plugin/plugin.json": '{"name": "kit", "agents": ["./crew/reviewer.md"]}',
    "kit/crew/reviewer.md": agent(),
    "kit/skills/deploy/SKILL.md": skill(),
    "kit/skills/deploy/run.sh": "echo\n",
    "kit/hooks/hooks.json": '{"hooks": {}}',
}


@pytest.fixture
def released(repo):
    repo.write(KIT | profile("auditor", "equipeDe: audit") | bloc("audit"))
    (repo.root / "kit/skills/deploy/run.sh").chmod(0o755)
    repo.release()
    return repo


def test_each_entry_leads_to_a_plugin_with_its_version(released, tmp_path):
    out = tmp_path / "out"
    released.run("export", "--marketplace", "../out", "--owner", "Platform")
    index = json.loads((out / ".claude-plugin/marketplace.json").read_text())
    assert (index["name"], index["owner"]) == ("repo", {"name": "Platform"})
    assert [entry["name"] for entry in index["plugins"]] == ["audit", "auditor", "kit"]
    for entry in index["plugins"]:
        manifest = json.loads((out / entry["source"] / ".claude-plugin/plugin.json").read_text())
        assert (manifest["name"], manifest["version"]) == (entry["name"], "1.0.0")
    assert (out / "plugins/auditor/skills/audit/SKILL.md").is_file()
    assert os.access(out / "plugins/kit/skills/deploy/run.sh", os.X_OK)
    assert check_schema("export", json.loads((out / ".cortex-export.json").read_text()), "") == []
    exported, kept = Workspace.open(out), ("plugin.kit", "reviewer", "deploy")
    assert exported.hash(*kept) == released.workspace.hash(*kept)
    assert not any(problem.is_error for problem in exported.validate().problems)


def test_another_export_replaces_only_what_the_last_one_wrote(released):
    ids = [atom.id for atom in released.workspace.list()]
    released.workspace.export_marketplace("out")
    assert [atom.id for atom in released.workspace.list()] == ids
    assert released.workspace.export_marketplace("out").plan == ()
    released.write({"out/README.md": "Mine.", "catalogue/profiles/auditor.md": None}).release()
    released.workspace.export_marketplace("out")
    assert not (released.root / "out/plugins/auditor").exists()
    assert released.read("out/README.md") == "Mine."
    released.edit("out/plugins/kit/crew/reviewer.md", "Read", "Skim")
    with refused("path-taken", released):
        released.workspace.export_marketplace("out")


def test_an_export_is_the_same_when_each_release_is_let_go_at_once(released, monkeypatch):
    whole = released.workspace.export_marketplace("out", dry_run=True)
    monkeypatch.setattr(marketplace, "_BATCH", 1)
    assert released.workspace.export_marketplace("out", dry_run=True) == whole
    assert len(whole.plugins) == 3


def test_a_damaged_record_of_a_plugins_member_is_refused(released):
    released.write({"catalogue/releases/reviewer/1.1.0.json": "{}"})
    with refused("record-altered", released):
        released.workspace.export_marketplace("out")


def test_unreleased_work_is_named_and_left_out(released):
    result = released.write(bloc("fresh")).workspace.export_marketplace("out")
    assert result.unreleased == ("fresh",)
    assert "fresh" not in [plugin.id for plugin in result.plugins]


def test_a_limit_that_plugins_ignore_is_refused(repo):
    repo.write({"agents/reviewer.md": agent(more="permissionMode: plan")}).release()
    with refused("restriction-lost", repo):
        repo.workspace.export_marketplace("out")


@pytest.mark.parametrize("folder", [".", "..", "cortex.yml"])
def test_an_export_needs_a_folder_of_its_own(released, folder):
    with refused("path-taken", released):
        released.workspace.export_marketplace(folder)
