"""Many repositories: how they are named, fetched and remembered, and what is printed of them."""

import csv
import io
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cortex.problems import Refusal
from tests.audit.samples import AGENT, MAIN, SCRIPT, SKILL, deploy
from tests.support import Repo, agent, skill

SERVERS = json.dumps({"mcpServers": {"tickets": {"command": "tickets"}}})


@pytest.fixture
def forge(tmp_path, monkeypatch):
    """Has git take the folders beside the catalogue for a forge's repositories."""
    (config := tmp_path / "forge.config").write_text(
        f'[url "{tmp_path.as_uri()}/"]\ninsteadOf = https://forge.example/acme/\n'
        "[uploadpack]\nallowFilter = true\n"
    )
    monkeypatch.delenv("GIT_CONFIG_NOSYSTEM")
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(config))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GH_HOST", "forge.example")
    return "https://forge.example/acme"


def test_the_json_has_each_repository_in_the_order_given(catalogue, team):
    shop, empty = team(deploy()), Repo.create(catalogue.root.parent / "empty", "--bare")
    before = shop.files(), shop.git("count-objects")
    first, gone, last = catalogue.json("audit", "../shop", "../gone", str(empty.root))[
        "repositories"
    ]
    assert (first["source"], first["commit"]) == ("../shop", shop.git("rev-parse", "HEAD"))
    assert (
        first["atoms"][0].items()
        >= {
            "path": MAIN,
            "id": "deploy",
            "origin": "copy",
            "version": "1.0.0",
            "latest": "1.0.0",
            "yanked": False,
            "powers": [],
        }.items()
    )
    assert (first["error"], gone["error"], gone["atoms"]) == (None, "there is no such folder", [])
    assert (last["commit"], last["error"], last["atoms"]) == (None, None, [])
    assert (shop.files(), shop.git("count-objects")) == before
    assert not (shop.root / ".cortex").exists()
    catalogue.run("audit", "../shop", "--check")
    catalogue.run("audit", "../shop", "../gone", "--check", "--atom", "reviewer", status=1)


@pytest.mark.parametrize(
    "listing",
    [
        "acme/shop\tThe shop, and its till\tprivate\t2027-01-04T09:00:00Z\nacme/till\t\tpublic\t\n",
        "\ufeff# Ours\r\nacme/shop\r\n\r\nacme/till  the till\r\nacme/shop\r\n",
        '[{"nameWithOwner": "acme/shop"}, {"nameWithOwner": "acme/till"}]',
    ],
)
def test_a_list_is_read_from_a_file_or_from_standard_input(catalogue, team, forge, listing):
    team(deploy()), team({"agents/reviewer.md": AGENT}, "till")
    piped = catalogue.run("audit", "-", "--format", "json", stdin=listing).stdout
    assert json.loads(piped) == catalogue.write({"list": listing}).json("audit", "list")
    found = [(r["source"], r["atoms"][0]["id"]) for r in json.loads(piped)["repositories"]]
    assert found == [("acme/shop", "deploy"), ("acme/till", "reviewer")]


def test_an_empty_list_is_refused_and_passes_no_check(catalogue):
    assert (
        "names no repository" in catalogue.run("audit", "-", "--check", stdin="", status=1).stderr
    )


def test_only_the_last_commit_and_the_files_that_hosts_load_are_fetched(catalogue, team, forge):
    hook = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh tools/stop.sh"}]}]}}
    shop = team({"old.txt": "Old.\n"})
    shop.write({"src/app.py": "print()\n", "docs/guide.md": "A guide.\n", **deploy()})
    shop.write(
        {".claude/settings.json": json.dumps(hook), "tools/stop.sh": "rm -r build\n"}
    ).commit()
    trace = catalogue.root.parent / "packets"
    done = catalogue.run(
        "audit", f"{forge}/shop", "--format=json", env={"GIT_TRACE_PACKET": str(trace)}
    )
    [repository] = json.loads(done.stdout)["repositories"]
    settings, copy = repository["atoms"]
    assert (copy["origin"], [p["kind"] for p in settings["powers"]]) == ("copy", ["hook", "write"])
    packets = trace.read_text()
    assert "deepen 1" in packets
    assert "filter blob:none" in packets
    is_wanted = {p: f"want {shop.git('rev-parse', f'HEAD:{p}')}" in packets for p in shop.files()}
    assert {p for p in is_wanted if not is_wanted[p]} == {"old.txt", "src/app.py", "docs/guide.md"}


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_second_run_reads_only_what_moved_and_still_sees_a_yank(
    catalogue, team, forge, is_remote
):
    edited = SKILL.replace("ten minutes", "an hour")
    shop, _ = team(deploy()), team(deploy(edited), "till")
    sources = [f"{forge if is_remote else '..'}/{name}" for name in ("shop", "till")]

    def run():
        repositories = catalogue.workspace.audit(*sources).repositories
        return [(r.is_cached, a.origin, a.version, a.yanked) for r in repositories for a in r.atoms]

    assert run() == [(False, "copy", "1.0.0", False), (False, "edited-copy", "1.0.0", False)]
    shop.write({"README.md": "Moved.\n"}).commit()
    catalogue.write({"skills/deploy/SKILL.md": f"{SKILL}Tag the commit.\n"}).release()
    catalogue.workspace.yank("deploy@1.0.0")
    assert run() == [(False, "copy", "1.0.0", True), (True, "edited-copy", "1.0.0", True)]
    # Once the team's edit is released, what it has is a copy of that.
    version = catalogue.write({"skills/deploy/SKILL.md": edited}).release()["deploy"]
    assert run() == [(True, "copy", "1.0.0", True), (False, "copy", version, False)]


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_branch_a_tag_or_a_folder_can_be_named(catalogue, team, forge, is_remote):
    shop = team({"web/agents/reviewer.md": AGENT})
    shop.git("tag", "-am", "First", "v1")
    shop.write(deploy()).commit()
    start = f"{forge if is_remote else '..'}/shop"
    for is_cached in (False, True):
        tag, folder, wrong = catalogue.workspace.audit(
            f"{start}#v1", f"{start}#main:web", f"{start}#v9"
        ).repositories
        assert ([a.id for a in tag.atoms], tag.is_cached) == (["reviewer"], is_cached)
        assert [atom.path for atom in folder.atoms] == ["agents/reviewer.md"]
        assert "v9" in wrong.error


def test_a_browsers_link_stands_for_its_repository(catalogue, team, forge):
    team(deploy())
    links = (f"{forge}/shop/tree/main/.claude", f"{forge.removeprefix('https://')}/shop")
    assert [atom.path for _, atom in catalogue.workspace.audit(*links).places] == [MAIN, MAIN]


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_head_that_names_no_branch_gives_way_to_the_only_one(catalogue, team, forge, is_remote):
    bare = Repo.create(catalogue.root.parent / "bare", "--bare", "--initial-branch=trunk")
    team(deploy()).git("push", str(bare.root), "main")
    [(_, atom)] = catalogue.workspace.audit(f"{forge if is_remote else '..'}/bare").places
    assert atom.origin == "copy"


def test_a_folder_that_is_no_repository_is_read_from_the_disk(catalogue, tmp_path):
    Repo(tmp_path / "plain", None).write(deploy())
    [repository] = catalogue.workspace.audit("../plain").repositories
    assert (repository.commit, repository.atoms[0].origin) == (None, "copy")


def test_a_partial_clone_is_not_made_to_fetch(catalogue, team, forge, tmp_path):
    team(deploy()).git("clone", "--bare", "--filter=blob:none", f"{forge}/shop", "../partial")
    before = sorted((tmp_path / "partial").rglob("*"))
    [repository] = catalogue.workspace.audit("../partial").repositories
    assert "lacks files" in repository.error
    assert sorted((tmp_path / "partial").rglob("*")) == before


def test_a_server_that_never_answers_stops_no_other(catalogue, team, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/shop"
        silent, shop = catalogue.workspace.audit(url, team(deploy()).root, timeout=3).repositories
    assert ("time limit of 3 s" in silent.error, shop.error) == (True, None)


def test_no_password_is_asked_for_or_shown(catalogue, tmp_path):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    (asker := tmp_path / "ask").write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    asker.chmod(0o755)
    with HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever).start()
        host, env = f"127.0.0.1:{server.server_port}", {"GIT_ASKPASS": str(asker), "no_proxy": "*"}
        urls = (f"http://{host}/shop", f"http://me:open#sesame@{host}/till#main")
        try:
            done = catalogue.run("audit", *urls, "--format=json", env=env)
        finally:
            server.shutdown()
    shop, till = json.loads(done.stdout)["repositories"]
    assert "asks for a password" in shop["error"]
    assert (till["source"], bool(till["error"])) == (f"http://{host}/till#main", True)
    assert "sesame" not in done.stdout + done.stderr
    assert not (tmp_path / "asked").exists()


def test_filters_keep_an_atom_under_any_name_or_a_kind_of_power(catalogue, team):
    files = {".mcp.json": SERVERS, ".codex/config.toml": '[mcp_servers.docs]\ncommand = "docs"\n'}
    files |= {".claude/agents/clerk.md": agent("clerk", "tools: mcp__tickets__close", "Close.")}
    root = team(files | deploy(SKILL.replace("deploy", "ship"), folder="skills/ship")).root

    def paths(**filters):
        return {atom.path for _, atom in catalogue.workspace.audit(root, **filters).places}

    assert paths(atom="deploy") == {"skills/ship/SKILL.md"}
    assert paths(power="server") == {".mcp.json", ".codex/config.toml"}
    assert paths(power="mcp") == set(files)
    assert paths(atom="deploy", power="mcp") == paths(atom="tables") == set()
    for filters, meant in (({"atom": "depoly"}, "deploy"), ({"power": "netwrok"}, "network")):
        with pytest.raises(Refusal) as refused:
            paths(**filters)
        assert meant in refused.value.hint


@pytest.fixture
def fleet(catalogue, team):
    team(deploy(script=f"{SCRIPT}curl https://example.org\n"))
    team({"=1+1/.mcp.json": SERVERS, "skills/bake/SKILL.md": skill("bake", body="Bake.")}, "till")
    catalogue.workspace.yank("deploy@1.0.0", reason="@SUM(A1)")
    catalogue.write({"skills/deploy/SKILL.md": f"{SKILL}Tag the commit.\n"}).release()
    return "../shop", "../till", "../gone"


def test_the_text_answers_by_atom(catalogue, fleet):
    lines = catalogue.run("audit", *fleet, "--check", status=1).stdout.splitlines()
    assert lines[:4] == [
        "deploy  latest 1.1.0",
        "  1.0.0  1 release behind, yanked: @SUM(A1)",
        f"    edited-copy  ../shop  {MAIN}  widened",
        "      `scripts/ready.sh` may now reach the network (`example.org`).  line 3",
    ]
    assert "  ../gone  there is no such folder" in lines


def test_no_cell_of_the_csv_is_a_formula(catalogue, fleet):
    rows = list(csv.DictReader(io.StringIO(catalogue.run("audit", *fleet, "--format=csv").stdout)))
    assert [row["source"] for row in rows] == ["../shop", "../till", "../till", "../gone"]
    assert (rows[0]["yankReason"], rows[1]["path"]) == ("'@SUM(A1)", "'=1+1/.mcp.json")
    assert (rows[0]["gained"], bool(rows[3]["error"])) == ("network: example.org", True)
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


def test_the_bill_of_materials_is_valid_cyclonedx(catalogue, fleet):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    text = catalogue.run("audit", *fleet, "--format=cyclonedx").stdout
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    bom = json.loads(text)
    named = {each["name"]: each for each in bom["components"]}
    assert named["deploy"]["version"] == "1.0.0"
    assert {"name": "cortex:yanked", "value": "true"} in named["deploy"]["properties"]
    needs = {each["ref"]: each.get("dependsOn") for each in bom["dependencies"]}
    assert needs[named["../shop"]["bom-ref"]] == [named["deploy"]["bom-ref"]]


@pytest.mark.parametrize("text", [skill("bread"), "---\nname: [\n---\nKnead it.\n"])
def test_an_atom_is_found_by_its_own_name_beside_a_namesake(catalogue, team, text):
    paths = [f"{home}/skills/bread/SKILL.md" for home in (".agents", ".claude", "web/.claude")]
    team(dict.fromkeys(paths, text) | deploy())
    [repository] = catalogue.json("audit", "../shop", "--atom", "bread")["repositories"]
    assert [atom["path"] for atom in repository["atoms"]] == paths


def test_an_agent_that_may_use_every_tool_can_reach_a_server(catalogue, team):
    lists = {"free": "", "narrow": "tools: Read", "served": "tools: mcp__a__b"}
    files = {f".claude/agents/{name}.md": agent(name, more) for name, more in lists.items()}
    team(files | {".github/agents/star.agent.md": agent("star", "tools: ['*']")})
    [repository] = catalogue.json("audit", "../shop", "--power", "mcp")["repositories"]
    assert [atom["id"] for atom in repository["atoms"]] == ["free", "served", "star"]


def test_a_repository_counts_once_however_it_is_named(catalogue, team):
    names = ["../shop", "../shop/", team(deploy()).root.as_uri()]
    assert "1 atom in 1 repository: 1 copy." in catalogue.run("audit", *names).stdout
    listed = catalogue.json("audit", *names)["repositories"]
    assert [(each["source"], len(each["atoms"])) for each in listed] == [(n, 1) for n in names]


def test_with_nothing_read_no_atoms_are_counted(catalogue):
    told = catalogue.run("audit", "../gone", "../gone/").stdout
    assert ("No atom" in told, told.splitlines()[-1]) == (False, "1 repository not read.")
