"""The book as users get it: from a wheel or a git URL, built elsewhere and read from disk."""

import os
import shutil
import site
import subprocess
import sys
from pathlib import Path
from urllib.parse import urldefrag, urlparse
from urllib.request import url2pathname

import pytest

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def install(requirement, folder):
    """Install paperlib alone into a new environment that borrows this one's libraries."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(folder / "bin/python", "-m", "pip", "install", *options, requirement, cwd=folder)
    return packages / "paperlib"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def repository(root, tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root).split(
        "\0"
    ):
        if (root / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "all"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return folder / "env/bin/paperlib", install(*folder.glob("*.whl"), folder / "env")


@pytest.fixture(scope="module")
def book(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    run(installed[0], "book", "my book", cwd=folder)
    return folder / "my book"


def test_a_wheel_and_a_git_url_carry_the_checkouts_book(repository, installed, book, tmp_path):
    assert contents(install(f"git+{repository.as_uri()}", tmp_path)) == contents(installed[1])
    for part in ("notebooks", "book"):
        assert contents(book / part) == contents(repository / part)


def test_every_page_shows_from_disk_with_no_network(book, browser):
    html, context = book / "_build/html", browser.new_context(offline=True)
    page, problems = context.new_page(), []
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url)
    )
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: "THEBE_JS_URL" in error.message or problems.append(error.message))
    chapters = sorted(html.glob("notebooks/*/*.html"))
    assert len(chapters) == len(list(book.glob("notebooks/*/*.py")))
    for path in [*chapters, *html.glob("book/**/*.html")]:
        page.goto(path.as_uri(), wait_until="load")
        page.wait_for_function(
            "[...document.querySelectorAll('.math')].every(m => m.querySelector('mjx-container'))"
        )
        assert page.locator("mjx-merror").count() == 0, path
        assert page.evaluate(
            "[...document.querySelectorAll('article img')].every(i => i.naturalWidth && i.alt)"
        ), path
        if path in chapters:
            assert page.locator("article img").count() > 0, path
            assert "$" not in page.inner_text("article"), path
        for link in page.evaluate("[...document.querySelectorAll('article a[href]')].map(a => a.href)"):
            if link.startswith("file:"):
                assert Path(url2pathname(urlparse(urldefrag(link).url).path)).exists(), link
    assert problems == []


@pytest.fixture
def tiny_book(root, tmp_path):
    """A one-page book with the real configuration, beside a copy of the package that a test may edit."""
    shutil.copytree(root / "paperlib", tmp_path / "code/paperlib")
    folder = tmp_path / "tiny"
    shutil.copytree(root / "book/_static", folder / "book/_static")
    shutil.copy(root / "_config.yml", folder)
    (folder / "book/results").mkdir()
    (folder / "_toc.yml").write_text("format: jb-book\nroot: page\n")

    def build(cell, *options, prose=""):
        header = (
            "# ---\n# jupyter:\n#   kernelspec: {display_name: P, language: python, name: python3}\n# ---\n"
        )
        (folder / "page.py").write_text(f"{header}\n# %% [markdown]\n# # Page\n# {prose}\n\n# %%\n{cell}\n")
        command = [sys.executable, "-m", "paperlib", "book", *map(str, options)]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "code")}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        return None if done.returncode else (folder / "_build/html/page.html").read_text()

    return build


def test_output_is_cached_but_never_stale(tiny_book, root, tmp_path):
    cell = """import paperlib
from paperlib.experiments import load_records
from paperlib.publish.sources import shown_results
with open("../executions", "a") as file:
    file.write("x")
print("seen", getattr(paperlib, "EDIT", 0), load_records(shown_results())["run"].nunique())"""
    assert "seen 0 0" in tiny_book(cell)
    assert "New words" in tiny_book(cell, prose="New words")
    assert (tmp_path / "executions").read_text() == "x"

    with (tmp_path / "code/paperlib/__init__.py").open("a") as file:
        file.write("EDIT = 7\n")
    assert "seen 7 0" in tiny_book(cell)
    shutil.copy(next((root / "book/results").rglob("*.json")), tmp_path / "tiny/book/results")
    assert "seen 7 1" in tiny_book(cell)
    assert "seen 7 0" in tiny_book(cell, "--results", tmp_path / "code")


@pytest.mark.parametrize(
    ("cell", "prose"),
    [("1 / 0", ""), ("import warnings; warnings.warn('look')", ""), ("pass", "[a broken link](nowhere.md)")],
)
def test_failures_and_warnings_fail_the_build_every_time(tiny_book, cell, prose):
    assert [tiny_book(cell, prose=prose) for _ in range(2)] == [None, None]


def test_make_lab_opens_a_chapter_as_a_notebook(root, browser, wait_until, tmp_path):
    options = "--no-browser --allow-root --ip=127.0.0.1 --IdentityProvider.token=test"
    options += f" --ServerApp.root_dir={tmp_path}"
    options += " --LabApp.news_url=None --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    shutil.copy(root / "notebooks/ssl/topic_models.py", tmp_path)
    folders = {name: str(tmp_path / name) for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR")}
    command = ["make", "lab", f"BIN={Path(sys.executable).parent}", "READY=", f"LAB_OPTIONS={options}"]
    with subprocess.Popen(command, cwd=root, env=os.environ | folders) as server:
        try:
            (opener,) = wait_until(lambda: list(tmp_path.glob("*/jpserver-*-open.html")), 120)
            page = browser.new_page()
            page.goto(opener.as_uri())
            page.locator(".jp-DirListing-itemText", has_text="topic_models.py").dblclick(timeout=90_000)
            page.locator(".jp-Notebook h1", has_text="Topic models").wait_for(timeout=90_000)
            # JupyterLab draws cells one by one, and only near the window.
            page.locator(".jp-Notebook .jp-CodeCell", has_text="profile").first.wait_for(timeout=90_000)
        finally:
            server.terminate()
