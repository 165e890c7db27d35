"""A few gold sentences, or known accuracies, set the weights."""

import random

import pytest

import depagg
from tests.parses import merged, opened, scored, warnings_on
from tests.simulated import TRUTH, edited, noisy
from tests.support import SYSTEMS, arcs_of, sentence
from tests.treebanks import blocks_of

SENTENCES = blocks_of(TRUTH)
STRANGE = sentence("Quite/2/advmod unrelated/0/root")


def merge(parses, labelled=None, **options):
    given = labelled and opened("".join(labelled))
    return merged(*parses, method="families", labelled=given, **options)


def score(result, gold=TRUTH):
    return scored(gold, result.text).systems[0]


@pytest.fixture(scope="module")
def example():
    return [path.read_bytes() for path in SYSTEMS]


@pytest.fixture(scope="module")
def misleading():
    """Three parsers share a tidy, wrong habit, which neither agreement nor the text can show."""
    swapped = {"nsubj": "obj", "obj": "nsubj", "det": "amod", "amod": "det"}
    habit = edited(TRUTH, lambda row, _: row._replace(deprel=swapped.get(row.deprel, row.deprel)))
    return [noisy(TRUTH, 0, 0.12), *(noisy(habit, seed, 0.05) for seed in (1, 2, 3))]


def test_labels_overturn_a_wrong_consensus(misleading):
    assert score(merge(misleading)).las < 75
    assert score(merge(misleading, SENTENCES[:50])).las > 88


def test_known_accuracies_do_so_too_in_percent_or_as_shares(misleading):
    true = {f"input{n}": each.las for n, each in enumerate(scored(TRUTH, *misleading).systems, 1)}
    result = merge(misleading, weights=true)
    assert score(result).las > 88
    assert merge(misleading, weights={k: v / 100 for k, v in true.items()}).text == result.text


@pytest.mark.parametrize("seed", range(2))
def test_five_sentences_do_no_harm(example, seed):
    labelled = random.Random(seed).sample(SENTENCES, 5)
    assert score(merge(example, labelled)).las > score(merge(example)).las - 0.5


def test_their_order_and_comments_make_no_difference(example):
    bare = ["".join(x for x in s.splitlines(True) if x[0] != "#") for s in SENTENCES[:20]]
    plain, shuffled = (merge(example, s, confidence=True) for s in (SENTENCES[:20], bare[::-1]))
    assert shuffled.text == plain.text


def test_labelled_trees_are_not_copied():
    """Random differences teach nothing, so only copying could bring them in."""
    result = merge([TRUTH, TRUTH], blocks_of(noisy(TRUTH, 0, 0.2)), decode="word")
    assert arcs_of(result.text) == arcs_of(TRUTH)


def test_labels_correct_the_confidence(misleading):
    parses = misleading[1:]
    before, after = (
        score(merge(parses, labelled, confidence=True)).calibration.error
        for labelled in (None, SENTENCES[:50])
    )
    assert after < before / 2


def test_the_trained_scorer_learns_what_ratings_cannot_show():
    """Both parsers are as good, but each alone has one of the labeller's habits."""

    def renamed(text, old, new):
        return edited(text, lambda r, _: r._replace(deprel=new) if r.deprel == old else r)

    parses = renamed(TRUTH, "det", "amod"), renamed(TRUTH, "case", "mark")
    truth = renamed(renamed(TRUTH, "det", "amod"), "case", "mark")
    labelled = opened("".join(blocks_of(truth)[:30]))
    plain, taught = (merged(*parses, method=None, labelled=x) for x in (None, labelled))
    assert score(taught, truth).las > max(97, score(plain, truth).las + 4)
    assert taught.confidence > plain.confidence + 0.03


def test_sentences_that_are_not_found_are_counted(example):
    result = merge(example, [*SENTENCES[:3], STRANGE])
    assert warnings_on("labelled", result) == [
        "labelled: 1 labelled sentence of 4 not found in the inputs' text"
    ]


@pytest.mark.parametrize("verb", ["met", "saw", "had", "faced"])
def test_a_sentence_inside_a_longer_labelled_one_gives_way_to_it(verb):
    inner = sentence("absolutely/2/advmod extraordinary/3/amod circumstances/0/root")
    whole = sentence(
        f"We/2/nsubj {verb}/0/root absolutely/4/advmod extraordinary/5/amod circumstances/2/obj"
    )
    parses = [whole, whole.replace("nsubj", "obl")]
    both, alone = (merge(parses, x, confidence=True) for x in ([inner, whole], [whole]))
    assert both.text == alone.text


def test_none_found_is_an_error(example):
    with pytest.raises(depagg.DepaggError, match=r"(?s)none of these sentences.*--treebank"):
        merge(example, [STRANGE])


class TestGoldForAnotherText:
    """Its short sentences are in this text too, by chance, and labelled otherwise."""

    SHORT = tuple(sentence(f"Thanks{n}/0/root !/1/punct") for n in range(20))
    OTHER = (
        *(sentence(f"Other{n}/0/root " + "unrelated/1/obj " * 6) for n in range(400)),
        *(each.replace("punct", "discourse") for each in SHORT),
    )

    def merge(self, method, labelled):
        parses = [noisy(TRUTH, seed, 0.1) + "".join(self.SHORT) for seed in range(3)]
        given = labelled and opened("".join(labelled))
        return merged(*parses, method=method, labelled=given, confidence=True)

    @pytest.mark.parametrize("method", [None, "families"])
    def test_it_changes_nothing_and_points_to_treebank(self, method):
        result = self.merge(method, self.OTHER)
        assert result.text == self.merge(method, None).text
        [warning] = warnings_on("labelled", result)
        assert "20 more left out as chance matches" in warning
        assert "--treebank" in warning

    @pytest.mark.parametrize("method", [None, "families"])
    def test_true_matches_among_them_still_count(self, method):
        own = sorted(SENTENCES, key=len)[-4:]
        assert self.merge(method, [*self.OTHER, *own]).text == self.merge(method, own).text


@pytest.mark.parametrize("method", [None, "families"])
def test_heads_without_relations_leave_the_confidence_sound(example, method):
    heads = edited("".join(SENTENCES[:60]), lambda row, _: row._replace(deprel="_"))
    plain, result = (merged(*example, method=method, labelled=x) for x in (None, opened(heads)))
    assert plain.confidence - 0.02 < result.confidence < score(result).las / 100 + 0.05
    assert score(result).las > score(plain).las - 0.5
    assert "only the heads are used" in warnings_on("labelled", result)[0]


@pytest.mark.parametrize("method", [None, "families"])
@pytest.mark.parametrize("joiners", [1, 2])
def test_one_word_that_parsers_attach_into_the_next_sentence(method, joiners):
    apart = sentence("Hello/0/root") + sentence("we/2/nsubj left/0/root")
    joined = sentence("Hello/3/discourse we/3/nsubj left/0/root")
    parses = [joined] * joiners + [apart] * (3 - joiners)
    result = merged(*parses, method=method, labelled=opened(sentence("Hello/0/root")))
    assert (result.n_words, result.to_dict()["labelled_sentences"]) == (3, 1)
