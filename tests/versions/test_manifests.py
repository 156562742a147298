import json

import pytest

from tests.support import skill

SKILL = "plugins/ops/skills/deploy/SKILL.md"
OWN = "plugins/ops/.claude-plugin/plugin.json"
SIBLING = "plugins/ops/.codex-plugin/plugin.json"
MARKET = ".claude-plugin/marketplace.json"
LISTING = """{\r
\t"name": "ours", "metadata": {"version": "1.0.0"},\r
\t"plugins": [\r
\t\t{"name": "ops", "source": {"source": "github", "repo": "else/ops"}, "version": "1.0.0"},\r
\t\t{"version":  "OPS", "name": "ops", "source": "./plugins/ops/", "about": "\\u2014 é"},\r
\t\t{"name": "web", "source": "./plugins/web", "version": "WEB"}, null\r
\t]\r
}"""


def manifest(name, version="1.0.0"):
    return json.dumps({"name": name} | ({"version": version} if version else {}))


def listing(ops="1.0.0", web="1.0.0"):
    return LISTING.replace("OPS", ops).replace("WEB", web)


@pytest.fixture
def plugins(repo):
    return repo.write(
        {
            OWN: manifest("ops"),
            SIBLING: manifest("ops", "v1.0.0"),
            SKILL: skill(),
            "plugins/web/.claude-plugin/plugin.json": manifest("web"),
            "plugins/web/skills/style/SKILL.md": skill("style"),
            MARKET: listing(),
        }
    )


def improve(repo):
    return repo.edit(SKILL, "Ship it.", "Ship it. Then watch the logs.")


def test_a_changed_skill_raises_its_plugin_in_every_manifest_and_no_other_byte(plugins):
    plugins.release()
    assert improve(plugins).release() == {"deploy": "1.1.0", "plugin.ops": "1.1.0"}
    assert plugins.read(OWN) == manifest("ops", "1.1.0")
    assert plugins.read(SIBLING) == manifest("ops", "v1.1.0")
    assert plugins.read(MARKET) == listing(ops="1.1.0")
    assert (plugins.workspace.bump().plan, plugins.problems()) == ((), [])


def test_hooks_and_servers_count_and_two_plugins_share_a_marketplace(plugins):
    plugins.release()
    plugins.write({"plugins/ops/hooks/hooks.json": "{}", "plugins/web/.mcp.json": "{}"})
    assert plugins.release() == {"plugin.ops": "2.0.0", "plugin.web": "2.0.0"}
    assert plugins.read(MARKET) == listing("2.0.0", "2.0.0")


def test_a_branch_moves_the_copies_with_its_replacement_and_back(plugins):
    plugins.release()
    before = plugins.files()
    plugins.git("switch", "-qc", "feature")
    plugins.edit(SKILL, "Ship it.", "Never ship it.").release()
    assert plugins.read(MARKET) == listing(ops="2.0.0")
    plugins.edit(SKILL, "Never ship it.", "Ship it!").release()
    assert plugins.read(MARKET) == listing(ops="1.0.1")
    plugins.edit(SKILL, "!", ".").release()
    assert plugins.files() == before


def test_adoption_rewrites_nothing_and_no_copy_ever_goes_back(plugins):
    plugins.write({MARKET: listing(ops="1.4.0")})
    assert plugins.release()["plugin.ops"] == "1.0.0"
    assert (plugins.release(), plugins.read(MARKET)) == ({}, listing(ops="1.4.0"))
    announced = {c.id: c.to for c in improve(plugins).workspace.diff("HEAD").changes}
    assert plugins.release() == announced
    assert plugins.read(OWN) == manifest("ops", "1.4.0")


def test_a_plugin_may_have_its_version_in_the_marketplace_alone(plugins):
    text = listing(ops="3.2.0").replace('"./plugins/ops/"', '"ops"')
    text = text.replace('"metadata": {', '"metadata": {"pluginRoot": "./plugins", ')
    plugins.write({OWN: manifest("ops", None), SIBLING: None, MARKET: text}).release()
    assert improve(plugins).release()["plugin.ops"] == "3.3.0"
    assert plugins.read(OWN) == manifest("ops", None)
    assert plugins.read(MARKET) == text.replace("3.2.0", "3.3.0")


def test_a_repository_that_is_one_plugin_lists_itself(repo):
    entry = {"name": "ops", "source": "./", "version": "1.0.0"}
    repo.write({".claude-plugin/plugin.json": manifest("ops"), "skills/deploy/SKILL.md": skill()})
    repo.write({MARKET: json.dumps({"plugins": [entry]})}).release()
    repo.edit("skills/deploy/SKILL.md", "it.", "it!").release()
    assert json.loads(repo.read(MARKET))["plugins"] == [entry | {"version": "1.0.1"}]
    assert repo.workspace.bump().plan == ()


def test_a_broken_marketplace_is_named_and_catches_up_once_it_is_mended(plugins):
    plugins.release()
    result = improve(plugins).write({MARKET: listing() + ","}).workspace.bump()
    assert [(p.code, p.path) for p in result.problems] == [("invalid-json", MARKET)]
    plugins.commit().write({MARKET: listing()}).release()
    assert plugins.read(MARKET) == listing(ops="1.1.0")
