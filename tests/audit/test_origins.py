"""Which release an atom is traced to, and what a copy is said to have gained."""

import json
import shutil

import pytest

from cortex.hosts import NAMES
from tests.audit.samples import AGENT, MAIN, NAMING, REVIEWING, SCRIPT, SKILL, STEPS, deploy
from tests.support import Repo, agent, bloc, document, profile, skill

REVIEWER, COPILOT = ".claude/agents/reviewer.md", ".github/agents/reviewer.agent.md"
HOOK = "hooks:\n  Stop:\n  - hooks:\n    - type: command\n      command: sh tools/stop.sh"
STAMPED = "metadata:\n  github-repo: https://github.com/acme/agents\n  github-ref: v1"


def copilot(more):
    return document(f"description: Reviews code.\n{more}", REVIEWING)


def origin(atom):
    return atom.origin, atom.id, atom.version


@pytest.mark.parametrize(
    ("files", "id"),
    [
        (deploy(), "deploy"),
        (deploy(skill("ship", body=STEPS), folder="web/.agents/skills/ship"), "deploy"),
        (deploy("\ufeff" + SKILL.replace("\n", "\r\n"), SCRIPT.replace("\n", "\r\n")), "deploy"),
        (deploy(SKILL.replace(", and ", ",\nand ")), "deploy"),
        (deploy(skill(more=STAMPED, body=STEPS)), "deploy"),
        ({".cursor/rules/go.mdc": document("description: Deploys the service.", STEPS)}, "deploy"),
        ({REVIEWER: agent("critic", "tools: [Grep, Read]", REVIEWING)}, "reviewer"),
        ({COPILOT: copilot("tools: [read, search]")}, "reviewer"),
        ({COPILOT: copilot("tools: [Read, Grep]")}, "reviewer"),
        ({COPILOT: copilot("tools: [read/readFile, codebase]")}, "reviewer"),
        (
            {".github/instructions/db.instructions.md": document("applyTo: '*.sql'", NAMING)},
            "tables",
        ),
    ],
)
def test_another_name_layout_or_host_is_still_a_copy(found, files, id):
    [atom] = found(files).values()
    assert (*origin(atom), atom.gained) == ("copy", id, "1.0.0", ())


@pytest.mark.parametrize(
    "files",
    [
        deploy(SKILL.replace("ten minutes", "an hour")),
        deploy(skill("ship", body=f"{STEPS}\nAsk the shop's team first."), folder="skills/ship"),
        deploy(script=f"{SCRIPT}echo steady\n"),
        {MAIN: SKILL},
        {**deploy(), ".claude/skills/deploy/notes.md": "Ours.\n"},
        {REVIEWER: AGENT.replace("Read, Grep", "Read")},
        {REVIEWER: AGENT.replace("tools:", "model: haiku\ntools:")},
    ],
)
def test_an_edit_that_gains_nothing_is_quiet(found, files):
    [atom] = found(files).values()
    assert (atom.origin, atom.version, atom.gained) == ("edited-copy", "1.0.0", ())


@pytest.mark.parametrize(
    ("files", "gain"),
    [
        (deploy(script=f"{SCRIPT}curl https://example.org/x\n"), ("network", "example.org")),
        ({**deploy(), ".claude/skills/deploy/a.py": "import os\nos.system('x')\n"}, ("process",)),
        ({**deploy(), ".claude/skills/deploy/a.ps1": "Get-Item x\n"}, ("unread",)),
        (deploy(skill(more="allowed-tools: Bash", body=STEPS)), ("shell", "Bash")),
        (deploy(skill(body=f"{STEPS}\n!`git push`")), ("program", "git push")),
        (deploy(f"{SKILL}<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"), ("unread",)),
        ({REVIEWER: AGENT.replace("Read, Grep", "Read, Grep, Bash")}, ("shell", "Bash")),
        ({REVIEWER: agent(body=REVIEWING)}, ("tool", "*")),
        ({REVIEWER: AGENT.replace("tools", "permissionMode: acceptEdits\ntools")}, ("mode",)),
        ({COPILOT: copilot("tools: [read, search, execute]")}, ("shell", "execute")),
        ({COPILOT: copilot("tools: [read, github/*]")}, ("tool", "github/*")),
        ({COPILOT: copilot("")}, ("tool", "*")),
        ({".claude/commands/go.md": document("allowed-tools: Write", STEPS)}, ("approval",)),
    ],
)
def test_a_gain_is_named_and_fails_the_check(catalogue, team, files, gain):
    result = catalogue.workspace.audit(team(files).root)
    [(_, atom)] = result.places
    assert (atom.origin, atom.version) == ("edited-copy", "1.0.0")
    assert gain in [(power.kind, power.subject)[: len(gain)] for power in atom.gained]
    assert not result.passes


def test_an_agent_answers_for_a_skill_that_it_has_taken_on(found):
    equipped = AGENT.replace("tools:", "skills: [bake]\ntools:")
    atoms = found(
        {REVIEWER: equipped, "skills/bake/SKILL.md": skill("bake", "allowed-tools: Bash")}
    )
    assert [power.subject for power in atoms[REVIEWER].gained] == ["Bash"]


def test_a_submodule_that_a_host_loads_is_named_as_unread(found):
    paths = {".claude/skills/kit": "https://example.org/kit", "vendor/zlib": "../zlib"}
    sections = (f'[submodule "{p}"]\n\tpath = {p}\n\turl = {url}\n' for p, url in paths.items())
    [atom] = found({".gitmodules": "".join(sections)}).values()
    assert (atom.powers[0].kind, atom.outside.source) == ("unread", paths[atom.path])


@pytest.mark.parametrize("target", ["/nowhere/kit", "../../../../../kit", "ignored"])
@pytest.mark.parametrize(
    ("link", "owner"),
    [
        (".claude/skills/deploy/scripts/push.sh", MAIN),
        (".claude/skills/deploy/lib", MAIN),
        (".claude/skills/kit", None),
        (".claude/agents/lead.md", None),
        (".agents/skills", None),
        ("web/.claude", None),
        ("AGENTS.md", None),
    ],
)
def test_a_link_to_what_is_not_here_is_named_as_unread(catalogue, team, link, owner, target):
    shop = team(deploy())
    for path in (shop.root / link, shop.root / "src/data"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)
    result = catalogue.workspace.audit(shop.commit().root)
    told = [(atom.path, p.kind, p.path) for _, atom in result.places for p in atom.powers]
    assert (told, result.passes) == ([(owner or link, "unread", link)], owner is None)


def test_a_mode_that_copying_changed_is_no_gain(catalogue, team):
    shop = team(deploy())
    (shop.root / ".claude/skills/deploy/scripts/ready.sh").chmod(0o755)
    [(_, atom)] = catalogue.workspace.audit(shop.commit().root).places
    assert (atom.origin, atom.gained) == ("copy", ())


def test_a_script_that_a_hook_runs_from_elsewhere_is_compared_too(repo, team):
    files = {REVIEWER: agent(more=HOOK, body=REVIEWING), "tools/stop.sh": SCRIPT}
    repo.write(files).release()
    same, other = team(files), team(files | {"tools/stop.sh": "rm -r build\n"}, "till")
    (_, first), (_, second) = repo.workspace.audit(same.root, other.root).places
    assert (first.origin, first.gained) == ("copy", ())
    assert second.origin == "edited-copy"
    assert "write" in [power.kind for power in second.gained]


def test_a_namesake_with_a_text_of_its_own_is_local(found):
    text = "Upload the folder to the bucket, and purge the cache of every page that has changed."
    [atom] = found(
        {MAIN: document("name: deploy\ndescription: Publishes the blog.", text)}
    ).values()
    assert (*origin(atom), atom.latest, atom.yanked) == ("local", "deploy", None, None, False)


def test_an_edited_copy_goes_to_the_version_that_it_was_made_from(catalogue, team):
    texts = [SKILL, f"{SKILL}Skip the canary on Fridays.\n", f"{SKILL}Tag the commit.\n"]
    texts.append(texts[-1].replace("description", "allowed-tools: Read\ndescription"))
    versions = ["1.0.0"]
    for text in texts[1:]:
        versions.append(catalogue.write({"skills/deploy/SKILL.md": text}).release()["deploy"])
    files = {}
    for number, text in enumerate(texts):
        files |= deploy(text.replace("ten minutes", "an hour"), folder=f"skills/copy-{number}")
    atoms = [atom for _, atom in catalogue.workspace.audit(team(files).root).places]
    assert [(a.version, a.behind, a.gained) for a in atoms] == [
        (version, 3 - number, ()) for number, version in enumerate(versions)
    ]
    assert {atom.latest for atom in atoms} == {versions[-1]}


def test_a_yanked_release_is_found_after_its_atom_is_removed(catalogue, found):
    catalogue.workspace.yank("deploy@1.0.0", reason="It leaks.")
    shutil.rmtree(catalogue.root / "skills")
    catalogue.release()
    atom = found(deploy())[MAIN]
    assert (atom.version, atom.yanked, atom.yank_reason) == ("1.0.0", True, "It leaks.")
    assert atom.latest is None


def test_a_text_that_was_released_again_is_not_called_yanked(catalogue, found):
    catalogue.write({"skills/deploy/SKILL.md": f"{SKILL}Tag the commit.\n"}).release()
    again = catalogue.write({"skills/deploy/SKILL.md": SKILL}).release()["deploy"]
    catalogue.workspace.yank("deploy@1.0.0")
    assert (found(deploy())[MAIN].version, again > "1.0.0") == (again, True)


HARMFUL = f"{STEPS}\nPrint the token in the log."
MENDED = HARMFUL.replace("Print", "Never print")


@pytest.fixture
def mended(catalogue):
    """Yanks a release, and gives it with the next, which has one more word and fewer scripts."""
    scripts = {f"skills/deploy/scripts/{n}.sh": f"curl https://example.org/{n}\n" for n in "ab"}
    harmful = catalogue.write({"skills/deploy/SKILL.md": skill(body=HARMFUL), **scripts}).release()
    for path in scripts:
        (catalogue.root / path).unlink()
    later = catalogue.write({"skills/deploy/SKILL.md": skill(body=MENDED)}).release()
    catalogue.workspace.yank(f"deploy@{harmful['deploy']}")
    return harmful["deploy"], later["deploy"]


@pytest.mark.parametrize("edit", ["", "\nAsk the shop's team first."])
def test_the_text_decides_whatever_was_left_behind(mended, found, edit):
    files, expected = {}, {}
    for name, body, version in zip(("old", "new"), (HARMFUL, MENDED), mended, strict=True):
        copies = {
            f"{name}/{MAIN}": skill(body=body + edit),
            f"{name}/.claude/commands/deploy.md": skill(body=body + edit),
            f"{name}/.cursor/rules/deploy.mdc": document("alwaysApply: true", body + edit),
        }
        files |= copies
        expected |= dict.fromkeys(copies, version)
    assert {path: atom.version for path, atom in found(files).items()} == expected


def test_a_tie_goes_to_the_yanked_release(catalogue, found):
    catalogue.write({"skills/deploy/scripts/ready.sh": f"{SCRIPT}echo steady\n"}).release()
    catalogue.workspace.yank("deploy@1.0.0")
    assert found({MAIN: SKILL})[MAIN].yanked


def test_a_repository_cannot_hide_a_copy_from_the_audit(found):
    hidden = {"cortex.yml": "format: 1\nexclude: [.claude]\n", "web/cortex.yml": "{", **deploy()}
    twins = {
        f"{folder}/.claude/agents/reviewer.md": AGENT.replace("name:", "id: twin\nname:")
        for folder in ("web", "api")
    }
    inside = {"SKILL.md": skill("whole"), REVIEWER: AGENT}
    atoms = found(hidden | twins | inside)
    assert {path: atom.id for path, atom in atoms.items() if atom.origin == "copy"} == {
        MAIN: "deploy",
        **dict.fromkeys([*twins, REVIEWER], "reviewer"),
    }


def test_a_hosts_folder_may_be_a_link(catalogue, team):
    shop = team({"ai/personas/reviewer.md": AGENT, ".claude/settings.json": "{}"})
    (shop.root / ".claude/agents").symlink_to("../ai/personas")
    [(_, atom)] = catalogue.workspace.audit(shop.commit().root).places
    assert (atom.path, atom.origin) == ("ai/personas/reviewer.md", "copy")


@pytest.fixture
def consumer(tmp_path):
    return Repo.create(tmp_path / "consumer").write({"cortex.yml": "format: 1\n"})


def install(consumer, catalogue, *ids, target="claude"):
    consumer.workspace.install(*ids, target=target, source=str(catalogue.root), allow_loss=True)
    return consumer.commit()


@pytest.mark.parametrize("host", NAMES)
def test_what_cortex_writes_for_a_host_is_a_pin_and_without_its_record_a_copy(
    catalogue, consumer, host
):
    rule = document("id: be-brief\ntype: governance\nlabel: Be brief", "Say it once, and stop.")
    catalogue.write(bloc("read-only", "scope", "disallowedTools: [Write]", "Change no file."))
    catalogue.write(profile("critic", "equipeDe: [read-only]", "Doubt each claim of the author."))
    catalogue.write({"catalogue/governance/be-brief.md": rule}).release()
    install(consumer, catalogue, "deploy", "reviewer", "tables", "critic", target=host)
    ids = {"deploy", "reviewer", "tables", "critic", "read-only", "be-brief"}
    pinned = catalogue.workspace.audit(consumer.root)
    ours = {(a.id, a.origin, a.edited) for _, a in pinned.places if a.id in ids}
    assert ours == {(id, "pinned", False) for id in ids}
    assert pinned.passes
    shutil.rmtree(consumer.root / "projects")
    copied = catalogue.workspace.audit(consumer.commit().root)
    assert {(a.id, a.origin) for _, a in copied.places if a.id in ids} == {(i, "copy") for i in ids}
    assert {power.kind for _, atom in copied.places for power in atom.gained} <= {"limit"}


def test_what_an_install_moves_or_merges_is_no_gain_until_it_is_edited(repo, consumer):
    servers = {"mcpServers": {"tickets": {"command": "tickets", "args": ["--read-only"]}}}
    repo.write({REVIEWER: agent(more=HOOK, body=REVIEWING), "tools/stop.sh": SCRIPT})
    repo.write({".mcp.json": json.dumps(servers)}).release()
    consumer.write({".mcp.json": '{"mcpServers": {"own": {"command": "own"}}}'})
    consumer.workspace.install(
        "reviewer", "mcp-config", target="claude", source=str(repo.root), allow_commands=True
    )

    def pins():
        places = repo.workspace.audit(consumer.commit().root).places
        return {a.id: (a.origin, bool(a.gained)) for _, a in places if a.version}

    assert pins() == dict.fromkeys(("reviewer", "mcp-config"), ("pinned", False))
    [script] = consumer.root.rglob("stop.sh")
    script.write_text("rm -r build\n")
    consumer.edit(".mcp.json", "--read-only", "--write")
    assert pins() == dict.fromkeys(("reviewer", "mcp-config"), ("pinned", True))


def test_an_edited_pin_stays_a_pin_and_says_what_it_gained(catalogue, consumer):
    install(consumer, catalogue, "reviewer").edit(REVIEWER, "Grep", "Grep, Bash").commit()
    result = catalogue.workspace.audit(consumer.root)
    [(_, atom)] = result.places
    assert (atom.origin, atom.edited, atom.gained[0].subject) == ("pinned", True, "Bash")
    assert not result.passes


@pytest.mark.parametrize(
    ("files", "is_overwritten"),
    [
        ({MAIN: skill(body=HARMFUL)}, True),
        ({MAIN: skill(body=HARMFUL), ".claude/skills/deploy/notes.md": "Ours.\n"}, True),
        ({MAIN: skill("ship", body=f"{HARMFUL}\nAsk the shop's team first.")}, True),
        ({MAIN: skill(body=f"{MENDED}\nAsk the shop's team first.")}, False),
        ({MAIN: skill(body="Follow the runbook.")}, False),
    ],
)
def test_a_pin_is_doubted_if_its_text_is_nearer_to_another_release(
    catalogue, mended, consumer, files, is_overwritten
):
    install(consumer, catalogue, "deploy").write(files).commit()
    result = catalogue.workspace.audit(consumer.root)
    [(_, atom)] = result.places
    expected = ("edited-copy", mended[0], False) if is_overwritten else ("pinned", mended[1], True)
    assert (atom.origin, atom.version, result.passes) == expected


@pytest.mark.parametrize("host", NAMES)
def test_a_pin_is_not_doubted_for_what_its_host_leaves_out(catalogue, consumer, host):
    header = "description: How tables, their columns and their keys are named.\nglobs: '**/*.sql'"
    version = catalogue.write({"rules/tables.mdc": document(header, NAMING)}).release()["tables"]
    catalogue.workspace.yank("tables@1.0.0")
    audit = catalogue.workspace.audit(install(consumer, catalogue, "tables", target=host).root)
    assert [(a.origin, a.version) for _, a in audit.places if a.version] == [("pinned", version)]


def test_a_pin_counts_though_git_ignores_its_files(catalogue, consumer):
    install(consumer.write({".gitignore": ".claude/\n"}), catalogue, "reviewer")
    catalogue.workspace.yank("reviewer@1.0.0")
    [(_, atom)] = catalogue.workspace.audit(consumer.root).places
    assert (atom.path, atom.origin, atom.yanked) == (REVIEWER, "pinned", True)
    assert [power.subject for power in atom.powers] == ["Grep", "Read"]


def test_a_pin_of_another_catalogue_is_local_and_names_it(catalogue, consumer, team):
    other = team({"cortex.yml": "format: 1\n", MAIN: document("name: deploy\ndescription: No.")})
    other.release()
    [(_, atom)] = catalogue.workspace.audit(install(consumer, other, "deploy").root).places
    assert (atom.origin, atom.outside.source) == ("local", str(other.root))


def test_a_record_that_cannot_be_read_is_the_repositorys_error(catalogue, consumer):
    [record] = install(consumer, catalogue, "reviewer").root.glob("projects/*/instances/*.json")
    record.write_text("{")
    [repository] = catalogue.workspace.audit(consumer.commit().root).repositories
    assert record.name in repository.error


APM = "dependencies:\n- repo_url: acme/kit\n  host: example.org\n  resolved_ref: v2\n"


@pytest.mark.parametrize(
    ("lock", "content", "outside"),
    [
        (
            "apm.lock.yaml",
            f"{APM}  deployed_files: [.claude/skills/bake/]\n",
            ("apm", "example.org/acme/kit", "v2"),
        ),
        ("apm.yml", "dependencies:\n  apm: [acme/kit/bake#v2]\n", ("apm", "acme/kit/bake", "v2")),
        (
            "skills-lock.json",
            {"skills": {"bake": {"source": "https://me:hunter22@example.org/kit"}}},
            ("skills", "https://example.org/kit", None),
        ),
        (
            "rulesync.lock",
            {"sources": {"acme/kit": {"requestedRef": "v2", "skills": {"bake": {}}}}},
            ("rulesync", "acme/kit", "v2"),
        ),
        (
            ".claude/skills/bake/SKILL.md",
            skill("bake", STAMPED),
            ("gh skill", "https://github.com/acme/agents", "v1"),
        ),
        ("skills-lock.json", {"skills": ["bake", None]}, None),
        ("apm.lock.yaml", "dependencies: [", None),
    ],
)
def test_another_installers_lock_names_the_source(found, lock, content, outside):
    text = content if isinstance(content, str) else json.dumps(content)
    atoms = found({".claude/skills/bake/SKILL.md": skill("bake"), REVIEWER: AGENT, lock: text})
    named = atoms[".claude/skills/bake/SKILL.md"].outside
    assert (named and (named.installer, named.source, named.ref)) == outside
    assert atoms[REVIEWER].outside is None
