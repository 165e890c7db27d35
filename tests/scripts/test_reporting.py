import csv

from scripts.reporting import Estimate, ResultTable, publish


def test_a_table_keeps_its_text_and_figures_in_every_format(tmp_path, capsys):
    rows = [["[red]a_b|c", Estimate.of([1, 3])], ["=1+1", -0.5], ["none", None]]
    publish(ResultTable("scores", "Scores (%)", ["name", "LAS"], rows), tmp_path)
    assert "[red]a_b|c" in capsys.readouterr().out
    assert r"| \[red\]a_b\|c | 2.00 ± 1.00 |" in (tmp_path / "scores.md").read_text("utf-8")
    assert r"{[}red{]}a\_b$|$c & 2.00 $\pm$ 1.00 \\" in (tmp_path / "scores.tex").read_text("utf-8")
    assert list(csv.reader((tmp_path / "scores.csv").read_text().splitlines())) == [
        ["name", "LAS", "LAS (standard error)"],
        ["[red]a_b|c", "2.00", "1.00"],
        ["'=1+1", "-0.50", ""],
        ["none", "", ""],
    ]
