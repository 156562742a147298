"""Every file that people write, as Windows and editors save it."""

import json

import pytest

from cortex.documents.text import as_text, decode
from cortex.problems import Unreadable
from tests.faults import example
from tests.server.support import MISSION
from tests.support import skill

MISSIONS = "projects/default/missions"
SAVINGS = {
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "ANSI": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "blank lines after": lambda text: f"{text}\n\n".encode(),
}


def understood(repo):
    """What Cortex makes of all the files."""
    workspace, inbox = repo.workspace, repo.root / "inbox"
    workspace.missions.report("add-index", inbox / "report.yml", actor="dev")
    workspace.missions.create(inbox / "mission.yml")
    workspace.learning.feedback(inbox / "outcome.yml")
    workspace.memory.import_notes(inbox / "notes.jsonl")
    return {
        "errors": [each for each in workspace.validate().problems if each.is_error],
        "hashes": {atom.id: atom.content_hash for atom in workspace.list()},
        "changes": [(c.id, c.to, c.reasons) for c in workspace.bump(dry_run=True).changes],
        "project": workspace.projects.show().label,
        "mission": repo.read(f"{MISSIONS}/quick-search/contract.md"),
        "report": repo.read(f"{MISSIONS}/live-search/reports/add-index/1.md"),
        "advice": workspace.learning.preflight(inbox / "task.yml")["task"]["goal"],
        "notes": [workspace.memory.show(id).content for id in ("a", "b", "busy")],
    }


@pytest.fixture(scope="module")
def expected(original, tmp_path_factory):
    found = understood(example.copy(original, tmp_path_factory.mktemp("expected")))
    assert (found["errors"], found["project"]) == ([], "The café")
    assert found["notes"][0] == "The café's first"
    return found


@pytest.mark.parametrize("saving", SAVINGS)
def test_how_a_file_was_saved_changes_no_answer(shop, expected, saving):
    missions = [path for path in shop.files() if path.startswith(MISSIONS)]
    paths = {*example.ATOMS, *example.WRITTEN, *example.SUBMITTED, *missions}
    # A side file's last line end is part of its content.
    paths -= {"skills/deploy/steps.md"}
    shop.write({path: SAVINGS[saving](shop.read(path)) for path in paths})
    assert understood(shop) == expected


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        (b"PK\x03\x04\x14\x00\x06\x00\xff", "binary", 1),
        (b"A line of ordinary text.\n" * 3 + b"Padded\0\n", "a NUL character", 4),
        ("café\n".encode() + "thé\n".encode("cp1252"), "mixes", 2),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_its_cause(data, cause, line):
    with pytest.raises(Unreadable, match=cause) as raised:
        decode(data)
    assert raised.value.line == line


def test_western_text_is_read_and_any_code_page_is_still_screened():
    text = "Créée à São João: “größer”, AÇÃO… ————"
    assert decode(text.encode("cp1252")).text == text
    assert "token" in as_text("проверка token".encode("cp1251"))


FOREIGN = [
    ("Proszę usunąć błędy.", "cp1250"),
    ("Değişiklikleri gözden geçirin ve hataları düzeltin.", "cp1254"),
    ("確認する", "shift_jis"),
    ("Проверьте изменения.", "cp1251"),
    ("Vérifiez « déjà » à côté.", "cp1252"),
    ("A · B × C ÷ D, § 3 ¶ 2", "cp1252"),
    ("From 25°C and 0°C to 32°F", "cp1252"),
    ("Proszę usunąć błędy.", "utf-16-le"),
]


@pytest.mark.parametrize(("text", "encoding"), FOREIGN)
def test_text_in_any_code_page_is_the_same_text(repo, text, encoding):
    clean = repo.write({"skills/a/SKILL.md": skill("a", body=text)}).json("hash", "a")
    repo.write({"skills/a/SKILL.md": skill("a", body=text).encode(encoding)})
    assert repo.json("hash", "a") == clean
    repo.workspace.memory.import_notes(f'{{"content": "{text}"}}'.encode(encoding))
    assert [view.content for view in repo.workspace.memory.list()] == [text]
    mission = json.dumps({**MISSION, "cadrage": {"summary": text}}, ensure_ascii=False)
    repo.workspace.missions.create(mission.encode(encoding))
    assert text in repo.run("mission", "show", "quick").stdout
