"""A credential is found wherever it is typed, and is in nothing that Cortex prints or writes."""

import contextlib
import json
import sqlite3

import pytest

from cortex.secrets import find_secrets, redact
from tests.server.support import MISSION, serving
from tests.support import agent, skill

VALUE = "Wq7" + "hunter-Zebra9"
TOKEN = "ghp_" + "aZ3kQ9vB7mX2Lr8TnW4cYe6HuD1sJf5GpK0o"
SERVERS = [
    {"command": "db", "env": {"DB_PASSWORD": VALUE}},
    {"command": "db", "env": {"apiKey": VALUE}},
    {"command": "db", "args": [f"postgres://admin:{VALUE}@db/app"]},
    {"command": "db", "args": ["--token", VALUE]},
    {"command": "db", "args": [f"--password={VALUE}"]},
    {"url": "https://db.test/mcp", "headers": {"Authorization": f"Bearer {VALUE}"}},
    {"url": "https://db.test/mcp", "headers": {"X-Api-Key": VALUE}},
    {"url": f"https://db.test/mcp?region=eu&api_key={VALUE}"},
]


def servers(server):
    return json.dumps({"mcpServers": {"db": server}}, indent=2)


def printed(repo, *commands):
    answers = (repo.run(*line.split(), status=None) for line in commands)
    text = "".join(each.stdout + each.stderr for each in answers)
    assert "bug in Cortex" not in text and "Usage:" not in text
    return text


def holders(repo, value):
    """The files that have the value in any letter case, git's own aside."""
    files = (f for f in repo.root.rglob("*") if f.is_file() and ".git" not in f.parts)
    found = (f for f in files if value.lower().encode() in f.read_bytes().lower())
    return sorted(file.relative_to(repo.root).as_posix() for file in found)


@pytest.mark.parametrize("server", SERVERS)
def test_a_value_is_known_by_its_place(server):
    assert redact(servers(server), ".mcp.json") == servers(server).replace(VALUE, "[redacted]")


@pytest.mark.parametrize(
    "value",
    ["${DB_PASSWORD}", "$PASS", "${{ secrets.PW }}", "<password>", "your-key-here", "changeme", ""],
)
def test_a_reference_or_a_placeholder_is_no_secret(value):
    server = {"env": {"DB_PASSWORD": value}, "args": [f"postgres://a:{value}@db", "--token", value]}
    assert find_secrets(servers(server), ".mcp.json") == []
    assert find_secrets(f"SMTP_PASS={value}\n", "skills/a/.env") == []


@pytest.mark.parametrize("rule", ["Bash(PGPASSWORD={} psql:*)", "Bash(sshpass -p {} ssh:*)"])
def test_a_password_in_an_allowed_command_is_a_secret(rule):
    text, path = json.dumps({"permissions": {"allow": [rule]}}), ".claude/settings.json"
    assert redact(text.replace("{}", VALUE), path) == text.replace("{}", "[redacted]")
    for stand_in in ("*", ":*)", "$PW", "postgres"):
        assert find_secrets(text.replace("{}", stand_in), path) == []


def test_a_setting_about_a_credential_is_no_secret():
    env = {
        "MAX_TOKENS": "4096",
        "TOKEN_FILE": "/run/t",
        "AUTH_MODE": "oauth2",
        "SORT_KEY": "id_2024",
    }
    assert find_secrets(servers({"env": env}), ".mcp.json") == []


@pytest.mark.parametrize("server", SERVERS[::2])
def test_a_password_of_a_server_goes_nowhere(repo, server):
    repo.write({".mcp.json": servers({"command": "db"})}).release()
    repo.write({".mcp.json": servers(server)})
    assert [(code, path) for code, path, _ in repo.problems()] == [("secret", ".mcp.json")]
    forms = [f"diff --format {form}" for form in ("text", "markdown", "json")]
    identifier = repo.json("list")[0]["id"]
    said = printed(repo, *forms, "validate", f"show {identifier}", "bump", "site build")
    assert VALUE not in said
    assert holders(repo, VALUE) == [".mcp.json"]


def test_a_skills_env_file_goes_nowhere(repo):
    repo.write({"skills/mail/SKILL.md": skill("mail"), "skills/ok/SKILL.md": skill("ok")}).release()
    repo.write({"skills/mail/.env": f"SMTP_HOST=mail\nSMTP_PASS={VALUE}\n"})
    assert repo.problems() == [("secret", "skills/mail/.env", 2)]
    commands = "diff --format markdown", "bump", "site build", "export --marketplace out"
    assert VALUE not in printed(repo, *commands)
    with serving(repo) as http:
        for path in ("/api/atoms/mail", "/api/diff", "/atoms/mail/"):
            assert VALUE not in http.get(path).text
    assert holders(repo, VALUE) == ["skills/mail/.env"]


def test_a_record_that_holds_one_opens_and_is_shown_redacted(repo):
    silenced = "format: 1\nsilence:\n  secret: [.mcp.json]\n"
    (identifier,) = repo.write({"cortex.yml": silenced, ".mcp.json": servers(SERVERS[0])}).release()
    safe = {"command": "db", "env": {"DB_PASSWORD": "${DB_PASSWORD}"}}
    repo.write({"cortex.yml": "format: 1\n", ".mcp.json": servers(safe)})
    shown = printed(repo, f"show {identifier}@1.0.0", "diff", "diff --format markdown", "bump")
    shown += printed(repo, f"log {identifier} --format json", "site build")
    assert "[redacted]" in shown and VALUE not in shown
    assert holders(repo, VALUE) == [f"catalogue/releases/{identifier}/1.0.0.json"]


@pytest.mark.parametrize("token", [TOKEN, TOKEN.upper(), TOKEN.lower()])
def test_a_token_typed_as_a_name_is_redacted(repo, token):
    repo.write({"skills/a/SKILL.md": skill("a"), "agents/r.md": agent()}).release()
    repo.write({"skills/b/SKILL.md": skill(token)})
    repo.run("session", "start", token)
    said = printed(repo, "diff --format markdown", "status", "graph", "list", "session list")
    assert token[4:].lower() not in said.lower()
    assert holders(repo, token[4:]) == ["skills/b/SKILL.md"]


def test_a_token_in_a_tasks_summary_is_redacted(repo):
    repo.workspace.missions.create(MISSION)
    (path,) = holders(repo, "Index the names.")
    repo.edit(path, "Index the names.", f"Use {TOKEN}")
    said = printed(repo, "status", "mission show quick", "mission show quick/index --format json")
    with serving(repo) as http:
        said += http.get("/api/missions").text + http.get("/api/missions/quick").text
    assert "[redacted]" in said and TOKEN[4:] not in said
    assert holders(repo, TOKEN[4:]) == [path]


def test_a_note_that_was_never_committed_leaves_nothing(repo):
    memory = repo.write({"cortex.yml": "search: {model: none}\n"}).workspace.memory
    kept = memory.store("The queue is slow", files=["a.py"]).id
    gone = memory.store("Quokka rehearsals begin at dawn", files=["a.py"]).id
    memory.claim(gone)
    memory.associate(kept, gone)
    event = {"hook_event_name": "PreToolUse", "tool_name": "Read", "session_id": "s"}
    event |= {"tool_input": {"file_path": "a.py"}}
    assert "Quokka" in repo.run("hook", "claude", stdin=json.dumps(event)).stdout
    printed(repo, "memory search quokka", "validate", "status", f"memory delete {gone}")
    assert holders(repo, "quokka") == []
    assert [name for name in map(str, repo.root.rglob("*")) if "quokka" in name] == []
    assert [view.id for view in memory.list()] == [kept]
    assert repo.problems() == []


def test_a_deleted_note_leaves_no_vector(repo):
    memory = repo.workspace.memory
    gone = memory.store("Rehearsals begin at dawn", title="Quokka").id
    assert memory.search("morning practice").mode == "hybrid"
    with contextlib.closing(sqlite3.connect(*repo.root.glob(".cortex/*/vectors.db"))) as vectors:
        assert len(vectors.execute("SELECT * FROM vectors").fetchall()) == 2
        memory.delete(gone)
        assert vectors.execute("SELECT * FROM vectors").fetchall() == []


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("application.properties", "spring.datasource.password=#\n"),
        ("docker-compose.yml", "environment:\n  POSTGRES_PASSWORD: #\n"),
        (".pgpass", "db:5432:app:admin:#\n"),
        ("config.yml", "password: >-\n  #\nport: 1\n"),
        ("secrets.yaml", "- name: DB_PASSWORD\n  value: #\n"),
        ("settings.xml", "<password>#</password>"),
        ("web.config", '<add key="Password" value="#"/>'),
        ("live.tfvars", 'db_password = "#"\n'),
        (".env", "SMTP_PASS=#\n"),
    ],
)
@pytest.mark.parametrize("value", ["Winter2024!", "$uperS3cr9", "k9`Lm2Qx7", "Yours4ever99"])
def test_a_password_is_found_in_each_kind_of_settings(path, form, value):
    assert redact(form.replace("#", value), f"skills/a/{path}") == form.replace("#", "[redacted]")


@pytest.mark.parametrize("form", ["-p#", "https://mcp.example.org/s/#/mcp"])
def test_a_generated_value_needs_no_name_in_a_servers_arguments(form):
    text = servers({"args": [form]})
    assert redact(text.replace("#", TOKEN[4:]), ".mcp.json") == text.replace("#", "[redacted]")


def test_escaped_text_in_a_page_is_no_secret():
    assert find_secrets("export VAULT_TOKEN=&#x27;root&#x27;") == []


def test_what_is_typed_with_a_password_is_refused(repo):
    for line in (
        ("memory", "store", "It is at postgres://admin:Hunter22@db"),
        ("memory", "store", "Set DB_PASSWORD=Summer2024!"),
        ("project", "create", "shop", "--label", TOKEN),
    ):
        assert repo.json(*line, status=1)["error"]["code"] == "secret"


def test_nor_does_a_deleted_note_stay_staged(repo):
    stored = repo.commit().workspace.memory.store("Quokka")
    repo.git("add", "-A")
    repo.workspace.memory.delete(stored.id)
    assert "quokka" not in repo.git("ls-files")
