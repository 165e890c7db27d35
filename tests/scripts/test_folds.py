"""Training learns from the gold, and weights that are measured on a panel never saw it."""

import json
import random
from collections import namedtuple
from unittest import mock

import pytest
from click.testing import CliRunner

import depagg
from scripts.training import folds, main
from scripts.training.optimiser import Examples
from tests.released.stored import text_of
from tests.simulated import TRUTH, edited
from tests.support import SYSTEMS
from tests.ud.constructions import ud

pytestmark = pytest.mark.slow

# The constructions bring the text to the length that training asks for.
GOLD = TRUTH + ud()
COLUMNS = "head", "deprel"

Run = namedtuple("Run", "folder examples")


def with_most_wrong(column):
    draw = random.Random(0)

    def spoil(row, size):
        if row.head == "0" or draw.random() < 0.2:
            return row
        heads = [str(head) for head in range(1, size + 1) if head != int(row.id)]
        return row._replace(**{column: draw.choice(heads) if column == "head" else "dep"})

    return edited(GOLD, spoil)


def write_panel(path, gold):
    (path / "systems").mkdir(parents=True)
    (path / "gold.conllu").write_text(gold, encoding="utf-8")
    for name in "pqr":
        text = text_of(f"0.2.0/panels/disputed/{name}.conllu.gz") + ud()
        (path / "systems" / f"{name}.conllu").write_text(text, encoding="utf-8")


def train_folds(path, column):
    """Train on two panels. By the second's gold, the parsers are mostly wrong in one column."""
    write_panel(path / "aa_first", GOLD)
    write_panel(path / "bb_second", with_most_wrong(column))
    arguments = ["--panels", path, "--folds", "--jobs", "1"]
    with mock.patch.object(Examples, "of", wraps=Examples.of) as spy:
        outcome = CliRunner().invoke(main.main, arguments, env={"DEPAGG_FOLDS": str(path)})
    assert outcome.exit_code == 0, outcome.exception
    return Run(path, [call.args for call in spy.call_args_list])


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {column: train_folds(tmp_path_factory.mktemp(column), column) for column in COLUMNS}


@pytest.mark.parametrize("column", COLUMNS)
def test_an_arc_is_taught_as_right_only_with_the_golds_head_and_relation(runs, column):
    on_agreed_arcs = [
        right.mean()
        for features, word, right in runs[column].examples
        if "to_root" in features and len(set(word)) == len(word) > 100
    ]
    assert min(on_agreed_arcs) < 0.4
    assert max(on_agreed_arcs) > 0.7


def test_a_folds_networks_learn_from_the_other_panel_alone(runs, monkeypatch):
    monkeypatch.setenv("DEPAGG_FOLDS", str(runs["head"].folder))

    def confidence(panel):
        with folds.out_of_fold(panel):
            return depagg.merge(SYSTEMS).confidence

    # Had both folds seen both panels, they would be the same.
    assert confidence("bb_second") > confidence("aa_first") + 0.02


def test_a_folds_rater_is_the_same_whatever_its_own_panels_gold(runs):
    def rater(column, panel):
        fold = json.loads((runs[column].folder / "folds.json").read_text())[panel]
        return json.loads((runs[column].folder / f"{fold}.json").read_text())["raters"]["arcs"]

    assert rater("head", "bb_second") == rater("deprel", "bb_second")
    assert rater("head", "aa_first") != rater("deprel", "aa_first")
