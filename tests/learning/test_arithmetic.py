"""The learner's properties and optimisers, against naive versions."""

import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import minimize

from depagg.conll.column import UPOS, Column
from depagg.conll.trees import ROOT
from depagg.learning.analysis import Analysis
from depagg.learning.choices import Choices
from depagg.learning.gate import N_FOLDS
from depagg.learning.properties import ArcProperties, Spelling, WordProperties
from depagg.learning.regression import Signal, fit_regression, fit_says
from tests.treebanks import random_heads

RELATIONS, TAGS = ["case", "nsubj", "obj", "root"], ["ADP", "NOUN", "VERB"]


def random_words(seed, n_sentences=12):
    draw, heads, bounds = random.Random(seed), [], [0]
    for _ in range(n_sentences):
        own = random_heads(draw, draw.randint(1, 7))
        heads += [bounds[-1] + head - 1 if head else ROOT for head in own]
        bounds.append(len(heads))
    forms, tags = (Column.of(draw.choice(x) for _ in heads) for x in ("abcd", TAGS))
    relation = np.array([draw.randrange(3) if head != ROOT else 3 for head in heads])
    analysis = Analysis.of_words(np.array(bounds), forms, True).with_relations(RELATIONS)
    analysis = analysis.with_column(UPOS, tags)
    return WordProperties(analysis.with_tree(np.array(heads), relation), Spelling(forms))


def naive_properties(analysis, word, head):
    heads, tags = analysis.head.tolist(), analysis.columns[UPOS].strings()
    low, high = sorted((word, head))
    inside, ancestors = range(low + 1, high), [heads[head]]
    while ancestors[-1] != ROOT:
        ancestors.append(heads[ancestors[-1]])
    ends = [x for at, to in enumerate(heads) for x, y in ((at, to), (to, at)) if y in inside]
    siblings = sorted((at for at in inside if heads[at] == head), key=lambda at: abs(at - word))
    others = {analysis.relation[at] for at, to in enumerate(heads) if to == head and at != word}
    return {
        "side": head > word,
        "verbs": min([tags[at] for at in inside].count("VERB"), 2),
        "skipped": min([tags[at] for at in inside].count(tags[head]), 2),
        "crossing": (any(x < low for x in ends), any(x > high for x in ends)),
        "cycle": min(ancestors.index(word) + 1, 2) if word in ancestors else 0,
        "sibling_tag": tags[siblings[0]] if siblings else None,
        "h.signs": frozenset(others),
        "h.tag": tags[head],
        "up.tag": None if heads[word] == ROOT else tags[heads[word]],
        "tag-1": None if word in analysis.table.sentences else tags[word - 1],
    }


@pytest.mark.parametrize("seed", range(3))
def test_two_arcs_have_one_key_just_when_a_naive_property_is_the_same(seed):
    words = random_words(seed)
    spans = (range(*bounds) for bounds in pairwise(words.analysis.table.sentences.tolist()))
    pairs = [(word, head) for span in spans for word in span for head in span if head != word]
    keys = ArcProperties(words, *np.array(pairs).T)
    naive = [naive_properties(words.analysis, *pair) for pair in pairs]
    for name in naive[0]:
        values = [each[name] for each in naive]
        both = set(zip(values, keys[name].tolist(), strict=True))
        assert len(both) == len(set(values)) == len(set(keys[name].tolist())) > 1, name


def test_the_spelling_of_a_form_is_that_of_its_letters_in_lower_case():
    forms = ["Ab", "ab", "abc", "ABCD", "a", "cab", "Éb", "éb", "語", "bc"]
    spelling = Spelling(Column.of(forms))
    naive = {"form": slice(None), "prefix3": slice(3), "suffix2": slice(-2, None)}
    for name, letters in naive.items():
        values, numbers = [form.lower()[letters] for form in forms], spelling[name].tolist()
        both = set(zip(values, numbers, strict=True))
        assert len(both) == len(set(values)) == len(set(numbers)), name


def random_table(words, seed=0):
    draw, size = np.random.default_rng(seed), words.analysis.n_words
    prior = draw.normal(size=(size, 3)).astype(np.float32)
    right = (prior + draw.gumbel(size=prior.shape)).argmax(axis=1)[:, None] == np.arange(3)
    return Choices("tag", words, words.word, words.head[:-1], TAGS, prior), right


def test_the_says_are_those_that_scipy_finds():
    choices, right = random_table(random_words(0, 40))
    signals = [
        Signal(choices.prior, 1.0, 0.2),
        Signal(np.float32(right + choices.prior**2), 0.0, 0.5),
    ]

    def loss(say):
        scores = sum(
            x * signal.values.astype(float) for x, signal in zip(say, signals, strict=True)
        )
        penalty = sum(((x - s.mean) / s.spread) ** 2 for x, s in zip(say, signals, strict=True))
        return np.log(np.exp(scores).sum(axis=1)).sum() - scores[right].sum() + penalty / 2

    assert fit_says(choices, right, signals) == pytest.approx(minimize(loss, [1, 0]).x, abs=0.01)


def test_no_word_is_scored_by_a_model_that_has_seen_it():
    size = (words := random_words(1, 40)).analysis.n_words
    forms = Column.of(map(str, range(size)))
    analysis = replace(words.analysis, fold=np.arange(size) % N_FOLDS)
    choices, right = random_table(WordProperties(analysis, Spelling(forms)))
    regression = fit_regression(choices, right, [Signal(choices.prior, 1.0, 0.1)], ["form"], 3.0, 1)
    assert not regression.scores(choices).any()
    assert np.mean(regression.averaged().scores(choices)[right] > 0) > 0.9
