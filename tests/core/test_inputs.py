import importlib
import sys

from paperlib.core.changes import inputs

SEARCHING = """
import glob

def search(folder):
    return glob.glob(f"{folder}/*")

search(FOLDER)
"""


def test_a_folder_is_an_input_unless_a_library_searches_it_while_being_imported(tmp_path, monkeypatch):
    """PyTorch's CUDA build looks for its drivers in each folder of the path, and matplotlib for fonts."""
    library = tmp_path / "site-packages"
    for name in ("site-packages", "drivers", "data", "settings"):
        (tmp_path / name).mkdir()
    (library / "a_library.py").write_text(SEARCHING.replace("FOLDER", "'drivers'"))
    (tmp_path / "a_helper.py").write_text(SEARCHING.replace("FOLDER", "'settings'"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(library), str(tmp_path), *sys.path])
    monkeypatch.setattr(inputs, "_libraries", inputs._libraries.__wrapped__)
    found = {}
    with inputs.reading(found):
        importlib.import_module("a_library").search("data")
        importlib.import_module("a_helper")
    assert set(found) == {"data", "settings", "a_helper.py"}
