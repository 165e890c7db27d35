"""The CoNLL-X scorers, the breakdowns, the oracle and the permutation test, against naive ones."""

import itertools
import json
import random
import unicodedata

import pytest

from depagg import DepaggError
from tests.parses import scored
from tests.support import row, run, save, sentence, words_of
from tests.treebanks import random_heads

FORMS = ("cat", "sat", ",", "«", "...", "$", "a.", "؟")
LABELS = ("SBJ", "OBJ", "OBJ:x", "obj")


def parse(seed, n_sentences=40):
    """Every seed has the same words, and keeps most of seed 0's arcs."""
    common, own, lines = random.Random(0), random.Random(seed), []
    for _ in range(n_sentences):
        size = common.randint(1, 14)
        for at, head in enumerate(random_heads(common, size), 1):
            form, label = common.choice(FORMS), common.choice(LABELS)
            if seed and own.random() < 0.2:
                head = own.choice([other for other in range(size + 1) if other != at])
            if seed and own.random() < 0.2:
                label = own.choice(LABELS)
            lines.append(row(at, form, head, label))
        lines.append("\n")
    return "".join(lines)


def flat(text):
    return [word for words in words_of(text) for word in words]


def percent(marks):
    marks = list(marks)
    return pytest.approx(100 * sum(marks) / len(marks))


def is_right(gold, word):
    return (gold.head, gold.deprel) == (word.head, word.deprel)


GOLD, FIRST, SECOND = parse(0), parse(1), parse(2)
PAIRS = list(zip(flat(GOLD), flat(FIRST), strict=True))


@pytest.mark.parametrize("scorer", ["conll07", "conll06"])
def test_scores_are_shares_of_the_scored_words(scorer):
    pairs = [
        (gold, word)
        for gold, word in PAIRS
        if scorer == "conll07" or any(unicodedata.category(c)[0] != "P" for c in gold.form)
    ]
    result = scored(GOLD, FIRST, scorer=scorer)
    score = result.systems[0]
    assert result.gold_words == len(pairs)
    assert score.las == percent(itertools.starmap(is_right, pairs))
    assert score.uas == percent(gold.head == word.head for gold, word in pairs)
    assert score.label_accuracy == percent(gold.deprel == word.deprel for gold, word in pairs)
    assert score.official


def test_the_gold_chooses_the_default_scorer():
    ud = sentence("Go/0/root/VERB")
    assert (scored(GOLD, FIRST).scorer, scored(ud, ud).scorer) == ("conll07", "ud")


def test_conll06_ignores_punctuation_that_is_cut_otherwise():
    gold, system = sentence("Go/0/ROOT ?!/1/P"), sentence("Go/0/ROOT ?/1/P !/1/P")
    assert scored(gold, system, scorer="conll06").systems[0].las == 100


def test_other_sentence_breaks_are_unofficial():
    gold = sentence("Go/0/ROOT") + sentence("Stay/0/ROOT")
    score = scored(gold, sentence("Go/0/ROOT Stay/1/CONJ"), scorer="conll07").systems[0]
    assert (score.las, score.official) == (50, False)


@pytest.mark.parametrize("blank", ["_", "-1"])
def test_a_blank_head_is_unscored_in_gold_and_wrong_in_a_system(blank):
    whole = sentence("a/0/ROOT b/1/X c/1/X d/1/X")
    partial = sentence(f"a/0/ROOT b/{blank}/_ c/1/X d/1/X")
    assert scored(partial, whole).systems[0].las == 100
    assert scored(whole, partial).systems[0].las == 75


def test_an_unparsed_gold_is_refused():
    with pytest.raises(DepaggError, match="no word of the gold has a HEAD"):
        scored(sentence("a/_/_ b/_/_"), sentence("a/0/ROOT b/1/X"))


def length_class(word):
    length = abs(int(word.head) - int(word.id))
    band = str(length) if length < 3 else "3-6" if length < 7 else "7+"
    return "root" if word.head == "0" else band


CLASSES = {
    "label": lambda word: word.deprel,
    "root": lambda word: "root" if word.head == "0" else "non-root",
    "length": length_class,
}


@pytest.mark.parametrize("by", CLASSES)
def test_breakdowns(by):
    kind, classes = CLASSES[by], scored(GOLD, FIRST, by=by).systems[0].by[by]
    assert set(classes) == {kind(gold) for gold, _ in PAIRS}
    for name, score in classes.items():
        assert score.recall == percent(is_right(*p) for p in PAIRS if kind(p[0]) == name)
        assert score.precision == percent(is_right(*p) for p in PAIRS if kind(p[1]) == name)


def test_the_oracle_is_right_where_any_file_is():
    triples = zip(flat(GOLD), flat(FIRST), flat(SECOND), strict=True)
    expected = percent(is_right(gold, a) or is_right(gold, b) for gold, a, b in triples)
    assert scored(GOLD, FIRST, SECOND).oracle == expected


@pytest.mark.parametrize("seed", [2, 3, 4, 5])
def test_the_p_value_is_that_of_all_swaps(seed):
    gold, first, second = (parse(each, 12) for each in (0, 1, seed))
    gaps = [
        sum(map(is_right, truth, b)) - sum(map(is_right, truth, a))
        for truth, a, b in zip(*map(words_of, (gold, first, second)), strict=True)
    ]
    swaps = list(itertools.product(*((gap, -gap) for gap in gaps)))
    exact = sum(abs(sum(swap)) >= abs(sum(gaps)) for swap in swaps) / len(swaps)
    assert scored(gold, first, second).systems[1].p_value == pytest.approx(exact, abs=0.02)


def test_the_p_value_follows_the_seed_and_is_one_for_a_copy():
    def p_values(seed):
        return [each.p_value for each in scored(GOLD, FIRST, FIRST, SECOND, seed=seed).systems]

    assert p_values(1) == p_values(1) != p_values(2)
    assert p_values(1)[:2] == [None, 1]


def test_eval_scores_merged_conll_by_default(folder):
    (folder / "merged.conll").write_text(FIRST)
    report = json.loads(run("eval", "--gold", *save(folder, GOLD), "--json", "-").stdout)
    (system,) = report["systems"]
    assert system["file"] == "merged.conll"
    assert system["las"] == percent(itertools.starmap(is_right, PAIRS))
