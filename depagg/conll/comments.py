"""The key and the value of a comment line, such as `# sent_id = 7`."""

import re

from depagg.arrays import Ints
from depagg.conll.column import Column

# An ID as `parse` writes it: the document, the sentence's number there, and that of any piece.
DOCUMENT_SENT_ID = re.compile(r"(.+)-s(\d+)(?:[-.](\d+))?(?:[-.]\d+|[a-z])*")
STANDARD_KEYS = frozenset({"newdoc", "newpar", "sent_id", "text"})
# All that precedes a standard comment's value. Older files have a colon or a space for the `=`.
_STANDARD = re.compile(
    rf"#+\s*({'|'.join(sorted(STANDARD_KEYS))})(?:(?:\s+id)?\s*(?:=|$)|\s*:|\s(?![^=]*=))"
)


def comment_key(line: str) -> str:
    """Return what stands before the `=`. The key of `# newdoc id = 1` is `newdoc`."""
    standard = _STANDARD.match(line)
    return standard[1] if standard else line.partition("=")[0].strip("# \t")


def comment_value(line: str) -> str:
    """Return what follows the key, without the spaces round it."""
    standard = _STANDARD.match(line)
    return (line[standard.end() :] if standard else line.partition("=")[2]).strip(" ")


def comment_keys(lines: Column) -> Column:
    """Return each line's key. Few lines differ before their `=`, so this is quick."""
    return lines.through_equals().map(comment_key)


def values_by_sentence(
    key: str, lines: Column, line_sentence: Ints, n_sentences: int
) -> list[str | None]:
    """Return the value that each sentence's last comment with this key has, or None."""
    values: list[str | None] = [None] * n_sentences
    for sentence, line in zip(line_sentence.tolist(), lines.strings(), strict=True):
        if comment_key(line) == key:
            values[sentence] = comment_value(line)
    return values
