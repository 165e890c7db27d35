"""One parser is enough for `merge`, `fit` and `rank`."""

import io
import json

import pytest

import depagg
from depagg.options import METHODS
from tests.parses import merged, opened, scored
from tests.simulated import TRUTH, noisy
from tests.support import GOLD, SYSTEMS, is_tree, run, sentence, words_of
from tests.ud.constructions import clearnlp, ud


@pytest.mark.parametrize("method", METHODS)
def test_with_nothing_to_learn_from_valid_trees_stay_as_they_are(method):
    assert depagg.merge([GOLD], method=method).text == GOLD.read_text(encoding="utf-8")
    for path in SYSTEMS[:2]:
        result = depagg.merge(path, method=method)
        assert words_of(result.text) == words_of(path.read_text(encoding="utf-8"))
        assert result.warnings == ()


def test_a_cycle_becomes_a_tree():
    (words,) = words_of(merged(sentence("a/2/det b/1/nsubj c/0/root"), method=None).text)
    assert is_tree([int(word.head) for word in words])


def test_it_converts():
    result = merged(clearnlp(), method=None, scheme="ud")
    assert scored(ud(), result.text).systems[0].las > 95 > scored(ud(), clearnlp()).systems[0].las


def test_it_doubts_the_wrong_arcs_and_asks_about_them():
    result = merged(noisy(TRUTH, 1, 0.15), method=None, confidence=True, review=5)
    assert scored(TRUTH, result.text).systems[0].calibration.auc > 0.75
    assert len(result.review) == 5


def test_its_model_can_be_saved():
    depagg.fit(SYSTEMS[:1]).save(file := io.StringIO())
    again = depagg.merge(SYSTEMS[:1], model=opened(file.getvalue()), confidence=True)
    assert again.text == depagg.merge(SYSTEMS[:1], confidence=True).text


def test_the_commands_take_it(tmp_path):
    page, report = tmp_path / "page.html", tmp_path / "report.json"
    for command in (
        ["merge", "--html", page, "--gold", GOLD, "--review-file", tmp_path / "review.conllu"],
        ["fit", "-o", tmp_path / "model.json"],
        ["rank", "--by", "label", "--agreement"],
    ):
        assert run(*command, SYSTEMS[0], "--json", report).exit_code == 0
        (parser,) = json.loads(report.read_text())["parsers"]
        assert parser["weight"] == 1
        assert 0 < parser["accuracy"] < 100
    assert page.stat().st_size


def test_a_folder_of_several_parsers_is_not_taken_for_shards_in_silence(tmp_path):
    (warning,) = depagg.merge([SYSTEMS[0].parent], tmp_path / "out").warnings
    assert "FOLDER/*" in warning
