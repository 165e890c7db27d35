"""`--scorer ud` against the official scorer."""

import random

import pytest

from depagg import DepaggError
from tests.parses import scored
from tests.support import GOLD, SYSTEMS, row, run, save, sentence
from tests.treebanks import blocks_of, official_scores, random_parse, random_text

TEXT = random_text(0, 30)
TRUTH = random_parse(TEXT, 0)


def assert_official(gold, system):
    ours, expected = scored(gold, system).systems[0], official_scores(gold, system)
    assert {name: getattr(ours, name) for name in expected} == pytest.approx(expected)
    assert ours.official


@pytest.mark.parametrize("seed", range(20))
def test_random_resegmentations_score_as_officially(seed):
    draw = random.Random(seed)
    # With two letters, equal forms abound and the alignment's ties matter.
    text = random_text(seed, 10, draw.choice(["ab", "abcdéя"]))
    assert_official(*(random_parse(text, draw.random(), draw.random() * 0.7) for _ in "gs"))


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda path: path.stem)
def test_the_example_scores_as_officially(system):
    assert_official(GOLD.read_text(), system.read_text())


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u2009"])
def test_spaces_in_forms_are_not_characters(space):
    gold = row(1, f"12{space}000", 2, "nummod") + row(2, "euros", 0, "root") + "\n"
    assert_official(gold, sentence("12/2/nummod 000/3/nummod euros/0/root"))


def test_other_characters_resynchronise_and_are_unofficial(folder):
    gold = sentence("He/2/nsubj said/0/root (/4/punct café/2/obj )/4/punct")
    system = gold.replace("(", "-LRB-").replace("é", "e\u0301")
    score = scored(gold, system).systems[0]
    assert (score.las, score.official) == (100, False)
    assert "unofficial" in run("eval", "--gold", *save(folder, gold, system)).stdout.lower()


@pytest.mark.parametrize("lacking", [slice(0, 3), slice(10, 14), slice(20, 30)])
def test_missing_sentences_cost_exactly_their_words(lacking):
    sentences, n_words = blocks_of(TRUTH), sum(map(len, TEXT))
    del sentences[lacking]
    left = n_words - sum(map(len, TEXT[lacking]))
    score = scored(TRUTH, "".join(sentences)).systems[0]
    assert score.las == pytest.approx(200 * left / (n_words + left))
    assert not score.official


def test_another_text_is_refused():
    with pytest.raises(DepaggError, match="another text"):
        scored(TRUTH, random_parse(random_text(1, 30), 0))


def test_a_token_of_thousands_of_words_is_aligned():
    def one_token(forms):
        words = (row(at, form, at - 1, "dep") for at, form in enumerate(forms, 1))
        return row(f"1-{len(forms)}", "token") + "".join(words) + "\n"

    forms = [f"w{at}" for at in range(3000)]
    score = scored(one_token(forms), one_token(["other", *forms[1:]])).systems[0]
    assert score.words == pytest.approx(100 * 2999 / 3000)
