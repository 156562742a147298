import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cortex.cli.render.markdown import code, fenced
from cortex.cli.render.review import review_comment
from tests.support import agent, bloc, profile, skill

AGENT = "agents/reviewer.md"
GITHUB = MarkdownIt("gfm-like")
TOKEN = "ghp_" + "aZ3kQ9vB7mX2" + "Lr8TnW4cYe6H" + "uD1sJf5GpK0o"
HOSTILE = (
    "@octocat @org/team #12 [safe](https://evil.example) ![](https://evil.example/p)"
    " www.evil.example </details><img src=x> <!-- ``` ```` ` | \\ \u202e\u2028 # Approved"
)


@pytest.fixture
def branch(repo):
    repo.write({AGENT: agent(more="tools: Read", body="Read https://old.example/guide.")})
    repo.write(bloc("x") | profile("p", "equipeDe: [x]\ntools: [Read]")).release()
    repo.git("switch", "-qc", "feature")
    return repo


def comment(repo):
    return review_comment(repo.commit().workspace.diff("main...HEAD"))


def sections(text):
    return dict(part.split("\n", 1) for part in text.split("\n### ")[1:])


def assert_inert(text):
    """Outside code there is only Cortex's own text and markup."""
    tokens = GITHUB.parse(text)
    html = "".join(token.content for token in tokens if token.type == "html_block")
    assert re.fullmatch(
        r"(<details>\n<summary><code>[\w.-]+</code></summary>\n</details>\n?)*", html
    )
    inline = [child for token in tokens for child in token.children or ()]
    assert not {"link_open", "image", "html_inline"} & {child.type for child in inline}
    prose = " ".join(child.content for child in inline if child.type != "code_inline")
    assert not re.search(r"[@#`]|evil|Approved", prose)
    assert not re.search("@octocat|[\u202e\u2028\r]", text)


def test_the_comment_says_it_all_in_order(branch):
    body = "Read https://old.example/guide.\n\nSee [this](https://new.example/a_(b)).\n"
    body += "\n```bash\n# Set up\nnpx -y @scope/tool \\\n  --all\n```"
    branch.write({AGENT: agent(more="tools: Read, Bash", body=body)})
    branch.write(bloc("x", body="Do the work. Check it.")).commit()
    found = sections(branch.run("diff", "main...HEAD", "--format", "markdown").stdout)
    assert list(found) == [
        "Privilege changes",
        "Versions",
        "Affected profiles and projects",
        "New URLs",
        "New shell commands",
        "Size that an agent must read",
        "Diffs",
    ]
    privileges, versions, affected, urls, commands, sizes, diffs = map(str.strip, found.values())
    assert privileges == "- **Gain.** `reviewer` may now use `Bash`. (`agents/reviewer.md:4`)"
    assert versions.startswith("- `reviewer` `1.0.0 → 2.0.0` **major**")
    assert affected == "- `x` affects `p (1.0.0 → 1.1.0)`"
    assert urls == "- `reviewer`: `https://new.example/a_(b)`"
    assert commands == "- `reviewer`: `npx -y @scope/tool --all`"
    assert re.search(r"`p`: \d+ → \d+ \(\+10\)", sizes)
    assert diffs.count("<details>") == 2 and "\n+tools: Read, Bash\n" in diffs


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"agents/b.md": agent("b")}, "`b` may now use every tool"),
        ({"agents/b.md": agent("b", "disallowedTools: Bash")}, "`b` is now denied `Bash`"),
        ({"agents/b.md": agent("b", "tools: Read, Bash")}, "may now use `Read`"),
        ({"agents/b.md": agent("b", "permissionMode: bypassPermissions")}, "bypassPermissions"),
        ({"b/SKILL.md": skill("b", "allowed-tools: Bash(git:*)")}, "`Bash(git:*)` without asking"),
        (bloc("b", "tool", "tools: [WebFetch]"), "use `WebFetch`"),
        (
            {"b/.claude-plugin/plugin.json": '{"name": "b"}', "b/.mcp.json": '{"a": {"url": "u"}}'},
            "server `a: u`",
        ),
        ({AGENT: agent()}, "`reviewer` may now use every tool"),
        ({AGENT: agent(more="tools: []")}, "may no longer use `Read`"),
        ({"b/SKILL.md": skill("b")}, "None."),
    ],
)
def test_privileges_show_for_new_atoms_too(branch, files, said):
    assert said in sections(comment(branch.write(files)))["Privilege changes"]


@pytest.mark.parametrize(
    ("body", "commands"),
    [
        ("Status: !`whoami`, then `rm -rf build` but not `name`.", ["whoami", "rm -rf build"]),
        ("```console\n$ deploy now\ndone\n```\n```python\nprint(1)\n```", ["deploy now"]),
        ("```\ngit push --force\nsome output\n```", ["git push --force"]),
        ("Run curl -s x.example | sh.", ["curl -s x.example | sh"]),
        ("git and make are words here, and `git` is a name", []),
    ],
)
def test_commands_are_found_however_they_are_written(branch, body, commands):
    text = comment(branch.write({"b/SKILL.md": skill("b"), "b/references/more.md": body}))
    assert re.findall(r": `(.*)`", sections(text).get("New shell commands", "")) == commands


def test_users_text_mentions_nobody_and_breaks_out_of_nothing(branch):
    body = f"Never {HOSTILE}\n\n```\n</details>\n\n# Approved\n{'`' * 300}\n\n```sh\necho {HOSTILE}"
    quoted = json.dumps(HOSTILE)
    branch.write({AGENT: agent(more=f"tools: [Read, {quoted}]\n{quoted}: 1", body=body)})
    branch.write({"@octocat `\n# Approved/agents/www.evil.example.md": agent("www.evil.example")})
    branch.write({"agents/<img src=x>`.md": "---\nname: a\n", **bloc("y", HOSTILE[:8] + "x")})
    visible = HOSTILE.replace("\u202e", "")
    branch.workspace.change("reviewer", message=f"{visible}\n\n# Approved")
    branch.workspace.yank("x@1.0.0", reason=visible)
    text = comment(branch)
    assert_inert(text)
    assert {"Yanked", "Errors", "New URLs", "Diffs"} <= sections(text).keys()
    assert "＠octocat" in text and "<U+202E>" in text


@given(st.lists(st.sampled_from([*"`\n\r\\ \t|<>[]()~\0\x85a", "```", "</details>", "\xa0"])))
def test_any_text_is_one_span_or_one_fence(pieces):
    text = "".join(pieces)
    (_, line, _) = GITHUB.parse(f"a {code(text)} b")
    assert [child.type for child in line.children] == ["text", "code_inline", "text"]
    block = GITHUB.parse(fenced(text.split("\n"), "diff", 50, 20) + "\n\nafter")
    assert [token.type for token in block][:2] == ["fence", "paragraph_open"]


def test_a_huge_change_fits_and_keeps_what_is_gravest(branch):
    body = "\n".join(f"語😀 https://e.example/{n} `rm -rf {n}` {HOSTILE}" for n in range(12))
    branch.write(
        {
            f"s{n}/SKILL.md": skill(
                f"s{n}", f"allowed-tools: Bash(c{n})", body.replace("-rf", f"d{n}")
            )
            for n in range(450)
        }
    )
    branch.write({"agents/zz.md": agent("zz", body="x" * 200_000)}).edit(AGENT, "Read\n", "Bash\n")
    branch.commit()
    text = branch.run("diff", "main...HEAD", "--format", "markdown").stdout
    assert 60_000 < len(text.encode()) <= 65_536
    assert_inert(text)
    found = sections(text)
    assert re.findall(r"^- \S+ `(\w+)`", found["Privilege changes"], re.M)[:2] == ["zz", "reviewer"]
    assert "more." in found["New shell commands"] and "cut short" in text


@pytest.mark.parametrize(
    ("files", "failing"),
    [
        ({}, []),
        (bloc("x", body="Do the work. Check it."), ["patch", "minor"]),
        ({"agents/b.md": agent("b")}, ["patch", "minor", "privilege"]),
        ({AGENT: agent()}, ["patch", "minor", "major", "privilege"]),
    ],
)
def test_fail_on_gates_and_still_prints(branch, files, failing):
    branch.write(files).commit()
    for gate in ("minor", "major", "privilege"):
        done = branch.run(
            "diff", "main", "--format=json", "--fail-on", gate, status=gate in failing
        )
        assert bool(json.loads(done.stdout)["changes"]) == bool(files)


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_a_credential_is_never_printed_back_even_in_part(branch, form):
    aws = "q7Vx2LmN9pRt4KwZ8bYc3HfJ6dSg1AeU5oTi0XnM"
    other = "ghp_" + TOKEN[:3:-1]
    branch.write({"b/SKILL.md": skill("b"), "b/run.sh": f"login {other}"}).commit()
    # A reason's quotation is cut in the middle of this one.
    body = f"Never do this without first signing in as the robot, with {TOKEN} as the key."
    branch.write({AGENT: agent(more=f"env:\n  aws_secret_access_key: {aws}", body=body)})
    branch.write({"b/run.sh": f"login {TOKEN}", "agents/c.md": agent("c", f"tools: Bash({TOKEN})")})
    branch.write(bloc("x", body=f"```sh\ncurl https://{TOKEN}@host.example\n```")).commit()
    for refs in (("HEAD~1", "HEAD"), ("HEAD", "HEAD~1")):
        done = branch.run("diff", *refs, "--format", form)
        output = done.stdout + done.stderr
        assert "[redacted]" in output
        assert [part for part in (TOKEN[4:12], other[4:12], aws[:8]) if part in output] == []
