"""The catalogue's vocabulary and ids, and the folders that Cortex keeps for itself."""

import hashlib
import re
from collections.abc import Container, Iterator, Mapping
from enum import StrEnum
from functools import lru_cache
from itertools import filterfalse
from typing import Any

from cortex.documents.settings import Settings
from cortex.documents.spelling import unaccented
from cortex.documents.text import composed
from cortex.layout import SETTINGS_PATH
from cortex.secrets import redact
from cortex.storage.tree import Tree

SKILL_FILE = "SKILL.md"
MAX_ID_LENGTH = 100
_ID = re.compile(r"[a-z0-9]+(?:[.-][a-z0-9]+)*")
_RESERVED = re.compile(
    r"\.cortex/|catalogue/(?:releases|moves|changes|yanks|approvals)/"
    r"|projects/[^/]+/(?:project\.md$|(?:instances|missions|notes|events)/)"
)

# Folders that say what kind of file is inside, but nothing of its subject.
CONTAINERS = frozenset(
    {"agents", "subagents", "skills", "commands", "rules", "instructions", "prompts", "chatmodes"}
    | {"plugins", "categories"}
)
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "'": "", "’": ""})


class AtomType(StrEnum):
    ATOM = "atom"
    BLOC = "bloc"
    PROFILE = "profile"
    GOVERNANCE = "governance"
    TAXONOMY = "taxonomy"


class BlocType(StrEnum):
    SKILL = "skill"
    EXPERTISE = "expertise"
    METHODE = "methode"
    TOOL = "tool"
    SCOPE = "scope"


class Status(StrEnum):
    DRAFT = "draft"
    ACTIVE = "active"
    DEPRECATED = "deprecated"


class Origin(StrEnum):
    MODELE = "modele"
    SUR_MESURE = "sur_mesure"
    VARIANTE = "variante"


class Weight(StrEnum):
    CORE = "core"
    SUPPORT = "support"


class Relation(StrEnum):
    COMPOSES = "composes"
    EQUIPE_DE = "equipe_de"
    DERIVED_FROM = "derived_from"


RELATION_FIELDS = {
    Relation.DERIVED_FROM: "derivedFrom",
    Relation.EQUIPE_DE: "equipeDe",
    Relation.COMPOSES: "composes",
}

TYPE_FOLDERS = {
    AtomType.ATOM: "catalogue/atoms",
    AtomType.BLOC: "catalogue/blocs",
    AtomType.PROFILE: "catalogue/profiles",
    AtomType.GOVERNANCE: "catalogue/governance",
    AtomType.TAXONOMY: "catalogue/taxonomy",
}
OWN_FOLDERS = tuple(f"{folder}/" for folder in TYPE_FOLDERS.values())


def is_id(text: str) -> bool:
    return len(text) <= MAX_ID_LENGTH and _ID.fullmatch(text) is not None


def is_reserved(path: str) -> bool:
    """Cortex's settings, records and project files: never an atom, and never a side file."""
    return path == SETTINGS_PATH or _RESERVED.match(path) is not None


def unreserved_paths(tree: Tree) -> list[str]:
    ours = (path for top in (".cortex", "catalogue", "projects") for path in tree.under(top))
    reserved = {SETTINGS_PATH, *filter(_RESERVED.match, ours)}
    return list(filterfalse(reserved.__contains__, tree.paths))


def nested_workspaces(tree: Tree, settings: Settings) -> tuple[str, ...]:
    """The folders with settings of their own, each ending in `/`."""
    paths = filter(settings.allows_nested, tree.named(SETTINGS_PATH))
    return tuple(path.removesuffix(SETTINGS_PATH) for path in paths)


def kind_of(values: Mapping[str, Any]) -> str:
    """The type, with a bloc's own: `profile`, `bloc/skill`."""
    return f"{values['type']}/{values['blocType']}" if "blocType" in values else str(values["type"])


@lru_cache(maxsize=1024)
def slug(text: str) -> str:
    """The text as an id, or "" if it has no Latin letter or digit."""
    if is_id(text := redact(text)):
        return text
    plain = re.sub(r"[^a-z0-9.]+", "-", unaccented(text).casefold().translate(_LIGATURES))
    return clipped(re.sub(r"[.-]{2,}", "-", plain).strip(".-"))


def clipped(identifier: str) -> str:
    if len(identifier) <= MAX_ID_LENGTH:
        return identifier
    return f"{identifier[: MAX_ID_LENGTH - 9].rstrip('.-')}-{short_digest(identifier)}"


def short_digest(text: str) -> str:
    return hashlib.sha256(composed(text).encode("utf-8", "surrogatepass")).hexdigest()[:8]


def shared_start(first: list[str], second: list[str]) -> int:
    """How many parts, of two paths or two sentences, are the same before they differ."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))


def relative_path(path: str, folder: str | None) -> str:
    return path[len(folder) + 1 :] if folder else path


class NearestFolder(dict[str, str | None]):
    """The closest of some folders at or above each folder. The top of the tree is ""."""

    def __init__(self, folders: Container[str | None]) -> None:
        self._folders = folders

    def __missing__(self, folder: str) -> str | None:
        above = self.above(folder) if folder and folder not in self._folders else None
        found = self[folder] = folder if folder in self._folders else above
        return found

    def above(self, path: str) -> str | None:
        return self[path.rpartition("/")[0]]


def subject_folders(place: str) -> list[str]:
    """The folders above a file or folder that name a subject, outermost first."""
    folders = place.split("/")[:-1]
    return [f for f in folders if f.lower() not in CONTAINERS and not f.startswith(".")]


def folder_taxonomy(place: str) -> tuple[str | None, str | None]:
    """The first two subject folders. With none, the innermost folder is the famille."""
    folders = subject_folders(place) or place.split("/")[-2:-1]
    names = [slug(folder) or composed(folder) for folder in folders]
    return (names[0] if names else None), (names[1] if len(names) > 1 else None)


def qualified(identifier: str, place: str, stem: str) -> Iterator[str]:
    """Ever longer ids for a file that shares its name, ending in one that is its alone."""
    for folders in (subject_folders(place), place.split("/")[:-1]):
        slugs = [name for name in map(slug, folders) if name]
        for depth in range(1, 5):
            yield clipped(".".join([*slugs[-depth:], identifier]))
    yield clipped(".".join(filter(None, [*slugs[-1:], slug(stem), identifier])))
    yield clipped(f"{identifier}.{short_digest(place)}")
