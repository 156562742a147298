"""Under each fault, every command answers as usual, or refuses in a line and writes nothing."""

import contextlib
import random
import re

import click
import pytest

from cortex.cli.root import root as cortex
from tests.faults import example

READS, WRITES = example.READS.split("\n")[1:-1], example.WRITES.split("\n")[1:-1]
REFUSAL = re.compile(r"(?:Searched by .*\n)?error ([a-z-]+): .+\n(?:  .+\n)?")
VARYING = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\d{8}T\w+|cortex_\S+|[0-9a-f]{7,}")
SITE = ["site build", "site export build/pages"]


def run(runner, repo, command, env=None, **fault):
    home = {"CORTEX_HOME": str(repo.root.parent / "home")}
    ended = runner.run(repo.root, command.split(), env=home | (env or {}), **fault)
    assert ended.status in (0, 1), (command, ended)
    assert not re.search("Traceback|Exception", ended.err), (command, ended)
    return ended._replace(out=VARYING.sub("…", ended.out.replace(str(repo.root.parent), "")))


@pytest.fixture(scope="session")
def usual(runner, original, tmp_path_factory):
    repo = example.copy(original, tmp_path_factory.mktemp("usual"))
    endings = {command: run(runner, repo, command) for command in READS + WRITES}
    assert {command: ended for command, ended in endings.items() if ended.status} == {}
    return endings


@pytest.fixture
def under(runner, shop, usual):
    """Runs commands under a fault. Gives the code of each that did not end as usual."""

    def each(fault, commands=READS + WRITES, retry=True):
        codes = {}
        for command in commands:
            with fault(shop) as suffered:
                ended = run(runner, shop, command, **suffered or {})
            if ended[:2] == usual[command][:2]:
                continue
            refusal = REFUSAL.fullmatch(ended.err)
            assert refusal, (command, ended, usual[command])
            assert ended.status == 1 and (command in SITE or not ended.wrote), command
            codes[command] = refusal[1]
            if retry and command in WRITES:
                assert run(runner, shop, command)[:2] == usual[command][:2], command
        return codes

    return each


def given(**fault):
    return lambda repo: contextlib.nullcontext(fault)


def test_no_command_is_left_untried():
    def names(command, path=()):
        if not isinstance(command, click.Group):
            return [" ".join(path)]
        below = ((name, command.get_command(None, name)) for name in command.list_commands(None))
        return [each for name, sub in below for each in names(sub, (*path, name))]

    tried = [f"{command} " for command in READS + WRITES]
    left = [name for name in names(cortex) if not any(t.startswith(f"{name} ") for t in tried)]
    assert left == ["ci", "mcp", "serve", "site serve"]


def test_a_full_disk(under):
    codes = under(given(file_size=300))
    assert set(codes.values()) <= {"cannot-write", "system-error", "git-failed"}
    assert not codes.keys() & READS
    assert codes["bump"] == codes["update"] == codes["hooks install"] == "cannot-write"


def test_a_full_disk_under_the_output(under):
    codes = under(given(output="/dev/full"), ["list", "hash", "memory export", "validate"])
    assert list(codes.values()) == ["system-error"] * 4


def test_a_read_only_checkout(under):
    @contextlib.contextmanager
    def read_only(repo):
        modes = {path: path.stat().st_mode for path in (repo.root, *repo.root.rglob("*"))}
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        yield {"unprivileged": True}
        for path, mode in modes.items():
            path.chmod(mode)

    codes = under(read_only)
    assert set(codes.values()) <= {"cannot-write", "system-error", "git-failed"}
    assert not codes.keys() & READS
    assert codes["bump"] == codes["memory store Remember"] == "cannot-write"


def test_no_git(under):
    codes = under(given(env={"PATH": ""}), READS + WRITES[:-2])
    assert set(codes.values()) == {"no-git"}


def test_no_repository(under, shop):
    (shop.root / ".git").rename(shop.root.parent / "away")
    codes = under(given(), READS + WRITES[:-2], retry=False)
    assert set(codes.values()) <= {"no-repository", "unknown-ref"}
    assert all(re.search("HEAD|^snapshot|^hooks", command) for command in codes)


def test_an_unfinished_merge_and_stale_locks(under, shop):
    shop.git("switch", "-qc", "side")
    shop.write({"plan.txt": "Theirs"}).commit().git("switch", "-q", "main")
    shop.write({"plan.txt": "Ours"}).commit().git("merge", "side", check=False)
    shop.write({".git/index.lock": "", ".cortex/lock": "4321\n", ".cortex/journal/0": "staged"})
    # Against an earlier commit the answer is another, now that there is one more.
    commands = [each for each in READS + WRITES[4:-2] if "HEAD~" not in each]
    codes = under(given(), [WRITES[0], *commands], retry=False)
    assert codes == {
        "snapshot create first": "uncommitted-changes",
        "validate --staged --since HEAD": "unfinished-merge",
    }


def test_damage_to_every_file_of_the_state_folder(under, shop):
    chance = random.Random(1)

    def damaged(repo):
        for file in sorted((repo.root / ".cortex").rglob("*")):
            # A new .gitignore voids every cache, which would hide the other damage.
            if file.is_file() and (file.name != ".gitignore" or chance.random() < 0.1):
                data = file.read_bytes()
                flipped = bytearray(data or b"?")
                flipped[chance.randrange(len(flipped))] ^= 1
                forms = [b"", b"[]", data[: len(data) // 2], flipped, chance.randbytes(500)]
                file.write_bytes(chance.choice(forms))
        return contextlib.nullcontext()

    # Live sessions and recall counters are no caches: damage loses them.
    commands = [each for each in READS + WRITES[:-1] if not re.match("session [he]", each)]
    assert under(damaged, commands) == {}
    assert ".cortex" not in shop.git("status", "--short")


CONFLICTS = [
    ("cortex.yml", "list; bump; memory store Remember"),
    (".claude/agents/reviewer.md", "show reviewer; diff; bump"),
    (".mcp.json", "show mcp-config"),
    ("catalogue/changes/reviewer.md", "bump"),
    ("catalogue/governance/no-publishing.md", "governance check --tool Read; bump"),
    ("catalogue/releases/reviewer/1.0.0.json", "diff; install reviewer --target cursor"),
    ("projects/default/project.md", "project show; memory store Remember"),
    ("projects/default/instances/*.json", "drift; update; uninstall sql-style"),
    ("projects/default/notes/busy.md", "knowledge search busy; memory export"),
    ("projects/default/missions/*/tasks/add-index.md", "mission move add-index FAILED --as lead"),
    ("projects/default/events/*/add-index/1.json", "mission board; mission show add-index"),
]


def with_markers(repo, pattern):
    (file,) = repo.root.glob(pattern)
    lines = file.read_text(encoding="utf-8").splitlines(keepends=True)
    lines[2] = f"<<<<<<< HEAD\n{lines[2]}=======\n {lines[2]}>>>>>>> theirs\n"
    file.write_text("".join(lines), encoding="utf-8")
    return file.relative_to(repo.root).as_posix()


@pytest.mark.parametrize(("pattern", "commands"), CONFLICTS)
def test_conflict_markers_are_named_by_the_commands_that_need_the_file(
    runner, shop, pattern, commands
):
    path = with_markers(shop, pattern)
    for command in ("validate", *commands.split("; ")):
        ended = run(runner, shop, command)
        said = VARYING.sub("…", ended.out + ended.err)
        assert re.search(re.escape(VARYING.sub("…", path)) + ".*merge conflict", said), command
        assert not (ended.status and ended.wrote)
    assert not any(b"<<<<<<<" in data for each, data in shop.files().items() if each != path)


def test_no_command_spreads_conflict_markers_or_removes_them(runner, shop):
    # The first and the fifth stop nearly every command at once.
    paths = [with_markers(shop, CONFLICTS[number][0]) for number in (1, 2, 3, 5, 8, 9, 10)]
    before = shop.files()
    for command in READS + WRITES[:-1]:
        ended = run(runner, shop, command)
        assert not (ended.status and ended.wrote), command
    marked = {path: data for path, data in shop.files().items() if b"<<<<<<<" in data}
    assert marked == {path: before[path] for path in paths}
