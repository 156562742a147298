"""Knows a credential by its shape or its place, and takes it out of whatever is shown or kept.

A document loses its credentials as it is read (`documents.document.parse_redacted`), so nothing
that is worked out from it can quote one. Each door then passes all that it writes through `redact`,
for those that are typed elsewhere: in a file's name, an argument or an old record.

## Secrets

- By shape, in any letter case: PEM private keys, and the keys and tokens of Anthropic, AWS, Azure
  Storage, Cortex, GitHub, GitLab, Google, Hugging Face, npm, OpenAI, PyPI, SendGrid, Slack and
  Stripe (live keys).
- By place, in settings: a value under a name such as password, token or key in a server's `env`,
  arguments, headers or URL, in a hook, or in a side file such as `.env`, `.npmrc` or `config.yml`.
- By place, in prose and code: the same, if the value also looks generated.

A reference such as `${VAR}` is no finding. Nor is a placeholder: a value with `EXAMPLE`, `YOUR`,
`xxxxx` or the like in it, or one made of plain words or a run of the alphabet.
"""

import json
import re
import string
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

REDACTED = "[redacted]"

_BASE64_LINE = r"(?:\\[nr]|[\s\"',+>]){1,40}+[a-z0-9+/=]"
_PRIVATE_KEY = (
    r"(?:[a-z0-9]{1,12} ){0,2}private key(?: block)?-----"
    r"(?:(?:\\[nr]|\s){1,40}+[\w-]{1,20}: [^\n\\]{1,100}+){0,4}"
    rf"(?P<key>(?:{_BASE64_LINE}{{32,}}+)++(?:{_BASE64_LINE}{{1,31}}+(?=\\[nr]|[\n\r\"]))?)"
)
# Each shape is matched in lower case, from a literal start that the regex engine finds quickly.
_SHAPES = (
    ("private key", "-----begin ", _PRIVATE_KEY),
    ("AWS access key", "akia", r"(?P<key>[a-z0-9]{16})\b"),
    ("AWS access key", "asia", r"(?P<key>(?=[a-z]{0,15}[0-9])[a-z0-9]{16})\b"),
    ("AWS secret key", "_access_key", r"""["']? ?[=:] ?["']?(?P<key>[a-z0-9/+]{40})(?![\w/+])"""),
    ("Azure storage key", "accountkey=", r"(?P<key>[a-z0-9+/]{86}==)"),
    *(("GitHub token", f"gh{kind}_", r"(?P<key>[a-z0-9]{36,})") for kind in "pousr"),
    ("GitHub token", "github_pat_", r"(?P<key>[a-z0-9_]{60,})"),
    ("GitLab token", "glpat-", r"(?P<key>[a-z0-9_-]{20,})"),
    ("Anthropic API key", "sk-ant-", r"(?:[a-z]{2,8}[0-9]{2}-)?(?P<key>[a-z0-9_-]{32,})"),
    ("OpenAI API key", "sk-", r"(?:proj|svcacct|admin)-(?P<key>[a-z0-9_-]{40,})"),
    ("OpenAI API key", "sk-", r"(?P<key>[a-z0-9]{48,})"),
    ("Google API key", "aiza", r"(?P<key>[a-z0-9_-]{35})(?![a-z0-9_-])"),
    ("Google client secret", "gocspx-", r"(?P<key>[a-z0-9_-]{28,})"),
    ("Slack token", "xox", r"[abeprs]-(?:[0-9]{1,16}-){1,3}(?P<key>[a-z0-9]{16,})"),
    ("Slack webhook", "hooks.slack.com/services/", r"t\w+/b\w+/(?P<key>[a-z0-9]{20,})"),
    *(("Stripe live key", f"{kind}k_live_", r"(?P<key>[a-z0-9]{20,})") for kind in "sr"),
    ("npm token", "npm_", r"(?P<key>[a-z0-9]{36,})"),
    ("PyPI token", "pypi-age", r"(?P<key>[a-z0-9_-]{50,})"),
    ("Hugging Face token", "hf_", r"(?P<key>[a-z0-9]{34,})"),
    ("SendGrid API key", "sg.", r"(?P<key>[a-z0-9_-]{22}\.[a-z0-9_-]{43})"),
    ("Cortex token", "cortex_", r"(?P<key>[a-z0-9_-]{43})(?![a-z0-9_-])"),
)
# These starts only label the credential that follows, and may be the end of a longer name.
_LABELS = frozenset({"-----begin ", "_access_key", "accountkey="})
# A token starts a word, or follows an escape such as `\n` or `%20`.
_WORD_START = r"(?:(?<![a-z0-9]{0})|(?<=\\[nrt]{0})|(?<=%[0-9a-f]{{2}}{0}))"
_ANY_START = "|".join(re.escape(start) for _, start, _ in _SHAPES).encode()
_TOKEN_BYTES = f"{string.ascii_letters}{string.digits}+/=._-".encode()
_MASK = bytes(ord("a" if byte in _TOKEN_BYTES else " ") for byte in range(256))
_BASE64_MASK = bytes(ord(" ") if byte in b"._-" else mark for byte, mark in enumerate(_MASK))
_LONG_WORD = b"a" * 20

_SETTINGS_FILE = (
    r"(?i)(?:^|/)(?:\.env[^/]*|[^/]*\.env|\.(?:npmrc|pypirc|netrc|git-credentials)|\.dev\.vars"
    r"|credentials|\.pgpass|[^/]*\.(?:ini|cfg|cnf|conf|config|properties|tfvars)"
    r"|(?:[^/]*[._-])?(?:mcp|lsp|hooks|plugin|config|(?:app)?settings|secrets?|credentials|compose"
    r"|application|database|values)(?:[._-][^/]*)?\.(?:jsonc?|ya?ml|toml|xml))$"
)
_SAMPLE_FILE = r"(?i)(?:example|sample|template|\.dist)[^/]*$|(?:^|/)(?:examples|fixtures|evals)/"
_SERVERS_IN_A_HEADER = r"(?im)^\W{0,3}(?:(?:mcp|lsp).?servers|hooks)\W{0,3}:.*(?:\n(?!\w|---).*)*"
_NAMING_WORDS = ("pass", "pw", "secret", "token", "key", "auth", "credential", "cookie", "pat")
_VARIABLE_WORDS = ("PASS", "SECRET", "TOKEN", "_KEY")

# Prose with none of these has no credential. It spares most messages the full search.
_ANY_SIGN = rf"[A-Za-z0-9+/=_-]{{20}}|@|earer |{'|'.join(_VARIABLE_WORDS)}"

_QUOTED_OR_BARE = (
    r'(?:"(?P<double>(?:\\.|[^"\\\n]){1,4000}+)"'
    r"|'(?P<single>[^'\n]{1,4000}+)'"
    r"""|(?:\\")?(?P<bare>(?:(?i:bearer|basic|token) )?[^\s"'\\]{1,4000}+))"""
)
_NAME = r"(?<![\w.(-])(?P<name>[\w.-]{2,80}+)"
_ASSIGNMENT = rf"""{_NAME}(?=\\?["']?[ \t]{{0,20}}[:=][ \t]{{0,20}}{_QUOTED_OR_BARE})"""
# On a command line, or as two entries of a list of arguments in JSON or YAML.
_OPTION = (
    r"""(?<![\w-])(?P<name>--[\w-]{2,80}+|-u)"""
    rf"""(?=["']?,?\s{{0,80}}(?:- +)?(?<=[\s,])(?!["']?-){_QUOTED_OR_BARE})"""
)
# A rule that allows one command keeps the password that was typed with it.
_IN_A_RULE = rf"\((?P<name>[A-Z][A-Z\d_]{{1,79}}+)(?==(?![:*)]){_QUOTED_OR_BARE})"
_SSHPASS = rf"\bssh(?P<name>pass)(?= -p ?(?![:*) ]){_QUOTED_OR_BARE})"
_SUSPECT = (
    r"((?i:password|passwd|token|secret|api_?key)=|sshpass -p ?)(?!['\"]?[$*{\[])[^\s&)]+"
    r"|(://[^\s/]+/(?:[^\s/]{1,40}/){0,9})(?=[\w-]*\d)(?=[\w-]*[A-Z])[A-Za-z\d_]{24,}"
)
_NETRC = rf"(?<!\S)(?P<name>password)(?=[ \t]+{_QUOTED_OR_BARE})"
# A name beside its value, as in Kubernetes and .NET; an XML element; a YAML block.
_NAME_THEN_VALUE = (
    r"""(?i)\b(?:name|key)["']?[ \t]{0,9}[:=][ \t]{0,9}["']?(?P<name>[\w.-]{2,80}+)"""
    rf"""["']?,?\s{{1,80}}["']?value["']?[ \t]{{0,9}}[:=][ \t]{{0,9}}{_QUOTED_OR_BARE}"""
)
_ELEMENT = r"<(?P<name>[\w.:-]{2,80}+)>\s{0,80}(?P<double>[^<\s]{1,4000}+)\s{0,80}</"
_BLOCK = rf"{_NAME}:[ \t]+[|>][+-]?[ \t]*\n[ \t]+(?P<double>\S[^\n]{{0,4000}}+)"
_PGPASS = r"(?m)^[^#:\n]*(?::[^:\n]*){3}:(?P<value>[^\n]+)"
_JOINED_PASSWORD = r"""(?<![^\s"'])-p(?P<value>[^\s"']{8,200}+)"""
_PATH_TOKEN = r"""://(?=[^\s"']{0,300}(?:mcp|sse|hook))[^\s"']{1,300}?/(?P<value>[\w=-]{24,300}+)"""
_URL_PASSWORD = r"""://[^\s/:@"'<>]{0,200}+:(?!\d+/)(?P<value>[^\s"'\\]{1,200})@[\w\[$]"""
_URL_TOKEN = r"""://(?P<value>[\w-]{20,200}+)@"""
_BEARER = r"earer (?P<value>[\w.~+/=-]{8,4000}+)"

_SECRET_WORD = r"(?:^| )(?:\w*(?:password|passwd|secret|token|apikey)|pass|passphrase|pwd?|pat)\b"
_SECRET_ENDING = r"(?:^| )(?:auth|authorization|credentials?|cookie|(?:api|access|private) key)$"
_KEY_ENDING = r"(?:^| )key(?: \d+| base)?$"
# With one of these, a name says something about a credential, or is that of a public key.
_ABOUT = (
    r" (?:file|path|dir|url|uri|endpoint|name|id|env|var|variable|type|header|ttl|expiry|expires"
    r"|length|limit|count|command|cmd|helper|method|mode|store|provider|prefix|stdin|arn|ref)$"
    r"|^(?:max|min|use|has|is|no|require|enable|disable|skip) "
    r"|\b(?:public|publishable|project|cache|primary|partition|sort|idempotency|page) (?:key|token)"
)
_REFERENCE = (
    r"\$\{|\$\(|^`|\{\{|^\$(?:[A-Z\d_]+|[a-z\d_]+|[A-Za-z_]+|env:\w+)$|^%\w+%$|^[<\[{(].*[>\]})]$"
    r"|^[<\[{|>][+-]?$|^[{\[]|<[A-Za-z][\w .-]{2,}>"
    r"|^(?:\.{1,2}|~|[A-Za-z]:)[/\\]|^/(?:[a-z_.-]+/)+[\w.-]+$|^[a-z][a-z0-9+]*://|^(?:env|file|input):"
    r"|^[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|^[\w/.-]+\.(?:pem|key|json|txt|p12)$|^\d{1,5}$"
)
_STAND_IN = (
    r"(?i:example|sample|placeholder|redacted|dummy|change[_ -]?(?:me|it|this)|replace|insert)"
    r"|[Yy]our(?:[^a-z]|pass|key|token|api|secret|db|own)"
    r"|(?i:x{5}|0{8})|YOUR|fake|FAKE|[_ -](?:here|HERE)\b|\.\.\.|…|\*{3}"
    # The published key of Azure's local emulator.
    r"|^Eby8vdM02xNO"
)
_PLAIN_WORDS = frozenset(
    """a access admin any api app auth basic bearer client db default dev development disabled
    empty enabled enter false foo bar guest in include key local me my mysql name no none not null
    oauth off omit on optional or origin pass passwd password postgres pw pwd real redis required
    root same secret set some string tbd test the this to todo token true unset user username value
    x xx xxx xxxx yes""".split()  # noqa: SIM905
)
_TEST_DATA = (
    r"(?i:pass|secret|test|token|key|demo|mock|invalid|123|abc)|^[a-z]+\d{1,2}$"
    # Code, and the markup of a page.
    r"|[()\s{}`]|^<|</|&#|&quot"
)


class Secret(NamedTuple):
    """Where a credential is. It never holds the credential itself."""

    kind: str
    line: int
    start: int
    end: int


_Match = tuple[int, int, str]


def find_secrets(text: str, path: str = "") -> list[Secret]:
    """The credentials in a text, in order. `path` tells a file of settings or code from prose."""
    secrets: list[Secret] = []
    line, counted = 1, 0
    # With one byte for each character, places carry over and searches are several times as fast.
    narrow = text if text.isascii() else text.encode("ascii", "replace").decode()
    matches = [*_by_shape(narrow), *_by_place(text, narrow, path)]
    for start, end, kind in sorted(matches, key=lambda match: match[0]):
        if not secrets or start >= secrets[-1].end:
            line, counted = line + text.count("\n", counted, start), start
            secrets.append(Secret(kind, line, start, end))
        elif end > secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=end)
    return secrets


def redact(text: str, path: str = "") -> str:
    """The text with a mark in place of each credential. Every line keeps its number."""
    if len(text) < 12 or (len(text) < 500 and not path and not re.search(_ANY_SIGN, text)):
        return text
    return replaced(text, find_secrets(text, path), REDACTED)


def redact_command(text: str) -> str:
    """For a command that is quoted apart from its file, where suspicion is enough."""
    return re.sub(_SUSPECT, lambda found: (found[1] or found[2]) + REDACTED, redact(text))


def replaced(text: str, secrets: list[Secret], mark: str) -> str:
    pieces, position = [], 0
    for secret in secrets:
        breaks = "\n" * text.count("\n", secret.start, secret.end)
        pieces += [text[position : secret.start], mark, breaks]
        position = secret.end
    return "".join([*pieces, text[position:]])


def redact_values(value: Any, change: Callable[[str], str] = redact) -> Any:
    """JSON data with each of its keys and texts redacted."""
    if isinstance(value, dict):
        return {redact_values(k, change): redact_values(v, change) for k, v in value.items()}
    if isinstance(value, list):
        return [redact_values(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def redact_json(data: Any) -> Any:
    """As `redact_values`, after one quick look at the whole of it, which nearly always suffices."""
    # A line end that is written as \n would join the next word.
    whole = json.dumps(data, ensure_ascii=False).replace("\\n", "\n")
    return redact_values(data) if find_secrets(whole) else data


def _by_shape(text: str) -> Iterator[_Match]:
    data = text.encode()
    if not (words := _long_words(data).lower()):
        return
    # Each credential that has only a label is 32 or more characters of base64.
    has_base64 = b"a" * 32 in words.translate(_BASE64_MASK)
    if not (has_base64 or re.search(_ANY_START, words)):
        return
    lowered = data.lower().decode()
    for kind, start, rest in _SHAPES:
        if not (has_base64 and start in lowered if start in _LABELS else start.encode() in words):
            continue
        literal = re.escape(start)
        boundary = "" if start in _LABELS else _WORD_START.format(literal)
        for match in re.finditer(literal + boundary + rest, lowered):
            if not _is_made_up(text[match.start("key") : match.end("key")]):
                keeps_label = start in _LABELS and kind != "private key"
                yield match.start("key" if keeps_label else 0), match.end(), kind


def _long_words(data: bytes) -> bytes:
    """The only places where a token can be, found in one pass rather than one for each shape."""
    masked, words, end = data.translate(_MASK) + b" ", [], 0
    while (start := masked.find(_LONG_WORD, end)) >= 0:
        end = masked.find(b" ", start)
        words.append(data[start:end])
    return b" ".join(words)


def _by_place(text: str, narrow: str, path: str) -> Iterator[_Match]:
    """In settings, any value under a telling name counts. Elsewhere it must look generated too."""
    is_prose = not path or path.lower().endswith((".md", ".mdc", ".markdown", ".txt"))
    if not is_prose and re.search(_SETTINGS_FILE, path) and not re.search(_SAMPLE_FILE, path):
        yield from _in_settings(text, 0, len(text))
        if path.endswith(".netrc"):
            yield from _named(_NETRC, text, 0, len(text), _is_filled_in)
        for line in re.finditer(_PGPASS, text) if path.endswith(".pgpass") else ():
            if _is_filled_in(line["value"]):
                yield *line.span("value"), "password"
        return
    if is_prose and path and (header := _header(text)):
        for block in re.finditer(_SERVERS_IN_A_HEADER, header):
            yield from _in_settings(text, *block.span())
    yield from _unnamed(narrow, 0, len(text), _looks_generated)
    searched = narrow if is_prose else narrow.lower()
    for start, end in _lines_with(searched, _VARIABLE_WORDS if is_prose else _NAMING_WORDS):
        yield from _named(_ASSIGNMENT, text, start, end, _looks_generated)


def _header(text: str) -> str:
    """The text up to the end of its header, if that can hold servers or hooks."""
    if "---" not in text[:200]:
        return ""
    end = text.find("---\n", text.index("---") + 4)
    header = text if end < 0 else text[:end]
    return header if "erver" in header or "ooks" in header else ""


def _lines_with(text: str, words: tuple[str, ...]) -> set[tuple[int, int]]:
    spans = set()
    for word in words:
        end = 0
        while end < len(text) and (found := text.find(word, end)) >= 0:
            end = len(text) if (end := text.find("\n", found)) < 0 else end
            spans.add((text.rfind("\n", 0, found) + 1, end))
    return spans


def _in_settings(text: str, start: int, end: int) -> Iterator[_Match]:
    for pattern in (_ASSIGNMENT, _OPTION, _IN_A_RULE, _SSHPASS, _NAME_THEN_VALUE, _ELEMENT, _BLOCK):
        yield from _named(pattern, text, start, end, _is_filled_in)
    for pattern, kind in ((_JOINED_PASSWORD, "password"), (_PATH_TOKEN, "token in a URL")):
        for match in re.compile(pattern).finditer(text, start, end):
            # A commit's id or a UUID is in one letter case.
            if _looks_generated(value := match["value"]) and value not in (
                value.lower(),
                value.upper(),
            ):
                yield *match.span("value"), kind
    yield from _unnamed(text, start, end, _is_filled_in)


def _unnamed(text: str, start: int, end: int, counts: Callable[[str], bool]) -> Iterator[_Match]:
    for sign, pattern, kind, is_secret in (
        ("@", _URL_PASSWORD, "password in a URL", counts),
        ("@", _URL_TOKEN, "token in a URL", _looks_generated),
        ("earer ", _BEARER, "bearer token", counts),
    ):
        for match in re.compile(pattern).finditer(text, start, end) if sign in text else ():
            if is_secret(match["value"]):
                yield *match.span("value"), kind


def _named(
    pattern: str, text: str, start: int, end: int, counts: Callable[[str], bool]
) -> Iterator[_Match]:
    for match in re.compile(pattern).finditer(text, start, end):
        name = match["name"]
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()
        is_login = name in ("-u", "--user")
        is_telling = re.search(f"{_SECRET_WORD}|{_SECRET_ENDING}", words) is not None
        if not (is_telling or is_login or re.search(_KEY_ENDING, words)):
            continue
        first, last = _value_span(text, match, is_login)
        value = text[first:last]
        # "Key" names many things, so its value must look like one.
        is_likely = is_telling or is_login or re.fullmatch(r"(?=.*\d)\S{8,}", value)
        is_code = match.groupdict().get("bare") and counts is _looks_generated and "." in value
        if is_likely and not is_code and not re.search(_ABOUT, words) and counts(value):
            yield first, last, f'the value of "{redact(name)}"'


def _value_span(text: str, match: re.Match[str], is_login: bool) -> tuple[int, int]:
    group = next(name for name in ("double", "single", "bare") if match[name] is not None)
    start, end = match.span(group)
    if group == "bare":
        before = text[max(0, match.start() - 100) : match.start()].rpartition("\n")[2]
        # A value on a line of its own runs to the end. One within a line ends at a separator.
        stands_alone = re.fullmatch(r"\s*(?:export |- )?", before) and match[0][0] != "-"
        rest = (
            r"""[^\n]*?(?=,?[ \t]*(?: #|\n|\Z))""" if stands_alone else r"[^&;]*?(?=[&;]|[,\]}]*\Z)"
        )
        value = re.match(rest, text[start : start + 4000] if stands_alone else text[start:end])
        end = start + (value.end() if value else 0)
    lead = re.match(r"[^:]*:|.*" if is_login else r"(?i)(?:bearer|basic|token) +|", text[start:end])
    return start + (lead.end() if lead else 0), end


def _is_filled_in(value: str) -> bool:
    """Neither a reference nor a placeholder."""
    if len(set(value)) < 3 or re.search(_REFERENCE, value) or re.search(_STAND_IN, value):
        return False
    words = re.split(r"[ ._-]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", value).lower())
    is_cut_short = re.fullmatch(r"(?i)[a-z_-]{1,12}[_-](?:x+|\*+)?", value)
    return not (_PLAIN_WORDS.issuperset(filter(None, words)) or is_cut_short)


def _looks_generated(value: str) -> bool:
    is_mixed = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value[:200])) >= 2
    # People make theirs of a word and a number.
    is_mixed = is_mixed or re.fullmatch(r"[A-Z][a-z]{3,}\d{2,4}[!#$*?]?", value) is not None
    if len(value) < 8 or not is_mixed or re.search(_TEST_DATA, value[:24]):
        return False
    return _is_filled_in(value) and not _is_made_up(value)


def _is_made_up(key: str) -> bool:
    # In a whole private key, a short word would turn up by chance.
    key = key[:80]
    if re.search(_STAND_IN, key) or len(set(key)) < 6:
        return True
    if re.fullmatch(r"[a-z]{1,12}([_-][a-z]{1,12})+|[A-Z]{1,12}([_-][A-Z]{1,12})+", key):
        return True
    # Someone ran a finger along the alphabet or the digits.
    steps = sum(ord(after) - ord(before) == 1 for before, after in pairwise(key.lower()))
    return steps > 0.7 * len(key)
