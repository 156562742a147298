"""Which profiles may use which tools."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from cortex.catalogue.terms import AtomType
from cortex.publish.grants import access, is_unrestricted, tool_name
from cortex.publish.page import Page
from cortex.publish.site import Site

_COLUMNS = 10


def pages(site: Site) -> Iterator[Page]:
    about = "Which profiles may use which tools."
    yield Page("privileges/", "Privileges", "privileges.html", lambda: _values(site), about)


def _values(site: Site) -> Mapping[str, Any]:
    profiles = [atom for atom in site.atoms.values() if atom.type is AtomType.PROFILE]
    limited = [profile for profile in profiles if not is_unrestricted(profile)]
    entries = {profile.id: sorted(profile.privileges.tools or ()) for profile in limited}
    counts = Counter(name for e in entries.values() for name in dict.fromkeys(map(tool_name, e)))
    columns = sorted(name for name, _ in counts.most_common(_COLUMNS))
    return {
        "unrestricted": list(filter(is_unrestricted, profiles)),
        "columns": columns,
        "rows": [
            {
                "profile": profile,
                "cells": [access(profile, tool) for tool in columns],
                "others": [entry for entry in entries[profile.id] if entry not in columns],
            }
            for profile in limited
        ],
    }
