import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortex.documents.records import canonical_json
from cortex.documents.simple_yaml import read_simple
from cortex.documents.strict_yaml import read_strict

PIECES = [*"ab1.0 ,:#'\"[]{}-?*&!|>\\%@`~é\t", "true", "null", "no", ": ", " #", "e\u0301", "1.10"]
KEYS = ["name", "description", "tools", "version", "argument-hint", "x_y", "on", "user", "a b"]
ASTRAY = ["", "  ", "# note", "  # note", "  more", "---", "...", "x:", "x: ", "- a"]


def value(chance):
    text = "".join(chance.choices([*PIECES, *["word"] * 40], k=chance.randrange(4)))
    return chance.choice(["{}", "{}", "{} ", '"{}"', "'{}'"]).format(text)


def entry(chance):
    key, items = chance.choice(KEYS), [value(chance) for _ in range(chance.randrange(4))]
    return chance.choice(
        [
            f"{key}: {value(chance)}",
            f"{key}:  {value(chance)}",
            f"{key}: [{chance.choice([', ', ',', ' , ']).join(items)}]",
            f"{key}:" + "".join(f"\n{chance.choice(['', *['  '] * 4])}- {item}" for item in items),
            f"{key}:" + "".join(f"\n- {item}" for item in items),
            chance.choice(ASTRAY),
        ]
    )


def lines(chance, depth=0):
    for _ in range(chance.randint(1, 3 - bool(depth))):
        if depth < 2 and chance.random() < 0.25:
            margin = chance.choice([" ", "  ", "    "])
            yield f"{chance.choice([*KEYS, 'metadata'])}:"
            yield from (margin[chance.random() < 0.03 :] + n for n in lines(chance, depth + 1))
        else:
            yield from entry(chance).split("\n")


def test_what_it_reads_is_what_libyaml_gives(cases=10_000):
    chance, read = random.Random(0), 0
    for _ in range(cases):
        text = "\n".join(lines(chance))
        text += chance.choice(["", "\n", "\n"])
        if (header := read_simple(text, 2)) is not None:
            strict = read_strict(text, 2)
            assert (header, repr(header.fields)) == (strict, repr(strict.fields)), text
            read += 1
    assert read > cases / 10


@pytest.mark.parametrize(
    "text",
    [
        "name: reviewer\ndescription: Reviews code, and says why — briefly.\ntools: Read, Grep\n",
        "description: 'Use it: always'\ntools: ['read', \"edit\", search/code]\nmodel: \n",
        "# A comment\nformat: 1\n\npaths:\n  - src/**\n  - '*.py'\nalwaysApply: false\n",
        "metadata:\n  version: '1.0'\n  needs:\n    bins:\n      - go\n  os: []\nname: a\n",
    ],
)
def test_it_reads_the_usual_headers(text):
    assert read_simple(text) == read_strict(text)


texts = st.text(st.sampled_from('a"\\\n\t\r\x00\x7fé😀\ud800'), max_size=8)
nested = st.dictionaries(st.sampled_from(["body", "source", '"body', "a"]), st.just(0) | texts)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(["body", "source", '"body', "a", "z"]), texts | nested))
def test_canonical_json_is_the_standard_library_s(value):
    text = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    assert canonical_json(value) == text.encode("utf-8", "surrogatepass")
