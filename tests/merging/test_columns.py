"""How labels, the other columns, MISC and comments are merged."""

import random

import pytest

import depagg
from tests.parses import comments_of, merged, warnings_on
from tests.support import GOLD, arcs_of, row, save, sentence, words_of
from tests.treebanks import validation_errors


def labelled(*labels):
    """Files that differ in the second word's label. A label after a space is the third word's."""
    pairs = ([*label.split(), "obj"][:2] for label in labels)
    return [sentence(f"a/0/root b/1/{second} c/1/{third}") for second, third in pairs]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (("NMOD", "nmod", "amod"), "nmod"),
        (("NMOD OBJ", "NMOD OBJ", "nmod"), "NMOD"),
        (("NMOD OBJ", "nmod"), "nmod"),
        (("nmod:poss", "nmod", "amod"), "nmod:poss"),
        (("nmod:poss", "nmod", "nmod"), "nmod:poss"),
        (("nmod:poss", "nmod obl:tmod", "nmod obl:tmod"), "nmod"),
        (("_", "_", "nmod"), "nmod"),
        (("_", "_"), "dep"),
    ],
)
def test_case_and_subtypes_do_not_split_a_vote(labels, expected):
    assert words_of(merged(*labelled(*labels)).text)[0][1].deprel == expected


def test_another_label_scheme_is_named_until_it_is_mapped(folder):
    ud = GOLD.read_text()
    spacy = ud.replace("\tcase\t", "\tprep\t").replace("\tobl\t", "\tpobj\t")
    result = merged(ud, spacy, spacy)
    assert "label scheme ('prep', 'pobj')" in warnings_on("input2", result)[0]
    assert not warnings_on("input1", result)
    (folder / "map").write_text("prep case\npobj obl\n")
    mapped = merged(ud, spacy, spacy, label_map="map")
    assert (mapped.text, mapped.warnings) == (ud, ())


def test_a_minority_scheme_is_named_where_none_is_ud():
    result = merged(*labelled(*["Sb Atr"] * 3, *["SBJ NK"] * 2))
    assert [warning[:6] for warning in result.warnings if "scheme" in warning] == [
        "input4",
        "input5",
    ]


def tagged(other=None, **columns):
    return row(1, "a", 0, "root", **columns) + row(2, "b", 1, "obj", **(other or {})) + "\n"


def first_word(*files, **options):
    return words_of(merged(*files, **options).text)[0][0]


@pytest.mark.parametrize("column", ["lemma", "xpos", "feats"])
def test_a_blank_is_a_vote_unless_the_file_never_fills_the_column(column):
    filled, blank_here = tagged(**{column: "A=b"}), tagged({column: "C=d"})
    assert getattr(first_word(filled, tagged(), tagged()), column) == "A=b"
    assert getattr(first_word(filled, blank_here, blank_here), column) == "_"


def test_feats_come_from_the_supporters_of_the_winning_tag():
    nouns = [tagged(upos="NOUN", feats=f"Case={case}") for case in ("Nom", "Acc", "Gen")]
    word = first_word(*nouns, *[tagged(upos="VERB", feats="Tense=Past")] * 2)
    assert (word.upos, word.feats[:5]) == ("NOUN", "Case=")


def test_keep_columns_copies_them_from_one_input(folder):
    usual, own = tagged(lemma="x", upos="NOUN"), tagged(lemma="y", upos="VERB", xpos="V")
    paths = save(folder, usual, own, usual)
    assert depagg.merge(paths, keep_columns=paths[1]).text == own


def test_misc_is_merged_key_by_key():
    files = [tagged(misc=misc) for misc in ("NE=PER|Gloss=x", "NE=LOC", "NE=LOC|Lang=en")]
    assert set(first_word(*files).misc.split("|")) == {"NE=LOC", "Gloss=x", "Lang=en"}


def test_each_key_of_misc_is_voted_on_by_the_files_that_use_it():
    draw, size = random.Random(0), 60
    habits = [("start", "NE"), ("start", "NE"), ("Range", "NE"), ("Lang", "NE"), ()]

    def entries(keys, word):
        offered = {"start": word, "Range": f"{word}:9", "NE": draw.choice("AB"), "Lang": "en"}
        own = {key: offered[key] for key in keys if key == "start" or draw.random() < 0.6}
        return own | ({"SpaceAfter": "No"} if draw.random() < 0.4 else {})

    files = [[entries(keys, word) for word in range(size)] for keys in habits]
    fields = [["|".join(f"{x}={y}" for x, y in own.items()) or "_" for own in x] for x in files]
    texts = (
        "".join(row(1, f"w{at}", 0, "root", misc=misc) + "\n" for at, misc in enumerate(own))
        for own in fields
    )
    for at, (word,) in enumerate(words_of(merged(*texts, method="vote").text)):
        written = dict(entry.split("=") for entry in word.misc.split("|") if entry != "_")
        for key in "start", "Range", "NE", "Lang", "SpaceAfter":
            users = [file[at] for file in files if any(key in own for own in file)]
            values = [str(own[key]) for own in users if key in own]
            assert (key in written) == (2 * len(values) >= len(users))
            if key in written:
                assert values.count(written[key]) == max(map(values.count, values))


def test_text_and_spacing_come_from_the_files_that_know_them():
    knows = sentence("Hi/0/root/X/SpaceAfter=No ,you/1/obj/X", "sent_id = 1", "text = Hi,you")
    bare = sentence("Hi/0/root/X ,/3/punct/X you/1/obj/X")
    text = merged(knows, bare, bare).text
    assert [word.misc for word in words_of(text)[0]] == ["SpaceAfter=No", "SpaceAfter=No", "_"]
    assert comments_of(text) == ["# sent_id = 1", "# text = Hi,you"]


def test_comments_go_by_vote_and_free_ones_are_kept():
    comments = [("genre = news", "checked"), ("genre = blog",), ("genre = blog",)]
    text = merged(*(sentence("a/0/root", *each) for each in comments)).text
    assert comments_of(text) == ["# genre = blog", "# checked"]


@pytest.mark.parametrize("valid", [False, True])
@pytest.mark.parametrize("other", ["text en = Walk", "text (corrected) = Went", "newdoc title = A"])
def test_a_key_that_starts_like_a_standard_one_is_another_key(other, valid):
    text = sentence("Go/0/root/VERB", "sent_id = 1", "text = Go", other)
    written = comments_of(merged(text, text, text, valid=valid).text)
    assert written[:2] == ["# sent_id = 1", "# text = Go"]
    assert [line.removeprefix("# ").removeprefix("original_") for line in written[2:]] == [other]


def test_new_sentences_get_unique_ids_and_their_own_text():
    named = sentence("a/0/root b/1/obj", "sent_id = s ", "text = a b", "text_en = A B")
    named += sentence("c/0/root", "sent_id = s-2", "text = c")
    cut = "".join(sentence(f"{form}/0/root") for form in "abc")
    result = merged(named, cut, cut)
    assert [line.partition(" = ")[2] for line in comments_of(result.text)] == [
        *("s ", "a", "s-2b", "b", "s-2", "c")
    ]
    assert any("1 comment left out" in warning for warning in result.warnings)


def test_a_document_start_stays_a_sentence_start():
    marked = sentence("a/0/root", "newdoc id = 1") + sentence("b/0/root", "newdoc id = 2")
    joined = sentence("a/0/root b/1/obj")
    assert merged(marked, joined, joined).text == marked


def test_no_paragraph_starts_right_after_a_token_without_a_space():
    def file(misc, *marks):
        first = sentence(f"a/0/root/X/SpaceAfter=No ./1/punct/X/{misc}", "sent_id = 1", "text = a.")
        return first + sentence("b/0/root/X", *marks, "sent_id = 2", "text = b")

    files = [file("_", "newpar"), file("SpaceAfter=No"), file("SpaceAfter=No")]
    assert not any(map(validation_errors, files))
    assert not validation_errors(merged(*files).text)


def test_a_given_segmentation_keeps_its_comments():
    given = sentence("a/_/_", "sent_id = mine", "checked") + sentence("b/_/_")
    file = sentence("a/0/root b/1/obj", "sent_id = theirs", "text = a b")
    text = merged(file, file, segmentation=given).text
    assert comments_of(text) == comments_of(given)
    assert arcs_of(text) == [[("a", "0", "root")], [("b", "0", "root")]]


@pytest.mark.parametrize(
    ("second", "node", "name"),
    [
        ({"deps": "0:root"}, row("1.1", "x", deps="1:conj"), "DEPS and empty nodes"),
        ({"deps": "0", "misc": "root"}, "", "PHEAD and PDEPREL"),
    ],
)
def test_second_arcs_are_kept_or_blanked_for_the_whole_file(second, node, name):
    opening = row(1, "Go", 0, "root", **second) + node + "\n"
    file = opening + row(1, "No", 0, "root", **second) + "\n"
    other = opening + row(1, "No", 0, "root", **second | {"deps": "1" + second["deps"][1:]}) + "\n"
    kept, blanked = merged(file, file, file), merged(file, file, other)
    assert kept.text == file
    assert blanked.text == sentence("Go/0/root") + sentence("No/0/root")
    assert not warnings_on(name, kept)
    assert warnings_on(f"{name} are blanked", blanked)
