import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.forecast import chance_after, mean_error
from cortex.learning import CordisRuntime
from tests.learning.test_loop import ask, bad, run


def test_the_chance_is_near_the_rate_of_success():
    assert chance_after([False, True, True, True, True] * 8) == pytest.approx(0.8, abs=0.03)
    assert chance_after([False] + [True] * 20) == pytest.approx(0.9, abs=0.03)
    assert mean_error(runs=3) < 0.1


def test_a_strategy_that_stops_working_loses_its_chance():
    assert chance_after([True] * 25 + [False] * 12) < 0.5


@settings(max_examples=20)
@given(st.lists(st.booleans(), max_size=20))
def test_a_failure_lowers_it_and_a_success_raises_it(past):
    assert chance_after([*past, False]) < chance_after(past) < chance_after([*past, True])


def test_a_new_strategy_borrows_from_its_domain_until_it_has_a_record(tmp_path):
    loop = CordisRuntime(tmp_path / "state.json")
    for _ in range(6):
        run(loop, "success", task={"strategy_id": "old"})
    new = ask(loop, strategy_id="new")["prediction"]
    assert new["expected_success_probability"] > 0.8
    assert (new["sample_size"], new["borrowed_sample_size"]) == (0, 6)
    for _ in range(6):
        run(loop, "failure", bad(), task={"strategy_id": "new"})
    new = ask(loop, strategy_id="new")["prediction"]
    assert (new["expected_success_probability"] < 0.25, new["sample_size"]) == (True, 6)


def test_borrowing_fades_once_a_strategy_is_no_longer_new():
    story = [True] * 25 + [False] * 12
    assert chance_after(story) < chance_after(story, others=[True] * 15) < 0.48


@pytest.mark.parametrize("others", [[True] * 30, [False] * 30])
def test_an_outcome_moves_a_borrowed_chance_its_own_way(others):
    chances = [chance_after([False] * n, others) for n in (1, 2, 3)][::-1]
    chances += [chance_after([True] * n, others) for n in (1, 2, 3)]
    assert chances == sorted(chances)


@pytest.mark.parametrize(
    ("first", "then", "status"),
    [
        (["failure"] * 21, ["success"] * 20, "available"),
        (["success"] * 25, ["failure"] * 12, "avoid_until_revalidated"),
    ],
)
def test_the_advice_agrees_with_the_chance(tmp_path, first, then, status):
    loop = CordisRuntime(tmp_path / "state.json")
    for outcome in (*first, *then):
        run(loop, outcome, *[bad()] * (outcome == "failure"))
    assert ask(loop)["strategy"]["status"] == status
