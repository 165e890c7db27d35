"""The committed example is what its script makes, and is what its README says."""

import subprocess
import sys
from pathlib import Path

import conllu
import pytest
from click.testing import CliRunner
from udtools.udeval import evaluate, load_conllu_file

import depagg
from scripts.make_example import EXAMPLE, main

GOLD = EXAMPLE / "gold.conllu"
SYSTEMS = [EXAMPLE / "systems" / f"{name}.conllu" for name in "abcde"]


def test_the_script_reproduces_the_committed_files(tmp_path):
    result = CliRunner().invoke(main, ["--output", str(tmp_path)], catch_exceptions=False)
    assert result.exit_code == 0
    made, committed = (
        {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}
        for folder in (tmp_path, EXAMPLE)
    )
    assert made == committed


@pytest.mark.parametrize("path", [GOLD, *SYSTEMS], ids=lambda path: path.stem)
@pytest.mark.slow
def test_files_are_valid_conllu(path):
    validator = Path(sys.executable).with_name("udvalidate")
    result = subprocess.run(
        [validator, "--lang", "en", "--level", "2", path], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("path", SYSTEMS, ids=lambda path: path.stem)
def test_the_readme_gives_the_official_score(path):
    # The official scorer also refuses a file whose characters are not the gold's.
    las = evaluate(load_conllu_file(str(GOLD)), load_conllu_file(str(path)))["LAS"].f1
    readme = (EXAMPLE / "README.md").read_text(encoding="utf-8")
    assert f"| `systems/{path.name}` | {100 * las:.2f} |" in readme


def arcs(path):
    sentences = conllu.parse(path.read_text(encoding="utf-8"))
    words = [word for sentence in sentences for word in sentence if isinstance(word["id"], int)]
    return {(place, word["head"], word["deprel"]) for place, word in enumerate(words)}


def test_the_parsers_share_errors_as_real_ones_do_and_relatives_share_most():
    a, c, d = (arcs(SYSTEMS[place]) - arcs(GOLD) for place in (0, 2, 3))

    def overlap(first, second):
        return len(first & second) / (len(first) * len(second)) ** 0.5

    assert overlap(c, d) > 0.6
    assert 0.35 < overlap(a, c) < 0.5
    assert 0.35 < overlap(a, d) < 0.5


def test_the_demo_beats_its_best_parser_and_expects_about_what_it_scores():
    result = depagg.merge(SYSTEMS, gold=GOLD)
    merge, *others = (system.las for system in result.scores.systems)
    assert merge > max(others)
    assert 100 * result.confidence == pytest.approx(merge, abs=7)
