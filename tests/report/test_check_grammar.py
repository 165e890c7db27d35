"""With no parser, `check` judges each arc by a grammar learnt from the rest of the treebank."""

import io
import json
import random

import pytest

import depagg
from tests.annotation.ways import parsed
from tests.support import run, save, sentence, words_of

NOUNS, VERBS = ["cat", "dog", "hen", "fox", "owl", "elk"], ["saw", "met", "fed", "bit"]


def clauses(n, seed=0, **wrong):
    """So many regular sentences; `wrong` has other arcs for the words of the middle one."""
    draw, texts = random.Random(seed), []
    for at in range(n):
        arcs = {"a": "2/det", "subject": "3/nsubj", "the": "5/det:def", "object": "3/obj"}
        arcs |= wrong if at == n // 2 else {}
        texts.append(
            sentence(
                f"a/{arcs['a']}/DET {draw.choice(NOUNS)}/{arcs['subject']}/NOUN "
                f"{draw.choice(VERBS)}/0/root/VERB "
                f"the/{arcs['the']}/DET {draw.choice(NOUNS)}/{arcs['object']}/NOUN"
            )
        )
    return "".join(texts)


def check(text, *parses, **options):
    return depagg.check(io.StringIO(text), list(map(io.StringIO, parses)), **options)


def found(result):
    return [(s.sentence, s.id, s.suggested_head, s.suggested_deprel) for s in result.suspects]


@pytest.mark.parametrize("rows", [30_000, 40])
@pytest.mark.parametrize(
    ("wrong", "mend"),
    [({"the": "2/det:def"}, (4, 5, "det:def")), ({"object": "3/xcomp"}, (5, 3, "obj"))],
)
def test_an_irregular_arc_is_the_only_suspect(monkeypatch, rows, wrong, mend):
    monkeypatch.setattr("depagg.corpus.blocks.BLOCK_ROWS", rows)
    text = clauses(60, **wrong)
    result = check(text)
    assert found(result) == [(31, *mend)]
    [suspect] = result.suspects
    assert text.split("\n")[suspect.line - 1] == "\t".join(words_of(text)[30][suspect.id - 1])
    assert (suspect.suggested_by, result.parsers, result.n_words) == ((), (), 300)
    assert "learnt from 300 words doubts many right arcs" in result.warnings[0]


def test_another_treebank_judges_one_that_is_too_small():
    text = clauses(1, object="3/xcomp")
    assert found(check(text, other_treebank=io.StringIO(clauses(40, 1)))) == [(1, 5, 3, "obj")]


def test_the_grammar_has_a_say_beside_parsers():
    text, parse = clauses(1, object="3/xcomp"), clauses(1)

    def lead(other):
        return check(text, parse, other_treebank=other and io.StringIO(other)).suspects[0].score

    other = clauses(40, 1)
    assert lead(other) > lead(None) + 1 > lead(other.replace("\tobj\t", "\txcomp\t")) + 2


@pytest.mark.parametrize(
    ("wrong", "rule", "mend"),
    [
        ({"subject": "_/_"}, "missing-head", (2, 3, "nsubj")),
        ({"subject": "3/_"}, "unknown-relation", (2, 3, "nsubj")),
        ({"subject": "1/nsubj"}, "cycle", (2, 3, "nsubj")),
        ({"subject": "3/obj"}, "second-object", (2, 3, "nsubj")),
    ],
)
def test_a_broken_rule_comes_first_with_the_grammars_mend(wrong, rule, mend):
    result = check(clauses(40, **wrong), html=io.BytesIO())
    assert (found(result)[0], result.suspects[0].rule) == ((21, *mend), rule)


@pytest.mark.parametrize(
    "text",
    [
        sentence("Yes/0/root"),
        sentence("We/2/_ left/0/_") * 3,
        sentence("We/2/SB left/0/-- it/2/OA ./0/--") * 3,
        sentence("a/2/x b/1/y") + sentence("c/_/_ d/_/_"),
        parsed(saw={"deprel": "ccomp"}),
    ],
    ids=["one word", "heads only", "another scheme", "no root", "no root label"],
)
def test_any_treebank_can_be_checked(text):
    assert check(text, html=io.BytesIO()).n_words == sum(map(len, words_of(text)))


def test_the_command_needs_no_parser_and_guards_the_other_treebank(folder):
    save(folder, clauses(20, 1))
    text = clauses(20, object="3/xcomp")
    done = run("check", "-", "--treebank", "p0.conllu", "--json", "r.json", stdin=text)
    assert "votes" not in done.stdout.lower()
    assert "xcomp of 3" in done.stdout
    assert json.loads((folder / "r.json").read_text())["suspects"][0]["suggested_deprel"] == "obj"
    assert run("check", "-", "--treebank", "p0.conllu", "--json", "p0.conllu", stdin=text).exit_code
