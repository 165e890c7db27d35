"""What people checked with release 0.2.0 still counts, all of it."""

import io
import os
import shutil

import pytest

import depagg
from tests.released.cases import GOLD, STORED, SYSTEMS, model_file, recorded, stored_text, trees
from tests.support import words_of


def answers_in(text):
    """Return `{(sentence number, word ID): (head, deprel)}` for the words that have either."""
    blocks = [block for block in text.split("\n\n") if block.strip()]
    return {
        (int(block.partition("# sentence_number = ")[2].split()[0]), int(word.id)): word[6:8]
        for block in blocks
        for word in words_of(block)[0]
        if word[6:8] != ("_", "_")
    }


@pytest.mark.parametrize("method", [None, "families"])
@pytest.mark.parametrize("name", ["corrections.conllu", "review.conllu"])
def test_every_stored_answer_is_held(name, method):
    result = depagg.merge(SYSTEMS, corrections=STORED / name, method=method)
    merged, answers = words_of(result.text), answers_in((STORED / name).read_text())
    assert result.to_dict()["checked_words"] == len(answers) > 10
    for (sentence, word), arc in answers.items():
        written = merged[sentence - 1][word - 1][6:8]
        assert all(given in ("_", cell) for given, cell in zip(arc, written, strict=True))


@pytest.mark.parametrize("name", ["corrections", "review"])
def test_stored_answers_give_the_trees_that_they_did_under_a_saved_model(name):
    rows, _ = trees(SYSTEMS, model=model_file("offsets"), corrections=STORED / f"{name}.conllu")
    assert "\n\n".join(map("\n".join, rows)) == stored_text(f"{name}.trees")


def test_answers_saved_from_a_check_change_the_same_bytes_of_the_treebank():
    depagg.apply(GOLD, STORED / "check-corrections.conllu", output := io.BytesIO())
    assert output.getvalue().decode() == stored_text("check-applied.conllu") != GOLD.read_text()


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.mark.slow
def test_the_page_of_the_same_merge_has_the_answers_that_the_browser_stored(browser, folder):
    depagg.merge(SYSTEMS, model=model_file("offsets"), html="page.html", review=40)
    page = browser.new_context(offline=True).new_page()
    page.goto((folder / "page.html").as_uri())
    page.evaluate("items => Object.assign(localStorage, items)", recorded("0.2.0/storage.json"))
    page.reload()
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    now = answers_in(download.value.path().read_text())
    then = answers_in((STORED / "corrections.conllu").read_text())
    assert {word: now.get(word) for word in then} == then
