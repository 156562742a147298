import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex.documents.document import Syntax, read_document
from cortex.documents.writing import write_document
from cortex.problems import Unreadable

CLEAN = "---\nname: café\ntools: Read, Grep\n---\n\nFirst line.\nSecond line.\n"


def read(header):
    return read_document(f"---\n{header}\n---\nBody\n".encode())


def fault(data, syntax=Syntax.MARKDOWN):
    with pytest.raises(Unreadable) as caught:
        read_document(data.encode() if isinstance(data, str) else data, syntax)
    return caught.value


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\r\r\n").encode(),
        CLEAN.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("é", "e\u0301").encode(),
        f"\n \n{CLEAN}\n\n".encode(),
        CLEAN.replace("---\n", "--- \t\n").encode(),
        CLEAN.replace("---\n", " ---\n").encode(),
        CLEAN.replace("tools:", " tools:").encode(),
        CLEAN.replace("name:", " name:").encode(),
        CLEAN.replace("tools: ", "tools:").encode(),
        CLEAN.replace("tools: ", "tools:\xa0").encode(),
        CLEAN.replace("tools: ", "tools :\t").encode(),
        CLEAN.rstrip().encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    document = read_document(saved)
    assert document.fields == {"name": "café", "tools": "Read, Grep"}
    assert document.body == "First line.\nSecond line."


@pytest.mark.parametrize(
    "text", ["1.10", "2027-01-04", "no", "12:30", "007", "1e3", "0x1F", "True"]
)
def test_a_scalar_that_typing_would_change_stays_as_typed(text):
    assert read(f"value: {text}").fields == {"value": text}


def test_a_scalar_is_typed_when_that_loses_nothing():
    fields = read("a: 5\nb: 0.5\nc: true\nd:\ne: '5'\nversion: 1.2\nname: 42").fields
    assert fields == {
        "a": 5,
        "b": 0.5,
        "c": True,
        "d": None,
        "e": "5",
        "version": "1.2",
        "name": "42",
    }


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("Use when: deploying", "Use when: deploying"),
        ("Use when: deploying\n  or rolling back", "Use when: deploying or rolling back"),
        ("*Always* use this", "*Always* use this"),
        ("`make` runs it", "`make` runs it"),
        ("!important do this", "!important do this"),
        ("[WIP] not ready", "[WIP] not ready"),
        ("'It's here'", "It's here"),
        ('"Say "hello" first"', 'Say "hello" first'),
        ('"Fast" beats "slow"', '"Fast" beats "slow"'),
        ('"Matches \\d+"', "Matches \\d+"),
    ],
)
def test_text_that_is_not_valid_yaml_is_read_whole_with_a_remark(written, value):
    header = read(f"name: x\ndescription: {written}\nmodel: opus").header
    assert header.fields == {"name": "x", "description": value, "model": "opus"}
    assert [(remark.code, remark.line) for remark in header.remarks] == [("loose-yaml", 3)]
    assert not header.valid
    assert header.line("model") == 4 + written.count("\n")


@pytest.mark.parametrize(
    "description",
    [
        'Use it. Examples:\n<example>\nContext: x\nuser: "Check"\nassistant: "Yes"\n</example>',
        'Use it for reviews\nuser: "Check this"\nassistant: "I will"',
        'Use it\n\n<example>\nuser: "a"\n</example>\n\n<example>\nuser: "b"\n</example>',
        "Use it for reviews\nand for audits",
    ],
)
def test_a_description_that_runs_on_invents_no_keys(description):
    fields = read(f"name: x\ndescription: {description}\ntools: Read").fields
    assert fields == {"name": "x", "description": description, "tools": "Read"}


def test_a_key_inside_an_open_example_is_refused_as_ambiguous():
    found = fault('---\ndescription: Use\n<example>\nuser: "a"\ntools: Bash\n</example>\n---\n')
    assert (found.code, found.line) == ("invalid-yaml", 5)


def test_an_indented_allowlist_is_not_swallowed_by_the_description():
    assert read("description: Reviews\n  tools: Read").fields["tools"] == "Read"


def test_nested_values_and_bare_lists_are_repaired():
    fields = read("metadata:\n\tnote: a: b\nglobs: [*.ts, **/*.js]").fields
    assert fields == {"metadata": {"note": "a: b"}, "globs": ["*.ts", "**/*.js"]}


@pytest.mark.parametrize("hint", ["[env]", "[env] [region]", "[a, b]", "<file> [--all]", "{x}"])
def test_an_argument_hint_is_text(hint):
    assert read(f"argument-hint: {hint}").fields == {"argument-hint": hint}


@pytest.mark.parametrize(
    "line",
    ["description: Fixes issue #12 too", "color: #ff0000", 'path: "C:\\new"', "label: &co sells"],
)
def test_a_value_that_yaml_silently_changes_gets_a_remark(line):
    assert [remark.code for remark in read(line).header.remarks] == ["yaml-surprise"]


def test_an_ordinary_comment_gets_none():
    assert read("description: Reviews code  # shown in lists").header.remarks == ()


def test_a_key_named_content_is_a_field():
    document = read("content: payload")
    assert (document.fields, document.body) == ({"content": "payload"}, "Body")


def test_a_rule_inside_a_block_of_text_does_not_close_the_header():
    assert read("description: |\n  a\n  ---\n  b").fields == {"description": "a\n---\nb\n"}


def test_aliases_and_merges_are_expanded():
    assert read("a: &x {k: 1}\nb: {<<: *x, j: 2}").fields == {"a": {"k": 1}, "b": {"k": 1, "j": 2}}


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("---\nname: x\n\nBody\n", "unclosed-header", 1),
        ("---\ndescription: x\n\n# Title\n\nText here.\n\n---\nMore\n", "unclosed-header", 3),
        ("---\nname: x\ntools: [Read, Grep\n---\n", "invalid-yaml", 3),
        ('---\nname: x\ndescription: "never closed\n---\n', "invalid-yaml", 3),
        ("---\nname: x\nstray words\n---\n", "invalid-yaml", 3),
        ("---\n- a\n---\n", "invalid-yaml", 2),
        ("---\nname: x\n---\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "conflict-markers", 4),
        (b"PK\x03\x04\x14\x00\x06\x00\xff", "unreadable-file", 1),
    ],
)
def test_an_unclear_file_is_refused_with_its_line(text, code, line):
    found = fault(text)
    assert (found.code, found.line) == (code, line)


@pytest.mark.parametrize("other", ["name: x", "description: Use when: y"])
def test_a_duplicate_key_names_both_lines(other):
    found = fault(f"---\nscopeOut: [a]\n{other}\nscopeOut: [b]\n---\n")
    assert (found.code, found.line) == ("duplicate-key", 4)
    assert "line 2" in found.message
    assert "line 4" in found.message


def laughs(leaf):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 9)]
    return "\n".join([f"a0: &a0 {leaf}", *lines])


@pytest.mark.parametrize(
    ("header", "limit"),
    [
        ("a: " + "x" * 2**21, "2 MiB"),
        ("a: " + "[" * 500_000, "32"),
        ("a: " + "[" * 32 + "]" * 32, "32"),
        ("a: &a " + "[" * 20 + "]" * 20 + "\nb: " + "[" * 20 + "*a" + "]" * 20, "32"),
        (laughs("[x]"), "100,000"),
        (f"a: &a {'x' * 10**6}\nb: [{'*a, ' * 50}]", "100,000"),
    ],
    ids=range(6),
)
def test_a_limit_is_named(header, limit):
    found = fault(f"---\n{header}\n---\n")
    assert found.code == "limit-exceeded"
    assert limit in found.message


def test_nesting_up_to_the_limit_is_read():
    assert "a" in read("a: " + "[" * 31 + "]" * 31).fields


def test_json_has_lines_and_refuses_duplicates():
    header = read_document(b'{\n"a": [1, 1.10],\n"b": {"c": null}\n}', Syntax.JSON).header
    assert header.fields == {"a": [1, "1.10"], "b": {"c": None}}
    assert header.line("b", "c") == 3
    assert fault('{"a": 1,\n"a": 2}', Syntax.JSON).code == "duplicate-key"
    assert fault('{"a": 1,\n"b" 2}', Syntax.JSON).line == 2


FRAGMENTS = st.sampled_from(
    [
        *"\n\n\n :-[]{},'\"#&*!|>?%@`\\\t\r\x85\u2028\0é",
        "---\n",
        "description: ",
        "user: ",
        "a",
        "<<",
    ]
)


@given(
    st.binary() | st.lists(FRAGMENTS).map(lambda parts: f"---\n{''.join(parts)}\n---\n".encode()),
    st.sampled_from(Syntax),
)
def test_no_bytes_crash_the_reader(data, syntax):
    try:
        assert isinstance(read_document(data, syntax).fields, dict)
    except Unreadable as refused:
        assert refused.line >= 1
        assert refused.hint


@given(st.dictionaries(st.sampled_from(["title", "a", "user"]), st.text("a1.:#-'\" \n[\u2028é")))
def test_a_written_header_reads_back_exactly(fields):
    assert read_document(write_document(fields, "---\nBody").encode()).fields == fields


@pytest.mark.parametrize(
    ("text", "syntax", "cause"),
    [
        ("```yaml\nformat: 1\n```\n", Syntax.YAML, "code fence"),
        ("silence:\n\xa0\xa0- a: b: c\n\xa0 x\n", Syntax.YAML, "no-break space"),
        ("```json\n{}\n```\n", Syntax.JSON, "code fence"),
        ("\n", Syntax.JSON, "is empty"),
    ],
)
def test_what_came_along_with_pasted_text_is_named(text, syntax, cause):
    assert cause in fault(text, syntax).message


def test_a_glob_that_is_an_alias_stays_one_in_a_header_that_needs_repair():
    document = read_document(b"---\npaths: &all src\nglobs: *all\ndescription: Use: always\n---\n")
    assert document.fields["globs"] == "src"
