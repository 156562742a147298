"""Limits on what the site shows."""

from benchmarks.limits.samples import SKILL, skill
from benchmarks.limits.trial import Files, Limit, Trial, filled


def _pages(trial: Trial, files: Files) -> str:
    trial.write(files)
    trial.run("site build --out", str(out := trial.root / "built"))
    return "".join(page.read_text(encoding="utf-8") for page in out.glob("atoms/big/**/*.html"))


def _side_file(trial: Trial) -> bool:
    pages = _pages(trial, {SKILL: skill(), "skills/big/data.txt": "ж" * trial.size})
    return pages.count("ж") == trial.kept and ("too long to show" in pages) == trial.is_over


def _highlighted(trial: Trial) -> bool:
    code = filled("lambda: ", trial.size - 1, "x + 1; ")
    pages = _pages(trial, {SKILL: skill(body=f"```python\n{code}\n```\n")})
    return "lambda" in pages and (">lambda</span>" in pages) != trial.is_over


def _rendered(trial: Trial) -> bool:
    pages = _pages(trial, {SKILL: skill(body=filled("**Bold** ", trial.size - 1) + ".")})
    return "Bold" in pages and ("<strong>Bold" in pages) != trial.is_over


LIMITS = {
    "shown side file": Limit(500_000, _side_file, far=2),
    "highlighted block": Limit(50_000, _highlighted),
    "rendered text": Limit(200_000, _rendered, far=10),
}
