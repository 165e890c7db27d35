"""The gold's arcs for the reviewed sentences, found while the merge is scored.

The sentences and the questions are chosen before this, so the gold cannot affect them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.conll.column import DEPREL, FORM
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.evaluation.judge import Judgement
from depagg.report.review import GoldArc, ReviewSentence


class GoldArcs:
    """Adds the gold's arcs to `sentences`, a scored block at a time.

    `lines` has the line that each sentence of the scored merge starts on. The parsers' judgements
    come after `n_merges` others, of which that merge's is the first.
    """

    def __init__(
        self, sentences: Sequence[ReviewSentence], lines: Sequence[int], n_merges: int
    ) -> None:
        self.sentences, self._n_merges = list(sentences), n_merges
        # Scoring may reorder sentences or leave some out, but each keeps its line.
        self._place_at_line = {lines[each.number - 1]: at for at, each in enumerate(sentences)}

    def add(self, judgements: Sequence[Judgement]) -> None:
        """Take in the next block's judgements, one for each system."""
        merge, parsers = judgements[0], judgements[self._n_merges :]
        table = merge.system.parse
        for at in np.flatnonzero(np.isin(table.line, list(self._place_at_line))).tolist():
            place = self._place_at_line[int(table.line[at])]
            shown = self.sentences[place]
            first, stop = table.sentences[at : at + 2].tolist()
            arcs = _gold_arcs(first, stop, merge, parsers)
            words = [replace(word, gold=arcs.get(i)) for i, word in enumerate(shown.words, 1)]
            self.sentences[place] = replace(shown, words=tuple(words))


def _gold_arcs(
    first: int, stop: int, merge: Judgement, parsers: Sequence[Judgement]
) -> dict[int, GoldArc]:
    """Return, by ID, the gold arcs of the merged sentence with the words `first:stop`.

    A word that the gold does not have, or does not score, gets none.
    """
    gold, merged_words = merge.gold.parse, merge.system.paired
    here = (first <= merged_words) & (merged_words < stop)
    word_ids = (merged_words[here] - first + 1).tolist()
    id_of_gold_word = dict(zip(merge.gold.paired[here].tolist(), word_ids, strict=True))
    arcs = {}
    for word, word_id in id_of_gold_word.items():
        head = int(gold.head[word])
        if merge.gold.scored[word] and head != NO_HEAD:
            arcs[word_id] = GoldArc(
                head=0 if head == ROOT else id_of_gold_word.get(head),
                deprel=gold.columns[DEPREL][word],
                head_form="" if head == ROOT else gold.columns[FORM][head],
                is_merged=bool(merge.gold.right[word]),
                parsers=tuple(at for at, parser in enumerate(parsers) if parser.gold.right[word]),
            )
    return arcs
