"""The made-up conventions and garbled texts that train and test the joining."""

import random
from types import SimpleNamespace

import networkx
import numpy as np
import pytest

from depagg.conll.column import DEPREL, FORM
from depagg.conll.trees import ROOT
from depagg.learning.opinion import Opinion
from scripts.builtin.garbling import Garbling
from scripts.builtin.restyling import NAMED, made_up, restyled
from scripts.panels import find_panels, opening
from scripts.scoreboard.truth import read_whole
from tests.support import EXAMPLE

ROWS = "Ann 4 nsubj|Lee 1 flat|has 4 aux|gone 0 root|to 6 case|town 4 obl|. 4 punct"
SENTENCE = "".join(
    "{}\t{}\t_\tX\t_\t_\t{}\t{}\t_\t_\n".format(number, *row.split())
    for number, row in enumerate(ROWS.split("|"), 1)
)


@pytest.fixture(scope="module")
def gold():
    return read_whole(EXAMPLE / "gold.conllu")


@pytest.mark.parametrize(
    ("name", "heads", "relations"),
    [
        ("punctuation", "4 1 4 0 6 4 6", "nsubj flat aux root case obl punct"),
        ("auxiliaries", "3 1 0 3 6 4 3", "nsubj flat root xcomp case obl punct"),
        ("names", "2 4 4 0 6 4 4", "compound nsubj aux root case obl punct"),
        ("adpositions", "4 1 4 0 4 5 4", "nsubj flat aux root obl obj punct"),
    ],
)
def test_a_convention_moves_what_its_name_says(name, heads, relations):
    table = restyled(read_whole(SENTENCE + "\n"), NAMED[name])
    assert table.head_id.tolist() == list(map(int, heads.split()))
    assert table.columns[DEPREL].strings() == relations.split()


@pytest.mark.parametrize("seed", range(8))
def test_any_conventions_change_arcs_and_leave_trees(gold, seed):
    table = restyled(gold, made_up(random.Random(seed)) + NAMED["all four"])
    assert (table.head != gold.head).any()
    assert np.sum(table.head == ROOT) == gold.n_sentences
    assert networkx.is_arborescence(networkx.DiGraph(zip(table.head, range(10**6), strict=False)))


def test_the_opinion_of_a_shuffled_text_is_put_back_on_its_words():
    table, seen = read_whole(SENTENCE + "\n"), []

    def opinion(words):
        """Parse the sentence rightly, in whatever order it comes."""
        seen.extend(words.columns[FORM].strings())
        forms = table.columns[FORM].strings()
        heads = [table.head[forms.index(form)] for form in seen]
        head = np.array([[ROOT if x == ROOT else seen.index(forms[x])] for x in heads])
        return Opinion(None, head, *[np.array(seen)] * 5)

    found = Garbling(6, False).opinion_of(SimpleNamespace(opinion=opinion), table)
    assert found.tags.tolist() == table.columns[FORM].strings() != seen
    assert found.head[:, 0].tolist() == table.head.tolist()


def test_a_panels_opening_has_the_same_text_in_every_file():
    def text(path):
        return "".join(read_whole(path).token_forms.strings())

    (whole,) = find_panels(EXAMPLE)
    with opening(whole, 300) as panel:
        assert 300 <= read_whole(panel.gold).n_words < 350
        assert text(whole.gold).startswith(text(panel.gold))
        assert len(panel.systems) == len(whole.systems)
        assert all(text(panel.gold).startswith(text(path)) for path in panel.systems)
