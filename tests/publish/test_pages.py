import gc
import json
import re

import pytest

from cortex.documents.document import Document
from cortex.problems import Refusal
from cortex.publish import pages
from cortex.publish.build import read_site
from cortex.publish.page import Page, Section
from cortex.publish.site import web_address
from cortex.releases.release import Release
from cortex.sources.source import Source
from cortex.storage import parallel
from tests.governance.rules import pack, project
from tests.publish.sites import TOKEN, Html, dead_links, pages_of, text
from tests.support import Repo, agent, bloc, document, profile, skill


def test_no_link_is_dead(site):
    assert dead_links(site) == []


def test_several_processes_make_the_same_site(team, site, monkeypatch):
    monkeypatch.setattr(pages, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(parallel, "_can_fork", lambda: True)
    assert pages_of(team) == site


def test_a_site_is_the_same_when_each_text_is_let_go_at_once(team, site, monkeypatch):
    monkeypatch.setattr(pages, "_BATCH", 1)
    monkeypatch.setattr("cortex.cache.lazy._TEXTS_HELD", 1)
    assert pages_of(team) == site


def test_a_build_holds_only_a_few_texts_at_a_time(repo, monkeypatch):
    for n in range(30):
        text = skill(f"s{n}", f"license: L{n}", body=f"Ibex {n}.")
        repo.write({f"skills/s{n}/SKILL.md": text, f"skills/s{n}/data.txt": f"{n}"})
    repo.release()
    monkeypatch.setattr(pages, "_BATCH", 6)
    monkeypatch.setattr("cortex.cache.lazy._TEXTS_HELD", 4)
    monkeypatch.setattr("cortex.publish.history._PER_PAGE", 5)
    looked_at = {"index.html", "atoms/s9/index.html", "changelog/6/index.html"}
    looked_at |= {"find/words.js", "catalogue.json"}
    for path, _ in pages.Pages(read_site(repo.workspace)):
        if path in looked_at:
            gc.collect()
            alive = gc.get_objects()
            assert sum(type(each) is Document and "Ibex" in each.body for each in alive) < 15
            assert sum(type(each) is Release and "Ibex" in str(each.source) for each in alive) < 15
            assert sum(len(each._blobs) for each in alive if type(each) is Source) < 15
            del alive


def test_an_empty_catalogue_has_a_site(repo):
    site = pages_of(repo)
    assert "Nothing yet" in site["index.html"]
    assert dead_links(site) == []


def test_a_label_with_a_tag_is_text_everywhere(site):
    page = site["atoms/markup/index.html"]
    assert "<h1>Use &lt;dl&gt;</h1>" in page
    assert "<title>Use &lt;dl&gt; · Team &lt;b&gt;</title>" in page
    assert "Use <dl>" in text(site, "types/atom/")
    assert "Use <dl>" in text(site, "changelog/")


@pytest.mark.parametrize(
    "written",
    ["<example>", "List<String>", "{{ x }}", "{% raw %}", "<!-- note -->", '--8<-- "cortex.yml"'],
)
def test_a_body_shows_all_that_it_says(site, written):
    assert written in text(site, "atoms/deploy/")
    assert not any("private-remark" in content for content in site.values())


def test_lists_tables_and_code_are_as_on_github(site):
    page = site["atoms/deploy/index.html"].replace("\n", "")
    assert re.search(r"<p>Steps:</p><ul[^>]*><li>first<ul><li>nested</li></ul></li>", page)
    assert "<td><code>a|b</code></td>" in page
    assert '<span class="k">def</span>' in page


def test_relative_links_lead_to_pages_and_dead_ones_become_text(site):
    page = Html(site["atoms/deploy/index.html"])
    links = " ".join(page.values("href"))
    assert re.search(r"atoms/deploy/files/references-api-md-\w+/index.html#calls", links)
    assert "atoms/reviewer/index.html" in links
    assert "Not on this site: missing.md" in page.values("title")
    assert not re.search("javascript:|data:", links)


def test_only_a_real_picture_is_served_as_it_is(site):
    served = [path for path in site if "/files/" in path and not path.endswith("/index.html")]
    assert [path.rpartition("/")[2] for path in served] == ["picture.png"]


def test_a_plugins_author_stands_for_a_missing_contributor(repo):
    repo.write(
        {
            "kit/.claude-plugin/plugin.json": '{"name": "kit", "author": {"name": "Tools team"}}',
            "kit/agents/reviewer.md": agent(),
            "kit/agents/tester.md": agent("tester", "author: Test team"),
        }
    )
    site = pages_of(repo)
    assert "Tools team (of its plugin)" in text(site, "atoms/reviewer/")
    assert "Test team" in text(site, "atoms/tester/")
    assert "Tools team" not in text(site, "atoms/tester/")


def test_a_symlink_is_not_followed(repo, tmp_path):
    (tmp_path / "outside.md").write_text("outside words")
    repo.write({"skills/deploy/SKILL.md": skill(), "private.txt": "inside words"})
    (repo.root / "skills/deploy/inner.md").symlink_to("../../private.txt")
    (repo.root / "skills/deploy/outer.md").symlink_to(tmp_path / "outside.md")
    assert not any("side words" in content for content in pages_of(repo).values())


def test_the_agents_text_is_exact_with_hidden_characters_marked(team, site):
    assert (
        team.workspace.show_as("lead", "copilot").text
        in Html(site["atoms/lead/agent/index.html"]).text
    )
    assert re.search(r"Zero<mark [^>]+>U\+200B</mark>width", site["atoms/deploy/agent/index.html"])


def test_history_gives_levels_reasons_and_changed_words(site):
    assert "2.0.0 major 7 Jan 2027 privilege-gained" in text(site, "atoms/reviewer/history/")
    assert "<del>whole</del><ins>entire</ins>" in site["atoms/reviewer/history/index.html"]
    assert "reviewer 1.0.0 → 2.0.0" in text(site, "").partition("Breaking releases")[2]


def test_history_covers_side_files_yanks_and_removals(repo):
    files = {"skills/deploy/SKILL.md": skill(), "skills/deploy/run.sh": "echo one\n"}
    repo.write({**files, "agents/reviewer.md": agent()}).release()
    repo.write({"skills/deploy/run.sh": "echo two\n", "agents/reviewer.md": None})
    version = repo.release()["deploy"]
    repo.workspace.yank(f"deploy@{version}", reason="It breaks.")
    site = pages_of(repo)
    assert "<del>one</del><ins>two</ins>" in site["atoms/deploy/history/index.html"]
    assert "Yanked (withdrawn). It breaks." in text(site, "atoms/deploy/history/")
    assert "cortex install deploy --target" in text(site, "atoms/deploy/")
    assert "reviewer removed" in text(site, "changelog/")
    assert dead_links(site) == []


def test_unreleased_edits_are_labelled(site):
    assert "unreleased edits" in text(site, "atoms/zealot/")
    assert "<ins> twice</ins>" in site["atoms/zealot/history/index.html"]
    assert "unreleased" not in text(site, "atoms/reviewer/")


def test_a_profile_shows_its_blocs_tools_lineage_and_dna(site):
    page = text(site, "atoms/deputy/")
    assert "Role Reviewer" in page
    assert re.search(r"Methodes \(methods\) triage 1.0.0 support.*Tools shell 1.0.0 core", page)
    assert re.search(r"Runs commands deputy may use Bash\(git log:\*\).* May use Read", page)
    assert "Lineage lead sur_mesure (custom) deputy variante (variant)" in page
    assert "Focus The share of its blocs that are core. 0.50" in page
    assert '<svg class="radar"' in site["atoms/deputy/index.html"]


def test_privileges_put_what_reaches_furthest_first(site):
    assert re.search("zealot.* Uses every tool .*lead.*reviewer", text(site, "privileges/"))


def test_a_power_that_comes_through_a_bloc_or_a_hook_is_told_as_released(repo):
    hook = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}'
    files = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}', "kit/hooks/hooks.json": hook}
    repo.write(files | bloc("shell", "tool", "tools: [Read, Bash]"))
    repo.write(profile("lead", "equipeDe: [shell]")).release()
    repo.edit("catalogue/blocs/shell.md", ", Bash", "").edit("kit/hooks/hooks.json", "say", "log")
    site = pages_of(repo)
    assert "may use Bash. released; goes with the next release" in text(site, "atoms/lead/")
    assert "../../../atoms/shell/history/index.html" in site["atoms/lead/history/index.html"]
    page = text(site, "atoms/plugin.kit/")
    assert "cortex install plugin.kit@1.0.0 --target claude --allow-commands" in page
    assert re.search(r"Claude Code would run 1 command unasked\..{0,60}say done", page)
    assert re.search(r"say done[^.]+\. released; goes with the next release", page)
    assert re.search(r"log done[^.]+\. comes with the next release", page)


def test_a_long_text_is_searched_by_its_rarest_words(repo, monkeypatch):
    monkeypatch.setattr("cortex.publish.search_files._BODY_WORDS", 0)
    common = " ".join(f"common{n}" for n in range(20))
    repo.write({f"skills/{n}/SKILL.md": skill(n, body=f"{common} zebra{n}") for n in "ab"})
    texts = json.loads(pages_of(repo)["find/words.js"].partition("=")[2].rstrip(";\n"))
    assert [(each.split()[0], len(each.split())) for each in texts] == [
        ("zebraa", 12),
        ("zebrab", 12),
    ]


def test_the_search_library_comes_with_its_licences(site):
    assert site["find/library.js"].count("Permission is hereby granted") == 2


def test_privileges_have_every_hosts_powers_and_no_markup(repo):
    config = '[mcp_servers.db]\ncommand = "db <b>"\n'
    files = {"skills/deploy/SKILL.md": skill(), "skills/deploy/run.sh": "curl https://a.example\n"}
    site = pages_of(repo.write({".codex/config.toml": config, **files}))
    page = text(site, "privileges/")
    assert "Codex may use the server db: db" in page
    assert "may reach the network ( a.example )" in page.replace("(a.example)", "( a.example )")
    assert "db <b>" not in site["privileges/index.html"]


def test_projects_show_pins_and_drift(site):
    assert "reviewer outdated 1.0.0 2.0.0 major claude" in text(site, "projects/")


def test_the_files_for_machines_list_every_atom(team, site):
    atoms = {atom["id"]: atom for atom in json.loads(site["catalogue.json"])["atoms"]}
    assert {i: atom["contentHash"] for i, atom in atoms.items()} == team.workspace.hash()
    assert [r["version"] for r in atoms["reviewer"]["releases"]] == ["2.0.0", "1.0.0"]
    assert all(atom["url"] in site and atom["url"] in site["llms.txt"] for atom in atoms.values())


def test_nothing_of_a_faulty_atom_is_published(repo):
    rule = "id: rule\ntype: governance\nlabel: Rule"
    repo.write(
        {
            **profile("parent", body="Marmot one."),
            **profile("child", "derivedFrom: parent", body=""),
            **bloc("limits", "scope", body="Marmot two."),
            **profile("user", "equipeDe: [limits]"),
            **profile("bystander"),
            "catalogue/governance/rule.md": document(rule, "Marmot three."),
            "skills/deploy/SKILL.md": skill(body="Marmot four."),
        }
    ).release()
    repo.edit("catalogue/profiles/parent.md", "one.", "one and marmot five.").release()
    for path in ("profiles/parent", "blocs/limits", "governance/rule"):
        repo.edit(f"catalogue/{path}.md", "Marmot", f"{TOKEN} Marmot")
    repo.write({"skills/deploy/.env": f"KEY={TOKEN}\n"})
    site = pages_of(repo)
    assert [p for p, content in site.items() if re.search(f"marmot|{TOKEN}", content, re.I)] == []
    assert list(read_site(repo.workspace).left_out) == [
        "child",
        "deploy",
        "limits",
        "parent",
        "rule",
    ]
    assert "limits not published" in text(site, "atoms/user/")
    assert "lacks what cannot be published: rule" in text(site, "atoms/bystander/agent/")
    assert dead_links(site) == []


def test_a_credential_in_an_old_release_is_not_published(repo):
    silenced = "format: 1\nsilence:\n  secret: [agents/]\n"
    body = f"{'Sign in to the service first. ' * 2}Use {TOKEN} to do so."
    repo.write({"cortex.yml": silenced, "agents/reviewer.md": agent(body=body)})
    assert repo.release() == {"reviewer": "1.0.0"}
    repo.write({"cortex.yml": "format: 1\n", "agents/reviewer.md": agent()})
    unreleased = pages_of(repo)
    repo.release()
    for site in (unreleased, pages_of(repo)):
        assert "[redacted]" in text(site, "atoms/reviewer/history/")
        assert not any(TOKEN[4:14].lower() in content.lower() for content in site.values())


def test_a_damaged_record_does_not_stop_the_site(repo):
    repo.write({"agents/reviewer.md": agent()}).release()
    repo.edit("catalogue/releases/reviewer/1.0.0.json", "Read the change", "Skip the change")
    repo.edit("agents/reviewer.md", "the change", "it all")
    assert "Read it all" in text(pages_of(repo), "atoms/reviewer/")


def test_a_private_section_needs_its_word_in_the_settings(repo, monkeypatch):
    private = Section(lambda _: [Page("notes/", "Notes", "base.html")], "Notes", publish="memory")
    monkeypatch.setattr(pages, "SECTIONS", (*pages.SECTIONS, private))
    assert "notes/index.html" not in pages_of(repo)
    site = pages_of(repo.write({"cortex.yml": "format: 1\nsite:\n  publish: Memory, missions\n"}))
    assert "notes/index.html" in Html(site["index.html"]).values("href")


@pytest.mark.parametrize("setting", ["publish: [everything]", "editUrl: 'javascript:{path}'"])
def test_a_wrong_setting_is_refused_with_its_line(repo, setting):
    with pytest.raises(Refusal, match=r"cortex\.yml:3"):
        pages_of(repo.write({"cortex.yml": f"format: 1\nsite:\n  {setting}\n"}))


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@example.com:team/agents.git", "https://example.com/team/agents"),
        ("ssh://git@example.com:2222/team/agents.git", "https://example.com/team/agents"),
        ("https://me:p@ss@example.com/team/agents/?token=x", "https://example.com/team/agents"),
        ("/srv/agents.git", ""),
        ("javascript:alert(1)", ""),
    ],
)
def test_a_remote_is_shown_without_credentials(remote, address):
    assert web_address(remote) == address


def test_edit_links_and_install_commands_follow_the_remote(bare_repo):
    bare_repo.git("remote", "add", "origin", "https://me:word@example.com/team/all.git")
    bare_repo.write({"ai/cortex.yml": "format: 1\n", "ai/agents/my reviewer.md": agent()})
    inner = Repo(bare_repo.root / "ai", bare_repo.clock)
    inner.release()
    page = Html(pages_of(inner)["atoms/reviewer/index.html"])
    assert "https://example.com/team/all/edit/main/ai/agents/my%20reviewer.md" in page.values(
        "href"
    )
    assert "@1.0.0 --target claude --from 'https://example.com/team/all.git#:ai'" in page.text


@pytest.mark.parametrize("chosen", [{}, project("shop", "basics")])
def test_a_profile_quotes_the_sound_rules_and_no_faulty_one(repo, chosen):
    for name, body in {"sound": "Ask first.", "leaky": f"Marmot {TOKEN}"}.items():
        header = f"id: {name}\ntype: governance\nlabel: {name}\naxis: SAFETY_BASELINE"
        repo.write({f"catalogue/governance/{name}.md": document(header, body)})
    site = pages_of(repo.write(profile("auditor") | pack("basics", "sound", "leaky") | chosen))
    shown = "".join(data for path, data in site.items() if path.startswith("atoms/auditor/"))
    assert "Ask first." in shown
    assert "Marmot" not in shown


def test_a_power_leads_to_its_line_in_the_side_file(repo):
    script = "#!/bin/sh\necho start\ncurl https://vault.example\n"
    site = pages_of(repo.write({"skills/deploy/SKILL.md": skill(), "skills/deploy/go.sh": script}))
    for page in ("atoms/deploy/index.html", "privileges/index.html"):
        assert re.search(r'href="[^"]+/files/go-sh[^"]+#L3">deploy/go.sh:3<', site[page])
    assert dead_links(site) == []


def test_a_long_description_is_folded_and_a_short_one_is_not(repo):
    long = document(f"name: wordy\ndescription: {'Helps a lot. ' * 60}The end.")
    site = pages_of(repo.write({"agents/wordy.md": long, "agents/reviewer.md": agent()}))
    start, _, rest = site["atoms/wordy/index.html"].partition('class="folded"')[2].partition("</su")
    assert len(Html(start).text) < 300 and "The end." in rest
    assert "folded" not in site["atoms/reviewer/index.html"]


def test_the_types_have_an_index(site):
    assert "../types/skill/index.html" in Html(site["types/index.html"]).values("href")
