import os
import subprocess
import sys

import pytest

from tests.support import PROJECT

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="there is only one core"
)


def printed(work):
    """In a process of its own, since pytest's has threads and so never forks."""
    program = f"""import os
from cortex.storage.parallel import parallel_map
parent = os.getpid()
found = parallel_map(lambda jobs: [({work}, os.getpid()) for n in jobs], range(100))
print([value for value, _ in found] == list(range(100)), len({{pid for _, pid in found}}))"""
    done = subprocess.run([sys.executable, "-c", program], cwd=PROJECT, capture_output=True)
    return done.stdout.decode().strip() or done.stderr.decode().splitlines()[-1]


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("n", "True 2"),
        ("n if os.getpid() == parent else os.kill(os.getpid(), 9)", "True 1"),
        ("n + 0 // (n - 1)", "ZeroDivisionError"),
    ],
)
def test_work_is_shared_in_order_and_a_failed_share_is_done_again(work, expected):
    assert printed(work).startswith(expected)
