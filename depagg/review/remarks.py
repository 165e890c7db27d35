"""What each parser really wrote on a word, where that is not the vote it was counted for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from depagg.align.text import normal_form
from depagg.align.words import Alignment
from depagg.arrays import Bools, Hashes
from depagg.conll.parse import DEPREL, FORM, NO_HEAD, ROOT, Parse
from depagg.conll.spans import Spans
from depagg.review.sentences import Remark, RemarkKind
from depagg.ud.rewrite import as_written


class Remarks:
    """`order` lists the inputs as the alignment has them; remarks name the inputs' places."""

    def __init__(self, alignment: Alignment, order: Sequence[int], deprels: Spans) -> None:
        self._alignment, self._order = alignment, order
        self._parses = alignment.panel.parses
        self._has_text = [self._covered(file) for file in range(len(order))]
        written = np.append(alignment.panel.column(DEPREL).hashes, np.uint64(0))[alignment.arc]
        unchanged = np.array([as_written(parse) is parse for parse in self._parses])
        self._is_exact = _on_the_same_words(alignment)
        # (N, files) most votes are the merged label, just as it was written.
        self._is_plain = (self._is_exact & (written == deprels.hashes) & unchanged[:, None]).T
        self._breaks = self._unshared_breaks()

    def on(self, word: int, deprel: str, counted_as: Mapping[int, str]) -> tuple[Remark, ...]:
        """`deprel` is the merged label, and `counted_as` the label of each voter's candidate."""
        places, is_plain = defaultdict(list), self._is_plain[word].tolist()
        for file, place in enumerate(self._order):
            label = counted_as.get(file)
            if is_plain[file] and label == deprel:
                continue
            remark = self._no_vote(file, word) if label is None else self._vote(file, word, label)
            if remark:
                places[remark].append(place)
        return tuple(Remark(*remark, tuple(sorted(own))) for remark, own in sorted(places.items()))

    def breaks_before(self, word: int) -> tuple[int, ...]:
        """The inputs that start a sentence at this word, though the merge does not."""
        return tuple(sorted(self._breaks.get(word, ())))

    def _vote(self, file: int, word: int, label: str) -> tuple[RemarkKind, str] | None:
        alignment, parse = self._alignment, self._parses[file]
        own = int(alignment.arc[file, word] - alignment.panel.word_bounds[file])
        original = as_written(parse)
        if original is not parse and _arc_in_words(original, own) != _arc_in_words(parse, own):
            return "converted", _arc_in_words(original, own)
        if not self._is_exact[file, word]:
            return "tokens", _arc_in_words(parse, own)
        written = _cell(parse, DEPREL, own)
        return None if written == label else ("label", written)

    def _no_vote(self, file: int, word: int) -> tuple[RemarkKind, str]:
        alignment, parse = self._alignment, self._parses[file]
        if alignment.same[file, word] < 0:
            return "no_word" if self._has_text[file][word] else "no_text", ""
        own = int(alignment.same[file, word] - alignment.panel.word_bounds[file])
        if parse.dialect.role == "foreign":
            return "foreign", _arc_in_words(as_written(parse), own)
        head = int(parse.head[own])
        if head < 0 or head == own:
            return "no_head", ""
        return "outside", _cell(parse, FORM, head)

    def _covered(self, file: int) -> Bools:
        """(N,) the words whose characters some token of the file has too."""
        segmentation = self._alignment.segmentation
        own = self._alignment.panel.reference.placements[file]
        begun = np.searchsorted(np.sort(own.start), segmentation.end)
        ended = np.searchsorted(np.sort(own.end), segmentation.start, "right")
        covered: Bools = (begun > ended)[segmentation.word_token]
        return covered

    def _unshared_breaks(self) -> dict[int, list[int]]:
        segmentation, panel = self._alignment.segmentation, self._alignment.panel
        breaks = defaultdict(list)
        for file, place in enumerate(self._order):
            starts = panel.reference.placements[file].start[
                panel.parses[file].sentence_tokens[1:-1]
            ]
            tokens = np.flatnonzero(np.isin(segmentation.start, starts))
            for token in np.setdiff1d(tokens, segmentation.sentence_tokens):
                breaks[int(segmentation.tokens[token])].append(place)
        return breaks


def _on_the_same_words(alignment: Alignment) -> Bools:
    """Return (files, N) whether a file's arc joins words that are spelt as the merged ones are.

    The alignment also pairs words that merely stand in the same place, such as `-2` and `Зенит-2`.
    """
    own = np.append(_spellings(alignment.panel.column(FORM)), np.uint64(0))[alignment.same]
    is_same = own == _spellings(alignment.segmentation.forms)
    head_is_same = np.take_along_axis(is_same, np.maximum(alignment.head, 0), axis=1)
    is_exact: Bools = alignment.exact & is_same & (head_is_same | (alignment.head < 0))
    return is_exact


def _spellings(forms: Spans) -> Hashes:
    distinct, which = forms.distinct()
    return Spans.of(normal_form(form).encode() for form in distinct).hashes[which]


def _cell(parse: Parse, column: int, word: int) -> str:
    return parse.columns[column].at(word).decode() or "_"


def _arc_in_words(parse: Parse, word: int) -> str:
    """As linguists write it: `nsubj(left, ferry)`."""
    head = int(parse.head[word])
    form = {ROOT: "ROOT", NO_HEAD: "_"}.get(head) or _cell(parse, FORM, head)
    return f"{_cell(parse, DEPREL, word)}({form}, {_cell(parse, FORM, word)})"
