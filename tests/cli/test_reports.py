"""`eval`, `rank` and `fit` as commands, and what all tables share."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support import GOLD, SYSTEMS, run
from tests.treebanks import blocks_of

pytestmark = pytest.mark.usefixtures("example")
FILES = [f"{name}.conllu" for name in "abcde"]
# By the official scorer: see the example's README.
TRUE_LAS = dict(zip(FILES, [89.66, 85.80, 82.35, 80.12, 78.56], strict=True))


def report(*arguments):
    return json.loads(run(*arguments, "--json", "-").stdout)


def test_eval_prints_a_row_for_each_file_and_names_the_scorer():
    result = run("eval", "--gold", "gold.conllu", *FILES, "--quiet")
    assert dict(re.findall(r"^(\w\.conllu) +(\S+)", result.stdout, re.MULTILINE)) == {
        file: f"{las:.2f}" for file, las in TRUE_LAS.items()
    }
    assert "Scorer ud" in result.stdout
    assert "Oracle" in result.stdout
    assert result.stderr == ""


def test_eval_reports_paths_as_typed():
    (system,) = report("eval", "--gold", "gold.conllu", ".//a.conllu")["systems"]
    assert (system["file"], round(system["las"], 2)) == (".//a.conllu", 89.66)


def test_eval_without_files_looks_for_merged_conll_then_merged_conllu():
    assert "neither merged.conll nor" in run("eval", "--gold", "gold.conllu").stderr
    for name in "merged.conllu", "merged.conll":
        shutil.copy("a.conllu", name)
        assert [s["file"] for s in report("eval", "--gold", "gold.conllu")["systems"]] == [name]


def test_eval_shows_the_calibration_of_any_file_that_states_confidence():
    run("merge", *FILES, "--confidence", "-o", "sure.conllu")
    shown = run("eval", "--gold", "gold.conllu", "a.conllu", "sure.conllu").stdout
    assert re.findall(r"Confidence of (\S+):", shown) == ["sure.conllu"]


@pytest.mark.parametrize(
    "command", ["eval --gold gold.conllu --json", "rank --json", "fit -o", "fit -o model --json"]
)
def test_a_forgotten_path_does_not_cost_the_first_parse(command):
    before = Path(FILES[0]).read_bytes()
    assert f"kept as {FILES[0]}.~1~" in run(*command.split(), *FILES).stderr
    assert Path(f"{FILES[0]}.~1~").read_bytes() == before


@pytest.mark.slow
def test_rank_lists_the_best_first_whatever_the_order_of_the_files():
    parsers = report("rank", *reversed(FILES))["parsers"]
    assert parsers == report("rank", *FILES)["parsers"]
    assert (parsers[0]["file"], parsers[-1]["file"]) == ("a.conllu", "e.conllu")
    assert sum(parser["weight"] for parser in parsers) == pytest.approx(1)
    assert "high or low by several points" in run("rank", *FILES).stdout


@pytest.mark.slow
def test_rank_sets_the_truth_beside_estimates_that_it_does_not_change():
    parsers = report("rank", *reversed(FILES), "--gold", "gold.conllu")["parsers"]
    assert {parser["file"]: round(parser["las"], 2) for parser in parsers} == TRUE_LAS
    assert [parser | {"las": None} for parser in parsers] == report("rank", *FILES)["parsers"]


@pytest.mark.slow
def test_rank_flags_a_copy_and_puts_it_in_its_originals_family():
    shutil.copy("b.conllu", "twin.conllu")
    parsers = {
        parser["name"]: parser for parser in report("rank", *FILES, "twin.conllu")["parsers"]
    }
    assert {name: p["copy_of"] for name, p in parsers.items() if p["copy_of"]} == {"twin": "b"}
    assert parsers["twin"]["family"] == parsers["b"]["family"] != parsers["a"]["family"]
    assert "copy of b" in run("rank", *FILES, "twin.conllu").stdout


def test_rank_by_label_finds_a_parsers_weak_spot():
    Path("a.conllu").write_text(Path("a.conllu").read_text().replace("\tnsubj\t", "\tcsubj\t"))
    by = {p["name"]: p["by"]["label"] for p in report("rank", *FILES, "--by", "label")["parsers"]}
    assert by["a"]["nsubj"] < 30 < min(by["a"]["det"], by["b"]["nsubj"])


@pytest.mark.slow
@pytest.mark.parametrize(("by", "row"), [("label", "nsubj"), ("root", "non-root"), ("length", "1")])
def test_rank_by_class_shows_the_true_score_in_brackets(by, row):
    options = "--by", by, "--gold", "gold.conllu"
    systems = report("eval", *FILES, *options)["systems"]
    shown = run("rank", *FILES, *options).stdout.splitlines()
    line = next(line for line in shown if line.startswith(f"{row} "))
    assert sorted(re.findall(r"\((\S+)\)", line)) == sorted(
        f"{system['by'][by][row]['recall']:.1f}" for system in systems
    )


@pytest.mark.slow
def test_fit_writes_the_model_to_stdout_and_merge_reads_it_from_stdin():
    fitted = run("fit", *FILES)
    assert "fitted on 986 words" in fitted.stderr
    applied = run("merge", *FILES, "--model", "-", stdin=fitted.stdout)
    assert (applied.exit_code, applied.stdout) == (0, run("merge", *FILES).stdout)


@pytest.mark.parametrize(
    "command",
    [
        "merge -o out --method exchangeable --types label",
        "rank --by label",
        "eval --gold gold.conllu --by label",
        "eval --gold gold.conllu --json",
    ],
)
def test_markup_and_control_characters_are_shown_as_text(command):
    name = "[bold]:smile:\x1b[2J\u202e.conllu"
    for file in [*FILES, "gold.conllu"]:
        Path(file).write_text(Path(file).read_text().replace("\tdet\t", "\t[/x]\x1b[2J\x07\t"))
    Path("a.conllu").rename(name)
    shown = run(*command.split(), name, *FILES[1:]).output
    assert "[bold]:smile:\\x1b[2J\\u202e.conllu" in shown
    assert not set(shown) & {"\x1b", "\x07", "\u202e"}


@pytest.mark.parametrize("command", ["merge", "eval", "rank", "fit", "aggregate"])
def test_help_groups_the_options_and_gives_an_example(command):
    shown = run(command, "--help").stdout
    assert "\nInput:\n" in shown
    assert f"  depagg {command} " in shown.partition("Example")[2]


def test_help_begins_with_merge_and_ends_with_the_papers_options():
    assert run("--help").stdout.partition("Commands:")[2].split()[0] == "merge"
    everyday, _, papers = run("merge", "--help").stdout.partition("\nThe paper's models")
    flags = ["--method", "--types", "--length-threshold", "--type-map", "--decode"]
    assert re.findall(r"^  (-\S+)", papers, re.MULTILINE) == flags
    assert "--corrections" in everyday


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        (["rank", *SYSTEMS], "of the text, and is rated on that part"),
        (["eval", "--gold", GOLD], "those it lacks count as wrong"),
    ],
    ids=["rank", "eval"],
)
def test_a_file_with_part_of_the_text_gets_a_warning(command, warning, folder):
    (folder / "half.conllu").write_text("".join(blocks_of(GOLD.read_text())[:35]))
    assert warning in run(*command, "half.conllu").stderr
    assert warning not in run(*command, GOLD).stderr
