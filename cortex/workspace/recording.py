"""What is checked of missions' and the learning loop's files before they are written."""

import os

from cortex.documents.secrets import find_secrets
from cortex.problems import Refusal
from cortex.storage.plan import Plan, Write
from cortex.workspace.context import Context


def check_new_files(context: Context, plan: Plan) -> None:
    """Refuses a plan that would overwrite a file, leak a credential, or be ignored by git."""
    writes = [step for step in plan if isinstance(step, Write)]
    for write in writes:
        # In a record a line end is written as \n, which would join it to the next word.
        for secret in find_secrets(write.data.decode(errors="replace").replace("\\n", "\n")):
            message = f"what you gave holds a credential ({secret.kind})"
            hint = "Take it out, and say where it is kept. These files stay in git history."
            raise Refusal("secret", 422, message, hint)
    # A task called "build" would otherwise lose its moves to a common line of .gitignore.
    if ignored := _ignored(context, [write.path for write in writes]):
        message = f"git ignores {ignored[0]}, so the record would be lost"
        hint = 'End .gitignore with the two lines "!projects/" and "!**/projects/**".'
        raise Refusal("ignored-record", 409, message, hint)
    for path in (write.path for write in writes if os.path.lexists(context.root / write.path)):
        hint = 'Run "cortex validate": it may be a damaged record, or a leftover.'
        raise Refusal("path-taken", 409, f"{path} is in the way", hint)


def _ignored(context: Context, paths: list[str]) -> list[str]:
    if not context.repository.exists:
        return []
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    arguments = ("--no-literal-pathspecs", "check-ignore", "--stdin", "-z")
    _, output, _ = context.repository.attempt(*arguments, stdin=names)
    return [os.fsdecode(name) for name in output.split(b"\0") if name]
