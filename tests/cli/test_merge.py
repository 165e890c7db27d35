import bz2
import gzip
import json
import lzma
from pathlib import Path

import pytest

from depagg.options import METHODS, TYPED_METHODS, TYPINGS
from tests.corpus.corpora import contents
from tests.support import arcs_of, is_tree, run, save, sentence, words_of
from tests.ud.constructions import clearnlp

pytestmark = pytest.mark.usefixtures("example")
# These three share the gold's words and sentences.
FILES = ["a.conllu", "c.conllu", "d.conllu"]


def merge(options="", stdin=None):
    return run("merge", *FILES, *options.split(), stdin=stdin)


def las(text):
    def arcs(text):
        return [(head, label.split(":")[0]) for words in arcs_of(text) for _, head, label in words]

    gold = arcs(Path("gold.conllu").read_text())
    return 100 * sum(a == b for a, b in zip(arcs(text), gold, strict=True)) / len(gold)


def test_the_parse_goes_to_stdout_and_the_summary_to_stderr():
    result = merge("--method exchangeable")
    assert len(words_of(result.stdout)) == 70
    for fact in (*FILES, "986 words in 70 sentences", "expected LAS"):
        assert fact in result.stderr
    for inner_detail in "Method", "candidates", "alpha", "iteration":
        assert inner_detail not in result.stderr
    to_file = merge("--method exchangeable -o out.conllu")
    assert (to_file.stdout, to_file.stderr) == ("", result.stderr)
    assert Path("out.conllu").read_bytes() == result.stdout_bytes


def test_spacys_english_alone_is_told_that_it_can_be_converted(example):
    files = save(example, clearnlp(), clearnlp())
    assert "--scheme ud converts it" in run("merge", *files).stderr
    assert "--scheme ud converts it" not in run("merge", *files, "--scheme", "ud").stderr


def test_two_parsers_get_one_verdict_that_quiet_hides():
    said = " ".join(run("merge", *FILES[:2]).stderr.split())
    assert ("a.conllu is probably the best" in said, "cannot" in said) == (True, False)
    assert run("merge", *FILES[:2], "--quiet").stderr == ""


def test_known_weights_settle_two_parsers_without_a_warning():
    Path("las.txt").write_text("a 90\nc 82\n")
    result = run("merge", *FILES[:2], "--weights", "las.txt")
    assert result.exit_code == 0
    assert "agreement alone" not in result.stderr


def test_json_goes_to_a_file_beside_the_table_or_to_stdout_in_its_place():
    beside, instead = merge("-o out --json report.json"), merge("-o out --json -")
    report = json.loads(instead.stdout)
    assert report == json.loads(Path("report.json").read_text())
    assert [parser["file"] for parser in report["parsers"]] == FILES
    assert f"{report['parsers'][0]['accuracy']:.1f}" in beside.stderr
    assert all(line.startswith("warning: ") for line in instead.stderr.splitlines())


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_the_outputs_name_sets_its_compression(suffix, codec):
    merge(f"-o out.conllu.{suffix}")
    assert codec.decompress(Path(f"out.conllu.{suffix}").read_bytes()) == merge().stdout_bytes


def test_stdin_may_be_compressed_and_named():
    packed = gzip.compress(Path(FILES[0]).read_bytes())
    result = run("merge", "mine=-", *FILES[1:], "-o", "out", "--json", "-", stdin=packed)
    assert json.loads(result.stdout)["parsers"][0]["name"] == "mine"
    assert Path("out").read_bytes() == merge().stdout_bytes


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_gold_scores_the_merge_and_never_changes_it(method):
    plain = merge(f"--method {method}").stdout
    scored = merge(f"--method {method} --gold gold.conllu --json report.json")
    assert scored.stdout == plain
    texts = {"merge": plain, "vote": merge("--method vote").stdout}
    texts |= {file: Path(file).read_text() for file in FILES}
    systems = json.loads(Path("report.json").read_text())["scores"]["systems"]
    assert {system["file"]: system["las"] for system in systems} == pytest.approx(
        {file: las(text) for file, text in texts.items()}
    )
    assert f"{las(plain):.2f}" in scored.stderr


@pytest.mark.slow
@pytest.mark.parametrize("method", TYPED_METHODS)
def test_every_typing_gives_good_trees_and_a_fit_of_its_own(method):
    def fit_with(types):
        text = merge(f"--method {method} {types} --confidence --json report.json").stdout
        assert all(is_tree([word.head for word in words]) for words in words_of(text))
        assert las(text) > las(Path("d.conllu").read_text())
        return text, str(json.loads(Path("report.json").read_text())["parsers"])

    Path("map").write_text("nsubj core\nobj core\n")
    fits = {each: fit_with(f"--types {each}") for each in TYPINGS}
    fits["map"] = fit_with("--type-map map")
    del fits["auto"]  # It may find that one type is enough.
    assert len(set(fits.values())) == len(fits)


def test_decoding_by_word_counts_the_sentences_that_are_not_trees(example):
    heads = [(2, 0, 2), (2, 3, 0), (3, 1, 0), (0, 1, 1), (2, 1, 0)]
    files = save(example, *(sentence("a/{}/dep b/{}/dep c/{}/dep".format(*h)) for h in heads))
    result = run("merge", *files, "--method", "vote", "--decode", "word")
    assert [word.head for word in words_of(result.stdout)[0]] == ["2", "1", "0"]
    assert "not trees: 1." in result.stderr


def test_a_command_can_be_run_again_over_its_own_outputs():
    options = "-o out --json report.json --html page.html --confidence-table table.tsv"
    assert [merge(options).exit_code, merge(options).exit_code] == [0, 0]


def test_an_output_keeps_its_mode_and_its_link():
    Path("real").write_text("earlier")
    Path("real").chmod(0o600)
    Path("link").symlink_to("real")
    merge("-o link")
    assert Path("link").is_symlink()
    assert Path("real").read_bytes() == merge().stdout_bytes
    assert Path("real").stat().st_mode & 0o777 == 0o600


def test_an_output_may_have_the_longest_name_there_is():
    assert merge("-o " + "語" * 85).exit_code == 0


def test_an_equals_sign_in_an_existing_path_is_no_name():
    Path("a.conllu").rename("lang=en.conllu")
    assert run("merge", "lang=en.conllu", *FILES[1:], "-o", "en.conllu").exit_code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("absent.conllu -o out", "absent.conllu: no such file"),
        ("bad.conllu -o out --html page", "bad.conllu:5: HEAD is 66"),
        ("other.conllu -o out", "other.conllu"),
        ("-o out --gold other.conllu", "other.conllu"),
        ("--gold absent.conllu", "absent.conllu: no such file"),
        ("-o ./a.conllu", "also an input"),
        ("-o hard-link", "also an input"),
        ("x=b.conllu -o b.conllu", "also an input"),
        ("-o gold.conllu --gold gold.conllu", "also an input"),
        ("-o gold.conllu --labelled gold.conllu", "also an input"),
        ("-o out --model out", "also an input"),
        ("-o out --json out", "two outputs have this path"),
        ("-o out --min-confidence 0.5 --rejected out", "two outputs have this path"),
        ("--json -", "both go to stdout"),
        ("--html /dev/stdout", "both go to stdout"),
        ("- --gold -", "standard input is named twice"),
        ("-o new/", "new/: this output is a folder"),
        ("-o .", "this output is a folder"),
        ("--output=", "an output's path is ''"),
        ("--json=", "an output's path is ''"),
        ("bad.conllu -o absent/out", "absent/out: cannot write"),
        ("-o out --json absent/report", "absent/report: cannot write"),
        ("-o out --html absent/page", "absent/page: cannot write"),
        ("x=b.conllu x=e.conllu", "two inputs are named 'x'"),
        ("--min-confidence 90", "from 0 to 1"),
        ("--min-confidence nan", "from 0 to 1"),
        ("--jobs 0", "--jobs is 0"),
        ("--rejected rest", "needs --min-confidence"),
        ("--review 5", "needs --html"),
        ("--scorer ud", "needs --gold"),
        ("--keep-arcs", "needs --segmentation"),
        ("--length-threshold 5", "needs --types length"),
        ("--method vote --types root", "has no types"),
        ("--keep-columns b.conllu", "not one of the inputs"),
        ("--to conllx --confidence -o out", "--confidence-table"),
        ("--encoding klingon", "unknown encoding"),
    ],
)
def test_an_error_says_what_to_do_and_leaves_every_file_as_it_was(example, options, message):
    lines = Path("a.conllu").read_text().split("\n")
    cells = lines[4].split("\t")
    lines[4] = "\t".join([*cells[:6], "66", *cells[7:]])
    Path("bad.conllu").write_text("\n".join(lines))
    Path("other.conllu").write_text(sentence("Quite/2/advmod different/0/root") * 300)
    Path("out").write_text("earlier")
    Path("hard-link").hardlink_to("a.conllu")
    before, names = contents(example), set(example.iterdir())
    result = merge(options)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    cause, way_out = result.stderr.splitlines()
    assert (cause[:7], way_out[:2]) == ("error: ", "  ")
    assert (contents(example), set(example.iterdir())) == (before, names)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["families", "exchangeable"])
def test_types_change_the_weights(method):
    def weights(options):
        report = json.loads(merge(f"--method {method} {options} -o out --json -").stdout)
        return [parser["weight"] for parser in report["parsers"]]

    plain = pytest.approx(weights(""), abs=1e-5)
    for types in "root", "length", "root,length", "label", "upos":
        assert weights(f"--types {types}") != plain, types
