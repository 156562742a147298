"""The text of a tool's result. A model pays for each byte, so it has only what says something."""

from typing import Any

_EMPTY: tuple[object, ...] = (None, "", [], {})
# Bookkeeping, which the structured result has.
_OF_A_NOTE = frozenset(
    {"project", "path", "salience", "claims", "recalls", "lastReferencedAt", "sweptTier"}
    | {"sessionId", "sessionEnd", "deprecated", "writtenAbout", "linkedFiles", "validFrom"}
    | {"validUntil", "supersededBy", "deprecationReason"}
)
_USUAL = {"tier": "LONG_TERM", "category": "general", "hallType": "general", "notShown": 0}
_OF_A_MISSION = frozenset({"hash", "context", "history", "interventions", "mission", "number"})
_USERS_OWN = ("fields", "metadata")


def lean(result: Any) -> Any:
    """Where the result is made of lists, an empty one is the answer itself, and stays."""
    if not isinstance(result, dict):
        return result
    empty = {key: value for key, value in result.items() if value == [] and key != "problems"}
    return _pruned(result) | ({} if "id" in result else empty)


def _pruned(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_pruned, value))
    if not isinstance(value, dict):
        return value
    if "salience" in value and "linkedFiles" in value:
        value = _note(value)
    elif "mission" in value and "hash" in value:
        value = {key: item for key, item in value.items() if key not in _OF_A_MISSION}
    elif "deeper" in value:
        # The notice says so if there was no model, and a walk needs an association to start from.
        is_linked = any(hit["associations"] for hit in value["results"])
        telling = {"mode": False, "fellBack": value["fellBack"], "deeper": is_linked}
        value = {key: item for key, item in value.items() if telling.get(key, True)}
    kept = ((k, v if k in _USERS_OWN else _pruned(v)) for k, v in value.items() if k != "plan")
    return {key: item for key, item in kept if item not in _EMPTY}


def _note(note: dict[str, Any]) -> dict[str, Any]:
    kept = {k: v for k, v in note.items() if k not in _OF_A_NOTE and (k, v) not in _USUAL.items()}
    kept["files"] = [file["now"] or file["path"] for file in note["linkedFiles"]]
    kept["createdAt"] = (note["createdAt"] or "")[:10]
    if note["kind"] in ("memory", "knowledge"):
        del kept["kind"]
    if note["content"].startswith((note["title"] or "").removesuffix("…")):
        del kept["title"]
    if "score" in note:
        kept["score"] = round(note["score"], 2)
    return kept
