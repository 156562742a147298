import json
import os
import subprocess
import sys

import pytest

from cortex.model.terms import AtomType, BlocType
from tests.support import Clock, Repo, agent, bloc, profile

AGENT = "agents/reviewer.md"


def test_adopt_release_edit_and_release_again(bare_repo):
    repo = bare_repo.write({AGENT: agent(more="tools: Read")}).commit()
    assert "1  claude-agent" in repo.run("init").stdout
    assert repo.json("validate").items() >= {"atoms": 1, "problems": []}.items()
    repo.run("bump", "--check", status=1)
    repo.run("bump")
    assert repo.git("status", "--short").split() == ["??", "catalogue/", "??", "cortex.yml"]
    repo.commit().edit(AGENT, "tools: Read", "tools: Read, Bash")

    (change,) = repo.json("diff")["changes"]
    reason = {"rule": "privilege-gained", "level": "major", "field": "tools"}
    assert change.items() >= {
        "id": "reviewer",
        "path": AGENT,
        "action": "UPDATE",
        "level": "major",
        "from": "1.0.0",
        "to": "2.0.0",
        "reasons": [{**reason, "message": "added Bash"}],
        "fields": [{"field": "tools", "old": "Read", "new": "Read, Bash"}],
        "affects": [],
    }.items()  # fmt: skip
    assert "tools: Read{+, Bash+}" in repo.run("diff").stdout
    assert "\x1b[32m, Bash\x1b[0m" in repo.run("diff", env={"FORCE_COLOR": "1"}).stdout
    assert "\x1b" not in repo.run("diff", env={"FORCE_COLOR": "1", "NO_COLOR": "1"}).stdout

    assert "reviewer  1.0.0 → 2.0.0  major" in repo.run("bump").stdout
    repo.run("bump", "--check")
    (listed,) = repo.json("list")
    assert (listed["versionSemver"], listed["unreleased"]) == ("2.0.0", False)
    assert repo.json("hash") == {"reviewer": listed["contentHash"]}
    newest = repo.json("log", "reviewer")[0]
    assert (newest["action"], newest["bump"], newest["changedFields"]) == (
        "UPDATE",
        "major",
        ["tools"],
    )
    assert repo.json("show", "reviewer@1.0.0")["fields"]["tools"] == "Read"


def test_show_has_all_six_layers(repo):
    shown = repo.write(profile("p")).json("show", "p")
    layers = """id type label sourceDocId createdAt famille sousFamille occurrence occurrenceKind
        selectionNature data profiles versionSemver status contributor markdown examples tags
        contentHash structure fields dna"""
    assert set(layers.split()) <= shown.keys()
    assert "every tool (unrestricted)" in repo.run("show", "p").stdout


def test_reading_needs_no_settings_and_no_repository_and_writes_nothing(tmp_path):
    folder = Repo(tmp_path, Clock()).write({AGENT: agent()})
    for command in ("validate", "list", "hash", "diff", "log", "graph"):
        folder.run(command)
    assert folder.json("bump", status=1)["error"]["code"] == "not-initialised"
    assert [path.name for path in tmp_path.iterdir()] == ["agents"]


def test_validate_fails_on_errors_and_when_strict_on_warnings(repo):
    repo.write({AGENT: agent(more="allowedTools: [Read]")})
    assert repo.run("validate").stdout.startswith(f"{AGENT}:4: warning misspelt-key: ")
    repo.run("validate", "--strict", status=1)
    repo.write(bloc("x", "skil")).run("validate", status=1)
    assert (
        "1 atom: 0 errors, 1 warning" in repo.run("-C", "agents", "validate", "reviewer.md").stdout
    )


def test_a_refusal_has_one_shape(repo):
    repo.write({AGENT: agent()})
    error = {"code": "unknown-atom", "status": 404, "message": 'there is no atom "reviewr"'}
    hint = 'Did you mean "reviewer"?'
    assert repo.json("show", "reviewr", status=1) == {"error": {**error, "hint": hint}}
    done = repo.run("show", "reviewr", status=1)
    assert (done.stdout, hint in done.stderr) == ("", True)
    assert 'Did you mean "validate"' in repo.run("validat", status=2).stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("format: 2", "Upgrade Cortex"),
        ("dialects: {a: skil}", 'mean "skill"'),
        ("a: [", "cortex.yml:1"),
    ],
)
def test_faulty_settings_are_refused_with_their_cause(repo, settings, words):
    assert words in repo.write({"cortex.yml": settings}).run("list", status=1).stderr


def test_users_text_cannot_drive_the_terminal(repo):
    repo.write({AGENT: agent(body="Clear \x1b[2J and \u202eflip.")})
    assert "Clear <U+001B>[2J and <U+202E>flip." in repo.run("show", "reviewer").stdout
    assert (
        "\x1b[2J" in json.loads(repo.run("show", "reviewer", "--format", "json").stdout)["markdown"]
    )


def test_a_closed_pipe_is_no_error_message(repo):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "cortex", "list"]
    done = subprocess.run(
        command, cwd=repo.write(bloc("x")).root, stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert done.stderr == b""


def test_the_shell_completes_ids(repo):
    words = {"_CORTEX_COMPLETE": "bash_complete", "COMP_WORDS": "cortex show re", "COMP_CWORD": "2"}
    assert repo.write({AGENT: agent()}).run(env=words).stdout == "plain,reviewer\n"


@pytest.mark.parametrize("kind", [*AtomType, *BlocType])
def test_a_new_file_is_valid(repo, kind):
    path = repo.workspace.new(kind, "1.10").path
    assert "# " in repo.read(path)
    assert (repo.problems(), repo.release()) == ([], {"1.10": "1.0.0"})


def test_new_never_overwrites_or_leaves_its_folder(repo):
    repo.write({AGENT: agent()})
    assert repo.json("new", "bloc", "reviewer", status=1)["error"]["code"] == "duplicate-id"
    assert repo.json("new", "bloc", "../x", status=1)["error"]["code"] == "invalid-value"


def test_the_starter_is_sound_and_keeps_what_is_there(bare_repo):
    mine = bloc("read-only", "scope", body="Mine.")
    bare_repo.write(mine).workspace.init(starter=True)
    workspace = bare_repo.workspace
    assert (bare_repo.problems(), workspace.show("read-only").markdown) == ([], "Mine.")
    assert {atom.bloc_type for atom in workspace.list(type="bloc")} == set(BlocType)
    origins = {workspace.show(atom.id).details["origin"] for atom in workspace.list(type="profile")}
    assert origins == {"modele", "sur_mesure", "variante"}
    assert workspace.init(starter=True).plan == ()


def test_the_starter_never_binds_to_an_unrelated_namesake(bare_repo):
    names = ("code-reviewer", "review-a-diff", "ship-a-release", "no-force-push")
    mine = {f"agents/{name}.md": agent(name) for name in names} | bloc("read-only", "skill")
    result = bare_repo.write(mine).workspace.init(starter=True)
    assert result.renamed == {name: f"starter.{name}" for name in (*names, "read-only")}
    workspace = bare_repo.workspace
    assert (bare_repo.problems(), workspace.show("code-reviewer").dialect) == ([], "claude-agent")
    assert workspace.show("security-reviewer").fields["derivedFrom"] == "starter.code-reviewer"
    equipped = {atom.id for atom in workspace.list(profile="security-reviewer")}
    assert {"starter.read-only", "starter.review-a-diff"} < equipped
    assert [f.path for f in workspace.show("starter.ship-a-release").side_files] == ["checklist.md"]
    again = workspace.init(starter=True)
    assert (again.plan, again.renamed) == ((), {})


def test_diff_says_how_a_renamed_file_can_keep_its_id(repo):
    repo.write({AGENT: agent()}).release()
    repo.write({AGENT: None, "agents/critic.md": agent("critic")})
    assert '"cortex mv reviewer agents/critic.md"' in repo.run("diff").stdout
    repo.workspace.mv("reviewer", "agents/critic.md")
    assert repo.release() == {"reviewer": "2.0.0"}


def test_diff_says_why_an_uncommitted_release_keeps_its_number(repo):
    repo.write({"agents/a.md": agent(more="tools: Read")}).workspace.bump()
    repo.edit("agents/a.md", "Read\n", "Read, Bash\n")
    assert "1.0.0, which is not committed on the default branch" in repo.run("diff").stdout


def test_list_filters(repo):
    repo.write(bloc("a", "methode", "tags: [x, y]") | bloc("b", more="tags: x\nstatus: draft"))
    repo.write(profile("p", "equipeDe: [a]") | {"ops/agents/r.md": agent()})

    def ids(**filters):
        return [atom.id for atom in repo.workspace.list(**filters)]

    assert ids(type="block") == ids(tag="X") == ["a", "b"]
    assert ids(type="method") == ids(tag=["x", "y"]) == ids(profile="p") == ["a"]
    assert (ids(status="draft"), ids(famille="ops")) == (["b"], ["reviewer"])


def test_log_goes_back_a_year_unless_told_otherwise(repo):
    repo.write({AGENT: agent()}).release()
    repo.clock.advance(days=366)
    repo.edit(AGENT, "change.", "change!").release()

    def versions(**options):
        return [entry.version for entry in repo.workspace.log(**options)]

    assert versions() == versions(since="30d") == ["1.0.1"]
    assert versions(all=True) == versions(since="2027-01-01") == ["1.0.1", "1.0.0"]


def test_mermaid_takes_a_folders_name_as_text(repo):
    repo.write({'审"]; x/agents/end.md': agent("end"), "审查/agents/b.md": agent("b")})
    assert repo.run("graph").stdout.count('"') == 8
