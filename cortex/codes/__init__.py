"""What each code and rule means. The texts are beside this file, one file an area."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import choose
from cortex.problems import Refusal


@dataclass(frozen=True, slots=True)
class Explanation:
    code: str
    kind: str
    """`error`, `warning`, `refusal` or a mix of them; for a change rule, its level."""
    summary: str
    fix: str = ""
    before: str = ""
    """For a change rule: a file, which `after` changes so that the rule applies."""
    after: str = ""


@cache
def explanations_by_area() -> Mapping[str, Mapping[str, Explanation]]:
    return {
        file.name.removesuffix(".toml"): {
            code: Explanation(code, **entry)
            for code, entry in tomllib.loads(file.read_text(encoding="utf-8")).items()
        }
        for file in sorted((files("cortex") / "codes").iterdir(), key=lambda file: file.name)
        if file.name.endswith(".toml")
    }


def explain(code: str) -> Explanation:
    known = {name: each for area in explanations_by_area().values() for name, each in area.items()}
    if name := choose(code, list(known)):
        return known[name]
    hint = did_you_mean(code, known, "The manual lists every code.")
    raise Refusal("unknown-code", 404, f'there is no code or rule "{code}"', hint)
