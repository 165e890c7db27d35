"""`make learning` scores only untaught words."""

import csv
import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from depagg.merging import networks
from scripts.learning import main, tables
from tests.learning.dialect import GOLD, PARSES, merged
from tests.support import save, words_of


@pytest.fixture
def measured(tmp_path, monkeypatch):
    """Return a function that gives a table's rows for a panel of the made-up language."""
    (tmp_path / "xx" / "systems").mkdir(parents=True)
    (tmp_path / "xx" / "gold.conllu").write_text("".join(GOLD))
    save(tmp_path / "xx" / "systems", *PARSES)
    shutil.copy(networks.SHIPPED, tmp_path / "0.json")
    (tmp_path / "folds.json").write_text(json.dumps({"xx": 0}))
    monkeypatch.setenv("DEPAGG_FOLDS", str(tmp_path))

    def rows(table, *more):
        arguments = ["--panels", tmp_path, "--table", table, "--jobs", "1", "--out", tmp_path]
        arguments += ["--only", "xx", *more]
        assert CliRunner().invoke(main.main, arguments, catch_exceptions=False).exit_code == 0
        lines = (tmp_path / f"learning-{table}-panels.csv").read_text().splitlines()
        return list(csv.DictReader(lines))

    return rows


def right_words(text, sentences):
    own, gold = (words_of(each)[sentences] for each in (text, "".join(GOLD)))
    return [
        (word.head, word.deprel.partition(":")[0]) == (true.head, true.deprel.partition(":")[0])
        for pair in zip(own, gold, strict=True)
        for word, true in zip(*pair, strict=True)
    ]


def n_sentences_for(n_words):
    return int(np.searchsorted(np.cumsum(list(map(len, words_of("".join(GOLD))))), n_words)) + 1


def test_the_curve_is_the_las_of_the_second_half_alone(measured, monkeypatch):
    monkeypatch.setattr(tables, "SIZES", (10, "half"))
    few, half = measured("curve")
    second_half = slice(n_sentences_for(int(half["annotated"])), None)
    for row in few, half:
        text = merged(corrections="".join(GOLD[: n_sentences_for(int(row["annotated"]))])).text
        assert float(row["learner"]) == pytest.approx(
            100 * np.mean(right_words(text, second_half)), abs=1e-3
        )
    assert float(half["gain"]) > float(few["gain"]) + 5


def test_each_batch_is_counted_before_it_is_taught(measured, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_WORDS", 500)
    (row,), first = measured("batches"), n_sentences_for(500)
    right = right_words(merged().text, slice(first))
    right += right_words(merged(corrections="".join(GOLD[:first])).text, slice(first, None))
    assert float(row["depagg"]) == right.count(False) < float(row["best parser"])


def test_a_resumed_run_measures_nothing_twice(measured, monkeypatch):
    monkeypatch.setattr(tables, "SIZES", (10,))
    first = measured("curve")
    monkeypatch.setattr(tables, "SIZES", (20,))
    assert measured("curve", "--resume") == first != measured("curve")
