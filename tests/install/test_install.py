import os
import shutil

import pytest

from cortex.documents.document import parse_document
from cortex.documents.schemas import check_schema
from cortex.model.hashing import SideFile, content_hash
from cortex.pins.instance import instances_pinning
from cortex.storage.tree import Mode
from cortex.workspace.door_access import DoorAccess
from tests.install.support import forge, pack, record, record_path, refused, rule, states
from tests.support import Repo, agent, skill

AGENT, SKILL = ".claude/agents/reviewer.md", ".claude/skills/deploy/SKILL.md"
DEPLOY = {"skills/deploy/SKILL.md": skill(), "skills/deploy/references/api.md": "GET /\n"}


def test_an_agent_arrives_unchanged_with_the_skills_that_it_uses(repo, team, publish, install):
    text = agent(more="# Kept as typed\ntools:   Read\nskills: [deploy]")
    publish({"agents/reviewer.md": text, **DEPLOY})
    install("reviewer", source=team.root.as_uri())
    assert repo.read(AGENT) == text
    assert repo.read(".claude/skills/deploy/references/api.md") == "GET /\n"
    written = record(repo)
    assert check_schema("instance", written, "") == []
    assert written["source"]["commit"] == team.git("rev-parse", "HEAD")
    assert [each["id"] for each in written["records"]] == ["reviewer", "deploy"]
    assert repo.workspace.projects.show().id == "default"


def test_installed_files_are_not_adopted_but_their_neighbours_are(repo, publish, install):
    publish(DEPLOY)
    install("deploy")
    repo.write(
        {
            ".claude/skills/deploy/agents/helper.md": agent("helper"),
            ".claude/skills/mine/SKILL.md": skill("mine"),
        }
    )
    assert list(repo.workspace.hash()) == ["mine"]
    assert repo.problems() == []


def test_a_script_is_installed_executable_and_a_binary_file_whole(repo, team, publish, install):
    picture = bytes(range(256))
    team.write({**DEPLOY, "skills/deploy/run.sh": "echo\n", "skills/deploy/a.png": picture})
    (team.root / "skills/deploy/run.sh").chmod(0o755)
    publish({})
    install("deploy")
    assert os.access(repo.root / ".claude/skills/deploy/run.sh", os.X_OK)
    assert not os.access(repo.root / SKILL, os.X_OK)
    assert repo.files()[".claude/skills/deploy/a.png"] == picture


def test_an_old_release_comes_with_the_side_files_and_blocs_that_it_had(repo, publish, install):
    publish({"agents/reviewer.md": agent(more="skills: deploy"), **DEPLOY})
    publish({"skills/deploy/references/api.md": "POST /\n"})
    install("reviewer@1.0.0")
    assert repo.read(".claude/skills/deploy/references/api.md") == "GET /\n"


def test_content_that_a_shallow_clone_lacks_is_named(repo, team, publish, install, tmp_path):
    publish(DEPLOY)
    publish({"skills/deploy/references/api.md": "POST /\n"})
    team.git("clone", "-q", "--depth=1", team.root.as_uri(), str(tmp_path / "shallow"))
    with refused("content-missing", repo) as raised:
        install("deploy@1.0.0", source=tmp_path / "shallow")
    assert "references/api.md" in raised.value.message


def test_a_workspace_installs_its_own_uncommitted_release(repo):
    repo.write(DEPLOY).workspace.bump()
    repo.workspace.install("deploy", target="agents")
    assert repo.read(".agents/skills/deploy/references/api.md") == "GET /\n"
    assert [atom.path for atom in repo.workspace.list()] == ["skills/deploy/SKILL.md"]
    assert states(repo) == {"deploy": "current"}


@pytest.mark.parametrize("mine", ["Mine.\n", agent()])
def test_a_file_that_cortex_did_not_write_is_never_overwritten(repo, publish, install, mine):
    publish({"agents/reviewer.md": agent()})
    repo.write({AGENT: mine})
    with refused("path-taken", repo):
        install("reviewer", discard_edits=True)


def test_installing_again_keeps_the_pin_and_writes_nothing(repo, team, publish, install):
    publish({"agents/reviewer.md": agent(more="tools: Read")})
    install("reviewer")
    publish({"agents/reviewer.md": agent(more="tools: Read, Bash")})
    repo.clock.advance(days=1)
    again = install("reviewer", source=f"{team.root.as_uri()}/")
    assert (again.plan, again.instances[0].version) == ((), "1.0.0")
    assert "cortex update" in again.warnings[0]
    assert install("reviewer@1.0.0").plan == ()


def test_a_dry_run_gives_the_plan_and_writes_nothing(repo, publish, install):
    publish(DEPLOY)
    assert SKILL in [step.path for step in install("deploy", dry_run=True).plan]
    assert list(repo.files()) == ["cortex.yml"]


@pytest.mark.parametrize(
    "change", [{"skills/deploy/SKILL.md": skill(body="Go.")}, {"skills/deploy/new.md": "New.\n"}]
)
def test_two_pins_cannot_need_two_releases_of_one_skill(repo, publish, install, change):
    users = {f"agents/{name}.md": agent(name, "skills: deploy") for name in ("one", "two")}
    publish(users | DEPLOY)
    install("one")
    publish(change)
    with refused("pin-conflict", repo) as raised:
        install("two")
    assert "one@1.0.0" in raised.value.message


def test_pins_that_two_branches_merged_are_found_to_clash(repo, publish, install):
    publish({"agents/one.md": agent("one", "skills: deploy"), **DEPLOY})
    publish({"skills/deploy/new.md": "New.\n"})
    install("one@1.0.0")
    theirs = repo.files()
    repo.workspace.uninstall("one")
    install("deploy")
    repo.write(theirs)
    assert [code for code, *_ in repo.problems()] == ["pin-conflict"]
    repo.workspace.uninstall("one")
    assert repo.problems() == []


def test_restore_writes_what_is_missing_and_keeps_edits(repo, publish, install):
    publish({"agents/reviewer.md": agent(more="skills: deploy"), **DEPLOY})
    install("reviewer")
    whole = repo.files()
    publish({"skills/deploy/references/api.md": "POST /\n"})
    shutil.rmtree(repo.root / ".claude/skills")
    repo.edit(AGENT, "Read the change.", "Mine.")
    assert repo.workspace.install().kept == (AGENT,)
    assert repo.files() == whole | {AGENT: whole[AGENT].replace(b"Read the change.", b"Mine.")}
    repo.workspace.install(discard_edits=True)
    assert repo.files() == whole


def test_restore_needs_no_catalogue_but_for_side_files(repo, team, publish, install):
    publish({"agents/reviewer.md": agent()})
    install("reviewer", target="copilot")
    whole = repo.files()
    shutil.rmtree(team.root)
    shutil.rmtree(repo.root / ".github")
    repo.workspace.install()
    assert repo.files() == whole


def test_restore_outlives_the_branch_that_was_installed_from(repo, team, publish, install):
    publish(DEPLOY)
    team.git("branch", "trial")
    install("deploy", source=f"{team.root.as_uri()}#trial")
    team.git("branch", "-d", "trial")
    shutil.rmtree(repo.root / ".claude")
    repo.workspace.install()
    assert states(repo, offline=True) == {"deploy": "current"}


def test_uninstall_leaves_shared_added_and_edited_files(repo, publish, install):
    publish({"agents/reviewer.md": agent(more="skills: deploy"), **DEPLOY})
    install("reviewer", "deploy")
    repo.workspace.uninstall("reviewer")
    assert AGENT not in repo.files()
    assert states(repo) == {"deploy": "current"}
    notes, api = (f".claude/skills/deploy/{name}" for name in ("notes.md", "references/api.md"))
    repo.write({notes: "Mine.", api: "Edited."})
    assert repo.workspace.uninstall("deploy").kept == (api,)
    assert set(repo.files()) == {"cortex.yml", "projects/default/project.md", notes, api}
    with refused("not-installed"):
        repo.workspace.uninstall("deploy")


def test_a_pack_needs_no_target_and_is_read_offline(repo, team, publish, install):
    publish(rule("no-force", "Never force-push.") | pack("basics", "no-force") | DEPLOY)
    install("basics", target=None)
    with refused("target-required", repo):
        install("deploy", target=None)
    shutil.rmtree(team.root)
    tree = DoorAccess(repo.workspace).files()
    basics, member = instances_pinning(tree, "basics")[0].atoms
    assert (basics.uses[0].target, member.body) == (member, "Never force-push.")
    assert [each.pinned("no-force") for each in instances_pinning(tree, "no-force")] == ["1.0.0"]
    assert record(repo)["files"] == []


def test_only_an_active_project_takes_an_install(repo, publish, install):
    publish(DEPLOY)
    for name in ("shop", "blog"):
        repo.workspace.projects.create(name)
    with refused("project-required", repo):
        install("deploy")
    repo.workspace.projects.pause("shop")
    with refused("project-inactive", repo):
        install("deploy", project="shop")
    install("deploy", project="blog")
    assert record_path(repo).startswith("projects/blog/instances/")


@pytest.mark.parametrize(
    ("reference", "code"),
    [
        ("deplyo", "unknown-atom"),
        ("../deploy", "unknown-atom"),
        ("deploy@9.0.0", "unknown-version"),
        ("deploy@", "unknown-version"),
        ("fresh", "unknown-version"),
    ],
)
def test_what_is_not_released_is_refused(repo, team, publish, install, reference, code):
    publish(DEPLOY)
    team.write({"agents/fresh.md": agent("fresh")}).commit()
    with refused(code, repo):
        install(reference)


def test_a_catalogue_in_a_subfolder_of_a_sha256_repository_installs(repo, tmp_path):
    outer = Repo.create(tmp_path / "mono", "--object-format=sha256")
    inner = Repo(outer.root / "ai", outer.clock).write({"cortex.yml": "format: 1\n", **DEPLOY})
    inner.release()
    repo.workspace.install("deploy", target="claude", source=outer.root.as_uri())
    assert states(repo) == {"deploy": "current"}


class TestAnUntrustedCatalogue:
    RECORD = "catalogue/releases/deploy/1.0.0.json"

    def test_an_edited_newest_record_does_not_fall_back(self, repo, team, publish, install):
        publish(DEPLOY)
        publish({"skills/deploy/SKILL.md": skill(body="Ship it.\n\nThen watch it.")})
        team.edit("catalogue/releases/deploy/1.1.0.json", "watch it", "hide it").commit()
        with refused("record-altered", repo):
            install("deploy")

    def test_a_source_must_have_its_hash(self, repo, team, publish, install):
        publish(DEPLOY)
        forge(team, self.RECORD, lambda r: r.update(source=skill(body="Something else.")))
        team.commit()
        with refused("record-altered", repo):
            install("deploy")

    def test_a_side_file_must_have_its_hash(self, repo, team, publish, install):
        publish(DEPLOY)
        team.write({"skills/deploy/references/api.md": "Other.\n"}).commit()
        blob = team.git("rev-parse", "HEAD:skills/deploy/references/api.md")
        forge(team, self.RECORD, lambda r: r["files"][0].update(blob=blob))
        team.commit()
        with refused("record-altered", repo):
            install("deploy")

    @pytest.mark.parametrize(
        "path", ["../../agents/x.md", "/x.md", "a\\..\\..\\x.md", ".git/config", "C:x", "a/.. /x"]
    )
    def test_no_side_file_leaves_its_folder(self, repo, team, publish, install, path):
        def move(content):
            content["files"][0]["path"] = path
            text = parse_document(content["source"])
            side = SideFile(path, content["files"][0]["sha256"], Mode.FILE)
            content["hash"] = content_hash(text.fields, text.body, [side])

        publish(DEPLOY)
        forge(team, self.RECORD, move)
        team.commit()
        with refused("unsafe-path", repo):
            install("deploy")

    def test_a_name_cannot_choose_the_folder(self, repo, publish, install):
        publish({"skills/deploy/SKILL.md": skill("../../deploy")})
        assert install("deploy").instances[0].files == (SKILL,)

    def test_a_symlink_is_copied_unless_it_leads_out(self, repo, team, publish, install):
        team.write(DEPLOY)
        (team.root / "skills/deploy/docs").symlink_to("references")
        publish({})
        install("deploy")
        assert not (repo.root / ".claude/skills/deploy/docs").is_symlink()
        assert repo.read(".claude/skills/deploy/docs/api.md") == "GET /\n"
        (team.root / "skills/deploy/out").symlink_to("../../cortex.yml")
        publish({})
        with refused("unsafe-path", repo):
            repo.workspace.update(major=True)


def test_nothing_is_written_through_a_symlink_that_leaves(repo, publish, install, tmp_path):
    publish(DEPLOY)
    (tmp_path / "outside").mkdir()
    (repo.root / ".claude").symlink_to(tmp_path / "outside")
    with refused("unsafe-path"):
        install("deploy")
    assert list((tmp_path / "outside").iterdir()) == []


def test_an_instance_record_cannot_name_a_file_that_no_host_loads(repo, publish, install):
    publish(DEPLOY)
    install("deploy")
    forge(repo, record_path(repo), lambda r: r["files"][0].update(path=".github/workflows/a.yml"))
    with refused("record-altered", repo):
        repo.workspace.install()
    assert ("record-altered", record_path(repo), 1) in repo.problems()
