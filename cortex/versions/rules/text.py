"""The rules for a body, and for any field that is prose."""

from collections.abc import Callable, Iterable, Iterator

from cortex.documents.spelling import counted
from cortex.documents.text import composed
from cortex.versions.reasons import Reason, Rule, quoted
from cortex.versions.rules.obligations import obligation_reasons
from cortex.versions.rules.outline import Sentence
from cortex.versions.rules.revision import Revision
from cortex.versions.rules.sections import section_reasons


def body_reasons(old: str, new: str, side_texts: Callable[[], Iterable[str]]) -> list[Reason]:
    old, new = composed(old), composed(new)
    if old == new:
        return []
    revision = Revision(old, new, side_texts)
    content = list(_content_reasons(revision))
    if not content:
        return [Rule.WORDING_FIXED.because("body", "typos, punctuation or layout")]
    return [*section_reasons(revision, "body"), *obligation_reasons(revision, "body"), *content]


def prose_field_reasons(field: str, old: str, new: str, message: str) -> list[Reason]:
    revision = Revision(old, new)
    if not any(_content_reasons(revision)):
        return [Rule.WORDING_FIXED.because(field, "typos, punctuation or layout")]
    return [*obligation_reasons(revision, field), Rule.FIELD_CHANGED.because(field, message)]


def _content_reasons(revision: Revision) -> Iterator[Reason]:
    removed, added = revision.removed, revision.added
    if added and not removed:
        yield Rule.CONTENT_ADDED.because("body", f"added {_some(added)}")
    elif added:
        yield Rule.CONTENT_CHANGED.because("body", f"replaced {_some(removed)} with {_some(added)}")
    elif removed:
        moved = revision.standing(sentence.words for sentence in removed) > 0.9
        yield Rule.CONTENT_CHANGED.because(
            "body", f"{'moved' if moved else 'cut'} {_some(removed)}"
        )
    elif revision.hunks:
        yield Rule.CONTENT_CHANGED.because("body", "put the text in another order")
    elif literal := _changed_literal(revision) or _changed_name(revision):
        yield Rule.CONTENT_CHANGED.because("body", f"changed {quoted(literal)}")

    old_code, new_code = revision.old.code, revision.new.code
    remaining = iter(new_code)
    if not all(line in remaining for line in old_code):
        yield Rule.CONTENT_CHANGED.because("body", "changed code")
    elif len(new_code) > len(old_code):
        lines = counted(len(new_code) - len(old_code), "line")
        yield Rule.CONTENT_ADDED.because("body", f"added {lines} of code")


def _changed_literal(revision: Revision) -> str | None:
    """Putting backticks round a word is layout; changing what is between them is not."""
    old, new = revision.old.literals, revision.new.literals
    for literals, prose in ((old - new, revision.new.prose), (new - old, revision.old.prose)):
        if changed := next((each for each in sorted(literals) if each not in prose), None):
            return changed
    return None


def _changed_name(revision: Revision) -> str | None:
    """One name in the place of another. Other capitals or swapped letters leave it the same."""
    old, new = (
        {"".join(sorted(name.lower())): name for name in sorted(text.names)}
        for text in (revision.old, revision.new)
    )
    gone = [name for letters, name in old.items() if letters not in new]
    return gone[0] if gone and new.keys() - old.keys() else None


def _some(sentences: list[Sentence]) -> str:
    return (
        quoted(sentences[0].text, 60)
        if len(sentences) == 1
        else counted(len(sentences), "sentence")
    )
