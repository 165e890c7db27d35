"""What holds for any panel, tried on seeded random ones."""

import random

import pytest

from tests.parses import merged
from tests.support import SYSTEMS, is_tree, words_of
from tests.treebanks import (
    blocks_of,
    characters_of,
    random_parse,
    random_text,
    validation_errors,
)

SEEDS = range(8)
METHODS = ("vote", "families", "exchangeable", "trained")


def recut_panel(seed):
    draw, text = random.Random(seed), random_text(seed, 12)
    size = draw.randint(2, 5)
    return text, [random_parse(text, draw.random(), draw.random() / 2) for _ in range(size)]


def gappy_panel(seed):
    """Each file also lacks some sentences, and some words or has them respelt."""
    draw, text, files = random.Random(seed), random_text(seed, 25), []
    for _ in range(draw.randint(2, 5)):
        kept = [
            [word + "q" * (draw.random() < 0.03) for word in words if draw.random() < 0.97]
            for words in text[: draw.choice([25, 25, 18])]
            if draw.random() < 0.93
        ]
        files.append(random_parse(kept, draw.random(), 0.1))
    return files


def assert_trees(text):
    for words in words_of(text):
        heads = [int(word.head) for word in words]
        assert is_tree(heads)
        assert heads.count(0) == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_recut_files_merge_to_valid_trees_over_the_same_characters(seed):
    text, files = recut_panel(seed)
    assert not validation_errors(files[0])
    result = merged(*files, method=METHODS[seed % len(METHODS)]).text
    assert characters_of(result) == "".join(map("".join, text))
    assert_trees(result)
    assert not validation_errors(result)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_files_with_gaps_merge_to_valid_conllu(seed):
    assert not validation_errors(
        merged(*gappy_panel(seed), method=METHODS[seed % len(METHODS)]).text
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_the_inputs_changes_no_byte(seed):
    files = gappy_panel(seed) if seed % 2 else recut_panel(seed)[1]
    method = METHODS[seed % len(METHODS)]
    assert merged(*files, method=method).text == merged(*files[::-1], method=method).text


@pytest.mark.parametrize("seed", SEEDS)
def test_copies_of_a_file_merge_to_that_file(seed):
    file = recut_panel(seed)[1][0]
    assert merged(*[file] * (2 + seed % 2), method=METHODS[seed % len(METHODS)]).text == file


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_given_segmentation_is_the_one_written(seed):
    text, files = recut_panel(seed)
    given = random_parse(text, seed, 0.3)
    result = merged(*files, segmentation=given, method=METHODS[seed % len(METHODS)]).text

    def outline(text):
        return [line.split("\t")[:2] for line in text.split("\n")]

    assert outline(result) == outline(given)
    assert not validation_errors(result)


@pytest.mark.parametrize("seed", SEEDS)
def test_sentences_that_one_file_in_three_lacks_are_all_written(seed):
    draw = random.Random(seed)
    whole = random_parse(random_text(seed, 30), seed, 0.2)
    sentences = blocks_of(whole)
    lacks = [draw.randrange(8) for _ in sentences]
    files = [
        "".join(each for each, lacking in zip(sentences, lacks, strict=True) if lacking != file)
        for file in range(3)
    ]
    assert words_of(merged(*files).text) == words_of(whole)


@pytest.mark.slow
def test_the_example_panel_merges_to_valid_conllu():
    assert not validation_errors(merged(*(f.read_text() for f in SYSTEMS), method=None).text)
