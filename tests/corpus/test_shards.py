import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

import depagg
from tests.cli.processes import PATIENCE, environment
from tests.corpus.corpora import contents, trees, use_blocks_of, write_folders, write_shard
from tests.support import run, words_of

pytestmark = pytest.mark.slow

SHARDS = ["1.conllu", "2.conllu.gz", "deep/3.conllu", "deep/4.conllu"]


@pytest.fixture
def parsers(folder):
    return write_folders(SHARDS)


def text_of(path):
    data = Path(path).read_bytes()
    return (gzip.decompress(data) if str(path).endswith(".gz") else data).decode()


def about_shards(result):
    return tuple(warning for warning in result.warnings if "gamble" not in warning)


def joined(folder):
    """A folder's shards as one file."""
    Path(f"{folder}.conllu").write_text("".join(text_of(f"{folder}/{name}") for name in SHARDS))
    return f"{folder}.conllu"


def test_each_shard_is_merged_with_the_one_model_and_compressed_like_its_inputs(parsers):
    result = depagg.merge(parsers, "out", confidence=True)
    assert sorted(contents("out")) == SHARDS
    for name in SHARDS:
        files = [f"{parser}/{name}" for parser in parsers]
        assert (
            text_of(f"out/{name}") == depagg.merge(files, model=result.model, confidence=True).text
        )
    assert result.to_dict()["sample_words"] == result.n_words


def test_the_bytes_depend_on_neither_the_jobs_nor_the_order_nor_a_saved_model(parsers):
    depagg.merge(parsers, "plain", confidence=True)
    depagg.fit(parsers).save("model.json")
    depagg.merge(parsers[::-1], "jobs", confidence=True, jobs=2)
    depagg.merge(parsers[::-1], "saved", confidence=True, model="model.json")
    assert contents("plain") == contents("jobs") == contents("saved")


def test_a_lone_shard_is_shared_out_by_blocks(folder, monkeypatch):
    use_blocks_of(monkeypatch, 200)
    parsers = write_folders(["only.conllu"], 120)
    depagg.merge(parsers, "out", jobs=2)
    assert text_of("out/only.conllu") == depagg.merge([f"{p}/only.conllu" for p in parsers]).text


def test_reports_and_scores_cover_the_whole_corpus(parsers):
    result = depagg.merge(parsers, "out", gold="gold")
    files = [joined(folder) for folder in ("out", *parsers)]
    whole = [system.las for system in depagg.evaluate(joined("gold"), files).systems]
    assert [result.scores.systems[0].las, *(p.las for p in result.parsers)] == whole
    assert [system.las for system in depagg.evaluate("gold", ["out", *parsers]).systems] == whole
    assert {p.name: p.las for p in depagg.rank(parsers, gold="gold").parsers} == dict(
        zip(parsers, whole[1:], strict=True)
    )
    assert (result.shards, result.n_sentences) == (4, 100)


def test_side_files_become_folders(parsers):
    threshold = round(depagg.merge(parsers, "all").confidence, 2)
    result = depagg.merge(
        parsers, "out", min_confidence=threshold, rejected="rest", confidence_table="tables"
    )
    everything, kept, rest = (words_of(text_of(joined(each))) for each in ("all", "out", "rest"))
    assert sorted(kept + rest) == sorted(everything)
    assert 0 < result.rejected_sentences == len(rest) < 100
    tables = ["1.conllu.tsv", "2.conllu.tsv.gz", "deep/3.conllu.tsv", "deep/4.conllu.tsv"]
    assert sum(text_of(f"tables/{name}").count("\n") - 1 for name in tables) == result.n_words


def test_reports_may_go_inside_the_output_folder_new_or_not(parsers):
    for method in "vote", "families":
        options = f"-o out/ --json out/report.json --html out/page.html --method {method}"
        assert run("merge", *parsers, *options.split()).exit_code == 0
        assert json.loads(Path("out/report.json").read_text())["method"] == method
        assert "</html>" in Path("out/page.html").read_text()


@pytest.mark.parametrize("lacking", [["a"], ["a", "b"]])
def test_a_parser_abstains_on_a_shard_that_it_lacks(parsers, lacking):
    Path("b/1.conllu").write_bytes(Path("c/1.conllu").read_bytes())
    for parser in lacking:
        Path(parser, "1.conllu").unlink()
    result = depagg.merge(parsers, "out", gold="gold", method="families")
    assert words_of(text_of("out/1.conllu")) == words_of(text_of("c/1.conllu"))
    assert about_shards(result) == (
        *(f"{parser}: abstains on 1 missing shard: {parser}/1.conllu" for parser in lacking),
        *(
            f"{parser}: has 75% as many words as the gold; those it lacks count as wrong"
            for parser in lacking
        ),
    )


def test_a_parser_with_few_shards_is_still_rated(folder):
    parsers = write_folders([f"{number}.conllu" for number in range(40)], 140)
    for number in range(1, 40):
        Path(f"a/{number}.conllu").unlink()
    assert depagg.fit(parsers, method="families").parsers[0].accuracy > 50


def test_new_parsers_need_only_the_newest_shard(folder):
    parsers = write_folders([f"{number}.conllu" for number in range(8)], 60)
    for parser, number in product("bc", range(7)):
        Path(parser, f"{number}.conllu").unlink()
    result = depagg.merge(parsers, "out")
    for number in range(7):
        assert words_of(text_of(f"out/{number}.conllu")) == words_of(text_of(f"a/{number}.conllu"))
    assert len(words_of(text_of("out/7.conllu"))) == 60
    about_text = [w for w in result.warnings if re.search("abstains|lacks|stops|left out", w)]
    assert [w[:31] for w in about_text] == [f"{p}: abstains on 7 missing shards" for p in "bc"]
    # The shards that only one parser has do not count against it.
    newest = depagg.fit({parser: f"{parser}/7.conllu" for parser in parsers})
    ratings = [[parser.accuracy for parser in each.parsers] for each in (result, newest)]
    assert ratings[0] == pytest.approx(ratings[1], abs=0.5)


def test_one_parsers_shards_keep_every_sentence_even_twice(folder):
    for name in "12":
        write_shard(f"a/{name}.conllu", trees(10) * 2)
    depagg.merge(["a"], "out")
    assert [words_of(text_of(f"out/{n}.conllu")) for n in "12"] == [
        words_of(text_of("a/1.conllu"))
    ] * 2


def test_eval_says_which_shards_it_could_not_score(parsers):
    Path("a/1.conllu").unlink()
    assert "1 shard not scored" in depagg.evaluate("gold", "a").warnings[0]
    assert "1 missing shard: a/1.conllu" in depagg.evaluate("gold", ["a", "b"]).warnings[0]


def test_linked_folders_count_and_hidden_files_and_loops_do_not(parsers):
    Path("a/deep").rename("elsewhere")
    Path("a/deep").symlink_to("../elsewhere")
    Path("b/loop").symlink_to(".")
    Path("c/.DS_Store").write_bytes(b"\0")
    result = depagg.merge(parsers, "out")
    assert (result.shards, about_shards(result)) == (4, ())


def test_a_rerun_after_a_kill_finishes_the_rest_and_reports_on_all(parsers):
    # The third shard is written in full, but the kill comes before it gets its name.
    script = """
import os, depagg.cli
rename = os.replace
os.replace = lambda old, new: os.kill(os.getpid(), 9) if "3.conllu" in new else rename(old, new)
depagg.cli.main()
"""
    command = [sys.executable, "-c", script, "merge", *parsers, "-o", "out", "--gold", "gold"]
    subprocess.run([*command, "--html", os.devnull], env=environment(), timeout=PATIENCE)
    assert sorted(contents("out")) == SHARDS[:2]
    first = Path("out/1.conllu").stat().st_ino

    resumed = depagg.merge(parsers, "out", gold="gold", html=os.devnull)
    fresh = depagg.merge(parsers, "fresh", gold="gold", html=os.devnull)
    assert contents("out") == contents("fresh")
    assert resumed.to_dict() == fresh.to_dict() | {"skipped_shards": 2}
    assert resumed.review == fresh.review
    assert Path("out/1.conllu").stat().st_ino == first
    assert not list(Path("out").rglob("*partial"))


@pytest.mark.parametrize(
    ("change", "options", "skipped"),
    [
        (lambda: None, {"jobs": 2}, 4),
        (lambda: None, {"confidence": True}, 0),
        (lambda: None, {"decode": "word"}, 0),
        (lambda: None, {"confidence_table": "tables"}, 0),
        (lambda: None, {"model": None, "method": "vote"}, 0),
        (lambda: shutil.copy("gold/1.conllu", "c"), {}, 3),
        (lambda: shutil.copy("gold/1.conllu", "c"), {"model": None}, 0),
        (lambda: os.unlink("c/1.conllu"), {}, 3),
        (lambda: os.unlink("out/1.conllu"), {}, 3),
        (lambda: os.truncate("out/1.conllu", 10), {}, 3),
        (lambda: os.truncate(next(Path("out/.depagg").iterdir()), 10), {}, 3),
    ],
)
def test_a_rerun_redoes_just_what_has_changed(parsers, change, options, skipped):
    options = {"model": depagg.merge(parsers, "out", method="families").model} | options
    change()
    assert depagg.merge(parsers, "out", **options).skipped_shards == skipped
    depagg.merge(parsers, "fresh", **options)
    Path("out/1.conllu.~1~").unlink(missing_ok=True)  # of the output that was cut short
    assert contents("out") == contents("fresh")


def test_an_edited_output_is_kept_and_one_that_was_only_touched_is_not(parsers):
    depagg.merge(parsers, "out")
    edited = Path("out/1.conllu").read_text().replace("\troot\t", "\tmine\t", 1)
    Path("out/1.conllu").write_text(edited)
    os.utime(Path("out", SHARDS[1]), (0, 0))
    warnings = depagg.merge(parsers, "out").warnings
    (copy,) = Path("out").resolve().rglob("*~")
    assert copy.read_text() == edited != Path("out/1.conllu").read_text()
    assert [line for line in warnings if str(copy) in line]


def test_a_shard_left_from_an_earlier_run_is_pointed_out(parsers):
    depagg.merge(parsers, "out")
    for parser in parsers:
        Path(parser, "1.conllu").unlink()
    (warning,) = about_shards(depagg.merge(parsers, "out"))
    assert warning.endswith("out/1.conllu")


def test_a_fault_in_one_shard_leaves_the_others_whole(parsers):
    model = depagg.merge(parsers, "fresh").model
    with open("b/deep/3.conllu", "a") as file:
        file.write("1\tcut short\n")
    with pytest.raises(depagg.DepaggError) as raised:
        depagg.merge(parsers, "out", model=model, jobs=2)
    lines = text_of("b/deep/3.conllu").count("\n")
    assert (raised.value.file, raised.value.line) == ("b/deep/3.conllu", lines)
    assert set(SHARDS[:2]) <= contents("out").keys() <= {*SHARDS} - {"deep/3.conllu"}
    assert contents("out").items() < contents("fresh").items()
    assert not list(Path("out").rglob("*partial"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a b", "merged into a folder"),
        ("a b -o gold/1.conllu", "this is a file, not a folder"),
        ("a b -o a", "also an input"),
        ("a b -o a/out", "inside an input"),
        ("a b -o out --json b/report.json", "inside an input"),
        ("a b -o gold/deep --gold gold", "inside an input"),
        ("a b -o gold --labelled gold/1.conllu", "files that no merge wrote"),
        ("a b nested/deep -o nested", "an input"),
        ("a b c/1.conllu -o out", "c/1.conllu: this is not a folder"),
        ("a b -o out --gold gold/1.conllu", "this is not a folder"),
        ("a b -o out --gold gold/deep", "the shard '1.conllu' is missing"),
        ("a b empty -o out", "empty: this folder has no files"),
        ("a b/deep -o out", "no two of these folders have a file of the same name"),
        ("a b twice -o out", "in its folder twice"),
    ],
)
def test_wrong_folders_are_refused_and_no_file_is_touched(parsers, folder, arguments, message):
    Path("empty").mkdir()
    for path in "twice/1.conllu", "twice/1.conllu.gz", "nested/deep/1.conllu":
        write_shard(path, trees(25))
    before = contents(folder)
    result = run("merge", *arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr
    assert contents(folder) == before
