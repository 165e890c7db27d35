"""Decoding against brute force and networkx."""

import itertools
import random

import networkx as nx
import pytest

from depagg import DepaggError
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.merging.decode import best_tree
from tests.parses import merged
from tests.support import arcs_of, is_tree, row, sentence, words_of
from tests.treebanks import random_heads


def file_of(sentences):
    """Sentences given as lists of heads. All arcs have one label, so a vote is for a head."""
    return "".join(
        "".join(row(at, f"s{number}w{at}", head, "X") for at, head in enumerate(heads, 1)) + "\n"
        for number, heads in enumerate(sentences)
    )


def heads_in(result):
    return [[int(word.head) for word in words] for words in words_of(result.text)]


def any_heads(draw, size):
    """Cycles and any number of roots included."""
    return [draw.choice([h for h in range(size + 1) if h != at]) for at in range(1, size + 1)]


def votes_for(heads, parses):
    return sum(own == head for parse in parses for own, head in zip(parse, heads, strict=True))


@pytest.mark.parametrize("keep_arcs", [False, True])
@pytest.mark.parametrize("roots", ["one", "many"])
def test_the_tree_has_as_many_votes_as_the_best_of_all_trees(roots, keep_arcs):
    draw = random.Random(0)
    sizes = [draw.randint(1, 5) for _ in range(150)]
    files = [[any_heads(draw, size) for size in sizes] for _ in range(4)]
    kept = [
        [head if keep_arcs and draw.random() < 0.4 else "_" for head in random_heads(draw, size)]
        for size in sizes
    ]
    options = {"segmentation": file_of(kept), "keep_arcs": True} if keep_arcs else {}
    result = merged(*map(file_of, files), roots=roots, **options)
    for heads, fixed, *parses in zip(heads_in(result), kept, *files, strict=True):
        choices = [range(len(heads) + 1) if head == "_" else [head] for head in fixed]
        trees = [
            tree
            for tree in itertools.product(*choices)
            if (roots == "many" or tree.count(0) == 1) and is_tree(tree)
        ]
        assert tuple(heads) in trees
        assert votes_for(heads, parses) == max(votes_for(tree, parses) for tree in trees)


@pytest.mark.parametrize("one_root", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_the_search_matches_networkx(seed, one_root):
    draw = random.Random(seed)
    size = draw.randint(8, 20)
    score = {
        (head - 1, word): draw.random()
        for _ in range(3)
        for word, head in enumerate(any_heads(draw, size))
    }
    # A toll on each root leaves just one; arcs that nobody proposed score nothing.
    toll, graph = 100 * one_root, nx.DiGraph()
    for head, word in itertools.product(range(ROOT, size), range(size)):
        if head != word:
            graph.add_edge(head, word, weight=200 + score.get((head, word), 0) - toll * (head < 0))
    best = sum(score.get(edge, 0) for edge in nx.maximum_spanning_arborescence(graph).edges)
    heads = best_tree([(-s, word, head) for (head, word), s in score.items()], size, one_root)
    assert is_tree([0 if head == NO_HEAD else head + 1 for head in heads])
    assert not one_root or heads.count(ROOT) == 1
    assert sum(score.get((head, word), 0) for word, head in enumerate(heads)) == pytest.approx(best)


def test_cycles_nested_thousands_deep_give_a_tree():
    size = 6000
    forward, backward = [*range(2, size + 1), size - 1], [2, *range(1, size)]
    (heads,) = heads_in(merged(file_of([forward]), file_of([backward]), roots="one"))
    assert is_tree(heads)
    assert votes_for(heads, [forward, backward]) >= size - 1


def test_word_by_word_decoding_keeps_cycles_and_counts_them():
    file = file_of([[2, 1, 0], [0, 1], [0, "_"]])
    result = merged(file, file, decode="word")
    assert heads_in(result) == [[2, 1, 0], [0, 1], [0, 1]]
    assert result.non_trees == 1


def test_non_projective_arcs_stay():
    file = file_of([[3, 4, 0, 3]])
    assert heads_in(merged(file, file)) == [[3, 4, 0, 3]]


@pytest.mark.parametrize(
    ("n_forests", "to", "n_roots"), [(5, None, 2), (1, None, 1), (5, "conllu", 1)]
)
def test_several_roots_stay_only_in_conllx_that_often_has_them(n_forests, to, n_roots):
    file = file_of([[0, 0]] * n_forests + [[0, 1]] * 15)
    assert heads_in(merged(file, file, file, to=to))[0].count(0) == n_roots


def test_only_the_root_is_labelled_root():
    file = sentence("a/0/root/X b/0/root/X c/2/root/X", "sent_id = 1")
    (arcs,) = arcs_of(merged(file, file).text)
    assert all((head == "0") == (label == "root") for _, head, label in arcs)


def test_kept_arcs_keep_their_labels():
    file, given = sentence("a/0/root b/1/obj c/1/obl"), sentence("a/_/_ b/3/nmod:poss c/_/_")
    result = merged(file, file, segmentation=given, keep_arcs=True)
    assert arcs_of(result.text) == arcs_of(sentence("a/0/root b/3/nmod:poss c/1/obl"))


def test_kept_arcs_with_a_cycle_are_refused():
    file = sentence("a/0/root b/1/obj c/1/obl")
    with pytest.raises(DepaggError, match="segmentation:2: the arcs to be kept form a cycle"):
        merged(file, file, segmentation=sentence("a/_/_ b/3/obj c/2/obj"), keep_arcs=True)
