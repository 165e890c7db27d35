import csv

import pytest
from click.testing import CliRunner

from scripts.paper.naive_bayes import BALANCED, sample_panel
from scripts.paper.synthetic import main


@pytest.mark.slow
def test_the_experiment_writes_its_tables_and_plots(tmp_path):
    options = ["--runs", "1", "--type-runs", "2", "--max-experts", "3", "--out", str(tmp_path)]
    assert CliRunner().invoke(main, options, catch_exceptions=False).exit_code == 0
    tables = ("synthetic-paper", "synthetic-balanced", "inferred-types")
    expected = {f"{name}.{suffix}" for name in tables for suffix in ("md", "csv", "tex")}
    expected |= {"synthetic.png", "inferred-types.png"}
    assert {path.name for path in tmp_path.iterdir()} == expected

    text = (tmp_path / "synthetic-balanced.csv").read_text("utf-8")
    here, paper = csv.DictReader(text.splitlines())
    truth, votes = sample_panel(BALANCED, 3, seed=0)
    chosen = [max(sorted(row, key=str), key=row.count) for row in votes.tolist()]
    assert float(here["vote"]) == pytest.approx(100 * (chosen == truth).mean())
    assert paper["vote"] == "53.5"
