"""The dashboard of a real `cortex serve`, in Chromium."""

import json
import re

import httpx2
import pytest
from playwright.sync_api import expect

from cortex.server.tokens import Tokens
from tests.browser import LOOKS, chromium, flaws, look
from tests.missions.example import delivery, mission, odm, review, task
from tests.server import office
from tests.server.support import serving
from tests.support import Repo

TASK = "/missions/shop/quick-search/add-index/"


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CORTEX_HOME", str(tmp_path_factory.mktemp("home")))
        yield office.fill(Repo.create(tmp_path_factory.mktemp("dashboard") / "office"))


@pytest.fixture(scope="module")
def http(repo):
    with serving(repo) as http:
        yield http


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(autouse=True)
def _as_it_was(repo):
    """One server does for all the tests, so each puts back what it has changed."""
    before = repo.files()
    yield
    after = repo.files()
    repo.write({path: before.get(path) for path in after if after[path] != before.get(path)})


@pytest.fixture
def page(browser, http):
    """Nobody is signed in. Fails the test if a script throws, or if users' text runs."""
    with browser.new_context(base_url=str(http.base_url)) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda fault: faults.append(str(fault)))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        assert (faults, page.evaluate("window.ran")) == ([], None)


@pytest.fixture
def lead(page, repo):
    page.goto(f"/?token={token(repo, 'lead')}")
    return page


def token(repo, actor, may_write=True):
    return Tokens(repo.workspace).create(actor, may_write)[1]


def sign_in(page, secret):
    page.get_by_label("Token").fill(secret)
    page.get_by_role("button", name="Sign in").click()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def shown(page, selector="main"):
    return expect(page.locator(selector))


def show(repo, id):
    return repo.workspace.missions.show(id, project="shop")


def test_signing_in_from_a_link_leads_to_its_page_and_signing_out_ends_it(page, repo, http):
    page.goto("/missions/?project=shop")
    sign_in(page, "cortex_wrong")
    expect(page.get_by_role("alert")).to_have_text("The token is unknown or revoked.")
    shown(page).to_contain_text("cortex token create")
    sign_in(page, secret := token(repo, "lead"))
    assert page.url.endswith("/missions/?project=shop")
    shown(page).to_contain_text("Make search quick.")
    shown(page, ".top").to_have_css("background-color", "rgb(25, 24, 56)")
    shown(page, ".account").to_contain_text("Signed in as lead")
    (cookie,) = page.context.cookies()
    assert cookie["httpOnly"] and secret not in cookie["value"]
    press(page, "Sign out")
    shown(page, "h1").to_have_text("Sign in")
    page.context.add_cookies([cookie])
    page.goto("/")
    expect(page.get_by_role("alert")).to_have_text("Your sign-in has ended.")


def test_the_servers_owner_gives_a_name_to_act_under(page, repo, http):
    page.goto(TASK)
    sign_in(page, f"{http.base_url}?token={http.headers['authorization'].split()[1]}")
    page.get_by_label("Your name").fill("lead")
    page.keyboard.press("Enter")
    shown(page, ".account").to_contain_text("Acting as lead")
    press(page, "Send to rework")
    assert (show(repo, "add-index").status, show(repo, "add-index").audit[-1].actor) == (
        "REWORK",
        "lead",
    )


@pytest.mark.parametrize("path", ["/missions/", "/atoms/reviewer/"])
def test_when_a_token_is_revoked_the_data_goes(page, repo, path):
    page.goto(f"{path}?token={token(repo, 'leaver')}")
    shown(page, ".account").to_contain_text("leaver")
    Tokens(repo.workspace).revoke("leaver")
    expect(page.get_by_role("alert")).to_have_text("The token is unknown or revoked.")
    assert not re.search("Make search quick|Read the", page.locator("body").inner_text())


def test_a_forged_request_moves_nothing(lead, repo, http):
    lead.goto(TASK)
    (cookie,) = lead.context.cookies()
    own, before = str(http.base_url).rstrip("/"), repo.files()
    form = {name: lead.locator(f".moves [name={name}]").input_value() for name in ("key", "seen")}
    form["to"] = "SIGNED"
    jar = {cookie["name"]: cookie["value"]}
    with httpx2.Client(base_url=own, cookies=jar, trust_env=False) as forger:
        for path, sent, origin in (
            (TASK, form, "http://localhost:1"),
            (TASK, form, None),
            (TASK, form | {"key": "é"}, own),
            ("/sign-out", {}, own),
            ("/sign-in", {"token": token(repo, "forger")}, "http://localhost:1"),
            ("/api/missions/add-index/moves?to=SIGNED&projectId=shop", {}, None),
        ):
            answer = forger.post(path, data=sent, headers={"origin": origin} if origin else {})
            assert answer.json()["error"]["code"] == "foreign-request"
        assert repo.files() == before
        assert forger.post(TASK, data=form, headers={"origin": own}).status_code == 303
        for place in ("//away.example", "/\\away.example", "https://away.example", "/\t/away"):
            answer = forger.post("/sign-in", data={"token": token(repo, "lead"), "then": place})
            assert re.match(r"/[\w%]", answer.headers["location"])


def test_a_reader_has_no_button_and_cannot_post(page, repo):
    page.goto(f"{TASK}?token={token(repo, 'lead', may_write=False)}")
    shown(page, ".moves").to_contain_text("Your token only reads")
    page.goto("/new-note/shop/")
    page.get_by_label("Title").fill("Mine")
    page.get_by_label("Content").fill("Kept.")
    press(page, "Create note")
    expect(page.get_by_role("alert")).to_contain_text("This token may not write")
    expect(page.get_by_label("Content")).to_have_value("Kept.")


def test_the_home_page_puts_the_most_urgent_first(lead):
    rows = lead.locator("#work li")
    expect(rows.first).to_contain_text(re.compile(r"P0\s+Restore the orders table. Failed"))
    expect(rows.filter(has_text="Page the results")).to_contain_text("Paused on a question")
    shown(lead, "#gains").to_contain_text("reviewer may now use Bash")
    shown(lead, "#pins").to_contain_text("reviewer 1.0.0 → 1.1.0")
    shown(lead, "#notes").to_contain_text("Time-out stale")
    colours = set()
    for verdict, proof in (("PASS", "took 84 ms"), ("FAIL", "took 950 ms")):
        row = rows.filter(has_text=f"QA: {verdict}")
        expect(row).to_contain_text("Waits for you")
        colours.add(row.locator(".solid").evaluate("e => getComputedStyle(e).backgroundColor"))
        row.get_by_role("link").click()
        for words in (proof, "Answers in 200 ms", "Review by tester", "Chance of success"):
            shown(lead).to_contain_text(words)
        shown(lead, ".history").to_contain_text("dev moved it to delivered")
        expect(lead.get_by_role("button", name="Sign", exact=True)).to_be_enabled(
            enabled=verdict == "PASS"
        )
        lead.go_back()
    assert len(colours) == 2
    lead.get_by_role("link", name="Missions", exact=True).click()
    expect(lead.locator(".rows li").first).to_contain_text("1 failed")


def test_what_cannot_be_checked_does_not_look_all_clear(lead, repo):
    repo.write({"projects/warehouse/project.md": "---\nstatus: [\n---\n"})
    lead.reload()
    shown(lead, "#notes").to_contain_text("This could not be checked")
    shown(lead, "#work").to_contain_text("Restore the orders table.")


def test_a_failed_check_shows_its_command_and_what_it_printed(lead, repo):
    criterion = {"id": "fast", "description": "Quick", "check": "echo too slow; exit 3"}
    plan = mission(odm("one", task("timed", acceptanceCriteria=[criterion])), id="next")
    missions, scope = repo.workspace.missions, {"project": "warehouse"}
    missions.create(plan, **scope)
    missions.move("next", "SUBMITTED", actor="lead", **scope)
    missions.move("next", "VALIDATED", actor="owner", **scope)
    missions.dispatch("next", actor="lead", **scope)
    missions.move("timed", "IN_PROGRESS", actor="dev", **scope)
    lead.goto("/missions/warehouse/next/timed/")
    shown(lead).to_contain_text("has not been run in this attempt")
    missions.check("timed", **scope)
    shown(lead, "details.evidence").to_contain_text(re.compile(r"exited with 3\s*too slow"))
    shown(lead, ".history").to_contain_text("ran its checks: 0 of 1 passed")


def test_each_person_has_the_buttons_for_their_own_moves(lead, repo):
    for path, name, reason in (
        (TASK, re.compile("^Sign$"), ""),
        ("/missions/shop/quick-search/paginate/", "Resume", "Fifty."),
        ("/missions/shop/recovery/restore/", "Waive", "We have a replica."),
    ):
        lead.goto(path)
        lead.get_by_label("Reason").fill(reason)
        press(lead, name)
        expect(lead.locator(".history li").first).to_contain_text(reason or "moved it to signed")
    assert (show(repo, "paginate").status, show(repo, "restore").waived) == ("READY", True)
    lead.goto("/missions/shop/quick-search/")
    expect(lead.get_by_role("button", name="Complete")).to_be_disabled()
    lead.goto(f"/missions/shop/quick-search/cache/?token={token(repo, 'dev')}")
    shown(lead, ".moves button").to_have_text(["Pause"])


def test_a_mission_goes_from_draft_to_ready_by_its_buttons(lead, repo):
    repo.workspace.missions.create(mission(id="next"), project="warehouse")
    for actor, name in (("lead", "Submit"), ("owner", "Validate"), ("lead", "Dispatch")):
        lead.goto(f"/?token={token(repo, actor)}")
        lead.locator("#work li").filter(has_text="Warehouse").get_by_role("link").click()
        press(lead, name)
    shown(lead, ".board h3").to_have_text("ready 1")


def test_a_page_follows_a_move_unless_that_would_lose_what_was_typed(lead, repo):
    missions = repo.workspace.missions
    lead.goto(TASK)
    missions.move(
        "quick-search/add-index", "PAUSED_ASK", actor="dev", reason="Wait.", project="shop"
    )
    shown(lead).to_contain_text("dev: Wait.")
    lead.get_by_label("Reason").fill("Go on.")
    missions.move("quick-search/add-index", "VERDICT_READY", actor="lead", project="shop")
    shown(lead, "#Warning").to_contain_text("The workspace has changed.")
    press(lead, "Mark failed")
    expect(lead.get_by_role("alert")).to_contain_text("has changed since you opened its page")
    expect(lead.get_by_label("Reason")).to_have_value("Go on.")
    assert show(repo, "add-index").status == "VERDICT_READY"


def test_a_note_of_any_kind_is_found_and_opens_at_its_own_address(lead):
    for query, words in (
        ("standby replica", "One database"),
        ("certificates", "Certificates lapse in May. resolved"),
        ("The staging VPN rejects our key.", "blocage (blocker)"),
        ("queries", "stale: its files have changed"),
    ):
        lead.goto("/knowledge/")
        lead.get_by_label("Search notes").fill(query)
        press(lead, "Search")
        expect(lead.locator(".rows li").first).to_contain_text(words)
    lead.goto("/knowledge/?kind=risk&q=standby")
    lead.get_by_role("link", name="One database").click()
    assert "/notes/shop/one-database-" in lead.url
    shown(lead, ".prose :is(em, strong)").to_have_text(["only", "standby"])
    shown(lead, ".prose").to_contain_text(office.MARKUP)
    shown(lead, ".facts").to_contain_text(re.compile(r"Severity\s*high\s*Owner\s*ops"))


def test_a_stale_note_is_confirmed_from_its_page(lead):
    lead.locator("#notes").get_by_role("link").click()
    shown(lead).to_contain_text("It may no longer hold.")
    press(lead, "Confirm it")
    shown(lead).not_to_contain_text("It may no longer hold.")
    press(lead, "Retire it")
    shown(lead).to_contain_text("Deprecated.")


def test_a_note_is_created_and_exported(lead):
    lead.goto("/knowledge/?project=warehouse")
    lead.get_by_role("link", name="New note").click()
    lead.get_by_label("Title").fill("SQLite")
    lead.get_by_label("Content").fill(content := f"{office.MARKUP}\nIt is busy.")
    press(lead, "Create note")
    shown(lead, "h1").to_have_text("SQLite")
    lead.get_by_role("link", name="Notes: Warehouse").click()
    with lead.expect_download() as download:
        lead.get_by_role("link", name="Export knowledge").click()
    (note,) = json.loads(download.value.path().read_text())
    assert (note["content"], note["agentId"]) == (content, "lead")


def test_notes_are_an_active_projects_and_never_under_anothers_name(lead):
    lead.goto("/knowledge/")
    shown(lead, "h1").to_have_text("Notes: The shop")
    lead.route("**/*project=warehouse", lambda route: route.abort("aborted"))
    lead.get_by_role("link", name="Warehouse").click()
    shown(lead, ".projects [aria-current]").to_have_text("The shop")
    shown(lead, "h1").to_have_text("Notes: The shop")


def test_when_the_server_hangs_a_warning_is_in_view_until_it_answers(lead):
    held = []
    lead.route("**/revision", lambda route: held.append(route))
    lead.set_viewport_size({"width": 360, "height": 500})
    lead.locator("footer").scroll_into_view_if_needed()
    shown(lead, "#Warning").to_contain_text("The server does not answer. What you see is from")
    shown(lead, "#Warning").to_be_in_viewport(ratio=1)
    held[0].continue_()
    shown(lead, "#Warning").to_be_hidden()


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/knowledge/?project=shpo", 404, 'Did you mean "shop"?'),
        ("/missions/?project=shpo", 404, 'Did you mean "shop"?'),
        ("/missions/shop/quick-search/cahce/", 404, "cache"),
        ("/notes/shop/nothing/", 404, "has no note"),
        ("/knowledge/?page=-1", 422, "There is no page"),
        ("/knowledge/?kind=rsik", 422, "Use one of"),
        ("/nowhere/", 404, "Check the address"),
        ("/api/memory", 405, "There is no route"),
    ],
)
def test_an_error_is_a_page_that_says_what_to_do(lead, path, status, words):
    assert lead.goto(path).status == status
    shown(lead).to_contain_text(words)
    expect(lead.get_by_role("link", name="Go to the dashboard")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), LOOKS)
def test_axe_finds_nothing_serious_and_no_page_is_too_wide(page, repo, scheme, width):
    look(page, scheme, width)
    found, (stale,) = [], repo.workspace.memory.stale()
    for path in (
        *("/", f"/?token={token(repo, 'lead')}", "/missions/", "/missions/shop/quick-search/"),
        *("/missions/shop/quick-search/cache/", "/knowledge/", f"/notes/shop/{stale.id}/"),
        *("/new-note/shop/", "/nowhere"),
    ):
        page.goto(path)
        found += flaws(page)
    assert found == []


def test_outdated_proof_never_looks_current_and_its_cure_is_named(lead, repo):
    criterion = {"id": "fast", "description": "Quick", "check": "true"}
    timed = task("timed", summary="Time it.", acceptanceCriteria=[criterion])
    missions, scope = repo.workspace.missions, {"project": "warehouse"}
    missions.create(mission(odm("one", timed), id="next"), **scope)
    missions.move("next", "SUBMITTED", actor="lead", **scope)
    missions.move("next", "VALIDATED", actor="owner", **scope)
    missions.dispatch("next", actor="lead", **scope)
    missions.move("timed", "IN_PROGRESS", actor="dev", **scope)
    for actor, report, to in (
        ("dev", delivery(), "DELIVERED"),
        ("tester", None, "QA_IN_PROGRESS"),
        ("tester", review(), "VERDICT_READY"),
    ):
        if report:
            missions.report("timed", report, actor=actor, **scope)
        missions.move("timed", to, actor=actor, **scope)
    missions.check("timed", **scope)
    repo.write({"src/db.py": "TIMEOUT = 1\n"})
    (cause,) = missions.show("timed", **scope).moves[0].blocked_by
    assert cause.endswith("after the checks ran (renew with: cortex mission check timed)")
    cure = "cortex mission check next/timed --project warehouse"
    lead.goto("/")
    row = lead.locator("#work li").filter(has_text="Time it.")
    for words in ("Proof out of date", cure, "for architect to sign", "Yours: run its checks"):
        expect(row).to_contain_text(words)
    expect(row.locator(".good")).to_have_count(0)
    lead.goto("/missions/?project=warehouse")
    shown(lead).to_contain_text("1 with proof out of date")
    shown(lead).not_to_contain_text("to sign")
    shown(lead, ".board .good").to_have_count(0)
    lead.goto("/missions/warehouse/next/timed/")
    shown(lead, ".notice").to_contain_text(cure)
    shown(lead).to_contain_text("1 of 1 were met before files changed")
    shown(lead, "main :is(.solid.good, .primary)").to_have_count(0)
    shown(lead, ".side").to_contain_text("src/db.py changed after the checks ran")
    missions.check("timed", **scope)
    lead.goto("/missions/warehouse/next/timed/")
    shown(lead).to_contain_text("1 of 1 met")


def test_on_a_phone_the_home_page_tells_a_whole_gain_and_who_resumes(lead):
    look(lead, "light", 375)
    shown(lead, "#gains .about").to_have_css("display", "block")
    expect(lead.locator("#work li", has_text="Page the results")).to_contain_text("Yours: resume")


def test_a_note_is_listed_without_its_markup_and_has_no_empty_fact(lead, repo):
    repo.workspace.knowledge.store("Set **busy_timeout** in `db.py`.", project="warehouse")
    lead.goto("/knowledge/?project=warehouse")
    shown(lead, ".rows").not_to_contain_text("*")
    lead.get_by_role("link", name="Set busy_timeout in db.py.").click()
    shown(lead, ".facts").not_to_contain_text(re.compile("statement", re.IGNORECASE))
