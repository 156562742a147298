import random
import textwrap

import pytest

from tests.support import Repo, agent, bloc, document, profile, skill

FLAKY = """When a test fails only some of the time, run it fifty times in a row to measure how
often. Look for shared state between tests, for sleeps that stand in for waiting, and for
dependence on the clock. Fix the cause instead of adding a retry, and then run it fifty times
again."""
FLAKY_REWORDED = """A test that passes on some runs and fails on others should be repeated many
times so that you know its failure rate. The usual culprits are state leaking from one test to
another, fixed delays, and reliance on the current time. Do not paper over it with retries: remove
the root cause, and repeat the test to confirm."""
SOUP = """Soften two onions in butter, add the diced pumpkin and enough stock to cover it, and
simmer for twenty minutes. Blend until smooth, season with nutmeg, and serve with toasted
seeds."""


def prose(seed, lines=30):
    chance = random.Random(seed)
    words = (FLAKY + SOUP).split()
    return "\n".join(" ".join(chance.choices(words, k=10)) for _ in range(lines))


@pytest.fixture
def other(tmp_path, repo):
    return Repo(tmp_path / "other", repo.clock)


def found(repo, side="../other", **options):
    signals = repo.workspace.pollinate(side, **{"meaning": False, **options}).signals
    return [(each.a.id, each.b.id, each.recommendation) for each in signals]


def test_a_copy_is_found_under_another_name_layout_and_dialect(repo, other):
    repo.write(
        {"agents/x.md": agent("ours", body=prose(1)), "agents/y.md": agent("y", body=prose(2))}
    )
    other.write({"theirs.mdc": document("globs: *", textwrap.fill(prose(1).upper(), 40))})
    other.write({"edited/SKILL.md": skill("edited", body=f"{prose(2, 24)}\n{prose(3, 6)}")})
    assert found(repo) == [("theirs", "ours", "promote_to_souche"), ("edited", "y", "investigate")]
    first = repo.json("pollinate", "../other", "--copies-only")["signals"][0]
    assert (first["a"], first["confidence"]) == ({"id": "theirs", "path": "theirs.mdc"}, 1)


@pytest.mark.parametrize("meaning", [False, True])
def test_boilerplate_or_a_name_alone_is_no_similarity(repo, other, meaning):
    for side, own in (
        (repo, [FLAKY, "Alpha beta.", "Gamma."]),
        (other, [SOUP, "Delta.", "Omega psi."]),
    ):
        side.write(
            {
                f"agents/{n}.md": agent(
                    f"a{n}", body=f"{prose(0, 10)}\n\n{text} {prose(text, 1) * (n > 0)}"
                )
                for n, text in enumerate(own)
            }
        )
    assert [pair for pair in found(repo, meaning=meaning) if pair[:2] == ("a0", "a0")] == []


def test_a_copy_is_still_found_among_boilerplate(repo, other):
    repo.write(
        {f"agents/{n}.md": agent(f"a{n}", body=f"{prose(0)}\n{prose(n, 6)}") for n in (1, 2, 3)}
    )
    other.write({"agents/c.md": agent("c", body=f"{prose(0)}\n{prose(2, 6)}")})
    assert found(repo) == [("c", "a2", "promote_to_souche")]


def test_a_weak_signal_is_shown_only_on_request(repo, other):
    repo.write({"agents/a.md": agent("a", body=prose(1))})
    other.write({"agents/b.md": agent("b", body=f"{prose(1, 14)}\n{prose(2, 16)}")})
    assert (found(repo), found(repo, all=True)) == ([], [("b", "a", "ignore")])


def test_a_rewording_is_found_by_its_meaning(repo, other):
    repo.write({"agents/x.md": agent("flaky", body=FLAKY)})
    other.write(
        {
            "a/SKILL.md": skill("unstable", body=FLAKY_REWORDED),
            "b/SKILL.md": skill("flaky", body=SOUP),
        }
    )
    assert found(repo) == []
    assert found(repo, meaning=True) == [("unstable", "flaky", "investigate")]


def test_what_both_inherited_is_no_signal(repo):
    repo.write(bloc("old", body=prose(1))).release()
    repo.git("switch", "-qc", "team")
    repo.write(bloc("old", body=f"{prose(1)} More.") | bloc("theirs", body=prose(2))).commit()
    repo.git("switch", "-q", "main")
    repo.write(bloc("ours", body=prose(2)))
    assert found(repo, "team") == [("theirs", "ours", "promote_to_souche")]


def test_similar_looks_inside_one_catalogue_and_passes_over_lineage(repo):
    repo.write(bloc("a", body=prose(1)) | bloc("b", body=prose(1)) | bloc("c", body=prose(1, 28)))
    repo.write(profile("p", body=prose(2)) | profile("v", "derivedFrom: p", prose(2)))

    def pairs(identifier=None):
        return [(s.a.id, s.b.id) for s in repo.workspace.similar(identifier, meaning=False).signals]

    assert (pairs(), pairs("c")) == ([("a", "b"), ("a", "c"), ("b", "c")], [("c", "a"), ("c", "b")])


def test_without_a_model_it_says_so(repo):
    repo.write(
        {"cortex.yml": "search: {model: none}", **bloc("a", body=FLAKY), **bloc("b", body=FLAKY)}
    )
    done = repo.run("similar")
    assert ("1 signal" in done.stdout, "keywords only" in done.stderr) == (True, True)


def test_numbering_a_list_leaves_it_the_same_copy(repo, other):
    lines = prose(1).split("\n")
    repo.write({"agents/a.md": agent("a", body="\n".join(f"- {line}" for line in lines))})
    numbered = "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
    other.write({"agents/b.md": agent("b", body=numbered)})
    assert repo.workspace.pollinate("../other", meaning=False).signals[0].confidence == 1
