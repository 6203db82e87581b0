"""Named encoders. The slow tests need sentence-transformers, and one downloads MiniLM."""

import http.server
import json
import shutil
import sys
import threading

import numpy as np
import pandas as pd
import pytest

from paperlib import TopicClassifier, load
from paperlib.cli import main
from paperlib.text import encoders
from paperlib.text.encoders import encode

MINILM = "all-MiniLM-L6-v2"
TEXTS = [
    "I was charged twice this month",
    "The invoice shows the wrong amount",
    "Please give me my money back",
    "I forgot my password",
    "The site will not let me sign in",
    "My account is locked after three tries",
]
slow = pytest.mark.slow
together = pytest.mark.xdist_group("encoder")  # the library takes ten seconds to import


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ModuleNotFoundError, match="extra `encoder`"):
        encode("some-model", ["a"])


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"):
        encode(tmp_path / "model", ["a"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(
        encoders._download(f"sentence-transformers/{MINILM}"), tmp_path_factory.mktemp("m") / "m"
    )


@slow
@together
def test_minilm_sorts_from_names_and_a_second_round_needs_no_model(folder, tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    np.testing.assert_allclose(
        encode(MINILM, TEXTS), SentenceTransformer(str(folder)).encode(TEXTS), atol=1e-5
    )
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": TEXTS}).to_csv("in.csv", index=False)
    pd.DataFrame({"class": ["Billing", "Login"]}).to_csv("names.csv", index=False)
    command = f"classify in.csv -o out.csv --keywords names.csv --encoder {MINILM} --explain --save model"
    command += " --keep-rare-words"
    assert main(command.split()) == 0
    found = pd.read_csv("out.csv")
    assert found["predicted"].tolist() == ["Billing"] * 3 + ["Login"] * 3
    assert "password" in found["deciding_words"][3]
    assert load("model", encoder=folder).predict(["Why is my bill so high?"]).tolist() == ["Billing"]

    encoders._load.cache_clear()
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert main(command.split()) == 0
    assert main(["predict", "model", "in.csv", "-o", "again.csv"]) == 0
    assert load("model").encoder == f"sentence-transformers/{MINILM}"


@slow
@together
def test_a_folder_that_changes_is_another_encoder(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    model = TopicClassifier(encoder=copy, keep_rare_words=True)
    model.fit(TEXTS, keywords={"Billing": [], "Login": []}).save(tmp_path / "model")
    pooling = copy / "1_Pooling/config.json"
    changes = {"pooling_mode_mean_tokens": False, "pooling_mode_max_tokens": True}
    pooling.write_text(json.dumps(json.loads(pooling.read_text()) | changes))
    with pytest.raises(ValueError, match="another encoder"):
        load(tmp_path / "model")


@slow
@together
def test_neither_code_nor_pickles_are_loaded(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (copy / "modules.json").write_text(
        json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Module"}])
    )
    with pytest.raises(ValueError, match="cannot be loaded"):
        encode(copy, ["a"])
    assert not (tmp_path / "ran").exists()
    (copy / "1_Pooling/pytorch_model.bin").touch()
    with pytest.raises(ValueError, match="loads no pickle"):
        encode(copy, ["a"])


@slow
@together
def test_a_misspelt_name_and_no_network_are_told_apart(monkeypatch):
    from huggingface_hub import constants

    class NoModels(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), NoModels) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        for name in ("all-MiniML", "two words"):
            with pytest.raises(ValueError, match="misspelt"):
                encode(name, ["a"])
        hub.shutdown()
    with pytest.raises(OSError, match="no network"):
        encode("all-MiniML", ["a"])


def test_any_failure_of_a_download_is_an_error_that_the_command_prints(monkeypatch):
    def cut_off(*_, **__):
        raise RuntimeError("peer closed the connection")

    monkeypatch.setattr("huggingface_hub.snapshot_download", cut_off)
    with pytest.raises(OSError, match=r"could not be downloaded.*peer closed"):
        encoders._download("some/model")


@slow
@together
def test_the_end_of_a_long_text_is_read(folder):
    start = "Thank you for your letter of last week. " * 40
    texts = [start + end * 30 for end in ("The invoice is wrong. ", "I forgot my password. ")]
    np.testing.assert_allclose(*encode(folder, texts, whole=False), atol=1e-5)
    cosines = encode(folder, texts) @ encode(folder, ["billing", "login"]).T
    assert cosines.argmax(axis=1).tolist() == [0, 1]
