"""What must hold of any host. A new one is tried here as soon as it is in the registry."""

import pytest

from cortex.hosts import NAMES, WITH_HOOKS, hook_of
from cortex.hosts.registry import DIALECTS, HOSTS, find_host, is_host_path
from cortex.model.atom import Form
from cortex.model.hook import Stage
from tests.support import Repo, agent, document, profile, skill

ATOMS = {
    "reviewer": {".claude/agents/reviewer.md": agent(body="Read the wombat.")},
    "deploy": {
        "skills/deploy/SKILL.md": skill(body="Ship the wombat."),
        "skills/deploy/a.txt": "A",
    },
    "ship": {".claude/commands/ship.md": document("description: Ships.", "Ship the wombat.")},
    "style": {".cursor/rules/style.mdc": document("globs: src/*.py", "Indent the wombat.")},
    "lead": profile("lead", body="Lead the wombat."),
}
every_host = pytest.mark.parametrize("host", HOSTS.values(), ids=list(HOSTS))


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("hosts") / "team")
    repo.write({"cortex.yml": "format: 1\n", "agents/bound.md": agent("bound", "tools: Read")})
    for files in ATOMS.values():
        repo.write(files)
    repo.release()
    return repo


@every_host
def test_it_is_found_by_its_folders_name_and_by_each_alias(host):
    assert host.name in NAMES
    assert {find_host(name) for name in (host.name, host.name.upper(), *host.aliases)} == {host}
    assert all(DIALECTS[dialect.name] is dialect for dialect in host.dialects)


@every_host
@pytest.mark.parametrize("identifier", ATOMS)
def test_what_is_written_for_it_is_read_back_in_its_own_dialect(team, repo, host, identifier):
    main, *_ = team.workspace.show_as(identifier, host.name).files
    assert "the wombat." in main.text
    slots = [slot for slot in host.slots.values() if main.path.startswith(slot.pattern[:12])]
    (atom,) = repo.write({main.path: main.text}).workspace.list()
    assert atom.dialect in {slot.dialect.name if slot.dialect else "agents-md" for slot in slots}
    assert repo.problems() == []


@every_host
def test_an_install_is_current_is_no_atom_and_can_be_undone(team, repo, host):
    before = repo.files()
    repo.workspace.install(*ATOMS, target=host.name, source=team.root)
    assert repo.workspace.drift().is_current
    assert {atom.id for atom in repo.workspace.list() if atom.installed_from} == set(ATOMS)
    assert (repo.workspace.hash(), repo.problems()) == ({}, [])
    repo.workspace.uninstall(*ATOMS)
    assert {p: data for p, data in repo.files().items() if "project.md" not in p} == before


@every_host
def test_an_allowlist_is_kept_or_else_its_loss_is_a_restriction(team, repo, host):
    delivery = team.workspace.show_as("bound", host.name)
    (atom,) = repo.write({delivery.files[0].path: delivery.text}).workspace.list()
    is_kept = repo.workspace.show(atom.id).tools is not None or "'*': deny" in delivery.text
    assert is_kept != any(loss.restriction for loss in delivery.losses)


@every_host
def test_it_has_a_place_for_agents_and_skills_that_an_install_may_write_to(host):
    assert {Form.AGENT, Form.SKILL} <= host.slots.keys()
    assert all(is_host_path(s.pattern.format("a")) for s in host.slots.values() if s.dialect)


@pytest.mark.parametrize("name", [name for name, host in HOSTS.items() if host.setup])
def test_its_setup_can_be_run_twice_and_undone(repo, name):
    before = repo.files()
    assert [bool(repo.workspace.setup(name).plan) for _ in range(2)] == [True, False]
    repo.workspace.setup(name, undo=True)
    assert repo.files() == before


@pytest.mark.parametrize("name", WITH_HOOKS)
def test_its_hook_takes_any_object_and_gives_the_reason_for_a_denial(name):
    hook = hook_of(name)
    assert hook.read({}).stage is None
    assert "Not here." in str(hook.reply(Stage.BEFORE_CALL, "Not here.", None))
