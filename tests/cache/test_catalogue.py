"""A cache never changes an answer."""

import json
import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from cortex import Refusal, Workspace
from cortex.cache import facts
from cortex.catalogue import file_facts
from cortex.jsonable import jsonable
from cortex.storage import git_trees, working_tree
from cortex.storage.repository import Repository
from cortex.versions.state import State
from cortex.workspace.door_access import DoorAccess
from tests.support import PROJECT, Repo, agent, bloc, document, profile, skill

TOKEN = "ghp_" + "k7Qm2Xv9Lp4Rt8Wz3Nb6Yc1Hd5Jf0Gs2AeUi"
REPLACEMENTS = [
    ("tools: Read", "tools: Bash"),
    ("tools: Read", "allowedTools: Read"),
    ("name: a", "name: b"),
    ("name: s", "name: t"),
    ("\nname:", "\n# moved down\nname:"),
    ("\nname:", "\nid: taken\nname:"),
    ("\ndescription:", "\nstatus: deprecated\ndescription:"),
    ("\ndescription:", "\nversion: soon\ndescription:"),
    ("skills: s", "skills: z"),
    ("steps.md", "stpes.md"),
    ("---\n\n", "\n"),
    ("equipeDe: [b", "equipeDe: [x"),
    ("blocType: skill", "blocType: tool"),
    ('"name": "kit"', '"name": "kit", "agents": ["./gone.md"]'),
    ('"level": "minor"', '"level": "major"'),
    (".", f". {TOKEN}"),
    (".", ".\u202e"),
    (".", ". More."),
]


@pytest.fixture
def stocked(repo):
    files = {"cortex.yml": "format: 1\n", "kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
    for n in range(3):
        files[f"kit/agents/a{n}.md"] = agent(f"a{n}", f"tools: Read\nskills: s{n}")
        files[f"skills/s{n}/SKILL.md"] = skill(f"s{n}", body="Follow [the steps](steps.md).")
        files[f"skills/s{n}/steps.md"] = "Build it."
        files |= bloc(f"b{n}") | profile(f"p{n}", f"equipeDe: [b{n}]")
    repo.write(files | profile("variant", "derivedFrom: p0") | {"notes.md": "No atom."}).release()
    return repo


@pytest.fixture
def keeps_all(monkeypatch):
    monkeypatch.setattr(facts, "WORTH_KEEPING", 0)
    monkeypatch.setattr(git_trees, "_WORTH_KEEPING", 0)
    monkeypatch.setattr(working_tree, "_WORTH_KEEPING", 0)


@pytest.fixture
def examined(monkeypatch):
    paths, examine = [], file_facts.ATOM.read

    def noting(path, *rest):
        paths.append(path)
        return examine(path, *rest)

    monkeypatch.setitem(vars(file_facts.ATOM), "read", noting)
    return paths


def answers(workspace):
    found = []
    for ask in (
        workspace.validate,
        lambda: workspace.validate(staged=True, since="HEAD"),
        workspace.diff,
        lambda: workspace.diff("HEAD"),
        workspace.list,
    ):
        try:
            found.append(jsonable(ask()))
        except Refusal as refusal:
            found.append(refusal.to_json())
    return found


def uncached(repo):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Repository, "cache", lambda *_: None)
        patch.setattr(State, "like", property(lambda _: None, lambda *_: None), raising=False)
        return answers(repo.workspace)


def settle():
    """A file that has only just been written has no stamp, and is always read."""
    time.sleep(0.06)


def replace_keeping_size_and_time(file, old, new):
    status, data = file.stat(), file.read_bytes()
    with file.open("r+b") as opened:
        opened.write(data.replace(old, new))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (file.stat().st_size, file.stat().st_mtime_ns) == (status.st_size, status.st_mtime_ns)


def meddle(repo, chance):
    paths = sorted(path for path in repo.files() if path != "cortex.yml")
    path = chance.choice([p for p in paths if "releases" not in p or chance.random() < 0.1])
    file, elsewhere = repo.root / path, path.replace("/", f"/{chance.choice('xy')}/", 1)
    match chance.randrange(16):
        case 0:
            file.unlink()
        case 1 if elsewhere not in paths:
            repo.move(path, elsewhere)
        case 2:
            repo.write({elsewhere: file.read_bytes()})
        case 3:
            file.chmod(file.stat().st_mode ^ 0o100)
        case 4:
            replace_keeping_size_and_time(file, b"e", b"E")
        case 5:
            repo.commit()
        case 6:
            repo.release()
        case 7:
            repo.git("add", "-A")
        case 8:
            setting = chance.choice(["exclude: [skills/s1]", "silence: {broken-reference: ['*']}"])
            repo.write({"cortex.yml": f"format: 1\n{setting}\n"})
        case 9 if not (link := repo.root / "kit/agents/link.md").is_symlink():
            link.symlink_to(f"../../{path}")
        case _:
            text = repo.read(path)
            if fitting := [pair for pair in REPLACEMENTS if pair[0] in text]:
                repo.write({path: text.replace(*chance.choice(fitting), 1)})


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_give_the_answers_that_no_cache_would(stocked, keeps_all, seed):
    chance = random.Random(seed)
    for step in range(12):
        meddle(stocked, chance)
        if chance.random() < 0.8:
            settle()
        assert answers(stocked.workspace) == uncached(stocked), step
    assert list(stocked.root.glob(".cortex/cache/catalogue.*"))


# In a process of its own, since pytest's has threads and so never forks.
ON_TWO_CORES = """import json
from cortex.cache import facts
from cortex.storage import working_tree
from cortex.workspace import validation
from tests.cache.test_catalogue import Workspace, answers
facts.WORTH_KEEPING = validation._MANY_FILES = 0
working_tree._MANY = 1
print(json.dumps(answers(Workspace.open("%s"))))"""


def test_a_base_that_is_read_on_another_core_gives_the_same_answers(stocked, keeps_all):
    chance = random.Random(7)
    stocked.edit("kit/agents/a1.md", "tools:", "tolos:").commit()
    for step in range(8):
        meddle(stocked, chance)
        stocked.git("add", "-A")
        command = [sys.executable, "-c", ON_TWO_CORES % stocked.root.as_posix()]
        found = json.loads(subprocess.check_output(command, cwd=PROJECT))
        assert found == uncached(stocked), step
        if step % 2:
            stocked.commit()


def test_only_the_edited_file_is_read_even_if_it_keeps_its_size_and_time(
    stocked, keeps_all, examined
):
    settle()
    assert stocked.problems() == []
    examined.clear()
    replace_keeping_size_and_time(stocked.root / "kit/agents/a1.md", b"tools:", b"tolos:")
    settle()
    assert stocked.problems() == [("misspelt-key", "kit/agents/a1.md", 4)]
    assert examined == ["kit/agents/a1.md"]


def test_the_index_and_a_commit_share_what_is_known_of_the_disk(stocked, keeps_all, examined):
    stocked.workspace.validate()
    examined.clear()
    assert stocked.workspace.validate(staged=True, since="HEAD").atoms == 14
    assert examined == []


def test_a_cache_that_arrives_with_a_clone_is_not_trusted(stocked, keeps_all, monkeypatch):
    stocked.edit("kit/agents/a0.md", "Read the change.", TOKEN)
    with monkeypatch.context() as patch:
        patch.setattr(file_facts, "screen", lambda *_: [])
        assert stocked.problems() == []
    assert stocked.problems() == [], "the forged cache is believed where it was made"
    stocked.git("add", "--force", ".cortex")
    stocked.commit()
    clone = Repo(stocked.root.with_name("clone"), stocked.clock)
    subprocess.run(["git", "clone", "-q", stocked.root, clone.root], check=True)
    assert list(clone.root.glob(".cortex/cache/catalogue.*"))
    assert clone.problems() == [("secret", "kit/agents/a0.md", 8)]


def test_the_fields_of_a_file_with_a_credential_stay_out_of_the_cache(stocked, keeps_all):
    stocked.edit("kit/agents/a0.md", "tools: Read", f"permissionMode: {TOKEN}")
    assert {"invalid-value", "secret"} <= {code for code, _, _ in stocked.problems()}
    assert not any(TOKEN.encode() in f.read_bytes() for f in stocked.root.glob(".cortex/cache/*"))


def test_the_order_of_a_taxonomy_shows_in_its_hints(repo, keeps_all):
    repo.write(bloc("b", more="sousFamille: x"))
    for first, second in ("ab", "ba"):
        header = f"id: t\ntype: taxonomy\nlabel: T\nfamilles: {{{first}: [x], {second}: [x]}}"
        repo.write({"catalogue/taxonomy/t.md": document(header)})
        assert [p.hint for p in repo.workspace.validate().problems] == [f"Set famille: {first}"]


def test_a_file_that_changes_under_a_command_is_refused_and_not_mixed_in(stocked):
    catalogue = DoorAccess(stocked.workspace).state().catalogue
    stocked.edit("kit/agents/a0.md", "Read the change.", TOKEN)
    with pytest.raises(Refusal, match="changed while"):
        _ = catalogue.get("a0").body


def test_another_workspace_gets_no_cache_and_only_its_own_files_are_examined(
    stocked, keeps_all, examined
):
    other = shutil.copytree(stocked.root, stocked.root.with_name("other"))
    shutil.rmtree(other / ".cortex")
    Repo(other, stocked.clock).edit("kit/agents/a2.md", "Read the", "Skip the")
    stocked.workspace.validate()
    examined.clear()
    found = Workspace.open(stocked.root).diverge(str(other))
    assert [each.id for each in found.differences] == ["a2"]
    assert examined == ["kit/agents/a2.md"]
    assert not (other / ".cortex").exists()


def test_a_real_process_shares_a_large_catalogue_between_cores_and_keeps_it(repo):
    files = {f"agents/a{n}.md": agent(f"a{n}", "tolos: Read" * (n % 7 == 0)) for n in range(200)}
    repo.write(files | {"cortex.yml": None})
    expected = jsonable(repo.workspace.validate())
    assert len(expected["problems"]) == 29
    assert not (repo.root / ".cortex").exists(), "a folder that has not adopted Cortex"
    repo.write({"cortex.yml": "format: 1\n"})
    for _ in range(2):
        assert json.loads(repo.run("validate", "--format", "json").stdout) == expected
        assert list(repo.root.glob(".cortex/cache/catalogue.*"))


def test_a_commit_with_the_files_of_the_disk_needs_no_cache_of_its_own(stocked, keeps_all):
    settle()
    stocked.workspace.validate()
    stocked.workspace.hash()  # `validate` has no need of the hashes that side files go into.
    assert stocked.workspace.diff("HEAD").changes == ()
    assert not list(stocked.root.glob(".cortex/cache/*.*.git"))
