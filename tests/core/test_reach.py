"""Which edits outdate a result. The truth is what the edited program records when it is really run."""

import ast
import random
import re
import shutil
import sys

import pytest

from paperlib.core.changes import modules
from paperlib.core.changes.reach import code_of
from paperlib.runner.notebooks import as_python, read_notebook

HELPER = '''
import math
SCALE = 3
UNUSED = 4
TABLE = {"a": 5}
TABLE["a"] += 6

def inner(x):
    """A docstring."""
    return x * SCALE + math.floor(7.5)

def outer(x, shift=8):
    return inner(x) + shift + TABLE["a"]

def unused(x):
    return x + 9

class Counter:
    start = 10
    def __init__(self):
        self.total = self.start
    def count(self):
        self.total += 11
        return self.total
'''
CELLS = [
    "import random\nimport helper\nfrom helper import Counter\nfrom paperlib.experiments import record",
    "rng = random.Random(12)\nvalues = [helper.outer(n + 13) for n in range(14)]\nalias = values",
    "def spare(x):\n    return x * 15\n\ndef total(xs):\n    return sum(xs) + 16",
    "print('only shown', len(values) + 17)",
    "print([rng.random() for _ in range(18)])",
    "alias.append(19)",
    "counter = Counter()\nprint(counter.count(), 20)",
    "stream = iter(range(21))\nprint(list(zip(range(2), stream)))",
    "record({'a': total(values), 'b': rng.random(), 'c': counter.count(), 'd': sum(stream)})",
    "print('the end', values.pop() + 22)",
]
UNREACHED = {"4", "9", "15", "17", "22"}  # the numbers in code that cannot move what is recorded


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Return a program's digest and what it records."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(cells=CELLS, **files):
        for name, text in ({"helper": HELPER} | files).items():
            (tmp_path / f"{name}.py").write_text(text)
        recorded, names = {}, {}
        monkeypatch.setattr("paperlib.runner.reporting.tell", lambda metrics, **_: recorded.update(metrics))
        for cell in cells:
            exec(cell, names)
        for name in ["helper", *files]:
            sys.modules.pop(name, None)
        return code_of(cells, tmp_path).digest, recorded

    return run


def test_an_edit_to_any_number_counts_if_it_moves_the_result_and_not_if_it_is_out_of_reach(program):
    digest, result = program()
    text = "\0".join([HELPER, *CELLS])
    for number in re.finditer(r"\b\d+(\.\d+)?\b", text):
        helper, *cells = f"{text[: number.start()]}1{number[0]}{text[number.end() :]}".split("\0")
        new_digest, new_result = program(cells, helper=helper)
        assert new_result == result or new_digest != digest, number
        assert (new_digest == digest) == (number[0] in UNREACHED), number


def test_lines_that_are_deleted_repeated_or_swapped_at_random_never_change_a_result_unseen(program):
    digest, result = program()
    rng, moved = random.Random(0), 0
    for _ in range(300):
        parts = [part.split("\n") for part in [HELPER, *CELLS]]
        source, target = rng.choice(parts), rng.choice(parts)
        line = source.pop(place := rng.randrange(len(source)))
        if rng.random() < 0.3:
            source.insert(place, line)
        if rng.random() < 0.7:
            target.insert(rng.randrange(len(target) + 1), line)
        helper, *cells = map("\n".join, parts)
        try:
            new_digest, new_result = program(cells, helper=helper)
        except Exception:
            sys.modules.pop("helper", None)
            continue
        moved += new_result != result
        assert new_result == result or new_digest != digest, (helper, cells)
    assert moved > 30


def reworded(text, rng):
    """Lay the code out anew, with other comments and docstrings."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and rng.random() < 0.5:
            node.body.insert(0, ast.Expr(ast.Constant(f"Words {rng.random()}.")))
    lines = ast.unparse(tree).splitlines()
    return "\n".join(
        f"# remark {rng.random()}\n\n{line}" if line.startswith("def") else line for line in lines
    )


@pytest.mark.parametrize("seed", range(5))
def test_comments_docstrings_layout_and_the_split_into_cells_do_not_count(program, seed):
    rng = random.Random(seed)
    cells = [reworded(cell, rng) for cell in CELLS]
    place = rng.randrange(len(cells) - 2)
    cells[place : place + 2] = ["\n".join(cells[place : place + 2])]
    assert program(cells, helper=reworded(HELPER, rng)) == program()


def test_a_function_can_move_to_another_file(program):
    before = program()
    function = HELPER[HELPER.index("def inner") : HELPER.index("def outer")]
    rest = (
        HELPER.replace(function, "")
        .replace("SCALE = 3", "import other")
        .replace("inner(x)", "other.inner(x)")
    )
    assert (
        program(helper=rest, other=f"from math import floor\nSCALE = 3\n{function.replace('math.', '')}")
        == before
    )
    first, total = CELLS[2].split("\n\n")
    cells = [*CELLS[:2], f"{first}\nfrom other import *", *CELLS[3:]]
    assert program(cells, other=total)[1] == before[1]
    cells[2] = f"{first}\nfrom other import total"
    assert program(cells, other=total) == before


@pytest.mark.parametrize(
    "use",
    [
        "x = getattr(helper, 'unu' + 'sed')(1)",
        "from helper import *\nx = unused(1)",
        "from helper import unused\nx = eval('unused(1)')",
        "from helper import unused\nx = globals()['unused'](1)",
        "def late():\n    from helper import unused as f\n    return f(1)\nx = late()",
        "x = list(map(helper.unused, [1]))[0]",
        "x = helper.__dict__['unused'](1)",
    ],
)
def test_a_function_counts_however_it_is_reached(program, use):
    cells = [CELLS[0], use, "record({'x': x})"]
    assert program(cells)[0] != program(cells, helper=HELPER.replace("x + 9", "x + 1"))[0]


def test_swapping_two_imports_counts_although_both_functions_were_reached(program):
    files = {"one": "def f(): return 1", "two": "def f(): return 2"}
    cell = "from {} import f as a\nfrom {} import f as b\nrecord({{'x': a() - b()}})"
    first, second = (program([CELLS[0], cell.format(*names)], **files) for names in (files, [*files][::-1]))
    assert first[0] != second[0]


SETUP = (
    "import numpy as np, pandas as pd, matplotlib.pyplot as plt\nfrom paperlib.experiments import record\n"
)
SETUP += "from paperlib.publish.display import table\nrng = np.random.default_rng()\nxs = work()"


@pytest.mark.parametrize(
    ("cell", "counts"),
    [
        ("xs", False),
        ("print(f'{np.mean(xs):.2f}')", False),
        ("fig, ax = plt.subplots()\nfor x in xs:\n    ax.plot(x)\nax.set(title='A')\nplt.show()", False),
        ("frame = pd.DataFrame(xs).describe().round(2)\ntable(frame, 'A caption')", False),
        ("def draw(x):\n    plt.plot(x)\ndraw(xs)", False),
        ("%matplotlib inline\nplt.plot(xs)", False),
        ("print(rng.normal())", True),
        ("print(np.random.rand())", True),
        ("xs.sort()", True),
        ("xs.set(rate=2)", True),
        ("for left in plt.subplots(2)[1]:\n    left.set(xlabel='x')", False),
        ("xs[0] = 1", True),
        ("xs += [1]", True),
        ("xs = xs[:2]", True),
        ("np.add(xs, 1, out=xs)", True),
        ("xs.dropna(inplace=True)", True),
        ("pd.DataFrame(xs).to_csv('out.csv')", True),
        ("def change(x):\n    x[0] = 1\nchange(xs)", True),
        ("assert len(xs)", True),
        ("%%time\nxs.pop()", True),
        ("!touch file", True),
        ("this cannot be parsed", True),
    ],
)
def test_a_cell_before_the_record_counts_unless_it_only_shows(tmp_path, cell, counts):
    def digest(*cells):
        return code_of(
            [SETUP, *map(as_python, cells), "record({'x': xs, 'y': rng.normal()})"], tmp_path
        ).digest

    assert (digest(cell) != digest()) == counts


@pytest.mark.parametrize(
    ("cell", "counts"),
    [
        ("plt.plot(xs.anything())", False),
        ("print(record({'y': 1}))", True),
        ("plt.plot(xs)\nplt.savefig('a.png')", True),
        ("xs.fit()", True),
        ("import from_another_folder\nprint(from_another_folder.report(xs))", True),
    ],
)
def test_a_cell_after_the_last_record(tmp_path, cell, counts):
    before = [SETUP, "record({'x': xs})"]
    assert (code_of([*before, cell], tmp_path).digest != code_of(before, tmp_path).digest) == counts


def test_what_a_notebook_shows_is_its_result_if_it_records_nothing(tmp_path):
    assert code_of(["print(1)"], tmp_path).digest != code_of(["print(2)"], tmp_path).digest


@pytest.mark.parametrize(
    ("file", "function", "counts"),
    [
        ("kdstm/losses.py", "distillation_loss", True),
        ("kdstm/vmf.py", "sample", True),  # through a module's attribute
        ("baselines/gru.py", "gru_states", True),  # through a name in a string
        ("core/arrays.py", None, False),
        ("posterior/exact.py", "*", False),
        ("publish/display.py", "*", False),
    ],
)
def test_edits_to_the_package(root, tmp_path, monkeypatch, file, function, counts):
    notebook = read_notebook(root / "notebooks/kdstm/experiments.py")
    before = notebook.code
    shutil.copytree(root / "paperlib", tmp_path / "paperlib", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(modules, "PACKAGE", tmp_path / "paperlib")
    path = tmp_path / "paperlib" / file
    tree = ast.parse(reworded(path.read_text("utf-8"), random.Random(0)))
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and function in (node.name, "*"):
            node.body.insert(0, ast.parse("edit = 1").body[0])
    path.write_text(f"{ast.unparse(tree)}\ndef added(): return 1", "utf-8")
    assert notebook.read_code().changed_since(before.digest, before.files) == [f"paperlib/{file}"] * counts
