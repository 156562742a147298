"""What a profile's list of tools means for one tool."""

from enum import StrEnum

from cortex.catalogue.atom import Atom
from cortex.catalogue.privileges import covered
from cortex.catalogue.terms import AtomType


class Access(StrEnum):
    YES = "yes"
    LIMITED = "limited"
    NO = "no"


def tool_name(entry: str) -> str:
    """`Bash` for `Bash(git add:*)`."""
    return entry.partition("(")[0].strip() or entry


def named_tools(atom: Atom) -> list[str]:
    """The tools that it allows or pre-approves by name."""
    return sorted(
        set(map(tool_name, {*(atom.privileges.tools or ()), *atom.privileges.preapproved}))
    )


def is_unrestricted(atom: Atom) -> bool:
    return atom.type is AtomType.PROFILE and atom.privileges.tools is None


def access(profile: Atom, tool: str) -> Access:
    allowed, denied = profile.privileges.tools, profile.privileges.denied
    if covered(tool, denied):
        return Access.NO
    if allowed is None or covered(tool, allowed):
        return Access.LIMITED if any(covered(each, [tool]) for each in denied) else Access.YES
    return Access.LIMITED if any(covered(each, [tool]) for each in allowed) else Access.NO
