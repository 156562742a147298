import json

import pytest

from cortex.documents.records import read_long_record, read_record, write_long_record, write_record
from cortex.problems import Refusal, Unreadable

ENTRIES = {
    "": {"text": ""},
    "a b": {"text": 'One\r\n  },\n"two" \\ é \u2028 😀', "mode": "100644"},
    "caf\udce9": {"body": "Latin-1 in a name"},
}


def written(tmp_path, content, entries):
    path = tmp_path / "record.json"
    path.write_bytes(b"".join(write_long_record(content, "files", sorted(entries.items()))))
    return path


@pytest.mark.parametrize("entries", [{}, {"one": 1}, ENTRIES])
@pytest.mark.parametrize("content", [{}, {"a": [{"files": {"b": 1}}], "z": {"y": "é"}}])
def test_it_is_the_record_that_would_be_written_whole(tmp_path, content, entries):
    path = written(tmp_path, content, entries)
    assert json.loads(path.read_bytes()) == json.loads(write_record(content | {"files": entries}))
    record = read_long_record(path, "files")
    assert not isinstance(record["files"], dict)
    assert record | {"files": dict(record["files"])} == read_record(path.read_bytes())


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data.rstrip(),
        lambda data: data.decode().encode("utf-16"),
        lambda data: json.dumps(json.loads(data)).encode(),
        lambda data: json.dumps(json.loads(data), indent=2).encode(),
        lambda data: json.dumps(json.loads(data), indent=2, sort_keys=True).encode(),
    ],
)
def test_another_layout_reads_the_same(tmp_path, saved):
    path = written(tmp_path, {"name": "x"}, ENTRIES)
    path.write_bytes(saved(path.read_bytes()))
    record = read_long_record(path, "files")
    assert (record["name"], dict(record["files"])) == ("x", ENTRIES)


def test_an_edit_or_a_cut_at_any_place_is_refused(tmp_path):
    path = written(tmp_path, {"name": "x"}, ENTRIES)
    data = path.read_bytes().rstrip()
    for place in range(len(data)):
        for damaged in (data[:place], data[:place] + b"~" + data[place + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(Unreadable):
                read_long_record(path, "files")


def test_a_comma_too_few_or_too_many_is_refused(tmp_path):
    path = written(tmp_path, {"name": "x"}, ENTRIES)
    lines = path.read_bytes().splitlines()
    for number, line in enumerate(lines):
        for damaged in {line + b",", line.removesuffix(b",")} - {line}:
            path.write_bytes(b"\n".join([*lines[:number], damaged, *lines[number + 1 :]]))
            with pytest.raises(Unreadable):
                read_long_record(path, "files")


def test_a_file_that_changes_after_it_was_checked_is_refused(tmp_path):
    path = written(tmp_path, {}, ENTRIES)
    files = read_long_record(path, "files")["files"]
    path.write_bytes(path.read_bytes().replace(b"One", b"Two"))
    with pytest.raises(Refusal, match="changed while"):
        files["a b"]
