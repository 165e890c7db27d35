"""What several systems get right in one block. Counts add up across blocks; scores come last."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.arrays import Bools, Floats, Ints
from depagg.conll.column import MISC
from depagg.conll.table import Table
from depagg.evaluation.intervals import paired_sums, sentence_counts
from depagg.evaluation.judge import Judgement, Scoring, judge

# Keyed by a system's number, or by "gold", and then by what is counted.
Totals = Counter[tuple[str | int, ...]]

# For each part of a merge that is scored apart, the key in MISC that leaves a word out of it.
LEFT_OUT_BY = {"unchecked": "Checked", "kept": "Dropped"}
# Confidences are counted in a histogram, with so many steps from 0 to 1.
CONFIDENCE_STEPS = 10_000


def count_block(
    gold: Table, systems: Sequence[Table], scoring: Scoring, is_partial: Sequence[bool]
) -> tuple[Totals, list[Judgement]]:
    """Judge each system on one block. `is_partial` marks those with more text than the gold."""
    judgements = []
    for number, system in enumerate(systems):
        own_scoring = replace(scoring, label_map={}) if number < scoring.n_merges else scoring
        judgements.append(judge(gold, system, own_scoring, is_partial[number]))

    totals = Totals({("gold", "scorer", scoring.scorer_for(gold)): 1})
    some_system_is_right = np.any([each.gold.right for each in judgements], axis=0)
    totals["gold", "oracle"] = int(some_system_is_right.sum())
    for kind, n in gold.repairs.items():
        totals["gold", "repair", kind] = n
    for number, judgement in enumerate(judgements):
        for key, n in judgement.counts.items():
            totals[(number, *key)] = n
        for kind, n in judgement.system.parse.repairs.items():
            totals[number, "repair", kind] = n
        if number:
            first, own = sentence_counts(judgements[0]), sentence_counts(judgement)
            for difference, n in _differences(first, own).items():
                totals[(number, "difference", *difference)] = n
            for what, n in paired_sums(first, own).items():
                totals[(number, "paired", *what)] = n
        for cell, n in _confidences(judgement).items():
            totals[(number, "confidence", *cell)] = n
    if scoring.n_merges:
        totals.update(_count_parts(judgements))
    return totals, judgements


def count_mismatches(system: int, left_out: int, doubled: int, moved: int) -> Totals:
    """Count a system's words in sentences that the gold lacks, and its doubled and moved ones."""
    totals = Totals()
    totals[system, "uncovered"] = left_out
    totals[system, "doubled"] = doubled
    totals[system, "moved"] = moved
    totals[system, "unofficial", "text"] = left_out + doubled + moved
    return totals


def written_confidence(parse: Table) -> Floats:
    """Return each word's `Confidence=` in MISC, or NaN."""
    return parse.columns[MISC].array(_confidence_in, np.float64)


def _confidence_in(misc: str) -> float:
    for entry in reversed(misc.split("|")):
        key, _, value = entry.partition("=")
        try:
            if key == "Confidence" and 0 <= float(value) <= 1:
                return float(value)
        except ValueError:
            continue
    return np.nan


def _confidences(judgement: Judgement) -> Counter[tuple[int, int]]:
    """Count the scored words by whether they are right, and by the step of their confidence."""
    system = judgement.system
    confidence = written_confidence(system.parse)
    stated = system.scored & ~np.isnan(confidence)
    step = np.rint(confidence[stated] * CONFIDENCE_STEPS).astype(int)
    return Counter(zip(system.right[stated].astype(int).tolist(), step.tolist(), strict=True))


def _differences(first: Ints, second: Ints) -> Counter[tuple[int, int]]:
    """Count the gold's sentences by how many more right words, and words, the second system has."""
    right, _, words, _ = (second - first).tolist()
    return Counter(zip(right, words, strict=True))


def _count_parts(judgements: Sequence[Judgement]) -> Totals:
    """Count each system's LAS without the words that the first system, the merge, has marked."""
    merge, totals = judgements[0], Totals()
    for part, key in LEFT_OUT_BY.items():
        marked = _has_misc_key(merge.system.parse, key)
        gold_left_out = np.zeros_like(merge.gold.scored)
        gold_left_out[merge.gold.paired] = marked[merge.system.paired]
        for number, each in enumerate(judgements):
            left_out = marked.copy() if each is merge else np.zeros_like(each.system.scored)
            left_out[each.system.paired] = gold_left_out[each.gold.paired]
            totals[number, "part", part, "correct"] = int(np.sum(each.gold.right & ~gold_left_out))
            totals[number, "part", part, "gold"] = int(np.sum(each.gold.scored & ~gold_left_out))
            totals[number, "part", part, "system"] = int(np.sum(each.system.scored & ~left_out))
    return totals


def _has_misc_key(parse: Table, key: str) -> Bools:
    return parse.columns[MISC].array(
        lambda misc: any(entry.partition("=")[0] == key for entry in misc.split("|"))
    )
