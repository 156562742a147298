"""The built site in Chromium, served under a sub-path."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from cortex.publish.build import build_site
from tests.browser import LOOKS, chromium, flaws, look
from tests.publish import market, works
from tests.publish.sites import served
from tests.support import PROJECT, Repo, agent

KINDS_OF_PAGE = (
    *("", "browse/", "privileges/", "projects/", "changelog/", "types/profile/", "familles/"),
    *("atoms/deputy/", "atoms/deploy/", "atoms/deploy/agent/", "atoms/reviewer/history/"),
    *(f"work/{folder}" for folder in works.PAGES),
    *("market/privileges/", "market/atoms/backup/", "market/atoms/plugin.data/"),
)


@pytest.fixture(scope="module")
def folder(team, workers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("www") / "team/agents"
    build_site(team.workspace, folder)
    build_site(workers.workspace, folder / "work")
    build_site(market.fill(Repo.create(folder.parent / "market")).workspace, folder / "market")
    return folder


@pytest.fixture(scope="module")
def home(folder):
    with served(folder.parent.parent) as address:
        yield f"{address}team/agents/"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, home, folder):
    """Fails the test on any console error, failed request or request to another place."""
    context, faults = browser.new_context(permissions=["clipboard-read", "clipboard-write"]), []
    page = context.new_page()

    def outside(route):
        faults.append(route.request.url)
        route.abort()

    context.route(lambda url: not url.startswith((home, folder.as_uri())), outside)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda fault: faults.append(str(fault)))
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    yield page
    context.close()
    assert faults == []


def copied(page):
    expect(page.locator(".copy .i-copy")).to_be_visible()
    page.get_by_role("button", name="Copy the install command").click()
    expect(page.locator(".copy .i-check")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def results(page):
    return expect(page.locator(".results .name a"))


@pytest.mark.parametrize("from_disk", [False, True])
def test_search_leads_to_a_profile_and_its_history(page, home, folder, from_disk):
    page.goto((folder / "index.html").as_uri() if from_disk else home)
    page.keyboard.press("/")
    page.keyboard.type("révie")
    expect(page.locator(".found a").first).to_have_text("reviewer")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("svg.radar")).to_be_visible()
    page.get_by_role("link", name="History").click()
    expect(page.locator("ins").last).to_have_text("entire")


def test_results_that_come_late_leave_the_chosen_one_chosen(page, home):
    late = []
    page.route("**/find/words.js", lambda route: late.append(route))
    page.goto(home)
    page.get_by_role("searchbox").fill("review")
    expect(page.locator(".found a").first).to_have_text("reviewer")
    page.keyboard.press("ArrowDown")
    first = page.locator(".found a").first.element_handle()
    while not late:
        page.wait_for_timeout(50)
    for route in late:
        route.continue_()
    first.wait_for_element_state("hidden")
    expect(page.get_by_role("link", name="reviewer", exact=True).first).to_be_focused()


def test_search_finds_labels_as_typed_and_words_in_a_body(page, home):
    page.goto(f"{home}changelog/")
    page.get_by_role("searchbox").fill("Use <dl>")
    expect(page.locator(".found a")).to_have_text(["Use <dl>"])
    page.get_by_role("searchbox").fill("quok")
    page.keyboard.press("Enter")
    results(page).to_have_text(["deploy"])
    page.get_by_role("searchbox").fill("constructor (")
    expect(page.get_by_role("status")).to_contain_text("Nothing matches")
    assert page.evaluate("window.ran") is None


def test_filters_are_instant_and_kept_in_the_url(page, home):
    page.goto(f"{home}browse/index.html")
    page.get_by_label("Type").select_option("profile")
    page.get_by_label("Famille (family)").select_option("ops")
    results(page).to_have_text(["reviewer", "zealot"])
    assert page.url.endswith("?type=profile&famille=ops")
    page.go_back()
    results(page).to_have_text(["deputy", "lead", "reviewer", "zealot"])
    page.get_by_role("button", name="Clear").click()
    results(page).to_have_count(8)
    for query, found in {
        "tag=html": ["Use <dl>"],
        "status=deprecated": ["Use <dl>"],
        "tool=Bash&famille=ops": ["reviewer", "zealot"],
        "tool=Write": ["zealot"],
        "type=bloc&q=triage": ["triage"],
    }.items():
        page.goto(f"{home}browse/index.html?{query}")
        results(page).to_have_text(found)
    expect(page.get_by_label("Type")).to_have_value("bloc")


def test_the_index_pages_work_without_javascript(browser, home):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(home)
        for name in ("Browse", "Profiles", "deputy", "History"):
            page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_text("The first release.")).to_be_visible()


def test_the_chosen_host_is_still_the_commands_after_going_back(page, home):
    page.goto(f"{home}atoms/lead/")
    page.get_by_label("Host").select_option("cursor")
    page.get_by_role("link", name="History").click()
    page.go_back()
    expect(page.get_by_label("Host")).to_have_value("cursor")
    assert copied(page).startswith("cortex install lead@1.0.0 --target cursor")


def test_the_chosen_scheme_is_remembered(page, home):
    page.goto(home)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.goto(f"{home}privileges/")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_navigation_leads_to_a_rule_a_mission_and_a_note(page, home):
    page.goto(f"{home}work/")
    for section, link, words in (
        ("Governance", "no-force", "by agent hook"),
        ("Missions", "quick-search", "Time the okapi <img"),
        ("Knowledge", "Port <img", "Deprecated."),
        ("Divergence", "roll-back", "Similar atoms"),
    ):
        page.get_by_role("navigation", name="Site").get_by_role("link", name=section).click()
        page.get_by_role("link", name=link).first.click()
        expect(page.locator("main")).to_contain_text(words)
        assert page.evaluate("window.ran") is None


def test_on_a_phone_the_navigation_is_one_row_that_shows_where_you_are(page, home):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{home}work/changelog/index.html")
    links = page.get_by_role("navigation", name="Site").get_by_role("link")
    assert len({link.bounding_box()["y"] for link in links.all()}) == 1
    expect(links.filter(has_text="Changelog")).to_be_in_viewport(ratio=1)


def test_no_atom_runs_a_script_or_calls_another_host(page, home, folder):
    awkward = [*folder.glob("atoms/deploy/**/*.html"), *folder.glob("atoms/markup/**/*.html")]
    assert len(awkward) == 10
    for file in awkward:
        page.goto(home + file.relative_to(folder).as_posix())
        assert page.evaluate("window.ran") is None
        assert page.locator("[onclick], [onerror], [onload], main script").count() == 0


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("make my SQL queries faster", "query-tuning"),
        ("I want to take payments with Stripe", "card-checkout"),
        ("kubernetes?", "cluster-rollout"),
        ("kuberentes", "cluster-rollout"),
        ("a payment, by card!", "card-checkout"),
        ("how do I read sql", "query-tuning"),
        ("C#", "dotnet-style"),
        ("翻译", "translate"),
    ],
)
def test_a_task_in_ordinary_words_finds_its_skill_first(page, home, query, wanted):
    page.goto(f"{home}market/")
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    expect(page.locator(".results .name a").first).to_have_text(wanted)


def test_copies_of_one_agent_do_not_crowd_out_the_rest(page, home):
    page.goto(f"{home}market/browse/?q=code")
    results(page).to_have_count(40)
    first = page.locator(".results .name a").all_inner_texts()[:3]
    assert {"dotnet-style", "firmware"} < set(first)


@pytest.mark.parametrize(
    ("remote", "asked"),
    [
        ("git@git.example:team/agents.git", "git@git.example git-upload-pack 'team/agents.git'"),
        ("ssh://git@git.example:2222/team/agents.git", "-p 2222 git@git.example"),
        ("https://me:word@git.example/team/agents.git", ""),
    ],
)
def test_the_install_command_works_as_pasted(page, home, folder, repo, tmp_path, remote, asked):
    repo.write({"agents/reviewer.md": agent(more="tools: Read")}).release()
    repo.git("remote", "add", "origin", remote)
    build_site(repo.workspace, folder / tmp_path.name)
    # No host is reached: this stands in for ssh, and git's own rewriting for the HTTPS server.
    (ssh := tmp_path / "ssh").write_text(
        f'#!/bin/sh\necho "$@" >> {tmp_path}/asked\nexec git upload-pack {repo.root}\n'
    )
    ssh.chmod(0o755)
    (tmp_path / "asked").touch()
    env = os.environ | {"GIT_SSH_COMMAND": str(ssh), "GIT_CONFIG_COUNT": "1"}
    env["GIT_CONFIG_KEY_0"] = f"url.{repo.root.as_uri()}.insteadOf"
    env["GIT_CONFIG_VALUE_0"] = "https://git.example/team/agents.git"
    page.goto(f"{home}{tmp_path.name}/atoms/reviewer/")
    expect(page.get_by_text("would lose").locator("visible=true")).to_have_count(0)
    commands = [copied(page)]
    if not asked:
        lossy = page.locator("[data-host]").first
        page.get_by_label("Host").select_option(lossy.get_attribute("data-host"))
        expect(lossy).to_be_visible()
        expect(lossy).to_contain_text("would lose 1 limit")
        commands.append(copied(page))
    for number, command in enumerate(commands):
        assert command.endswith(remote.replace("me:word@", ""))
        new = Repo.create(tmp_path / f"new-{number}")
        shell = f"{shlex.quote(sys.executable)} -m {command}"
        done = subprocess.run(shell, shell=True, cwd=new.root, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        texts = (data for path, data in new.files().items() if not path.startswith("projects/"))
        assert any(b"Read the change." in data for data in texts)
    assert asked in (tmp_path / "asked").read_text()


@pytest.mark.parametrize(
    "path", ["privileges/?power=shell", "browse/?power=shell", "browse/?tool=Bash"]
)
def test_a_shell_is_listed_under_any_name_and_as_released(page, home, path):
    page.goto(f"{home}market/{path}&type=profile")
    results(page).to_have_count(4)
    names = page.locator(".results .name a").all_inner_texts()
    assert sorted(names) == ["anything", "newly-armed", "retiring", "runner"]
    rows = page.locator(".results > .card > *")
    expect(rows.filter(has_text="retiring")).to_contain_text("until the next release")
    expect(rows.filter(has_text="newly-armed")).to_contain_text("from the next release")
    expect(rows.filter(has_text="runner")).not_to_contain_text("next release")
    page.get_by_label("Release").select_option("coming")
    results(page).to_have_count(2)
    page.get_by_label("Release").select_option("")
    page.get_by_label("Host").select_option("copilot")
    results(page).to_have_text(["runner"])


@pytest.mark.parametrize("path", ["browse/", "privileges/"])
def test_a_list_narrows_to_a_plugin_and_keeps_its_place(page, home, path):
    page.goto(f"{home}market/{path}")
    page.get_by_label("Plugin").select_option("plugin.chores")
    for _ in range(2):
        page.get_by_role("button", name="Show more").click()
    results(page).to_have_count(market.CHORES + (path == "browse/"))
    link = page.locator(".results .name a").nth(market.CHORES - 4)
    link.scroll_into_view_if_needed()
    name, place = link.inner_text(), link.bounding_box()
    link.click()
    expect(page.locator("h1")).to_have_text(name)
    page.go_back()
    expect(link).to_be_in_viewport()
    assert (link.inner_text(), link.bounding_box()) == (name, place)
    expect(page.get_by_label("Plugin")).to_have_value("plugin.chores")


def test_a_skill_with_no_list_of_tools_says_what_it_may_do(page, home):
    page.goto(f"{home}market/atoms/query-tuning/")
    expect(page.locator("#Powers")).to_contain_text("every tool that the agent already has")
    page.goto(f"{home}market/atoms/backup/")
    expect(page.locator("#Powers")).to_contain_text(re.compile(r"save\.sh may reach the network"))
    page.goto(f"{home}market/atoms/plugin.data/")
    expect(page.locator("#Powers")).to_contain_text(re.compile(r"backup\s*Reaches the network"))


def test_history_leads_to_a_cause_and_shows_a_version_whole(page, home):
    page.goto(f"{home}market/atoms/plugin.data/history/")
    page.get_by_role("link", name="backup 1.0.0 →").click()
    assert re.search(r"atoms/backup/history/index.html#v\d", page.url)
    expect(page.locator("del")).to_have_text(["1.2.3"])
    expect(page.locator("ins")).to_have_text(["2.0.0"])


def test_used_by_has_the_project_that_pins_it(page, home):
    page.goto(f"{home}atoms/reviewer/")
    expect(page.locator("#Used-by")).to_contain_text("The project default, at 1.0.0")
    page.locator("#Used-by").get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("Projects")


def test_on_a_phone_nothing_is_clipped_or_far_away(page, home):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{home}market/atoms/backup/")
    for name in ("Used by", "Contents"):
        page.get_by_role("heading", name="Step 20").scroll_into_view_if_needed()
        shortcut = page.get_by_role("link", name=name, exact=True)
        expect(shortcut).to_be_in_viewport(ratio=1)
        shortcut.click()
        expect(page.get_by_role("heading", name=name)).to_be_in_viewport()
    page.goto(f"{home}market/browse/?power=network&plugin=plugin.data")
    results(page).to_have_text(["backup"])
    fits = """select => {
      const given = select.offsetWidth, copy = select.cloneNode();
      copy.append(select.selectedOptions[0].cloneNode(true));
      copy.style = "position: absolute; width: auto";
      select.after(copy);
      const needed = copy.offsetWidth;
      copy.remove();
      return needed <= given && select.getBoundingClientRect().right <= innerWidth;
    }"""
    assert all(each.evaluate(fits) for each in page.locator("select:visible").all())


def test_the_page_for_a_wrong_address_leads_home(browser, home, folder):
    with browser.new_context() as context:
        page, wrong = context.new_page(), f"{home}atoms/gone/history/"
        look(page, "dark", 360)
        page.route(wrong, lambda route: route.fulfill(status=404, path=folder / "404.html"))
        page.goto(wrong)
        assert flaws(page) == []
        expect(page.get_by_role("link")).to_have_attribute("href", f"{home}index.html")


@pytest.mark.parametrize(("scheme", "width"), LOOKS)
def test_axe_finds_nothing_serious_and_no_page_is_too_wide(page, home, scheme, width):
    look(page, scheme, width)
    found = []
    for path in KINDS_OF_PAGE:
        page.goto(home + path)
        if path in ("", "browse/"):
            page.get_by_role("searchbox").fill("re")
            expect(page.locator("form li").first).to_be_visible()
        found += flaws(page)
    assert found == []


def test_the_manuals_wide_tables_fit_a_phone(browser, tmp_path):
    row = "| `site.publish.everything.else` | list of strings | `[knowledge]` | What is shown. |"
    Repo(tmp_path, None).write(
        {
            "docs/index.md": f"| Key | Type | Default | Meaning |\n|-|-|-|-|\n{row}\n",
            "mkdocs.yml": "site_name: Manual\n"
            f"theme: {{name: material, font: false, custom_dir: '{PROJECT}/site/theme'}}\n",
        }
    )
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q"], cwd=tmp_path, check=True)
    with served(tmp_path / "site") as address, browser.new_context() as context:
        page = context.new_page()
        look(page, "light", 375)
        page.goto(address)
        last = page.locator(".md-typeset__table td").last.bounding_box()
        assert last["x"] + last["width"] <= 375
