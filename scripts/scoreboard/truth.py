"""A panel's gold, word by word, for the scoreboards that need more than a total."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll.read import Piece, read_piece
from depagg.conll.sources import source_of
from depagg.conll.table import Table
from depagg.evaluation.judge import Scoring, judge
from depagg.options import Reading


@dataclass(frozen=True)
class Marked:
    """A parse, marked against the gold."""

    parse: Table
    gold_word: Ints  # for each of its words, or -1
    right: Bools  # for each of its words

    def las(self, gold: Table, left_out: Bools | None = None) -> float:
        """F1 in percent, without the gold words that are `left_out` and the words for them."""
        left_out = np.zeros(gold.n_words, dtype=bool) if left_out is None else left_out
        counted = ~np.append(left_out, False)[self.gold_word]
        return float(200 * np.sum(self.right & counted) / (np.sum(counted) + np.sum(~left_out)))


def read_whole(file: Path | str, skip_invalid: bool = False) -> Table:
    """A string is a file's content."""
    origin = io.BytesIO(file.encode()) if isinstance(file, str) else file
    source = source_of(origin, "merge", Reading(skip_invalid=skip_invalid))
    return read_piece(Piece(source.file, source.dialect(), b"".join(source.chunks())))


def marked(gold: Table, file: Path | str) -> Marked:
    parse = read_whole(file, skip_invalid=True)
    judgement = judge(gold, parse, Scoring(), is_partial=True)
    gold_word = np.full(parse.n_words, -1)
    gold_word[judgement.system.paired] = judgement.gold.paired
    return Marked(parse, gold_word, judgement.system.right)
