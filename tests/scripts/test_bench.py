import csv
import shutil
import tempfile

import conllu
from click.testing import CliRunner

import depagg
from scripts.bench import inputs as bench_inputs
from scripts.bench.inputs import EXAMPLE, choose_panel, load, write_inputs
from scripts.bench.main import main
from scripts.bench.recut import recut
from scripts.bench.tables import FLOOR, ONE_JOB, TWO_JOBS, Case, Usage, targets_table


def test_a_tiny_run_measures_each_command_and_survives_a_failure(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(bench_inputs, "NEARBY_PANELS", tmp_path / "absent")
    options = ["--words", "300", "--parsers", "5", "--segmentation", "shared", "--panels", ""]
    options += ["--crowdkit", shutil.which("false"), "--out", str(tmp_path)]
    assert CliRunner().invoke(main, options, catch_exceptions=False).exit_code == 1

    rows = list(csv.DictReader((tmp_path / "bench.csv").read_text("utf-8").splitlines()))
    assert [row["command"] for row in rows[:3]] == [FLOOR, ONE_JOB, TWO_JOBS]
    assert len(rows) == 4
    # The floor loads no numpy, and must not be charged for this process's memory.
    assert 0 < int(rows[0]["peak MB"]) < int(rows[1]["peak MB"])
    notes = (tmp_path / "bench.md").read_text("utf-8")
    assert "data/example" in notes
    assert "copies" in notes
    assert "Failed: conllu + crowd-kit" in notes
    assert not any(scratch.iterdir())


def test_inputs_have_one_text_and_the_segmentation_asked_for(tmp_path):
    material = load(choose_panel(str(EXAMPLE)))
    assert material.left_out == ["b", "e"]
    texts = set()
    for differing, segmentations in ((False, 1), (True, 5)):
        cuts = set()
        for path in write_inputs(material, tmp_path, 2500, 5, differing, seed=0):
            sentences = conllu.parse(path.read_text("utf-8"))
            cut = tuple(tuple(w["form"] for w in s if isinstance(w["id"], int)) for s in sentences)
            cuts.add(cut)
            texts.add("".join(map("".join, cut)))
            assert abs(sum(map(len, cut)) - 2500) < 50
        assert len(cuts) == segmentations
    assert len(texts) == 1


def test_a_heavy_recut_still_gives_trees_over_the_same_characters(tmp_path):
    sentences = (EXAMPLE / "gold.conllu").read_text("utf-8").strip().split("\n\n")
    path = tmp_path / "recut.conllu"
    text = "".join(f"{sentence}\n\n" for sentence in recut(sentences, "0", 0.5, 0.5))
    path.write_text(text, "utf-8")
    for sentence in conllu.parse(text):
        heads = {word["id"]: word["head"] for word in sentence if isinstance(word["id"], int)}
        assert list(heads.values()).count(0) == 1
        above = set(heads)
        for _ in heads:
            above = {heads[word] for word in above} - {0}
        assert not above
    [score] = depagg.evaluate(EXAMPLE / "gold.conllu", path).systems
    assert score.official
    assert max(score.tokens, score.sentences) < 80


def test_ratios_are_held_against_their_targets():
    table = targets_table(
        {
            Case(10**6, 5, "shared"): {FLOOR: Usage(2, 9), ONE_JOB: Usage(5, 700)},
            Case(10**6, 5, "differing"): {ONE_JOB: Usage(11, 700)},
            Case(10**7, 5, "shared"): {ONE_JOB: Usage(60, 770), TWO_JOBS: Usage(30, 900)},
        }
    )
    assert [tuple(row[4:]) for row in table.rows] == [
        (2.5, "at most 3", "yes"),
        (700, "at most 600", "no"),
        (2.2, "at most 2", "no"),
        (12, "at most 11", "no"),
        (1.1, "at most 1.25", "yes"),
        (2, "at least 1.5", "yes"),
    ]
