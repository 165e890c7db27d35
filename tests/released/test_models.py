"""Saved models open with all that they learnt. The networks under them may have been retrained."""

import io
import json
import os
from functools import cache
from importlib.util import find_spec

import pytest

import depagg
from tests.opinions import stand_in
from tests.released.stored import HERE, text_of
from tests.support import GOLD as EXAMPLE_GOLD
from tests.support import SYSTEMS, words_of

# A text that no model of 0.3.0 was fitted on. Its parsers follow other conventions than its gold.
PARSES = [HERE / f"0.3.0/dialect/{name}.conllu.gz" for name in "pqr"]
GOLD = words_of(text_of("0.3.0/dialect/gold.conllu.gz"))
# For each convention, the columns that show it, and whether a word of the gold is a case of it.
CONVENTIONS = {
    "a head that no parser gives": (("head", "deprel"), lambda word: word.form == "sur"),
    "a subtype": (("deprel",), lambda word: word.deprel == "obl:unmarked"),
    "a tag": (("upos",), lambda word: word.form == "ta"),
    "features": (("feats",), lambda word: word.feats != "_"),
    "a lemma": (("lemma",), lambda word: word.feats == "Number=Plur"),
    "a split token": (("head", "deprel"), lambda word: word.form in ("De", "el")),
    "a clitic": (("head", "deprel"), lambda word: word.form == "'s"),
    "a joined token before a break": (("head",), lambda word: word.form == "||"),
    "one parser's relation": (("deprel",), lambda word: word.form == "ta"),
}
# The letters in the middle of these words settle their relation, and only the encoder sees those.
BY_ENCODER = ("deprel",), lambda word: word.deprel in ("iobj", "xcomp")

PANELS = HERE / "0.2.0/panels"
VERSION_2 = {
    "plain": sorted(PANELS.glob("disputed/*")),
    "converted": sorted(PANELS.glob("converted/*")),
    "roots": sorted(PANELS.glob("roots/*")),
    "offsets": SYSTEMS,
    "labelled": [SYSTEMS[0], SYSTEMS[1], SYSTEMS[4]],
}

needs_torch = pytest.mark.skipif(
    not find_spec("transformers") and not os.environ.get("DEPAGG_TEST_ENCODER"),
    reason="needs the encoder extra: run `make test-encoder`",
)


def saved_again(path):
    depagg.Model.load(path).save(file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def model_file(name, release="0.3.0"):
    return HERE / f"{release}/models/{name}.json.gz"


@cache
def written_by(name, release="0.3.0"):
    return depagg.merge(PARSES, model=model_file(name, release)).text


def share_followed(text, columns, is_case):
    """The share of a convention's cases that are written as the gold has them."""
    written = {tuple(word.form for word in words): words for words in words_of(text)}
    right = []
    for gold in GOLD:
        own = written.get(tuple(word.form for word in gold))
        for at, word in enumerate(gold):
            if is_case(word):
                right.append(bool(own) and cells(own[at], columns) == cells(word, columns))
    return sum(right) / len(right)


def cells(word, columns):
    return [getattr(word, column) for column in columns]


def arcs_in(text):
    return [cells(word, ("form", "head", "deprel")) for words in words_of(text) for word in words]


def agreement(now, then):
    return sum(first == second for first, second in zip(now, then, strict=True)) / len(then)


@pytest.mark.parametrize(
    ("name", "convention"),
    [("corrections", each) for each in CONVENTIONS]
    # A treebank only chooses among the parsers' lemmas.
    + [("treebank", each) for each in CONVENTIONS if each != "a lemma"],
)
def test_a_convention_that_only_the_annotation_taught_is_written(name, convention):
    assert share_followed(written_by("plain"), *CONVENTIONS[convention]) < 0.2
    assert share_followed(written_by(name), *CONVENTIONS[convention]) >= 0.9


def test_another_method_keeps_what_corrections_taught_it():
    convention = CONVENTIONS["one parser's relation"]
    assert share_followed(written_by("families"), *convention) < 0.2
    assert share_followed(written_by("exchangeable"), *convention) >= 0.9


@needs_torch
def test_what_was_learnt_through_an_encoder_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPAGG_CACHE", str(tmp_path))
    monkeypatch.chdir(HERE / "0.3.0")  # The model names its encoder by a relative path.
    text = written_by("encoder")
    assert share_followed(written_by("corrections"), *BY_ENCODER) < 0.8
    for convention in (BY_ENCODER, *CONVENTIONS.values()):
        assert share_followed(text, *convention) >= 0.9
    assert depagg.merge(PARSES, model=saved_again(model_file("encoder"))).text == text


@pytest.mark.parametrize("name", ["plain", "families", "exchangeable", "corrections", "treebank"])
def test_a_model_of_0_3_0_keeps_its_ratings_its_label_map_and_most_arcs(name):
    saved = json.loads(text_of(model_file(name)))
    ratings = {each.name: each.accuracy for each in depagg.Model.load(model_file(name)).parsers}
    then = [100 * accuracy for accuracy in saved["accuracy"]]
    assert [ratings[parser] for parser in saved["names"]] == pytest.approx(then, abs=0.01)
    assert "dobj" not in written_by(name)
    released = arcs_in(text_of(f"0.3.0/models/{name}.conllu.gz"))
    assert agreement(arcs_in(written_by(name)), released) >= 0.95
    assert depagg.merge(PARSES, model=saved_again(model_file(name))).text == written_by(name)


def released_text(name):
    sentences = json.loads(text_of(f"0.2.0/models/{name}.trees.json.gz"))["rows"]
    return "\n".join("".join(f"{row}\t_\t_\n" for row in rows) for rows in sentences)


@pytest.mark.parametrize("name", VERSION_2)
def test_a_model_of_0_2_0_keeps_all_but_its_networks(name):
    path = HERE / f"0.2.0/models/{name}.json"
    then, now = json.loads(path.read_bytes()), json.load(saved_again(path))
    for model in then, now:
        del model["version"], model["trained"]["networks"]
    assert {key: now[key] for key in then} == then

    text = depagg.merge(VERSION_2[name], model=path).text
    assert depagg.merge(VERSION_2[name], model=saved_again(path)).text == text
    # The shipped networks change with each training, so the old output is a guide and no pin.
    parses = [io.StringIO(text), *VERSION_2[name]]
    merge, *parsers = depagg.evaluate(io.StringIO(released_text(name)), parses).systems
    assert merge.las >= max(parser.las for parser in parsers)


@pytest.mark.parametrize("name", ["offsets", "labelled"])
def test_a_model_of_0_2_0_keeps_what_checked_words_taught_it(name):
    saved = json.loads(text_of(f"0.2.0/models/{name}.json"))
    untaught = saved | {"offsets": json.loads(text_of("0.2.0/models/plain.json"))["offsets"]}
    now, without = (
        arcs_in(depagg.merge(VERSION_2[name], model=io.StringIO(json.dumps(model))).text)
        for model in (saved, untaught)
    )
    then = arcs_in(released_text(name))
    taught = [at for at, arc in enumerate(now) if arc != without[at]]
    assert len(taught) >= 10
    assert sum(now[at] == then[at] for at in taught) >= 0.8 * len(taught)


@pytest.mark.parametrize("name", ["plain", "corrections"])
def test_a_model_of_0_4_0_keeps_its_ratings_and_its_label_map(name):
    path = model_file(name, "0.4.0")
    saved, text = json.loads(text_of(path)), written_by(name, "0.4.0")
    ratings = {each.name: each.accuracy / 100 for each in depagg.Model.load(path).parsers}
    assert [ratings[parser] for parser in saved["names"]] == pytest.approx(saved["accuracy"])
    assert "dobj" not in text
    assert depagg.merge(PARSES, model=saved_again(path)).text == text


# The plain model of 0.4.0 mostly follows that one parser by itself.
@pytest.mark.parametrize("convention", [x for x in CONVENTIONS if x != "one parser's relation"])
def test_a_model_of_0_4_0_keeps_what_corrections_taught_it(convention):
    assert share_followed(written_by("plain", "0.4.0"), *CONVENTIONS[convention]) < 0.2
    assert share_followed(written_by("corrections", "0.4.0"), *CONVENTIONS[convention]) >= 0.9


def test_a_model_of_0_4_0_cuts_and_parses_plain_text_with_no_parser():
    text = io.StringIO("The well-fed baker didn't sell the bread.")
    [words] = words_of(depagg.parse(text, model=model_file("alone", "0.4.0")).text)
    assert " ".join(word.form for word in words) == "The well - fed baker did n't sell the bread ."
    assert [cells(word, ("upos", "head", "deprel")) for word in words[7:10]] == [
        ["VERB", "0", "root"],
        ["DET", "10", "det"],
        ["NOUN", "8", "obj"],
    ]
    assert [word.lemma for word in words[3:7]] == ["feed", "baker", "do", "not"]


def test_a_model_of_0_4_0_still_asks_the_built_in_parser(tmp_path, monkeypatch):
    stand_in(monkeypatch, tmp_path)
    result = depagg.merge([SYSTEMS[2]], model=model_file("builtin", "0.4.0"), gold=EXAMPLE_GOLD)
    assert result.scores.systems[0].las > result.parsers[0].las + 5


@needs_torch
def test_a_network_that_0_4_0_trained_loads_and_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPAGG_CACHE", str(tmp_path))
    monkeypatch.chdir(HERE / "0.3.0")  # The model names its encoder by a relative path.
    assert '"kind": "parser"' in text_of(path := model_file("encoder", "0.4.0"))
    text = written_by("encoder", "0.4.0")
    assert share_followed(text, *CONVENTIONS["a subtype"]) >= 0.9
    assert depagg.merge(PARSES, model=saved_again(path)).text == text
