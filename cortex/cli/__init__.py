"""The command line. It translates and renders; no rule lives here."""

import os
import sys


def main() -> None:
    """Until the handler is set, Ctrl-C is a traceback. So nothing is imported before `try`."""
    try:
        from cortex.cli.interrupts import handle_interrupts

        handle_interrupts()
        for name in ("stdin", "stdout", "stderr"):
            if getattr(sys, name) is None:
                setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
        from cortex.cli.root import run

        try:
            run()
        finally:
            sys.stdout.flush()
    except BaseException as fault:
        from cortex.cli.interrupts import exit_for

        exit_for(fault)
        raise
