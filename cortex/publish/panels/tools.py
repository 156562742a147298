"""The tools that an atom allows, denies and pre-approves."""

from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.publish.grants import is_unrestricted
from cortex.publish.site import Site


def values(_: Site, atom: Atom) -> Mapping[str, Any] | None:
    privileges, mode = atom.privileges, atom.values.get("permissionMode")
    lists = {
        "May use": privileges.tools,
        "Denied": privileges.denied or None,
        "Run without asking": privileges.preapproved or None,
        "Permission mode": [mode] if mode else None,
    }
    rows = {label: sorted(tools) for label, tools in lists.items() if tools is not None}
    unrestricted = is_unrestricted(atom)
    return {"rows": rows, "unrestricted": unrestricted} if rows or unrestricted else None
