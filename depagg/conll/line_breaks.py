"""Line breaks that writers leave inside a row or a `# text` comment."""

import re

from depagg.conll.parse import FORM, ID
from depagg.conll.sentence import Sentence

# Stands for a line that was joined to the one above, so that later lines keep their numbers.
JOINED = "\0"

# A row whose form, and perhaps lemma, is whitespace with tabs or line breaks in it.
_WHITESPACE_ROW = re.compile(r"^([0-9]{1,9})\t((?=\s)\s{0,2000})\t([^\s].*)", re.MULTILINE)
_TEXT_COMMENT = re.compile(r"#\s*((?:text|translit)\w*)\s*=")
_ROW_LIKE = re.compile(r"\s*[0-9][-.0-9]*\s.*(\t.*\t|\s_(\s|$))")
_TEXT_MATCH_PERCENT = 80
_COMPARED_CHARS = 60
_MAX_RANGE_WORDS = 99


def with_whitespace_rows_joined(text: str, width: int) -> str:
    """Put each whitespace token's row on one line, with a no-break space for its form."""

    def on_one_line(row: re.Match[str]) -> str:
        id, space, rest = row.groups()
        missing = width - 2 - len(rest.rstrip("\t").split("\t"))
        if missing not in (0, 1) or ("\n" not in space and space.count("\t") <= missing):
            return row[0]
        cells = [id, "\xa0", *"_" * missing, rest]
        return "\t".join(cells) + f"\n{JOINED}" * space.count("\n")

    return _WHITESPACE_ROW.sub(on_one_line, text)


def continued_key(comment: str, line: str) -> str | None:
    """The key of a comment such as `# text`, if a line that is no row may be the rest of it."""
    found = _TEXT_COMMENT.match(comment)
    is_apart = _ROW_LIKE.match(line) or line.startswith("```")
    return found[1] if found and not is_apart else None


def is_in_sentence(line: str, sentence: Sentence) -> bool:
    """Return whether the sentence's tokens spell out a line that was joined to its `# text`."""
    from rapidfuzz.fuzz import partial_ratio

    tokens = [(first, cells[FORM]) for first, _, cells, _ in sentence.ranges]
    spans = (range(first, last + 1)[:_MAX_RANGE_WORDS] for first, last, *_ in sentence.ranges)
    inside = {id for span in spans for id in span}
    tokens += [(int(w[ID]), w[FORM]) for w in sentence.words if int(w[ID]) not in inside]
    text = "".join("".join(form for _, form in sorted(tokens)).split()).casefold()
    opening = "".join(line.split()).casefold()[:_COMPARED_CHARS]
    return partial_ratio(opening, text) >= _TEXT_MATCH_PERCENT
