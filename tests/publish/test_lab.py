"""A chapter and its figure in a live JupyterLab."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlparse

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def open_in_lab(root, browser, wait_until, tmp_path):
    """Start `make lab` on `tmp_path`. The function opens a file there, with no other host in reach."""
    options = "--no-browser --allow-root --ip=127.0.0.1 --IdentityProvider.token=test"
    options += f" --ServerApp.root_dir={tmp_path}"
    options += " --LabApp.news_url=None --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    folders = {name: str(tmp_path / name) for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR")}
    command = ["make", "lab", f"BIN={Path(sys.executable).parent}", "READY=", f"LAB_OPTIONS={options}"]

    def open_file(name):
        (opener,) = wait_until(lambda: list(tmp_path.glob("*/jpserver-*-open.html")), 120)
        page.goto(opener.as_uri())
        page.locator(".jp-DirListing-itemText", has_text=name).dblclick()
        return page

    server = subprocess.Popen(command, cwd=root, env=os.environ | folders, start_new_session=True)
    with server, browser.new_page() as page:
        page.set_default_timeout(120_000)
        page.route(lambda url: urlparse(url).hostname not in (None, "127.0.0.1"), lambda route: route.abort())
        try:
            yield open_file
        finally:
            os.killpg(server.pid, signal.SIGTERM)  # ending make alone would leave the server running


CHAPTER = r"""# %% [markdown]
# # A chapter
#
# LDA {cite:p}`blei2003` obeys {eq}`rule`.
#
# :::{admonition} Theorem 1
# :class: theorem
# $$
# a = b
# $$
#
# $$
# b = c
# $$ (rule)
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
# Ask {cite:t}`blei2007`.
# :::

# %%
import matplotlib.pyplot as plt

from paperlib.publish.chapter import Chapter
from paperlib.publish.display import figure, say
from paperlib.publish.explore import Control, Figure, View, points

chapter = Chapter()

# %% tags=["solution", "hide-cell"]
say(f"The answer is {6 * 7}.")

# %% tags=["hide-input"]
plt.plot([0, 1])
figure("A line.", "It rises.")

# %%
def view(name, n):
    return View([points([[n], [n]], "red")], {}, f"{name} is at {n}.")


Figure([Control("Name", ["A", "B"], 1), Control("Place", [0, 1], 1, slider=True)], view, "A dot.", "A dot.")
"""


def test_a_chapter_reads_as_in_the_book_follows_its_controls_and_saves_unchanged(root, open_in_lab, tmp_path):
    from playwright.sync_api import expect

    header = (root / "notebooks/start/first_look.py").read_text("utf-8").partition("# %%")[0]
    (path := tmp_path / "chapter.py").write_text(header + CHAPTER, "utf-8")
    page = open_in_lab("chapter.py")
    page.get_by_text("LDA (Blei et al., 2003) obeys (1).").wait_for()
    expect(page.locator("aside.theorem .katex-display")).to_have_count(2)
    proof = page.locator("details.proof")
    expect(proof.get_by_text("Blei and Lafferty (2007)")).to_be_hidden()
    proof.locator("summary").click()
    expect(proof.get_by_text("Blei and Lafferty (2007)")).to_be_visible()

    page.get_by_text("(ipykernel) | Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu-item[data-command='runmenu:run-all']").click()
    page.locator("paperlib-figure .point").first.wait_for(state="attached")
    page.get_by_role("radio", name="B").press("ArrowUp")
    page.locator("paperlib-figure").get_by_role("slider").press("Home")
    page.get_by_text("A is at 0.").wait_for()

    answer = page.get_by_text("The answer is 42.")
    expect(answer).to_be_hidden()
    page.get_by_text("Show solution").click()
    expect(answer).to_be_visible()

    page.locator(".jp-InputPlaceholder:visible", has_text="plt.plot").click()  # unfolding leaves no diff
    page.locator(".jp-CodeCell", has_text="chapter = Chapter()").locator(".jp-InputCollapser").click()
    written = path.stat().st_mtime_ns
    with page.expect_response(lambda answer: answer.request.method == "PUT" and "api/contents" in answer.url):
        page.get_by_role("button", name="Save").click()
    assert path.stat().st_mtime_ns > written
    assert path.read_text("utf-8") == header + CHAPTER
