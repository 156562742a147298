"""Ends the process cleanly on Ctrl-C or a failed write, before a command starts or after it."""

import os
import signal
import sys


def handle_interrupts() -> None:
    sys.unraisablehook = _unraisable
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, stop_at_once)


def exit_for(fault: BaseException) -> None:
    """Returns if it is neither Ctrl-C nor output that cannot be written."""
    if is_interruption(fault):
        stop_at_once()
    if isinstance(fault, BrokenPipeError):
        os._exit(1)
    if isinstance(fault, OSError):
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


def _end(status: int, line: str) -> None:
    """At once, since Python would try again to write the output, and complain."""
    try:
        os.write(2, f"{line}\n".encode())
    finally:
        os._exit(status)
