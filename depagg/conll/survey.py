"""Settle a file's dialect and `Facts`, before any block of it is merged."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from depagg.conll.conll09 import with_conll09_columns
from depagg.conll.dialects import Dialect, recognise, with_tag_set
from depagg.conll.facts import COUNTED_LABELS, Facts
from depagg.conll.parse import UPOS, XPOS, Parse
from depagg.conll.read import Piece, read_piece
from depagg.io.inputs import count_lines
from depagg.options import Reading
from depagg.ud import labels as ud

OPENING_BYTES = 1 << 18
_MAX_PIECE_BYTES = 1 << 23
_SENTENCE_NUMBER = re.compile(rb"#\s*sentence_number\s*=")
_ANSWERS = re.compile(rb"#\s*depagg_answers\s*=")


class Survey:
    """What is known of a file. Whoever reads it past its opening shows each part to `note`."""

    def __init__(self, dialect: Dialect, opening: bytes = b"") -> None:
        self.numbers_sentences = _SENTENCE_NUMBER.search(opening) is not None
        self.holds_answers = _ANSWERS.search(opening) is not None  # the page saved it
        self.dialect = replace(dialect, facts=Facts(is_surveyed=True))

    @classmethod
    def of_opening(
        cls,
        chunks: Iterator[bytes],
        reread: Callable[[], Iterable[bytes]] | None,
        name: str,
        reading: Reading,
    ) -> tuple["Survey", list[bytes]]:
        """Read on until the labels are counted. For a pipe, also give back what was taken."""
        taken: list[bytes] = []
        while sum(map(len, taken)) < OPENING_BYTES and (chunk := next(chunks, None)) is not None:
            taken.append(chunk)
        opening = b"".join(taken)
        # The same stretch, however the text arrived.
        start = opening[: opening.find(b"\n", OPENING_BYTES - 1) + 1 or None]
        dialect = recognise(start, name, reading.format, reading.is_gold, reading.skip_invalid)
        if dialect.format == "conll09":
            dialect = with_conll09_columns(dialect, reread() if reread else [start])

        def text() -> Iterator[bytes]:
            yield opening
            while reread or sum(map(len, taken)) < _MAX_PIECE_BYTES:
                if (chunk := next(chunks, None)) is None:
                    return
                taken.extend([] if reread else [chunk])
                yield chunk

        survey = cls(dialect, start)
        survey._count_labels(_whole_sentences(text()), name)
        return survey, taken

    def note(self, parse: Parse) -> None:
        """Add what these sentences show. Seeing them twice changes nothing."""
        dialect = self.dialect
        facts = dialect.facts.with_piece(parse)
        if UPOS in facts.filled - dialect.facts.filled:
            tags = parse.columns[UPOS]
            dialect = with_tag_set(dialect, tags[~tags.blank][: ud.JUDGED_TAGS].strings())
            if dialect.columns != parse.dialect.columns:
                filled = facts.filled - {XPOS} if dialect.ud_tags else facts.filled | {XPOS}
                facts = replace(facts, filled=filled)
        if dialect.may_be_conllu and (facts.comment_keys or "SpaceAfter" in facts.misc_keys):
            dialect = replace(dialect, format="conllu", may_be_conllu=False)
        running_ids = dialect.running_ids or parse.repairs["running_ids"] > 0
        self.dialect = replace(dialect, running_ids=running_ids, facts=facts)

    def _count_labels(self, pieces: Iterable[bytes], name: str) -> None:
        line = 1
        for data in pieces:
            parse = read_piece(Piece(name, self.dialect, data, line), peeking=True)
            self.dialect = replace(self.dialect, facts=self.dialect.facts.with_opening(parse))
            self.note(parse)
            # A long stretch without words is past some limit, which the next reading refuses.
            is_stuck = not parse.n_words and len(data) >= OPENING_BYTES
            if is_stuck or self.dialect.facts.n_labels >= COUNTED_LABELS:
                return
            line += count_lines(data)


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
