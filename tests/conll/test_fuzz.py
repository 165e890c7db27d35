"""Mutated files give a result or a DepaggError. DEPAGG_FUZZ_SEEDS=500 makes a longer run."""

import os
import random
from contextlib import suppress
from unittest.mock import Mock

import pytest

from depagg import DepaggError
from depagg.conll.column import HEAD
from depagg.conll.dialects import recognise
from depagg.conll.read import Piece, _repaired, read_piece
from tests.conll.samples import CLEAN, DIALECTS, EDITS
from tests.conll.test_frames import TEXT, WRITERS, reply
from tests.parses import merged, scored
from tests.support import is_tree, words_of

SAVED = [CLEAN] * 20 + [save(CLEAN) for save in (EDITS | DIALECTS).values()]
SCRAPS = [
    *'\t\n\r #_"|=:,;-.019\x01\x1a\u00a0\u2028\ufeff\u200b²٣',
    *("", "\n\n", "-1", "0.1", "1-2", "2-2", "1-99", "3.0", "root", "-LRB-", "&amp;", "9" * 12),
    *("SpaceAfter=No", "Confidence=nan", "# sent_id", "# text =", "# newdoc", '""', " \x02"),
]


def mutated(draw, text):
    for _ in range(draw.choice([0, 1, 1, 2, 3, 8])):
        unit = draw.choice(["", "\t", "\t", "\n", "\n\n"])
        parts = text.split(unit) if unit else list(text) or [""]
        at = draw.randrange(len(parts))
        stop = at + draw.choice([0, 1, 1, 1, 1, 2, 30])
        parts[at:stop] = draw.choice([[], [draw.choice(parts)], *[[draw.choice(SCRAPS)]] * 3])
        text = unit.join(parts)
    return text


def has_trees(text):
    in_ten_columns = "\n".join("\t".join(line.split("\t")[:10]) for line in text.split("\n"))
    return all(is_tree([int(word.head) for word in words]) for words in words_of(in_ten_columns))


@pytest.mark.slow
def test_mutated_frames_and_replies_give_trees_or_a_clear_error():
    draw, n_merged = random.Random(0), 0
    saved = [write(TEXT) for write in (*WRITERS.values(), reply)]
    for _ in range(6 * int(os.environ.get("DEPAGG_FUZZ_SEEDS", 10))):
        file = mutated(draw, draw.choice(saved))
        with suppress(DepaggError):
            assert has_trees(merged(file, skip_invalid=draw.random() < 0.5).text)
            n_merged += 1
    assert n_merged > 10


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("DEPAGG_FUZZ_SEEDS", 10))))
def test_mutated_files_give_trees_or_a_clear_error(seed):
    draw = random.Random(seed)
    n_merged = n_scored = 0
    for _ in range(25):
        files = [mutated(draw, draw.choice(SAVED)) for _ in range(draw.randint(2, 3))]
        skip_invalid = draw.random() < 0.8
        options = draw.choice(
            [{}, {"method": None}, {"segmentation": files[0], "keep_arcs": draw.random() < 0.5}]
        )
        with suppress(DepaggError):
            text = merged(*files, skip_invalid=skip_invalid, **options).text
            assert has_trees(text)
            n_merged += 1
        with suppress(DepaggError):
            scorer = draw.choice(["ud", "conll06"])
            result = scored(*files, skip_invalid=skip_invalid, scorer=scorer, by="length")
            assert 0 <= result.systems[0].las <= 100
            n_scored += 1
    # Most damage is slight, so a reader that refuses everything must not pass.
    assert min(n_merged, n_scored) >= 10


def contents(parse):
    cells = [parse.columns[column].hashes for column in range(1, 10) if column != HEAD]
    arrays = [*cells, parse.head, parse.sentences, parse.tokens, parse.token_forms.hashes]
    lines = parse.line[parse.word_sentence] + parse.lines_above
    return [each.tolist() for each in (*arrays, lines)], parse.comments.strings()


@pytest.mark.parametrize("seed", range(int(os.environ.get("DEPAGG_FUZZ_SEEDS", 3))))
def test_the_quick_readers_agree_with_the_line_by_line_one(seed, monkeypatch):
    draw, n_compared = random.Random(seed), 0
    too_slow = Mock(side_effect=DepaggError("no quick reader takes it", ""))
    monkeypatch.setattr("depagg.conll.read._repaired", too_slow)
    for _ in range(150):
        data = mutated(draw, draw.choice(SAVED[18:])).replace("\r", "").encode() + b"\n"
        with suppress(DepaggError):
            piece = Piece("file", recognise(data, "file"), data)
            quick = read_piece(piece)
            assert contents(quick) == contents(_repaired(piece, skip_invalid=True)), data
            n_compared += 1
    assert n_compared >= 8
