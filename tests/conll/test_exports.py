"""What parsers and editors really write: whitespace tokens, running IDs and broken comments."""

import random
import re

import pytest

from depagg import DepaggError
from tests.conll.samples import with_running_ids
from tests.corpus.corpora import conllu, trees, use_blocks_of
from tests.parses import comments_of, merged, scored, warnings_on
from tests.support import arcs_of, row, sentence
from tests.treebanks import blocks_of, random_parse, random_text, validation_errors

# The form and the tag of a whitespace token, as different writers leave them.
WHITESPACE = [
    *((form, "SPACE") for form in (" ", "   ", "\t", "\n", "\n\n", " \n ", "\r\n", "", "_", r"\n")),
    *((form, "X") for form in (" ", "\u3000", "\xa0", "\u2003", "\n", "\t")),
]


def copies(text, **options):
    return merged(text, text, **options)


def with_whitespace(sentences, form, tag, seed):
    """A whitespace token in each sentence, put between some word and its head."""
    draw, lines = random.Random(seed), []
    for words in sentences:
        place, below = draw.randint(0, len(words)), draw.randrange(len(words))
        rows = [[word, head + (head > place), label, "X"] for word, head, label in words]
        space = [form, rows[below][1], "dep" if rows[below][1] else "root", tag]
        rows[below][1:3] = place + 1, rows[below][2].replace("root", "dep")
        rows.insert(place, space)
        for number, (word, head, label, upos) in enumerate(rows, 1):
            lines.append(row(number, word, head, label, upos=upos, lemma=word))
        lines.append("\n")
    return "".join(lines)


@pytest.mark.parametrize(("form", "tag"), WHITESPACE)
def test_whitespace_is_left_out_and_its_dependents_move_up(form, tag):
    sentences = trees(20)
    result = copies(with_whitespace(sentences, form, tag, seed=len(form)))
    assert arcs_of(result.text) == arcs_of(conllu(sentences))
    assert "left out 20 tokens of whitespace" in warnings_on("input1", result)[0]


def test_a_word_before_whitespace_has_a_space_after_it():
    text = "# sent_id = 1\n# text = Go  home\n" + row(1, "Go", 0, "root", misc="SpaceAfter=No")
    text += row(2, "  ", 1, "dep", upos="SPACE") + row(3, "home", 1, "obj") + "\n"
    expected = sentence("Go/0/root home/1/obj", "sent_id = 1", "text = Go home")
    assert copies(text).text == expected


def test_a_sentence_of_whitespace_passes_its_document_mark_on():
    blank = "# newdoc id = d\n# sent_id = 1\n" + row(1, " ", 0, "root", upos="SPACE") + "\n"
    text = copies(blank + sentence("a/0/root", "sent_id = 2")).text
    assert text == sentence("a/0/root", "newdoc id = d", "sent_id = 2")


def test_an_underscore_is_still_a_word():
    text = sentence("a/0/root/X _/1/punct/SYM")
    assert copies(text).text == text


@pytest.mark.parametrize("restart_every", [None, 7])
@pytest.mark.parametrize("comments", [True, False])
@pytest.mark.parametrize("block_rows", [60, 30_000])
@pytest.mark.slow
def test_ids_may_run_through_a_document(monkeypatch, restart_every, comments, block_rows):
    use_blocks_of(monkeypatch, block_rows)
    text = random_parse(random_text(1, 40), 1, 0.2)
    text = text if comments else re.sub(r"(?m)^#.*\n", "", text)
    running = with_running_ids(text, restart_every)
    result = copies(running)
    assert result.text == text
    assert "whose IDs run on" in warnings_on("input1", result)[0]
    assert scored(running, text).systems[0].las == 100


def test_a_running_head_in_another_sentence_is_refused():
    text = with_running_ids(sentence("a/0/root b/1/obj") * 3).replace("\t5\tobj", "\t2\tobj")
    with pytest.raises(DepaggError, match="HEAD is 2, but this sentence has IDs 5 to 6") as caught:
        copies(text)
    assert caught.value.line == 8


@pytest.mark.parametrize(
    "broken", ["We saw\n2 old boats", "We\nsaw 2\n  old boats", "We saw 2\n\nold boats"]
)
def test_a_text_comment_may_run_over_several_lines(broken):
    words = "We/2/nsubj/X saw/0/root/X 2/5/nummod/X old/5/amod/X boats/2/obj/X"
    result = copies(sentence(words, "sent_id = 1", f"text = {broken}"))
    assert comments_of(result.text) == ["# sent_id = 1", "# text = We saw 2 old boats"]
    assert not validation_errors(result.text)


def test_a_stray_line_is_not_taken_for_the_rest_of_the_text():
    text = sentence("We/2/nsubj saw/0/root", "text = We saw\nKilled: out of memory")
    with pytest.raises(DepaggError, match="this line has 1 column") as caught:
        copies(text)
    assert caught.value.line == 2


@pytest.mark.parametrize("step", [2, -1])
def test_sentences_with_running_ids_may_be_picked_out_or_reordered(step):
    text = conllu(trees(9))
    running = blocks_of(with_running_ids(text))[1:][::step]
    assert copies("".join(running)).text == "".join(blocks_of(text)[1:][::step])


def test_a_sentence_that_lost_its_first_rows_is_not_taken_for_running_ids():
    whole = sentence("The/3/det old/3/amod boat/0/root")
    with pytest.raises(DepaggError, match="ID is 3, but 1 should come next"):
        copies(whole + whole.split("\n", 2)[2] + whole)
