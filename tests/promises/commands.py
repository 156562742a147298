"""Finds the commands and their flags, and runs each on the fixture to see its JSON's keys."""

import click

from cortex.cli.root import root
from tests.promises.entries import entry, keys_of
from tests.promises.fixture import ask

# These print no JSON. `servers.py` starts the first two, and the others have tests of their own.
_NOT_TOURED = {"mcp", "serve", "site serve", "hook", "ci"}
# Their keys are ids and paths.
_KEYED_BY_DATA = {"hash", "notes"}
_TOUR = """
snapshot create spring
snapshot list
snapshot show harvest
snapshot verify harvest
snapshot export harvest ../harvest.json
init
hooks install
hooks uninstall
setup cursor
explain privilege-gained
list
show packer
show packer --as claude
hash
graph
log --all
search stack crates
similar --copies-only
pollinate ../team --copies-only
diverge ../team
promote keep-the-ledger --from ../team --dry-run
new skill graft
new profile grafter
change varieties --level major
yank pick@1.0.0
mv barrels .cursor/rules/cellar/barrels.mdc
validate
diff
powers
approve -m Wanted
status
bump
audit .
drift
update
install varieties --target claude
uninstall varieties
export --marketplace ../market --allow-loss
site build
site export ../pages
governance list
governance check --tool Read --input {}
memory store Late
memory search broken scales
memory list
memory show D1:3
memory claim D1:3
memory stale
memory confirm D1:3 --file AGENTS.md
memory associate D1:3 NOTE
memory walk D1:3
memory reclassify D1:3 ARCHIVE --reason Over
memory retire D1:3
memory reflect
memory sweep
memory export ../notes.jsonl
memory delete D1:3
memory import ../beside/by-hand.jsonl
knowledge store Early
knowledge search cold store
knowledge list
knowledge deprecate NOTE
knowledge export ../knowledge.json
notes store/
session start grader
session heartbeat grader
session list
session end grader --summary Done
mission list
mission board
mission show stack
mission next --as packer
mission summary first-frost
mission reconcile first-frost --as lead
mission move lock IN_PROGRESS --as packer
mission report lock --file ../beside/delivery.report.yml --as packer
mission move lock FAILED --as lead --reason Jammed
mission waive lock --as lead --reason Jammed
mission create --file ../checked.yml
mission dispatch thaw --as lead
mission move thaw VALIDATED --as owner
mission dispatch thaw --as lead
mission move thaw/stack IN_PROGRESS --as packer
mission check thaw/stack
project create yard
mission create --file ../beside/mission.yml --project yard
learn preflight --file ../preflight.yml --project yard
learn feedback --file ../feedback.yml
learn status
learn suggest
learn collect ../team --project yard
project list
project show yard
project pause yard
project resume yard
project archive yard
token create robot
token list
token revoke robot
"""


def commands(repo, results):
    found = dict(_walk(click.Context(root, **root.context_settings), ()))
    answers = tour(repo, found)
    leaves = {name for name, command in found.items() if not isinstance(command, click.Group)}
    assert leaves - _NOT_TOURED == answers.keys(), "Give every command a line in the tour."
    entries = {}
    for name, command in found.items():
        title = f"cortex {name}".strip()
        if keys := name not in _KEYED_BY_DATA and sorted(keys_of(answers.get(name))):
            results[title.replace(" ", "-")] = keys
        entries[title] = entry(**_parameters(command), gives=keys and title.replace(" ", "-"))
    return entries


def _walk(context, path):
    yield " ".join(path), (group := context.command)
    for name in group.list_commands(context) if isinstance(group, click.Group) else ():
        yield from _walk(click.Context(group.get_command(context, name), context), (*path, name))


def tour(repo, names=("",), run=ask):
    for name in ("preflight.yml", "feedback.yml"):
        repo.write({f"../{name}": repo.read(f"../beside/{name}").replace("prune-1", "prune-2")})
    plan = repo.read("../beside/mission.yml").replace("first-frost", "thaw")
    repo.write({"../checked.yml": plan.replace("leans}", "leans, check: exit 0}")})
    repo.write({"store/plan.txt": "Four rows of ten.\n"})
    note = ask(repo, "notes store/cold.txt")["store/cold.txt"][-1]["id"]
    answers = {}
    for line in _TOUR.replace("NOTE", note).strip().splitlines():
        name = max((name for name in names if f"{line} ".startswith(f"{name} ".lstrip())), key=len)
        repo.clock.advance(seconds=1)
        answers.setdefault(name, []).append(run(repo, line))
    return answers


def _parameters(command):
    needs, takes, choices, position = [], {}, {}, 0
    for each in command.params:
        if isinstance(each, click.Argument):
            position += 1
            names, how = [f"argument {position}"], "values" if each.nargs == -1 else "value"
        else:
            names = [*each.opts, *each.secondary_opts]
            how = "flag" if each.is_flag else "values" if each.multiple else "value"
        needs += names * each.required
        takes |= dict.fromkeys(names, how)
        if isinstance(each.type, click.Choice):
            choices |= {name: list(each.type.choices) for name in names}
    return {"needs": needs, "takes": takes, "choices": choices}
