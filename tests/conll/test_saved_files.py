"""However a file was saved, it is read as the same parse."""

import io
import os
import threading

import conllu
import pytest

import depagg
from tests.conll.samples import CLEAN, DIALECTS, EDITS, ENCODINGS, HABITS, each_row, laid_out
from tests.parses import merged, scored, warnings_on
from tests.support import GOLD, arcs_of, row, run, save, sentence, words_of

KINDS = ENCODINGS | EDITS | HABITS | DIALECTS
# Wrong on every word but the root, so that a vote is lost if the file under test is misread.
RIVAL = each_row(
    CLEAN, lambda c: "\t".join([*c[:7], c[7] if c[7] in ("root", "_") else "acl", *c[8:]])
)


@pytest.mark.parametrize("kind", KINDS)
def test_it_votes_as_the_clean_file_does_in_any_position(kind):
    for position in range(3):
        files = [CLEAN, RIVAL]
        files.insert(position, KINDS[kind](CLEAN))
        assert arcs_of(merged(*files).text) == arcs_of(CLEAN)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "conll09-predicted"])
def test_it_serves_as_gold(kind):
    result = scored(KINDS[kind](CLEAN), CLEAN, scorer="ud")
    assert (result.gold_words, result.systems[0].las) == (18, 100)


def test_conll09_gold_is_read_from_its_gold_columns():
    gold = laid_out(CLEAN, lambda w: [*w[:2], *"_" * 6, w.head, "0", w.deprel, "x", "_", "_"])
    assert scored(gold, CLEAN).systems[0].las == 100
    held = merged(RIVAL, RIVAL, segmentation=gold, keep_arcs=True)
    assert arcs_of(held.text) == arcs_of(CLEAN)


def test_conll09_gold_with_only_predicted_columns_is_read_from_those():
    gold = laid_out(CLEAN, lambda w: [*w[:2], *"_" * 7, w.head, "_", w.deprel, "_", "_"])
    assert scored(gold, CLEAN).systems[0].las == 100


@pytest.mark.parametrize("saved_as", ["utf-8", "cp1252"])
def test_encoding_is_for_files_that_are_not_utf8_however_late_that_shows(monkeypatch, saved_as):
    monkeypatch.setattr("depagg.conll.inputs.CHUNK_BYTES", 100)
    text = sentence("tea/0/root") * 20 + sentence("café/0/root")
    assert merged(*[text.encode(saved_as)] * 2, encoding="cp1252").text == text


@pytest.mark.parametrize(
    "names", ["ID FORM UPOS LEMMA HEAD DEPREL", "ID FORM LEMMA UPOS HEAD DEPREL PARSEME:MWE"]
)
def test_token_lists_from_conllu_plus_keep_their_columns(names):
    cells = {"ID": "1", "FORM": "Go", "LEMMA": "go", "UPOS": "VERB", "HEAD": "0", "DEPREL": "root"}
    line = "\t".join(cells.get(name, "*") for name in names.split())
    sentences = conllu.parse(f"# global.columns = {names}\n{line}\n\n")
    expected = row(1, "Go", 0, "root", lemma="go", upos="VERB") + "\n"
    if "PARSEME" in names:
        ten = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
        expected = f"# global.columns = {ten} PARSEME:MWE\n{expected.strip()}\t*\n\n"
    assert depagg.merge([sentences, sentences]).text == expected


def test_copies_of_a_file_that_declares_the_ten_columns_merge_to_that_file():
    text = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n" + CLEAN
    assert merged(text, text).text == text


@pytest.mark.parametrize("kind", ENCODINGS | EDITS)
def test_its_copies_merge_to_the_clean_bytes(kind):
    assert merged(*[KINDS[kind](CLEAN)] * 2).text == CLEAN


@pytest.mark.parametrize(
    ("kind", "warning"),
    [
        ("no-blank-lines", "found 2 sentences not set off by a blank line"),
        ("root-is-its-own-head", "read 3 words labelled root"),
        ("header", "skipped 1 line of column names"),
        ("crlf", None),
        ("spreadsheet", None),
    ],
)
def test_only_repairs_that_matter_get_a_warning(kind, warning):
    warnings = warnings_on("input2", merged(CLEAN, KINDS[kind](CLEAN), CLEAN))
    assert [warning in each for each in warnings] == ([True] if warning else [])


@pytest.mark.parametrize("head", ["_", "-1", "", "2"])
def test_no_head_or_its_own_is_an_abstention(head):
    silent = sentence(f"a/0/root b/{head}/obj c/1/obj")
    result = merged(silent, silent, sentence("a/0/root b/3/amod c/1/obj"))
    assert arcs_of(result.text)[0][1] == ("b", "3", "amod")
    assert result.parsers[0].voted == pytest.approx(200 / 3)
    assert "abstains on 1 word" in warnings_on("input1", result)[0]


UNUSUAL = {
    "example": GOLD.read_text(),
    "line-separators": row(1, "a\u2028b\x85c\x0bd\x0ce\x1cf", 0, "root") + "\n",
    "two-spaces-in-a-form": row(1, "a  b", 0, "root", lemma="a  b") + "\n",
    "quoted-form": sentence('"Prince"/0/root ""/1/punct'),
    "conllx": sentence("a/0/Pred/V b/1/AuxK/Z c/0/ExD/N"),
    "phead": row(1, "a", 0, "ROOT", deps=0, misc="ROOT") + "\n",
    "enhanced": row(1, "a", 0, "root", deps="0:root") + row("1.1", "b", deps="1:conj") + "\n",
    "misc": sentence("a/0/root/X/Z=1|A=2|flag|A=3 b/1/obj/X/SpaceAfter=No|Gloss=x=y"),
    "misc-with-other-labels": sentence("a/0/ROOT/X/SpaceAfter=No b/1/pobj/X"),
    "free-comments": sentence("a/0/root", "", "note", "note", "a = b = c", "newpar"),
    "old-style-ids": "#sent_id 7\n#text: a\n" + sentence("a/0/root"),
    "padded-id": sentence("a/0/root", "sent_id = 7 "),
    "comments-on-some": sentence("a/0/root")
    + sentence("b/0/root", "sent_id = x", "text = b")
    + sentence("c/0/root"),
    "text-with-two-spaces": sentence("a/0/root b/1/obj", "text = a  b"),
    "typo-on-a-range": row("1-2", "ab", feats="Typo=Yes") + sentence("a/0/root b/1/obj"),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_reading_then_writing_gives_the_same_bytes(name):
    assert merged(*[UNUSUAL[name]] * 3, method=None).text == UNUSUAL[name]


@pytest.mark.parametrize(
    ("kinds", "to", "expected"),
    [
        (("conllx", "eight-columns"), None, "conllx"),
        (("malt-tab", "conll09"), None, "conllx"),
        (("malt-tab", "crlf"), None, "conllu"),
        (("corenlp", "conllu-plus"), None, "conllu"),
        (("conllx", "corenlp"), "conllu", "conllu"),
        (("crlf", "crlf"), "conllx", "conllx"),
    ],
)
def test_the_output_is_conllu_if_any_input_is(kinds, to, expected):
    result = merged(*(KINDS[kind](CLEAN) for kind in kinds), to=to)
    assert result.format == expected
    assert arcs_of(result.text) == arcs_of(CLEAN)
    if expected == "conllx":
        assert not any(mark in result.text for mark in ("# sent_id", "2-3", "SpaceAfter"))


def test_conllu_cut_to_eight_columns_keeps_its_multiword_tokens():
    file = each_row(CLEAN, lambda cells: "\t".join(cells[:8]))
    assert row("2-3", "can't") in merged(file, file).text


def test_format_overrides_the_guess():
    file = sentence("a/0/root b/1/obj")
    assert [merged(file, file, format=f).format for f in (None, "conllx")] == ["conllu", "conllx"]


def test_encoding_is_for_the_files_that_are_not_unicode():
    assert merged(CLEAN, *[CLEAN.encode("latin-1")] * 2, encoding="latin-1").text == CLEAN


def test_standard_input_and_a_named_pipe(folder):
    os.mkfifo("pipe")
    writer = threading.Thread(target=(folder / "pipe").write_text, args=[CLEAN], daemon=True)
    writer.start()
    result = run("merge", "-", "pipe", *save(folder, RIVAL), stdin=ENCODINGS["gzip"](CLEAN))
    assert arcs_of(result.stdout) == arcs_of(CLEAN)


def test_token_lists_and_text_files_go_in_and_token_lists_come_out():
    result = depagg.merge([conllu.parse(CLEAN), io.StringIO(CLEAN)])
    assert "".join(each.serialize() for each in result) == CLEAN


def test_line_ends_in_a_token_list_do_not_break_the_output():
    sentences = conllu.parse(sentence("a/0/root"))
    sentences[0][0]["form"] = "a\rb\nc\td"
    assert words_of(depagg.merge([sentences, sentences]).text)[0][0].form == "a b c d"
