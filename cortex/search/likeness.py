"""Compares short statements: whether two say the same, and which bear on a goal.

Words decide where they can. The model, if there is one, recognises other words for the same thing.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

from cortex.search.embedder import Embedder
from cortex.search.gist import Gist
from cortex.search.words import query_terms, terms_of

_NEGATION = re.compile(r"\b(?:not?|never|cannot|without|avoid|\w+n['’]t)\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:before|after)\b")
# Nearly every goal has one of these, so sharing one says nothing.
_PLAIN_WORDS = "add change create fix implement improve make new run set update use work write"
_LONGEST = 1_000
# Embedding is the slow part, and callers give the newest first.
_MOST_EMBEDDED = 200

_SAME_WORDS = 0.8
# Cosines: of one statement in other words; of a synonym swapped in; of texts on one subject.
_RESTATED, _SYNONYM, _ON_SUBJECT = 0.65, 0.9, 0.5
# One word in common brings two short texts close, whatever else they say.
_ON_SUBJECT_WITH_A_WORD = 0.75


def gists(texts: Sequence[str]) -> list[Gist]:
    openings = [text[:_LONGEST] for text in texts]
    found = []
    for text, terms in zip(
        openings, terms_of([_NEGATION.sub(" ", t) for t in openings]), strict=True
    ):
        figures = frozenset(term for term in terms if term[0].isdigit())
        qualifiers = _ORDER.findall(text.casefold()) + ["not"] * bool(_NEGATION.search(text))
        found.append(Gist(frozenset(terms) - figures, figures, frozenset(qualifiers)))
    return found


class Likeness:
    def __init__(self, embedder: Callable[[], Embedder | None] = lambda: None) -> None:
        """The embedder is asked for only once there is something to compare."""
        self._embedder = cache(embedder)

    def cosines(self, text: str, others: Sequence[str]) -> list[float]:
        """Zero for whatever the model is not there for, or cannot read."""
        wanted = list(dict.fromkeys(filter(None, others)))[:_MOST_EMBEDDED]
        known: dict[str, float] = {}
        if wanted and (embedder := self._embedder()) and embedder.model.can_read(text):
            own, *vectors = embedder.embed([each[:_LONGEST] for each in (text, *wanted)])
            known = {each: float(own @ v) for each, v in zip(wanted, vectors, strict=True)}
        return [known.get(each, 0.0) for each in others]

    def restated(self, text: str, others: Sequence[str]) -> list[int]:
        """The places of those that say the same as the text."""
        own, *rest = gists([text, *others])
        pairs = zip(rest, self.cosines(text, others), strict=True)
        return [place for place, (gist, cosine) in enumerate(pairs) if _is_same(own, gist, cosine)]

    def relevance(self, goal: str, texts: Sequence[str]) -> list[float]:
        """For each text, above zero only if it bears on the goal."""
        wanted, *rest = (gist.terms for gist in gists([goal, *texts]))
        telling = wanted - set(query_terms(_PLAIN_WORDS))
        scores = []
        for text, terms, cosine in zip(texts, rest, self.cosines(goal, texts), strict=True):
            count = len(telling & terms)
            share = 1 if text == goal else count / (len(wanted) or 1)
            least = _ON_SUBJECT_WITH_A_WORD if wanted & terms else _ON_SUBJECT
            bears = count > 1 or share >= 0.5 or cosine >= least
            scores.append(round(max(share, cosine), 3) if bears else 0.0)
        return scores


def _is_same(first: Gist, second: Gist, cosine: float) -> bool:
    if first.disagrees(second):
        return False
    # The model finds "at night" and "at noon" much alike, when all else is the same.
    if first.swaps_a_term(second):
        return cosine >= _SYNONYM
    return first.overlap(second) >= _SAME_WORDS or cosine >= _RESTATED
