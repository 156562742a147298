"""The operations on versions: diff and bump."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cortex.catalogue.projects import instance_paths
from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.problems import Refusal
from cortex.storage.git_trees import CommitTree
from cortex.storage.tree import Tree
from cortex.versions.bump import Bump, BumpPlanner
from cortex.versions.change import Change, Diff, ProjectPin, in_review_order
from cortex.versions.comparison import compare_states, paired_states
from cortex.versions.levels import Level
from cortex.versions.state import State
from cortex.workspace.context import Context


def diff(context: Context, old: str | None, new: str | None) -> Diff:
    before, state = compared_states(context, old or "HEAD", new)
    return _shown(compare_states(before, state), state, _installed(before.tree, state.tree))


def unreleased(context: Context, state: State) -> Diff:
    return _shown(
        BumpPlanner(_with_rule_faults(state), context.base_records(state)).diff(), state, []
    )


def _shown(found: Diff, state: State, installed: list[Change]) -> Diff:
    changes = (*as_shown(found.changes, state), *in_review_order(installed))
    return replace(found, changes=changes)


def _installed(old: Tree, new: Tree) -> list[Change]:
    if not (instance_paths(old) or instance_paths(new)):
        return []
    from cortex.workspace.pin_changes import pin_changes

    return list(pin_changes(old, new))


def as_shown(changes: Sequence[Change], state: State) -> tuple[Change, ...]:
    """Changes as every door gives them: with the projects that they affect."""
    pins = _project_pins(state) if changes else {}
    return tuple(replace(change, projects=tuple(pins.get(change.id, ()))) for change in changes)


def _project_pins(state: State) -> dict[str, list[ProjectPin]]:
    if not instance_paths(state.tree, None):
        return {}
    from cortex.instances.instance import HERE, load_instances

    pins = defaultdict(list)
    for instance in load_instances(state.tree)[0]:
        for release in (*instance.records, *instance.governance):
            ours = state.history.find(release.id, release.version)
            # Another catalogue may use the same id for an atom of its own.
            if instance.source.url == HERE or (
                ours and (ours, ours.time) == (release, release.time)
            ):
                pins[release.id].append(ProjectPin(instance.project, release.version))
    return {identifier: list(dict.fromkeys(found)) for identifier, found in pins.items()}


def compared_states(context: Context, old: str, new: str | None) -> tuple[State, State]:
    """The two sides that git's own `diff` would take for these arguments."""
    repository = context.repository
    if new is None and ".." in old:
        dots = "..." if "..." in old else ".."
        old, new = (ref or "HEAD" for ref in old.split(dots, 1))
        if dots == "...":
            old = repository.merge_base(old, new)
    after: Tree = context.working_tree() if new is None else CommitTree(repository, new)
    return paired_states(CommitTree(repository, old), after, repository)


def bump(
    context: Context, ids: Sequence[str], level: str | None, base: str | None, dry_run: bool
) -> Bump:
    forced = None if level is None else parse_level(level)
    with context.transaction(dry_run) as apply:
        state = _with_rule_faults(context.state())
        levels = dict.fromkeys(ids or state.catalogue.atoms, forced) if forced else {}
        result = BumpPlanner(state, context.base_records(state, base), ids, levels).plan(
            context.clock()
        )
        result = replace(result, changes=as_shown(result.changes, state))
        _enforce(context, result.changes)
        apply(result.plan)
    return result


def _with_rule_faults(state: State) -> State:
    """A rule that does not compile would, once installed, refuse everything that it judges."""
    if any("rule" in a.values and a.id in state.unreleased for a in state.catalogue.governing()):
        from cortex.governance.checks import check_rules

        state.catalogue = state.catalogue.with_findings(check_rules(state.catalogue))
    return state


def _enforce(context: Context, changes: Sequence[Change]) -> None:
    if changes:
        from cortex.workspace.enforcement import enforce_each

        enforce_each(context, "catalogue.change", ({"change": change} for change in changes))


def parse_level(text: str) -> Level:
    if level := choose(text, list(Level)):
        return Level(level)
    hint = did_you_mean(text, Level, "Use patch, minor or major.")
    raise Refusal("invalid-value", 422, f'"{text}" is not a level', hint)
