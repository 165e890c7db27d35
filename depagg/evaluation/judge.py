"""Compare one system with the gold: which words it has right, and its counts for each metric."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll.column import DEPREL, FEATS, FORM, LEMMA, UPOS, XPOS, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT, in_cycle
from depagg.evaluation.pairing import WordPairing, pair_words
from depagg.ud import labels as ud
from depagg.ud.schemes import CONVERTED, rename

# Keyed by a metric, or by a breakdown and its class, and then "correct", "gold" or "system".
Counts = Counter[tuple[str, ...]]
# A metric, with its correct, gold and system units: each a number, or a mark on every unit.
_Metric = tuple[str, int | Bools, int | Bools, int | Bools]

SHAPE_CLASSES = {"root": ("root", "non-root"), "length": ("root", "1", "2", "3-6", "7+")}

# What makes the official UD scorer refuse a file, whatever it is compared with.
_FAULTS = {
    "no_head": "a word without a HEAD",
    "cycle": "a cycle",
    "roots": "a sentence with several roots",
    "mended": "lines that had to be mended",
}
# Why a score may not be the one that the official scorer would give.
REASONS = {
    "text": "its text differs from the gold's",
    "words": "its words or sentences differ from the gold's",
    "case": "the case of labels was ignored",
    "renamed": "its labels were renamed",
    "converted": "it was converted to UD",
    "untagged": "gold words without UPOS were left out of the tags' scores",
    **{fault: f"it has {phrase}" for fault, phrase in _FAULTS.items()},
    **{f"gold_{fault}": f"the gold has {phrase}" for fault, phrase in _FAULTS.items()},
}
# The official scorer reads these repairs as they are, or they have a fault of their own.
_NOT_MENDING = ("one_word_range", "no_head")


@dataclass(frozen=True)
class Scoring:
    """How to score. Without a `scorer`, CoNLL-U gold gets "ud" and other gold "conll07"."""

    scorer: str | None = None
    by: Sequence[str] = ()
    label_map: Mapping[str, str] = field(default_factory=dict)  # for the systems, never the gold
    confusions: bool = False
    n_merges: int = 0  # so many of the first systems are merges, which have the new labels already

    def scorer_for(self, gold: Table) -> str:
        return self.scorer or ("ud" if gold.dialect.is_conllu else "conll07")


class Side(NamedTuple):
    """The gold's or the system's words in a comparison."""

    parse: Table
    labels: Column  # as the scorer compares them
    paired: Ints  # the words that the other side has too; the two sides' run in step
    scored: Bools  # (N,)
    right: Bools  # (N,) head and label are right


class Judgement(NamedTuple):
    counts: Counts
    gold: Side
    system: Side
    system_sentence: Ints  # the gold sentence that each system word counts toward


def judge(truth: Table, parse: Table, scoring: Scoring, is_partial: bool = False) -> Judgement:
    """Compare a system's words with the gold's, and count what is right for each metric.

    Words that the gold lacks count as errors, unless the gold `is_partial`.
    """
    scorer, pairing = scoring.scorer_for(truth), pair_words(truth, parse, is_partial)
    by_position = scorer != "ud" and pairing.same_words
    system_word = np.arange(truth.n_words) if by_position else pairing.system_word
    paired = np.flatnonzero(system_word >= 0)  # gold words
    partners = system_word[paired]  # the system's words for them

    annotated = truth.head != NO_HEAD
    gold_scored = annotated & counted_words(truth, scorer)
    system_scored = pairing.within(annotated) & counted_words(parse, scorer)
    system_scored[partners] = is_scored = gold_scored[paired]

    gold_labels = scored_labels(truth, scorer, {})
    labels = scored_labels(parse, scorer, scoring.label_map)
    same_as_written = _same(gold_labels[paired], labels[partners])
    if _ignores_case(truth, scorer):
        gold_labels, labels = gold_labels.map(str.lower), labels.map(str.lower)
    label_right = _same(gold_labels[paired], labels[partners]) & is_scored
    head_right = (_heads_in_gold(parse, partners, paired) == truth.head[paired]) & is_scored
    right = head_right & label_right
    gold = Side(truth, gold_labels, paired, gold_scored, _marked(truth, paired[right]))
    system = Side(parse, labels, partners, system_scored, _marked(parse, partners[right]))

    counts = _count_metrics(
        ("las", right, gold_scored, system_scored),
        ("uas", head_right, gold_scored, system_scored),
        ("label_accuracy", label_right, gold_scored, system_scored),
        *_segmentation_metrics(gold, system, pairing),
        *(_ud_metrics(gold, system, pairing) if scorer == "ud" else ()),
    )
    counts["uncovered",] = int(np.sum(~pairing.covered))
    counts["lacking",] = pairing.lacking
    counts.update(("unofficial", why) for why in _departures(truth, parse, pairing, scorer))
    counts["unofficial", "case"] = int(np.sum(right & ~same_as_written))
    counts["unofficial", "renamed"] = int(_is_renamed(parse, scoring.label_map))
    for breakdown in scoring.by:
        counts.update(_count_classes(gold, system, breakdown))
    if scoring.confusions:
        counts.update(_count_confusions(gold, system, head_right))
    sentence = np.append(truth.word_sentence, 0)[pairing.gold_word]  # 0 serves an empty gold
    sentence[partners] = truth.word_sentence[paired]
    return Judgement(counts, gold, system, sentence)


def counted_words(parse: Table, scorer: str) -> Bools:
    """Mark the words that a scorer counts. That of CoNLL 2006 leaves out punctuation."""
    if scorer != "conll06":
        return np.ones(parse.n_words, dtype=bool)
    return ~parse.columns[FORM].array(_is_punctuation)


def _is_punctuation(form: str) -> bool:
    return all(unicodedata.category(char).startswith("P") for char in form)


def scored_labels(parse: Table, scorer: str, renames: Mapping[str, str]) -> Column:
    """Return the labels as a scorer compares them: renamed, and for UD without subtypes."""
    labels, which = parse.columns[DEPREL].distinct()
    labels = rename(labels, renames)
    if scorer == "ud":
        labels = [label.partition(":")[0] for label in labels]
    return Column.of(labels)[which]


def _ignores_case(gold: Table, scorer: str) -> bool:
    """Whether to ignore the case of labels: under ud, if the gold has capitals."""
    relations = (label.partition(":")[0] for label, _ in gold.facts.labels)
    return scorer == "ud" and any(relation != relation.lower() for relation in relations)


def _is_renamed(parse: Table, renames: Mapping[str, str]) -> bool:
    labels = parse.columns[DEPREL].distinct()[0] if renames else []
    return rename(labels, renames) != labels


def _same(a: Column, b: Column) -> Bools:
    same: Bools = a.hashes == b.hashes
    return same


def _marked(parse: Table, words: Ints) -> Bools:
    marks = np.zeros(parse.n_words, dtype=bool)
    marks[words] = True
    return marks


def _heads_in_gold(parse: Table, partners: Ints, paired: Ints) -> Ints:
    """Return the heads of the system's `partners` as gold words, or NO_HEAD for unpaired ones."""
    gold_word = np.full(parse.n_words, NO_HEAD)
    gold_word[partners] = paired
    head = parse.head[partners]
    head[head >= 0] = gold_word[head[head >= 0]]
    return head


def _count_metrics(*metrics: _Metric) -> Counts:
    counts = Counts()
    for metric, *values in metrics:
        for part, value in zip(("correct", "gold", "system"), values, strict=True):
            counts[metric, part] = int(np.sum(value))
    return counts


def _segmentation_metrics(gold: Side, system: Side, pairing: WordPairing) -> Iterator[_Metric]:
    covered, parse = pairing.covered, system.parse
    sentences = len(np.unique(parse.word_sentence[covered]))
    yield "tokens", pairing.tokens, gold.parse.n_tokens, covered[parse.tokens[:-1]]
    yield "sentences", pairing.sentences, gold.parse.n_sentences, sentences
    yield "words", len(gold.paired), gold.parse.n_words, covered


def _ud_metrics(gold: Side, system: Side, pairing: WordPairing) -> Iterator[_Metric]:
    """Yield the metrics that only the UD scorer has: on tags, and on content words' arcs."""
    tagged = _tagged_words(gold.parse)
    system_tagged = pairing.within(tagged)
    system_tagged[system.paired] = is_tagged = tagged[gold.paired]
    same = _same_tags(gold, system)
    for metric, equal in same.items():
        yield metric, equal & is_tagged, tagged, system_tagged

    gold_content, content = (_with_relation(side, ud.CONTENT_RELATIONS) for side in (gold, system))
    right = (gold.right & gold_content)[gold.paired]
    yield "clas", right, gold_content, content
    yield "blex", right & same["lemmas"], gold_content, content

    same_morphology = (same["upos"] & same["ufeats"]) | ~is_tagged
    is_sound = _marked(gold.parse, gold.paired[same_morphology]) & gold.right
    # MLAS needs all of a word's function words to be sound: right in both arc and morphology.
    # That is so if each side gives it just as many as are sound.
    n_sound = _n_dependents(gold, _with_relation(gold, ud.FUNCTION_RELATIONS) & is_sound)
    mlas_right = right & same_morphology
    for side in gold, system:
        mlas_right &= _n_dependents(side, _with_relation(side, ud.FUNCTION_RELATIONS)) == n_sound
    yield "mlas", mlas_right, gold_content, content


def _tagged_words(gold: Table) -> Bools:
    """Mark the gold words whose tags are scored: not those that an annotator has yet to reach."""
    if UPOS in gold.facts.filled:
        return ~gold.columns[UPOS].blank
    has_head: Bools = gold.head != NO_HEAD  # in a file without tags, only heads show progress
    return has_head


def _same_tags(gold: Side, system: Side) -> dict[str, Bools]:
    """For each metric on tags and lemmas, mark the pairs of words that agree."""

    def cells(column: int) -> list[Column]:
        return [side.parse.columns[column][side.paired] for side in (gold, system)]

    upos, xpos = _same(*cells(UPOS)), _same(*cells(XPOS))
    ufeats = _same(*(feats.map(universal_features) for feats in cells(FEATS)))
    gold_lemmas, lemmas = cells(LEMMA)
    return {
        "upos": upos,
        "xpos": xpos,
        "ufeats": ufeats,
        "alltags": upos & xpos & ufeats,
        "lemmas": _same(gold_lemmas, lemmas) | gold_lemmas.blank,
    }


def universal_features(feats: str) -> str:
    """Return the features that the official scorer compares."""
    return "|".join(sorted(f for f in feats.split("|") if f.partition("=")[0] in ud.FEATURES))


def _with_relation(side: Side, relations: frozenset[str]) -> Bools:
    """Mark the scored words that have one of these relations."""
    return side.labels.is_in(*relations) & side.scored


def _n_dependents(side: Side, marked: Bools) -> Ints:
    """Return how many marked dependents each paired word has."""
    head = side.parse.head
    return np.bincount(head[marked & (head >= 0)], minlength=len(head))[side.paired]


def _departures(gold: Table, system: Table, pairing: WordPairing, scorer: str) -> Iterator[str]:
    """Yield the keys of the REASONS for which the official scorer would differ."""
    if system.dialect.role == CONVERTED:
        yield "converted"
    if scorer != "ud":
        if not (pairing.same_words and np.array_equal(gold.sentences, system.sentences)):
            yield "words"
        if (gold.head == NO_HEAD).any():
            yield "gold_no_head"
        return
    if not pairing.same_characters:
        yield "text"
    if (~_tagged_words(gold) & (gold.head != NO_HEAD)).any():
        yield "untagged"
    yield from _faults(system)
    yield from (f"gold_{fault}" for fault in _faults(gold))


def _faults(parse: Table) -> list[str]:
    found = {
        "no_head": (parse.head == NO_HEAD).any(),
        "cycle": in_cycle(parse.head).any(),
        "roots": (np.bincount(parse.word_sentence[parse.head == ROOT]) > 1).any(),
        "mended": any(n > 0 and kind not in _NOT_MENDING for kind, n in parse.repairs.items()),
    }
    return [fault for fault, is_there in found.items() if is_there]


def classes(breakdown: str, head: Ints, deprel: Column) -> Column:
    """Return each arc's class by "label", "length" or "root"."""
    if breakdown == "label":
        return deprel
    names = Column.of(SHAPE_CLASSES[breakdown])
    if breakdown == "root":
        return names[np.where(head == ROOT, 0, 1)]
    length = np.abs(head - np.arange(len(head)))
    band = np.searchsorted([1, 2, 3, 7], length, "right")  # where the classes after "root" begin
    return names[np.where(head == ROOT, 0, band)]


def _count_classes(gold: Side, system: Side, breakdown: str) -> Counts:
    counts = Counts()
    for part, side, counted in (
        ("correct", gold, gold.right),
        ("gold", gold, gold.scored),
        ("system", system, system.scored),
    ):
        names = classes(breakdown, side.parse.head, side.labels)
        for name, size in names[counted & (side.parse.head != NO_HEAD)].counts().items():
            counts[breakdown, name, part] = size
    return counts


def _count_confusions(gold: Side, system: Side, head_right: Bools) -> Counts:
    """Count the pairs by the gold's relation, the system's, and whether the head is right."""
    scored = gold.scored[gold.paired]
    rows = zip(
        gold.labels[gold.paired[scored]].strings(),
        system.labels[system.paired[scored]].strings(),
        head_right[scored].tolist(),
        strict=True,
    )
    return Counter(("confusion", true, said, "right" if ok else "wrong") for true, said, ok in rows)
