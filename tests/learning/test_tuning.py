"""Annotation tunes the built-in parser, on the real encoder. `make test-encoder`."""

import json
import os
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

if not os.environ.get("DEPAGG_TEST_ENCODER"):  # which makes a missing library fail
    pytest.importorskip("torch", reason="needs the encoder extra: run `make test-encoder`")

from depagg.learning import encoder, training
from depagg.learning.analysis import Lesson, ScoredArcs
from depagg.learning.parser import Parser
from depagg.learning.treebank import _doubted_by
from scripts.scoreboard.truth import read_whole
from tests.corpus.corpora import use_blocks_of
from tests.simulated import edited
from tests.support import row, run, save, words_of

# In this treebank a word's meaning settles its tag, features, head and relation. Each noun occurs
# once, so only a parser that knows their meanings can learn that.
PEOPLE = """teacher doctor farmer king queen girl boy mother father sister brother student soldier
    priest nurse driver friend uncle aunt lawyer judge poet singer child woman man captain pilot
    baker sailor prince writer"""
THINGS = """table chair door window bottle knife spoon box lamp stone wall roof bridge road book
    letter cup plate shoe hat bag key clock mirror carpet hammer basket wheel ladder bucket pen
    blanket"""
NOUNS = random.Random(0).sample(nouns := PEOPLE.split() + THINGS.split(), len(nouns))
N_TAUGHT = 44


def sentence(noun, is_person):
    """Return `We saw the NOUN .`, in the treebank's odd convention if it is of a person."""
    tag, feats, label = ("PROPN", "Animacy=Hum", "iobj") if is_person else ("NOUN", "_", "obj")
    rows = (
        row(1, "We", 2, "nsubj", upos="PRON", feats="Case=Nom"),
        row(2, "saw", 0, "root", upos="VERB", feats="Tense=Past"),
        row(3, "the", 4, "det", upos="DET", feats="Definite=Def"),
        row(4, noun, 2, label, upos=tag, feats=feats),
        row(5, ".", 4 if is_person else 2, "punct", upos="PUNCT"),
    )
    return "".join(rows) + "\n"


GOLD = [sentence(noun, noun in PEOPLE.split()) for noun in NOUNS]
TAUGHT, PARSE = "".join(GOLD[:N_TAUGHT]), "".join(sentence(noun, False) for noun in NOUNS)


@pytest.fixture(scope="module", autouse=True)
def _one_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEPAGG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def files(folder):
    return save(folder, PARSE, TAUGHT)


def output_of(*arguments):
    done = run(*arguments)
    assert done.exit_code == 0, done.stderr
    return done.stdout


def shares_right(text):
    """Return how often each cell that depends on the meaning is right, in untaught sentences."""

    def cells(words):
        return words[3].upos, words[3].deprel, "Animacy=Hum" in words[3].feats, words[4].head

    own, gold = (np.array(list(map(cells, words_of(x)[N_TAUGHT:]))) for x in (text, "".join(GOLD)))
    return np.mean(own == gold, axis=0).tolist()


@pytest.mark.parametrize("option", ["--corrections", "--labelled", "--treebank"])
def test_it_learns_what_only_the_meaning_shows(files, option):
    parse, taught = files
    assert min(shares_right(output_of("merge", parse, option, taught, "--builtin"))) >= 0.9
    assert max(shares_right(output_of("merge", parse, option, taught))) <= 0.75


@pytest.mark.parametrize("option", ["--corrections", "--treebank"])
def test_it_learns_that_with_no_other_parser_too(files, option):
    Path("text.txt").write_text("".join(f"We saw the {noun} .\n" for noun in NOUNS))
    text = output_of("parse", "text.txt", "--lines", option, files[1], "--builtin")
    assert min(shares_right(text)) >= 0.9


def test_corrections_go_on_from_what_a_treebank_taught(folder):
    # Only the treebank has the tags, and only the corrections have the relations.
    treebank = TAUGHT.replace("iobj", "obj")
    untagged = edited(TAUGHT, lambda word, _: word._replace(upos="_", feats="_"))
    parse, treebank, taught = save(folder, PARSE, treebank, untagged)
    text = output_of("merge", parse, "--treebank", treebank, "--corrections", taught, "--builtin")
    assert min(shares_right(text)) >= 0.9


def test_single_words_teach_it_and_leave_the_rest_alone(folder):
    blank = dict.fromkeys(("head", "deprel", "upos", "feats"), "_")
    nouns = edited(TAUGHT, lambda word, _: word if word.id == "4" else word._replace(**blank))
    parse, taught = save(folder, PARSE, nouns)
    text = output_of("merge", parse, "--corrections", taught, "--builtin")
    assert min(shares_right(text)[:2]) >= 0.9
    for own, parsed in zip(words_of(text), words_of(PARSE), strict=True):
        assert [(x.upos, x.head, x.deprel) for x in own[:3] + own[4:]] == [
            (x.upos, x.head, x.deprel) for x in parsed[:3] + parsed[4:]
        ]


def test_two_odd_sentences_change_no_other_word(folder):
    odd = [sentence(noun, True) for noun in NOUNS[:2]]
    parse, taught = save(folder, PARSE, "".join(odd))
    corrected = output_of("merge", parse, "--corrections", taught, "--builtin")
    assert words_of(corrected)[2:] == words_of(output_of("merge", parse, "--builtin"))[2:]


def test_a_saved_model_holds_one_tuned_parser_and_refuses_damage_to_it(files):
    parse, taught = files
    output_of("fit", parse, "--labelled", taught, "--builtin", "-o", "model.json")
    merged = output_of("merge", parse, "--labelled", taught, "--builtin", "--confidence")
    assert output_of("merge", parse, "--model", "model.json", "--confidence") == merged
    model = json.loads(saved := Path("model.json").read_text())
    assert saved.count('"kind": "parser"') == 1
    file = model["learner"]["parts"]["steps"][0]["parser"]["file"]
    file["data"] = file["data"][:-4000] + file["data"][-4000:].swapcase()
    Path("damaged.json").write_text(json.dumps(model))
    refused = run("merge", parse, "--model", "damaged.json")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "damaged.json: this model is damaged" in refused.stderr


def test_the_number_of_workers_changes_no_byte(files, monkeypatch):
    parse, taught = files
    use_blocks_of(monkeypatch, 100)
    merge = "merge", parse, "--corrections", taught, "--builtin", "--confidence", "--jobs"
    assert output_of(*merge, 2) == output_of(*merge, 1)


def test_a_long_wait_is_foretold_and_only_changed_annotation_is_learnt_again(
    folder, monkeypatch, caplog
):
    monkeypatch.setattr(encoder, "_LONG_SECONDS", 0)
    monkeypatch.setattr(training, "_TIMED_WORDS", 100)
    few = "".join(GOLD[:4])
    parse, first, second = save(folder, PARSE, few, few.replace("nsubj", "obl", 1))
    texts = []
    for taught, is_new in (first, True), (first, False), (second, True):
        caplog.clear()
        texts.append(output_of("merge", parse, "--corrections", taught, "--builtin"))
        said = [line.partition(" takes about ")[0] for line in caplog.messages]
        assert said == ["Training a parser on 20 words"] * is_new
    assert texts[0] == texts[1]


@pytest.mark.parametrize("n_parsers", [0, 1])
def test_check_finds_an_arc_that_goes_against_the_meaning(folder, n_parsers):
    wrong = next(at for at, noun in enumerate(NOUNS) if noun == "doctor")
    spoilt = [*GOLD[:wrong], sentence("doctor", False), *GOLD[wrong + 1 :]]
    # Against every noun, this parser has the other relation. Only the meaning says where it helps.
    flipped = "".join(spoilt).replace("iobj", "*").replace("obj", "iobj").replace("*", "obj")
    files = save(folder, "".join(spoilt), flipped)[: 1 + n_parsers]

    def first_suspects(*options):
        report = output_of("check", *files, "--no-rules", "--json", "-", *options)
        return [each["sentence"] for each in json.loads(report)["suspects"][:5]]

    assert wrong + 1 in first_suspects("--builtin")
    assert wrong + 1 not in first_suspects()


@pytest.mark.parametrize("command", ["merge", "check"])
def test_it_takes_no_other_encoder(files, command):
    refused = run(command, files[0], "--treebank", files[1], "--builtin", "--encoder", "any")
    assert refused.exit_code != 0
    assert "--builtin has its own encoder" in refused.stderr


@pytest.mark.parametrize(
    ("label", "rival", "is_doubted"),
    [("iobj", "obj", True), ("obj", "iobj", False), ("oa", "obj", False)],
    ids=["against UD's habits", "with them", "in another scheme"],
)
def test_the_untuned_parser_only_adds_doubt_and_only_in_ud(folder, label, rival, is_doubted):
    (path,) = save(folder, sentence("table", False).replace("obj", label))
    words, truth = Lesson.of_treebank(read_whole(path))
    words = words.with_relations([label, rival])
    relation = np.array([words.relations.index(label), words.relations.index(rival)])
    arcs = ScoredArcs(np.array([3, 3]), np.array([1, 1]), relation, np.array([0.5, 0.5]))
    untuned = Parser.shipped().opinion(words.table)
    own, other = _doubted_by(untuned, replace(words, arcs=arcs), truth).arcs.chance
    assert other > 0.7 if is_doubted else own == other == 0.5
