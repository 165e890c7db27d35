"""The list of sentences: their trees, and what is said of a word."""

from dataclasses import replace
from itertools import combinations

import pytest

from depagg.report.review import Candidate, Remark
from tests.report.pages import (
    BIRDS,
    CAFE,
    MARKUP,
    REPORT,
    WITH_GOLD,
    boxes,
    chain,
    parser,
    press,
    rows,
    selected,
    sentence,
    styles,
    texts,
    word,
)

pytestmark = pytest.mark.slow


def test_confidence_shows_in_line_style_and_figures_as_well_as_colour(show):
    page = show(BIRDS)
    press(page, "Escape")
    assert texts(page, ".word .percent") == ["99%", "99%", "80%", "55%"]
    for name in ("stroke", "strokeDasharray"):
        sure, also_sure, unsure, doubtful = styles(page, ".diagram > svg .line", name)
        assert sure == also_sure
        assert len({sure, unsure, doubtful}) == 3


def test_the_keyboard_reaches_and_selects_words(show):
    page = show(BIRDS)
    for key, expected in [
        ("Escape", []),
        ("Enter", ["outside"]),
        ("ArrowRight", ["outside"]),
        ("ArrowLeft", ["birds"]),
        ("Home", ["She"]),
        ("h", ["saw"]),
        ("n", ["birds"]),
        ("End", ["outside"]),
        ("n", ["birds"]),
    ]:
        page.keyboard.press(key)
        assert selected(page) == expected, key
    assert texts(page, ":focus .form") == ["birds"]


def test_a_huge_sentence_is_drawn_a_part_at_a_time(show):
    words = [word(f"w{head + 1}", head, "dep") for head in range(13_680)]
    words[8_999] = word("doubt", 5, "obl", 0.2)
    page = show(sentence(*words))
    assert page.locator(".word").count() == 80
    assert selected(page) == ["doubt"]
    assert texts(page, ".arc.selected text") == ["obl of \u2068w5\u2069 5"]
    (button,), (viewport,) = boxes(page, ".word[aria-expanded=true]"), boxes(page, ".viewport")
    assert viewport["left"] <= button["left"] < button["right"] <= viewport["right"]
    page.press(".word[aria-expanded=true]", "h")
    assert texts(page, ":focus .form") == ["w5"]
    page.click("text=Later")
    assert texts(page, ".range") == ["Words 42–121 of 13,680"]
    page.fill("#search", "w13680")
    assert selected(page) == ["w13680"]


def test_cycles_and_several_roots_are_drawn(show):
    heads = [2, 1, 0, 0, 5]
    page = show(sentence(*(word("w", head, f"r{n}") for n, head in enumerate(heads, 1))))
    assert texts(page, ".diagram .arc text") == ["r1", "r2", "r3", "r4", "r5 of \u2068w\u2069 5"]
    assert all(box["height"] > 0 for box in boxes(page, ".diagram .line"))


def test_right_to_left_sentences_and_their_arrow_keys_run_right_to_left(show):
    page = show(chain(["Python", "היא", "שפה", "נוחה"]))
    lefts = [box["left"] for box in boxes(page, ".word")]
    assert lefts == sorted(lefts, reverse=True)
    page.press(".word[aria-expanded=true]", "ArrowLeft")
    assert selected(page) == ["היא"]


def test_words_and_labels_do_not_overlap(show):
    forms = ["我", "的", "中华人民共和国", ",", "internationalisation", "."]
    page = show(sentence(*(word(form, head, "nsubj:pass") for head, form in enumerate(forms))))
    for selector in (".word", ".diagram .arc text"):
        for a, b in combinations(boxes(page, selector), 2):
            assert a["right"] <= b["left"] or a["bottom"] <= b["top"]
    clipped = "forms => forms.filter(form => form.scrollWidth > form.clientWidth).length"
    assert page.locator(".form").evaluate_all(clipped) == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_figures_are_legible_in_both_schemes(show, scheme):
    def luminance(colour):
        channels = [int(part) / 255 for part in colour[4:-1].split(",")]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    page = show(BIRDS, scheme=scheme)
    paper = luminance(styles(page, ".sentence", "backgroundColor")[0])
    assert (paper < 0.5) == (scheme == "dark")
    for ink in map(luminance, styles(page, ".word > *", "color")):
        assert max(ink, paper) / min(ink, paper) >= 4.5


def test_whatever_the_files_hold_stays_text(show):
    parsers = [parser(MARKUP, 80, 1, MARKUP), parser("caf\udce9", 70, 2), parser("c", 60, 3)]
    report = {**WITH_GOLD, "parsers": parsers, "warnings": [MARKUP]}
    odd = sentence(replace(word(MARKUP, 0, MARKUP), upos=MARKUP), sent_id=MARKUP)
    page = show(odd, report=report)
    assert page.locator("#x").count() == 0
    for selector in (".form", ".text", ".id", ".chip", ".name", "option + option"):
        assert texts(page, selector)[0] == MARKUP, selector
    assert texts(page, ".upos") == [MARKUP]
    assert page.get_attribute("#ranking .name", "title") == f"out/{MARKUP}.conllu"
    assert texts(page, ".warnings li") == [f"Warning: {MARKUP}"]
    assert texts(page, ".chip")[1] == "caf\\udce9"


def test_a_page_with_no_sentences_still_opens(show):
    page = show(report={**REPORT, "confidence_histogram": [0] * 20})
    assert texts(page, "#status") == ["No sentence on this page matches."]
    assert page.is_hidden("#more")


def test_a_figure_and_its_colour_fall_in_the_bin_of_the_histogram(show):
    edges = [0.599996, 0.6, 0.899996, 0.9]
    page = show(sentence(*(word("w", n, "dep", edge) for n, edge in enumerate(edges))))
    assert texts(page, ".word .percent") == ["59%", "60%", "89%", "90%"]
    assert [texts(page, f".word.{tier} b") for tier in ("doubtful", "unsure", "sure")] == [
        ["1"],
        ["2", "3"],
        ["4"],
    ]


def test_a_click_shows_every_candidate_and_a_second_click_keeps_them(show):
    page = show(CAFE, BIRDS)
    card = ".sentence:nth-child(2)"
    assert rows(page, card) == []
    for _ in range(2):
        page.click(f"{card} .word:has-text('outside')")
        assert rows(page, card) == [
            ["1", "obl of saw 2 merged", "55%", "low top"],
            ["2", "nmod of birds 3", "40%", "mid"],
            ["O", "another arc is right", "5%", ""],
        ]
    assert texts(page, f"{card} .rival text") == ["2 · nmod"]


def test_the_candidates_open_inside_the_window(show):
    page = show(CAFE, BIRDS, height=640)
    last = page.locator(".word").last
    last.evaluate("word => word.scrollIntoView(false)")
    last.click()
    assert boxes(page, ".nobody")[-1]["bottom"] <= 640


def test_what_each_parser_wrote_and_why_one_is_silent(show):
    arcs = (Candidate(1, "obl:tmod", 0.5, (0, 1)),)
    remarks = (Remark("label", "obl:npmod", (1,)), Remark("outside", "Later", (2,)))
    page = show(
        sentence(word("a", 0, "root"), word("b", 1, "obl:tmod", 0.5, arcs, remarks=remarks))
    )
    assert rows(page, ".sentence")[0][3] == "low top wrote obl:npmod"
    assert texts(page, ".silent") == [
        "No vote from mid: its head, Later, is no word of this sentence."
    ]


def test_a_likelier_arc_that_lost_is_explained(show):
    rooted = word("c", 1, "dep", 0.04, (Candidate(0, "root", 0.94, (0, 1)),))
    page = show(sentence(word("a", 0, "root"), word("b", 3, "det", breaks_before=(0, 1)), rooted))
    assert texts(page, ".candidates .why") == [
        "No parser proposed the merged arc: the tree needed it. "
        "low, top start a new sentence at b 2, and the merge does not. "
        "The likelier arc would be a second root, beside a."
    ]


def test_keys_work_after_a_click_on_a_link_and_without_latin_letters(show):
    page = show(BIRDS, CAFE, view="overview")
    page.click("#tab-sentences")
    press(page, "ArrowLeft")
    assert selected(page) == ["birds"]
    page.dispatch_event("body", "keydown", {"key": "р", "code": "KeyH"})
    assert selected(page) == ["saw"]
    press(page, "j")
    assert selected(page) == ["Cafés"]


def test_the_chances_add_up_and_each_is_within_a_point(show):
    arcs = tuple(Candidate(1, f"r{n}", 0.118, (0,)) for n in range(8))
    page = show(sentence(word("a", 0, "root"), word("b", 1, "r0", 0.118, arcs)))
    *shown, nobody = (int(row[2].rstrip("%")) for row in rows(page, ".sentence"))
    assert (shown[0], set(shown), nobody in (5, 6), sum(shown) + nobody) == (
        11,
        {11, 12},
        True,
        100,
    )
