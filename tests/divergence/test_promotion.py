import pytest

from cortex import Refusal
from cortex.divergence.merge import merge_documents, stamped, unstamped
from cortex.documents.document import parse_document
from tests.support import Repo, agent, bloc, document, profile, skill

PATH = "catalogue/blocs/x.md"


def paragraphs(first="One.", last="Three.", more=""):
    return bloc("x", more=more, body=f"{first}\n\nTwo.\n\n{last}")


def on_team(repo, files):
    repo.git("switch", "-q", "team")
    repo.write(files).release(base="HEAD")
    repo.git("switch", "-q", "main")


@pytest.fixture
def forked(repo):
    repo.write(paragraphs(more="version: 1.0.0")).release()
    repo.git("branch", "team")
    return repo


def actions(repo, identifier, side="team", **options):
    return {
        atom.id: atom.action for atom in repo.workspace.promote(identifier, side, **options).atoms
    }


def test_an_atom_comes_with_what_it_needs_and_its_origin(forked):
    taxonomy = document("id: t\ntype: taxonomy\nlabel: T\nfamilles: {ops: []}")
    files = {"catalogue/taxonomy/t.md": taxonomy, "deploy/SKILL.md": skill(), "deploy/run.sh": "x"}
    forked.git("switch", "-q", "team")
    forked.write(files | profile("p", "famille: ops\nequipeDe: [x, deploy]") | bloc("unrelated"))
    (forked.root / "deploy/run.sh").chmod(0o755)
    on_team(forked, {})
    head, origin = forked.git("rev-parse", "HEAD"), forked.git("rev-parse", "team")[:12]

    assert actions(forked, "p") == {"deploy": "added", "p": "added", "t": "added", "x": "same"}
    assert (forked.problems(), forked.git("rev-parse", "HEAD")) == ([], head)
    shown = forked.workspace.show("deploy")
    assert shown.source_doc_id == f"team@{origin}:deploy/SKILL.md"
    assert shown.side_files[0].mode == "100755"
    assert forked.workspace.promote("p", "team").plan == ()
    assert [each.id for each in forked.workspace.diverge("team").differences] == ["unrelated"]
    assert forked.workspace.pollinate("team", meaning=False).signals == ()


def test_both_sides_edits_are_merged_each_time(forked):
    on_team(forked, paragraphs(last="Never three.", more="version: 1.0.0"))
    forked.edit(PATH, "One.", "One more.").release()
    assert actions(forked, "x") == {"x": "merged"}
    assert forked.workspace.show("x").markdown == "One more.\n\nTwo.\n\nNever three."
    assert "version: 1.1.0" in forked.read(PATH)
    forked.release()
    on_team(forked, paragraphs(last="Never four.", more="version: 2.0.0"))
    assert "merged" in forked.run("promote", "x", "--from", "team").stdout
    assert forked.workspace.show("x").markdown == "One more.\n\nTwo.\n\nNever four."
    assert forked.read(PATH).count("sourceDocId") == 1


def test_a_conflict_is_shown_and_nothing_is_written(forked):
    on_team(forked, paragraphs(first="Theirs.", more="version: 1.0.0"))
    before = forked.edit(PATH, "One.", "Ours.").files()
    with pytest.raises(Refusal, match=r"Ours\.\n=======\nTheirs"):
        actions(forked, "x")
    assert forked.files() == before
    assert actions(forked, "x", theirs=True) == {"x": "updated"}


def test_an_edit_of_ours_alone_is_kept(forked):
    assert actions(forked.edit(PATH, "One.", "Ours."), "x") == {"x": "kept"}


def test_nothing_of_ours_is_overwritten_from_a_stranger(repo, tmp_path):
    other = Repo(tmp_path / "other", repo.clock)
    other.write({"agents/a.md": agent(body="Theirs."), "agents/b.md": agent("b")})
    before = repo.write(
        {"agents/a.md": agent(), ".gitignore": "b.md", "agents/b.md": "Mine"}
    ).files()
    for identifier, code in (("reviewer", "promotion-conflict"), ("b", "path-taken")):
        assert (
            repo.json("promote", identifier, "--from", "../other", status=1)["error"]["code"]
            == code
        )
    assert repo.files() == before


def test_a_skill_that_is_a_whole_repository_gets_a_folder(repo, tmp_path):
    Repo(tmp_path / "other", repo.clock).write({"SKILL.md": skill(), "Makefile": "x"})
    repo.workspace.promote("deploy", "../other")
    assert sorted(repo.files()) == [
        "cortex.yml",
        "skills/deploy/Makefile",
        "skills/deploy/SKILL.md",
    ]


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "No header.\n",
        document("name: a # note\ndescription: Use when: x"),
        document("metadata:\n    author: x\nname: a"),
        document("metadata: {author: x}"),
    ],
)
def test_the_stamp_goes_in_and_comes_out_without_a_trace(text, nested):
    marked = stamped(text, "a: b", nested)
    fields = parse_document(marked).fields
    assert (fields.get("sourceDocId") or fields["metadata"]["sourceDocId"]) == "a: b"
    assert unstamped(marked) == text


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        ("a: 2\nb: 1\nl:\n- x", "a: 1\nb: 2 # why\nl:\n- x", "a: 2\nb: 2 # why\nl:\n- x"),
        ("a: 1\nl:\n- x\nc: 1", "a: 2\nb: 1\nl:\n- x\nd: 1", "a: 2\nl:\n- x\nc: 1\nd: 1"),
        ("a: 1\nb: 1\nl:\n- x\n- y", "a: 1\nb: 1\nl:\n- z", "a: 1\nb: 1\nl:\n- y\n- z"),
        ("a: 1\nb: 1\nl:\n- y", "a: 1\nb: 1\nl:\n- z", None),
        ("a: 2\nb: 1\nl:\n- x", "a: 3\nb: 1\nl:\n- x", None),
        ("b: 1\nl:\n- x", "a: 3\nb: 1\nl:\n- x", None),
        ("c: 1\na: 1\nb: 1\nl:\n- x", "a: 1\nb: 1\nl:\n- x\nc: 2", None),
    ],
)
def test_a_header_is_merged_key_by_key(ours, theirs, merged):
    result = merge_documents(*map(document, ("a: 1\nb: 1\nl:\n- x", ours, theirs)))
    assert (None if result.conflicts else result.text) == (merged and document(merged))


def test_theirs_spares_our_edits_of_what_the_atom_needs(repo):
    repo.write(paragraphs() | bloc("y") | profile("p", "equipeDe: [x, y]")).release()
    repo.git("branch", "team")
    for write, who in ((lambda files: on_team(repo, files), "Theirs."), (repo.write, "Ours.")):
        write(profile("p", "equipeDe: [x, y]", who) | bloc("y", body=who))
    repo.edit(PATH, "One.", "Ours.")
    assert actions(repo, "p", theirs=True) == {"p": "updated", "x": "kept", "y": "updated"}


SOURCED = {
    "bloc": lambda body: bloc("y", more="sourceDocId: handbook-4.2", body=body),
    "skill": lambda body: {"y/SKILL.md": skill("y", "metadata:\n  sourceDocId: wiki:42", body)},
}


@pytest.mark.parametrize("files", SOURCED.values(), ids=SOURCED)
@pytest.mark.parametrize("is_new", [True, False])
def test_an_atoms_own_source_is_kept_and_the_fork_pulls_without_conflict(repo, files, is_new):
    repo.write({} if is_new else files("First.")).commit().git("branch", "team")
    for body in ("Second.", "Third."):
        repo.git("switch", "-q", "team")
        repo.write(files(body)).commit().git("switch", "-q", "main")
        repo.workspace.promote("y", "team")
        assert {path: repo.read(path) for path in files(body)} == files(body)
        repo.commit()
    repo.git("switch", "-q", "team")
    repo.git("merge", "--no-edit", "main")


def test_our_own_source_outlasts_a_promotion(forked):
    on_team(forked, paragraphs(last="Never three.", more="version: 1.0.0"))
    forked.edit(PATH, "label:", "sourceDocId: handbook\nlabel:")
    actions(forked, "x")
    shown = forked.workspace.show("x")
    assert (shown.source_doc_id, "Never" in shown.markdown) == ("handbook", True)
