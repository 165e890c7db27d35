"""Enough of a file's sentence IDs to tell whether another file numbers its sentences alike."""

from typing import TYPE_CHECKING

import numpy as np

from depagg.arrays import combine

if TYPE_CHECKING:
    from depagg.conll.table import Table

# The IDs with the lowest hashes, which are the same ones in any file that has them. With each is
# its sentence's first letter, or "" if that starts otherwise.
IdSample = tuple[tuple[int, str], ...]

_SAMPLED_IDS = 256


def is_sent_id(comment: str) -> bool:
    return comment.startswith(("# sent_id", "#sent_id"))


def sampled(known: IdSample, table: "Table") -> IdSample:
    """Extend a sample by the IDs of a table's sentences."""
    lines = np.flatnonzero(table.comments.array(is_sent_id))
    ids = table.comments[lines].map(lambda line: line.partition("sent_id")[2].lstrip(" =:"))
    hashes, first = np.unique(combine(ids.hashes), return_index=True)
    sentences = table.comment_sentence[lines[first[:_SAMPLED_IDS]]]
    forms = table.token_forms[table.sentence_tokens[sentences]].strings()
    sample = dict(known)
    for key, form in zip(hashes[:_SAMPLED_IDS].tolist(), forms, strict=True):
        letter = form[:1].casefold()
        sample.setdefault(key, letter if letter.isalnum() else "")
    return tuple(sorted(sample.items())[:_SAMPLED_IDS])


def ids_collide(one: IdSample, other: IdSample) -> bool:
    """Whether two files give the same ID to different sentences, as two counters soon do."""
    letters = dict(one)
    return any(letter and letters.get(key) not in (None, "", letter) for key, letter in other)
