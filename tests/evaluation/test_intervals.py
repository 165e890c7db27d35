"""The interval of a difference in LAS: against scipy's t-test and bootstrap, and its coverage."""

import csv
import io
import json
import random
from bisect import bisect_right

import numpy as np
import pytest
from scipy import stats
from udtools import udeval

from depagg.evaluation.intervals import las_interval, paired_sums
from tests.parses import scored
from tests.support import GOLD, SYSTEMS, run, sentence
from tests.treebanks import blocks_of, random_parse, random_text


def chains(size, n_wrong):
    """A sentence for each number, in which so many of the words have a wrong relation."""
    return "".join(
        sentence(
            " ".join(f"w{number}x{at}/{at}/{'obj' if at < n else 'nmod'}" for at in range(size))
        )
        for number, n in enumerate(n_wrong)
    )


def test_with_sentences_of_one_length_it_is_the_paired_t_interval_and_two_words_more():
    first, second = np.array([0, 1, 5, 2, 7, 3, 0, 4]), np.array([1, 3, 4, 5, 8, 7, 2, 3])
    score = scored(chains(10, [0] * 8), chains(10, first), chains(10, second)).systems[1]
    expected = stats.ttest_rel(100 - 10 * second, 100 - 10 * first).confidence_interval(0.95)
    assert score.las_difference == pytest.approx(10 * (first - second).mean())
    for_two_words = stats.t.ppf(0.975, 7) * 2**0.5 * 100 / 80
    margin = np.hypot(expected.high - score.las_difference, for_two_words)
    assert score.las_interval == pytest.approx(score.las_difference + np.array([-margin, margin]))


def counts_by_spans(gold, system):
    """For each gold sentence, the right words and both sides' words. Words are their characters."""
    truth, parse = (udeval.load_conllu(io.StringIO(text), "", {}) for text in (gold, system))

    def arc(word):
        head = word.parent and (word.parent.span.start, word.parent.span.end)
        return word.span.start, word.span.end, head, word.columns[udeval.DEPREL]

    true, said = set(map(arc, truth.words)), set(map(arc, parse.words))
    starts = [span.start for span in truth.sentences]
    counts = np.zeros((2, len(starts)))
    for row, arcs in (0, true & said), (1, true), (1, said):
        for start, *_ in arcs:
            counts[row, bisect_right(starts, start) - 1] += 1
    return counts


def bootstrapped(first, second):
    def difference(sample):
        las = [200 * x[0, sample].sum(-1) / x[1, sample].sum(-1) for x in (first, second)]
        return las[1] - las[0]

    samples = np.random.default_rng(0).integers(first.shape[1], size=(4000, first.shape[1]))
    return difference(slice(None)), np.percentile(difference(samples), [2.5, 97.5])


def assert_like_bootstrap(score, first, second):
    difference, (low, high) = bootstrapped(first, second)
    assert score.las_difference == pytest.approx(difference)
    assert score.las_interval == pytest.approx((low, high), abs=0.06 * (high - low))


def test_with_other_tokens_and_sentences_it_is_what_a_bootstrap_gives(monkeypatch):
    monkeypatch.setattr("tests.treebanks._words", lambda draw, form, recut: [form])
    text = random_text(1, 300)
    gold, first, second = (random_parse(text, *each) for each in enumerate([0, 0.05, 0.3]))
    score = scored(gold, first, second).systems[1]
    assert score.words < 90 > score.sentences
    assert_like_bootstrap(score, counts_by_spans(gold, first), counts_by_spans(gold, second))


@pytest.mark.parametrize("is_garbled", [False, True], ids=["dropped", "garbled"])
def test_sentences_that_a_file_loses_widen_it(is_garbled):
    draw = random.Random(0)
    n_wrong = np.array([draw.randint(0, 2) for _ in range(300)])
    gold, first = chains(8, [0] * 300), chains(8, n_wrong)
    is_lost = np.arange(300) % 9 == 4
    garbled = [
        sentence(" ".join(f"{''.join(draw.choices('αβγδεζηθ', k=5))}/{at}/obj" for at in range(8)))
        for _ in range(300)
    ]
    second = "".join(
        (other if is_garbled else "") if lost else block
        for block, other, lost in zip(blocks_of(first), garbled, is_lost, strict=True)
    )
    counts = np.array([8 - n_wrong, [16] * 300])
    own = np.array([counts[0] * ~is_lost, 16 - 8 * is_lost * (not is_garbled)])
    assert_like_bootstrap(scored(gold, first, second).systems[1], counts, own)


@pytest.mark.parametrize("n_sentences", [15, 200])
def test_it_holds_the_true_difference_95_times_in_100(n_sentences):
    draw = np.random.default_rng(0)
    gold = 1 + draw.geometric(1 / 14, 20_000)
    ease = draw.beta(6, 2, len(gold))  # which the systems share, so that pairing matters

    def system(skill, extra_words):
        words = gold + draw.binomial(gold, extra_words)
        return np.array([draw.binomial(gold, ease * skill), gold, words, 0 * gold])

    def las(counts):
        return 200 * counts[0].sum() / counts[1:3].sum()

    first, second = system(1, 0), system(0.93, 0.05)
    n_held = 0
    for sample in draw.integers(len(gold), size=(1500, n_sentences)):
        a, b = first[:, sample], second[:, sample]
        low, high = las_interval(las(b) - las(a), paired_sums(a, b), (a[2].sum(), b[2].sum()))
        n_held += low <= las(second) - las(first) <= high
    assert n_held / 1500 == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("n_differing", [0.5, 2, 5])
def test_it_holds_the_truth_even_if_the_systems_differ_in_few_sentences_or_none(n_differing):
    draw, n_held = np.random.default_rng(0), 0
    gold = np.full(100, 20)
    for _ in range(500):
        lost = (draw.random(100) < n_differing / 100) * draw.geometric(1 / 2, 100)
        first, second = (np.array([right, gold, gold, 0 * gold]) for right in (gold, gold - lost))
        low, high = las_interval(-lost.sum() / 20, paired_sums(first, second), (2000, 2000))
        n_held += low <= -2 * n_differing / 20 <= high
    assert n_held / 500 >= 0.93


def test_a_copy_differs_by_nothing_and_one_sentence_gives_no_interval():
    gold, system = chains(5, [0] * 40), chains(5, [1, 2] * 20)
    first, copy = scored(gold, system, system).systems
    assert (first.las_difference, first.las_interval) == (None, None)
    low, high = copy.las_interval
    assert low < copy.las_difference == 0 < high == -low
    alone = scored(chains(5, [0]), chains(5, [1]), chains(5, [2])).systems[1]
    assert (alone.las_difference, alone.las_interval) == (pytest.approx(-20), None)


def test_shards_give_the_interval_of_the_whole_text(folder):
    texts = {"gold": chains(6, [0] * 9), "a": chains(6, range(9)), "b": chains(6, [2, 0, 5] * 3)}
    for name, text in texts.items():
        (folder / name).mkdir()
        (folder / name / "1.conllu").write_text("".join(blocks_of(text)[:4]))
        (folder / name / "2.conllu").write_text("".join(blocks_of(text)[4:]))
    report = json.loads(run("eval", "--gold", "gold", "a", "b", "--json", "-").stdout)
    assert tuple(report["systems"][1]["las_interval"]) == (
        scored(*texts.values()).systems[1].las_interval
    )


def test_the_table_the_csv_and_the_json_have_the_interval_of_the_api_whatever_the_seed():
    score = scored(*(path.read_text() for path in (GOLD, *SYSTEMS[:2]))).systems[1]
    low, high = score.las_interval
    command = "eval", "--gold", GOLD, *SYSTEMS[:2], "--seed", 7
    shown = " ".join(run(*command).stdout.split())
    assert f"{score.las_difference:+.2f} {low:+.2f} to {high:+.2f}" in shown
    report = json.loads(run(*command, "--json", "-").stdout)
    assert report["systems"][1]["las_interval"] == [low, high]
    _, cells = csv.DictReader(run(*command, "--table", "csv").stdout.splitlines())
    assert (cells["95% low"], cells["95% high"]) == (f"{low:.2f}", f"{high:.2f}")
