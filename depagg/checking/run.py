"""Go through a treebank and its parses, a block at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depagg.conll.parse import NO_HEAD
from depagg.conll.read import repair_warnings
from depagg.corpus.blocks import Corpus, read_panel
from depagg.fitted.model import Fitted
from depagg.merging.assemble import assemble
from depagg.merging.pipeline import MergeOptions, choose, score, segmented
from depagg.options import Progress
from depagg.review.suspects import Shortlist
from depagg.review.suspicion import weigh_suspicion
from depagg.trained.scorer import TrainedScorer
from depagg.ud.roles import FOREIGN

_MOST_WORDS = 0.9
# Parsers seldom pass 95 LAS on new text, and often do on what they were trained on.
_LEARNT_BY_HEART = 0.97
_WORDS_TO_TELL = 500


@dataclass(frozen=True)
class Findings:
    shortlist: Shortlist
    warnings: list[str]


def check_corpus(
    corpus: Corpus,
    model: Fitted,
    order: Sequence[int],
    names: Sequence[str],
    top: int,
    progress: Progress | None,
) -> Findings:
    """The corpus has the parsers that `names` lists, then the treebank as a voter and as given."""
    shortlist, own = Shortlist(top, names, order), np.argsort(order)
    options = MergeOptions(trees=False, to="conllu")
    scorer = model.scorer
    assert isinstance(scorer, TrainedScorer)
    repairs = [Counter[str]() for _ in order]
    voted, agreeing = np.zeros((2, len(order)), dtype=np.int64)
    for done, block in enumerate(corpus, 1):
        panel = read_panel(block.reordered(order), len(order))
        if not panel.parses[-1].n_words:
            continue
        scored = score(panel, segmented(panel, model), model, options)
        merged = choose(scored, model, options)
        by_text = scorer.score_by_text(scored.candidates)
        suspicion = weigh_suspicion(merged, int(own[-1]), by_text)
        shortlist.add(merged, assemble(merged, model, options, block.number, False), suspicion)
        table, has_arc = merged.arcs.table[own], merged.arcs.head[own] != NO_HEAD
        voted += has_arc.sum(axis=1)
        agreeing += (has_arc & (table == table[-1])).sum(axis=1)
        for total, at in zip(repairs, own, strict=True):
            total.update(panel.parses[at].repairs)
        if progress:
            progress("checking", done, corpus.n_blocks)

    *parsers, treebank = corpus.sources[: len(order)]
    warnings = repair_warnings([treebank.file], repairs[-1:], gold=True)
    warnings += repair_warnings([source.file for source in parsers], repairs[:-1])
    for source, votes, same in zip(parsers, voted, agreeing, strict=False):
        if votes < _MOST_WORDS * shortlist.n_words and source.reading.role != FOREIGN:
            share = votes / shortlist.n_words
            warnings.append(f"{source.file}: has an arc for {share:.0%} of the treebank's words")
        if votes >= _WORDS_TO_TELL and same >= _LEARNT_BY_HEART * votes:
            warnings.append(
                f"{source.file}: has the treebank's arc for {same / votes:.1%} of the words; "
                "a parser that was trained on these sentences repeats their errors"
            )
    return Findings(shortlist, warnings)
