"""What a script in JavaScript or TypeScript can do."""

import re
import shlex
from itertools import takewhile

from tree_sitter import Node

from cortex.powers.power import WHOLE_ENVIRONMENT, Kind
from cortex.powers.scripts.script import (
    URL,
    Script,
    ancestors,
    by_name,
    captured,
    is_telling,
    kind_of,
    line_of,
    text_of,
)

_QUERY = """
[(import_statement) (export_statement source: (_))] @import
(variable_declarator value: (_)) @variable
[(member_expression) (subscript_expression)] @member
[(call_expression) (new_expression)] @call
[(string) (template_string)] @string
"""
_WRITING = """writeFile appendFile createWriteStream unlink rm rmdir mkdir rename copyFile cp chmod
    symlink truncate"""
_NAMES = by_name(
    {
        Kind.NETWORK: """fetch XMLHttpRequest WebSocket EventSource navigator.sendBeacon http https
            http2 net tls dgram dns axios node-fetch got ky undici superagent request ws openai
            @anthropic-ai/sdk playwright puppeteer Deno.connect Bun.connect Bun.serve""",
        Kind.ENVIRONMENT: "process.env Deno.env Bun.env import.meta.env dotenv",
        Kind.PROCESS: """child_process execa shelljs zx cross-spawn $ process.kill Deno.Command
            Deno.run Bun.spawn Bun.spawnSync Bun.$ bun.$""",
        Kind.EVALUATE: "eval Function vm",
        Kind.WRITE: "Bun.write Deno.writeFile Deno.writeTextFile Deno.remove "
        + " ".join(f"fs.{name} fs.{name}Sync" for name in _WRITING.split()),
        Kind.CREDENTIALS: "keytar",
    }
)
_FETCHING = re.compile("(?i)get|post|put|patch|delete|request|fetch|download|upload|send|goto")
_SPEAKING = re.compile(r"(console|log|logger)\.\w+|process\.std(out|err)\.write|\w*Error")
_GLOBALS = {
    *("fetch", "XMLHttpRequest", "WebSocket", "EventSource", "navigator", "eval", "Function", "$"),
    *("process", "import.meta", "Deno", "Bun", "globalThis", "window", "self", "global"),
}
_STRINGS = ("string", "template_string")
_ENDINGS = ("", ".js", ".ts", ".mjs", ".cjs", ".tsx", "/index.js", "/index.ts")


def read(language: str, root: Node, script: Script) -> None:
    nodes = captured(language, _QUERY, root)
    names: dict[str, str] = {}
    constants: dict[str, str] = {}
    for node in nodes("import"):
        module = _module(node.child_by_field_name("source"), script)
        _bind(node, module, names, script)
    for node in nodes("variable"):
        target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        dotted = _resolved(value, names)
        if value and value.type in _STRINGS:
            constants[text_of(target)] = _literal(value)
        if target and dotted and (dotted == "process" or _leads_to_a_power(dotted)):
            _bind(target, dotted, names, script)
    for node in nodes("member"):
        if kind_of(dotted := _resolved(node, names), _NAMES) is Kind.ENVIRONMENT:
            script.can(Kind.ENVIRONMENT, dotted, node)
            script.uses_text(dotted.rpartition(".")[2], node)
            if dotted == "process.env" and node.parent and node.parent.type == "arguments":
                script.can(Kind.ENVIRONMENT, WHOLE_ENVIRONMENT, node)
    for node in nodes("call"):
        _call(node, names, script)
    for node in nodes("string"):
        if is_telling(text := _literal(node)) and not _is_only_said(node):
            script.uses_text(text, node)
            if "://" in text and not URL.search(text):
                sums = takewhile(lambda above: above.type == "binary_expression", ancestors(node))
                script.uses_text(_filled([node, *sums][-1], constants), node)


def _leads_to_a_power(dotted: str) -> bool:
    return dotted == "fs" or kind_of(dotted, _NAMES) is not None


def _module(source: Node | None, script: Script | None = None) -> str:
    name = _literal(source).removeprefix("node:") if source else ""
    if script and name.startswith("."):
        script.files += [name + ending for ending in _ENDINGS]
        script.files.append(re.sub(r"js$", "ts", name))
    return "fs" if name in ("fs/promises", "fs-extra") else name


def _bind(node: Node, dotted: str, names: dict[str, str], script: Script) -> None:
    """Give each name in an import or a pattern what it stands for."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type == "identifier":
            name, meaning = text_of(node), dotted
        elif node.type == "shorthand_property_identifier_pattern":
            name, meaning = text_of(node), _member(dotted, text_of(node))
        elif node.type in ("import_specifier", "pair_pattern"):
            parts = node.named_children
            name, meaning = text_of(parts[-1]), _member(dotted, text_of(parts[0]))
        else:
            waiting += node.named_children
            continue
        names[name] = meaning
        if kind_of(meaning, _NAMES) is Kind.ENVIRONMENT:
            script.can(Kind.ENVIRONMENT, meaning, node)


def _member(owner: str, name: str) -> str:
    if owner in ("globalThis", "window", "self", "global"):
        return name
    return owner if name in ("default", "promises") else f"{owner}.{name}"


def _resolved(node: Node | None, names: dict[str, str]) -> str:
    """The dotted name of an expression, or "" if it has none."""
    members: list[str] = []
    while node and node.type not in ("identifier", "meta_property", "call_expression"):
        if node.type in ("member_expression", "subscript_expression"):
            key = node.named_children[-1]
            members.append(_literal(key) if key.type in _STRINGS else text_of(key))
        elif node.type not in ("await_expression", "parenthesized_expression", "as_expression"):
            return ""
        node = node.named_child(0) if node.named_child_count else None
    # A variable of the script's own may have a module's name, as `request` often has.
    name = text_of(node)
    dotted = names.get(name, name if name in _GLOBALS else f"own.{name}")
    if node and node.type == "call_expression":
        function, arguments = _parts(node)
        is_import = text_of(function) in ("require", "import") and arguments
        dotted = _module(arguments[0]) if is_import else "()"
    for member in reversed(members):
        dotted = _member(dotted, member)
    return dotted


def _parts(call: Node) -> tuple[Node | None, list[Node]]:
    function = call.child_by_field_name("function") or call.child_by_field_name("constructor")
    listed = call.child_by_field_name("arguments")
    if listed is None or listed.type == "template_string":
        return function, [listed] if listed else []
    return function, [each for each in listed.named_children if each.type != "comment"]


def _call(node: Node, names: dict[str, str], script: Script) -> None:
    function, arguments = _parts(node)
    first = arguments[0] if arguments else None
    text = _literal(first) if first and first.type in _STRINGS else ""
    if text_of(function) in ("require", "import"):
        if text:
            _module(first, script)
        else:
            script.can(Kind.EVALUATE, f"{text_of(function)}(…)", node)
        return
    name = _resolved(function, names)
    kind = kind_of(name, _NAMES)
    if name == "$" and not (first and first.type == "template_string"):
        return  # jQuery has the name too.
    if name.endswith(".promisify") and first:
        kind = kind_of(name := _resolved(first, names), _NAMES)
    if kind:
        script.can(kind, name, node)
    if kind is Kind.PROCESS and text:
        rest = arguments[1].named_children if arguments[1:] and arguments[1].type == "array" else []
        words = (_literal(word) if word.type in _STRINGS else "_" for word in rest)
        script.nests("bash", f"{text} {shlex.join(words)}", node)
    elif kind is Kind.NETWORK and first and first.type == "object":
        for pair in first.named_children:
            value = pair.child_by_field_name("value")
            is_host = text_of(pair.child_by_field_name("key")) in ("host", "hostname")
            if is_host and value and value.type == "string":
                script.hosts.setdefault(_literal(value).lower(), line_of(pair))
    elif URL.match(text) and _FETCHING.match(method := name.rpartition(".")[2]):
        script.can(Kind.NETWORK, method, node)


def _literal(string: Node) -> str:
    parts = string.named_children
    return "".join("{}" if p.type == "template_substitution" else text_of(p) for p in parts)


def _filled(node: Node, constants: dict[str, str]) -> str:
    """A string or a sum of them, with its constants filled in. `{}` stands for anything else."""
    if node.type in (*_STRINGS, "template_substitution", "binary_expression"):
        return "".join(_filled(part, constants) for part in node.named_children)
    return text_of(node) if node.type == "string_fragment" else constants.get(text_of(node), "{}")


def _is_only_said(string: Node) -> bool:
    for above in ancestors(string):
        if above.type in ("call_expression", "new_expression"):
            function, _ = _parts(above)
            return bool(_SPEAKING.fullmatch(text_of(function)))
        if above.type.endswith(("statement", "declaration")):
            break
    return False
