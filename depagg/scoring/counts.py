"""What one system got right in one block. Counts add up across blocks; scores come last."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from depagg.arrays import Bools, Hashes, Ints
from depagg.conll import ud
from depagg.conll.parse import DEPREL, FEATS, FORM, LEMMA, NO_HEAD, ROOT, UPOS, Parse
from depagg.conll.spans import Spans
from depagg.scoring.matching import Matching

# Keyed by a metric, or by a breakdown and its class, and then "correct", "gold" or "system".
Counts = Counter[tuple[str, ...]]

SHAPE_CLASSES = {"root": ("root", "non-root"), "length": ("root", "1", "2", "3-6", "7+")}


@dataclass(frozen=True)
class Judgement:
    counts: Counts
    gold_right: Bools  # for each gold word: head and label are right
    system_right: Bools  # the same for each system word
    system_scored: Bools
    system_sentence: Ints  # the gold sentence that each system word counts toward


def scored_words(gold: Parse, scorer: str) -> Bools:
    scored: Bools = (gold.head != NO_HEAD) & _counted_forms(gold, scorer)
    return scored


def _counted_forms(parse: Parse, scorer: str) -> Bools:
    if scorer == "conll06":
        return ~_satisfies(parse.columns[FORM], _is_punctuation)
    return np.ones(parse.n_words, dtype=bool)


def judge(
    gold: Parse, system: Parse, matching: Matching, scorer: str, by: Sequence[str]
) -> Judgement:
    partner = matching.system_word
    if scorer != "ud" and matching.same_words:
        partner = np.arange(gold.n_words)
    paired = np.flatnonzero(partner >= 0)
    own = partner[paired]
    gold_word = np.full(system.n_words, NO_HEAD)
    gold_word[own] = paired
    gold_scored, system_scored = scored_words(gold, scorer), _counted_forms(system, scorer)
    system_scored[own] = gold_scored[paired]

    gold_labels, system_labels = (_labels(parse, gold, scorer) for parse in (gold, system))
    # ROOT and NO_HEAD index from the end, and so stay themselves.
    head = np.append(gold_word, [NO_HEAD, ROOT])[system.head[own]]
    head_right = (head == gold.head[paired]) & gold_scored[paired]
    label_right = (gold_labels.hashes[paired] == system_labels.hashes[own]) & gold_scored[paired]
    right = head_right & label_right
    counts = Counts()

    def tally(metric: str, correct: int | Bools, golds: int | Bools, systems: int | Bools) -> None:
        for part, value in ("correct", correct), ("gold", golds), ("system", systems):
            counts[metric, part] = int(np.sum(value))

    tally("las", right, gold_scored, system_scored)
    tally("uas", head_right, gold_scored, system_scored)
    tally("label_accuracy", label_right, gold_scored, system_scored)
    tally("tokens", matching.tokens, gold.n_tokens, system.n_tokens)
    tally("sentences", matching.sentences, gold.n_sentences, system.n_sentences)
    tally("words", len(paired), gold.n_words, system.n_words)
    if scorer == "ud":
        gold_content = gold_labels.among(ud.CONTENT_RELATIONS) & gold_scored
        system_content = system_labels.among(ud.CONTENT_RELATIONS) & system_scored
        tally("clas", right & gold_content[paired], gold_content, system_content)
        for metric, same in _same_columns(gold, paired, system, own).items():
            tally(metric, same, gold.n_words, system.n_words)
        exact = gold.columns[DEPREL][paired[right]], system.columns[DEPREL][own[right]]
        folded = gold_labels.folded and (_bare(exact[0]) != _bare(exact[1])).any()
        counts["unofficial",] = folded or not matching.same_characters
    else:
        counts["unofficial",] = not (
            matching.same_words and np.array_equal(gold.sentences, system.sentences)
        )

    gold_right, system_right = np.zeros(gold.n_words, bool), np.zeros(system.n_words, bool)
    gold_right[paired] = system_right[own] = right
    for breakdown in by:
        for part, parse, labels, counted in (
            ("correct", gold, gold_labels, gold_right),
            ("gold", gold, gold_labels, gold_scored),
            ("system", system, system_labels, system_scored),
        ):
            names, which = classes(breakdown, parse.head, labels.names, labels.which)
            for name, size in zip(
                names, np.bincount(which[counted & (parse.head != NO_HEAD)]).tolist(), strict=False
            ):
                counts[breakdown, name, part] += size
    sentence = np.append(gold.word_sentence, [0, 0])[gold_word]
    return Judgement(
        counts, gold_right, system_right, system_scored, np.maximum.accumulate(sentence)
    )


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


@dataclass(frozen=True)
class _ScoredLabels:
    names: list[str]
    which: Ints
    folded: bool

    @property
    def hashes(self) -> Hashes:
        return Spans.of(name.encode() for name in self.names).hashes[self.which]

    def among(self, wanted: frozenset[str]) -> Bools:
        return np.array([name in wanted for name in self.names], dtype=bool)[self.which]


def _labels(parse: Parse, gold: Parse, scorer: str) -> _ScoredLabels:
    names, which = parse.columns[DEPREL].distinct()
    if scorer != "ud":
        return _ScoredLabels(names, which, False)
    # UD labels are in lower case. A gold that says ROOT cannot mean that `root` is wrong.
    gold_names = names if parse is gold else gold.columns[DEPREL].distinct()[0]
    folded = any(ud.base_relation(name) != name.partition(":")[0] for name in gold_names)
    names = [ud.base_relation(name) if folded else name.partition(":")[0] for name in names]
    return _ScoredLabels(names, which, folded)


def _bare(labels: Spans) -> Hashes:
    return _respelt(labels, lambda label: label.partition(":")[0])


def _same_columns(gold: Parse, paired: Ints, system: Parse, own: Ints) -> dict[str, Bools]:
    def same(column: int) -> Bools:
        equal: Bools = gold.columns[column].hashes[paired] == system.columns[column].hashes[own]
        return equal

    features = [_respelt(parse.columns[FEATS], _universal_features) for parse in (gold, system)]
    return {
        "upos": same(UPOS),
        "ufeats": features[0][paired] == features[1][own],
        "lemmas": same(LEMMA) | gold.columns[LEMMA].blank[paired],
    }


def _universal_features(feats: str) -> str:
    return "|".join(sorted(f for f in feats.split("|") if f.partition("=")[0] in ud.FEATURES))


def _is_punctuation(form: str) -> bool:
    return all(unicodedata.category(char).startswith("P") for char in form)


def _respelt(strings: Spans, respell: Callable[[str], str]) -> Hashes:
    distinct, which = strings.distinct()
    return Spans.of(respell(string).encode() for string in distinct).hashes[which]


def _satisfies(strings: Spans, test: Callable[[str], bool]) -> Bools:
    distinct, which = strings.distinct()
    return np.array([test(string) for string in distinct], dtype=bool)[which]
