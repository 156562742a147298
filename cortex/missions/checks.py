"""Runs a criterion's check. Only the command line comes here, never a server or a hook."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

from cortex.missions.events import CheckResult
from cortex.secrets import redact

TIME_LIMIT = 600.0
_KEPT_CHARACTERS = 2_000
# More is held than is kept, so that a credential which the cut would halve is still known as one.
_HELD_BYTES = 64 * 1024


def run_check(root: Path, criterion: str, command: str, seconds: float) -> CheckResult:
    tail = bytearray()
    process = subprocess.Popen(
        command.replace("\0", ""),
        shell=True,
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    reader = threading.Thread(target=_keep_end, args=(process.stdout, tail), daemon=True)
    reader.start()
    try:
        status: int | None = process.wait(seconds)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        _end(process)
    # A program that has left the group may hold the pipe open for ever.
    reader.join(1)
    output = redact(bytes(tail).decode(errors="replace").replace("\r\n", "\n")).strip()
    return CheckResult(criterion, command, status, output[-_KEPT_CHARACTERS:])


def _keep_end(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while data := os.read(stream.fileno(), _HELD_BYTES):
            tail += data
            del tail[:-_HELD_BYTES]


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
