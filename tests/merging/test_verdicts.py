"""The default settles each kind of dispute the right way round, under any sound weights.

Two simulated parsers err in different places. A vote between them is a toss-up, so only the
networks can make the merge better than both.
"""

import random
from dataclasses import replace

import conllu
import numpy as np
import pytest

import depagg
from depagg.merging.networks import shipped_weights
from depagg.merging.rating import RaterFeatures, as_if_unrelated, voices
from depagg.votes.counting import Votes
from depagg.votes.families import Agreement
from scripts.make_example import Parser, Word, format_sentence, read_words, run_on, split_after
from scripts.training.raters import fit_rater
from tests.parses import merged, scored
from tests.simulated import TRUTH, edited, noisy
from tests.support import sentence, words_of

SEEDS = 1, 2


def recut(seed, change):
    """`change` gets the random numbers, the sentences so far and the next one's words."""
    draw, sentences = random.Random(seed), []
    for tokens in conllu.parse(TRUTH):
        change(draw, sentences, read_words(tokens))
    parser = Parser("", "", 0)
    text = "".join(format_sentence(parser, n, words) for n, words in enumerate(sentences, 1))
    return noisy(text, seed, 0.08)


def lead(parses, metric):
    """Return by how many points the merge is ahead of its best parser."""
    systems = scored(TRUTH, merged(*parses, method=None).text, *parses).systems
    merge, *others = (getattr(system, metric) for system in systems)
    return merge - max(others)


def test_it_breaks_sentences_better_than_either_parser():
    def misplace_breaks(draw, sentences, words):
        if sentences and draw.random() < 0.15:
            run_on(sentences[-1], words)
        elif draw.random() < 0.15:
            sentences += split_after(words, draw.choice([x for x in words[:-2] if x.space_after]))
        else:
            sentences.append(words)

    assert lead([recut(seed, misplace_breaks) for seed in SEEDS], "sentences") > 5


def test_it_cuts_tokens_better_than_any_of_parsers_with_twins():
    def cut_words(draw, sentences, words):
        for word in [x for x in words if len(x.form) > 2 and x.space_after]:
            if word.upos in ("DET", "ADP", "CCONJ") and draw.random() < 0.12:
                cut = draw.randrange(1, len(word.form))
                rest = Word(word.form[cut:], "_", "X", "_", "dep", True, False, word)
                words.insert(words.index(word) + 1, rest)
                word.form, word.space_after = word.form[:cut], False
        sentences.append(words)

    assert lead([recut(seed, cut_words) for seed in (*SEEDS, 3)], "tokens") > 0.5


def test_it_gives_features_better_than_either_parser():
    bundles = sorted({word.feats for words in words_of(TRUTH) for word in words})

    def careless(seed):
        draw = random.Random(seed)

        def spoil(row, _):
            return row._replace(feats=draw.choice(bundles)) if draw.random() < 0.15 else row

        return edited(noisy(TRUTH, seed, 0.08), spoil)

    assert lead(list(map(careless, SEEDS)), "ufeats") > 4


def test_it_is_surer_of_right_arcs_than_of_wrong_ones_even_where_all_agree():
    shared = noisy(TRUTH, 0, 0.1)
    parses = [noisy(shared, seed, 0.08) for seed in (1, 2, 3)]
    result = merged(*parses, method=None)
    gold, *given = (
        [x[6:8] for words in words_of(text) for x in words] for text in (TRUTH, *parses)
    )
    sureness = {True: [], False: []}
    for word, right, *arcs in zip(result.words, gold, *given, strict=True):
        if len(set(arcs)) == 1:
            sureness[arcs[0] == right].append(word["confidence"])
    assert np.mean(sureness[True]) > 0.8
    assert np.mean(sureness[True]) > np.mean(sureness[False]) + 0.1


def test_the_text_alone_points_to_a_treebanks_errors(tmp_path):
    """The parser is as poor as the treebank, so half of their differences are its own errors."""
    treebank, parse = (tmp_path / name for name in ("treebank.conllu", "parse.conllu"))
    for seed, path in enumerate([treebank, parse]):
        path.write_text(noisy(TRUTH, seed, 0.1), encoding="utf-8")
    gold = words_of(TRUTH)
    suspects = depagg.check(treebank, [parse], top=40).suspects
    errors = [gold[x.sentence - 1][x.id - 1][6:8] != (str(x.head), x.deprel) for x in suspects]
    assert sum(errors) > 30


def test_an_arc_that_nobody_proposed_is_doubted():
    cycle = sentence("dogs/2/nsubj bark/1/acl loudly/0/root")
    result = merged(cycle, cycle, cycle, method=None)
    arcs = zip(result.words, words_of(cycle)[0], strict=True)
    (new,) = [word for word, given in arcs if word["head"] != int(given.head)]
    assert new["confidence"] < 0.5


def test_near_twins_share_one_voice():
    random = np.random.default_rng(0)
    table = (random.random((3000, 5)) > 0.85) * [1, 2, 3, 4, 5]
    table[100:, 1] = table[100:, 0]
    voice = voices(Agreement.of(Votes.from_table(table)), merit=np.zeros(5))
    assert voice == pytest.approx([0.5, 0.5, 1, 1, 1], abs=0.1)


def parsers_with_twins(shared, size=3):
    """Each errs on a fifth of the words. The second copies the first on a `shared` part of them."""
    random = np.random.default_rng(0)
    table = (random.random((3000, size)) < 0.2) * np.arange(1, size + 1)
    is_shared = random.random(3000) < shared
    table[is_shared, 1] = table[is_shared, 0]
    return Agreement.of(Votes.from_table(table))


def test_among_three_the_two_that_are_much_nearer_have_less_voice():
    assert voices(parsers_with_twins(shared=0), np.zeros(3)) == pytest.approx([1, 1, 1], abs=0.01)
    first, second, stranger = voices(parsers_with_twins(shared=0.6), np.zeros(3))
    assert first == second < 0.7
    assert stranger == pytest.approx(1, abs=0.01)


def test_among_three_twins_agree_no_more_than_unrelated_parsers_could():
    unrelated, related = parsers_with_twins(shared=0), parsers_with_twins(shared=0.6)
    assert as_if_unrelated(unrelated, np.zeros(3)).rate == pytest.approx(unrelated.rate)
    apart = 1 - as_if_unrelated(related, np.zeros(3)).rate
    assert apart[0, 1] == pytest.approx(0.7 * min(apart[0, 2], apart[1, 2]), abs=0.005)
    assert apart[2] == pytest.approx(1 - related.rate[2], abs=0.001)


def test_among_three_a_far_worse_parser_does_not_make_twins_of_the_others():
    table = (np.random.default_rng(0).random((3000, 3)) < [0.08, 0.08, 0.4]) * [1, 2, 3]
    agreement, merit = Agreement.of(Votes.from_table(table)), np.array([0, 0, -0.3])
    assert voices(agreement, merit) == pytest.approx([1, 1, 1], abs=0.01)
    assert as_if_unrelated(agreement, merit).rate == pytest.approx(agreement.rate)


def test_among_five_most_of_what_twins_owe_to_kinship_is_taken_out():
    related, by_skill = parsers_with_twins(shared=0.6, size=5), 0.8 * 0.8
    twins, *others = as_if_unrelated(related, np.zeros(5)).rate[np.triu_indices(5, 1)]
    assert 0 < twins - by_skill < (related.rate[0, 1] - by_skill) / 3
    assert others == pytest.approx([by_skill] * 9, abs=0.03)


def panel_of_three(random):
    """Return the features and true accuracies of parsers whose errors show only in `twins`."""
    accuracy = random.uniform(0.7, 0.9, 3)
    agreement = Agreement.of(Votes.from_table((random.random((3000, 3)) > accuracy) * [1, 2, 3]))
    values = {"twins": (1 - accuracy) / 4, "noise": random.normal(size=3)}
    return RaterFeatures(agreement, np.full(3, 0.8), values, voice=np.ones(3)), accuracy


def test_a_learnt_rater_orders_parsers_as_its_examples_did():
    random = np.random.default_rng(0)
    rater = fit_rater([(*panel_of_three(random), 1.0) for _ in range(30)])
    features, accuracy = panel_of_three(random)
    rating = features.rating(replace(shipped_weights(), raters={"arcs": rater}))
    assert rating - rating.max() == pytest.approx(accuracy - accuracy.max(), abs=0.03)
    assert np.ptp(accuracy) > 0.06


def test_the_shipped_rater_marks_a_parser_down_for_giving_heads_two_subjects():
    weights = shipped_weights()
    features, accuracy = panel_of_three(np.random.default_rng(0))
    values = dict.fromkeys(weights.raters["arcs"], np.zeros(3)) | {
        "twins": features.values["twins"]
    }
    rating = replace(features, values=values).rating(weights)
    assert rating.argsort().tolist() == accuracy.argsort().tolist()
