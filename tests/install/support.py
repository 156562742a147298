"""What the tests of installs share."""

import contextlib
import json

import pytest

from cortex import Refusal
from cortex.documents.document import parse_document
from cortex.documents.records import read_record, write_record
from tests.support import document

PARAGRAPHS = "First, look.\n\nSecond, think.\n\nThird, plan.\n\nFourth, write.\n\nFifth, check."


@contextlib.contextmanager
def refused(code, *unchanged):
    """Expects a refusal that leaves these repositories as they were."""
    before = [repo.files() for repo in unchanged]
    with pytest.raises(Refusal) as raised:
        yield raised
    assert raised.value.code == code, raised.value.message
    assert [repo.files() for repo in unchanged] == before


def states(repo, **options):
    return {each.id: each.state for each in repo.workspace.drift(**options).instances}


def header(repo, path):
    return dict(parse_document(repo.read(path)).fields)


def record_path(repo):
    (path,) = (path for path in repo.files() if "/instances/" in path)
    return path


def record(repo):
    return json.loads(repo.read(record_path(repo)))


def forge(repo, path, change):
    """Alters a record and gives it a good checksum, as anyone with a text editor could."""
    content = read_record((repo.root / path).read_bytes())
    change(content)
    repo.write({path: write_record(content)})


def rule(id, text, more=""):
    fields = f"id: {id}\ntype: governance\nlabel: {id}\naxis: SAFETY_BASELINE\n{more}"
    return {f"catalogue/governance/{id}.md": document(fields, text)}


def pack(id, *members):
    fields = f"id: {id}\ntype: atom\nlabel: {id}\ncomposes: [{', '.join(members)}]"
    return {f"catalogue/atoms/{id}.md": document(fields, "")}


def hooks(event, command):
    handler = {"type": "command", "command": command}
    return json.dumps({"hooks": {event: [{"matcher": "Bash", "hooks": [handler]}]}})
