import os
import re
import subprocess
import sysconfig

import pytest

from cortex import Refusal
from cortex.jsonable import jsonable
from tests.governance.rules import denier, refusal, rule
from tests.support import PROJECT, agent, profile
from tests.test_manual import blocks


def test_a_rule_is_written_enforced_and_retired_as_the_manual_says(repo):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    adopt, retire = (["sh", "-ec", script] for script in blocks("governance.md", "bash"))
    repo.write({"catalogue/governance/no-publishing.md": blocks("governance.md", "markdown")[0]})
    subprocess.run(adopt, cwd=repo.root, env={**os.environ, "PATH": path}, check=True)
    assert refusal(repo, "npm publish")["message"] in blocks("governance.md", "text")[0]
    subprocess.run(retire, cwd=repo.root, env={**os.environ, "PATH": path}, check=True)
    assert denier(repo, "npm publish") is None


def test_the_manuals_expressions_deny_what_it_says(repo):
    page = (PROJECT / "site/docs/governance.md").read_text(encoding="utf-8")
    workspace = repo.write(profile("open") | {"agents/a.md": agent(more="tools: Read")}).workspace
    repo.commit().edit("agents/a.md", "Read\n", "Read, Bash\n")
    cases = {
        "catalogue.atom": {"atom": workspace.show("open").to_json()},
        "catalogue.change": {"change": jsonable(workspace.diff("HEAD").changes[0])},
        "mission.move": {"subject": {"verdict": "RESERVE"}, "to": "SIGNED"},
        "memory.store": {"note": {"content": "Ask help@example.com"}},
        "tool.call": {"tool": {"name": "Edit"}, "profile": "code-reviewer"},
    }
    for event, variables in cases.items():
        (deny,) = re.findall(rf"^\| [^|]+ \| `{event}` \| `(.+)` \|$", page, re.MULTILINE)
        with pytest.raises(Refusal, match="denies"):
            repo.write(rule(deny=deny, event=event))
            workspace.governance.check(variables, event=event)
