"""Compares the catalogue with each side that `divergence.refs` names."""

import re
from dataclasses import replace
from pathlib import Path

from cortex.context.context import Context
from cortex.divergence.open_sides import open_pair
from cortex.divergence.score import diverge
from cortex.divergence.signals import Recommendation, pollinate
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal, Unreadable, warning
from cortex.publish.site import Comparison, web_address
from cortex.secrets import redact
from cortex.storage.tree import Tree

_REF = re.compile(r"\w(?!.*\.\.)[\w./@^~+{}-]*")
_UNREADABLE = "It cannot be read. The build’s output says why."
_UNKNOWN = "No branch, tag, commit, file or folder has this name. A shallow clone may lack it."
_ELSEWHERE = (
    "It is no branch, tag, commit or file of this workspace. "
    "A live server reads nothing else, but “cortex site build” does."
)


def compare(context: Context, tree: Tree, ref: str, look_outside: bool) -> Comparison:
    name = side_name(ref)
    if (side := ref if look_outside else _within(context, tree, ref)) is None:
        return Comparison(name, excuse=_ELSEWHERE)
    try:
        with open_pair(context, side, None) as pair:
            signals = pollinate(pair.a, pair.b, pair.ancestor, None)
            return Comparison(
                name,
                replace(diverge(pair.a, pair.b, pair.ancestor), notice=pair.notice),
                tuple(s for s in signals if s.recommendation is not Recommendation.IGNORE),
                frozenset(each.kind for s in (pair.a, pair.b) for each in s.lessons.values()),
            )
    except (Refusal, Unreadable) as fault:
        code, cause, hint = fault.code, fault.message, fault.hint
    except OSError as fault:
        code, cause, hint = "unreachable-source", str(fault.strerror), "Check your access to it."
    message = f"the site does not compare with {name}: {cause}"
    problem = warning(code, message, SETTINGS_PATH, _line(tree, ref), hint)
    excuse = _UNKNOWN if code == "unknown-ref" else _UNREADABLE
    return Comparison(name, excuse=excuse, problem=problem)


def side_name(ref: str) -> str:
    """A URL loses its credentials, and a path all but its last part."""
    location, mark, branch = ref.rpartition("#") if re.search("#[^@]*$", ref) else (ref, "", "")
    if _REF.fullmatch(location):
        name = location
    elif re.search(r"://|@", location.removeprefix("file://")):
        name = web_address(location) or "another repository"
    else:
        name = re.split(r"[/\\]", location.rstrip("/\\"))[-1]
    return redact(f"{name or 'another folder'}{mark}{branch}")


def _within(context: Context, tree: Tree, ref: str) -> str | Path | None:
    """A form of the side that can be taken for no URL, and no path out of the workspace."""
    if commit := context.repository.find_commit(ref):
        return commit
    path = ref.removeprefix("./")
    return context.root / path if path in tree.entries and not tree.is_link(path) else None


def _line(tree: Tree, ref: str) -> int:
    before, found, _ = (tree.get(SETTINGS_PATH) or b"").rpartition(ref.encode(errors="replace"))
    return before.count(b"\n") + 1 if found else 1
