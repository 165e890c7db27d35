"""Real parsers' output, which is kept outside the repository."""

import csv
import lzma

import pytest

import depagg
from depagg.merging import weighing
from tests.support import PANELS, is_tree, needs_panels, panel, words_of
from tests.treebanks import official_scores

pytestmark = [needs_panels, pytest.mark.slow]


def text_of(path):
    return lzma.decompress(path.read_bytes()).decode()


def reference(name, subset):
    with (PANELS / "reference.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return next(row for row in rows if (row["panel"], row["subset"]) == (name, subset))


def las(gold, system):
    return depagg.evaluate(gold, [system]).systems[0].las


def best_las(gold, systems, **options):
    return max(each.las for each in depagg.evaluate(gold, systems, **options).systems)


def test_the_merge_of_conllx_parsers_beats_the_best_of_them():
    gold, systems = panel("conllx/fa_dadegan")
    result, best = depagg.merge(systems), best_las(gold, systems)
    assert result.format == "conllx"
    assert best == pytest.approx(float(reference("conllx/fa_dadegan", "all")["best"]), abs=0.005)
    assert las(gold, result) > best


@pytest.mark.parametrize("name", ["conll2018/he_htb", "conll2018/vi_vtb"])
def test_scores_equal_the_official_ones(name):
    gold, systems = panel(name)
    for path, ours in zip(systems[::9], depagg.evaluate(gold, systems[::9]).systems, strict=True):
        expected = official_scores(text_of(gold), text_of(path))
        assert {metric: getattr(ours, metric) for metric in expected} == pytest.approx(expected)


@pytest.mark.parametrize("name", ["conll2018/tr_imst", "conll2018/zh_gsd"])
def test_the_official_scorer_accepts_the_vote_and_finds_it_as_good_as_the_reference(name):
    gold, systems = panel(name)
    scores = official_scores(text_of(gold), depagg.merge(systems, method="vote").text)
    assert scores["las"] > float(reference(name, "all")["vote"]) - 0.3


def test_sentences_of_thousands_of_words_become_trees():
    _, systems = panel("conll2018/ja_modern")
    longest = sorted(systems, key=lambda path: text_of(path).count("\n\n"))[:3]
    sentences = words_of(depagg.merge(longest).text)
    assert max(map(len, sentences)) > 1000
    assert all(is_tree([int(word.head) for word in words]) for words in sentences)


def test_raw_llm_answers_merge_to_more_than_the_best_of_them():
    gold, systems = panel("llm-russian/ru_gsd")
    with pytest.raises(depagg.DepaggError, match="--skip-invalid"):
        depagg.merge(systems)
    assert las(gold, depagg.merge(systems, skip_invalid=True, segmentation=gold)) > 38.0


@pytest.mark.parametrize(
    "name", ["conll2018/pl_lfg", "maibaam/bar_maibaam", "latin-kupari/la_perseus"]
)
def test_the_default_does_not_follow_the_wrong_family(name):
    gold, systems = panel(name)
    result = depagg.merge(systems, skip_invalid=True)
    assert las(gold, result) > float(reference(name, "all")["vote"]) - 0.5


def test_confidence_is_calibrated_where_the_parsers_are_good():
    gold, systems = panel("conll2018/el_gdt")
    result = depagg.merge(systems[::5], confidence=True)
    calibration = depagg.evaluate(gold, [result]).systems[0].calibration
    assert calibration.error < 0.05
    assert calibration.auc > 0.8


def test_accents_count_in_the_choice_of_a_tokeniser(monkeypatch):
    gold, systems = panel("conll2018/vi_vtb")
    with_accents = las(gold, depagg.merge(systems, method="families"))
    normalised = weighing._normalised
    monkeypatch.setattr(
        weighing, "_normalised", lambda files, keeps_marks: normalised(files, False)
    )
    assert with_accents > las(gold, depagg.merge(systems, method="families"))
