"""The marks of the page's file: edited tags, and arcs that were moved but not checked."""

from itertools import permutations

import pytest

import depagg
from tests.annotation.ways import answered, both_ways, by_apply, by_merge, parsed, rows
from tests.parses import merged, opened
from tests.support import run, save

# "men" is put under "hats", which was under "men", so the page has moved "hats".
TEXT = parsed(hats={"head": 3, "deprel": "nmod"})
UNDER_HATS = {"head": 5, "deprel": "nmod"}
MOVED = answered(men=UNDER_HATS, hats={"head": 2, "deprel": "obj", "misc": "Answer=Moved"})


def test_apply_writes_the_marked_cells_and_no_others():
    cells = {"lemma": "human being", "upos": "PROPN", "xpos": "NNS", "feats": "_"}
    file = answered(men=cells | {"misc": "SpaceAfter=No|Edited=Feats,Lemma"})
    text, [warning] = by_apply(parsed(), file)
    assert text == parsed(men={"lemma": "human being", "feats": "_"})
    assert warning.endswith("of 1 word: corrections:3")


def test_an_edit_that_the_layout_cannot_hold_is_refused():
    with pytest.raises(depagg.DepaggError, match="cannot be changed in place"):
        by_apply(parsed().replace("\t", ";"), answered(I={"lemma": "a;b", "misc": "Edited=Lemma"}))


@both_ways
def test_edits_add_up_and_the_later_wins_with_a_warning(way):
    first = answered(men={"lemma": "men", "upos": "X", "misc": "Edited=Lemma,Upos"})
    second = answered(men={"upos": "PROPN", "head": 2, "deprel": "iobj", "misc": "Edited=Upos"})
    text, [warning] = way(parsed(), first, second)
    assert rows(text) == rows(parsed(men={"lemma": "men", "upos": "PROPN", "deprel": "iobj"}))
    assert "corrections1:3" in warning


def test_an_earlier_files_tag_on_an_open_word_is_not_lost():
    first = answered(men={"upos": "PROPN"}, I={"head": 2})
    text, _ = by_merge(parsed(), first, answered(men={"head": 2, "deprel": "obj"}))
    assert rows(text) == rows(parsed(men={"upos": "PROPN"}))


def test_apply_writes_a_moved_arc_and_counts_it_apart(folder):
    done = run("apply", *save(folder, TEXT, MOVED))
    assert done.stdout == parsed(men=UNDER_HATS, hats={"head": 2, "deprel": "obj"})
    assert "Changed 1 of 1 checked word, in 1 sentence, and moved 1 more" in done.stderr


@both_ways
def test_a_moved_arc_yields_to_an_answer_in_any_order(way):
    answer = {"head": 1, "deprel": "appos"}
    for files in permutations([MOVED, answered(hats=answer), answered(I={"head": 2})]):
        text, warnings = way(TEXT, *files)
        assert (rows(text), warnings) == (rows(parsed(men=UNDER_HATS, hats=answer)), [])


@both_ways
def test_a_move_lapses_with_the_answer_that_caused_it(way):
    assert rows(way(TEXT, MOVED, answered(men={"head": 2, "deprel": "obj"}))[0]) == rows(TEXT)


@both_ways
def test_of_two_answers_that_make_a_cycle_the_one_that_the_page_moved_gives_way(way):
    earlier = answered(
        **{"with": {"head": 5, "deprel": "case"}}, hats={"head": 3, "deprel": "nmod"}
    )
    later = MOVED.replace("5\tnmod", "4\tnmod")
    text, [warning] = way(TEXT, earlier, later)
    assert [line.split("\t")[6] for line in rows(text)][2:4] == ["4", "5"]
    assert "corrections1:5" in warning


def test_a_merge_does_not_call_a_moved_arc_checked():
    result = merged(TEXT, TEXT, corrections=opened(MOVED), confidence=True)
    assert (result.text.count("Checked="), result.corrections.checked_words) == (1, 1)


@pytest.mark.parametrize("in_folders", [False, True])
def test_a_pages_file_with_every_tag_is_refused_as_a_parsers(folder, in_folders):
    texts = {"a": parsed(), "b": parsed(), "c": "# depagg_answers = 2\n" + parsed()}
    for name, text in texts.items():
        (folder / name).mkdir()
        save(folder / name, text)
    inputs = [name if in_folders else f"{name}/p0.conllu" for name in texts]
    assert f"{inputs[2]}: this is a corrections file" in run("merge", *inputs, "-o", "out").stderr
