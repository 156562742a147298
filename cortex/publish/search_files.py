"""What the browser searches, and the library that it does so with.

They are scripts and not JSON, because a page opened from a disk may not fetch.
"""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from cortex.layout import shipped
from cortex.model.atom import Atom
from cortex.publish.filters import facets, other_tools
from cortex.publish.page import Asset, brief
from cortex.publish.powers import holder_of
from cortex.publish.site import Site, kind_of

_WORD = re.compile(r"[^\W_]{3,40}")
_DESCRIPTION = 600
# A browser indexes this many words in a few seconds. Each atom has an equal share of them.
_BODY_WORDS, _LEAST_SHARE = 600_000, 12


def search_files(site: Site) -> Iterator[Asset]:
    yield Asset("find/library.js", _library)
    yield Asset("find/atoms.js", partial(_atoms, site))
    yield Asset("find/words.js", partial(_words, site))


def _library() -> bytes:
    """Such a page may load no module either, so the stemmer's one export becomes a plain name."""
    parts = []
    for name in ("minisearch", "stemmer"):
        folder = shipped(f"site/theme/cortex/vendor/{name}")
        licence, code = ((folder / file).read_text("utf-8") for file in ("LICENSE", "index.js"))
        code = re.sub(r"(?m)^export |^//# sourceMappingURL=.*", "", code)
        parts.append(f"/* {name}\n{licence}*/\n{code}\n")
    parts.append("cortexIndex.library = {MiniSearch, stemmer};\n")
    return f"(function () {{\n{''.join(parts)}}})();\n".encode()


def _atoms(site: Site) -> bytes:
    return _script("atoms", [_row(site, atom) for atom in site.atoms.values()])


def _row(site: Site, atom: Atom) -> tuple[object, ...]:
    """`search.js` names the columns."""
    kind = kind_of(atom)
    return (
        *(atom.id, atom.label, brief(atom.description, _DESCRIPTION), kind.key, kind.name),
        " ".join(filter(None, (atom.famille, atom.sous_famille, *atom.tags))),
        site.state.version(atom.id) or "",
        facets(site, atom),
        other_tools(site, atom),
        holder_of(site, atom.id).changing,
    )


def _words(site: Site) -> bytes:
    """The words of each row's text. Of a text that has more than its share, the rarest."""
    rows: dict[str, array[int]] = defaultdict(lambda: array("I"))
    for row, atom in enumerate(site.atoms.values()):
        said = (atom.values.get(key, "") for key in ("role", "mission", "keywords", "sectors"))
        text = " ".join((atom.description, atom.body, *map(str, said))).lower()
        for word in set(_WORD.findall(text)):
            rows[word].append(row)
    share = max(_LEAST_SHARE, _BODY_WORDS // max(1, len(site.atoms)))
    kept: list[list[str]] = [[] for _ in site.atoms]
    for word in sorted(rows, key=lambda word: (len(rows[word]), word)):
        for row in rows[word]:
            if len(kept[row]) < share:
                kept[row].append(word)
    return _script("words", [" ".join(words) for words in kept])


def _script(name: str, data: object) -> bytes:
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return f"cortexIndex.{name}={text};\n".encode()
