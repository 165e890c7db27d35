"""Count how the parsers do on labelled sentences, and move their ratings by that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, segment, sentence_break_votes
from depagg.align.words import align_words
from depagg.annotation.answers import Annotation
from depagg.annotation.overlay import Overlay
from depagg.arrays import Floats, Hashes, any_in_runs
from depagg.conll.column import DEPREL, TAG_COLUMNS
from depagg.conll.trees import NO_HEAD
from depagg.learning.analysis import named
from depagg.learning.gate import N_FOLDS, is_believed, sentence_keys
from depagg.merging.labels import Labels
from depagg.merging.tags import column_votes
from depagg.merging.weighing import Told
from depagg.ud.labels import base_relation
from depagg.votes.families import updated

_UNLABELLED_WORTH = 600  # the estimates made without labels, in labelled words


@dataclass(frozen=True)
class Observed:
    """How the parsers did on S labelled sentences: on arcs, on words and in the four columns."""

    hits: Floats  # (6, K, S)
    trials: Floats
    sentences: Hashes  # (S,) their keys

    def __add__(self, other: "Observed") -> "Observed":
        return Observed(
            np.concatenate([self.hits, other.hits], axis=2),
            np.concatenate([self.trials, other.trials], axis=2),
            np.concatenate([self.sentences, other.sentences]),
        )

    def of_parsers(self, parsers: Sequence[int]) -> "Observed":
        return Observed(self.hits[:, parsers], self.trials[:, parsers], self.sentences)


def told_by(observed: Observed | None, row: int) -> Told:
    """Return what the labelled sentences, if there are any, say of the accuracies in one row."""
    if observed is not None:
        hits, trials = observed.hits[row], observed.trials[row]
        if is_believed(trials.any(axis=0).astype(float), observed.sentences):  # they are enough
            n_words = trials.sum(axis=1).max()
            certainty = float(n_words / (n_words + _UNLABELLED_WORTH))
            return Told(partial(_revised, hits, trials, observed.sentences), certainty)
    return Told(lambda estimates: estimates, 0.0)


def _revised(hits: Floats, trials: Floats, sentences: Hashes, estimates: Floats) -> Floats:
    """Return (K,) accuracies moved toward the (K, S) hits, as far as the gate believes those.

    The parsers' common level and the differences between them are judged apart. A sentence
    speaks for a move if it shows the same as the other sentences do.
    """

    def moves(counted: Floats) -> tuple[Floats, Floats]:
        move = updated(estimates, hits @ counted, trials @ counted, _UNLABELLED_WORTH) - estimates
        return np.full(len(move), move.mean()), move - move.mean()

    surplus = hits - estimates[:, None] * trials
    fold, gains = sentences % N_FOLDS, np.zeros((2, len(sentences)))
    for own in range(N_FOLDS):
        held_out = np.array(moves((fold != own).astype(float)))
        gains[:, fold == own] = np.sign(held_out @ surplus[:, fold == own])
    revised = estimates.copy()
    for move, gain in zip(moves(np.ones(len(sentences))), gains, strict=True):
        if is_believed(gain, sentences):
            revised += move
    return revised.clip(0.01, 0.999)


def unrated_segmentation(panel: Panel) -> Segmentation:
    """Return the words to find labelled sentences in, before the parsers have been rated.

    Tokens are chosen by a plain vote, and there is a break wherever any parser has one.
    """
    equal = np.ones(panel.n_voters)
    voted = segment(panel, equal, equal)
    has_break = sentence_break_votes(panel, voted.start)[0]  # (K, T)
    proposed = np.flatnonzero(has_break.any(axis=0))
    return replace(voted, sentence_tokens=np.union1d(voted.sentence_tokens, proposed))


def observe(panel: Panel, labels: Labels, labelled: Annotation) -> Observed:
    """Count each parser's right arcs, words and tags in a block's labelled sentences."""
    overlay, gold = Overlay(panel, unrated_segmentation(panel), labelled), labelled.table
    alignment, words = align_words(panel, overlay.segmentation), overlay.words
    voters = slice(panel.n_voters)
    has_word, is_exact = alignment.same[voters, words] >= 0, alignment.exact[voters, words]
    head, source_word = alignment.head[voters, words], alignment.arc[voters, words]

    gold_head, gold_label = overlay.held().head[words], gold.columns[DEPREL]
    relation = named(labels.relations, labels.relation(source_word)).hashes
    has_relation = (relation == gold_label.map(base_relation).hashes) | gold_label.blank
    # Each list gets a (K, N) array for the arcs, one for the words and one for each tag column.
    trials = [is_exact & (head != NO_HEAD) & (gold_head != NO_HEAD)]
    hits = [(head == gold_head) & has_relation]

    # A parser's words are on trial in the sentences that it has at all.
    trials.append(any_in_runs(has_word, gold.sentences)[:, gold.word_sentence])
    hits.append(has_word)

    for column in TAG_COLUMNS:
        written, codes, is_voting = column_votes(alignment, column)
        trials.append(is_voting[:, words] & ~gold.columns[column].blank.all())
        hits.append(written.vocabulary.hashes[codes[:, words]] == gold.columns[column].hashes)
    counted = np.array(trials) & ~labelled.is_echo[gold.word_sentence]
    by_sentence = partial(np.add.reduceat, indices=gold.sentences[:-1], axis=2, dtype=float)
    return Observed(by_sentence(counted & hits), by_sentence(counted), sentence_keys(gold))
