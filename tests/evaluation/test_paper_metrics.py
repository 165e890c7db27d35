"""MLAS, BLEX and the tags; `official`; partial gold; confusions; label maps."""

import io
import random
from collections import Counter

import pytest
from udtools import udeval

import depagg
from depagg.corpus import blocks
from tests.parses import opened, scored
from tests.simulated import edited, noisy
from tests.support import GOLD, SYSTEMS, sentence, words_of
from tests.treebanks import OFFICIAL_NAMES, blocks_of, official_scores

TRUTH = GOLD.read_text()
SENTENCES = blocks_of(TRUTH)


def annotated(text, seed, slips):
    """Every column is filled, and wrong on this share of the words."""
    draw = random.Random(seed)
    wrong = {"upos": "X", "xpos": "?", "lemma": "?", "feats": "Case=Acc", "deprel": "det"}

    def edit(word, _size):
        word = word._replace(xpos=word.upos[:2], feats=f"Case=Nom|Style={draw.random()}")
        return word._replace(**{key: x for key, x in wrong.items() if draw.random() < slips})

    return edited(text, edit)


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda path: path.stem)
def test_slips_in_each_column_score_as_officially(system):
    gold, parse = annotated(TRUTH, 0, 0), annotated(system.read_text(), 1, 0.05)
    ours, expected = scored(gold, parse).systems[0], official_scores(gold, parse)
    assert {name: getattr(ours, name) for name in expected} == pytest.approx(expected)
    assert 0 < ours.mlas < ours.blex < ours.clas
    assert ours.alltags < ours.xpos < 100


@pytest.mark.parametrize(
    ("heads", "reason"),
    [("0 0 2", "several roots"), ("0 3 2", "a cycle"), ("0 _ 1", "without a HEAD")],
)
@pytest.mark.parametrize("in_gold", [False, True])
def test_what_the_official_scorer_refuses_is_unofficial(heads, reason, in_gold):
    words = "a/{}/root b/{}/obj c/{}/obj"
    sound, faulty = (sentence(words.format(*each.split())) for each in ("0 1 1", heads))
    with pytest.raises(udeval.UDError):
        udeval.load_conllu(io.StringIO(faulty), "file", {})
    score = scored(*(sound, faulty)[:: -1 if in_gold else 1]).systems[0]
    (because,) = score.unofficial_because
    assert (score.official, reason in because, "gold" in because) == (False, True, in_gold)


def test_several_roots_are_official_in_the_conll_x_scorer():
    parse = sentence("a/0/ROOT b/0/ROOT")
    assert scored(parse, parse, scorer="conll07").systems[0].official


@pytest.mark.parametrize("rows", [100, 30_000])
@pytest.mark.parametrize("shouting", [0, -1])
def test_the_case_of_labels_is_settled_for_the_whole_gold(rows, shouting, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", rows)
    gold = list(SENTENCES)
    gold[shouting] = gold[shouting].replace("\troot\t", "\tROOT\t")
    score = scored("".join(gold), TRUTH.replace("\troot\t", "\tROOT\t")).systems[0]
    assert (score.las, score.official) == (100, False)


PARTS = {
    "start": slice(10),
    "middle": slice(30, 40),
    "end": slice(60, 70),
    "spread": slice(3, 70, 7),
}


@pytest.mark.parametrize("part", PARTS)
def test_gold_for_a_part_of_the_text_scores_that_part(part):
    gold, parse = "".join(SENTENCES[PARTS[part]]), noisy(TRUTH, 0, 0.2)
    result, same_part = scored(gold, parse), "".join(blocks_of(parse)[PARTS[part]])
    expected, ours = scored(gold, same_part).systems[0], result.systems[0]
    for metric in OFFICIAL_NAMES:
        assert getattr(ours, metric) == pytest.approx(getattr(expected, metric)), metric
    assert ours.coverage == pytest.approx(100 * result.gold_words / 986)
    assert not ours.official
    assert "covers only part of the text" in result.warnings[0]


def test_a_word_that_a_parser_adds_counts_against_it():
    gold = sentence("Go/0/root on/1/obl") + sentence("Stay/0/root here/1/obl")
    parse = sentence("Go/0/root on/1/obl !/1/punct") + sentence("Stay/0/root here/1/obl")
    result = scored(gold, parse)
    assert (result.systems[0].las, result.warnings) == (pytest.approx(800 / 9), ())


def test_a_sentence_that_runs_on_past_partial_gold_is_scored_as_far_as_the_gold_goes():
    gold = sentence("Go/0/root on/1/obl quickly/1/advmod") + SENTENCES[9]
    parse = sentence("Go/0/root on/1/obl quickly/1/advmod then/1/advmod") + "".join(SENTENCES[:10])
    assert scored(gold, parse).systems[0].las == 100


def test_sentences_rewritten_past_recognition_are_no_gap_in_the_gold():
    garbled = edited("".join(SENTENCES[60:]), lambda w, _: w._replace(form=f"ж{w.id}"))
    result = scored(TRUTH, "".join(SENTENCES[:60]) + garbled)
    assert result.systems[0].las == pytest.approx(100 * sum(map(len, words_of(TRUTH)[:60])) / 986)
    assert (result.systems[0].coverage, result.warnings) == (100, ())


@pytest.mark.parametrize(
    ("parse", "warning"),
    [(TRUTH * 2, "repeats 70 sentences"), ("".join(SENTENCES[::-1]), "in the gold's order")],
    ids=["twice", "reversed"],
)
def test_repeated_and_moved_sentences_are_scored_once_with_a_warning(parse, warning):
    result = scored(TRUTH, parse)
    assert (result.systems[0].las, result.systems[0].official) == (100, False)
    assert warning in result.warnings[0]


def test_unannotated_gold_words_count_in_no_score():
    def blank(word, _size):
        return word._replace(**dict.fromkeys(["lemma", "upos", "head", "deprel"], "_"))

    gold = "".join(SENTENCES[:10]) + edited("".join(SENTENCES[10:]), blank)
    # The tokens differ too, where nothing is annotated.
    gold += sentence("cannot/_/_")
    parse = TRUTH + sentence("can/0/root/AUX not/1/advmod/PART")
    score = scored(gold, parse).systems[0]
    assert {score.las, score.upos, score.alltags, score.lemmas, score.mlas} == {100}


def test_confusions_equal_a_count_by_hand():
    parse = annotated(noisy(TRUTH, 0, 0.2), 0, 0.1)
    kinds, pairs = Counter(), Counter()
    for golds, words in zip(words_of(TRUTH), words_of(parse), strict=True):
        for gold, word in zip(golds, words, strict=True):
            labels = gold.deprel.split(":")[0], word.deprel.split(":")[0]
            kinds[gold.head != word.head, labels[0] != labels[1]] += 1
            pairs[labels] += labels[0] != labels[1]
    found = scored(TRUTH, parse, confusions=True).systems[0].confusions
    assert (found.head, found.label) == (kinds[True, False], kinds[False, True])
    assert (found.both, found.unmatched) == (kinds[True, True], 0)
    assert {(pair.gold, pair.predicted): pair.words for pair in found.pairs} == +pairs
    assert found.pairs[0].words == max(pairs.values())
    assert sum(pair.right_head for pair in found.pairs) == found.label


def test_a_word_that_is_cut_otherwise_is_no_confusion():
    gold, parse = sentence("go/0/root cannot/1/aux"), sentence("go/0/root can/1/x not/1/x")
    found = scored(gold, parse, confusions=True).systems[0].confusions
    assert (found.unmatched, found.pairs) == (1, ())


def test_a_label_map_renames_the_systems_labels_only():
    swap = {"obj": "nsubj", "nsubj": "obj"}
    swapped = edited(TRUTH, lambda w, _: w._replace(deprel=swap.get(w.deprel, w.deprel)))
    result = scored(TRUTH, swapped, label_map=swap)
    assert (result.systems[0].las, result.systems[0].official, result.warnings) == (100, False, ())
    assert "renames no label" in scored(TRUTH, swapped, label_map={"dobj": "obj"}).warnings[0]
    ranking = depagg.rank([opened(swapped), opened(swapped)], gold=GOLD, label_map=swap)
    assert ranking.parsers[0].las == 100


def test_spacys_trees_are_scored_as_they_are_unless_converted():
    gold = sentence("Go/0/root/VERB to/3/case/ADP Rome/1/obl/PROPN") * 10
    spacy = sentence("Go/0/ROOT/VERB to/1/prep/ADP Rome/2/pobj/PROPN") * 10
    assert scored(gold, spacy).systems[0].las == 0
    result = scored(gold, spacy, gold, convert=True)
    assert [(s.las, s.official) for s in result.systems] == [(100, False), (100, True)]
    assert "converted" in result.warnings[0]
