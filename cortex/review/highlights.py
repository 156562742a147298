"""What a reviewer looks for in a change: new URLs and commands, and its size."""

import re
from collections.abc import Callable, Iterable, Iterator

from cortex.documents.markdown import CODE_SPAN, LineKind, scan_lines
from cortex.model.atom import Atom
from cortex.model.terms import AtomType
from cortex.versions.change import Change, changed_texts, with_all_used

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
