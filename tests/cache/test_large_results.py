"""What spares memory in a large catalogue changes no answer. Here it starts at the first atom."""

import copy
import gc
import json
import os
import pickle
import tempfile
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex.cli import json_parts, terminal
from cortex.documents.document import Document
from cortex.jsonable import jsonable
from cortex.releases.release import Release
from cortex.storage.plan import Write
from cortex.storage.spool import Spool
from cortex.versions.classifier import FieldChange
from tests.support import agent, bloc, profile, skill

SKILLS = 20


@pytest.fixture
def be_frugal(monkeypatch):
    def start():
        monkeypatch.setattr("cortex.cache.lazy._TEXTS_HELD", 1)
        monkeypatch.setattr("cortex.storage.spool._HELD_BYTES", 0)

    return start


def catalogue(word):
    header = "version: 1.0.0\nmetadata: {since: 2026-01-31, weight: 1.10, tags: [a, ~]}"
    files = {
        "agents/reviewer.md": agent(more="tools: Read", body=f"Ibex: {word} the change."),
        **bloc("care", body=f"Ibex: {word} twice."),
        **profile("lead", "equipeDe: [care]"),
    }
    for n in range(SKILLS):
        files[f"skills/s{n}/SKILL.md"] = skill(f"s{n}", header, f"Ibex {n}: {word} it. 🐐")
        files[f"skills/s{n}/run.sh"] = f"#!/bin/sh\ncurl https://example.com/{word}\n"
        files[f"skills/s{n}/empty.txt"] = ""
    return files


def story(repo):
    workspace, said = repo.workspace, []
    for word in ("read", "never skim"):
        repo.write(catalogue(word))
        asks = (workspace.status, workspace.diff, workspace.powers, workspace.bump)
        said += [jsonable(ask()) for ask in asks]
        repo.commit()
    said += [jsonable(workspace.diff("HEAD~1...HEAD")), jsonable(workspace.log())]
    said.append(jsonable(workspace.export_marketplace("out", allow_loss=True)))
    return said, repo.files()


def test_every_answer_and_file_is_the_same(repo, be_frugal):
    start = repo.commit().git("rev-parse", "HEAD").strip()
    usual = story(repo)
    repo.git("reset", "--hard", start)
    repo.git("clean", "-dfx")
    be_frugal()
    assert story(repo) == usual


@pytest.mark.parametrize("ask", ["status", "diff", "bump", "log"])
def test_few_texts_stay_in_memory(repo, be_frugal, ask):
    repo.write(catalogue("read")).release()
    repo.write(catalogue("never skim"))
    be_frugal()
    result = getattr(repo.workspace, ask)()
    gc.collect()
    alive = gc.get_objects()
    texts = [each.body for each in alive if type(each) is Document]
    texts += [each.source for each in alive if type(each) is Release]
    texts += [each.new for each in alive if type(each) is FieldChange]
    texts += [gc.get_referents(each) for each in alive if type(each) is Write]
    assert result and sum("Ibex" in str(text) for text in texts) < SKILLS / 2


def test_a_result_outlasts_its_files_and_is_plain_data(repo, be_frugal):
    workspace = repo.write(catalogue("read")).workspace
    usual = workspace.bump(dry_run=True)
    be_frugal()
    frugal = workspace.bump(dry_run=True)
    repo.write(catalogue("never skim"))
    assert (frugal, repr(frugal)) == (usual, repr(usual))
    fields, step = frugal.changes[0].fields, frugal.plan[0]
    assert isinstance(fields, tuple) and pickle.loads(pickle.dumps(fields)) == fields
    assert (asdict(step), hash(step)) == (asdict(usual.plan[0]), hash(usual.plan[0]))
    assert (copy.deepcopy(step), replace(step, data=b"new").data) == (usual.plan[0], b"new")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
def test_a_full_temporary_folder_changes_no_answer(repo, be_frugal, monkeypatch):
    usual = repo.write(catalogue("read")).workspace.bump(dry_run=True)
    be_frugal()
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: open("/dev/full", "r+b"))  # noqa: SIM115
    assert repo.workspace.bump(dry_run=True) == usual


def test_json_of_a_usual_size_goes_in_one_write(monkeypatch):
    writes = []
    monkeypatch.setattr("click.echo", lambda data, **_: writes.append(data))
    terminal.print_json(data := {"atoms": list(range(2000)), "problems": []})
    assert list(map(json.loads, writes)) == [data]
    monkeypatch.setattr(terminal, "_BYTES_AT_ONCE", 100)
    terminal.print_json(data)
    assert len(writes) > 3 and b"".join(writes[1:]) == writes[0]


def test_a_spool_gives_back_each_content_between_writes(be_frugal):
    be_frugal()
    spool, kept = Spool(), {}
    for data in (b"", b"one", os.urandom(70_000), b"\0"):
        kept[data] = spool.keep(data)
        assert [bytes(each) for each in kept.values()] == list(kept)


_WORDS = st.text('ab"\n ]é', max_size=4)
_DATA = st.recursive(
    st.none() | st.integers() | _WORDS,
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(_WORDS, inner, max_size=3),
)


@given(_DATA, st.integers(1, 3))
def test_json_in_parts_is_the_json_of_the_whole(data, at_once):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_parts, "_ITEMS_AT_ONCE", at_once)
        text = "".join(json_parts.json_parts(data))
    assert text == json.dumps(data, indent=2, ensure_ascii=False)
