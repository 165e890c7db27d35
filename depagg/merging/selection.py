"""Write some of a text's sentences as a valid file of their own."""

import re
from collections.abc import Callable

from depagg.conll.column import BLANK, ID, MISC
from depagg.conll.spacing import NO_SPACE
from depagg.merging.comments import ParallelIds

_NEW_DOCUMENT = re.compile(r"^#+\s*newdoc\b.*\n", re.M)
_NEW_PARAGRAPH = re.compile(r"^#+\s*newpar\b.*\n", re.M)
_GLOBAL = re.compile(r"^#\s*(global\.\w+).*\n", re.M)
_PARALLEL_ID = re.compile(r"^#\s*parallel_id\s*=.*", re.M)


class Selection:
    """Some of the sentences, each still in its document and paragraph, and under any `global.*`."""

    def __init__(self, write: Callable[[bytes], object] | None) -> None:
        self._write = write
        self._sentences: list[str] = []
        self._parallel_ids = ParallelIds()
        # The lines that the next sentence is owed, from those that were passed over.
        self._document = self._paragraph = ""
        self._declarations: dict[str, str] = {}

    def add(self, sentence: str, is_selected: bool) -> None:
        """Take the merge's next sentence, or pass over it."""
        if self._write is None:
            return
        document, paragraph = _newdoc_and_newpar(sentence)
        if document or paragraph:
            self._document, self._paragraph = document or self._document, paragraph
        if "parallel_id" in sentence:
            for line in _PARALLEL_ID.findall(sentence):
                self._parallel_ids.note(line)
            if is_selected:
                sentence = _PARALLEL_ID.sub(lambda x: self._parallel_ids.renumbered(x[0]), sentence)
        declared = _declarations_of(sentence)
        if not is_selected:
            self._declarations |= declared
            return
        owed = {key: line for key, line in self._declarations.items() if key not in declared}
        lines = [
            owed.pop("global.columns", ""),  # It must be a file's first line.
            "" if document else self._document,
            "" if document or paragraph else self._paragraph,
            *owed.values(),
        ]
        if self._sentences and (self._document or self._paragraph):
            self._sentences[-1] = _spaced_at_end(self._sentences[-1])
        self._sentences.append("".join(lines) + sentence)
        self._document, self._paragraph, self._declarations = "", "", {}

    def flush(self, holding: int) -> None:
        """Write all but the last `holding` sentences, whose ending may depend on the next."""
        ready = max(len(self._sentences) - holding, 0)
        if self._write:
            self._write("\n\n".join([*self._sentences[:ready], ""]).encode())
        del self._sentences[:ready]


def _newdoc_and_newpar(sentence: str) -> tuple[str, str]:
    """Return a sentence's newdoc and newpar lines, each empty if it has none."""
    if "newdoc" not in sentence and "newpar" not in sentence:
        return "", ""
    document, paragraph = _NEW_DOCUMENT.search(sentence), _NEW_PARAGRAPH.search(sentence)
    return document[0] if document else "", paragraph[0] if paragraph else ""


def _declarations_of(sentence: str) -> dict[str, str]:
    """Return a sentence's `global.*` lines, by their keys."""
    if "global." not in sentence:
        return {}
    return {line[1]: line[0] for line in _GLOBAL.finditer(sentence)}


def _spaced_at_end(sentence: str) -> str:
    """Remove SpaceAfter=No from the last token, as UD asks before a new paragraph."""
    rows = [line.split("\t") for line in sentence.split("\n")]
    last = [row[ID] for row in rows if row[ID].isdecimal()][-1]
    for row in rows:  # The last word's line matches, and so does a range line that ends with it.
        is_last_token = row[ID].rpartition("-")[2] == last and not row[ID].startswith("#")
        if is_last_token:
            entries = [entry for entry in row[MISC].split("|") if entry != NO_SPACE]
            row[MISC] = "|".join(entries) or BLANK
    return "\n".join(map("\t".join, rows))
