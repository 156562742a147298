"""What each code, rule and term means. The texts are beside this file, one file an area."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.problems import Refusal

_TERMS = "terms.toml"


@dataclass(frozen=True, slots=True)
class Explanation:
    code: str
    kind: str
    """`error`, `warning`, `refusal` or a mix of them; for a change rule, its level; or `term`."""
    summary: str
    fix: str = ""
    before: str = ""
    """For a change rule: a file, which `after` changes so that the rule applies."""
    after: str = ""


@cache
def explanations_by_area() -> Mapping[str, Mapping[str, Explanation]]:
    return {
        file.name.removesuffix(".toml"): {
            code: Explanation(code, **entry) for code, entry in _read(file.name).items()
        }
        for file in sorted((files("cortex") / "codes").iterdir(), key=lambda file: file.name)
        if file.name.endswith(".toml") and file.name != _TERMS
    }


def terms() -> Mapping[str, Explanation]:
    def summary(entry: Mapping[str, str]) -> str:
        start = f"In English: {entry['english']}. " if "english" in entry else ""
        return start + entry["summary"]

    return {term: Explanation(term, "term", summary(e)) for term, e in _read(_TERMS).items()}


def english(word: str) -> str:
    """A stored word, with the English for it if it is French."""
    meaning = _read(_TERMS).get(word, {}).get("english")
    return f"{word} ({meaning})" if meaning else word


@cache
def _read(name: str) -> Mapping[str, Any]:
    return tomllib.loads((files("cortex") / "codes" / name).read_text(encoding="utf-8"))


def explain(code: str) -> Explanation:
    areas = (terms(), *explanations_by_area().values())
    known = {name: each for area in areas for name, each in area.items()}
    aliases = {e["english"]: term for term, e in _read(_TERMS).items() if "english" in e}
    for term in terms():
        # A note's kind goes by the end of its name too.
        aliases |= {f"{term}s": term, re.sub("^(Memory(Project)?|Note)", "", term): term}
    if name := choose(code, list(known), aliases):
        return known[name]
    hint = did_you_mean(code, known, '"cortex explain" lists the terms.')
    raise Refusal("unknown-code", 404, f'there is no code, rule or term "{code}"', hint)
