"""What one system got right in one block. Counts add up across blocks; scores come last."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll.parse import FORM, NO_HEAD, ROOT, Parse
from depagg.evaluation.annotation import count_dependents, same_columns, tagged_words
from depagg.evaluation.confusions import count_confusions
from depagg.evaluation.labels import ScoredLabels, ignores_case, is_renamed
from depagg.evaluation.matching import Matching
from depagg.evaluation.official import faults
from depagg.ud import labels as ud
from depagg.ud.roles import CONVERTED

# Keyed by a metric, or by a breakdown and its class, and then "correct", "gold" or "system".
Counts = Counter[tuple[str, ...]]
# A metric, with its correct, gold and system units: each a number, or a mark on every unit.
_Metric = tuple[str, int | Bools, int | Bools, int | Bools]

SHAPE_CLASSES = {"root": ("root", "non-root"), "length": ("root", "1", "2", "3-6", "7+")}


@dataclass(frozen=True)
class Scoring:
    """How to score. Without a `scorer`, CoNLL-U gold gets "ud" and other gold "conll07"."""

    scorer: str | None = None
    by: Sequence[str] = ()
    label_map: Mapping[str, str] = field(default_factory=dict)  # for the systems, never the gold
    confusions: bool = False
    n_merges: int = 0  # so many of the first systems are merges, which have the new labels already

    def scorer_for(self, gold: Parse) -> str:
        return self.scorer or ("ud" if gold.dialect.is_conllu else "conll07")


class Side(NamedTuple):
    """The gold's or the system's words in a comparison."""

    parse: Parse
    labels: ScoredLabels
    paired: Ints  # the words that the other side has too; the two sides' run in step
    scored: Bools  # (N,)
    right: Bools  # (N,) head and label are right


class Judgement(NamedTuple):
    counts: Counts
    gold: Side
    system: Side
    system_sentence: Ints  # the gold sentence that each system word counts toward


def judge(truth: Parse, parse: Parse, matching: Matching, scoring: Scoring) -> Judgement:
    """Compare a system's words with the gold's, and count what is right for each metric."""
    scorer = scoring.scorer_for(truth)
    partner = matching.system_word
    if scorer != "ud" and matching.same_words:
        partner = np.arange(truth.n_words)
    paired = np.flatnonzero(partner >= 0)
    own = partner[paired]
    gold_word = np.full(parse.n_words, NO_HEAD)
    gold_word[own] = paired
    annotated = truth.head != NO_HEAD
    gold_scored = annotated & counted_forms(truth, scorer)
    system_scored = matching.within(annotated) & counted_forms(parse, scorer)
    system_scored[own] = gold_scored[paired]

    labels = ScoredLabels.of(truth, scorer, {}), ScoredLabels.of(parse, scorer, scoring.label_map)
    label_right = same_case = labels[0].hashes[paired] == labels[1].hashes[own]
    if ignores_case(truth, scorer):
        labels = labels[0].lowered(), labels[1].lowered()
        label_right = labels[0].hashes[paired] == labels[1].hashes[own]
    label_right = label_right & gold_scored[paired]
    # ROOT and NO_HEAD index from the end, and so stay themselves.
    head = np.append(gold_word, [NO_HEAD, ROOT])[parse.head[own]]
    head_right = (head == truth.head[paired]) & gold_scored[paired]
    right = head_right & label_right
    gold = Side(truth, labels[0], paired, gold_scored, _marked(truth, paired[right]))
    system = Side(parse, labels[1], own, system_scored, _marked(parse, own[right]))

    metrics: list[_Metric] = [
        ("las", right, gold_scored, system_scored),
        ("uas", head_right, gold_scored, system_scored),
        ("label_accuracy", label_right, gold_scored, system_scored),
        *_segmentation_metrics(gold, system, matching),
        *(_ud_metrics(gold, system, matching) if scorer == "ud" else ()),
    ]
    counts = Counts()
    for metric, *values in metrics:
        for part, value in zip(("correct", "gold", "system"), values, strict=True):
            counts[metric, part] = int(np.sum(value))
    counts["uncovered",] = int(np.sum(~matching.covered))
    counts["lacking",] = matching.lacking
    counts.update(("unofficial", why) for why in _departures(truth, parse, matching, scorer))
    counts["unofficial", "case"] = int(np.sum(right & ~same_case))
    counts["unofficial", "renamed"] = is_renamed(parse, scoring.label_map)
    for breakdown in scoring.by:
        counts.update(_count_classes(gold, system, breakdown))
    if scoring.confusions:
        at = gold_scored[paired]
        pairs = count_confusions(gold.labels, paired[at], system.labels, own[at], head_right[at])
        counts.update({("confusion", *key): size for key, size in pairs.items()})
    sentence = np.append(truth.word_sentence, [0, 0])[gold_word]
    return Judgement(counts, gold, system, np.maximum.accumulate(sentence))


def _marked(parse: Parse, words: Ints) -> Bools:
    marks = np.zeros(parse.n_words, dtype=bool)
    marks[words] = True
    return marks


def counted_forms(parse: Parse, scorer: str) -> Bools:
    if scorer != "conll06":
        return np.ones(parse.n_words, dtype=bool)
    forms, which = parse.columns[FORM].distinct()
    return ~np.array([_is_punctuation(form) for form in forms], dtype=bool)[which]


def _is_punctuation(form: str) -> bool:
    return all(unicodedata.category(char).startswith("P") for char in form)


def _segmentation_metrics(gold: Side, system: Side, matching: Matching) -> Iterator[_Metric]:
    covered, parse = matching.covered, system.parse
    sentences = len(np.unique(parse.word_sentence[covered]))
    yield "tokens", matching.tokens, gold.parse.n_tokens, covered[parse.tokens[:-1]]
    yield "sentences", matching.sentences, gold.parse.n_sentences, sentences
    yield "words", len(gold.paired), gold.parse.n_words, covered


def _ud_metrics(gold: Side, system: Side, matching: Matching) -> Iterator[_Metric]:
    tagged = tagged_words(gold.parse)
    system_tagged = matching.within(tagged)
    system_tagged[system.paired] = tagged[gold.paired]
    same = same_columns(gold.parse, gold.paired, system.parse, system.paired)
    for metric, equal in same.items():
        yield metric, equal & tagged[gold.paired], tagged, system_tagged

    content = [side.labels.among(ud.CONTENT_RELATIONS) & side.scored for side in (gold, system)]
    right = (gold.right & content[0])[gold.paired]
    yield "clas", right, content[0], content[1]
    yield "blex", right & same["lemmas"], content[0], content[1]
    same_morphology = (same["upos"] & same["ufeats"]) | ~tagged[gold.paired]
    sound = _marked(gold.parse, gold.paired[same_morphology]) & gold.right
    # A word's function words are right if both sides have as many as are sound.
    function = [side.labels.among(ud.FUNCTION_RELATIONS) & side.scored for side in (gold, system)]
    n_sound = count_dependents(gold.parse, function[0] & sound)[gold.paired]
    for side, marked in zip((gold, system), function, strict=True):
        right = right & (count_dependents(side.parse, marked)[side.paired] == n_sound)
    yield "mlas", right & same_morphology, content[0], content[1]


def _departures(gold: Parse, system: Parse, matching: Matching, scorer: str) -> Iterator[str]:
    """Yield the keys of `official.REASONS` for which the official scorer would differ."""
    if system.dialect.role == CONVERTED:
        yield "converted"
    if scorer != "ud":
        if not (matching.same_words and np.array_equal(gold.sentences, system.sentences)):
            yield "words"
        if (gold.head == NO_HEAD).any():
            yield "gold_no_head"
        return
    if not matching.same_characters:
        yield "text"
    if (~tagged_words(gold) & (gold.head != NO_HEAD)).any():
        yield "untagged"
    yield from faults(system)
    yield from (f"gold_{fault}" for fault in faults(gold))


def _count_classes(gold: Side, system: Side, breakdown: str) -> Counts:
    counts = Counts()
    for part, side, counted in (
        ("correct", gold, gold.right),
        ("gold", gold, gold.scored),
        ("system", system, system.scored),
    ):
        names, which = classes(breakdown, side.parse.head, side.labels.names, side.labels.which)
        sizes = np.bincount(which[counted & (side.parse.head != NO_HEAD)]).tolist()
        for name, size in zip(names, sizes, strict=False):
            counts[breakdown, name, part] += size
    return counts


def classes(
    breakdown: str, head: Ints, labels: Sequence[str], label: Ints
) -> tuple[Sequence[str], Ints]:
    """Sort arcs by label, length or root: the classes' names, and each arc's class."""
    if breakdown == "label":
        return labels, label
    if breakdown == "root":
        return SHAPE_CLASSES["root"], (head != ROOT).astype(np.int64)
    band = np.searchsorted([1, 2, 3, 7], np.abs(head - np.arange(len(head))), "right")
    return SHAPE_CLASSES["length"], np.where(head == ROOT, 0, band)
