"""Treebanks are read from files, folders and objects, validated, and sampled by their contents."""

import gzip
import random

import conllu
import pytest

import depagg
from depagg.annotation.read import read_treebank
from depagg.conll.column import DEPREL, FEATS, FORM
from depagg.conll.write import to_bytes
from tests.annotation.ways import answered, parsed, read_in_small_pieces
from tests.parses import opened
from tests.simulated import TRUTH
from tests.support import rows_of, sentence
from tests.treebanks import blocks_of

SENTENCES = blocks_of(TRUTH)


def read(*texts, **options):
    return read_treebank(list(map(opened, texts)), **options)


def rows_in(parse):
    return rows_of(to_bytes(parse).decode())


def test_every_sentence_comes_once_with_its_ranges():
    text = TRUTH + sentence("del=2 de/2/case el/0/root")
    parse, warnings = read(text, SENTENCES[0])
    assert sorted(map(tuple, rows_in(parse))) == sorted(set(map(tuple, rows_of(text))))
    assert warnings == []


def test_a_ud_folder_and_objects_give_what_the_file_gives(folder):
    (folder / "not-to-release").mkdir()
    for name in "README.md", "LICENSE.txt", "stats.xml", "x-ud-dev.txt", "not-to-release/a.conllu":
        (folder / name).write_text("not a parse\n")
    (folder / "x-ud-train.conllu").write_text("".join(SENTENCES[20:]))
    (folder / "x-ud-dev.conllu.gz").write_bytes(gzip.compress("".join(SENTENCES[:20]).encode()))
    for given in folder, conllu.parse(TRUTH):
        parse, warnings = read_treebank([given])
        assert (rows_in(parse), warnings) == (rows_in(read(TRUTH)[0]), [])


@pytest.mark.parametrize("limit", [100, 333, 700])
def test_the_sample_depends_on_the_contents_alone(monkeypatch, limit):
    whole = rows_in(read(TRUTH)[0])
    parse, [warning] = read(TRUTH, limit=limit)
    n_next = sum(row.id.isdecimal() for row in whole[parse.n_sentences])
    assert limit - n_next < parse.n_words <= limit
    assert rows_in(parse) == whole[: parse.n_sentences]
    assert f"a sample of {parse.n_words} is used" in warning
    read_in_small_pieces(monkeypatch)
    shuffled = random.Random(limit).sample(SENTENCES, len(SENTENCES))
    again, _ = read("".join(shuffled[:30]), "".join(shuffled[30:]), limit=limit)
    assert rows_in(again) == rows_in(parse)


def test_slips_are_mended_and_named():
    slips = {
        "I": {"deprel": "nsubj:"},
        "saw": {"deprel": "ccomp"},
        "men": {"feats": "Number= Plur"},
    }
    parse, warnings = read("# a comment\n" + parsed(**slips, hats={"deprel": "nsbuj"}))
    assert parse.columns[DEPREL].strings() == ["nsubj", "_", "obj", "case", "nsbuj"]
    assert parse.columns[FEATS].strings()[2] == "Number=Plur"
    assert [warning.split(":")[1] for warning in warnings] == ["2", "3", "4", "6"]


def test_partial_annotation_is_kept_and_sentences_without_any_are_not():
    parse, _ = read(
        answered(men={"head": 2}) + sentence("a/_/_ b/_/_"), sentence("c/0/_/X d/0/_/X")
    )
    assert parse.columns[FORM].strings() == ["I", "saw", "men", "with", "hats"]
    assert parse.head.tolist() == [-2, -2, 1, -2, -2]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (parsed() + parsed(hats={"head": 4}), "treebank:10: the checked heads form a cycle"),
        (parsed(men={"head": 3}), "treebank:3: the checked heads form a cycle"),
        (answered(men={"upos": "NOUN"}), "treebank: this treebank has no arcs"),
    ],
)
def test_an_unusable_treebank_is_refused(text, error):
    with pytest.raises(depagg.DepaggError, match=error):
        read(text)


def test_a_folder_without_a_treebank_is_refused(folder):
    (folder / "README.md").write_text("Nothing here.\n")
    with pytest.raises(depagg.DepaggError, match="no CoNLL file"):
        read_treebank([folder])
