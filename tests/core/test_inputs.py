import copy
import importlib
import shutil
import sys
from pathlib import Path

import matplotlib as mpl
from matplotlib import font_manager

from paperlib.core.changes import inputs

SEARCHING = """
import glob

def search(folder):
    return glob.glob(f"{folder}/*")

search(FOLDER)
"""


def test_a_folder_is_an_input_unless_a_library_searches_it_while_being_imported(tmp_path, monkeypatch):
    """PyTorch's CUDA build looks for its drivers in each folder of the path."""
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


def test_the_fonts_that_matplotlib_lists_on_a_new_machine_are_no_inputs(tmp_path, monkeypatch):
    (tmp_path / "fonts").mkdir()
    for name in ("listed.ttf", "read.ttf"):
        shutil.copy(Path(mpl.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), tmp_path / "fonts" / name)
    monkeypatch.chdir(tmp_path)
    manager, found = copy.deepcopy(font_manager.fontManager), {}
    with inputs.reading(found):
        for font in font_manager.findSystemFonts(["fonts"]):
            manager.addfont(font)
        Path("fonts/read.ttf").read_bytes()
    assert len(manager.ttflist) > len(font_manager.fontManager.ttflist)
    assert set(found) == {"fonts/read.ttf"}
