"""The model's download, from a host on this machine that fails in each of the usual ways."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest

from cortex.search import download
from cortex.search.model_files import DEFAULT_REVISION
from cortex.server.hub import Hub
from tests.support import skill


@contextlib.contextmanager
def hub(status):
    """It answers nothing until the block ends, so a search that waited would never return."""
    asked, is_asked, is_over = [], threading.Event(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if "/resolve/" in self.path:
                asked.append((self.path, self.headers.get("authorization")))
                is_asked.set()
                is_over.wait()
            self.send_error(status)

        def do_GET(self):
            self.do_HEAD()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked, is_asked
        finally:
            is_over.set()
            server.shutdown()


def test_no_search_waits_for_the_download_which_is_pinned_and_anonymous(repo, tmp_path):
    repo.write({"cortex.yml": "format: 1\n", "skills/deploy/SKILL.md": skill("deploy")})
    with hub(401) as (address, asked, is_asked):
        env = {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_TOKEN": "mine"}
        env = os.environ | env | {"NO_PROXY": "127.0.0.1", "HF_HUB_OFFLINE": "0"}
        command = [sys.executable, "-m", "cortex", "search", "deploy", "--format=json"]
        for _ in range(2):
            done = subprocess.run(command, cwd=repo.root, env=env, capture_output=True, check=True)
            answer = json.loads(done.stdout)
            assert (answer["mode"], answer["results"][0]["id"]) == ("keywords", "deploy")
            assert "in the background" in answer["notice"]
            assert is_asked.wait(60)
    assert asked[0][1] is None
    assert f"/resolve/{DEFAULT_REVISION}/" in asked[0][0]


@pytest.fixture
def started(monkeypatch, tmp_path):
    monkeypatch.setattr(download.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(download.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(download, "start_download", (names := []).append)
    return names


def test_a_failure_is_told_and_not_tried_again_at_once(repo, started, monkeypatch):
    def unavailable(*_, **__):
        raise OSError("503 Service Unavailable")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unavailable)
    workspace = repo.write({"cortex.yml": "search: {model: example/first@v1}"}).workspace
    for wait in (True, False):
        assert "cannot be downloaded: 503" in workspace.search_method(wait=wait).notice
    assert started == []


def test_no_search_makes_a_server_download_again(repo, started):
    workspace = repo.write({"cortex.yml": "search: {model: example/first}"}).workspace

    async def serve():
        async with Hub(workspace).running():
            for name in ("first", "first", "second"):
                repo.write({"cortex.yml": f"search: {{model: example/{name}}}"})
                assert workspace.search_method().mode == "keywords"

    anyio.run(serve)
    assert started == ["example/first"]
