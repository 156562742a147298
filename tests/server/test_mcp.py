"""A real `cortex mcp` process, driven by the SDK's client."""

import json
import subprocess
import sys
from functools import partial

import anyio
import pytest
from mcp import MCPError, types
from mcp.extensions.skills.client import SkillsClientExtension
from mcp.shared.subscriptions import PromptsListChanged

from cortex import Workspace
from cortex.storage import journal
from tests.server.support import MISSION, OPENING, call, read, refusal, rule, stdio
from tests.support import skill

pytestmark = pytest.mark.anyio
both_styles = pytest.mark.parametrize("mode", ["auto", "legacy"])


@both_styles
async def test_every_tool_works(team, mode):
    team.workspace.install("deploy", target="agents")
    used = set()
    async with stdio(team, "--tools", "all", mode=mode) as client:

        async def use(tool, /, **arguments):
            used.add(tool)
            return await call(client, tool, **arguments)

        for walk_through in (knowledge, recall, catalogue, missions, learning):
            await walk_through(use)
        assert used == {tool.name for tool in (await client.list_tools()).tools}
    assert team.problems() == []


async def knowledge(use):
    session = await use("cortex_session_start", repo="git@host:a/b.git", agentId="dev")
    note = await use(
        "cortex_knowledge_store", title="Busy", content="Set a timeout.", files=["db/"]
    )
    (hit,) = (await use("cortex_knowledge_search", query="timeout"))["results"]
    assert (hit["id"], hit["agentId"], hit["sessionId"]) == (
        note["id"],
        "dev",
        session["session_id"],
    )
    assert (await use("cortex_file_notes", repo="b", files=["db/a.py"]))["db/a.py"][0][
        "id"
    ] == note["id"]
    assert (await use("cortex_note_review", id=note["id"], holds=False))["note"]["deprecated"]
    memory = await use("cortex_memory_store", content="Moved retries.", branch="retry")
    assert (await use("cortex_memory_search", query="retries", branch="other"))["fellBack"]
    context = (await use("cortex_memory_delete", id=memory["id"]))["event"]["context"]
    assert context == {
        "request": context["request"],
        "session": session["session_id"],
        "actor": "dev",
    }
    await use("cortex_session_end", sessionId=session["session_id"], summary="Next: the toggle.")


async def recall(use):
    started = await use("session_start", instance_id="mind", mind_type="model")
    assert started["brief"]["summaries"][0]["content"] == "Next: the toggle."
    store = partial(use, "store_memory", session_id=started["session_id"])
    a, b = [(await store(content=text, metadata={"n": 1}))["id"] for text in ("Apples.", "Pears.")]
    await use("associate_memories", memory_a=a, memory_b=b, type="CAUSAL", strength=0.8)
    assert (await use("claim_memory", memory_id=a))["note"]["claims"] == 1
    await use("reclassify_memory", memory_id=a, new_tier="ACTIVE_CONTEXT", reason="In use.")
    filters = {"tier": "ACTIVE_CONTEXT", "agent_id": "mind"}
    found = await use(
        "search_memory", query="apples", session_id=started["session_id"], filters=filters
    )
    assert found["results"][0]["associations"][0]["id"] == b
    assert {a, b} <= {note["id"] for note in (await use("reflect"))["recent"]}
    assert (await use("heartbeat"))["session_id"] == started["session_id"]
    assert (await use("session_end", instance_id="mind"))["session"]["ending"] == "explicit"


async def catalogue(use):
    assert (await use("cortex_catalogue_search", query="deploy service"))["results"][0][
        "id"
    ] == "deploy"
    assert "Read the change." in (await use("cortex_profile_get", id="reviewer"))["text"]
    before = (await use("cortex_atom_get", id="reviewer"))["contentHash"]
    edit = {"old": "tools: Read", "text": "tools: Read, Bash", "contentHash": before}
    assert (await use("cortex_atom_propose", id="reviewer", **edit))["changes"][0][
        "level"
    ] == "major"
    assert [change["id"] for change in (await use("cortex_diff"))["changes"]] == ["reviewer"]
    assert "Bash" in [power["subject"] for power in (await use("cortex_powers"))["powers"]]
    assert [pin["state"] for pin in (await use("cortex_drift"))["instances"]] == ["current"]


async def missions(use):
    await use("cortex_mission_create", mission=MISSION)
    for subject, to, actor in OPENING[:2]:
        await use("cortex_mission_move", id=subject, to=to, actor=actor)
    await use("cortex_mission_dispatch", id="quick", actor="lead")
    assert [job["id"] for job in (await use("cortex_mission_next", actor="dev"))["results"]] == [
        "index"
    ]
    assert (await use("cortex_mission_move", id="index", to="IN_PROGRESS", actor="dev"))[
        "preflight"
    ]
    report = {"kind": "task", "summary": "Done.", "dod": [{"item": "Reversible", "done": True}]}
    await use("cortex_mission_report", id="index", report=report, actor="dev")
    assert len((await use("cortex_mission_show", id="quick/index"))["reports"]) == 1
    await use(
        "cortex_note_store", kind="MemoryDecision", content="B-tree.", fields={"why": "Fast."}
    )
    stored = await use("cortex_checkpoint", content="Tests pass.", status="pass", fromAgent="dev")
    assert stored["kind"] == "CheckpointTrace"


async def learning(use):
    await use("cortex_learning_preflight", task={"id": "t1", "goal": "Fix the build"})
    evidence = [{"kind": "test", "summary": "Still red", "passed": False}]
    await use("cortex_learning_feedback", task_id="t1", outcome="failure", evidence=evidence)
    assert "t1" in json.dumps(await use("cortex_learning_status"))


async def test_the_default_tools_are_typed_short_and_strict(team):
    async with stdio(team) as client:
        listed = await client.list_tools()
        assert len(json.dumps(listed.model_dump(mode="json", by_alias=True))) < 24_000
        assert all(tool.output_schema and tool.annotations for tool in listed.tools)
        for tool, arguments, code in [
            ("reflect", {}, "unknown-tool"),
            ("cortex_atom_get", {"id": "../../x"}, "unknown-atom"),
            ("cortex_memory_store", {"contnet": "x"}, "unknown-key"),
            ("cortex_memory_store", {}, "missing-field"),
            ("cortex_mission_create", {"mission": "cortex.yml"}, "invalid-value"),
            ("cortex_diff", {"old": "--output=x"}, "unknown-ref"),
        ]:
            assert (await refusal(client, tool, **arguments))["code"] == code
        for number in range(3):
            team.workspace.memory.store(f"Retry number {number}.")
        first = await call(client, "cortex_memory_search", query="retry", limit=2)
        rest = await call(client, "cortex_memory_search", query="retry", offset=first["nextOffset"])
        assert len({hit["id"] for hit in first["results"] + rest["results"]}) == 3
        assert rest["nextOffset"] is None


@both_styles
async def test_atoms_profiles_and_skills_follow_the_files(team, mode):
    async with stdio(team, mode=mode, extensions=[SkillsClientExtension()]) as client:
        assert await read(client, "cortex://atoms/deploy") == skill()
        team.write({"skills/loose/SKILL.md": skill("loose", "allowed-tools: [Read]")})
        team.write(rule("no-mail", "memory.store", "false"))
        assert "loose" in {each.name for each in (await client.list_resources()).resources}
        assert [each.name for each in (await client.list_prompts()).prompts] == ["reviewer"]
        text = (await client.get_prompt("reviewer")).messages[0].content.text
        assert "Read the change." in text and "no-mail" in text
        with pytest.raises(MCPError, match="no resource"):
            await read(client, "file:///etc/hostname")
        if mode == "auto":
            skills = client.extension(SkillsClientExtension)
            deploy, loose = (await skills.list_skills()).skills
            assert (await skills.get_skill(deploy.uri)).skill == deploy
            assert (await skills.read_file(deploy, "steps.md")).text == "Tag it.\n"
            assert "Ship it." in (await skills.read_file(loose)).text


@both_styles
async def test_the_deeper_walk_arrives_as_a_notification(team, mode):
    memory = team.workspace.memory
    a, b, c = (memory.store(text).id for text in ("Apples.", "Pears.", "Plums."))
    memory.associate(a, b), memory.associate(b, c)
    updated = []

    async def hear(message):
        if isinstance(message, types.ResourceUpdatedNotification):
            updated.append(message.params.uri)

    async with stdio(team, mode=mode, message_handler=hear) as client:
        uri = (await call(client, "cortex_memory_search", query="apples"))["deeper"]
        with anyio.fail_after(30):
            if mode == "legacy":
                while uri not in updated:
                    await anyio.sleep(0.05)
            else:
                async with client.listen(resource_subscriptions=[uri]) as events:
                    assert (await anext(aiter(events))).uri == uri
        assert [note["id"] for note in json.loads(await read(client, uri))["results"]] == [b, c]


@both_styles
async def test_a_host_is_told_to_list_the_prompts_again_when_head_moves(team, mode):
    told = anyio.Event()

    async def hear(message):
        if isinstance(message, types.PromptListChangedNotification):
            told.set()

    async with stdio(team, mode=mode, message_handler=hear) as client:
        assert client.server_capabilities.prompts.list_changed
        await client.list_prompts()
        with anyio.fail_after(30):
            if mode == "legacy":
                team.commit()
                await told.wait()
            else:
                async with client.listen(prompts_list_changed=True) as events:
                    team.commit()
                    assert isinstance(await anext(aiter(events)), PromptsListChanged)


async def test_every_atom_is_on_one_page_of_resources(team):
    team.write({f"skills/s{n}/SKILL.md": skill(f"s{n}") for n in range(120)})
    async with stdio(team) as client:
        first = await client.list_resources()
        last = await client.list_resources(cursor=first.next_cursor)
    names = [each.name for each in first.resources + last.resources]
    assert (names, last.next_cursor) == ([*sorted(team.workspace.hash()), "walk"], None)


async def test_a_resource_keeps_back_a_credential_as_the_tool_does(team):
    token = "ghp_" + "k7Qz2mXv9Lb4Tn8Rc1Wd6Yf3Hs5Jp0Ga2Ue7"
    team.write({"skills/deploy/SKILL.md": skill(body=f"Sign in with {token} first.")})
    async with stdio(team) as client:
        text = await read(client, "cortex://atoms/deploy")
    assert ("Sign in with" in text, token in text) == (True, False)


async def test_a_waiting_write_does_not_hold_up_a_read(team):
    async with stdio(team) as client, anyio.create_task_group() as tasks:
        with journal.locked(team.root), anyio.fail_after(30):
            for _ in range(20):
                tasks.start_soon(partial(call, client, "cortex_memory_store", content="Later."))
            await anyio.sleep(0.2)
            assert (await call(client, "cortex_atom_get", id="deploy"))["id"] == "deploy"
    assert len(team.workspace.memory.list()) == 20


async def test_reminders_and_sweeps_run_until_the_session_times_out(team):
    faded = team.workspace.memory
    team.clock.advance(days=-3000)
    note = faded.store("Long ago.").id
    minutes = "memory: {sessionTimeoutMinutes: 0.04, breakMinutes: 0.005, sweepMinutes: 0.005}\n"
    team.write({"cortex.yml": team.read("cortex.yml") + minutes})
    heard = []

    async def hear(params):
        heard.append(params.data["reminder"])

    async with stdio(team, mode="legacy", logging_callback=hear) as client:
        uri = "cortex://sessions/" + (await call(client, "cortex_session_start"))["session_id"]
        with anyio.fail_after(30):
            while json.loads(await read(client, uri))["session"]["ending"] != "timeout":
                await anyio.sleep(0.2)
        await anyio.sleep(0.5)
        count = len(heard)
        await anyio.sleep(1)
    assert len(heard) == count > 0
    assert Workspace.open(team.root).memory.show(note).swept_tier == "ARCHIVE"


async def test_a_killed_servers_session_is_closed_as_a_crash(team):
    client_info = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": client_info}
    command, pipe = [sys.executable, "-m", "cortex", "mcp"], subprocess.PIPE
    with subprocess.Popen(command, cwd=team.root, stdin=pipe, stdout=pipe, text=True) as process:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "cortex_session_start"}},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            if "id" in message:
                assert "result" in json.loads(process.stdout.readline())
        process.kill()
    async with stdio(team) as client:
        (closed,) = (await call(client, "cortex_session_start"))["closed"]
    assert closed["ending"] == "crash"


@pytest.mark.parametrize("command", [["mcp"], ["serve"], ["token", "list"]])
def test_without_the_extra_the_install_line_is_given(team, command):
    script = "import sys; sys.modules['mcp'] = None; from cortex.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, *command], capture_output=True, text=True)
    assert done.returncode == 1
    assert 'pip install ".[agents]"' in done.stderr


async def test_the_text_of_notes_is_lean_and_the_structured_result_is_whole(team):
    texts = [
        f"The queue {name} is flushed before each deploy, or jobs are lost." for name in "abcd"
    ]
    for text in texts:
        team.write({"queue.py": ""}).workspace.knowledge.store(text, files=["queue.py"])
    team.write({"queue.py": "changed"})
    async with stdio(team) as client:
        result = await client.call_tool("cortex_knowledge_search", {"query": "queue"})
        nothing = await client.call_tool("cortex_file_notes", {"files": ["a.py"]})
    text, whole = result.content[0].text, result.structured_content
    assert len(text) < len(json.dumps(whole)) / 2
    hits = json.loads(text)["results"]
    assert {(h["content"], h["freshness"]) for h in hits} == {(t, "changed") for t in texts}
    assert whole["results"][0].keys() >= {"salience", "tier", "path", "associations", "tags"}
    assert json.loads(nothing.content[0].text) == {"a.py": []}
