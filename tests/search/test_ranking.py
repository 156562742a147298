from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex.search.embedder import Embedder
from cortex.search.index import Index
from cortex.search.item import Item
from cortex.search.model_files import DEFAULT_MODEL, load_model
from cortex.search.ranking import Period, named_periods

NOTES = {
    "disk": "The deploy failed because the disk was full",
    "open": "The parser says: error: can't open a/b-c",
    "timeout": "修复数据库连接超时",
    "login": "用户登录页面样式调整",
    "camel": "getUserProfile is written in C++",
    "accent": "Le dépôt est verrouillé",
}


@pytest.fixture(scope="module")
def model():
    return Embedder(load_model(DEFAULT_MODEL, wait=True))


@pytest.fixture(scope="module", params=["model", "keywords"])
def embedder(request):
    return request.getfixturevalue("model") if request.param == "model" else None


def holding(*items, **texts):
    every = [*items, *(Item(name, text) for name, text in texts.items())]
    by_id = {item.id: item for item in every}
    return Index().following(dict.fromkeys(by_id, "first"), by_id.__getitem__)


def ids(hits):
    return [hit.item.id for hit in hits]


def at(day):
    return datetime.fromisoformat(f"{day}T12:00Z").timestamp()


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("error: can't open \"a/b-c OR", "open"),
        ("超时", "timeout"),
        ("库", "timeout"),
        ("user profile", "camel"),
        ("c++", "camel"),
        ("depot", "accent"),
        ("failing deploys", "disk"),
    ],
)
def test_words_are_found_however_they_are_written(embedder, query, first):
    assert ids(holding(**NOTES).search(query, embedder))[0] == first


@given(query=st.text(st.characters(exclude_categories=())) | st.text('"*^:()-+ ORNEA\0'))
def test_any_text_is_a_plain_search(embedder, query):
    assert all(0 < hit.score <= 1 for hit in holding(**NOTES).search(query, embedder))


def test_an_unrelated_query_finds_nothing(embedder):
    assert holding(**NOTES).search("how to bake sourdough bread", embedder) == []


def test_the_model_finds_other_words_even_at_the_end_of_a_long_text(model):
    long = "We talked about the colour of the logo. " * 60 + "Our puppy barks at night. " * 12
    snapshot = holding(**NOTES, long=long)
    assert ids(snapshot.search("no space left", model))[0] == "disk"
    assert ids(snapshot.search("noisy dog", model)) == ["long"]
    assert snapshot.search("noisy dog") == []


def test_an_answer_is_found_through_the_question_before_it(embedder):
    texts = ["Which database do we use?", "The second one.", "Lunch.", "Tea.", "Goodbye."]
    items = [Item(f"turn-{n}", text, thread="s") for n, text in enumerate(texts, 9)]
    assert ids(holding(*items).search("database", embedder))[:2] == ["turn-9", "turn-10"]


def test_a_busy_thread_does_not_bury_the_best_match(embedder):
    chatter = [Item(f"c{n}", f"cache eviction, take {n}", thread="s") for n in range(20)]
    assert (
        ids(holding(*chatter, best="cache eviction").search("cache eviction", embedder))[0]
        == "best"
    )


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("what did code-reviewer say of retries", "a"),
        ("retries in March 2024", "b"),
        ("retries", "c"),
    ],
)
def test_a_named_author_or_date_counts_and_age_breaks_ties(embedder, query, first):
    snapshot = holding(
        Item("a", "Retries are capped", author="code-reviewer", time=at("2020-01-01")),
        Item("b", "Retries are capped", time=at("2024-03-05")),
        Item("c", "Retries are capped", time=at("2026-01-01")),
    )
    assert ids(snapshot.search(query, embedder))[0] == first


def test_a_subset_is_searched_in_full(embedder):
    snapshot = holding(*(Item(str(n), "otter") for n in range(400)), wanted="an otter and a heron")
    within = snapshot.subset("key", lambda item: item.id == "wanted")
    assert snapshot.subset("key", None) is within
    assert ids(snapshot.search("otter", embedder, within=within)) == ["wanted"]


def test_near_duplicates_are_paired(embedder):
    pairs = holding(**NOTES, twin=NOTES["disk"] + " again").similar_pairs(0.85, embedder)
    assert [(a.id, b.id) for a, b, _ in pairs] == [("disk", "twin")]


def test_a_vector_depends_on_neither_its_company_nor_the_cache(model, tmp_path):
    texts, file = list(NOTES.values()), tmp_path / "vectors.db"
    alone = model.embed(texts[:1])[0].tolist()
    assert Embedder(model.model, file).embed(texts)[0].tolist() == alone
    # With nothing left to compute, it never reports progress.
    assert Embedder(model.model, file, progress=None).embed(texts)[0].tolist() == alone
    file.write_bytes(b"damaged" * 999)
    assert Embedder(model.model, file).embed(texts)[0].tolist() == alone


@pytest.mark.parametrize(
    ("query", "periods"),
    [
        ("on 2024-03-05", [(2024, 3, 5)]),
        ("the 5th of March, 2024", [(2024, 3, 5)]),
        ("Oct 13, 2023 or in June", [(2023, 10, 13), (None, 6, None)]),
        ("in 2022", [(2022, None, None)]),
        ("we may use 2048 bits", []),
    ],
)
def test_dates_are_read_from_a_query(query, periods):
    assert list(named_periods(query)) == [Period(*parts) for parts in periods]


def test_among_a_few_notes_a_loose_paraphrase_is_no_chance_match(model):
    snapshot = holding(busy="SQLite busy errors under parallel tests", cat="The cat sleeps.")
    assert ids(snapshot.search("database is locked", model)) == ["busy"]
