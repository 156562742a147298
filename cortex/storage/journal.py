"""Applies a plan whole or not at all.

New content is first staged under `.cortex/journal/`, with a manifest of the steps. Only then do the
workspace's files change. If the command dies, the next one looks at those files: it finishes a
change that shows in any of them, and drops one that shows in none.
"""

import contextlib
import errno
import hashlib
import json
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cortex.layout import STATE_FOLDER
from cortex.problems import Refusal
from cortex.storage import disk
from cortex.storage.plan import Plan, Step, Write

_JOURNAL = f"{STATE_FOLDER}/journal"
_MANIFEST = "manifest.json"
_FORMAT = 1
_STAMP = "stamp"
_ARRIVING = ".cortex-arriving.tmp"
_FOLDER = "folder"
_LOCK_SECONDS = 120
_THREADS = 8
_BATCH = 1000


class _Entry(NamedTuple):
    """One step. A fingerprint of None stands for no file."""

    number: int
    path: str
    before: str | None
    after: str | None


@contextlib.contextmanager
def locked(root: Path, seconds: float | None = None) -> Iterator[None]:
    """Hold the workspace's lock. A thread that holds it already may enter again."""
    from filelock import FileLock, Timeout

    seconds = _LOCK_SECONDS if seconds is None else seconds
    try:
        disk.state_folder(root)
        lock = FileLock(disk.inside(root, f"{STATE_FOLDER}/lock"), is_singleton=True)
        lock.acquire(timeout=seconds, poll_interval=0.01)
    except Timeout:
        message = f"another Cortex command has held the lock for {seconds:g} seconds"
        raise Refusal("workspace-busy", 409, message, "Wait for it to end, or stop it.") from None
    except OSError as fault:
        raise cannot_write(fault) from None
    try:
        _settle(root)
        yield
    finally:
        lock.release()


def recover(root: Path) -> None:
    """Finish or drop what an interrupted command has left, if there is any such thing."""
    disk.sweep_caches(root)
    if os.path.isdir(root / STATE_FOLDER):
        with contextlib.suppress(OSError, Refusal):
            disk.state_folder(root)
    if not os.path.exists(root / _JOURNAL):
        return
    if os.path.exists(root / _JOURNAL / _MANIFEST):
        with locked(root):
            return
    # No file has changed yet, so a reader need not wait for a writer, nor be able to write.
    with contextlib.suppress(Refusal), locked(root, 0):
        return


def apply(root: Path, plan: Plan) -> None:
    """Carry out a plan. The caller holds the lock, as it did while it made the plan."""
    if not plan:
        return
    targets = [disk.inside(root, step.path) for step in plan]
    journal = disk.inside(root, _JOURNAL)
    try:
        going: set[Path] = set()
        for step, target in zip(plan, targets, strict=True):
            _check_writable(step, target, going)
            going.update(() if isinstance(step, Write) else [target])
        _carry_out(root, _prepare(journal, plan, targets))
        _clear(journal)
    except OSError as fault:
        _settle(root, fault)
    except BaseException:
        # Ctrl-C, most likely. There is no need to leave the rest to the next command.
        _settle(root)
        raise


def leave(root: Path) -> None:
    """Take the lock's files out of a folder that is no workspace, unless a change is unfinished."""
    folder = root / STATE_FOLDER
    with contextlib.suppress(OSError):
        if {*os.listdir(folder)} <= {"lock", ".gitignore"} and not folder.is_symlink():
            for name in os.listdir(folder):
                (folder / name).unlink()
            folder.rmdir()


def cannot_write(fault: OSError) -> Refusal:
    path = fault.filename2 or fault.filename or "to the workspace"
    message = f"cannot write {path}: {fault.strerror or fault}"
    return Refusal("cannot-write", 409, message, "Check the free space and the permissions.")


def _check_writable(step: Step, target: Path, going: set[Path]) -> None:
    """Whatever can be foreseen is refused before the first file changes.

    `going` are the files that earlier steps delete.
    """
    if any(len(os.fsencode(part)) > disk.MAX_NAME_BYTES for part in target.parts):
        raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG), step.path)
    folder = next(
        parent for parent in target.parents if os.path.lexists(parent) and parent not in going
    )
    held = {path for path in target.rglob("*") if not path.is_dir()} if target.is_dir() else None
    if (held is not None and not (held and held <= going)) or not folder.is_dir():
        raise OSError(0, "a file and a folder would have the same name", step.path)
    if not os.access(folder, os.W_OK):
        raise OSError(0, "its folder is read-only", step.path)


def _prepare(journal: Path, plan: Plan, targets: Sequence[Path]) -> list[_Entry]:
    from concurrent.futures import ThreadPoolExecutor

    def stage(number: int) -> _Entry:
        step, target, staged = plan[number], targets[number], journal / str(number)
        if not isinstance(step, Write):
            return _Entry(number, step.path, _fingerprint(target), None)
        data = step.data
        try:
            disk.create_file(staged, data, 0o777 if step.executable else 0o666)
        except OSError as fault:
            # The user knows the file by its own name.
            raise OSError(fault.errno, fault.strerror, step.path) from None
        if step.executable is None and target.is_file():
            staged.chmod(stat.S_IMODE(target.stat().st_mode))
        return _Entry(number, step.path, _fingerprint(target), _digest(data))

    journal.mkdir()
    (journal / _STAMP).touch()
    # Most of the time goes in waiting for the disk, which threads can do side by side.
    entries: list[_Entry] = []
    with ThreadPoolExecutor(_THREADS) as pool:
        for start in range(0, len(plan), _BATCH):
            numbers = range(len(plan))[start : start + _BATCH]
            entries += (pool.map if len(plan) > _THREADS else map)(stage, numbers)
    manifest = {"format": _FORMAT, "origin": _origin(journal), "steps": entries}
    disk.replace_file(journal / _MANIFEST, json.dumps(manifest).encode())
    disk.sync_folder(journal.parent)
    return entries


def _carry_out(root: Path, entries: Sequence[_Entry]) -> None:
    for entry in entries:
        target = root / entry.path
        if entry.after is None:
            target.unlink(missing_ok=True)
            _remove_empty_folders(root, target.parent)
        else:
            _publish(root / _JOURNAL / str(entry.number), target)
    for folder in {str(folder) for entry in entries for folder in Path(entry.path).parents}:
        disk.sync_folder(root / folder)


def _publish(staged: Path, target: Path) -> None:
    """The staged file stays, in case `git stash` or the like takes this one away after a crash."""
    target.parent.mkdir(parents=True, exist_ok=True)
    arriving = target.with_name(_ARRIVING)
    try:
        os.link(staged, arriving)
    except OSError:
        # The folder is on another disk, or on one that has no hard links.
        arriving.unlink(missing_ok=True)
        disk.create_file(arriving, staged.read_bytes(), stat.S_IMODE(staged.stat().st_mode))
    os.replace(arriving, target)
    # A rename does nothing if both names are already those of one file.
    arriving.unlink(missing_ok=True)


def _settle(root: Path, cause: OSError | None = None) -> None:
    """Finish or drop the journal's change. If it is dropped, its `cause` is refused."""
    is_begun = False
    if os.path.lexists(root / _JOURNAL):
        journal = disk.inside(root, _JOURNAL)
        try:
            entries = _entries(root, journal)
            now = {entry.path: _fingerprint(disk.inside(root, entry.path)) for entry in entries}
            is_begun = any(now[each.path] == each.after != each.before for each in entries)
            # A file that is neither as it was nor as planned has been edited, and the edit stays.
            waiting = [
                entry
                for entry in entries
                if now[entry.path] == entry.before
                or (now[entry.path], entry.before) == (None, _FOLDER)
            ]
            for folder in {(root / entry.path).parent for entry in entries}:
                with contextlib.suppress(OSError):
                    (folder / _ARRIVING).unlink()
                _remove_empty_folders(root, folder)
            if is_begun:
                _check_staged(journal, waiting)
                _carry_out(root, waiting)
            _clear(journal)
        except OSError as fault:
            raise _unfinished(fault) if is_begun else cannot_write(cause or fault) from None
    if cause and not is_begun:
        raise cannot_write(cause) from None


def _check_staged(journal: Path, entries: Sequence[_Entry]) -> None:
    for entry in entries:
        if _fingerprint(journal / str(entry.number)) != entry.after:
            raise OSError(0, "its copy in the journal is damaged", entry.path)


def _unfinished(fault: OSError) -> Refusal:
    message = f"a change is half made, and Cortex {cannot_write(fault).message}"
    hint = f"Put that right, and the next command finishes it. Or delete {_JOURNAL}/, and use git."
    return Refusal("cannot-write", 409, message, hint)


def _clear(journal: Path) -> None:
    import shutil

    if journal.is_symlink() or not journal.is_dir():
        journal.unlink()
        return
    (journal / _MANIFEST).unlink(missing_ok=True)
    shutil.rmtree(journal)


def _entries(root: Path, journal: Path) -> list[_Entry]:
    """None of a journal that is unfinished or damaged, or that came with a clone."""
    try:
        manifest = json.loads((journal / _MANIFEST).read_bytes())
        if manifest["format"] > _FORMAT:
            message = f"a newer Cortex was interrupted, and left its change in {_JOURNAL}/"
            raise Refusal("format-too-new", 422, message, "Upgrade Cortex.")
        if manifest["origin"] != _origin(journal) and _may_be_cloned(root):
            return []
        return [_Entry(int(n), str(path), *prints) for n, path, *prints in manifest["steps"]]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError, RecursionError):
        return []


def _origin(journal: Path) -> list[int]:
    """What no clone or archive can set. Unlike a time of change, it outlasts `chmod -R`."""
    status = (journal / _STAMP).stat()
    return [status.st_ino, status.st_mtime_ns]


def _may_be_cloned(root: Path) -> bool:
    """A journal that was copied or restored with its checkout is the user's: git lacks it."""
    from cortex.storage.repository import Repository

    repository = Repository(root)
    if not repository.exists:
        return True
    tracked = repository.run("ls-files", "-z").lower().split(b"\0")
    return any(path.partition(b"/")[0] == STATE_FOLDER.encode() for path in tracked)


def _fingerprint(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except IsADirectoryError:
        return _FOLDER


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _remove_empty_folders(root: Path, folder: Path) -> None:
    with contextlib.suppress(OSError):
        while folder != root:
            with contextlib.suppress(FileNotFoundError):
                folder.rmdir()
            folder = folder.parent
