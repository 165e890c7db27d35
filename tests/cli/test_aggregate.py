import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from depagg.cli import main
from depagg.cli.commands import aggregate

VOTES = """task,worker,label
1,ann,cat
1,bob,cat
1,cy,dog
2,ann,owl
2,bob,owl
3,ann,eel
3,bob,eel
3,cy,cat
"""
METHODS = next(option.type.choices for option in aggregate.params if option.name == "method")


@pytest.fixture(autouse=True)
def _in_a_folder_with_votes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("votes.csv").write_text(VOTES)


def run(arguments, stdin=None):
    return CliRunner().invoke(
        main, ["aggregate", *arguments.split()], stdin, catch_exceptions=False
    )


def labels_in(text):
    return [line.split(",")[1] for line in text.splitlines()[1:]]


def test_labels_go_to_stdout_and_the_ratings_to_stderr():
    result = run("- --method vote", VOTES)
    assert result.stdout == "task,label,confidence\n1,cat,0.666667\n2,owl,1\n3,eel,0.666667\n"
    assert ["cy", "2", "0.00"] in [line.split() for line in result.stderr.splitlines()]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_runs_with_a_type_map(method):
    Path("types.txt").write_text("cat pet\ndog pet\nowl wild\neel wild\n")
    result = run(f"votes.csv -o out.csv --type-map types.txt --method {method} --quiet")
    assert (result.exit_code, result.output) == (0, "")
    assert labels_in(Path("out.csv").read_text()) == ["cat", "owl", "eel"]


def test_json_replaces_the_summary():
    result = run("votes.csv -o out.csv --types auto --json -")
    report = json.loads(result.stdout)
    assert (report["tasks"], report["votes"], report["workers"][-1]["worker"]) == (3, 8, "cy")
    assert set(report["types"]) == {"cat", "dog", "eel", "owl"}
    assert not result.stderr


def test_options_name_columns_skips_and_the_format():
    votes = "q;model;answer\n1;a;?\n1;b;?\n1;c;café\n".encode("latin-1")
    columns = "--task-column q --worker-column model --label-column answer"
    result = run(f"- {columns} --missing ? --encoding latin-1 --format jsonl", votes)
    assert json.loads(result.stdout)["label"] == "café"


def test_workers_names_are_shown_as_text():
    result = run("-", VOTES.replace("ann", "[red]ann").replace("bob", "\x1b[2Jbob"))
    assert "[red]ann" in result.stderr
    assert "\\x1b[2Jbob" in result.stderr


def test_a_large_crowd_is_summarised_briefly():
    result = run("-", "task,worker,label\n" + "".join(f"1,w{n},x\n" for n in range(100)))
    assert "70 more" in result.stderr
    assert result.stderr.count("\n") < 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv -o out.csv", "absent.csv: no such file"),
        ("votes.csv -o out.csv --label-column tag", "votes.csv:1: there is no column 'tag'"),
        ("votes.csv -o votes.csv", "also an input"),
        ("votes.csv --json -", "both go to stdout"),
        ("- --type-map -", "both come from stdin"),
        ("votes.csv -o out.csv --json absent/report.json", "cannot write"),
    ],
)
def test_an_error_leaves_every_file_as_it_was(arguments, message):
    Path("out.csv").write_text("earlier")
    result = run(arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    files = {path.name: path.read_text() for path in Path().iterdir()}
    assert files == {"votes.csv": VOTES, "out.csv": "earlier"}
