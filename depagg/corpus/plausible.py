"""Refuse a file that is plainly no parse, which would otherwise vote like any other."""

from depagg.conll.dialects import Dialect
from depagg.errors import DepaggError

# With heads counted from 0, each word that depends on the next one heads itself.
_MAX_OWN_HEADS = 0.1
_MAX_OWN_HEADS_IF_SKIPPING = 0.25
_MIN_OWN_HEADS = 4
_TOO_MANY_FOR_CHANCE = 10


def refuse_if_no_parse(name: str, dialect: Dialect) -> None:
    facts = dialect.facts
    if not facts.parsed or (not facts.has_trees and facts.n_dependents >= _TOO_MANY_FOR_CHANCE):
        cause = "every HEAD is 0, or just the word before" if facts.parsed else "no word has a HEAD"
        hint = "Run a parser on it first; to take only its words, pass it as --segmentation."
        raise DepaggError(f"this file is not parsed: {cause}", hint, name)
    limit = _MAX_OWN_HEADS_IF_SKIPPING if dialect.skip_invalid else _MAX_OWN_HEADS
    own_heads, n_words = facts.n_own_heads, facts.n_dependents
    if own_heads >= max(limit * n_words, _MIN_OWN_HEADS):
        raise DepaggError(
            f"{own_heads:,} of its first words have their own ID as HEAD, "
            "so the heads seem to be off by one",
            "If IDs count from 1 and heads from 0, add 1 to every HEAD but the roots'.",
            name,
        )
