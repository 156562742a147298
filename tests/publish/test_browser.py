"""The built site in Chromium, served under a sub-path."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from cortex.publish.build import build_site
from tests.publish import works
from tests.publish.sites import served
from tests.support import program

expect.set_options(timeout=20_000)
KINDS_OF_PAGE = (
    *("", "browse/", "privileges/", "projects/", "changelog/", "types/profile/", "familles/"),
    *("atoms/deputy/", "atoms/deploy/", "atoms/deploy/agent/", "atoms/reviewer/history/"),
    *(f"work/{folder}" for folder in (*works.PAGES, "404.html")),
)
# `Axe.run` carries the script in and every passed check out, for each page, which is slow.
VIOLATIONS = "axe.run({resultTypes: ['violations']}).then(results => results.violations)"


@pytest.fixture(scope="module")
def folder(team, workers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("www") / "team/agents"
    build_site(team.workspace, folder)
    build_site(workers.workspace, folder / "work")
    return folder


@pytest.fixture(scope="module")
def home(folder):
    with served(folder.parent.parent) as address:
        yield f"{address}team/agents/"


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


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
    page.route("**/find/words-*.js", lambda route: late.append(route))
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
    page.get_by_label("Famille").select_option("ops")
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


def test_the_install_command_is_copied_for_the_chosen_host(page, home):
    page.goto(f"{home}atoms/lead/")
    page.get_by_label("Host").select_option("cursor")
    page.get_by_role("button", name="Copy the install command").click()
    expect(page.locator(".copy .i-check")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "cortex install lead@1.0.0 --target cursor"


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


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_axe_finds_nothing_serious_and_no_page_is_too_wide(page, home, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.add_init_script(Axe().axe_script)
    found = []
    for path in KINDS_OF_PAGE:
        page.goto(home + path)
        if path in ("", "browse/"):
            page.get_by_role("searchbox").fill("re")
            expect(page.locator("form li").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        found += [
            (path, violation["id"], violation["nodes"][0]["html"])
            for violation in page.evaluate(VIOLATIONS)
            if violation["impact"] in ("serious", "critical")
        ]
    assert found == []
