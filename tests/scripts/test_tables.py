import csv
import lzma
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from depagg.merging import networks
from scripts.paper.languages import public_panels
from scripts.paper.parsing import main
from scripts.paper.parsing_runs import bucket_sample

LABELS = ("Sb", "Obj", "Atr", "Atr_Co", "AuxP", "Adv")
SENTENCES, LENGTH = 12, 9
# Three roots with their own labels, as in the Prague treebanks; the last is a full stop.
GOLD = [(2, "Sb"), (0, "Pred"), (2, "Obj"), (3, "Atr"), (0, "ExD"), (5, "AuxP"), (6, "Adv")]
GOLD = [*GOLD, (7, "Atr_Co"), (0, "AuxK")] * SENTENCES


def conllx(arcs):
    lines = []
    for at, (head, label) in enumerate(arcs):
        last = at % LENGTH == LENGTH - 1
        form, tag = (".", "Z") if last else (f"w{at}", "NV"[at % 2])
        lines.append(f"{at % LENGTH + 1}\t{form}\t_\t{tag}\t{tag}\t_\t{head}\t{label}\t_\t_\n")
        lines.append("\n" * last)
    return "".join(lines)


def write_panel(folder, gold_name="gold.conll"):
    """Each of four parsers errs on its own words, so a vote of any three is always right."""
    (folder / "systems").mkdir(parents=True)
    (folder / gold_name).write_text(conllx(GOLD))
    rng = random.Random(0)
    places = iter(rng.sample(range(len(GOLD)), len(GOLD)))
    for errors in (9, 14, 19, 24):
        arcs = list(GOLD)
        for _, at in zip(range(errors), places, strict=False):
            label = rng.choice([label for label in LABELS if label != arcs[at][1]])
            arcs[at] = (rng.choice([0, arcs[at][0]]), label)
        (folder / "systems" / f"team{errors}.xz").write_bytes(lzma.compress(conllx(arcs).encode()))


@pytest.fixture(autouse=True)
def folds(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPAGG_FOLDS", str(tmp_path / "folds"))
    return tmp_path / "folds"


def run(*options):
    return CliRunner().invoke(main, list(map(str, options)), catch_exceptions=False)


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.mark.slow
def test_conll07_tables_from_a_folder_with_many_roots(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    write_panel(data / "czech")
    write_panel(data / "Arabic")
    (data / "czech" / "systems" / "notes.txt").write_text("not a parse\n")
    assert run("--conll07", data, "-k", 3, "--draws", 2, "--jobs", 1, "--out", out).exit_code == 0

    arabic, czech, mean = rows(out / "conll07-by-language.csv")
    assert [arabic["language"], czech["language"], czech["parsers"]] == ["Arabic", "Czech", "4"]
    assert float(mean["best parser"]) == pytest.approx(100 * 99 / 108, abs=0.005)
    assert float(mean["candidates per word"]) == pytest.approx(1 + 66 / 108, abs=0.005)
    assert mean["vote"] == "100.00"
    assert float(mean["families"]) > float(mean["best parser"])
    assert "trained" not in mean
    assert {"root", "length", "root,length", "label", "upos", "auto"} < set(mean)
    notes = (out / "conll07-by-language.md").read_text("utf-8")
    assert "skipped: Basque, Catalan, Chinese, English" in notes
    assert "Left out of czech: notes.txt" in notes

    here, paper = rows(out / "conll07-by-k.csv")
    assert (here["vote"], paper["vote"]) == ("100.00", "78.88")
    assert rows(out / "conll07-by-k-significance.csv")[0]["panels"] == "4"
    assert (out / "conll07-by-k.png").stat().st_size


@pytest.mark.slow
def test_trained_is_run_with_the_weights_of_the_languages_fold(tmp_path, folds):
    write_panel(tmp_path / "data" / "czech")
    folds.mkdir()
    (folds / "folds.json").write_text('{"conll2018/en_ewt": 0, "other/cs_pdt": 3}')
    options = "--conll07", tmp_path / "data", "-k", 4, "--jobs", 1, "--out", tmp_path / "out"
    with pytest.raises(OSError, match=r"3\.json"):
        run(*options)
    shutil.copy(networks.SHIPPED, folds / "3.json")
    assert run(*options).exit_code == 0
    mean = rows(tmp_path / "out" / "conll07-by-language.csv")[-1]
    assert float(mean["trained"]) > float(mean["best parser"])


@pytest.mark.slow
def test_public_figures_are_never_labelled_conll07(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    write_panel(data / "conll2018" / "en_ewt", "gold.conllu")
    write_panel(data / "english", "gold.conllu")
    assert run("--conll07", data, "--out", out).exit_code == 1
    assert not out.exists()

    result = run("--panels", data, "-k", 4, "--out", out)
    assert "English: conll2018/en_ewt" in result.output
    assert "ud scorer" in (out / "public-by-k.md").read_text("utf-8")
    for path in out.glob("*.[mct]*"):
        text = path.name + path.read_text("utf-8")
        assert not any(name in text for name in ("CoNLL-07", "2007", "conll07"))


@pytest.mark.parametrize("option", ["--conll07", "--panels"])
def test_without_data_it_says_how_to_lay_it_out(option, tmp_path):
    for folder in ("", tmp_path, tmp_path / "absent"):
        result = run(option, folder)
        assert result.exit_code == 1
        assert "/systems/*" in result.stderr


def test_arabic_is_padt_where_there_is_one(tmp_path):
    write_panel(tmp_path / "conll2017" / "ar_pud")
    assert public_panels(str(tmp_path))["Arabic"].name == "conll2017/ar_pud"
    write_panel(tmp_path / "conll2018" / "ar_padt")
    assert public_panels(str(tmp_path))["Arabic"].name == "conll2018/ar_padt"


def test_a_draw_takes_one_parser_from_each_bucket():
    las = {Path(f"p{at}"): float(at * 4 % 9) for at in range(9)}
    rng = np.random.default_rng(0)
    draws = [bucket_sample(las, 3, rng) for _ in range(40)]
    assert all(sorted(las[path] // 3 for path in draw) == [0, 1, 2] for draw in draws)
    assert {path for draw in draws for path in draw} == set(las)
    assert bucket_sample(las, 23, rng) == sorted(las)
