"""For every pair of hosts: what is written allows no more than its source, or a limit is lost.

Each host's file is judged by a small model of that host, which shares nothing with the writers.
"""

import json
import tomllib
from fnmatch import fnmatchcase
from itertools import permutations

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from cortex.catalogue.catalogue import load_catalogue
from cortex.documents.settings import Settings
from cortex.hosts import WITH_HOOKS
from cortex.hosts.registry import HOSTS
from cortex.install.compiler import compile_atom
from cortex.storage.tree import MemoryTree

# Each act, with the tools that can do it in Claude Code, Copilot, Gemini CLI and OpenCode.
ACTS = {
    ("shell", "git log"): ("Bash", "execute", "run_shell_command", "bash"),
    ("shell", "rm a"): ("Bash", "execute", "run_shell_command", "bash"),
    ("read", "a"): ("Read", "read", "read_file read_many_files", "read"),
    ("edit", "a"): ("Edit Write", "edit", "replace write_file", "edit"),
    ("grep", "a"): ("Grep", "search", "grep_search", "grep"),
    ("fetch", "a"): ("WebFetch", "web", "web_fetch", "webfetch"),
    ("query", "a"): (
        "mcp__db mcp__db__query",
        "db/* db/query",
        "mcp_* mcp_db_* mcp_db_query",
        "db_query",
    ),
    ("drop", "a"): (
        "mcp__db mcp__db__drop",
        "db/* db/drop",
        "mcp_* mcp_db_* mcp_db_drop",
        "db_drop",
    ),
}
COLUMNS = {"claude": 0, "copilot": 1, "gemini": 2, "opencode": 3}
PATHS = {name: HOSTS[name].slots["agent"].pattern.format("a") for name in WITH_HOOKS}


def names(host, act):
    return ACTS[act][COLUMNS[host]].split()


def some(host, *more):
    choices = sorted({name for act in ACTS for name in names(host, act)} | {*more})
    return st.lists(st.sampled_from(choices), unique=True, max_size=4)


def header(**optional):
    return st.fixed_dictionaries({}, optional=optional)


ACTION = st.sampled_from(["allow", "ask", "deny"])
RULES = ACTION | st.dictionaries(st.sampled_from(["*", "git log *", "rm *"]), ACTION, min_size=1)
TURNS = st.integers(1, 9)
HEADERS = {
    "claude": header(
        tools=some("claude", "Bash(git log:*)", "Glob", "WebSearch"),
        disallowedTools=some("claude", "Bash(rm:*)"),
        maxTurns=TURNS,
    ),
    "copilot": header(tools=some("copilot")),
    "cursor": header(readonly=st.booleans()),
    "codex": header(sandbox_mode=st.sampled_from(["read-only", "danger-full-access"])),
    "gemini": header(tools=some("gemini", "glob", "google_web_search"), max_turns=TURNS),
    "opencode": header(
        permission=st.dictionaries(st.sampled_from(["*", "bash", "edit", "db_*"]), RULES),
        steps=TURNS,
    ),
}


def may(host, fields, act):
    kind, argument = act
    if host in ("cursor", "codex"):
        only_reads = fields.get("readonly") or fields.get("sandbox_mode") == "read-only"
        return not (only_reads and (kind == "edit" or argument == "rm a"))
    if host == "opencode":
        verdict = "allow"
        for tool, rules in fields.get("permission", {}).items():
            for pattern, action in rules.items() if isinstance(rules, dict) else [("*", rules)]:
                matches = fnmatchcase(argument, pattern) or pattern == f"{argument} *"
                verdict = action if matches and fnmatchcase(names(host, act)[0], tool) else verdict
        return verdict != "deny"
    tools, denied = (
        value.split(", ") if isinstance(value := fields.get(key), str) else value
        for key in ("tools", "disallowedTools")
    )
    denied = {each.partition("(")[0] for each in denied or ()}
    usable = set(names(host, act))
    usable = set() if "mcp__db" in usable and usable & denied else usable - denied
    can_find = "Glob" not in denied and (tools is None or bool({"Glob", "glob"} & set(tools)))
    if kind == "grep" and can_find and may(host, fields, ("read", argument)):
        return True  # To find files and read them is to search them.
    if tools is None:
        return bool(usable)
    is_within_bounds = "Bash(git log:*)" in tools and argument == "git log" and "Bash" in usable
    return is_within_bounds or not usable.isdisjoint(tools)


def turns(fields):
    return min(fields.get(key, 99) for key in ("maxTurns", "max_turns", "steps"))


@pytest.mark.parametrize(("source", "target"), list(permutations(WITH_HOOKS, 2)))
@settings(max_examples=40)
@given(data=st.data())
def test_a_translated_agent_may_do_no_more(source, target, data):
    fields = {"name": "a", "description": "Works.", **data.draw(HEADERS[source])}
    text = f"---\n{yaml.safe_dump(fields, sort_keys=False)}---\n\nWork.\n"
    if source == "codex":
        pairs = (fields | {"developer_instructions": "Work."}).items()
        text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in pairs)
    (atom,) = load_catalogue(MemoryTree({PATHS[source]: text.encode()}), Settings()).atoms.values()
    compiled = compile_atom(atom, HOSTS[target])
    if any(loss.restriction for loss in compiled.losses):
        assert len(fields) > 2, "An agent with no limit has none to lose."
        return
    text = compiled.files[0].text
    written = tomllib.loads(text) if target == "codex" else yaml.safe_load(text.split("---\n")[1])
    assert [a for a in ACTS if may(target, written, a) and not may(source, fields, a)] == []
    assert turns(written) <= turns(fields)


@pytest.mark.parametrize("target", WITH_HOOKS)
def test_text_that_ran_nothing_runs_nothing_on_another_host(target):
    body = "See !`rm a`, !{rm b} and\n```!\nrm c\n```\n"
    tree = MemoryTree({".cursor/commands/a.md": body.encode()})
    (atom,) = load_catalogue(tree, Settings()).atoms.values()
    main = compile_atom(atom, HOSTS[target]).files[0]
    (written,) = load_catalogue(
        MemoryTree({main.path: main.text.encode()}), Settings()
    ).atoms.values()
    assert [power.command for power in written.powers if power.command] == []
