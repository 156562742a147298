"""The command line. It translates and renders; no rule lives here."""

import os
import sys

TYPE_CHECKING = False  # Until `main` runs, Ctrl-C is a traceback, so nothing slow is imported.
if TYPE_CHECKING:
    from typing import NoReturn

__all__ = ["main"]


def main() -> None:
    """Guards what `endings` cannot: the time before a command starts, and after it ends."""
    sys.unraisablehook = _unraisable
    try:
        import signal

        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, stop_at_once)
        for name in ("stdin", "stdout", "stderr"):
            if getattr(sys, name) is None:
                setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
        from cortex.cli import root

        try:
            root.main()
        finally:
            sys.stdout.flush()
    except BaseException as fault:
        if is_interruption(fault):
            _end(130, "Interrupted.")
        if not isinstance(fault, OSError):
            raise
        if isinstance(fault, BrokenPipeError):
            os._exit(1)
        _end(1, f"error system-error: cannot write the output: {fault.strerror}")


def stop_at_once(*_: object) -> None:
    """For Ctrl-C while no command runs. Click would give it the status of a failed check."""
    _end(130, "Interrupted.")


def is_interruption(fault: BaseException | None) -> bool:
    """Whether it is Ctrl-C, which Python and libraries may wrap in an error of their own."""
    while fault is not None and not isinstance(fault, KeyboardInterrupt | SystemExit):
        fault = fault.__cause__ or fault.__context__
    return isinstance(fault, KeyboardInterrupt)


def _unraisable(event: "sys.UnraisableHookArgs") -> None:
    # In a finaliser or at exit, Python would print a traceback for Ctrl-C and then carry on.
    if is_interruption(event.exc_value):
        _end(130, "Interrupted.")
    sys.__unraisablehook__(event)


def _end(status: int, line: str) -> "NoReturn":
    """At once, since Python would try again to write the output, and complain."""
    try:
        os.write(2, f"{line}\n".encode())
    finally:
        os._exit(status)
