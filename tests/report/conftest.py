"""Pages are opened from a file in headless Chromium, and used as a person would."""

import os
import shutil
from itertools import chain, count

import pytest

from tests.report.pages import REPORT, page_of, resize


@pytest.fixture(scope="package")
def tab():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_context(offline=True).new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        browser.close()


@pytest.fixture
def visit(tab):
    """Opens a file. Any script error, console message or request for another file fails a test."""
    trouble, opened = [], set()
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: request.url in opened or trouble.append(request.url),
    }

    def open_file(path, view="check", width=1200, height=800, scheme="light"):
        opened.add(path.as_uri())
        resize(tab, width, height)
        tab.emulate_media(color_scheme=scheme)
        if tab.url.partition("#")[0] == path.as_uri():
            # Writing the document anew takes a third of the time of going there.
            tab.evaluate("hash => history.replaceState(null, '', hash)", f"#view={view}")
            tab.set_content(path.read_text(encoding="utf-8"))
        else:
            tab.goto(f"{path.as_uri()}#view={view}")
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_file
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.evaluate("localStorage.clear()")
    assert trouble == []


@pytest.fixture(scope="package")
def shared_file(tmp_path_factory):
    return tmp_path_factory.mktemp("shown") / "page.html"


@pytest.fixture
def show(visit, shared_file, tmp_path):
    """Opens a page of these sentences. Every test's first has one path, where the tab can stay."""
    paths = chain([shared_file], (tmp_path / f"page{number}.html" for number in count()))

    def open_page(*sentences, report=REPORT, view="sentences", **window):
        path = next(paths)
        path.write_text(page_of(report, sentences), encoding="utf-8")
        return visit(path, view, **window)

    return open_page
