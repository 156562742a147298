"""Two repositories and real processes, from a release to its update."""

from tests.install.support import PARAGRAPHS, record, rule
from tests.support import agent, skill

AGENT = ".claude/agents/reviewer.md"


def test_a_new_tool_is_reviewed_released_noticed_and_taken(bare_repo, team, tmp_path):
    shop = bare_repo
    text = agent(more="tools: Read, Grep\nskills: deploy", body=PARAGRAPHS)
    team.write({"agents/reviewer.md": text, "skills/deploy/SKILL.md": skill()}).commit()
    team.run("bump")
    team.commit("Release")
    hub = tmp_path / "hub.git"
    team.git("clone", "-q", "--bare", ".", str(hub))

    shop.run("init")
    shop.run("install", "reviewer", "--target", "claude", "--from", hub.as_uri())
    assert shop.read(AGENT) == text
    shop.run("validate")
    shop.run("drift", "--check")
    shop.edit(AGENT, "Fifth, check.", "Fifth, check the shop's prices.").commit()

    team.git("switch", "-q", "-c", "add-bash")
    team.edit("agents/reviewer.md", "Read, Grep", "Read, Grep, Bash").commit()
    comment = team.run("diff", "main...HEAD", "--format", "markdown").stdout
    assert all(part in comment for part in ("reviewer", "Bash", "2.0.0"))
    team.git("switch", "-q", "main")
    team.git("merge", "-q", "--no-ff", "-m", "Merge", "add-bash")
    team.run("bump")
    team.commit("Release").git("push", "-q", str(hub), "main")

    (drift,) = shop.json("drift", "--check", status=1)["instances"]
    assert (drift["state"], drift["latest"], drift["level"]) == ("both", "2.0.0", "major")
    assert "privilege-gained" in shop.run("update").stdout
    assert "Bash" not in shop.read(AGENT)
    assert "privilege-gained" in shop.run("update", "--major").stdout
    assert all(part in shop.read(AGENT) for part in ("Bash", "the shop's prices"))
    assert record(shop)["source"]["commit"] == team.git("rev-parse", "HEAD")
    shop.run("install", "--discard-edits")
    assert "1 of 1 pin current" in shop.run("drift", "--check").stdout
    assert shop.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    shop.run("uninstall", "reviewer")
    assert not (shop.root / ".claude").exists()


def test_a_project_lives_through_its_statuses(repo, team, publish):
    publish(rule("calm", "Stay calm."))
    repo.run("project", "create", "shop", "--label", "The shop")
    assert repo.json("project", "pause")["status"] == "PAUSED"
    install = ("-C", "projects", "install", "calm", "--from", "../../team")
    assert repo.json(*install, status=1)["error"]["code"] == "project-inactive"
    repo.run("project", "resume", "shop")
    repo.run(*install)
    (pin,) = repo.json("project", "show", "shop")["instances"]
    assert (pin["id"], pin["source"]) == ("calm", "../team")
    repo.run("project", "archive", "shop")
    assert "ARCHIVED  The shop" in repo.run("project", "list").stdout
