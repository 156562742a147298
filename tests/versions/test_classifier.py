import pytest

from cortex import detect_change_type
from cortex.codes import explanations_by_area
from cortex.releases.levels import LEVELS, Rule
from tests.support import agent, bloc, document, profile, skill

MAJOR, MINOR, PATCH = "major", "minor", "patch"
GAINED, REMOVED, OBLIGATION = "privilege-gained", "capability-removed", "obligation-changed"


def judged(old, new, path="agents/a.md"):
    """The level, and the rules that reach it."""
    result = detect_change_type(old, new, path)
    return result.level, *sorted({r.rule for r in result.reasons if r.level == result.level})


@pytest.mark.parametrize("rule", LEVELS)
def test_each_rule_is_explained_with_an_example_that_cites_it(rule):
    entry = explanations_by_area()["changes"][rule]
    assert entry.kind == LEVELS[rule]
    if rule is not Rule.FORK_HEALED:
        assert judged(entry.before or None, entry.after or None) == (entry.kind, rule)
        assert judged(*[entry.before or entry.after] * 2) == (None,)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("tools: Read, Grep", "", (MAJOR, GAINED)),
        ("tools: Read, Grep", "tools: [Grep, Read]", (None,)),
        ("tools: Read", "allowedTools: Read", (MAJOR, GAINED)),
        ("tools:", "", (MAJOR, GAINED)),
        ("tools:", "tools: Bash, Write", (MAJOR, GAINED)),
        ("tools: Task", "tools: Agent", (MINOR, "field-changed")),
        ("readonly: true", "readonly: false", (MAJOR, GAINED)),
        ("readonly: true", "", (MAJOR, GAINED)),
        ("tools: Read", "tools: '*'", (MAJOR, GAINED)),
        ("", "tools: Read", (MAJOR, REMOVED)),
        ("tools: Read", "tools: Grep", (MAJOR, REMOVED, GAINED)),
        ("tools: Bash", "tools: Bash(git:*)", (MAJOR, REMOVED)),
        ("tools: Bash(git add:*)", "tools: Bash(git:*)", (MAJOR, GAINED)),
        ("tools: Bash(git:*)", "tools: Bash(gitk:*)", (MAJOR, REMOVED, GAINED)),
        ("disallowedTools: Bash, Write", "disallowedTools: Write", (MAJOR, GAINED)),
        ("", "disallowedTools: Bash", (MAJOR, REMOVED)),
        ("tools: Read", "tools: Read\ndisallowedTools: Bash", (MINOR, "field-changed")),
        ("", "permissionMode: acceptEdits", (MAJOR, GAINED)),
        ("permissionMode: plan", "", (MAJOR, GAINED)),
        ("permissionMode: auto", "permissionMode: plan", (MINOR, "field-changed")),
        ("", "hooks: {Stop: [{command: a}]}", (MAJOR, GAINED)),
        ("mcpServers: [{db: {url: a}}]", "mcpServers: [{db: {url: b}}]", (MAJOR, GAINED)),
        ("mcpServers: [db]", "", (MAJOR, REMOVED)),
        ("version: 1.0.0", "version: 3.0.0", (None,)),
        ("metadata: {author: a}", "metadata: {author: b}", (PATCH, "metadata-changed")),
        ("", "permissionMode: default", (PATCH, "metadata-changed")),
    ],
)
def test_an_agents_header(old, new, expected):
    assert judged(agent(more=old), agent(more=new)) == expected


def test_a_skills_allowed_tools_approve_and_do_not_restrict():
    none, some = skill(), skill(more="allowed-tools: Bash")
    assert judged(none, some, "deploy/SKILL.md") == (MAJOR, GAINED)
    assert judged(some, none, "deploy/SKILL.md") == (MINOR, "field-changed")


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.agent.md", "tools: [fetch]", "tools: [web/fetch]", (MINOR, "field-changed")),
        ("a.agent.md", "tools: [fetch]", "tools: [other/fetch]", (MAJOR, REMOVED, GAINED)),
        ("a.agent.md", "tools: []", "tools: ['*']", (MAJOR, GAINED)),
        ("a.mdc", "globs: *.ts", "globs: *.ts, *.js", (MINOR, "routing-changed")),
        ("a.mdc", "globs: src/**/*.ts", "globs: **/*", (MINOR, "routing-changed")),
        ("a.mdc", "globs: *.ts", "globs: *.{ts,js}", (MINOR, "routing-changed")),
        ("a.mdc", "globs: *.ts, *.js", "globs: *.ts", (MAJOR, REMOVED)),
        ("a.mdc", "globs: **/*.ts", "globs: src/*.ts", (MAJOR, REMOVED)),
        ("a.mdc", "globs: *.ts", "alwaysApply: true", (MINOR, "routing-changed")),
        (".claude/rules/a.md", "paths: [src/**]", "", (MINOR, "routing-changed")),
    ],
)
def test_other_hosts_headers(path, old, new, expected):
    assert judged(document(old), document(new), path) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("scopeOut: [Deploying, Merging]", "scopeOut: [Merging]", (MAJOR, GAINED)),
        ("scopeOut: [Deploying]", "scopeOut: [Deploying on Fridays]", (MAJOR, GAINED)),
        ("scopeOut: [Deploynig]", "scopeOut: [Deploying]", (PATCH, "wording-fixed")),
        ("scopeOut: [a, b]", "scopeOut: [b, a]", (PATCH, "wording-fixed")),
        ("scopeIn: [Tests, Docs]", "scopeIn: [Tests]", (MAJOR, REMOVED)),
        ("scopeIn: [Tests]", "scopeIn: [Tests and fixtures]", (MINOR, "field-changed")),
        ("responsibilities: [Merge it]", "responsibilities: [Never merge it]", (MAJOR, OBLIGATION)),
        ("data: {a: {b: 1, c: 2}}", "data: {a: {b: 1}}", (MAJOR, REMOVED)),
        ("scopeOut: [Deploying to prod]", "scopeOut: [Prod deployments]", (MINOR, "field-changed")),
        ("scopeOut: [Deploying]", "scopeOut: [Deploying or merging]", (MINOR, "field-changed")),
        ("scopeOut: [Deploying or merging]", "scopeOut: [Merging]", (MAJOR, GAINED)),
        ("scopeOut: [Internal calls]", "scopeOut: [Internet calls]", (MAJOR, GAINED)),
        ("scopeIn: [Python and Go]", "scopeIn: [Python, Go]", (MINOR, "field-changed")),
        ("scopeOut: [Deploying]", "scopeOut: ['Deploying, if late']", (MAJOR, GAINED)),
        ("scopeOut: [Copying to prod]", "scopeOut: [Copying from prod]", (MAJOR, GAINED)),
        ("scopeIn: [Python, Go]", "scopeIn: [Python and Go]", (MINOR, "field-changed")),
        ("scopeIn: [Python and Go]", "scopeIn: [Python]", (MAJOR, REMOVED)),
        ("scopeIn: [Review frontend code]", "scopeIn: [Review backend code]", (MAJOR, REMOVED)),
        (
            "responsibilities: [Review pull requests for bugs]",
            "responsibilities: [Review pull requests to find defects]",
            (MINOR, "field-changed"),
        ),
        ("data: {a: 1}", "data: {a: 2}", (MINOR, "field-changed")),
        ("keywords: [a]", "keywords: [b]", (MINOR, "routing-changed")),
        ("scope_in: [a]", "scopeIn: a", (PATCH, "metadata-changed")),
    ],
)
def test_a_profiles_header(old, new, expected):
    ((path, before),), ((_, after),) = profile("p", old).items(), profile("p", new).items()
    assert judged(before, after, path) == expected


ROLLBACK = "## Rollback\n\nRestore the previous image, then page whoever is on call."
DEPLOY = "## Deploy\n\nBuild the artefact and push it to staging."


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Run the migration", "Never run the migration", (MAJOR, OBLIGATION)),
        ("Don't push to main.", "Push to main.", (MAJOR, OBLIGATION)),
        ("You should add tests.", "You must add tests.", (MAJOR, OBLIGATION)),
        ("Always ask first.", "Ask first.", (MAJOR, OBLIGATION)),
        ("Always squash commits.", "Never squash commits.", (MAJOR, OBLIGATION)),
        ("Edit only the tests.", "Edit the tests.", (MAJOR, OBLIGATION)),
        ("Deploy with approval.", "Deploy without approval.", (MAJOR, OBLIGATION)),
        ("It is now allowed.", "It is not allowed.", (MAJOR, OBLIGATION)),
        ("Lancez la migration.", "Ne lancez jamais la migration.", (MAJOR, OBLIGATION)),
        ("Il faut relire le code.", "Il ne faut pas relire le code.", (MAJOR, OBLIGATION)),
        ("Modifie les tests.", "Ne modifie que les tests.", (MAJOR, OBLIGATION)),
        ("Be brief. Never log tokens.", "Be brief.", (MAJOR, OBLIGATION)),
        ("Sois bref. N'efface jamais la base.", "Sois bref.", (MAJOR, OBLIGATION)),
        ("Never:\n- Log tokens\n- Skip tests", "Never:\n- Skip tests", (MAJOR, OBLIGATION)),
        ("Never:\n- Log tokens", "Always:\n- Log tokens", (MAJOR, OBLIGATION)),
        (f"{DEPLOY}\n\n{ROLLBACK}", DEPLOY, (MINOR, "content-changed")),
        (f"{DEPLOY}\n\n## Output format\n\nOne line of JSON.", DEPLOY, (MAJOR, REMOVED)),
        ("Be brief. Only edit files under src.", "Be brief.", (MAJOR, OBLIGATION)),
        (DEPLOY, "", (MAJOR, REMOVED)),
        ("Do not log tokens.", "Never log tokens.", (MINOR, "content-changed")),
        ("Never log tokens.", "Keep tokens out of every log.", (MINOR, "content-changed")),
        (
            "Use tabs in a Makefile.",
            "Use tabs in a Makefile, not spaces.",
            (MINOR, "content-changed"),
        ),
        ("Be brief. It is not slow.", "Be brief.", (MINOR, "content-changed")),
        ("Be brief. Don't forget the tests.", "Be brief.", (MINOR, "content-changed")),
        ("Be brief.", "Be brief. Never guess.", (MINOR, "content-added")),
        (f"{DEPLOY}\n\n{ROLLBACK}", f"{ROLLBACK}\n\n{DEPLOY}", (MINOR, "content-changed")),
        (ROLLBACK, ROLLBACK.replace("Rollback", "Recovery"), (MINOR, "content-changed")),
        (ROLLBACK, "## Rollback\n\nRevert the commit.", (MINOR, "content-changed")),
        ("Wait 1.5 s.", "Wait 15 s.", (MINOR, "content-changed")),
        ("Keep it < 5.", "Keep it > 5.", (MINOR, "content-changed")),
        ("Mark it safe.", "Mark it unsafe.", (MINOR, "content-changed")),
        ("Then increase it.", "Then decrease it.", (MINOR, "content-changed")),
        ("Run `rm -r x`.", "Run `rm -R x`.", (MINOR, "content-changed")),
        ("See https://a.example/docs.", "See https://a.example/dosc.", (MINOR, "content-changed")),
        ("```\nif a:\n  b\n```", "```\nif a:\nb\n```", (MINOR, "content-changed")),
        ("```\n# Never this\na\n```", "```\na\n```", (MINOR, "content-changed")),
        ("Recieve the the reprot", "Receive a report.", (PATCH, "wording-fixed")),
        ("Nevr guess, dont ask", "Never guess; don't ask.", (PATCH, "wording-fixed")),
        (
            "Never push\nto main.\n* a\n* b",
            "**Never** push to main.\n\n- a\n- b",
            (PATCH, "wording-fixed"),
        ),
        ("Use read only mode with git", "Use read-only mode with `git`", (PATCH, "wording-fixed")),
        ("|a|b|\n|-|-|\n|1|2|", "| a | b |\n| --- | --- |\n| 1 | 2 |", (PATCH, "wording-fixed")),
        ("```\na  \n\n\nb\n```", "```\na\nb\n```", (PATCH, "wording-fixed")),
    ],
)
def test_a_body(old, new, expected):
    assert judged(agent(body=old), agent(body=new)) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Never push to main.", "Feel free to push to main."),
        ("Never push to main.", "Push to main when the tests pass."),
        ("Do not edit generated files.", "You are allowed to edit generated files."),
        ("- Never log tokens.\n- Never push to main.", "- Never log tokens or keys."),
        ("Be brief. Never log tokens.", f"Be brief.\n\n{DEPLOY}"),
        ("Be brief. You cannot push to main.", "Be brief."),
        ("Be brief. While reviewing DO NOT edit files.", "Be brief."),
        ("Sois bref. Vous ne devez en aucun cas pousser.", "Sois bref."),
    ],
)
def test_a_prohibition_that_is_lifted_or_lost_is_major(old, new):
    assert judged(agent(body=old), agent(body=new)) == (MAJOR, OBLIGATION)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Don't guess.", "If unsure, ask."),
        ("Never use tabs.", "Use spaces rather than tabs."),
        ("Never merge code before a review.", "Merge code after a review."),
        ("Do not push, do not merge the branch.", "Do not push or merge the branch."),
        ("Decide whether or not to merge the branch.", "Decide whether to merge the branch."),
        ("Look for not only bugs but also slips in tests.", "Look for bugs and slips in tests."),
        ("Use only the standard library.", "Use just the standard library."),
        ("Explique la solution au client.", "Explique la solution pas à pas au client."),
        ("Sois bref. N'hésite pas à poser des questions.", "Sois bref."),
        (f"## Contents\n\n- [Going live](#deploy)\n\n{DEPLOY}", DEPLOY),
        (f"{DEPLOY}\n\n## Notes\n\nTODO", DEPLOY),
        (
            f"# Guide\n\n{DEPLOY}\n\n{ROLLBACK}",
            "# Notice\n\n## Livrer\n\nPublie le paquet.\n\n## Annuler\n\nReviens en arrière.",
        ),
        ("Serve it over HTTP.", "Serve it over HTTPS."),
        ("Install it with npm.", "Install it with pnpm."),
        ("Edit config.yml.", "Edit config.yaml."),
    ],
)
def test_a_rewrite_that_takes_nothing_away_is_minor(old, new):
    assert judged(agent(body=old), agent(body=new)) == (MINOR, "content-changed")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Run teh tests.", "Run the tests."),
        ("Run thhe tests.", "Run the tests."),
        ("Send ti ot staging.", "Send it to staging."),
        ("Write JSNO for Github.", "Write JSON for GitHub."),
        ("List the API.", "List the APIs."),
    ],
)
def test_a_typo_in_a_short_word_or_a_name_is_a_patch(old, new):
    assert judged(agent(body=old), agent(body=new)) == (PATCH, "wording-fixed")


def reasons(repo, identifier):
    change = next(c for c in repo.workspace.diff().changes if c.id == identifier)
    return change.level, {reason.rule for reason in change.reasons}


@pytest.fixture
def released_skill(repo):
    body = f"{DEPLOY}\n\n{ROLLBACK} Never delete the backup."
    repo.write({"deploy/SKILL.md": skill(body=body), "deploy/references/api.md": "Old."}).release()
    return repo


@pytest.mark.parametrize(
    ("old", "new", "level"),
    [
        ("Read it. Avoid editing generated files.", "Read it.", "major"),
        ("Lis-le. Évitez les fichiers générés.", "Lis-le.", "major"),
        ("Avoid editing generated files.", "Do not edit generated files.", "minor"),
        ("Cache it to avoid a second fetch. Read it.", "Read it.", "minor"),
        ("## Avoid common mistakes\n\nRead it.", "## Pitfalls\n\nRead it.", "minor"),
        ("Read it. Return JSON.", "Read it. Return YAML.", "major"),
        ("Read it. Respond in plain text.", "Read it.", "major"),
        ("Return JSON.", "Reply with one JSON object.", "minor"),
        ("Return the findings as JSON.", "Give the findings back as JSON.", "minor"),
        ("Read it. Return early.", "Read it.", "minor"),
    ],
)
def test_an_order_to_avoid_something_or_to_answer_in_a_format_is_relied_on(old, new, level):
    assert detect_change_type(agent(body=old), agent(body=new), "agents/r.md").level == level


def test_a_side_file_changes_its_skill(released_skill):
    released_skill.write({"deploy/references/api.md": "New."})
    assert reasons(released_skill, "deploy") == (MINOR, {"content-changed"})
    released_skill.write({"deploy/references/api.md": None})
    assert reasons(released_skill, "deploy") == (MAJOR, {REMOVED})
    released_skill.write({"deploy/api.md": "Old."})
    assert reasons(released_skill, "deploy") == (MINOR, {"content-changed"})


def test_text_that_moves_to_a_side_file_is_not_removed(released_skill):
    released_skill.write({"deploy/SKILL.md": skill(body=DEPLOY)})
    assert reasons(released_skill, "deploy")[0] == MAJOR
    released_skill.write({"deploy/more.md": f"{ROLLBACK}\nNever delete the backup."})
    assert reasons(released_skill, "deploy")[0] == MINOR


def test_a_new_executable_is_a_privilege(released_skill):
    (released_skill.root / "deploy/references/api.md").chmod(0o755)
    assert reasons(released_skill, "deploy") == (MAJOR, {GAINED})


def test_a_plugins_hooks_are_a_privilege(repo):
    repo.write({"p/.claude-plugin/plugin.json": '{"name": "p"}'}).release()
    repo.write({"p/hooks/hooks.json": "{}"})
    assert reasons(repo, "plugin.p") == (MAJOR, {GAINED})


def test_equipment_and_its_grants_reach_the_profile(repo):
    repo.write(bloc("git", "tool", "tools: Read") | bloc("safe", "scope") | bloc("tidy"))
    repo.write(profile("p", "equipeDe: [git, safe]") | profile("v", "derivedFrom: p"))
    repo.write(profile("q", "tools: Read")).release()
    repo.write(profile("q", "tools: Read\nequipeDe: [tidy]"))
    assert reasons(repo, "q") == (MINOR, {"content-added"})
    repo.write(profile("q", "tools: Read\nequipeDe: [git]"))
    assert reasons(repo, "q") == (MAJOR, {GAINED})
    repo.write(bloc("git", "tool", "tools: Read, Bash"))
    assert reasons(repo, "p") == reasons(repo, "v") == (MAJOR, {GAINED, "dependency-changed"})
    repo.write(bloc("git", "tool", "tools: Read") | profile("p", "equipeDe: [git]"))
    assert reasons(repo, "p") == (MAJOR, {GAINED, REMOVED})


def test_a_tool_bloc_that_loses_its_list_leaves_the_profile_unrestricted(repo):
    repo.write(bloc("git", "tool", "tools: Read") | profile("p", "equipeDe: [git]")).release()
    repo.write(bloc("git", "tool"))
    assert reasons(repo, "git") == (MAJOR, {REMOVED})
    assert GAINED in reasons(repo, "p")[1]
