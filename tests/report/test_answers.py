"""Tags, whole sentences, UD's rules, and input that must not become an answer."""

from dataclasses import replace

import pytest

from depagg.report.review import Candidate, GoldArc, LostWord
from tests.report.pages import (
    BIRDS,
    CAFE,
    REPORT,
    WITH_GOLD,
    chain,
    load,
    page_of,
    press,
    rows,
    save,
    selected,
    sentence,
    styles,
    texts,
    word,
)
from tests.support import row, words_of
from tests.support import sentence as conllu

pytestmark = pytest.mark.slow
TAGGED = replace(
    CAFE,
    words=(replace(CAFE.words[0], upos="NOUN"), replace(CAFE.words[1], upos="VERB")),
    conllu=row(1, "Cafés", 2, "nsubj", lemma="café", upos="NOUN", feats="Number=Plur")
    + row(2, "close", 0, "root", lemma="close", upos="VERB", feats="Mood=Ind"),
)


def saved_rows(page, folder):
    words = words_of(save(page, folder)[0].read_text())
    return [" ".join(each[2:8] + each[9:]) for own in words for each in own]


def test_tags_are_edited_and_only_the_edited_ones_are_marked(show, tmp_path):
    page = show(TAGGED, view="check")
    assert texts(page, ".gloss") == ["café", "Plur", "close", "Ind"]
    press(page, "t z z Enter")
    assert "not one of UD's tags" in page.inner_text(".problem")
    press(page, "Escape t p r o p Enter ArrowRight l s h u t Tab Backspace Enter")
    assert saved_rows(page, tmp_path) == [
        "_ PROPN _ _ _ _ Edited=Upos",
        "shut _ _ _ _ _ Edited=Feats,Lemma",
    ]


def test_a_sentence_is_asked_until_one_key_confirms_it_with_its_tags(visit, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(page_of(REPORT, [TAGGED, BIRDS], review_by="sentence"), encoding="utf-8")
    page = visit(path)
    press(page, "Enter Enter")
    assert texts(page, "#stage h3, #count") == ["0 of 2 sentences checked", "Sentence 7"]
    press(page, "u u j c")
    assert texts(page, "#count") == ["1 of 2 sentences checked · 1 skipped"]
    assert saved_rows(page, tmp_path) == [
        "café NOUN _ Number=Plur 2 nsubj _",
        "close VERB _ Mood=Ind 0 root _",
        *["_ _ _ _ _ _ Answer=Skipped"] * 4,
    ]


def test_a_long_sentence_is_confirmed_only_once_all_of_it_was_on_show(show):
    long = chain(["word"] * 100)
    page = show(
        replace(long, words=(replace(long.words[0], priority=1), *long.words[1:])), view="check"
    )
    press(page, "c")
    assert texts(page, "#count, .range") == ["0 of 1 checked", "Words 21–100 of 100"]
    press(page, "c")
    assert texts(page, "#count") == ["1 of 1 checked · 99 other words answered"]


def test_one_can_jump_to_a_question_and_go_on_from_there(show):
    page = show(*(replace(CAFE, number=number) for number in range(1, 6)), view="check")
    seen = []
    for keys in ("g 4 Enter", "Enter", "Enter", "PageDown", "g 9 Enter Escape PageUp"):
        press(page, keys)
        seen.append(page.inner_text("#stage h3")[-1] + page.input_value("#question"))
    assert seen == ["44", "55", "11", "22", "11"]


@pytest.mark.parametrize("target", [".choice", ".actions .primary", ".actions >> text=Skip"])
def test_a_double_click_answers_one_word(show, target):
    page = show(*(replace(CAFE, number=number) for number in range(1, 4)), view="check")
    page.locator(target).first.dblclick()
    assert texts(page, "#stage h3") == ["Sentence 2"]


def test_nothing_but_what_was_typed_is_recorded(show):
    page = show(BIRDS, view="check")
    press(page, "r")
    page.keyboard.type("щид")
    press(page, "Enter Enter")
    assert "keyboard" in page.inner_text(".problem")
    press(page, "Escape r z z")
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    press(page, "Escape h r o b j Enter Enter")
    assert "The root's relation is root" in page.inner_text(".problem")
    assert texts(page, "#count") == ["0 of 2 checked"]


def test_a_parse_is_loaded_only_when_the_person_insists(show, tmp_path):
    page, path = show(CAFE, view="check"), tmp_path / "parse.conllu"
    path.write_text(conllu("Cafés/2/obj close/0/root"), encoding="utf-8")
    assert "looks like a parse" in load(page, path)
    assert texts(page, "#count") == ["0 of 1 checked"]
    page.set_input_files("#file", path)
    page.click("text=Load 2 arcs as checked")
    assert texts(page, "#count") == ["1 of 1 checked · 1 other word answered · 1 changed"]


@pytest.mark.parametrize(("last_label", "is_ud"), [("obl", True), ("pobj", False)])
def test_an_answer_that_breaks_a_rule_is_warned_of_in_ud_alone(show, last_label, is_ud):
    words = *BIRDS.words[:3], replace(BIRDS.words[3], deprel=last_label, priority=0.1)
    page = show(replace(BIRDS, words=words), view="check")
    press(page, "r n s u b j Enter")
    said = "birds 3: a predicate has one subject, and word 1 is its subject too."
    assert (said in page.inner_text("#broken"), selected(page)) == (is_ud, ["outside"])
    with page.expect_download():
        page.click("#save")
    assert (said in page.inner_text("#message")) == is_ud
    press(page, "Escape u")
    assert texts(page, "#broken, .rule, .broken") == [""]


@pytest.mark.parametrize(("annotated", "teacher"), [(40, "answers"), (0, "treebank")])
def test_what_was_learnt_is_said_of_an_arc_and_in_the_overview(show, annotated, teacher):
    change = {"column": "DEPREL", "old": "nmod:tmod", "new": "nmod:unmarked", "words": 69}
    learnt = {"changes": [change], "expected_gain": 2.31, "encoder": None}
    learnt |= {"annotated_words": annotated, "treebank_words": 2000, "changed_words": 80}
    arcs = (
        Candidate(1, "obl", 0.6, ()),
        Candidate(1, "obj", 0.3, (0, 1, 2)),
        Candidate(1, "dep", 0.01, ()),
    )
    words = word("a", 0, "root"), word("b", 1, "obl", 0.6, arcs)
    page = show(sentence(*words), report={**REPORT, "learnt": learnt})
    assert [each[3] for each in rows(page, ".sentence")] == [
        f"learnt from your {teacher}",
        "low top mid",
        "with 1 more learnt arc under 2%",
    ]
    (section,) = texts(page, "#learnt")
    assert "a treebank of 2,000 words. Cross-validation expects +2.3 LAS" in section
    assert "Learning changed 80 unchecked words" in section
    assert "69 words the relation nmod:tmod became nmod:unmarked" in section


def test_gold_arcs_are_shown_and_filter_the_errors(show):
    golds = [
        GoldArc(2, "nsubj", "saw", True, (0, 1, 2)),
        None,
        GoldArc(None, "conj", "far", False, ()),
        GoldArc(3, "nmod", "birds", False, (2,)),
    ]
    words = (replace(own, gold=gold) for own, gold in zip(BIRDS.words, golds, strict=True))
    page = show(replace(BIRDS, words=tuple(words)), CAFE, report=WITH_GOLD)
    assert texts(page, ".gold") == ["= nsubj 2", "no gold", "≠ conj ?", "≠ nmod 3"]
    assert texts(page, ".truth") == ["Gold: nmod of birds 3. mid had it."]
    page.select_option("#gold", "errors")
    assert texts(page, ".text .hit") == ["birds", "outside"]
    page.select_option("#gold", "missed")
    page.reload()
    assert texts(page, ".text .hit") == ["outside"]
    assert "the oracle LAS is 93.50" in page.inner_text("#view-sentences")


def test_the_golds_own_tokens_are_shown_and_counted_and_a_key_goes_from_hit_to_hit(show):
    lost = (
        LostWord("out", GoldArc(2, "advmod", "saw", False, (2,)), (1, 2)),
        LostWord("side", GoldArc(None, "fixed", "out", False, ()), ()),
    )
    wrong = GoldArc(2, "obl", "saw", False, ())
    she, saw, birds, outside = BIRDS.words
    words = replace(she, gold=wrong), saw, birds, replace(outside, is_miscut=True, lost=lost)
    cafe = replace(CAFE, words=(replace(CAFE.words[0], gold=wrong), CAFE.words[1]))
    page = show(replace(BIRDS, words=words), cafe, report=WITH_GOLD)
    assert texts(page, ".gold")[3] == "✂ \u2068out | side\u2069"
    assert texts(page, ".truth") == [
        "The gold has out | side for outside.",
        "Gold word out: advmod of saw 2. top, mid had the word. mid had its arc.",
        "Gold word side: fixed of out, which is no word here. No parser had the word.",
    ]
    page.select_option("#gold", "missed")
    assert page.inner_text("#status").startswith("1 error in 1 sentence,")
    page.select_option("#gold", "errors")
    assert page.inner_text("#status").startswith("4 errors in 2 sentences,")
    assert len(set(styles(page, ".sentence:first-child .hit", "backgroundColor"))) == 2
    seen = selected(page)
    for key in "nnnpp":
        press(page, key)
        seen += selected(page)
    assert seen == ["She", "outside", "Cafés", "Cafés", "outside", "She"]


def test_the_search_works_where_the_address_cannot_be_changed(visit, tmp_path):
    path = tmp_path / "page.html"  # not the shared one, whose window outlives a test
    path.write_text(page_of(REPORT, [BIRDS, CAFE]), encoding="utf-8")
    page = visit(path, "sentences")
    page.evaluate("void (history.replaceState = () => { throw new Error('too often'); })")
    page.fill("#search", "saw birds")
    assert texts(page, ".text .hit") == ["saw", "birds"]


def test_a_click_elsewhere_keeps_what_was_typed(show, tmp_path):
    page = show(TAGGED, view="check")
    press(page, "l b a r")
    for target in ".word >> nth=1", ".choice", "#tab-sentences", "#save", "h1":
        page.locator(target).first.click()
        assert page.input_value("[name=lemma]") == "bar"
    assert "Enter" in page.inner_text(".problem")
    press(page, "s Enter r o b j")
    page.click("#following")
    page.click(".word >> nth=1")  # which picks the head
    press(page, "Enter")
    assert saved_rows(page, tmp_path)[0] == "bars _ _ _ 2 obj Edited=Lemma"


@pytest.mark.parametrize(
    ("before", "after", "row"),
    [
        ("l b a", "r s", "bars _ _ _ _ _ Edited=Lemma"),
        ("o 1 Enter v o", "c", "_ _ _ _ 1 vocative _"),
    ],
)
def test_after_a_save_while_typing_the_typing_goes_on(show, tmp_path, before, after, row):
    page = show(BIRDS, view="check")
    with page.expect_download():  # or the next save might be handed this file
        press(page, f"Enter {before} Control+s")
    page.evaluate("void (closing = new Promise((done) => addEventListener('close', done, true)))")
    press(page, "Escape")
    page.evaluate("closing.then(() => new Promise((done) => setTimeout(done)))")
    press(page, f"{after} Enter")
    assert saved_rows(page, tmp_path)[2] == row
