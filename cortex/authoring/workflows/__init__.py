"""Fills in the GitHub workflows that check, release and publish a catalogue."""

import json
import re
import textwrap
from dataclasses import dataclass
from importlib import metadata, resources
from pathlib import Path

from cortex.model.terms import short_digest, slug
from cortex.problems import Refusal
from cortex.sources.remotes import Address
from cortex.storage.plan import Write
from cortex.storage.repository import Branches, Repository

_NAMES = ("check", "bump", "site")
_DISTRIBUTION = "cortex-catalogue"
_VARIABLE = "${{ vars.CORTEX_GIT_URL }}"
_GIT_URL = re.compile(r"(?:https?|ssh|git|file)://[\w.~%+:@/-]+(?:#subdirectory=[\w./-]+)?", re.A)


@dataclass(frozen=True, slots=True)
class Workflows:
    top: Path
    """The top of the checkout, which is the only place where GitHub looks for them."""
    writes: tuple[Write, ...]
    """With paths from `top`."""
    cortex_url: str | None


def github_workflows(repository: Repository, cortex_url: str | None) -> Workflows:
    url = _installed_from() if cortex_url is None else _required_url(cortex_url)
    folder = repository.prefix.rstrip("/")
    # Several workspaces may share a repository, and each needs workflows of its own.
    name = slug(folder) if slug(folder) == folder else slug(f"{folder} {short_digest(folder)}")
    values = {
        "URL": _literal(url) if url else _VARIABLE,
        "FOLDER": _literal(folder or "."),
        "BRANCH": _literal(_release_branch(repository)),
        "SUFFIX": name and f" in {name}",
        "INSTALL": textwrap.indent(_template("install"), " " * 6).strip(),
    }
    writes = tuple(
        Write(
            f".github/workflows/cortex-{each}{name and f'-{name}'}.yml",
            re.sub(r"%([A-Z]+)%", lambda found: values[found[1]], _template(each)).encode(),
        )
        for each in _NAMES
    )
    top = repository.folder.parents[folder.count("/")] if folder else repository.folder
    return Workflows(top, writes, url)


def _release_branch(repository: Repository) -> str:
    """A wrong branch would release from the wrong place, or never, so the remote is asked."""
    branches = Branches(repository)
    if branches.default or not branches.published:
        return branches.for_links() if repository.exists else "main"
    answer = repository.ask("ls-remote", "--symref", "origin", "HEAD") or ""
    if named := re.match(r"ref: refs/heads/(\S+)", answer):
        return named[1]
    message = "git does not know which branch is the remote's default"
    raise Refusal("unknown-ref", 404, message, "Name it: git remote set-head origin BRANCH")


def _template(name: str) -> str:
    return resources.files(__name__).joinpath(f"{name}.yml").read_text(encoding="utf-8")


def _literal(text: str) -> str:
    if "${{" in text or not text.isprintable():
        message = f"a workflow cannot name {text!r} as plain text"
        raise Refusal("invalid-value", 422, message, "Rename it.")
    return json.dumps(text, ensure_ascii=False)


def _required_url(text: str) -> str:
    if url := _pip_url(text):
        return url
    hint = "Write it as in https://example.com/team/cortex.git@v1.0.0, with a tag or a commit."
    raise Refusal("invalid-value", 422, "Cortex's address is not a git URL", hint)


def _pip_url(text: str) -> str | None:
    """A git URL as pip takes it, without credentials."""
    location, mark, fragment = text.strip().removeprefix("git+").partition("#")
    location = re.sub(r"^([\w.-]+@[\w.-]+):(?!/)", r"ssh://\1/", location)
    url = Address(location).url + mark + fragment
    return f"git+{url}" if _GIT_URL.fullmatch(url) else None


def _installed_from() -> str | None:
    """The commit that this Cortex was installed from, if a runner could reach it."""
    try:
        origin = json.loads(metadata.distribution(_DISTRIBUTION).read_text("direct_url.json") or "")
        if origin["vcs_info"]["vcs"] != "git" or origin["url"].startswith("file:"):
            return None
        folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        return _pip_url(f"{Address(origin['url']).url}@{origin['vcs_info']['commit_id']}{folder}")
    except (metadata.PackageNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None
