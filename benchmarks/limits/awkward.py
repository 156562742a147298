"""Inputs that are within the limits, or that have none, and are shaped to be slow or large."""

import json
from collections.abc import Callable
from functools import partial

from benchmarks.corpus import git
from benchmarks.limits import review
from benchmarks.limits.clients import http, stdio
from benchmarks.limits.hook import CONTEXT, DENIAL, answer
from benchmarks.limits.samples import SKILL, notes, rule, skill
from benchmarks.limits.servers import BODY
from benchmarks.limits.trial import DOCUMENT, Trial, filled

_PIECES = {
    "one line": "word ",
    "one word": "a",
    "short lines": "a\n",
    "headings": "## Step\n\nYou must go.\n\n",
    "links": "[a](b.md) ",
    "open brackets": "[(<",
    "emphasis": "*a _b ",
    "quotes": "> ",
    "fences": "```\n",
    "comments": "<!-- ",
    "table": "| a | b |\n|---|---|\n",
}


def _document(piece: str, trial: Trial) -> bool:
    """A full document, through release, edit, diff, review, install and the site."""
    text = filled(skill(), DOCUMENT - 10, piece)
    trial.write({SKILL: text})
    git(trial.root, "init", "--quiet")
    if trial.run("validate").status != 0:
        return False
    edited = f"{text[: len(text) // 2]}never{text[len(text) // 2 :]}"
    is_reviewed = "`big` `1.0.0 →" in review.comment(trial, {}, {SKILL: edited})
    rest = ("diff", "install big --target cursor", "site build")
    return is_reviewed and all(trial.run(line).status == 0 for line in rest)


def _request(path: str, body: Callable[[], str], status: int, trial: Trial) -> bool:
    trial.write(notes(3))
    with http(trial) as client:
        return client.send(f"/api/{path}", body().encode())[0] == status


def _words(count: int) -> list[str]:
    return [f"w{n}" for n in range(count)]


def _long_query(trial: Trial) -> bool:
    trial.write({**notes(3), SKILL: skill()})
    query = " ".join(["lesson", "large", *_words(BODY // 8)])
    with stdio(trial) as call:
        tools = ("cortex_memory_search", "cortex_catalogue_search")
        return all(call(tool, query=query)["results"] for tool in tools)


def _far_pages(trial: Trial) -> bool:
    trial.write({**notes(3, "kind: knowledge\n"), SKILL: skill()})
    paths = (
        "atoms?",
        "knowledge?",
        "knowledge/search?query=lesson&",
        "catalogue/search?query=big&",
    )
    with http(trial) as client:
        return all(
            client.get(f"/api/{path}limit={10**30}")["results"]
            and client.get(f"/api/{path}offset={10**30}")["results"] == []
            for path in paths
        )


def _broken_atoms(trial: Trial) -> bool:
    """A diff's errors come with each of its pages, and must not swell them."""
    broken = {f"catalogue/atoms/a{n}.md": f"---\nid: a{n}\ntype: odd\n---\n" for n in range(300)}
    trial.write({**broken, **{f"rules/r{n}.mdc": "Work. " * 50 for n in range(300)}})
    with http(trial) as client:
        page = client.get("/api/diff?limit=100")
    return bool(page["changes"] and page["problems"]) and len(trial.said) < 45_100


def _call(deny: str, arguments: Callable[[], object], says: str, trial: Trial) -> bool:
    trial.write(rule(deny))
    return says in answer(trial, "PreToolUse", tool_input=arguments())[DENIAL]


def _deep_call(trial: Trial) -> bool:
    trial.write(rule("false"))
    event = f'{{"hook_event_name": "PreToolUse", "tool_input": {"[" * 10**6}{"]" * 10**6}}}'
    ended = trial.run("hook claude", given=event)
    return ended.status == 0 and '"deny"' in ended.output


def _long_command(piece: str, trial: Trial) -> bool:
    """A command that writes a long file, and then searches. The gate must see both searches."""
    trial.write({**notes(1, "files: [a.py]\n"), "cortex.yml": "format: 1\ngate: true\n"})
    searches = "cortex memory search a; cortex knowledge search a; grep -l a *.py"
    command = {"command": f"{filled('', DOCUMENT, piece)}true; {searches}"}
    said = answer(trial, "PostToolUse", tool_input=command, tool_response="a.py")
    edit = answer(trial, "PreToolUse", "Edit", tool_input={"file_path": "a.py"})
    return "Lesson" in said[CONTEXT] and DENIAL not in edit


def _long_brief(trial: Trial) -> bool:
    """Long identities must leave room for the blockers."""
    files = notes(300, "tier: IDENTITY_CORE\n", " More." * 1000)
    blocker = "---\nkind: MemoryBlocage\n---\nThe pool is empty.\n"
    trial.write({**files, "projects/default/notes/blocker.md": blocker})
    brief = answer(trial, "SessionStart")[CONTEXT]
    return len(brief) <= 10_000 and "The pool is empty." in brief


_DOUBLING = "[tool.name]" + ".map(s, s.replace('a', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'))" * 8
INPUTS: dict[str, Callable[[Trial], bool]] = {
    **{name: partial(_document, piece) for name, piece in _PIECES.items()},
    "deep body": partial(_request, "memory", lambda: "[" * BODY, 422),
    "many tags": partial(
        _request, "memory", lambda: json.dumps({"content": "A fact.", "tags": _words(99_000)}), 200
    ),
    "many keys": partial(
        _request, "memory", lambda: json.dumps(dict.fromkeys(_words(99_000), 0)), 422
    ),
    "long query": _long_query,
    "far pages": _far_pages,
    "broken atoms": _broken_atoms,
    "long call": partial(
        _call,
        'tool.input.command.matches("(a+)+b")',
        lambda: {"command": "a" * 3 * BODY + " ab"},
        "No.",
    ),
    "deep call": _deep_call,
    "blank lines": partial(_long_command, "\n"),
    "minified code": partial(_long_command, "a(b);"),
    "variables": partial(_long_command, "A=1\n"),
    "long brief": _long_brief,
    "nested loops": partial(
        _call,
        "tool.input.exists(a, tool.input.exists(b, tool.input.exists(c, a + b + c < 0)))",
        lambda: [0] * 5000,
        "10,000 steps",
    ),
    "swelling text": partial(_call, f"{_DOUBLING}[0] == ''", dict, "cannot judge"),
    "full comment": review.is_filled_to_the_brim,
    "few gains": lambda trial: review.is_every_gain_counted(trial, 20),
    "many gains": lambda trial: review.is_every_gain_counted(trial, 5000),
}
