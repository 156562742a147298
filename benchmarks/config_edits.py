"""Runs the gate on labelled edits of the hosts' settings.

python -m benchmarks.config_edits EDITS.jsonl

Each line has `path`, `before`, `after`, a `label` (gain, no-gain or unsure) and, for a gain, a
`mention` that the review should name.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cortex import Workspace
from cortex.powers.entries import PowerDiff


def _reviewed(path: str, before: str | None, after: str | None) -> PowerDiff:
    with tempfile.TemporaryDirectory() as folder:
        git = ["git", "-C", folder, "-c", "user.name=x", "-c", "user.email=x@example.com"]
        subprocess.run([*git, "init", "-q"], check=True)
        (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
        for text in (before, after):
            file.unlink(missing_ok=True)
            if text is not None:
                file.write_bytes(text.encode())
            subprocess.run([*git, "add", "-Af"], check=True)
            subprocess.run([*git, "commit", "-qm", "Edit", "--allow-empty"], check=True)
        return Workspace.open(folder).diff("HEAD~", "HEAD").powers


def main() -> None:
    counts: Counter[str] = Counter()
    for number, line in enumerate(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines(), 1):
        edit = json.loads(line)
        powers = _reviewed(edit["path"], edit["before"], edit["after"])
        is_stopped = bool(powers.gained or powers.unread)
        mention = (edit.get("mention") or "").lower()
        is_named = any(mention in (entry.subject or "").lower() for entry in powers.gained)
        counts[edit["label"]] += 1
        counts[f"{edit['label']}, stopped"] += is_stopped
        counts["gain, named"] += edit["label"] == "gain" and is_named
        if not is_named if edit["label"] == "gain" else edit["label"] == "no-gain" and is_stopped:
            said = [entry.sentence.text()[:160] for entry in (*powers.gained, *powers.unread)]
            print(number, edit["path"], edit["label"], edit.get("why"), mention, said[:4])
    for name, count in sorted(counts.items()):
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
