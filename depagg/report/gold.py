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
        place = {sentence.number: at for at, sentence in enumerate(sentences)}
        starts = zip(range(1, max(place, default=0) + 1), lines, strict=False)
        # Scoring may reorder sentences or leave some out, but each keeps its line.
        self._place_at_line = {line: place[number] for number, line in starts if number in place}

    def add(self, judgements: Sequence[Judgement]) -> None:
        """Take in the next block's judgements, one for each system."""
        merge = judgements[0].system.parse
        wanted = np.flatnonzero(np.isin(merge.line, list(self._place_at_line)))
        if not len(wanted):
            return
        block = _Block(judgements[0], judgements[self._n_merges :])
        for at in wanted.tolist():
            place = self._place_at_line[int(merge.line[at])]
            shown, own = self.sentences[place], range(*merge.sentences[at : at + 2].tolist())
            words = (
                replace(word, gold=block.arc(number, own))
                for word, number in zip(shown.words, own, strict=True)
            )
            self.sentences[place] = replace(shown, words=tuple(words))


class _Block:
    def __init__(self, merge: Judgement, parsers: Sequence[Judgement]) -> None:
        self._gold, self._parsers = merge.gold, parsers
        self._gold_word = np.full(merge.system.parse.n_words, -1)
        self._gold_word[merge.system.paired] = merge.gold.paired
        self._merged_word = np.full(merge.gold.parse.n_words, -1)
        self._merged_word[merge.gold.paired] = merge.system.paired

    def arc(self, word: int, sentence: range) -> GoldArc | None:
        """Return a merged word's gold arc, or None if the gold scores no such word."""
        gold, true = self._gold.parse, int(self._gold_word[word])
        if true < 0 or not self._gold.scored[true] or gold.head[true] == NO_HEAD:
            return None
        head: int | None = 0
        head_form = ""
        if (true_head := int(gold.head[true])) != ROOT:
            own = int(self._merged_word[true_head])
            head = own - sentence.start + 1 if own in sentence else None
            head_form = gold.columns[FORM][true_head]
        return GoldArc(
            head,
            gold.columns[DEPREL][true],
            head_form,
            bool(self._gold.right[true]),
            tuple(place for place, each in enumerate(self._parsers) if each.gold.right[true]),
        )
