"""The search index: one file of metadata, and the bodies' words in small parts.

They are scripts and not JSON, because a page opened from a disk may not fetch.
"""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from cortex.documents.spelling import unaccented
from cortex.publish.grants import is_unrestricted, named_tools
from cortex.publish.kinds import kind_of
from cortex.publish.page import Asset, brief
from cortex.publish.site import Site

_WORD = re.compile(r"[^\W_]{3,40}")
_ATOMS_A_PART = 25


def files(site: Site) -> Iterator[Asset]:
    yield Asset("find/atoms.js", partial(_atoms, site))
    for part in range(_parts(site)):
        yield Asset(f"find/words-{part}.js", partial(_words, site, part))


def _atoms(site: Site) -> bytes:
    """`catalogue.js` names the columns."""
    rows = [
        (
            *(atom.id, atom.label, brief(atom.description), kind_of(atom).key, kind_of(atom).name),
            *(atom.type, atom.famille or "", atom.sous_famille or "", atom.tags, atom.status),
            named_tools(atom),
            sorted(atom.privileges.denied) if is_unrestricted(atom) else 0,
            site.state.version(atom.id) or "",
            int(atom.id in site.state.unreleased),
        )
        for atom in site.atoms.values()
    ]
    types = {kind.key: kind.plural for kind in site.by_kind}
    return _script("atoms", {"rows": rows, "types": types, "parts": _parts(site)})


def _words(site: Site, part: int) -> bytes:
    """Each word with the rows that have it, as the gaps between them, which compress well."""
    words = sorted(site.once(_postings)[part].items())
    gaps = [(word, [b - a for a, b in zip([0, *r], r, strict=False)]) for word, r in words]
    return _script(f"words-{part}", gaps)


def _postings(site: Site) -> list[dict[str, Sequence[int]]]:
    rows: dict[str, array[int]] = defaultdict(lambda: array("I"))
    for row, atom in enumerate(site.in_turn(site.atoms.values())):
        said = (atom.values.get(key, "") for key in ("role", "mission", "keywords", "sectors"))
        text = " ".join((atom.description, atom.body, *map(str, said))).lower()
        words = set(_WORD.findall(text))
        for word in words if text.isascii() else set(map(unaccented, words)):
            rows[word].append(row)
    parts: list[dict[str, Sequence[int]]] = [{} for _ in range(_parts(site))]
    for word, found in rows.items():
        # By its first three letters, so that a word can be found before it is finished.
        number = sum(ord(letter) * 31**n for n, letter in enumerate(word[:3]))
        parts[number % len(parts)][word] = found
    return parts


def _parts(site: Site) -> int:
    return len(site.atoms) // _ATOMS_A_PART | 1


def _script(name: str, data: object) -> bytes:
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return f'cortexIndex["{name}"]={text};\n'.encode()
