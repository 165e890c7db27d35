"""The benchmark of silver data trains UDPipe on one half of a text, and scores on the other."""

from contextlib import nullcontext

import pytest

from scripts import udpipe
from scripts.panels import PanelFiles
from scripts.scoreboard import silver
from tests.parses import scored
from tests.simulated import TRUTH, edited
from tests.support import GOLD, SYSTEMS, sentence, words_of
from tests.treebanks import characters_of


def test_no_training_text_has_a_sentence_of_the_test_half(monkeypatch):
    monkeypatch.setattr(silver, "out_of_fold", nullcontext)
    made = silver.silver_of("example", PanelFiles("example", GOLD, SYSTEMS), {}, "all")
    training, test = silver.halves(made, TRUTH)
    assert TRUTH.endswith(test)
    first_half = characters_of(TRUTH.removesuffix(test))
    assert characters_of(training[silver.WHOLE]) == first_half
    assert characters_of(training[silver.BEST]) == first_half
    assert SYSTEMS[0].read_text(encoding="utf-8").startswith(training[silver.BEST])
    for part in training[silver.SURER], training[silver.ANY_HALF]:
        assert all(words in words_of(training[silver.WHOLE]) for words in words_of(part))
        assert len(characters_of(part)) == pytest.approx(len(first_half) / 2, rel=0.2)
    surest = made.merge.parse.word_sentence[made.by_sentence[:400].argmax()]
    assert words_of(made.text)[surest] in words_of(training[silver.SURER])


@pytest.mark.slow
def test_udpipe_learns_trees_and_never_sees_those_of_the_text_that_it_parses():
    text = sentence("the/2/det/DET dog/3/nsubj/NOUN barks/0/root/VERB") * 30
    model = udpipe.train(text, 2, 2)
    misleading = edited(text, lambda row, _: row._replace(upos="X", head="0", deprel="dep"))
    (score,) = scored(text, udpipe.parse_words(model, misleading)).systems
    assert (score.las, score.upos) == (100, 100)


def test_udpipe_refuses_partial_trees():
    with pytest.raises(udpipe.UDPipeError, match="no head"):
        udpipe.train(sentence("dogs/_/_/NOUN bark/0/root/VERB"), 1, 1)
