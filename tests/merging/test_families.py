"""Each idea of the `families` method, on data in which that idea alone decides."""

import random
from statistics import mean

import pytest

import depagg
from tests.parses import merged, opened
from tests.simulated import TRUTH, edited, noisy
from tests.support import arcs_of, row, sentence, words_of


def families(*parses, **options):
    return merged(*parses, method="families", **options)


def flat(sentences):
    return [word for words in sentences for word in words]


def chain(forms):
    rows = (row(at, form, at - 1, "dep" if at > 1 else "root") for at, form in enumerate(forms, 1))
    return "".join(rows) + "\n"


@pytest.mark.parametrize("seed", [0, 1])
def test_the_tokeniser_whose_words_recur_beats_two_that_cut_at_random(seed):
    draw = random.Random(seed)
    lexicon = ["".join(draw.choices("abcdefghij", k=4)) for _ in range(60)]
    text = [draw.choices(lexicon, k=10) for _ in range(150)]
    # Both cut one word in ten, at the same places, and a few more on their own.
    shared = [[draw.random() < 0.1 for _ in words] for words in text]

    def careless():
        sentences = []
        for words, joins in zip(text, shared, strict=True):
            forms = words[:1]
            for word, join in zip(words[1:], joins[1:], strict=True):
                if join or draw.random() < 0.01:
                    forms[-1] += word
                else:
                    forms.append(word)
            sentences.append(chain(forms))
        return "".join(sentences)

    result = families(careless(), "".join(map(chain, text)), careless())
    assert [[word.form for word in words] for words in words_of(result.text)] == text


@pytest.mark.parametrize(("usual", "odd"), [("obj", "obl"), ("obl", "obj")])
def test_an_even_vote_goes_to_the_arc_that_recurs_in_the_text(usual, odd):
    def parse(label):
        agreed = sentence(f"eat/0/root apples/1/{usual}") + sentence(f"go/0/root home/1/{odd}")
        return agreed * 100 + sentence(f"eat/0/root apples/1/{label}")

    result = families(parse(usual), parse(odd), weights={"input1": 80, "input2": 80})
    assert arcs_of(result.text)[-1][-1] == ("apples", "1", usual)


def specialist(seed, weak_on):
    """Wrong on half of the words with this tag, and on one in twenty of the others."""
    draw = random.Random(seed)

    def damage(word, size):
        others = [n for n in range(1, size + 1) if n != int(word.id)]
        if word.head == "0" or draw.random() >= (0.5 if word.upos == weak_on else 0.05):
            return word
        return word._replace(head=str(draw.choice(others)))

    return edited(TRUTH * 3, damage)


def test_types_take_the_lead_from_the_best_parser_where_it_is_weak():
    parses = [specialist(seed, tag) for seed, tag in enumerate(["NOUN", "PUNCT", "DET"])]
    weights = {"input1": 94, "input2": 85, "input3": 85}
    heads = [[word.head for word in flat(words_of(parse))] for parse in parses]
    # Where all three differ, the weights decide.
    disputed = [
        at
        for at, word in enumerate(flat(words_of(TRUTH * 3)))
        if word.upos == "NOUN" and len({own[at] for own in heads}) == 3
    ]

    def share_of_the_best(types):
        chosen = flat(words_of(families(*parses, types=types, weights=weights, decode="word").text))
        return mean(chosen[at].head == heads[0][at] for at in disputed)

    assert share_of_the_best("upos") < share_of_the_best("none") - 0.2


def test_a_weak_spot_shows_although_a_family_shares_it():
    ancestor = noisy(TRUTH, 0, 0.1).replace("\tnsubj\t", "\tcsubj\t")
    parses = [noisy(ancestor, seed, 0.02) for seed in (1, 2, 3)]
    parses += [noisy(TRUTH, seed, 0.3) for seed in (4, 5)]
    labelled = opened(ancestor)  # makes the family the heaviest
    ranked = depagg.rank(
        list(map(opened, parses)), by="label", labelled=labelled, method="families"
    )
    by_label = {parser.name: parser.by["label"] for parser in ranked.parsers}
    assert by_label["input1"]["csubj"] < 20
    assert by_label["input1"]["det"] > 60


def test_confidence_follows_the_weight_behind_an_arc_and_not_only_the_count():
    parses = [noisy(TRUTH * 2, seed, 0.2) for seed in range(3)]
    weights = {"input1": 90, "input2": 75, "input3": 60}
    result = families(*parses, weights=weights, confidence=True, decode="word")
    backed = {(True, True, False): [], (True, False, True): []}
    for word, *votes in zip(*(flat(words_of(t)) for t in (result.text, *parses)), strict=True):
        backers = tuple((vote.head, vote.deprel) == (word.head, word.deprel) for vote in votes)
        backed.get(backers, []).append(float(word.misc.rpartition("=")[2]))
    heavier, lighter = map(mean, backed.values())
    assert heavier > lighter + 0.1
