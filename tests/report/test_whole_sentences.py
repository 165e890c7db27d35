"""Working through a whole sentence: the cursor, dragging, completion, and what fits the window."""

import re
from dataclasses import replace

import pytest

from depagg.report.review import Candidate
from scripts.scoreboard.keys import Annotator, Task
from tests.report.pages import (
    BIRDS,
    REPORT,
    boxes,
    chain,
    page_of,
    press,
    save,
    selected,
    sentence,
    styles,
    texts,
    tree,
    word,
)
from tests.support import row, words_of

pytestmark = pytest.mark.slow
# The words a to f hang from `go`, and all but c are doubtful. The least sure is e.
FLAT = sentence(
    word("go", 0, "root"),
    *(word(form, 1, "obj", 0.99 if form == "c" else 0.7) for form in "abcd"),
    word("e", 1, "obl", 0.3, priority=1),
    word("f", 1, "obl", 0.7),
)


@pytest.fixture
def whole(visit, shared_file):
    def open_page(*sentences):
        shared_file.write_text(page_of(REPORT, sentences, review_by="sentence"), encoding="utf-8")
        return visit(shared_file)

    return open_page


def test_the_cursor_starts_at_the_first_doubt_and_goes_on_from_where_it_is(whole):
    page = whole(FLAT)
    seen = selected(page)
    for keys in "ArrowRight Enter", "Enter", "Enter", "Enter":
        press(page, keys)
        seen += selected(page)
    assert seen == ["a", "d", "e", "f", "f"]
    assert "C confirms the rest" in page.inner_text("#latest")


def test_after_a_moved_word_the_cursor_comes_back(whole):
    page = whole(FLAT)
    press(page, "n n o 0 Enter")
    assert selected(page) == ["go"]
    press(page, "Enter")
    assert selected(page) == ["e"]


def test_a_relation_follows_the_heads_number_and_completes_to_the_commonest(whole):
    page = whole(replace(FLAT, words=(*FLAT.words, word("2nd", 1, "nsubj"))))
    press(page, "o 4 n Enter")  # nsubj, though nmod is first in the alphabet
    press(page, "o 2 n d Enter Enter")
    assert tree(page)[1:3] == ["nsubj of c", "obj of 2nd"]


def test_the_script_that_counts_keys_counts_them_all(whole):
    page, merged = whole(FLAT), [(each.head, each.deprel) for each in FLAT.words]
    gold = [*merged[:2], (4, "amod"), *merged[3:6], (1, "obj")]
    page.evaluate("keys = []; addEventListener('keydown', ({ key }) => keys.push(key), true)")
    counts = Annotator(page, Task(1, merged, gold)).correct()
    _, *pressed = page.evaluate("keys")  # The first opens the question.
    assert " ".join(pressed) == "ArrowRight o 4 a m Enter ArrowRight ArrowRight r o Enter c"
    assert counts == {"moving": 3, "answering": 9}
    assert texts(page, "#count") == ["1 of 1 sentences checked · 2 changed"]


def test_an_arc_is_dragged_from_its_head_to_its_dependent(show):
    page = show(BIRDS, view="check")

    def drag(head, dependent):
        page.hover(f".word:has-text('{head}')")
        page.mouse.down()
        page.hover(f".word:has-text('{dependent}')")

    drag("birds", "She")
    assert texts(page, ".rival text") == ["?"]
    press(page, "Escape")
    page.mouse.up()
    assert (texts(page, ".rival text"), selected(page)) == (["2 · nmod"], ["outside"])
    for head, dependent, keys in ("birds", "outside", "Enter"), ("birds", "She", "d e t Enter"):
        drag(head, dependent)
        page.mouse.up()
        page.wait_for_selector("[name=relation]:focus")
        assert texts(page, ".problem") == [""]
        press(page, keys)
    assert tree(page) == ["det of birds", "the root", "obj of saw", "nmod of birds"]


def test_a_feature_completes_and_replaces_the_old_value(show, tmp_path):
    feats = "Case=Nom|Number=Sing", "Case=Acc|Gender=Fem|Number=Plur"
    lines = "".join(row(at, "w", feats=own) for at, own in enumerate(feats, 1))
    words = word("w", 0, "root", priority=1), word("w", 1, "obj")
    page = show(replace(sentence(*words), conllu=lines), view="check")
    press(page, "f p l Space g = f")
    assert texts(page, ".suggestions .taken") == ["Gender=Fem"]
    press(page, "Enter ArrowRight f c a")
    page.click(".suggestions >> text=Case=Nom")
    press(page, "Enter")
    assert [each.feats for each in words_of(save(page, tmp_path)[0].read_text())[0]] == [
        "Case=Nom|Gender=Fem|Number=Plur",
        "Case=Nom|Gender=Fem|Number=Plur",
    ]


def test_twenty_words_fit_1280_pixels_with_tags_that_can_be_read(show):
    text = "The committee has not yet said whether it will publish the report , which members saw"
    forms = f"{text} late last week .".split()
    feats = "Case=Nom|Gender=Masc|Number=Sing|Person=3"
    lines = "".join(row(at, form, lemma=form, feats=feats) for at, form in enumerate(forms, 1))
    words = (replace(each, upos="PROPN", deprel="nsubj", priority=1) for each in chain(forms).words)
    page = show(replace(sentence(*words), conllu=lines), view="check", width=1280, height=720)
    spills = "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth).length"
    assert page.locator(".viewport, .word > *").evaluate_all(spills) == 0
    assert (len(forms), set(styles(page, ".upos, .gloss", "fontSize"))) == (20, {"12px"})


def test_choices_use_the_window_and_those_out_of_sight_are_counted(show):
    arcs = tuple(Candidate(1, f"r{n}", 0.05, (0,)) for n in range(16))
    many = sentence(word("a", 0, "root"), word("b", 1, "r0", 0.05, arcs, priority=1))
    page = show(many, view="check", height=600)
    (nobody,) = boxes(page, ".nobody")
    hidden = sum(box["bottom"] > nobody["top"] + 4 for box in boxes(page, ".choice"))
    assert texts(page, ".rest") == [f"{hidden} more arcs ↓"]
    page.click(".rest button")
    assert page.evaluate("document.querySelector('.candidates').scrollTop") > 0
    page = show(many, view="check", height=1000)
    assert page.is_hidden(".rest button")
    assert boxes(page, ".choice")[-1]["bottom"] <= boxes(page, ".nobody")[0]["top"] + 1


def test_clashes_out_of_sight_are_counted(whole, tmp_path):
    page = whole(FLAT)
    press(page, "r i Enter " * 5)
    theirs, _ = save(page, tmp_path)
    page.evaluate("localStorage.clear()")
    page.set_viewport_size({"width": 1200, "height": 600})
    page.reload()
    press(page, "c")
    page.set_input_files("#file", theirs)
    said = page.wait_for_selector("#clashes .rest button").inner_text()
    (frame,) = boxes(page, "#clashes .scroll")
    shown = sum(box["bottom"] <= frame["bottom"] + 4 for box in boxes(page, "#clashes li"))
    assert int(re.fullmatch(r"(\d) more clashes ↓", said)[1]) + shown == 5


def test_a_bracket_takes_its_sentences_direction_and_a_latin_word_keeps_its_own(show):
    page = show(chain(["שפה", "(", "C++", ")", "נוחה"]))
    assert styles(page, ".form", "direction") == ["rtl", "rtl", "ltr", "rtl", "rtl"]
