"""The rules for a body, and for any field that is prose."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile

from cortex.documents.spelling import counted, listed, quoted
from cortex.documents.text import composed
from cortex.documents.text_diff import Alignment
from cortex.model.terms import shared_start
from cortex.releases.levels import Reason, Rule
from cortex.versions.wording import (
    MODAL_WORDS,
    Lead,
    Outline,
    Section,
    Sentence,
    Words,
    edits,
    is_cosmetic,
    is_outright,
    needs_consent,
    outline,
    output_formats,
    permits,
    share_in,
    speaks_of_consent,
    stance,
    stance_differs,
    stems,
    waives_consent,
    words_of,
)

_RUN = 3
_MOST_ALIKE = 200

_OTHERWISE_SAME = 0.8
_REVISED = 0.6
_SAME_SUBJECT = 0.4

_STILL_THERE = 0.3
_SAME_TITLE = 0.5
_RELIED_ON = re.compile(
    r"^(?:(?:required|expected|final) )?(?:(?:in|out)puts?(?: (?:schema|contract|requirements))?"
    r"|(?:input|output|response|report|return) (?:format|structure|values?)|deliverables?)$"
    r"|^(?:arguments|parameters|returns|entrees?|sorties?|livrables?|format de sortie)$"
    r"|^(?:(?:core|critical|general|ground|hard|important|key|safety|security|strict) )?"
    r"(?:rules|constraints|restrictions|guardrails|boundaries|regles|contraintes)$"
    r"|^(?:safety|requirements|out of scope|securite)$"
)
_ILLUSTRATION = re.compile(r"\b(?:examples?|exemples?|samples?|recap|summary|resources)\b")
_PLACEHOLDERS = frozenset({"todo", "tbd", "wip", "n a", "coming soon", "a venir", "a faire"})


@dataclass(frozen=True, slots=True)
class Hunk:
    old: list[Sentence]
    new: list[Sentence]


class Revision:
    def __init__(self, old: str, new: str, side_texts: Callable[[], Iterable[str]] = tuple) -> None:
        """`side_texts` are the new state's side files, where text may have moved to."""
        self.old = outline(old)
        self.new = outline(new)
        self._side_texts = side_texts

    @cached_property
    def hunks(self) -> list[Hunk]:
        """The places where the prose says something else. Typos and layout are left out."""
        old, new = self.old.sentences, self.new.sentences
        if _flat(old) == _flat(new):
            return []
        keys = [sentence.words for sentence in old], [sentence.words for sentence in new]
        opcodes = Alignment(*keys).get_opcodes()
        hunks = (Hunk(old[a:b], new[c:d]) for tag, a, b, c, d in opcodes if tag != "equal")
        return [hunk for hunk in hunks if not is_cosmetic(_flat(hunk.old), _flat(hunk.new))]

    @cached_property
    def removed(self) -> list[Sentence]:
        return _without(
            [s for h in self.hunks for s in h.old], (s for h in self.hunks for s in h.new)
        )

    @cached_property
    def added(self) -> list[Sentence]:
        return _without(
            [s for h in self.hunks for s in h.new], (s for h in self.hunks for s in h.old)
        )

    @cached_property
    def side_outlines(self) -> list[Outline]:
        return [outline(text) for text in self._side_texts()]

    def standing(self, units: Iterable[Words]) -> float:
        """The share of this text that is still there, in the body or in a side file."""
        wanted = [run for unit in units for run in _runs(unit)]
        return sum(run in self._standing_runs for run in wanted) / len(wanted) if wanted else 1.0

    def counterparts(self, sentence: Sentence) -> list[Sentence]:
        """The new sentences that have most in common with an old one."""
        shared = Counter(
            n for stem in set(stems(sentence.words)) for n in self._index.get(stem, ())
        )
        ranked = sorted(shared, key=lambda n: (-shared[n], len(self.added[n].words), n))
        return [self.added[number] for number in ranked[:5]]

    def bonds_like(self, sentence: Sentence) -> Iterator[set[str]]:
        """The stems of the binding sentences that still stand, and have a rare one of its own."""
        holders = sorted((self._bonds.get(s, []) for s in set(stems(sentence.words))), key=len)
        # One that has most of its stems must have one of the rarest few.
        for found in holders[: len(holders) // 5 + 1]:
            yield from found[:_MOST_ALIKE]

    @cached_property
    def _bonds(self) -> dict[str, list[set[str]]]:
        index = defaultdict(list)
        for sentence in (s for text in (self.new, *self.side_outlines) for s in text.sentences):
            if stance(sentence.words).negations or sentence.binds:
                for stem in (subject := set(stems(sentence.words))):
                    index[stem].append(subject)
        return index

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, sentence in enumerate(self.added):
            for stem in set(stems(sentence.words)):
                index[stem].append(number)
        # A word that is everywhere says nothing of which sentence is which.
        return {stem: numbers for stem, numbers in index.items() if len(numbers) <= _MOST_ALIKE}

    @cached_property
    def _standing_runs(self) -> set[Words]:
        units = (unit for each in (self.new, *self.side_outlines) for unit in each.units)
        return {run for unit in units for run in _runs(unit)}


def _runs(words: Words) -> Iterator[Words]:
    return (words[n : n + _RUN] for n in range(max(1, len(words) - _RUN + 1)))


def _flat(sentences: Iterable[Sentence]) -> list[str]:
    return [word for sentence in sentences for word in sentence.words]


def _without(sentences: list[Sentence], others: Iterable[Sentence]) -> list[Sentence]:
    spare = Counter(sentence.words for sentence in others)
    kept = []
    for sentence in sentences:
        spare[sentence.words] -= 1
        if spare[sentence.words] < 0:
            kept.append(sentence)
    return kept


def obligation_reasons(revision: Revision, field: str) -> Iterator[Reason]:
    yield from _changed_sides(revision, field)
    yield from _dropped_formats(revision, field)
    replaced = set(_replaced(revision))
    for old in dict.fromkeys(revision.removed):
        counterparts = revision.counterparts(old)
        twin = max(counterparts, key=lambda new: _closeness(old, new), default=None)
        if twin and (_force_changed(old, twin) or _is_lifted(old, twin, revision)):
            yield Rule.OBLIGATION_CHANGED.because(field, _contrast(old.text, twin.text))
        elif needs_consent(old.text) and (waiver := _waiver(old, revision)):
            yield Rule.OBLIGATION_CHANGED.because(field, _contrast(old.text, waiver.text))
        elif old.binds and old not in replaced and not _lives_on(old, counterparts, revision):
            yield Rule.OBLIGATION_CHANGED.because(field, f"deleted {quoted(old.text)}")


def _waiver(old: Sentence, revision: Revision) -> Sentence | None:
    """What takes the place of an order to ask first, if that no longer asks."""
    in_place = [new for hunk in revision.hunks if hunk.old == [old] for new in hunk.new]
    for new in (*revision.counterparts(old), *in_place):
        if waives_consent(new.text):
            return new
    is_kept = any(speaks_of_consent(new.text) or new.binds for new in revision.added)
    return (
        None
        if is_kept or revision.standing([old.words]) > _STILL_THERE
        else next(iter(in_place), None)
    )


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


def _dropped_formats(revision: Revision, field: str) -> Iterator[Reason]:
    """Whoever parses an answer relies on its format, unless the text still names that."""
    for old in dict.fromkeys(revision.removed):
        for name in sorted(output_formats(old.text)):
            texts = (revision.new, *revision.side_outlines)
            ordered = (output_formats(each.text) for text in texts for each in text.sentences)
            is_reworded = any(name in " ".join(new.words) for new in revision.counterparts(old))
            if not (is_reworded or any(name in formats for formats in ordered)):
                yield Rule.OBLIGATION_CHANGED.because(field, f"no longer says {quoted(old.text)}")
                break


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
    return any(share_in(subject, each) >= _OTHERWISE_SAME for each in revision.bonds_like(old))


def section_reasons(revision: Revision, field: str) -> Iterator[Reason]:
    if revision.old.units and not revision.new.units:
        if revision.standing(revision.old.units) < _STILL_THERE:
            yield Rule.CAPABILITY_REMOVED.because(field, "removed all of the text")
    elif (gone := list(_removed(revision))) and not _is_rewrite(revision):
        titles = [quoted(section.title.text, 50) for section in gone]
        noun = "section" if len(titles) == 1 else "sections"
        yield Rule.CAPABILITY_REMOVED.because(field, f"removed the {noun} {listed(titles, 4)}")


def _removed(revision: Revision) -> Iterator[Section]:
    kept = Counter(_title(s) for s in revision.new.sections if s.content)
    before = Counter(_title(s) for s in revision.old.sections if s.content)
    if kept >= before:
        return
    fresh_titles = list(kept - before)
    fresh_code = set(revision.new.code) - set(revision.old.code)
    fresh = [*(sentence.words for sentence in revision.added), *map(words_of, fresh_code)]
    fresh_subjects: set[object] = {stem for words in fresh for stem in stems(words)}
    gone: set[int] = set()
    for section in revision.old.sections:
        if id(section.parent) in gone:
            gone.add(id(section))
            continue
        title = _title(section)
        if not _is_relied_on(section) or kept[title] >= before[title]:
            continue
        if any(_same_title(title, other) for other in fresh_titles):
            continue
        subjects = (stem for words in section.content for stem in stems(words))
        if share_in(subjects, fresh_subjects) >= _SAME_SUBJECT:
            continue
        if revision.standing(section.content) < _STILL_THERE:
            gone.add(id(section))
            yield section


def _is_relied_on(section: Section) -> bool:
    """Whether its heading says that it has what an agent takes, gives or is held to."""
    if all(" ".join(words) in _PLACEHOLDERS for words in section.content):
        return False
    above: Section | None = section
    while above:
        if above.depth > 1 and _ILLUSTRATION.search(" ".join(above.title.words)):
            return False
        above = above.parent
    return bool(_RELIED_ON.search(" ".join(filter(str.isalpha, section.title.words))))


def _is_rewrite(revision: Revision) -> bool:
    """A translation keeps the plan and the length of a text, and few of its words."""
    old, new = revision.old, revision.new
    same_plan = [s.depth for s in old.sections] == [s.depth for s in new.sections]
    if not same_plan or len(old.sections) < 3:
        return False
    sizes = (
        (len(before.content), len(after.content))
        for before, after in zip(old.sections, new.sections, strict=True)
    )
    prose = (sentence.words for sentence in old.sentences)
    return all(2 * now >= was for was, now in sizes) and revision.standing(prose) < _STILL_THERE


def _title(section: Section) -> Words:
    """Without its number, which changes whenever a section is put in above it."""
    words = tuple(word for word in section.title.words if not word[0].isdigit())
    return stems(words) or words


def _same_title(old: Words, new: Words) -> bool:
    return len(set(old) & set(new)) >= _SAME_TITLE * max(len(set(old)), len(set(new)), 1)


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
