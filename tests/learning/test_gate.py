"""What is learnt must earn its say: odd sentences teach nothing, and a convention spreads."""

import random
from functools import cache
from itertools import chain

import numpy as np
import pytest

import depagg
from depagg.learning.gate import Gate, Results, Revision, earned_say
from scripts.learning import oddities
from tests.learning.dialect import GOLD, merged
from tests.parses import opened
from tests.simulated import edited, noisy
from tests.support import sentence, words_of

N_TAUGHT = 20
TEXT = "".join(GOLD[:70])
PARSES = [noisy(TEXT, seed, 0.05) for seed in range(3)]


def rest(result):
    return list(chain(*words_of(result.text)[N_TAUGHT:70]))


@cache
def plain():
    return rest(merged(PARSES))


def changed(result):
    """Return the old and new rows of the untaught words that differ from the plain merge's."""
    return [(old, new) for old, new in zip(plain(), rest(result), strict=True) if old != new]


def keys(*numbers):
    return np.array(numbers, dtype=np.uint64)


def test_no_two_sentences_earn_any_say_and_more_of_them_earn_more():
    draw = np.random.default_rng(0)
    for size in 1, 10, 10_000:
        assert earned_say(draw.exponential(100, size), keys(*draw.integers(2, size=size))) == 0
    says = [earned_say(np.ones(n), keys(*range(n))) for n in range(2, 6)]
    assert says == sorted(set(says))
    assert (says[0], says[-1]) == (0, 1)
    assert earned_say(np.array([500.0, 500, -1, -1, -1]), keys(*range(5))) == 0


def results(kinds, gains):
    gains = np.array(gains, dtype=float)
    return Results(np.arange(len(kinds)), keys(*kinds), gains, *np.zeros((2, len(kinds))))


def test_two_conventions_do_not_speak_for_other_changes_but_many_do():
    sentences = keys(*range(40))
    assert Gate.earned(results([1, 2] * 20, [1] * 40), sentences) == Gate({1: 1, 2: 1}, 0, 0, 0)
    many = results([*range(2, 37), *[1] * 5], [1] * 35 + [-1] * 5)
    assert Gate.earned(many._replace(chance_gain=many.gain), sentences) == Gate({1: 0}, 1, 0, 0.25)


def test_gains_on_doubtful_words_change_no_sure_one():
    tested = results(range(1, 41), [1] * 40)._replace(sureness=np.full(40, 0.3))
    before, after = np.array([0.3, 0.1, 0.8, 0.1]), np.array([0.1, 0.9, 0.1, 0.9])
    text = Revision(np.arange(2), np.arange(2).repeat(2), keys(7, 8, 7, 8), before, after)
    assert Gate.earned(tested, keys(*range(40))).chances(text).tolist() == [0.1, 0.9, 0.8, 0.1]


@pytest.mark.parametrize(("n_changed", "is_let_through"), [(10, True), (60, False)])
def test_a_change_that_the_text_gets_far_more_often_than_the_annotation_is_shut_out(
    n_changed, is_let_through
):
    def revision(n_changed):
        word, is_changed = np.arange(100), np.arange(100) < n_changed
        after = np.column_stack([~is_changed, is_changed]).ravel().astype(float)
        return Revision(word, word.repeat(2), keys(*[7, 8] * 100), np.tile([1.0, 0], 100), after)

    held_out, text = revision(6), revision(n_changed)
    tested = held_out.results(held_out.after > 0, np.ones(100, dtype=bool))
    gate = Gate.earned(tested, keys(*range(100))).within(tested, text)
    assert gate.chances(text).tolist() == (text.after if is_let_through else text.before).tolist()


@pytest.mark.parametrize(
    ("oddity", "options"),
    [
        *((name, {}) for name in oddities.ODDITIES),
        ("two foreign", {"method": "vote"}),
        ("two flat chains", {"method": "families"}),
    ],
)
def test_odd_sentences_change_no_other_word(oddity, options):
    odd = oddities.odd_corrections("".join(GOLD[:N_TAUGHT]), *oddities.ODDITIES[oddity])
    result = merged(PARSES, corrections=odd, **options)
    assert rest(result) == (rest(merged(PARSES, **options)) if options else plain())
    assert result.learnt.expected_gain == 0


def test_odd_labelled_sentences_move_no_parsers_weight():
    odd = oddities.odd_corrections(PARSES[0], 2, [oddities.flat, oddities.capital_lemma])
    result, before = merged(PARSES, labelled=odd), merged(PARSES)
    assert result.text == before.text
    assert [x.accuracy for x in result.parsers] == [x.accuracy for x in before.parsers]


@pytest.mark.parametrize("change", [oddities.foreign, oddities.flat, oddities.capital_lemma])
def test_odd_sentences_among_right_ones_do_not_spread(change):
    odd = oddities.odd_corrections(GOLD[0] + GOLD[19], 2, [change])
    assert len(changed(merged(PARSES, corrections="".join(GOLD[1:7]) + odd))) <= 2


def untagged(cells):
    cells[3], cells[7] = "X", "root" if cells[6] == "0" else "dep"


@pytest.mark.parametrize("change", [oddities.foreign, oddities.flat, untagged])
def test_placeholders_teach_nothing_however_many_sentences_have_them(change):
    odd = oddities.odd_corrections("".join(GOLD[:N_TAUGHT]), 10, [change])
    assert len(changed(merged(PARSES, corrections=odd))) <= 2


def with_added(texts):
    """Return parses with these sentences at the end, and corrections with capital lemmas."""
    rows = (
        " ".join(
            f"{form}/{int(at > 0)}/{'obj' if at else 'root'}/NOUN" for at, form in enumerate(x)
        )
        for x in map(str.split, texts)
    )
    added = "".join(map(sentence, rows))
    corrections = oddities.odd_corrections(added, len(texts), [oddities.capital_lemma])
    return [parse + added for parse in PARSES], corrections


def test_repeats_are_one_piece_of_evidence():
    words = " ".join(word.form for word in words_of(GOLD[0])[0])
    parses, corrections = with_added([f"{words} {number}" for number in range(8)])
    assert rest(merged(parses, corrections=corrections)) == rest(merged(parses))


def test_a_sentence_that_the_parsers_cut_up_is_one_piece_of_evidence():
    parts = [" ".join(word.form for word in words) for words in words_of("".join(GOLD[70:78]))]
    parses, corrections = with_added(parts)[0], with_added([" ".join(parts)])[1]
    assert rest(merged(parses, corrections=corrections)) == rest(merged(parses))


def test_a_whole_passage_in_another_language_teaches_nothing():
    draw = random.Random(0)
    texts = [" ".join("".join(draw.choices("aeiuvxz", k=5)) for _ in range(8)) for _ in range(8)]
    parses, corrections = with_added(texts)
    assert rest(merged(parses, corrections=corrections)) == rest(merged(parses))


@pytest.mark.parametrize("cell", [{"upos": "PRON"}, {"deprel": "nmod"}, {"feats": "Deixis=Prox"}])
def test_a_convention_in_five_sentences_spreads_and_nothing_else_does(cell):
    shown = "".join([each for each in GOLD[:N_TAUGHT] if "\tta\t" in each][:5])
    shown = edited(shown, lambda row, _: row._replace(**cell) if row.form == "ta" else row)
    changes = changed(merged(PARSES, corrections=shown))
    spread = [new for old, new in changes if old.form == "ta" and new == old._replace(**cell)]
    assert len(spread) > 0.9 * sum(word.form == "ta" for word in plain())
    assert len(changes) <= len(spread) + 2


@pytest.mark.parametrize("option", ["corrections", "labelled", "treebank"])
@pytest.mark.parametrize("n_full", [0, 1])
def test_empty_features_are_no_answer(option, n_full):
    def with_typos(row, _):
        return row._replace(feats="Typo=Yes" if row.deprel == "punct" else "_")

    given = "".join(GOLD[:n_full]) + edited("".join(GOLD[n_full:N_TAUGHT]), with_typos)
    result = merged(PARSES, **{option: given})
    assert all("Number=" in word.feats for word in rest(result) if word.upos == "NOUN")


def test_a_small_treebank_erases_nothing_that_it_has_not_shown():
    singulars = "".join([each for each in GOLD[70:] if "Plur" not in each][:5])
    assert changed(merged(PARSES, treebank=singulars)) == []


@pytest.mark.parametrize("option", ["corrections", "treebank"])
def test_lemmas_that_only_copy_the_forms_are_no_answer(option):
    copied = edited("".join(GOLD[:N_TAUGHT]), lambda row, _: row._replace(lemma=row.form))
    assert [
        x for x in changed(merged(PARSES, **{option: copied})) if x[0].lemma != x[1].lemma
    ] == []


@pytest.mark.parametrize(
    ("option", "spelt", "n_real"),
    [("treebank", str.upper, 0), ("corrections", str.upper, 0), ("corrections", str, 2)],
)
def test_nor_are_copies_in_another_case_or_beside_some_real_lemmas(option, spelt, n_real):
    def lemmas(text):
        return [word.lemma for word in chain(*words_of(text)[60:])]

    gold, own = "".join(GOLD), GOLD[:60] if option == "corrections" else GOLD[60:]
    copied = edited("".join(own[n_real:]), lambda row, _: row._replace(lemma=spelt(row.form)))
    result = merged([gold], **{option: "".join(own[:n_real]) + copied})
    assert lemmas(result.text) == lemmas(gold)


def test_the_summary_promises_no_gain_that_two_sentences_show():
    parses = [edited(TEXT, lambda row, _: row._replace(deprel="dep") if row.head != "0" else row)]
    few, many = (
        depagg.fit(list(map(opened, parses)), corrections=opened("".join(GOLD[:n])))
        for n in (2, 12)
    )
    assert few.to_dict()["learnt"]["expected_gain"] == 0
    assert many.to_dict()["learnt"]["expected_gain"] > 40
