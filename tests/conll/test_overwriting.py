"""An output replaces outright only what depagg wrote, and keeps a copy of anything else."""

import gzip
import io
import json
import os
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
    return done.stderr


def copies():
    return {str(path): path.read_text() for path in Path().rglob("*~")}


EDITS = {
    "relation": lambda text: text.replace("nsubj", "vocative", 1),
    "tag": lambda text: text.replace("PRON", "NOUN", 1),
    "remark": lambda text: text.replace("# text", "# checked\n# text", 1),
    "read": lambda text: text.replace("read = no", "read = yes", 1),
    "broken": lambda text: text.replace("\tPRON\t", "\t", 1),
    "doubts deleted": lambda text: re.sub(r"Doubt=.*", "_", text),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_review_file_is_kept(folder, edit):
    files, review = parsers("{}.conllu"), Path("review.conllu")
    merge(*files, *REVIEW, "-o", "merged.conllu")
    review.write_text(EDITS[edit](review.read_text()))
    for flag in "--review-file", "-o":
        assert "a review file that has been edited" in refused("merge", *files, flag, review)
    with pytest.raises(depagg.DepaggError, match="would overwrite"):
        depagg.merge(files, method="vote", review_file=review)


@pytest.mark.parametrize("name", ["review.conllu", "review.conllu.gz"])
def test_a_review_file_that_nobody_edited_is_replaced(folder, name):
    files = parsers("{}.conllu")
    merge(*files, "--review-file", name)
    first = Path(name).read_bytes()
    merge(*files[:2], "--review-file", name, "--review", 1)
    assert Path(name).read_bytes() != first


def test_so_is_one_that_was_saved_unchanged(folder):
    files, review = parsers("{}.conllu"), Path("review.conllu")
    merge(*files, *REVIEW)
    written = review.read_text()
    assert not validation_errors(written)
    review.write_bytes(("\ufeff" + written.replace("\n", "\r\n")).encode())
    merge(*files, *REVIEW)
    assert review.read_bytes() == written.encode()


def test_a_review_file_edited_while_the_merge_runs_is_kept(folder):
    files, review = parsers("{}.conllu"), Path("review.conllu")
    merge(*files, *REVIEW)
    edited = EDITS["relation"](review.read_text())
    depagg.merge(files, review_file=review, progress=lambda *_: review.write_text(edited))
    assert copies() == {"review.conllu.~1~": edited}


FILES = "corenlp.conllu stanza.conllu udpipe.conllu"
# Every output of every command, with an option that changes its bytes.
OUTPUTS = {
    f"merge {FILES} --method vote -o": "--confidence",
    f"merge {FILES} --method vote --min-confidence 0.99 --rejected": "--confidence",
    f"merge {FILES} --method vote --confidence-table": "corenlp-again.conllu",
    f"merge {FILES} --method vote --html": "corenlp-again.conllu",
    f"merge {FILES} --method vote --json": "corenlp-again.conllu",
    f"fit {FILES} --method vote -o": "corenlp-again.conllu",
    f"rank {FILES} --method vote --json": "corenlp-again.conllu",
    f"eval --gold {FILES} --json": "corenlp-again.conllu",
    f"check {FILES} --html": "corenlp-again.conllu",
    "apply corenlp.conllu stanza.conllu -o": "udpipe.conllu",
    "aggregate votes.csv -o": "--format tsv",
}


@pytest.mark.parametrize("command", OUTPUTS)
def test_every_output_keeps_what_it_did_not_write_and_nothing_else(folder, command):
    parsers("{}.conllu")
    shutil.copy("corenlp.conllu", "corenlp-again.conllu")
    Path("votes.csv").write_text("task,worker,label\n1,ann,x\n1,bo,x\n2,ann,y\n2,bo,x\n")
    output, gold = Path("out"), parse("mine")
    output.write_text(gold)
    done = run(*command.split(), output)
    assert "warning: out: was edited, or not written by depagg, so it is kept as out.~1~" in (
        done.stderr
    )
    first = output.read_text()
    assert "kept as" not in run(*command.split(), output, *OUTPUTS[command].split()).stderr
    assert output.read_text() != first
    output.write_text(edited := output.read_text() + "# mine\n")
    run(*command.split(), output)
    assert output.read_text() == first
    assert copies() == {"out.~1~": gold, "out.~2~": edited}


@pytest.mark.parametrize("command", OUTPUTS)
def test_no_output_replaces_an_edited_review_file(folder, command):
    review = Path("review.conllu")
    merge(*parsers("{}.conllu"), *REVIEW)
    Path("votes.csv").write_text("task,worker,label\n1,ann,x\n1,bo,x\n")
    review.write_text(EDITS["relation"](review.read_text()))
    assert "a review file that has been edited" in refused(*command.split(), review)


def test_a_wildcard_after_an_output_option_does_not_cost_the_first_parse(folder):
    merge("-o", *parsers("{}.conllu")[:2])
    assert copies() == {"corenlp.conllu.~1~": parse("obj")}


def test_python_is_told_of_a_copy_too(folder):
    first, *others = parsers("{}.conllu")
    result = depagg.merge(others, first, method="vote")
    assert result.warnings[-1].endswith("kept as corenlp.conllu.~1~")
    Path("gold").write_text(parse("mine"))
    with pytest.warns(UserWarning, match="kept as gold.~1~"):
        result.write("gold")
    Path("model").write_text("mine")
    assert "model.~1~" in run("fit", *others, "-o", "model", "--json", "report").stderr
    assert json.loads(Path("report").read_text())["warnings"][-1].endswith("model.~1~")


def test_an_edit_made_while_the_merge_runs_is_kept(folder):
    files, output = parsers("{}.conllu"), Path("merged.conllu")
    merge(*files, "-o", output)
    depagg.merge(files, output, progress=lambda *_: output.write_text("mine"))
    assert copies() == {"merged.conllu.~1~": "mine"}


def test_a_run_that_fails_after_the_copy_leaves_all_as_it_was(folder):
    files = parsers("{}.conllu")
    Path("gold").write_text(parse("mine"))
    assert "cannot write" in refused("merge", *files, "-o", "gold", "--json", "/dev/full")


def test_the_copy_is_made_beside_the_file_that_a_link_names_and_is_as_private(folder):
    files, real = parsers("{}.conllu"), Path("treebank/gold")
    real.parent.mkdir()
    real.write_text("mine")
    real.chmod(0o640)
    Path("link").symlink_to(real)
    merge(*files, "-o", "link")
    assert copies() == {"treebank/gold.~1~": "mine"}
    assert Path("treebank/gold.~1~").stat().st_mode & 0o777 == 0o640


def test_a_file_that_cannot_be_copied_is_not_replaced(folder):
    files, longest = parsers("{}.conllu"), "x" * os.pathconf(".", "PC_NAME_MAX")
    Path(longest).write_text("mine")
    assert "cannot be copied" in refused("merge", *files, "-o", longest)


def test_a_draft_stays_depaggs_own_when_it_is_moved(folder):
    files = parsers("{}.conllu")
    merge(*files, "-o", "first.conllu.gz")
    os.rename("first.conllu.gz", "second.conllu.gz")
    merge(*files, "-o", "second.conllu.gz", "--confidence")
    assert not copies()


def test_a_corrected_treebank_becomes_the_persons_when_it_is_moved(folder):
    files = parsers("{}.conllu")
    run("apply", *files[:2], "-o", "new")
    os.rename("new", "treebank")
    merge(*files, "-o", "treebank", "--confidence")
    assert copies() == {"treebank.~1~": parse("iobj")}


def test_gold_stays_the_persons_although_a_merge_gave_the_same_bytes(folder):
    files, gold = parsers("{}.conllu"), Path("gold")
    gold.write_text(parse("mine"))
    os.utime(gold, (1e9, 1e9))
    merge(gold, "-o", "same")
    assert Path("same").read_text() == gold.read_text()
    merge(*files, "--corrections", gold)
    merge(*files, "-o", gold)
    assert copies() == {"gold.~1~": parse("mine")}


def test_without_a_state_folder_only_a_copy_is_paid(folder, state):
    state.parent.mkdir(exist_ok=True)
    state.write_text("a file, so that nothing can be made below it")
    files = parsers("{}.conllu")
    for _ in range(2):
        merge(*files, "-o", "merged")
    assert not copies()
    first = Path("merged").read_text()
    merge(*files, "-o", "merged", "--confidence")
    assert copies() == {"merged.~1~": first}


@pytest.mark.parametrize("given", ["done", "done/draft.conllu"])
@pytest.mark.parametrize("output", ["draft", "-"])
def test_an_untouched_draft_is_no_corrections(folder, given, output):
    files, draft = parsers("{}.conllu"), Path("done/draft.conllu")
    printed = run("merge", *files, "-o", output).stdout
    draft.parent.mkdir()
    draft.write_text(printed or Path(output).read_text())
    message = refused("merge", *files, "--corrections", given)
    assert "done/draft.conllu: this is a merge's output as it was written" in message
    assert "nobody has checked" in refused("apply", files[0], given)
    draft.write_text("# checked = yes\n" + draft.read_text())
    merge(*files, "--corrections", given)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", " \n").encode(),
        lambda text: text.strip().encode("utf-16"),
    ],
)
def test_a_draft_that_was_only_saved_again_is_no_corrections(folder, saved):
    files = parsers("{}.conllu")
    merge(*files, "-o", "draft")
    Path("done").write_bytes(saved(Path("draft").read_text()))
    assert "nobody has checked" in refused("merge", *files, "--corrections", "done")
    merge(*files, "-o", "done")
    assert Path("done.~1~").exists()  # Its bytes are not depagg's.


def test_a_draft_that_was_only_unpacked_is_no_corrections(folder):
    files = parsers("{}.conllu")
    merge(*files, "-o", "draft.gz")
    Path("done").write_bytes(gzip.decompress(Path("draft.gz").read_bytes()))
    assert "nobody has checked" in refused("merge", *files, "--corrections", "done")


@pytest.mark.parametrize("output", ["draft", "-"])
def test_an_untouched_draft_is_no_corrections_through_a_pipe_either(folder, output):
    files = parsers("{}.conllu")
    draft = run("merge", *files, "-o", output).stdout or Path(output).read_text()
    for command in ["merge", *files, "--corrections", "-"], ["apply", files[0], "-"]:
        assert "nobody has checked" in run(*command, stdin=draft).stderr
        assert run(*command, stdin=draft.replace("nsubj", "vocative", 1)).exit_code == 0
    with pytest.raises(depagg.DepaggError, match="corrections: this is a merge's output"):
        depagg.merge(files, corrections=io.StringIO(draft))


@pytest.mark.parametrize("command", ["merge", "fit"])
@pytest.mark.parametrize("given", ["done", "done/draft.conllu", "-"])
def test_an_untouched_draft_is_no_labelled_sample(folder, command, given):
    files, draft = parsers("{}.conllu"), Path("done/draft.conllu")
    draft.parent.mkdir()
    merge(*files, "-o", draft)
    arguments = command, *files, "--labelled", given, "-o", "out"
    done = run(*arguments, stdin=draft.read_text())
    assert done.exit_code == 1
    assert "nobody has checked" in done.stderr
    assert "--labelled takes correct trees" in done.stderr
    draft.write_text("# depagg_read = yes\n" + draft.read_text())
    assert run(*arguments, stdin=draft.read_text()).exit_code == 0


@pytest.mark.parametrize("keyword", ["corrections", "labelled"])
@pytest.mark.parametrize("output", [None, "draft"])
def test_the_result_of_a_merge_is_a_draft_too(folder, keyword, output):
    files = parsers("{}.conllu")
    draft = {keyword: depagg.merge(files, output)}
    for inputs in files, []:
        with pytest.raises(depagg.DepaggError, match=f"{keyword}: this is a merge's output"):
            depagg.fit(inputs, **draft)


def test_a_draft_in_another_encoding_is_no_corrections(folder):
    Path("parse").write_text(parse("obj").replace("saw", "säw"), "utf-8")
    merge("parse", "-o", "draft")
    Path("done").write_text(Path("draft").read_text("utf-8"), "latin-1")
    message = refused("merge", "parse", "--corrections", "done", "--encoding", "latin-1")
    assert "nobody has checked" in message


def test_a_draft_is_silver_data_for_a_treebank(folder):
    merge(*parsers("{}.conllu"), "-o", "silver")
    assert depagg.fit(treebank="silver").to_dict()["learnt"]["treebank_words"] == 6


def test_an_output_that_is_all_checked_is_corrections(folder):
    files = parsers("{}.conllu")
    Path("gold").write_text(parse("obl"))
    merge(*files, "--corrections", "gold", "-o", "checked")
    merge(*files, "--corrections", "checked")


@pytest.mark.parametrize("flag", [["-o"], ["-o", "merged", "--min-confidence", 0.5, "--rejected"]])
@pytest.mark.parametrize("name", ["deep/1.conllu", "monday.conllu"])
def test_a_folder_that_no_merge_wrote_is_no_output(folder, flag, name):
    parsers("{}/deep/1.conllu")
    merge(*NAMES, "-o", "merged")
    Path("corrected/deep").mkdir(parents=True)
    Path("corrected", name).write_text(parse("mine"))
    assert "corrected: this folder has files that no merge" in refused(
        "merge", *NAMES, *flag, "corrected"
    )


def test_an_output_folder_may_hold_the_inputs_and_an_empty_log(folder):
    parsers("{}/1.conllu")
    Path("log").touch()
    merge(*NAMES, "-o", ".")
    assert Path("1.conllu").read_text().count("saw it") == 2


def test_output_folders_need_either_their_records_or_the_state_folder(folder, state):
    parsers("{}/1.conllu")
    for inputs, least in (NAMES, 0.99), (NAMES[1:], 0.01), (NAMES, 0.99):
        shutil.rmtree(state, ignore_errors=True)
        merge("-o", "both", *inputs, "--min-confidence", least, "--rejected", "low")
    shutil.rmtree("both/.depagg")
    merge(*NAMES, "-o", "both")
    assert Path("both/1.conllu").read_text().count("saw it") == 2
    assert not copies()


@pytest.mark.parametrize("edited", ["out/1.conllu", "low/1.conllu", "tables/1.conllu.tsv"])
def test_an_edited_shard_is_kept_and_its_copy_is_no_shard_or_correction(folder, edited):
    parsers("{}/1.conllu")
    outputs = "-o", "out", "--rejected", "low", "--confidence-table", "tables"
    merge(*NAMES, *outputs, "--min-confidence", 0.5)
    Path(edited).write_text(parse("mine"))
    assert f"{edited}.~1~" in merge(*NAMES, *outputs, "--min-confidence", 0.5)
    assert "~" not in merge(*NAMES, *outputs, "--min-confidence", 0.4)
    assert copies() == {f"{edited}.~1~": parse("mine")}
    Path("done").mkdir()
    for place in "done", "stanza":
        shutil.copy(f"{edited}.~1~", f"{place}/1.conllu.~1~")
    merge(*NAMES, "-o", "again", "--corrections", "done")
    assert sorted(os.listdir("again")) == [".depagg", "1.conllu"]
    assert "mine" not in Path("again/1.conllu").read_text()


@pytest.mark.parametrize("flag", ["--json", "--html", "--review-file"])
@pytest.mark.parametrize("path", ["out/1.conllu", "./out/.depagg/x.json", "tables/1.conllu.tsv"])
def test_a_report_cannot_take_a_shards_path(folder, flag, path):
    parsers("{}/1.conllu")
    outputs = "-o", "out", "--confidence-table", "tables"
    assert "a merged shard has this path" in refused("merge", *NAMES, *outputs, flag, path)


@pytest.mark.parametrize("command", ["merge -o", "apply -o", "fit -o", "rank --json"])
def test_answers_are_no_output_even_where_they_are_no_input(folder, command):
    files = parsers("{}.conllu")
    Path("monday.conllu").write_text(ANSWERS)
    assert "checked sentences" in refused(*command.split(), "monday.conllu", *files[:2])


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
