import pytest

from cortex import Refusal
from cortex.documents.records import read_record, write_record
from tests.support import Repo, agent, bloc, document, profile, skill
from tests.workspace.test_screening import TOKEN, noise

RECORD = "catalogue/releases/reviewer/1.0.0.json"


def new(repo, ref="HEAD", **options):
    return [
        (p.code, p.path, p.line) for p in repo.workspace.validate(since=ref, **options).problems
    ]


def test_old_problems_pass_when_their_lines_shift(repo):
    repo.write({".claude/agents/a.md": agent("a", "tools: Read\ntools: Grep")})
    repo.write(profile("p", "equipeDe: [ghost]")).commit()
    repo.edit(".claude/agents/a.md", "name:", "color: red\nname:")
    repo.edit("catalogue/profiles/p.md", "label:", "tags: [x]\nlabel:")
    result = repo.workspace.validate(since="HEAD")
    assert (result.problems, result.known) == ((), 2)
    assert "no problems, besides 2 that HEAD had" in repo.run("validate", "--since", "HEAD").stdout


@pytest.mark.parametrize(
    "content",
    [
        agent("a", "skills: [ghost]"),
        document("description: Has no name.\nskills: [ghost]"),
        "---\nname: a\ndescription: Never closed.\ncolor: red\n",
    ],
)
def test_old_problems_pass_when_their_file_is_moved_and_edited(repo, content):
    repo.write({".claude/agents/a.md": content}).commit()
    repo.write({".claude/agents/a.md": None, ".claude/agents/team/b.md": content + "More.\n"})
    assert repo.problems() and new(repo) == []


def test_a_problem_like_an_old_one_is_new(repo):
    repo.write({"skills/a/SKILL.md": skill("a", body="See [one](gone.md).")})
    repo.write(profile("p", "equipeDe: [ghost-1]")).commit()
    repo.edit("skills/a/SKILL.md", "See", "First [two](gone.md).\nSee")
    repo.edit("catalogue/profiles/p.md", "ghost-1", "ghost-2")
    repo.write({"skills/b/SKILL.md": skill("b", body="See [one](gone.md).")})
    assert new(repo) == [
        ("broken-reference", "catalogue/profiles/p.md", 7),
        ("dead-link", "skills/a/SKILL.md", 6),
        ("dead-link", "skills/b/SKILL.md", 6),
    ]


def test_an_old_secret_does_not_excuse_another(repo):
    repo.write({"agents/a.md": agent("a", body=f"Use {TOKEN}")}).commit()
    assert new(repo.edit("agents/a.md", "Use", "Always use")) == []
    repo.edit("agents/a.md", TOKEN, "ghp_" + noise(37))
    assert new(repo) == [("secret", "agents/a.md", 6)]


def test_a_branch_is_not_blamed_for_what_main_has_since_mended(repo):
    repo.write(profile("p", "equipeDe: [b]")).commit().git("branch", "topic")
    repo.write(bloc("b")).release()
    repo.git("switch", "-q", "topic")
    assert new(repo, "main") == []


def test_mending_the_settings_does_not_make_old_problems_new(repo):
    repo.write({"cortex.yml": "format: [", **profile("p", "equipeDe: [ghost]")}).commit()
    assert new(repo.write({"cortex.yml": "format: 1\n"})) == []


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_final_record_cannot_be_changed_even_with_a_new_checksum(repo, is_committed):
    repo.write({"agents/reviewer.md": agent()}).release()
    repo.git("switch", "-qc", "topic")
    record = read_record(repo.read(RECORD).encode()) | {"time": "2020-01-01T00:00:00Z"}
    repo.write({RECORD: write_record(record)})
    repo.write({"cortex.yml": "format: 1\nsilence:\n  record-altered: ['*']\n"})
    repo.commit() if is_committed else repo.git("add", "-A")
    assert repo.problems() == []
    assert new(repo) == new(repo, "main", staged=True) == [("record-altered", RECORD, 1)]


def test_a_final_record_cannot_be_deleted_even_on_main(repo):
    repo.write({"agents/reviewer.md": agent()}).release()
    repo.write({RECORD: None})
    assert new(repo) == new(repo.commit(), "HEAD~1") == [("record-missing", RECORD, 1)]


def test_a_damaged_record_may_be_restored_and_line_ends_are_no_change(repo):
    repo.write({"agents/reviewer.md": agent()}).release()
    good = repo.read(RECORD)
    assert new(repo.write({RECORD: good.replace("\n", "\r\n")})) == []
    repo.write({RECORD: good[:-9]}).commit()
    assert new(repo.write({RECORD: good})) == []


def test_a_record_that_only_the_branch_has_may_be_replaced(repo):
    repo.write({"agents/reviewer.md": agent(more="tools: Read")}).release()
    repo.git("switch", "-qc", "topic")
    repo.edit("agents/reviewer.md", "Reviews", "Audits").release()
    repo.edit("agents/reviewer.md", "tools: Read", "tools: Read, Bash").workspace.bump()
    assert new(repo) == new(repo, "main") == []


@pytest.mark.parametrize(("ref", "more"), [("main", []), ("origin/main", ["--no-single-branch"])])
def test_a_shallow_clone_is_told_the_fetch_command_that_mends_it(repo, tmp_path, ref, more):
    repo.commit().git("switch", "-qc", "topic")
    repo.write({"agents/reviewer.md": agent()}).commit()
    repo.git("clone", "-q", "--depth=1", *more, repo.root.as_uri(), str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone", repo.clock)
    with pytest.raises(Refusal, match="shallow") as refused:
        new(clone, ref)
    clone.git(*refused.value.hint.removeprefix("Run: git ").split())
    assert new(clone, ref) == []


def rule(event, deny):
    header = "id: limit\ntype: governance\nlabel: Limit\naxis: SAFETY_BASELINE\n"
    header += f"rule:\n  event: {event}\n  deny: {deny}\n  message: Ask first."
    return {"catalogue/governance/limit.md": document(header)}


def test_a_change_can_neither_drop_nor_silence_the_rule_that_judges_it(repo):
    limit = rule("catalogue.atom", 'atom.id == "rogue"')
    repo.write(limit).commit().write(dict.fromkeys(limit) | {"agents/rogue.md": agent("rogue")})
    repo.write({"cortex.yml": "format: 1\nsilence:\n  governance-violation: ['*']\n"})
    assert repo.problems() == []
    assert new(repo) == [("governance-violation", "agents/rogue.md", 1)]


def test_a_rule_that_main_has_gained_judges_the_branchs_changes_alone(repo):
    repo.write({f"agents/{name}.md": agent(name, "tools: Read, Grep") for name in "ab"}).commit()
    repo.git("branch", "topic")
    repo.write(rule("catalogue.change", 'change.level == "major"'))
    repo.edit("agents/b.md", ", Grep", "").commit().git("switch", "-q", "topic")
    assert new(repo, "main") == []
    repo.edit("agents/a.md", "Grep", "Grep, Bash")
    assert new(repo, "main") == [("governance-violation", "agents/a.md", 1)]


def test_an_event_is_final_while_its_project_is_there(repo):
    event, other = "projects/web/events/m/t/1.json", "projects/web/events/m/t/2.json"
    repo.write(dict.fromkeys((event, other), write_record({}))).commit()
    assert ("record-missing", event, 1) in new(repo.write({event: None}))
    assert new(repo.write({other: None})) == []


def test_an_unknown_ref_is_refused(repo):
    with pytest.raises(Refusal, match="mian"):
        new(repo.commit(), "mian")
