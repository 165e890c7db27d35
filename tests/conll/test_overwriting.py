"""No output replaces a person's answers or a parser's output; an earlier output is replaced."""

import re
import shutil
from pathlib import Path

import pytest

import depagg
from tests.support import REPOSITORY, run, sentence
from tests.treebanks import validation_errors

NAMES = ["corenlp", "stanza", "udpipe"]
REVIEW = ["--review-file", "review.conllu"]


def parse(label):
    return "".join(
        sentence(f"{who}/2/nsubj/PRON saw/0/root/VERB it/2/{label}/PRON", f"sent_id = {who}",
                 f"text = {who} saw it")
        for who in ("I", "We")
    )  # fmt: skip


ANSWERS = "# sentence_number = 1\n# depagg_answers = 2\n" + parse("obj")


def parsers(pattern, names=NAMES):
    paths = [pattern.format(name) for name in names]
    for path, label in zip(paths, ("obj", "iobj", "obl"), strict=True):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(parse(label))
    return paths


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(*arguments):
    before, done = contents(), run(*arguments)
    assert done.exit_code == 1
    assert contents() == before
    return done.stderr


def merge(*arguments):
    done = run("merge", "--method", "vote", *arguments)
    assert done.exit_code == 0, done.stderr


def as_of_0_2_0(text):
    """No checksum, and the doubts of other weights."""
    return re.sub(r"Doubt=0\.\d\d", "Doubt=0.11", re.sub(r"# depagg_checksum.*\n", "", text))


EDITS = {
    "relation": lambda text: text.replace("nsubj", "vocative", 1),
    "tag": lambda text: text.replace("PRON", "NOUN", 1),
    "remark": lambda text: text.replace("# text", "# checked\n# text", 1),
    "sentence deleted": lambda text: text.partition("\n\n")[0] + "\n\n",
    "first sentence deleted": lambda text: text.partition("\n\n")[2],
    "doubts deleted": lambda text: re.sub(r"Doubt=.*", "_", text),
}


@pytest.mark.parametrize("release", [str, as_of_0_2_0])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_review_file_is_kept(folder, edit, release):
    files, review = parsers("{}.conllu"), Path("review.conllu")
    merge(*files, *REVIEW, "-o", "merged.conllu")
    review.write_text(EDITS[edit](release(review.read_text())))
    again = "merge", "--method", "vote", *files, "-o", "merged.conllu"
    assert "review.conllu: --review-file would overwrite" in refused(*again, *REVIEW)
    with pytest.raises(depagg.DepaggError, match="would overwrite"):
        depagg.merge(files, method="vote", review_file=review)


@pytest.mark.parametrize("name", ["review.conllu", "review.conllu.gz"])
def test_a_review_file_that_nobody_edited_is_replaced(folder, name):
    files = parsers("{}.conllu")
    merge(*files, "--review-file", name)
    first = Path(name).read_bytes()
    merge(*files[:2], "--review-file", name, "--review", 1)
    assert Path(name).read_bytes() != first


@pytest.mark.parametrize("save", [as_of_0_2_0, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_so_is_one_from_release_0_2_0_or_one_saved_unchanged(folder, save):
    files, review = parsers("{}.conllu"), Path("review.conllu")
    merge(*files, *REVIEW)
    written = review.read_text()
    assert not validation_errors(written)
    review.write_bytes(save(written).encode())
    merge(*files, *REVIEW)
    assert review.read_bytes() == written.encode()


def test_a_review_file_edited_while_the_merge_runs_is_kept(folder):
    files, review = parsers("{}.conllu"), Path("review.conllu")
    merge(*files, *REVIEW)
    edited = EDITS["relation"](review.read_text())
    with pytest.raises(depagg.DepaggError, match="has been edited"):
        depagg.merge(files, review_file=review, progress=lambda *_: review.write_text(edited))
    assert review.read_text() == edited


@pytest.mark.parametrize("flag", [["-o"], ["--min-confidence", 0.5, "--rejected"]])
@pytest.mark.parametrize("pattern", ["{}.conllu", "out/{}.conllu", "runs/{}/test.conllu"])
def test_a_wildcard_after_an_output_option_does_not_cost_the_first_parse(folder, flag, pattern):
    assert "looks like one more input" in refused("merge", *flag, *parsers(pattern))


@pytest.mark.parametrize("names", ["abc", "cab", ["p0", "p1", "p2"], ["sysA", "sysB", "sysC"]])
def test_one_of_a_series_of_parses_is_no_output(folder, names):
    first, *others = parsers("{}.conllu", names)
    assert "looks like one more input" in refused("merge", *others, "-o", first)
    with pytest.raises(depagg.DepaggError, match="one more input"):
        depagg.merge(others, method="vote").write(first)


@pytest.mark.parametrize("names", [NAMES, "abc"])
@pytest.mark.parametrize("output", ["merged", "all", "m", "Ensemble-2", "x/a"])
def test_an_earlier_output_is_replaced_whatever_the_inputs_and_options(folder, names, output):
    files, output = parsers("{}.conllu", names), f"{output}.conllu"
    Path("x").mkdir()
    merge("-o", output, *files)
    merge(*files[1:], "-o", output)
    if names is not NAMES or output != "m.conllu":  # m comes before stanza, as a parser's might
        merge("-o", output, *files[1:])
    merge(*files[1:], "-o", output, "--confidence")
    assert "Confidence=" in Path(output).read_text()


@pytest.mark.parametrize("flag", [["-o"], ["-o", "merged", "--min-confidence", 0.5, "--rejected"]])
def test_a_parsers_folder_is_no_output(folder, flag):
    parsers("{}/deep/1.conllu")
    merge(*NAMES, "-o", "merged")
    assert "stanza: this output would" in refused("merge", "corenlp", "udpipe", *flag, "stanza")


def test_earlier_output_folders_are_written_again(folder):
    parsers("{}/1.conllu")
    for inputs, least in (NAMES, 0.99), (NAMES[1:], 0.01), (NAMES, 0.99):
        merge("-o", "both", *inputs, "--min-confidence", least, "--rejected", "low")
    shutil.rmtree("both/.depagg")
    Path("both").rename("merged")
    merge(*NAMES, "-o", "merged")
    assert Path("merged/1.conllu").read_text().count("saw it") == 2


@pytest.mark.parametrize("flag", ["--json", "--html", "--review-file"])
@pytest.mark.parametrize("path", ["out/1.conllu", "./out/.depagg/x.json", "tables/1.conllu.tsv"])
def test_a_report_cannot_take_a_shards_path(folder, flag, path):
    parsers("{}/1.conllu")
    outputs = "-o", "out", "--confidence-table", "tables"
    assert "a merged shard has this path" in refused("merge", *NAMES, *outputs, flag, path)


@pytest.mark.parametrize("command", ["merge", "apply"])
def test_answers_are_no_output_even_where_they_are_no_input(folder, command):
    files = parsers("{}.conllu")
    Path("monday.conllu").write_text(ANSWERS)
    assert "checked sentences" in refused(command, *files[:2], "-o", "monday.conllu")


def test_a_merge_of_peoples_answers_can_be_made_again(folder):
    for name in "ann", "bo":
        Path(name).write_text(ANSWERS)
    for _ in range(2):
        merge("ann", "bo", "-o", "agreed.conllu")
    assert "sentence_number" in Path("agreed.conllu").read_text()


@pytest.mark.parametrize("flag", ["-o", "--json", "--review-file"])
@pytest.mark.parametrize("given", ["--corrections", "--treebank"])
@pytest.mark.parametrize("path", ["done", "done/first.conllu"])
def test_annotation_that_the_merge_reads_is_no_output(folder, flag, given, path):
    Path("done").mkdir()
    Path("done/first.conllu").write_text(parse("obj"))
    message = refused("merge", *parsers("{}.conllu"), given, path, flag, "done/first.conllu")
    assert re.search("an input|would overwrite", message)


def test_corrections_saved_by_release_0_2_0_are_no_output(folder):
    shutil.copy(REPOSITORY / "tests/released/0.2.0/corrections.conllu", "saved.conllu")
    assert "checked sentences" in refused("merge", *parsers("{}.conllu"), "-o", "saved.conllu")
