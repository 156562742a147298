"""Compares short statements: whether two say the same, and which bear on a goal.

Words decide where they can. The model, if there is one, recognises other words for the same thing.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

from cortex.search.embedder import Embedder
from cortex.search.gist import Gist
from cortex.search.statements import LONGEST, gists
from cortex.search.words import terms_of

# These say what kind of work it is, and not what it is on. Any two goals may share them.
_GENERIC_WORDS = """
    add adding api app application broken bug build change class clean cleanup code command
    component config create delete docs documentation endpoint error fail failure feature file fix
    flaky function handle implement improve integration issue make method missing module move new
    old page problem project publish refactor release remove rename review run script service set
    support task test unit update upgrade use version work write
"""
# The model is too small to know that these belong together.
_FIELDS = (
    "database db sql postgres postgresql mysql mariadb sqlite orm",
    "docker dockerfile kubernetes k8s helm podman",
    "dependencies npm pip pypi yarn pnpm maven lockfile",
    "tls ssl certificate",
    "login oauth sso saml jwt authentication password",
    "payment billing stripe paypal refund",
    "css stylesheet tailwind sass",
    "email smtp mail",
)
_WORD = re.compile(r"\w+")
# Embedding is the slow part, and callers give the newest first.
_MOST_EMBEDDED = 200

_SAME_WORDS = 0.8
# Cosines: of one statement in other words; of a synonym swapped in; of texts on one subject.
_RESTATED, _SYNONYM, _ON_SUBJECT = 0.65, 0.82, 0.5
# One word in common brings two short texts close, whatever else they say.
_ON_SUBJECT_WITH_A_WORD = 0.75
_IN_ONE_FIELD = 0.2


class Likeness:
    def __init__(self, embedder: Callable[[], Embedder | None] = lambda: None) -> None:
        """The embedder is asked for only once there is something to compare."""
        self._embedder = cache(embedder)

    def cosines(self, text: str, others: Sequence[str]) -> list[float]:
        """Zero for whatever the model is not there for, or cannot read."""
        wanted = list(dict.fromkeys(filter(None, others)))[:_MOST_EMBEDDED]
        known: dict[str, float] = {}
        if wanted and (embedder := self._embedder()) and embedder.model.can_read(text):
            own, *vectors = embedder.embed([each[:LONGEST] for each in (text, *wanted)])
            known = {each: float(own @ v) for each, v in zip(wanted, vectors, strict=True)}
        return [known.get(each, 0.0) for each in others]

    def restated(self, text: str, others: Sequence[str]) -> list[int]:
        """The places of those that say the same as the text."""
        own, *rest = gists([text, *others])
        pairs = zip(rest, self.cosines(text, others), strict=True)
        return [place for place, (gist, cosine) in enumerate(pairs) if _is_same(own, gist, cosine)]

    def relevance(self, goal: str, texts: Sequence[str]) -> list[float]:
        """For each text, above zero only if it bears on the goal."""
        own, *rest = _without_generic_words([goal, *texts])
        wanted, *telling = (gist.terms for gist in gists([own, *rest]))
        whole, *wholes = (gist.terms for gist in gists([goal, *texts]))
        fields = [set(each) for each in terms_of(_FIELDS) if not wanted.isdisjoint(each)]
        # A goal that is all generic can be compared only as a whole.
        cosines = self.cosines(own, rest) if wanted else self.cosines(goal, texts)
        akin = [
            t if any(f & terms for f in fields) else ""
            for t, terms in zip(texts, telling, strict=True)
        ]
        scores = []
        for text, terms, all_terms, cosine, in_field in zip(
            texts, telling, wholes, cosines, self.cosines(goal, akin), strict=True
        ):
            count, is_same = len(wanted & terms), text == goal or (whole and whole == all_terms)
            share = 1 if is_same else count / (len(wanted) or 1)
            least = _ON_SUBJECT_WITH_A_WORD if count or not wanted else _ON_SUBJECT
            is_close = (cosine >= least and (terms or not wanted)) or in_field >= _IN_ONE_FIELD
            # One of two words is enough, unless there is a model and it disagrees.
            is_half = share == 0.5 and (not cosine or cosine >= _ON_SUBJECT)
            bears = count > 1 or share > 0.5 or is_half or is_close
            scores.append(round(max(share, cosine, in_field), 3) if bears else 0.0)
        return scores


def _without_generic_words(texts: Sequence[str]) -> list[str]:
    openings = [text[:LONGEST] for text in texts]
    words = list({word for text in openings for word in _WORD.findall(text)})
    generic, *stems = terms_of([_GENERIC_WORDS, *words])
    dropped = {word for word, own in zip(words, stems, strict=True) if set(own) <= set(generic)}
    return [" ".join(w for w in _WORD.findall(text) if w not in dropped) for text in openings]


def _is_same(first: Gist, second: Gist, cosine: float) -> bool:
    if first.disagrees(second):
        return False
    # The model finds any two statements much alike, when all but a word is the same.
    if first.swaps_a_term(second):
        return cosine >= _SYNONYM
    return first.overlap(second) >= _SAME_WORDS or cosine >= _RESTATED
