"""An opinion's methods, against loops over its rows."""

import math
from collections import Counter

import numpy as np
import pytest

from depagg.conll.column import Column
from depagg.conll.trees import ROOT
from depagg.learning.opinion import N_HEADS, N_RELATIONS, Classes, Opinion

CLASSES = Classes(
    ["NOUN", "VERB", "X"],
    ["dep", "nsubj", "obj", "obl", "root"],
    ["Case=Acc", "Case=Nom", "Number=Plur", "NumType=Ord"],
)
N_WORDS = 8
PAIRS = [(word, head) for word in range(N_WORDS) for head in range(ROOT, N_WORDS) if head != word]


def likeliest(random, options, size):
    """Return some options with falling chances. As in the network, the best fills any gaps."""
    n_real = random.integers(1, size + 1)
    chosen = random.permutation(options)[:n_real].tolist()
    chances = np.sort(random.dirichlet(np.ones(n_real)))[::-1].astype(np.float16).tolist()
    return chosen + chosen[:1] * (size - n_real), chances + [0] * (size - n_real)


@pytest.fixture(params=range(3))
def case(request):
    """Return an opinion, with the chances of its heads and of their relations as counters."""
    random, rows, heads, given = np.random.default_rng(request.param), [], Counter(), Counter()
    for word in range(N_WORDS):
        own, chances = likeliest(random, [x for each, x in PAIRS if each == word], N_HEADS)
        labels = [likeliest(random, range(5), N_RELATIONS) for _ in own]
        for head, chance, of_head in zip(own, chances, labels, strict=True):
            heads[word, head] += chance
            for relation, share in zip(*of_head, strict=True):
                given[word, head, relation] += share * (chance > 0)
        row = [0 if head == ROOT else head - word for head in own] + chances
        row += [x for part in (0, 1) for each in labels for x in each[part]]
        features = [*random.dirichlet(np.ones(3))[:2], *random.random(2)]
        rows.append([*row, *random.dirichlet(np.ones(3)), *features])
    return Opinion.of_rows(CLASSES, np.array(rows, np.float16)), heads, given


def test_the_chances_of_heads_relations_and_arcs(case):
    opinion, heads, given = case
    word, head = np.array(PAIRS).T
    assert opinion.chance_of_head(word, head) == pytest.approx([heads[pair] for pair in PAIRS])
    for relation, name in enumerate(CLASSES.relations):
        arcs = [heads[pair] * given[(*pair, relation)] for pair in PAIRS]
        named = Column.repeated(name, len(PAIRS))
        assert opinion.chance_of_arc(word, head, named) == pytest.approx(arcs)
        any_head = np.bincount(word, arcs)
        assert opinion.by_relation[:, relation] == pytest.approx(any_head)
        expected = [given[(*x, relation)] if heads[x] else any_head[x[0]] for x in PAIRS]
        assert opinion.chances_of_relations(word, head)[:, relation] == pytest.approx(expected)
    assert not opinion.chance_of_arc(word, head, Column.repeated("other", len(PAIRS))).any()


@pytest.mark.parametrize("least", [0.02, 1])
def test_the_likely_arcs_include_each_words_best(case, least):
    opinion, heads, given = case
    chances = {arc: heads[arc[:2]] * share for arc, share in given.items()}
    best = [max((x for x in chances if x[0] == word), key=chances.get) for word in range(N_WORDS)]
    assert list(zip(*opinion.best[:3], strict=True)) == best
    expected = {arc: chance for arc, chance in chances.items() if chance > least or arc in best}
    found = list(zip(*opinion.arcs(least), strict=True))
    assert len(found) == len(expected)
    assert {arc[:3]: arc[3] for arc in found} == pytest.approx(expected)


def test_the_likeliest_tags_and_features_and_the_chance_of_any(case):
    opinion = case[0]
    for word in range(N_WORDS):
        accusative, nominative, plural, ordinal = opinion.features[word].tolist()
        cases = {"Case=Acc": accusative, "Case=Nom": nominative, "": 1 - accusative - nominative}
        chances = {
            "|".join(filter(None, (case, number, kind))) or "_": max(of_case, 1e-3) * x * y
            for case, of_case in cases.items()
            for number, x in [("Number=Plur", plural), ("", 1 - plural)]
            for kind, y in [("NumType=Ord", ordinal), ("", 1 - ordinal)]
        }
        assert opinion.likeliest_features[word] == max(chances, key=chances.get)
        tags = dict(zip(CLASSES.tags, opinion.tags[word], strict=True))
        assert opinion.likeliest_tags[word] == max(tags, key=tags.get)
        chances["Unknown=Yes"] = chances["_"]
        found = opinion.log_chance_of_features(np.full(len(chances), word), Column.of(chances))
        assert found == pytest.approx(list(map(math.log, chances.values())), abs=1e-2)
