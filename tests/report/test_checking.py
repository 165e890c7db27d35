"""Answering on the page: keys, keeping a tree, and saving and loading."""

import re
from dataclasses import replace

import pytest

from depagg.report.fingerprint import Fingerprint
from depagg.report.html import render_check_page
from depagg.report.review import Candidate
from tests.report.pages import (
    BIRDS,
    CAFE,
    boxes,
    chain,
    load,
    press,
    save,
    selected,
    sentence,
    texts,
    tree,
    with_lines,
    word,
)
from tests.support import arcs_of, words_of
from tests.support import sentence as conllu

pytestmark = pytest.mark.slow
MERGED = ["nsubj of saw", "the root", "obj of saw", "obl of saw"]


@pytest.fixture
def page(show):
    return show(CAFE, BIRDS, view="check")


def saved_arcs(page, folder):
    return [
        [f"{head}/{deprel}" for _, head, deprel in words]
        for words in arcs_of(save(page, folder)[0].read_text())
    ]


def test_accepting_picking_skipping_and_undoing(page, tmp_path):
    asked = []
    for key in ("2", "Enter", "s"):
        asked += selected(page)
        press(page, key)
    assert asked == ["outside", "birds", "Cafés"]
    assert texts(page, "#count") == ["2 of 3 checked · 1 changed · 1 skipped"]
    assert saved_arcs(page, tmp_path) == [["_/_", "_/_"], ["_/_", "_/_", "2/obj", "3/nmod"]]
    page.click("text=Go through the 1 skipped")
    assert selected(page) == ["Cafés"]
    press(page, "u u Control+z")
    assert selected(page) == ["birds"]
    assert texts(page, "#count") == ["1 of 3 checked · 1 changed"]
    press(page, "j")
    assert selected(page) == ["Cafés"]


def test_enter_accepts_after_a_click_and_a_held_key_answers_once(page):
    page.click("text=Skip >> nth=0")
    page.keyboard.down("Enter")
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert texts(page, "#count") == ["1 of 3 checked · 1 skipped"]
    page.dispatch_event("body", "keydown", {"key": "&", "code": "Digit1"})
    assert texts(page, "#count") == ["2 of 3 checked · 1 skipped"]


def test_any_head_and_relation_by_typing_or_clicking(page, tmp_path):
    press(page, "o s h Enter a d v m Enter")
    press(page, "o")
    page.click(".word:has-text('outside')")
    page.click(".suggestions >> text=obj")
    press(page, "r x : y Enter")
    assert "Press Enter again" in page.inner_text(".problem")
    press(page, "Enter")
    assert saved_arcs(page, tmp_path) == [["2/x:y", "_/_"], ["_/_", "_/_", "4/obj", "1/advmod"]]


def test_an_impossible_arc_is_refused_with_the_reason(page):
    for keys, reason in [
        ("o 4 Enter", "its own head"),
        ("o 9 Enter", "from 0 to 4"),
        ("r r o o t Enter", "whose head is 0"),
        ("r a Space b Enter", "without spaces"),
    ]:
        press(page, keys)
        assert reason in page.inner_text(".problem")
        press(page, "Escape")
    assert texts(page, "#count") == ["0 of 3 checked"]


def test_a_second_root_is_explained_and_the_old_one_is_asked_next(page, tmp_path):
    press(page, "o 0 Enter")
    assert selected(page) == ["saw"]
    assert "With outside as the root, saw was a second root" in page.inner_text(".candidates .why")
    assert tree(page) == ["nsubj of saw", "dep of outside", "obj of saw", "the root"]
    assert saved_arcs(page, tmp_path) == [["_/_", "_/_", "_/_", "0/root"]]
    press(page, "u")
    assert tree(page) == MERGED
    press(page, "h s o 0 Enter")
    assert selected(page) == ["saw"]  # though it was skipped before it moved


def test_a_second_root_stands_where_the_scheme_allows_it(show):
    page = show(replace(BIRDS, one_root=False), view="check")
    press(page, "o 0 Enter")
    assert tree(page).count("the root") == 2


def test_a_cycle_is_mended_with_a_proposed_arc_and_an_older_answer_gives_way(show, tmp_path):
    arcs = (Candidate(2, "nmod", 0.6, (0, 1)), Candidate(1, "obl", 0.3, (2,)))
    words = (
        word("go", 0, "root"),
        word("a", 1, "obj", priority=0.1),
        word("b", 2, "nmod", 0.6, arcs, priority=0.5),
    )
    page = show(sentence(*words), view="check")
    press(page, "Enter o 3 Enter Enter")
    assert "made a cycle: a 2 → b 3 → a 2" in page.inner_text(".candidates .why").replace(
        "\u200e", ""
    )
    assert (selected(page), tree(page)) == (["b"], ["the root", "obj of b", "obl of go"])
    assert saved_arcs(page, tmp_path) == [["_/_", "3/obj", "_/_"]]


def test_an_arc_checked_earlier_is_saved_anew_when_it_has_to_move(show, tmp_path):
    words = word("a", 0, "root", 1, checked="both"), word("b", 1, "obj", 0.5, priority=1)
    page = show(sentence(*words), view="check")
    press(page, "o 0 Enter")
    (words,) = words_of(save(page, tmp_path)[0].read_text())
    assert [each[6:] for each in words] == [
        ("2", "dep", "_", "Answer=Moved"),
        ("0", "root", "_", "_"),
    ]


def test_a_treebank_gets_the_moved_arcs_too_and_the_command_to_apply_them(visit, tmp_path):
    path = tmp_path / "check.html"
    names, sentences = ["a", "b", "c"], [with_lines(BIRDS)]
    path.write_text(render_check_page("my bank.conllu", names, sentences, Fingerprint()))
    page = visit(path)
    assert texts(page, ".chosen .tag") == ["treebank"]
    press(page, "o 0 Enter")
    file, command = save(page, tmp_path)
    assert [arc[1] for arc in arcs_of(file.read_text())[0]] == ["_", "4", "_", "0"]
    assert command == f"depagg apply 'my bank.conllu' {file.name} -o 'corrected-my bank.conllu'"


def test_answers_survive_a_reload_and_only_unsaved_ones_warn(page, show, tmp_path):
    def warns():
        return not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")

    assert not warns()
    press(page, "2")
    with page.expect_event("dialog") as dialog:
        page.reload()
    assert dialog.value.type == "beforeunload"
    assert (selected(page), tree(page)[3], warns()) == (["birds"], "nmod of birds", True)
    save(page, tmp_path)
    assert not warns()
    assert texts(show(BIRDS, view="check"), "#count") == ["0 of 2 checked"]


def test_a_saved_file_loads_again_and_loses_nothing(page, show, tmp_path):
    press(page, "2 Enter Enter")
    file, _ = save(page, tmp_path)
    before = file.read_text()
    file.write_bytes(b"\xef\xbb\xbf" + before.replace("\n", "\r\n").rstrip().encode())
    page = show(BIRDS, view="check")
    assert "kept for the next save: 1 sentence" in load(page, file)
    assert texts(page, "#count") == ["2 of 2 checked · 1 changed"]
    after = save(page, tmp_path)[0].read_text()
    before, after = (re.sub("# depagg_(page|saved|corpus).*", "", x) for x in (before, after))
    assert sorted(after.split("\n\n")) == sorted(before.split("\n\n"))


def test_a_bad_file_is_refused_with_its_line(page, tmp_path):
    path = tmp_path / "bad.conllu"
    for text, said in [
        (conllu("Cafés/2/nsubj close/1/dep"), "line 2: the heads form a cycle, 2 → 1 → 2"),
        (conllu("Cafés/0/root close/0/root"), "line 2: this is a second root"),
        (conllu("Cafés/3/nsubj close/0/root"), "line 1: HEAD is 3"),
        (conllu("Other/0/root"), "may be for another text"),
        (conllu("Cafés/2/щид close/_/_"), "line 1: щид is not in plain Latin letters"),
        (conllu("Cafés/_/_ close/0/obj"), "line 2: The root's relation is root"),
        ("not CoNLL-U", "line 1: it has 1 column"),
    ]:
        path.write_text(text)
        assert said in load(page, path)
    assert texts(page, "#count") == ["0 of 3 checked"]


def test_a_word_in_the_list_can_be_corrected_and_cleared(show, tmp_path):
    page = show(BIRDS)
    page.click(".word:has-text('She')")
    press(page, "r i o Enter End")
    page.click(".choice:has-text('nmod')")
    assert saved_arcs(page, tmp_path) == [["2/iobj", "_/_", "_/_", "3/nmod"]]
    press(page, "x")
    assert saved_arcs(page, tmp_path) == [["2/iobj", "_/_", "_/_", "_/_"]]


@pytest.mark.parametrize(("width", "height"), [(1280, 620), (340, 640)])
def test_a_long_sentence_and_its_buttons_fit_the_window(show, width, height):
    long = chain(["word"] * 120)
    asked = replace(long.words[99], priority=1)
    page = show(
        replace(long, words=(*long.words[:99], asked, *long.words[100:])),
        view="check",
        width=width,
        height=height,
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for box in boxes(page, "mark, .word[aria-expanded=true], .chosen, .actions"):
        assert 0 <= box["left"] < box["right"] <= width
        assert 0 <= box["top"] < box["bottom"] <= height
