"""The review page, opened from a file in headless Chromium and used as a reader would."""

import os
import shutil
from dataclasses import replace
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright

from depagg.report.html import render_page
from depagg.review import Candidate, ReviewSentence, ReviewWord

MARKUP = '</script><!--<b id="x">&amp;"{{ 1 }}'


def parser(name, accuracy, family, copy_of=None):
    return {
        "name": name,
        "file": f"out/{name}.conllu",
        "accuracy": accuracy,
        "weight": accuracy / 255,
        "family": family,
        "copy_of": copy_of,
        "voted": 100.0,
    }


def score(file, las, official=True):
    return {"file": file, "las": las, "uas": 95.0, "label_accuracy": 96.0, "official": official}


REPORT = {
    "version": "0.1.0",
    "method": "families",
    "words": 1100,
    "sentences": 80,
    "confidence": 0.9,
    "labelled_sentences": 0,
    "warnings": [],
    "parsers": [parser("low", 80, 1, "top"), parser("top", 90, 1), parser("mid", 85, 2)],
    "agreement": [[100, 97, 71], [97, 100, 78], [71, 78, 100]],
    "confidence_histogram": [0] * 11 + [25, 75] + [0] * 5 + [100, 900],
    "scores": None,
    "calibration": None,
}
WITH_GOLD = {
    **REPORT,
    "scores": {
        "scorer": "ud",
        "systems": [
            score("merge", 88),
            score("vote", 87),
            score("out/low.conllu", 70, official=False),
            score("out/top.conllu", 81),
            score("out/mid.conllu", 82),
        ],
    },
    "calibration": {
        "error": 0.042,
        "auc": None,
        "bins": [
            {"confidence": 0.5, "accuracy": 0.3, "words": 550},
            {"confidence": 0.9, "accuracy": 0.95, "words": 550},
        ],
    },
}


def word(form, head, deprel, confidence=0.99, candidates=None):
    agreed = (Candidate(head, deprel, confidence, (0, 1, 2)),)
    return ReviewWord(form, "X", head, deprel, confidence, candidates or agreed)


def sentence(*words, number=1, sent_id=None):
    return ReviewSentence(number, sent_id, " ".join(w.form for w in words), 0.8, words)


def chain(forms):
    return sentence(*(word(form, head, "dep") for head, form in enumerate(forms)))


RIVALS = (Candidate(2, "obl", 0.55, (0, 1)), Candidate(3, "nmod", 0.4, (2,)))
BIRDS = sentence(
    word("She", 2, "nsubj"),
    word("saw", 0, "root"),
    word("birds", 2, "obj", 0.8),
    word("outside", 2, "obl", 0.55, RIVALS),
    number=7,
    sent_id="walk-7",
)
CAFE = sentence(word("Cafés", 2, "nsubj", 0.7), word("close", 0, "root"), number=3, sent_id="x-3")


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page. Any script error, console message or request for another file fails a test."""
    path = tmp_path / "report.html"
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: request.url == path.as_uri() or trouble.append(request.url),
    }

    def open_page(*sentences, report=REPORT, width=1200, scheme="light"):
        path.write_text(render_page(report, sentences), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def rows(page, selector):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    return page.locator(f"{selector} tbody tr").evaluate_all(cells)


def boxes(page, selector):
    return page.locator(selector).evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
    )


def styles(page, selector, name):
    return page.locator(selector).evaluate_all(
        "(nodes, name) => nodes.map(node => getComputedStyle(node)[name])", name
    )


def selected(page):
    return texts(page, ".word[aria-expanded=true] .form")


def test_the_ranking_is_best_first_and_flags_copies(show):
    page = show(BIRDS)
    assert texts(page, "#ranking tbody th") == ["top", "mid", "low copy of top"]
    assert rows(page, "#ranking")[1] == ["2", "mid", "85.0", "33.3%", "2", "100.0%"]
    assert page.locator("#scores, #reliability").count() == 0


def test_only_estimates_without_gold_are_said_to_run_high():
    assert "run high" in render_page(REPORT, [])
    labelled = render_page({**REPORT, "labelled_sentences": 50}, [])
    assert "run high" not in labelled
    assert "50 labelled sentences" in labelled


def test_the_heat_map_keeps_families_together(show):
    page = show(BIRDS)
    assert texts(page, ".heat thead th") == ["top", "low", "mid"]
    assert rows(page, ".heat") == [
        ["top", "", "97", "78", "1"],
        ["low", "97", "", "71"],
        ["mid", "78", "71", "", "2"],
    ]


def test_the_histogram_is_on_a_square_root_scale_and_counts_each_tier(show):
    page = show(BIRDS)
    heights = [box["height"] for box in boxes(page, ".bin")]
    assert heights[19] == pytest.approx(3 * heights[18], rel=0.01)
    assert texts(page, "#histogram dd") == ["25 words", "75 words", "1,000 words"]


def test_gold_adds_scores_and_a_reliability_plot(show):
    page = show(BIRDS, report=WITH_GOLD)
    assert [row[:2] for row in rows(page, "#scores")] == [
        ["merge", "88.00"],
        ["vote", "87.00"],
        ["mid", "82.00"],
        ["top", "81.00"],
        ["low †", "70.00"],
    ]
    assert [row[3] for row in rows(page, "#ranking")] == ["81.00", "82.00", "70.00"]
    worse, better = boxes(page, "#reliability .point")
    assert worse["x"] < better["x"]
    assert worse["y"] > better["y"]
    assert texts(page, "#reliability dd") == ["0.042"]


def test_confidence_shows_in_line_style_and_figures_as_well_as_colour(show):
    page = show(BIRDS)
    assert texts(page, ".word .percent") == ["99%", "99%", "80%", "55%"]
    for name in ("stroke", "strokeDasharray"):
        sure, also_sure, unsure, doubtful = styles(page, ".diagram > svg .line", name)
        assert sure == also_sure
        assert len({sure, unsure, doubtful}) == 3


def test_a_click_shows_every_candidate_with_its_supporters(show):
    page = show(CAFE, BIRDS)
    card = ".sentence:nth-child(2)"
    assert rows(page, card) == []
    page.click(f"{card} .word:has-text('outside')")
    assert rows(page, card) == [
        ["obl (merged)", "saw 2", "55%", "low top"],
        ["nmod", "birds 3", "40%", "mid"],
    ]
    assert texts(page, f"{card} .rival text") == ["nmod 40%"]
    page.click(f"{card} .word:has-text('outside')")
    assert rows(page, card) == []


def test_the_keyboard_reaches_and_selects_words(show):
    page = show(BIRDS)
    page.focus("#relation")
    page.keyboard.press("Tab")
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


def test_an_arc_that_nobody_proposed_and_silent_parsers_are_named(show):
    forced = word("b", 1, "dep", 0.1, (Candidate(0, "root", 0.8, (1,)),))
    page = show(sentence(word("a", 0, "root"), forced))
    assert "No parser proposed the merged arc, dep from a 1" in page.inner_text(".candidates")
    assert texts(page, ".silent .chip") == ["low", "mid"]


def test_search_finds_text_and_sent_id(show):
    page = show(BIRDS, CAFE)
    for query, expected in [
        ("CAFES", ["x-3"]),
        ("walk-7", ["walk-7"]),
        (".*", []),
        ("", ["walk-7", "x-3"]),
        ("she saw", ["walk-7"]),
    ]:
        page.fill("#search", query)
        assert texts(page, ".sentence .id") == expected, query
    assert texts(page, ".match .form") == ["She", "saw"]


def test_the_relation_filter_puts_its_least_certain_arc_first(show):
    page = show(BIRDS, CAFE)
    page.select_option("#relation", "nsubj")
    assert texts(page, ".match .form") == ["Cafés", "She"]
    page.select_option("#relation", "obj")
    assert texts(page, ".sentence .id") == ["walk-7"]
    page.fill("#search", "close")
    assert texts(page, "#status") == ["No sentence on this page matches."]


def test_sentences_come_a_few_at_a_time_and_all_are_searched(show):
    page = show(*(replace(CAFE, sent_id=f"s{number}") for number in range(20)))
    assert page.locator(".sentence").count() < 20
    page.fill("#search", "s19")
    assert texts(page, ".sentence .id") == ["s19"]
    page.fill("#search", "")
    page.click("#more")
    assert texts(page, ".sentence .id") == [f"s{number}" for number in range(20)]
    assert page.is_hidden("#more")


def test_a_huge_sentence_is_drawn_a_part_at_a_time(show):
    words = [word(f"w{head + 1}", head, "dep") for head in range(13_680)]
    words[8_999] = word("doubt", 5, "obl", 0.2)
    page = show(sentence(*words))
    assert page.locator(".word").count() == 80
    assert selected(page) == ["doubt"]
    assert texts(page, ".arc.selected text") == ["obl of 5"]
    (button,), (viewport,) = boxes(page, ".word[aria-expanded=true]"), boxes(page, ".viewport")
    assert viewport["left"] <= button["left"] < button["right"] <= viewport["right"]
    page.press(".word[aria-expanded=true]", "h")
    assert texts(page, ":focus .form") == ["w5"]
    page.click("text=Later")
    assert texts(page, ".range") == ["Words 81–160 of 13,680"]
    page.fill("#search", "w13680")
    assert selected(page) == ["w13680"]


def test_cycles_and_several_roots_are_drawn(show):
    heads = [2, 1, 0, 0, 5]
    page = show(sentence(*(word("w", head, f"r{n}") for n, head in enumerate(heads, 1))))
    assert texts(page, ".diagram .arc text") == ["r1", "r2", "r3", "r4", "r5 of 5"]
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


def test_fifty_parsers_and_a_long_sentence_fit_a_narrow_window(show):
    report = {
        **REPORT,
        "parsers": [parser(f"a-long-name-{n}" * 3, 80, n // 3 + 1) for n in range(50)],
        "agreement": [[80] * 50] * 50,
    }
    page = show(chain(["word"] * 60), report=report, width=340)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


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
    assert page.locator("b").count() == 0
    for selector in (".form", ".upos", ".text", ".id", ".chip", ".name", "option + option"):
        assert texts(page, selector)[0] == MARKUP, selector
    assert page.get_attribute("#ranking .name", "title") == f"out/{MARKUP}.conllu"
    assert texts(page, ".warnings li") == [f"Warning: {MARKUP}"]
    assert texts(page, ".chip")[1] == "caf\\udce9"


def test_a_page_with_no_sentences_still_opens(show):
    page = show(report={**REPORT, "confidence_histogram": [0] * 20})
    assert texts(page, "#status") == ["No sentence on this page matches."]
    assert page.is_hidden("#more")
