import anyio

from cortex.search import model_files
from cortex.server.hub import Hub


def test_no_search_makes_a_server_download_again(repo, monkeypatch):
    tried = []

    def unreachable(name):
        tried.append(name)
        raise OSError("no network")

    monkeypatch.setattr(model_files, "_download", unreachable)
    monkeypatch.setattr(model_files, "_failed", {})
    monkeypatch.setattr(model_files, "_RETRY_SECONDS", -1)
    workspace = repo.write({"cortex.yml": "search: {model: example/first}"}).workspace

    async def serve():
        async with Hub(workspace).running():
            notices = [workspace.search_method().notice for _ in range(3)]
            repo.write({"cortex.yml": "search: {model: example/second}"})
            return [*notices, workspace.search_method().notice]

    *failed, renamed = anyio.run(serve)
    assert tried == ["example/first"]
    assert all("no network" in notice for notice in failed)
    assert "restart the server" in renamed
    workspace.search_method()
    assert tried == ["example/first", "example/second"]
