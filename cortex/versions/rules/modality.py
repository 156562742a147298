"""What a sentence obliges or forbids, in English and French. Words come without accents."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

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
_SHOUTED = re.compile(r"\b(?:NEVER|DO NOT|DON['’]T)\W+(?!(?i:forget|hesitate))\w")
_OBLIGING = re.compile(r"(?:you )?(?:always|must|must do|do|do'?s|toujours|à faire)")
_BANNING = re.compile(
    r"(?:.* )?(?:never|do not|don'?ts?|must not|will not|not to do"
    r"|forbidden|prohibited|ne pas|jamais)"
    r"(?: do| actions| faire)?"
)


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
