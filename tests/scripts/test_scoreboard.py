import csv

import pytest
from click.testing import CliRunner

import depagg
from scripts.scoreboard.main import main
from tests.support import EXAMPLE, GOLD, SYSTEMS
from tests.treebanks import official_scores


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_the_tables_hold_the_official_scores_of_plain_merges(tmp_path):
    outcome = CliRunner().invoke(
        main,
        ["--panels", EXAMPLE.parent, "--out", tmp_path, "--unseen", "--gambles"],
        catch_exceptions=False,
    )
    assert outcome.exit_code == 0
    row = rows(tmp_path / "scoreboard-panels.csv")[0]
    truth = GOLD.read_text(encoding="utf-8")
    for method in "trained", "families":
        official = official_scores(truth, depagg.merge(SYSTEMS, method=method).text)["las"]
        assert float(row[method]) == pytest.approx(official, abs=0.005)
    best = max(official_scores(truth, path.read_text(encoding="utf-8"))["las"] for path in SYSTEMS)
    assert float(row["best parser"]) == pytest.approx(best, abs=0.005)
    assert [r["subset"] for r in rows(tmp_path / "scoreboard.csv")] == ["all", "top3"]
    assert float(rows(tmp_path / "scoreboard-confidence.csv")[0]["AUC"]) > 0.7


def test_panels_that_training_may_have_seen_are_not_scored_without_folds(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPAGG_FOLDS", str(tmp_path))
    outcome = CliRunner().invoke(main, ["--panels", EXAMPLE.parent, "--out", tmp_path])
    assert outcome.exit_code == 1
    assert "make folds" in outcome.output


def test_a_folder_without_panels_is_refused(tmp_path):
    outcome = CliRunner().invoke(main, ["--panels", tmp_path])
    assert outcome.exit_code == 1
    assert "PANELS=DIR" in outcome.stderr
