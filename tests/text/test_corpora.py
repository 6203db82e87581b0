import gzip
import hashlib
import io
import os
import re
import subprocess
import sys
import tarfile
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import product
from pathlib import Path

import pytest
from sklearn.datasets import _twenty_newsgroups

from paperlib.text import corpora, load_corpus

DATA = Path(os.environ.get("PAPERLIB_DATA", "unset")).resolve()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Point every download at a loopback server. Returns a function that publishes one file."""
    monkeypatch.delenv("PAPERLIB_DATA", raising=False)
    monkeypatch.setenv("PAPERLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name, (_, checksum) in corpora.DOWNLOADS.items():
        monkeypatch.setitem(
            corpora.DOWNLOADS, name, (f"http://127.0.0.1:{server.server_port}/{name}", checksum)
        )

    def publish(name, content, keep_checksum=False):
        (tmp_path / name).write_bytes(content)
        if not keep_checksum:
            corpora.DOWNLOADS[name] = corpora.DOWNLOADS[name][0], hashlib.sha256(content).hexdigest()

    yield publish
    server.shutdown()
    server.server_close()


def test_builtin_has_six_classes_and_does_not_spell_them_out():
    corpus = load_corpus("builtin")
    sizes = Counter(corpus.labels)
    assert sorted(sizes) == ["linalg", "ndimage", "optimize", "signal", "special", "stats"]
    assert min(sizes.values()) > 50
    assert 900 < len(set(corpus.texts)) == len(corpus.texts) < 1300
    assert not any(
        re.search(rf"scipy\.{label}|import {label}|:ref:`{label}", text)
        for text, label in zip(corpus.texts, corpus.labels, strict=True)
    )


def test_builtin_is_the_same_in_every_process():
    command = [sys.executable, "-c", "import paperlib.text as t; print(t.load_corpus('builtin').fingerprint)"]
    for seed in "12":
        found = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}, text=True)
        assert found.strip() == load_corpus("builtin").fingerprint


def test_a_local_file_is_read_as_text_and_fingerprinted(tmp_path, monkeypatch):
    monkeypatch.setenv("PAPERLIB_DATA", str(tmp_path))
    (tmp_path / "mine.csv.gz").write_bytes(gzip.compress(b'text,label\n"a,\nb",NA\nnull,007\n'))
    (tmp_path / "other.csv.gz").write_bytes(gzip.compress(b'text,label\n"a,\nb",NA\nnull,7\n'))
    mine = load_corpus("mine")
    assert (mine.texts, list(mine.labels), mine.split) == (["a,\nb", "null"], ["NA", "007"], None)
    assert load_corpus("mine").fingerprint == mine.fingerprint != load_corpus("other").fingerprint


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"text,label\n", "not a gzipped"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "not a gzipped"),
        (gzip.compress(b"a,b\n"), "has a, b"),
        (gzip.compress(b"text,label\n" * 10**5), "over 100 times its own size"),
    ],
    ids=["plain", "cut short", "other columns", "a bomb"],  # not the bytes, which hold the time
)
def test_a_bad_file_is_named(tmp_path, monkeypatch, content, message):
    monkeypatch.setenv("PAPERLIB_DATA", str(tmp_path))
    monkeypatch.setattr("paperlib.core.files.ANY_RATIO_BYTES", 10**5)
    (tmp_path / "mine.csv.gz").write_bytes(content)
    with pytest.raises(ValueError, match=rf"mine\.csv\.gz.*{message}"):
        load_corpus("mine")


def test_a_corpus_is_downloaded_once(served, tmp_path):
    served("ag_news_train.csv", b'"3","Title","Body, ""quoted"""\n')
    served("ag_news_test.csv", b'"2","NA","Goal"\n')
    news = load_corpus("ag_news")
    assert news.texts == ['Title Body, "quoted"', "NA Goal"]
    assert (list(news.labels), list(news.split)) == (["Business", "Sports"], ["train", "test"])
    (tmp_path / "ag_news_train.csv").unlink()
    assert load_corpus("ag_news").texts == news.texts


@pytest.mark.parametrize("content", [None, b"tampered\ttrain\t0\n"])
def test_a_failed_download_says_what_to_put_where(served, tmp_path, content):
    if content:
        served("dblp_corpus.tsv", content, keep_checksum=True)
    with pytest.raises(OSError, match=r"Put dblp\.csv\.gz .* PAPERLIB_DATA"):
        load_corpus("dblp")
    assert not list((tmp_path / "cache").rglob("*.tsv"))


def test_unknown_names(served):
    with pytest.raises(ValueError, match=r"Unknown corpus 'agnews'.*ag_news"):
        load_corpus("agnews")
    with pytest.raises(FileNotFoundError, match=r"PolyAI.*banking77\.csv\.gz"):
        load_corpus("banking77")


def test_newsgroups_are_downloaded_and_lose_headers_addresses_and_near_empty_posts(served, monkeypatch):
    groups = ["alt.atheism", "comp.graphics", "rec.autos", "sci.space", "talk.religion.misc"]
    bodies = ["> quoted words\nmail me@example.org about the big orbit", "a b c d e too short"]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for split, group, (number, body) in product(["train", "test"], groups, enumerate(bodies)):
            post = f"Subject: a header of many words\n\n{body}".encode()
            entry = tarfile.TarInfo(f"20news-bydate-{split}/{group}/{number}")
            entry.size = len(post)
            archive.addfile(entry, io.BytesIO(post))
    served("dblp_corpus.tsv", packed.getvalue())  # any name on the server will do
    url, checksum = corpora.DOWNLOADS["dblp_corpus.tsv"]
    remote = _twenty_newsgroups.ARCHIVE._replace(url=url, checksum=checksum)
    monkeypatch.setattr(_twenty_newsgroups, "ARCHIVE", remote)
    posts = load_corpus("20news4")
    assert posts.texts == ["mail about the big orbit"] * 8
    assert Counter(posts.labels) == {group: 2 for group in groups if group != "rec.autos"}
    assert len(load_corpus("20news").texts) == 10


@pytest.mark.skipif(
    not (DATA / "upstream").is_dir(), reason="needs the original files in PAPERLIB_DATA/upstream"
)
def test_the_real_files_pass_their_checksums_and_match_the_local_copies(served, monkeypatch):
    for name in ("dblp_corpus.tsv", "ag_news_test.csv"):
        served(name, (DATA / "upstream" / name).read_bytes(), keep_checksum=True)
    served("ag_news_train.csv", b'"1","One","row"\n')
    dblp, news = load_corpus("dblp"), load_corpus("ag_news")
    monkeypatch.setenv("PAPERLIB_DATA", str(DATA))
    assert dblp.fingerprint == load_corpus("dblp").fingerprint
    local = load_corpus("ag_news")
    tested = [
        (text, label)
        for text, label, split in zip(local.texts, local.labels, local.split, strict=True)
        if split == "test"
    ]
    assert list(zip(news.texts, news.labels, strict=True))[1:] == tested
