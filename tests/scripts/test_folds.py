"""Weights that are measured on a panel never saw it."""

import json

import pytest
from click.testing import CliRunner

import depagg
from scripts.training import folds, main
from tests.released.cases import stored_text
from tests.simulated import TRUTH, noisy
from tests.support import SYSTEMS
from tests.ud.constructions import ud

pytestmark = pytest.mark.slow


def write_panel(path, gold_errors):
    (path / "systems").mkdir(parents=True)
    # The constructions bring the text to the length that training asks for.
    (path / "gold.conllu").write_text(noisy(TRUTH + ud(), 0, gold_errors), encoding="utf-8")
    for name in "pqr":
        text = stored_text(f"panels/disputed/{name}.conllu") + ud()
        (path / "systems" / f"{name}.conllu").write_text(text, encoding="utf-8")


def train_folds(path, errors_of_the_second):
    write_panel(path / "aa_first", 0)
    write_panel(path / "bb_second", errors_of_the_second)
    arguments = ["--panels", path, "--folds", "--jobs", "1"]
    outcome = CliRunner().invoke(main.main, arguments, env={"DEPAGG_FOLDS": str(path)})
    assert outcome.exit_code == 0, outcome.exception
    return path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """By the first panel's gold the parsers are mostly right, and by the second's mostly wrong."""
    return train_folds(tmp_path_factory.mktemp("folds"), 0.8)


def test_a_folds_networks_learn_from_the_other_panel_alone(trained, monkeypatch):
    monkeypatch.setenv("DEPAGG_FOLDS", str(trained))

    def confidence(panel):
        with folds.out_of_fold(panel):
            return depagg.merge(SYSTEMS).confidence

    assert confidence("bb_second") > confidence("aa_first") + 0.05


def test_a_folds_rater_is_the_same_whatever_its_own_panels_gold(trained, tmp_path):
    def rater(path, panel):
        fold = json.loads((path / "folds.json").read_text())[panel]
        return json.loads((path / f"{fold}.json").read_text())["raters"]["arcs"]

    other = train_folds(tmp_path, 0.3)
    assert rater(trained, "bb_second") == rater(other, "bb_second")
    assert rater(trained, "aa_first") != rater(other, "aa_first")
