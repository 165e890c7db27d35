"""Two annotators' files and a rewritten page, in Chromium and in Firefox."""

import shlex
import shutil

import pytest

from tests.report.firefox import firefox_page
from tests.report.pages import BIRDS, CAFE, REPORT, page_of, press, save
from tests.support import SYSTEMS, arcs_of, run, words_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on PATH")
    with firefox_page(program, tmp_path_factory.mktemp("firefox")) as page:
        yield page


@pytest.fixture(params=["chromium", "firefox"])
def open_page(request):
    if request.param == "chromium":
        return request.getfixturevalue("visit")
    page = request.getfixturevalue("firefox")
    return lambda path: page.goto(path.as_uri()) or page


def answers_in(path):
    return [[f"{head}/{deprel}" for _, head, deprel in own] for own in arcs_of(path.read_text())]


def test_every_clash_between_two_annotators_is_shown_and_decided(open_page, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(page_of(REPORT, [CAFE, BIRDS]), encoding="utf-8")
    page = open_page(path)
    # Hers: outside ← birds, She is PRON, and Cafés is the root.
    press(page, "2 Home t p r o n Enter PageDown PageDown o 0 Enter")
    hers = save(page, tmp_path)[0].rename(tmp_path / "hers.conllu")
    page.evaluate("localStorage.clear()")
    page.reload()
    # His: birds ← outside, She is NOUN, and close is the root.
    press(page, "PageDown o 4 Enter Enter Home t n o Enter PageDown PageDown h Enter")
    page.set_input_files("#file", hers)
    said = " ".join(page.inner_text("#clashes").split())
    for part in ("3 clashes", "two roots", "make a cycle", "UPOS NOUN", "UPOS PRON"):
        assert part in said
    press(page, "Escape")
    page.reload()
    assert "3 loaded answers" in page.inner_text("#waiting")
    page.click("#waiting button")
    for choice in ("mine", "theirs", "theirs"):
        page.click(f"#clashes li .{choice}")
    assert page.inner_text("#clashes") == "Every clash is decided."
    press(page, "Escape")
    both = save(page, tmp_path)[0]
    assert answers_in(both) == [["_/_", "0/root"], ["_/_", "_/_", "_/_", "3/nmod"]]
    assert words_of(both.read_text())[1][0].upos == "PRON"


def test_an_answer_given_after_save_outlives_the_command_that_rewrites_the_page(open_page, folder):
    options = "--html", "page.html", "--review", 6, "--method", "vote", "--part", "1/2"
    run("merge", *SYSTEMS, "-o", "merged.conllu", *options)
    page = open_page(folder / "page.html")
    press(page, "Enter")
    first, command = save(page, folder)
    press(page, "r v o c Enter")
    assert run(*shlex.split(command)[1:]).exit_code == 0
    page.reload()
    assert "1 answer that you had not saved is kept" in page.inner_text("#notices")
    second, command = save(page, folder)
    assert first.name in command
    assert run(*shlex.split(command)[1:]).exit_code == 0
    (answer,) = (arc for own in answers_in(second) for arc in own if arc != "_/_")
    assert answer.endswith("/vocative")
    page.reload()
    assert page.evaluate("document.getElementById('notices').textContent") == ""
