"""Large and odd inputs are met within a cap on memory and on CPU time."""

import difflib
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.limits.clients import HANDSHAKE
from benchmarks.limits.trial import Trial
from cortex import Refusal
from cortex.cli.render.changes import change_lines
from cortex.cli.render.review import review_comment
from cortex.documents.text_diff import Alignment, unified_diff
from tests.support import Repo, agent, skill

MIB = 2**20


@pytest.fixture
def capped(repo):
    return Trial(repo.root, 0, 0)


@given(st.lists(st.integers(0, 9), max_size=600), st.lists(st.integers(0, 300), max_size=600))
def test_an_alignment_turns_the_old_into_the_new(old, new):
    steps = Alignment(old, new).get_opcodes()
    made = [x for tag, a, b, c, d in steps for x in (old[a:b] if tag == "equal" else new[c:d])]
    assert made == new
    assert sum(b - a for _, a, b, _, _ in steps) == len(old)


@given(*[st.lists(st.sampled_from("abcd"), max_size=20)] * 2)
def test_a_short_diff_is_difflibs(old, new):
    wanted = difflib.unified_diff(old, new, "f", "f", n=2, lineterm="")
    assert list(unified_diff(old, new, "f")) == list(wanted)


def test_a_diff_gives_difflib_only_short_stretches(repo, monkeypatch):
    lines = [f"Row {n} is here." for n in range(20_000)]
    repo.write({"skills/a/SKILL.md": skill("a"), "skills/a/rows.md": "\n".join(lines)}).release()
    lines[::2] = [f"Row {n} has gone." for n in range(10_000)]
    repo.write({"skills/a/rows.md": "\n".join(lines)})
    sizes, real = [], difflib.SequenceMatcher.set_seqs

    def counted(self, a, b):
        sizes.append(len(a) * len(b))
        real(self, a, b)

    monkeypatch.setattr(difflib.SequenceMatcher, "set_seqs", counted)
    diff = repo.workspace.diff()
    assert "+Row 0 has gone." in review_comment(diff) and list(change_lines(diff.changes, True))
    assert 0 < max(sizes) <= 200 * 200


def test_a_huge_agent_file_is_named_and_not_read(repo, capped):
    repo.write({"agents/big.md": agent("big"), "agents/ok.md": agent("ok")})
    with (repo.root / "agents/big.md").open("ab") as file:
        file.truncate(1100 * MIB)
    (problem,) = capped.ask("validate")["problems"]
    assert (problem["code"], problem["path"]) == ("limit-exceeded", "agents/big.md")


def test_so_is_one_in_a_commit(repo):
    repo.commit().write({"team/big.md": agent("big", "tools: Bash", "Work.\n" * MIB)}).commit()
    (problem,) = repo.workspace.diff("HEAD~1", "HEAD").problems
    assert (problem.code, problem.path) == ("limit-exceeded", "team/big.md")


def test_a_huge_text_file_is_named_as_too_large_to_show(repo, capped):
    repo.write({"skills/a/SKILL.md": skill("a")}).release()
    repo.write({"skills/a/data.txt": b"A row of plain data, and no more.\n" * (115 * MIB // 34)})
    for form in ("markdown", "text"):
        ended = capped.run(f"diff --format {form}")
        assert ended.status == 0
        assert "skills/a/data.txt is too large to show" in ended.output.replace("`", "")


def test_an_install_does_not_multiply_a_folder_by_its_links(repo, tmp_path):
    files = {f"skills/a/data/{n}.txt": "Data." for n in range(500)}
    repo.write({"skills/a/SKILL.md": skill("a"), **files})
    for n in range(500):
        (repo.root / f"skills/a/link{n}").symlink_to("data")
    repo.commit().release()
    user = Repo.create(tmp_path / "user").write({"cortex.yml": "format: 1\n"})
    with pytest.raises(Refusal, match="2,000") as raised:
        user.workspace.install("a", target="claude", source=repo.root)
    assert (raised.value.code, list(user.files())) == ("limit-exceeded", ["cortex.yml"])


@pytest.mark.parametrize(
    ("start", "end"),
    [('"id": 7, "params": {"a": "', '"}'), ('"params": {"id": 1, "a": "', '"}, "id": 7')],
)
def test_a_huge_message_is_refused_and_the_server_goes_on(capped, start, end):
    with capped.process("mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(f'{HANDSHAKE}\n{{"jsonrpc": "2.0", "method": "ping", {start}'.encode())
        for _ in range(1100):
            server.stdin.write(b"a" * MIB)
        server.stdin.write(f'{end}}}\n{{"jsonrpc": "2.0", "id": 8, "method": "ping"}}\n'.encode())
        server.stdin.flush()
        answers = {a["id"]: a for a in (json.loads(server.stdout.readline()) for _ in range(3))}
        server.stdin.close()
    assert answers[7]["error"]["data"]["error"]["code"] == "limit-exceeded"
    assert answers[8]["result"] == {}


def test_a_huge_event_is_denied(capped):
    with capped.process("hook claude", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        hook.stdin.write(b'{"tool_input": {"content": "')
        for _ in range(1100):
            hook.stdin.write(b"a" * MIB)
        hook.stdin.write(b'"}, "hook_event_name": "PreToolUse"}')
        hook.stdin.close()
        said = json.loads(hook.stdout.read())["hookSpecificOutput"]
    assert said["permissionDecision"] == "deny" and "16 MiB" in said["permissionDecisionReason"]


@pytest.mark.parametrize(("settings", "count"), [("search: {model: none}", 3000), ("", 300)])
def test_many_notes_that_are_alike_make_a_few_groups(repo, capped, settings, count):
    text = "The nightly build of the billing service failed on runner {} because its disk was full."
    repo.write({"cortex.yml": f"format: 1\n{settings}\n"}).workspace.projects.create("default")
    repo.write({f"projects/default/notes/n{n}.md": text.format(n) for n in range(count)})
    groups = repo.workspace.memory.reflect(scope="duplicates").near_duplicates
    assert sum(group.size for group in groups) > 0.95 * count
    assert max(len(group.others) for group in groups) == 20


def test_a_files_name_cannot_give_orders_to_a_runner(repo):
    name = "x\n::error::boom ##[error]bang"
    repo.write({"skills/a/SKILL.md": skill("a"), f"skills/a/{name}.md": "One."}).release()
    repo.write({f"skills/a/{name}.md": "Two.", f"agents/{name}.md": agent(body="::error::boom")})
    repo.write({f"rules/{name}.mdc": "---\nglobs: [\n"})
    lines = ["validate", "validate --format github", "diff", "diff --format markdown", "list"]
    lines += ["show a", "show reviewer", "status", "graph", "bump --dry-run", "site build", "hash"]
    for line in lines:
        done = repo.run(*line.split(), status=None)
        for row in (done.stdout + done.stderr).splitlines():
            assert not row.lstrip().startswith("::error::") and "##[" not in row, line


def test_a_partial_clone_fetches_once(repo, tmp_path):
    repo.write({f"agents/a{n}.md": agent(f"a{n}") for n in range(150)}).commit()
    repo.write({f"agents/a{n}.md": agent(f"a{n}", body="New.") for n in range(150)}).commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), str(tmp_path / "thin"))
    thin = Repo(tmp_path / "thin", repo.clock)
    before = set(thin.root.glob(".git/objects/pack/*.pack"))
    assert len(thin.json("diff", "HEAD~1..HEAD")["changes"]) == 150
    assert len(set(thin.root.glob(".git/objects/pack/*.pack")) - before) == 1


def test_so_it_does_for_the_side_files_of_releases(repo, tmp_path):
    repo.write({f"skills/s{n}/SKILL.md": skill(f"s{n}") for n in range(20)})
    repo.write({f"skills/s{n}/a.txt": f"Old {n}." for n in range(20)}).release()
    repo.write({f"skills/s{n}/a.txt": f"New {n}." for n in range(20)}).commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), str(tmp_path / "thin"))
    thin = Repo(tmp_path / "thin", repo.clock)
    before = set(thin.root.glob(".git/objects/pack/*.pack"))
    assert "[-Old-]" in thin.run("diff").stdout
    assert len(set(thin.root.glob(".git/objects/pack/*.pack")) - before) == 1


def test_nothing_is_imported_before_ctrl_c_is_handled():
    script = "import os, sys; old = {*sys.modules}; import cortex.cli; print(*{*sys.modules} - old)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert set(done.stdout.split()) == {"cortex", "cortex.cli"}
