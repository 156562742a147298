"""Prose as words: what is only a slip of the pen, and how alike two sentences are."""

import re
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache

from cortex.documents.alignment import Alignment
from cortex.documents.spelling import unaccented
from cortex.versions.rules.modality import MODAL_WORDS, NEAR_MODALS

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
