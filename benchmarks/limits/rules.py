"""Limits on a rule's expression. Each is tried through the hook, which must deny over it."""

from benchmarks.limits.hook import DENIAL, answer
from benchmarks.limits.samples import rule
from benchmarks.limits.trial import Limit, Trial


def _is_judged(trial: Trial, deny: str, cause: str, **arguments: object) -> bool:
    """`deny` is false, so only a rule that gives no answer stops the call."""
    trial.write(rule(deny))
    said = answer(trial, "PreToolUse", tool_input=arguments)
    return cause in said[DENIAL] if trial.is_over else not said


def _steps(trial: Trial) -> bool:
    return _is_judged(trial, "tool.input.all.exists(n, n > 0)", "steps", all=[0] * trial.size)


def _length(trial: Trial) -> bool:
    return _is_judged(trial, 'tool.name == "'.ljust(trial.size - 1, "a") + '"', "limit")


def _depth(trial: Trial) -> bool:
    return _is_judged(trial, f"{'(' * trial.size}false{')' * trial.size}", "deep")


def _growth(trial: Trial) -> bool:
    """Each step makes the text ten times as long."""
    deny = '"a"' + '.replace("a", "aaaaaaaaaa")' * trial.size + ' == ""'
    return _is_judged(trial, deny, 'the rule "trial"')


LIMITS = {
    "rule's growth": Limit(7, _growth, far=4),
    "rule steps": Limit(9_999, _steps, far=100),
    "rule length": Limit(100_000, _length),
    "rule depth": Limit(32, _depth, far=1000),
}
