"""Which words a person is asked about."""

import numpy as np

from depagg.arrays import Bools, Floats, Hashes, Ints, combine, occurrence, sums
from depagg.conll.parse import FORM
from depagg.merging.assemble import sentence_confidence
from depagg.merging.pipeline import Merged
from depagg.review.asking import Asking
from depagg.review.sentences import TIERS

# A treebank needs its easy sentences too, so none is left without a chance.
_LEAST_WEIGHT = 1e-3


def priorities(merged: Merged, asking: Asking) -> Floats:
    """Return (N,) priorities: the highest are asked, and a word at 0 never is.

    The least confident words crowd into tables and wrongly split sentences, and teach little of
    the rest of the text. So the top N are a weighted sample (priority sampling), which leans to
    doubtful words in sentences that are otherwise sound.
    """
    votes, confidence, sentence = merged.arcs.votes, merged.confidence, merged.arcs.word_sentence
    is_rival = np.arange(votes.n_candidates) != merged.decoded.candidate[votes.item]
    has_rival = sums(votes.item, is_rival, votes.n_items) > 0
    is_open = 100 * confidence < np.where(has_rival, TIERS["sure"], TIERS["unsure"])
    weight = ((1 - confidence) * sentence_confidence(merged)[sentence]) ** 2
    lots = _lots(merged)
    priority: Floats = is_open * weight / lots
    if asking.by_sentence:
        priority = _by_sentence(merged, priority, lots)
    priority[~in_part(merged, asking)[sentence]] = 0
    return priority


def in_part(merged: Merged, asking: Asking) -> Bools:
    """Return (S,) whether each sentence is this annotator's.

    Its words decide, so it stays with one annotator from one merge to the next.
    """
    part = (_text_hashes(merged) >> np.uint64(32)).astype(np.int64) % asking.parts
    is_own: Bools = part == asking.part - 1
    return is_own


def _by_sentence(merged: Merged, priority: Floats, lots: Floats) -> Floats:
    """Return priorities by which the top N words are in N sentences, a weighted sample.

    The least confident open word of each unfinished sentence stands for it, with a priority over
    1. Its other doubtful words stay below 1.
    """
    starts, confidence = merged.arcs.sentences[:-1], sentence_confidence(merged)
    is_checked = merged.checked_head & merged.checked_label
    first = np.lexsort((merged.confidence, is_checked, merged.arcs.word_sentence))[starts]
    weight = np.maximum(((1 - confidence) * confidence) ** 2, _LEAST_WEIGHT)
    priority = priority / (1 + priority)
    priority[first] = ~is_checked[first] * (1 + weight / lots[starts])
    return priority


def _lots(merged: Merged) -> Floats:
    """Return (N,) numbers spread over (0, 1], drawn from the text so that every run asks alike."""
    text, sentence = _text_hashes(merged), merged.arcs.word_sentence
    key = combine(text[sentence], occurrence(text)[sentence], _positions(merged))
    lots: Floats = ((key >> np.uint64(32)) + 1.0) / 2**32
    return lots


def _text_hashes(merged: Merged) -> Hashes:
    words = combine(merged.columns[FORM].hashes, _positions(merged))
    return np.add.reduceat(words, merged.arcs.sentences[:-1])


def _positions(merged: Merged) -> Ints:
    return np.arange(merged.arcs.n_words) - merged.arcs.sentences[merged.arcs.word_sentence]
