"""What both doors share, without a process or a protocol."""

import json
import threading
from functools import partial

import anyio
import pytest

from cortex.problems import Refusal
from cortex.server.calls import Caller
from cortex.server.hub import Hub
from cortex.server.operations import SETS
from cortex.workspace.workspace import Workspace
from tests.support import skill

pytestmark = pytest.mark.anyio
OPERATIONS = {each.name: each for operations in SETS.values() for each in operations}


@pytest.fixture
async def hub(team):
    hub = Hub(team.workspace)
    async with hub.running():
        yield hub


async def call(hub, name, session=None, /, **arguments):
    return await hub.perform(OPERATIONS[name], arguments, Caller("test", session=session))


async def refusal(*given, **arguments):
    with pytest.raises(Refusal) as raised:
        await call(*given, **arguments)
    return raised.value


async def every_page(ask, key):
    pages, offset = [], 0
    while offset is not None:
        found = await ask(offset=offset)
        assert len(json.dumps(found)) < 50_000
        pages.append([item["id"] for item in found[key]])
        offset = found["nextOffset"]
    return pages


@pytest.mark.parametrize(
    ("name", "arguments"), [("cortex_knowledge_search", {"query": "retry"}), ("list_knowledge", {})]
)
async def test_long_notes_are_spread_over_pages(team, hub, name, arguments):
    stored = [team.workspace.knowledge.store("Retry. " * 2500, title=t).id for t in "abc"]
    first, second = await every_page(partial(call, hub, name, **arguments), "results")
    assert (len(first), sorted(first + second)) == (2, stored)


async def test_a_diff_gives_the_opening_of_a_new_atom_and_all_of_an_edit(team, hub):
    long = "Wait for it. " * 3000
    team.write({f"skills/{name}/SKILL.md": skill(name) + long for name in "abc"})
    team.write({"skills/deploy/SKILL.md": team.read("skills/deploy/SKILL.md") + long + "Last."})
    found = await call(hub, "cortex_diff")
    sizes = {change["id"]: len(json.dumps(change)) for change in found["changes"]}
    assert max(sizes[name] for name in "abc") < 2000
    assert "Last." in json.dumps(found)


async def test_a_diff_counts_all_its_errors_and_gives_some_with_its_first_page(team, hub):
    team.write({f"catalogue/atoms/a{n}.md": "---\nid: [\n---\n" for n in range(120)})
    team.write({f"skills/{name}/SKILL.md": skill(name) for name in "ab"})
    first, second = [await call(hub, "cortex_diff", limit=1, offset=offset) for offset in (0, 1)]
    assert first["totalProblems"] == second["totalProblems"] >= 120 > len(first["problems"]) > 0
    assert (len(second["changes"]), second["problems"]) == (1, [])


async def test_an_atom_with_no_description_is_found_with_its_opening(team, hub):
    team.write({".claude/commands/tidy.md": "Sort the imports.\n"})
    found = await call(hub, "cortex_catalogue_search", query="sort imports")
    assert found["results"][0]["content"] == "Sort the imports."


async def test_hints_name_parameters_and_not_options(team, hub):
    for project in ("app", "shop"):
        team.workspace.projects.create(project)
    for name, arguments, way in [
        ("cortex_session_start", {"repo": "elsewhere"}, '"repo"'),
        ("cortex_memory_search", {"query": "a"}, '"projectId"'),
        ("cortex_learning_preflight", {"task": {"goal": "Fix it"}}, '"project_id"'),
        ("reflect", {}, "a session that has a project"),
    ]:
        assert (await refusal(hub, name, **arguments)).hint == f"Name one with {way}."
    refused = await refusal(hub, "search_memory", query="a", session_id="s", filters={"teir": "a"})
    assert refused.message == '"filters.teir" is not a parameter'
    assert "filters.tier" in refused.hint


async def test_an_agent_that_outlives_its_session_keeps_its_project_and_name(team, hub):
    for project in ("app", "shop"):
        team.workspace.projects.create(project)
    session = (await call(hub, "cortex_session_start", repo="shop", agentId="dev"))["session_id"]
    team.clock.advance(minutes=45)
    hub.presence.tend()
    assert (await refusal(hub, "heartbeat")).code == "session-closed"
    stored = await call(hub, "cortex_knowledge_store", title="Pool", content="Keep it small.")
    assert team.workspace.memory.show(stored["id"], project="shop").note.agent_id == "dev"
    await call(hub, "cortex_session_end", sessionId=session, summary="Done.")
    assert (await refusal(hub, "cortex_memory_store", content="a")).code == "project-required"


async def test_a_header_that_names_no_session_is_refused(team, hub):
    assert (await refusal(hub, "cortex_memory_store", "x", content="a")).code == "unknown-session"
    assert await call(hub, "store_memory", content="a", session_id="my-own-label")


async def test_searches_that_wait_for_the_model_do_not_hold_up_other_calls(hub, monkeypatch):
    loaded = threading.Event()
    monkeypatch.setattr(Workspace, "search", lambda *_: loaded.wait(30) and [])
    async with anyio.create_task_group() as tasks:
        for _ in range(40):
            tasks.start_soon(partial(call, hub, "cortex_catalogue_search", query="deploy"))
        await anyio.sleep(0.1)
        with anyio.move_on_after(20) as wait:
            await call(hub, "cortex_atom_get", id="deploy")
            await call(hub, "cortex_memory_store", content="Meanwhile.")
        loaded.set()
    assert not wait.cancel_called


async def test_a_failed_recovery_does_not_end_the_server(team):
    hub, tried = Hub(team.workspace), []

    def recover():
        tried.append(True)
        raise PermissionError

    hub.presence.recover = recover
    async with hub.running():
        while not tried:
            await anyio.sleep(0.01)
        assert (await call(hub, "cortex_atom_get", id="deploy"))["id"] == "deploy"
