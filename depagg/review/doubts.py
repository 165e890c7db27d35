"""The alternatives to the merged arcs: their chances, and the confidence table."""

from typing import NamedTuple

import numpy as np

from depagg.arrays import Floats, Ints
from depagg.conll.parse import DEPREL, FORM, HEAD, ROOT
from depagg.conll.spans import Spans, numerals
from depagg.conll.write import write_table
from depagg.io.tables import encode_table
from depagg.merging.assemble import Assembled, decimals
from depagg.merging.pipeline import Merged

TABLE_HEADER = (
    b"sentence\tsent_id\tid\tform\thead\tdeprel\tconfidence\t"
    b"runner_up_head\trunner_up_deprel\trunner_up_probability\n"
)
_TABLE_DECIMALS = 4


class TableRows(NamedTuple):
    """A block's rows, still without their sentences' numbers, which depend on earlier blocks."""

    rows: Spans
    sentence: Ints
    sent_ids: Spans

    def numbered(self, first: int) -> bytes:
        count = self.sentence.max(initial=0) + 1
        numbers = Spans.of(b"%d" % number for number in range(first, first + count))
        if not len(self.rows):
            return b""
        sent_ids = _as_cells(self.sent_ids)
        return write_table([numbers[self.sentence], sent_ids[self.sentence], self.rows])


def candidate_chances(merged: Merged) -> Floats:
    """(C,) the merged arc has the word's confidence; its rivals share part of what is left."""
    votes, chosen = merged.arcs.votes, merged.decoded.candidate
    own = np.append(merged.probability, 0.0)[chosen]
    room = np.minimum(
        (1 - merged.confidence) / np.maximum(1 - own, 1e-9),
        merged.confidence / np.maximum(own, 1e-9),
    )
    room = np.where(chosen >= 0, room, (1 - merged.confidence) * merged.any_right)
    chance: Floats = merged.probability * room[votes.item]
    chance[chosen[chosen >= 0]] = merged.confidence[chosen >= 0]
    return chance


def candidate_heads(merged: Merged) -> Ints:
    """(C,) as HEAD is written."""
    arcs = merged.arcs
    first_word = arcs.sentences[arcs.word_sentence[arcs.votes.item]]
    return np.where(arcs.candidate_head == ROOT, 0, arcs.candidate_head - first_word + 1)


def relation_spellings(merged: Merged) -> list[str]:
    spellings = merged.labels.spellings()
    return [spellings[label] for label in merged.labels.bare_label.tolist()]


def runners_up(merged: Merged) -> tuple[Ints, Floats]:
    """(N,) each word's likeliest other candidate, or -1, and its chance."""
    chosen, chance = merged.decoded.candidate, candidate_chances(merged)
    chance[chosen[chosen >= 0]] = -1
    best = merged.arcs.votes.best(chance)
    best[best == chosen] = -1
    return best, np.append(chance, 0)[best]


def table_rows(merged: Merged, assembled: Assembled) -> TableRows:
    arcs, columns, (runner_up, chance) = merged.arcs, assembled.treebank.columns, runners_up(merged)
    exists = runner_up >= 0
    relations = _as_cells(Spans.of(name.encode() for name in relation_spellings(merged)))
    cells = [
        numerals(np.arange(arcs.n_words) - arcs.sentences[arcs.word_sentence] + 1),
        _as_cells(columns[FORM - 1]),
        columns[HEAD - 1],
        _as_cells(columns[DEPREL - 1]),
        decimals(merged.confidence, _TABLE_DECIMALS),
        numerals(np.append(candidate_heads(merged), 0)[runner_up]).only(exists),
        relations[np.append(arcs.candidate_relation, 0)[runner_up]].only(exists),
        decimals(chance, _TABLE_DECIMALS).only(exists),
    ]
    rows = Spans.of(write_table(cells).split(b"\n")[:-1] if arcs.n_words else [])
    return TableRows(rows, arcs.word_sentence, assembled.comments.sent_id.compact())


def _as_cells(strings: Spans) -> Spans:
    """Quoted where a TSV reader needs it, and never a formula."""
    distinct, which = strings.distinct()
    column = encode_table(["header"], ([string] for string in distinct), "tsv")
    return Spans.of(column.split(b"\n")[1:-1])[which]
