import hashlib
import json
import unicodedata

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cortex.documents.document import read_document
from cortex.model.hashing import content_hash, side_file
from cortex.storage.git_trees import CommitTree, IndexTree
from cortex.storage.repository import Repository
from cortex.storage.tree import Mode
from cortex.versions.state import State
from tests.support import Repo, skill


def hashed(data, files=()):
    document = read_document(data.encode() if isinstance(data, str) else data)
    return content_hash(document.fields, document.body, [side_file(*file) for file in files])


def sha256(data):
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()


# The forms are written out by hand from the manual. If one of these fails, every release that
# users have stored is broken: mend the code, never the test.
@pytest.mark.parametrize(
    ("text", "files", "form"),
    [
        ("Only a body.\n", [], '{"body":"Only a body.","fields":{},"files":{}}'),
        (
            "---\nname: é\ntools: Read, Bash(a, b), Read\nversion: 2\nmaxTurns: 5\nempty:\n"
            "metadata: {version: 1}\nglobs: b, *.{a,c}\ndata: {z: [true, 1.10], a: ' x '}\n"
            '---\n\n  A\t"b" \n\nC\\\n\n',
            [],
            '{"body":"  A\\t\\"b\\" \\n\\nC\\\\","fields":{"data":{"a":"x","z":["true","1.10"]},'
            '"empty":"","globs":["b","*.{a,c}"],"maxTurns":"5","name":"é",'
            '"tools":["Bash(a, b)","Read"]},"files":{}}',
        ),
        (
            "---\nallowed-tools: Read Bash(git add:*)\n---\n",
            [("b.sh", b"a\r\n", Mode.EXECUTABLE), ("a.png", b"\0\r\n", Mode.FILE)],
            '{"body":"","fields":{"allowed-tools":["Bash(git add:*)","Read"]},"files":{'
            + '"a.png":["'
            + sha256(b"\0\r\n")
            + '","100644"],'
            + '"b.sh":["'
            + sha256("a\n")
            + '","100755"]}}',
        ),
    ],
    ids=["body", "fields", "files"],
)
def test_the_canonical_form_is_pinned(text, files, form):
    assert hashed(text, files) == f"sha256:{sha256(form)}"


TEXT = st.text("abcé :#'\"-[1.", min_size=1, max_size=30).map(str.strip).filter(bool)


@given(
    fields=st.dictionaries(st.sampled_from(["name", "description", "model", "x"]), TEXT),
    tools=st.permutations(["Read", "Grep", "Bash(git add, rm:*)"]),
    joiner=st.sampled_from([None, ", ", ",", " "]),
    body=TEXT,
    style=st.sampled_from([None, '"', "'", ">"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    end=st.sampled_from(["\n", "\r\n"]),
    normal_form=st.sampled_from(["NFC", "NFD"]),
)
def test_how_a_file_is_written_does_not_matter(
    fields, tools, joiner, body, style, encoding, end, normal_form
):
    plain = json.dumps({**fields, "tools": sorted(tools)}, ensure_ascii=False)
    restyled = {"tools": joiner.join(tools) if joiner else tools, "version": "3.1", **fields}
    header = yaml.safe_dump(restyled, default_style=style, allow_unicode=True, sort_keys=False)
    text = unicodedata.normalize(normal_form, f"---\n# Note\n{header}---\n \n\n{body}\n\n\n")
    assert hashed(text.replace("\n", end).encode(encoding)) == hashed(f"---\n{plain}\n---\n{body}")


def test_whatever_changes_the_meaning_changes_the_hash():
    headers = ["", "tools:", "tools: []", "tools: Read", "tools: read", "a: [x, y]", "a: [y, x]"]
    hashes = [hashed(f"---\n{header}\n---\nA b") for header in [*headers, "a: 1.1", "a: 1.10"]]
    hashes += [hashed(body) for body in ("A  b", "A\nb", "  A b")]
    files = [("a", b"x", Mode.FILE), ("b", b"x", Mode.FILE), ("a", b"x", Mode.EXECUTABLE)]
    files += [("a", b"\0\n", Mode.FILE), ("a", b"\0\r\n", Mode.FILE), ("a", b"x", Mode.SYMLINK)]
    hashes += [hashed("A b", [file]) for file in files]
    assert len(set(hashes)) == len(hashes)


def test_loose_yaml_has_the_hash_of_its_quoted_form():
    assert hashed("---\ndescription: a: b\n---\n") == hashed('---\ndescription: "a: b"\n---\n')


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
def test_the_working_tree_the_index_and_a_commit_agree(tmp_path, options):
    repo = Repo.create(tmp_path / "repo", *options)
    repo.git("config", "core.autocrlf", "true")
    repo.write({"sub/é/SKILL.md": skill().replace("\n", "\r\n"), "sub/é/run.sh": "a\r\n"})
    repo.write({"sub/é/logo.png": b"\0\r\n"})
    (repo.root / "sub/é/run.sh").chmod(0o755)
    (repo.root / "sub/é/link").symlink_to("run.sh")
    repo.commit()
    git = Repository(repo.root / "sub")
    on_disk = Repo(repo.root / "sub", repo.clock).workspace.hash()["deploy"]
    for tree in (IndexTree(git), CommitTree(git, "HEAD")):
        atom = State(tree).catalogue.get("deploy")
        assert (atom.hash, len(atom.source.side_files)) == (on_disk, 3)
