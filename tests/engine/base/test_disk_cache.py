import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.base import disk_cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(disk_cache.FOLDER_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_an_entry_is_found_by_its_whole_key_and_version(monkeypatch):
    disk_cache.write(b"content", "ab", "c\udc80")
    assert disk_cache.read("ab", "c\udc80") == b"content"
    assert disk_cache.read("a", "bc\udc80") is None
    monkeypatch.setattr(disk_cache, "FORMAT_VERSION", disk_cache.FORMAT_VERSION + 1)
    assert disk_cache.read("ab", "c\udc80") is None


def test_a_damaged_entry_is_missing_until_it_is_written_again(folder):
    disk_cache.write(content := bytes(range(200)), "key")
    (path,), chance = folder.iterdir(), random.Random(0)
    whole = path.read_bytes()
    for place in chance.sample(range(len(whole)), 40):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :], whole + b"\0"):
            path.write_bytes(damaged)
            assert disk_cache.read("key") is None
    disk_cache.write(content, "key")
    assert disk_cache.read("key") == content


def test_an_entry_does_not_pass_for_another(folder):
    disk_cache.write(b"one", "one"), disk_cache.write(b"two", "two")
    first, second = folder.iterdir()
    first.write_bytes(second.read_bytes())
    assert {disk_cache.read("one"), disk_cache.read("two")} in ({b"one", None}, {b"two", None})


def test_a_folder_that_cannot_be_written_holds_nothing(folder):
    folder.write_text("a file is in the way")
    disk_cache.write(b"content", "key")
    assert disk_cache.read("key") is None
    assert folder.read_text() == "a file is in the way"


def test_writers_at_once_never_give_a_mixture():
    contents = [bytes([number]) * (50_000 * number) for number in range(1, 5)]

    def write_and_read(content):
        disk_cache.write(content, "key")
        return disk_cache.read("key")

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(write_and_read, contents * 25)) <= {*contents, None}


def test_it_stays_within_its_bound_and_keeps_what_is_used(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "MOST_BYTES", 40_000)
    disk_cache.write(b"used", "used")
    (folder / "notes.txt").write_text("not ours")
    for number in range(100):
        for path in folder.iterdir():  # A file's time is too coarse to tell these steps apart.
            os.utime(path, (path.stat().st_mtime - 10,) * 2)
        assert disk_cache.read("used") == b"used"
        disk_cache.write(bytes(1000), str(number))
        assert sum(path.stat().st_size for path in folder.glob(f"*{disk_cache.SUFFIX}")) <= 40_000
    assert (disk_cache.read("0"), disk_cache.read("99")) == (None, bytes(1000))
    assert (folder / "notes.txt").exists()
