import pytest

from cortex.documents.records import read_record, skim_record, write_record
from cortex.problems import Unreadable


@pytest.mark.parametrize("source", ['a "b"\n\\ é 😀', '",\n  "checksum": "x', "\ud800", "", None])
def test_a_skimmed_record_is_checked_as_a_whole_one_is(source):
    data = write_record({"id": "a", "source": source})
    assert skim_record(data) | {"source": source} == read_record(data)
    assert skim_record(data.replace(b"\n", b"\r\n"))["source"] == source
    for altered in (
        data.replace(b'"source": ', b'"source": "x", "y": '),
        data.replace(b'"a"', b'"b"'),
    ):
        with pytest.raises(Unreadable, match="checksum"):
            skim_record(altered)


def test_a_change_inside_a_skimmed_source_is_found():
    data = write_record({"id": "a", "source": "Never push."})
    assert skim_record(data)["source"] == ""
    with pytest.raises(Unreadable, match="checksum"):
        skim_record(data.replace(b"Never", b"Always"))


def test_a_record_that_names_a_file_in_no_encoding_is_read_whole():
    data = write_record({"path": "caf\udce9.txt", "source": "Text."})
    assert skim_record(data) == {"format": 1, "path": "caf\udce9.txt", "source": "Text."}
