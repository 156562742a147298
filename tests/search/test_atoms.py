import json
import shutil

import pytest
from huggingface_hub import hf_hub_download

from cortex import Refusal
from cortex.search.model_files import DEFAULT_MODEL, DEFAULT_REVISION
from tests.support import document, profile

SKILLS = {
    f"skills/{name}/SKILL.md": document(f"name: {name}\ndescription: {description}", body)
    for name, description, body in [
        ("sql-tuning", "Speeds up slow database queries.", "Run pgbadger first."),
        ("poetry", "Writes sonnets and haiku.", "Count the syllables."),
    ]
}


def test_atoms_are_found_without_settings_and_nothing_is_written(bare_repo):
    result = bare_repo.write(SKILLS).json("search", "postgres is sluggish")
    assert [hit["id"] for hit in result["results"]] == ["sql-tuning"]
    assert (result["mode"], result["notice"]) == ("hybrid", None)
    assert sorted(path.name for path in bare_repo.root.iterdir()) == [".git", "skills"]


def test_the_search_follows_edits_and_reads_bodies(repo):
    assert repo.write(SKILLS).workspace.search("pgbadger")[0].id == "sql-tuning"
    repo.write({"skills/sql-tuning/SKILL.md": None})
    assert repo.workspace.search("pgbadger") == []


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("none", "is none"),
        ("./missing", "is not a folder"),
        (DEFAULT_MODEL, "cannot be downloaded"),
    ],
)
def test_without_the_model_it_uses_keywords_and_says_why(repo, tmp_path, model, cause):
    repo.write(SKILLS | {"cortex.yml": f"format: 1\nsearch:\n  model: {model}\n"})
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    done = repo.run("search", "slow queries", "--format", "json", env=offline)
    result = json.loads(done.stdout)
    assert (result["results"][0]["id"], result["mode"]) == ("sql-tuning", "keywords")
    assert cause in result["notice"]
    assert done.stderr == result["notice"] + "\n"


def test_a_model_can_come_from_a_folder(repo):
    repo.write(SKILLS | {"cortex.yml": "format: 1\nsearch:\n  model: models/mini\n"})
    repo.write({"models/mini/model.onnx": "damaged", "models/mini/tokenizer.json": "{}"})
    assert "cannot be loaded" in repo.workspace.search_method().notice
    for source, name in [("onnx/model_quantized.onnx", "model.onnx"), ("tokenizer.json",) * 2]:
        file = hf_hub_download(DEFAULT_MODEL, source, revision=DEFAULT_REVISION)
        shutil.copyfile(file, repo.root / "models/mini" / name)
    assert repo.workspace.search("postgres is sluggish")[0].id == "sql-tuning"


def test_a_limit_below_one_is_refused(repo):
    with pytest.raises(Refusal, match="limit"):
        repo.workspace.search("anything", limit=0)


def test_a_variante_is_found_by_what_its_parent_now_says(repo):
    repo.write({"cortex.yml": "format: 1\nsearch:\n  model: none\n"})
    repo.write(profile("parent", body="Watch the otters."))
    repo.write(profile("child", "derivedFrom: parent", body=""))
    assert {hit.id for hit in repo.workspace.search("otters")} == {"parent", "child"}
    repo.edit("catalogue/profiles/parent.md", "otters", "herons")
    assert {hit.id for hit in repo.workspace.search("herons")} == {"parent", "child"}
    assert repo.workspace.search("otters") == []
