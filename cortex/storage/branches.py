"""Which branch a catalogue is released from, and which commits other clones may have."""

from functools import cached_property

from cortex.storage.repository import Repository

_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"


class Branches:
    def __init__(self, repository: Repository) -> None:
        self._git = repository
        shape = "--format=%(refname) %(objectname) %(symref)"
        listing = repository.exists and repository.ask("for-each-ref", shape, _LOCAL, _REMOTE)
        rows = [line.split(" ") for line in (listing or "").splitlines()]
        self._tips = {name: commit for name, commit, target in rows if not target}
        self._heads = {name: target for name, _, target in rows if target}
        self._remote = [name for name in self._tips if name.startswith(_REMOTE)]

    @cached_property
    def default(self) -> str | None:
        """As the remote names it. None if git has not been told, as after a checkout in CI."""
        for head in (f"{_REMOTE}origin/HEAD", *self._heads):
            is_only_remote = len({name.split("/")[2] for name in self._remote}) == 1
            if head in self._heads and (head.startswith(f"{_REMOTE}origin/") or is_only_remote):
                return _short(self._heads[head])
        if self._remote or not self._tips:
            return None
        # With no remote there is nobody to ask, and nothing has been published.
        usual = (self._git.ask("config", "init.defaultBranch"), "main", "master", "trunk")
        return next((name for name in usual if f"{_LOCAL}{name}" in self._tips), None)

    @cached_property
    def published(self) -> list[str]:
        """The tips of the default branch, here and at remotes; if it is unknown, of every one."""
        names = {self.default} if self.default else set(map(_short, self._remote))
        return sorted({commit for name, commit in self._tips.items() if _short(name) in names})

    def bases(self) -> list[str]:
        """The last commits of HEAD's history that are published. None before the first commit."""
        if (head := self._git.find_commit("HEAD")) is None:
            return []
        if not self.published or head in self.published:
            return [head]
        asked = "\n".join([head, *(f"^{tip}" for tip in self.published)]).encode()
        own = self._git.run("rev-list", "--boundary", "--stdin", stdin=asked).decode().split()
        return [commit[1:] for commit in own if commit[0] == "-"] or [head]

    def for_links(self) -> str:
        """The default branch; if it is unknown, the one that is checked out."""
        current = self._git.exists and self._git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        only = _short(self._remote[0]) if len(self._remote) == 1 else None
        return self.default or only or current or "HEAD"


def _short(ref: str) -> str:
    return ref.removeprefix(_LOCAL) if ref.startswith(_LOCAL) else ref.split("/", 3)[-1]
