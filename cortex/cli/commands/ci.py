"""Review a pull request, in GitHub Actions or GitLab CI."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from cortex.cli.options import open_workspace
from cortex.cli.terminal import notice, show, show_lines
from cortex.problems import Finding, Refusal, error, warning
from cortex.workspace.door_access import DoorAccess
from cortex.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cortex.versions.change import Diff


@click.command("ci")
@click.option(
    "--fail-on",
    type=click.Choice(["patch", "minor", "major", "privilege", "never"], case_sensitive=False),
    default="privilege",
    show_default=True,
    help='As for "cortex diff". A new error fails the job in any case.',
)
def command(fail_on: str) -> None:
    """Fetch the base, post the review as one comment, annotate the files, and apply the gate.

    The comment needs GITHUB_TOKEN or CORTEX_GITLAB_TOKEN. Without one, or from a fork, the review
    stays with the job. Cortex's GitHub Action runs this.

    \b
    Example:
      cortex ci --fail-on major
    """
    from cortex.authoring.workflows import workspace_name
    from cortex.cli.forges import running_forge
    from cortex.cli.render.findings import grouped_lines
    from cortex.cli.render.powers import changed_lines
    from cortex.cli.render.review import NO_CHANGES, review_comment
    from cortex.review.gate import failure
    from cortex.secrets import redact

    forge, workspace = running_forge(), open_workspace()
    access = DoorAccess(workspace)
    if forge.head and not access.holds(forge.head):
        message = "the checkout lacks the pull request's commits, so there is nothing to review"
        raise Refusal(
            "no-forge", 422, message, 'Run this on "pull_request", with its own checkout.'
        )
    base = access.fetch_base(forge.base)
    diff, problems = workspace.diff(f"{base}...HEAD"), _new_problems(workspace, base)
    review = redact(review_comment(diff, [each for each in problems if each.is_error]))
    show_lines(changed_lines(diff))
    show_lines(grouped_lines(problems))
    forge.publish(review, [*_annotations(diff, fail_on), *problems], access.prefix)
    if forge.comments:
        name = workspace_name(access.prefix)
        try:
            mark = f"<!-- cortex-review{name and f' in {name}'} -->"
            forge.comment(mark, review, not review.endswith(NO_CHANGES))
        except (OSError, ValueError, LookupError, TypeError) as fault:
            notice(f"The review stays with the job, since it could not be posted: {fault}")
    cause = None if fail_on == "never" else failure(diff, fail_on)
    cause = cause or ("there is a new error" if any(each.is_error for each in problems) else None)
    show(f"Failed: {cause}." if cause else "Passed.")
    click.get_current_context().exit(1 if cause else 0)


def _new_problems(workspace: Workspace, base: str) -> tuple[Finding, ...]:
    try:
        return workspace.validate(since=base).problems
    except Refusal as refusal:
        if refusal.finding is None:
            raise
        return (refusal.finding,)


def _annotations(diff: "Diff", fail_on: str) -> Iterator[Finding]:
    report = error if fail_on == "privilege" else warning
    hint = 'If it is meant, run "cortex approve -m REASON" and commit the record.'
    for entry in diff.powers.unapproved:
        code = "privilege-gained" if entry.kind else "unread"
        yield report(code, entry.sentence.text(), entry.path, entry.line, hint)
