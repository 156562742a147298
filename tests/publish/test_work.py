"""The pages of governance, missions, notes and divergence."""

import itertools
import json
import re

import pytest

from cortex.publish import panels
from cortex.publish.build import build_site, export_site, omissions, read_site
from cortex.publish.divergence_pages import side_name
from cortex.publish.mission_pages import draw
from tests.missions.example import DOCUMENTS, Team, mission, odm, task
from tests.publish.sites import TOKEN, Html, dead_links, files_in, pages_of, text
from tests.publish.works import ROLLBACK, SCRIPT, SETTINGS, note, rule
from tests.support import Repo, agent, skill

PRIVATE = {"knowledge": "axolotl", "memory": "narwhal", "missions": "okapi"}


def holding(site, words):
    return [path for path, content in site.items() if re.search(words, path + content, re.I)]


def with_refs(repo, *refs):
    return repo.write({"cortex.yml": f"format: 1\ndivergence:\n  refs: {json.dumps(refs)}\n"})


@pytest.fixture(scope="module")
def site(workers):
    return pages_of(workers)


def test_no_link_is_dead_and_users_text_stays_text(site):
    assert dead_links(site) == []
    assert not any(Html(page).values("onerror") for page in site.values())
    for folder in ("knowledge/", "knowledge/default/old-port/", "missions/"):
        assert SCRIPT in text(site, folder)


def test_each_rule_is_under_its_axis_with_where_it_is_enforced(site):
    safety, uncertainty = text(site, "governance/").split("Uncertainty management")
    assert "no-force enforced No <b>pushing</b>. Enforced by agent hook, governance check" in safety
    assert "old-push not in force (deprecated)" in safety
    assert "ask advice" in uncertainty
    assert "basics" in uncertainty.partition("Packs")[2]


def test_a_rules_own_page_says_the_same(site):
    assert "enforced by agent hook, governance check" in text(site, "atoms/no-force/")
    assert text(site, "atoms/no-force/").count("tool.name == 'Push'") == 1
    assert "nothing enforces it" in text(site, "atoms/ask/")
    assert "Enforcement" not in text(site, "atoms/basics/")


def test_an_installed_rule_is_listed_and_a_faulty_one_is_only_named(repo, workers):
    repo.workspace.install("basics", source=str(workers.root))
    site = pages_of(repo.write(rule("leaky", f"description: Marmot {TOKEN}")))
    assert "Installed with basics@1.0.0" in text(site, "governance/")
    assert "Left out because of errors: leaky" in text(site, "governance/")
    assert holding(site, f"marmot|{re.escape(str(workers.root))}") == []


def test_the_board_has_each_task_under_its_status(site):
    for folder in ("missions/", "missions/default/quick-search/"):
        assert "1 of 5 tasks signed" in text(site, folder)
        assert re.search("ready 1 measure P0.*signed 1 add-index P0", text(site, folder))


def test_the_odms_dependencies_are_drawn_and_listed(site):
    page = Html(site["missions/default/quick-search/index.html"])
    assert len([path for path in page.values("d") if "C" in path]) == 5
    listed = "launch Deliver launch. draft P2 api cache database"
    assert listed in text(site, "missions/default/quick-search/")


def test_boxes_follow_what_they_wait_for_and_no_arrow_crosses_one():
    waits_for = {"e": ["a", "d"], "d": ["b", "c"], "c": ["a"], "b": ["a"], "a": [], "alone": []}
    drawing = draw(waits_for)
    boxes, (wide, tall) = drawing.boxes, drawing.box
    assert all(boxes[each][0] < boxes[name][0] for name in waits_for for each in waits_for[name])
    for (x, y), (other_x, other_y) in itertools.combinations(boxes.values(), 2):
        assert x != other_x or abs(y - other_y) > tall
    assert all(x + wide <= drawing.width and y + tall <= drawing.height for x, y in boxes.values())
    lanes = re.findall(r"(\d+) (\d+)(?=H)", drawing.arrows[0][0])[1:]
    assert len(lanes) == 2
    for left, level in lanes:
        assert not any(
            x == int(left) + 7 and y <= int(level) <= y + tall for x, y in boxes.values()
        )


def test_a_damaged_mission_still_has_a_page_and_shows_no_credential(repo):
    Team(repo.write({"cortex.yml": SETTINGS})).launch(mission(odm("o", task("a"), task("b"))))
    repo.edit(f"{DOCUMENTS}/tasks/a.md", "Work on a.", TOKEN)
    site = pages_of(repo.write({f"{DOCUMENTS}/tasks/b.md": "---\n: [\n"}))
    assert "nothing in it can move" in text(site, "missions/default/quick-search/")
    assert holding(site, TOKEN) == []
    site = pages_of(repo.write({f"{DOCUMENTS}/contract.md": None}))
    assert "nothing in it can move" in text(site, "missions/default/quick-search/")


def test_a_bloc_has_each_versions_track_record_with_its_sample_size(site):
    assert "Partial Failures 1.0.0 2 attempts 1 0 1" in text(site, "atoms/btree/")
    assert "Track record" not in text(site, "atoms/reviewer/")


def test_knowledge_is_grouped_by_project_with_deprecations_marked(site):
    first, second = text(site, "knowledge/").split("The shop")
    assert f"Port {SCRIPT} deprecated" in first
    assert "Prices are in cents." in second
    marked = "Deprecated. It moved. It is superseded by It listens on 443."
    assert marked in text(site, "knowledge/default/old-port/")
    assert "Why They time out" in text(site, "memory/default/slow-tests/")


@pytest.mark.parametrize("published", [None, *PRIVATE])
def test_each_private_part_is_only_in_its_own_section_and_only_if_published(
    workers, tmp_path, published
):
    workers.git("clone", "-q", ".", str(tmp_path / "clone"))
    settings = SETTINGS.replace("knowledge, memory, missions", published or "")
    clone = Repo(tmp_path / "clone", workers.clock)
    site = pages_of(clone.write({"cortex.yml": settings.replace("fork", "origin/fork")}))
    assert "changed on both sides" in text(site, "divergence/")
    for section, word in PRIVATE.items():
        folders = {path.partition("/")[0] for path in holding(site, word)}
        assert folders == ({section} if section == published else set())


def test_deleted_archived_and_leaky_notes_stay_off_the_site(repo):
    memory = repo.write({"cortex.yml": "format: 1\nsite:\n  publish: memory\n"}).workspace.memory
    deleted, archived, _ = (memory.store(f"A {w}.").id for w in ("marmot", "lemur", "quokka"))
    repo.commit()
    before = repo.files()
    memory.delete(deleted)
    memory.reclassify(archived, "ARCHIVE", "It is over.")
    repo.write({**before, **note("leaky", f"title: {TOKEN}", "A tapir.")})
    site = pages_of(repo.write(note("broken", "tier: never", "A gecko.")))
    assert holding(site, f"marmot|lemur|tapir|gecko|{TOKEN}") == []
    assert "A quokka." in text(site, "memory/")
    assert [p.code for p in omissions(read_site(repo.workspace))] == ["invalid-value", "secret"]


def test_a_private_successor_is_not_named(repo):
    repo.write({"cortex.yml": "format: 1\nsite:\n  publish: knowledge\n"})
    repo.write(note("old", "kind: knowledge\nsupersededBy: marmot", "Old."))
    site = pages_of(repo.write(note("marmot", "kind: memory", "New.")))
    assert "Deprecated." in text(site, "knowledge/default/old/")
    assert holding(site, "marmot") == []


def test_divergence_has_the_score_a_chart_and_the_signals(workers, site):
    page = text(site, "divergence/")
    assert f"Against fork {workers.workspace.diverge('fork').score:g} out of 100" in page
    assert '<svg class="radar"' in site["divergence/index.html"]
    assert "reviewer major changed on both sides privilege-gained tools: added Bash" in page
    assert re.search(r"roll-back revert \S+ 1.00 the same wording promote_to_souche", page)
    assert "Against no-such-branch Not compared." in page


def test_divergence_counts_lessons_and_quotes_neither_them_nor_the_other_side(site):
    assert "never shown. 0.15 2/2 100" in text(site, "divergence/")
    assert holding(site, "wombat|pangolin") == []
    assert "capybara" not in site["divergence/index.html"]


def test_only_a_build_compares_with_what_is_outside_the_workspace(repo, workers, tmp_path):
    workers.run("snapshot", "export", str(tmp_path / "outer.json"))
    repo.write({"inner.json": (tmp_path / "outer.json").read_bytes(), "agents/a.md": agent()})
    (repo.root / "link.json").symlink_to(tmp_path / "outer.json")
    outside = str(workers.root), f"{workers.root.as_uri()}#fork", "../outer.json", "link.json"
    with_refs(repo, "inner.json", *outside).commit()
    live = text(pages_of(repo), "divergence/")
    assert (live.count("out of 100"), live.count("A live server reads nothing else")) == (1, 4)
    repo.run("site", "build")
    built = files_in(repo.root / "build/site")
    assert text(built, "divergence/").count("out of 100") == 5
    assert holding(built, re.escape(str(workers.root.parent))) == []


def test_a_shallow_clone_is_not_said_to_have_no_ancestor(workers, tmp_path):
    clone = Repo(tmp_path / "clone", workers.clock)
    options = "-q", "--depth=1", "--no-single-branch"
    workers.git("clone", *options, workers.root.as_uri(), str(clone.root))
    assert "A shallow clone hides" in text(pages_of(with_refs(clone, "origin/fork")), "divergence/")


def test_a_side_that_cannot_be_read_is_named_and_the_build_succeeds(repo, tmp_path):
    with_refs(repo, "gone", f"{tmp_path.as_uri()}/nothing.git", "cortex.yml", "a\0b").commit()
    problems = repo.json("site", "build")["problems"]
    assert [p["code"] for p in problems[:3]] == [
        "unknown-ref",
        "unreachable-source",
        "invalid-value",
    ]
    assert (problems[0]["path"], problems[0]["line"]) == ("cortex.yml", 3)
    built = files_in(repo.root / "build/site")
    assert text(built, "divergence/").count("Not compared.") == 4
    assert holding(built, re.escape(str(tmp_path))) == []


@pytest.mark.parametrize(
    ("ref", "name"),
    [
        ("upstream/main", "upstream/main"),
        ("https://me:p#ss@example.com/a.git?token=x#next", "https://example.com/a#next"),
        ("https://me:p#ss@example.com/a.git", "https://example.com/a"),
        ("https://me:word@example.com", "another repository"),
        ("git@example.com:team/a.git", "https://example.com/team/a"),
        ("/home/me/fork/", "fork"),
        ("file:///home/me/fork#main", "fork#main"),
        ("../../me/fork", "fork"),
        ("C:\\Users\\me\\fork", "fork"),
    ],
)
def test_a_side_is_named_without_credentials_or_a_machines_folders(ref, name):
    assert side_name(ref) == name


def test_an_atom_lists_its_copies(site):
    assert "Similar atoms undo the same wording" in text(site, "atoms/roll-back/")
    assert "Similar atoms" not in text(site, "atoms/reviewer/")


def test_a_copy_that_is_rewritten_is_no_longer_listed(repo):
    repo.write({f"skills/{name}/SKILL.md": skill(name, body=ROLLBACK) for name in "ab"})
    assert "Similar atoms" in text(pages_of(repo), "atoms/a/")
    repo.write({"skills/b/SKILL.md": skill("b", body="Something else altogether.")})
    assert "Similar atoms" not in text(pages_of(repo), "atoms/a/")


def test_each_of_many_copies_lists_some_of_the_others(repo):
    repo.write({f"skills/s{n}/SKILL.md": skill(f"s{n}", body=ROLLBACK) for n in range(30)})
    site = read_site(repo.workspace)
    for atom in site.atoms.values():
        panel = panels.similar_panel(site, atom)
        assert panel["has_more"]
        assert len({other.id for other in panel["found"]} - {atom.id}) == 8


def test_the_export_has_the_same_pages_as_markdown(workers, tmp_path):
    export_site(workers.workspace, tmp_path / "out")
    files = files_in(tmp_path / "out/docs")
    assert "- [ask](../atoms/ask/index.md) advice" in files["governance/index.md"]
    assert "| 1.0.0 | 2 attempts | 1 | 0 | 1 |" in files["atoms/btree/index.md"]
    assert "**Deprecated.** It moved." in files["knowledge/default/old-port/index.md"]
    assert "<svg" in files["missions/default/quick-search/index.md"]
    assert "<svg" in files["divergence/index.md"]


def test_the_page_for_a_wrong_address_needs_no_other_file(repo):
    repo.write({"cortex.yml": "format: 1\nsite:\n  url: https://example.com/agents/\n"})
    build_site(repo.workspace)
    page = Html(repo.read("build/site/404.html"))
    assert page.values("href", "src") == ["data:,", "https://example.com/agents/"]


def test_a_published_note_says_when_its_files_have_changed(repo):
    repo.write({"cortex.yml": "format: 1\nsite:\n  publish: [knowledge]\n", "db.py": "a = 1\n"})
    stored = repo.workspace.knowledge.store("It is one.", files=["db.py"])
    assert "stale" not in text(pages_of(repo), "knowledge/")
    site = pages_of(repo.edit("db.py", "1", "2"))
    for folder in ("knowledge/", f"knowledge/default/{stored.id}/"):
        assert "stale: its files have changed" in text(site, folder)
