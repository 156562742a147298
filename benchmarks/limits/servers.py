"""Limits on what the MCP and REST servers take and give."""

import json
from functools import partial

from benchmarks.limits.clients import HANDSHAKE, http, stdio
from benchmarks.limits.samples import NOTES, SKILL, notes, skill
from benchmarks.limits.trial import DOCUMENT, Limit, Trial
from cortex import Workspace

BODY = 4 * 1024 * 1024
_NOTE = '{"content": "A fact."}'
_PIECE = 2**16


def _body(path: str, start: str, trial: Trial, is_chunked: bool = False) -> bool:
    trial.write({})
    with http(trial) as client:
        body = start.encode().ljust(trial.size)
        pieces = (body[at : at + _PIECE] for at in range(0, len(body), _PIECE))
        status, text = client.send(path, pieces if is_chunked else body)
    if trial.is_over:
        return status == 413 and "limit-exceeded" in text and not (trial.root / NOTES).exists()
    return status == 200 and '"error"' not in text


def _stored_note(trial: Trial) -> bool:
    """The limit is on the file, so a first note tells how much its header takes."""
    trial.write({})
    with stdio(trial) as call:
        first = call("cortex_memory_store", content="z" * 1000)
        header = len(trial.read(first["path"])) - 1000
        stored = call("cortex_memory_store", content="z" * (trial.size - header))
    if trial.is_over:
        files = list((trial.root / NOTES).iterdir())
        return stored["error"]["code"] == "limit-exceeded" and len(files) == 1
    return len(trial.read(stored["path"])) == trial.size


def _name(trial: Trial) -> bool:
    trial.write({})
    with stdio(trial) as call:
        code: str = call("cortex_atom_get", id="a" * trial.size)["error"]["code"]
    return code == ("invalid-value" if trial.is_over else "unknown-atom")


def _values(trial: Trial) -> bool:
    """Each tag is faulty. The content and the list are values too."""
    trial.write({})
    body = json.dumps({"content": "A fact.", "tags": [0] * (trial.size - 2)}, separators=(",", ":"))
    with http(trial) as client:
        status, _ = client.send("/api/memory", body.encode())
    return status == (413 if trial.is_over else 422)


def _page_items(trial: Trial) -> bool:
    trial.write({f"rules/r{n}.mdc": "Work.\n" for n in range(trial.size)})
    with http(trial) as client:
        page = client.get(f"/api/atoms?limit={trial.size}")
    following = trial.most if trial.is_over else None
    return (len(page["results"]), page["nextOffset"]) == (trial.kept, following)


def _page_bytes(trial: Trial) -> bool:
    """Two atoms, whose list would take just the size that is tried."""

    def write(padding: int) -> None:
        text = "---\nid: {}\ntype: atom\nlabel: z{}\n---\n"
        trial.write({"catalogue/atoms/a.md": text.format("a", "z" * padding)})
        trial.write({"catalogue/atoms/b.md": text.format("b", "")})

    write(0)
    with http(trial) as client:
        bare = client.get("/api/atoms")["results"]
        write(trial.size - len(json.dumps(bare, separators=(",", ":"))))
        page = client.get("/api/atoms")
    return (len(page["results"]), page["nextOffset"]) == ((1, 1) if trial.is_over else (2, None))


def _diff_opening(trial: Trial) -> bool:
    trial.write({SKILL: skill(body="ж" * trial.size)})
    with stdio(trial) as call:
        call("cortex_diff")
    return trial.said.count("ж") == trial.kept


def _walked_notes(trial: Trial) -> bool:
    trial.write({**notes(trial.size), f"{NOTES}/hub.md": "The centre.\n"})
    memory = Workspace.open(trial.root).memory
    for n in range(trial.size):
        memory.associate("hub", f"n{n}", "THEMATIC", 1)
    with http(trial) as client:
        client.get("/api/memory/search?query=centre")
        return len(client.get("/api/walks/latest")["results"]) == trial.kept


def _kept_walks(trial: Trial) -> bool:
    trial.write(notes(1))
    with http(trial) as client:
        searches = [client.get("/api/memory/search?query=lesson") for _ in range(trial.size)]
        status, _ = client.send(searches[0]["deeper"].replace("cortex://", "/api/"))
    return status == (404 if trial.is_over else 200)


LIMITS = {
    "REST body": Limit(BODY, partial(_body, "/api/memory", _NOTE)),
    "chunked body": Limit(BODY, partial(_body, "/api/memory", _NOTE, is_chunked=True), far=50),
    "MCP body": Limit(BODY, partial(_body, "/mcp", HANDSHAKE)),
    "stored note": Limit(DOCUMENT, _stored_note, far=1.5),
    "name in a call": Limit(1000, _name, far=4000),
    "values in a call": Limit(100_000, _values),
    "page items": Limit(100, _page_items),
    "page bytes": Limit(45_000, _page_bytes),
    "diff opening": Limit(300, _diff_opening, far=3000),
    "walked notes": Limit(50, _walked_notes, far=5),
    "kept walks": Limit(128, _kept_walks, far=10),
}
