"""Count, block by block, what several systems get right."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from depagg.conll.parse import Parse
from depagg.corpus.blocks import Corpus, read_block
from depagg.corpus.sources import Source
from depagg.evaluation.calibration import histogram, written_confidence
from depagg.evaluation.counts import Judgement, judge
from depagg.evaluation.counts import Scoring as Scoring
from depagg.evaluation.matching import match_words
from depagg.evaluation.parts import count_parts
from depagg.evaluation.significance import differences
from depagg.options import Progress

# Keyed by a system's number, or by "gold", and then by what is counted.
Totals = Counter[tuple[str | int, ...]]
# Called for each block, with a judgement for each system.
Observer = Callable[[Sequence[Judgement]], None]


def count_corpus(
    gold: Source,
    systems: Sequence[Source],
    scoring: Scoring,
    progress: Progress | None = None,
    observe: Observer | None = None,
) -> Totals:
    totals = Totals()
    corpus = Corpus([*systems, gold], given=True)
    with ExitStack() as cleanup:
        for source in corpus.sources:
            if source.path is None:  # It may have to be reordered. A named pipe stays streamed.
                source.keep_for_rereading(cleanup)
        for block in corpus:
            *parses, truth = read_block(block, len(systems))
            partial = [mismatches.left_out > 0 for mismatches in corpus.mismatches]
            totals.update(_count_block(truth, parses, partial, scoring, observe))
            if progress:
                progress("scoring", block.number + 1, corpus.n_blocks)
    for number, mismatches in enumerate(corpus.mismatches[:-1]):
        totals[number, "uncovered"] += mismatches.left_out
        totals[number, "doubled"] += mismatches.doubled
        totals[number, "moved"] += mismatches.moved
        if mismatches.left_out or mismatches.moved or mismatches.doubled:
            totals[number, "unofficial", "text"] += 1
    return totals


def _count_block(
    gold: Parse,
    systems: Sequence[Parse],
    partial: Sequence[bool],
    scoring: Scoring,
    observe: Observer | None,
) -> Totals:
    totals = Totals({("gold", "scorer", scoring.scorer_for(gold)): 1})
    totals.update({("gold", "repair", kind): n for kind, n in gold.repairs.items()})
    some_right = np.zeros(gold.n_words, dtype=bool)
    judgements = []
    for number, system in enumerate(systems):
        matching = match_words(gold, system, partial[number])
        renames = scoring.label_map if number >= scoring.n_merges else {}
        judgement = judge(gold, system, matching, replace(scoring, label_map=renames))
        judgements.append(judgement)
        some_right |= judgement.gold.right
        own: dict[tuple[str | int, ...], int] = {key: int(n) for key, n in judgement.counts.items()}
        own |= {("repair", kind): n for kind, n in system.repairs.items()}
        own |= {
            ("difference", *by): n for by, n in differences(gold, judgements[0], judgement).items()
        }
        confidence = written_confidence(system)
        stated = judgement.system.scored & ~np.isnan(confidence)
        bins = histogram(confidence[stated], judgement.system.right[stated])
        own |= {
            ("confidence", row, step): int(bins[row, step])
            for row, step in np.argwhere(bins).tolist()
        }
        totals.update({(number, *key): n for key, n in own.items()})
    totals["gold", "oracle"] = int(some_right.sum())
    if observe:
        observe(judgements)
    if scoring.n_merges:
        totals.update(count_parts(judgements))
    return totals
