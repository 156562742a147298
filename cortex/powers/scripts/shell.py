"""What a shell script, or one command line, can do."""

import re
from collections.abc import Mapping
from itertools import pairwise

from tree_sitter import Node

from cortex.powers.power import WHOLE_ENVIRONMENT, Kind
from cortex.powers.scripts.script import (
    SECRET_NAME,
    Script,
    by_name,
    captured,
    line_of,
    text_of,
)

_QUERY = """
(command) @command
(file_redirect) @redirect
(variable_assignment) @assignment
(for_statement) @loop
(function_definition name: (_) @function)
[(simple_expansion (variable_name) @variable) (expansion (variable_name) @variable)]
"""
_COMMANDS = by_name(
    {
        Kind.NETWORK: """curl wget nc ncat socat telnet ssh scp sftp rsync ftp ping dig nslookup gh
            glab aws az gcloud kubectl npx uvx bunx pipx Invoke-WebRequest Invoke-RestMethod""",
        Kind.ENVIRONMENT: "env printenv",
        Kind.EVALUATE: "eval",
        Kind.WRITE: "rm mv cp tee mkdir rmdir touch chmod chown ln dd install truncate unzip",
        Kind.CREDENTIALS: "security ssh-add op pass secret-tool",
        # These only read, print or steer the script.
        None: """echo printf cat test [ true false : cd pushd popd pwd exit return set shift read
            wait sleep break continue trap shopt getopts type which grep egrep rg sed cut tr sort
            uniq head tail wc ls basename dirname realpath readlink date jq seq diff stat uname
            mapfile _""",
    }
)
_FETCHING = {
    "git": ("clone", "fetch", "pull", "push", "ls-remote"),
    **dict.fromkeys(("pip", "pip3", "uv", "brew", "apt", "apt-get", "gem"), ("install",)),
    **dict.fromkeys(("npm", "pnpm", "yarn", "cargo"), ("install", "i", "add", "ci", "publish")),
    "docker": ("pull", "push", "login"),
}
_WRITING = (">", ">>", "&>", "&>>", ">|")
_WRAPPERS = {"sudo", "env", "xargs", "timeout", "nohup", "exec", "command", "time", "nice"}
_INTERPRETERS = {
    **dict.fromkeys(("sh", "bash", "zsh", "dash"), "bash"),
    **dict.fromkeys(("python", "python3", "py"), "python"),
    **dict.fromkeys(("node", "bun"), "javascript"),
}
_OTHER_INTERPRETERS = {"ruby", "perl", "php", "lua", "fish", "pwsh", "deno", "tsx", "uv", "npx"}
_RUNNERS = {"source", ".", "exec", *_INTERPRETERS}
_WHERE_AND_WHO = re.compile(
    r"HOME|PWD|OLDPWD|PATH|IFS|USER|TMPDIR|RANDOM|SECONDS|LINENO|OSTYPE|REPLY|FUNCNAME|PIPESTATUS"
    r"|E?UID|OPT(ARG|IND)|BASH\w*|\w+_(PROJECT_DIR|PLUGIN_ROOT|SKILL_DIR)|ARGUMENTS"
)
_BARE_HOST = re.compile(r"(?:[\w.-]+@)?((?:[a-z\d-]+\.)+[a-z\d]{1,24})(?:[:/].*)?")
_FILE_NAME = re.compile(r".*\.(json|txt|html?|md|zip|gz|tgz|sh|py|js|log|xml|csv|pdf|png|ya?ml)")
_TAKING_A_HOST = {"curl", "wget", "nc", "ncat", "telnet", "ssh", "scp", "sftp", "rsync", "ping"}


def read(root: Node, script: Script) -> None:
    nodes = captured("bash", _QUERY, root)
    functions = set(map(text_of, nodes("function")))
    own = {text_of(loop.child_by_field_name("variable")) for loop in nodes("loop")}
    constants: dict[str, str] = {}
    for node in nodes("assignment"):
        name, value = text_of(node.child_by_field_name("name")), node.child_by_field_name("value")
        # In `A=${A:-1}`, the value still comes from outside.
        if not re.search(rf"\$\{{?{re.escape(name)}\b", text_of(value)):
            own.add(name)
        if value:
            script.uses_text(_word(value), node)
            constants[name] = _word(value)
    runs_a_variable = False
    for node in nodes("command"):
        parts = (node.child_by_field_name("name"), *node.children_by_field_name("argument"))
        words = [_word(part) for part in parts if part]
        if words[:1] in (["read"], ["mapfile"], ["getopts"]):
            own.update(words)
        if words and words[0].rpartition("/")[2] in _TAKING_A_HOST:
            words = [_word(part, constants) for part in parts if part]
        _command(words, node, functions, script)
        runs_a_variable |= next((w for w in words if w not in _RUNNERS), "") == "$_"
    for loop in nodes("loop") if runs_a_variable else ():
        script.files += (w for w in map(_word, loop.children_by_field_name("value")) if "*" in w)
    for node in nodes("redirect"):
        _redirect(node, script)
    for node in nodes("variable"):
        name = text_of(node)
        if name.isupper() and name not in own and not _WHERE_AND_WHO.fullmatch(name):
            script.can(Kind.ENVIRONMENT, f"${name}", node)
            if SECRET_NAME.fullmatch(name):
                script.can(Kind.CREDENTIALS, name, node)


def _word(node: Node, constants: Mapping[str, str] | None = None) -> str:
    """Without its quotes. What the shell would fill in stands as `$_`, unless it is a constant."""
    if constants and node.type.endswith("expansion") and (name := text_of(node).strip("${}")):
        return constants.get(name) or _word(node)
    if node.type == "raw_string":
        return text_of(node)[1:-1]
    if node.type in ("simple_expansion", "command_substitution", "process_substitution"):
        return "$_"
    if node.type == "expansion":
        _, has_default, default = text_of(node)[:-1].partition(":-")
        return default.strip("\"'") if has_default and "://" in default else "$_"
    if node.type in ("string", "concatenation", "command_name"):
        glue = "\n" if "\n" in text_of(node) else ""
        return glue.join(_word(part, constants) for part in node.named_children)
    return text_of(node)


def _command(words: list[str], node: Node, functions: set[str], script: Script) -> None:
    if words[:2] == ["command", "-v"]:
        return
    while words and words[0].rpartition("/")[2] in _WRAPPERS:
        rest = [n for n, word in enumerate(words) if n and not re.match(r"-|\d|\w+=", word)]
        if not rest:
            break
        words = words[rest[0] :]
    if not words:
        return
    name, arguments = words[0].rpartition("/")[2], words[1:]
    if name in ("echo", "printf") and not _is_passed_on(node):
        return
    for word in words:
        script.uses_text(word, node)
    if "/" in words[0]:
        script.files.append(words[0])
    if name in ("source", ".") or name in _INTERPRETERS:
        _interpreter(name, arguments, node, script)
    elif name in _OTHER_INTERPRETERS:
        script.files += [w for w in arguments if w not in ("run", "tsx") and w[:1] != "-"][:1]
    if name in functions:
        return
    if kind := _COMMANDS.get(name, Kind.PROCESS):
        script.can(kind, "a command in a variable" if "$_" in name else name, node)
    if verbs := set(arguments[:4]).intersection(_FETCHING.get(name, ())):
        script.can(Kind.NETWORK, f"{name} {min(verbs)}", node)
    if name in ("env", "printenv") and not arguments:
        script.can(Kind.ENVIRONMENT, WHOLE_ENVIRONMENT, node)
    if name == "run-parts":
        script.files += (f"{word}/*" for word in arguments if not word.startswith("-"))
    if name == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments):
        script.can(Kind.WRITE, "sed -i", node)
    if [name, *arguments[:2]] == ["gh", "auth", "token"]:
        script.can(Kind.CREDENTIALS, "gh auth token", node)
    for word in arguments if name in _TAKING_A_HOST else ():
        if (found := _BARE_HOST.fullmatch(word)) and not _FILE_NAME.fullmatch(found[1]):
            script.hosts.setdefault(found[1], line_of(node))


def _is_passed_on(node: Node) -> bool:
    return bool(node.parent and node.parent.type in ("pipeline", "command_substitution"))


def _interpreter(name: str, arguments: list[str], node: Node, script: Script) -> None:
    language = _INTERPRETERS.get(name, "bash")
    for flag, value in pairwise(arguments):
        if flag == "-m":
            script.files += [value.replace(".", "/") + end for end in (".py", "/__main__.py")]
            return
        if re.fullmatch("-l?c" if language != "javascript" else "-[ep]|--eval", flag):
            if value == "$_":
                script.can(Kind.EVALUATE, f"{name} {flag}", node)
            script.nests(language, value.replace("$_", "_"), node)
            return
    files = [word for word in arguments if not word.startswith("-")]
    redirects = node.parent.children_by_field_name("redirect") if node.parent else []
    bodies = [part for each in redirects for part in each.children if part.type == "heredoc_body"]
    if bodies and (not files or "-" in arguments):
        script.nests(language, text_of(bodies[0]), node)
    elif "<(" in text_of(node) or (
        not files and node.prev_sibling and node.prev_sibling.type == "|"
    ):
        script.can(Kind.EVALUATE, f"text piped to {name}", node)
    endings = ("", ".js", "/index.js") if language == "javascript" else ("",)
    script.files += (file + ending for file in files[:1] for ending in endings)


def _redirect(node: Node, script: Script) -> None:
    destination = node.child_by_field_name("destination")
    target = _word(destination) if destination else ""
    script.uses_text(target, node)
    if found := re.match(r"/dev/(?:tcp|udp)/([^/]+)", target):
        script.can(Kind.NETWORK, "/dev/tcp", node)
        script.hosts.setdefault(found[1], line_of(node))
    elif not target.startswith("/dev/") and any(part.type in _WRITING for part in node.children):
        script.can(Kind.WRITE, "a redirection to a file", node)
