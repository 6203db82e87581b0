import subprocess
import sys

from nbformat import v4

from paperlib.publish.site.execution import fill_outputs, shown_code

PROGRAM = """
import atexit, gc, weakref
from paperlib.core.garbage import collect_seldom

class Loop:
    def __init__(self):
        self.itself = self

atexit.register(print, "cleaned up")
collect_seldom()
first = weakref.ref(Loop())
for _ in range(300_000):
    Loop()
print(first())
left_open = open("kept.txt", "w")
left_open.write("kept")
"""


def test_garbage_is_still_collected_and_the_exit_still_cleans_up(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["None", "cleaned up"]
    assert (tmp_path / "kept.txt").read_text() == "kept"


def test_a_file_that_a_chapter_leaves_open_in_the_build_is_written(tmp_path):
    source = "def helper(): pass\nleft_open = open('kept.txt', 'w')\nleft_open.write('kept');"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source)], metadata={"kernelspec": kernel})
    assert fill_outputs(notebook, shown_code(notebook, tmp_path), tmp_path, tmp_path / "outputs.json") is None
    assert (tmp_path / "kept.txt").read_text() == "kept"
