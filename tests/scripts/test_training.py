import json
import shutil
from random import Random
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner

import depagg
from depagg.merging import networks, text_features
from depagg.merging.trained import TrainedScorer
from scripts.training import folds, learning, main, stamp
from scripts.training.optimiser import Design, Examples, loss_and_gradients, train
from scripts.training.reading import case_of, first_block, read_files
from scripts.training.subsets import training_subsets
from tests.simulated import edited
from tests.support import EXAMPLE, GOLD, SYSTEMS


@pytest.mark.parametrize("nobody", [False, True])
def test_the_gradient_is_the_slope_of_the_loss(nobody):
    random = np.random.default_rng(0)
    layers = [random.normal(size=shape) for shape in ((4, 3), 3, 4)]
    batch = random.normal(size=(5, 4)), np.array([0, 1, 1, 0, 0], bool), np.array([2, 3]), nobody
    loss, gradients = loss_and_gradients(layers, *batch)
    for layer, gradient in zip(layers, gradients, strict=True):
        for at in np.ndindex(layer.shape):
            layer[at] += 1e-6
            measured = (loss_and_gradients(layers, *batch)[0] - loss) / 1e-6
            layer[at] -= 1e-6
            assert gradient[at] == pytest.approx(measured, abs=1e-4)


def test_a_network_learns_the_true_chances():
    random, size = np.random.default_rng(0), 30_000
    features = {"x": random.normal(3, 2, size), "tag": random.integers(2, size=size)}
    chance = 1 / (1 + np.exp(2 - np.abs(features["x"] - 3) - features["tag"]))
    examples = Examples.of(features, np.arange(size), random.random(size) < chance)
    network = train(
        [examples], Design(8, True, epochs=8, rate=0.02, decay=0, direct_decay=0), random
    )
    assert np.abs(1 / (1 + np.exp(-network(features))) - chance).mean() < 0.02


def test_a_held_feature_keeps_its_coefficient_whatever_the_examples_say():
    random, size = np.random.default_rng(0), 5000
    x = random.normal(size=size)
    examples = Examples.of({"x": x}, np.arange(size), x < 0)
    network = train([examples], Design(4, True, prior={"x": 2.0}, held=("x",)), random)
    assert np.diff(network({"x": np.array([0.0, 1.0])})) == pytest.approx(2, abs=0.1)


def test_a_prior_that_is_not_centred_gives_even_odds_at_zero():
    random, size = np.random.default_rng(0), 5000
    x = random.normal(-1, 1, size)
    examples = Examples.of({"x": x}, np.arange(size), x > 0)
    design = Design(4, True, decay=20, direct_decay=20, prior={"x": 3.0}, prior_is_centred=False)
    network = train([examples], design, random)
    assert network({"x": np.array([0.0])}) == pytest.approx(0, abs=0.2)


def test_twins_are_trained_against_a_better_stranger_and_a_worse_one():
    alike = np.full((7, 7), 0.7)
    alike[2, 3] = alike[3, 2] = 0.9
    np.fill_diagonal(alike, 1)
    las, breaks = np.arange(80.0, 73, -1), [frozenset([0])] * 8
    chosen = training_subsets(las, alike, breaks, Random(0))
    better, worse = chosen[-2:]
    assert better[1:] == worse[1:] == [2, 3]
    assert better[0] < 2 < 3 < worse[0]


def test_no_language_and_no_small_source_is_in_two_folds():
    task = [
        f"task/{code}_x" for code in ["ar", "ca", "de", "en", "eu", "fi", "la", "ru", "sl", "sv"]
    ]
    others = ["ittb/test", "kupari/la_a", "kupari/la_b", "icl/ca", "icl/eu", "russian/gsd"]
    fold = folds.assign_folds(task + others)
    for together in (
        ["task/la_x", "ittb/test", "kupari/la_a", "kupari/la_b"],
        ["task/ca_x", "icl/ca", "icl/eu", "task/eu_x"],
        ["task/ru_x", "russian/gsd"],
    ):
        assert len({fold[panel] for panel in together}) == 1
    assert len(set(fold.values())) == folds.N_FOLDS


def test_out_of_fold_a_fit_uses_the_weights_of_the_panels_fold(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPAGG_FOLDS", str(tmp_path))
    doubtful = json.loads(networks.SHIPPED.read_text())
    doubtful["networks"]["agreed"]["layers"][-1][-1][0] -= 5000
    (tmp_path / "3.json").write_text(json.dumps(doubtful))
    (tmp_path / "folds.json").write_text(json.dumps({"task/la_x": 3, "task/en_x": 0}))
    with folds.out_of_fold("ittb/test"):
        assert depagg.merge(SYSTEMS).confidence < 0.5
    assert depagg.merge(SYSTEMS).confidence > 0.7


@pytest.mark.slow
def test_training_from_a_seed_gives_the_same_weights_and_they_merge_well(tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_RATED_WORDS", 500)
    panel = shutil.copytree(EXAMPLE, tmp_path / "panel")
    careless = edited(
        SYSTEMS[0].read_text(encoding="utf-8"),
        lambda row, _: row._replace(lemma=row.form, feats="Case=Nom") if row.id == "2" else row,
    )
    (panel / "systems" / SYSTEMS[0].name).write_text(careless, encoding="utf-8")
    for name in "first.json", "second.json":
        monkeypatch.setattr(main, "SHIPPED", tmp_path / name)
        outcome = CliRunner().invoke(main.main, ["--panels", panel], catch_exceptions=False)
        assert outcome.exit_code == 0
    assert (tmp_path / "first.json").read_text() == (tmp_path / "second.json").read_text()
    monkeypatch.setattr(networks, "SHIPPED", tmp_path / "first.json")
    merge, _, *parsers = (each.las for each in depagg.merge(SYSTEMS, gold=GOLD).scores.systems)
    assert merge > max(parsers)


def test_the_shipped_weights_were_trained_on_the_features_as_they_are_now():
    assert networks.shipped_weights().stamp["features"] == stamp.features_hash(), "run make train"


def test_the_stamp_changes_with_a_feature(monkeypatch):
    before = stamp.features_hash()
    monkeypatch.setitem(text_features.VIEWS, "chain", "relation head_relation")
    assert stamp.features_hash() != before


def test_a_training_case_is_scored_as_the_merge_scores_its_files():
    paths, shipped = sorted(stamp.GOLDEN.iterdir()), networks.shipped_weights()
    gold, sources = read_files(paths[0], paths)
    case = case_of("", first_block(sources), gold, shipped, 0)
    assert case.disputes.keys() == {"tokens", "breaks", "lemmas", "feats"}
    candidates, score, merged = case.fresh_candidates(), TrainedScorer.score, []
    votes = candidates.arcs.votes
    trained_on = case.scorer(votes, shipped).score(candidates)

    def spy(scorer, candidates):
        merged.append(score(scorer, candidates))
        return merged[-1]

    with mock.patch.object(TrainedScorer, "score", spy):
        depagg.merge(paths)
    assert trained_on.against_nobody.tolist() == merged[-1].against_nobody.tolist()
