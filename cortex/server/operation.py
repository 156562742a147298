"""One operation, defined once: its signature is the tool's input and the route's."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Annotated, Any

import pydantic
from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field

from cortex.documents.header import MAX_NODES
from cortex.documents.spelling import did_you_mean
from cortex.jsonable import camel_case
from cortex.problems import Refusal
from cortex.server.shapes import compact_schema

_LONGEST_NAME = 1000
_OTHER_NAMES = {"project_id": ("project",)}
# The options that the workspace's hints name, and the parameters that stand for each.
_OPTIONS = {"project": ("projectId", "project_id", "repo"), "reason": ("reason",)}
_OPTION = re.compile(rf"(?<=with )--({'|'.join(_OPTIONS)})\b")


def _name(text: str) -> str:
    if "\0" in text or len(text) > _LONGEST_NAME:
        raise ValueError(f"it must be at most {_LONGEST_NAME:,} characters, with no NUL")
    return text


Name = Annotated[str, AfterValidator(_name)]
"""Text that may reach git or the file system, such as an id, a ref or a path."""
Limit = Annotated[int, Field(ge=1)]
Offset = Annotated[int, Field(ge=0)]
Json = dict[str, Any]


def about(text: str) -> Any:
    return Field(description=text)


class Effect(Enum):
    READS = "reads"
    SEARCHES = "searches"
    """It only reads, but may have to wait for the model or for an index."""
    ADDS = "adds"
    DESTROYS = "destroys"

    @property
    def writes(self) -> bool:
        return self in (Effect.ADDS, Effect.DESTROYS)


@dataclass(frozen=True)
class Operation:
    function: Callable[..., object]
    """Takes a `Call`, then the arguments. Its name is the tool's, and so is its docstring."""
    route: str
    output: type[BaseModel]
    effect: Effect
    actor: str | None
    """The parameter that says who acts."""
    snake_case: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def input_schema(self) -> Json:
        return compact_schema(self._input, nullable=False)

    @cached_property
    def output_schema(self) -> Json:
        return compact_schema(self.output, nullable=True)

    def read(self, arguments: Mapping[str, Any]) -> Json:
        """The function's keyword arguments. Both doors refuse bad ones in the same words."""
        # Validation spends a kilobyte on each faulty value, and a body has room for millions.
        if _has_too_many_values(arguments):
            message = f"the arguments hold over {MAX_NODES:,} values, which is the limit"
            raise Refusal("limit-exceeded", 413, message, "Send less at a time.")
        try:
            json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            message = "the arguments hold half a character, an infinite number or endless nesting"
            raise Refusal("invalid-value", 422, message, "Send plain JSON in UTF-8.") from None
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            return dict(self._input.model_validate(given))
        except pydantic.ValidationError as faults:
            raise self._refusal(faults) from None

    def reworded(self, hint: str) -> str:
        """The hint for a caller who has parameters, and no command line."""

        def parameter(option: re.Match[str]) -> str:
            names = (n for n in _OPTIONS[option[1]] if n in self.input_schema["properties"])
            return next((f'"{name}"' for name in names), f"a session that has a {option[1]}")

        return _OPTION.sub(parameter, hint)

    @cached_property
    def _input(self) -> type[BaseModel]:
        fields: Json = {}
        for name, parameter in list(inspect.signature(self.function).parameters.items())[1:]:
            spellings = (name, camel_case(name)) if self.snake_case else (camel_case(name), name)
            names = AliasChoices(*spellings, *_OTHER_NAMES.get(name, ()))
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[name] = parameter.annotation, Field(default, validation_alias=names)
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        return pydantic.create_model(self.name, __config__=config, **fields)

    def _refusal(self, faults: pydantic.ValidationError) -> Refusal:
        # A misspelt name also leaves one missing, and is the better thing to say.
        first = min(faults.errors(), key=lambda error: error["type"] != "extra_forbidden")
        name, known = str(first["loc"][0])[:100], list(self.input_schema["properties"])
        inner = self.input_schema["properties"].get(name, {}).get("properties")
        if inner and len(first["loc"]) > 1:
            known = [f"{name}.{key}" for key in inner]
            name = f"{name}.{first['loc'][1]}"[:100]
        hint = f"The parameters are: {', '.join(known)}."
        if first["type"] == "extra_forbidden":
            message = f'"{name}" is not a parameter'
            return Refusal("unknown-key", 422, message, did_you_mean(name, known, hint))
        if first["type"] == "missing":
            return Refusal("missing-field", 422, f'"{name}" is required', hint)
        return Refusal("invalid-value", 422, f'"{name}" is not valid: {first["msg"]}', hint)


def _has_too_many_values(arguments: Mapping[str, Any]) -> bool:
    values = list(arguments.values())
    for value in values:
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        if len(values) > MAX_NODES:
            return True
    return False


def operation(
    route: str,
    output: type[BaseModel],
    effect: Effect = Effect.READS,
    *,
    actor: str | None = None,
    snake_case: bool = False,
) -> Callable[[Callable[..., object]], Operation]:
    """`route` is a method and a path under `/api`, as in `GET /atoms/{id}`."""
    return lambda function: Operation(function, route, output, effect, actor, snake_case)
