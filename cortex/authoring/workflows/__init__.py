"""Fills in the CI jobs that check, release and publish a catalogue, and update its pins."""

import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import metadata, resources
from pathlib import Path

from cortex.model.terms import short_digest, slug
from cortex.problems import Refusal
from cortex.sources.remotes import Address
from cortex.storage.plan import Write
from cortex.storage.repository import Branches, Repository

_NAMES = ("check", "bump", "site", "update")
_DISTRIBUTION = "cortex-catalogue"
_NO_URL = (
    "This Cortex was not installed from a git URL, so the jobs cannot install it yet. Set the "
    "repository's variable CORTEX_GIT_URL, or write them again with --cortex-url."
)
_ON_GITHUB = re.compile(
    r"git\+\w+://(?:git@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?@([\w./-]+)(?:#subdirectory=(.+))?"
)
_GIT_URL = re.compile(r"(?:https?|ssh|git|file)://[\w.~%+:@/-]+(?:#subdirectory=[\w./-]+)?", re.A)


@dataclass(frozen=True, slots=True)
class Workflows:
    top: Path
    """The top of the checkout, which is the only place where a forge looks for them."""
    writes: tuple[Write, ...]
    """With paths from `top`."""
    cortex_url: str | None
    notices: tuple[str, ...] = ()


def workspace_name(prefix: str) -> str:
    """Tells a workspace from the others of its repository. The one at the top has none."""
    folder = prefix.rstrip("/")
    return slug(folder) if slug(folder) == folder else slug(f"{folder} {short_digest(folder)}")


def workflows_for(forge: str, repository: Repository, cortex_url: str | None) -> Workflows:
    if forge not in FORGES:
        hint = f"Use one of: {', '.join(FORGES)}. The manual has the commands for other CI systems."
        raise Refusal("invalid-value", 422, f'Cortex has no workflows for "{forge}"', hint)
    url = _installed_from() if cortex_url is None else _required_url(cortex_url)
    folder = repository.prefix.rstrip("/")
    top = repository.folder.parents[folder.count("/")] if folder else repository.folder
    workflows = FORGES[forge](repository, Workflows(top, (), url))
    return workflows if url else replace(workflows, notices=(*workflows.notices, _NO_URL))


def _github(repository: Repository, empty: Workflows) -> Workflows:
    url, name = empty.cortex_url, workspace_name(repository.prefix)
    place = _ON_GITHUB.fullmatch(url or "")
    # A workflow names an action by a place on GitHub, and fetches any other for itself.
    action = (
        f"- uses: {place[1]}{f'/{place[3]}' if place[3] else ''}@{place[2]}"
        if place
        else _template("action")
    )
    values = {
        "URL": _literal(url) if url else "${{ vars.CORTEX_GIT_URL }}",
        "FOLDER": _literal(repository.prefix.rstrip("/") or "."),
        "BRANCH": _literal(_release_branch(repository)),
        "SUFFIX": name and f" in {name}",
        "TOPIC": f"cortex/update{name and f'-{name}'}",
        "INSTALL": textwrap.indent(_template("install"), " " * 6).strip(),
        "ACTION": textwrap.indent(action, " " * 6).strip(),
    }
    paths = {each: f".github/workflows/cortex-{each}{name and f'-{name}'}.yml" for each in _NAMES}
    return replace(empty, writes=tuple(_filled(path, each, values) for each, path in paths.items()))


def _gitlab(repository: Repository, empty: Workflows) -> Workflows:
    url, name = empty.cortex_url, workspace_name(repository.prefix)
    values = {
        "URL": _literal(url) if url else "$CORTEX_GIT_URL",
        "FOLDER": _literal(repository.prefix.rstrip("/").replace("$", "$$") or "."),
        "SUFFIX": name and f"-{name}",
    }
    write = _filled(".gitlab-ci.yml", "gitlab", values)
    file = empty.top / write.path
    if not file.is_file() or f"cortex-check{values['SUFFIX']}:".encode() in file.read_bytes():
        return replace(empty, writes=(write,))
    path = f".gitlab/cortex-ci{values['SUFFIX']}.yml"
    advice = f'To turn the jobs on, list "local: {path}" under "include" in .gitlab-ci.yml.'
    return replace(empty, writes=(replace(write, path=path),), notices=(advice,))


FORGES = {"github": _github, "gitlab": _gitlab}


def _filled(path: str, template: str, values: Mapping[str, str]) -> Write:
    return Write(
        path, re.sub(r"%([A-Z]+)%", lambda found: values[found[1]], _template(template)).encode()
    )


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
