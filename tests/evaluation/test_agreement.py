"""`rank --agreement` against NLTK and against `eval`."""

import json

import pytest

import depagg
from depagg.corpus import blocks
from tests.parses import opened, scored
from tests.simulated import edited, noisy
from tests.support import GOLD, run, save, sentence, words_of
from tests.treebanks import blocks_of

TRUTH = GOLD.read_text()
ANNOTATORS = [noisy(TRUTH, seed, rate) for seed, rate in enumerate((0.05, 0.1, 0.3))]


def agreement(*parses, **options):
    inputs = list(map(opened, parses))
    return depagg.rank(inputs, method="vote", agreement=True, **options).agreement


@pytest.mark.slow
def test_alpha_equals_nltks_when_annotators_skip_words(monkeypatch):
    from nltk.metrics.agreement import AnnotationTask

    def skipping(text, every):
        return edited(text, lambda w, _: w if int(w.id) % every else w._replace(head="_"))

    monkeypatch.setattr(blocks, "BLOCK_ROWS", 300)
    parses = [skipping(text, every) for text, every in zip(ANNOTATORS, (2, 3, 99), strict=True)]
    triples = [
        (coder, (at, w.id), (int(w.head) and int(w.head) - int(w.id), w.deprel.split(":")[0]))
        for coder, parse in enumerate(parses)
        for at, words in enumerate(words_of(parse))
        for w in words
        if w.head != "_"
    ]
    assert agreement(*parses).alpha == pytest.approx(AnnotationTask(triples).alpha())


@pytest.mark.parametrize("scorer", ["ud", "conll06"])
def test_a_pair_agrees_as_far_as_one_scores_against_the_other(scorer):
    pairs = agreement(*ANNOTATORS, scorer=scorer).pairs
    for pair, (a, b) in zip(pairs, [(0, 1), (0, 2), (1, 2)], strict=True):
        result = scored(ANNOTATORS[a], ANNOTATORS[b], scorer=scorer)
        assert (pair.first, pair.second) == (f"input{a + 1}", f"input{b + 1}")
        assert pair.words == result.gold_words
        for metric in "uas", "las", "label_accuracy":
            assert getattr(pair, metric) == pytest.approx(getattr(result.systems[0], metric))


def test_annotators_with_no_word_in_common_have_no_figures():
    first, second = (
        edited(TRUTH, lambda w, _, odd=odd: w if int(w.id) % 2 == odd else w._replace(head="_"))
        for odd in (0, 1)
    )
    found = agreement(first, second)
    assert (found.pairs[0].words, found.pairs[0].las, found.alpha) == (0, None, None)


def test_a_head_beyond_the_others_sentence_is_a_disagreement():
    apart = sentence("Go/0/root on/1/obl") + sentence("stay/0/root here/1/obl")
    joined = sentence("Go/0/root on/1/obl stay/1/conj here/3/obl")
    pair = agreement(apart, joined, apart).pairs[0]
    assert (pair.words, pair.uas) == (4, 75)


def test_a_batch_that_few_annotators_have_counts_for_those_few():
    short = ["".join(blocks_of(noisy(TRUTH, seed, 0.1))[:30]) for seed in (5, 6, 7)]
    assert agreement(*ANNOTATORS[:2], *short).pairs[0].words == 986


@pytest.mark.slow
def test_the_command_shows_what_the_json_has(folder):
    files = save(folder, *ANNOTATORS[:2], "".join(blocks_of(ANNOTATORS[2])[:35]))
    found = json.loads(run("rank", *files, "--agreement", "--json", "-").stdout)["agreement"]
    shown = run("rank", *files, "--agreement").stdout
    assert f"alpha: {found['alpha']:.3f}" in shown
    assert all(f"{pair['las']:.2f}" in shown for pair in found["pairs"])
    assert found["pairs"][1]["words"] == sum(map(len, words_of(TRUTH)[:35]))
