"""JSON Schemas without what a model would read in vain: every tool's are in its context."""

from typing import Any

from pydantic import BaseModel


def compact_schema(model: type[BaseModel], nullable: bool) -> dict[str, Any]:
    """With no reference and no title. Unless `nullable`, an optional value is just left out."""
    whole = model.model_json_schema()
    definitions = whole.pop("$defs", {})

    def compact(node: dict[str, Any]) -> dict[str, Any]:
        node = {**definitions.get(node.get("$ref", "").rpartition("/")[2], {}), **node}
        if choices := node.pop("anyOf", None):
            (only,) = (compact(choice) for choice in choices if choice != {"type": "null"})
            node |= only | ({"type": [only["type"], "null"]} if nullable else {})
        if "properties" in node:
            node["properties"] = {key: compact(each) for key, each in node["properties"].items()}
        for key in ("items", "additionalProperties"):
            if isinstance(node.get(key), dict):
                node[key] = compact(node[key])
        idle = {"title", "$ref"} | {key for key in ("default", "items") if not node.get(key)}
        idle |= {"additionalProperties"} if node.get("additionalProperties") is True else set()
        return {key: value for key, value in node.items() if key not in idle}

    return compact(whole)
