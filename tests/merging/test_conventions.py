"""The rates of `Conventions`, against counting word by word."""

from collections import Counter

import numpy as np
import pytest

import depagg
from depagg.arrays import logistic
from depagg.conll.column import UPOS
from depagg.conll.trees import ROOT
from depagg.learning.properties import ArcProperties
from depagg.merging import conventions
from depagg.merging.conventions import CELL_VIEWS, HEAD_VIEWS, RELATION_VIEWS, Conventions
from tests.opinions import stand_in
from tests.parses import opened
from tests.support import SYSTEMS, words_of
from tests.treebanks import blocks_of

PRIOR = 0.3


@pytest.fixture
def counted(tmp_path, monkeypatch):
    """Return a merge, builtin's words and their conventions, where every head is near enough."""
    stand_in(monkeypatch, tmp_path)
    found, count = [], Conventions.of
    monkeypatch.setattr(Conventions, "of", lambda *both: found.extend(both) or count(*both))
    blocks = blocks_of(SYSTEMS[0].read_text("utf-8"))
    short = [x.strip() for x in blocks if len(words_of(x)[0]) <= conventions._FURTHEST + 1]
    depagg.fit([opened("\n\n".join(short) + "\n\n")], builtin=True)
    return *found[:2], count(*found[:2])


def naive_rates(arcs, views, outcomes, asked):
    """Return (views, arcs) how often the other arcs in each context have the `asked` outcome."""
    rates = []
    for view in views:
        contexts = list(zip(*(arcs[name].tolist() for name in view.split()), strict=True))
        sizes, uses = Counter(contexts), Counter(zip(contexts, outcomes, strict=True))
        own = []
        for at, context in enumerate(contexts):
            n_same = uses[context, asked[at]]
            n_same = n_same - (outcomes[at] == asked[at]) if n_same > 1 else 0
            general, weight = rates[0][at] if rates else PRIOR, conventions._PRIOR_WORDS
            own.append((n_same + weight * general) / (sizes[context] - 1 + weight))
        rates.append(own)
    return np.clip(rates, conventions._LEAST_RATE, 1 - conventions._LEAST_RATE)


def test_the_rates_of_heads(counted):
    merge, builtin, found = counted
    pairs = [
        (word, head)
        for word in range(merge.n_words)
        for head in [ROOT, *range(builtin.first[word], builtin.last[word] + 1)]
        if head != word
    ]
    arcs = ArcProperties(builtin, *np.array(pairs).T)
    is_taken = merge.head[arcs.word] == arcs.head
    rates = found.of_heads(arcs, is_taken, np.full(len(pairs), PRIOR))
    expected = naive_rates(arcs, HEAD_VIEWS, is_taken.tolist(), [True] * len(pairs))
    assert logistic(np.array(rates)) == pytest.approx(expected)


@pytest.mark.parametrize("task", ["relation", "tag"])
def test_the_rates_of_the_merges_values_and_of_others(counted, task):
    merge, builtin, found = counted
    views, taken = RELATION_VIEWS, merge.named(merge.relation)
    if task == "tag":
        views, taken = CELL_VIEWS[UPOS], merge.columns[UPOS]
    arcs, prior = ArcProperties(builtin, builtin.word, merge.head), np.full(merge.n_words, PRIOR)
    for asked in taken, taken[np.roll(builtin.word, 1)]:
        rates = found.of_values(arcs, views, asked, asked.hashes == taken.hashes, prior)
        expected = naive_rates(arcs, views, taken.strings(), asked.strings())
        assert logistic(np.array(rates)) == pytest.approx(expected)
