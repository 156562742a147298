"""Finds the sections that went whole, as against those that were moved, renamed or rewritten."""

from collections import Counter
from collections.abc import Iterator

from cortex.documents.spelling import listed
from cortex.versions.reasons import Reason, Rule, quoted
from cortex.versions.rules.outline import Section
from cortex.versions.rules.revision import Revision
from cortex.versions.rules.words import Words, share_in, stems, words_of

_STILL_THERE = 0.3
_SAME_TITLE = 0.5
_SAME_SUBJECT = 0.4
_CONTENTS = frozenset({"table of contents", "contents", "toc", "sommaire", "table des matieres"})
_PLACEHOLDERS = frozenset({"todo", "tbd", "wip", "n a", "coming soon", "a venir", "a faire"})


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
        if _says_nothing(section) or kept[title] >= before[title]:
            continue
        if any(_same_title(title, other) for other in fresh_titles):
            continue
        subjects = (stem for words in section.content for stem in stems(words))
        if share_in(subjects, fresh_subjects) >= _SAME_SUBJECT:
            continue
        if revision.standing(section.content) < _STILL_THERE:
            gone.add(id(section))
            yield section


def _says_nothing(section: Section) -> bool:
    is_contents = " ".join(filter(str.isalpha, section.title.words)) in _CONTENTS
    return is_contents or all(" ".join(words) in _PLACEHOLDERS for words in section.content)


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
