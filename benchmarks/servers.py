"""Twenty clients write to one server for a minute: is anything lost, and does the server grow?

Run it as `python -m benchmarks.servers [SECONDS]`. It uses 127.0.0.1 alone, and Linux's /proc.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from http.client import HTTPConnection
from pathlib import Path

from cortex import Workspace

_CLIENTS = 20
_SAMPLES = 6


def _write_until(port: int, client: int, end: float) -> dict[str, str]:
    connection, stored = HTTPConnection("127.0.0.1", port, timeout=120), dict[str, str]()
    while time.monotonic() < end:
        content = f"Note {len(stored)} of client {client}."
        connection.request("POST", "/api/memory", json.dumps({"content": content}))
        stored[json.loads(connection.getresponse().read())["id"]] = content
    connection.close()
    return stored


def _usage(process: int) -> str:
    folder = Path(f"/proc/{process}")
    kibibytes = int((folder / "status").read_text().partition("VmRSS:")[2].split()[0])
    return f"{kibibytes / 1024:.1f} MiB, {len(list((folder / 'fd').iterdir()))} open files"


def main() -> None:
    seconds = min(float(sys.argv[1]) if sys.argv[1:] else 60, 600)
    with tempfile.TemporaryDirectory() as root:
        subprocess.run(["git", "init", "-q", root], check=True)
        Path(root, "cortex.yml").write_text("format: 1\nsearch:\n  model: none\n")
        command = [sys.executable, "-m", "cortex", "-C", root, "serve", "--no-token", "--port=0"]
        server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        try:
            assert server.stderr
            port = int(re.findall(r":(\d+)/", server.stderr.readline())[0])
            end = time.monotonic() + seconds
            with ThreadPoolExecutor(_CLIENTS) as pool:
                clients = [pool.submit(_write_until, port, n, end) for n in range(_CLIENTS)]
                for sample in range(1, _SAMPLES + 1):
                    wait(clients, seconds / _SAMPLES)
                    print(f"{sample * seconds / _SAMPLES:4.0f} s  {_usage(server.pid)}")
        finally:
            server.terminate()
            server.communicate()
        acknowledged = [note for client in clients for note in client.result().items()]
        found = {note.id: note.content for note in Workspace.open(root).memory.list()}
    lost = sum(found.get(identifier) != content for identifier, content in acknowledged)
    print(f"{len(acknowledged)} writes acknowledged, {lost} lost")
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
