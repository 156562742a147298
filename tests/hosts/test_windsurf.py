import pytest

from tests.support import document

PATH = ".windsurf/rules/style.md"


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("alwaysApply: true", "trigger: always_on\n"),
        ("globs: *.py,*.pyi", "trigger: glob\nglobs: *.py,*.pyi\n"),
        ("description: Python style.", "trigger: model_decision\ndescription: Python style.\n"),
    ],
)
def test_a_rule_keeps_its_reach_there_and_back(repo, source, header):
    repo.write({".cursor/rules/style.mdc": document(source, "Indent.")})
    there = repo.workspace.show_as("style", "windsurf")
    assert (there.files[0].path, there.text) == (PATH, f"---\n{header}---\n\nIndent.\n")
    repo.write({".cursor/rules/style.mdc": None, PATH: there.text})
    assert source in repo.workspace.show_as("style", "cursor").text
    assert repo.problems() == []


def test_a_rule_with_no_header_is_versioned(repo):
    assert repo.write({PATH: "Never push.\n"}).release() == {"style": "1.0.0"}
    assert repo.write({PATH: "Push.\n"}).release() == {"style": "2.0.0"}


def test_an_unknown_trigger_and_a_long_body_are_named(repo):
    repo.write({PATH: document("trigger: always", "Indent. " * 1501)})
    assert repo.problems() == [("host-limit", PATH, 1), ("invalid-value", PATH, 2)]


def test_one_in_a_plugins_folder_stays_a_side_file(repo):
    manifest = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
    repo.write({**manifest, f"kit/{PATH}": "Indent.\n"})
    assert [atom.id for atom in repo.workspace.list()] == ["plugin.kit"]
