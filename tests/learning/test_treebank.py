"""`--treebank`: annotated text that no parser was run on."""

import io
import json
from functools import cache
from itertools import chain

import pytest

import depagg
from tests.learning.dialect import GOLD, NOUNS, PARSES, TAUGHT, TREEBANK, accuracy, merged, untaught
from tests.parses import opened, scored
from tests.simulated import TRUTH, edited, noisy
from tests.support import run, save, sentence, words_of
from tests.treebanks import blocks_of

ARC = "head", "deprel"


@cache
def with_treebank():
    return merged(treebank=TREEBANK)


@pytest.mark.parametrize("columns", [ARC, ("upos",), ("feats",), ("lemma",)])
def test_it_brings_its_conventions(columns):
    assert accuracy(with_treebank(), *columns) > accuracy(untaught(), *columns) + 5


def test_the_report_says_what_was_learnt_from():
    learnt = with_treebank().learnt
    assert (learnt.annotated_words, learnt.expected_gain) == (0, None)
    assert learnt.treebank_words == TREEBANK.count("\t") // 9
    assert "obl:tmod" not in with_treebank().text
    assert not [line for line in with_treebank().warnings if "treebank" in line]


def test_corrections_add_to_it():
    assert accuracy(merged(treebank=TREEBANK, corrections=TAUGHT), *ARC) > 97


def test_one_in_another_language_is_warned_of_and_changes_nothing():
    parses = [noisy(TRUTH, seed, 0.1) for seed in range(3)]
    splits = (f"the=2 t/3/case/ADP he/3/det/DET {noun}/0/root/NOUN" for noun in NOUNS[:8])
    result = merged(parses, treebank=TREEBANK + "".join(map(sentence, splits)))
    assert result.text == merged(parses).text
    assert [line for line in result.warnings if "another language" in line]


def test_one_that_the_parsers_already_follow_does_no_harm():
    parses = [noisy(TRUTH, seed, 0.1) for seed in range(3)]
    results = merged(parses), merged(parses, treebank="".join(blocks_of(TRUTH)[:25]))
    before, after = (scored(TRUTH, each.text).systems[0].las for each in results)
    assert after >= before


LABELS = {"root": "ROOT", "nsubj": "SBJ", "obj": "OBJ", "det": "NMOD", "punct": "P"}
TAGS = {"NOUN": "NN", "VERB": "VB", "DET": "DT", "ADP": "IN", "PUNCT": "."}


@pytest.mark.parametrize(
    "change",
    [
        lambda row, _: row._replace(deprel=LABELS.get(row.deprel, "ADV")),
        lambda row, _: row._replace(upos=TAGS[row.upos]),
    ],
)
def test_one_in_another_scheme_is_refused_unless_its_scheme_is_asked_for(change, folder):
    *files, treebank = save(folder, *PARSES, edited(TREEBANK, change))
    done = run("merge", *files, "--treebank", treebank)
    assert (done.exit_code, done.stdout) == (1, "")
    assert f"{treebank.name}: the treebank has another annotation scheme" in done.stderr
    written = run("merge", *files, "--treebank", treebank, "--scheme", treebank).stdout
    words, wanted = (chain(*words_of(x)) for x in (written, edited("".join(GOLD), change)))
    same = [(x.upos, x.deprel) == (y.upos, y.deprel) for x, y in zip(words, wanted, strict=True)]
    assert sum(same) > 0.95 * len(same)


def test_one_in_the_first_version_of_ud_is_refused():
    with pytest.raises(depagg.DepaggError, match=r"another annotation scheme \('dobj'\)"):
        merged(treebank=TREEBANK.replace("\tobj\t", "\tdobj\t"))


def test_a_parser_in_its_scheme_may_be_named_instead():
    def renamed(text):
        return edited(text, lambda row, _: row._replace(deprel=LABELS.get(row.deprel, "ADV")))

    parses = {"ud": opened(PARSES[0]), "own": opened(renamed(PARSES[1]))}
    result = depagg.merge(parses, scheme="own", treebank=opened(renamed(TREEBANK)))
    assert accuracy(result, "head") > 95


def test_text_that_it_has_is_warned_of_and_not_copied():
    odd = GOLD[0].replace("nsubj", "vocative")
    result = merged(treebank=odd + "".join(GOLD[1:40]) + TREEBANK)
    assert [line for line in result.warnings if "of the text is in the treebank" in line]
    assert "vocative" not in result.text


def test_files_folders_and_their_order_make_no_difference(folder):
    files, sentences = save(folder, *PARSES), blocks_of(TREEBANK)
    (folder / "ud").mkdir()
    halves = save(folder / "ud", "".join(sentences[40:]), "".join(sentences[:40]))
    by_files = run("merge", *files, "--treebank", halves[0], "--treebank", halves[1])
    assert (
        run("merge", *files, "--treebank", "ud").stdout == by_files.stdout == with_treebank().text
    )


def test_a_saved_model_holds_it():
    model = depagg.fit(list(map(opened, PARSES)), treebank=opened(TREEBANK))
    model.save(file := io.StringIO())
    assert merged(model=opened(file.getvalue())).text == with_treebank().text


def test_it_puts_the_one_parser_with_its_conventions_first(folder):
    *files, treebank = save(folder, noisy("".join(GOLD), 5, 0.08), *PARSES, TREEBANK)
    ranks = (run("rank", *files, *more, "--json", "-") for more in ([], ["--treebank", treebank]))
    before, after = ([x["name"] for x in json.loads(each.stdout)["parsers"]] for each in ranks)
    assert (before[-1], after[0]) == ("p0", "p0")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "vote"], "takes neither --treebank"),
        (["--model", "p0.conllu"], "already fitted"),
        (["-o", "p3.conllu"], "p3.conllu"),
    ],
)
def test_wrong_uses_are_refused(options, message, folder):
    *files, treebank = save(folder, *PARSES, TREEBANK)
    done = run("merge", *files, "--treebank", treebank, *options)
    assert (done.exit_code != 0, message in done.stderr) == (True, True)
    assert treebank.read_text() == TREEBANK
