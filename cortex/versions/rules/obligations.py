"""Finds the sentences whose force changed, and the prohibitions that went."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile

from cortex.catalogue.naming import shared_start
from cortex.versions.reasons import Reason, Rule, quoted
from cortex.versions.rules.modality import (
    MODAL_WORDS,
    Lead,
    is_outright,
    permits,
    stance,
    stance_differs,
)
from cortex.versions.rules.outline import Sentence
from cortex.versions.rules.revision import Revision
from cortex.versions.rules.words import edits, share_in, stems

_OTHERWISE_SAME = 0.8
_REVISED = 0.6
_SAME_SUBJECT = 0.4


def obligation_reasons(revision: Revision, field: str) -> Iterator[Reason]:
    yield from _changed_sides(revision, field)
    replaced = set(_replaced(revision))
    for old in dict.fromkeys(revision.removed):
        counterparts = revision.counterparts(old)
        twin = max(counterparts, key=lambda new: _closeness(old, new), default=None)
        if twin and (_force_changed(old, twin) or _is_lifted(old, twin, revision)):
            yield Rule.OBLIGATION_CHANGED.because(field, _contrast(old.text, twin.text))
        elif old.forbids and old not in replaced and not _lives_on(old, counterparts, revision):
            yield Rule.OBLIGATION_CHANGED.because(field, f"deleted {quoted(old.text)}")


def _replaced(revision: Revision) -> Iterator[Sentence]:
    """The old sentences that have something in their place, other than a neighbour's new form."""
    titles = {section.title for section in revision.new.sections}
    removed, added = set(revision.removed), set(revision.added)
    for hunk in revision.hunks:
        revised = {
            old: new
            for old in hunk.old
            for new in revision.counterparts(old)[:1]
            if _closeness(old, new)[0] >= _REVISED
        }
        taken = set(revised.values())
        spare = [new for new in hunk.new if new in added and new not in taken]
        gone = [old for old in hunk.old if old in removed and old not in revised]
        # What comes under a new heading is a new subject, unless it forbids too.
        in_place = list(takewhile(lambda new: new not in titles, spare))
        is_rewrite = len(gone) <= 2 * len(in_place) and len(spare) <= 3 * len(gone)
        if is_rewrite or any(new.forbids for new in spare):
            yield from gone


def _is_lifted(old: Sentence, new: Sentence, revision: Revision) -> bool:
    """Whether what was forbidden is now allowed or asked for, in a sentence that also changed."""
    subject, said = stems(old.words), stems(new.words)
    if not (old.forbids and old.lead is new.lead is None and is_outright(old.words)):
        return False
    if stance(new.words).negations or stance(new.words).restricts or len(subject) < 2:
        return False
    # "Never use tabs" is not lifted by "Use spaces rather than tabs": its words must stay together.
    is_whole = any(said[n : n + len(subject)] == subject for n in range(len(said)))
    is_order = said[:1] == subject[:1] and new.words[0] in old.words[1:3]
    return is_whole and (permits(new.words) or is_order) and not _lives_on(old, [], revision)


def _changed_sides(revision: Revision, field: str) -> Iterator[Reason]:
    """An item that was under "Never:" and is under "Always:", or the reverse."""
    before, after = ({(s.words, s.lead) for s in t.sentences} for t in (revision.old, revision.new))
    for old in (s for s in revision.old.sentences if s.lead and (s.words, s.lead) not in after):
        other = Lead.DUTY if old.lead is Lead.BAN else Lead.BAN
        if (old.words, other) in after and (old.words, other) not in before:
            verdict = "forbidden" if other is Lead.BAN else "required"
            yield Rule.OBLIGATION_CHANGED.because(field, f"{quoted(old.text)} is now {verdict}")


def _contrast(old: str, new: str) -> str:
    """Both sentences, from a few words before they part."""
    texts = [old.split(), new.split()]
    start = max(0, shared_start(*texts) - 4) if len(old) > 70 else 0
    return " → ".join(quoted(("…" if start else "") + " ".join(t[start:]), 70) for t in texts)


def _closeness(old: Sentence, new: Sentence) -> tuple[float, bool]:
    likeness = SequenceMatcher(None, stems(old.words)[:300], stems(new.words)[:300]).ratio()
    return likeness, not stance_differs(old.words, new.words)


def _force_changed(old: Sentence, new: Sentence) -> bool:
    if old.lead is not new.lead or not stance_differs(old.words, new.words):
        return False
    if _closeness(old, new)[0] < _OTHERWISE_SAME:
        return False
    # A modal word that comes or goes with a clause of its own is new text, not a new force.
    return any(
        MODAL_WORDS & {*before, *after} and len(stems(before)) == len(stems(after))
        for before, after in edits(old.words, new.words)
    )


def _lives_on(old: Sentence, counterparts: list[Sentence], revision: Revision) -> bool:
    """Whether something says the same: reworded, or word for word in another place."""
    subject = stems(old.words)
    if any(share_in(subject, set(stems(new.words))) >= _SAME_SUBJECT for new in counterparts):
        return True
    return any(share_in(subject, each) >= _OTHERWISE_SAME for each in revision.negations_like(old))
