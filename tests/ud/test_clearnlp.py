"""The conversion from ClearNLP, against trees that follow the UD guidelines."""

import random

import pytest

from depagg.conll.column import DEPREL, MISC
from depagg.conll.dialects import Dialect
from depagg.conll.read import Piece, read_piece
from depagg.conll.write import to_bytes
from depagg.ud.clearnlp import RENAMED
from depagg.ud.labels import RELATIONS, base_relation
from depagg.ud.schemes import converted
from tests.support import arcs_of, is_tree, row, sentence
from tests.ud.constructions import CONSTRUCTIONS, clearnlp, ud


def read(text):
    return read_piece(Piece("spacy", Dialect(), text.encode()))


def text_of(parse):
    return to_bytes(parse).decode()


@pytest.mark.parametrize("name", CONSTRUCTIONS)
def test_a_construction_gets_its_ud_tree(name):
    assert arcs_of(text_of(converted(read(clearnlp(name))))) == arcs_of(ud(name))


def test_sentences_do_not_affect_each_other():
    assert arcs_of(text_of(converted(read(clearnlp())))) == arcs_of(ud())


def test_penn_tags_serve_as_well_as_universal_ones():
    text = sentence("cats/0/ROOT/NNS in/1/prep/IN hats/2/pobj/NNS")
    assert converted(read(text)).columns[DEPREL].strings() == ["root", "case", "nmod"]


def test_only_heads_labels_and_deps_change():
    def text(arcs, deps):
        rows = [row("1-2", "Init"), row(1, "In", *arcs[0], deps=deps, misc="A=b")]
        rows += [row(2, "it", *arcs[1], lemma="é"), row("2.1", "is"), row(3, "x")]
        return ("# text = Init x\n" + "".join(rows) + "\n") * 2

    before = text([(0, "ROOT"), (1, "pobj")], "0:ROOT")
    after = text([(2, "case"), (0, "root")], "_")
    parse, expected = converted(read(before)), read(after)
    assert text_of(parse) == after
    assert parse.head.tolist() == expected.head.tolist()
    assert parse.columns[MISC].strings() == ["A=b", "_", "_"] * 2
    assert parse.token_forms.strings() == ["Init", "x"] * 2
    assert parse.comments.strings() == expected.comments.strings()
    assert parse.empty_nodes.strings() == expected.empty_nodes.strings()
    assert text_of(parse.as_written) == before


def random_sentence(draw, as_tree):
    forms = 'is be because of as well so that in order to it here $ more than , " ( ) told Ann'
    unrenamed = "conj cc punct ccomp compound nsubj aux expl nmod appos odd"
    labels = [*RENAMED, *unrenamed.split()]
    labels += ["prep", "pobj", "conj", "punct", "compound"] * 3
    size = draw.randint(1, 14)
    order = draw.sample(range(1, size + 1), size)
    head = {word: draw.choice(order[max(at - 3, 0) : at] or [0]) for at, word in enumerate(order)}
    words, start = forms.split(), draw.randrange(30)
    rows = [
        row(
            word,
            words[(start + word) % len(words)] if start < 22 else draw.choice(words),
            head[word] if as_tree else draw.choice(["_", 0, *order]),
            draw.choice(labels),
            upos=draw.choice(["NOUN", "VERB", "PROPN", "PROPN", "NUM", "ADJ", "_"]),
        )
        for word in range(1, size + 1)
    ]
    return "".join(rows) + "\n"


@pytest.mark.slow
def test_any_tree_gives_a_tree_with_one_root_and_ud_labels():
    draw = random.Random(0)
    text = "".join(random_sentence(draw, as_tree=True) for _ in range(4000))
    for words in arcs_of(text_of(converted(read(text)))):
        heads = [head for _, head, _ in words]
        assert is_tree(heads)
        assert heads.count("0") == 1
        assert all(base_relation(label) in RELATIONS for _, _, label in words)
        assert all((head == "0") == (label == "root") for _, head, label in words)


def test_cycles_and_missing_heads_give_a_file_that_can_be_read():
    draw = random.Random(1)
    parse = converted(read("".join(random_sentence(draw, as_tree=False) for _ in range(2000))))
    assert read(text_of(parse)).head.tolist() == parse.head.tolist()
