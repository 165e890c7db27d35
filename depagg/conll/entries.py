"""Read `key=value` entries: the items of MISC, and comments."""

import re

from depagg.conll.column import BLANK, Column

STANDARD_KEYS = ("newdoc", "newpar", "sent_id", "text")
# Matches a comment's text before its `=`, also in the styles of older files.
STANDARD_KEY = re.compile(rf"#+\s*({'|'.join(STANDARD_KEYS)})(?:\s+id\s*$|\s*$|[\s:]+)")


def distinct_keys(fields: Column) -> set[str]:
    """Return the keys in these MISC fields."""
    entries = "|".join(field for field in fields.distinct()[0] if field != BLANK).split("|")
    return {entry.partition("=")[0] or BLANK for entry in set(entries) if entry}


def standard_keys(comments: Column, known: frozenset[str]) -> set[str]:
    """Return the standard keys of these comments, or none if that adds nothing to those `known`."""
    lines = comments.distinct()[0]
    text = "".join(lines)
    if not any(key in text for key in STANDARD_KEYS if key not in known):
        return set()
    spellings = {line.partition("=")[0] for line in lines}
    return {found[1] for found in map(STANDARD_KEY.match, spellings) if found}
