from hypothesis import given
from hypothesis import strategies as st

from cortex.documents.schemas import schema

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["command", "file_path", "other"]), inner)
    ),
    max_leaves=5,
)


def test_the_pack_holds_every_rule_and_covers_every_axis(bare_repo):
    workspace = bare_repo.workspace
    workspace.init(starter=True)
    rules = workspace.governance.list()
    assert {rule.axis for rule in rules} == set(schema("governance")["properties"]["axis"]["enum"])
    assert {rule.id for rule in rules} == set(workspace.show("baseline-governance").composes)
    assert {bool(rule.enforced_by) for rule in rules} == {True, False}
    assert [problem for problem in bare_repo.problems() if "governance" in problem[1]] == []


def test_the_rules_give_an_answer_for_any_tools_input(bare_repo):
    workspace = bare_repo.workspace
    workspace.init(starter=True)

    @given(st.sampled_from(["Bash", "Edit", "Write", "mcp__db__query"]), JSON)
    def judge(name, value):
        assert workspace.governance.check({"tool": {"name": name, "input": value}}).rules

    judge()
