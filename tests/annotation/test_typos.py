"""A sentence whose spelling a person mended is found, reported and written as given."""

import random
import re

import pytest

import depagg
from tests.annotation.ways import held
from tests.corpus.corpora import use_blocks_of
from tests.parses import merged, opened
from tests.support import run, save, sentence, words_of
from tests.treebanks import blocks_of, random_parse, random_text, validation_errors

TEXT = [
    "Otters slept under the old bridge .",
    "TThe ferry left the the harbour in paris with fourty hens",
    "Thanks .",
    "Rain fell on barn all night .",
    "Thnaks .",
    "We sold twelve baskets of pears .",
]


def chain(text, *comments, label="dep"):
    first, *others = text.split()
    words = [f"{first}/0/root/X", *(f"{form}/{n}/{label}/X" for n, form in enumerate(others, 1))]
    return sentence(" ".join(words), *comments)


PARSE = "".join(chain(x, f"sent_id = {n}", f"text = {x}") for n, x in enumerate(TEXT, 1))


def texts_of(result):
    return [" ".join(word.form for word in words) for words in words_of(result.text)]


@pytest.mark.parametrize("hint", ["sent_id", "neighbours"])
@pytest.mark.parametrize(
    ("at", "old", "new", "said"),
    [
        (1, "fourty", "forty", "'forty' for 'fourty'"),
        (1, "TThe", "The", "'The' for 'tthe'"),
        (1, "hens", "hen", "'hen' for 'hens'"),
        (1, "the the", "the", "'the' removed"),
        (1, "paris", "París", "'París' for 'paris'"),
        (3, "on barn", "on the barn", "'the' added"),
        (3, "night .", "night . !", "'!' added"),
        (4, "Thnaks", "Thanks", "'Thanks' for 'thnaks'"),
    ],
)
def test_a_mended_sentence_takes_the_place_of_the_typo(hint, at, old, new, said):
    wanted = [text.replace(old, new) if n == at else text for n, text in enumerate(TEXT)]
    if hint == "sent_id":
        file = [chain(wanted[n], f"sent_id = {n + 1}", label="obj") for n in (5, at, 0)]
    else:
        file = [chain(wanted[n], f"sent_id = x{n}", label="obj") for n in (at - 1, at, at + 1)]
    result = held(PARSE, PARSE, corrections=opened("".join(file)))
    assert texts_of(result) == wanted == re.findall("# text = (.*)", result.text)
    assert words_of(result.text)[at][1].deprel == "obj"
    assert sum(said in warning for warning in result.warnings) == 1
    assert validation_errors(result.text) == ""


def test_a_sentence_may_be_split_and_mended_in_both_halves():
    halves = ["The ferry left the harbour", "in paris with forty hens"]
    file = "".join(chain(half, "sent_id = 2") for half in halves)
    result = held(PARSE, PARSE, corrections=opened(file))
    assert texts_of(result) == [TEXT[0], *halves, *TEXT[2:]]


def test_the_words_round_a_mended_one_keep_the_parsers_arcs():
    file = " ".join(f"{form}/_/_" for form in TEXT[3].replace("fell", "falls").split())
    result = held(PARSE, PARSE, corrections=opened(sentence(file, "sent_id = 4")))
    assert result.text == PARSE.replace("fell", "falls")


def test_a_download_from_before_or_after_the_mending_adds_to_it():
    mended = TEXT[3].replace("fell", "falls")
    for shown in TEXT[3], mended:
        words = " ".join(f"{x}/1/obl" if x == "night" else f"{x}/_/_" for x in shown.split())
        download = sentence(words, "sent_id = mine", "depagg_answers = 2")
        files = [chain(TEXT[2]) + chain(mended, "sent_id = mine"), download]
        result = held(PARSE, PARSE, corrections=list(map(opened, files)))
        assert (texts_of(result)[3], words_of(result.text)[3][5].deprel) == (mended, "obl")


@pytest.mark.parametrize(
    "file",
    [
        chain("Snow lay on the hill all day .", "sent_id = 4"),  # another sentence with that ID
        chain("Rain falls on barn all night .", "sent_id = x"),  # nothing says where it is
        chain(TEXT[3], "sent_id = 4") + chain("Rain falls on barn all night .", "sent_id = 4"),
    ],
)
def test_anything_else_is_refused(file):
    with pytest.raises(depagg.DepaggError, match="not in the merged text"):
        held(PARSE, PARSE, corrections=opened(file))


def test_an_id_of_another_scheme_does_not_move_a_sentence_onto_its_lookalike():
    result = held(PARSE, PARSE, corrections=opened(chain("Thanks .", "sent_id = 5")))
    assert texts_of(result) == TEXT


@pytest.mark.parametrize("seed", range(2))
def test_random_typos_in_recut_sentences_of_many_blocks(monkeypatch, seed):
    use_blocks_of(monkeypatch, 120)
    text, draw = [x for x in random_text(seed, 40) if len(x) > 4], random.Random(seed)
    parses = [random_parse(text, 10 * seed + n, 0.05) for n in range(2)]
    for words in text[1::3]:
        at = draw.randrange(1, len(words) - 1)
        words[at : at + 1] = draw.choice(
            [[words[at] + "q"], ["q" + words[at][1:]], ["q", words[at]]]
        )
    mine = random_parse(text, 99, 0.0).replace("sent_id = ", "sent_id = x")
    result = merged(*parses, corrections=opened(mine))
    for given, written in zip(blocks_of(mine), blocks_of(result.text), strict=True):
        assert [w._replace(lemma="") for w in words_of(given)[0]] == [
            w._replace(lemma="") for w in words_of(written)[0]
        ]


def test_every_broken_sentence_of_every_file_is_named_in_one_run(folder):
    first = [
        chain(TEXT[0]).replace("2\tdep", "9\tdep"),
        chain(TEXT[2]).replace("0\troot", "2\tdep"),
        chain(TEXT[3]).replace("\tX\t", "\t", 1),
        chain(TEXT[5]).replace("2\tdep", "0\troot"),
    ]
    second = [chain(TEXT[0]).replace("dep", "nmod poss", 1), chain(TEXT[5]), chain("Not here")]
    *parses, one, two = save(folder, PARSE, PARSE, "".join(first), "".join(second))
    done = run("merge", *parses, "--corrections", one, "--corrections", two, "--method", "vote")
    assert done.exit_code != 0
    named = re.findall(r"p(\d)\.conllu:(\d+):", done.stderr)
    assert named == [("2", "3"), ("2", "9"), ("2", "12"), ("2", "22"), ("3", "2"), ("3", "17")]
