"""Find words and sentences by Unicode's rules (Annex 29)."""

import re

from unicode_segmentation_rs import split_word_bounds, unicode_sentences

_INNER_HYPHEN = re.compile(r"[-‐‑](?=[^\W_])")
_REPEATED = frozenset(".!?-*=/")


def unicode_words(sentence: str) -> list[str]:
    """Return Unicode's words, but keep `...` and `well-known` whole, as most treebanks do."""
    parts, start, after_hyphen = [""], 0, False
    for part in split_word_bounds(sentence):
        is_hyphen = parts[-1][:1].isalnum() and bool(_INNER_HYPHEN.match(sentence, start))
        if is_hyphen or after_hyphen or (part in _REPEATED and parts[-1].startswith(part)):
            parts[-1] += part
        else:
            parts.append(part)
        start, after_hyphen = start + len(part), is_hyphen
    return list(filter(None, map(str.strip, parts)))


def sentence_starts(text: str) -> list[int]:
    """Return where Unicode's rules start a sentence, but for the first one."""
    starts, end = [], 0
    for sentence in unicode_sentences(text):  # It leaves out those that have no letter or digit.
        start = text.index(sentence, end)
        if end and not sentence[0].islower():  # as after a quoted question
            starts.append(start)
        end = start + len(sentence)
    return starts
