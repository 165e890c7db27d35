"""The parser's network, on made-up vectors that stand for each form. `make test-encoder`."""

import itertools
import os
import zlib

import networkx
import numpy as np
import pytest
from click.testing import CliRunner

if not os.environ.get("DEPAGG_TEST_ENCODER"):  # which makes a missing library fail
    pytest.importorskip("torch", reason="needs the encoder extra: run `make test-encoder`")

import torch

from depagg.conll.column import FORM, Column
from depagg.conll.trees import ROOT
from depagg.learning import training
from depagg.learning.analysis import table_of
from depagg.learning.encoder import Encoder
from depagg.learning.network import LONGEST, tree_chances
from depagg.learning.opinion import Opinion
from depagg.learning.parser import Parser
from scripts.builtin import data, main
from scripts.builtin.measure import figures, trained
from scripts.scoreboard.truth import read_whole

NOUNS = [("cat", "NOUN", "Number=Sing"), ("dogs", "NOUN", "Number=Plur"), ("Ann", "PROPN", "_")]


def treebank(seed, n_sentences=40, article=("DET", "_", "det"), is_open=lambda relation: False):
    """Return sentences such as `the cat sees dogs`. Words whose label `is_open` are left blank."""
    random, lines = np.random.default_rng(seed), []
    for _ in range(n_sentences):
        before, after = random.integers(0, 2, 2).tolist()
        verb, (subject, thing) = before + 2, (NOUNS[at] for at in random.integers(0, 3, 2))
        words = [("the", *article[:2], 2, article[2])] * before + [(*subject, verb, "nsubj")]
        words += [("sees", "VERB", "Mood=Ind|Tense=Pres", 0, "root")]
        words += [("the", *article[:2], verb + 2, article[2])] * after + [(*thing, verb, "obj")]
        for number, (form, *said) in enumerate(words, 1):
            tag, feats, head, label = "____" if is_open(said[-1]) else said
            lines.append(f"{number}\t{form}\t_\t{tag}\t_\t{feats}\t{head}\t{label}\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"


def made_up_vectors(_encoder, sentences, _progress=None):
    seeds = [zlib.crc32(form.encode()) for sentence in sentences for form in sentence]
    return np.array([np.random.default_rng(seed).normal(size=64) for seed in seeds], np.float16)


@pytest.fixture(scope="module", autouse=True)
def _no_real_encoder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Encoder, "vectors", made_up_vectors)
        patch.setattr(Encoder, "folder", lambda encoder: None)
        patch.setenv("DEPAGG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def lesson_of(tmp_path_factory):
    def lesson_of(text):
        (path := tmp_path_factory.mktemp("lesson") / "text.conllu").write_text(text)
        return data.encoded(read_whole(path))

    return lesson_of


@pytest.fixture(scope="module")
def parser(lesson_of):
    return trained(data.ENCODER, lesson_of(treebank(0)))


def test_an_arcs_chance_is_that_of_all_the_trees_that_have_it():
    scores = torch.from_numpy(np.random.default_rng(0).normal(0, 2, (1, 6, 6)))
    expected = np.zeros((4, 4))
    for heads in itertools.product(range(4), repeat=4):
        graph = networkx.DiGraph((head, word) for word, head in enumerate(heads) if head != word)
        if len(graph) == 4 and networkx.is_arborescence(graph):
            expected[range(4), heads] += np.exp(scores[0, range(4), heads].sum().item())
    found = tree_chances(scores, torch.arange(6)[None] < 4)[0, :4, :4].numpy()
    assert found == pytest.approx(expected / expected[0].sum(), abs=1e-6)


def test_it_learns_tags_features_and_trees_from_nothing(parser, lesson_of):
    found = figures(parser, lesson_of(treebank(1)))
    assert min(found.las, found.upos, found.feats, found.confidence) > 95


def test_a_tuned_copy_learns_new_labels_from_partial_annotation(parser, lesson_of):
    new = "ART", "Kind=New", "art"
    only_articles = treebank(2, article=new, is_open=lambda label: label != "art")
    tuned, test = trained(parser, lesson_of(only_articles)), treebank(1, article=new)
    found = figures(tuned, lesson_of(test))
    assert min(found.las, found.upos, found.feats) > 95
    assert figures(parser, lesson_of(test)).las < 85


def test_training_is_repeatable_and_leaves_the_callers_random_numbers(parser, lesson_of):
    lesson, files = lesson_of(treebank(2, 3)), set()
    for seed in 1, 2:
        state = torch.manual_seed(seed).get_state()
        files.add(trained(parser, lesson).file)
        assert torch.equal(torch.get_rng_state(), state)
    assert len(files) == 1


def test_a_held_out_word_is_parsed_by_a_copy_that_was_not_taught_it(parser, lesson_of):
    # The articles, which have a new tag, are one fold. The rest of their sentences are in others.
    lesson = lesson_of(treebank(2, article=("ART", "_", "art")))
    is_odd = lesson.truth.relations.is_in("art")
    fold = np.where(is_odd, 0, 1 + lesson.analysis.table.word_sentence % 3)
    tuned, rows = training.cross_trained(parser, lesson, fold, None)
    held_out = Opinion.of_rows(tuned.classes, rows)
    assert set(held_out.likeliest_tags[is_odd].strings()) == {"DET"}
    assert np.array_equal(held_out.best.head, lesson.truth.head)
    assert set(tuned.opinion(lesson.analysis.table).likeliest_tags[is_odd].strings()) == {"ART"}


def opinion_of(parser, *sentences):
    forms = Column.of(form for sentence in sentences for form in sentence)
    return parser.opinion(table_of(np.cumsum([0, *map(len, sentences)]), {FORM: forms}))


def test_a_parse_is_the_same_in_any_company(parser, tmp_path, monkeypatch):
    sentence, others = ["the", "cat", "sees", "a", "bird"], [["dogs"] * n for n in range(1, 12)]
    alone = opinion_of(parser, sentence)
    monkeypatch.setenv("DEPAGG_CACHE", str(tmp_path))
    among = opinion_of(parser, *others, sentence)
    for name in "head_chance", "relation", "relation_chance", "tags", "features":
        assert np.array_equal(getattr(alone, name), getattr(among, name)[-len(sentence) :])


def test_every_word_of_a_sentence_of_any_length_gets_probabilities(parser):
    found = opinion_of(parser, ["cat"], ["the", "cat", "sees"] * LONGEST + ["dogs"])
    assert found.tags.sum(axis=1) == pytest.approx(np.ones(3 * LONGEST + 2), abs=1e-2)
    assert (found.best.chance > 0).all()
    assert found.head_chance.sum(axis=1).max() < 1.01
    assert found.best.head[0] == ROOT
    assert set(found.head[1:].ravel().tolist()) <= {ROOT, *range(1, 3 * LONGEST + 2)}


@pytest.fixture
def make_builtin(tmp_path):
    (tmp_path / "xx_one.conllu").write_text(treebank(0))
    (tmp_path / "yy_two.conllu").write_text(treebank(1))

    def make_builtin(name, *more):
        folders = "--ud", tmp_path, "--work", tmp_path / f"{name}-work", "--output", tmp_path / name
        return CliRunner().invoke(main.main, [*map(str, (*folders, *more)), "--epochs", "3"])

    return make_builtin


def test_a_resumed_training_gives_the_same_weights(make_builtin, tmp_path, monkeypatch):
    run_epoch = training.Training.run_epoch
    with monkeypatch.context() as patch:
        patch.setattr(training.Training, "run_epoch", lambda x, n: run_epoch(x, n) / (2 - n))
        assert make_builtin("stopped").exit_code != 0
    assert "epoch 2" not in make_builtin("stopped").stderr
    assert "epoch 2" in make_builtin("whole").stderr
    assert (tmp_path / "stopped").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_language_can_be_left_out(make_builtin, tmp_path):
    make_builtin("fold", "--leave-out", "yy")
    assert Parser((tmp_path / "fold").read_bytes()).languages == ["xx"]
    assert "no treebank of zz" in make_builtin("other", "--leave-out", "zz").stderr
