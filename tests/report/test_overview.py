"""The page's view of the parsers."""

import pytest

from tests.report.pages import REPORT, WITH_GOLD, boxes, page_of, parser, rows, styles, texts

pytestmark = pytest.mark.slow


def test_the_ranking_is_best_first_and_flags_copies(show):
    page = show(view="overview")
    assert texts(page, "#ranking tbody th") == ["top", "mid", "low copy of top"]
    assert rows(page, "#ranking")[1] == ["2", "mid", "85.0", "33.3%", "", "100.0%"]
    bars = page.locator("#ranking .bar").evaluate_all("bars => bars.map(bar => bar.style.cssText)")
    assert bars == ["--share: 0.900;", "--share: 0.850;", "--share: 0.800;"]
    assert page.locator("#scores, #reliability").count() == 0


def test_only_estimates_without_gold_are_said_to_run_high():
    assert "run high" in page_of(REPORT, [])
    labelled = page_of({**REPORT, "labelled_sentences": 50}, [])
    assert "run high" not in labelled
    assert "50 labelled sentences" in labelled
    assert "agreement and 9 checked words." in page_of({**REPORT, "checked_words": 9}, [])


def test_the_heat_map_keeps_families_together(show):
    page = show(view="overview")
    assert texts(page, ".heat thead th") == ["1", "3", "2"]
    assert rows(page, ".heat") == [
        ["top 1", "", "97", "78", "family A"],
        ["low 3", "97", "", "71"],
        ["mid 2", "78", "71", ""],
    ]
    assert texts(page, ".key") == ["71% or less 97%"]
    key, cells = (styles(page, each, "backgroundColor") for each in (".key i", ".heat td[title]"))
    assert (key[-1], key[0]) == (cells[0], cells[3])


def test_the_histogram_is_on_a_square_root_scale_and_counts_each_tier(show):
    page = show(view="overview")
    heights = [box["height"] for box in boxes(page, ".bin")]
    assert heights[19] == pytest.approx(3 * heights[18], rel=0.01)
    assert texts(page, "#histogram dd") == ["25 words", "75 words", "1,000 words"]


def test_gold_adds_scores_and_a_reliability_plot(show):
    page = show(view="overview", report=WITH_GOLD)
    assert [row[:2] for row in rows(page, "#scores")] == [
        ["merge", "88.00"],
        ["vote", "87.00"],
        ["mid", "82.00"],
        ["top", "81.00"],
        ["low †", "70.00"],
    ]
    assert [row[3] for row in rows(page, "#ranking")] == ["81.00", "82.00", "70.00"]
    assert page.inner_text("#verdict").startswith("On the gold, mid scores highest.")
    worse, better = boxes(page, "#reliability .point")
    assert worse["x"] < better["x"]
    assert worse["y"] > better["y"]
    assert texts(page, "#reliability dd") == ["0.042"]


@pytest.mark.parametrize(
    ("winner", "contenders", "said", "bold"),
    [
        (None, [], "This model cannot tell which parser is best.", []),
        ("top", [], "top is likely to be the best parser.", ["top"]),
        (None, ["mid", "top"], "top and mid cannot be told apart: either of them may be", []),
    ],
)
def test_a_winner_is_named_only_if_the_verdict_has_one(show, winner, contenders, said, bold):
    verdict = {"winner": winner, "contenders": contenders}
    page = show(view="overview", report={**REPORT, "verdict": verdict})
    assert texts(page, "#verdict")[0].startswith(said)
    assert texts(page, "#verdict strong") == bold


@pytest.mark.parametrize(
    ("families", "said"),
    [
        ((2, 1, 2), "mid and low are related: they tend to make the same mistakes."),
        ((3, 1, 2), "None of the parsers seem to be related."),
    ],
)
def test_related_parsers_are_named(show, families, said):
    parsers = [{**each, "family": n} for each, n in zip(REPORT["parsers"], families, strict=True)]
    page = show(view="overview", report={**REPORT, "parsers": parsers})
    assert texts(page, "#verdict")[0].endswith(said)


def test_one_parser_is_compared_with_none(show):
    report = {**REPORT, "parsers": REPORT["parsers"][2:], "agreement": [[100]]}
    page = show(view="overview", report=report)
    assert texts(page, "#verdict, #agreement") == ["mid is the only parser."]


def test_fifty_long_names_stay_whole_in_a_narrow_window(show):
    names = [f"{'a-long-name-' * 4}{n}" for n in range(50)]
    parsers = [parser(name, 80, n // 3 + 1) for n, name in enumerate(names)]
    report = {**REPORT, "parsers": parsers, "agreement": [[80] * 50] * 50}
    page = show(view="overview", report=report, width=340)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    cut = "names => names.filter(name => name.scrollWidth > name.clientWidth).length"
    assert page.locator(".name, .heat bdi").evaluate_all(cut) == 0
