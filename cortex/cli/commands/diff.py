"""Show what changed, how much it matters, and why."""

import click

from cortex.cli.options import format_option, open_workspace
from cortex.cli.render.findings import grouped_lines
from cortex.cli.terminal import notice, one_line, print_json, show, show_lines, show_text


@click.command("diff")
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.option(
    "--fail-on",
    type=click.Choice(["patch", "minor", "major", "privilege"], case_sensitive=False),
    help="Exit 1 if a change is of this level or higher; or, for privilege, on a gain of "
    "power or an unread change that is not approved.",
)
@format_option("markdown")
def command(old: str | None, new: str | None, fail_on: str | None, form: str) -> None:
    """Compare the working tree with the last releases, and the hosts' other files with HEAD.

    With OLD, compare that commit with the working tree; with OLD and NEW, or OLD...NEW, compare
    two commits as git does. OLD's settings judge both, and neither need have adopted Cortex. The
    markdown format is a pull request's review comment.

    \b
    Example:
      cortex diff main...HEAD --format markdown --fail-on major
    """
    result = open_workspace().diff(old, new)
    if form == "json":
        print_json(result)
    elif form == "markdown":
        from cortex.cli.render.review import review_comment

        show_text(review_comment(result))
    else:
        from cortex.cli.render.changes import change_lines, file_lines, tally, yank_text
        from cortex.cli.render.powers import changed_lines

        show_lines(change_lines(result.changes, words=True))
        show_lines(file_lines(result.files))
        show_lines(changed_lines(result))
        show_lines(one_line(yank_text(yank)) for yank in result.yanks)
        show_lines(grouped_lines(result.problems), err=True)
        show(tally(result))
    from cortex.review.gate import failure

    if cause := failure(result, fail_on):
        advice = ' If that is meant, run "cortex approve".' * (fail_on == "privilege")
        notice(f"Failed by --fail-on: {cause}.{advice}")
        click.get_current_context().exit(1)
