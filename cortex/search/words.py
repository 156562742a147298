"""Cuts text into the words that the keyword index holds."""

import contextlib
import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: spaces do not mark where their words end.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U000323af]+"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CAMEL = re.compile(r"\b(?=\w*?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}))\w+")
_LANGUAGE = re.compile(r"\b([cf])(\+\+|#)")
_STOP_WORDS = """
    a about after again all also am an and any are aren as at be because been before being both but
    by can could couldn d did didn do does doesn doing don during each for from had has hasn have
    haven having he her here hers herself him himself his how i if in into is isn it its itself just
    ll m may me might more most much must my myself no nor not of on or other our ours out over
    please re s shall she should shouldn so some such t than that the their theirs them themselves
    then there these they this those through to too until up us ve very was wasn we were weren what
    when where which while who whom whose why will with would wouldn you your yours
"""
_STOP = re.compile(rf"\b(?:{'|'.join(_STOP_WORDS.split())})\b")
_MOST_TERMS = 64


def well_formed(text: str) -> str:
    """Without the lone surrogates that an argument in another encoding leaves."""
    return text.encode("utf-8", "replace").decode().replace("\0", " ")


def indexable(text: str) -> str:
    """The text with its words set apart, for FTS5's tokenizer to finish."""
    return _UNSPACED.sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", _folded(text))


@lru_cache(maxsize=256)
def query_terms(query: str) -> tuple[str, ...]:
    """A query's stems. They are looked up one by one, so no character in it is an operator."""
    return (terms_of([query])[0] or _stems([_spaced(query)])[0])[:_MOST_TERMS]


def terms_of(texts: Sequence[str]) -> list[tuple[str, ...]]:
    """The stems of each text, without its stop words."""
    return _stems([_STOP.sub(" ", _spaced(text)) for text in texts])


def is_stop_word(word: str) -> bool:
    return bool(_STOP.fullmatch(word))


def name_in_words(name: str) -> str:
    """`code-reviewer` and `CodeReviewer` as two words. A phrase stays as it is."""
    return name if " " in name else re.sub("[-_]", " ", _HUMP.sub(" ", name))


def plain_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", indexable(text))


def _spaced(text: str) -> str:
    return _UNSPACED.sub(lambda run: f" {' '.join(_pairs(run[0])) or run[0]} ", _folded(text))


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", well_formed(text))
    text = _CAMEL.sub(lambda name: f"{name[0]} {_HUMP.sub(' ', name[0])}", text).casefold()
    return _LANGUAGE.sub(lambda name: name[1] + ("sharp " if name[2] == "#" else "pp "), text)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _stems(texts: Sequence[str]) -> list[tuple[str, ...]]:
    """FTS5 lends its stemmer only to a table, so the texts go through one."""
    stems: list[dict[str, None]] = [{} for _ in texts]
    with contextlib.closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(f'CREATE VIRTUAL TABLE query USING fts5(text, tokenize="{TOKENIZER}")')
        scratch.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(query, instance)")
        scratch.executemany("INSERT INTO query (rowid, text) VALUES (?, ?)", enumerate(texts))
        found = scratch.execute("SELECT doc, CAST(term AS BLOB) FROM terms ORDER BY offset")
        for number, term in found:
            if term and (stem := term.decode(errors="ignore")):
                stems[number][stem] = None
    return list(map(tuple, stems))
