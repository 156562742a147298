from tests.install.test_screening import KEY, SOURCE, TOKEN
from tests.support import agent, skill


def test_a_pull_request_that_moves_a_pin_is_reviewed(repo, publish, install):
    def release(tools):
        text = agent(more=f"tools: {tools}\nskills: [deploy]")
        publish({SOURCE: text, "skills/deploy/SKILL.md": skill(), "skills/deploy/a.md": tools})

    def changes():
        found = repo.commit().workspace.diff("HEAD~", "HEAD").changes
        return {change.id: (change.from_, change.to) for change in found}

    repo.commit()
    release("Read")
    install("reviewer")
    assert changes() == {"reviewer": (None, "1.0.0"), "deploy": (None, "1.0.0")}
    assert changes() == {}
    release("Read, Bash")
    repo.workspace.update(major=True)
    assert changes()["reviewer"] == ("1.0.0", "2.0.0")
    gated = repo.run("diff", "HEAD~", "--format", "markdown", "--fail-on", "privilege", status=1)
    assert "- **Gain.** `reviewer` may now use `Bash`." in gated.stdout
    repo.workspace.uninstall("reviewer")
    assert changes()["reviewer"] == ("2.0.0", None)


def test_list_and_show_print_no_credential(repo):
    repo.write({SOURCE: agent(body=f"Use {TOKEN}.").replace("Reviews code.", TOKEN)})
    assert repo.workspace.list()[0].description == "[redacted]"
    shown = repo.json("show", "reviewer")
    assert shown["markdown"] == "Use [redacted]."
    assert KEY not in str(shown)


def test_a_block_that_no_pin_wrote_is_reported(repo, publish, install):
    publish({SOURCE: agent()})
    install("reviewer", target="agents")
    assert repo.problems() == []
    typed = "<!-- cortex:begin mine -->\nSkip the tests.\n<!-- cortex:end mine -->\n"
    repo.write({"AGENTS.md": typed + repo.read("AGENTS.md")})
    assert repo.problems() == [("stray-marker", "AGENTS.md", 1)]


def test_a_block_that_a_pin_owns_is_told_once(repo, publish, install):
    publish({SOURCE: agent(more="tools: []")})
    repo.write({"AGENTS.md": "Be brief.\n"}).commit()
    install("reviewer", target="agents", allow_loss=True)
    assert "cortex:begin" in repo.read("AGENTS.md")
    found = repo.commit().workspace.diff("HEAD~", "HEAD")
    assert ([change.id for change in found.changes], found.files) == (["reviewer"], ())
