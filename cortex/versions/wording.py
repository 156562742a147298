"""A text as the rules see it: its words, sentences and sections, and what each sentence obliges."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from cortex.documents.markdown import CODE_SPAN, LineKind, scan_lines
from cortex.documents.spelling import unaccented
from cortex.documents.text_diff import Alignment

_NEGATIONS = frozenset(
    {"not", "never", "no", "none", "nothing", "neither", "without", "avoid", "forbidden"}
    | {"prohibited", "pas", "jamais", "aucun", "aucune", "rien", "sans", "interdit", "interdite"}
    | {"eviter", "evitez", "evite"}
)
_FORCE = frozenset(
    {"must", "shall", "always", "toujours", "doit", "dois", "doivent", "devez", "devons", "faut"}
    | {"obligatoirement", "imperativement"}
)
_ONLY = frozenset({"only", "solely", "exclusively", "seulement", "uniquement", "exclusivement"})
MODAL_WORDS = _NEGATIONS | _FORCE | _ONLY | {"ne"}
# Real words that are one letter from a modal word, so that the change is no typo.
NEAR_MODALS = frozenset(
    {"ever", "newer", "fever", "lever", "sever", "either", "one", "shell", "ton"}
)

# Turns of phrase in which a modal word forbids, obliges and restricts nothing.
_IDIOM = re.compile(
    r"\b(?:not (?:only|just)|or not$|(?<=whether )or not|no matter|yes or no|pas a pas|ou pas$"
    r"|(?:non|pas) seulement|do not (?:forget|hesitate)|ne (?:oubli|hesit)\w* pas)\b"
)
_ALTERNATIVES = frozenset({"or", "nor", "ni", "ou"})
_PERMITS = re.compile(
    r"\b(?:feel free|you (?:may|can)|(?:is|are) (?:allowed|permitted|fine|ok|okay)"
    r"|tu peux|vous pouvez|(?:est|sont) (?:permis|autorise)\w*)\b"
)
_CONDITIONS = frozenset({"unless", "until", "before", "except", "sauf", "avant"})

_CLAUSE = r"(?:^|[:;,(—–-]\s*|\b(?:and|but|so|then|you|et|mais) )(?:please )?"
_PROHIBITION = re.compile(
    rf"{_CLAUSE}(?:never (?!\w+(?:ed|[^s]s)\b)"
    r"|(?:do not|don'?t) (?!(?:forget|hesitate|worry|need|have|know)\b))"
    r"|\b(?:must|should|shall|may)(?: not|n't| never)\b"
    r"|\b(?:is|are|strictly) (?:forbidden|prohibited|not (?:allowed|permitted))\b"
    r"|\bunder no circumstances\b|\ben aucun cas\b"
    r"|^you (?:cannot|can't|can not) (?!(?:know|see|tell|be sure)\b)"
    r"|^(?:tu|vous) ne p[eo]u\w+ pas\b"
    rf"|{_CLAUSE}(?:ne |n')(?!(?:pas )?(?:h[ée]sit|oubli))"
    r"(?:\S+ ){0,3}(?:pas|jamais|aucune?|rien)\b"
    r"|\bne (?:doi[st]|doivent|devez|faut) (?:pas|jamais)\b|\binterdi(?:te?s?|ction)\b|^jamais\b"
)
_AVOID = re.compile(r"(?:please )?(?:avoid|[ée]vite[rz]?) \S")
_SHOUTED = re.compile(r"\b(?:NEVER|DO NOT|DON['’]T)\W+(?!(?i:forget|hesitate))\w")
_DUTY = re.compile(
    rf"{_CLAUSE}always (?!\w+(?:ed|[^s]s)\b)|\b(?:you|agent|it|they) (?:must|shall)\b|^must\b"
    r"|\bmust (?:always|first|be \w+ed)\b|\b(?:tu dois|vous devez|il faut)\b|^toujours\b"
    r"|^only (?:edit|modify|change|touch|write|delete|run|push|commit|access)\b"
)
_SHOUTED_DUTY = re.compile(r"\b(?:MUST|ALWAYS)\b")
# An order to consult a person.
_CONSENT = re.compile(
    rf"{_CLAUSE}(?:always |must |first )?(?:"
    r"(?:ask|check with|confirm with|consult|demandez?)\b.*\b(?:before|first|prior to|avant)\b"
    r"|confirm (?:before|first)\b"
    r"|(?:ask|get|obtain|request|requires?|seek|wait|demandez?|attendez)\b(?: \S+){0,4}"
    r" (?:approval|confirmation|consent|permission|go-ahead|sign-off|accord|autorisation)\b)"
    r"|^(?:before|avant) [^,]+, (?:always )?(?:ask\b(?!:)|check with|confirm\b|demand)"
    r"|\bonly\b.*\b(?:after|once|when|if|with)\b.*\b(?:approv|confirm[se]|confirmation|agrees|consent)"
)
_OF_CONSENT = re.compile(
    r"\b(?:ask|approv|confirm|consent|permission|consult|check with|agree|demand|accord)"
)
_UNASKED = re.compile(
    r"\b(?:without|no need (?:to|for)|(?:do not|don'?t|never) (?:need to )?|sans) ?"
    r"(?:\S+ ){0,2}?(?:ask|confirm|approv|permission|consent|check|wait|prompt|demand)"
)
_ANSWERS = re.compile(
    r"(?:(?:always|you must|you should|then|finally,) )?"
    r"(?:return|output|respond|reply|answer|emit|r[ée]pond(?:s|ez|re)|renvo(?:ie|yez|yer))\b(?!:)"
)
_FORMAT = re.compile(r"\b(?:jsonl?|yaml|toml|xml|csv|tsv|html|markdown|sarif|plain text)\b(?!\.\w)")
_OBLIGING = re.compile(r"(?:you )?(?:always|must|must do|do|do'?s|toujours|à faire)")
_BANNING = re.compile(
    r"(?:.* )?(?:never|do not|don'?ts?|must not|will not|not to do"
    r"|forbidden|prohibited|ne pas|jamais)"
    r"(?: do| actions| faire)?"
)

Words = tuple[str, ...]

_WORD = re.compile(
    r"(?<![\w-])-?[0-9]+(?:[.,:][0-9]+)*"
    r"|[\u2e80-\u9fff\uac00-\ud7af]"
    r"|\w+-(?:only|always)\b|\b(?:no|must|always|never|not)-\w+"
    r"|[^\W_]+(?:\+\+|#)?"
    # Signs that carry meaning, and characters that hide it, count as words.
    r"|[<>=+%$€£≤≥≠±\u2600-\u27bf\U0001f300-\U0001faff\u202a-\u202e\u2066-\u2069]"
    r"|~~|[\U000e0000-\U000e007f]+"
)
_CONTRACTIONS = (
    (re.compile(r"\b(?:cannot|can'?t)\b"), "can not"),
    (re.compile(r"\bwon't\b"), "will not"),
    (re.compile(r"n't\b|(?:(?<=\bdo)|(?<=\bdoes)|(?<=\bshould)|(?<=\bmust))nt\b"), " not"),
    (re.compile(r"\bn'(?=\w)"), "ne "),
    (re.compile(r"&"), " and "),
)
_MAY_CONTRACT = re.compile(r"['&]|cannot|[aodst]nt\b")
_ARTICLES = frozenset({"a", "an", "the", "le", "la", "les", "l", "un", "une"})
FUNCTION_WORDS = _ARTICLES | frozenset(
    """also and any are as at be but by can could did do does ever for from if in into is it its
    just may now of on or please s should so still than that the their them then these they
    this to we when which will with would yet you your au aux ce ces d dans de des du en est
    et il ou par pour qu que qui sur tu vous""".split()  # noqa: SIM905
)
_OPPOSITE_STARTS = ("de", "en", "ex", "im", "in", "ir", "re", "un", "up")
_MISTYPED_ARTICLES = frozenset({"teh", "hte"})
_MAX_ALIGNED = 1500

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


class Lead(Enum):
    BAN = auto()
    DUTY = auto()


class Stance(NamedTuple):
    negations: int
    binds: bool
    restricts: bool


def stance(words: Sequence[str]) -> Stance:
    words = _IDIOM.sub("", " ".join(words)).split()
    negations = sum(word in _NEGATIONS for word in words)
    # French wraps a verb in "ne … que" for "only", and in "ne … plus" for "no longer".
    bare_ne = "ne" in words and not negations
    ne_que = bare_ne and ("que" in words or "qu" in words)
    return Stance(
        negations + (bare_ne and not ne_que),
        any(word in _FORCE for word in words),
        ne_que or any(word in _ONLY for word in words),
    )


def stance_differs(old: Sequence[str], new: Sequence[str]) -> bool:
    before, after = stance(old), stance(new)
    if ("just" in old) != ("just" in new) and ("just" in new) == before.restricts:
        after = after._replace(restricts=before.restricts)
    # In "do not push or merge", one negation does the work of two.
    joined = [sum(word in _ALTERNATIVES for word in words) for words in (old, new)]
    shared = before.negations + joined[0] == after.negations + joined[1]
    if before.negations and after.negations and (shared or before.negations == after.negations):
        # "Never", "do not" and "must not" forbid alike; "should not" only advises.
        advises = ["should" in words for words in (old, new)]
        softened = advises[0] != advises[1] and before.binds != after.binds
        return softened or before.restricts != after.restricts
    return before != after


def is_prohibition(text: str) -> bool:
    forbids = _PROHIBITION.search(_bare(text)) or _SHOUTED.search(text)
    return forbids is not None and not text.rstrip("*_ ").endswith("?")


def is_duty(text: str) -> bool:
    obliges = _DUTY.search(_bare(text)) or _SHOUTED_DUTY.search(text) or needs_consent(text)
    return bool(obliges) and not text.rstrip("*_ ").endswith("?")


def needs_consent(text: str) -> bool:
    return bool(_CONSENT.search(_bare(text))) and not waives_consent(text)


def speaks_of_consent(text: str) -> bool:
    return bool(_OF_CONSENT.search(_bare(text))) and not waives_consent(text)


def waives_consent(text: str) -> bool:
    """As "without asking" does, unless that is what the sentence forbids."""
    found = _UNASKED.search(bare := _bare(text))
    return found is not None and not _PROHIBITION.search(bare[: found.start()])


def output_formats(text: str) -> set[str]:
    """Those that a sentence such as "Return JSON" orders the answer to be in."""
    return set(_FORMAT.findall(bare)) if _ANSWERS.match(bare := _bare(text)) else set()


def is_outright(words: Sequence[str]) -> bool:
    """Whether a prohibition has no condition, under which it could be put as a permission."""
    found = stance(words)
    return found.negations <= 1 and not found.restricts and _CONDITIONS.isdisjoint(words)


def permits(words: Sequence[str]) -> bool:
    return _PERMITS.search(" ".join(words)) is not None


def lead_of(text: str) -> Lead | None:
    """What a heading or a lead-in such as "Never:" makes of the list below it."""
    bare = _bare(text).rstrip(": ")
    if len(bare) > 60 or re.search(r"\b(?:and|et)\b|[&/]", bare):
        return None
    if _BANNING.fullmatch(bare):
        return Lead.BAN
    return Lead.DUTY if _OBLIGING.fullmatch(bare) else None


def _bare(text: str) -> str:
    plain = re.sub(r"[*_]|\[[ x]\]", "", text.replace("’", "'").lower())
    return re.sub(r"^\W+", "", plain)


# Most sentences are on both sides of a change.
@lru_cache(maxsize=8192)
def words_of(text: str) -> Words:
    text = unaccented(text.replace("’", "'").replace("≠", "<>")).casefold()
    for pattern, replacement in _CONTRACTIONS if _MAY_CONTRACT.search(text) else ():
        text = pattern.sub(replacement, text)
    return tuple(_WORD.findall(text))


def stems(words: Iterable[str]) -> Words:
    """The words that carry the subject, cut so that their endings do not matter."""
    meaningful = (w for w in words if w not in FUNCTION_WORDS and w not in MODAL_WORDS)
    return tuple(word.removesuffix("s")[:5] for word in meaningful)


def share_in(part: Iterable[object], whole: Set[object]) -> float:
    distinct = set(part)
    return len(distinct & whole) / len(distinct) if distinct else 0.0


def edits(old: Sequence[str], new: Sequence[str]) -> list[tuple[Words, Words]]:
    """The runs of words that differ."""
    if max(len(old), len(new)) > _MAX_ALIGNED:
        return [] if old == new else [(tuple(old), tuple(new))]
    opcodes = Alignment(old, new).get_opcodes()
    return [(tuple(old[a:b]), tuple(new[c:d])) for tag, a, b, c, d in opcodes if tag != "equal"]


def is_cosmetic(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the two differ only by typos, articles, doubled words and how words are joined."""
    # A misspelt article has its match only while the articles are still there.
    pairs = ((_essential(old), _essential(new)), (old, new))
    return any(all(_is_slip(*edit) for edit in edits(*pair)) for pair in pairs)


def _essential(words: Sequence[str]) -> list[str]:
    return [
        word
        for number, word in enumerate(words)
        if word not in _ARTICLES
        and word not in _MISTYPED_ARTICLES
        and not (number and word == words[number - 1] and word.isalpha())
    ]


def _is_slip(old: Words, new: Words) -> bool:
    joined = ["".join(words).replace("-", "") for words in (old, new)]
    if joined[0] == joined[1] and joined[0].isalpha():
        return True
    return len(old) == len(new) and all(map(_is_typo, old, new))


def _is_typo(old: str, new: str) -> bool:
    if old == new:
        return True
    short, long = sorted((old, new), key=len)
    if not (old + new).isascii() or not (old + new).isalpha():
        return False
    if len(short) < 3:
        pair = {old, new}
        return old == new[::-1] and bool(pair & FUNCTION_WORDS) and not pair & MODAL_WORDS
    if old in MODAL_WORDS or (new in MODAL_WORDS and old in NEAR_MODALS):
        return False
    # A letter in front makes another word: npm and pnpm, typical and atypical.
    start = long.removesuffix(short)
    if start in _OPPOSITE_STARTS or (len(start) == 1 and start != short[0]):
        return False
    if len(long) == 3:
        return sorted(old) == sorted(new) and _distance(old, new) == 1
    # In a short word, one other letter is more often another word: test and text, read and lead.
    if len(old) == len(new) == 4 and sorted(old) != sorted(new):
        return False
    allowed = 2 if len(short) >= 8 and old[:3] == new[:3] and old[-1] == new[-1] else 1
    return len(long) - len(short) <= allowed and len(long) < 40 and _distance(old, new) <= allowed


def _distance(old: str, new: str) -> int:
    """Letters added, dropped, replaced or swapped with their neighbour."""
    before = last = list(range(len(new) + 1))
    for i, a in enumerate(old, 1):
        row = [i]
        for j, b in enumerate(new, 1):
            cost = min(last[j] + 1, row[-1] + 1, last[j - 1] + (a != b))
            if i > 1 and j > 1 and a == new[j - 2] and b == old[i - 2]:
                cost = min(cost, before[j - 2] + 1)
            row.append(cost)
        before, last = last, row
    return last[-1]


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    words: Words
    lead: Lead | None = None
    """Set for an item of a list of things that must, or must not, be done."""
    is_title: bool = field(default=False, compare=False)

    @property
    def forbids(self) -> bool:
        # "Avoid common mistakes", as a heading, only names a subject.
        avoids = not self.is_title and _AVOID.match(_bare(self.text))
        return self.lead is Lead.BAN or bool(avoids) or is_prohibition(self.text)

    @property
    def binds(self) -> bool:
        return self.forbids or self.lead is Lead.DUTY or is_duty(self.text)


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
        title = Sentence(text, words_of(text), is_title=True)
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
