"""Where a catalogue lives, for its edit links and install commands."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from cortex.storage.branches import Branches
from cortex.versions.state import State

_URL = re.compile(r"(https?|ssh|git)://(?:[^/]*@)?([\w.-]+)(:[0-9]+)?/([^?#\s]+)(?:[?#].*)?")
_SCP = re.compile(r"[\w.-]+@([\w.-]+):/?([^?#\s]+)")
_EDIT_ROUTES = {"gitlab": "-/edit", "bitbucket": "src", "codeberg": "_edit", "gitea": "_edit"}


@dataclass(frozen=True, slots=True)
class Origin:
    url: str = ""
    """The repository's web address, which never holds credentials."""
    edit_pattern: str = ""
    folder: str = ""
    """Where the workspace is in the repository, with its final slash."""

    @property
    def source(self) -> str:
        """As `cortex install --from` takes it."""
        return f"{self.url}#:{self.folder.rstrip('/')}" if self.folder else self.url

    def edit_link(self, path: str) -> str:
        return self.edit_pattern.replace("{path}", quote(path, errors="replace"))


def find_origin(state: State, otherwise: str | None = None) -> Origin:
    """From cortex.yml, or else the given address, or else the remote called `origin`."""
    settings = state.settings.section("site")
    git = state.repository if state.repository and state.repository.exists else None
    remote = settings.get("repository") or otherwise
    url = web_address(remote or (git and git.ask("config", "remote.origin.url")) or "")
    folder = git.prefix if git else ""
    if "editUrl" in settings or not url:
        return Origin(url, settings.get("editUrl", ""), folder)
    host = url.split("/")[2]
    route = next((route for name, route in _EDIT_ROUTES.items() if name in host), "edit")
    branch = settings.get("branch") or (Branches(git).for_links() if git else "HEAD")
    return Origin(url, f"{url}/{route}/{quote(branch)}/{quote(folder)}{{path}}", folder)


def web_address(remote: str) -> str:
    """Empty for a remote that is a local path, which means nothing to a reader."""
    if found := _URL.fullmatch(remote.strip()):
        scheme, host, port, path = found.groups()
        start = f"{scheme}://{host}{port or ''}" if scheme[0] == "h" else f"https://{host}"
    elif found := _SCP.fullmatch(remote.strip()):
        start, path = f"https://{found[1]}", found[2]
    else:
        return ""
    return f"{start}/{path.rstrip('/').removesuffix('.git')}"
