"""Tell which sentences of a review file a person has read.

Each sentence is written with `# depagg_read = no` and a checksum. It counts once it fails that
checksum, whether for a change to the annotation or for `yes` in place of `no`.
"""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from depagg.conll.comments import comment_key, comment_keys, comment_value
from depagg.conll.inputs import read_text
from depagg.conll.table import Table
from depagg.conll.write import sentence_texts
from depagg.errors import DepaggError, count

UNREAD = "# depagg_read = no"
_STILL_UNREAD = re.compile(r"#\s*depagg_read\s*=\s*((n|no|not|false)\b.*)?", re.IGNORECASE)
_CHECKSUM_KEY = "depagg_review"
# Release 0.3.0 wrote one checksum, of the whole file.
_FILE_CHECKSUM_KEY = "depagg_checksum"
_FILE_CHECKSUM = re.compile(rf"^# {_FILE_CHECKSUM_KEY} = (.*)\n", re.MULTILINE)
# Editors renumber the sentences and stamp them, whether or not anybody has read them.
_NOT_A_CHANGE = {_CHECKSUM_KEY, _FILE_CHECKSUM_KEY, "sent_id", "timestamp", "user_id"}
_HOW_TO_MARK = "In each sentence that you have read and found right, write `# depagg_read = yes`."


def checksum_line(lines: Sequence[str]) -> str:
    """Return the comment by which a change to a sentence's lines will be known."""
    return f"# {_CHECKSUM_KEY} = {_checksum(lines)}"


def _checksum(lines: Sequence[str]) -> str:
    """Hash what a sentence says, since an editor may reorder its comments, FEATS and MISC."""
    facts = []
    for line in lines:
        line = unicodedata.normalize("NFC", line.strip())
        line = UNREAD if _STILL_UNREAD.fullmatch(line) else line
        if not line.startswith("#"):
            facts.append("\t".join("|".join(sorted(cell.split("|"))) for cell in line.split("\t")))
        elif comment_key(line) not in _NOT_A_CHANGE:
            facts.append(f"{comment_key(line)}={comment_value(line)}")
    return _digest("\n".join(sorted(facts)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:16]


def _is_unread(sentence: str) -> bool:
    lines = sentence.strip().split("\n")
    stated = [comment_value(line) for line in lines if comment_key(line) == _CHECKSUM_KEY]
    return bool(stated) and stated == [_checksum(lines)]


def _passes_file_checksum(text: str) -> bool:
    found = _FILE_CHECKSUM.search(text)
    return found is not None and found[1] == _digest(_FILE_CHECKSUM.sub("", text, 1))


def without_unread(table: Table) -> tuple[Table, list[str]]:
    """Return a file's sentences less any that nobody has read, and a warning that counts those.

    A review file in which nothing was read is refused.
    """
    if not comment_keys(table.comments).is_in(_CHECKSUM_KEY, _FILE_CHECKSUM_KEY).any():
        return table, []
    sentences = sentence_texts(table)
    read = [at for at, sentence in enumerate(sentences) if not _is_unread(sentence)]
    if not read or _passes_file_checksum("".join(sentences)):
        cause = "nothing in this review file was changed or marked as read, so nothing is checked"
        raise DepaggError(cause, _HOW_TO_MARK, table.name)
    if not (n_unread := len(sentences) - len(read)):
        return table, []
    warning = (
        f"{table.name}: {count(n_unread, 'sentence')} of {len(sentences):,} left out, for being "
        "neither changed nor marked `# depagg_read = yes`"
    )
    return table.take(np.array(read)), [warning]


def is_edited_review(path: str, opening: bytes) -> bool:
    """Whether a file that starts so is a review file, and its checksums do not rule out an edit."""
    with suppress(DepaggError):
        if f"\n# {_CHECKSUM_KEY} =".encode() in b"\n" + opening:
            return not all(map(_is_unread, read_text(path, "latin-1").strip().split("\n\n")))
        if f"\n# {_FILE_CHECKSUM_KEY} =".encode() in b"\n" + opening:
            return not _passes_file_checksum(read_text(path, "latin-1"))
    # Release 0.2.0 wrote no checksum.
    return b"Doubt=" in opening and b"\n# sentence_number =" in b"\n" + opening
