"""Gets a CI job's checkout, which is usually shallow, as far as its base."""

from typing import NamedTuple

from cortex.storage.repository import Repository

_DEPTHS = (20, 200, 2000)


class Base(NamedTuple):
    branch: str | None
    commit: str | None = None
    """Wins over the branch, where the forge names one."""
    remote: str = "origin"
    header: tuple[str, str] | None = None
    """An address, and the HTTP header that lets git in there."""


def fetch_base(repository: Repository, base: Base) -> str:
    """The base's commit, with enough history to find where HEAD left it."""
    head = repository.commit("HEAD")
    name = base.commit or f"refs/remotes/origin/{base.branch}"
    wanted = base.commit or f"+refs/heads/{base.branch}:{name}"
    if repository.is_shallow():
        fetches = [(f"--depth={depth}", wanted, head) for depth in _DEPTHS] + [
            ("--unshallow", wanted)
        ]
    else:
        fetches = [("--quiet", wanted)]
    for number, (option, *refs) in enumerate(fetches):
        # A branch of the same name in a fork is not the base.
        is_known = number or base.remote == "origin"
        if (
            is_known
            and (tip := repository.find_commit(name))
            and repository.ask("merge-base", tip, head)
        ):
            return tip
        for git in _ways(repository, base):
            status, _, _ = git.attempt("fetch", "--no-tags", option, "--", base.remote, *refs)
            if not status:
                break
    repository.merge_base(name, head)  # This refuses, with the cause.
    return repository.commit(name)


def _ways(repository: Repository, base: Base) -> list[Repository]:
    """With the checkout's own credentials, and then with the job's token."""
    quiet = {"GIT_TERMINAL_PROMPT": "0"}
    environments = [quiet]
    if base.header:
        address, header = base.header
        setting = {"GIT_CONFIG_KEY_0": f"http.{address}/.extraheader", "GIT_CONFIG_VALUE_0": header}
        environments.append(quiet | setting | {"GIT_CONFIG_COUNT": "1"})
    return [Repository(repository.folder, environment) for environment in environments]
