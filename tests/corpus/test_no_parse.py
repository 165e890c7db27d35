"""Files that have the columns of a parse and are none."""

import pytest

import depagg
from tests.corpus.corpora import conllu, parsers_of, trees, use_blocks_of
from tests.support import save

A, B, C = parsers_of(trees(60))


def rewritten(sentences, arc):
    return [[(w[0], *arc(at, *w[1:])) for at, w in enumerate(words)] for words in sentences]


def merge_with(folder, sentences):
    return depagg.merge(save(folder, *map(conllu, (A, sentences, C))), method="vote")


@pytest.mark.parametrize(
    "arc",
    [lambda *_: (0, "_"), lambda *_: (0, "dep"), lambda at, *_: (at, "_"), lambda *_: ("_", "_")],
    ids=["zero", "zero with a label", "the word before", "blank"],
)
def test_stand_ins_for_heads_are_refused(arc, folder):
    with pytest.raises(depagg.DepaggError, match=r"p1\.conllu: this file is not parsed.*HEAD"):
        merge_with(folder, rewritten(B, arc))


def test_heads_that_count_from_zero_are_refused(folder):
    head_final = [
        [(w[0], at + 2, "nmod") for at, w in enumerate(words[:-1])] + [(words[-1][0], 0, "root")]
        for words in B
    ]
    merge_with(folder, head_final)
    with pytest.raises(depagg.DepaggError, match=r"p1\.conllu: .* off by one"):
        merge_with(folder, rewritten(head_final, lambda _, head, label: (max(head - 1, 0), label)))


def test_a_parse_without_labels_is_taken(folder):
    assert merge_with(folder, rewritten(B, lambda _, head, label: (head, "_"))).words


@pytest.mark.parametrize("head", ["_", 0])
def test_a_file_unparsed_only_in_its_first_blocks_abstains_there(head, folder, monkeypatch):
    use_blocks_of(monkeypatch, 60)
    result = merge_with(folder, rewritten(B[:30], lambda *_: (head, "_")) + B[30:])
    share = sum(map(len, B[30:])) / sum(map(len, B))
    assert result.parsers[1].voted == pytest.approx(100 * share)
