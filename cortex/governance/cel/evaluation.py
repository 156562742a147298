"""Checks an expression's names and types, and turns it into a function of its variables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from cortex.governance.cel.functions import FUNCTIONS, call
from cortex.governance.cel.syntax import Node, fault_at, parse
from cortex.governance.cel.values import (
    ITEM_COST,
    NUMBERS,
    TYPE_NAMES,
    Budget,
    ExpressionError,
    NoValue,
    Optional,
    Type,
    UInt,
    no_overload,
)

_Scope = Mapping[str, Any]
_Run = Callable[[Budget, _Scope], Any]
_Names = Mapping[str, type]
# Each macro, with how many expressions may follow the name of its variable.
_MACROS = {
    **dict.fromkeys(("all", "exists", "exists_one", "filter", "optMap", "optFlatMap"), (1,)),
    "map": (1, 2),
}
_NAMESPACES = ("cel", "optional", "strings")
_MAX_DEPTH = 100


class Program:
    def __init__(self, source: str, variables: Iterable[str]) -> None:
        """Raises ExpressionError."""
        code = _Compiler(source).compile(parse(source), dict.fromkeys(variables, object))
        self._run = code.run
        self.result_type = TYPE_NAMES.get(code.kind)
        """None if only an evaluation can tell."""

    def evaluate(self, variables: _Scope) -> Any:
        """`variables` are JSON values. Raises ExpressionError."""
        return self._run(Budget(), variables)


class _Code(NamedTuple):
    kind: type
    """`object` if it is not known before an evaluation."""
    run: _Run


class _Compiler:
    def __init__(self, source: str) -> None:
        self.source = source
        self.depth = 0

    def compile(self, node: Node, names: _Names) -> _Code:
        if self.depth > _MAX_DEPTH:
            raise self.fault(node, f"it chains over {_MAX_DEPTH} operations, which is the limit")
        self.depth += 1
        kind, run = self.dispatch(node, names)
        self.depth -= 1

        def charged(budget: Budget, scope: _Scope) -> Any:
            budget.spend(ITEM_COST)
            return run(budget, scope)

        return _Code(kind, charged)

    def fault(self, node: Node, cause: str) -> ExpressionError:
        return fault_at(self.source, node.offset, cause)

    def dispatch(self, node: Node, names: _Names) -> _Code:
        label, parts = node.label, node.parts
        if node.kind == "value":
            return _Code(type(label), lambda *_: label)
        if node.kind == "name" and label in names:
            return _Code(names[label], lambda _, scope: _forced(scope[label]))
        if (dotted := _dotted(node)) in TYPE_NAMES.values():
            return _Code(Type, lambda *_: Type(dotted))
        if node.kind == "name":
            raise self.fault(node, f"undeclared reference to '{label}'")
        if node.kind == "field":
            holder = self.typed(parts[0], names, dict, Optional)
            return _Code(object, lambda b, scope: call(b, "[]", holder(b, scope), label))
        if node.kind in ("list", "map"):
            return self.literal(node, names)
        if node.kind == "method":
            return self.method(node, names)
        if label == "has" and node.kind == "call":
            if len(parts) != 1 or parts[0].kind != "field":
                raise self.fault(node, "has() takes one field, as in has(tool.input.command)")
            holder, key = self.typed(parts[0].parts[0], names, dict, Optional), parts[0].label
            return _Code(bool, lambda b, scope: call(b, "[?]", holder(b, scope), key).is_present)
        if label in ("&&", "||"):
            runs = [self.typed(part, names, bool) for part in parts]
            decisive = label == "||"
            return _Code(bool, lambda b, s: _decide(decisive, (partial(r, b, s) for r in runs)))
        if label == "?:":
            test = self.typed(parts[0], names, bool)
            yes, no = (self.compile(part, names) for part in parts[1:])
            kind = yes.kind if yes.kind is no.kind else object
            return _Code(kind, lambda b, s: (yes if _flag(test(b, s)) else no).run(b, s))
        return self.function(node, label, parts, names)

    def typed(self, node: Node, names: _Names, *kinds: type) -> _Run:
        code = self.compile(node, names)
        if code.kind not in (object, *kinds):
            raise self.fault(node, f"a {TYPE_NAMES[code.kind]} is no {TYPE_NAMES[kinds[0]]}")
        return code.run

    def function(self, node: Node, name: str, parts: Sequence[Node], names: _Names) -> _Code:
        if name not in FUNCTIONS:
            raise self.fault(node, f"undeclared reference to '{name.lstrip('.')}'")
        codes = [self.compile(part, names) for part in parts]
        kinds = tuple(code.kind for code in codes)
        results = {each.gives for each in FUNCTIONS[name] if each.fits(kinds)}
        if not results or (name in ("==", "!=") and _never_equal(*kinds)):
            given = ", ".join(TYPE_NAMES.get(kind, "dyn") for kind in kinds)
            raise self.fault(node, f'"{name.lstrip(".")}" does not take ({given})')
        kind = results.pop() if len(results) == 1 else object
        return _Code(kind, lambda b, scope: call(b, name, *(code.run(b, scope) for code in codes)))

    def method(self, node: Node, names: _Names) -> _Code:
        name, (target, *rest) = node.label, node.parts
        variable = rest[0].label if rest and rest[0].kind == "name" else None
        if target.kind == "name" and target.label in _NAMESPACES:
            name = f"{target.label}.{name}"
            if name == "cel.bind" and variable and len(rest) == 3:
                first = self.compile(rest[1], names)
                body = self.compile(rest[2], {**names, variable: first.kind})
                return _Code(body.kind, partial(_bound, variable, first.run, body.run))
            if name in FUNCTIONS or target.label not in names:
                return self.function(node, name, rest, names)
            name = node.label
        if variable and len(rest) - 1 in _MACROS.get(name, ()):
            return self.macro(node, variable, names)
        if name in ("or", "orValue") and len(rest) == 1:
            held, other = self.typed(target, names, Optional), self.compile(rest[0], names).run
            return _Code(object, partial(_or_else, name, held, other))
        return self.function(node, f".{name}", node.parts, names)

    def macro(self, node: Node, variable: str, names: _Names) -> _Code:
        name, (target, _, *rest), inner = node.label, node.parts, {**names, variable: object}
        if name.startswith("opt"):
            held, make = self.typed(target, names, Optional), self.compile(rest[0], inner).run
            return _Code(Optional, partial(_mapped, name, variable, held, make))
        items = self.typed(target, names, list, dict)
        result = self.compile(rest.pop(), inner).run if name == "map" else lambda _, s: s[variable]
        test = self.typed(rest[0], inner, bool) if rest else lambda *_: True

        def run(budget: Budget, scope: _Scope) -> Any:
            scopes = _each(budget, scope, variable, items(budget, scope))
            if name in ("all", "exists"):
                return _decide(name == "exists", (partial(test, budget, each) for each in scopes))
            kept = [result(budget, each) for each in scopes if _flag(test(budget, each))]
            return len(kept) == 1 if name == "exists_one" else kept

        return _Code(list if name in ("map", "filter") else bool, run)

    def literal(self, node: Node, names: _Names) -> _Code:
        runs = [
            (self.typed(part.parts[0], names, Optional), True)
            if part.kind == "optional"
            else (self.compile(part, names).run, False)
            for part in node.parts
        ]

        def items(budget: Budget, scope: _Scope) -> Iterator[Any]:
            for run, is_optional in runs:
                if not is_optional:
                    yield run(budget, scope)
                elif (held := _optional(run(budget, scope))).is_present:
                    yield held.value

        if node.kind == "list":
            return _Code(list, lambda budget, scope: list(items(budget, scope)))
        return _Code(dict, lambda budget, scope: _mapping(items(budget, scope)))


def _dotted(node: Node) -> str:
    """`a.b.c`, if the node is a name or two fields of one."""
    labels: list[str] = []
    while node.kind == "field" and len(labels) < 2:
        labels.append(node.label)
        node = node.parts[0]
    return ".".join([node.label, *labels[::-1]]) if node.kind == "name" else ""


def _never_equal(left: type, right: type) -> bool:
    kinds = {left, right}
    return len(kinds) > 1 and not (kinds & {object, type(None)} or kinds <= set(NUMBERS))


def _decide(decisive: bool, operands: Iterable[Callable[[], Any]]) -> bool:
    """One decisive operand settles it, whatever errors the others give."""
    fault = None
    for operand in operands:
        try:
            if _flag(operand()) is decisive:
                return decisive
        except NoValue as caught:
            fault = fault or caught
    if fault:
        raise fault
    return not decisive


def _each(budget: Budget, scope: _Scope, variable: str, items: object) -> Iterator[_Scope]:
    if not isinstance(items, list | dict):
        raise no_overload("a loop", items)
    for item in items:
        budget.step()
        yield {**scope, variable: item}


def _bound(variable: str, first: _Run, body: _Run, budget: Budget, scope: _Scope) -> Any:
    """The value is worked out when it is first used, so an error in it may never count."""
    return body(budget, {**scope, variable: cache(partial(first, budget, scope))})


def _forced(value: Any) -> Any:
    return value() if callable(value) else value


def _or_else(name: str, held: _Run, other: _Run, budget: Budget, scope: _Scope) -> Any:
    optional = _optional(held(budget, scope))
    if name == "or":
        return optional if optional.is_present else _optional(other(budget, scope))
    return optional.value if optional.is_present else other(budget, scope)


def _mapped(name: str, variable: str, held: _Run, make: _Run, budget: Budget, scope: _Scope) -> Any:
    if not (optional := _optional(held(budget, scope))).is_present:
        return optional
    made = make(budget, {**scope, variable: optional.value})
    return Optional(True, made) if name == "optMap" else made


def _mapping(entries: Iterable[list[Any]]) -> dict[Any, Any]:
    """An entry with no value is one whose optional was empty."""
    mapping: dict[Any, Any] = {}
    for key, *values in entries:
        if type(key) not in (bool, int, UInt, str) or (values and key in mapping):
            raise NoValue("a map's keys must be distinct texts, whole numbers or flags")
        mapping.update((key, value) for value in values)
    return mapping


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise no_overload("a condition", value)
    return value


def _optional(value: object) -> Optional:
    if not isinstance(value, Optional):
        raise no_overload("an optional's method", value)
    return value
