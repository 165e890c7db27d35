"""Matching sentences that files also cut or spell differently."""

import random
from itertools import permutations, product

import pytest

import depagg
from tests.corpus.test_copies import LONG, flat
from tests.corpus.test_disorder import ALL, SHUFFLED, TEXT, THANKS, forms, merge, without, written
from tests.support import save

PAIRS = [(number, number + 1) for number in ALL[::2]]


def test_a_text_written_twice_is_written_once_though_the_other_file_breaks_it_elsewhere(folder):
    result = merge(folder, [PAIRS + PAIRS, ALL], ids=False)
    assert forms(result.text) == forms(written(ALL))
    assert "has 60 sentences twice" in " ".join(result.warnings)


def test_files_that_share_no_break_are_matched(folder):
    shifted = [0, *((number, number + 1) for number in ALL[1:-1:2] if number != 51), ALL[-1]]
    result = merge(folder, [PAIRS, shifted], ids=False)
    assert forms(result.text) == forms(written(ALL))


def test_a_sentence_that_files_join_to_different_neighbours_is_one_sentence(folder):
    files = [
        [*ALL[:50], (50, 51), *ALL[53:]],
        [*ALL[:50], (51, 52), *ALL[53:]],
        without(50, 51, 52),
    ]
    assert forms(merge(folder, files, ids=False).text) == forms(written(without(50, 52)))


def test_a_short_sentence_of_a_shuffled_file_is_found_in_a_joined_one(folder):
    greetings = {20: flat(["Thanks", "!"]), 21: flat(["Goodbye", "!"])}
    text = [greetings.get(number, words) for number, words in enumerate(TEXT)]
    joined = [*ALL[:20], (20, 21), *ALL[22:]]
    paths = save(folder, written(joined, text), written(SHUFFLED, text, ids=False))
    assert forms(depagg.merge(paths, method="vote").text) == forms(written(ALL, text))


@pytest.mark.parametrize(
    ("first", "second"), [((20, 30, 40), (19, 50, 60, 66)), ((20, 30, 40, 44), (21, 50, 60))]
)
def test_a_repeated_sentence_beside_an_omission_keeps_its_votes(first, second, folder):
    text = [THANKS if number in (5, 20, 90) else words for number, words in enumerate(LONG)]
    files = [without(*first), without(*second), without(70, 72, 80, 85, 100, 110)]
    assert merge(folder, files, text, ids=False).text == written(ALL, text, ids=False)


def test_a_file_that_goes_on_alone_with_similar_sentences_loses_none(folder):
    words = product(["cat", "dog", "owl", "hen"], ["sat", "lay", "hid"], ["mat", "rug", "box"])
    text = [flat(["The", who, did, "quietly", "on", "the", where]) for who, did, where in words]
    result = merge(folder, [range(18), range(36)], text, ids=False)
    assert result.text == written(range(36), text, ids=False)


def test_the_order_of_disordered_files_changes_no_byte(folder):
    draw = random.Random(0)
    text = [THANKS if number % 7 == 0 else words for number, words in enumerate(TEXT)]
    files = [[number for number in ALL[:40] if draw.random() > 0.15] for _ in range(3)]
    files[0] += files[0][5:12]
    files[1].insert(3, files[1].pop(20))
    files[2] = draw.sample(files[2], len(files[2]))
    outputs = [merge(folder, order, text, False, keep_all=True) for order in permutations(files)]
    assert len({each.text for each in outputs}) == 1


def test_batches_that_share_common_phrases_are_not_mixed(folder):
    draw = random.Random(0)
    words = ["afterwards", "everybody", *(word[0] for tree in TEXT for word in tree)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    text = [flat([*draw.choices(words, weights, k=draw.randint(6, 16)), "."]) for _ in range(900)]
    batches = [range(450), range(400, 900)]
    result = merge(folder, batches, text, ids=False, keep_all=True)
    assert result.text == written(range(900), text, ids=False)


@pytest.mark.parametrize("tail", ["in it", "in your own browser as soon as you have time for it"])
def test_the_words_around_a_long_token_that_is_replaced_keep_their_votes(tail, folder):
    def text(token):
        return [*TEXT[:3], flat(["Open", token, *tail.split(), "today"]), *TEXT[4:8]]

    whole, replaced = (written(range(8), text(token), False) for token in ("x7q" * 99, "<UNK>"))
    result = depagg.merge(save(folder, whole, replaced, whole), method="vote")
    assert (result.text, result.parsers[1].voted) == (whole, 100)


@pytest.mark.parametrize(
    ("place", "short", "long", "ids"),
    [
        (11, "Thx", "Then feed the hens", False),
        *(
            (100, "Not a gardening centre", "We drove all the way to the gardening centre .", ids)
            for ids in (False, True)
        ),
    ],
)
def test_two_sentences_with_a_similar_phrase_are_kept_if_each_file_lacks_one(
    place, short, long, ids, folder
):
    own = {10: flat(short.split()), place: flat(long.split())}
    text = [own.get(number, words) for number, words in enumerate(TEXT)]
    result = merge(folder, [without(10), without(place)], text, ids=ids)
    assert sorted(forms(result.text)) == sorted(forms(written(ALL, text)))
