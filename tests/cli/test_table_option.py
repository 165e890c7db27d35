"""`--table`, for `eval` and `rank`."""

import csv
import json
from pathlib import Path

import pytest

from tests.support import run

pytestmark = pytest.mark.usefixtures("example")
NAME = "@x_1 & 50% |*b*|.conllu"
EVAL = "eval", "--gold", "gold.conllu"


@pytest.mark.parametrize("command", [EVAL, ("rank",)], ids=["eval", "rank"])
@pytest.mark.parametrize(
    ("markup", "cell", "n_lines"),
    [
        ("markdown", r"| @x_1 \& 50% \|\*b\*\|.conllu |", 5),
        ("latex", r"@x\_1 \& 50\% $|${*}b{*}$|$.conllu &", 9),
        ("csv", f"\n'{NAME},", 4),
    ],
)
def test_stdout_holds_the_table_alone_and_names_stay_text(command, markup, cell, n_lines):
    Path("a.conllu").rename(NAME)
    result = run(*command, NAME, "b.conllu", "c.conllu", "--table", markup)
    assert cell in result.stdout
    assert len(result.stdout.splitlines()) == n_lines
    assert result.stderr


def test_the_csv_has_the_figures_of_the_json():
    shown = run(*EVAL, "a.conllu", "e.conllu", "--table", "csv", "--json", "report.json").stdout
    systems = json.loads(Path("report.json").read_text())["systems"]
    for row, system in zip(csv.DictReader(shown.splitlines()), systems, strict=True):
        for title in "LAS", "MLAS", "BLEX", "XPOS", "AllTags", "Words":
            assert row[title] == f"{system[title.lower()]:.2f}"


def test_further_tables_follow_after_a_blank_line():
    shown = run(*EVAL, "a.conllu", "--by", "root", "--confusions", "--table", "csv").stdout
    titles = [table.split(",")[1] for table in shown.split("\n\n")]
    assert titles == ["LAS", "root", "errors", "gold"]


def test_the_table_and_the_json_cannot_share_stdout():
    result = run(*EVAL, "a.conllu", "--table", "csv", "--json", "-")
    assert (result.exit_code, result.stdout) == (1, "")


def test_a_family_is_shown_only_where_parsers_share_one():
    def families(*files):
        shown = run("rank", *files, "--method", "families", "--table", "csv").stdout
        return {row["parser"]: row.get("family") for row in csv.DictReader(shown.splitlines())}

    files = [f"{name}.conllu" for name in "abcde"]
    assert families(*files) == dict(zip(files, ["", "", "A", "A", ""], strict=True))
    assert set(families("a.conllu", "b.conllu", "e.conllu").values()) == {None}
