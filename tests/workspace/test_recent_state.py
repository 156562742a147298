import os
import time

from cortex.workspace import recent_state as module
from cortex.workspace.workspace import context_of
from tests.support import agent


def test_a_state_is_kept_until_a_file_changes_even_in_place(repo, monkeypatch):
    context = context_of(repo.write({"agents/a.md": agent(body="One.")}).workspace)
    assert module.recent_state(context) is not module.recent_state(context)

    monkeypatch.setattr(module, "_SETTLED_NS", 0)
    time.sleep(0.05)
    first = module.recent_state(context)
    assert (module.recent_state(context), first.catalogue.get("reviewer").body) == (first, "One.")
    status = (repo.root / "agents/a.md").stat()
    repo.edit("agents/a.md", "One.", "Two.")
    os.utime(repo.root / "agents/a.md", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert module.recent_state(context).catalogue.get("reviewer").body == "Two."
    repo.write({"agents/a.md": None})
    assert module.recent_state(context).catalogue.atoms == {}
