"""The method `families`, on parsers whose accuracy and kinship are known."""

from functools import cache

import pytest

import depagg
from tests.parses import merged, opened, scored
from tests.simulated import TRUTH, edited, noisy
from tests.support import SYSTEMS, words_of


def las(*parses, **options):
    return scored(TRUTH, merged(*parses, **{"method": "families"} | options).text).systems[0].las


def rank(parses):
    return depagg.rank(parses, method="families")


def best_las(parses):
    return max(system.las for system in scored(TRUTH, *parses).systems)


@cache
def clan_and_strangers(seed):
    """Six runs of one poor parser, then three better ones that share nothing."""
    ancestor = noisy(TRUTH, seed, 0.3)
    clan = [noisy(ancestor, seed + run, 0.03) for run in range(1, 7)]
    return clan + [noisy(TRUTH, seed + 10 + n, rate) for n, rate in enumerate((0.1, 0.15, 0.2))]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 100])
def test_a_poor_majority_of_kin_fools_the_vote_and_the_papers_model_only(seed):
    parses = clan_and_strangers(seed)
    best = best_las(parses)
    assert las(*parses) > best + 2
    assert las(*parses, method="vote") < best - 5
    assert las(*parses, method="exchangeable") < best - 5


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 100])
def test_kin_are_one_family_and_rank_below_the_strangers(seed):
    ranked = rank(list(map(opened, clan_and_strangers(seed)))).parsers
    assert [parser.name for parser in ranked[:3]] == ["input7", "input8", "input9"]
    assert [parser.family for parser in ranked] == [1, 2, 3, *[4] * 6]
    assert sum(parser.weight for parser in ranked[3:]) < ranked[0].weight


@pytest.mark.slow
@pytest.mark.parametrize("copied", SYSTEMS[::2], ids=lambda path: path.stem)
def test_ten_copies_of_an_input_change_next_to_nothing(copied):
    parses = [path.read_bytes() for path in SYSTEMS]
    assert las(*parses, *[copied.read_bytes()] * 10) == pytest.approx(las(*parses), abs=0.11)


def test_the_text_tells_the_better_of_two_parsers():
    good, poor = noisy(TRUTH, 1, 0.05), noisy(TRUTH, 2, 0.35)
    assert rank([opened(poor), opened(good)]).parsers[0].name == "input2"
    assert las(poor, good) > best_las([good]) - 1


def test_a_regular_but_senseless_parser_gets_next_to_no_say():
    def chained(row, size):
        return row._replace(head=str(int(row.id) - 1), deprel="root" if row.id == "1" else row.upos)

    parses = [edited(TRUTH, chained), *(noisy(TRUTH, seed, 0.2) for seed in range(3))]
    last = rank(list(map(opened, parses))).parsers[-1]
    assert (last.name, last.weight) == ("input1", pytest.approx(0, abs=0.05))


@pytest.mark.slow
def test_the_names_of_labels_do_not_matter():
    def renamed(text):
        return edited(text, lambda row, _: row._replace(deprel=row.deprel.replace("o", "0")))

    parses = clan_and_strangers(0)
    weights = [
        {parser.name: parser.weight for parser in rank(list(map(opened, each))).parsers}
        for each in (parses, map(renamed, parses))
    ]
    assert weights[1] == pytest.approx(weights[0], abs=0.01)


def test_a_better_parser_that_copies_forms_as_lemmas_loses_to_a_shared_lemmatiser():
    copier = edited(noisy(TRUTH, 0, 0.05), lambda row, _: row._replace(lemma=row.form))
    result = merged(copier, noisy(TRUTH, 1, 0.3), noisy(TRUTH, 2, 0.3), method="families")
    lemmas = [[word.lemma for word in words] for words in words_of(result.text)]
    assert lemmas == [[word.lemma for word in words] for words in words_of(TRUTH)]


@pytest.mark.slow
def test_copies_do_not_choose_how_labels_are_spelt():
    shouting = noisy(TRUTH, 0, 0.2).replace("\troot\t", "\tROOT\t")
    others = [noisy(TRUTH, seed, 0.2) for seed in (1, 2)]
    assert "\tROOT\t" not in merged(*[shouting] * 11, *others, method="families").text
