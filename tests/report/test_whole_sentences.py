"""Working through a whole sentence: the cursor, dragging, completion, and what fits the window."""

import re
from dataclasses import replace

import pytest

import depagg
from depagg.report.review import Candidate
from scripts.scoreboard.keys import Annotator, Task
from tests.report.pages import (
    BIRDS,
    CAFE,
    REPORT,
    boxes,
    chain,
    page_of,
    press,
    resize,
    save,
    selected,
    sentence,
    styles,
    texts,
    tree,
    word,
)
from tests.support import SYSTEMS, row, words_of

pytestmark = pytest.mark.slow
# The words a to f hang from `go`, and all but c are doubtful. The least sure is e.
FLAT = sentence(
    word("go", 0, "root"),
    *(word(form, 1, "obj", 0.99 if form == "c" else 0.7) for form in "abcd"),
    word("e", 1, "obl", 0.3, priority=1),
    word("f", 1, "obl", 0.7),
)
NEXT = sentence(word("Go", 0, "root", priority=0.1), number=9)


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


@pytest.mark.parametrize("upos", ["X", "_"])
@pytest.mark.parametrize("keys", ["Enter Enter Enter Escape", "Enter s", "s s"])
def test_a_sentence_stays_on_show_until_it_is_confirmed(whole, keys, upos):
    page = whole(replace(CAFE, words=[replace(each, upos=upos) for each in CAFE.words]), NEXT)
    press(page, keys)
    assert texts(page, "#stage h3") == ["Sentence 3"]
    press(page, "c")
    assert texts(page, "#count, #stage h3") == ["1 of 2 sentences checked", "Sentence 9"]


def test_a_sentence_with_only_its_tags_left_waits_and_can_be_skipped(whole):
    page = whole(CAFE, NEXT)
    press(page, "Enter Enter")
    page.reload()
    assert texts(page, "#count, #stage h3") == ["0 of 2 sentences checked", "Sentence 3"]
    assert page.is_visible("text=Every arc is checked")
    press(page, "j c")
    assert texts(page, "#count") == ["1 of 2 sentences checked · 1 skipped"]
    page.click("text=Go through the 1 skipped")
    press(page, "c")
    assert texts(page, "#count") == ["2 of 2 sentences checked"]


def test_the_next_page_asks_for_unconfirmed_tags_and_then_no_more(visit, tmp_path):
    def opened(name, corrections=None):
        options = {"method": "vote", "review": 3, "review_by": "sentence"}
        depagg.merge(SYSTEMS, html=tmp_path / name, corrections=corrections, **options)
        return visit(tmp_path / name)

    (finished := tmp_path / "finished").mkdir()
    page = opened("1.html")
    asked, size = texts(page, "#stage h3"), len(tree(page))
    for place in range(size):
        page.locator("#stage .word").nth(place).dispatch_event("click")
        press(page, "Enter")
    press(page, "j")
    save(page, finished)[0].rename(finished / "1.conllu")
    page = opened("2.html", finished)
    assert texts(page, "#count, #stage h3") == ["0 of 3 sentences checked", *asked]
    press(page, "c")
    save(page, finished)
    assert texts(opened("3.html", finished), "#stage h3") != asked
    depagg.release(finished, output=tmp_path / "UD", name="en_x")
    (words,) = words_of((tmp_path / "UD" / "en_x-ud-test.conllu").read_text())
    assert [each.upos != "_" for each in words] == [True] * size


def test_a_multiword_token_stands_for_its_words_in_the_text(whole):
    words = word("va", 0, "root"), word("a", 4, "case", 0.5, priority=1), word("il", 4, "det")
    lines = row(1, "va") + row("2-3", "al") + row(2, "a") + row(3, "il")
    lines += row(4, "lago", misc="SpaceAfter=No") + row(5, ".")
    both = sentence(*words, word("lago", 1, "obl"), word(".", 1, "punct"))
    page = whole(replace(both, conllu=lines))
    assert texts(page, "#stage .text, #stage mark") == ["va al lago.", "al"]
    page.click("#stage mark")
    assert (selected(page), texts(page, "#stage mark")) == (["il"], ["al"])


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


def test_the_script_confirms_a_sentence_whose_arcs_were_all_wrong(whole):
    page, merged = whole(CAFE, NEXT), [(2, "nsubj"), (0, "root")]
    counts = Annotator(page, Task(1, merged, [(0, "root"), (1, "obj")])).correct()
    assert counts == {"answering": 7}  # o 0 Enter, r o Enter, c
    assert texts(page, "#count, #stage h3") == [
        "1 of 2 sentences checked · 2 changed",
        "Sentence 9",
    ]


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
        assert page.locator("[name=relation]:focus").count() == 1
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


@pytest.mark.parametrize(
    ("feats", "typed", "expected"),
    [
        ("_", "sub", "Mood=Sub"),
        ("Mood=Ind", "sub", "Mood=Sub"),
        ("Case=Nom", "sub", "Case=Sub"),
        ("VerbForm=Part", "par", "VerbForm=Part"),  # though Case=Par is whole
    ],
)
def test_a_feature_completes_to_uds_own_after_the_pages(show, feats, typed, expected):
    lines = row(1, "Cafés", upos="X") + row(2, "close", upos="X", feats=feats)
    page = show(replace(CAFE, conllu=lines), view="check")
    press(page, f"f {' '.join(typed)} Enter")
    assert texts(page, ".question .note") == [f"word 1 · X · {expected}"]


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
    resize(page, 1200, 600)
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
