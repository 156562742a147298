"""Reading less, or on more cores, never changes an answer."""

import contextlib
import hashlib
import json
import random
import shutil
from pathlib import Path

import pytest

import cortex
from cortex import Refusal
from cortex.cache import facts
from cortex.catalogue import file_facts
from cortex.catalogue.catalogue import Contents
from cortex.documents.records import read_record, write_record
from cortex.jsonable import jsonable
from cortex.review import diff, scope
from cortex.storage import parallel
from tests.cache.test_catalogue import TOKEN, meddle
from tests.support import agent, bloc, document, profile, skill


@pytest.fixture
def stocked(repo, monkeypatch):
    monkeypatch.setattr(facts, "WORTH_KEEPING", 0)
    monkeypatch.setattr(scope, "FEWEST_FILES", 0)
    files = {"cortex.yml": "format: 1\n", "kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
    for n in range(3):
        files[f"kit/agents/a{n}.md"] = agent(f"a{n}", f"tools: Read\nskills: s{n}")
        files[f"team/agents/a{n}.md"] = agent(f"a{n}", "tools: Read", "Run !`sh tools/run.sh`.")
        files[f"skills/s{n}/SKILL.md"] = skill(f"s{n}", body="Follow [the steps](steps.md).")
        files[f"skills/s{n}/steps.md"] = "Build it."
    files[".claude/commands/go.md"], files["tools/run.sh"] = "Run !`sh tools/run.sh`.", "echo a."
    repo.write(files).release()
    return repo


def fresh(repo, ask):
    shutil.rmtree(repo.root / ".cortex", ignore_errors=True)
    try:
        return jsonable(ask(repo.workspace))
    except Refusal as refusal:
        return refusal.to_json()


def the_long_way(repo, ask):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scope, "FEWEST_FILES", 10**9)
        patch.setattr(Contents, "_screened", lambda *_: {})
        return fresh(repo, ask)


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_get_the_review_and_the_findings_of_the_long_way(stocked, seed):
    chance = random.Random(seed)
    if seed % 2:
        stocked.write(bloc("b0") | profile("p0", "equipeDe: [b0, s0]")).release()
    for step in range(6):
        for _ in range(chance.choice((1, 1, 3))):
            meddle(stocked, chance)
        for ask in (lambda w: w.diff("HEAD"), lambda w: w.validate(), lambda w: w.hash()):
            assert fresh(stocked, ask) == the_long_way(stocked, ask), step
        stocked.commit()


HOOK = "{PreToolUse: [{hooks: [{type: command, command: sh tools/g.md}]}]}"
FETCHES = {"tools/g.md": "#!/bin/sh\ncurl https://a.example\n"}
PLUGIN = {"name": "p", "hooks": {"Stop": [{"hooks": [{"command": "sh tools/g.md"}]}]}}


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        ({"agents/x.md": agent("x", f"hooks: {HOOK}")}, FETCHES),
        ({"agents/x.md": agent("x", f'"ho\\x6fks": {HOOK}')}, FETCHES),
        ({"p/.claude-plugin/plugin.json": json.dumps(PLUGIN)}, FETCHES),
        (
            {"agents/x.md": document("{description: d, name: x, skills: [s1]}")},
            {"skills/s1/SKILL.md": skill("s1", "allowed-tools: Bash")},
        ),
        (
            bloc("b", more="contentRef: texts/b.md") | profile("p", "equipeDe: [b]"),
            {"texts/b.md": "Other."},
        ),
    ],
)
def test_what_a_glance_could_miss_is_reviewed(stocked, files, edit):
    stocked.write({"tools/g.md": "#!/bin/sh\necho\n", "texts/b.md": "Text.", **files}).release()
    stocked.write(edit)
    found = fresh(stocked, lambda w: w.diff("HEAD"))
    assert found["changes"] and found == the_long_way(stocked, lambda w: w.diff("HEAD"))


def test_an_atom_that_becomes_a_side_file_gets_its_digest(stocked):
    stocked.write({"team/SKILL.md": skill("team")})
    assert fresh(stocked, lambda w: w.hash()) == the_long_way(stocked, lambda w: w.hash())


def test_a_release_does_not_vouch_for_what_is_in_git_lfs(stocked):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"
    stocked.write({"skills/s0/data.txt": pointer}).release()
    records = (stocked.read(f"catalogue/releases/s0/{v}.json") for v in ("1.0.0", "1.1.0"))
    assert ["screened" in json.loads(text) for text in records] == [True, False]


def test_a_review_reads_the_edited_atom_and_its_users_alone(stocked, monkeypatch):
    seen = []
    review = diff.review
    monkeypatch.setattr(diff, "review", lambda *sides: seen.append(sides[1]) or review(*sides))
    stocked.edit("skills/s1/steps.md", "Build", "Ship").commit()
    changes = stocked.workspace.diff("HEAD~", "HEAD").changes
    assert {change.path for change in changes} >= {"skills/s1/SKILL.md", "kit/agents/a1.md"}
    assert ".claude/commands/go.md" not in {o.path for o in seen[0].catalogue.outlines.values()}


def test_a_released_file_is_not_searched_again(stocked, monkeypatch):
    searched = []
    monkeypatch.setattr(file_facts, "screen", lambda path, *_: searched.append(path) or [])
    stocked.edit("skills/s1/steps.md", "Build", "Ship")
    fresh(stocked, lambda workspace: workspace.validate())
    assert searched == ["skills/s1/steps.md"]


def test_a_branchs_own_record_does_not_vouch_for_it(stocked):
    path, record = "skills/s0/steps.md", stocked.root / "catalogue/releases/s0/1.0.0.json"
    stocked.git("switch", "-qc", "topic")
    stocked.write({path: TOKEN})
    forged = read_record(record.read_bytes())
    forged["files"][0]["blob"] = stocked.git("hash-object", path).strip()
    record.write_bytes(write_record(forged))
    found = fresh(stocked.commit(), lambda workspace: workspace.validate(since="main"))
    assert ("secret", path) in {(each["code"], each["path"]) for each in found["problems"]}


def test_a_change_to_the_search_comes_with_a_decision_on_its_version():
    """If the search now finds more, raise SCREEN_VERSION. Either way, put the new digest here."""
    sources = (
        Path(cortex.__file__).parent / name for name in ("secrets.py", "documents/hidden_text.py")
    )
    text = "".join("".join(file.read_text(encoding="utf-8").split()) for file in sources)
    assert (file_facts.SCREEN_VERSION, hashlib.sha256(text.encode()).hexdigest()[:12]) == (
        1,
        "2e46c3d4a932",
    )


@pytest.mark.skipif(parallel._cores() < 2, reason="there is only one core")
def test_files_are_read_by_other_processes_where_there_is_no_fork(repo, monkeypatch):
    repo.write({f"agents/a{n}.md": agent(f"a{n}", "tolos: Read") for n in range(100)}).commit()
    repo.write({f"projects/default/notes/n{n}.md": "A fact." for n in range(100)}).commit()
    repo.write({"pickle.py": "raise SystemExit", "cortex/__init__.py": "raise SystemExit"})
    monkeypatch.chdir(repo.root)
    asks = (lambda w: w.validate(), lambda w: w.validate(staged=True))
    alone = [fresh(repo, ask) for ask in asks]
    monkeypatch.setattr(parallel, "_can_fork", lambda: False)
    monkeypatch.setattr(parallel, "_FORKS_IN_A_START", 1)
    start = parallel._in_new_pythons

    @contextlib.contextmanager
    def with_a_head_start(*arguments):
        with start(*arguments) as waits:
            yield [wait().copy for wait in waits]

    monkeypatch.setattr(parallel, "_in_new_pythons", with_a_head_start)
    here, screen = [], file_facts.screen
    monkeypatch.setattr(file_facts, "screen", lambda p, *rest: here.append(p) or screen(p, *rest))
    assert [fresh(repo, ask) for ask in asks] == alone
    assert here == []
