import pytest

from tests.support import agent, document, skill

PATH = ".claude/agents/a.md"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("faulty", "mended"),
    [
        ("description: Use when: it's é", 'description: "Use when: it\'s é"'),
        (
            "description: Use: it\n# Why.\ncolor:   red",
            'description: "Use: it"\n# Why.\ncolor:   red',
        ),
        (
            "description: Use when: a\n  and b\n\ncolor: red",
            'description: "Use when: a and b"\n\ncolor: red',
        ),
        (
            'description: Helps.\n\nuser: "Go"\ncolor: red',
            'description: "Helps.\\n\\nuser: \\"Go\\""\ncolor: red',
        ),
        ("description: [draft]", 'description: "[draft]"'),
        ("description: x\ntools: *  # All.", 'description: x\ntools: "*"  # All.'),
        ("description: x\ncolor:red", "description: x\ncolor: red"),
        ("description: no # Why.", 'description: "no" # Why.'),
        ("description: x\nmetadata:\n  tier: 1.10", 'description: x\nmetadata:\n  tier: "1.10"'),
    ],
)
def test_a_repair_changes_only_its_lines_and_never_the_hash(repo, faulty, mended, ending):
    before, after = (
        "\ufeff" + document(f"name:   'a'  # Kept.\n{header}", "Body.  ").replace("\n", ending)
        for header in (faulty, mended)
    )
    hashes = repo.write({PATH: before}).workspace.hash()
    result = repo.workspace.validate(fix=True)
    assert repo.read(PATH) == after
    assert (len(result.fixed), result.problems, repo.workspace.hash()) == (1, (), hashes)
    assert repo.workspace.validate(fix=True).plan == ()


def test_blank_lines_before_the_header_and_a_marked_encoding_are_repaired(repo):
    repo.write({PATH: ("\n\n" + agent("a")).encode("utf-16")})
    fixed = repo.workspace.validate(fix=True).fixed
    assert {finding.code for finding in fixed} == {"header-not-first", "not-utf8"}
    assert repo.read(PATH) == agent("a")


def test_cursors_bare_globs_stay_bare(repo):
    repo.write({"a.mdc": document("description: Use: it\nglobs: *.sql, *.ddl")})
    repo.workspace.validate(fix=True)
    assert repo.read("a.mdc") == document('description: "Use: it"\nglobs: *.sql, *.ddl')


@pytest.mark.parametrize(
    "content",
    [
        agent("a", "allowedTools: [Read]"),
        agent("a", "maxTurns: 010"),
        agent("a", body="zero\u200bwidth"),
        agent("a", body="café").encode("cp1252"),
        document("name: a\ndescription: Closes issue #12"),
        document('name: a\ndescription: "open'),
    ],
)
def test_what_takes_a_guess_is_reported_and_left(repo, content):
    files = repo.write({PATH: content}).files()
    result = repo.workspace.validate(fix=True)
    assert result.problems and not result.fixed and repo.files() == files


def test_only_the_named_paths_are_repaired_and_a_dry_run_writes_nothing(repo):
    repo.write({f"skills/{name}/SKILL.md": skill(name, "license: a: b") for name in "ab"})
    files = repo.files()
    assert "Would write skills/a/SKILL.md" in repo.run("validate", "--fix", "--dry-run").stdout
    assert repo.files() == files
    done = repo.run("validate", "--fix", "--strict", "skills/a")
    assert done.stdout.startswith("Fixed loose-yaml at skills/a/SKILL.md:4\n")
    assert repo.problems() == [("loose-yaml", "skills/b/SKILL.md", 4)]
