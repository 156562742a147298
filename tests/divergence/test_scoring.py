import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortex import Refusal
from cortex.divergence.open_sides import side_of
from cortex.divergence.score import diverge
from cortex.storage.tree import MemoryTree
from cortex.versions.state import State
from tests.support import PROJECT, Repo, agent, bloc, document, profile, skill

BODIES = ["Run the tests.", "Run the tests!", "Run the tests. Then rest.", "Never run the tests."]


def note(name, kind, text):
    return {f"projects/default/notes/{name}.md": document(f"kind: {kind}", text)}


def rule(name, body):
    header = f"id: {name}\ntype: governance\nlabel: {name}"
    return {f"catalogue/governance/{name}.md": document(header, body)}


@st.composite
def catalogues(draw):
    def some(make):
        chosen = draw(st.dictionaries(st.sampled_from("abc"), st.sampled_from(BODIES)))
        return {path: text for pair in chosen.items() for path, text in make(*pair).items()}

    equipped = st.sampled_from(["[]", "[a]", "[a, b]", "[{bloc: a, weight: support}]"])
    named = st.sampled_from(["one", "two", "three"])
    return {
        **some(lambda name, body: bloc(name, body=body)),
        **some(lambda name, body: profile(f"p-{name}", f"equipeDe: {draw(equipped)}", body)),
        **some(lambda name, body: {f"agents/{name}.md": agent(draw(named), body=body)}),
        **some(lambda name, body: rule(f"r-{name}", body)),
        **some(lambda name, body: note(name, "MemoryPattern", body)),
    }


def side(files):
    return side_of("side", State(MemoryTree({p: t.encode() for p, t in files.items()})), None)


@settings(max_examples=60)
@given(catalogues(), catalogues())
def test_a_score_is_zero_for_equals_symmetric_and_bounded(first, second):
    assert diverge(side(first), side(first)).score == 0
    there, back = diverge(side(first), side(second)), diverge(side(second), side(first))
    assert 0 <= there.score == back.score <= 100
    for name, axis in there.axes.items():
        other = back.axes[name]
        assert (axis.score, axis.added, axis.modified) == (
            other.score,
            other.removed,
            other.modified,
        )


def test_sides_with_nothing_in_common_score_100():
    files = bloc("a") | profile("p") | rule("r", "Be kind.") | note("n", "MemoryBlocage", "Locked.")
    assert diverge(side(files), side({})).score == 100


@pytest.fixture
def forked(repo):
    """The manual's worked example."""
    repo.write(bloc("tests", body="Run the tests.") | bloc("deploy", "methode", body="Ship it."))
    repo.write(
        bloc("style", body="Keep lines shrot.") | profile("dev", "tools: Read\nequipeDe: [tests]")
    )
    repo.write(rule("no-secrets", "Keep secrets out.")).release()
    repo.git("switch", "-qc", "team")
    repo.write(bloc("deploy", "methode", body="Ship it. Then watch the graphs."))
    repo.write(bloc("style", body="Keep lines short.") | bloc("sql", more="category: data"))
    repo.write(profile("dev", "tools: Read, Bash\nequipeDe: [tests, sql]"))
    repo.write(
        note("slow-ci", "MemoryPattern", "CI is slow on Mondays.") | note("x", "memory", "Hi.")
    )
    return repo.commit()


def test_the_manuals_worked_example(forked):
    report = forked.json("diverge", "main")
    page = (PROJECT / "site/docs/divergence.md").read_text(encoding="utf-8")
    stated = dict(re.findall(r"^\| `(\w+)` \|.*\| ([\d.]+) \|$", page, re.MULTILINE))
    assert {name: axis["score"] for name, axis in report["axes"].items()} == {
        name: float(score) for name, score in stated.items()
    }
    assert (report["score"], "= **58.75**" in page) == (58.75, True)
    axes = report["axes"]
    assert (axes["catalogue"]["added"], axes["catalogue"]["modified"]) == (
        ["sql"],
        ["deploy", "style"],
    )
    assert axes["catalogue"]["emergingCategories"] == ["data"]
    assert axes["governance"]["sopsModified"] == ["deploy"]
    assert [each["id"] for each in axes["learning"]["learned"]["b"]] == ["slow-ci"]
    assert forked.run("diverge", "main").stdout.splitlines()[2].startswith("dev ")
    assert (
        "- `dev`: changed on B, major"
        in forked.run("diverge", "main", "--format", "markdown").stdout
    )
    forked.run("diverge", "main", "--fail-above", "58", status=1)
    forked.run("diverge", "main", "--fail-above", "58.75")


def test_the_costlier_direction_counts():
    short, long = "## A\n\nBuild it.", "## A\n\nBuild it.\n\n## B\n\nNever delete the old image."
    assert (
        diverge(side(bloc("x", body=short)), side(bloc("x", body=long))).axes["catalogue"].score
        == 100
    )


def test_every_kind_of_side_gives_one_answer_and_no_ref_changes(forked, tmp_path):
    forked.git("switch", "-q", "main")
    forked.workspace.snapshots.create("base")
    forked.workspace.snapshots.export(tmp_path / "base.json", "base")
    forked.git("clone", "-q", ".", str(tmp_path / "clone"))
    forked.git("switch", "-q", "team")
    before = forked.git("for-each-ref"), forked.files()
    sides = ["base", forked.git("rev-parse", "main"), "../base.json", "../clone", "../clone#main"]
    for name in (*sides, f"{forked.root.as_uri()}#main"):
        report = forked.workspace.diverge(name)
        assert (report.score, report.ancestor) == (58.75, sides[1]), name
    assert (forked.git("for-each-ref"), forked.files()) == before
    with pytest.raises(Refusal, match="no branch, tag"):
        forked.workspace.diverge("nowhere")


def test_an_ancestor_in_another_repository_tells_who_changed_what(forked, tmp_path):
    forked.release()
    forked.git(
        "clone", "-q", "--no-local", "--single-branch", "-b", "main", ".", str(tmp_path / "b")
    )
    other = Repo(tmp_path / "b", forked.clock)
    other.write(
        bloc("deploy", "methode", body="Ship it. Then go home.") | rule("no-secrets", "Hush.")
    )
    other.write({"catalogue/blocs/style.md": None}).release()
    report = other.workspace.diverge(forked.root.as_uri())
    assert {each.id: each.changed_by for each in report.differences} == {
        **dict.fromkeys(["dev", "sql", "slow-ci"], "a"),
        **dict.fromkeys(["deploy", "style"], "both"),
        "no-secrets": "b",
    }
    assert report.changed_on_both == ("deploy", "style")
    assert [(clash.id, clash.version) for clash in report.version_clashes] == [("deploy", "1.1.0")]


def test_the_other_side_needs_neither_cortex_nor_git(repo, tmp_path):
    repo.write({"agents/x.md": agent(), "deploy/SKILL.md": skill()}).release()
    plain = Repo(tmp_path / "plain", repo.clock)
    plain.write({"agents/x.md": agent("critic"), "deploy/SKILL.md": "---\nname: deploy\n"})
    report = repo.workspace.diverge("../plain")
    assert [(each.id, each.level) for each in report.differences] == [("reviewer", "major")]
    assert (report.ancestor, [each.code for each in report.problems]) == (None, ["unclosed-header"])
    assert len(plain.files()) == 2
