"""What a person has fixed of a block, and where in their files that is."""

import numpy as np

from depagg.arrays import Bools
from depagg.conll.parse import TAG_COLUMNS
from depagg.merging.pipeline import Merged


class Given:
    """The cells that --corrections, --keep-arcs and --keep-columns hold."""

    def __init__(self, merged: Merged, keep_columns: int | None) -> None:
        self._merged, self._kept = merged, keep_columns
        self.head, self.label = merged.checked_head, merged.checked_label
        same = merged.alignment.same
        kept = np.zeros_like(self.head) if keep_columns is None else same[keep_columns] >= 0
        self.columns: dict[int, Bools] = {column: kept.copy() for column in TAG_COLUMNS}
        for word, checked in merged.annotated.items():
            for column, value in zip(TAG_COLUMNS, checked.tags, strict=True):
                stands = value != "_" and merged.columns[column].at(word) == value.encode()
                if column in checked.edited or (checked.is_checked and stands):
                    self.columns[column][word] = True

    def place(self, *words: int) -> str | None:
        """The file and line of the first of these words that has a given cell."""
        merged, panel = self._merged, self._merged.alignment.panel
        for word in words:
            if (checked := merged.annotated.get(word)) and (checked.is_checked or checked.edited):
                return f"{checked.file}:{checked.line}"
        for word in words:
            file = panel.n_voters if self.head[word] else self._kept
            if file is not None and (same := merged.alignment.same[file, word]) >= 0:
                parse, at = panel.parses[file], same - panel.word_bounds[file]
                line = parse.line[parse.word_sentence[at]] + parse.lines_above[at]
                return f"{parse.name}:{line}"
        return None
