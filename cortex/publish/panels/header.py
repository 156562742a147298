"""The fields of an atom's header that no other panel shows."""

import json
from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import RELATION_FIELDS
from cortex.documents.spelling import fold
from cortex.jsonable import jsonable
from cortex.publish.panels import rule
from cortex.publish.panels.identity import LABELS
from cortex.publish.site import Site

_SHOWN_ELSEWHERE = {
    fold(key)
    for key in (
        *("id", "type", "blocType", "label", "name", "description", "status", "tags", "model"),
        *("famille", "sousFamille", "contributor", "origin", "version", "versionSemver"),
        *("tools", "disallowedTools", "preapprovedTools", "permissionMode"),
        *LABELS,
        *RELATION_FIELDS.values(),
    )
}


def values(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    fields = {key: v for key, v in atom.values.items() if fold(key) not in _SHOWN_ELSEWHERE}
    if rule.values(site, atom):
        fields.pop("axis", None)
        fields |= {key: v for key, v in fields.pop("rule", {}).items() if key not in rule.FIELDS}
    rows = {
        key: as_words(value)
        for key, value in {**atom.extras, **fields}.items()
        if value not in (None, "", [], {}) and (key, value) != ("name", atom.label)
    }
    return {"rows": rows} if rows else None


def as_words(value: object) -> str:
    if isinstance(value, str):
        return value
    line = json.dumps(jsonable(value), ensure_ascii=False)
    return line if len(line) <= 70 else json.dumps(jsonable(value), ensure_ascii=False, indent=2)
