"""A real `cortex serve` process on 127.0.0.1."""

import shutil
import subprocess

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.server.support import MISSION, call, refusal, rule, serving, stdio
from tests.support import program


def code(response):
    assert response.json()["error"]["status"] == response.status_code
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.anyio
async def test_one_rule_refuses_alike_through_every_door(team):
    team.write(rule("no-mail", "memory.store", 'note.content.contains("@")'))
    text, before = "Ask ops@example.com.", team.files()
    expected = team.json("memory", "store", text, status=1)["error"]
    assert (expected["code"], expected["rule"]) == ("governance-violation", "no-mail")
    with serving(team, "--no-token") as http:
        response = http.post("/api/memory", json={"content": text})
        assert (response.status_code, response.json()["error"]) == (403, expected)
        address = str(http.base_url.join("/mcp"))
        for door in (stdio(team), Client(address), Client(address, mode="legacy")):
            async with door as client:
                assert await refusal(client, "cortex_memory_store", content=text) == expected
    assert team.files() == before


def test_routes_answer_and_every_one_is_guarded(team, tmp_path):
    (tmp_path / "outside.md").write_text("Private.")
    (team.root / "skills/deploy/link.md").symlink_to(tmp_path / "outside.md")
    with serving(team) as http:
        assert http.get("/api/atoms/reviewer").json() == team.json("show", "reviewer")
        assert code(http.get("/api/atoms/nobody")) == (404, "unknown-atom")
        assert code(http.post("/api/memory", content="{")) == (422, "invalid-json")
        assert code(http.get("/%2e%2e/outside.md")) == (404, "unknown-resource")
        assert "Private." not in http.get("/api/atoms/deploy").text
        assert http.post("/api/missions", json={"mission": MISSION}).status_code == 200
        move = {"to": "SUBMITTED", "actor": "lead"}
        assert http.post("/api/missions/quick/moves", json=move).json()["status"] == "SUBMITTED"
        assert http.get("/api/missions/quick/index").json()["status"] == "DRAFT"
        team.edit(".claude/agents/reviewer.md", "Read the change.", "Read it twice.")
        assert "Read it twice." in http.get("/atoms/reviewer/").text
        for path in ("/", "/api/atoms", "/openapi.json", "/mcp", "/nowhere"):
            for name, value in (
                ("host", "rebound.example"),
                ("origin", "http://localhost:1"),
                ("origin", "null"),
                ("sec-fetch-site", "cross-site"),
            ):
                assert code(http.get(path, headers={name: value})) == (403, "foreign-request")
        for path in ("/api/memory", "/mcp"):
            chunks = (b" " * 2**20 for _ in range(5))
            assert code(http.post(path, content=chunks)) == (413, "limit-exceeded")


@pytest.mark.anyio
async def test_a_token_fixes_the_actor_and_whether_it_may_write(team, tmp_path):
    assert "cortex token create" in team.run("serve", "--require-token", status=1).stderr
    before = team.files()
    writer, reader = (
        team.json("token", "create", "ci", "--write"),
        team.json("token", "create", "tv"),
    )
    saved = "".join(f"{file}{file.read_text()}" for file in (tmp_path / "home").rglob("*.json"))
    assert writer["id"] in saved and writer["token"] not in saved and team.files() == before
    shutil.rmtree(team.root / ".cortex")
    writes, reads = ({"authorization": f"Bearer {each['token']}"} for each in (writer, reader))
    with serving(team, "--require-token") as http:

        def store(headers, **more):
            return http.post("/api/memory", json={"content": "Built.", **more}, headers=headers)

        for path in ("/", "/api/atoms", "/mcp"):
            assert code(http.get(path)) == (401, "token-required")
        assert http.get("/", auth=("", reader["token"])).status_code == 200
        assert code(store(reads)) == (403, "read-only-token")
        assert code(store(writes, agentId="pm")) == (403, "wrong-actor")
        assert team.workspace.memory.show(store(writes).json()["id"]).note.agent_id == "ci"
        async with httpx2.AsyncClient(headers=reads, trust_env=False) as own:
            transport = streamable_http_client(str(http.base_url.join("/mcp")), http_client=own)
            async with Client(transport) as client:
                assert await call(client, "cortex_atom_get", id="deploy")
                refused = await refusal(client, "cortex_memory_store", content="Built.")
                assert refused["code"] == "read-only-token"
        team.run("token", "revoke", writer["id"])
        assert code(store(writes)) == (401, "token-required")
    assert [token["actor"] for token in team.json("token", "list")["tokens"]] == ["tv"]


def test_by_default_no_route_opens_without_a_token(team):
    before = team.files()
    with serving(team) as http:
        token = http.headers.pop("authorization").split()[1]
        for path in ("/", "/api/atoms", "/mcp", "/openapi.json", "/?token=cortex_guess"):
            assert code(http.get(path)) == (401, "token-required")
        for path, body in (
            ("/api/atoms/reviewer/proposals", {"fields": {"tools": ["Bash"]}}),
            ("/api/missions/quick/moves", {"to": "VALIDATED", "actor": "pm"}),
        ):
            assert code(http.post(path, json=body)) == (401, "token-required")
        assert team.files() == before
        signed_in = http.get(f"/missions/?token={token}&project=a")
        assert signed_in.headers["location"] == "/missions/?project=a"
        assert "httponly" in signed_in.headers["set-cookie"].lower()
        assert http.get("/api/atoms").status_code == 200
        forged = http.post("/api/memory", json={}, headers={"origin": "http://localhost:1"})
        assert code(forged) == (403, "foreign-request")
        away = http.get(f"{http.base_url}//example.com/?token={token}")
        assert away.headers["location"] == "/example.com/"
    assert not any(token.encode() in f.read_bytes() for f in team.root.rglob("*") if f.is_file())


@pytest.mark.parametrize("exposure", [("--host", "0.0.0.0"), ("--allow-host", "cortex.example")])
def test_only_loopback_can_do_without_tokens(team, exposure):
    team.run("token", "create", "ci")
    assert "always needs a token" in team.run("serve", "--no-token", *exposure, status=1).stderr


def test_schemathesis_finds_no_server_error(team, tmp_path):
    command = [program("schemathesis"), "run", "--checks", "not_a_server_error", "--seed", "1"]
    command += ["--max-examples", "4", "--phases", "fuzzing", "--generation-database", "none"]
    with serving(team, "--no-token") as http:
        address = str(http.base_url.join("/openapi.json"))
        done = subprocess.run([*command, address], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
