"""Vectors for texts, each computed once."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, TypeVar

from cortex.search.item import Item
from cortex.search.tables import Database, sealed, unsealed
from cortex.search.words import name_in_words

if TYPE_CHECKING:
    from cortex.search.model import Halves, Model, Vectors

T = TypeVar("T")
Progress = Callable[[str, int], contextlib.AbstractContextManager[Callable[[int], None]]]
"""Given a label and a total, it yields the function that is told of each further amount done."""

_SCHEMA = ("CREATE TABLE vectors (key BLOB PRIMARY KEY, pieces)",)
# Raise it when a text would get other vectors. They cost too much to drop at every upgrade.
_METHOD = 1
# Work is saved in batches, so that an interrupted first run is not lost.
_BATCH = 128


@contextlib.contextmanager
def silent(label: str, total: int) -> Iterator[Callable[[int], None]]:
    yield lambda amount: None


class Embedder:
    def __init__(
        self, model: "Model", cache: Path | None = None, progress: Progress = silent
    ) -> None:
        self.model = model
        self._database = Database(cache, _SCHEMA)
        self._progress = progress

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """A matrix with one unit vector for each text. A long text gets the mean of its pieces."""
        import numpy as np

        from cortex.search.model import centre

        vectors = np.array(self._embedded(texts, centre), np.float32)
        return vectors.reshape(len(texts), self.model.dimensions)

    def embed_pieces(self, texts: Sequence[str]) -> "list[Halves]":
        """For each text, a matrix with one unit vector for each piece that the model can read."""
        return self._embedded(texts, lambda pieces: pieces)

    def _embedded(self, texts: Sequence[str], keep: "Callable[[Halves], T]") -> list[T]:
        """What `keep` makes of each text's pieces, which are themselves held only for a moment."""
        from concurrent.futures import ThreadPoolExecutor

        import numpy as np

        def kept(data: bytes) -> T:
            return keep(np.frombuffer(data, "<f2").reshape(-1, self.model.dimensions))

        keys = {text: self._key(text) for text in texts}
        found = self._database.run(partial(_saved, list(keys.values()), kept)) if keys else {}
        if missing := [text for text, key in keys.items() if key not in found]:
            pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
            with pool, self._progress("Indexing by meaning", len(missing)) as advance:
                for start in range(0, len(missing), _BATCH):
                    batch = {keys[text]: text for text in missing[start : start + _BATCH]}
                    # Another process may be at the same work.
                    found |= self._database.run(partial(_saved, list(batch), kept))
                    left = [key for key in batch if key not in found]
                    made = pool.map(self.model.encode, [batch[key] for key in left])
                    new = {
                        key: v.astype("<f2").tobytes() for key, v in zip(left, made, strict=True)
                    }
                    self._database.run(partial(_save, new))
                    found |= {key: kept(data) for key, data in new.items()}
                    advance(len(batch))
        return [found[keys[text]] for text in texts]

    def _key(self, text: str) -> bytes:
        return _digest(text, 16) + _digest(f"{_METHOD} {self.model.fingerprint}", 6)


def embedded_texts(item: Item) -> tuple[str, ...]:
    text, title = item.text.strip(), item.title.strip()
    return (text, name_in_words(title)) if text and title else (text or title,)


def forget_vectors(cache: Path, item: Item) -> None:
    """Those of every model, none of which need be at hand."""

    def delete(db: Connection) -> None:
        db.execute("PRAGMA secure_delete = ON")
        spans = [(start := _digest(text, 16), start + b"\xff" * 7) for text in embedded_texts(item)]
        db.executemany("DELETE FROM vectors WHERE key BETWEEN ? AND ?", spans)

    if cache.is_file():
        Database(cache, _SCHEMA).run(delete)


def _digest(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()


def _saved(keys: list[bytes], kept: Callable[[bytes], T], db: Connection) -> dict[bytes, T]:
    db.execute("BEGIN")
    query = "SELECT pieces FROM vectors WHERE key = ?"
    return {key: kept(unsealed(data)) for key in keys for (data,) in db.execute(query, (key,))}


def _save(vectors: dict[bytes, bytes], db: Connection) -> None:
    rows = [(key, sealed(data)) for key, data in vectors.items()]
    db.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
