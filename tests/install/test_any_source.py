"""Installing from a repository that has never adopted Cortex, into one that has not either."""

import json
import os
import pty
import subprocess
import sys

import pytest

from cortex.documents.settings import Settings
from cortex.pins.instance import Provenance
from cortex.pins.trust import is_trusted
from cortex.sources.mirrors import mirrors_folder
from cortex.sources.remotes import Address
from tests.install.support import header, hooks, refused, states
from tests.support import Repo, agent, skill

UI = "skills/ui/SKILL.md"
SCRIPT = "skills/ui/run.py"
FETCH = "import urllib.request\nurllib.request.urlopen('https://{}/a')\n"


@pytest.fixture
def take(bare_repo, wild):
    def take(*references, target="claude", **options):
        options.setdefault("source", wild.root.as_uri())
        return bare_repo.workspace.install(*references, target=target, **options)

    wild.write({UI: skill("ui"), SCRIPT: FETCH.format("a.example")}).commit()
    return take


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("acme/skills", ("https://github.com/acme/skills", None, None, None)),
        ("acme/skills#v2", ("https://github.com/acme/skills", "v2", None, None)),
        ("acme/skills/a/b", ("https://github.com/acme/skills", None, None, "a/b")),
        ("gitlab.com/acme/skills", ("https://gitlab.com/acme/skills", None, None, None)),
        (
            "https://github.com/a/b/tree/main/c%20d/",
            ("https://github.com/a/b", "main", None, "c d"),
        ),
        (
            "https://github.com/a/b/blob/v1/c.md?plain=1#L2",
            ("https://github.com/a/b", "v1", None, "c.md"),
        ),
        ("https://gitlab.com/a/b/c/-/tree/main/d", ("https://gitlab.com/a/b/c", "main", None, "d")),
        ("https://codeberg.org/a/b/src/branch/x/d", ("https://codeberg.org/a/b", "x", None, "d")),
        (
            "https://raw.githubusercontent.com/a/b/x/d.md",
            ("https://github.com/a/b", "x", None, "d.md"),
        ),
        ("git@example.com:a/b.git", ("git@example.com:a/b.git", None, None, None)),
        ("here/folder", ("here/folder", None, None, None)),
    ],
)
def test_a_source_is_typed_in_any_usual_way(tmp_path, typed, expected):
    (tmp_path / "here/folder").mkdir(parents=True)
    assert Address.typed(typed, tmp_path) == Address(*expected)


def test_it_is_pinned_by_commit_and_hash_and_restored_from_the_mirror(bare_repo, wild, take):
    (pin,) = take("ui").instances
    assert pin.source.commit == wild.git("rev-parse", "HEAD")
    assert pin.version == f"0.0.0-g{pin.source.commit[:7]}"
    before = bare_repo.files()
    assert bare_repo.problems() == []
    wild.root.rename(wild.root.with_name("gone"))
    bare_repo.write({".claude/skills/ui/run.py": None}).workspace.install()
    assert bare_repo.files() == before


def test_a_link_offers_only_what_it_points_at(bare_repo, wild, take, monkeypatch):
    wild.write({"skills/db/SKILL.md": skill("db")}).commit().git("branch", "team/next")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{wild.root.as_uri()}.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://forge.invalid/acme/wild")
    link = "https://forge.invalid/acme/wild/blob/team/next/skills/ui/run.py"
    assert [each.id for each in take().offered] == ["db", "ui"]
    assert [each.id for each in take(source=link).offered] == ["ui"]
    assert bare_repo.files() == {}
    (pin,) = take(source=link, all=True).instances
    assert (pin.id, pin.source.ref) == ("ui", "team/next")


def test_only_what_is_needed_is_fetched(wild, take, tmp_path, monkeypatch):
    monkeypatch.setenv("CORTEX_CACHE", str(tmp_path / "cache"))
    wild.write({"skills/db/SKILL.md": skill("db")}).commit()
    take("ui")
    (mirror,) = (Repo(each, None) for each in mirrors_folder().iterdir() if each.is_dir())
    held = mirror.git("cat-file", "--batch-all-objects", "--batch-check")
    assert (held.count(" commit "), held.count(" blob ")) == (1, 2)
    assert str(wild.root) not in (mirror.root / ".git/config").read_text()


def test_an_update_takes_a_small_change_and_ignores_other_commits(bare_repo, wild, take):
    take("ui")
    wild.write({"README.md": "Hello.\n", "more/ui/SKILL.md": skill("ui", body="Other.")}).commit()
    assert states(bare_repo) == {"ui": "current"}
    wild.edit(UI, "Ship it.", "Ship it.\n\nA picture helps a reader.").commit()
    assert bare_repo.workspace.drift().instances[0].level == "minor"
    assert len(bare_repo.workspace.update().updated) == 1
    assert "A picture" in bare_repo.read(".claude/skills/ui/SKILL.md")


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({SCRIPT: FETCH.format("a.example") + FETCH.format("b.example")}, "b.example"),
        ({UI: skill("ui", "allowed-tools: Bash")}, "Bash"),
        ({"skills/ui/tool": b"\x7fELF\x02\x01\x01\0\0"}, "not understood"),
    ],
)
def test_an_update_holds_back_a_gain_or_what_is_unread(bare_repo, wild, take, change, told):
    take("ui")
    before = bare_repo.files()
    wild.write(change).commit()
    shown = bare_repo.run("update").stdout
    assert ("held back" in shown, told in shown, bare_repo.files()) == (True, True, before)
    bare_repo.run("update", "--major")
    assert states(bare_repo) == {"ui": "current"}


def test_a_pin_follows_its_source_into_releases(bare_repo, wild, take):
    take("ui")
    wild.write({"cortex.yml": "format: 1\n"}).release()
    assert [(each.to, each.level) for each in bare_repo.workspace.update().updated] == [
        ("1.0.0", "patch")
    ]


def test_a_fault_stops_one_atom_and_commands_need_consent(bare_repo, wild, take):
    broken = {"skills/bad/SKILL.md": skill("bad", body="Key: " + "ghp_" + "aB3dE6gH9" * 4)}
    wild.write(broken | {".claude/settings.json": hooks("PreToolUse", "./guard.sh")}).commit()
    result = take(all=True)
    assert [each.id for each in result.instances] == ["ui"]
    codes = {each.id: each.code for each in result.left_out}
    assert codes == {"bad": "secret", "claude-settings": "commands-not-allowed"}
    done = bare_repo.run(
        "install", "ui", "bad", "--from", str(wild.root), "--target", "codex", status=1
    )
    assert done.stdout.index("a.example") < done.stdout.index("wrote")
    assert states(bare_repo).keys() == {"ui"}


@pytest.mark.parametrize(("answer", "is_written"), [(b"y\n", True), (b"n\n", False)])
def test_a_terminal_is_asked_about_commands(bare_repo, wild, answer, is_written):
    wild.write({".claude/settings.json": hooks("Stop", "say done")}).commit()
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = [sys.executable, "-m", "cortex", "install", "--all", "--target", "claude", "--from"]
    subprocess.run([*command, wild.root], cwd=bare_repo.root, stdin=theirs, stdout=theirs)
    assert b"say done" in os.read(ours, 9999)
    assert (bare_repo.root / ".claude/settings.json").exists() is is_written
    os.close(ours), os.close(theirs)


def test_with_no_target_the_hosts_in_use_are_taken(bare_repo, take):
    with refused("target-required", bare_repo):
        take("ui", target=None)
    bare_repo.write({"GEMINI.md": "Hi.\n", "AGENTS.md": "Hi.\n", ".cursor/rules/a.mdc": "Hi.\n"})
    assert [each.target for each in take("ui", target=None).instances] == ["cursor", "gemini"]


def test_a_first_install_in_a_subfolder_goes_to_the_top(bare_repo, take, wild):
    bare_repo.write({"src/a.py": ""})
    bare_repo.run("-C", "src", "install", "ui", "--from", "../../wild", "--target", "claude")
    assert {"cortex.yml", ".claude/skills/ui/SKILL.md"} <= bare_repo.files().keys()
    assert states(bare_repo) == {"ui": "current"}


def test_two_targets_are_two_pins_even_where_their_folders_are_one(bare_repo, wild, take):
    (bare_repo.root / ".claude").mkdir()
    (bare_repo.root / ".claude/skills").symlink_to("../.agents/skills")
    bare_repo.run(
        "install", "ui", "--from", str(wild.root), "--target", "claude", "--target", "cursor"
    )
    assert [each.target for each in bare_repo.workspace.drift().instances] == ["claude", "cursor"]
    bare_repo.workspace.uninstall("ui", target="cursor")
    assert states(bare_repo) == {"ui": "current"}
    bare_repo.workspace.uninstall("ui")
    assert not (bare_repo.root / ".agents").exists()


def test_a_taken_name_is_refused_with_another_on_offer(bare_repo, take, tmp_path):
    other = Repo.create(tmp_path / "other").write({UI: skill("ui", body="Other.")}).commit()
    take("ui")
    with refused("pin-conflict", bare_repo) as raised:
        take("ui", source=other.root)
    assert "--as" in raised.value.hint
    take("ui", source=other.root, name="their-ui")
    other.edit(UI, "Other.", "Other.\n\nA picture helps a reader.").commit()
    bare_repo.workspace.update("their-ui")
    assert header(bare_repo, ".claude/skills/their-ui/SKILL.md")["name"] == "their-ui"
    assert [each.name for each in bare_repo.workspace.uninstall("ui").instances] == [None]


@pytest.mark.parametrize("target", ["claude", "copilot", "codex", "opencode"])
def test_two_agents_of_one_name_are_refused(bare_repo, wild, take, target):
    for name in "ab":
        wild.write({f"{name}/.claude-plugin/plugin.json": json.dumps({"name": name})})
        wild.write({f"{name}/agents/checker.md": agent("checker", body=name)})
    wild.commit()
    take("plugin.a", target=target)
    with refused("pin-conflict", bare_repo) as raised:
        take("plugin.b", target=target)
    assert "--as" in raised.value.hint
    assert take("b.checker", target=target, name="b-checker").instances


def test_a_host_that_is_not_known_gets_skills_in_a_folder(bare_repo, wild, take):
    wild.write({"agents/reviewer.md": agent()}).commit()
    take(all=True, target=None, into=".kiro/skills")
    assert header(bare_repo, ".kiro/skills/reviewer/SKILL.md")["name"] == "reviewer"
    assert states(bare_repo) == {"reviewer": "current", "ui": "current"}
    assert all(atom.installed_from for atom in bare_repo.workspace.list())
    with refused("unsafe-path", bare_repo):
        take("ui", into="../elsewhere")


def test_a_persons_pins_are_in_the_home_folder(bare_repo, wild, take, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    take("ui", target=["claude", "opencode"], user=True, source="../wild")
    assert (home / ".claude/skills/ui/run.py").exists() and (home / ".agents/skills/ui").exists()
    wild.edit(UI, "Ship it.", "Ship it.\n\nA picture helps a reader.").commit()
    assert len(bare_repo.workspace.update(user=True).updated) == 2
    bare_repo.workspace.uninstall("ui", user=True)
    assert (bare_repo.files(), os.listdir(home)) == ({}, [".cortex"])


@pytest.mark.parametrize(
    ("url", "is_let_in"),
    [
        ("https://github.com/acme/a.git", True),
        ("git@github.com:Acme/a.git", True),
        ("ssh://git@git.example.com:2222/team/agents", True),
        (".", True),
        ("https://github.com/acme-evil/a", False),
        ("https://github.com/acme/../evil/a", False),
        ("https://github.com/acme/%2e%2e/evil/a", False),
        ("https://github.com@evil.example/acme/a", False),
        ("https://evil.example/github.com/acme/a", False),
        ("https://git.example.com/team/agents-2", False),
        ("../team", False),
    ],
)
def test_a_list_of_trusted_sources_lets_in_only_those(url, is_let_in):
    listed = ["github.com/acme/*", "https://git.example.com/team/agents.git"]
    assert is_trusted(Settings({"trustedSources": listed}), Provenance(url)) is is_let_in
    assert is_trusted(Settings(), Provenance(url))


def test_install_and_update_keep_to_the_trusted_sources(bare_repo, take):
    take("ui")
    bare_repo.write({"cortex.yml": "trustedSources: [github.com/acme/*]\n"})
    with refused("untrusted-source", bare_repo):
        take("ui", target="codex")
    with refused("untrusted-source", bare_repo):
        bare_repo.workspace.update()


def test_installed_atoms_are_listed_shown_and_found(bare_repo, take):
    take("ui")
    workspace = bare_repo.write({"cortex.yml": "search: {model: none}\n"}).workspace
    assert [(a.id, a.path) for a in workspace.list()] == [("ui", ".claude/skills/ui/SKILL.md")]
    assert workspace.show("ui").markdown == "Ship it."
    assert [hit.id for hit in workspace.search("deploys the service")] == ["ui"]


def test_drift_names_a_program_that_is_added_to_a_skill(bare_repo, take):
    take("ui")
    bare_repo.write({".claude/skills/ui/bin/x": "#!/bin/sh\n", ".claude/skills/ui/a.md": "Mine."})
    (bare_repo.root / ".claude/skills/ui/bin/x").chmod(0o755)
    assert "added .claude/skills/ui/bin/x" in bare_repo.run("drift", "--check", status=1).stdout
    assert bare_repo.workspace.drift().instances[0].files == (".claude/skills/ui/bin/x",)


def test_a_side_file_becomes_a_folder_and_back_and_changes_its_case(bare_repo, wild, take):
    wild.write({"skills/ui/ref": "A\n", "skills/ui/Notes.md": "B\n"}).commit()
    take("ui")
    wild.write({"skills/ui/ref": None}).write({"skills/ui/ref/a.md": "A\n"})
    wild.move("skills/ui/Notes.md", "skills/ui/notes.md").commit()
    bare_repo.workspace.update(major=True)
    assert bare_repo.read(".claude/skills/ui/ref/a.md") == "A\n"
    wild.write({"skills/ui/ref/a.md": None})
    (wild.root / "skills/ui/ref").rmdir()
    wild.write({"skills/ui/ref": "C\n"}).commit()
    bare_repo.workspace.update(major=True)
    assert set(os.listdir(bare_repo.root / ".claude/skills/ui")) == {
        "SKILL.md",
        "run.py",
        "ref",
        "notes.md",
    }


@pytest.mark.parametrize("setting", ["core.symlinks", "core.fileMode"])
def test_a_clone_without_links_or_modes_has_no_drift(bare_repo, wild, take, tmp_path, setting):
    (wild.root / SCRIPT).chmod(0o755)
    wild.commit()
    (bare_repo.root / ".claude").mkdir()
    (bare_repo.root / ".claude/skills").symlink_to("../.agents/skills")
    take("ui")
    bare_repo.commit().git("clone", "-q", "-c", f"{setting}=false", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone", bare_repo.clock)
    clone.git("config", "--replace-all", setting, "false")
    if setting == "core.fileMode":
        (clone.root / ".agents/skills/ui/run.py").chmod(0o644)
    assert (states(clone), clone.workspace.install().plan) == ({"ui": "current"}, ())
