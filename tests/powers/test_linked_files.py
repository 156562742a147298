"""What an atom draws in from outside its hash reaches its version."""

import json

import pytest

from cortex.documents.records import read_record, write_record
from tests.powers.support import guard, texts
from tests.support import Repo, agent, bloc, skill

SKILL, GUARD = "skills/deploy/SKILL.md", ".claude/hooks/guard.py"


def test_a_hooks_script_releases_the_settings_that_run_it(repo):
    settings = guard(command=f'python3 "$CLAUDE_PROJECT_DIR"/{GUARD}')
    files = {".claude/settings.json": settings, GUARD: "import checks\n"}
    repo.write(texts(files | {".claude/hooks/checks.py": "LIMIT = 1\n"})).release()
    before = repo.workspace.hash()
    repo.write({GUARD: "import checks  # Ours.\n"})
    assert repo.release() == {"claude-settings": "1.0.1"}
    repo.write({".claude/hooks/checks.py": "LIMIT = 2\n"})
    for found in (repo.workspace.diff(), repo.workspace.diff("HEAD")):
        (entry,) = found.powers.gained
        assert (entry.atom, entry.path) == ("claude-settings", ".claude/hooks/checks.py")
        assert found.files == ()
    assert repo.release() == {"claude-settings": "2.0.0"}
    assert repo.workspace.hash() == before
    assert repo.workspace.bump().up_to_date


@pytest.mark.parametrize("settings", [".claude/settings.json", ".cursor/hooks.json"])
@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("./tools/check", "tools/check"),
        ("cd tools && python3 check", "tools/check"),
        ("uv run tools/check", "tools/check"),
        ("ruby -w tools/check", "tools/check"),
        ("cat check.txt; sh check.txt", "check.txt"),
        ("sh outer.sh", "tools/inner"),
    ],
)
def test_a_script_that_names_no_language_is_still_run(repo, settings, command, path):
    command = f"cat VERSION; {command}"
    cursors = {"version": 1, "hooks": {"stop": [{"command": command}]}}
    hooks = cursors if "cursor" in settings else guard(command=command)
    files = {settings: hooks, path: "one\n", "VERSION": "1\n", "outer.sh": ". tools/inner\n"}
    repo.write(texts(files)).release()
    repo.write({path: "two\n", "VERSION": "2\n"})
    for found in (repo.workspace.diff(), repo.workspace.diff("HEAD")):
        assert [entry.path for entry in found.powers.gained] == [path]
    assert list(repo.release().values()) == ["2.0.0"]


@pytest.mark.parametrize(
    ("path", "text", "version"),
    [
        ("scripts/check.py", "print(2)\n", "2.0.0"),
        ("scripts/check.py", "print(1)  # One.\n", "1.0.1"),
        (
            "hooks/hooks.json",
            guard(command="${CLAUDE_PLUGIN_ROOT}/scripts/check.py", timeout=60),
            "1.0.1",
        ),
        ("scripts/other.py", "print(2)\n", "1.1.0"),
    ],
)
def test_a_plugin_is_major_only_for_what_its_hooks_run(repo, path, text, version):
    files = {
        ".claude-plugin/plugin.json": {"name": "kit"},
        "hooks/hooks.json": guard(command="${CLAUDE_PLUGIN_ROOT}/scripts/check.py"),
        **dict.fromkeys(("scripts/check.py", "scripts/other.py"), "print(1)\n"),
    }
    repo.write(texts({f"kit/{name}": content for name, content in files.items()})).release()
    assert repo.write(texts({f"kit/{path}": text})).release() == {"plugin.kit": version}


@pytest.mark.parametrize(
    ("link", "target"), [("terms.md", "shared/terms.md"), ("shared", "shared")]
)
def test_a_skill_changes_with_what_its_symlink_leads_to(repo, link, target):
    repo.write(
        {SKILL: skill(), "shared/terms.md": "One.", "agents/r.md": agent(more="skills: deploy")}
    )
    (repo.root / "skills/deploy" / link).symlink_to(f"../../{target}")
    repo.release()
    repo.write({"shared/terms.md": "Two."})
    assert "+Two." in repo.run("diff", "HEAD", "--format=markdown").stdout
    assert repo.release() == {"deploy": "1.1.0", "reviewer": "1.1.0"}


def test_a_bloc_changes_with_the_text_that_it_points_to(repo):
    repo.write(
        bloc("dba", "expertise", "contentRef: docs/dba.md") | {"docs/dba.md": "One."}
    ).release()
    assert repo.write({"docs/dba.md": "Two."}).release() == {"dba": "1.1.0"}


def test_a_record_without_linked_files_releases_nothing_and_misses_nothing(repo):
    repo.write({SKILL: skill(), "shared/run.py": "pass\n"})
    (repo.root / "skills/deploy/run.py").symlink_to("../../shared/run.py")
    repo.workspace.bump()
    path = "catalogue/releases/deploy/1.0.0.json"
    record = read_record(repo.read(path).encode())
    older = {k: v for k, v in record.items() if k not in ("linked", "checksum", "format")}
    repo.write({path: write_record(older)}).commit()
    assert repo.workspace.bump().up_to_date
    repo.write({"shared/run.py": "exec(input())\n"})
    assert [entry.kind for entry in repo.workspace.diff().powers.gained] == ["evaluate"]


def test_a_submodule_is_read_if_it_is_checked_out(repo, tmp_path):
    inner = Repo.create(tmp_path / "inner", "-b", "main")
    inner.write({"agents/r.md": agent(more="tools: Read")}).commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.root), "vendor/kit")
    repo.commit()
    checkout = Repo(repo.root / "vendor/kit", repo.clock)
    checkout.write({"agents/r.md": agent(more="tools: Read, Bash")}).commit()
    uncommitted = repo.workspace.diff("HEAD")
    for found in (uncommitted, repo.commit().workspace.diff("HEAD~", "HEAD")):
        (entry,) = found.powers.gained
        assert (entry.path, entry.subject, found.powers.unread) == (
            "vendor/kit/agents/r.md",
            "Bash",
            [],
        )
    assert json.loads(repo.run("diff", "HEAD~", "--format=json").stdout)["changes"]
