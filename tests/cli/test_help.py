import pytest

from tests.support import bloc


def test_help_groups_every_command_by_job_with_the_review_first(repo):
    text = repo.run("--help").stdout
    assert text.index("Review:") < text.index("  diff  ") < text.index("Set up:")
    assert "Other:" not in text


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("bloc", "building block"),
        ("Souche", "shared"),
        ("family", "famille"),
        ("odm", "work order"),
        ("blocage", "blocker"),
    ],
)
def test_a_term_is_explained_in_english(repo, typed, words):
    assert words in repo.run("explain", typed).stdout


def test_a_french_word_is_shown_with_its_english(repo):
    repo.write(bloc("b", "methode", "famille: web"))
    shown = repo.run("show", "b").stdout
    assert "famille (family)" in shown
    repo.run("memory", "store", "Staging is down.", "--kind", "blocker")
    assert "MemoryBlocage (blocker)" in repo.run("memory", "list").stdout
    assert "blocker" in repo.run("memory", "store", "A.", "--kind", "zzz", status=1).stderr
    assert all("methode (method)" in text for text in (shown, repo.run("list").stdout))
