"""What people answered with a release still counts, all of it."""

import io
import json
import os
import shutil
from pathlib import Path

import pytest

import depagg
from tests.released.stored import HERE, answers_in, text_of
from tests.support import GOLD, SYSTEMS, run, words_of
from tests.treebanks import blocks_of

DOWNLOADS = ["0.2.0/corrections.conllu", "0.3.0/corrections.conllu", "0.4.0/downloads/first.conllu"]
EDITED_REVIEWS = ["0.2.0/review.conllu", "0.3.0/review.conllu"]


def written_at(result, cells):
    merged = words_of(result.text)
    return {(n, id, column): getattr(merged[n - 1][id - 1], column) for n, id, column in cells}


@pytest.mark.parametrize("method", [None, "families"])
@pytest.mark.parametrize("path", [*DOWNLOADS, *EDITED_REVIEWS])
def test_every_answer_is_held(path, method):
    result = depagg.merge(SYSTEMS, corrections=HERE / path, method=method)
    answers = answers_in(text_of(path))
    assert written_at(result, answers) == answers
    arcs = {(number, id) for number, id, column in answers if column in ("head", "deprel")}
    assert result.corrections.checked_words == len(arcs) > 10


def test_a_download_of_0_4_0_replaces_the_answers_that_it_changed_or_took_back():
    first, last = (answers_in(text_of(f"0.4.0/downloads/{x}.conllu")) for x in ("first", "second"))
    assert first.keys() - last.keys()
    assert last.items() - first.items()
    result = depagg.merge(SYSTEMS, corrections=HERE / "0.4.0/downloads", method="vote")
    assert written_at(result, last) == last
    assert result.corrections.checked_words == sum(column == "head" for _, _, column in last)


def test_of_a_review_file_of_0_4_0_only_the_read_and_the_changed_sentence_count():
    *counted, _unread = blocks_of(text_of("0.4.0/review.conllu"))
    answers = answers_in("".join(counted))
    result = depagg.merge(SYSTEMS, corrections=HERE / "0.4.0/review.conllu", method="vote")
    arcs = {cell: value for cell, value in answers.items() if cell[2] in ("head", "deprel")}
    assert written_at(result, arcs) == arcs
    assert result.corrections.checked_words == len(arcs) / 2


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_answers_saved_from_a_check_change_the_same_bytes_of_the_treebank(release):
    depagg.apply(GOLD, HERE / release / "check-corrections.conllu", output := io.BytesIO())
    applied = text_of(f"{release}/check-applied.conllu.gz")
    assert output.getvalue().decode() == applied != GOLD.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("option", "path"),
    [("-o", path) for path in DOWNLOADS]
    + [("--review-file", path) for path in (*EDITED_REVIEWS, "0.4.0/review.conllu")],
)
def test_no_output_overwrites_them(option, path, folder):
    shutil.copy(HERE / path, "mine.conllu")
    assert run("merge", *SYSTEMS, "--method", "vote", option, "mine.conllu").exit_code != 0
    assert Path("mine.conllu").read_bytes() == (HERE / path).read_bytes()


def test_a_review_file_that_nobody_edited_is_replaced(folder):
    shutil.copy(HERE / "0.3.0/review-untouched.conllu", "review.conllu")
    depagg.merge(SYSTEMS, method="vote", review_file="review.conllu", review=2)
    assert len(words_of(Path("review.conllu").read_text(encoding="utf-8"))) == 2


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


def page_with_storage(browser, folder, release):
    """Open page.html in a browser that holds what a page of the release stored at that path."""
    page = browser.new_context(offline=True).new_page()
    page.goto((folder / "page.html").as_uri())
    here = page.evaluate("location.pathname").removesuffix("/page.html")
    items = json.loads(text_of(f"{release}/storage.json").replace("FOLDER", here))
    page.evaluate("items => Object.assign(localStorage, items)", items)
    page.reload()
    return page


def assert_saves(page, path):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    now = answers_in(download.value.path().read_text(encoding="utf-8"))
    then = answers_in(text_of(path))
    assert {cell: now.get(cell) for cell in then} == then


@pytest.mark.slow
def test_the_page_takes_the_answers_that_0_2_0_left_in_the_browser(browser, folder):
    depagg.merge(SYSTEMS, model=HERE / "0.2.0/models/offsets.json", html="page.html", review=80)
    page = page_with_storage(browser, folder, "0.2.0")
    # A page whose arcs or confidences differ from that release's asks first.
    for button in page.get_by_role("button", name="Take them").all():
        button.click()
    assert_saves(page, "0.2.0/corrections.conllu")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"review": 20}, {"review": 200, "method": "families"}])
@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
def test_the_page_has_the_answers_that_were_left_in_the_browser(browser, folder, options, release):
    depagg.merge(SYSTEMS, html="page.html", **options)
    assert_saves(page_with_storage(browser, folder, release), f"{release}/storage.conllu")
