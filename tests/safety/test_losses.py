"""Nothing of the user's is lost, and what Cortex says it has recorded reaches git."""

import json
import shutil

import pytest

from cortex import Refusal
from cortex.releases.levels import Level
from tests.server.support import MISSION, call, stdio
from tests.support import Repo, agent, program, skill

SKILLS = {"skills/a/SKILL.md": skill("a"), "skills/b/SKILL.md": skill("b")}


@pytest.mark.parametrize("command", [("export", "out"), ("build", "--out", "out")])
def test_the_sites_folder_keeps_what_others_put_there(repo, command):
    repo.write(SKILLS).run("site", *command)
    first = {path for path in repo.files() if path.startswith("out/")}
    stale = sorted(path for path in first if "atoms/b/" in path)
    current = next(path for path in sorted(first) if "atoms/a/" in path)
    theirs = dict.fromkeys(["out/CNAME", "out/docs/own.md", stale[0], current], b"Mine.")
    repo.write(theirs | {"skills/b/SKILL.md": None})
    for _ in range(2):
        assert f"{current}:1: warning path-taken" in repo.run("site", *command).stderr
        files = repo.files()
        assert {path: files.get(path) for path in theirs} == theirs
    assert len(stale) > 1 and not files.keys() & set(stale[1:])


def test_a_list_of_the_sites_files_cannot_reach_outside_its_folder(repo):
    repo.write(SKILLS).run("site", "build", "--out", "out")
    digest, _, name = repo.read("out/.cortex-site").splitlines()[0].partition("  ")
    shutil.copyfile(repo.root / "out" / name, repo.root / "copy")
    repo.write({"out/.cortex-site": repo.read("out/.cortex-site") + f"{digest}  ../copy\n"})
    repo.run("site", "build", "--out", "out")
    assert (repo.root / "copy").exists()


def test_an_export_of_notes_replaces_only_an_export(repo):
    repo.write({"inbox.jsonl": '{"content": "Not imported yet"}\n'}).workspace.memory.store("One")
    for group, file in (("memory", "inbox.jsonl"), ("knowledge", "cortex.yml")):
        before = repo.read(file)
        assert "path-taken" in repo.run(group, "export", file, status=1).stderr
        assert repo.read(file) == before
    for _ in range(2):
        repo.run("memory", "export", "all.jsonl")


@pytest.mark.parametrize(("line", "name"), [("[Rr]eleases/", "reviewer"), ("build/", "build")])
def test_a_release_that_git_would_ignore_is_refused(repo, line, name):
    before = repo.write({".gitignore": line + "\n", f"agents/{name}.md": agent(name)}).files()
    error = repo.json("bump", status=1)["error"]
    assert (error["code"], repo.files()) == ("ignored-record", before)
    advice = error["hint"].split('"')[1::2]
    repo.write({".gitignore": "\n".join([line, *advice, ""])}).release()
    assert f"catalogue/releases/{name}/1.0.0.json" in repo.git("ls-files")


def test_a_tracked_file_is_written_though_a_pattern_matches_it(repo):
    repo.write({"agents/reviewer.md": agent(more="version: 1.0.0")}).release()
    repo.write({".gitignore": "agents/\n"}).edit("agents/reviewer.md", "Read", "Skim").release()
    assert "version: 1.0.0" not in repo.read("agents/reviewer.md")


def test_a_pattern_does_not_reach_into_a_submodule(repo):
    inner = Repo.create(repo.root / "catalogue").write({"README.md": "Records"}).commit()
    repo.write({".gitignore": "*.json\n", "agents/reviewer.md": agent()}).commit().workspace.bump()
    assert "releases/reviewer/1.0.0.json" in inner.files()


def test_nor_is_any_other_record_written_where_git_would_ignore_it(repo):
    workspace = repo.write({".gitignore": "notes/\nmissions/\n"}).workspace
    for write in (lambda: workspace.memory.store("A"), lambda: workspace.missions.create(MISSION)):
        with pytest.raises(Refusal, match="git ignores"):
            write()


def test_an_unknown_default_branch_is_not_guessed(repo, tmp_path):
    repo.write({"agents/r.md": agent()}).commit().git("switch", "-c", "develop")
    repo.release()
    repo.git("clone", "-q", ".", str(tmp_path / "ci"))
    clone = Repo(tmp_path / "ci", repo.clock)
    clone.git("remote", "set-head", "origin", "--delete")
    clone.git("switch", "-c", "feature")
    record = clone.read(path := "catalogue/releases/reviewer/1.0.0.json")
    assert clone.edit("agents/r.md", "change.", "change!").release() == {"reviewer": "1.0.1"}
    assert clone.read(path) == record


@pytest.fixture
def with_lfs(repo):
    program("git-lfs")
    repo.git("lfs", "install", "--local")
    rules = "*.bin filter=lfs diff=lfs merge=lfs -text\n"
    return repo.write({".gitattributes": rules, "skills/a/big.bin": b"\0data" * 99, **SKILLS})


def without_content(repo):
    repo.write({"skills/a/big.bin": repo.git("show", "HEAD:skills/a/big.bin") + "\n"})
    repo.git("add", "-A")
    shutil.rmtree(repo.root / ".git/lfs/objects")


def test_a_file_in_lfs_is_its_content_whether_or_not_that_is_here(with_lfs, tmp_path):
    with_lfs.commit().release()
    user = Repo.create(tmp_path / "user").write({"cortex.yml": "format: 1\n"})
    assert with_lfs.json("diff", "HEAD")["changes"] == with_lfs.json("diff")["changes"] == []
    user.workspace.install("a", target="claude", source=with_lfs.root)
    assert user.files()[".claude/skills/a/big.bin"] == b"\0data" * 99
    without_content(with_lfs)
    assert with_lfs.json("diff", "HEAD")["changes"] == with_lfs.json("diff")["changes"] == []
    with pytest.raises(Refusal, match="LFS"):
        user.workspace.install("a", target="copilot", source=with_lfs.root)


def test_a_pointer_is_never_released_as_the_content(with_lfs, tmp_path):
    whole = with_lfs.commit().json("hash", "a")
    without_content(with_lfs)
    assert with_lfs.json("hash", "a") == whole


def test_an_import_warns_of_a_misspelt_key_and_can_be_run_twice(repo):
    lines = ['{"content": "One"}', '{"content": "Two", "teir": "ARCHIVE"}', '{"content": "One"}']
    repo.write({"in.jsonl": "\n".join(lines)})
    first = repo.run("memory", "import", "in.jsonl")
    assert "in.jsonl:2: warning misspelt-key" in first.stderr and '"tier"' in first.stderr
    again = repo.json("memory", "import", "in.jsonl")
    assert (again["imported"], again["skipped"], len(repo.workspace.memory.list())) == (0, 3, 3)
    assert "misspelt-key" in repo.run("memory", "store", "Three", "--field", "teir=A").stderr


@pytest.mark.parametrize("typed", ['["a","b"]', "['a', 'b']", "[a, b]", "a,b"])
def test_a_list_is_taken_as_it_is_typed(repo, typed):
    stored = repo.json("memory", "store", "One", "--tags", typed, "--file", "[slug]")
    note = repo.workspace.memory.show(stored["id"]).note
    assert (list(note.tags), list(note.files)) == (["a", "b"], ["[slug]"])


def test_a_new_note_inherits_no_events_with_an_id(repo):
    memory = repo.workspace.memory
    memory.import_notes(b'{"id": "n", "content": "Old"}{"id": "m", "content": "Other"}')
    memory.associate("m", "n")
    repo.workspace.knowledge.deprecate("n")
    exported = "\n".join(map(json.dumps, memory.export())).encode()
    repo.commit().write({"projects/default/notes/n.md": None})
    memory.import_notes(exported)
    assert memory.show("n").deprecated and memory.show("n").associations
    repo.write({"projects/default/notes/n.md": None})
    claim = {"id": "own", "time": "2020-01-01T00:00:00Z", "action": "claim"}
    memory.import_notes(json.dumps({"id": "n", "content": "New", "noteEvents": [claim]}).encode())
    view = memory.show("n")
    assert (view.deprecated, view.associations, view.claims) == (False, (), 1)
    assert (memory.show("m").associations, repo.problems()) == ((), [])


def test_a_pre_release_stays_one(repo):
    manifest = json.dumps({"name": "kit", "description": "A kit.", "version": "2.0.0-beta.1"})
    repo.write({"kit/.claude-plugin/plugin.json": manifest, "kit/skills/a/SKILL.md": skill("a")})
    assert repo.release()["plugin.kit"] == "2.0.0-beta.1"
    repo.write({"kit/skills/b/SKILL.md": skill("b")})
    change = next(change for change in repo.workspace.bump().changes if change.id == "plugin.kit")
    assert (change.level, change.to) == (Level.MINOR, "2.0.0-beta.2")


def test_output_is_utf8_under_any_code_page(repo):
    repo.write(SKILLS).release()
    repo.edit("skills/a/SKILL.md", "Ship it.", "Ship it now.")
    for form in ("markdown", "text"):
        assert "→" in repo.run("diff", "--format", form, env={"PYTHONIOENCODING": "cp1252"}).stdout


@pytest.mark.parametrize("name", ["aux", "con"])
def test_no_path_has_the_name_of_a_windows_device(repo, name):
    repo.write({"agents/one.md": agent(name)}).release()
    assert repo.edit("agents/one.md", "change.", "change!").release() == {name: "1.0.1"}
    repo.run("site", "build")
    assert not any(name == part.split(".")[0] for path in repo.files() for part in path.split("/"))
    with pytest.raises(Refusal, match="Windows"):
        repo.workspace.projects.create(name)
    with pytest.raises(Refusal, match="Windows"):
        repo.workspace.missions.create({**MISSION, "id": name})


@pytest.mark.anyio
async def test_an_agent_is_told_which_worktree_its_note_went_to(repo):
    async with stdio(repo) as client:
        stored = await call(client, "cortex_memory_store", content="One")
    assert stored["workspace"] == str(repo.root)


def test_the_pages_of_a_build_that_kept_no_list_are_named(repo):
    repo.write(SKILLS | {"out/CNAME": "example.org"}).run("site", "build", "--out", "out")
    repo.write({"out/.cortex-site": "", "skills/b/SKILL.md": None})
    for _ in range(2):
        assert "of an earlier build" in repo.run("site", "build", "--out", "out").stderr


def test_a_note_may_have_the_id_of_a_windows_device(repo):
    repo.workspace.memory.import_notes(b'{"id": "con", "content": "One"}')
    assert repo.workspace.memory.show("con").note.path.startswith("projects/default/notes/con_.")
