"""Each operation as a route. Its arguments come from the path, the query and a JSON body."""

import json
import re
from typing import Any

from fastapi import FastAPI, Request, Response

from cortex.problems import Refusal
from cortex.server.gate import caller_of, json_response
from cortex.server.hub import Hub
from cortex.server.operation import Json, Operation
from cortex.server.operations import SETS
from cortex.server.schemas import compact_schema
from cortex.server.shapes import Failure


def add_routes(app: FastAPI, hub: Hub) -> None:
    for name, operations in SETS.items():
        for operation in operations:
            _add_route(app, hub, operation, name)


def _add_route(app: FastAPI, hub: Hub, operation: Operation, tag: str) -> None:
    async def endpoint(request: Request) -> Response:
        arguments = _query(request, operation) | await _body(request) | request.path_params
        return json_response(await hub.perform(operation, arguments, caller_of(request)))

    method, path = operation.route.split()
    app.add_api_route(
        f"/api{path}",
        endpoint,
        methods=[method],
        name=operation.name,
        operation_id=operation.name,
        description=operation.description,
        tags=[tag],
        openapi_extra=_described(operation, method, re.findall(r"\{(\w+)", path)),
    )


def _query(request: Request, operation: Operation) -> Json:
    query, known = request.query_params, operation.input_schema["properties"]
    lists = {name for name, schema in known.items() if schema.get("type") == "array"}
    return {name: query.getlist(name) if name in lists else query[name] for name in query}


async def _body(request: Request) -> Json:
    if not (data := await request.body()):
        return {}
    try:
        body = json.loads(data)
    except (ValueError, RecursionError) as fault:
        message = f"the body is not JSON: {fault}"
        raise Refusal("invalid-json", 422, message, "Send a JSON object.") from None
    if not isinstance(body, dict):
        raise Refusal("invalid-value", 422, "the body is not an object", "Send a JSON object.")
    return body


def _described(operation: Operation, method: str, in_path: list[str]) -> Json:
    schema = operation.input_schema
    required, has_body = schema.get("required", []), method == "POST"
    described: Json = {
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name in required,
                "schema": each,
            }
            for name, each in schema["properties"].items()
            if name in in_path or not has_body
        ],
        "responses": {
            "200": _content(operation.output_schema, description="The result"),
            "4XX": _content(compact_schema(Failure, nullable=True), description="A refusal"),
        },
    }
    if has_body:
        rest = {name: each for name, each in schema["properties"].items() if name not in in_path}
        needed = [name for name in required if name in rest]
        body = schema | {"properties": rest, "required": needed}
        described["requestBody"] = _content(body, required=bool(needed))
    return described


def _content(schema: Json, **more: Any) -> Json:
    return {"content": {"application/json": {"schema": schema}}, **more}
