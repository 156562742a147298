"""What Cortex once wrote, it must always read.

Real commands made `fixtures/format-1/`, and the messages in its bundles list them. It is never
edited or made again. A new kind of file gets an example in a new folder beside it.
"""

import hashlib
import json
import shutil

import pytest
import yaml

from cortex import Refusal
from cortex.documents.document import read_document
from cortex.documents.schemas import check_schema
from cortex.documents.vocabulary import conform
from cortex.learning import CordisRuntime
from cortex.memory.note import Kind
from cortex.server.tokens import Tokens
from tests.promises.fixture import FIXTURES, FORMAT_1, ask, unpack
from tests.support import PROJECT

SEAL = "f01204040a2467853a483427e82ab3e2ae3c38f6bfbcae226e465ef49d578c48"
ANSWERS = json.loads((FORMAT_1 / "answers.json").read_bytes())
# Where each schema's examples are, in any fixture. Notes and settings are found by their content.
PLACES = {
    "approval": "catalogue/approvals/*.json",
    "atom": "workspace/catalogue/atoms/*.md",
    "bloc": "workspace/catalogue/blocs/*.md",
    "change": "beside/changes/*.md",
    "contract": "workspace/projects/*/missions/*/contract.md",
    "export": "beside/marketplace/.cortex-export.json",
    "governance": "workspace/catalogue/governance/*.md",
    "instance": "workspace/projects/*/instances/*.json",
    "learning-feedback": "beside/feedback.yml",
    "learning-preflight": "beside/preflight.yml",
    "learning-record": "workspace/projects/*/events/_learning/*/*.json",
    "learning-state": "beside/learning-state.json",
    "mission": "beside/mission.yml",
    "mission-event": "workspace/projects/*/events/[a-z]*/*/*.json",
    "move": "workspace/catalogue/moves/*/*.json",
    "note": "workspace/projects/*/notes/*.md",
    "note-event": "workspace/projects/*/events/_notes/*.json",
    "odm": "workspace/projects/*/missions/*/odms/*.md",
    "profile": "workspace/catalogue/profiles/*.md",
    "project": "workspace/projects/*/project.md",
    "release": "workspace/catalogue/releases/*/*.json",
    "report": "workspace/projects/*/missions/*/reports/*/*.md",
    "settings": "workspace/cortex.yml",
    "snapshot": "beside/snapshot.json",
    "task": "workspace/projects/*/missions/*/tasks/*.md",
    "taxonomy": "workspace/catalogue/taxonomy/*.md",
    "yank": "workspace/catalogue/yanks/*/*.json",
}


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("format-1"))


@pytest.fixture
def old(tmp_path):
    return unpack(tmp_path)


def examples(name):
    if name in PLACES:
        return [values(file, name) for file in FIXTURES.glob(f"*/{PLACES[name]}")]
    family, _, part = name.partition("-")
    if family == "settings":
        return [each[part] for each in examples(family) if part in each]
    return [each for each in examples("note") if Kind(each["kind"]).schema_name == name]


def values(file, name):
    if file.suffix == ".md":
        return conform(read_document(file.read_bytes()).header, name).values
    return (json.loads if file.suffix == ".json" else yaml.safe_load)(file.read_bytes())


def narrowed(answer, stored):
    """The answer, less the keys that it has gained since."""
    if isinstance(answer, dict) and isinstance(stored, dict):
        return {key: narrowed(answer[key], stored[key]) for key in stored if key in answer}
    if isinstance(answer, list) and isinstance(stored, list) and len(answer) == len(stored):
        return list(map(narrowed, answer, stored))
    return answer


def test_the_fixture_has_the_bytes_that_it_was_released_with():
    files = {f.relative_to(FORMAT_1).as_posix(): f for f in FORMAT_1.rglob("*") if f.is_file()}
    sums = {path: hashlib.sha256(files[path].read_bytes()).hexdigest() for path in sorted(files)}
    digest = hashlib.sha256(json.dumps(sums).encode()).hexdigest()
    assert digest == SEAL, "Restore the fixture from git, and mend the code instead."


@pytest.mark.parametrize(
    "name", sorted(file.name.partition(".")[0] for file in (PROJECT / "schemas").glob("*.json"))
)
def test_every_schema_has_examples_and_accepts_them(name):
    found = examples(name)
    assert found, f"Add an example in a new folder of {FIXTURES}, and its place to PLACES."
    assert [fault for each in found for fault in check_schema(name, each, name)] == []


@pytest.mark.parametrize("command", ANSWERS)
def test_it_gives_the_answers_that_it_gave(untouched, command):
    """They hold no wording or ranking, which may improve."""
    assert narrowed(ask(untouched, command), ANSWERS[command]) == ANSWERS[command]
    assert untouched.git("status", "--short") == ""


def test_it_is_sound_and_has_nothing_to_release(untouched):
    first = untouched.git("rev-list", "--max-parents=0", "HEAD")
    for line in ("validate", "validate --staged --since HEAD", f"validate --since {first}"):
        assert [p for p in ask(untouched, line)["problems"] if p["severity"] == "error"] == []
    assert ask(untouched, "bump --check")["plan"] == []


def test_its_notes_and_lessons_are_found(old):
    assert ask(old, "memory search broken scales")["results"][0]["content"].endswith("broken")
    old.write(
        {"../again.yml": "task: {goal: Prune the pears, domain: trees, strategy_id: hard-cut}"}
    )
    advice = ask(old, "learn preflight --file ../again.yml")
    assert advice["strategy"]["avoid"] == ["repeat_failed_strategy:hard-cut"]
    assert "A hard cut in frost kills the buds." in str(advice["state"]["relevant_memory"])


def test_its_rules_are_enforced(old):
    with pytest.raises(Refusal, match="no-prices-in-notes"):
        old.workspace.memory.store("Pears are 80 cents")
    call = """governance check --tool Write --input '{"file_path": "ledger.csv"}'"""
    assert ask(old, call, status=1)["error"]["rule"] == "keep-the-ledger"


def test_an_older_release_installs_with_the_side_files_that_it_had(old, repo):
    repo.workspace.install("press-apples@1.0.0", target="claude", source=old.root)
    assert repo.read(".claude/skills/press-apples/press.sh") == "#!/bin/sh\necho one turn\n"
    assert repo.files()[".claude/skills/press-apples/sieve.bin"] == b"\x00\x01\r\n\xff"


def test_its_pins_restore_and_update(old):
    before = old.files()
    shutil.rmtree(old.root / ".claude/skills")
    old.write({".github/agents/packer.agent.md": None}).workspace.install()
    assert old.files() == before
    moved = {each.id: each.to for each in old.workspace.update().updated}
    assert moved == {"label-a-crate": "1.1.0", "press-apples": "1.1.0"}
    assert "Wash the fruit twice" in old.read(".agents/skills/press-apples/SKILL.md")
    assert "two turns" in old.read(".agents/skills/press-apples/press.sh")


def test_work_goes_on_in_it_and_leaves_its_records_alone(old):
    records = {path: data for path, data in old.files().items() if path.endswith(".json")}
    shutil.copytree(old.root / "../beside/changes", old.root / "catalogue/changes")
    old.edit(".claude/agents/grader.md", "Read, Grep", "Read, Grep, Glob")
    released = old.release()
    assert (released["grader"], released["varieties"]) == ("4.0.0", "2.0.0")
    assert ask(old, "mission move lock IN_PROGRESS --as packer")["status"] == "IN_PROGRESS"
    ask(old, "memory claim D1:3")
    assert [p for p in old.workspace.validate(since="harvest").problems if p.is_error] == []
    assert records.items() <= old.files().items()


def test_its_exported_notes_are_imported_whole(old, repo):
    for name in ("notes.jsonl", "knowledge.json"):
        repo.workspace.projects.create(project := name.partition(".")[0])
        repo.workspace.memory.import_notes(old.root / "../beside" / name, project=project)
    lines = list(map(json.loads, old.read("../beside/notes.jsonl").splitlines()))
    assert narrowed(repo.workspace.memory.export(project="notes"), lines) == lines
    knowledge = json.loads(old.read("../beside/knowledge.json"))
    assert narrowed(repo.workspace.knowledge.export(project="knowledge"), knowledge) == knowledge


def test_its_exported_snapshot_is_still_a_side(old, repo):
    export = old.root / "../beside/snapshot.json"
    assert old.workspace.diverge(export, "../team#spring").score == 0
    repo.workspace.promote("label-a-crate", export)
    assert repo.read("skills/label-a-crate/layout.txt") == "VARIETY / WEIGHT\n"


def test_its_marketplace_is_known_as_cortexs_own(old):
    ask(old, "export --marketplace ../beside/marketplace --allow-loss")
    assert not (old.root / "../beside/marketplace/plugins/label-a-crate").exists()


def test_its_learning_state_is_read_and_added_to(old):
    runtime = CordisRuntime(old.root / "../beside/learning-state.json")
    task = {"goal": "Prune the pears", "domain": "trees", "strategy_id": "hard-cut"}
    assert runtime.preflight({"task": task})["strategy"]["status"] == "avoid_until_revalidated"
    assert (runtime.status()["task_count"], runtime.status()["feedback_count"]) == (2, 1)


def test_its_sessions_can_be_ended(old):
    shutil.copytree(old.root / "../beside/sessions", old.root / ".cortex/sessions")
    endings = {each.agent_id: each.ending for each in old.workspace.sessions.list()}
    assert endings == {"grader": "explicit", "packer": "timeout"}
    assert old.workspace.sessions.end("packer", "Packed.").session.branch == "stock"


def test_its_token_still_opens_the_server(old, tmp_path, monkeypatch):
    monkeypatch.setenv("CORTEX_HOME", str(tmp_path / "home"))
    folder = hashlib.sha256(str(old.workspace.root).encode()).hexdigest()[:32]
    shutil.copytree(old.root / "../beside/tokens", tmp_path / "home/tokens" / folder)
    token = Tokens(old.workspace).find("cortex_opens-nothing-but-this-fixture")
    assert (token.actor, token.may_write) == ("robot", True)


def test_the_hooks_that_it_installed_are_known_as_cortexs_own(old):
    old.write({".git/hooks/pre-commit": old.read("../beside/pre-commit")})
    assert old.workspace.uninstall_hook().action == "removed"
    old.workspace.setup("claude", undo=True)
    assert "cortex" not in old.read(".mcp.json") + old.read(".claude/settings.json")
    assert not (old.root / ".claude/commands/cs.md").exists()
