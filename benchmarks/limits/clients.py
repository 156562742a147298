"""Speaks to a capped server: over HTTP on 127.0.0.1, or over its standard input and output."""

import contextlib
import json
import os
import re
import signal
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from subprocess import PIPE
from typing import Any, NamedTuple

from benchmarks.limits.trial import Trial

_HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
_CLIENT = {"name": "benchmark", "version": "1"}
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": _CLIENT}
HANDSHAKE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO})


class Http(NamedTuple):
    trial: Trial
    port: int

    def send(self, path: str, body: bytes | Iterator[bytes] | None = None) -> tuple[int, str]:
        """A body in pieces is sent chunked, and so declares no length."""
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET" if body is None else "POST", path, body, _HEADERS)
            response = connection.getresponse()
            self.trial.said = response.read().decode()
        return response.status, self.trial.said

    def get(self, path: str) -> Any:
        return json.loads(self.send(path)[1])


@contextlib.contextmanager
def http(trial: Trial) -> Iterator[Http]:
    """The server must still answer afterwards."""
    with trial.process("serve --host 127.0.0.1 --port 0 --no-token", stderr=PIPE) as server:
        try:
            assert server.stderr
            client = Http(trial, int(re.findall(rb":(\d+)/", server.stderr.readline())[0]))
            yield client
            said = trial.said
            if client.send("/api/projects")[0] != 200:
                raise ConnectionError("the server no longer works")
            trial.said = said
        finally:
            # Not `terminate`, which may collect the process, and with it what it has used.
            os.kill(server.pid, signal.SIGTERM)


@contextlib.contextmanager
def stdio(trial: Trial) -> Iterator[Callable[..., Any]]:
    """Gives a function that calls a tool. The server must still answer afterwards."""
    with trial.process("mcp", stdin=PIPE, stdout=PIPE) as server:
        assert server.stdin and server.stdout
        requests, answers = server.stdin, server.stdout

        def exchange(line: str) -> Any:
            requests.write(f"{line}\n".encode())
            requests.flush()
            while "id" not in (answer := json.loads(answers.readline())):
                continue
            return answer

        def call(name: str, /, **arguments: object) -> Any:
            request = {"jsonrpc": "2.0", "id": 2, "method": "tools/call"}
            params = {"name": name, "arguments": arguments}
            result = exchange(json.dumps({**request, "params": params}))["result"]
            trial.said = result["content"][0]["text"]
            return json.loads(trial.said)

        with requests:
            exchange(HANDSHAKE)
            requests.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
            yield call
            exchange('{"jsonrpc": "2.0", "id": 3, "method": "ping"}')
