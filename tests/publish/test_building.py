import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

from cortex.problems import Refusal
from cortex.publish import preview
from cortex.publish.build import build_site, export_site
from cortex.publish.pages import Pages
from tests.publish.sites import TOKEN, Html, dead_links, files_in
from tests.publish.works import SCRIPT
from tests.support import PROJECT, Repo, agent, program

OWN_SITE = """\
site_name: Handbook
site_dir: build/site
theme: material
plugins: [search, cortex]
markdown_extensions: [attr_list, md_in_html, pymdownx.snippets]
"""


@pytest.fixture
def small(repo):
    return repo.write({"agents/reviewer.md": agent()}).commit()


def mkdocs(folder, *arguments):
    command = [sys.executable, "-m", "mkdocs", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def command_of(generator):
    return [program("zensical")] if generator == "zensical" else [sys.executable, "-m", "mkdocs"]


def test_build_names_what_it_leaves_out_and_still_succeeds(small):
    small.write({"agents/leaky.md": agent("leaky", body=TOKEN)}).commit()
    done = small.run("site", "build")
    assert done.stdout == "Built the site of 1 atom: build/site/index.html\n"
    assert "Left out leaky (agents/leaky.md)" in done.stderr
    assert TOKEN not in done.stderr
    assert [atom["code"] for atom in small.json("site", "build")["leftOut"]] == ["secret"]


@pytest.mark.parametrize("out", ["build/site", "my [site]"])
def test_git_sees_no_change_and_the_output_can_be_committed_elsewhere(small, tmp_path, out):
    for _ in range(2):
        build_site(small.workspace, small.root / out)
    assert small.git("status", "--porcelain") == ""
    assert small.read(".git/info/exclude").count("site") == 1
    published = Repo((small.root / out).rename(tmp_path / "published"), small.clock)
    published.git("init", "-q")
    assert "index.html" in published.commit().git("ls-files").split()


def test_a_second_build_drops_old_pages(small):
    build_site(small.workspace)
    build_site(small.write({"agents/reviewer.md": None}).workspace)
    assert not (small.root / "build/site/atoms").exists()


@pytest.mark.parametrize("write", [build_site, export_site])
@pytest.mark.parametrize("out", ["agents", "cortex.yml", ".", ".."])
def test_a_folder_that_cortex_did_not_make_is_refused(small, write, out):
    before = small.write({".cortex-site": ""}).files()
    with pytest.raises(Refusal) as refused:
        write(small.workspace, small.root / out)
    assert refused.value.code == "path-taken"
    assert small.files() == before


def test_a_dry_run_writes_nothing(small):
    assert build_site(small.workspace, dry_run=True).atoms == 1
    assert not (small.root / "build").exists()


def test_this_repository_builds_its_manual_and_starter_catalogue(tmp_path):
    mkdocs(PROJECT, "build", "--strict", "--site-dir", tmp_path)
    files = files_in(tmp_path)
    assert {"site/index.html", "catalogue/atoms/code-reviewer/index.html"} <= set(files)
    assert dead_links(files) == []


def test_the_plugin_sits_beside_a_users_own_pages(team, site, tmp_path):
    settings = OWN_SITE.replace("cortex]", f"{{cortex: {{workspace: '{team.root}'}}}}]")
    Repo(tmp_path, None).write({"mkdocs.yml": settings, "docs/index.md": "# Welcome"})
    mkdocs(tmp_path, "build", "--strict")
    files = files_in(tmp_path / "build/site")
    assert "catalogue/index.html" in Html(files["index.html"]).values("href")
    assert "fonts.g" not in files["index.html"]
    assert "Use &lt;dl&gt;" in files["search/search_index.json"]
    assert "(catalogue/atoms/lead/index.html)" in files["llms.txt"]
    main = [
        f[p].split("main")[1:-1]
        for f, p in (
            (site, "atoms/deploy/index.html"),
            (files, "catalogue/atoms/deploy/index.html"),
        )
    ]
    assert main[0] == main[1] != []
    assert dead_links(files) == []


def test_gh_deploy_publishes_and_cortex_may_build_there_afterwards(small, tmp_path):
    remote = Repo.create(tmp_path / "remote", "--bare")
    small.git("remote", "add", "origin", str(remote.root))
    small.write({"mkdocs.yml": OWN_SITE, "docs/.keep": ""}).commit()
    mkdocs(small.root, "gh-deploy", "--strict")
    assert "Read the change." in remote.git("show", "gh-pages:atoms/reviewer/index.html")
    assert build_site(small.workspace).atoms == 1


@pytest.mark.parametrize(
    "command", ["mkdocs serve --livereload -a 127.0.0.1:{}", "cortex site serve --port {}"]
)
def test_a_server_rebuilds_when_an_atom_changes(small, command):
    small.write({"mkdocs.yml": OWN_SITE, "docs/.keep": ""})
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def comes(words):
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and server.poll() is None:
            address = f"http://127.0.0.1:{port}/atoms/reviewer/"
            with contextlib.suppress(OSError), direct.open(address, timeout=30) as page:
                if words in page.read().decode():
                    return True
            time.sleep(0.2)
        return False

    arguments = [sys.executable, "-m", *command.format(port).split()]
    with subprocess.Popen(arguments, cwd=small.root) as server:
        try:
            assert comes("Read the change.")
            small.edit("agents/reviewer.md", "the change", "every line")
            assert comes("Read every line.")
        finally:
            server.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                server.wait(10)
            server.kill()


@pytest.fixture
def edit_halfway(small, monkeypatch):
    """Has an agent's file edited once, when the first page is made."""

    def arrange(old, new):
        edits = [(old, new)]

        def edit_and_render(pages, page, html=Pages.html):
            if edits:
                small.edit("agents/reviewer.md", *edits.pop())
            return html(pages, page)

        monkeypatch.setattr("cortex.cache.lazy._TEXTS_HELD", 0)
        monkeypatch.setattr(Pages, "html", edit_and_render)

    return arrange


def test_a_servers_build_starts_again_after_an_edit_halfway(small, tmp_path, edit_halfway):
    edit_halfway("the change", "every line")
    preview._built(small.workspace, tmp_path / "out")
    assert "Read every line." in files_in(tmp_path / "out")["atoms/reviewer/index.html"]


def test_a_build_that_an_edit_stops_leaves_the_last_site(small, tmp_path, edit_halfway):
    build_site(small.workspace, out := tmp_path / "out")
    before = files_in(out)
    edit_halfway("Read", "Read well")
    with pytest.raises(Refusal, match="changed while"):
        build_site(small.workspace, out)
    assert files_in(out) == before


def test_a_port_that_is_taken_is_refused_before_any_address_is_given(small):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = small.run("site", "serve", "--port", str(taken.getsockname()[1]), status=1).stderr
    assert ("another --port" in said, "Serving" in said) == (True, False)


def test_a_very_long_text_is_shown_as_written(small, tmp_path):
    small.write({"agents/long.md": agent("long", body="**<b>" + "[(<" * 70_000 + "end**")})
    build_site(small.workspace, tmp_path / "out")
    page = files_in(tmp_path / "out")["atoms/long/index.html"]
    assert "<code>**&lt;b&gt;[(&lt;" in page
    assert "end**</code>" in page


def test_the_export_is_plain_markdown(team, tmp_path):
    export_site(team.workspace, tmp_path / "out")
    page = files_in(tmp_path / "out")["docs/atoms/deploy/index.md"]
    assert "\n## Read on {#read-on}\n" in page
    assert "\n- first\n    - nested\n" in page
    assert "\n```python\ndef greet():\n" in page
    assert "[the reviewer](../../atoms/reviewer/index.md)" in page


@pytest.mark.parametrize("generator", ["zensical", "mkdocs"])
def test_the_export_builds_and_its_text_stays_text(team, tmp_path, generator):
    command = command_of(generator)
    out = Repo(tmp_path / "out", None)
    export_site(team.workspace, out.root)
    # Even for someone who later turns on the extension that includes files.
    out.edit("mkdocs.yml", "- toc\n", "- toc\n- pymdownx.snippets\n").write({"cortex.yml": TOKEN})
    subprocess.run([*command, "build", "--strict"], cwd=out.root, check=True)
    files = files_in(out.root / "site")
    page = Html(files["atoms/deploy/index.html"])
    for written in (
        "<example>",
        "{{ x }}",
        "<!-- note -->",
        '{: onclick="window.ran = 1" }',
        "a|b",
    ):
        assert written in page.text
    assert page.text.count('--8<-- "cortex.yml"') == 2
    assert "<title>Use &lt;dl&gt;" in files["atoms/markup/index.html"]
    for path, content in files.items():
        if path.endswith(".html"):
            assert "<script>window.ran" not in content and TOKEN not in content, path
            assert Html(content).values("onerror", "onclick", "onload") == [], path
    assert dead_links(files) == []


@pytest.mark.parametrize("generator", ["zensical", "mkdocs"])
def test_the_export_of_rules_missions_and_notes_builds(workers, tmp_path, generator):
    export_site(workers.workspace, tmp_path / "out")
    subprocess.run([*command_of(generator), "build", "--strict"], cwd=tmp_path / "out", check=True)
    files = files_in(tmp_path / "out/site")
    assert SCRIPT in Html(files["knowledge/default/old-port/index.html"]).text
    assert not any(Html(files[path]).values("onerror") for path in files if path.endswith(".html"))
    assert dead_links(files) == []


def test_mkdocs_compares_with_a_folder_and_survives_a_missing_side(small, workers):
    settings = f"format: 1\ndivergence:\n  refs: ['{workers.root}', gone]\n"
    small.write({"cortex.yml": settings, "mkdocs.yml": OWN_SITE, "docs/.keep": ""})
    assert "does not compare with gone" in mkdocs(small.root, "build", "--strict").stderr
    assert "out of 100" in small.read("build/site/divergence/index.html")
