"""Reviews each of a repository's last commits, and prints what stops the gate.

python -m benchmarks.replay REPOSITORY [COUNT]
"""

import subprocess
import sys
from collections import Counter

from cortex import Workspace


def main() -> None:
    folder, count = sys.argv[1], sys.argv[2] if sys.argv[2:] else "200"
    command = ["git", "-C", folder, "rev-list", "--no-merges", "--min-parents=1", "-n", count]
    commits = subprocess.run([*command, "HEAD"], capture_output=True, text=True, check=True).stdout
    workspace, counts = Workspace.open(folder), Counter[str]()
    for commit in commits.split():
        powers = workspace.diff(f"{commit}~", commit).powers
        counts["gain" if powers.gained else "unread alone" if powers.unread else "passes"] += 1
        for label, entries in (("gain", powers.gained), ("unread", powers.unread)):
            for entry in entries[:3]:
                print(commit[:8], label, entry.sentence.text()[:200], entry.path, flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
