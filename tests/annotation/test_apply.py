"""`apply` changes the answered cells of a treebank, and no other byte."""

import gzip
import io
import json

import pytest

import depagg
from tests.annotation.ways import read_in_small_pieces
from tests.support import GOLD, SYSTEMS, arcs_of, row, rows_of, run, save, sentence


def treebank(head=2, deprel="obj", deps="_"):
    """Its second sentence has a range, an empty node and an accent, and its word 4 varies."""
    return (
        sentence("It/2/nsubj works/0/root", "sent_id = a")
        + "# sent_id = b\n#  an   odd comment \n"
        + row(1, "Sal", 0, "root", deps=deps)
        + row("2-3", "del")
        + row(2, "de", 1, "obl")
        + row(3, "el", 2, "det")
        + row("3.1", "x")
        + row(4, "café", head, deprel, misc="Gloss=2 obj")
        + "\n"
    )


def answer(arc, *comments):
    return sentence(f"Sal/_/_ del=2 de/_/_ el/_/_ café/{arc}", *comments)


def applied(saved, *corrections, **options):
    output, saved = io.BytesIO(), saved.encode() if isinstance(saved, str) else saved
    result = depagg.apply(io.BytesIO(saved), list(map(io.StringIO, corrections)), output, **options)
    return output.getvalue(), result


def as_conll09(text):
    def line(w):
        cells = [w.id, w.form, *"______", w.head, "1" if w.id != "1" else "0", w.deprel, "p", *"__"]
        return "\t".join(cells) + "\n"

    return "".join(
        "".join(map(line, (w for w in s if w.id.isdecimal()))) + "\n" for s in rows_of(text)
    )


SAVED_AS = {
    "plain": lambda text: text.encode(),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\r\n", 3).encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: ("\n\n" + text.replace("\n\n", "\n \n\n")).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "Latin-1": lambda text: text.encode("latin-1"),
    "padded cells": lambda text: text.replace("\t", " \t").encode(),
    "spaces": lambda text: text.replace("\t", "    ").encode(),
    "semicolons": lambda text: text.replace("\t", ";").encode(),
    "a line separator": lambda text: text.replace("odd", "odd\u2028\x0c\x85").encode(),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_other_byte_stays(name):
    saved = SAVED_AS[name]
    text, result = applied(saved(treebank()), answer("1/obl:arg"), encoding="latin-1")
    assert text == saved(treebank(1, "obl:arg"))
    assert (result.checked_words, result.changed_words, result.warnings) == (1, 1, ())


def test_conll09_has_its_gold_columns_changed():
    corrections = sentence("Sal/_/_ de/_/_ el/_/_ café/3/nmod")
    text, _ = applied(as_conll09(treebank()), corrections)
    assert text.decode() == as_conll09(treebank(3, "nmod"))


def test_a_head_is_written_as_the_file_numbers_it():
    def text(head):
        return (
            sentence("It/2/nsubj works/0/root")
            + row(3, "a", 0, "root")
            + row(4, "b", 3, "obj")
            + row(5, "c", head, "obj")
            + "\n"
        )

    assert applied(text(3), sentence("a/_/_ b/_/_ c/2/_"))[0].decode() == text(4)


@pytest.mark.parametrize(("arc", "expected"), [("1/_", (1, "obj")), ("_/nmod", (2, "nmod"))])
def test_a_head_or_a_relation_alone_changes_just_that(arc, expected):
    assert applied(treebank(), answer(arc))[0].decode() == treebank(*expected)


def test_a_confirmed_arc_changes_nothing():
    text, result = applied(treebank(deps="0:root"), answer("2/obj"))
    assert text.decode() == treebank(deps="0:root")
    assert (result.checked_words, result.changed_words, result.warnings) == (1, 0, ())


def test_deps_that_may_be_stale_are_named():
    text, result = applied(treebank(deps="0:root"), answer("1/obl"))
    assert text.decode() == treebank(1, "obl", deps="0:root")
    assert result.stale_deps_lines == (12,)
    assert "DEPS" in result.warnings[0]
    assert "line 12" in result.warnings[0]


def test_the_later_answer_wins_with_a_warning():
    text, result = applied(treebank(), answer("1/obl"), answer("_/nmod"))
    assert text.decode() == treebank(1, "nmod")
    assert "corrections1:5: 1 checked word overruled by corrections2" in result.warnings[0]
    assert applied(treebank(), answer("1/_"), answer("1/nmod"))[1].warnings == ()


def test_a_corrected_tag_is_not_dropped_in_silence():
    assert "not the other lemmas, tags" in applied(treebank(), answer("1/obl/NOUN"))[1].warnings[0]


@pytest.mark.parametrize("hint", ["sent_id = c", "sentence_number = 4"])
def test_a_repeated_sentence_is_told_by_its_id_or_number(hint):
    def twice(*arc):
        return treebank() + treebank(*arc).replace("= b", "= c")

    assert applied(twice(), answer("1/obl", hint))[0].decode() == twice(1, "obl")
    with pytest.raises(depagg.DepaggError, match="is 2 times in"):
        applied(twice(), answer("1/obl"))


@pytest.mark.parametrize("in_treebank", ["del=2 ", ""])
@pytest.mark.parametrize("in_answer", ["del=2 ", ""])
def test_a_correction_may_add_or_drop_a_range_line(in_treebank, in_answer):
    saved = sentence(f"Sal/0/root {in_treebank}de/4/case el/4/det café/1/obj")
    text, _ = applied(saved, sentence(f"Sal/_/_ {in_answer}de/_/_ el/_/_ café/1/obl"))
    assert text.decode() == saved.replace("obj", "obl")


def test_range_lines_tell_apart_two_sentences_with_the_same_words():
    apart = sentence("Sal/0/root de/4/case el/4/det café/2/obj")
    text, _ = applied(apart + treebank(), answer("1/obl"))
    assert text.decode() == apart + treebank(1, "obl")


def test_a_faulty_tree_can_be_mended_a_word_at_a_time():
    faulty = sentence("a/0/root b/0/root c/0/root d/5/conj e/4/conj")
    text, _ = applied(faulty, sentence("a/_/_ b/1/conj c/_/_ d/_/obj e/_/_"))
    assert text.decode() == sentence("a/0/root b/1/conj c/0/root d/5/obj e/4/conj")


@pytest.mark.parametrize(
    ("corrections", "error"),
    [
        (sentence("Not/0/root here/1/obj"), "p1.conllu:1: the sentence 'Not here' is not in"),
        (sentence("Sal/0/root del/1/obl café/_/_"), "p1.conllu:1: the sentence 'Sal del café' has"),
        (sentence("Sal/_/_ del=2 de/4/case el/_/_ café/_/_"), "p1.conllu:3: with the treebank's"),
        (answer("0/root"), "p1.conllu:5: 'café' would be a second root"),
        (answer("1/root"), "p1.conllu:5: 'café' would have HEAD 1 and the relation 'root'"),
        (answer("4/obj"), "p1.conllu:5: the checked heads form a cycle"),
        (answer("9/obj"), "p1.conllu:5: HEAD is 9"),
    ],
    ids=["absent", "other words", "cycle", "second root", "root", "own head", "out of range"],
)
def test_an_impossible_correction_is_refused_and_nothing_is_written(folder, corrections, error):
    save(folder, treebank(), corrections)
    done = run("apply", "p0.conllu", "p1.conllu", "-o", "out.conllu")
    assert done.exit_code == 1
    assert error in done.stderr
    assert not (folder / "out.conllu").exists()


def test_a_label_that_the_encoding_would_garble_is_refused():
    with pytest.raises(depagg.DepaggError, match="cannot be changed in place"):
        applied(treebank().encode("latin-1"), answer("1/réf"), encoding="latin-1")


def test_the_command_reads_compressed_files_and_pipes(folder):
    save(folder, gzip.compress(treebank().encode()), answer("1/obl"))
    done = run("apply", "p0.conllu", "p1.conllu", "-o", "out.gz", "--json", "report.json")
    assert gzip.decompress((folder / "out.gz").read_bytes()).decode() == treebank(1, "obl")
    assert done.stderr == "Changed 1 of 1 checked word, in 1 sentence.\n"
    assert json.loads((folder / "report.json").read_text())["changed_words"] == 1
    assert run("apply", "-", "p1.conllu", stdin=treebank()).stdout == treebank(1, "obl")
    assert "also an input" in run("apply", "p0.conllu", "p1.conllu", "-o", "p0.conllu").stderr


def test_a_parse_corrected_by_the_gold_has_its_arcs(monkeypatch):
    read_in_small_pieces(monkeypatch)
    gold = GOLD.read_text()
    shuffled = "\n\n".join(gold.strip().split("\n\n")[::-1]) + "\n\n"
    text, result = applied(SYSTEMS[0].read_bytes(), shuffled)
    assert arcs_of(text.decode()) == arcs_of(gold)
    lines = zip(text.split(b"\n"), SYSTEMS[0].read_bytes().split(b"\n"), strict=True)
    assert sum(new != old for new, old in lines) == result.changed_words > 0


@pytest.mark.parametrize("broken", ["junk\n", "# only this\n", treebank("x"), treebank(9)])
def test_an_error_suggests_no_option_that_apply_lacks(broken):
    for files in (broken, answer("1/obl")), (treebank(), broken):
        with pytest.raises(depagg.DepaggError) as raised:
            applied(*files)
        assert "--" not in raised.value.hint
