"""How a command ends when it does not succeed: in one clear line, never in a traceback."""

import contextlib
import os
from collections.abc import Iterator

import click

from cortex.cli.terminal import notice, print_json, styled
from cortex.problems import Refusal

FORMAT_KEY = "cortex.format"


@contextlib.contextmanager
def reported(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
        raise
    except KeyboardInterrupt:
        notice("Interrupted.")
        ctx.exit(130)
    except Refusal as refusal:
        _refuse(ctx, refusal)
    except Exception as fault:
        if os.environ.get("CORTEX_DEBUG") == "1":
            import traceback

            traceback.print_exc()
        elif isinstance(fault, OSError) and fault.strerror:
            message = f"{fault.filename}: {fault.strerror}" if fault.filename else fault.strerror
            _refuse(
                ctx, Refusal("system-error", 409, message, "Check the disk and the permissions.")
            )
        cause = " ".join(f"{type(fault).__name__}: {fault}".split())
        notice(f"This is a bug in Cortex ({cause}). Set CORTEX_DEBUG=1 for the traceback.")
        ctx.exit(3)


def _refuse(ctx: click.Context, refusal: Refusal) -> None:
    if ctx.meta.get(FORMAT_KEY) == "json":
        print_json(refusal)
    else:
        notice(f"{styled('error', 'red')} {refusal.code}: {refusal.message}")
        if refusal.hint:
            notice(f"  {refusal.hint}")
    ctx.exit(1)
