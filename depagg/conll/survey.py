"""Settle a file's `Facts` and its dialect once, before any block of it is merged."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from depagg.conll import ud
from depagg.conll.dialects import Dialect, recognise, with_conll09_columns, with_tag_set
from depagg.conll.entries import STANDARD_KEYS, distinct_keys
from depagg.conll.facts import COUNTED_LABELS, KEPT_SENT_IDS, MAX_MISC_KEYS, Facts, has_capital
from depagg.conll.parse import DEPREL, MISC, TAG_COLUMNS, UPOS
from depagg.conll.read import Piece, read_piece
from depagg.conll.sent_ids import sampled, sent_id_lines
from depagg.conll.spans import Spans, padded
from depagg.io.inputs import count_lines
from depagg.options import Reading

OPENING_BYTES = 1 << 18
_MAX_PIECE_BYTES = 1 << 23
_KEY_BYTES = 24  # A standard comment has its key within this many.
_NEWLINE, _TAB = ord("\n"), ord("\t")


def read_opening(chunks: Iterator[bytes]) -> bytes:
    """Take enough of a file to recognise its dialect."""
    opening = b""
    while len(opening) < OPENING_BYTES and (chunk := next(chunks, None)) is not None:
        opening += chunk
    return opening


def settle_dialect(
    opening: bytes,
    reread: Callable[[], Iterable[bytes]] | None,
    name: str,
    reading: Reading,
) -> Dialect:
    """A file's dialect, with its facts. A pipe has no `reread`, and is judged by its opening."""
    is_complete = reread is not None or len(opening) < OPENING_BYTES
    # The same stretch, however the text arrived.
    start = opening[: opening.find(b"\n", OPENING_BYTES - 1) + 1 or None]
    if reread is None or len(opening) < OPENING_BYTES:
        reread = [start].copy
    dialect = recognise(start, name, reading.format)
    dialect = replace(dialect, skip_invalid=reading.skip_invalid, is_gold=reading.is_gold)
    if dialect.format == "conll09":
        dialect = with_conll09_columns(dialect, reread())
    dialect = _surveyed(dialect, reread(), name, is_complete)
    facts = dialect.facts
    if dialect.may_be_conllu and (facts.comment_keys or "SpaceAfter" in facts.misc_keys):
        return replace(dialect, format="conllu")
    return dialect


def _surveyed(dialect: Dialect, chunks: Iterable[bytes], name: str, is_complete: bool) -> Dialect:
    facts, line = Facts(), 1
    for data in _whole_sentences(chunks):
        if skimmed := _skimmed(data, dialect, facts):
            facts = skimmed
        else:
            parse = read_piece(Piece(name, dialect, data, line), peeking=True)
            if not parse.n_words and len(data) >= OPENING_BYTES:
                # Probably past a limit, which should be refused without reading on.
                return replace(dialect, facts=facts)
            if UPOS not in facts.filled and not (tags := parse.columns[UPOS]).blank.all():
                dialect = with_tag_set(dialect, tags[~tags.blank][: ud.JUDGED_TAGS].strings())
                if dialect.columns != parse.dialect.columns:
                    parse = read_piece(Piece(name, dialect, data, line), peeking=True)
            if parse.repairs["running_ids"]:
                dialect = replace(dialect, running_ids=True)
            facts = parse.added_to(facts)
        line += count_lines(data)
    return replace(dialect, facts=replace(facts, is_complete=is_complete))


def _whole_sentences(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        if (end := chunk.rfind(b"\n\n") + 2) < 2 and len(rest) < _MAX_PIECE_BYTES:
            rest += chunk
        else:
            end = end if end >= 2 else len(chunk)
            yield b"".join((rest, memoryview(chunk)[:end]))
            rest = chunk[end:]
    if rest:
        yield rest


def _skimmed(data: bytes, dialect: Dialect, facts: Facts) -> Facts | None:
    """The facts after these sentences, if a quick look shows that they add no more than IDs."""
    is_opening = facts.n_labels < COUNTED_LABELS or not facts.parsed
    has_ids = "sent_id" in facts.comment_keys
    if is_opening or (has_ids and len(facts.first_sent_ids) < KEPT_SENT_IDS):
        return None
    if not dialect.is_plain:
        return None
    buffer = padded(data)
    ends = np.flatnonzero(buffer == _NEWLINE)
    lines = Spans(buffer, np.append(0, ends[:-1] + 1), ends)
    first = buffer[lines.start]
    is_blank, is_comment = first == _NEWLINE, first == ord("#")
    n_first_words = np.count_nonzero(buffer[lines.start[first == ord("1")] + 1] == _TAB)
    if not dialect.running_ids and n_first_words < np.count_nonzero(is_blank[1:] > is_blank[:-1]):
        return None
    comments = lines[is_comment]
    openings = comments.prefixes(_KEY_BYTES).joined()
    if any(key.encode() in openings for key in STANDARD_KEYS if key not in facts.comment_keys):
        return None
    seeks_capitals = dialect.is_gold and not any(has_capital(label) for label, _ in facts.labels)
    if _rows_may_show_more(lines[~(is_blank | is_comment)], facts, seeks_capitals):
        return None
    if not has_ids:
        return facts
    return replace(facts, sent_id_sample=sampled(facts.sent_id_sample, sent_id_lines(comments)))


def _rows_may_show_more(rows: Spans, facts: Facts, seeks_capitals: bool) -> bool:
    unfilled = [column for column in TAG_COLUMNS if column not in facts.filled]
    if not unfilled and facts.uses_subtypes and not seeks_capitals:
        # Only MISC is in question, and most rows end in one of two ways.
        usual = rows.ends_with(b"\t_")
        if "SpaceAfter" in facts.misc_keys:
            usual |= rows.ends_with(b"\tSpaceAfter=No")
        rows = rows[~usual].compact()
    all_tabs = np.flatnonzero(rows.buffer == _TAB)
    if len(all_tabs) != 9 * len(rows):
        return True
    tabs = all_tabs.reshape(-1, 9)

    def cells(column: int) -> Spans:
        end = rows.end if column == MISC else tabs[:, column]
        return Spans(rows.buffer, tabs[:, column - 1] + 1, end)

    if not all(cells(column).blank.all() for column in unfilled):
        return True
    if not facts.uses_subtypes and b":" in cells(DEPREL).joined():
        return True
    if seeks_capitals and any(map(has_capital, cells(DEPREL).distinct()[0])):
        return True
    has_room = len(facts.misc_keys) < MAX_MISC_KEYS
    return has_room and not distinct_keys(cells(MISC)) <= facts.misc_keys
