"""`Draft`, `TextFeatures` and `VoteFeatures`, against versions that take one word at a time."""

import random
from itertools import accumulate

import numpy as np
import pytest

from depagg.conll.column import Column
from depagg.conll.trees import NO_HEAD
from depagg.merging import recurrence, text_features
from depagg.merging.arcs import Arcs
from depagg.merging.candidates import Candidates, WordFacts
from depagg.merging.text_features import Draft, TextFeatures
from depagg.merging.trained import VoteFeatures
from depagg.votes.families import Families
from tests.merging.naive_draft import ROOT, Arc, NaiveDraft, NaiveVotes, Parser, Vote, Word
from tests.merging.naive_text import NaiveText
from tests.released.stored import text_of
from tests.support import words_of

SENTENCES = words_of(text_of("0.2.0/panels/disputed/p.conllu.gz"))[2::3]
RELATIONS = sorted({row.deprel.partition(":")[0] for rows in SENTENCES for row in rows} | {"own"})
BOUNDS = [0, *accumulate(map(len, SENTENCES))]
WORDS = [Word(x.form, x.upos, x.feats, n) for n, rows in enumerate(SENTENCES) for x in rows]
CERTAINTY = 0.3


def random_vote(draw, word, row):
    """Errors are frequent enough to give the draft crossings, cycles and further roots."""
    first, end = BOUNDS[WORDS[word].sentence : WORDS[word].sentence + 2]
    head = ROOT if row.head == "0" else first + int(row.head) - 1
    relation = row.deprel.partition(":")[0]
    if draw.random() < 0.2:
        head = draw.choice([other for other in [ROOT, *range(first, end)] if other != word])
    if draw.random() < 0.12:
        relation = draw.choice(RELATIONS)
    arc = None if draw.random() < 0.05 or word % 100 == 50 else Arc(word, head, relation)
    has_word = draw.random() < 0.9
    return Vote(arc, has_word, *(has_word and draw.random() < 0.9 for _ in range(2)))


@pytest.fixture(scope="module")
def naive():
    draw, parsers = random.Random(0), []
    for lacking, (rating, share) in enumerate([(0.8, 0.5), (0.9, 1), (0.35, 1), (0.87, 0.5)]):
        rows = enumerate(row for rows in SENTENCES for row in rows)
        votes = [random_vote(draw, word, row) for word, row in rows]
        for word in range(*BOUNDS[lacking + 1 : lacking + 3]):
            votes[word] = Vote(None, False, False, False)
        parsers.append(Parser(votes, draw.uniform(1, 2), draw.uniform(1, 2), rating, share))
    return NaiveDraft(WORDS, parsers)


@pytest.fixture(scope="module")
def candidates(naive):
    def table(cell):
        return np.array([list(map(cell, parser.votes)) for parser in naive.parsers])

    heads = table(lambda vote: vote.arc.head if vote.arc else NO_HEAD)
    relations = table(lambda vote: RELATIONS.index(vote.arc.relation) if vote.arc else 0)
    forms, tags, feats = (Column.of(word[at] for word in WORDS) for at in range(3))
    arcs = Arcs(heads, relations, RELATIONS, np.array(BOUNDS), None)
    return Candidates(
        arcs=arcs,
        votes=arcs.votes,
        words=WordFacts.of(forms, tags, feats),
        has_word=table(lambda vote: vote.has_word),
        exact=table(lambda vote: vote.exact),
        has_tag=table(lambda vote: vote.has_tag),
    )


@pytest.fixture(scope="module")
def draft(naive, candidates):
    return Draft.of(candidates, np.array([parser.draft_weight for parser in naive.parsers]))


def arcs_at(draft, candidates):
    arcs = draft.arcs
    parts = arcs.votes.item, arcs.candidate_head, np.array(RELATIONS)[arcs.candidate_relation]
    return [Arc(*(part[candidate].item() for part in parts)) for candidate in candidates]


def differing(features, expected):
    """Name the features whose values are not the expected ones. Newer features are passed over."""
    return [
        name
        for name in sorted(features.keys() & expected[0].keys())
        if not np.allclose(features[name], [float(each[name]) for each in expected], atol=1e-5)
    ]


def without_collisions(parts):
    """Stand in for the hash, whose small tables confuse a few arcs with others."""
    return np.unique(np.transpose(parts), axis=0, return_inverse=True)[1].ravel() + 1


def test_the_draft_has_each_words_best_supported_arc(naive, draft):
    words = [*range(len(WORDS)), ROOT]
    relations = np.array(["", *RELATIONS])[draft.relation]
    assert list(zip(words, draft.head, relations, strict=True)) == list(naive.tree.values())
    assert draft.sureness == pytest.approx([naive.sureness(word) for word in words])
    candidates = arcs_at(draft, range(len(draft.support)))
    assert draft.support == pytest.approx([naive.support(arc) for arc in candidates])


def test_candidates_are_agreed_or_contested_and_a_rival_is_the_best_other_one(naive, draft):
    agreed, contested = arcs_at(draft, draft.agreed), arcs_at(draft, draft.contested)
    proposed = [arc for word in range(len(WORDS)) for arc in naive.candidates(word)]
    assert sorted(agreed + contested) == sorted(proposed)
    assert {naive.rival(arc) for arc in agreed} == {None}
    assert [contested[place] for place in draft.rival] == list(map(naive.rival, contested))


def test_the_draft_knows_each_words_dependents_and_phrase(naive, draft):
    for word in range(len(WORDS)):
        near = [word, *naive.dependents(word)]
        assert draft.n_dependents[word] == len(near) - 1
        assert [each[word] for each in draft.outer_dependents] == [min(near), max(near)]
        edges = [naive.phrase_edge(word, side) for side in (min, max)]
        assert [each[word] for each in draft.phrase_edges] == edges


@pytest.mark.parametrize(("is_ud", "many_roots"), [(True, False), (False, True)])
def test_text_features(naive, candidates, draft, is_ud, many_roots, monkeypatch):
    for module in recurrence, text_features:
        monkeypatch.setattr(module, "hashed", without_collisions)
    text = TextFeatures(draft, candidates.words, is_ud, many_roots)
    oracle = NaiveText(naive, is_ud, many_roots)
    contested = list(map(oracle.of_contested, arcs_at(draft, draft.contested)))
    agreed = list(map(oracle.of_any, arcs_at(draft, draft.agreed)))
    assert differing(text.of_contested(), contested) == []
    assert differing(text.of_agreed(), agreed) == []
    if is_ud:
        constant = [name for name in contested[0] if len({each[name] for each in contested}) == 1]
        assert constant == ["text_length"]


def test_vote_features(naive, candidates, draft):
    _, _, weight, rating, share = zip(*naive.parsers, strict=True)
    families = Families(np.array(rating), np.array(weight)[:, None], np.array(share), np.arange(4))
    votes = VoteFeatures(candidates, draft, families, CERTAINTY, 0.8)
    oracle = NaiveVotes(naive, CERTAINTY)
    contested = list(map(oracle.of_contested, arcs_at(draft, draft.contested)))
    agreed = list(map(oracle.of_agreed, arcs_at(draft, draft.agreed)))
    assert differing(votes.of_contested(), contested) == []
    assert differing(votes.of_agreed(), agreed) == []
