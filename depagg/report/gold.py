"""The gold's arcs for the reviewed sentences, found while the merge is scored.

The sentences and the questions are chosen before this, so the gold cannot affect them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.arrays import Ints, offsets
from depagg.conll.column import DEPREL, FORM
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.evaluation.judge import Judgement
from depagg.report.review import GoldArc, LostWord, ReviewSentence, ReviewWord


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
        shown = np.flatnonzero(np.isin(table.line, list(self._place_at_line))).tolist()
        if not shown:
            return
        block = _ScoredBlock(merge, parsers)
        for at in shown:
            place = self._place_at_line[int(table.line[at])]
            sentence, span = self.sentences[place], range(*table.sentences[at : at + 2])
            words = (
                block.with_gold(*each, span) for each in zip(sentence.words, span, strict=True)
            )
            self.sentences[place] = replace(sentence, words=tuple(words))


class _ScoredBlock:
    """Gives each scored word of the gold to one merged word, so the errors are the scorer's."""

    def __init__(self, merge: Judgement, parsers: Sequence[Judgement]) -> None:
        self._merge, self._parsers = merge, parsers
        pairs = list(zip(merge.gold.paired.tolist(), merge.system.paired.tolist(), strict=True))
        self._merged_word, self._gold_word = dict(pairs), {own: true for true, own in pairs}
        words = np.arange(merge.gold.parse.n_words)
        self._has_word = [np.isin(words, parser.gold.paired) for parser in parsers]
        lost = np.setdiff1d(words[merge.gold.scored], merge.gold.paired)
        self._lost_at = defaultdict(list)
        for word, place in zip(lost.tolist(), _places_in_merge(lost, merge).tolist(), strict=True):
            self._lost_at[place].append(word)

    def with_gold(self, shown: ReviewWord, word: int, sentence: range) -> ReviewWord:
        """Return a word with its gold arc, and with the gold's lost words that start at it."""
        gold, true = self._merge.gold, self._gold_word.get(word)
        lost = (
            LostWord(
                gold.parse.columns[FORM][each],
                self._arc(each, sentence),
                tuple(at for at, has_word in enumerate(self._has_word) if has_word[each]),
            )
            for each in self._lost_at[word]
        )
        return replace(
            shown,
            gold=self._arc(true, sentence) if true is not None and gold.scored[true] else None,
            is_miscut=true is None and bool(self._merge.system.scored[word]),
            lost=tuple(lost),
        )

    def _arc(self, word: int, sentence: range) -> GoldArc:
        """Return a gold word's arc, with its head as an ID in that merged sentence."""
        gold, head = self._merge.gold.parse, int(self._merge.gold.parse.head[word])
        merged_head = self._merged_word.get(head, -1)
        head_id = merged_head - sentence.start + 1 if merged_head in sentence else None
        return GoldArc(
            head=0 if head == ROOT else head_id,
            deprel=gold.columns[DEPREL][word],
            head_form="" if head == ROOT else gold.columns[FORM][head],
            is_merged=bool(self._merge.gold.right[word]),
            parsers=tuple(at for at, parser in enumerate(self._parsers) if parser.gold.right[word]),
        )


def _places_in_merge(lost: Ints, merge: Judgement) -> Ints:
    """Return the merged word in which each of these gold words starts.

    Characters are counted from the last word that both have. If no merged word stands between
    that and the next such word, the former serves.
    """
    gold_start, start = _starts(merge.gold.parse), _starts(merge.system.parse)
    n_words, pair = merge.system.parse.n_words, np.searchsorted(merge.gold.paired, lost)
    gold_first = np.append(0, merge.gold.paired + 1)[pair]
    first = np.append(0, merge.system.paired + 1)[pair]
    last = np.append(merge.system.paired, n_words)[pair] - 1
    character = start[first] + gold_start[lost] - gold_start[gold_first]
    places: Ints = np.minimum(np.searchsorted(start, character, "right") - 1, last).clip(0)
    return places


def _starts(table: Table) -> Ints:
    """(N + 1,) return how many characters, other than spaces, precede each word."""
    return offsets(table.columns[FORM].array(lambda form: len(form.replace(" ", "")), np.int64))
