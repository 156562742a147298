"""What a reviewer looks for in a change: privileges, new URLs and commands, and its size."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from cortex.catalogue.atom import Atom
from cortex.catalogue.privileges import Privileges
from cortex.catalogue.terms import AtomType, BlocType
from cortex.documents.markdown import CODE_SPAN, LineKind, scan_lines
from cortex.releases.levels import Reason, Rule
from cortex.versions import power_rules
from cortex.versions.change import Change, changed_texts, sides, with_all_used
from cortex.versions.field_rules import grant_content_reasons, side_file_reasons, use_reasons
from cortex.versions.power_rules import FIELDS

_GRANT_FIELDS = FIELDS | {"allowed-tools"}
_URL = re.compile(r"(?i)\b(?:(?:https?|ftps?|wss?|ssh|git)://|www\.)[^\s<>\"'`]+")
_SHELLS = re.compile(r"(?i)!|(?:(?:ba|z|k|fi)?sh|shell|powershell|pwsh|ps1|cmd|bat|batch)\b(?!-)")
_SESSIONS = re.compile(r"(?i)(?:console|terminal|(?:shell|sh)-?session)\b")
_PROGRAMS = (
    "apt apt-get aws az base64 bash brew bun bunx cargo cat chmod chown cp curl dd docker env eval",
    "gcloud gh git go helm iex irm iwr kill kubectl make mv nc node npm npx pip pip3 pipx pnpm",
    "powershell psql pwsh pytest python python3 rm rsync scp sh ssh sudo tar terraform uv uvx",
    "wget yarn zsh",
)
# Outside a shell's own fence, a command is known by how it starts.
_COMMAND = re.compile(rf"(?:{'|'.join(' '.join(_PROGRAMS).split())}) +[^\s=]|\.{{1,2}}/\S+\.sh\b")
_IN_PROSE = re.compile(r"\b(?:curl|wget) +(?:-|https?://)[^`]*|\b(?:sudo +)?rm +-[a-zA-Z]+ [^`]+")


def privilege_changes(change: Change) -> tuple[Reason, ...]:
    """The reasons that concern what an agent may do. All that a new atom grants is a gain."""
    old, new = sides(change)
    if old and new:
        return tuple(
            reason
            for reason in change.reasons
            if reason.rule == Rule.PRIVILEGE_GAINED or reason.field in _GRANT_FIELDS
        )
    reasons = _granted(new) if new else _lifted(old) if old else ()
    return tuple(dict.fromkeys(r for r in reasons if r.rule == Rule.PRIVILEGE_GAINED))


def gains_privilege(change: Change) -> bool:
    return any(reason.rule == Rule.PRIVILEGE_GAINED for reason in privilege_changes(change))


def new_urls(change: Change) -> list[str]:
    return _new(((old, new) for _, old, new in changed_texts(change)), _urls)


def new_commands(change: Change) -> list[str]:
    """Those in instructions. A script is all commands, and its diff shows them."""
    texts = changed_texts(change)
    read = (t for t in texts if t[0] == change.path or t[0].lower().endswith((".md", ".txt")))
    return _new(((old, new) for _, old, new in read), _commands)


def reading_size(atom: Atom | None) -> int:
    """The characters of its file. A profile's include those of all that it uses."""
    if atom is None:
        return 0
    read = with_all_used([atom]) if atom.type is AtomType.PROFILE else [atom]
    return sum(len(each.source.document.text) for each in read)


def _granted(atom: Atom) -> Iterator[Reason]:
    tools, denied = atom.privileges.tools, atom.privileges.denied
    if tools is None and atom.type is AtomType.PROFILE:
        but = f" but {', '.join(sorted(denied))}" if denied else ""
        message = f"unrestricted: it has no allowlist, so it may use every tool{but}"
        yield Rule.PRIVILEGE_GAINED.because("tools", message)
    nothing = replace(
        atom,
        source=replace(atom.source, side_files=()),
        values={"type": atom.type},
        extras={},
        uses=(),
        privileges=Privileges(None if tools is None else frozenset()),
    )
    for rules in (power_rules.grant_reasons, grant_content_reasons, use_reasons, side_file_reasons):
        yield from rules(nothing, atom)


def _lifted(atom: Atom) -> Iterator[Reason]:
    if atom.type is AtomType.GOVERNANCE or atom.bloc_type is BlocType.SCOPE:
        yield Rule.PRIVILEGE_GAINED.because(None, "it is removed, with any limit that it set")


def _new(pairs: Iterable[tuple[str, str]], find: Callable[[str], Iterable[str]]) -> list[str]:
    before: set[str] = set()
    after: dict[str, None] = {}
    for old, new in pairs:
        before.update(find(old))
        after.update(dict.fromkeys(find(new)))
    return [found for found in after if found not in before]


def _urls(text: str) -> Iterator[str]:
    for match in _URL.finditer(text.replace("](", "] (")):
        url = match[0].rstrip(".,;:!?*_~\\")
        # A closing bracket is the sentence's, unless the URL opened it.
        for opening, closing in ("()", "[]"):
            if (surplus := url.count(closing) - url.count(opening)) > 0:
                url = url.rsplit(closing, surplus)[0]
        yield url


def _commands(text: str) -> Iterator[str]:
    language = ""
    for kind, written in scan_lines(re.sub(r" ?\\\n[ \t]*", " ", text)):
        line = written.strip()
        bare = line.removeprefix("$ ")
        if kind is LineKind.FENCE:
            language = line
        elif kind is LineKind.CODE and _SHELLS.match(language):
            if line and not line.startswith("#"):
                yield bare
        elif kind is LineKind.CODE or written.startswith(("    ", "\t", "$ ")):
            is_prompted = bare != line and (not language or _SESSIONS.match(language))
            if is_prompted or _COMMAND.match(bare):
                yield bare
            elif kind is LineKind.PROSE:
                yield from _inline_commands(line)
        else:
            yield from _inline_commands(line)


def _inline_commands(line: str) -> Iterator[str]:
    for span in CODE_SPAN.finditer(line):
        code = span[2].strip().removeprefix("$ ")
        # Claude Code itself runs !`command`, before the agent reads a word.
        if line[span.start() - 1 : span.start()] == "!" or _COMMAND.match(code):
            yield code
    yield from (found[0].rstrip(". ") for found in _IN_PROSE.finditer(CODE_SPAN.sub("``", line)))
