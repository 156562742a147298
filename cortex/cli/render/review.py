"""A diff as a pull request's review comment."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape

from cortex.cli.render.changes import affected, reason_text, tally, versions_text, yank_text
from cortex.cli.render.markdown import Section, code, fenced, fitted
from cortex.documents.spelling import counted
from cortex.documents.text_diff import unified_diff
from cortex.powers.entries import PowerDiff
from cortex.powers.power import EVERYTHING
from cortex.releases.levels import FROM_THE_AUTHOR
from cortex.releases.release import Action
from cortex.review.highlights import new_commands, new_urls, reading_size
from cortex.versions.change import Change, Diff, FileChange, changed_texts, sides, too_large_to_show

_CHARACTERS_IN_A_TOKEN = 4
_MOST_REASONS = 12
_MOST_AFFECTED = 30
_APOLOGY = "_This comment was cut short to fit. `cortex diff` shows every change._"


def review_comment(diff: Diff) -> str:
    changes = diff.changes
    if not (changes or diff.problems or diff.yanks or diff.files or diff.powers.unread):
        return "## Cortex review\n\nNo changes."
    privileges = _privileges(diff.powers) or ["None."]
    errors = [f"- {code(f'{p.path}:{p.line}')} {p.code}: {code(p.message)}" for p in diff.problems]
    diffs = [_folded(change.id, changed_texts(change)) for change in changes]
    diffs += [_folded(file.path, [(file.path, *file.texts)]) for file in diff.files if file.texts]
    sections = [
        Section("Privilege changes", 0.43, privileges),
        Section("Versions", 0.2, [_version(change) for change in changes]),
        Section("Other files that agents load", 0.02, list(map(_file, diff.files))),
        Section("Yanked", 0.03, [f"- {code(yank_text(yank))}" for yank in diff.yanks]),
        Section("Affected profiles and projects", 0.06, list(_affected(changes))),
        Section("New URLs", 0.06, _found(changes, new_urls)),
        Section("New shell commands", 0.08, _found(changes, new_commands)),
        _sizes(changes),
        Section("Errors", 0.04, errors, "An atom with an error is not released.\n\n"),
        Section("Diffs", 0.05, list(filter(None, diffs)), separator="\n\n"),
    ]
    return fitted(f"## Cortex review\n\n{tally(diff)}", sections, _APOLOGY)


def _privileges(powers: PowerDiff) -> list[str]:
    """What is gravest comes first, since it must be what survives a cut."""
    gained = sorted(powers.gained, key=lambda entry: entry.subject != EVERYTHING)
    groups = {
        "**Gain.**": gained,
        "**Unread.**": powers.unread,
        "Narrowed.": powers.narrowed,
        "Changed code.": powers.changed_code,
    }
    return [
        f"- {label} {entry.sentence.text(code)} ({code(f'{entry.path}:{entry.line}')})"
        for label, entries in groups.items()
        for entry in entries
    ]


def _file(file: FileChange) -> str:
    return f"- {code(file.path)} **{file.level}**: {code(file.message)}"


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
    for change in changes:
        names = [code(name) for name in affected(change, by_id)]
        for start in range(0, len(names), _MOST_AFFECTED):
            yield f"- {code(change.id)} affects {', '.join(names[start : start + _MOST_AFFECTED])}"


def _found(changes: Sequence[Change], find: Callable[[Change], list[str]]) -> list[str]:
    return [f"- {code(c.id)}: {code(found, 1000)}" for c in changes for found in find(c)]


def _sizes(changes: Sequence[Change]) -> Section:
    rows, total = [], 0
    for change in changes:
        old, new = sides(change)
        total += len(new.source.document.text if new else "")
        total -= len(old.source.document.text if old else "")
        before, after = reading_size(old), reading_size(new)
        if before != after:
            row = f"- {code(change.id)}: {before:,} → {after:,} ({after - before:+,})"
            rows.append((-abs(after - before), row))
    tokens = round(total / _CHARACTERS_IN_A_TOKEN)
    opening = (
        f"{total:+,} characters in all, or about {tokens:+,} tokens. "
        "Below, a profile's size includes what it uses.\n\n"
    )
    if changes and not rows:
        return Section("Size that an agent must read", 0.03, ["No change in characters."])
    return Section("Size that an agent must read", 0.03, [r for _, r in sorted(rows)], opening)


def _folded(title: str, texts: Iterable[tuple[str, str, str]]) -> str | None:
    lines = [
        line for path, old, new in texts for line in unified_diff(_lines(old), _lines(new), path)
    ]
    if not lines:
        return None
    summary = f"<summary><code>{escape(title)}</code></summary>"
    return f"<details>\n{summary}\n\n{fenced(lines, 'diff', 12_000, 2000)}\n\n</details>"


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
