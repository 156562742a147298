"""What a Python script can do."""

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
[(import_statement) (import_from_statement)] @import
(attribute object: (identifier)) @attribute
(call) @call
(string) @string
(assignment left: (identifier) right: (_)) @assignment
"""
_NAMES = by_name(
    {
        Kind.NETWORK: """requests httpx aiohttp urllib3 urllib.request urllib2 http.client socket
            http.server socketserver smtplib ftplib imaplib poplib telnetlib xmlrpc websocket
            websockets paramiko pycurl grpc boto3 openai anthropic google.genai google.generativeai
            googleapiclient playwright selenium webbrowser asyncio.open_connection curl_cffi
            huggingface_hub""",
        Kind.ENVIRONMENT: "os.environ os.environb os.getenv os.putenv os.path.expandvars dotenv",
        Kind.PROCESS: """subprocess os.system os.popen os.fork os.kill os.startfile os.execl
            os.execlp os.execv os.execve os.execvp os.execvpe os.spawnl os.spawnv os.posix_spawn
            pty pexpect sh asyncio.create_subprocess_exec asyncio.create_subprocess_shell""",
        Kind.EVALUATE: """eval exec __import__ builtins.eval builtins.exec runpy ctypes
            importlib.import_module importlib.util.spec_from_file_location pickle.load
            pickle.loads marshal.loads yaml.unsafe_load""",
        Kind.WRITE: """os.remove os.unlink os.rename os.replace os.rmdir os.mkdir os.makedirs
            os.chmod os.symlink os.write shutil.copy shutil.copy2 shutil.copyfile shutil.copytree
            shutil.move shutil.rmtree shutil.make_archive shutil.unpack_archive""",
        Kind.CREDENTIALS: "keyring netrc getpass.getpass browser_cookie3",
        None: """requests.exceptions requests.utils socket.timeout socket.gethostname
            urllib.request.pathname2url urllib.request.url2pathname subprocess.CalledProcessError
            subprocess.TimeoutExpired subprocess.CompletedProcess""",
    }
)
_WRITING_METHOD = re.compile(
    "write_text|write_bytes|unlink|rmdir|mkdir|touch|chmod|symlink_to|extractall|save|savefig"
    "|to_(csv|excel|parquet)"
)
_VENDORED = re.compile(r"^(.*\.)?(_vendor|vendored|six\.moves)\.")
_FETCHING = re.compile("(?i)get|post|put|patch|delete|request|fetch|download|upload|send|read_")
_SPEAKING = re.compile(
    r"p?print\w*|.*\.(print|echo|debug|info|warn|warning|error|exception|critical|add_argument)"
    r"|sys\.(exit|std(out|err)\.write)|.*(Error|Exception|ArgumentParser)"
)
_JOINING = re.compile(r"(?s)(.*\.)?(format|join|dedent|strip)")
_MOST_PARTS = 8
_MOST_TEXT = 300


def read(root: Node, script: Script) -> None:
    nodes = captured("python", _QUERY, root)
    names = _Names(script)
    for node in nodes("import"):
        names.take_import(node)
    for node in nodes("assignment"):
        names.take_assignment(node)
    for node in nodes("attribute"):
        while node.parent and node.parent.type == "attribute":
            node = node.parent
        if text_of(node).partition(".")[0] in names.imported:
            names.note(dotted := names.resolved(node), node)
            if _is_whole_environment(dotted, node):
                script.can(Kind.ENVIRONMENT, WHOLE_ENVIRONMENT, node)
    for node in nodes("call"):
        _call(node, names, script)
    for node in nodes("string"):
        if is_telling(text := _literal(node)) and not _is_only_said(node):
            script.uses_text(text, node)
            if "://" in text and not URL.search(text):
                script.uses_text(names.text(_whole_sum(node)), node)
    script.files += [f"{folder}/{path}" for folder in names.search_path for path in names.modules]


class _Names:
    def __init__(self, script: Script) -> None:
        self._script = script
        self.imported: dict[str, str] = {}
        self.values: dict[str, Node] = {}
        self.modules: list[str] = []
        self.search_path: list[str] = []
        """The folders that it adds to `sys.path`, as far as they are written out."""
        self._starred: list[str] = []

    def take_import(self, node: Node) -> None:
        module = text_of(node.child_by_field_name("module_name"))
        if any(child.type == "wildcard_import" for child in node.children):
            self._starred.append(module)
        self._may_be_local(module)
        for each in node.children_by_field_name("name"):
            name = text_of(each.child_by_field_name("name") or each)
            alias = text_of(each.child_by_field_name("alias"))
            whole = f"{module}{'.' * (not module.endswith('.'))}{name}" if module else name
            first = name.partition(".")[0]
            self.imported[alias or first] = whole if alias or module else first
            self._may_be_local(whole)
            if module:
                self.note(whole, each)

    def take_assignment(self, node: Node) -> None:
        name, value = text_of(node.child_by_field_name("left")), node.child_by_field_name("right")
        if value:
            self.values[name] = value
            if value.type == "identifier" and text_of(value) in self.imported:
                self.imported[name] = self.resolved(value)

    def resolved(self, node: Node) -> str:
        first, dot, rest = text_of(node).partition(".")
        if first in self.imported:
            return self.imported[first] + dot + rest
        known = (name for module in self._starred if kind_of(name := f"{module}.{first}", _NAMES))
        return next(known, first) + dot + rest

    def text(self, node: Node, depth: int = 3) -> str:
        """A string's value, with the constants in it filled in. `{}` stands for anything else."""
        if node.type == "string_content":
            return text_of(node)
        if node.type == "identifier" and depth and (value := self.values.get(text_of(node))):
            return self.text(value, depth - 1)
        if node.type in ("string", "interpolation", "binary_operator", "concatenated_string"):
            parts = node.named_children[1:-1] if node.type == "string" else node.named_children
            return "".join(self.text(part, depth) for part in parts[:_MOST_PARTS])[:_MOST_TEXT]
        return "{}"

    def folder(self, node: Node, depth: int = 3) -> list[str]:
        """The names in a path, however it is put together."""
        if node.type == "string":
            return [name for name in _literal(node).split("/") if name.strip(".{}")]
        if node.type == "identifier" and depth and (value := self.values.get(text_of(node))):
            return self.folder(value, depth - 1)
        return [n for part in node.named_children[:_MOST_PARTS] for n in self.folder(part, depth)]

    def note(self, dotted: str, node: Node) -> Kind | None:
        if kind := kind_of(_VENDORED.sub("", dotted), _NAMES):
            self._script.can(kind, dotted, node)
        return kind

    def _may_be_local(self, module: str) -> None:
        if name := module.lstrip("."):
            path = "../" * max(0, len(module) - len(name) - 1) + name.replace(".", "/")
            self.modules += (files := [f"{path}.py", f"{path}/__init__.py"])
            self._script.files += files


def _call(node: Node, names: _Names, script: Script) -> None:
    function, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    if function is None or listed is None:
        return
    arguments = [each for each in listed.named_children if each.type != "comment"]
    first = names.values.get(text_of(arguments[0]), arguments[0]) if arguments else None
    name, written = names.resolved(function), text_of(function)
    method = name.rpartition(".")[2]
    if name == "getattr" and len(arguments) > 1 and text_of(arguments[0]) in names.imported:
        if arguments[1].type == "string":
            names.note(f"{names.resolved(arguments[0])}.{_literal(arguments[1])}", node)
        else:
            script.can(Kind.EVALUATE, f"getattr({text_of(arguments[0])}, …)", node)
    if name in ("sys.path.insert", "sys.path.append", "site.addsitedir") and arguments:
        names.search_path.append("/".join(names.folder(arguments[-1])))
    # A variable may have a module's name, as `requests` often has.
    is_global = "." not in written or written.partition(".")[0] in names.imported
    kind = names.note(name, node) if is_global and "(" not in name else None
    if kind is Kind.PROCESS and first:
        script.nests("bash", _command(first, arguments), node)
    elif method in ("urlopen", "urlretrieve"):
        script.can(Kind.NETWORK, name if kind else method, node)
    elif kind is Kind.NETWORK and first and (host := _bare_host(first)):
        script.hosts.setdefault(host, line_of(node))
    elif ("." in name and _WRITING_METHOD.fullmatch(method)) or (
        method in ("open", "ZipFile") and any(map(_is_writing_mode, arguments))
    ):
        script.can(Kind.WRITE, method, node)
    elif (
        first and first.type == "string" and _FETCHING.match(method) and URL.match(_literal(first))
    ):
        script.can(Kind.NETWORK, method, node)


def _is_whole_environment(dotted: str, node: Node) -> bool:
    """A copy that is made for a subprocess gives that nothing which it would not inherit."""
    is_given = node.parent is not None and node.parent.type == "argument_list"
    return dotted in ("os.environ.items", "os.environ.values") or (
        dotted == "os.environ" and (is_given or _is_a_value(node))
    )


def _is_a_value(node: Node) -> bool:
    above = node.parent
    is_named = above is not None and above.type in ("keyword_argument", "pair")
    return is_named and not text_of(above).startswith("env=")


def _whole_sum(node: Node) -> Node:
    sums = takewhile(lambda above: above.type == "binary_operator", ancestors(node))
    return [node, *sums][-1]


def _command(first: Node, arguments: list[Node]) -> str:
    words = first.named_children if first.type in ("list", "tuple") else None
    if words is None and len(arguments) > 1 and arguments[1].type == "string":
        words = arguments
    if words is None:
        return _literal(first) if first.type == "string" else ""
    return shlex.join(_literal(word) if word.type == "string" else "_" for word in words)


def _bare_host(argument: Node) -> str | None:
    """As `HTTPSConnection("host")` and `create_connection(("host", 443))` take it."""
    node = (
        argument.named_children[0]
        if argument.type == "tuple" and argument.named_children
        else argument
    )
    text = _literal(node) if node.type == "string" else ""
    return text.lower() if re.fullmatch(r"[\w-]+(\.[\w-]+)+", text) else None


def _is_writing_mode(argument: Node) -> bool:
    value = argument.child_by_field_name("value") or argument
    return value.type == "string" and bool(
        re.fullmatch(r"[rbt]*[wax+][bt+]*(:\w+)?", _literal(value))
    )


def _literal(string: Node) -> str:
    parts = string.named_children[1:-1]
    return "".join("{}" if part.type == "interpolation" else text_of(part) for part in parts)


def _is_only_said(string: Node) -> bool:
    """Whether it is a docstring, or goes straight to a print, a log or an error."""
    if string.parent and string.parent.type == "expression_statement":
        return True
    for above in ancestors(string):
        if above.type == "call":
            name = text_of(above.child_by_field_name("function"))
            if not _JOINING.fullmatch(name):
                return bool(_SPEAKING.fullmatch(name))
        elif above.type.endswith("statement"):
            break
    return False
