"""Finds the sentences whose force changed, and the prohibitions that went."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from cortex.catalogue.naming import shared_start
from cortex.versions.reasons import Reason, Rule, quoted
from cortex.versions.rules.modality import MODAL_WORDS, Lead, stance, stance_differs
from cortex.versions.rules.outline import Sentence
from cortex.versions.rules.revision import Revision
from cortex.versions.rules.words import edits, share_in, stems

_OTHERWISE_SAME = 0.8
_SAME_SUBJECT = 0.4


def obligation_reasons(revision: Revision, field: str) -> Iterator[Reason]:
    yield from _changed_sides(revision, field)
    replaced = {
        sentence
        for hunk in revision.hunks
        if any(new.forbids for new in hunk.new)
        for sentence in hunk.old
    }
    for old in dict.fromkeys(revision.removed):
        counterparts = revision.counterparts(old)
        twin = max(counterparts, key=lambda new: _closeness(old, new), default=None)
        if twin and _force_changed(old, twin):
            yield Rule.OBLIGATION_CHANGED.because(field, _contrast(old.text, twin.text))
        elif old.forbids and old not in replaced and not _lives_on(old, counterparts, revision):
            yield Rule.OBLIGATION_CHANGED.because(field, f"deleted {quoted(old.text)}")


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
    for text in (revision.new, *revision.side_outlines):
        for sentence in text.sentences:
            negates = sentence.lead is Lead.BAN or stance(sentence.words).negations
            if negates and share_in(subject, set(stems(sentence.words))) >= _OTHERWISE_SAME:
                return True
    return False
