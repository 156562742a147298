import os
import subprocess
import sys

import pytest

from tests.support import PROJECT

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="there is only one core"
)


def printed(work):
    """In a process of its own, since pytest's has threads and so never forks.

    The parent does nothing until a helper has taken a part.
    """
    program = f"""import os, select
from cortex.storage.parallel import parallel_map
parent, (started, start) = os.getpid(), os.pipe()
def work(jobs):
    select.select([started], [], []) if os.getpid() == parent else os.write(start, b".")
    return [({work}, os.getpid()) for n in jobs]
found = parallel_map(work, range(1000), 10)
assert [value for value, _ in found] == list(range(1000))
print(sum(pid == parent for _, pid in found))"""
    done = subprocess.run([sys.executable, "-c", program], cwd=PROJECT, capture_output=True)
    return done.stdout.decode().strip() or done.stderr.decode().splitlines()[-1]


def test_work_is_shared_and_comes_back_in_order():
    assert int(printed("n")) < 1000


def test_a_slow_process_is_left_less_to_do():
    until_the_helper_ends = "os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)"
    assert int(printed(f"n if os.getpid() != parent else {until_the_helper_ends} and n")) <= 250


def test_what_a_helper_fails_at_is_done_again():
    assert printed("n if os.getpid() == parent else os.kill(os.getpid(), 9)") == "1000"
    assert printed("n + 0 // (n - 1)").startswith("ZeroDivisionError")


def test_very_many_jobs_are_done_in_rounds_by_new_forks():
    program = """import os
from cortex.storage import parallel
parallel._cores, parallel._MOST_IN_A_ROUND, forks = lambda: 2, 300, []
os.register_at_fork(before=lambda: forks.append(1))
assert parallel.parallel_map(list, range(1001), 10) == list(range(1001))
print(len(forks))"""
    assert int(subprocess.check_output([sys.executable, "-c", program], cwd=PROJECT)) == 4


@pytest.mark.parametrize(("times_its_size", "processes"), [(1.1, 1), (1.6, 3), (9, 8)])
def test_there_are_only_as_many_forks_as_fit_in_memory(times_its_size, processes):
    program = f"""import os
from cortex.storage import parallel
held, forks = b"." * 2**26, []
size = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
parallel._cores, parallel._MEMORY = lambda: 8, int({times_its_size} * size)
os.register_at_fork(before=lambda: forks.append(1))
assert parallel.parallel_map(list, range(1000), 10) == list(range(1000))
print(1 + len(forks))"""
    assert int(subprocess.check_output([sys.executable, "-c", program], cwd=PROJECT)) == processes
