"""Asks real servers on the fixture what they offer, and uses every tool, resource and route."""

import re

import anyio
import yaml

from cortex.server import TOOL_SETS
from tests.promises.entries import entry
from tests.server.support import call, read, serving, stdio

_EVIDENCE = [{"kind": "test", "summary": "It buds", "passed": True}]


def _calls(repo):
    """Each operation with arguments that suit it, in order. It is sent each one's answer."""
    note = (yield "cortex_knowledge_store", {"title": "Frost", "content": "Cover it."})["id"]
    found = yield "cortex_knowledge_search", {"query": "cold store"}
    yield "show_walk", {"id": found["deeper"].rpartition("/")[2]}
    yield "show_note", {"id": note}
    yield "cortex_note_review", {"id": note, "holds": True}
    yield "cortex_memory_search", {"query": "scales"}
    yield "cortex_file_notes", {"files": ["store/"]}
    session = (yield "cortex_session_start", {"agentId": "grader"})["session_id"]
    stored = yield "cortex_memory_store", {"content": "Half done."}
    yield "cortex_memory_delete", {"id": stored["id"]}
    yield "cortex_session_end", {"sessionId": session, "summary": "Done."}
    session = (yield "session_start", {"instance_id": "a", "mind_type": "llm"})["session_id"]
    memory = (yield "store_memory", {"content": "It rains.", "session_id": session})["id"]
    yield "search_memory", {"query": "rain", "session_id": session}
    yield "claim_memory", {"memory_id": memory}
    link = {"memory_a": memory, "memory_b": note, "type": "CAUSAL", "strength": 0.5}
    yield "associate_memories", link
    yield "reclassify_memory", {"memory_id": memory, "new_tier": "ARCHIVE", "reason": "Dry."}
    yield "heartbeat", {"session_id": session}
    yield "session_end", {"instance_id": "a"}
    yield "cortex_catalogue_search", {"query": "stack crates"}
    yield "cortex_atom_get", {"id": "grader@1.2.0"}
    yield "cortex_profile_get", {"id": "packer"}
    yield "cortex_atom_propose", {"id": "pick", "old": "Lift", "text": "Cup, lift"}
    mission = yaml.safe_load(repo.read("../beside/mission.yml").replace("first-frost", "thaw"))
    yield "cortex_mission_create", {"mission": mission}
    yield "cortex_mission_dispatch", {"id": "thaw", "actor": "lead"}
    yield "cortex_mission_next", {"actor": "packer"}
    task = {"id": "first-frost/lock", "actor": "packer"}
    yield "cortex_mission_show", {"id": task["id"]}
    yield "cortex_mission_move", {**task, "to": "IN_PROGRESS"}
    yield "cortex_mission_report", {**task, "report": {"kind": "task", "summary": "Locked."}}
    yield "cortex_note_store", {"kind": "blocker", "content": "No key."}
    yield "cortex_checkpoint", {"content": "Handed over.", "status": "pass"}
    yield "cortex_learning_preflight", {"task": {"id": "graft", "goal": "Graft a pear"}}
    outcome = {"task_id": "graft", "outcome": "success", "evidence": _EVIDENCE}
    yield "cortex_learning_feedback", outcome
    for name in (
        *("reflect", "cortex_diff", "cortex_drift", "cortex_learning_status", "show_board"),
        *("cortex_powers", "list_atoms", "list_projects", "list_knowledge", "export_knowledge"),
    ):
        yield name, {}


def _next(calls, answer):
    try:
        return calls.send(answer)
    except StopIteration:
        return None


def mcp(repo, results):
    async def ask():
        async with stdio(repo, "--tools", "all") as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            calls, answer, answers = _calls(repo), None, {}
            while step := _next(calls, answer):
                if step[0] in tools:
                    answer = answers[step[0]] = await call(client, step[0], **step[1])
            assert answers.keys() == tools.keys(), "Call every tool in _calls."
            entries = {
                f"tool {name}": _operation(name, tool.input_schema, tool.output_schema, results)
                for name, tool in tools.items()
            }
            session = (await call(client, "cortex_session_start"))["session_id"]
            ids = {"atom": "grader@1.2.0", "walk": "latest", "session": session}
            for each in (await client.list_resource_templates()).resource_templates:
                assert await read(client, each.uri_template.format(id=ids[each.name]))
                entries[f"resource {each.uri_template}"] = entry()
            assert "two turns" in await read(client, "skill://press-apples/press.sh")
            entries["resource skill://{id}/{path}"] = entry()
            (prompt,) = (p for p in (await client.list_prompts()).prompts if p.name == "packer")
            assert "Count twice." in (await client.get_prompt("packer")).messages[0].content.text
            entries["prompt {profile}"] = entry(
                needs=[each.name for each in prompt.arguments if each.required],
                takes={each.name: "string" for each in prompt.arguments},
            )
            return entries | {f"set {name}": entry() for name in TOOL_SETS}

    return anyio.run(ask)


def rest(repo, results):
    with serving(repo) as http:
        routes = {
            route["operationId"]: (method.upper(), path, route)
            for path, methods in http.get("/openapi.json").json()["paths"].items()
            for method, route in methods.items()
        }
        calls, answer, used = _calls(repo), None, set()
        while step := _next(calls, answer):
            method, path, _ = routes[step[0]]
            in_path = re.findall(r"\{(\w+)", path)
            given = {name: value for name, value in step[1].items() if name not in in_path}
            sent = {"json" if method == "POST" else "params": given}
            response = http.request(method, path.format(**step[1]), **sent)
            assert response.status_code == 200, (step, response.text)
            answer = response.json()
            used.add(step[0])
        assert used == routes.keys(), "Call every route in _calls."
        pages = ("/", "/knowledge/", "/missions/", "/openapi.json")
        entries = {f"GET {page}": entry() for page in pages if http.get(page).status_code == 200}
    for name, (method, path, route) in routes.items():
        body, output = _schema(route.get("requestBody")), _schema(route["responses"]["200"])
        others = route.get("parameters", [])
        schema = {
            "properties": {p["name"]: p["schema"] for p in others} | body.get("properties", {}),
            "required": [p["name"] for p in others if p["required"]] + body.get("required", []),
        }
        entries[f"{method} {path}"] = _operation(name, schema, output, results)
    return entries


def _schema(part):
    return part["content"]["application/json"]["schema"] if part else {}


def _operation(name, schema, output, results):
    inputs = dict(_properties(schema))
    if fields := sorted(dict(_properties(output))):
        assert results.setdefault(name, fields) == fields, "The two doors give different keys."
    return entry(
        needs=schema.get("required", ()),
        takes={key: each.get("type", "any") for key, each in inputs.items()},
        choices={key: each["enum"] for key, each in inputs.items() if "enum" in each},
        gives=fields and name,
    )


def _properties(schema, path=""):
    for key, each in schema.get("items", schema).get("properties", {}).items():
        yield path + key, each
        yield from _properties(each, f"{path}{key}.")
