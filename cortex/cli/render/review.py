"""A diff as a pull request's review comment."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from html import escape
from operator import itemgetter
from typing import TypeVar

from cortex.cli.render.changes import affected, reason_text, tally, versions_text, yank_text
from cortex.cli.render.findings import repeats, shape_of
from cortex.cli.render.markdown import Section, code, fenced, fitted
from cortex.documents.spelling import counted, listed
from cortex.documents.text_diff import unified_diff
from cortex.powers.entries import Entry, PowerDiff
from cortex.powers.power import EVERYTHING
from cortex.problems import Finding
from cortex.releases.levels import FROM_THE_AUTHOR, Rule
from cortex.releases.release import Action
from cortex.review.highlights import new_commands, new_urls, reading_size
from cortex.versions.change import Change, Diff, FileChange, changed_texts, sides, too_large_to_show

T = TypeVar("T")
NO_CHANGES = "No changes."
_MOST_NAMED = 12
_CHARACTERS_IN_A_TOKEN = 4
_MOST_REASONS = 12
_MOST_AFFECTED = 30
_APOLOGY = "_This comment was cut short to fit. `cortex diff` shows every change._"


def review_comment(diff: Diff, errors: Sequence[Finding] = ()) -> str:
    """`errors` are more of them, as `validate` finds."""
    changes, problems = diff.changes, list(dict.fromkeys([*diff.problems, *errors]))
    if not (changes or problems or diff.yanks or diff.files or diff.settings or diff.powers.unread):
        return f"## Cortex review\n\n{NO_CHANGES}"
    privileges = list(_privileges(diff.powers)) or ["None."]
    settings = [
        f"- {code(f'{each.path}:{each.line}')} {code(each.message)}" for each in diff.settings
    ]
    texts = [(change.id, list(changed_texts(change))) for change in changes]
    texts += [(file.path, [(file.path, *file.texts)]) for file in diff.files if file.texts]
    sections = [
        Section("Privilege changes", 0.41, privileges),
        Section(
            "Settings",
            0.02,
            settings,
            "This review went by the base's. Later ones will go by these.\n\n",
        ),
        Section("Versions", 0.2, _said_once(changes, _cause, _version, lambda change: change.id)),
        Section(
            "Other files that agents load",
            0.02,
            _said_once(diff.files, lambda f: (f.level, f.message), _file, lambda f: f.path),
        ),
        Section("Yanked", 0.03, [f"- {code(yank_text(yank))}" for yank in diff.yanks]),
        Section("Affected profiles and projects", 0.06, list(_affected(changes))),
        Section("New URLs", 0.06, _found(changes, new_urls)),
        Section("New shell commands", 0.08, _found(changes, new_commands)),
        _sizes(changes),
        Section(
            "Errors",
            0.04,
            _said_once(problems, shape_of, _error, lambda p: p.path),
            "An atom with an error is not released.\n\n",
        ),
        Section("Diffs", 0.05, list(_diffs(texts)), separator="\n\n"),
    ]
    return fitted(f"## Cortex review\n\n{tally(diff)}", sections, _APOLOGY)


def _said_once(
    items: Iterable[T],
    key: Callable[[T], Hashable],
    text: Callable[[T], str],
    name: Callable[[T], str],
) -> list[str]:
    """Of many items that say the same, the first in full and the others by name."""
    lines = []
    for first, *others in repeats(items, key):
        lines.append(
            text(first) + (f"\n  - {_likewise(list(map(name, others)))}" if others else "")
        )
    return lines


def _likewise(names: Sequence[str]) -> str:
    return f"The same in {counted(len(names), 'other')}: {listed(map(code, names), _MOST_NAMED)}"


def _privileges(powers: PowerDiff) -> Iterator[str]:
    """What is gravest comes first, since it must be what survives a cut."""
    waiting = sorted(powers.unapproved, key=lambda entry: entry.subject != EVERYTHING)
    yield from _entries("**Gain.**", [entry for entry in waiting if entry.kind])
    yield from _entries("**Unread.**", [entry for entry in waiting if not entry.kind])
    for consent, entries in powers.approved.items():
        origin = (
            "**This pull request brings its own approval**"
            if consent.is_new
            else "The base has an approval"
        )
        yield f"- {origin}, {code(consent.path)}: {code(consent.reason, 2000)}"
        yield from _entries("Approved.", entries)
    yield from _entries("Narrowed.", powers.narrowed)
    yield from _entries("Changed code.", powers.changed_code)


def _entries(label: str, entries: Sequence[Entry]) -> list[str]:
    return _said_once(
        entries,
        lambda entry: (entry.sentence.words, entry.sentence.quotations[1:]),
        lambda e: f"- {label} {e.sentence.text(code)} ({code(f'{e.path}:{e.line}')})",
        lambda entry: entry.path,
    )


def _file(file: FileChange) -> str:
    return f"- {code(file.path)} **{file.level}**: {code(file.message)}"


def _error(problem: Finding) -> str:
    return f"- {code(f'{problem.path}:{problem.line}')} {problem.code}: {code(problem.message)}"


def _cause(change: Change) -> Hashable:
    """Two plugins that each only follow a member have the same one."""
    reasons = (r.rule if r.rule == Rule.DEPENDENCY_CHANGED else r for r in change.reasons)
    return change.action, change.level, frozenset(reasons), tuple(too_large_to_show(change))


def _version(change: Change) -> str:
    is_first = change.action is Action.CREATE and change.from_ is None
    versions = code(change.to or "no release" if is_first else versions_text(change))
    state = ", new" if is_first else ", removed" if change.action is Action.DELETE else ""
    lines = [f"- {code(change.id)} {versions} **{change.level}**{state} ({code(change.path)})"]
    # The author's own words come first, since no rule could have found them.
    reasons = sorted(change.reasons, key=lambda reason: reason.rule not in FROM_THE_AUTHOR)
    lines += [f"  - {r.rule} {code(reason_text(r), 1000)}" for r in reasons[:_MOST_REASONS]]
    lines += [f"  - {code(path)} is too large to show" for path in too_large_to_show(change)]
    if (left := len(reasons) - _MOST_REASONS) > 0:
        lines.append(f"  - and {counted(left, 'more reason')}")
    return "\n".join(lines)


def _affected(changes: Sequence[Change]) -> Iterator[str]:
    by_id = {change.id: change for change in changes}
    felt = [change for change in changes if change.affects or change.projects]
    for first, *others in repeats(felt, _cause):
        names = dict.fromkeys(code(n) for each in (first, *others) for n in affected(each, by_id))
        who = (
            f"{code(first.id)} and {counted(len(others), 'other')} affect"
            if others
            else f"{code(first.id)} affects"
        )
        for start in range(0, len(names), _MOST_AFFECTED):
            yield f"- {who} {', '.join(list(names)[start : start + _MOST_AFFECTED])}"


def _found(changes: Sequence[Change], find: Callable[[Change], list[str]]) -> list[str]:
    pairs = [(change.id, found) for change in changes for found in find(change)]
    return _said_once(
        pairs, itemgetter(1), lambda p: f"- {code(p[0])}: {code(p[1], 1000)}", itemgetter(0)
    )


def _sizes(changes: Sequence[Change]) -> Section:
    rows, total = [], 0
    for change in changes:
        old, new = sides(change)
        total += len(new.source.document.text if new else "")
        total -= len(old.source.document.text if old else "")
        before, after = reading_size(old), reading_size(new)
        if before != after:
            row = f"- {code(change.id)}: {before:,} → {after:,} ({after - before:+,})"
            rows.append((after - before, row, change.id))
    tokens = round(total / _CHARACTERS_IN_A_TOKEN)
    opening = (
        f"{total:+,} characters in all, or about {tokens:+,} tokens. "
        "Below, a profile's size includes what it uses.\n\n"
    )
    if changes and not rows:
        return Section("Size that an agent must read", 0.03, ["No change in characters."])
    rows.sort(key=lambda row: (-abs(row[0]), row[1]))
    lines = _said_once(rows, itemgetter(0), itemgetter(1), itemgetter(2))
    return Section("Size that an agent must read", 0.03, lines, opening)


def _diffs(changes: Sequence[tuple[str, Sequence[tuple[str, str, str]]]]) -> Iterator[str]:
    diffs = (
        (
            title,
            [line for p, old, new in texts for line in unified_diff(_lines(old), _lines(new), p)],
        )
        for title, texts in changes
    )
    for (title, lines), *others in repeats((each for each in diffs if each[1]), _edit):
        more = f", and the same in {counted(len(others), 'other')}" * bool(others)
        summary = f"<summary><code>{escape(title)}</code>{more}</summary>"
        yield f"<details>\n{summary}\n\n{fenced(lines, 'diff', 12_000, 2000)}\n\n</details>"


def _edit(diff: tuple[str, Sequence[str]]) -> Hashable:
    _, lines = diff
    return tuple(
        n for n in lines if n.startswith(("+", "-")) and not n.startswith(("+++ ", "--- "))
    )


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
