"""Says in one plain sentence that a power is held, gained or given up."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from cortex.documents.spelling import fold
from cortex.powers.entries import Sentence
from cortex.powers.power import EVERYTHING, WHOLE_ENVIRONMENT, Effect, Kind, Power


class Tense(Enum):
    HELD = auto()
    NEW = auto()
    EDITED = auto()
    LESSENED = auto()
    GONE = auto()


# What follows "may". {1} is the subject.
_GRANTS = {
    Kind.TOOL: "use {1}",
    Kind.APPROVAL: "use {1} without asking",
    Kind.RULE: "use {1} without asking",
    Kind.MODE: "run with {1}",
    Kind.SETTING: "run with {1}",
    Kind.DIRECTORY: "work in {1}",
    Kind.SUBAGENT: "start the subagent {1}",
    Kind.SERVER: "use the server {1}",
    Kind.PLUGIN: "install the plugin {1}",
    Kind.PROGRAM: "run {1} unasked",
    Kind.NETWORK: "reach the network ({1})",
    Kind.ENVIRONMENT: "read the environment ({1})",
    Kind.PROCESS: "start other programs ({1})",
    Kind.EVALUATE: "run text as code ({1})",
    Kind.WRITE: "write or delete files ({1})",
    Kind.CREDENTIALS: "read credentials ({1})",
}
_UNBOUNDED = {
    Kind.TOOL: "use every tool",
    Kind.SUBAGENT: "start any subagent",
    Kind.ENVIRONMENT: "read the whole environment",
    Kind.SHELL: "run commands, since it has no list of tools",
}
_CHANGED = ", which has changed"
_MOMENTS = {
    "sessionstart": "when {} starts a session",
    "sessionend": "when {} ends a session",
    "pretooluse|beforetool": "before {} uses a tool",
    "posttooluse|aftertool": "after {} uses a tool",
    "userpromptsubmit(ted)?|beforesubmitprompt": "when {} gets a prompt",
    "(agent)?stop|afteragent": "when {} stops",
}


def sentence(
    power: Power, tense: Tense, who: str, is_named: bool = True, edited: Sequence[str] = ()
) -> Sentence:
    """`who` is a host's title, or with `is_named` an atom's id or a script's path.

    `edited` are the keys of its definition that changed.
    """
    actor = "{0}" if is_named else who
    if tense is Tense.LESSENED:
        words = f"{actor} keeps {{1}}, with narrower limits"
    elif power.kind in (Kind.HOOK, Kind.GUARD):
        words = _hook(power, tense, actor)
    elif power.effect is Effect.ALLOW:
        words = f"{actor} {_grant(power, tense)}"
    else:
        words = f"{actor} {_restriction(power, tense)}"
    if edited:
        words = f"{words.removesuffix(_CHANGED)}, with a change to {{4}}"
    if power.whole and power.effect is Effect.ALLOW and tense is not Tense.GONE:
        words += ", which its host takes for all of {5}"
    event, _, matcher = power.place.partition(" hook")
    more = ", ".join(edited), power.whole
    quotations = who, power.subject, event, matcher.removeprefix(" on "), *more
    return Sentence(f"{words[0].upper()}{words[1:]}.", quotations)


def _hook(power: Power, tense: Tense, actor: str) -> str:
    event, _, matcher = power.place.partition(" hook")
    moments = (words for names, words in _MOMENTS.items() if re.fullmatch(names, fold(event)))
    when = next(moments, "when {} reaches {{2}}").format(actor) + ", if it matches {3}" * bool(
        matcher
    )
    if power.kind is Kind.GUARD:
        return f"The hook {{1}} no longer stands guard {when}"
    if tense is Tense.GONE:
        return f"A hook no longer runs {{1}} {when}"
    hook = {Tense.HELD: "A hook", Tense.NEW: "A new hook", Tense.EDITED: "A changed hook"}[tense]
    return f"{hook} runs {{1}} {when}"


def _grant(power: Power, tense: Tense) -> str:
    is_unbounded = power.subject in (EVERYTHING, WHOLE_ENVIRONMENT)
    words = (is_unbounded and _UNBOUNDED.get(power.kind)) or _GRANTS[power.kind]
    if tense is Tense.EDITED:
        return f"may {words}{_CHANGED}"
    return {Tense.HELD: "may", Tense.NEW: "may now", Tense.GONE: "may no longer"}[
        tense
    ] + f" {words}"


def _restriction(power: Power, tense: Tense) -> str:
    adverb = "no longer" if tense is Tense.GONE else "now"
    if power.effect is Effect.ASK:
        return f"{adverb} asks before {{1}}"
    is_denial = power.kind in (Kind.TOOL, Kind.RULE, Kind.APPROVAL)
    return f"is {adverb} {'denied' if is_denial else 'bound by'} {{1}}"
