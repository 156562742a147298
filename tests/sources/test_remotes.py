import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cortex import Refusal
from cortex.pins.instance import Provenance
from cortex.sources.remotes import Address, open_remote
from tests.support import Repo, agent


@pytest.fixture
def other(tmp_path):
    other = Repo.create(tmp_path / "other").write({"a.md": "one"}).commit()
    other.git("tag", "v1")
    return other.write({"a.md": "two"}).commit().write({"a.md": "uncommitted"})


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the test's folder, which git reads with its plain HTTP protocol."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as served:
        threading.Thread(target=served.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{served.server_port}"
        served.shutdown()


def read(source, base):
    with open_remote(source, base) as remote:
        return remote.tree.read("a.md").decode()


def test_a_path_and_a_url_give_the_committed_files_of_any_ref(other, tmp_path):
    first = other.git("rev-parse", "v1")
    for source in ("other", "other/.git", other.root.as_uri()):
        texts = [read(source + ref, tmp_path) for ref in ("", "#v1", f"#{first}")]
        assert texts == ["two", "one", "one"]


def test_a_ref_that_no_clone_brings_is_fetched(other, tmp_path):
    other.git("update-ref", "refs/pull/1/head", "v1")
    assert read(f"{other.root.as_uri()}#refs/pull/1/head", tmp_path) == "one"


def test_a_folder_outside_git_is_read_from_the_disk(tmp_path):
    (tmp_path / "a.md").write_text("plain")
    with open_remote(".", tmp_path) as remote:
        assert (remote.commit, remote.tree.read("a.md")) == (None, b"plain")


def test_a_folder_can_be_named_after_the_ref(other, tmp_path):
    other.write({"ai/a.md": "deeper"}).commit()
    assert read(f"{other.root.as_uri()}#main:ai", tmp_path) == "deeper"


def test_a_hooks_variables_do_not_turn_git_to_the_users_repository(repo, other, monkeypatch):
    repo.commit()
    before = sorted(repo.root.rglob("*"))
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(repo.root))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(repo.root / ".git/objects"))
    assert [read(source, repo.root) for source in ("../other", other.root.as_uri())] == ["two"] * 2
    assert sorted(repo.root.rglob("*")) == before


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("ext::true", "invalid-source"),
        ("--upload-pack=true", "invalid-source"),
        ("helper://x", "invalid-source"),
        ("other#--all", "invalid-source"),
        ("a\0b", "invalid-source"),
        ("", "invalid-source"),
        ("nowhere", "unreachable-source"),
        ("other/a.md", "unreachable-source"),
        ("other#v9", "unknown-ref"),
        ("other/.git#v9", "unknown-ref"),
    ],
)
def test_a_bad_source_is_refused(other, tmp_path, source, code):
    with pytest.raises(Refusal) as raised:
        read(source, tmp_path)
    assert raised.value.code == code


def test_credentials_reach_no_record_and_no_message(repo, other, server):
    other.write({"cortex.yml": "format: 1\n", "agents/reviewer.md": agent()}).release()
    other.git("update-server-info")
    url = f"http://me:opensesame@{server}"
    repo.workspace.install("reviewer", target="claude", source=f"{url}/other/.git")
    assert not any(b"opensesame" in data for data in repo.files().values())
    assert repo.workspace.drift().instances[0].source == f"http://{server}/other/.git"
    with pytest.raises(Refusal) as raised:
        repo.workspace.install("reviewer", target="claude", source=f"{url}/none")
    assert "opensesame" not in str(raised.value.to_json())


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("https://token@example.com/a.git", "https://example.com/a.git"),
        ("https://me:p@ss@example.com/a.git?token=x", "https://example.com/a.git"),
        ("ssh://git:pass@example.com/a.git", "ssh://git@example.com/a.git"),
        ("git@example.com:a.git", "git@example.com:a.git"),
    ],
)
def test_a_url_loses_its_credentials_and_names_the_same_source(typed, kept):
    assert Address(typed).url == kept
    assert Provenance(kept).key == Provenance("https://example.com/a").key
