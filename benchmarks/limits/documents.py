"""Limits on the files that users write, and on the text that they type."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.limits.samples import NOTES, SKILL, bloc, commit_all, skill
from benchmarks.limits.trial import DOCUMENT, Files, Limit, Trial, filled


@dataclass(frozen=True)
class Refusing:
    """A check that the last command succeeds at the limit, and refuses over it."""

    files: Callable[[int], Files]
    lines: str
    """`{}` stands for a text of the size that is tried."""
    refusal: str = "limit-exceeded"

    def commands(self, size: int) -> list[list[str]]:
        text = filled("", size - 1, "word ") + "."
        return [[text if w == "{}" else w for w in line.split()] for line in self.lines.split(";")]

    def __call__(self, trial: Trial) -> bool:
        trial.write(self.files(trial.size))
        *_, ended = (trial.run(*arguments) for arguments in self.commands(trial.size))
        return trial.is_refused_if_over(ended, self.refusal)


def _nested(depth: int) -> str:
    """Lists in lists. The mapping that holds them is the first level."""
    return "[" * (depth - 1) + "]" * (depth - 1)


def _aliases(levels: int) -> Files:
    """Each level has ten times the nodes of the one before."""
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 10)}]" for n in range(levels)]
    return {SKILL: skill("\n".join(lines) + "\n")}


def _nodes(count: int) -> Files:
    return {SKILL: skill(f"data: [{'x,' * (count - 7)}]\n")}


def _settings(size: int) -> Files:
    return {"cortex.yml": filled("format: 1\n", size, "# A comment.\n")}


def _request(size: int) -> Files:
    return {"task.yml": filled("task: {id: one, goal: Win}\n", size, "# A comment.\n")}


def _imported(length: int) -> Files:
    return {"notes.jsonl": json.dumps({"content": "A fact.", "id": "a" * length})}


def _mission(size: int = 1000) -> Files:
    casting = "[{actor: a, role: leader}, {actor: b, role: human_pm}]"
    order = "{id: o, summary: Do., castingOdm: [{actor: a, role: leader_signataire}]}"
    text = f"id: m\ncadrage: {{summary: Do.}}\ncastingMct: {casting}\nodmPlan: [{order}]\n"
    return {"m.yml": filled(text, size, "# A comment.\n")}


def _for_a_host(most: int, files: Callable[[int], Files]) -> Limit:
    return Limit(most, Refusing(files, "validate --strict", "host-limit"))


def _installed_description(trial: Trial) -> bool:
    trial.write(bloc(description="z" * trial.size))
    trial.run("bump")
    trial.run("install big --target agents")
    header = trial.read(".agents/skills/big/SKILL.md").split("---")[1]
    return ("z" * (trial.most - 1) + "…" if trial.is_over else "z" * trial.size) in header


def _exported_commits(trial: Trial) -> bool:
    trial.write(bloc())
    commit_all(trial.root, empty_ones_before=trial.size - 1)
    trial.run("snapshot create first")
    trial.run("snapshot export first", str(trial.root / "first.json"))
    return len(json.loads(trial.read("first.json"))["history"]) == trial.kept


_MOVE = "mission create --file m.yml; mission move m SUBMITTED --as a --reason {}"
LIMITS = {
    "atom bytes": Limit(DOCUMENT, Refusing(lambda n: {SKILL: filled(skill(), n)}, "validate")),
    "settings bytes": Limit(DOCUMENT, Refusing(_settings, "list")),
    "note bytes": Limit(
        DOCUMENT, Refusing(lambda n: {f"{NOTES}/big.md": filled("", n)}, "validate")
    ),
    "request bytes": Limit(DOCUMENT, Refusing(_request, "learn preflight --file task.yml")),
    "mission bytes": Limit(DOCUMENT, Refusing(_mission, "mission create --file m.yml")),
    "YAML depth": Limit(
        32, Refusing(lambda n: {SKILL: skill(f"data: {_nested(n)}\n")}, "validate"), far=20_000
    ),
    "JSON depth": Limit(
        32, Refusing(lambda n: {".mcp.json": f'{{"data": {_nested(n)}}}'}, "validate"), far=20_000
    ),
    "nodes": Limit(100_000, Refusing(_nodes, "validate"), far=10),
    "alias levels": Limit(4, Refusing(_aliases, "validate"), far=7),
    "id": Limit(100, Refusing(lambda n: bloc("a" * n), "validate", "invalid-value")),
    "note id": Limit(200, Refusing(_imported, "memory import notes.jsonl", "invalid-value")),
    "change message": Limit(10_000, Refusing(lambda _: bloc(), "change big -m {}"), far=10),
    "yank reason": Limit(
        10_000, Refusing(lambda _: bloc(), "bump; yank big@1.0.0 --reason {}"), far=10
    ),
    "move reason": Limit(10_000, Refusing(lambda _: _mission(), _MOVE), far=10),
    "Copilot body": _for_a_host(
        30_000, lambda n: {"big.agent.md": skill(body=filled("", n - 1) + ".")}
    ),
    "AGENTS.md bytes": _for_a_host(32 * 1024, lambda n: {"AGENTS.md": filled("", n)}),
    "skill description": _for_a_host(1024, lambda n: {SKILL: skill(description="a" * n)}),
    "skill compatibility": _for_a_host(
        500, lambda n: {SKILL: skill(f"compatibility: {'a' * n}\n")}
    ),
    "installed description": Limit(1024, _installed_description),
    "exported commits": Limit(10_000, _exported_commits, far=10),
}
