import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex.documents.document import Syntax
from cortex.documents.writing import splice
from cortex.problems import Unreadable

NEIGHBOURS = ["# 1.0.0 é 😀", "", "other: 1.0.0", "description: Use when: 1.0.0", "a: |\n  1.0.0"]


@given(
    lines=st.permutations([*NEIGHBOURS, None]),
    form=st.sampled_from(
        ["version: {}", "version:   '{}'  # é", 'version: "{}"', "version:\n  {}"]
    ),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    lead=st.sampled_from(["", "\n\n"]),
)
def test_only_the_value_changes(lines, form, end, encoding, lead):
    def saved(version):
        header = "\n".join(form.format(version) if line is None else line for line in lines)
        return f"{lead}---\n{header}\n---\nversion: 1.0.0 \n".replace("\n", end).encode(encoding)

    assert splice(saved("1.0.0"), ("version",), "10.2.0") == saved("10.2.0")


def test_a_nested_value_and_a_json_value_are_found():
    before = b"---\nmetadata: {author: x, version: 1.2}\n---\n"
    assert splice(before, ("metadata", "version"), "1.3.0") == before.replace(b"1.2", b"1.3.0")
    manifest = b'{"plugins":[{"version":"1"},  {"version" : "2"}]}'
    spliced = splice(manifest, ("plugins", 1, "version"), "3.0.0", Syntax.JSON)
    assert spliced == manifest.replace(b'"2"', b'"3.0.0"')


@pytest.mark.parametrize("header", ["version: &v 1.0.0\nother: *v", "version: |\n  1.0.0", "a: 1"])
def test_an_edit_that_would_change_more_is_refused(header):
    with pytest.raises(Unreadable, match="cannot be rewritten"):
        splice(f"---\n{header}\n---\n".encode(), ("version",), "2.0.0")


def test_an_edit_that_would_change_the_encoding_is_refused():
    with pytest.raises(Unreadable, match="cannot be rewritten"):
        splice(b"---\nversion: \xb1\n---\n\xc3\xa9", ("version",), "2.0.0")
