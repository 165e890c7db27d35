"""The marks that depagg itself writes in MISC and in comments. They are nobody's annotation."""

import re

from depagg.conll.column import BLANK

MARK_KEYS = frozenset({"Doubt", "Rivals", "Confidence", "Checked", "Answer", "Edited"})
# The values are part of each pattern, so that a person's `Checked=Ann` or `Confidence=low` stays.
_MISC_MARK = re.compile(
    r"(Doubt|Confidence)=[01]\.[0-9]{2,}"
    r"|Rivals=[0-9]+:.*"
    r"|Checked=(Yes|Head|Deprel)"
    r"|Answer=(Moved|Skipped)"
    r"|Edited=((Lemma|Upos|Xpos|Feats),?)+"
)
_COMMENT_MARK = re.compile(
    r"#+\s*(depagg_\w+\s*(=.*)?|sentence_number\s*=\s*[0-9]+\s*|confidence\s*=\s*[01]\.[0-9]{3}\s*)"
)


def is_comment_mark(line: str) -> bool:
    return _COMMENT_MARK.fullmatch(line) is not None


def without_marks(misc: str) -> str:
    return "|".join(unmarked_entries(misc)) or BLANK


def unmarked_entries(misc: str) -> list[str]:
    """Return the entries of a MISC field, less depagg's marks."""
    return [x for x in misc.split("|") if x not in ("", BLANK) and not _MISC_MARK.fullmatch(x)]
