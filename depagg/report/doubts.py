"""The alternatives to the merged arcs: their chances, and the table of `--confidence-table`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Floats, Ints
from depagg.conll.column import DEPREL, FORM, Column, numerals
from depagg.conll.sheets import encode_table
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.conll.write import to_tsv
from depagg.merging.assemble import decimals, sent_ids_of
from depagg.merging.pipeline import Merged

TABLE_HEADER = (
    b"sentence\tsent_id\tid\tform\thead\tdeprel\tconfidence\t"
    b"runner_up_head\trunner_up_deprel\trunner_up_probability\n"
)
_DECIMALS = 4


def candidate_chances(merged: Merged) -> Floats:
    """(C,) return each candidate's chance, where the merged arc has the word's confidence.

    Its rivals keep their proportions, within what that confidence leaves.
    """
    chosen, confidence = merged.decoded.candidate, merged.confidence
    is_proposed = chosen >= 0  # Otherwise the tree needed an arc that is no candidate.
    own = _picked(merged.probability, chosen)
    # The rivals must fit in what is left, and must not gain on the merged arc.
    scale = np.minimum(
        (1 - confidence) / np.maximum(1 - own, 1e-9), confidence / np.maximum(own, 1e-9)
    )
    scale = np.where(is_proposed, scale, (1 - confidence) * merged.any_right)
    chance: Floats = merged.probability * scale[merged.arcs.votes.item]
    chance[chosen[is_proposed]] = confidence[is_proposed]
    return chance


def _picked(values: NDArray[Any], candidate: Ints) -> NDArray[Any]:
    """(N,) return the value of each word's candidate, or 0 where that is -1, for none."""
    return np.append(values, 0)[candidate]


def candidate_heads(merged: Merged) -> Ints:
    """(C,) return each candidate's head as HEAD is written."""
    arcs = merged.arcs
    first_word = arcs.sentences[arcs.word_sentence[arcs.votes.item]]
    return np.where(arcs.candidate_head == ROOT, 0, arcs.candidate_head - first_word + 1)


def relation_spellings(merged: Merged) -> list[str]:
    """Return how each relation is written without a subtype."""
    spellings = merged.labels.spellings()
    return [spellings[label] for label in merged.labels.bare_label.tolist()]


def runners_up(merged: Merged) -> tuple[Ints, Floats]:
    """(N,) return each word's likeliest other candidate, or -1, and its chance."""
    chosen, chance = merged.decoded.candidate, candidate_chances(merged)
    chance[chosen[chosen >= 0]] = -1  # below every rival's
    best = merged.arcs.votes.best(chance)
    best[best == chosen] = -1
    return best, _picked(chance, best)


class TableRows(NamedTuple):
    """A block's rows, still without their sentences' numbers, which depend on earlier blocks."""

    columns: list[Column]  # from `id` on
    sentence: Ints  # of each row
    sent_ids: Column  # of each sentence

    def numbered(self, first: int) -> bytes:
        """Return the rows, where the block's first sentence has this number."""
        numbers = Column.of(map(str, range(first, first + len(self.sent_ids))))
        return to_tsv(
            [numbers[self.sentence], _quoted(self.sent_ids)[self.sentence], *self.columns]
        )


def table_rows(merged: Merged, table: Table) -> TableRows:
    """Return a row for each word of a merged block. `table` is the block's output."""
    runner_up, chance = runners_up(merged)
    relation = _picked(merged.arcs.candidate_relation, runner_up)
    of_runner_up = [
        numerals(_picked(candidate_heads(merged), runner_up)),
        _quoted(Column.of(relation_spellings(merged)))[relation],
        decimals(chance, _DECIMALS),
    ]
    columns = [
        numerals(table.word_id),
        _quoted(table.columns[FORM]),
        numerals(table.head_id),
        _quoted(table.columns[DEPREL]),
        decimals(merged.confidence, _DECIMALS),
        *(column.replaced(runner_up < 0, "") for column in of_runner_up),
    ]
    return TableRows(columns, table.word_sentence, sent_ids_of(table))


def _quoted(column: Column) -> Column:
    """Return cells that are quoted where a TSV reader needs it, and are never a formula."""
    strings, which = column.distinct()
    encoded = encode_table(["header"], ([string] for string in strings), "tsv")
    _header, *cells = encoded.decode().removesuffix("\n").split("\n")
    return Column.of(cells)[which]
