import shutil
import subprocess
import sys

import pytest

from cortex import Refusal
from cortex.memory.note import Kind
from tests.support import document


def ids(views):
    return [view.id for view in views]


def test_a_title_is_kept_exactly_and_may_be_used_twice(knowledge):
    stored = {knowledge.store(text, title="Fix: retry loop").id for text in ("One.", "Two.")}
    assert {view.id: view.note.title for view in knowledge.list()} == dict.fromkeys(
        stored, "Fix: retry loop"
    )
    assert len(stored) == 2


@pytest.mark.parametrize(("processes", "each"), [(2, 50), (8, 5)])
def test_processes_that_store_at_once_lose_nothing(plain, memory, processes, each):
    script = (
        "from cortex import Workspace\nmemory = Workspace.open().memory\n"
        f"for n in range({each}):\n memory.store('The same words')\n"
        " n % 10 or memory.search('same')"
    )
    running = [
        subprocess.Popen([sys.executable, "-c", script], cwd=plain.root) for _ in range(processes)
    ]
    assert [process.wait() for process in running] == [0] * processes
    assert len(set(ids(memory.search("words", 500)))) == processes * each


def test_a_removed_or_edited_file_leaves_no_stale_hit(plain, memory):
    gone, edited = memory.store("The cache is cold"), memory.store("The cache is warm")
    assert len(memory.search("cache")) == 2
    plain.write({gone.path: None}).edit(edited.path, "The cache", "The queue")
    assert (ids(memory.search("cache")), ids(memory.search("queue"))) == ([], [edited.id])


def test_notes_and_events_follow_the_branch_and_merge_cleanly(plain, memory):
    shared = memory.store("Retries are shared").id
    plain.commit()
    for branch in ("one", "two"):
        plain.git("switch", "-qc", branch, "main")
        assert ids(memory.search("retries")) == [shared]
        memory.store("Retries moved")
        memory.claim(shared)
        plain.commit()
    plain.git("merge", "-q", "--no-edit", "one")
    assert (len(memory.search("retries")), memory.show(shared).claims) == (3, 2)
    assert plain.problems() == []


def test_a_query_is_never_syntax(memory):
    stored = memory.store("error: can't open a/b-c")
    assert ids(memory.search("error: can't open \"a/b-c OR")) == [stored.id]


@pytest.mark.parametrize(
    ("settings", "mode"), [("", "hybrid"), ("search: {model: none}", "keywords")]
)
def test_chinese_is_found_with_or_without_the_model(repo, settings, mode):
    memory = repo.write({"cortex.yml": f"format: 1\n{settings}"}).workspace.memory
    stored = memory.store("修复数据库连接超时")
    memory.store("更新首页的颜色")
    hits = memory.search("超时")
    assert (hits[0].id, hits.mode, bool(hits.notice)) == (stored.id, mode, mode == "keywords")


def test_an_old_note_is_found_by_its_meaning(repo):
    memory = repo.workspace.memory
    old = memory.store("The database refuses connections when the pool is exhausted")
    repo.clock.advance(days=2000)
    memory.claim(memory.store("The landing page now has a blue header").id)
    assert memory.search("postgres server rejecting new clients")[0].id == old.id


def test_salience_settles_a_tie(memory):
    first = memory.store("Use the blue queue").id
    memory.store("Use the blue queue")
    memory.claim(first)
    assert ids(memory.search("queue", 1)) == [first]


@pytest.mark.parametrize("damage", ["delete", "corrupt"])
def test_the_caches_rebuild_themselves(plain, memory, damage):
    stored = memory.store("Rotate the keys")
    memory.claim(stored.id)
    memory.search("keys")
    for database in list(plain.root.glob(".cortex/**/*.db")):
        database.write_bytes(b"not a database" * 100)
    if damage == "delete":
        shutil.rmtree(plain.root / ".cortex")
    (hit,) = memory.search("keys")
    assert (hit.id, hit.claims, hit.recalls) == (stored.id, 1, 0)
    assert memory.show(stored.id).recalls == 1


def test_searching_changes_no_tracked_file(plain, memory):
    stored = memory.store("Rotate the keys")
    plain.commit()
    memory.search("keys")
    view = memory.show(stored.id)
    assert (view.recalls, view.last_referenced_at) == (1, plain.clock())
    assert plain.git("status", "--porcelain") == ""


def test_a_branchs_own_notes_come_first_among_equals(memory):
    general = memory.store("Retry work is planned").id
    own = memory.store("Retry work has begun", branch="feat/retry", agent_id="ada").id
    on_branch, elsewhere = (memory.search("retry", branch=b) for b in ("feat/retry", "other"))
    assert (ids(on_branch), on_branch.fell_back) == ([own, general], False)
    assert (set(ids(elsewhere)), elsewhere.fell_back) == ({general, own}, True)
    assert ids(memory.search("retry", branch="other", agent_id="ada")) == [own]


def test_projects_never_see_each_other(plain, memory):
    for project in ("shop", "blog"):
        plain.workspace.projects.create(project)
    stored = memory.store("Prices are cached", files=["a.py"], project="shop")
    assert memory.search("prices", branch="any", project="blog") == []
    assert plain.workspace.file_notes("a.py", project="blog") == {"a.py": []}
    with pytest.raises(Refusal, match="has no note"):
        memory.claim(stored.id, project="blog")


def test_knowledge_and_memory_are_searched_apart(memory, knowledge):
    own, known = memory.store("Deploys are slow").id, knowledge.store("Deploys need a VPN").id
    risk = memory.store("Deploys may fail", kind="risk").id
    assert set(ids(memory.search("deploys"))) == {own, risk}
    assert set(ids(knowledge.search("deploys"))) == {known, risk}


def test_every_kind_is_stored_and_its_own_fields_are_searched(plain, memory):
    for kind in Kind:
        stored = memory.store("A note.", kind=kind)
        assert ids(memory.list(kind=kind)) == [stored.id]
    blocker = memory.store("Staging is down", kind="blocker", fields={"workaround": "Use mocks"})
    assert ids(memory.search("mocks")) == [blocker.id]
    assert plain.problems() == []


def test_filters_all_apply(memory, knowledge):
    wanted = knowledge.store("Pool size", category="Error-Fix", hall_type="fact", tags=["DB", "ci"])
    knowledge.store("Pool size", tags=["db"])
    tagged = memory.store("Pool size", metadata={"ticket": 7})
    assert ids(knowledge.search("pool", tags=["db", "ci"])) == [wanted.id]
    assert ids(knowledge.list(category="error_fix", hall_type="FACT")) == [wanted.id]
    assert (ids(memory.list(metadata={"ticket": 7})), memory.list(metadata={"a": 1})) == (
        [tagged.id],
        [],
    )
    with pytest.raises(Refusal, match="not a filter"):
        memory.search("pool", agent="ada")


def test_as_of_gives_only_what_was_valid_then(knowledge):
    old = knowledge.store("The time-out is 30 s", valid_from="2026-01-01").id
    new = knowledge.store("The time-out is 10 s", valid_from="2026-06-01", supersedes=old).id
    days = {"2025-12-31": [], "2026-01-01": [old], "2026-05-31": [old], "2026-06-01": [new]}
    assert {day: ids(knowledge.search("time-out", as_of=day)) for day in days} == days
    warnings = {hit.id: hit.warning for hit in knowledge.search("time-out")}
    assert warnings[new] is None
    assert new in warnings[old]


def test_file_notes_are_the_nearest_three_for_the_path_or_a_folder_above(plain, knowledge):
    def about(*files):
        plain.clock.advance(minutes=1)
        return knowledge.store("Take care.", files=files).id

    oldest, folder, exact = about("src/"), about("src\\db\\"), about("./src/db/client.py", "src/")
    newest = about(str(plain.root / "src/db/client.py"))
    knowledge.deprecate(about("src/"))
    about("src/d/", "src/db/client.pyi")
    found = plain.workspace.file_notes("src/db/client.py", "src/app.py", "srcs/a.py")
    assert {path: ids(views) for path, views in found.items()} == {
        "src/db/client.py": [newest, exact, folder],
        "src/app.py": [exact, oldest],
        "srcs/a.py": [],
    }


def test_a_faulty_file_is_named_and_the_others_are_found(plain, memory):
    good = memory.store("Queues are fine")
    plain.write({"projects/default/notes/bad.md": document("tier: SOON", "Queues are not")})
    hits = memory.search("queues")
    assert ids(hits) == [good.id]
    assert [(p.path, p.line) for p in hits.problems] == [("projects/default/notes/bad.md", 2)]


def test_a_search_brings_direct_associations_and_a_walk_goes_further(memory):
    a, b, c, d = (memory.store(text).id for text in ("Outage", "Disk full", "Logs", "Debug flag"))
    memory.associate(a, b, "causal", 0.9)
    memory.associate(c, b, "CAUSAL", 0.5)
    memory.associate(c, d, "THEMATIC", 1)
    memory.associate(a, c, "TEMPORAL", 0.1)
    memory.reclassify(b, "archive", "Mended")
    assert memory.search("disk") == []
    assert ids(memory.search("disk", include_archived=True)) == [b]
    assert ids(memory.search("outage")[0].associations) == [b, c]
    assert [(r.id, r.score) for r in memory.walk(a)] == [(b, 0.9), (c, 0.45), (d, 0.45)]
    assert [(r.id, r.via) for r in memory.walk(a, depth=2)][2] == (d, (a, c))
    memory.associate(c, a, "TEMPORAL", 0)
    memory.delete(b)
    assert (memory.show(a).associations, memory.walk(a)) == ((), [])


def test_reflect_lists_what_needs_tending_and_changes_nothing(repo):
    memory = repo.workspace.memory
    stale = memory.store("The office plant needs water").id
    repo.clock.advance(days=400)
    twins = {memory.store(f"Run the migrations before {w} deploy").id for w in ("each", "every")}
    memory.associate(*twins, strength=0.8)
    before = repo.files(), memory.list()
    result = memory.reflect()
    assert (ids(result.stale), ids(result.weakly_linked)) == ([stale], [stale])
    assert set(ids(result.recent)) == twins
    assert [{pair.a.id, pair.b.id} for pair in result.near_duplicates] == [twins]
    assert memory.reflect("recent", limit=1).totals == {"recent": 2}
    assert (repo.files(), memory.list()) == before


def test_a_file_keeps_its_note_until_the_successor_takes_effect(plain, knowledge):
    old = knowledge.store("The time-out is 30 s", files=["src/"])
    knowledge.store("The time-out is 10 s", valid_from="2999-01-01", supersedes=old.id)
    (view,) = plain.workspace.file_notes("src/a.py")["src/a.py"]
    assert view.id == old.id
    assert "ends on 2999-01-01" in view.warning
