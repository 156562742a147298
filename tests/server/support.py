"""Real servers, and the SDK's client."""

import contextlib
import json
import os
import re
import subprocess
import sys

import httpx2
from mcp import Client, StdioServerParameters

from cortex.server.lean import lean

MISSION = {
    "id": "quick",
    "cadrage": {"summary": "Make search <b>quick</b>."},
    "castingMct": [
        {"actor": actor, "role": role}
        for actor, role in {"lead": "leader", "pm": "human_pm", "dev": "expert", "qa": "qa"}.items()
    ],
    "odmPlan": [
        {
            "id": "database",
            "summary": "Stop scanning.",
            "priority": "P2",
            "castingOdm": [{"actor": "lead", "role": "leader_signataire"}],
            "tasks": [
                {
                    "id": "index",
                    "summary": "Index the names.",
                    "assignee": "dev",
                    "qaAgent": "qa",
                    "acceptanceCriteria": [{"id": "fast", "description": "Under 200 ms"}],
                    "dod": ["Reversible"],
                }
            ],
        }
    ],
}
OPENING = [
    ("quick", "SUBMITTED", "lead"),
    ("quick", "VALIDATED", "pm"),
    ("quick", "IN_PROGRESS", "lead"),
    *(("database", to, "lead") for to in ("VALIDATED", "READY_TO_DISPATCH", "IN_PROGRESS")),
    *(("index", to, "lead") for to in ("PENDING", "READY")),
]


def rule(id, event, deny):
    header = f"id: {id}\ntype: governance\nlabel: {id}\naxis: ERROR_RECOVERY\n"
    header += f"rule:\n  event: {event}\n  deny: |-\n    {deny}\n  message: Not here.\n"
    return {f"catalogue/governance/{id}.md": f"---\n{header}---\n\nNot here.\n"}


def stdio(repo, *arguments, **options):
    command = ["-m", "cortex", "-C", str(repo.root), "mcp", *arguments]
    process = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    return Client(process, **options)


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) in (whole := result.structured_content, lean(whole))
    return result.structured_content


async def refusal(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return json.loads(result.content[0].text)["error"]


async def read(client, uri):
    return (await client.read_resource(uri)).contents[0].text


@contextlib.contextmanager
def serving(repo, *arguments):
    command = [sys.executable, "-m", "cortex", "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, cwd=repo.root, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+", line)
            assert address, line
            headers = {}
            if not {"--no-token", "--require-token"} & set(arguments):
                token = process.stderr.readline().strip().partition("?token=")[2]
                headers["Authorization"] = f"Bearer {token}"
            options = {"headers": headers, "trust_env": False, "timeout": 60}
            with httpx2.Client(base_url=address[0], **options) as http:
                yield http
        finally:
            process.terminate()
            log = process.communicate()[1]
            print(log)
    assert "Traceback" not in log
