"""`check` lists first the words that break a rule, even where every parser agrees with them."""

import io

import pytest

import depagg
from tests.annotation.ways import parsed
from tests.support import run, save, sentence

DISPUTED = parsed(hats={"head": 3, "deprel": "nmod"}).replace("hats", "caps")
UNDISPUTED = parsed().replace("hats", "caps")


def check(treebank, *parses, **options):
    parses = [io.StringIO(UNDISPUTED + parse) for parse in parses]
    return depagg.check(io.StringIO(DISPUTED + treebank), parses, html=io.BytesIO(), **options)


@pytest.mark.parametrize(
    ("form", "cells", "rule", "suggestion"),
    [
        ("saw", {"deprel": "nsubj"}, "root-label", (0, "root")),
        ("saw", {"deprel": "_"}, "root-label", (0, "root")),
        ("men", {"deprel": "root"}, "root-label", (2, "obj")),
        ("men", {"head": "_", "deprel": "_"}, "missing-head", (2, "obj")),
        ("men", {"head": 3}, "missing-head", (2, "obj")),
        ("men", {"deprel": "_"}, "unknown-relation", (2, "obj")),
        ("men", {"deprel": "ojb"}, "unknown-relation", (2, "obj")),
        ("I", {"head": 0, "deprel": "root"}, "second-root", (2, "nsubj")),
        ("I", {"deprel": "obj"}, "second-object", (2, "nsubj")),
        ("men", {"deprel": "nsubj"}, "second-subject", (2, "obj")),
        ("men", {"upos": "PUNCT"}, "tag-and-relation", (2, "obj")),
    ],
)
def test_the_word_comes_first_with_its_rule_and_a_mend(form, cells, rule, suggestion):
    result = check(parsed(**{form: cells}), parsed(), parsed())
    first, second = result.suspects
    assert (first.form, first.rule, second.form, second.rule) == (form, rule, "caps", None)
    assert (first.suggested_head, first.suggested_deprel) == suggestion
    assert (first.line, result.n_breaking) == (6 + first.id, 1)


def test_a_fault_that_the_parsers_share_is_listed_unless_rules_are_off():
    faulty = parsed(I={"deprel": "conj"})
    assert [(s.form, s.rule) for s in check(faulty, faulty, top=1).suspects] == [
        ("I", "head-first")
    ]
    assert [s.form for s in check(faulty, faulty, rules=False).suspects] == ["caps"]


def test_a_broken_tree_comes_before_other_faults():
    faulty = parsed(I={"deprel": "conj"}, saw={"deprel": "ccomp"})
    assert [s.form for s in check(faulty, parsed()).suspects] == ["saw", "I", "caps"]


def test_sentences_that_await_annotation_are_named_and_not_listed():
    result = check(sentence("We/_/_ left/_/_"), sentence("We/2/nsubj left/0/root"))
    assert [s.form for s in result.suspects] == ["caps"]
    assert "treebank: 1 sentence without any arc, on line 7" in result.warnings


@pytest.mark.parametrize(
    "words",
    ["We/2/SB left/0/-- it/2/OA now/2/MO ./0/--", "We/2/nsubj left/0/root it/2/dobj not/2/neg"],
    ids=["TIGER", "UD 1"],
)
def test_other_schemes_need_only_be_trees(words):
    text = sentence(words) * 2
    faulty = text.replace("2", "_", 1)
    suspects = depagg.check(io.StringIO(faulty), io.StringIO(text)).suspects
    assert [(s.form, s.rule) for s in suspects] == [("We", "missing-head")]


def test_the_table_gives_the_rule(tmp_path):
    faulty = parsed(men={"head": "_"}, hats={"deprel": "nsubj"})
    lines = run("check", *save(tmp_path, faulty, parsed())).stdout.split("\n")
    assert " ".join(lines[2].split()).endswith("no head obj of 2 saw 1:0 the word has no head")
    assert "a predicate has one subject, and word 1 is its subject too" in lines[3]
    assert lines[4].startswith("First come 2 words with a broken rule.")
