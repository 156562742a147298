"""The quick check gives jsonschema's answer, on values drawn from each schema and then spoilt."""

import random

import pytest

from cortex.documents.schemas import _validator, accepts, referred, schema
from cortex.layout import shipped

NAMES = sorted(file.name.split(".")[0] for file in shipped("schemas").glob("*.schema.json"))
TEXTS = ["a", "a-b", "", "A b", "a\n", "x" * 3000, "1.2.3", "2027-01-04T09:00:00Z"]
TEXTS += ["0" * 40, "sha256:" + "0" * 64, "2027-01-04"]
NUMBERS = [0, 1, 1.0, -1, 0.5, 2, 100, 10**30, float("nan"), float("inf")]
ANYTHING = [*TEXTS, *NUMBERS, True, False, None, [], {}, ["a"], [1], {"a": "b"}]


def drawn(rules, name, chance, spoil):
    """A value in the shape of the rules. `spoil` is the chance that a part is something else."""
    if not isinstance(rules, dict) or chance.random() < spoil:
        return chance.choice(ANYTHING)
    parts = [(rules[key], name) for key in ("then", "else") if key in rules]
    parts += [(each.get("then", each), name) for each in rules.get("allOf", ())]
    parts += [(chance.choice(rules[key]), name) for key in ("anyOf", "oneOf") if key in rules]
    parts += [referred(rules["$ref"], name)] if "$ref" in rules else []
    inherited = [drawn(*part, chance, spoil) for part in parts]
    kinds = rules.get("type", "object" if "properties" in rules else None)
    kind = chance.choice(kinds) if isinstance(kinds, list) else kinds
    if "enum" in rules or "const" in rules:
        return chance.choice(rules.get("enum") or [rules["const"]])
    if kind == "object":
        value = {k: v for each in inherited if isinstance(each, dict) for k, v in each.items()}
        nested = {"other": rules.get("additionalProperties")} | rules.get("properties", {})
        for key, each in nested.items():
            odds = 1 - spoil if key in rules.get("required", ()) else 0.3 if each else spoil
            value |= {key: drawn(each, name, chance, spoil)} if chance.random() < odds else {}
        return value
    if kind == "array":
        return [drawn(rules.get("items"), name, chance, spoil) for _ in range(chance.randrange(3))]
    if inherited:
        return inherited[0]
    pool = (
        [v for v in ANYTHING if _validator(name).evolve(schema=rules).is_valid(v)] if kind else []
    )
    return chance.choice(pool or ANYTHING)


def parts_of(rules):
    """A part by itself is valid far more often than a whole record is."""
    yield rules
    for each in (*rules.get("$defs", {}).values(), *rules.get("properties", {}).values()):
        if isinstance(each, dict):
            yield from parts_of(each)


@pytest.mark.parametrize("name", NAMES)
def test_it_agrees_with_jsonschema(name):
    chance, answers = random.Random(name), set()
    for rules in parts_of(schema(name)):
        judge = _validator(name).evolve(schema=rules)
        is_whole = "properties" in rules or "$id" in rules
        values = [drawn(rules, name, chance, n % 4 * 0.04) for n in range(16 if is_whole else 2)]
        for value in (*values, *ANYTHING):
            answers.add(expected := judge.is_valid(value))
            assert accepts(rules, name, value, referred) == expected, (rules, value)
    assert answers == {True, False}


@pytest.mark.parametrize(
    ("rules", "value"),
    [({"uniqueItems": True}, []), ({"minimum": 1}, (1,)), ({"if": {"const": [1]}}, [1])],
)
def test_what_it_does_not_know_is_left_to_jsonschema(rules, value):
    assert not accepts(rules, "", value, referred)
