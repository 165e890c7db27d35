"""Catch files and sentences that are plainly not parsed, and would otherwise vote."""

from collections import Counter
from dataclasses import replace

import numpy as np

from depagg.conll.dialects import Dialect
from depagg.conll.parse import DEPREL, NO_HEAD, ROOT, Parse
from depagg.errors import DepaggError

# With heads counted from 0, each word that depends on the next one heads itself.
_MAX_OWN_HEADS = 0.1
_MAX_OWN_HEADS_IF_SKIPPING = 0.25
_MIN_OWN_HEADS = 4
_TOO_MANY_FOR_CHANCE = 10


def refuse_if_no_parse(name: str, dialect: Dialect) -> None:
    """Raise an error if a file has no trees, or heads that are off by one."""
    facts = dialect.facts
    limit = _MAX_OWN_HEADS_IF_SKIPPING if dialect.skip_invalid else _MAX_OWN_HEADS
    own_heads, n_words = facts.n_own_heads, facts.n_dependents
    if own_heads >= max(limit * n_words, _MIN_OWN_HEADS):
        raise DepaggError(
            f"{own_heads:,} of its first words have their own ID as HEAD, "
            "so the heads seem to be off by one",
            "If IDs count from 1 and heads from 0, add 1 to every HEAD but the roots'.",
            name,
        )
    if not facts.parsed or (not facts.has_trees and facts.n_dependents >= _TOO_MANY_FOR_CHANCE):
        cause = "every HEAD is 0, or just the word before" if facts.parsed else "no word has a HEAD"
        hint = "Run a parser on it first; to take only its words, pass it as --segmentation."
        raise DepaggError(f"this file is not parsed: {cause}", hint, name)


def without_skipped_sentences(parse: Parse) -> Parse:
    """Remove the heads of sentences in which every word has HEAD 0 and DEPREL `_`.

    Annotation tools export a sentence that nobody has parsed in that way.
    """
    is_root = parse.head == ROOT
    if np.count_nonzero(is_root) <= parse.n_sentences:
        return parse
    is_blank = is_root & parse.columns[DEPREL].blank
    sizes = np.diff(parse.sentences)
    is_skipped = np.logical_and.reduceat(is_blank, parse.sentences[:-1]) & (sizes > 1)
    if not is_skipped.any():
        return parse
    head = np.where(np.repeat(is_skipped, sizes), NO_HEAD, parse.head)
    repairs = parse.repairs + Counter(no_head=int(sizes[is_skipped].sum()))
    return replace(parse, head=head, repairs=repairs)
