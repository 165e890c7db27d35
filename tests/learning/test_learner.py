"""Annotation teaches arcs, tags and conventions that no parser has."""

import io
import json
import os
import subprocess
import sys
from collections import Counter
from itertools import chain
from pathlib import Path
from statistics import mean

import pytest

import depagg
from tests.corpus.corpora import contents, use_blocks_of
from tests.learning.dialect import (
    GOLD,
    N_TAUGHT,
    PARSES,
    TAUGHT,
    accuracy,
    merged,
    taught,
    untaught,
)
from tests.parses import opened
from tests.simulated import TRUTH, edited, noisy
from tests.support import REPOSITORY, is_tree, run, save, sentence, words_of
from tests.treebanks import blocks_of

ARC = "head", "deprel"


@pytest.mark.parametrize("columns", [ARC, ("upos",), ("feats",), ("lemma",)])
def test_it_learns_what_no_parser_proposed(columns):
    assert accuracy(untaught(), *columns) < 91
    assert accuracy(taught(), *columns) > 97
    assert all(is_tree([int(x.head) for x in words]) for words in words_of(taught().text))


@pytest.mark.parametrize("method", ["trained", "families"])
def test_labelled_sentences_teach_too(method):
    assert accuracy(merged(labelled=TAUGHT, method=method), *ARC) > 95


@pytest.mark.parametrize("method", ["families", "vote", "exchangeable"])
def test_every_method_learns_and_knows_how_well(method):
    result = merged(corrections=TAUGHT, method=method, confidence=True)
    assert accuracy(result, *ARC) > 95
    assert mean(word["confidence"] for word in result.words if word["sentence"] > N_TAUGHT) > 0.9
    assert result.learnt.annotated_words == result.corrections.checked_words


@pytest.mark.parametrize("method", ["families", "vote", "exchangeable"])
def test_every_method_rates_the_parsers_by_what_it_learnt(method):
    result = merged(corrections=TAUGHT, method=method, gold=opened("".join(GOLD)))
    for parser in result.parsers:
        assert parser.accuracy == pytest.approx(parser.las, abs=3)


@pytest.mark.parametrize("blanked", ["head", "deprel"])
def test_half_arcs_teach_their_half(blanked):
    given = {"head": "deprel", "deprel": "head"}[blanked]
    halves = edited(TAUGHT, lambda row, _: row._replace(**{blanked: "_"}))
    assert accuracy(merged(corrections=halves), given) > max(95, accuracy(untaught(), given) + 8)


def test_single_words_teach():
    blank = dict.fromkeys(("head", "deprel", "lemma", "upos", "feats"), "_")
    markers = edited(
        TAUGHT, lambda row, _: row if row.deprel in ("case", "obl") else row._replace(**blank)
    )
    words = chain(*words_of(merged(corrections=markers).text)[N_TAUGHT:])
    labels = Counter(word.deprel for word in words if word.form == "sur")
    assert labels["case"] > 0.8 * labels.total()


def test_on_an_open_word_a_tag_counts_only_if_it_differs_from_the_merges():
    def opened_arcs(text, change=lambda row: row):
        return edited(text, lambda row, _: change(row)._replace(head="_", deprel="_"))

    plain = untaught()
    shown = "".join(blocks_of(plain.text)[:N_TAUGHT])
    assert merged(corrections=opened_arcs(shown)).text == plain.text
    retagged = opened_arcs(shown, lambda row: row._replace(upos="DET") if row.form == "ta" else row)
    result = merged(corrections=retagged)
    assert {word.upos for word in chain(*words_of(result.text)) if word.form == "ta"} == {"DET"}
    assert accuracy(result, "upos") == 100


def test_the_users_options_beat_what_is_learnt():
    parses = dict(zip("abc", map(opened, PARSES), strict=True))
    kept = depagg.merge(parses, corrections=opened(TAUGHT), keep_columns="a")
    assert accuracy(kept, "upos", "feats", "lemma") == accuracy(
        untaught(), "upos", "feats", "lemma"
    )
    assert accuracy(kept, *ARC) > 95
    held = merged(corrections=TAUGHT, segmentation=untaught().text, keep_arcs=True)
    assert accuracy(held, *ARC) == accuracy(untaught(), *ARC)


@pytest.mark.parametrize("n_sentences", [1, 12])
def test_it_changes_almost_nothing_where_there_is_nothing_to_learn(n_sentences):
    parses = [noisy(TRUTH, seed, 0.1) for seed in range(3)]
    result = merged(parses, corrections="".join(blocks_of(TRUTH)[:n_sentences]))
    assert result.corrections.other_words_changed < 0.01 * result.n_words


def test_confidence_and_the_runner_up_cover_its_arcs():
    words = [w for w in taught().words if w["sentence"] > N_TAUGHT and w["form"] == "sur"]
    learnt = [word for word in words if word["deprel"] == "case"]
    assert sum(word["confidence"] for word in learnt) > 0.85 * len(words)
    assert {word["runner_up_deprel"] for word in learnt} >= {"advmod"}
    shown = [word for each in taught().review for word in each.words if word.deprel == "case"]
    assert [word for word in shown if word.candidates[0].supporters == ()]


def test_the_report_counts_the_changes_that_the_output_has(tmp_path):
    before, after = (chain(*words_of(x.text)[N_TAUGHT:]) for x in (untaught(), taught()))
    pairs = [(old, new) for old, new in zip(before, after, strict=True)]
    changes = {(x.column, x.old, x.new): x.words for x in taught().learnt.changes}
    n_subtypes = sum(
        (old.head, old.deprel, new.deprel) == (new.head, "obl:tmod", "obl:unmarked")
        for old, new in pairs
    )
    assert changes["DEPREL", "obl:tmod", "obl:unmarked"] == n_subtypes > 20
    assert changes["UPOS", "PRON", "DET"] == sum(old.upos != new.upos for old, new in pairs)
    gain = accuracy(taught(), "head") - accuracy(untaught(), "head")
    assert taught().learnt.expected_gain == pytest.approx(gain, abs=5)

    *files, answers = save(tmp_path, *PARSES, TAUGHT)
    done = run("merge", *files, "--corrections", answers, "--json", tmp_path / "report")
    assert "the tag PRON became DET" in done.stderr
    assert "; expect +" in done.stderr
    assert json.loads((tmp_path / "report").read_text())["learnt"] == taught().learnt.to_dict()


def test_a_saved_model_writes_what_the_merge_did_and_refuses_damage():
    taught().model.save(file := io.StringIO())
    saved = json.loads(file.getvalue())
    assert saved["version"] == 4
    again = merged(model=opened(file.getvalue()), corrections=TAUGHT, confidence=True)
    assert again.text == taught().text
    assert accuracy(merged(model=opened(file.getvalue())), *ARC) > 97
    saved["learner"]["parts"]["calibration"][1] += 1
    with pytest.raises(depagg.DepaggError, match="damaged"):
        merged(model=opened(json.dumps(saved)))


def test_one_parser_learns():
    assert accuracy(merged(PARSES[:1], corrections=TAUGHT), *ARC) > 95


def test_a_relation_of_the_users_own_keeps_its_spelling():
    def in_prague(text):
        names = {"root": "Pred", "nsubj": "Sb", "obj": "Obj", "det": "Atr", "case": "AuxP"}
        return edited(text, lambda row, _: row._replace(deprel=names.get(row.deprel, "Adv")))

    result = merged(list(map(in_prague, PARSES)), corrections=in_prague(TAUGHT))
    words = chain(*words_of(result.text)[N_TAUGHT:])
    assert {word.deprel for word in words if word.form == "sur"} == {"AuxP"}


def test_a_single_annotated_word_is_no_trouble():
    parses = [sentence("Go/0/root/VERB"), sentence("Go/0/root/NOUN")]
    (words,) = words_of(merged(parses, corrections=sentence("Go/0/root/INTJ")).text)
    assert words[0].upos == "INTJ"


@pytest.mark.slow
def test_workers_threads_and_the_order_of_the_inputs_change_no_byte(folder, monkeypatch):
    *files, answers = save(folder, *PARSES, TAUGHT)
    command = [sys.executable, "-m", "depagg", "merge", *files[::-1], "--corrections", answers]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "2", "PYTHONHASHSEED": "2"}
    done = subprocess.run([*command, "--confidence"], capture_output=True, env=env, cwd=REPOSITORY)
    assert done.stdout == taught().as_bytes()
    use_blocks_of(monkeypatch, 300)
    one, two = (merged(corrections=TAUGHT, confidence=True, jobs=jobs) for jobs in (1, 2))
    assert (one.text, one.learnt) == (two.text, two.learnt)
    assert accuracy(two, *ARC) > 97


@pytest.mark.slow
def test_shards_learn_from_one_another_and_are_not_merged_twice(folder):
    for name, parse in zip("abc", PARSES, strict=True):
        Path(name).mkdir()
        Path(name, "1.conllu").write_text("".join(blocks_of(parse)[:N_TAUGHT]))
        Path(name, "2.conllu").write_text("".join(blocks_of(parse)[N_TAUGHT:]))
    first, second = (
        depagg.merge(list("abc"), "out", corrections=opened(TAUGHT), jobs=2) for _ in range(2)
    )
    assert (first.skipped_shards, second.skipped_shards, second.learnt) == (0, 2, first.learnt)
    new, gold = (
        chain(*words_of(x))
        for x in (contents("out")["2.conllu"].decode(), "".join(GOLD[N_TAUGHT:]))
    )
    assert [word.upos for word in new] == [word.upos for word in gold]


def test_past_the_limit_it_learns_from_a_sample(monkeypatch):
    monkeypatch.setattr("depagg.learning.teacher.MAX_LEARNT_WORDS", 200)
    result = merged(corrections=TAUGHT)
    assert 200 <= result.learnt.annotated_words < 215 < result.corrections.checked_words


def test_a_finished_word_without_features_gains_none():
    finished = edited(TAUGHT, lambda row, _: row._replace(feats="_") if row.id == "1" else row)
    text = merged(["".join(GOLD)], corrections=finished).text
    assert words_of(text)[:N_TAUGHT] == words_of(finished)


@pytest.mark.parametrize("options", [{}, {"valid": True}, {"method": "vote", "valid": True}])
def test_the_changes_are_the_difference_between_the_written_files(options):
    # `ta` is a VERB to the parsers, which breaks a rule, so --valid retags it untaught too.
    parses = [parse.replace("\tPRON\t", "\tVERB\t") for parse in PARSES]
    plain, result = merged(parses, **options), merged(parses, corrections=TAUGHT, **options)
    before, after = (chain(*words_of(x.text)[N_TAUGHT:]) for x in (plain, result))
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old[:8] != new[:8]]
    assert result.learnt.changed_words == len(pairs)
    tags = Counter((old.upos, new.upos) for old, new in pairs if old.upos != new.upos)
    assert {(x.old, x.new): x.words for x in result.learnt.changes if x.column == "UPOS"} == tags
    sizes = [change.words for change in result.learnt.changes]
    assert sizes == sorted(sizes, reverse=True)
    summary = " ".join(result._repr_html_().split())
    assert f"Learning changed {len(pairs)} unchecked words." in summary
    assert f"{sizes[0]} words: the feature Number=Sing was added" in summary
