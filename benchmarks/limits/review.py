"""Limits on a pull request's review comment."""

import re

from benchmarks.limits.samples import SKILL, skill
from benchmarks.limits.trial import Files, Limit, Trial

COMMENT_BYTES = 65_000


def comment(trial: Trial, before: Files, after: Files) -> str:
    trial.write(before)
    trial.run("bump")
    trial.write(after)
    ended = trial.run("diff --format markdown")
    if ended.status != 0 or len(ended.output.encode()) > COMMENT_BYTES:
        raise ValueError(f"status {ended.status}, and {len(ended.output.encode()):,} bytes")
    return ended.output


def _agents(count: int, tools: str) -> Files:
    text = "---\nname: a{}\ndescription: Reviews.\ntools: {}\n---\nRead.\n"
    return {f"agents/a{n}.md": text.format(n, tools) for n in range(count)}


def is_every_gain_counted(trial: Trial, count: int) -> bool:
    """Each agent gains a tool. That is either listed, or counted among those left out."""
    text = comment(trial, _agents(count, "Read"), _agents(count, "Read, Bash"))
    section = text.split("### Privilege changes")[1].split("###")[0]
    shown = section.count("**Gain.**")
    left = sum(int(n.replace(",", "")) for n in re.findall(r"… and ([\d,]+) more", section))
    return shown + left == count and shown >= min(count, 400) and (not left or "cut short" in text)


def is_filled_to_the_brim(trial: Trial) -> bool:
    """Entries of every length, in characters of three bytes, fill what room there is."""
    urls = "".join(f"https://example.com/{n}/{'界' * (n % 50)}\n" for n in range(5000))
    text = comment(trial, {SKILL: skill()}, {SKILL: skill(body=urls)})
    return len(text.encode()) > COMMENT_BYTES - 1000 and "cut short" in text


def _reasons(trial: Trial) -> bool:
    keys = "".join(f"key{n}: x\n" for n in range(trial.size))
    text = comment(trial, {SKILL: skill()}, {SKILL: skill(keys)})
    left = f"and {trial.size - trial.most:,} more reason" if trial.is_over else ""
    return len(re.findall(r"\n  - \S+ `key", text)) == trial.kept and left in text


def _diff_line(trial: Trial) -> bool:
    """The line's `+` counts."""
    text = comment(trial, {SKILL: skill()}, {SKILL: skill(body="z" * (trial.size - 1) + "\n")})
    line = re.findall(r"\n(\+z+…?)\n", text)[0]
    return len(line) == trial.kept and line.endswith("…") == trial.is_over


LIMITS = {
    "comment's reasons": Limit(12, _reasons, far=500),
    "comment's diff line": Limit(2000, _diff_line, far=1000),
}
