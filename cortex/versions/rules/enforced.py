"""The rules for a governance atom's own rule, and for the rules that a pack holds."""

from collections.abc import Iterator

from cortex.catalogue.atom import Atom
from cortex.catalogue.hashing import canonical_value
from cortex.catalogue.terms import Relation, Status
from cortex.versions.reasons import Reason, Rule, quoted

FIELDS = frozenset({"rule"})


def enforced_reasons(old: Atom, new: Atom | None) -> Iterator[Reason]:
    before, after = old.values.get("rule"), new.values.get("rule") if new else None
    if before and after:
        for key in ("event", "deny", "message"):
            if canonical_value(before.get(key)) != canonical_value(after.get(key)):
                yield Rule.RULE_CHANGED.because(
                    "rule", f"{key} is now {quoted(after.get(key, ''))}"
                )
        if canonical_value(before.get("examples")) != canonical_value(after.get("examples")):
            yield Rule.METADATA_CHANGED.because("rule", "its examples changed")
        if new and old.status is Status.ACTIVE and new.status is not Status.ACTIVE:
            yield Rule.RULE_CHANGED.because("status", f"a {new.status} rule is not enforced")
    elif before:
        yield Rule.RULE_CHANGED.because("rule", f"no longer judges {before['event']}")
    elif after:
        yield Rule.RULE_CHANGED.because("rule", f"was advice, and now judges {after['event']}")
    kept = {use.id for use in new.uses} if new else set()
    for use in old.used(Relation.COMPOSES) if new else ():
        if use.id not in kept and use.target and _holds_a_rule(use.target):
            yield Rule.RULE_CHANGED.because("composes", f"no longer enforces {use.id}")


def _holds_a_rule(atom: Atom) -> bool:
    seen, waiting = {atom.id}, [atom]
    while waiting:
        if "rule" in (current := waiting.pop()).values:
            return True
        members = [u.target for u in current.uses if u.target and u.id not in seen]
        seen.update(member.id for member in members)
        waiting += members
    return False
