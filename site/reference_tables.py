"""The reference pages that are tables: of fields, terms, limits, moves and tools."""

import ast
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.limits.__main__ import LIMITS
from cortex.codes import english, terms
from cortex.documents.schemas import referred, schema
from cortex.governance.cel.values import MAX_LENGTH
from cortex.limits import FILE, IMPORT
from cortex.missions.lifecycle import Kind, Status, legal_moves, movers
from cortex.server.operations import SETS
from cortex.storage.tree import MemoryTree
from cortex.versions.state import State

_PROJECT = Path(__file__).parents[1]
_SCHEMAS = {
    "The workspace": "settings",
    "Atoms": "atom bloc profile governance taxonomy change",
    "Projects and missions": "project mission contract odm task report",
    "Notes": "note note-[!e]* note-erreur",
    "Learning": "learning-preflight learning-feedback",
    "Records": "release move yank approval instance note-event",
}
_HEADER = "---\nname: name\ndescription: Text.\n---\nText."
_HOOKS = '{"hooks": {"stop": [{"command": "true"}]}}'
_MARKDOWN = """NAME/SKILL.md .claude/agents/NAME.md docs/a.md .claude/commands/NAME.md
    .claude/rules/NAME.md NAME.agent.md .github/agents/NAME.md NAME.instructions.md
    NAME.prompt.md NAME.mdc .cursor/agents/NAME.md .cursor/commands/NAME.md
    .gemini/agents/NAME.md .opencode/agents/NAME.md .opencode/commands/NAME.md
    .windsurf/rules/NAME.md AGENTS.md CLAUDE.md GEMINI.md .github/copilot-instructions.md
    .cursorrules"""
_EXAMPLES = {
    **dict.fromkeys(_MARKDOWN.split(), _HEADER),
    "docs/b.md": "---\nallowed-tools: Read\n---\nText.",
    "docs/c.md": "---\napplyTo: src\n---\nText.",
    "docs/d.md": "---\nalwaysApply: true\n---\nText.",
    "docs/e.md": "---\nid: e\ntype: atom\nlabel: E\n---\nText.",
    ".codex/agents/NAME.toml": 'name = "a"\ndescription = "A"\ndeveloper_instructions = "A"',
    ".gemini/commands/NAME.toml": 'prompt = "A"',
    **{f".{host}-plugin/plugin.json": '{"name": "a"}' for host in ("claude", "codex", "cursor")},
    ".github/plugin/plugin.json": '{"name": "a"}',
    "gemini-extension.json": '{"name": "a"}',
    **dict.fromkeys((".claude/settings.json", "hooks/NAME/hooks.json"), _HOOKS),
    **{f".{host}/hooks.json": _HOOKS for host in ("cursor", "codex", "windsurf")},
    ".github/hooks/NAME.json": _HOOKS,
    **dict.fromkeys(
        (".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json"), '{"mcpServers": {"a": {"url": "a"}}}'
    ),
}
_REFUSED = "`limit-exceeded`"
# By the names under which `benchmarks.limits` tries them.
_LIMITS = {
    "atom bytes": ("Bytes in a document, `cortex.yml`, a note or a `--file`", _REFUSED),
    "YAML depth": ("Levels of nesting in a header", _REFUSED),
    "nodes": ("Nodes in a header, with its aliases expanded", _REFUSED),
    "change message": ("Characters in a reason or a message", _REFUSED),
    "id": ("Characters in an atom's id", "`invalid-value`"),
    "note id": ("Characters in a note's id", "`invalid-value`"),
    "exported commits": ("Commit ids in an exported snapshot", "The oldest are left out"),
    "query words": ("Words of a query that are matched as keywords", "The rest count by meaning"),
    "shown side file": ("Characters of a side file on the site", "It is not shown"),
    "rendered text": ("Characters of Markdown on the site", "It is shown as plain text"),
    "highlighted block": ("Characters of code on the site", "It is not highlighted"),
    "REST body": ("Bytes in a request to a server", "It is refused"),
    "values in a call": ("Values in one call", "It is refused"),
    "name in a call": ("Characters in a call's id, ref or path", "It is refused"),
    "page items": ("Items in a page of results", "There is a `nextOffset`"),
    "page bytes": ("Bytes in a page of results", "There is a `nextOffset`"),
    "hook's event": ("Bytes in an event of the agent hook", "The call is denied"),
    "rule length": ("Characters in a rule's expression", "The rule refuses"),
    "rule depth": ("Levels of nesting in a rule's expression", "The rule refuses"),
    "rule steps": ("Steps through lists in one evaluation", "The rule refuses"),
}


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = ([cell.replace("|", "\\|") for cell in row] for row in (titles, *rows))
    first, *others = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([first, "|---" * len(titles) + "|", *others])


def escaped(text: str) -> str:
    return text.replace("<", "&lt;").replace("*", "\\*")


def fields() -> Iterator[str]:
    yield "# Fields"
    yield "These come from the JSON Schemas in `schemas/`. Required keys are in bold."
    for group, patterns in _SCHEMAS.items():
        yield f"## {group}"
        files = (sorted(_PROJECT.glob(f"schemas/{p}.schema.json")) for p in patterns.split())
        for file in (file for found in files for file in found):
            name, rules = file.name.removesuffix(".schema.json"), json.loads(file.read_bytes())
            base, _, place = rules.get("$ref", "").partition("#")
            is_own = base == file.name
            rows = [*_rows(referred(rules["$ref"], name)[0], name)] if is_own and place else []
            yield f"### {rules['title']}"
            more = f" It also has the keys of “{schema(base[:-12])['title']}”." if base else ""
            yield escaped(rules.get("description", "")) + more * (not is_own)
            if rows := [*rows, *_rows(rules, name)]:
                yield table(("Key", "Meaning"), rows)


def _rows(rules: Mapping[str, Any], owner: str, above: str = "") -> Iterator[tuple[str, str]]:
    for key, own in rules.get("properties", {}).items():
        inner, home = referred(own["$ref"], owner) if "$ref" in own else (own, owner)
        words = escaped(own.get("description") or inner.get("description", ""))
        plain = {value: word for word, value in reversed(inner.get("x-aliases", {}).items())}
        values = [each for each in _choices(inner) if each]
        if key == "kind" and owner == "note":
            words += " Values: " + ", ".join(f"`{plain.get(v, v)}` ({v})" for v in values) + "."
        elif not all(value in words for value in values):
            choices = [f"`{each}`" for each in values]
            words += f" Values: {', '.join(choices)}."
        name = f"`{above}{key}`"
        if words:
            yield f"**{name}**" if key in rules.get("required", ()) else name, words.strip()
        if above.count(".") < 2:
            yield from _rows(inner, home, f"{above}{key}.")
            yield from _rows(inner.get("items", {}), home, f"{above}{key}[].")


def _choices(rules: Mapping[str, Any]) -> list[str]:
    """Its own, or those of its entries."""
    places = (rules, rules.get("items"), rules.get("additionalProperties"))
    return next((p["enum"] for p in places if isinstance(p, dict) and "enum" in p), [])


def dialects() -> Iterator[str]:
    """Each row is what Cortex makes of such a file."""
    yield "# Dialects"
    yield (
        "Cortex knows a file by its name, its folder or its header, at any depth. `dialects` in"
        " `cortex.yml` sets the dialect of any other."
    )
    rows = []
    for path, text in _EXAMPLES.items():
        (atom,) = State(MemoryTree({path: text.encode()})).catalogue.outlines.values()
        keys = [
            line.partition(":")[0] for line in text.split("\n") if "docs/" in path and ":" in line
        ]
        where = (
            f"Any `.md` file with {', '.join(f'`{key}`' for key in keys)}" if keys else f"`{path}`"
        )
        rows.append((where, f"`{atom.dialect}`", english(atom.kind.rpartition("/")[2])))
    yield table(("A file such as", "Dialect", "Becomes"), rows)


def glossary() -> Iterator[str]:
    yield "# Terms"
    yield "Some stored names are French. `cortex explain TERM` prints the same text."
    ordered = sorted(terms().values(), key=lambda term: term.code.lower())
    yield table(("Term", "Meaning"), ((f"`{t.code}`", escaped(t.summary)) for t in ordered))


def limits() -> Iterator[str]:
    yield "# Limits"
    yield "A size is checked before the file or the message is read."
    rows = [(what, f"{LIMITS[name].most:,}", over) for name, (what, over) in _LIMITS.items()]
    rows[1:1] = [
        (f"Bytes in {each.subject}", f"{each.size:,}", _REFUSED) for each in (FILE, IMPORT)
    ]
    rows += [
        ("Characters in a value that a rule builds", f"{MAX_LENGTH:,}", "The rule refuses"),
        ("Files that a skill's symlinks become at install", "2,000", _REFUSED),
    ]
    yield table(("What", "At most", "Over it"), rows)


def moves() -> Iterator[str]:
    yield "# A mission's moves"
    yield "A paused task goes back to the status that it had, when the leader lifts the pause."
    for kind, title in zip(Kind, ("Contract", "ODM (work order)", "Task"), strict=True):
        statuses = (status for status in Status if status is not Status.PAUSED_ASK)
        steps = ((status, to) for status in statuses for to in legal_moves(kind, status, status))
        rows = ((a, b, " or ".join(f"`{role}`" for role in movers(kind, a, b))) for a, b in steps)
        yield f"## {title}"
        yield table(("From", "To", "Whose move"), rows)


def tools() -> Iterator[str]:
    yield "# Tools and routes"
    yield "Each route is under `/api`. A running server's `/openapi.json` has their parameters."
    for name, operations in SETS.items():
        yield "## Routes with no tool" if name == "dashboard" else f"## The set `{name}`"
        rows = ((f"`{o.name}`", f"`{o.route}`", escaped(o.description)) for o in operations)
        yield table(("Tool", "Route", "What it does"), rows)


def methods() -> Iterator[str]:
    """A module's docstring is published from its first Markdown heading on."""
    yield "# How results are worked out"
    files = (_PROJECT / "cortex").rglob("*.py")
    texts = (file.read_text(encoding="utf-8") for file in files)
    docstrings = (ast.get_docstring(ast.parse(text)) or "" for text in texts if "\n## " in text)
    yield from sorted(text[text.index("\n## ") + 1 :] for text in docstrings if "\n## " in text)
