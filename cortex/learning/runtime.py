"""The loop on its own, with its state in one file."""

import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cortex.documents.records import read_record, write_record
from cortex.learning.experience import Ledger
from cortex.learning.facts import CordisValidationError, Feedback, Task, read_request
from cortex.learning.loop import feedback, preflight
from cortex.problems import Unreadable
from cortex.storage.disk import replace_file

_Step = Callable[[Ledger, Mapping[str, Any], datetime], tuple[object, dict[str, Any]]]


class CordisRuntime:
    """Preflight and feedback over a JSON file, which any number of processes may share."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Nothing is created until the first write."""
        self._path = Path(path).expanduser().resolve()

    def preflight(self, task: Mapping[str, Any]) -> dict[str, Any]:
        """Open a task, and return the prediction and the advice for it."""
        return self._write(preflight, task, "learning-preflight")

    def feedback(self, result: Mapping[str, Any]) -> dict[str, Any]:
        """Close a task with its outcome and evidence. Each task takes one feedback."""
        return self._write(feedback, result, "learning-feedback")

    def status(self) -> dict[str, Any]:
        """The counts, the figures of each domain and strategy, and the ten newest failures."""
        return self._read().status()

    def _write(self, step: _Step, given: object, schema_name: str) -> dict[str, Any]:
        from filelock import FileLock

        if not isinstance(given, Mapping):
            message = f"the request must be a mapping, not {type(given).__name__}"
            raise CordisValidationError(message, code="invalid-value")
        request = read_request(given, schema_name)
        if not self._path.exists():
            # A trial run, so that a refusal leaves not even a folder or a lock behind.
            step(Ledger(), request, datetime.now(UTC))
            self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self._path}.lock"):
            ledger = self._read()
            _, result = step(ledger, request, datetime.now(UTC))
            state = {
                "tasks": [each.to_json() for each in ledger.tasks.values()],
                "feedback": [each.to_json() for each in ledger.feedback.values()],
            }
            replace_file(self._path, write_record(state))
        return result

    def _read(self) -> Ledger:
        try:
            data = self._path.read_bytes()
        except FileNotFoundError:
            return Ledger()
        if not data.strip():
            return Ledger()
        try:
            state = read_record(data)
            tasks = map(Task.from_json, state["tasks"])
            return Ledger(tasks, map(Feedback.from_json, state["feedback"]))
        except (Unreadable, LookupError, TypeError, ValueError) as fault:
            if isinstance(fault, Unreadable) and fault.code == "format-too-new":
                raise CordisValidationError.of(fault.refusal(str(self._path))) from None
            message = f"{self._path} is damaged, or is not a state file of this runtime"
            hint = "It has been left as it is. Restore it, or give another path."
            raise CordisValidationError(message, hint, "record-altered") from None
