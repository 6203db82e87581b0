"""The book as users get it: from a wheel or a git URL, built elsewhere and read from disk.

To check a book that is already built: PAPERLIB_BUILT_BOOK=DIR pytest THIS_FILE -k 'pages or link or record'
"""

import json
import os
import re
import shutil
import site
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

import numpy as np
import pytest
import yaml
from bs4 import BeautifulSoup

from paperlib.publish.results import Results
from paperlib.publish.site.downloads import as_download, colab_setup
from paperlib.publish.site.rows import read_rows
from paperlib.publish.verdicts import with_count
from paperlib.runner.notebooks import read_notebook
from paperlib.runner.recheck import differences, same_arithmetic
from paperlib.runner.records import read_records, run_key

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("book")]  # one worker, so one build
CHAPTERS = sorted(Path(__file__).parents[2].glob("notebooks/*/*.py"))
EXPERIMENTS = [path for path in CHAPTERS if "\nseed = " in path.read_text("utf-8")]  # the others show records


def run(*command, env=None, **options):
    variables = {name: value for name, value in (env or os.environ).items() if name != "PYTHONPATH"}
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, env=variables, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def borrowing_environment(folder):
    """Make an environment that borrows this one's libraries, and return the folder of its own."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return packages


def install(requirement, folder):
    packages = borrowing_environment(folder)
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
def book(installed, root):
    """The one build that these tests share. It stays in _build/wheel, where CI publishes it from."""
    shutil.rmtree(folder := root / "_build/wheel", ignore_errors=True)
    folder.mkdir(parents=True)
    run(installed[0], "book", "my book", "--strict", cwd=folder)
    return folder / "my book"


def test_a_wheel_and_a_git_url_carry_the_checkouts_book(repository, installed, book, tmp_path):
    assert contents(install(f"git+{repository.as_uri()}", tmp_path)) == contents(installed[1])
    for part in ("notebooks", "book"):
        assert contents(book / part) == contents(repository / part)


@pytest.fixture(scope="module")
def built(request):
    """The folder of a built book: the wheel's, unless another is named."""
    named = os.environ.get("PAPERLIB_BUILT_BOOK")
    return Path(named).resolve() if named else request.getfixturevalue("book")


def test_a_downloaded_chapter_runs_elsewhere(installed, book, browser, tmp_path):
    with browser.new_page(offline=True) as page:
        page.goto((book / "_build/html/notebooks/ssl/contrastive.html").as_uri(), timeout=120_000)
        file = download(page)
        file.save_as(tmp_path / file.suggested_filename)
    python = installed[0].with_name("python")
    run(python, "-m", "papermill", "contrastive.ipynb", "done.ipynb", cwd=tmp_path)
    cells = json.loads((tmp_path / "done.ipynb").read_text())["cells"]
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    html = "".join(line for output in outputs for line in output.get("text/html", []))
    wanted = ["<img", "<paperlib-figure", "plotly.js v", "From records, not run live"]
    assert [part for part in wanted if part not in html] == []


def test_the_notebook_for_colab_installs_its_commit_and_runs(repository, tmp_path, monkeypatch):
    commit = run("git", "rev-parse", "HEAD", cwd=repository).strip()
    monkeypatch.setenv("PAPERLIB_REPOSITORY", f"file://localhost{repository}")  # an older pip wants a host
    monkeypatch.setenv("PAPERLIB_COMMIT", commit)
    notebook = as_download(repository / "notebooks/start/first_look.py", colab_setup())
    (tmp_path / "chapter.ipynb").write_text(notebook, "utf-8")
    packages = borrowing_environment(tmp_path / "env")
    offline = {"PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_IGNORE_INSTALLED": "1"}
    offline["PIP_NO_BUILD_ISOLATION"] = "0"  # pip reads this one backwards
    python = tmp_path / "env/bin/python"
    variables = os.environ | offline | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    run(python, "-m", "papermill", "chapter.ipynb", "done.ipynb", cwd=tmp_path, env=variables)
    (origin,) = packages.glob("paperlib-*/direct_url.json")
    assert json.loads(origin.read_bytes())["vcs_info"]["commit_id"] == commit
    assert "The main theorem holds" in (tmp_path / "done.ipynb").read_text("utf-8")


def stored_for(built, name):
    """Return what a chapter measured and used while the book was built."""
    return json.loads((built / f"_build/outputs/notebooks/{name}.json").read_bytes())


@pytest.mark.parametrize("chapter", EXPERIMENTS, ids=lambda path: path.stem)
def test_a_quick_record_of_each_chapter_reproduces(chapter, built, root):
    notebook = read_notebook(chapter)
    records = read_records(root / "book/results", notebook.name).values()
    (default,) = (record for record in records if record.key == run_key(notebook.name, notebook.defaults))
    report = stored_for(built, notebook.name)["report"]
    hardware = default.hardware | report["hardware"]
    rerun = replace(default, metrics=report["metrics"], hardware=hardware, versions=report["versions"])
    assert default.metrics
    if same_arithmetic(default, rerun):
        assert differences(default, rerun) == []
    else:  # `recheck` would measure the spread between seeds, which would take three more builds
        names = [name for name in default.metrics if not re.search("^word/|seconds$", name)]
        old, new = (
            np.array([np.nan_to_num(np.array(run.metrics[name], dtype=float)).mean() for name in names])
            for run in (default, rerun)
        )
        assert np.mean(np.isclose(new, old, rtol=0.1, atol=0.02)) >= 2 / 3


@pytest.mark.parametrize("name", ["ssl/topic_models", "ssl/reconstruction", "ssl/contrastive"])
def test_a_theory_chapter_depends_on_no_classifier_and_no_record_of_one(built, name):
    stored = stored_for(built, name)
    used = " ".join([*stored["code"], *stored["inputs"]])
    assert "paperlib/posterior/exact.py" in used
    assert re.findall(r"(?i)paperlib/(?:classify|kdstm|baselines|cli)/|results/(?:beyond|kdstm)", used) == []


def test_each_verdicts_link_lands_on_its_tables_beside_the_same_verdict(built):
    parse = cache(lambda page: BeautifulSoup((built / "_build/html" / page).read_bytes(), "html.parser"))
    results = Results(built / "_build/results")
    rows = [row for paper in read_rows(built).values() for part in paper.values() for row in part]
    for row, shown in zip(rows, parse("book/verdicts.html").select(".verdict"), strict=True):
        page, anchor = shown.find("a", string="Evidence")["href"].removeprefix("../").split("#")
        target = parse(page).find(id=anchor)
        assert target and row.item in shown.text.replace("’", "'"), row.item
        if row.chapter:
            verdict, got, _ = row.finding(results)
            assert got in shown.text.replace("’", "'") and target.select("table")
            assert f"{row.item}: {with_count(verdict)}. {got}" in target.find_previous_sibling().text
            assert row.claim.erratum in target.find_parent("section").text


def test_pages_show_from_disk_with_no_network(built, browser):
    html = built / "_build/html"
    pages = sorted([*html.glob("notebooks/*/*.html"), *html.glob("book/**/*.html")])
    listed = re.findall(r"(?:root|file): (\S+)", (built / "_toc.yml").read_text())
    assert {html / f"{name}.html" for name in listed} <= set(pages)
    assert {path.with_suffix(".html") for path in built.glob("notebooks/*/*.py")} == {
        built / path.relative_to(html) for path in pages if path.is_relative_to(html / "notebooks")
    }
    problems = {}
    with browser.new_page(offline=True) as page:  # one for all, since each new one costs a second
        page.set_default_timeout(120_000)
        found = listen(page)
        for path in pages:
            page.set_viewport_size({"width": 1280, "height": 720})
            page.goto(path.as_uri(), wait_until="load")
            found += [*text_problems(page), *link_problems(page), *control_problems(page)]
            found += [*phone_problems(page), *size_problems(page, path)]
            if path.is_relative_to(html / "notebooks"):
                found += chapter_problems(page)
            if found:
                problems[path.relative_to(html).as_posix()] = found.copy()
                found.clear()
    assert not problems, yaml.dump(problems, allow_unicode=True)


@pytest.fixture
def visit(built, browser):
    """Open a page of the book from disk. Its console must stay clean."""
    with browser.new_page(offline=True) as page:
        page.set_default_timeout(120_000)
        found = listen(page)

        def open_page(name):
            page.goto(f"{(built / '_build/html').as_uri()}/{name}")
            return page

        yield open_page
    assert found == []


def test_the_front_pages_link_lands_on_table_1_and_back_finds_the_figure_in_step(visit):
    page = visit("book/index.html")
    reading = page.locator("paperlib-figure [role=status]:not(:empty)")
    reading.wait_for()
    page.get_by_role("slider").first.press("End")
    page.get_by_role("radio").first.check()

    page.get_by_role("link", name="times the error").click()
    page.wait_for_url("**/table_1.html#*")
    page.wait_for_function(
        "document.querySelector(':target tbody tr').getBoundingClientRect().bottom < innerHeight"
    )
    rows = page.locator(":target table").first.inner_text()
    assert "paper" in rows and "ours" in rows and "0.076" in rows

    page.go_back()
    reading.wait_for()
    shown = page.locator("paperlib-figure").inner_text()
    for control in page.locator("paperlib-figure input").all():  # as if each had just been moved there
        control.dispatch_event("input")
    assert page.locator("paperlib-figure").inner_text() == shown


def test_an_evidence_link_opens_its_table_in_view(visit):
    page = visit("book/verdicts.html")
    page.locator(".verdict", has_text="Figure C.2").get_by_role("link", name="Evidence").click()
    page.wait_for_url("**/wrong_priors.html#*")
    top = "document.querySelector(':target[open] table')?.getBoundingClientRect().top"
    page.wait_for_function(f"0 < {top} && {top} < 500")


@pytest.mark.parametrize(
    ("term", "place"),
    [
        ("condition number", "ssl/robustness"),
        ("distillation", "kdstm/transport"),
        ("Theorem 5", "ssl/contrastive"),
        ("GPU", "guide/batch"),
    ],
)
def test_the_search_pages_first_link_leads_to_the_explanation_and_no_page_is_repeated(visit, term, place):
    page = visit(f"search.html?q={term}")
    page.get_by_text("Search finished").wait_for()
    pages = each(page, "ul.search a", "e.pathname")
    assert len(pages) == len(set(pages))
    page.locator("ul.search a").first.click()
    page.wait_for_url(f"**/{place}.html#*")
    assert term.lower() in page.locator(":target > :is(h2, h3)").inner_text().lower()


def test_a_search_pages_summaries_hold_no_tex(visit, built):
    html = (built / "_build/html/notebooks/ssl/contrastive.html").read_text("utf-8")
    text = visit("search.html").evaluate("html => Search.htmlToText(html)", html)
    assert "Theorem 5" in text and "\\(" in html and "\\" not in text


def test_on_a_phone_pages_keep_row_names_in_view_and_close_their_contents(visit):
    page = visit("notebooks/ssl/table_1.html")
    page.set_viewport_size({"width": 400, "height": 800})
    page.locator(".secondary-toggle").click()
    contents = page.locator("#pst-secondary-sidebar-modal")
    contents.get_by_role("link", name="Table 1", exact=True).click()
    contents.wait_for(state="hidden")

    page.locator("#evidence-table-1-error > summary").click()
    box = page.locator("#evidence-table-1-error .scrolls.too-wide").first
    assert box.evaluate("box => (box.scrollLeft = 1000, box.scrollLeft)") > 20
    name = box.locator("tbody th", has_text="LDA").first
    assert name.bounding_box()["x"] >= box.bounding_box()["x"]


def test_the_pages_toolbar_offers_the_notebook(visit):
    page = visit("notebooks/start/first_look.html")
    page.locator(".dropdown-download-buttons").hover()
    with page.expect_download() as started:
        page.locator(".btn-download-notebook-button").click()
    assert started.value.suggested_filename == "first_look.ipynb"


def listen(page):
    """Return a list that collects the page's errors, and its remote and failed requests."""
    found, local = [], ("file:", "data:", "blob:")
    left = "net::ERR_ABORTED"  # the page was left before the file had loaded
    page.on(
        "request", lambda request: request.url.startswith(local) or found.append(f"asks for {request.url}")
    )
    page.on("requestfailed", lambda request: request.failure == left or found.append(f"lacks {request.url}"))
    page.on("console", lambda message: message.type != "error" or found.append(message.text))
    page.on("pageerror", lambda error: found.append(error.message))
    return found


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"all => all.map(e => {expression})")


def text_problems(page):
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(m => m.querySelector('mjx-container'))"
    )
    yield from each(page, "mjx-merror, mjx-mtext[style*='red']", "`bad TeX: ${e.outerHTML.slice(0, 200)}`")
    prose = page.evaluate("""() => {
        const copy = document.querySelector('article').cloneNode(true);
        copy.querySelectorAll('pre, code, script, style, mjx-container').forEach(e => e.remove());
        return copy.textContent;
    }""")
    yield from (f"raw TeX: {text}" for text in re.findall(r".{0,20}(?:\$|\\[a-zA-Z(\[]).{0,20}", prose))
    page.eval_on_selector_all(
        "img", "all => Promise.allSettled(all.map(e => (e.loading = 'eager', e.decode())))"
    )
    for source, width, alt in each(page, "article img", "[e.src.slice(0, 80), e.naturalWidth, e.alt]"):
        if not (width and alt):
            yield f"an image is broken or has no alt text: {source}"


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text()))


def local_path(link):
    return Path(url2pathname(urlparse(link).path))


def link_problems(page):
    for link in sorted(set(each(page, "a[href^='#'], a[href]:not([href*=':'])", "e.href"))):
        target, anchor = local_path(link), unquote(urlparse(link).fragment)
        if not target.is_file() or (anchor and anchor not in anchors(target)):
            yield f"broken link: {link}"


# What a figure shows: its marks and labels, less the ids that Plotly makes up.
DRAWING = "plot => plot.querySelector('.main-svg').innerHTML.replace(/(id|class|clip-path)=\"[^\"]*\"/g, '')"
# A control may rightly change only the sentence below, as a landmark does that adds nothing to the others.
SHOWN = f"plot => ({DRAWING})(plot) + plot.parentNode.querySelector('[role=status]').textContent"


def control_problems(page):
    from playwright.sync_api import TimeoutError

    for figure in page.locator("paperlib-figure").all():
        plot = figure.locator(".plot")
        figure.locator("[role=status]:not(:empty)").wait_for()
        if not (plot.get_attribute("aria-label") and figure.locator("+ figcaption").inner_text()):
            yield "a figure lacks its label or its caption"
        drawings = {plot.evaluate(DRAWING)}
        for control in figure.locator("input[type=range], input:checked").element_handles():
            before = plot.evaluate(SHOWN)
            control.press("ArrowRight" if control.input_value() == "0" else "ArrowLeft")
            try:
                changed = f"([plot, before]) => ({SHOWN})(plot) !== before"
                page.wait_for_function(changed, arg=[plot.element_handle(), before], timeout=30_000)
            except TimeoutError:
                yield f"{control.get_attribute('name')} does not change: {plot.get_attribute('aria-label')}"
            drawings.add(plot.evaluate(DRAWING))
        if len(drawings) == 1:
            yield f"no control moves the drawing: {plot.get_attribute('aria-label')}"


def phone_problems(page):
    from playwright.sync_api import TimeoutError

    page.set_viewport_size({"width": 400, "height": 800})
    page.eval_on_selector_all("article details", "all => all.forEach(e => e.open = true)")
    fits = """document.documentElement.scrollWidth <= 400 && [...document.querySelectorAll('.plot .main-svg')]
        .every(drawing => drawing.getBoundingClientRect().right <= 400)"""
    try:
        page.wait_for_function(fits, timeout=30_000)
    except TimeoutError:
        yield "wider than a phone"
    says_so = """[...document.querySelectorAll('article :is(table, img, mjx-math)')]
        .filter(e => e.checkVisibility() && e.getBoundingClientRect().right > 400)
        .map(e => e.closest('.too-wide'))
        .every(box => box && getComputedStyle(box).overflowX === 'auto'
            && getComputedStyle(box, '::before').content.includes('Scroll'))"""
    try:
        page.wait_for_function(says_so, timeout=30_000)
    except TimeoutError:
        yield "something runs off a phone's edge, and does not say that it scrolls"


def size_problems(page, path):
    images = {local_path(link) for link in each(page, "article img", "e.src") if link.startswith("file:")}
    if (size := sum(file.stat().st_size for file in {path, *images} if file.is_file())) > 3_000_000:
        yield f"{size:,} bytes"
    if page.evaluate("'Plotly' in window") != ("<paperlib-figure" in path.read_text()):
        yield "plotly.js should load exactly where there is a figure to explore"


def download(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="Download as a notebook").click()
    return started.value


def chapter_problems(page):
    yield from each(page, ".output.text_plain", "`a stray value: ${e.textContent.slice(0, 80)}`")
    if not each(page, "article figure.paperlib", "1"):
        yield "no figure or table"
    if each(page, ".tag_explore:not(:has(paperlib-figure))", "1"):
        yield "a cell tagged explore shows no figure: is that its last expression?"
    for prompt in each(page, ".tag_solution summary .collapsed", "e.textContent"):
        if prompt != "Show solution":
            yield f"a solution is folded under {prompt}"
    theorems, proofs = (
        set(each(page, f".admonition.{kind}", "getComputedStyle(e).borderLeftColor"))
        for kind in ("theorem", "proof")
    )
    if theorems & proofs:
        yield "a proof looks like a theorem"
    if each(page, ".admonition.dropdown:not(.toggle-hidden)", "1"):
        yield "a long proof is not folded"
    cells = json.loads(download(page).path().read_text())["cells"]
    prose = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    myst = r"\{[\w:-]+\}`|```\{.*|:::.*|\$\$ *\(.*|\]\((?!https?:)\S*?\)|(?m:^\(\S+\)=$)"
    yield from (f"MyST in the download: {text}" for text in re.findall(myst, prose))
