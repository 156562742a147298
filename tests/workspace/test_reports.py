import json

import pytest

from tests.support import agent


@pytest.fixture
def faulty(bare_repo):
    text = agent(more='skills: ["100%"]\nallowedTools: Read')
    return bare_repo.write({"ai/cortex.yml": "format: 1\n", "ai/agents/é, 1.md": text})


def test_annotations_are_escaped_and_name_files_from_the_top(faulty):
    lines = faulty.run("-C", "ai", "validate", "--format", "github", status=1).stdout.splitlines()
    assert [line.split("::")[1] for line in lines[:-1]] == [
        "error file=ai/agents/é%2C 1.md,line=4,title=broken-reference",
        "warning file=ai/agents/é%2C 1.md,line=5,title=misspelt-key",
    ]
    assert '"100%25", which is not in the catalogue%0AAdd it' in lines[0]


def test_sarif_gives_each_result_its_rule_and_place(faulty):
    log = json.loads(faulty.run("-C", "ai", "validate", "--format", "sarif", status=1).stdout)
    (run,) = log["runs"]
    rules, results = run["tool"]["driver"]["rules"], run["results"]
    assert log["version"] == "2.1.0"
    assert [(r["ruleId"], rules[r["ruleIndex"]]["id"], r["level"]) for r in results] == [
        ("broken-reference", "broken-reference", "error"),
        ("misspelt-key", "misspelt-key", "warning"),
    ]
    assert results[0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "ai/agents/%C3%A9%2C%201.md"},
        "region": {"startLine": 4},
    }
