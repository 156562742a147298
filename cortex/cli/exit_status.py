"""How a command ends when it does not succeed: in one clear line, never in a traceback."""

import contextlib
import os
import re
import signal
import sys
from collections.abc import Iterator

import click

from cortex.cli.interrupts import is_interruption, stop_at_once
from cortex.cli.terminal import notice, print_json, show_lines, show_text, styled
from cortex.problems import Refusal

FORMAT_KEY = "cortex.format"


@contextlib.contextmanager
def reported(ctx: click.Context) -> Iterator[None]:
    try:
        with _interruptible():
            yield
    except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
        raise
    except (Exception, KeyboardInterrupt) as fault:
        if is_interruption(fault):
            notice("Interrupted.")
            ctx.exit(130)
        # If it is the output that cannot be written, this says so in place of a second error.
        sys.stdout.flush()
        if isinstance(fault, Refusal):
            _refuse(ctx, fault)
        if os.environ.get("CORTEX_DEBUG") == "1":
            import traceback

            show_text(traceback.format_exc(), err=True)
        elif refusal := _system_refusal(fault):
            _refuse(ctx, refusal)
        cause = " ".join(f"{type(fault).__name__}: {fault}".split())
        notice(f"This is a bug in Cortex ({cause}). Set CORTEX_DEBUG=1 for the traceback.")
        ctx.exit(3)


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """A command has things to finish or undo, so for it Ctrl-C is an exception."""
    if signal.getsignal(signal.SIGINT) is not stop_at_once:
        yield
        return
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        yield
    finally:
        signal.signal(signal.SIGINT, stop_at_once)


def _system_refusal(fault: BaseException) -> Refusal | None:
    if isinstance(fault, MemoryError):
        hint = "Give it more, or leave the largest files out."
        return Refusal("system-error", 409, "there is not enough memory", hint)
    if isinstance(fault, OSError) and fault.strerror:
        message = f"{fault.filename}: {fault.strerror}" if fault.filename else fault.strerror
        return Refusal("system-error", 409, message, "Check the disk and the permissions.")
    return None


def _refuse(ctx: click.Context, refusal: Refusal) -> None:
    if ctx.meta.get(FORMAT_KEY) == "json":
        print_json(refusal)
    else:
        # A message may list things, on indented lines. Any other line end is from a name in it.
        text = f"{styled('error', 'red')} {refusal.code}: {refusal.message}"
        show_lines(re.split(r"\n(?=  )", text), err=True)
        if refusal.hint:
            notice(f"  {refusal.hint}")
    ctx.exit(1)
