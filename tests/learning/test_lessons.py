"""Lessons and notes as one memory."""

import pytest

from cortex import Refusal
from cortex.jsonable import jsonable
from cortex.learning import CordisRuntime
from tests.learning.test_loop import ask, bad, run
from tests.support import Repo, bloc

MIRROR = "The mirror times out at night"


@pytest.fixture
def loop(repo):
    return repo.workspace.learning


def fail(loop, lesson, goal="Install the dependencies", source=None, files=None, **task):
    evidence = bad("network", source_id=source)
    return run(loop, "failure", evidence, task={"goal": goal, **task}, lesson=lesson, files=files)


def lessons(result):
    return [each["lesson"] for each in result["state"]["relevant_memory"]]


def test_a_preflight_shows_only_what_bears_on_its_goal(loop):
    fail(loop, "The package mirror times out at night", source="a")
    fail(loop, "The package mirror times out at night", "Build the release", source="b")
    state = ask(loop, goal="Write the release notes")["state"]
    assert state["relevant_memory"] == state["relevant_world_patterns"] == []
    for goal in ("Install the dependencies", "Fetch from the package mirror"):
        state = ask(loop, goal=goal)["state"]
        assert len(state["relevant_memory"]) == len(state["relevant_world_patterns"]) == 1


def test_a_preflight_has_the_lessons_and_risks_of_its_files(repo, loop):
    fail(loop, "Totals are rounded twice", "Mend the invoice", files=["shop/cart.py"])
    memory = repo.write({"shop/cart.py": "x"}).workspace.memory
    risk = memory.store("Prices are floats", kind="risk", files=["shop/cart.py"]).id
    memory.store("Had lunch", files=["shop/cart.py"])
    memory.store("The logo is blurred", kind="risk", files=["web/"])
    on_goal = repo.workspace.knowledge.store("Coupon codes ignore case", category="lesson").id
    result = ask(loop, {"files": ["shop/"]}, goal="Accept coupon codes")
    assert lessons(result) == ["Totals are rounded twice"]
    notes = result["state"]["relevant_notes"]
    assert [(n["id"], n["freshness"]) for n in notes] == [(risk, "current"), (on_goal, None)]
    assert not any(b"floats" in data for p, data in repo.files().items() if "/events/" in p)


@pytest.mark.parametrize("again", ["Mirror times out at night", "At night, the mirror timed out."])
def test_one_lesson_in_two_wordings_is_one_pattern_without_the_model(tmp_path, again):
    loop = CordisRuntime(tmp_path / "state.json")
    fail(loop, MIRROR, source="a")
    (pattern,) = fail(loop, again, source="b")["state_updates"]["world_patterns"]
    assert (pattern["statement"], loop.status()["world_pattern_count"]) == (MIRROR, 1)


@pytest.mark.parametrize(
    ("other", "patterns"),
    [
        ("Mirror times out at night", 1),
        ("Requests to the mirror time out overnight", 1),
        ("The mirror does not time out at night", 0),
        ("The mirror times out at noon", 0),
        ("The database times out at night", 0),
    ],
)
def test_the_model_matches_lessons_and_every_clone_agrees(repo, loop, other, patterns):
    fail(loop, MIRROR, source="a")
    fail(loop, other, source="b")
    repo.write({"cortex.yml": "format: 1\nsearch: {model: none}\n"})
    assert loop.status()["world_pattern_count"] == patterns


def test_a_search_of_knowledge_finds_a_lesson_until_it_is_retired(repo, loop):
    for _ in range(2):
        fail(loop, MIRROR)
        repo.clock.advance(days=1)
    workspace = repo.workspace
    (hit,) = workspace.knowledge.search("mirror timeout")
    assert (hit.content, hit.note.fields["category"]) == (MIRROR, "lesson")
    assert workspace.knowledge.search("mirror", category="risk") == []
    with pytest.raises(Refusal, match="records stay"):
        workspace.memory.delete(hit.id)
    workspace.memory.retire(hit.id, reason="We have our own now")
    assert lessons(ask(loop, goal="Install the dependencies")) == []
    assert workspace.knowledge.search("mirror")[0].deprecated
    assert repo.problems() == []


def test_a_lesson_that_recurs_is_offered_as_an_edit_to_its_bloc(repo, loop):
    repo.write(bloc("fetch", "methode")).release()
    assert fail(loop, MIRROR, strategy_id="fetch")["suggestions"] == []
    fail(loop, "The disk was full", strategy_id="fetch")
    offered = fail(loop, "Mirror times out at night", strategy_id="fetch")["suggestions"]
    assert offered == [{"id": "fetch", "lessons": ["Mirror times out at night"]}]
    before = repo.files()
    assert "2 attempts" in repo.run("learn", "suggest").stdout
    assert repo.files() == before
    (proposal,) = repo.json("learn", "suggest", "fetch", "--apply")["proposals"]
    assert repo.read(proposal["path"]).endswith(
        "Do the work.\n\n## Lessons\n\n- Mirror times out at night\n"
    )
    assert loop.suggest() == []


def test_a_consumers_record_is_brought_to_its_catalogue_once(repo, loop, tmp_path):
    repo.write(bloc("fetch", "methode") | bloc("own", "methode")).release()
    shop = Repo.create(tmp_path / "shop").write({"cortex.yml": "format: 1\n"})
    shop.write(bloc("own", "methode", body="A namesake.")).release()
    shop.workspace.install("fetch", target="claude", source=repo.root)
    theirs = shop.workspace.learning
    for strategy in ("fetch", "fetch", "own"):
        fail(theirs, MIRROR, "Launch the secret product", strategy_id=strategy)
    run(theirs, "success", task={"strategy_id": "fetch"})
    shop.commit()

    assert repo.json("learn", "collect", "../shop")["outcomes"] == {"fetch@1.0.0": 3}
    assert jsonable(repo.workspace.show("fetch").track_record) == [
        {"version": "1.0.0", "uses": 3, "successes": 1, "partials": 0, "failures": 2}
    ]
    again = loop.collect(shop.root.as_uri())
    assert (again.plan, again.known) == ((), 3)
    assert [each.id for each in loop.suggest()] == ["fetch"]
    assert ask(loop, strategy_id="fetch")["prediction"]["sample_size"] == 0
    assert not any(b"secret product" in data for data in repo.files().values())
    assert (repo.problems(), repo.workspace.status().recent_failures) == ([], ())


def test_goals_that_share_only_generic_words_share_no_lessons(repo, loop):
    repo.workspace.memory.store(
        "The unit tests of billing hit the real Stripe", kind="risk", files=["src/pay/p.py"]
    )
    locks, leaks = "ALTER TABLE locks Postgres for an hour", "The PDF library leaks memory"
    fail(loop, "The package mirror times out", "Fix failing tests in checkout")
    fail(loop, "The signing key has expired", "Publish the release")
    fail(loop, leaks, "Add an API endpoint for invoices")
    fail(loop, "Alpine lacks glibc", "Update the Docker image")
    fail(loop, locks, "Migrate the orders table")
    for goal, wanted in {
        "Fix failing tests in the date parser": [],
        "Add unit tests for the date parser": [],
        "Release notes": [],
        "Add an API endpoint for avatars": [],
        "Update the hero image": [],
        "Add a table of contents": [],
        "Change the database schema": [locks],
        "Fix the invoices": [leaks],
        "Publish a release": ["The signing key has expired"],
    }.items():
        result = ask(loop, goal=goal)
        assert (lessons(result), result["state"]["relevant_notes"]) == (wanted, []), goal
    assert ask(loop, goal="Add unit tests for billing")["state"]["relevant_notes"]


@pytest.mark.parametrize(
    ("first", "second", "patterns"),
    [
        ("Staging is slower than production", "Production is slower than staging", 0),
        ("The backup blocks the import", "The import blocks the backup", 0),
        ("The EU mirror times out at night", "The US mirror times out at night", 0),
        ("Uploads fail behind the proxy", "Downloads fail behind the proxy", 0),
        ("The registry is down on Sundays", "The registry is down on Mondays", 0),
        ("The registry is down on Sundays", "Registry goes down on Sunday", 1),
        ("DNS lookups fail in CI", "DNS resolution fails in CI", 1),
        ("The build runner runs out of disk", "The build machine runs out of disk", 1),
    ],
)
def test_a_pattern_is_one_fact_about_one_thing(loop, first, second, patterns):
    fail(loop, first, source="a")
    fail(loop, second, source="b")
    assert loop.status()["world_pattern_count"] == patterns
