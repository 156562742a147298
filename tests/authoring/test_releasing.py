"""Where a diff and a bump meet the rest of the workspace: projects and governance."""

import pytest

from cortex import Refusal
from tests.governance.rules import rule
from tests.support import Repo, agent, bloc, profile

AGENT = "agents/reviewer.md"


@pytest.mark.parametrize("refs", [(), ("main...HEAD",)])
def test_a_diff_names_the_projects_that_pin_an_atom_or_what_uses_it(repo, refs):
    repo.write(bloc("x", more="version: 1.4.0") | profile("p", "equipeDe: [x]") | bloc("y"))
    repo.write({"projects/storefront/project.md": "---\nlabel: Storefront\n---\n"}).release()
    for target in ("claude", "copilot"):
        repo.workspace.install("p", target=target, allow_loss=True)
    repo.commit().git("switch", "-qc", "feature")
    for name in "xy":
        repo.edit(f"catalogue/blocs/{name}.md", "work.", "work!").commit()
    changes = {change["id"]: change for change in repo.json("diff", *refs)["changes"]}
    assert changes["x"]["affects"] == ["p"]
    assert {name: change["projects"] for name, change in changes.items()} == {
        "x": [{"project": "storefront", "version": "1.4.0"}],
        "p": [{"project": "storefront", "version": "1.0.0"}],
        "y": [],
    }
    for form in ("text", "markdown"):
        output = repo.run("diff", *refs, "--format", form).stdout
        assert output.count("project storefront (pinned at 1.4.0)") == 1


def test_a_pin_of_another_catalogues_namesake_is_not_affected(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.write({"cortex.yml": "format: 1\n", **bloc("x", body="Theirs.")}).release()
    repo.write(bloc("x")).release()
    repo.workspace.install("x", target="claude", source=str(other.root))
    (change,) = repo.write(bloc("x", body="Do the work!")).workspace.diff().changes
    assert change.projects == ()


def test_a_rule_refuses_a_bump_and_nothing_is_written(repo):
    deny = 'change.reasons.exists(r, r.rule == "privilege-gained")'
    repo.write({AGENT: agent(more="tools: Read\nversion: 1.0.0"), **bloc("x")})
    repo.write(rule("no-new-tools", deny, "catalogue.change")).release()
    repo.edit(AGENT, "Read\n", "Read, Bash\n").write(bloc("x", body="Do the work!"))
    repo.workspace.change("reviewer", message="It needs a shell.")
    before = repo.files()
    with pytest.raises(Refusal) as caught:
        repo.workspace.bump()
    assert (caught.value.code, caught.value.status) == ("governance-violation", 403)
    assert "reviewer" in caught.value.message
    assert repo.files() == before
    assert repo.release("x") == {"x": "1.0.1"}
