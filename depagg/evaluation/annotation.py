"""Compare tags, features and lemmas, and the function words that MLAS adds to an arc."""

from collections.abc import Callable

import numpy as np

from depagg.arrays import Bools, Hashes, Ints
from depagg.conll.parse import FEATS, LEMMA, NO_HEAD, UPOS, XPOS, Parse
from depagg.conll.spans import Spans
from depagg.ud import labels as ud


def tagged_words(gold: Parse) -> Bools:
    """The gold words whose tags are scored: all but those that an annotator has yet to reach."""
    tagged: Bools = ~gold.columns[UPOS].blank
    return tagged if UPOS in gold.facts.filled else gold.head != NO_HEAD


def same_columns(gold: Parse, paired: Ints, system: Parse, own: Ints) -> dict[str, Bools]:
    """For each metric, which of the gold's words `paired` equal the system's words `own`."""

    def same(column: int) -> Bools:
        equal: Bools = gold.columns[column].hashes[paired] == system.columns[column].hashes[own]
        return equal

    features = [_respelt(parse.columns[FEATS], _universal_features) for parse in (gold, system)]
    same_features = features[0][paired] == features[1][own]
    return {
        "upos": same(UPOS),
        "xpos": same(XPOS),
        "ufeats": same_features,
        "alltags": same(UPOS) & same(XPOS) & same_features,
        "lemmas": same(LEMMA) | gold.columns[LEMMA].blank[paired],
    }


def count_dependents(parse: Parse, marked: Bools) -> Ints:
    """(N,) how many of each word's dependents are marked."""
    return np.bincount(parse.head[marked & (parse.head >= 0)], minlength=parse.n_words)


def _universal_features(feats: str) -> str:
    return "|".join(sorted(f for f in feats.split("|") if f.partition("=")[0] in ud.FEATURES))


def _respelt(strings: Spans, respell: Callable[[str], str]) -> Hashes:
    distinct, which = strings.distinct()
    return Spans.of(respell(string).encode() for string in distinct).hashes[which]
