import json

import pytest

from cortex.documents.records import read_record, write_record
from cortex.documents.schemas import check_schema
from tests.support import agent, bloc, profile, skill

AGENT = "agents/reviewer.md"
RECORDS = "catalogue/releases/reviewer"


def versions(repo, identifier="reviewer"):
    return sorted(path.stem for path in (repo.root / "catalogue/releases" / identifier).glob("*"))


def record(repo, version, identifier="reviewer"):
    return json.loads(repo.read(f"catalogue/releases/{identifier}/{version}.json"))


@pytest.fixture
def released(repo):
    repo.write({AGENT: agent(more="tools: Read\nversion: 1.0.0")}).release()
    return repo


@pytest.fixture
def branch(released):
    released.git("switch", "-qc", "feature")
    return released


@pytest.mark.parametrize(
    ("declared", "first"),
    [
        ("", "1.0.0"),
        ("version: 1.2", "1.2.0"),
        ("version: 1.10", "1.10.0"),
        ("versionSemver: v0.3.1", "0.3.1"),
        ("metadata: {version: '2'}", "2.0.0"),
        ("version: latest", "1.0.0"),
    ],
)
def test_the_first_version_is_the_declared_one_and_no_file_changes(repo, declared, first):
    before = repo.write({AGENT: agent(more=declared)}).files()
    assert repo.release() == {"reviewer": first}
    assert before.items() <= repo.files().items()


def test_only_the_characters_of_the_version_change(repo):
    text = "---\r\n# Ours\r\nversion:  '1.2'  # keep\r\nname: r\r\ndescription: a: b\r\n---\r\nA."
    repo.write({AGENT: text}).release()
    repo.edit(AGENT, "A.", "A. Then more.")
    assert repo.release() == {"r": "1.3.0"}
    assert repo.read(AGENT) == text.replace("1.2", "1.3.0").replace("A.", "A. Then more.")
    assert repo.workspace.show("r@1.3.0").fields["version"] == "1.3.0"


def test_a_second_run_changes_nothing(released):
    released.edit(AGENT, "Read\n", "Read, Bash\n").write(
        {"deploy/SKILL.md": skill(), "deploy/a": "x"}
    )
    released.workspace.bump()
    before = released.files()
    released.clock.advance(hours=1)
    assert released.workspace.bump().up_to_date
    assert released.files() == before


def test_a_revert_gets_a_higher_version(released):
    assert released.edit(AGENT, "change.", "change. Twice.").release() == {"reviewer": "1.1.0"}
    assert released.edit(AGENT, " Twice.", "").release() == {"reviewer": "1.2.0"}
    assert record(released, "1.2.0")["hash"] == record(released, "1.0.0")["hash"]


def test_a_higher_declared_version_or_level_wins_and_a_lower_one_does_not(released):
    released.edit(AGENT, "1.0.0", "3.0.0").edit(AGENT, "change.", "change!")
    assert released.release() == {"reviewer": "3.0.0"}
    assert record(released, "3.0.0")["level"] == "major"
    assert released.edit(AGENT, "!", ".").release(level="minor") == {"reviewer": "3.1.0"}
    released.edit(AGENT, "3.1.0", "3.1.1").edit(AGENT, "Read\n", "Read, Bash\n")
    assert released.release(level="patch") == {"reviewer": "4.0.0"}
    assert "version: 4.0.0" in released.read(AGENT)


def test_many_commits_on_a_branch_make_one_version(branch):
    assert branch.edit(AGENT, "change.", "change!").release() == {"reviewer": "1.0.1"}
    assert branch.edit(AGENT, "Read\n", "Read, Bash\n").release() == {"reviewer": "2.0.0"}
    branch.edit(AGENT, ", Bash", "").edit(AGENT, "!", ". Then test it.")
    assert [change.to for change in branch.workspace.diff().changes] == ["1.1.0"]
    assert branch.release() == {"reviewer": "1.1.0"}
    assert versions(branch) == ["1.0.0", "1.1.0"]
    assert "version: 1.1.0" in branch.read(AGENT)
    assert branch.problems() == []


def test_a_branch_that_undoes_its_edit_leaves_nothing(branch):
    before = branch.files()
    branch.edit(AGENT, "Read\n", "Read, Bash\n").write({"agents/b.md": agent("b")}).release()
    branch.edit(AGENT, ", Bash", "").write({"agents/b.md": None})
    assert branch.workspace.bump().withdrawn == ("b@1.0.0", "reviewer@2.0.0")
    assert branch.files() == before


def test_a_replacement_keeps_what_the_author_forced(branch):
    assert branch.edit(AGENT, "change.", "change!").release(level="major") == {"reviewer": "2.0.0"}
    assert branch.release() == {}
    assert branch.edit(AGENT, "!", "?").release() == {"reviewer": "2.0.0"}
    assert branch.edit(AGENT, "2.0.0", "5.0.0").release() == {"reviewer": "5.0.0"}
    assert branch.edit(AGENT, "?", "…").release() == {"reviewer": "5.0.0"}
    assert versions(branch) == ["1.0.0", "5.0.0"]


def test_an_explicit_base_makes_the_branchs_records_final(branch):
    branch.edit(AGENT, "change.", "change!").release()
    assert branch.edit(AGENT, "!", "?").release(base="HEAD") == {"reviewer": "1.0.2"}


def test_a_deleted_atom_gets_a_tombstone_and_comes_back_higher(released):
    text = released.read(AGENT)
    assert released.write({AGENT: None}).release() == {"reviewer": "2.0.0"}
    assert (record(released, "2.0.0")["action"], record(released, "2.0.0")["hash"]) == (
        "DELETE",
        None,
    )
    assert released.release() == {}
    assert released.workspace.show("reviewer@1.0.0").tools == ("Read",)
    assert released.write({AGENT: text}).release() == {"reviewer": "2.1.0"}


@pytest.mark.parametrize("path", [AGENT, "agents/moved/reviewer.md"])
def test_an_unreadable_file_is_never_taken_for_a_deleted_one(released, path):
    result = released.write({AGENT: None}).write({path: b"\0\xff"}).workspace.bump()
    assert (result.plan, result.up_to_date) == ((), False)
    assert [(each.id, each.code) for each in result.left_out] == [("reviewer", "unreadable-file")]


def test_a_file_outside_a_sparse_checkout_is_not_deleted(released):
    released.git("sparse-checkout", "set", "catalogue")
    assert not (released.root / AGENT).exists()
    assert released.workspace.bump().up_to_date


def test_faults_drafts_and_their_users_are_left_out_and_named(repo):
    repo.write(bloc("bad", "skil") | bloc("wip", more="status: draft") | bloc("good"))
    repo.write(profile("a", "equipeDe: [bad]") | profile("b", "equipeDe: [wip]"))
    result = repo.write(profile("c", "derivedFrom: b")).workspace.bump()
    assert [change.id for change in result.changes] == ["good"]
    assert {each.id: each.code for each in result.left_out} == {
        "bad": "invalid-value",
        "wip": "draft",
        **dict.fromkeys("abc", "uses-left-out"),
    }
    assert {c.id: c.to for c in repo.workspace.diff().changes} == dict.fromkeys(
        ["a", "b", "c", "bad", "wip"]
    )


@pytest.fixture
def team(repo):
    repo.write(
        bloc("x") | bloc("y") | profile("p", "equipeDe: [x]") | profile("v", "derivedFrom: p")
    )
    repo.release()
    return repo.write(bloc("x", body="Do the work. Check it.") | bloc("y", body="Do the work!"))


def test_a_new_version_reaches_all_that_uses_it(team):
    assert next(c for c in team.workspace.diff().changes if c.id == "x").affects == ("p", "v")
    assert team.release() == {"x": "1.1.0", "p": "1.1.0", "v": "1.1.0", "y": "1.0.1"}
    assert team.workspace.show("p@1.0.0").uses == {"x": "1.0.0"}
    assert record(team, "1.1.0", "p")["uses"]["x"]["version"] == "1.1.0"


def test_named_atoms_are_released_with_what_they_use(team):
    assert team.release("p") == {"x": "1.1.0", "p": "1.1.0"}
    assert [atom.id for atom in team.workspace.list() if atom.unreleased] == ["v", "y"]
    assert team.release() == {"v": "1.1.0", "y": "1.0.1"}


def test_a_replacement_never_orphans_a_pin(team):
    team.workspace.bump()
    team.write(bloc("x", body="Never do the work.")).workspace.bump("x")
    assert (versions(team, "p"), team.problems()) == (["1.0.0", "2.0.0"], [])
    team.write(
        profile("p", "equipeDe: [x]\nstatus: draft") | bloc("x", body="Rest.")
    ).workspace.bump()
    assert team.problems() == []
    assert versions(team, "x")[:2] == ["1.0.0", "2.0.0"]


def test_a_repair_of_the_yaml_is_a_patch(repo):
    repo.write({AGENT: agent(more="note: a: b")}).release()
    assert repo.edit(AGENT, "a: b", "'a: b'").release() == {"reviewer": "1.0.1"}
    assert [reason["rule"] for reason in record(repo, "1.0.1")["reasons"]] == ["source-repaired"]


def test_a_fork_is_reported_and_healed(repo):
    repo.write({AGENT: agent(more="tools: Read", body="One.\n\n\n\nTwo.")}).release()
    repo.git("switch", "-qc", "feature")
    repo.edit(AGENT, "Two.", "Two. Three.").release()
    repo.git("switch", "-q", "main")
    repo.edit(AGENT, "Read\n", "Read, Bash\n").release()
    repo.git("merge", "-q", "--no-edit", "feature")
    assert [code for code, _, _ in repo.problems()] == ["release-fork"]
    assert repo.release() == {"reviewer": "3.0.0"}
    healed = record(repo, "3.0.0")
    assert (healed["previous"]["version"], healed["merges"][0]["version"]) == ("2.0.0", "1.1.0")
    assert repo.problems() == []


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("Read the", "Skip the", "record-altered"),
        ('"minor"', '"patch"', "record-altered"),
        ("{", "", "record-altered"),
        ('"format": 1', '"format": 2', "format-too-new"),
    ],
)
def test_an_altered_record_is_caught_and_never_rewritten(released, old, new, code):
    released.edit(f"{RECORDS}/1.0.0.json", old, new).edit(AGENT, "change.", "change!")
    assert released.problems() == [(code, f"{RECORDS}/1.0.0.json", pytest.approx(1, abs=1))]
    assert released.workspace.bump().plan == ()


@pytest.mark.parametrize(
    "wrong",
    [
        {"level": "huge"},
        {"version": "one"},
        {"time": "noon"},
        {"files": [{"path": "a.md"}]},
        {"uses": {"other": {"version": "latest", "hash": None}}},
        {"reasons": "none"},
        {"name": None},
    ],
)
def test_a_record_of_the_wrong_shape_is_caught_though_its_checksum_holds(released, wrong):
    path = released.root / RECORDS / "1.0.0.json"
    path.write_bytes(write_record(read_record(path.read_bytes()) | wrong))
    assert released.problems() == [("record-altered", f"{RECORDS}/1.0.0.json", 1)]


def test_a_record_may_be_reformatted(released):
    text = json.dumps(record(released, "1.0.0"), indent=4, sort_keys=True).replace("\n", "\r\n")
    assert released.write({f"{RECORDS}/1.0.0.json": text}).problems() == []


@pytest.mark.parametrize(("version", "commit"), [("1.0.0", True), ("1.0.1", False)])
def test_a_missing_record_is_caught(released, version, commit):
    released.edit(AGENT, "change.", "change!").release()
    released.write({f"{RECORDS}/{version}.json": None})
    if commit:
        released.commit()
    assert released.problems() == [("record-missing", f"{RECORDS}/{version}.json", 1)]
    assert released.workspace.bump().plan == ()


def test_records_fit_their_schemas_and_name_their_blobs(released):
    released.git("config", "core.autocrlf", "input")
    released.write({"deploy/SKILL.md": skill(), 'deploy/a "é".md': "x\r\n", AGENT: None}).release()
    released.move("deploy", "ops/deploy").release()
    (file,) = record(released, "1.0.0", "deploy")["files"]
    assert released.git("cat-file", "blob", file["blob"]) == "x"
    written = {p: json.loads(data) for p, data in released.files().items() if p.endswith(".json")}
    assert len(written) == 4
    for path, content in written.items():
        assert check_schema("move" if "/moves/" in path else "release", content, path) == []


def test_versions_need_no_history(released, tmp_path):
    released.write({"deploy/SKILL.md": skill(), "deploy/a.md": "Old."}).release()
    released.write({"deploy/a.md": "New."}).commit()
    released.git("clone", "-q", "--depth=1", released.root.as_uri(), str(tmp_path / "shallow"))
    shallow = type(released)(tmp_path / "shallow", released.clock)
    assert "changed this file" in shallow.run("diff").stdout
    assert shallow.release() == {"deploy": "1.1.0"}


def test_a_rule_that_does_not_compile_is_left_out(repo):
    header = "id: r\ntype: governance\nlabel: R\naxis: SAFETY_BASELINE\n"
    rule = "rule: {event: tool.call, deny: 'tool.name ==', message: No.}"
    result = repo.write(
        {"catalogue/governance/r.md": f"---\n{header}{rule}\n---\n"}
    ).workspace.bump()
    assert [(each.id, each.code) for each in result.left_out] == [("r", "invalid-rule")]
