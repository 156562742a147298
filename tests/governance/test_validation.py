import pytest

from cortex import Refusal, detect_change_type
from cortex.context.governance import rule_views
from cortex.workspace.door_access import DoorAccess
from tests.governance.rules import FORCE, PATH, pack, project, rule
from tests.support import agent, bloc

NO_SHELL = rule("no-shell", 'atom.tools != null && "Bash" in atom.tools', "catalogue.atom")
NO_GAIN = rule(
    "no-gain", 'change.reasons.exists(r, r.rule == "privilege-gained")', "catalogue.change"
)


def examples(verdict, example):
    return rule(more=f"  examples:\n    {verdict}:\n      - {example}")


def bash(command):
    return f"tool: {{name: Bash, input: {{command: {command}}}}}"


def since_head(repo):
    return [(f.code, f.path) for f in repo.workspace.validate(since="HEAD").problems]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (examples("allowed", bash("ls")), []),
        (examples("denied", bash("git push --force")), []),
        (examples("denied", bash("ls")), [("rule-example-failed", PATH, 13)]),
        (examples("allowed", bash("git push --force")), [("rule-example-failed", PATH, 13)]),
        (examples("denied", "tool: {name: Bash, input: {}}"), [("rule-example-failed", PATH, 13)]),
        (examples("allowed", "name: Bash"), [("rule-example-failed", PATH, 13)]),
        (rule(deny="tool.name ==", more="status: draft"), [("invalid-rule", PATH, 8)]),
        (rule(deny="1 + 1"), [("invalid-rule", PATH, 8)]),
        (rule(event="tool.use"), [("invalid-value", PATH, 7)]),
        (rule(folder="atoms"), [("misplaced-rule", "catalogue/atoms/no-force.md", 8)]),
        ({PATH[:-2] + "yml": "id: a"}, [("misplaced-rule", PATH[:-2] + "yml", 1)]),
        ({PATH: rule()[PATH].replace("axis: SAFETY_BASELINE", "")}, [("missing-axis", PATH, 1)]),
        (project("shop", "absent"), [("broken-reference", "projects/shop/project.md", 1)]),
        (
            rule()
            | project("shop", "team")
            | {"docs/team.md": pack("team", "no-force")["catalogue/governance/team.md"]},
            [("misplaced-rule", "docs/team.md", 1)],
        ),
    ],
)
def test_validate_checks_a_rule_before_it_is_needed(repo, files, expected):
    assert repo.write(files).problems() == expected


def test_validate_judges_each_atom_as_show_gives_it(repo):
    repo.write(NO_SHELL | bloc("plain") | {"agents/a.md": agent(more="tools: Read, Bash")})
    (finding,) = repo.workspace.validate().problems
    assert (finding.code, finding.path) == ("governance-violation", "agents/a.md")
    assert "no-shell" in finding.message


@pytest.mark.parametrize("judge", [NO_SHELL, NO_GAIN])
def test_a_change_cannot_drop_the_rule_that_judges_it(repo, judge):
    old = {"agents/old.md": agent("old", "tools: Bash"), "agents/a.md": agent(more="tools: Read")}
    assert since_head(repo.write(judge | old).commit()) == []
    repo.write(dict.fromkeys(judge)).edit("agents/a.md", "tools: Read", "tools: Bash")
    assert since_head(repo) == [("governance-violation", "agents/a.md")]


def test_a_bump_that_a_rule_denies_writes_nothing(repo):
    repo.write(NO_GAIN | {"agents/a.md": agent(more="tools: Read")}).release()
    files = repo.write(dict.fromkeys(NO_GAIN)).edit("agents/a.md", "tools: Read", "").files()
    with pytest.raises(Refusal, match='"no-gain" denies reviewer'):
        repo.workspace.bump()
    assert repo.files() == files


def test_a_rule_that_gives_no_answer_lets_its_own_repair_through(repo):
    repo.write(rule(deny="change.levl == 'patch'", event="catalogue.change")).commit()
    assert since_head(repo.edit(PATH, "levl", "level")) == []
    assert len(since_head(repo.write(bloc("new")))) == 1


@pytest.mark.parametrize(
    ("new", "level", "is_cited"),
    [
        (rule(deny=f"false && {FORCE}")[PATH], "major", True),
        (rule(event="memory.store")[PATH], "major", True),
        (rule(more="status: deprecated")[PATH], "major", True),
        (rule()[PATH].split("rule:")[0] + "---\n\nDo the work.\n", "major", True),
        (None, "major", True),
        (examples("allowed", bash("ls"))[PATH], "patch", False),
    ],
)
def test_changing_or_dropping_a_rule_is_major(new, level, is_cited):
    result = detect_change_type(rule()[PATH], new, PATH)
    assert result.level == level
    assert ("rule-changed" in [reason.rule for reason in result.reasons]) == is_cited


def test_taking_a_rule_out_of_a_pack_is_a_rule_change(repo):
    repo.write(rule() | rule("b") | pack("team", "b", "no-force")).release()
    (change,) = repo.write(pack("team", "b")).workspace.diff().changes
    assert "rule-changed" in [reason.rule for reason in change.reasons]


def test_a_states_rules_include_those_that_are_not_in_force(repo):
    state = DoorAccess(repo.write(rule(more="status: draft") | NO_SHELL).workspace).state()
    assert [v.enforcement for v in rule_views(state)] == ["not in force (draft)", "validate"]
