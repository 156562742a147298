"""Changes as text: the versions, the reasons, and the words that differ."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from cortex.cli.terminal import has_colour, one_line, styled, table
from cortex.documents.spelling import counted
from cortex.documents.text_diff import Edit, Piece, word_diff
from cortex.documents.writing import write_yaml
from cortex.releases.levels import FROM_THE_AUTHOR, Level, Reason, Rule
from cortex.releases.release import Action, Yank
from cortex.versions.change import Change, Diff, FileChange, side_file_texts, too_large_to_show

_COLOURS = {Level.MAJOR: "red", Level.MINOR: "yellow", Level.PATCH: "green"}
_MARKS = {Edit.REMOVED: ("[-", "-]", "struck"), Edit.ADDED: ("{+", "+}", "green")}
_CONTEXT_CHARACTERS = 60


def level_text(level: Level) -> str:
    return styled(level, _COLOURS[level])


def change_lines(changes: Sequence[Change], words: bool) -> Iterator[str]:
    by_id = {change.id: change for change in changes}
    # Only a diff shows words. After a bump, the advice would come too late.
    created = (change for change in changes if words and change.action is Action.CREATE)
    newcomers = {mark: one_line(c.path) for c in created if (mark := _body_mark(c, "new"))}
    for change in changes:
        if change.action is Action.CREATE and change.from_ is None:
            version, path = change.to or "no release", styled(change.path, "dim")
            yield f"{styled(change.id, 'bold')}  {version}  new  {path}"
            notes = (r for r in change.reasons if r.rule in FROM_THE_AUTHOR)
            yield from (f"  {one_line(reason_text(note))}" for note in notes)
            continue
        yield f"{styled(change.id, 'bold')}  {versions_text(change)}  {level_text(change.level)}"
        rows = [
            (styled(r.rule, _COLOURS[r.level]), one_line(reason_text(r))) for r in change.reasons
        ]
        if change.to is not None and change.to == change.from_:
            rows.append(("replaces", f"{change.to}, which is not committed on the default branch"))
        if names := affected(change, by_id):
            rows.append(("affects", ", ".join(names)))
        if change.action is Action.DELETE and (place := newcomers.get(_body_mark(change, "old"))):
            rows.append(("renamed?", f'To keep its id, run "cortex mv {change.id} {place}" first.'))
        yield from table(rows, "  ")
        if words and change.action is Action.UPDATE:
            yield from _word_lines(change)
        yield ""


def file_lines(files: Sequence[FileChange]) -> Iterator[str]:
    for file in files:
        path = styled(one_line(file.path), "bold")
        yield f"{path}  {level_text(file.level)}  {one_line(file.message)}"
        if file.texts and all(file.texts):
            yield from _hunk_lines([(file.path, *file.texts)])
        yield ""


def tally(diff: Diff) -> str:
    levels = Counter(change.level for change in diff.changes)
    summary = ", ".join(f"{number} {level}" for level, number in levels.items())
    parts = [f"{counted(len(diff.changes), 'change')}: {summary}"] if diff.changes else []
    parts += [f"{counted(len(diff.files), 'other file')} changed"] * bool(diff.files)
    parts += ["the settings changed"] * bool(diff.settings)
    parts += [f"{len(diff.powers.unread)} unread"] * bool(diff.powers.unread)
    parts += [f"{counted(len(diff.yanks), 'release')} yanked"] if diff.yanks else []
    otherwise = "No changes in the files that can be read." if diff.problems else "No changes."
    return "; ".join(parts) or otherwise


def reason_text(reason: Reason) -> str:
    has_field = reason.field and reason.rule != Rule.APPROVED
    return f"{reason.field}: {reason.message}" if has_field else reason.message


def yank_text(yank: Yank) -> str:
    return f"{yank.id}@{yank.version} is yanked" + (yank.reason and f": {yank.reason}")


def affected(change: Change, changes: Mapping[str, Change]) -> list[str]:
    projects = (f"project {pin.project} (pinned at {pin.version})" for pin in change.projects)
    return [*(_affected(each, changes) for each in change.affects), *projects]


def versions_text(change: Change) -> str:
    return f"{change.from_ or 'unreleased'} → {change.to or 'no release'}"


def _body_mark(change: Change, side: str) -> int:
    body = next((getattr(f, side) for f in change.fields if f.field == "body"), None)
    return hash(body) if body else 0


def _affected(identifier: str, changes: Mapping[str, Change]) -> str:
    change = changes.get(identifier)
    return f"{identifier} ({versions_text(change)})" if change and change.from_ else identifier


def _word_lines(change: Change) -> Iterator[str]:
    header = [f for f in change.fields if f.field != "body" and not f.field.startswith("files/")]
    before = write_yaml({f.field: f.old for f in header if f.old is not None})
    after = write_yaml({f.field: f.new for f in header if f.new is not None})
    texts = [
        (change.path, before, after),
        *((change.path, f.old or "", f.new or "") for f in change.fields if f.field == "body"),
        *side_file_texts(change),
    ]
    yield from (f"  {one_line(path)} is too large to show" for path in too_large_to_show(change))
    yield from _hunk_lines(texts)


def _hunk_lines(texts: Sequence[tuple[str, object, object]]) -> Iterator[str]:
    shown = None
    for path, old, new in texts:
        for hunk in word_diff(str(old), str(new)):
            yield f"  {styled(one_line(path) if path != shown else '⋮', 'dim')}"
            shown = path
            yield from (
                f"  │ {line}".rstrip() for line in "".join(_pieces(hunk)).rstrip("\n").split("\n")
            )


def _pieces(hunk: Sequence[Piece]) -> Iterator[str]:
    for number, (edit, text) in enumerate(hunk):
        if edit is Edit.SAME:
            yield _abridged(text, number > 0, number < len(hunk) - 1)
            continue
        opening, closing, style = _MARKS[edit]
        lines = text.split("\n") if text.strip("\n") else ["¶", ""][: 1 + (edit is Edit.ADDED)]
        marked = (
            line and (styled(line, style) if has_colour() else opening + line + closing)
            for line in lines
        )
        yield "\n".join(marked)


def _abridged(text: str, follows_edit: bool, precedes_edit: bool) -> str:
    if len(text) <= 3 * _CONTEXT_CHARACTERS or "\n" in text.strip("\n"):
        return text
    start = text[:_CONTEXT_CHARACTERS].rpartition(" ")[0] if follows_edit else ""
    end = text[-_CONTEXT_CHARACTERS:].partition(" ")[2] if precedes_edit else ""
    return f"{start} … {end}".strip(" ") + (" " if end.endswith(" ") else "")
