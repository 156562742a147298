"""What GitHub Actions and GitLab CI say of a pull request, and how each takes a review."""

import base64
import hashlib
import json
import os
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, ClassVar
from urllib.error import HTTPError

from cortex.cli.render.findings import annotation_lines
from cortex.cli.terminal import show_text
from cortex.problems import Finding, Refusal
from cortex.storage.deepening import Base

_PAGE = 100
_SECONDS = 30


class Forge(ABC):
    base: Base
    head: str | None = None
    """The pull request's last commit, where the checkout might not have it."""
    comments: str | None = None
    """The address of its comments. None if there is no pull request, or no right to write."""
    _token: str = ""
    _update: ClassVar[str]

    @abstractmethod
    def publish(self, review: str, findings: Sequence[Finding], prefix: str) -> None:
        """Show these with the job itself, which needs no token."""

    @abstractmethod
    def _author(self) -> str:
        """Who the token writes as."""

    @abstractmethod
    def _author_of(self, comment: Any) -> str: ...

    @abstractmethod
    def _address_of(self, comment: Any) -> str: ...

    def comment(self, mark: str, text: str, is_worth_a_new_one: bool) -> None:
        """Raises OSError. Anyone can write the mark, so the comment's author must fit too."""
        marked = [each for each in self._every_comment() if str(each["body"]).startswith(mark)]
        author = self._author() if marked else ""
        content = {"body": f"{mark}\n\n{text}"}
        if ours := [each for each in marked if self._author_of(each) == author]:
            self._call(self._update, self._address_of(ours[0]), content)
        elif is_worth_a_new_one:
            self._call("POST", str(self.comments), content)

    def _every_comment(self) -> Iterator[Any]:
        for page in count(1):
            found = self._call("GET", f"{self.comments}?per_page={_PAGE}&page={page}")
            yield from found
            if len(found) < _PAGE:
                return

    def _call(self, method: str, address: str, content: object = None) -> Any:
        data = None if content is None else json.dumps(content).encode()
        request = urllib.request.Request(
            address, data, {"Content-Type": "application/json"}, method=method
        )
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        with urllib.request.urlopen(request, timeout=_SECONDS) as response:
            return json.load(response)


class GitHub(Forge):
    _update = "PATCH"

    def __init__(self) -> None:
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        self._token, name = os.getenv("GITHUB_TOKEN", ""), os.environ["GITHUB_REPOSITORY"]
        self._api = os.getenv("GITHUB_API_URL", "https://api.github.com")
        self._issues = f"{self._api}/repos/{name}/issues"
        branch, commit = event.get("repository", {}).get("default_branch"), None
        if request := event.get("pull_request"):
            branch = os.getenv("GITHUB_BASE_REF") or request["base"]["ref"]
            if os.getenv("GITHUB_EVENT_NAME") != "pull_request":
                self.head = request["head"]["sha"]
            is_fork = (request["head"].get("repo") or {}).get("full_name") != name
            if self._token and not is_fork:
                self.comments = f"{self._issues}/{request['number']}/comments"
        elif group := event.get("merge_group"):
            commit = group["base_sha"]
        elif event.get("before", "").strip("0") and event.get("ref") == f"refs/heads/{branch}":
            commit = event["before"]
        login = base64.b64encode(f"x-access-token:{self._token}".encode()).decode()
        header = (
            os.getenv("GITHUB_SERVER_URL", "https://github.com"),
            f"Authorization: Basic {login}",
        )
        self.base = Base(branch, commit, header=header if self._token else None)

    def publish(self, review: str, findings: Sequence[Finding], prefix: str) -> None:
        if summary := os.getenv("GITHUB_STEP_SUMMARY"):
            with open(summary, "a", encoding="utf-8") as file:
                file.write(f"{review}\n")
        if findings:
            show_text("\n".join(annotation_lines(findings, prefix)), is_for_runner=True)

    def _author(self) -> str:
        try:
            return str(self._call("GET", f"{self._api}/user")["login"])
        except HTTPError:
            return "github-actions[bot]"  # A job's own token may not ask.

    def _author_of(self, comment: Any) -> str:
        return str((comment["user"] or {}).get("login"))

    def _address_of(self, comment: Any) -> str:
        return f"{self._issues}/comments/{comment['id']}"


class GitLab(Forge):
    _update = "PUT"

    def __init__(self) -> None:
        self._token, self._api = os.getenv("CORTEX_GITLAB_TOKEN", ""), os.getenv("CI_API_V4_URL")
        self.base = Base(os.getenv("CI_DEFAULT_BRANCH"))
        if number := os.getenv("CI_MERGE_REQUEST_IID"):
            project = os.environ["CI_MERGE_REQUEST_PROJECT_ID"]
            self.base = Base(os.environ["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"])
            if project != os.getenv("CI_PROJECT_ID"):
                self.base = self.base._replace(
                    remote=f"{os.environ['CI_MERGE_REQUEST_PROJECT_URL']}.git"
                )
            elif self._token:
                self.comments = f"{self._api}/projects/{project}/merge_requests/{number}/notes"

    def publish(self, review: str, findings: Sequence[Finding], prefix: str) -> None:
        report = [_code_quality(finding, prefix) for finding in findings]
        for name, text in (
            ("cortex-review.md", review),
            ("cortex-report.json", json.dumps(report)),
        ):
            # The branch could have put a symlink in its place.
            (file := Path(os.environ["CI_PROJECT_DIR"], name)).unlink(missing_ok=True)
            file.write_text(f"{text}\n", encoding="utf-8")

    def _author(self) -> str:
        return str(self._call("GET", f"{self._api}/user")["id"])

    def _author_of(self, comment: Any) -> str:
        return str(comment["author"]["id"])

    def _address_of(self, comment: Any) -> str:
        return f"{self.comments}/{comment['id']}"


def _code_quality(finding: Finding, prefix: str) -> dict[str, object]:
    about = ascii((finding.code, finding.path, finding.message))
    return {
        "check_name": finding.code,
        "description": finding.message,
        "fingerprint": hashlib.sha256(about.encode()).hexdigest(),
        "severity": "major" if finding.is_error else "minor",
        "location": {"path": prefix + finding.path, "lines": {"begin": finding.line}},
    }


def running_forge() -> Forge:
    hint = 'Elsewhere, run "cortex diff BASE...HEAD" and "cortex validate --since BASE".'
    try:
        if os.getenv("GITHUB_EVENT_PATH"):
            return GitHub()
        if os.getenv("GITLAB_CI"):
            return GitLab()
    except (KeyError, TypeError, ValueError, OSError) as fault:
        message = f"the job's variables do not describe a pull request ({fault!r})"
        raise Refusal("no-forge", 422, message, hint) from None
    raise Refusal("no-forge", 422, "this is not a job of GitHub Actions or GitLab CI", hint)
