import errno
import gzip
import io
import json
import pickle
import re
import threading
import time

import numpy as np
import pytest

from paperlib.core.cache import cached
from paperlib.core.files import atomic_write, digest, gunzip
from paperlib.core.imports import require
from paperlib.core.saving import load, read_archive, write_archive


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "file").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"No space left.*file"), atomic_write(path) as file:
        file.write(b"new")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(tmp_path, mode):
    (path := tmp_path / "file").write_text("old")
    path.chmod(mode)
    with atomic_write(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)


def test_digest_depends_on_content_alone():
    zeros = np.zeros(4)
    assert digest({"a": 1, "b": zeros}) == digest({"b": zeros.copy(), "a": np.int64(1)})
    different = [zeros, zeros.reshape(2, 2), zeros.astype(int), zeros + 1, ["ab", "c"], ["a", "bc"]]
    assert len({digest(value) for value in different}) == len(different)


def test_archive_round_trip(tmp_path, rng):
    array = rng.normal(size=(3, 2)).astype(np.float32)
    write_archive(tmp_path / "a", "kind", {"word": "ọjọ́"}, {"x/y": array})
    kind, details, arrays = read_archive(tmp_path / "a")
    assert (kind, details) == ("kind", {"word": "ọjọ́"})
    np.testing.assert_array_equal(arrays["x/y"], array, strict=True)


def test_truncated_and_foreign_files_are_named(tmp_path):
    write_archive(path := tmp_path / "model", "KDSTM", {}, {"x": np.arange(99)})
    whole, plain, objects = path.read_bytes(), io.BytesIO(), io.BytesIO()
    np.savez(plain, x=np.arange(3))
    np.savez(objects, header=np.array([{}], dtype=object))
    cut = [whole[:size] for size in range(0, len(whole), 97)]
    for content in [*cut, pickle.dumps([1]), plain.getvalue(), objects.getvalue()]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="model is damaged or was not saved by paperlib"):
            load(path)


@pytest.mark.parametrize("name", ["classifier_v1.npz", "new"])
def test_a_flipped_bit_changes_nothing_or_is_named(root, tmp_path, rng, name):
    """The new archive's arrays outgrow zipfile's read-ahead, which would find the damage by itself."""
    path = tmp_path / name
    if name == "new":
        write_archive(path, "cache", {"a": 1}, {"x": rng.normal(size=(30, 99)), "y": np.arange(3)})
    else:
        path.write_bytes((root / "tests/formats" / name).read_bytes())
    whole = path.read_bytes()
    expected = read_archive(path)
    shapes = [match.end() + offset for match in re.finditer(rb"'shape': \(", whole) for offset in (0, 1)]
    directory = range(whole.index(b"PK\x01\x02"), len(whole))
    comment_length = directory.start + 33
    flips = [(place, bit) for place in [*shapes, comment_length] for bit in range(8)]
    flips += [
        (place, rng.integers(8)) for place in [*rng.choice(directory, 150), *rng.choice(len(whole), 50)]
    ]
    for place, bit in flips:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << int(bit)
        path.write_bytes(damaged)
        try:
            found = read_archive(path)
        except ValueError as error:
            assert name in str(error)
        else:
            np.testing.assert_equal(found, expected)


def test_what_unpacks_out_of_proportion_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("paperlib.core.files.ANY_RATIO_BYTES", 10**5)
    np.savez_compressed(tmp_path / "a.npz", x=np.zeros(10**5))
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(10**6)))
    for read, name in ((read_archive, "a.npz"), (gunzip, "a.gz")):
        with pytest.raises(ValueError, match=f"{name} unpacks to .* over 100 times its own size"):
            read(tmp_path / name)
    varied = np.random.default_rng(0).bytes(10**6)
    (tmp_path / "b.gz").write_bytes(gzip.compress(varied))
    assert gunzip(tmp_path / "b.gz") == varied


def test_a_newer_archive_asks_for_an_upgrade(tmp_path):
    header = json.dumps({"format": "paperlib-archive", "format_version": 99}).encode()
    np.savez(tmp_path / "new.npz", header=np.frombuffer(header, np.uint8))
    with pytest.raises(ValueError, match=r"version 99.*Upgrade"):
        load(tmp_path / "new.npz")


def test_concurrent_callers_compute_once(tmp_path):
    calls, results = [], []

    def compute():
        calls.append(1)
        time.sleep(0.2)
        return {"x": np.array(7)}

    threads = [
        threading.Thread(target=lambda: results.append(int(cached(tmp_path / "key.npz", compute)["x"])))
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (calls, results) == ([1], [7] * 4)


def test_a_damaged_cache_entry_is_replaced(tmp_path):
    (path := tmp_path / "key.npz").write_text("half")
    with pytest.warns(UserWarning, match="key.npz is damaged"):
        assert cached(path, lambda: {"x": np.array(1)})["x"] == 1
    assert cached(path, dict)["x"] == 1


def test_a_missing_extra_is_named():
    with pytest.raises(ModuleNotFoundError, match=r"no_such_module.*\.\[cluster\]"):
        require("cluster", "numpy", "no_such_module")
