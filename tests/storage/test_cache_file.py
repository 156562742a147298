import shutil

import pytest

from cortex.storage import cache_file
from cortex.storage.cache_file import CacheFile

VALUE = {"a": (1, b"two", ["three"], None)}


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "workspace"
    folder.mkdir()
    (folder / "cortex.yml").write_text("format: 1\n")
    CacheFile(folder, "thing").save(VALUE)
    return folder


def test_what_is_saved_is_loaded(root):
    assert CacheFile(root, "thing").load() == VALUE
    assert CacheFile(root, "other").load() is None


def test_a_copy_of_the_checkout_does_not_trust_it(root):
    copy = shutil.copytree(root, root.with_name("copy"))
    assert (copy / ".cortex/cache/thing").exists()
    assert CacheFile(copy, "thing").load() is None


def test_other_code_does_not_trust_it(root, monkeypatch):
    monkeypatch.setattr(cache_file, "code_mark", lambda: "another version")
    assert CacheFile(root, "thing").load() is None


def test_damage_to_any_byte_makes_it_absent(root):
    file = root / ".cortex/cache/thing"
    whole = file.read_bytes()
    for place in range(len(whole)):
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :],
        ):
            file.write_bytes(damaged)
            assert CacheFile(root, "thing").load() is None


def test_a_folder_that_has_not_adopted_cortex_is_left_alone(tmp_path):
    CacheFile(tmp_path, "thing").save(VALUE)
    assert list(tmp_path.glob(".cortex")) == []
