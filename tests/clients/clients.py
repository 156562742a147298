"""The hosts' own clients: how each is installed, pointed at the scripted model, and run."""

import json
import os
import platform
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from cortex.hosts.registry import HOSTS
from tests.clients.model import PORT
from tests.support import PROJECT, program

FOLDER = Path(os.environ.get("CLIENTS_FOLDER") or PROJECT / "build/clients")
URL = f"http://127.0.0.1:{PORT}"
CHIP = "arm64" if platform.machine() == "aarch64" else "x64"


@dataclass(frozen=True)
class Client:
    binary: str
    arguments: str
    environment: dict[str, str]
    files: Callable[[Path], dict[str, str]]
    """Its settings in the home folder, for a project's folder."""
    shell: Callable[[str], tuple]
    write: Callable[[Path, str], tuple]


def _patch(path, text):
    patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
    return "exec_command", {"cmd": f"apply_patch <<'END'\n{patch}\nEND"}


_CODEX = f"""model = "mock"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects."%s"]
trust_level = "trusted"
"""
# A client may ask the model before a slow server is up, so what the server says is kept.
_SHIM = """#!/bin/sh
real='%s'
if [ "$1" = mcp ]; then "$real" "$@" | tee -a "$(dirname "$0")/served"; else exec "$real" "$@"; fi
"""
_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{URL}/v1", "apiKey": "made-up"},
    "models": {"m": {}},
}

CLIENTS = {
    "claude": Client(
        f"@anthropic-ai/claude-code-linux-{CHIP}/claude",
        "-p hi --permission-mode manual --allowedTools Bash,Write,Agent",
        {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        lambda _: {},
        lambda command: ("Bash", {"command": command}),
        lambda path, text: ("Write", {"file_path": str(path), "content": text}),
    ),
    "codex": Client(
        ".bin/codex",
        "exec -s danger-full-access --dangerously-bypass-hook-trust hi",
        {"MOCK_KEY": "made-up"},
        lambda project: {".codex/config.toml": _CODEX % project},
        lambda command: ("exec_command", {"cmd": command, "yield_time_ms": 30_000}),
        _patch,
    ),
    "gemini": Client(
        ".bin/gemini",
        "-m gemini-2.5-pro --yolo -p hi",
        {
            "GEMINI_API_KEY": "made-up",
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        },
        lambda _: {
            ".gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}'
        },
        lambda command: ("run_shell_command", {"command": command}),
        lambda path, text: ("write_file", {"file_path": str(path), "content": text}),
    ),
    "copilot": Client(
        ".bin/copilot",
        "-p hi -s --trust-folder --allow-all-tools",
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_PROVIDER_API_KEY": "made-up",
            "COPILOT_MODEL": "gpt-4.1",
            "XDG_CACHE_HOME": str(FOLDER / "cache"),
        },
        lambda _: {},
        lambda command: ("bash", {"command": command, "description": "Run it"}),
        lambda path, text: ("create", {"path": str(path), "file_text": text}),
    ),
    "opencode": Client(
        f"opencode-linux-{CHIP}/bin/opencode",
        "run hi",
        {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "npm_config_offline": "true",
        },
        lambda _: {
            ".config/opencode/opencode.json": json.dumps(
                {"model": "mock/m", "provider": {"mock": _PROVIDER}}
            )
        },
        lambda command: ("bash", {"command": command, "description": "Run it"}),
        lambda path, text: ("write", {"filePath": str(path), "content": text}),
    ),
}


def installed(name):
    """The program of the version that the registry names. It is never the machine's own."""
    package = HOSTS[name].confirmed.client
    folder = FOLDER / package.replace("/", "+")
    folder.mkdir(parents=True, exist_ok=True)
    binary = folder / "node_modules" / CLIENTS[name].binary
    with FileLock(f"{folder}.lock"):
        if not ((folder / "package-lock.json").exists() and binary.exists()):
            options = ("--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder)
            subprocess.run([program("npm"), "install", *options, package], check=True)
    return binary


def run(name, project, home, script=(), arguments=None):
    """Gives each request that the model got, and what the client printed."""
    client, scratch = CLIENTS[name], home.parent / "scratch"
    scratch.mkdir(exist_ok=True)
    (scratch / "script.json").write_text(json.dumps(script))
    (scratch / "cortex").write_text(_SHIM % Path(sysconfig.get_path("scripts"), "cortex"))
    (scratch / "cortex").chmod(0o755)
    folders = (str(scratch), os.path.dirname(program("node")), "/usr/bin", "/bin")
    environment = {"HOME": str(home), "TMPDIR": str(scratch), "PATH": os.pathsep.join(folders)}
    environment |= {"HF_HUB_OFFLINE": "1", "SHELL": "/bin/bash", "PWD": str(project)}
    isolated = [program("unshare"), "--net", *(["--map-root-user"] if os.geteuid() else [])]
    isolated += ["sh", "-c", f'{program("ip")} link set lo up && exec "$@"', "sh"]
    model = [sys.executable, Path(__file__).with_name("model.py"), scratch / "script.json"]
    command = [installed(name), *(arguments or client.arguments.split())]
    done = subprocess.run(
        [*isolated, *model, scratch / "requests.jsonl", *command],
        cwd=project,
        env=environment | client.environment,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    lines = (scratch / "requests.jsonl").read_text().splitlines()
    return list(map(json.loads, lines)), done.stdout + done.stderr
