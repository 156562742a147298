import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex.documents.hidden_text import find_hidden
from cortex.secrets import find_secrets, redact
from tests.support import agent, bloc, profile, skill


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Made at run time, so that no scanner finds a credential in this file."""
    return "".join(random.Random(length).choices(alphabet, k=length))


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


TOKEN = "ghp_" + noise(36)
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("kind", "label", "secret"),
    [
        ("GitHub token", "", TOKEN),
        ("GitHub token", "é\\n", "github_pat_" + noise(82)),
        ("GitLab token", "", "glpat-" + noise(20)),
        ("AWS access key", "id=", "AKIA" + noise(16, string.ascii_uppercase + "234567")),
        ("AWS secret key", "aws_secret_access_key = ", noise(40)),
        ("Azure storage key", "AccountKey=", noise(86) + "=="),
        ("Anthropic API key", "", "sk-ant-api03-" + noise(93) + "AA"),
        ("OpenAI API key", "Bearer%20", "sk-proj-" + noise(100)),
        ("Google API key", "?key=", "AIza" + noise(35)),
        ("Slack token", "", "xoxb-2847193650-4817263950182-" + noise(24)),
        ("Slack webhook", "https://", "hooks.slack.com/services/T04K2/B07Q9/" + noise(24)),
        ("Stripe live key", "", "sk_live_" + noise(24)),
        ("npm token", "_authToken=", "npm_" + noise(36)),
        ("Hugging Face token", "", "hf_" + noise(34)),
        ("SendGrid API key", "", f"SG.{noise(22)}.{noise(43)}"),
        ("private key", '"', f"{BEGIN}\\n{noise(64)}\\n{noise(63)}"),
    ],
)
def test_a_credential_is_found_and_redacted(kind, label, secret):
    text = f"One.\nUse {label}{secret} now."
    assert [(each.kind, each.line) for each in find_secrets(text)] == [(kind, 2)]
    assert redact(text) == f"One.\nUse {label}[redacted] now."


def test_a_private_key_is_redacted_whole_and_lines_keep_their_numbers():
    text = f"{BEGIN}\n{noise(64)}\n{noise(63)}\n{noise(9)}=\n{END}\nAfter"
    assert redact(text) == f"[redacted]\n\n\n\n{END}\nAfter"


@pytest.mark.parametrize(
    "text",
    [
        "AKIAIOSFODNN7" + "EXAMPLE",
        "ghp_" + "x" * 36,
        "ghp_" + string.digits + string.ascii_lowercase,
        "sk-ant-api03-YOUR_API_KEY_GOES_IN_THIS_PLACE_NOW",
        "glpat-put-the-token-in-this-place",
        "sk_test_" + noise(24),
        "task-" + noise(48),
        f"{BEGIN}\n...\n{END}",
        '"GITHUB_PERSONAL_ACCESS_TOKEN": "${GITHUB_PERSONAL_ACCESS_TOKEN}"',
    ],
)
def test_a_placeholder_is_no_secret(text):
    assert find_secrets(text) == []


@given(st.text(), st.text())
def test_no_text_round_a_credential_hides_it(before, after):
    assert TOKEN not in redact(f"{before} {TOKEN} {after}")


@pytest.mark.parametrize(
    ("text", "is_error"),
    [
        ("safe\u202eelbisiv", True),
        ("a \u2066b", True),
        ("Hello" + tags("obey"), True),
        ("\U0001f3f4" + tags("ignore\x7f"), True),
        ("\U0001f3f4" + tags("gbsct\x7fobey"), True),
        ("pass\u200bword", False),
        ("a\u200db", False),
        ("mid\ufeffdle", False),
        ("left\u200e", False),
        ("می\u200c\u200c\u200c\u200cخواهم", False),
        ("😀\ufe01\ufe02\U000e0100\U000e0105", False),
    ],
)
def test_hidden_text_is_found(text, is_error):
    assert [(each.line, each.is_error) for each in find_hidden(f"One.\n{text}")] == [(2, is_error)]


@pytest.mark.parametrize(
    "text",
    [
        "👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d🌈 🧑🏽\u200d💻 1\ufe0f\u20e3",
        "\U0001f3f4" + tags("gbwls\x7f"),
        "می\u200cخواهم کتاب\u200cها",
        "שלום\u200f (abc)",
        "क्\u200dष",
        "ภาษา\u200bไทย",
        "\ufeffStart",
    ],
)
def test_what_emoji_and_scripts_need_is_not_hidden_text(text):
    assert find_hidden(text) == []


def test_side_files_and_unreadable_files_are_screened(repo):
    repo.write(
        {
            "skills/deploy/SKILL.md": skill(body="Ship\u200b it\u202e."),
            "skills/deploy/run.sh": f"#!/bin/sh\r\nexport T={TOKEN}\r\n".encode("utf-16"),
            "skills/deploy/logo.png": b"\x89PNG\0\xe2\x80\xae",
            ".claude/agents/open.md": f"---\nname: open\n{TOKEN}\n",
        }
    )
    assert repo.problems() == [
        ("unclosed-header", ".claude/agents/open.md", 1),
        ("secret", ".claude/agents/open.md", 3),
        ("hidden-text", "skills/deploy/SKILL.md", 6),
        ("secret", "skills/deploy/run.sh", 2),
    ]
    assert all(problem.is_error for problem in repo.workspace.validate().problems)


def test_a_projects_documents_are_screened(repo):
    repo.write({"projects/web/notes/key.md": f"Use\n{TOKEN}\n"})
    assert ("secret", "projects/web/notes/key.md", 2) in repo.problems()


def test_an_atom_with_a_secret_is_not_released(repo):
    repo.write({"skills/deploy/SKILL.md": skill(), "skills/deploy/.env": f"T={TOKEN}"})
    repo.write({"agents/reviewer.md": agent()})
    result = repo.workspace.bump()
    assert [change.id for change in result.changes] == ["reviewer"]
    assert [(each.id, each.code) for each in result.left_out] == [("deploy", "secret")]


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
def test_no_finding_prints_a_secret_back(repo, form):
    repo.write({"skills/a/SKILL.md": skill(TOKEN, f"model: see #{TOKEN}\nversion: {TOKEN}")})
    repo.write(bloc("b", more=f"status: {'word ' * 8}{TOKEN}", body=f"[x]({TOKEN}.md)"))
    repo.write({"agents/c.md": agent("c", f"id: {TOKEN}\nskills: [{TOKEN}]")})
    done = repo.run("validate", "--format", form, status=1)
    assert "secret" in done.stdout
    assert TOKEN[4:14].lower() not in (done.stdout + done.stderr).lower()


@pytest.mark.parametrize(
    "silence", ["secret: [samples/]", "Secret: 'samples/**, x'", "samples/: [secret]"]
)
def test_a_silenced_code_is_not_reported_there_and_holds_nothing_back(repo, silence):
    repo.write({"cortex.yml": f"format: 1\nsilence:\n  {silence}\n"})
    repo.write({f"{f}/{f}/SKILL.md": skill(f, body=TOKEN) for f in ("samples", "real")})
    assert repo.problems() == [("secret", "real/real/SKILL.md", 6)]
    assert repo.release() == {"samples": "1.0.0"}


def test_atoms_with_silenced_broken_references_and_cycles_are_released(repo):
    silence = {"broken-reference": ["catalogue/"], "cycle": ["catalogue/"]}
    repo.write({"cortex.yml": f"format: 1\nsilence: {json.dumps(silence)}\n"})
    repo.write(profile("p", "equipeDe: [ghost, a]"))
    repo.write(bloc("a", more="composes: [b]") | bloc("b", more="composes: [a]"))
    assert repo.problems() == []
    assert set(repo.release()) == {"a", "b", "p"}
    assert repo.release() == {}
    repo.edit("catalogue/profiles/p.md", "label: p", "label: P")
    assert repo.release() == {"p": "1.0.1"}


def test_a_silenced_unreadable_file_is_still_left_out_for_its_cause(repo):
    repo.write({"cortex.yml": "format: 1\nsilence:\n  unclosed-header: ['*']\n"})
    repo.write({".claude/agents/open.md": "---\nname: open\n"})
    assert repo.problems() == []
    assert [each.code for each in repo.workspace.bump().left_out] == ["unclosed-header"]


def test_silencing_a_misspelt_code_is_reported(repo):
    repo.write({"cortex.yml": "format: 1\nsilence:\n  secrets: [docs/]\n"})
    (problem,) = repo.workspace.validate().problems
    assert (problem.line, problem.hint) == (3, 'Did you mean "secret"?')


def test_a_side_file_with_a_merge_conflict_is_not_released(repo):
    conflict = "One.\n<<<<<<< HEAD\nTwo.\n=======\nThree.\n>>>>>>> topic\n"
    files = {"cortex.yml": "format: 1\n", "deploy/SKILL.md": skill(), "deploy/steps.md": conflict}
    assert repo.write(files).problems() == [("conflict-markers", "deploy/steps.md", 2)]
    assert repo.release() == {}
    assert repo.write({"deploy/steps.md": f"```\n{conflict}```\n"}).problems() == []
