"""One size of one limit: a folder of its own, and capped processes to run in it."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

MEMORY, SECONDS = 2**30, 60
DOCUMENT = 2 * 1024 * 1024
# A process that waits for ever spends no CPU.
_WALL_SECONDS = 300

Files = Mapping[str, str]


class Cost(NamedTuple):
    seconds: float
    mebibytes: int
    command: str


class Ended(NamedTuple):
    status: int
    output: str


@dataclass
class Trial:
    root: Path
    size: int
    most: int
    costs: list[Cost] = field(default_factory=list)
    said: str = ""
    """The last answer, to explain a failure."""

    @property
    def is_over(self) -> bool:
        return self.size > self.most

    @property
    def kept(self) -> int:
        """How much is left by a limit that cuts."""
        return min(self.size, self.most)

    def write(self, files: Files) -> None:
        for path, text in {"cortex.yml": "format: 1\nsearch: {model: none}\n", **files}.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(text.encode())

    def read(self, path: str) -> str:
        return (self.root / path).read_text(encoding="utf-8")

    def run(self, line: str, *more: str, given: str = "") -> Ended:
        """`line` is split at its spaces, and `given` is the standard input."""
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
            source.write(given.encode())
            source.seek(0)
            with self.process(line, *more, stdin=source, stdout=output, stderr=output) as process:
                pass
            output.seek(0)
            self.said = output.read().decode(errors="replace")
        return Ended(process.returncode, self.said)

    def ask(self, line: str, *more: str, given: str = "") -> Any:
        """The JSON, less any notice before it."""
        output = self.run(line, *more, "--format=json", given=given).output
        return json.loads(output[output.index("{") :])

    @contextlib.contextmanager
    def process(self, line: str, *more: str, **streams: Any) -> Iterator["subprocess.Popen[bytes]"]:
        """The block must make it end."""
        command = [sys.executable, "-m", "cortex", "-C", str(self.root), *line.split(), *more]
        # In an agent's shell, the hook would also apply the rules of the agent's own workspace.
        env = os.environ | {"CLAUDE_PROJECT_DIR": str(self.root)}
        with subprocess.Popen(command, env=env, preexec_fn=_cap, **streams) as process:
            try:
                yield process
            finally:
                _, status, used = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
                self.costs.append(Cost(used.ru_utime + used.ru_stime, used.ru_maxrss // 1024, line))

    def is_refused_if_over(self, ended: Ended, refusal: str = "limit-exceeded") -> bool:
        return ended.status == 1 and refusal in ended.output if self.is_over else ended.status == 0


class Limit(NamedTuple):
    most: int
    check: Callable[[Trial], bool]
    """Whether what happens at the trial's size is what the manual says."""
    far: float = 20
    """How many times the limit is far over it."""


def filled(start: str, size: int, piece: str = "Some plain words.\n") -> str:
    return (start + piece * (size // len(piece) + 1))[:size]


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    signal.alarm(_WALL_SECONDS)
