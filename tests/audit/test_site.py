"""The pages that reports add to the site."""

import json
import re

import pytest

from tests.audit.samples import AGENT, SCRIPT, deploy


def text_of(catalogue, page):
    html = catalogue.read(f"build/site/{page}/index.html")
    return " ".join(re.sub("<[^>]+>", " ", html[html.index("<main") :]).split())


def test_the_reports_of_several_runs_show_where_each_atom_runs_today(catalogue, team):
    team(deploy(script=f"{SCRIPT}curl https://example.org\n", folder="<b>/skills/deploy"))
    team(deploy() | {"agents/reviewer.md": AGENT}, "till")
    runs = ("../shop ../gone", "../till --atom deploy", "../till --atom reviewer")
    options = []
    for number, arguments in enumerate(runs):
        report = json.dumps(catalogue.json("audit", *arguments.split()))
        catalogue.write({f"../{number}.json": report})
        options += ["--audit", f"../{number}.json"]
    catalogue.workspace.yank("deploy@1.0.0")
    catalogue.run("site", "build", *options)
    page, fleet = text_of(catalogue, "atoms/deploy"), text_of(catalogue, "fleet")
    assert "Where it runs 2 1.0.0 yanked in 2 repositories 1 repository could not be read." in page
    assert "../shop 1.0.0 yanked edited copy widened &lt;b&gt;/skills/deploy/SKILL.md" in page
    assert "may now reach the network ( example.org )" in page
    assert "../till 1.0.0 copy" in text_of(catalogue, "atoms/reviewer")
    assert "lists it in none of 2 repositories" in text_of(catalogue, "atoms/tables")
    assert "found in 3 repositories" in fleet
    assert "../gone not read There is no such folder" in fleet
    catalogue.run("site", "build")
    assert "Where it runs" not in text_of(catalogue, "atoms/deploy")
    assert not (catalogue.root / "build/site/fleet/index.html").exists()


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (None, "No such file"),
        ("deploy  latest 1.0.0", "report.json:1: it is not JSON"),
        ('{"error": {}}', 'no "repositories"'),
        ('{"repositories": [{"source": "a", "atoms": [7]}]}', 'each of "atoms"'),
        ('{"repositories": [{"source": ["a"]}]}', '"source" must be text'),
    ],
)
def test_a_file_that_is_no_report_is_refused(repo, report, message):
    repo.write({"report.json": report} if report else {})
    assert message in repo.run("site", "build", "--audit", "report.json", status=1).stderr
    assert not (repo.root / "build").exists()
