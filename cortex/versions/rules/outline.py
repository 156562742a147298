"""A body as the text rules see it: sentences, lines of code and sections, without their layout."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from cortex.documents.markdown import CODE_SPAN, LineKind, scan_lines
from cortex.versions.rules.modality import MODAL_WORDS, Lead, is_prohibition, lead_of
from cortex.versions.rules.words import Words, words_of

_QUOTE = re.compile(r"^(?:\s*>)+")
_HEADING = re.compile(r"\s{0,3}(#{1,6})\s+(.*)")
_ITEM = re.compile(r"\s*(?:[-*+•]|[0-9]{1,3}[.)])\s+(.*)")
_RULE = re.compile(r"[-=*_\s|:]+")
_SENTENCE_END = re.compile(r"(?<=[.!?。])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)[*_\"')]*\s+")
_ADDRESS = re.compile(
    r"https?://[^\s<>()\[\]\"'`*]*[\w/]|(?<=\]\()[^\s()]+|(?<![\w-])--[a-z][\w-]*"
)
# A file's name, or a word with a capital after its first letter.
_NAME = re.compile(r"\b(?:[\w-]{2,60}\.[a-z]{2,4}|[A-Za-z][a-z]*[A-Z][A-Za-z]*)\b")


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    words: Words
    lead: Lead | None = None
    """Set for an item of a list of things that must, or must not, be done."""

    @property
    def forbids(self) -> bool:
        return self.lead is Lead.BAN or is_prohibition(self.text)


@dataclass(slots=True)
class Section:
    title: Sentence
    depth: int
    content: list[Words] = field(default_factory=list)
    """Each sentence and line of code under it, in its subsections too."""
    parent: "Section | None" = None


@dataclass(slots=True)
class Outline:
    sentences: list[Sentence] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)

    @property
    def prose(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    @property
    def units(self) -> list[Words]:
        return [*(sentence.words for sentence in self.sentences), *map(words_of, self.code)]

    @property
    def names(self) -> set[str]:
        """Where one letter makes another thing, such as HTTP and HTTPS. A plural does not."""
        names = (re.sub(r"(?<=[A-Z])s$", "", name) for name in _NAME.findall(self.prose))
        return {name for name in names if name.lower() not in MODAL_WORDS}

    @property
    def literals(self) -> set[str]:
        """Code spans, addresses and flags: the parts of prose where every character counts."""
        prose = self.prose
        return {span[2].strip() for span in CODE_SPAN.finditer(prose)} | set(
            _ADDRESS.findall(prose)
        )


@lru_cache(maxsize=4)
def outline(body: str) -> Outline:
    """The result is shared, since a comparison both ways reads each text twice: do not alter it."""
    reader = _Reader()
    for kind, line in scan_lines(body):
        if kind is LineKind.PROSE:
            reader.prose(_QUOTE.sub("", line))
        else:
            reader.code(f"```{line}" if kind is LineKind.FENCE and line else line)
    reader.flush()
    return reader.outline


class _Reader:
    def __init__(self) -> None:
        self.outline = Outline()
        self.section: Section | None = None
        self.block: list[str] = []
        self.in_list = False
        self.is_item = False
        self.lead: Lead | None = None

    def prose(self, line: str) -> None:
        indented = line.startswith(("    ", "\t"))
        if not line.strip():
            self.flush()
        elif _RULE.fullmatch(line):
            if (
                len(self.block) == 1
                and not self.is_item
                and re.fullmatch(r"={3,}|-{3,}", line.strip())
            ):
                self.heading(1 if "=" in line else 2, self.block.pop())
            self.flush()
        elif item := _ITEM.fullmatch(line):
            self.flush()
            self.block, self.is_item, self.in_list = [item[1]], True, True
        elif indented and not self.block and not self.in_list:
            self.code(line)
        elif heading := _HEADING.fullmatch(line):
            self.flush()
            self.heading(len(heading[1]), heading[2].rstrip("# "))
        else:
            if line.lstrip().startswith(("|", "**")) and not line.startswith("  "):
                self.flush()
            self.in_list = self.in_list and bool(self.block or line[0] in " \t")
            self.block.append(line)

    def code(self, line: str) -> None:
        self.flush()
        if line.strip():
            self.outline.code.append(line.rstrip())
            self.hold(words_of(line))

    def heading(self, depth: int, text: str) -> None:
        title = Sentence(text, words_of(text))
        while self.section and self.section.depth >= depth:
            self.section = self.section.parent
        self.section = Section(title, depth, parent=self.section)
        self.outline.sections.append(self.section)
        self.outline.sentences.append(title)
        self.in_list, self.lead = False, lead_of(text)

    def flush(self) -> None:
        text = " ".join(" ".join(self.block).split())
        for part in _SENTENCE_END.split(text):
            if words := words_of(part):
                self.outline.sentences.append(
                    Sentence(part, words, self.lead if self.is_item else None)
                )
                self.hold(words)
        if text and not self.is_item:
            self.lead = lead_of(text)
        self.block, self.is_item = [], False

    def hold(self, words: Words) -> None:
        section = self.section if words else None
        while section:
            section.content.append(words)
            section = section.parent
