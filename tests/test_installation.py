"""Cortex as a user gets it: a wheel, in an environment that cannot see this checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import PROJECT, agent

EXTRA = ("fastapi", "huggingface_hub", "mcp", "numpy", "onnxruntime", "tokenizers", "uvicorn")


@pytest.fixture(scope="module")
def cortex(tmp_path_factory):
    """The dependencies are lent by links, so that nothing is downloaded. The extra's are not."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=PROJECT, check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    places = sysconfig.get_paths(vars={"base": folder / "env", "platbase": folder / "env"})
    python = Path(places["scripts"]) / "python"
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
    ]
    subprocess.run([*install, *folder.glob("*.whl")], check=True, capture_output=True)
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        is_ours = "cortex" in package.name or package.name == "__pycache__"
        if not is_ours and not package.name.startswith(EXTRA):
            (Path(places["purelib"]) / package.name).symlink_to(package)

    def run(repo, *arguments, status=0):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [python.with_name("cortex"), *arguments]
        done = subprocess.run(
            command, cwd=repo.root, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_the_wheel_does_the_main_job(cortex, bare_repo):
    repo = bare_repo.write({"agents/a.md": agent(more="tools: Read")})
    cortex(repo, "init", "--starter", "--ci", "github")
    assert "no problems" in cortex(repo, "validate")
    cortex(repo, "bump")
    repo.commit().edit("agents/a.md", "Read\n", "Read, Bash\n")
    assert "privilege-gained" in cortex(repo, "diff")
    assert "2.0.0" in cortex(repo, "bump")
    assert "index.html" in cortex(repo, "site", "build")
    assert "tool is added" in cortex(repo, "explain", "privilege-gained")


def test_without_the_extra_a_command_gives_the_install_line(cortex, repo):
    repo.write({"agents/a.md": agent()})
    for command in ("mcp", "serve"):
        assert "[agents]" in cortex(repo, command, status=1)
    found = cortex(repo, "search", "review code")
    assert ("reviewer" in found, "[agents]" in found) == (True, True)
