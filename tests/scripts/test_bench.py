import csv
import tempfile

import conllu
import pytest
from click.testing import CliRunner

import depagg
from scripts.bench import inputs as bench_inputs
from scripts.bench.cases import (
    DIFFERING,
    FLOOR,
    ONE_JOB,
    RELEASE,
    SHARED,
    SHUFFLED,
    USUAL,
    Case,
)
from scripts.bench.inputs import (
    EXAMPLE,
    choose_panel,
    load,
    write_checked,
    write_inputs,
    write_treebank,
)
from scripts.bench.main import main
from scripts.bench.recut import recut
from tests.support import arcs_of


@pytest.mark.slow
def test_a_tiny_run_measures_each_command_and_survives_a_failure(tmp_path, monkeypatch):
    scratch, release = tmp_path / "scratch", tmp_path / "release"
    scratch.mkdir()
    (release / "depagg").mkdir(parents=True)
    (release / "depagg" / "__init__.py").touch()
    (release / "depagg" / "__main__.py").write_text("open('was-run', 'w'); exit(1)")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(bench_inputs, "NEARBY_PANELS", tmp_path / "absent")
    options = ["--words", "1000", "--case", "usual", "--case", "shuffled", "--repeats", "1"]
    options += ["--release", str(release)]
    run = CliRunner().invoke(main, [*options, "--out", str(tmp_path)], catch_exceptions=False)
    assert run.exit_code == 1

    rows = list(csv.DictReader((tmp_path / "bench.csv").read_text("utf-8").splitlines()))
    assert [row["command"] for row in rows] == [USUAL, FLOOR, ONE_JOB]
    assert (release / "was-run").exists()
    # The floor loads no numpy, and must not be charged for this process's memory.
    assert 0 < int(rows[1]["peak MB"]) < int(rows[2]["peak MB"])
    notes = (tmp_path / "bench.md").read_text("utf-8")
    assert "data/example" in notes
    assert "copies" in notes
    assert f"Failed: {RELEASE}" in notes
    assert not any(scratch.iterdir())


def test_the_treebank_has_no_sentence_twice_and_the_corrections_are_the_golds(tmp_path):
    material = load(choose_panel(str(EXAMPLE)))
    gold = arcs_of((EXAMPLE / "gold.conllu").read_text("utf-8"))
    size = 3 * sum(map(len, gold))
    treebank = arcs_of(write_treebank(material, tmp_path / "t", size).read_text("utf-8"))
    assert sum(map(len, treebank)) == size
    assert len(set(map(tuple, gold + treebank))) == 4 * len(set(map(tuple, gold)))
    checked = arcs_of(write_checked(material, tmp_path / "c", 200).read_text("utf-8"))
    assert checked == gold[: len(checked)]
    assert 150 < sum(map(len, checked)) <= 200


def test_just_one_file_is_shuffled(tmp_path):
    material = load(choose_panel(str(EXAMPLE)))
    plain, shuffled = (
        [p.read_text("utf-8").split("\n\n") for p in write_inputs(material, tmp_path, case, 0)]
        for case in (Case(2500, 3, SHARED), Case(2500, 3, SHUFFLED))
    )
    assert [a == b for a, b in zip(plain, shuffled, strict=True)] == [False, True, True]
    assert sorted(plain[0]) == sorted(shuffled[0])


def test_inputs_have_one_text_and_the_segmentation_asked_for(tmp_path):
    material = load(choose_panel(str(EXAMPLE)))
    assert material.left_out == ["b", "e"]
    texts = set()
    for kind, segmentations in ((SHARED, 1), (DIFFERING, 5)):
        cuts = set()
        for path in write_inputs(material, tmp_path, Case(2500, 5, kind), seed=0):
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
