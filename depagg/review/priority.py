"""Which words a person is asked about."""

import numpy as np

from depagg.arrays import Floats, combine, occurrence, sums
from depagg.conll.parse import FORM
from depagg.merging.assemble import sentence_confidence
from depagg.merging.pipeline import Merged
from depagg.review.sentences import TIERS


def priorities(merged: Merged) -> Floats:
    """(N,) the highest are asked, and a word at 0 never is.

    The least confident words crowd into tables and wrongly split sentences, and teach little of
    the rest of the text. So the top N are a weighted sample (priority sampling), which leans to
    doubtful words in sentences that are otherwise sound.
    """
    votes, confidence = merged.arcs.votes, merged.confidence
    is_rival = np.arange(votes.n_candidates) != merged.decoded.candidate[votes.item]
    has_rival = sums(votes.item, is_rival, votes.n_items) > 0
    is_open = 100 * confidence < np.where(has_rival, TIERS["sure"], TIERS["unsure"])
    weight = ((1 - confidence) * sentence_confidence(merged)[merged.arcs.word_sentence]) ** 2
    priority: Floats = is_open * weight / _lots(merged)
    return priority


def _lots(merged: Merged) -> Floats:
    """(N,) evenly spread over (0, 1], and drawn from the text, so that every run asks alike."""
    starts, sentence = merged.arcs.sentences[:-1], merged.arcs.word_sentence
    position = np.arange(len(sentence)) - starts[sentence]
    text = np.add.reduceat(combine(merged.columns[FORM].hashes, position), starts)
    key = combine(text[sentence], occurrence(text)[sentence], position)
    lots: Floats = ((key >> np.uint64(32)) + 1.0) / 2**32
    return lots
