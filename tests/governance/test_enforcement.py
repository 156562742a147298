import json
import os
import random
import shutil
import subprocess
import sys

import pytest

from cortex import Refusal
from cortex.context import enforcement
from cortex.context.context import Context
from cortex.context.enforcement import enforce, enforce_each
from cortex.storage.cache_file import CacheFile
from tests.governance.rules import FORCE, PATH, denier, pack, project, refusal, rule
from tests.support import PROJECT, Repo, document, lacking

NO_SUDO = rule("no-sudo", 'tool.input.command.startsWith("sudo")')
EDITS = {
    "deleted": lambda repo: repo.write({PATH: None}),
    "weakened": lambda repo: repo.edit(PATH, FORCE, "false"),
    "deprecated": lambda repo: repo.edit(PATH, "axis:", "status: deprecated\naxis:"),
    "excluded": lambda repo: repo.write({"cortex.yml": "format: 1\nexclude: [catalogue/]\n"}),
    "left out": lambda repo: repo.write(NO_SUDO | project("shop", "no-sudo")),
}


def test_a_denial_names_its_rule_and_axis(repo):
    refused = refusal(repo.write(rule()))
    assert (refused["code"], refused["status"]) == ("governance-violation", 403)
    assert (refused["rule"], refused["axis"]) == ("no-force", "SAFETY_BASELINE")
    assert "Not here." in refused["message"]
    assert denier(repo, "git push") is None


def test_rules_need_no_git(tmp_path):
    assert denier(Repo(tmp_path, None).write(rule())) == "no-force"
    assert not (tmp_path / ".cortex").exists()


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_switches_a_rule_off_only_once_it_is_committed(repo, edit):
    assert denier(repo.write(rule()).commit()) == "no-force"
    EDITS[edit](repo)
    assert "HEAD" in refusal(repo)["hint"]
    assert denier(repo.commit()) is None


@pytest.mark.parametrize("layout", ["packed", "detached", "worktree", "subfolder", "reftable"])
def test_heads_rules_follow_head(repo, tmp_path, monkeypatch, layout):
    if layout == "reftable":
        monkeypatch.setenv("PATH", str(PROJECT / "build/git/bin"), prepend=":")
        if subprocess.run(
            ["git", "init", "-q", "--ref-format=reftable", tmp_path / "r"]
        ).returncode:
            lacking("a git with reftable (2.45)")
        repo = Repo(tmp_path / "r", repo.clock).write({"cortex.yml": "format: 1\n"})
    repo.commit()
    if layout == "worktree":
        repo.git("worktree", "add", "-q", str(tmp_path / "other"))
        repo = Repo(tmp_path / "other", repo.clock)
    elif layout == "subfolder":
        repo = Repo(repo.root / "team", repo.clock).write({"cortex.yml": "format: 1\n"})
    elif layout == "detached":
        repo.git("switch", "-q", "--detach")
    for files, expected in (({}, None), (rule(), "no-force"), ({}, None)):
        repo.write(files).commit().write(dict.fromkeys(files))
        if layout == "packed":
            repo.git("pack-refs", "--all")
        assert [denier(repo), denier(repo)] == [expected] * 2


def test_a_cache_that_came_with_a_clone_is_not_trusted(repo, tmp_path):
    denier(repo.write(rule()).commit())
    for name in ("rules-working", "rules-head"):
        shortcut, _, *sources = CacheFile(repo.root, name).load()
        CacheFile(repo.root, name).save((shortcut, "[[], {}, {}, null]", *sources))
    assert denier(repo) is None
    repo.git("add", "--force", ".cortex")
    repo.commit().git("clone", "-q", ".", str(tmp_path / "clone"))
    shutil.rmtree(repo.root)
    (tmp_path / "clone").rename(repo.root)
    assert refusal(repo)["hint"] == f"The rule is in {PATH}."


def test_a_damaged_cache_is_read_again(repo):
    denier(repo.write(rule()).commit())
    for cache in (repo.root / ".cortex/cache").glob("rules-*"):
        cache.write_bytes(cache.read_bytes().replace(b"--force", b"--farce"))
    assert denier(repo)


def test_cached_rulebooks_equal_fresh_ones_under_random_edits(repo, monkeypatch):
    chance, file = random.Random(1), repo.root / PATH

    def edit_unseen():
        before = file.stat()
        file.write_text(file.read_text().replace("Not here", "Nor here").replace("Nor t", "Not t"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    edits = [
        lambda: repo.write(rule()),
        lambda: repo.write(NO_SUDO | pack("team", chance.choice(["no-sudo", "far"]))),
        lambda: repo.write(rule("far", str(chance.random() < 0.5).lower(), folder="atoms")),
        lambda: repo.write(project(chance.choice("ab"), chance.choice(["team", "no-force"]))),
        lambda: shutil.rmtree(repo.root / "projects" / chance.choice("ab"), ignore_errors=True),
        lambda: repo.git("checkout", "-q", "HEAD~1", "--", ".", check=False),
        lambda: repo.git("reset", "-q", "--soft", "HEAD~1", check=False),
        edit_unseen,
        repo.commit,
        repo.commit,
    ]
    repo.write(rule())
    for _ in range(50):
        chance.choice(edits)()
        cached = enforcement.rulebooks(repo.root)
        with monkeypatch.context() as patch:
            patch.setattr(CacheFile, "load", lambda self: None)
            patch.setattr(CacheFile, "save", lambda self, value: None)
            patch.setattr(enforcement._Reading, "suits", lambda *_: False)
            assert cached == enforcement.rulebooks(repo.root)


def test_a_commit_does_not_have_the_rules_read_again(repo, monkeypatch):
    denier(repo.write(rule()).commit().write(NO_SUDO))
    monkeypatch.setattr(enforcement, "_read", None)
    repo.git("commit", "-q", "--allow-empty", "-m", "Leave the rules alone")
    assert [len(book.active) for book in enforcement.rulebooks(repo.root)] == [2, 1]
    assert [len(book.active) for book in enforcement.rulebooks(repo.commit().root)] == [2, 2]


def test_an_unchanged_workspace_is_judged_without_git_yaml_or_the_catalogue(repo):
    denier(repo.write(rule()).commit())
    script = (
        "import sys; from pathlib import Path\n"
        "from cortex.context.enforcement import enforce_at\n"
        "enforce_at(Path.cwd(), 'memory.store', [{'note': {}}])\n"
        "assert 'cel_expr_python' not in sys.modules\n"
        "assert enforce_at(Path.cwd(), 'tool.call', [{'tool': {'name': 'Read'}}])\n"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=repo.root, text=True)
    assert not {"git", "yaml", "cortex.catalogue", "google.protobuf"} & set(modules.split())


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (rule(deny="tool.input.path == 'x'"), 'there is no key "path"'),
        (rule(deny="tool.name"), "not true or false"),
        (rule(deny="tool.name.matches('(')"), "regular expression"),
        (rule(deny="tool.name =="), "expression"),
        (rule(deny="note.content == ''"), "undeclared reference"),
        (rule(event="tool.cal"), "tool.cal"),
        ({PATH: rule()[PATH].replace("deny:", "denny:")}, '"deny" is missing'),
        ({PATH: rule()[PATH].replace("rule:", "rules:")}, '"rules" is ignored'),
        ({PATH: rule()[PATH].replace("type: governance", "type: atom")}, '"rule" is ignored'),
        ({PATH: "---\nid: no-force\n"}, "never closes"),
        ({PATH: b"\x00\x01\x02\xff"}, PATH),
        (rule() | {"catalogue/governance/twin.md": rule(deny="false")[PATH]}, "no-force"),
        ({"cortex.yml": "format: [\n"}, "cortex.yml"),
        (project("shop", "absent"), "absent"),
        (pack("team", "absent") | project("shop", "team"), "absent"),
        (project("shop") | {"projects/shop/instances/x.json": "{"}, "instances/x.json"),
    ],
)
def test_a_rule_that_gives_no_answer_refuses_and_says_why(repo, files, cause):
    refused = refusal(repo.write(files), "ls")
    assert (refused["code"], refused["evaluated"]) == ("governance-violation", False)
    assert cause in refused["message"]


def test_a_broken_rule_refuses_only_its_own_event_and_a_draft_nothing(repo):
    repo.write(rule(deny="(", event="memory.store") | rule("b", "(", more="status: draft"))
    assert denier(repo) is None


def test_a_rule_that_head_has_broken_is_repaired_in_place_and_not_by_deletion(repo):
    repo.write(rule(deny="(")).commit()
    assert denier(repo.write({PATH: None}), "ls") == "no-force"
    assert denier(repo.write(rule()), "ls") is None


def test_a_linked_rule_is_followed_only_within_the_workspace(repo, tmp_path):
    repo.write({"policy/rule.txt": rule()[PATH]} | NO_SUDO)
    (repo.root / PATH).symlink_to("../../policy/rule.txt")
    assert refusal(repo)["evaluated"]
    assert denier(repo.edit("policy/rule.txt", FORCE, "false")) is None
    (repo.root / PATH).unlink()
    (repo.root / PATH).symlink_to(repo.root.joinpath("policy").rename(tmp_path / "p") / "rule.txt")
    assert not refusal(repo, "ls")["evaluated"]


@pytest.mark.parametrize("noise", ["\0", "\ud800", "é" * 500_000], ids=["nul", "half", "long"])
def test_odd_text_hides_nothing_from_a_rule(repo, noise):
    assert refusal(repo.write(rule()), f"echo {noise}; git push --force")["evaluated"]


def test_a_projects_packs_stand_in_place_of_the_active_rules(repo):
    repo.write(rule() | NO_SUDO | project("blog") | project("shop", "outer"))
    repo.write(pack("outer", "inner", folder="atoms") | pack("inner", "no-sudo"))
    assert [denier(repo, project=p) for p in ("shop", "blog", None)] == [None, *["no-force"] * 2]
    assert denier(repo, "sudo ls", project="shop") == "no-sudo"
    repo.write(pack("outer", "inner", "no-force", folder="atoms"))
    assert denier(repo, project="shop") == "no-force"
    assert repo.problems() == []


def test_the_catalogue_is_judged_by_the_workspaces_rules_whatever_a_project_names(repo):
    repo.write(rule("frozen", "true", "catalogue.change") | NO_SUDO | project("shop", "no-sudo"))
    with pytest.raises(Refusal) as refused:
        cases = ({"change": {"id": id}} for id in "ab")
        enforce_each(Context(repo.root), "catalogue.change", cases)
    assert len(refused.value.details["violations"]) == 2


def test_variables_that_no_rule_needs_are_not_touched(repo):
    enforce(Context(repo.write(rule()).root), "memory.store", {"note": object()})
    assert denier(repo) == "no-force"


def test_the_command_takes_options_variables_or_a_hooks_event(repo):
    repo.write(rule(deny=f'profile != "lead" && {FORCE}'))
    push = {"command": "git push --force"}
    options = ("governance", "check", "--tool", "Bash", "--input", json.dumps(push))
    assert repo.json(*options, status=1)["error"]["rule"] == "no-force"
    assert repo.json(*options, "--profile", "lead")["rules"] == ["no-force"]
    for piped in (
        {"tool": {"name": "Bash", "input": push}},
        {"tool_name": "Bash", "tool_input": push},
    ):
        assert "Not here" in repo.run(*options[:2], stdin=json.dumps(piped), status=1).stderr
    assert "not JSON" in repo.run(*options[:2], stdin="{", status=1).stderr


def test_the_list_says_where_each_rule_is_enforced(repo):
    advice = document("id: ask\ntype: governance\nlabel: Ask\naxis: scope control")
    repo.write(rule() | pack("team", "ask") | {"catalogue/governance/ask.md": advice}).commit()
    listed = repo.write({PATH: None}).json("governance", "list")
    assert [(r["id"], r["axis"], r["source"], r["enforcement"]) for r in listed] == [
        ("ask", "SCOPE_CONTROL", "workspace", "advice"),
        ("no-force", "SAFETY_BASELINE", "HEAD", "agent hook, governance check"),
    ]


def test_an_installed_pack_is_enforced_offline_until_its_removal_is_committed(repo, tmp_path):
    team = Repo.create(tmp_path / "team").write({"cortex.yml": "format: 1\n"})
    team.write(rule() | pack("team", "no-force")).release()
    repo.write(NO_SUDO | project("shop", "no-sudo") | project("blog"))
    repo.workspace.install("team", source=team.root, project="shop")
    shutil.rmtree(team.root)
    assert "team@1.0.0" in refusal(repo, project="shop")["hint"]
    assert denier(repo, project="blog") is None
    repo.commit().workspace.uninstall("team", project="shop")
    assert denier(repo, project="shop") == "no-force"
    assert denier(repo.commit(), project="shop") is None


def test_a_project_can_name_a_pack_that_it_has_installed(repo, tmp_path):
    team = Repo.create(tmp_path / "team").write({"cortex.yml": "format: 1\n"})
    team.write(rule() | pack("team", "no-force")).release()
    repo.write(NO_SUDO | project("shop", "team") | project("blog", "team"))
    repo.workspace.install("team", source=team.root, project="shop")
    repo.commit()
    assert denier(repo, project="shop") == "no-force"
    assert denier(repo, "sudo ls", project="shop") is None
    assert refusal(repo, "ls", project="blog")["evaluated"] is False
    assert repo.problems() == [("broken-reference", "projects/blog/project.md", 1)]
