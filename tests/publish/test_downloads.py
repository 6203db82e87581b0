import nbformat
import pytest
from pybtex.database import parse_string

from paperlib.publish.site.downloads import as_download, colab_address, colab_setup, plain_markdown

MYST = """See {eq}`second`, [the next
chapter](method.py#stages), [below](#end) and [POT](https://example.org/a.md). $f[x](y)$

:::{admonition} Theorem 5
:class: warning
One.

$$
a
$$ (second)
:::"""
PLAIN = """See (2), the next
chapter, below and [POT](https://example.org/a.md). $f[x](y)$

> **Theorem 5**
>\x20
> One.
>\x20
> $$
> a
> \\tag{2}
> $$"""


def test_myst_becomes_plain_markdown():
    assert plain_markdown(MYST, ["first", "second"], {}) == PLAIN


def test_a_proof_inside_a_statement_is_quoted_twice():
    proof = ":::{admonition} Proof\n:class: proof dropdown\nAs.\n:::"
    myst = f"::::{{admonition}} Lemma\n:class: theorem\n\nSo.\n{proof}\n::::"
    assert plain_markdown(myst, [], {}) == "> **Lemma**\n> \n> So.\n> > **Proof**\n> > \n> > As."


@pytest.mark.parametrize(
    ("myst", "plain"),
    [
        ("{cite:p}`one`", "(van Dam, 2001)"),
        ("{cite:t}`two`", "Vulić and Roe (2002)"),
        ("{cite:p}`three, one`", "(Doe et al., 2003; van Dam, 2001)"),
        ("{cite:p}`absent`", "(absent)"),
    ],
)
def test_a_citation_is_spelled_out(myst, plain):
    entries = r"""@misc{one, author = {van Dam, A.}, year = {2001}}
        @misc{two, author = {Vuli{\'c}, B. and C. Roe}, year = {2002}}
        @misc{three, author = {Doe, D. and Roe, C. and Poe, E.}, year = {2003}}"""
    assert plain_markdown(myst, [], parse_string(entries, "bibtex").entries) == plain


def test_a_download_keeps_the_code_and_folds_the_solutions(tmp_path):
    path = tmp_path / "chapter.py"
    path.write_text(
        '# %% [markdown]\n# # Title\n\n# %% tags=["parameters"]\nseed = 0\n\n'
        '# %%\nChapter()\n\n# %% tags=["solution", "hide-cell"]\nprint(seed)\n'
    )
    notebook = nbformat.reads(as_download(path), 4)
    nbformat.validate(notebook)
    title, _, parameters, _, solution = notebook.cells
    assert (title.source, parameters.source, parameters.metadata) == (
        "# Title",
        "seed = 0",
        {"tags": ["parameters"]},
    )
    assert solution.source == "%%solution\nprint(seed)" and solution.metadata.jupyter.source_hidden
    assert notebook.metadata.kernelspec.name == "python3"


def test_colab_is_offered_only_for_a_repository_on_github(monkeypatch):
    monkeypatch.delenv("PAPERLIB_REPOSITORY", raising=False)
    assert (colab_setup(), colab_address("a/b")) == (None, None)
    monkeypatch.setenv("PAPERLIB_COMMIT", "abc")
    monkeypatch.setenv("PAPERLIB_REPOSITORY", "file:///mine")
    assert colab_setup().endswith('git+file:///mine@abc"') and colab_address("a/b") is None
    monkeypatch.setenv("PAPERLIB_REPOSITORY", "https://github.com/owner/name.git")
    assert colab_address("a/b") == "https://colab.research.google.com/github/owner/name/blob/colab/a/b.ipynb"
