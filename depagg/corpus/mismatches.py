"""How a file's sentences differ from the merged text's: left out, doubled, moved, or all other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from depagg.align.arrangement import Arrangement, KeepRule
from depagg.align.text import excerpt
from depagg.arrays import Ints
from depagg.conll.table import Table
from depagg.errors import DepaggError, printable

# Gives a table of one sentence, from the number of its file and its own.
ReadSentence = Callable[[int, int], Table]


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


def count_mismatches(
    totals: Sequence[Mismatches],
    arrangement: Arrangement,
    bounds: Sequence[Ints],
    read: ReadSentence,
) -> None:
    """Add what an arrangement left out or moved. `bounds` are each file's sentences', in words."""

    def first_of(file: int, sentences: Ints) -> str:
        return ", ".join(_quoted(read(file, int(sentences[0])))) if len(sentences) else ""

    for file, (total, arranged) in enumerate(zip(totals, arrangement.files, strict=True)):
        total.left_out += int(np.diff(bounds[file])[arranged.left_out].sum())
        total.first_left_out = total.first_left_out or first_of(file, arranged.left_out)
        total.doubled += len(arranged.doubled)
        total.first_doubled = total.first_doubled or first_of(file, arranged.doubled)
        total.moved += arranged.n_moves
        if len(arranged.sentences):
            total.is_complete = arrangement.reaches_end(file)


def refuse_other_text(arrangement: Arrangement, rule: KeepRule, read: ReadSentence) -> None:
    """Raise an error if a file shares next to none of the whole text with the others."""
    if rule.keep_all or not (found := arrangement.other_text()):
        return
    file, sentence, other_file, other_sentence = found
    here, (there, other_words) = read(file, sentence), _quoted(read(other_file, other_sentence))
    hint = "Give parses of the same text, or leave this file out."
    raise DepaggError(
        f"this is another text: it reads {excerpt(here, 0)} "
        f"where {printable(there)} reads {other_words}",
        hint if rule.given else f"{hint} If the files are parts of one text, pass --keep-all.",
        here.name,
        here.line_of_token(0),
    )


def _quoted(sentence: Table) -> tuple[str, str]:
    """Return a sentence's `file:line` and its first words."""
    return f"{sentence.name}:{sentence.line_of_token(0)}", excerpt(sentence, 0)
