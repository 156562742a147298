"""The manual and the code must tell the same story."""

import ast
import os
import re
import runpy
import subprocess
import sys
import sysconfig
import tomllib
from collections import Counter

from cortex import Workspace
from tests.support import PROJECT

sys.path.append(str(PROJECT / "site"))
REFERENCE = runpy.run_path(str(PROJECT / "site/reference.py"))


def blocks(page, language):
    text = (PROJECT / "site/docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_quick_start_runs_as_written(bare_repo):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks("quick-start.md", "bash"))],
        cwd=bare_repo.root,
        env={**os.environ, "PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "developer  1.0.0 → 2.0.0  major" in done.stdout
    assert (bare_repo.root / "build/site/index.html").exists()
    assert bare_repo.git("status", "--short") == ""


def test_the_readme_shows_what_the_example_prints():
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    command, environment = ["sh", PROJECT / "examples/review.sh"], {**os.environ, "PATH": path}
    printed = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert blocks("../../README.md", "text")[0] == printed.stdout


def test_the_python_and_format_examples_work(bare_repo, monkeypatch, capsys):
    bare_repo.workspace.init(starter=True)
    bare_repo.write({"catalogue/profiles/x.md": blocks("formats.md", "markdown")[0]}).release()
    monkeypatch.chdir(bare_repo.root)
    for example in blocks("python.md", "python"):
        exec(example, {})
    tools, verdict = capsys.readouterr().out.splitlines()
    assert ("'Grep'" in tools, verdict) == (True, "major obligation-changed")


def test_every_command_and_flag_that_a_page_names_exists():
    contexts = REFERENCE["every_command"](REFERENCE["root_context"]())
    commands = {context.command_path: context for context in contexts}
    pages = [PROJECT / "README.md", *(PROJECT / "site/docs").glob("*.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    typed = re.findall(r"(?m)(?:`|^(?:\$ )?)(cortex [a-z][^`\n|&;#]*)", text)
    assert len(typed) > 80
    for line in typed:
        words = line.split()
        context = commands.get(" ".join(words[:3])) or commands[" ".join(words[:2])]
        known = {name for each in context.command.get_params(context) for name in each.opts}
        assert set(re.findall(r"(?<= )--[a-z-]+", line)) <= known, line


def test_the_manual_stays_short():
    pages = (PROJECT / "site/docs").glob("*.md")
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in pages) <= 16_000


def test_the_reference_is_what_the_code_gives():
    for name, text in REFERENCE["pages"]().items():
        assert (REFERENCE["FOLDER"] / name).read_text(encoding="utf-8") == text, (
            "Run: make reference"
        )


def test_the_schemas_list_the_registrys_hosts_and_dialects():
    for path, text in REFERENCE["schemas"]().items():
        assert path.read_text(encoding="utf-8") == text, "Run: make reference"


def test_every_command_has_an_example():
    contexts = REFERENCE["every_command"](REFERENCE["root_context"]())
    assert [c.command_path for c in contexts if "Example" not in c.get_help()] == []


def test_every_code_in_the_source_is_explained_once():
    used = set()
    for file in (PROJECT / "cortex").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            makers = ("error", "warning", "Refusal", "Unreadable", "Remark")
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in makers and node.args:
                used.add(getattr(node.args[0], "value", None))
    files = (PROJECT / "cortex/codes").glob("*.toml")
    explained = Counter(
        code for f in files for code in tomllib.loads(f.read_text(encoding="utf-8"))
    )
    assert "broken-reference" in used
    assert {code for code in used if isinstance(code, str)} - explained.keys() == set()
    assert [code for code, count in explained.items() if count > 1] == []


def test_this_repositorys_catalogue_is_sound_and_released():
    workspace = Workspace.open(PROJECT)
    assert workspace.validate().problems == ()
    assert [atom.id for atom in workspace.list() if atom.unreleased] == []
