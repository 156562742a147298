import json
import shutil

import pytest

from cortex.context.context import Context
from cortex.install.drift import offline_drift
from cortex.jsonable import jsonable
from cortex.pins.instance import file_hash
from tests.install.support import PARAGRAPHS, forge, record_path, refused, rule, states
from tests.support import agent, document, profile, skill

AGENT, SOURCE = ".claude/agents/reviewer.md", "agents/reviewer.md"
FOLDER = ".claude/skills/deploy"


def reviewer(tools="Read", body=PARAGRAPHS):
    return {SOURCE: agent(more=f"tools: {tools}", body=body)}


@pytest.fixture
def pinned(publish, install):
    publish(reviewer())
    install("reviewer")


def test_drift_names_the_versions_the_level_and_the_fields(repo, publish, pinned):
    publish(reviewer("Read, Bash"))
    (found,) = jsonable(repo.workspace.drift())["instances"]
    assert found == found | {
        "id": "reviewer",
        "state": "outdated",
        "pinned": "1.0.0",
        "latest": "2.0.0",
        "level": "major",
        "fields": [{"field": "tools", "old": "Read", "new": "Read, Bash"}],
        "files": [],
    }
    assert states(repo, offline=True) == {"reviewer": "current"}


def test_a_deleted_paragraph_is_an_edit(repo, publish, pinned):
    repo.edit(AGENT, "Second, think.\n\n", "")
    (found,) = repo.workspace.drift().instances
    assert (found.state, found.files, found.level) == ("edited", (AGENT,), None)
    publish(reviewer("Read, Bash"))
    assert states(repo) == {"reviewer": "both"}


def test_a_checkout_with_crlf_is_current_and_updates(repo, publish, pinned):
    repo.commit().git("config", "core.autocrlf", "true")
    for folder in (".claude", "projects"):
        shutil.rmtree(repo.root / folder)
    repo.git("checkout", "--", ".")
    assert "\r\n" in repo.read(AGENT)
    assert states(repo) == {"reviewer": "current"}
    publish(reviewer(body=f"{PARAGRAPHS}\n\nSixth, rest."))
    assert repo.workspace.update().merged == ()
    assert "Sixth" in repo.read(AGENT)


def test_files_that_git_ignores_are_still_checked(repo, pinned):
    repo.write({".gitignore": ".claude/\n"})
    assert states(repo) == {"reviewer": "current"}
    repo.write({AGENT: None})
    assert repo.workspace.drift().instances[0].missing == (AGENT,)


def test_an_atom_that_is_gone_is_removed_and_its_files_stay(repo, publish, pinned):
    publish({SOURCE: None})
    assert states(repo) == {"reviewer": "removed"}
    result = repo.workspace.update(major=True)
    assert (result.plan, "removed" in result.warnings[0]) == ((), True)


def test_an_unreachable_catalogue_is_not_taken_for_current(repo, team, pinned):
    shutil.rmtree(team.root)
    with refused("unreachable-source") as raised:
        repo.workspace.drift()
    assert "--offline" in raised.value.hint
    assert states(repo, offline=True) == {"reviewer": "current"}


def test_update_stops_before_a_major_release_and_gives_its_reasons(repo, publish, pinned):
    longer = f"{PARAGRAPHS}\n\nSixth, rest."
    publish(reviewer(body=longer))
    publish(reviewer("Read, Bash", longer))
    result = repo.workspace.update()
    assert [(each.from_, each.to) for each in result.updated] == [("1.0.0", "1.1.0")]
    assert (result.held[0].to, result.held[0].reasons[0].rule) == ("2.0.0", "privilege-gained")
    assert "Bash" not in repo.read(AGENT)
    repo.workspace.update("reviewer", major=True)
    assert ("Bash" in repo.read(AGENT), states(repo)) == (True, {"reviewer": "current"})


def test_a_privilege_under_a_small_number_is_still_major(repo, team, publish, pinned):
    publish(reviewer("Read, Bash"))
    old, new = (f"catalogue/releases/reviewer/{version}.json" for version in ("2.0.0", "1.0.1"))
    forge(team.move(old, new), new, lambda r: r.update(version="1.0.1", level="patch", reasons=[]))
    team.commit()
    result = repo.workspace.update()
    assert (result.updated, result.held[0].level) == ((), "major")


def test_a_yanked_release_is_warned_of_and_skipped(repo, team, publish, pinned):
    publish(reviewer(body=f"{PARAGRAPHS}\n\nSixth, rest."))
    publish(reviewer(body=f"{PARAGRAPHS}\n\nSixth, rest.\n\nSeventh, play."))
    team.run("yank", "reviewer@1.2.0")
    team.run("yank", "reviewer@1.0.0")
    team.commit()
    (found,) = repo.workspace.drift().instances
    assert (found.latest, found.warnings) == ("1.1.0", ("reviewer@1.0.0 has been yanked",))
    assert repo.workspace.update().updated[0].to == "1.1.0"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_local_edit_is_merged_into_each_update(repo, publish, pinned, newline):
    repo.write({AGENT: repo.read(AGENT).replace("look.", "look twice.").replace("\n", newline)})
    for addition in ("\n\nSixth, rest.", "\n\nSixth, rest.\n\nSeventh, play."):
        publish(reviewer(body=PARAGRAPHS + addition))
        assert repo.workspace.update().merged == (AGENT,)
        expected = reviewer(body=PARAGRAPHS.replace("look.", "look twice.") + addition)[SOURCE]
        assert repo.read(AGENT) == expected.replace("\n", newline)
    assert states(repo) == {"reviewer": "edited"}


def test_a_conflict_is_shown_and_changes_nothing(repo, publish, pinned):
    repo.edit(AGENT, "Third, plan.", "Third, sketch.")
    publish(reviewer(body=PARAGRAPHS.replace("Third, plan.", "Third, draft.")))
    with refused("merge-conflict", repo) as raised:
        repo.workspace.update(major=True)
    assert all(part in raised.value.message for part in (AGENT, "sketch", "draft"))
    repo.workspace.update(major=True, discard_edits=True)
    assert states(repo) == {"reviewer": "current"}


class TestASkillsFolder:
    @pytest.fixture(autouse=True)
    def _installed(self, publish, install):
        sides = {"skills/deploy/a.md": f"{PARAGRAPHS}\n", "skills/deploy/b.md": "B.\n"}
        publish({"skills/deploy/SKILL.md": skill(), **sides})
        install("deploy")

    def test_an_added_file_is_kept_and_a_dropped_one_goes(self, repo, publish):
        repo.write({f"{FOLDER}/notes.md": "Mine.\n"})
        publish({"skills/deploy/b.md": None, "skills/deploy/c.md": "C.\n"})
        repo.workspace.update(major=True)
        names = {path.name for path in (repo.root / FOLDER).iterdir()}
        assert names == {"SKILL.md", "a.md", "c.md", "notes.md"}

    def test_an_added_file_is_not_replaced_by_the_releases(self, repo, publish):
        repo.write({f"{FOLDER}/notes.md": "Mine.\n"})
        publish({"skills/deploy/notes.md": "Theirs.\n"})
        with refused("path-taken", repo):
            repo.workspace.update(major=True)

    def test_side_files_merge_and_a_deletion_stands(self, repo, publish):
        repo.edit(f"{FOLDER}/a.md", "look.", "look twice.").write({f"{FOLDER}/b.md": None})
        publish({"skills/deploy/a.md": f"{PARAGRAPHS}\n\nSixth.\n"})
        repo.workspace.update(major=True)
        assert all(part in repo.read(f"{FOLDER}/a.md") for part in ("twice", "Sixth"))
        assert f"{FOLDER}/b.md" not in repo.files()

    def test_a_merged_file_keeps_its_encoding(self, repo, publish):
        mine = repo.read(f"{FOLDER}/a.md").replace("look.", "look at the café.")
        repo.write({f"{FOLDER}/a.md": mine.encode("cp1252")})
        publish({"skills/deploy/a.md": f"{PARAGRAPHS}\n\nSixth.\n"})
        repo.workspace.update(major=True)
        assert repo.files()[f"{FOLDER}/a.md"] == f"{mine}\nSixth.\n".encode("cp1252")

    def test_an_edited_file_is_not_deleted_with_the_releases(self, repo, publish):
        repo.write({f"{FOLDER}/b.md": "Mine.\n"})
        publish({"skills/deploy/b.md": None})
        with refused("merge-conflict", repo):
            repo.workspace.update(major=True)


def test_pins_that_share_a_skill_move_together(repo, publish, install):
    users = {f"agents/{name}.md": agent(name, "skills: deploy") for name in ("one", "two")}
    publish(users | {"skills/deploy/SKILL.md": skill()})
    install("one", "two")
    publish({"skills/deploy/SKILL.md": skill(body="Ship it.\n\nThen watch it.")})
    assert repo.workspace.drift("one").instances[0].fields[0].field == "uses/deploy"
    with refused("pin-conflict", repo):
        repo.workspace.update("one")
    repo.workspace.update()
    assert states(repo) == {"one": "current", "two": "current"}


def test_a_new_limit_that_the_host_lacks_stops_an_update(repo, publish, install):
    publish({SOURCE: agent()})
    install("reviewer", target="cursor")
    publish({SOURCE: agent(more="tools: Read")})
    with refused("restriction-lost", repo):
        repo.workspace.update(major=True)
    repo.workspace.update(major=True, allow_loss=True)
    publish({SOURCE: agent(more="tools: Read", body="Read the change.\n\nThen the tests.")})
    assert repo.workspace.update().updated


def test_a_compiled_profile_follows_its_governance(repo, publish, install):
    publish(profile("auditor") | rule("calm", "Stay calm."))
    install("auditor")
    publish(rule("brief", "Be brief."))
    (found,) = repo.workspace.drift().instances
    assert (found.state, found.fields[0].field) == ("outdated", "governance/brief")
    repo.workspace.update()
    assert "Be brief." in repo.read(".claude/agents/auditor.md")
    publish(dict.fromkeys(rule("calm", "")))
    assert repo.workspace.update().held[0].level == "major"
    assert "Stay calm." in repo.read(".claude/agents/auditor.md")


def test_a_project_that_names_packs_gets_only_their_text(repo, publish, install):
    rules = rule("calm", "Stay calm.") | rule("brief", "Be brief.")
    publish(profile("auditor") | rules | rule("style", "For maintainers.", "composes: [brief]"))
    repo.write({"projects/shop/project.md": document("status: ACTIVE\ngovernance: [style]", "")})
    install("auditor")
    text = repo.read(".claude/agents/auditor.md")
    assert [part in text for part in ("Be brief.", "calm", "maintainers")] == [True, False, False]


def test_offline_drift_compares_the_workspaces_own_pins_in_any_commit(repo):
    repo.write(reviewer()).release()
    repo.workspace.install("reviewer", target="claude")
    repo.commit().write(reviewer("Read, Bash")).release()
    context = Context(repo.root)
    found = [offline_drift(context.state_at(ref))[0].state for ref in ("HEAD~", "HEAD")]
    assert found == ["current", "outdated"]


def test_drift_says_that_the_pinned_version_has_failed_here(repo, publish, install):
    publish({"skills/deploy/SKILL.md": skill()})
    install("deploy")
    learning = repo.workspace.learning
    learning.preflight({"task": {"id": "t", "goal": "Ship", "strategy_id": "deploy@1.0.0"}})
    evidence = [{"kind": "plan", "summary": "It broke.", "passed": False}]
    learning.feedback({"task_id": "t", "outcome": "failure", "evidence": evidence})
    (found,) = repo.workspace.drift(offline=True).instances
    assert found.state == "current"
    assert found.warnings[0].startswith("deploy@1.0.0 has failed here")


def test_installing_a_yanked_pin_again_says_how_to_go_back(team, publish, install):
    publish(reviewer())
    publish(reviewer("Read, Bash"))
    install("reviewer")
    team.workspace.yank("reviewer@2.0.0", reason="Too much.")
    team.commit()
    assert install("reviewer").warnings == (
        "reviewer@2.0.0 has been yanked: Too much.",
        "reviewer stays at 2.0.0, where it is pinned: to go back, install reviewer@1.0.0",
    )


def test_a_reason_names_the_used_atom_before_its_field(repo, publish, install):
    publish({SOURCE: agent(more="skills: [deploy]"), "skills/deploy/SKILL.md": skill()})
    install("reviewer")
    publish({"skills/deploy/SKILL.md": skill(more="allowed-tools: Bash")})
    reasons = repo.workspace.drift().instances[0].reasons
    (gain,) = (reason for reason in reasons if reason.field == "uses/deploy")
    assert gain.rule == "privilege-gained"
    assert gain.message.startswith("allowed-tools: ")


def test_a_pin_that_holds_a_file_of_settings_whole_moves_to_entries(repo, team, publish, install):
    text = '{"mcpServers": {"db": {"url": "https://a.example"}}}\n'
    publish({".mcp.json": text})
    install("mcp-config")
    whole = {"block": None, "text": None, "hash": file_hash(text.encode())}
    forge(repo, record_path(repo), lambda content: content["files"][0].update(whole))
    repo.write({".mcp.json": None}).workspace.install()
    assert (repo.read(".mcp.json"), states(repo)) == (text, {"mcp-config": "current"})
    repo.workspace.setup("claude")
    publish({".mcp.json": text.replace("a.example", "b.example")})
    repo.workspace.update(major=True)
    servers = json.loads(repo.read(".mcp.json"))["mcpServers"]
    assert (servers["db"], "cortex" in servers) == ({"url": "https://b.example"}, True)
