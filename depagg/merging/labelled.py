"""See how the parsers do on labelled sentences."""

from dataclasses import replace

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, segment, sentence_break_votes
from depagg.align.words import align_words
from depagg.annotation.answers import Annotation
from depagg.annotation.overlay import Overlay
from depagg.arrays import any_in_runs
from depagg.conll.column import BLANK, DEPREL, TAG_COLUMNS, Column
from depagg.conll.trees import NO_HEAD
from depagg.merging.fit import Observed
from depagg.merging.labels import Labels
from depagg.merging.tags import column_votes
from depagg.ud.labels import base_relation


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
    names = Column.of([*labels.relations, BLANK])  # NO_LABEL, being -1, finds the last
    relation = names.hashes[labels.relation(source_word)]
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
    n_right = np.sum(np.array(hits) & trials, axis=2, dtype=float)
    return Observed(n_right, np.sum(trials, axis=2, dtype=float))
