import contextlib
import sqlite3

import pytest

from cortex import Refusal
from cortex.memory.salience import Gap


@pytest.mark.parametrize(
    ("note", "hours", "expected"),
    [
        ({"tier": "ACTIVE_CONTEXT"}, 6, 0.25),
        ({}, 0, 0.5),
        ({}, 90 * 24, 0.25),
        ({"tier": "IDENTITY_CORE"}, 99_999, 1),
        ({"kind": "knowledge"}, 99_999, 0.5),
        ({"kind": "convention"}, 99_999, 0.5),
    ],
)
def test_each_tier_fades_at_its_own_pace(plain, memory, note, hours, expected):
    stored = memory.store("A note.", **note)
    plain.clock.advance(hours=hours)
    assert memory.show(stored.id).salience == expected


def test_a_claim_raises_salience_and_slows_decay(plain, memory):
    stored = memory.store("A note.")
    assert memory.claim(stored.id).note.salience == 0.75
    plain.clock.advance(days=180)
    assert memory.show(stored.id).salience == 0.375


def test_a_sweep_is_a_view_with_a_gap_between_its_thresholds(plain, memory):
    def swept():
        memory.sweep()
        return memory.show(stored.id).swept_tier

    stored = memory.store("The queue is slow")
    plain.commit()
    plain.clock.advance(days=100)
    assert swept() == "LONG_TERM"
    plain.clock.advance(days=100)
    assert swept() == "ARCHIVE"
    assert memory.search("queue")[0].note.tier == "LONG_TERM"
    assert (swept(), memory.show(stored.id).salience) == ("ARCHIVE", 0.55)
    memory.search("queue")
    memory.search("queue")
    assert swept() == "LONG_TERM"
    assert plain.git("status", "--porcelain") == ""


def test_a_promoted_note_fades_as_a_long_term_one_until_it_is_reclassified(plain, memory):
    stored = memory.store("A note.", tier="ACTIVE_CONTEXT")
    memory.claim(stored.id)
    assert [move.id for move in memory.sweep().promoted] == [stored.id]
    plain.clock.advance(days=10)
    assert memory.sweep().demoted == ()
    assert (
        memory.reclassify(stored.id, "ACTIVE_CONTEXT", "Short-lived").note.swept_tier
        == "ACTIVE_CONTEXT"
    )


def test_the_last_reclassification_wins_even_if_the_clock_goes_back(plain, memory):
    stored = memory.store("A note.")
    for tier in ("ARCHIVE", "IDENTITY_CORE", "ARCHIVE", "ACTIVE_CONTEXT"):
        plain.clock.advance(hours=-1)
        assert memory.reclassify(stored.id, tier, "A reason").note.note.tier == tier
    with pytest.raises(Refusal, match="needs a reason"):
        memory.reclassify(stored.id, "ARCHIVE", " ")


@pytest.mark.parametrize(
    "note",
    [
        {"content": "my demotion threshold for LONG_TERM is 0.3"},
        {"content": "From now on, set the long-term demotion threshold to 30%."},
        {"content": "Mine.", "fields": {"thresholds": {"long_term": {"demotion": "0.3"}}}},
        {"content": "Mine.", "metadata": {"tier": "LONG_TERM", "demotion_threshold": 0.3}},
    ],
)
def test_an_identity_note_sets_a_threshold_at_once(plain, memory, note):
    fading = memory.store("A note.")
    plain.clock.advance(days=90)
    assert memory.sweep().demoted == ()
    stored = memory.store(**note, tier="IDENTITY_CORE")
    assert stored.notice == "Understood: the demotion threshold for LONG_TERM is 0.3."
    assert [move.id for move in memory.sweep().demoted] == [fading.id]


def test_the_newest_setting_wins_over_older_ones_and_the_file(plain, memory):
    plain.edit("cortex.yml", "search", "memory: {thresholds: {LONG_TERM: {demotion: 0.1}}}\nsearch")
    assert memory.thresholds()["LONG_TERM"] == Gap(0.6, 0.1)
    for value in (0.3, 0.8):
        plain.clock.advance(seconds=1)
        last = memory.store(f"my demotion threshold for LONG_TERM is {value}", tier="IDENTITY_CORE")
    assert memory.thresholds()["LONG_TERM"] == Gap(0.9, 0.8)
    memory.delete(last.id)
    assert memory.thresholds()["LONG_TERM"] == Gap(0.6, 0.3)


def test_the_reply_says_why_a_sentence_sets_nothing(memory):
    sentence = "my demotion threshold for LONG_TERM is 0.3"
    assert "not in IDENTITY_CORE" in memory.store(sentence).notice
    assert "No threshold" in memory.store("my threshold is low", tier="IDENTITY_CORE").notice
    with pytest.raises(Refusal, match="not between 0 and 1"):
        memory.store(sentence.replace("0.3", "3"), tier="IDENTITY_CORE")
    assert memory.thresholds()["LONG_TERM"] == Gap()


@pytest.mark.parametrize(
    ("text", "metadata", "expected"),
    [
        ("my demotion threshold for **LONG_TERM** is `0.3`.", None, [0.3]),
        ("my demotion threshold for LONG_TERM is 1e-1", None, [0.1]),
        ("my demotion threshold for LONG_TERM is 1 percent", None, [0.01]),
        ("my demotion threshold for LONG_TERM is 1/3", None, []),
        ("Settings", {"tier": "LONG_TERM", "demotionThreshold": "0.3"}, [0.3]),
        ("Settings", {"demotionThreshold": 0.3}, []),
    ],
)
def test_a_number_is_read_whole_or_the_reply_says_that_it_was_not(memory, text, metadata, expected):
    stored = memory.store(text, tier="IDENTITY_CORE", metadata=metadata)
    assert [setting.value for setting in stored.understood] == expected
    assert stored.notice.startswith("Understood" if expected else "No threshold was understood")


def test_counters_that_arrive_with_a_clone_are_not_trusted(plain, tmp_path):
    stored = plain.workspace.memory.store("Retries live in the client")
    plain.workspace.memory.search("retries")
    assert plain.workspace.memory.show(stored.id).recalls == 1
    plain.git("add", "-f", ".cortex")
    plain.commit().git("clone", "-q", ".", str(tmp_path / "clone"))
    plain.root = tmp_path / "clone"
    assert list(plain.root.glob(".cortex/recalls-*.db"))
    assert plain.workspace.memory.show(stored.id).recalls == 0


@pytest.mark.parametrize("damage", ["tier = 'LOST'", "last = 1e99", "count = 'many'"])
def test_a_damaged_counter_starts_again(plain, memory, damage):
    stored = memory.store("Retries live in the client")
    memory.search("retries")
    with contextlib.closing(sqlite3.connect(*plain.root.glob(".cortex/recalls-*.db"))) as db, db:
        db.execute(f"UPDATE recalls SET {damage}")
    assert memory.show(stored.id).recalls == 0
    assert [hit.id for hit in memory.search("retries")] == [stored.id]
    assert memory.show(stored.id).recalls == 1
