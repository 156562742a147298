"""Makes ids and familles out of names and folders."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache

from cortex.catalogue.terms import MAX_ID_LENGTH, is_id
from cortex.documents.spelling import unaccented
from cortex.documents.text import composed
from cortex.secrets import redact

# Folders that say what kind of file is inside, but nothing of its subject.
_CONTAINERS = frozenset(
    {"agents", "subagents", "skills", "commands", "rules", "instructions", "prompts", "chatmodes"}
    | {"plugins", "categories"}
)
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "'": "", "’": ""})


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


def subject_folders(place: str) -> list[str]:
    """The folders above a file or folder that name a subject, outermost first."""
    folders = place.split("/")[:-1]
    return [f for f in folders if f.lower() not in _CONTAINERS and not f.startswith(".")]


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
