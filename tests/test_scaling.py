"""The scaling benchmark leaves no command out, and measures a sound workspace."""

import click

from benchmarks.scaling_jobs import STORIES
from benchmarks.scaling_workspace import Sizes, build
from cortex import Workspace
from cortex.cli.root import root


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        if isinstance(command := group.get_command(context, name), click.Group):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield f"{prefix}{name} "


def test_every_command_has_a_job():
    lines = [job.line.removeprefix("-C ../consumer ") for jobs in STORIES.values() for job in jobs]
    missing = [n for n in commands(root) if not any(f"{x} ".startswith(n) for x in lines)]
    # It needs a forge, and its work is that of `diff` and `validate --since`.
    assert missing == ["ci "]


def test_the_generated_workspace_has_its_sizes_and_no_problem(tmp_path):
    build(tmp_path, Sizes(atoms=24, releases=20, notes=30, events=200))
    workspace = Workspace.open(tmp_path)
    assert (workspace.validate().atoms, workspace.validate().problems) == (24, ())
    assert len(list(tmp_path.glob("catalogue/releases/*/*.json"))) == 24 + 20
    assert len(workspace.memory.export()) == 30
    assert 180 < len(list(tmp_path.glob("projects/*/events/**/*.json"))) < 220
