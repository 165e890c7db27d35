"""Bad files are refused with the place, the cause and the way out, or skipped on request."""

import gzip

import pytest

from depagg import DepaggError
from depagg.limits import MAX_BLOCK_WORDS, MAX_INPUTS, MAX_LINE_BYTES, MAX_SENTENCE_WORDS
from tests.conll.samples import CLEAN, each_row
from tests.parses import merged, scored, warnings_on
from tests.support import arcs_of, row, run, save, sentence

BROKEN_LINES = {
    "head-not-a-number": (CLEAN.replace("6\tnummod", "x\tnummod"), 8, "HEAD is 'x'"),
    "head-negative": (CLEAN.replace("6\tnummod", "-2\tnummod"), 8, "HEAD is '-2'"),
    "head-huge": (CLEAN.replace("6\tnummod", "9" * 30 + "\tnummod"), 8, "HEAD is '999"),
    "head-out-of-range": (CLEAN.replace("6\tnummod", "66\tnummod"), 8, "has 7 words"),
    "id-skips": (CLEAN.replace("7\t.", "9\t."), 10, "7 should come next"),
    "id-repeats": (CLEAN.replace("7\t.", "6\t."), 10, "7 should come next"),
    "id-not-a-number": (CLEAN.replace("7\t.", "x\t."), 10, "ID is 'x'"),
    "space-for-one-tab": (CLEAN.replace("6\tnummod", "6 nummod"), 8, "9 columns"),
    "extra-column": (CLEAN.replace("nummod", "nummod\tx"), 8, "11 columns"),
    "cut-mid-line": (CLEAN[:-20], 27, "columns, not 10"),
    "range-past-the-end": (CLEAN.replace("2-3", "2-9"), 4, "does not fit"),
    "range-backwards": (CLEAN.replace("2-3", "3-2"), 4, "does not fit"),
    "ranges-overlap": (CLEAN.replace("3\tn't", row("3-4", "x") + "3\tn't"), 6, "overlaps"),
    "chatter": ("Here is the parse:\n```\n" + CLEAN + "```\n", 1, "1 column"),
    "ambiguous-spaces": (each_row(CLEAN, " ".join), 8, "ambiguous"),
}
BAD_FILES = {
    "empty": ("", None, "empty", "parser finished"),
    "only-comments": ("# sent_id = 1\n", None, "no words", "--format"),
    "plain-text": ("Zoë can't pay.\n", 1, "not a CoNLL file", "--format"),
    "latin-1": (CLEAN.encode("latin-1"), 2, "not valid UTF-8", "--encoding"),
    "cut-gzip": (gzip.compress(CLEAN.encode())[:-20], None, "cut short", "again"),
    "workbook": (b"PK\x03\x04" + bytes(40), None, "zip", "save it as text"),
    "another-text": (sentence("Hello/0/root there/1/advmod"), 1, "another text", "same text"),
} | {name: (*case, "--skip-invalid") for name, case in BROKEN_LINES.items()}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_input_is_refused_and_the_output_left_whole(name, folder):
    content, line, *phrases = BAD_FILES[name]
    position, files = len(name) % 3, [CLEAN, CLEAN]
    files.insert(position, content)
    (folder / "out").write_text("before")
    result = run("merge", *save(folder, *files), "-o", "out")
    assert result.exit_code
    assert (f"p{position}.conllu" + (f":{line}: " if line else ": ")) in result.stderr
    assert all(phrase in result.stderr for phrase in phrases)
    assert (folder / "out").read_text() == "before"


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_gold_is_refused(name):
    with pytest.raises(DepaggError, match=BAD_FILES[name][2]):
        scored(BAD_FILES[name][0], CLEAN)


@pytest.mark.parametrize("width", [6, 10])
def test_an_unparsed_file_serves_only_as_segmentation(width):
    unparsed = each_row(CLEAN, lambda cells: "\t".join([*cells[:6], "_", "_", *cells[8:]][:width]))
    with pytest.raises(DepaggError, match=r"(?s)input2: this file is not parsed.*--segmentation"):
        merged(CLEAN, unparsed)
    assert merged(CLEAN, CLEAN, segmentation=unparsed).text == CLEAN


@pytest.mark.parametrize("name", BROKEN_LINES)
def test_skip_invalid_reports_the_fault_and_goes_on(name):
    result = merged(CLEAN, BROKEN_LINES[name][0], CLEAN, skip_invalid=True)
    assert result.text == CLEAN
    assert warnings_on("input2", result)
    assert result.parsers[1].voted >= 100 * 11 / 18


def test_a_head_out_of_range_costs_the_sentence_and_a_bad_line_only_its_word():
    files = (BROKEN_LINES[name][0] for name in ("head-out-of-range", "head-not-a-number"))
    voted = [parser.voted for parser in merged(CLEAN, *files, skip_invalid=True).parsers]
    assert voted == pytest.approx([100, 100 * 11 / 18, 100 * 17 / 18])


def test_an_llm_answer_with_chatter_and_spaces_votes():
    answer = (
        "Sure! 1. First, the tree:\n\n```conllu\n1 Dogs _ _ _ _ 2 nsubj _ _\n"
        "2  bark  _  _  _  _  0  root  _  _\n```\n=====\n" + sentence("Cats/2/nsubj purr/0/root")
    )
    expected = sentence("Dogs/2/nsubj bark/0/root") + sentence("Cats/2/nsubj purr/0/root")
    assert arcs_of(merged(answer, answer, skip_invalid=True).text) == arcs_of(expected)


TOO_MUCH = {
    "line": lambda: CLEAN + "x" * 3 * MAX_LINE_BYTES,
    "sentence": lambda: "".join(row(n + 1, "a", n, "dep") for n in range(MAX_SENTENCE_WORDS + 1)),
    "blank-lines": lambda: CLEAN + "\n" * 3 * MAX_BLOCK_WORDS,
}


@pytest.mark.parametrize("name", TOO_MUCH)
@pytest.mark.slow
def test_input_past_a_limit_is_refused_also_when_compressed(name):
    with pytest.raises(DepaggError, match=r"input2:\d+: .*limit of"):
        merged(CLEAN, gzip.compress(TOO_MUCH[name]().encode(), 1))


def test_too_many_inputs_are_refused():
    with pytest.raises(DepaggError, match=f"limit of {MAX_INPUTS}"):
        merged(*[CLEAN] * (MAX_INPUTS + 1))
