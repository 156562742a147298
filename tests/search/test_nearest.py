"""The index finds what comparing every pair finds."""

from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from cortex.search import nearest
from cortex.search.item import Item
from cortex.search.meanings import Meanings
from cortex.similarity import rewordings

COUNT = 1_537


@pytest.fixture
def embedder():
    """Each text is a number. They fall into subjects, and every tenth rewords another."""
    draw = np.random.default_rng(0)
    vectors = draw.normal(size=(30, 384))[draw.integers(30, size=COUNT)] * 0.7
    vectors += draw.normal(size=(COUNT, 384))
    vectors[::10] = vectors[draw.permutation(COUNT)[: len(vectors[::10])]]
    vectors[::10] += draw.normal(size=vectors[::10].shape) * 0.5
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    def embed(texts):
        return vectors[[int(text.split()[0]) for text in texts]]

    return SimpleNamespace(
        embed=embed,
        embed_pieces=lambda texts: list(embed(texts)[:, None]),
        model=SimpleNamespace(dimensions=384),
        cosines=vectors @ vectors.T,
    )


@pytest.fixture(params=[100, 10_000], ids=["graph", "exact"], autouse=True)
def _method(request, monkeypatch):
    assert find_spec("faiss"), "Without it, both ways would be the long one."
    monkeypatch.setattr(nearest, "MOST_EXACT", request.param)


def test_the_rewordings_are_those_of_the_long_way(embedder):
    texts = [f"{number} " + "word " * 12 for number in range(COUNT)]
    embedded = rewordings.embedded(enumerate(texts), embedder)
    found = rewordings.nearest(embedded, embedded)
    close = {(row, column) for row, column, cosine, _ in found if cosine > 0.7}
    assert close == set(map(tuple, np.argwhere(embedder.cosines > 0.7).tolist()))
    assert len(close) > COUNT + 200


def test_the_groups_are_those_of_the_long_way(embedder):
    firsts, pairs = [], []
    for row, cosines in enumerate(embedder.cosines):
        if firsts and cosines[firsts].max() >= 0.7:
            pairs.append((firsts[cosines[firsts].argmax()], row))
        else:
            firsts.append(row)
    entries = {n: SimpleNamespace(item=Item(str(n), str(n)), lengths=[1]) for n in range(COUNT)}
    found = Meanings(entries, embedder, None).pairs(entries, 0.7)
    assert ([pair[:2] for pair in found], len(pairs) > 100) == (pairs, True)
