import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex.powers.power import Effect, Kind, Power, covers, diff
from tests.support import agent, document

TOOLS = ["*", "Bash", "Bash(git *)", "Bash(git log:*)", "Read", "mcp__db", "mcp__db__query"]
POWERS = st.builds(
    Power, st.just(Kind.TOOL), st.sampled_from(TOOLS), st.sampled_from(Effect), st.just("tools")
)
GUARD = "hooks:\n  PreToolUse:\n    - hooks: [{type: command, command: ./guard.sh}]"


@given(POWERS, POWERS, POWERS)
def test_covering_is_an_order(a, b, c):
    assert covers(a, a)
    assert covers(a, c) or not (covers(a, b) and covers(b, c))


@given(st.lists(POWERS), st.lists(POWERS))
def test_undoing_a_gain_is_a_narrowing(old, new):
    assert set(diff(old, new).gained) == set(diff(new, old).narrowed)
    assert diff(old, old[::-1]) == ((), ())


@pytest.mark.parametrize(
    ("old", "new", "is_gain"),
    [
        ("tools: Bash(git *)", "tools: Bash(git *), Bash(git log:*)", False),
        ("tools: Bash(git log:*)", "tools: Bash(git *)", True),
        ("tools: Task", "tools: Agent", False),
        ("disallowedTools: Bash", "disallowedTools: Bash(rm *)", True),
        ("maxTurns: 5", "maxTurns: 3", False),
        ("maxTurns: 5", "maxTurns: 9", True),
        ("", GUARD.replace("PreToolUse", "Stop"), True),
        (GUARD.replace("PreToolUse", "Stop"), "", False),
    ],
)
def test_the_gate_compares_what_is_allowed(repo, old, new, is_gain):
    repo.write({"agents/r.md": agent(more=old)}).release()
    repo.write({"agents/r.md": agent(more=new)}).run("diff", "--fail-on=privilege", status=is_gain)


@pytest.mark.parametrize(
    ("limit", "is_limit"),
    [
        (GUARD, True),
        ("maxTurns: 5", True),
        ("isolation: worktree", True),
        ("permissionMode: plan", True),
        ("disallowedTools: Bash", True),
        ("permissionMode: acceptEdits", False),
        ("color: red", False),
    ],
)
def test_the_gate_and_an_install_agree_on_what_is_a_limit(repo, limit, is_limit):
    repo.write({"agents/r.md": agent(more=limit)}).release()
    losses = repo.workspace.show_as("reviewer", "copilot").losses
    assert any(loss.restriction for loss in losses) == is_limit
    repo.write({"agents/r.md": agent()}).run("diff", "--fail-on=privilege", status=is_limit)


def test_a_copilot_agent_that_may_start_another_has_gained(repo):
    path, header = ".github/agents/r.agent.md", "description: Reviews.\nagents: [{}]"
    repo.write({path: document(header.format("a"))}).release()
    (change,) = repo.write({path: document(header.format("a, b"))}).workspace.diff().changes
    assert [(r.rule, r.message) for r in change.reasons] == [
        ("privilege-gained", "may now start b")
    ]


@pytest.mark.parametrize(
    ("old", "new", "reasons"),
    [
        ("permissionMode: delegate", "permissionMode: yolo", ["delegate → yolo"]),
        ("permissionMode: yolo", "permissionMode: auto", ["yolo → auto"]),
        ("maxTurns: 5", "maxTurns: 9", ["loosened the limit of 5 turns to the limit of 9 turns"]),
        ("maxTurns: 5", "", ["lifted the limit of 5 turns"]),
        (
            GUARD,
            GUARD.replace("guard", "other"),
            ['changed the PreToolUse hook "./guard.sh" to "./other.sh"'],
        ),
        ("hooks: {PreToolUse: []}", "", []),
        ("hooks: {PreToolUse: [{matcher: Bash, hooks: []}]}", "", []),
    ],
)
def test_a_gain_is_said_once_and_as_it_happened(repo, old, new, reasons):
    repo.write({"agents/r.md": agent(more=old)}).release()
    repo.write({"agents/r.md": agent(more=new)})
    said = [each for change in repo.workspace.diff().changes for each in change.reasons]
    assert [each.message for each in said if each.rule == "privilege-gained"] == reasons
