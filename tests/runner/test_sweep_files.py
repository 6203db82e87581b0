from pathlib import Path

import pytest

from paperlib.runner.notebooks import Notebook, read_notebook
from paperlib.runner.sweep_files import read_sweep

START = "notebook: notebooks/toy.py\n"
NESTED_ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.fixture
def sweep(write_notebook):
    write_notebook()

    def read(text, encoding="utf-8"):
        Path("s.yml").write_text(text, encoding=encoding)
        return read_sweep("s.yml")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_people_mean(sweep, encoding):
    points = sweep(
        START + "parameters: {name: no}\ngrid:\n  rate: [1e-3, 2]\n  seed: [010, 1e2]\n", encoding
    ).points
    assert [(point["rate"], point["seed"]) for point in points] == [
        (0.001, 10),
        (2, 10),
        (0.001, 100),
        (2, 100),
    ]
    assert [type(value) for value in points[-1].values()] == [str, float, int]


def test_an_alias_stands_for_its_anchor(sweep):
    found = sweep(START + "grid:\n- {seed: &seeds [1, 2]}\n- {seed: *seeds, name: [b]}\n")
    assert found.points == [{"seed": 1}, {"seed": 2}, {"seed": 1, "name": "b"}, {"seed": 2, "name": "b"}]


def test_several_grids_are_joined_without_repeats(sweep):
    found = sweep(START + "grid:\n- {seed: [0, 1]}\n- {rate: [0.5, 0.1]}\n")
    assert found.points == [{"seed": 0}, {"seed": 1}, {"rate": 0.1}]
    assert sweep(START + "grid:\n").points == [{}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "s.yml is empty"),
        ("- a", "line 1: A sweep file must be made of"),
        ("grid: {}", "line 1: The key `notebook` is missing"),
        ("\nnotebook: gone.py", "line 2: There is no notebook at gone.py"),
        (START + "grids: {}", "line 2: Unknown key 'grids'. Did you mean 'grid'"),
        (START + "grid:\n  sead: [1]", "line 3: .*'sead'.*Known: seed, rate, name, fast"),
        (START + "grid:\n  seed:\n  - 1\n  - one", "line 5: seed must be a whole number"),
        (START + "grid:\n  seed: 3", "line 3: .*needs a list"),
        (START + "grid:\n  seed: []", "line 3: .*needs a list"),
        (START + "grid:\n  seed: [1]\n  seed: [2]", 'line 4: .*duplicate key "seed"'),
        (START + "parameters: {seed: 1}\ngrid: {seed: [1]}", "line 3: seed is in both"),
        (START + "parameters: {seed: true}", "line 2: seed must be a whole number"),
        (START + "parameters: {rate: 1e999}", "line 2: rate must be .*finite"),
        (START + "parameters: {fast: 1}", "line 2: fast must be true or false"),
        (START + "parameters: {name: !!python/name:os.getcwd ''}", "line 2: name must be text"),
        (START + "grid: {seed: [1}", "line 2: this is not YAML"),
        (START + "format_version: 2\nnew_key: 1", "line 2: .*Upgrade paperlib"),
        (START + f"grid: {{seed: {[*range(400)]}, rate: {[*range(400)]}}}", "160,000 runs"),
        (START + f"grid: [&g {{seed: &a {[*range(300)]}, rate: *a}}{', *g' * 5}]", "540,000 runs"),
        (START + NESTED_ALIASES, "s.yml: Its aliases stand for over 100,000 characters"),
        (START + "parameters: &a {name: *a}", "s.yml: .*inside its own anchor"),
        (START + "grid:\n" + "- " * 1000, "s.yml: It is nested too deeply"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_is_refused_with_its_line(sweep, text, message):
    with pytest.raises(ValueError, match=message):
        sweep(text)


def test_filters(sweep):
    whole = sweep(START + "grid: {seed: [0, 1, 2], rate: [0.1, 1]}")
    assert whole.only(["seed=0,2", "rate=1e-1", "name=a"]).points == [
        {"seed": 0, "rate": 0.1},
        {"seed": 2, "rate": 0.1},
    ]
    for condition, message in {
        "seed=7": "values are 0, 1, 2",
        "seed": "NAME=VALUE",
        "x=1": "Known: seed",
    }.items():
        with pytest.raises(ValueError, match=message):
            whole.only([condition])


def test_command_line_values_take_the_type_of_the_default(write_notebook):
    notebook = read_notebook(
        write_notebook(parameters="a = 'x'\nb: float = 1.0\nc = (1, 2)\nd = None\ne = True")
    )
    typed = {"a": "007", "b": "3", "c": "[1e-3]", "d": "None", "e": "false"}
    assert [notebook.parsed(*item) for item in typed.items()] == ["007", 3.0, [0.001], None, False]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(text, text) for text in ("2024-01-01", "0x1F", "0o7", "1_0.5", ".inf", "12:30", "yes", "=", "<<")],
        *[("010", 10), ("1_000", 1000), (".5e3", 500.0), ("-1.", -1.0), ("TRUE", True), ("~", None)],
    ],
)
def test_a_scalar_keeps_the_meaning_that_it_had_in_version_1(write_notebook, text, value):
    write_notebook(parameters="anything = None")
    Path("s.yml").write_text(f"{START}parameters:\n  anything: {text}")
    (point,) = read_sweep("s.yml").points
    assert repr(point["anything"]) == repr(value)


@pytest.mark.parametrize(
    ("default", "typed", "value"),
    [
        (None, "issue #12 fix", "issue #12 fix"),
        (None, "Re: hello", "Re: hello"),
        (None, "[draft] one # two", "[draft] one # two"),
        (None, "3 # 4", "3 # 4"),
        (None, "'3'", "3"),
        (None, "-1e-3", -0.001),
        ((1, 2), "(3, 4)", (3, 4)),
        ([(1, 2)], "[[3, 4], [5, 6]]", [(3, 4), (5, 6)]),
        ({1: (0.5,)}, "{2: [0.1]}", {2: (0.1,)}),
        ({"a": 1}, "1: 2", {"1": 2}),
    ],
)
def test_a_typed_value_reaches_the_notebook_whole(default, typed, value):
    notebook = Notebook("toy", "", {"x": default, "untouched": {1: (2, 3)}})
    assert notebook.assignments(notebook.resolved({"x": notebook.parsed("x", typed)})) == f"x = {value!r}"


def test_a_computed_default_is_refused(write_notebook):
    with pytest.raises(ValueError, match=r"toy\.py.*size needs a plain value"):
        read_notebook(write_notebook(parameters="size = len('ab')"))


def test_a_chapter_has_one_name_from_anywhere(root, monkeypatch, tmp_path):
    for folder in (root, root / "notebooks" / "kdstm", tmp_path):
        monkeypatch.chdir(folder)
        assert read_notebook(root / "notebooks/kdstm/method.py").name == "kdstm/method"


def test_the_books_sweeps_and_chapters_are_well_formed(root, monkeypatch):
    monkeypatch.chdir(root)
    swept = {read_sweep(path).notebook.name for path in Path("notebooks/sweeps").glob("*.yml")}
    chapters = [read_notebook(path) for path in Path("notebooks").glob("*/*.py")]
    chapters = [chapter for chapter in chapters if "seed" in chapter.defaults]  # the others only show records
    assert swept == {chapter.name for chapter in chapters}
    for chapter in chapters:
        assert chapter.defaults.items() >= {"seed": 0, "profile": "quick", "device": "auto"}.items()
