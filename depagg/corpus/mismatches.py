"""How a file's sentences differ from the merged text's, and refusing a file of another text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from depagg.align.reference import excerpt
from depagg.align.sentences.arrange import ArrangedFile, Arrangement
from depagg.arrays import Ints
from depagg.conll.read import Piece, read_piece
from depagg.corpus.outline import WORD, Outline
from depagg.errors import DepaggError, printable

# A file must share this much of its text, or of the others' if that is shorter.
_SAME_TEXT_SHARE = 0.1

# Gives a file's sentence, both by number.
ReadSentence = Callable[[int, int], Piece]


@dataclass
class Mismatches:
    """Counts for one file's warnings. Each `first_` is a file and line, and the words there."""

    left_out: int = 0  # words, in whole sentences that the merged text does not have
    first_left_out: str = ""
    doubled: int = 0  # sentences
    first_doubled: str = ""
    moved: int = 0  # places where the file's order departs from the merged one

    # Only reordered files have text after its end, which is no sign that it was cut short.
    is_complete: bool = False

    def add(self, file: ArrangedFile, outline: Outline, read: Callable[[int], Piece]) -> None:
        """Count the sentences that an arrangement left out of a file or moved."""

        def first_of(sentences: Ints) -> str:
            return ", ".join(_quoted(read(int(sentences[0])))) if len(sentences) else ""

        self.left_out += int(np.diff(outline.sizes(WORD))[file.left_out].sum())
        self.first_left_out = self.first_left_out or first_of(file.left_out)
        self.doubled += len(file.doubled)
        self.first_doubled = self.first_doubled or first_of(file.doubled)
        self.moved += file.n_moves


def refuse_other_text(arrangement: Arrangement, given: bool, read: ReadSentence) -> None:
    """Raise an error if a file shares under a tenth of its text with the others."""
    stretches = arrangement.stretches
    size, n_holders = (stretches.stop - stretches.start).max(axis=0), stretches.held.sum(axis=0)
    files = [file for file in stretches.ranking if stretches.held[file].any()]
    for file in reversed(files[1:]):
        held = stretches.held[file]
        others = stretches.held[-1] if given else n_holders > held
        if size[held & others].sum() < _SAME_TEXT_SHARE * min(size[held].sum(), size[others].sum()):
            first_other = _first_without(arrangement, files[0], np.flatnonzero(held))
            here = read(file, _first_without(arrangement, file, np.flatnonzero(others)))
            there, other_words = _quoted(read(files[0], first_other))
            parse = read_piece(here, peeking=True)
            hint = "Give parses of the same text, or leave this file out."
            raise DepaggError(
                f"this is another text: it reads {excerpt(parse, 0)} "
                f"where {printable(there)} reads {other_words}",
                hint if given else f"{hint} If the files are parts of one text, pass --keep-all.",
                parse.name,
                parse.line_of_token(0),
            )


def _first_without(arrangement: Arrangement, file: int, shared: Sequence[int] | Ints) -> int:
    """Return a file's first sentence that is not wholly among the `shared` stretches."""
    held = arrangement.stretches.in_file_order(file)
    start = arrangement.stretches.start[file, held[np.isin(held, shared).argmin()]]
    return arrangement.texts[file].sentence_at(int(start))


def _quoted(sentence: Piece) -> tuple[str, str]:
    """Return a sentence's `file:line` and its first words."""
    parse = read_piece(sentence, peeking=True)
    return f"{parse.name}:{parse.line_of_token(0)}", excerpt(parse, 0)
